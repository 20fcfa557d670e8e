//! The linker was killed, usually for want of memory.

use crate::diagnose::case::Case;
use crate::diagnose::{Cause, Finding, Fix, bytes, listing};
use crate::failure::{Certainty, Share, Weight};
use crate::link::Linker;

/// The share of debug information that `--fission` takes out of the objects, as measured in docs/causes.md.
const FISSION_PERCENT: u64 = 70;

pub fn explain(case: &Case<'_>) -> Option<Finding> {
    let failure = case.failure;
    let line = failure.killed.as_ref()?;
    let name = failure
        .target
        .as_ref()
        .map_or("a target".into(), ToString::to_string);
    let weight = failure
        .link
        .as_ref()
        .map(|link| Weight::of(link, case.targets))
        .filter(|weight| weight.total.bytes > 0);
    let debug = weight.as_ref().map(|weight| weight.total.debug_bytes);

    let package = failure.target.as_ref().map(|target| &target.package);
    let own_debug: u64 = weight
        .iter()
        .flat_map(|weight| &weight.targets)
        .filter(|(label, _)| {
            label.as_ref().zip(package).is_some_and(|(label, package)| {
                *package == label.package
                    || (!package.path.is_empty() && package.contains(&label.package))
            })
        })
        .map(|(_, share)| share.debug_bytes)
        .sum();
    // Bazel applies the option if either a file's path or its target's label passes the filter, so the exception has to match both.
    let own_files = match package.map_or("my/package", |package| &*package.path) {
        "" => "//:,-^[^/]*$".to_owned(),
        path => format!("{}[/:]", regex::escape(path)),
    };
    let mut remedies = vec![
        (
            debug.map(|debug| debug - own_debug),
            vec![format!("--per_file_copt=.*,-{own_files}@-g0")],
            "keeps debug information only for what follows a minus sign",
        ),
        (
            debug.map(|debug| debug * FISSION_PERCENT / 100),
            vec![
                "--fission=yes".to_owned(),
                "--features=per_object_debug_info".to_owned(),
            ],
            "moves most debug information into .dwo files that the linker never reads; it needs gold, lld or mold",
        ),
    ];
    remedies.retain(|(saved, ..)| *saved != Some(0));
    remedies.sort_by_key(|(saved, ..)| std::cmp::Reverse(*saved));
    if failure
        .link
        .as_ref()
        .is_none_or(|link| link.replay.linker.is_one_pass())
    {
        remedies.push((
            None,
            vec!["--linkopt=-fuse-ld=lld".into()],
            "uses a linker that needs somewhat less memory on a large link",
        ));
    }
    remedies.push((
        None,
        vec!["--jobs=2".into()],
        "keeps other links and compiles from taking memory at the same time",
    ));
    let fix = |(saved, flags, effect): (Option<u64>, Vec<String>, &str)| {
        Fix::flags(
            flags,
            &saved.map_or(effect.into(), |saved| {
                format!("{effect}: about {} less", bytes(saved))
            }),
        )
    };

    let describe = |share: Share| {
        format!(
            "{}, of which {} is debug information",
            bytes(share.bytes),
            bytes(share.debug_bytes)
        )
    };
    let heaviest = |weight: &Weight| {
        listing(
            weight
                .targets
                .iter()
                .filter_map(|(label, share)| {
                    Some(format!("{} ({})", label.as_ref()?, bytes(share.bytes)))
                })
                .take(3),
            3,
        )
    };
    let linker = failure
        .link
        .as_ref()
        .map(|link| link.replay.linker)
        .filter(|linker| *linker != Linker::Msvc)
        .map_or("the linker".into(), |linker| linker.to_string());
    let finding = Finding::new(
        Cause::LinkerKilled,
        Certainty::Likely,
        format!("{linker} was killed while it linked {name}, most likely for want of memory"),
    )
    .note("log", line.clone())
    .note("inputs", weight.as_ref().map(|weight| describe(weight.total)))
    .note("heaviest", weight.as_ref().map(heaviest))
    .note(
        "note",
        weight.is_none().then(|| {
            "these remedies are unranked; beside the build's bazel-out, `linkdoc size` shows what each would save"
                .to_owned()
        }),
    )
    .fixes(remedies.into_iter().map(fix));
    Some(Finding {
        site: failure
            .target
            .as_ref()
            .and_then(|target| case.site(target, "name")),
        ..finding
    })
}
