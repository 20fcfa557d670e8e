//! The definition is in the link, but in the wrong place on the line.

use super::edges::{Planner, add_linkopt, describe_path};
use crate::bazel::Place;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Remark;
use crate::file_kind::FileKind;
use crate::link::Linker;

const ANY_ORDER: &str = "works round it, since lld and mold do not depend on order";

/// For want of an edge.
pub fn propose(planner: &Planner<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (linker, object) = misplaced(planner.facts, question)?;
    let mut proposal = planner.propose(
        question,
        Cause::LinkOrder,
        &question.ranking.providers,
        question.ranking.equals,
    );
    proposal.note(NoteKind::Why, why(linker, object));
    proposal.remedies.extend(use_lld(
        linker,
        "works round it, since lld and mold do not depend on order; the edge is still missing",
    ));
    Some(proposal)
}

/// Although the edge is there, or both are one target's files.
pub fn propose_reordering(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let (linker, object) = misplaced(facts, question)?;
    let (user, best) = facts.dependent(question).zip(question.best())?;
    let provider = &best.target;
    let topics = vec![
        user.into(),
        provider.into(),
        Topic::Object(Place {
            member: None,
            ..object.clone()
        }),
    ];
    let mut proposal = match facts.standing(user, provider) {
        Standing::SameTarget => {
            let mut proposal = Proposal::new(
                Cause::LinkOrder,
                topics,
                format!("the files of {user} are linked in the wrong order"),
            );
            proposal.site = facts.site(user, "srcs");
            proposal.advise(format!(
                "in the srcs of {user}, list {} after {}",
                file_name(object),
                question
                    .uses
                    .iter()
                    .find_map(|used| used.place.as_ref())
                    .map_or("the file that uses it".into(), file_name)
            ));
            proposal
        }
        Standing::Certain(path) => {
            let headline = format!("{provider} is linked ahead of {user}, which depends on it");
            let mut proposal = Proposal::new(Cause::LinkOrder, topics, headline);
            proposal.note(NoteKind::Path, describe_path(&path));
            proposal.claim(Claim::Path(path));
            proposal.advise(format!("find what puts {} on the line early, such as a linkopt or a second target with the same file", file_name(object)));
            proposal
        }
        _ => return None,
    };
    proposal.providers.push(best.clone());
    proposal.note(NoteKind::Why, why(linker, object));
    proposal.remedies.extend(use_lld(linker, ANY_ORDER));
    Some(proposal)
}

/// A library that the toolchain or an rc file names stands ahead of the objects.
pub fn propose_in_toolchain(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    let linker = facts.failure.replay()?.linker();
    let mut providers = question.ranking.providers.iter();
    if !linker.is_one_pass() || providers.any(|provider| provider.is_in_link) {
        return None;
    }
    let mut definers = facts.definers_on_line(question).into_iter();
    let library = definers.find(|file| !(file.is_shared() && question.undefined.is_hidden))?;
    let word = facts.word_naming(&library.path)?;
    let (name, origin) = (file_name(&library), facts.origin_of(&word));
    if origin.target.is_some() || facts.owner_of(&library).is_some() {
        return None;
    }
    let headline = format!("{name} is linked ahead of the code that uses it");
    let mut proposal = Proposal::new(Cause::LinkOrder, vec![Topic::Input(word.clone())], headline);
    proposal.note(NoteKind::Why, why(linker, &library));
    let origin = origin.description.or_else(|| facts.rc_line_with(&name));
    proposal.advise(match &origin {
        Some(line) if line.contains("BAZEL_LINKOPTS") => {
            format!("move {name} from BAZEL_LINKOPTS to BAZEL_LINKLIBS, which comes after the objects")
        }
        _ => format!(
            "have the toolchain pass {word} after the objects: in link_libs, or for the detected toolchain in BAZEL_LINKLIBS"
        ),
    });
    proposal.note(NoteKind::NamedBy, origin);
    if let Some(user) = facts.dependent(question) {
        proposal
            .remedies
            .push(add_linkopt(facts, user, &word).as_suggestion());
    }
    proposal.remedies.extend(use_lld(linker, ANY_ORDER));
    Some(proposal)
}

/// The linker took an archive's member, where a shared object later on the line has the same code, and all that it needs.
pub fn propose_shadowing(facts: &Facts<'_>, question: &Question<'_>) -> Option<Proposal> {
    if question
        .ranking
        .providers
        .iter()
        .any(|provider| !provider.is_hidden)
    {
        return None;
    }
    let shadowing = facts.shadowing(question)?;
    let (archive, library) = (file_name(&shadowing.member), file_name(&shadowing.library));
    let topics = [&archive, &library].map(|name| Topic::Input(name.to_string()));
    let headline = format!("{archive} is linked ahead of {library}, which holds the same code");
    let mut proposal = Proposal::new(Cause::LinkOrder, topics.into(), headline);
    proposal.cite_resemblance();
    proposal.note(
        NoteKind::Why,
        format!("the linker takes {} from the first that has it, and that copy needs a name that nothing exports", shadowing.member),
    );
    let [first, second] =
        [(&shadowing.member, archive), (&shadowing.library, library)].map(|(place, name)| {
            facts
                .owner_of(place)
                .map_or(name.to_string(), |owner| owner.label.to_string())
        });
    let failed = facts.failed_name();
    proposal.site = facts
        .failure
        .target
        .as_ref()
        .and_then(|failed| facts.site(failed, "deps"));
    proposal.advise(format!("drop {first} from the link of {failed}"));
    proposal.advise(format!(
        "in the deps of {failed}, list {second} before {first}, with a `# do not sort` comment"
    ));
    Some(proposal)
}

/// The linker, and the file on its line that defines the symbol.
fn misplaced<'q>(facts: &Facts<'_>, question: &'q Question<'_>) -> Option<(Linker, &'q Place)> {
    let best = question.best()?;
    let object = best.object.as_ref()?;
    if let Some(Remark::Backward(_)) = question.undefined.remark {
        return Some((Linker::Lld, object));
    }
    let Some(replay) = facts.failure.replay() else {
        let linker = facts.failure.linker.filter(|linker| linker.is_one_pass())?;
        return is_other_archive_of_user(question, object).then_some((linker, object));
    };
    let linker = replay.linker();
    // No order brings out what a shared object hides.
    if !linker.is_one_pass()
        || !best.is_in_link
        || !question.undefined.is_on_line
        || (best.is_hidden && object.is_shared())
    {
        return None;
    }
    Some((linker, object))
}

/// A target's own archives are all on the line, so a log is enough to show their order.
fn is_other_archive_of_user(question: &Question<'_>, object: &Place) -> bool {
    let is_archive = |place: &Place| FileKind::of(&place.path) == FileKind::Archive;
    let mut places = question.uses.iter().map(|used| used.place.as_ref());
    question
        .best()
        .is_some_and(|best| Some(&best.target) == question.user.as_ref())
        && is_archive(object)
        && places
            .all(|place| place.is_some_and(|place| is_archive(place) && place.path != object.path))
}

fn file_name(object: &Place) -> std::borrow::Cow<'_, str> {
    object
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
}

fn why(linker: Linker, object: &Place) -> String {
    let habit = if !linker.is_one_pass() {
        "with --warn-backrefs refuses what GNU ld would"
    } else if object.is_shared() {
        "with --as-needed drops a library that nothing before it uses"
    } else {
        "reads each archive once"
    };
    format!(
        "{} is on the link line, but ahead of its user, and {linker} {habit}",
        file_name(object)
    )
}

fn use_lld(linker: Linker, effect: &str) -> Option<Remedy> {
    let flags = vec!["--linkopt=-fuse-ld=lld".into()];
    linker.is_one_pass().then(|| Remedy::flags(flags, effect))
}
