//! The linker was killed, usually for want of memory.

use crate::diagnose::facts::Facts;
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Weight;
use crate::label::Package;
use crate::link::Linker;
use crate::words::{bytes, listing};

/// The share of debug information that `--fission` takes out of the objects, as measured in docs/causes.md.
const FISSION_PERCENT: u64 = 70;

pub fn propose(facts: &Facts<'_>) -> Option<Proposal> {
    let failure = facts.failure;
    let line = failure.killed.as_ref()?;
    let linker = match failure.replay() {
        Some(replay) if replay.linker() != Linker::Msvc && !replay.toolchain.linker_is_assumed => {
            replay.linker().to_string()
        }
        _ => "the linker".to_owned(),
    };
    let headline = format!(
        "{linker} was killed while it linked {}, for want of memory",
        facts.failed_name()
    );
    let mut proposal = Proposal::new(
        Cause::LinkerKilled,
        failure.target.iter().map(Topic::from).collect(),
        headline,
    );
    proposal.site = failure
        .target
        .as_ref()
        .and_then(|target| facts.site(target, "name"));
    proposal.note(NoteKind::Log, line.clone());
    let weight = facts.weight().filter(|weight| weight.total.bytes > 0);
    match &weight {
        Some(weight) => add_weight(weight, &mut proposal),
        None => proposal.note(
            NoteKind::Note,
            "these remedies are unranked; beside the build's bazel-out, `linkdoc size` shows what each would save".to_owned(),
        ),
    }
    proposal.remedies = less_debug_information(
        weight.as_ref(),
        failure.target.as_ref().map(|target| &target.package),
    );
    if failure.linker.is_none_or(Linker::is_one_pass) {
        let effect = "uses a linker that needs somewhat less memory on a large link";
        proposal
            .remedies
            .push(Remedy::flags(vec!["--linkopt=-fuse-ld=lld".into()], effect));
    }
    let effect = "keeps other links and compiles from taking memory at the same time";
    proposal
        .remedies
        .push(Remedy::flags(vec!["--jobs=2".into()], effect));
    Some(proposal)
}

fn add_weight(weight: &Weight, proposal: &mut Proposal) {
    let (all, debug) = (bytes(weight.total.bytes), bytes(weight.total.debug_bytes));
    proposal.note(
        NoteKind::Inputs,
        format!("{all}, of which {debug} is debug information"),
    );
    let targets = weight
        .targets
        .iter()
        .filter_map(|(label, share)| Some(format!("{} ({})", label.as_ref()?, bytes(share.bytes))));
    proposal.note(NoteKind::Heaviest, listing(targets.take(3), 3));
}

/// Those that would save anything, the most first.
fn less_debug_information(weight: Option<&Weight>, package: Option<&Package>) -> Vec<Remedy> {
    // Bazel applies the option if either a file's path or its target's label passes the filter, so the exception has to match both.
    let own_files = match package.map_or("my/package", |package| &*package.path) {
        "" => "//:,-^[^/]*$".to_owned(),
        path => format!("{}[/:]", regex::escape(path)),
    };
    let mut options = vec![
        (
            weight.map(|weight| weight.total.debug_bytes - debug_bytes_in(weight, package)),
            vec![format!("--per_file_copt=.*,-{own_files}@-g0")],
            "keeps debug information only for what follows a minus sign",
        ),
        (
            weight.map(|weight| weight.total.debug_bytes * FISSION_PERCENT / 100),
            vec![
                "--fission=yes".to_owned(),
                "--features=per_object_debug_info".to_owned(),
            ],
            "moves most debug information into .dwo files that the linker never reads; \
             it needs gold, lld or mold",
        ),
    ];
    options.sort_by_key(|(saved, ..)| std::cmp::Reverse(*saved));
    let mut remedies = Vec::new();
    for (saved, flags, effect) in options {
        match saved {
            Some(0) => {}
            Some(saved) => remedies.push(Remedy::flags(
                flags,
                &format!("{effect}: about {} less", bytes(saved)),
            )),
            None => remedies.push(Remedy::flags(flags, effect)),
        }
    }
    remedies
}

/// Of a package and, unless it is the root, of those below it.
fn debug_bytes_in(weight: &Weight, package: Option<&Package>) -> u64 {
    let mut total = 0;
    for (label, share) in &weight.targets {
        if let (Some(label), Some(package)) = (label, package)
            && (*package == label.package
                || (!package.path.is_empty() && package.contains(&label.package)))
        {
            total += share.debug_bytes;
        }
    }
    total
}
