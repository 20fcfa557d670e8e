//! The definition is under a preprocessor condition that was off.

use std::collections::BTreeSet;

use crate::bazel::Configuration;
use crate::diagnose::facts::{Facts, Question, is_compilers_macro};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::link::SystemLibrary;
use crate::providers::Provider;
use crate::source::{Fit, joined_tests, macros_in, macros_of, one_always_holds, truth};
use crate::symbol::Difference;
use crate::words::listing;

pub fn propose(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (provider, test) =
        conditional_definition(question).or_else(|| definition_in_c_header(facts, question))?;
    // If the file made a near name under the same condition, the condition was on.
    let made_near_name = facts
        .near(question)
        .iter()
        .any(|near| matches!(near.difference, Difference::Abi(_)) && near.is_in_link);
    if made_near_name || is_defined_either_way(facts, question, &provider) {
        return None;
    }
    let owner = &provider.target;
    if is_always_on(facts, owner, &test) {
        return None;
    }
    // Freestanding code has its own `sqrt`, which a program that does not link it never meant.
    let libraries = || facts.system_libraries(question.symbol).iter();
    if !facts.is_linked(question, owner) && libraries().any(SystemLibrary::is_toolchain) {
        return None;
    }
    let is_switched_off = question.candidates.contradicted.iter().any(|written| {
        written.entity.is_switched_off() && joined_tests(&written.entity.conditions) == test
    });
    let mut macros = BTreeSet::from_iter(macros_of(&test));
    if is_switched_off {
        macros.clear();
    }
    let what = if macros.is_empty() {
        "#if 0".into()
    } else {
        listing(&macros, 3)
    };
    let mut topics = vec![owner.into()];
    topics.extend(macros.iter().map(|name| Topic::Macro((*name).to_owned())));
    let header = provider.file().filter(|file| {
        file.kind() == FileKind::Header && !facts.targets.owners(file, &["hdrs"]).is_empty()
    });
    let headline = match header {
        Some(header) => {
            format!("no linked source compiles the definition in {header}, which depends on {what}")
        }
        None => format!("{owner} was compiled without the definition, which depends on {what}"),
    };
    let mut proposal = Proposal::new(Cause::CompiledOut, topics, headline);
    proposal.claim(Claim::NoObjectDefines);
    proposal.note(
        NoteKind::Defined,
        format!("at {}, under #if {test}", provider.location()?),
    );
    let is_negated = truth(&test, &mut |_| Some(true)) == Some(false);
    let is_only = |name: &str| macros.len() == 1 && macros.contains(name);
    let is_one_switch = macros.len() == 1 && !test.contains(['<', '>', '=']);
    match macros.first() {
        _ if is_switched_off => proposal.advise("no macro makes that condition true, so move the definition out of it, or remove the use".to_owned()),
        _ if is_only("__has_include") && !test.contains('!') => proposal.advise(format!("give {owner} the dep or the system header that the condition asks for, or put the use under the same condition")),
        _ if is_only("__cplusplus") && test.contains(['<', '>']) => proposal.advise(format!("compile {owner} with the -std that the condition asks for, or put the use under the same condition")),
        _ if !macros.is_empty() && macros.iter().all(|name| is_compilers_macro(name) || ["__cplusplus", "_MSVC_LANG"].contains(name)) => {
            proposal.advise("the compiler sets that, by the platform or an option: add a definition for this one, make the condition true with an option in copts, or put the use under the same condition".to_owned());
        }
        Some(name) if is_one_switch && let Some(file) = provider.file().and_then(|file| facts.header_fixing_macro(name, file)) => {
            proposal.advise(format!("change the #define of {name} in {file}, or put the use under the same condition"));
        }
        Some(name) if is_one_switch && is_negated => {
            let set_by = facts.targets.where_set(owner, name);
            let mode = facts.failure.configuration.as_ref().and_then(Configuration::mode);
            let is_by_mode = mode.map_or(set_by.is_none(), |mode| mode == "opt");
            proposal.note(NoteKind::SetBy, set_by);
            proposal.advise(match *name {
                "NDEBUG" if is_by_mode => "-c opt defines NDEBUG, so put the use under the same condition, or move the definition out of it".to_owned(),
                _ => format!("stop defining {name} for {owner}, or put the use under the same condition"),
            });
        }
        Some(name) if is_one_switch && header.is_none() && !facts.targets.macro_values(owner, name).is_empty() => {
            proposal.note(NoteKind::SetBy, facts.targets.where_set(owner, name));
            proposal.advise(format!("make sure that {name} is on, and not 0, where {owner} is compiled; or put the use under the same condition"));
        }
        // Every file that saw the macro would compile the public header's definition.
        Some(name) if is_one_switch && header.is_some() => {
            let targets = header.into_iter().flat_map(|header| facts.targets_defining_macro(name, header));
            for target in targets.filter(|target| !facts.is_linked(question, target)) {
                proposal.advise(format!("add {target}, which defines {name} in a source, to the deps of {}", question.subject()));
            }
            proposal.advise(format!("in just one source file, define {name} and then include the header"));
        }
        Some(name) if is_one_switch => {
            proposal.advise(format!(
                "add \"{name}\" to the defines of {owner}, which passes it on to dependents; \
                 or put the use under the same condition"
            ));
            let configuration = facts.failure.configuration.as_ref();
            let option = if configuration.is_some_and(Configuration::is_exec) { "host_copt" } else { "copt" };
            proposal.remedies.push(Remedy::flags(vec![format!("--{option}=-D{name}")], "defines it for the whole build"));
        }
        _ => proposal.advise(format!("make the condition true for {owner} through its defines, or put the use under the same condition")),
    }
    proposal.providers.push(provider);
    Some(proposal)
}

/// The provider, and the expression that its definition is under.
fn conditional_definition(question: &Question<'_>) -> Option<(Provider, String)> {
    let contradicted = |is_switched_off: bool| {
        let mut all = question.candidates.contradicted.iter();
        all.find_map(|written| {
            let entity = written.entity;
            let is_it =
                !entity.conditions.is_empty() && entity.is_switched_off() == is_switched_off;
            Some((
                written.provider().filter(|_| is_it)?,
                joined_tests(&entity.conditions),
            ))
        })
    };
    // With only a log, a conditional definition in a target that is already a dep.
    let best = question.best().filter(|best| !best.conditions.is_empty());
    let best = best.map(|best| (best.clone(), joined_tests(&best.conditions)));
    // A copy under `#if 0` says least of a file that has a live one.
    let dead = contradicted(true).filter(|(dead, _)| {
        best.as_ref()
            .is_none_or(|(best, _)| best.target != dead.target)
    });
    contradicted(false).or(dead).or(best)
}

/// Whether the target's own plain `defines` pass the test.
fn is_always_on(facts: &Facts<'_>, owner: &Label, test: &str) -> bool {
    let Some(target) = facts.targets.get(owner) else {
        return false;
    };
    let is_on = |name: &str| {
        let mut items = ["defines", "local_defines"]
            .into_iter()
            .flat_map(|list| &target.attribute(list).items);
        items.any(|item| item.guard.is_none() && item.text.trim_end_matches("=1") == name)
    };
    let mut judge = |term: &str| {
        (!term.contains(['<', '>', '=']) && macros_of(term).all(is_on)).then_some(true)
    };
    macros_of(test).next().is_some() && truth(test, &mut judge) == Some(true)
}

/// With a definition in every branch, one of them was compiled.
fn is_defined_either_way(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> bool {
    let definitions = facts
        .entities(question.symbol)
        .filter(|entity| entity.defines(question.symbol) && provider.file() == Some(&entity.file));
    let conditional = definitions.filter(|entity| !entity.conditions.is_empty());
    one_always_holds(&Vec::from_iter(
        conditional.map(|entity| joined_tests(&entity.conditions)),
    ))
}

/// A single-header library in C has no `extern "C"`. Its functions are C's, unless C++ turns them on.
fn definition_in_c_header(
    facts: &Facts<'_>,
    question: &Question<'_>,
) -> Option<(Provider, String)> {
    let symbol = question.symbol;
    if !symbol.is_plain_c() || !question.candidates.is_empty() {
        return None;
    }
    let header = &facts.declaration(question)?.file;
    if header.is_compiled() {
        return None;
    }
    let outline = facts.outline(header);
    let entity = outline.entities.iter().find(|entity| {
        entity.is_emitted()
            && !entity.conditions.is_empty()
            && entity.fit(symbol) == Some(Fit::OtherLinkage)
    })?;
    let mut definers =
        macros_in(&entity.conditions).flat_map(|name| facts.files_defining_macro(name, header));
    let mut near = facts.near(question).iter().flat_map(|near| &near.provider);
    if definers.any(|file| file.extension() != "c") || near.any(Provider::is_built) {
        return None;
    }
    let owner = facts.owners_of(header).into_iter().next()?;
    // The compiler's own macros are no switches, and one that the build sets may be on for C++.
    let is_no_switch = |name: &str| {
        let mut compilers = question.user.iter().chain([&owner]);
        name.starts_with('_')
            || compilers.any(|target| !facts.targets.macro_values(target, name).is_empty())
    };
    if macros_in(&entity.conditions).any(is_no_switch) {
        return None;
    }
    let test = joined_tests(&entity.conditions);
    Some((Provider::written(owner, entity), test))
}
