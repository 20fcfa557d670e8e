//! A compile cannot find a header, or may not include it, and a target offers that header.

use super::edges::{Planner, describe_guard, describe_path, turn_on};
use super::unoffered_header;
use crate::bazel::Edge;
use crate::bazel::edit::Proviso;
use crate::bazel::starlark::Guard;
use crate::diagnose::facts::{Facts, Want, is_standard_name};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::log::InclusionFault;
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::providers::HeaderOffer;
use crate::words::{alternatives, count};

pub fn propose(planner: &Planner<'_>, want: &Want) -> Proposal {
    let facts = planner.facts;
    let mut proposal = match facts.home_outside(want) {
        Some(home) => unoffered_header::elsewhere(facts, want, &home),
        None => among_targets(planner, want),
    };
    proposal.user.clone_from(&facts.failure.target);
    proposal.headers.push(want.header.clone());
    proposal.cite(&want.assumptions);
    proposal
}

fn among_targets(planner: &Planner<'_>, want: &Want) -> Proposal {
    let facts = planner.facts;
    let mut proposal = match &want.owner {
        Some(owner) if let Some((offer, path)) = offer_in_reach(facts, want, owner) => {
            already_in_reach(facts, want, owner, offer, &path)
        }
        _ if want.ranked.providers.is_empty() => unoffered_header::propose(facts, want),
        Some(owner) => with_edge(planner, want, owner),
        None => {
            let names = alternatives(
                want.ranked
                    .providers
                    .iter()
                    .map(|provider| &provider.target),
                4,
            );
            let mut proposal = about(
                want,
                format!("{} is offered by {names}", want.header.spelling),
            );
            proposal.advise(format!(
                "add {names} to the deps of the target that compiles this file"
            ));
            proposal
        }
    };
    if proposal.providers.is_empty() {
        proposal.providers.clone_from(&want.ranked.providers);
    }
    proposal
}

/// One that has no edge to go by.
pub(super) fn about(want: &Want, headline: String) -> Proposal {
    let mut topics = Vec::from_iter(want.owner.as_ref().map(Topic::from));
    topics.push(Topic::Input(want.header.spelling.clone()));
    Proposal::new(Cause::MissingHeader, topics, headline)
}

fn with_edge(planner: &Planner<'_>, want: &Want, owner: &Label) -> Proposal {
    let facts = planner.facts;
    let rivals = &want.ranked.providers[..want.ranked.equals];
    let labels = || rivals.iter().map(|provider| &provider.target);
    let placements: Vec<_> = labels()
        .map(|provider| planner.place_header(want, owner, provider))
        .collect();
    let first_key = placements[0].remedies.first().map(Remedy::key);
    let is_choice = placements
        .iter()
        .any(|other| other.remedies.first().map(Remedy::key) != first_key);
    let best = &rivals[0];
    let headline = if is_choice {
        format!(
            "{owner} includes a header of {}, and depends on none",
            alternatives(labels(), 4)
        )
    } else {
        format!(
            "{owner} includes a header of {}, {}",
            best.target,
            lack(facts, owner, &best.target)
        )
    };
    let topics = [owner]
        .into_iter()
        .chain(labels())
        .map(Topic::from)
        .collect();
    let mut proposal = Proposal::new(Cause::MissingHeader, topics, headline);
    if is_choice {
        let options = placements
            .iter()
            .filter_map(|placement| placement.remedies.first());
        proposal
            .remedies
            .extend(options.map(|remedy| remedy.clone().among(rivals.len())));
        proposal.note(
            NoteKind::Choice,
            format!("{} offer it", count(rivals.len(), "target")),
        );
        return proposal;
    }
    proposal.notes.clone_from(&placements[0].notes);
    proposal.remedies.clone_from(&placements[0].remedies);
    proposal.note(NoteKind::Why, why(want));
    if let Some(twin) = &want.ranked.passed_over {
        proposal.note(
            NoteKind::Note,
            format!(
                "{twin} also brings the header's code, but this project's targets mostly take {}",
                best.target
            ),
        );
    }
    if let Some(guard) = &best.guard
        && facts.may_leave_source_out(best)
    {
        proposal.note(
            NoteKind::Condition,
            format!(
                "{} lists the header {}",
                best.target,
                describe_guard(facts, &best.target, guard)
            ),
        );
        proposal.remedies.extend(turn_on(
            facts,
            &[(&best.target, guard)],
            "lists the header; the edge is needed as well",
        ));
    }
    if let Some(other) = facts.other_header(want, owner) {
        proposal.cite_resemblance();
        proposal.advise(if other.kind() == FileKind::Other {
            format!("if it means the header that is made from {other}, add a rule that makes it")
        } else if other.path == want.query.spelling {
            format!("if it means the file {other} as it lies there, list that in a target")
        } else {
            format!(
                "if it means {other}, write #include \"{}\"",
                other.path.display()
            )
        });
        proposal.doubt = Some(Reservation::OtherHeader(other));
    } else if is_standard_name(&want.header.spelling, want.query.is_angled)
        && !best
            .file()
            .is_some_and(|file| want.query.leads_to(file) && !want.query.is_angled)
    {
        proposal.cite_resemblance();
        proposal.doubt = Some(Reservation::SystemHeader(want.header.spelling.clone()));
    }
    if let Some(file) = best.file()
        && facts.is_textual_under_prefix(want, &best.target, file)
    {
        proposal.advise(move_to_hdrs(&best.target, file));
        proposal.doubt = Some(Reservation::TextualUnderPrefix(best.target.clone()));
    }
    if let Some(file) = best.file().filter(|file| facts.targets.is_only_named(file)) {
        proposal.advise(bring_back(facts, file));
    }
    proposal.switch = switch_of(facts, want, want.proviso.as_ref());
    proposal
}

/// What leaves the `#include` out of some of the builds that get an edit under `proviso`.
pub(super) fn switch_of(
    facts: &Facts<'_>,
    want: &Want,
    proviso: Option<&Proviso>,
) -> Option<Reservation> {
    let owner = want.owner.as_ref().and_then(|owner| facts.rule(owner));
    let deciding = facts.deciding_macro(owner.as_deref(), &want.conditions, proviso);
    let by_source = want.has_conditional_includer || want.proviso.as_ref() != proviso;
    deciding
        .map(Reservation::UnderMacro)
        .or(by_source.then_some(Reservation::UserIsConditional))
}

fn lack(facts: &Facts<'_>, owner: &Label, provider: &Label) -> &'static str {
    match facts.link_path(owner, provider).as_deref() {
        None => "but does not depend on it",
        Some(path) if path.iter().any(|edge| !facts.is_edge_on(edge)) => {
            "but depends on it only under a condition"
        }
        Some([_]) => "but does not pass that dep on",
        Some(_) => "but depends on it only through others",
    }
}

fn why(want: &Want) -> Option<String> {
    let text = match want.fault {
        _ if want.is_foreseen => {
            "the compiler stopped before it came to this line, and would stop there next"
        }
        InclusionFault::NotFound => return None,
        InclusionFault::Undeclared => {
            "with no sandbox the compiler found it, and Bazel allows only the headers of deps"
        }
        InclusionFault::Layering => "the layering check allows only the headers of direct deps",
    };
    Some(text.to_owned())
}

/// An offer that the BUILD files, as they are now, give to the failed compile, with the path to it.
fn offer_in_reach<'w>(
    facts: &Facts<'_>,
    want: &'w Want,
    owner: &Label,
) -> Option<(&'w HeaderOffer, Vec<Edge>)> {
    let is_layering = want.fault == InclusionFault::Layering;
    let from = facts
        .failure
        .target
        .as_ref()
        .filter(|_| !is_layering)
        .unwrap_or(owner);
    let follows = |edge: &Edge| {
        let is_direct = edge.from == *from || edge.attribute == "actual";
        let is_known = facts
            .targets
            .get(&edge.from)
            .is_some_and(|target| !target.is_guess() || edge.from == *from);
        facts.brings_headers(edge)
            && facts.is_edge_on(edge)
            && is_known
            && (is_direct || !is_layering)
    };
    want.search
        .offers
        .iter()
        .find_map(|offer| Some((offer, facts.targets.path(from, &offer.target, follows)?)))
}

pub(super) fn already_in_reach(
    facts: &Facts<'_>,
    want: &Want,
    owner: &Label,
    offer: &HeaderOffer,
    path: &[Edge],
) -> Proposal {
    let (spelling, provider) = (&want.header.spelling, &offer.target);
    let mut on_the_way = path.iter().map(|edge| &edge.from).chain([provider]);
    let mut proposal = about(want, String::new());
    if let Some(guard) = offer
        .guard
        .as_ref()
        .filter(|guard| !facts.is_on(provider, Some(guard)))
    {
        blame_condition(facts, spelling, provider, guard, &mut proposal);
    } else if facts.targets.is_only_named(&offer.file) {
        proposal.headline = format!("{provider} lists {}, which is not there", offer.file);
        proposal.cite_resemblance();
        proposal.advise(bring_back(facts, &offer.file));
    } else if on_the_way.any(|label| facts.was_edited_since(label)) {
        proposal.headline =
            format!("{owner} gets {spelling} now, by a BUILD file that is newer than the failure");
        proposal.remedies.push(Remedy::rebuild());
    } else if facts.is_textual_under_prefix(want, provider, &offer.file) {
        proposal.headline = format!(
            "{provider} has {} in textual_hdrs, which do not get its prefix",
            offer.file
        );
        proposal.cite_resemblance();
        proposal.advise(move_to_hdrs(provider, &offer.file));
    } else {
        proposal.headline = format!(
            "it is not clear why {owner} cannot include {spelling}, which it gets from {provider}"
        );
        proposal.cite_conflict();
        proposal.advise("build again; if it still fails, compare the compile's include options with where the header lies");
    }
    if !path.is_empty() {
        proposal.note(NoteKind::Path, describe_path(path));
    }
    proposal.providers.push(offer.provider(facts.targets));
    proposal
}

fn move_to_hdrs(target: &Label, file: &SourcePath) -> String {
    format!("move {file} to the hdrs of {target}, so that it gets the prefix")
}

/// For a file that a BUILD file lists, and that is not there.
fn bring_back(facts: &Facts<'_>, file: &SourcePath) -> String {
    match facts.empty_submodule_with(file) {
        Some(folder) => format!(
            "`git submodule update --init` brings {}, which is not checked out",
            folder.display()
        ),
        None => format!(
            "restore {file}; or if that BUILD file is for another repository, fetch that and depend on its target"
        ),
    }
}

pub(super) fn blame_condition(
    facts: &Facts<'_>,
    spelling: &str,
    provider: &Label,
    guard: &Guard,
    proposal: &mut Proposal,
) {
    proposal.headline = format!("{provider} lists {spelling} only under a condition");
    proposal.note(
        NoteKind::Condition,
        format!("it is {}", describe_guard(facts, provider, guard)),
    );
    proposal
        .remedies
        .extend(turn_on(facts, &[(provider, guard)], "lists it"));
    proposal.advise("put the #include under the same condition");
}
