//! Grants each fix its safety. An edit is safe only if nothing can be held against it.

use std::collections::BTreeSet;

use super::builds::{self, NewEdge};
use super::choosers::of_entrance;
use super::files;
use crate::bazel::edit::Proviso;
use crate::bazel::{Edge, Kind};
use crate::diagnose::facts::{Facts, Intrusion, Newcomers, names_double};
use crate::diagnose::proposal::Offer;
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Cause, Change, Edit, Finding, Fix, FixKind, Safety, Value};
use crate::evidence::Assumption;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::providers::{Provider, Rival};
use crate::source::is_other_overload;
use crate::symbol::Name;

const SEAM_TAG: &str = "linkdoc-allow-undefined";

/// For a finding that has all its symbols.
pub fn grant(facts: &Facts<'_>, finding: &Finding, fix: &mut Fix) {
    if fix.edits.is_empty() {
        return;
    }
    facts.rehearse(&mut fix.edits);
    if fix.offer == Offer::Suggestion || gives_main_to_nothing(facts, finding) {
        return;
    }
    let mut review = Review {
        facts,
        finding,
        kind: fix.kind,
        rivals: BTreeSet::new(),
    };
    let against_edits = fix.edits.iter().find_map(|edit| review.of_edit(edit));
    fix.reservation = against_edits.or(fix.reservation.take());
    fix.rivals = review.rivals;
    if finding.user.is_none() && finding.cause.is_edge() && facts.failure.link.is_none() {
        fix.reservation.get_or_insert(Reservation::UnknownUser);
    }
    if let Some(doubt) = finding.switch.as_ref().or(finding.doubt.as_ref()) {
        fix.reservation.get_or_insert(doubt.clone());
    }
    if let Some(doubt) = doubt_about_library(facts, finding) {
        fix.reservation.get_or_insert(doubt);
    }
    if finding
        .assumptions
        .iter()
        .any(|assumption| matches!(assumption, Assumption::OneCompiler(_)))
    {
        fix.reservation.get_or_insert(Reservation::UnknownCompiler);
    }
    if finding.assumptions.iter().any(Assumption::is_conflict) {
        fix.reservation.get_or_insert(Reservation::Conflict);
    }
    fix.safety = if fix.reservation.is_some() || fix.offer == Offer::OneOfSeveral {
        Safety::Choice
    } else if matches!(
        fix.kind,
        FixKind::MoveDep | FixKind::RemoveDep | FixKind::WidenVisibility | FixKind::SetAttribute
    ) {
        Safety::Policy
    } else {
        Safety::Safe
    };
}

/// The system's `libssl.so` is taken for a target named `ssl`, and so is an installed copy of that target.
fn doubt_about_library(facts: &Facts<'_>, finding: &Finding) -> Option<Reservation> {
    // No source names an entry point that is only looked up.
    let user = finding
        .user
        .as_ref()
        .filter(|_| finding.cause != Cause::NeedsAlwayslink)?;
    for assumption in finding.assumptions.iter() {
        let symbols = finding.symbols.iter().map(|blamed| &blamed.symbol);
        if let Assumption::FileName(file) = assumption
            && facts.is_mere_namesake(file, user, symbols)
        {
            let (file, user) = (file.clone(), user.clone());
            return Some(Reservation::MereNamesake { file, user });
        }
    }
    None
}

/// A framework's `main` suits only a test, and in one with no sources it would pass without running anything.
fn gives_main_to_nothing(facts: &Facts<'_>, finding: &Finding) -> bool {
    let user = finding
        .user
        .as_ref()
        .and_then(|user| facts.targets.get(user));
    finding.cause == Cause::MissingMain
        && user.is_none_or(|target| {
            target.kind != Kind::Test || target.attribute("srcs").items.is_empty()
        })
}

/// Labels are written with the workspace's names for repositories, and a module has names of its own.
fn of_label(facts: &Facts<'_>, subject: &Label, label: &Label) -> Option<Reservation> {
    let workspace = facts.targets.workspace;
    let (module, other) = (&subject.package.repository, &label.package.repository);
    let is_named = workspace
        .repositories
        .shares_name(module, other, &workspace.gaps);
    (!is_named).then(|| Reservation::OutOfModule {
        module: module.clone(),
        other: other.clone(),
    })
}

/// A label that such a macro takes as a text has to be visible to the macro, and not to its caller.
fn of_symbolic_macro(facts: &Facts<'_>, edit: &Edit) -> Option<Reservation> {
    let (dep, subject) = (edit.new_dep()?, facts.targets.get(&edit.subject)?);
    let home = subject.declaration.symbolic_macro.as_ref()?;
    let mut texts = subject.call.as_ref()?.text_parameters.iter();
    let is_hidden = texts.any(|name| name == edit.argument())
        && facts.targets.is_visible(dep, &home.package) != Some(true);
    is_hidden.then(|| Reservation::MayBeHidden {
        target: dep.clone(),
        from: home.clone(),
    })
}

fn has_seam_tag(facts: &Facts<'_>, label: &Label) -> bool {
    facts
        .targets
        .get(label)
        .is_some_and(|target| target.attribute("tags").texts().any(|tag| tag == SEAM_TAG))
}

struct Review<'a, 'f> {
    facts: &'a Facts<'f>,
    finding: &'a Finding,
    kind: FixKind,
    /// The other targets that define what the edit brings in, whether or not in one program with it.
    rivals: BTreeSet<Label>,
}

impl Review<'_, '_> {
    fn of_edit(&mut self, edit: &Edit) -> Option<Reservation> {
        let facts = self.facts;
        if facts
            .targets
            .get(&edit.subject)
            .is_none_or(|target| target.is_guess())
        {
            return Some(Reservation::UnknownRule(edit.subject.clone()));
        }
        if let Some(missing) = edit.effect.derived.iter().find(|label| {
            facts.targets.is_visible(label, &edit.subject.package) != Some(true)
                || facts.targets.get(label).is_none()
        }) {
            return Some(Reservation::MayBeHidden {
                target: missing.clone(),
                from: edit.subject.clone(),
            });
        }
        if let Some(hidden) = of_symbolic_macro(facts, edit) {
            return Some(hidden);
        }
        let mut derived = edit.effect.derived.iter();
        if let Some(target) = derived.find(|own| facts.targets.breaks_testonly(&edit.subject, own))
        {
            let (target, from) = (target.clone(), edit.subject.clone());
            return Some(Reservation::TestOnly { target, from });
        }
        let is_unread = |label: &&Label| {
            facts
                .targets
                .get(label)
                .is_some_and(|target| target.is_unread())
        };
        if let Some(sibling) = edit.effect.siblings.iter().find(is_unread) {
            return Some(Reservation::UnknownRule(sibling.clone()));
        }
        let mut subjects = [&edit.subject].into_iter().chain(&edit.effect.siblings);
        if let Some(target) = subjects.clone().find(|label| {
            let target = facts.targets.get(label);
            target.is_some_and(|target| {
                let rule = &target.declaration.rule;
                // Another target of the macro may take the value in another attribute.
                rule.may_lack(edit.attribute)
                    || (**label == edit.subject && rule.refuses(edit.attribute))
            })
        }) {
            let (target, attribute) = (target.clone(), edit.attribute);
            return Some(Reservation::NoAttribute { target, attribute });
        }
        let adds_code = edit.new_dep().is_some() || matches!(edit.attribute, "srcs" | "linkopts");
        if adds_code && let Some(tagged) = subjects.clone().find(|label| has_seam_tag(facts, label))
        {
            return Some(Reservation::DeclaredSeam(tagged.clone()));
        }
        match (&edit.change, edit.attribute) {
            (Change::Add(Value::Text(flag)), "linkopts") => self.of_option(&edit.subject, flag),
            (Change::Add(Value::Text(name)), "hdrs" | "srcs" | "textual_hdrs")
                if self.finding.cause == Cause::MissingHeader =>
            {
                let header = edit.subject.package.target(name);
                if facts.is_excluded(&header) {
                    return Some(Reservation::Excluded(header.as_source()));
                }
                subjects.find_map(|owner| files::of_header(facts, owner, &header, edit))
            }
            (Change::Add(Value::Text(name)), "srcs") => subjects
                .find_map(|owner| self.of_source(owner, &owner.package.target(name)))
                .or_else(|| builds::of_plain_item(facts, &edit.subject, self.finding)),
            (Change::Add(Value::Label(entry)), "visibility") => {
                of_label(facts, &edit.subject, entry)
            }
            (Change::SetTrue, "alwayslink") => subjects.find_map(|library| {
                let own = BTreeSet::from([library.clone()]);
                let rivals = facts.rivals_of_files(&facts.sources_of(&own), &own);
                self.of_rivals(library, rivals, None)
            }),
            _ => {
                let dep = edit.new_dep()?;
                // Every program that has the user has this dep already.
                if self.finding.cause == Cause::IndirectDep && edit.effect.siblings.is_empty() {
                    return self.of_bazel(&edit.subject, dep);
                }
                self.of_meaning(&edit.subject, dep)
                    .or_else(|| subjects.find_map(|user| self.of_edge(user, dep, edit.proviso())))
            }
        }
    }

    fn of_option(&self, target: &Label, flag: &str) -> Option<Reservation> {
        let facts = self.facts;
        let by_system = || {
            let is_one_systems = flag.starts_with("-l") && facts.has_options_by_system(target);
            is_one_systems.then(|| Reservation::OptionsBySystem(target.clone()))
        };
        facts
            .module_for(flag)
            .map(Reservation::DeclaredModule)
            .or_else(|| facts.other_copy(target, flag).map(Reservation::OtherCopy))
            .or_else(|| facts.submodule_for(flag).map(Reservation::EmptySubmodule))
            .or_else(|| builds::of_plain_item(facts, target, self.finding))
            .or_else(by_system)
    }

    /// The definition that an edge is for. Behind a facade, it is the one that this build gets.
    fn provider_behind(&self, dep: &Label) -> Option<&Provider> {
        let facts = self.facts;
        let behind = |follows: &dyn Fn(&Edge) -> bool| {
            let providers = facts.providers_behind(dep, &self.finding.providers, follows);
            providers.first().copied()
        };
        behind(&|edge| facts.may_link_here(edge)).or_else(|| behind(&Edge::can_link))
    }

    /// Whether it is what a person would mean.
    fn of_meaning(&self, user: &Label, dep: &Label) -> Option<Reservation> {
        let facts = self.facts;
        if self.finding.cause == Cause::MissingMain {
            if !facts.is_own_main(user, dep) {
                return Some(Reservation::StrayMain(dep.clone()));
            }
            return facts
                .lacks_cases(user)
                .then(|| Reservation::NoCases(user.clone()));
        }
        let provider = self.provider_behind(dep)?;
        let name = provider.target.to_string();
        let unbuilt = provider
            .file()
            .filter(|_| !provider.is_built() && !provider.has_twins);
        // An `#include` that spells such a folder out asks for what is in it.
        let mut spellings = self.finding.headers.iter().map(|header| &header.spelling);
        let is_double = facts.is_test_double(provider)
            || (facts.is_among_doubles(provider) && !spellings.any(|text| names_double(text)));
        if is_double && !facts.is_for_tests(user) {
            Some(Reservation::TestDouble(name))
        } else if let Some(doubt) = of_entrance(facts, user, dep, provider, &self.finding.providers)
        {
            Some(doubt)
        } else if (facts.is_for_other_platform(provider)
            && !facts.names_other_platform(&user.to_string()))
            || facts.is_for_other_processor(&provider.target)
            || unbuilt.is_some_and(|file| facts.includes_other_platform(file))
            || (!provider.is_built() && facts.has_foreign_source(&provider.target))
        {
            Some(Reservation::OtherPlatform(name))
        } else if provider.has_unknown_namespace {
            Some(Reservation::UnknownNamespace(provider.target.clone()))
        } else if let Some(file) = facts.stray_main_of(provider) {
            Some(Reservation::SecondMain(file))
        } else if self.finding.headers.is_empty()
            && unbuilt.is_some_and(|file| file.kind() == FileKind::Header)
        {
            Some(Reservation::BodyInHeader(provider.target.clone()))
        } else if self.finding.headers.is_empty()
            && let Some(file) =
                unbuilt.filter(|file| !facts.is_compiled_as_written(file, &provider.target))
        {
            let (target, file) = (provider.target.clone(), file.clone());
            Some(Reservation::NotCompiled { target, file })
        } else if !self.finding.headers.is_empty()
            && let Some(file) = provider
                .file()
                .filter(|file| facts.targets.is_only_named(file))
        {
            Some(Reservation::NoSuchFile(file.clone()))
        } else if let Some(doubt) =
            unbuilt.and_then(|file| files::of_macro_call(facts, self.finding, file))
        {
            Some(doubt)
        } else if provider.needs_narrow_long {
            Some(Reservation::NarrowLong(provider.target.clone()))
        } else if provider.may_be_local {
            Some(Reservation::MayBeLocal(provider.target.clone()))
        } else if facts.may_leave_source_out(provider) || facts.surely_leaves_source_out(provider) {
            Some(Reservation::SourceIsOff(provider.target.clone()))
        } else if !self.has_every_symbol(provider) {
            Some(Reservation::SourceIsOff(dep.clone()))
        } else {
            None
        }
    }

    /// The arm of a facade that this build takes may have fewer than the best provider.
    fn has_every_symbol(&self, provider: &Provider) -> bool {
        let Finding {
            providers,
            symbols,
            definers,
            ..
        } = self.finding;
        providers[0].target == provider.target
            || symbols.iter().all(|blamed| {
                definers.contains(&Rival {
                    target: provider.target.clone(),
                    name: blamed.symbol.short(),
                })
            })
    }

    fn of_edge(
        &mut self,
        user: &Label,
        dep: &Label,
        proviso: Option<&Proviso>,
    ) -> Option<Reservation> {
        if let Some(refusal) = self.of_bazel(user, dep) {
            return Some(refusal);
        }
        let (facts, finding) = (self.facts, self.finding);
        let edge = NewEdge::new(facts, facts.targets.get(user)?, dep, proviso);
        // A seam comes before other builds, since it has ways round of its own.
        edge.in_this_build()
            .or_else(|| self.of_programs(user, dep, &facts.newcomers(user, dep)))
            .or_else(|| edge.in_other_builds(finding))
    }

    /// Whether Bazel will accept it.
    fn of_bazel(&self, user: &Label, dep: &Label) -> Option<Reservation> {
        let targets = self.facts.targets;
        let (target, from) = (dep.clone(), user.clone());
        // A framework's main target is known without its repository.
        let is_well_known =
            self.finding.cause == Cause::MissingMain && !self.facts.has_repository(dep);
        if is_well_known {
            None
        } else if targets.get(dep).is_none_or(|target| target.is_guess()) {
            Some(Reservation::UnknownRule(target))
        } else if user.package.repository.is_main() && self.facts.is_undeclared(dep) {
            Some(Reservation::Undeclared(target.package.repository))
        } else if let Some(unnamed) = of_label(self.facts, user, dep) {
            Some(unnamed)
        } else if let Some(module) = self.facts.module_copied_by(&dep.package, &user.package) {
            Some(Reservation::CopyOfModule { target, module })
        } else if self.facts.is_in_worktree(&dep.package, &user.package) {
            Some(Reservation::InWorktree(target))
        } else if let Some(file) = self.facts.ignored_build_file(&dep.package)
            && self.facts.ignored_build_file(&user.package).is_none()
        {
            Some(Reservation::IgnoredByGit(file))
        } else if self.facts.is_in_unread_workspace(user, dep) {
            Some(Reservation::WorkspaceIsOff(target.package.repository))
        } else if self.kind != FixKind::WidenVisibility
            && targets.is_visible(dep, &user.package) != Some(true)
        {
            Some(Reservation::MayBeHidden { target, from })
        } else if targets.is_testonly(dep) && !targets.is_testonly(user) {
            Some(Reservation::TestOnly { target, from })
        } else if self.facts.may_depend_on(dep, user) {
            Some(Reservation::Cycle { target, from })
        } else {
            None
        }
    }

    /// Whether every program that builds today stays as it is.
    fn of_programs(
        &mut self,
        user: &Label,
        dep: &Label,
        newcomers: &Newcomers,
    ) -> Option<Reservation> {
        let facts = self.facts;
        let meant = self
            .provider_behind(dep)
            .map(|provider| provider.target.clone());
        let mut rivals: Vec<_> = self
            .finding
            .definers
            .iter()
            .filter(|rival| Some(&rival.target) != meant.as_ref())
            .cloned()
            .collect();
        let written = facts.rivals_of(user, newcomers);
        // The link shows that nothing in it has the undefined names.
        let is_about_other = |rival: &&Rival| {
            let (name, mut symbols) = (Name::parse(&rival.name), self.finding.symbols.iter());
            symbols.all(|blamed| {
                let wanted = &blamed.symbol.name;
                !wanted.words().ends_with(&name.words()) || is_other_overload(&name, wanted)
            })
        };
        let clash = written
            .iter()
            .filter(is_about_other)
            .find(|rival| facts.is_linked_apart(&rival.target, newcomers))
            .cloned();
        rivals.extend(written);
        if let Some(seam) = self.of_rivals(user, rivals, Some(newcomers)) {
            return Some(seam);
        }
        let mut rivals = facts.built_rivals_of(user, newcomers);
        rivals.extend(facts.prebuilt_rivals_of(user, &facts.sources_of(&newcomers.new)));
        rivals.retain(|rival| !newcomers.new.contains(&rival.target));
        rivals.extend(facts.rivals_of_prebuilt(user, newcomers));
        if let Some(seam) = self.of_rivals(user, rivals, Some(newcomers)) {
            return Some(seam);
        }
        let mut users = self.finding.user.iter().chain(&self.finding.other_users);
        let user_is_sound = !users.any(|own| own == user);
        if let Some((library, program, intrusion)) = facts.intruder(user, newcomers, user_is_sound)
        {
            return Some(against(intrusion, library, program));
        }
        if self.finding.cause != Cause::MissingMain
            && let Some(file) = facts.main_taken_whole(user, newcomers)
        {
            return Some(Reservation::SecondMain(file));
        }
        let copy = facts.second_copy(user, newcomers);
        if let Some((library, program)) = copy.or_else(|| facts.copy_beside_shared(user, dep)) {
            return Some(Reservation::SecondCopy { library, program });
        }
        if let Some((rival, file)) = facts.second_messages(user, newcomers) {
            let name = format!("the messages of {file}");
            return Some(Reservation::Clash { rival, name });
        }
        if let Some((target, program)) = facts.failing_newcomer(user, dep) {
            return Some(Reservation::DoesNotBuild { target, program });
        }
        let exposure = facts.exposure(user, dep);
        if let Some((name, program)) = facts.shadowed_header(&exposure) {
            return Some(Reservation::ShadowedHeader { name, program });
        }
        for library in &newcomers.new {
            if let Some(name) = facts.overridden_by(&facts.sources_of([library]))
                && let Some(program) = facts.program_without(user, Some(library))
            {
                return Some(Reservation::HostDefines { name, program });
            }
        }
        if let Some((option, program)) = facts.new_link_option(user, newcomers) {
            return Some(Reservation::LinkOption { option, program });
        }
        if let Some((name, program)) = facts.new_define(&exposure) {
            return Some(Reservation::Define { name, program });
        }
        if let Some(reordering) = facts.reordering(user, dep, newcomers) {
            return Some(Reservation::Reorders(reordering));
        }
        let clash = clash.map(|Rival { target, name }| Reservation::Clash {
            rival: target,
            name,
        });
        clash.or_else(|| self.of_system(user, dep))
    }

    /// Only a C name is likely to be a system library's too, and asking costs a search of them all.
    fn of_system(&self, user: &Label, dep: &Label) -> Option<Reservation> {
        let symbols = self.finding.symbols.iter().map(|blamed| &blamed.symbol);
        let mut plain = symbols.filter(|symbol| symbol.is_plain_c()).peekable();
        plain.peek()?;
        let program = self.facts.program_without(user, Some(dep))?;
        let symbol = plain.find(|symbol| !self.facts.system_libraries(symbol).is_empty())?;
        Some(Reservation::HostDefines {
            name: symbol.short(),
            program,
        })
    }

    fn of_rivals(
        &mut self,
        user: &Label,
        mut rivals: Vec<Rival>,
        newcomers: Option<&Newcomers>,
    ) -> Option<Reservation> {
        rivals.sort();
        rivals.dedup_by(|later, earlier| later.target == earlier.target);
        self.rivals
            .extend(rivals.iter().map(|rival| rival.target.clone()));
        self.facts
            .seam(user, &rivals, newcomers)
            .map(Reservation::Seam)
    }

    fn of_source(&mut self, owner: &Label, label: &Label) -> Option<Reservation> {
        let (facts, file) = (self.facts, label.as_source());
        if let Some(unfit) = files::of_source(facts, self.finding, owner, label) {
            return Some(unfit);
        }
        if let Some((program, intrusion)) = facts.intrusion_of_file(owner, &file) {
            return Some(against(intrusion, owner.clone(), program));
        }
        let files = [file];
        if let Some(name) = facts.overridden_by(&files)
            && let Some(program) = facts.program_without(owner, None)
        {
            return Some(Reservation::HostDefines { name, program });
        }
        let mut rivals = Vec::from_iter(self.finding.definers.iter().cloned());
        rivals.extend(facts.rivals_of_files(&files, &BTreeSet::new()));
        rivals.extend(facts.prebuilt_rivals_of(owner, &files));
        let had = facts.targets.closure(owner, Edge::can_link);
        let is_in_program = |rival: &Rival| {
            let mut failed = facts.failure.target.iter();
            self.finding.definers.contains(rival)
                && failed.any(|failed| facts.targets.link_path(failed, &rival.target).is_some())
        };
        let elsewhere = rivals
            .iter()
            .find(|rival| had.contains(&rival.target) || is_in_program(rival));
        let elsewhere = elsewhere.map(|rival| rival.target.clone());
        let seam = self.of_rivals(owner, rivals, None);
        seam.or(elsewhere.map(Reservation::RivalElsewhere))
    }
}

fn against(intrusion: Intrusion, library: Label, program: Label) -> Reservation {
    match intrusion {
        Intrusion::Initialiser => Reservation::Initialiser { library, program },
        Intrusion::Needs(name) => Reservation::Hook { name, program },
        Intrusion::MeetsWeakReference(name) => Reservation::WeakReference { name, program },
    }
}
