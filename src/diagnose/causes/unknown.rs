//! No cause can be shown. Says what was searched, and what would tell more.

use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Finding, count, listing};
use crate::failure::Certainty;

pub fn searched(case: &Case<'_>) -> String {
    let workspace = case.workspace();
    let externals = workspace
        .repositories
        .all()
        .filter(|(repository, _)| !repository.is_main())
        .count();
    let places = [
        workspace.outputs.as_ref().map(|_| {
            format!(
                "{} in bazel-out",
                count(case.finder.index.files().len(), "file")
            )
        }),
        workspace
            .root
            .as_ref()
            .map(|_| "the workspace's sources".to_owned()),
        (externals > 0).then(|| "the fetched repositories".to_owned()),
        Some("the system libraries".to_owned()),
    ];
    listing(places.into_iter().flatten(), 4)
}

fn next_step(case: &Case<'_>) -> String {
    let workspace = case.workspace();
    match () {
        () if workspace.root.is_none() => "run this in a checkout of the sources, or name one with --workspace".into(),
        () if workspace.outputs.is_none() => "if the provider is in an external repository, `bazel fetch` brings its sources; a local build gives exact names".into(),
        () => "if you know the library that should define it, build that and run this again; generated sources are not searched until they are compiled".into(),
    }
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Finding {
    let contradicted = question.candidates.contradicted.iter().find_map(|written| {
        Some(format!(
            "{} in {} looks like the definition, but compiled to another name; compare the types behind its aliases",
            written.entity.location(),
            written.owner.as_ref()?
        ))
    });
    let present = question.best().map(|best| {
        format!(
            "{} defines it and should be in reach, so the files may have changed since the failure",
            best.target
        )
    });

    let headline = match () {
        () if contradicted.is_some() || present.is_some() => {
            format!(
                "it is not clear why {} cannot reach {}",
                question.subject(),
                question.symbol.short()
            )
        }
        () if case.workspace().root.is_some() => {
            format!("no provider was found for what {} uses", question.subject())
        }
        () => format!(
            "{} uses symbols whose provider cannot be found from the log alone",
            question.subject()
        ),
    };
    Finding::new(Cause::Unknown, Certainty::Likely, headline)
        .providers(question.best().cloned())
        .note("note", contradicted.or(present))
        .note("searched", searched(case))
        .advice(next_step(case))
}

/// A link that a log says failed, with nothing to show why.
pub fn explain_silent_failure(case: &Case<'_>) -> Option<Finding> {
    let failure = case.failure;
    let error = failure.reported.as_ref()?;
    let name = failure
        .target
        .as_ref()
        .map_or("a target".into(), ToString::to_string);
    let params = failure
        .params
        .as_ref()
        .map_or("its params file".into(), |params| {
            params.display().to_string()
        });
    let (why, advice) = match (&failure.link, error.is_empty()) {
        (_, false) => (
            format!("the linker's complaint is not about a symbol: {error}"),
            None,
        ),
        (Some(_), true) => (
            "the log has none of the linker's output, and the files on disk now link".into(),
            Some("build again".to_owned()),
        ),
        (None, true) => (
            "the log has none of the linker's output, and the params file is not here".into(),
            Some(format!(
                "where it was built, run `linkdoc explain {params}`"
            )),
        ),
    };
    let finding = Finding::new(
        Cause::Unknown,
        Certainty::Likely,
        format!("the link of {name} failed for a reason that cannot be shown"),
    );
    Some(finding.note("why", why).advice(advice))
}
