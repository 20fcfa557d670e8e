//! Two strong definitions.

use std::collections::{BTreeMap, BTreeSet};

use super::duplicate_main;
use super::edges::describe_path;
use crate::diagnose::facts::Facts;
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Blamed, Cause, NoteKind};
use crate::failure::Duplicate;
use crate::label::SourcePath;
use crate::providers::{Provider, SourceLine};
use crate::words::listing;

pub fn propose(facts: &Facts<'_>) -> Vec<Proposal> {
    let mut by_places = BTreeMap::<_, Vec<_>>::new();
    for duplicate in &facts.failure.duplicates {
        by_places
            .entry(&duplicate.places)
            .or_default()
            .push(duplicate);
    }
    let mut proposals = Vec::new();
    for duplicates in by_places.into_values() {
        let main = duplicates
            .iter()
            .find(|duplicate| duplicate.symbol.spelled == "main");
        let mut proposal = proposal(facts, main.unwrap_or(&duplicates[0]));
        for duplicate in duplicates {
            proposal.cite(&duplicate.assumptions);
            proposal.symbols.push(Blamed {
                symbol: duplicate.symbol.clone(),
                name: facts.failure.spell(&duplicate.symbol),
                uses: Vec::new(),
                defined_in: Some(listing(&duplicate.places, 4)),
            });
        }
        proposals.push(proposal);
    }
    proposals
}

fn proposal(facts: &Facts<'_>, duplicate: &Duplicate) -> Proposal {
    let mut proposal = Proposal::new(Cause::DuplicateSymbol, Vec::new(), String::new());
    let mut definers = BTreeMap::new();
    let mut sources = Vec::new();
    for place in &duplicate.places {
        let Some(owner) = facts.owner_of(place) else {
            definers.insert(place.to_string(), Topic::Object(place.clone()));
            continue;
        };
        definers.insert(owner.label.to_string(), Topic::from(&owner.label));
        proposal.cite(&owner.assumptions);
        let source = facts.source_of_object(place, &owner.label);
        sources.extend(source.clone());
        let mut provider = Provider::built(owner.label, place.clone());
        provider.source = source.map(SourceLine::somewhere_in);
        provider.is_in_link = true;
        proposal.providers.push(provider);
    }
    proposal
        .providers
        .dedup_by_key(|provider| provider.target.clone());
    proposal.topics = definers.values().cloned().collect();
    let who = listing(definers.keys(), 3);

    if let [first, second, ..] = &sources[..]
        && first == second
        && definers.len() > 1
    {
        proposal.headline = format!("{first} is compiled into {who}");
        proposal.topics.push(Topic::Source(first.clone()));
        proposal.advise(format!(
            "keep {first} in one library, and let the other depend on it"
        ));
    } else if duplicate.symbol.spelled == "main" {
        proposal.headline = format!("the link has more than one main, in {who}");
        duplicate_main::advise(facts, &mut proposal);
    } else if let Some((includer, included)) = included_source(facts, &sources) {
        proposal.headline =
            format!("{includer} includes {included}, which is compiled on its own too");
        proposal.topics.push(Topic::Source(included.clone()));
        proposal.advise(format!(
            "in {includer}, include a header in place of {included}"
        ));
        proposal.advise(format!(
            "move {included} from srcs to textual_hdrs, if it is meant to be included"
        ));
    } else if are_copies(&proposal.providers, &sources) {
        proposal.headline =
            format!("{who} are two copies of one library, from different repositories");
        proposal.advise("use one repository under both names: one bazel_dep, an override, or repo_mapping in WORKSPACE");
    } else if let Some(definition) = sources
        .first()
        .and_then(|file| facts.definition_in_headers(file, &duplicate.symbol))
    {
        proposal.headline = format!("a header gives its definition to {who}");
        proposal.topics.push(Topic::Source(definition.file.clone()));
        proposal.cite_source(&definition);
        let place = definition.location();
        let is_in_c = sources.iter().any(|file| file.extension() == "c");
        proposal.advise(if is_in_c && definition.function().is_none() {
            format!("declare it `extern` at {place}, and define it in one source file")
        } else if is_in_c {
            format!("make the definition at {place} `static inline`, or move it to one source file")
        } else {
            format!("make the definition at {place} inline, or move it to one source file")
        });
    } else {
        proposal.headline = match definers.len() {
            0 => "two inputs define the same symbols".to_owned(),
            1 if duplicate.places.len() == 1 => {
                format!("{who} defines symbols that are in the link twice")
            }
            1 => format!("{who} defines twice the same symbols"),
            2 => format!("{who} both define the same symbols"),
            _ => format!("{who} all define the same symbols"),
        };
        let mut providers = proposal.providers.iter();
        if let Some(fixed) = providers.find(|provider| facts.is_beyond_editing(provider)) {
            let target = &fixed.target;
            let is_within_one = definers.len() == 1 && duplicate.places.len() > 1;
            proposal.advise(if is_within_one {
                format!("leave one of them out of {target}, or link a copy of it that has only one")
            } else {
                format!("link only one of them: drop the dep on {target}, or on the other")
            });
        }
        proposal
            .advise("keep one definition, or make each static or give it a namespace of its own");
    }
    add_notes(facts, &sources, &mut proposal);
    proposal
}

/// One of the sources, and another that it includes.
fn included_source<'s>(
    facts: &Facts<'_>,
    sources: &'s [SourcePath],
) -> Option<(&'s SourcePath, &'s SourcePath)> {
    let [first, second, ..] = sources else {
        return None;
    };
    let mut ways = [(first, second), (second, first)].into_iter();
    ways.find(|(includer, included)| {
        includer != included && facts.surely_includes(includer, included)
    })
}

fn are_copies(providers: &[Provider], sources: &[SourcePath]) -> bool {
    let [first, second, ..] = providers else {
        return false;
    };
    let same_file = matches!(sources, [a, b, ..] if a.path.file_name() == b.path.file_name());
    first.target.package.repository != second.target.package.repository
        && (first.target.name == second.target.name || same_file)
}

fn add_notes(facts: &Facts<'_>, sources: &[SourcePath], proposal: &mut Proposal) {
    if !sources.is_empty() {
        proposal.note(NoteKind::Files, listing(BTreeSet::from_iter(sources), 4));
    }
    proposal.site = proposal
        .providers
        .last()
        .and_then(|provider| facts.site(&provider.target, "srcs"));
    let Some(failed) = &facts.failure.target else {
        return;
    };
    let paths: Vec<_> = proposal
        .providers
        .iter()
        .take(4)
        .filter_map(|provider| facts.targets.link_path(failed, &provider.target))
        .collect();
    for path in paths.iter().filter(|path| !path.is_empty()) {
        proposal.note(NoteKind::Path, describe_path(path));
    }
}
