//! A library or file on the line is missing or cannot be read.

use crate::bazel::{Edge, Place};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Blamed, Cause, Finding, Fix, count, listing};
use crate::failure::{Certainty, Stage};
use crate::label::{Label, Repository};
use crate::link::{InputProblem, Trouble};

const DOWNLOAD_FLAG: &str = "--remote_download_outputs=all";

/// Whether a file that could not be read may hold the symbol, so that this finding about it cannot stand.
pub fn may_define(case: &Case<'_>, question: &Question<'_>, finding: &Finding) -> bool {
    let failure = case.failure;
    let lacks_system = failure
        .link
        .as_ref()
        .is_some_and(|link| link.replay.lacks_system_libraries);
    if question.undefined.is_logged || (failure.bad_inputs.is_empty() && !lacks_system) {
        return false;
    }
    let is_edge = matches!(
        finding.cause,
        Cause::MissingDep | Cause::LinkOrder | Cause::DependencyCycle | Cause::DepNotLinked
    );
    if failure.bad_inputs.is_empty() {
        let is_weak_guess = finding.providers.first().is_some_and(|best| {
            best.is_weak
                || (best.certainty == Certainty::Likely
                    && !best.target.package.repository.is_main())
        });
        return finding.cause != Cause::MissingMain
            && case.declaration(question).is_none()
            && (finding.providers.is_empty() || is_weak_guess)
            && finding.cause != Cause::MissingSource;
    }
    let owns_bad_input = |provider: &Label| {
        failure
            .bad_inputs
            .iter()
            .any(|(problem, _)| owner(case, problem).as_ref() == Some(provider))
    };
    !is_edge
        || finding
            .providers
            .iter()
            .any(|provider| owns_bad_input(&provider.target))
}

fn owner(case: &Case<'_>, problem: &InputProblem) -> Option<Label> {
    let solib = problem
        .name
        .strip_prefix("-l")
        .filter(|name| name.contains("_S") || name.starts_with("lib"))
        .map(|name| format!("bazel-out/_/bin/_solib_/lib{name}.so"));
    case.targets
        .label_of(&Place::parse(solib.as_deref().unwrap_or(&problem.name)))
        .filter(|label| solib.is_none() || case.targets.get(label).is_some())
}

/// `unaccounted` are the symbols that the missing files may define.
pub fn explain(
    case: &Case<'_>,
    mut unaccounted: Vec<Blamed>,
    warnings: &mut Vec<String>,
) -> Vec<Finding> {
    let failure = case.failure;
    if failure
        .link
        .as_ref()
        .is_some_and(|link| link.replay.lacks_system_libraries)
    {
        warnings.push(format!(
            "this link's system libraries are not on this machine, so {} that they may define went unchecked",
            count(unaccounted.len(), "symbol")
        ));
        unaccounted.clear();
    }
    // If the linker got as far as other complaints, it had these files.
    let went_on = failure
        .undefined
        .iter()
        .any(|undefined| undefined.is_logged)
        || failure.killed.is_some()
        || (failure.reported.is_some() && !failure.duplicates.is_empty());
    let is_output = |problem: &InputProblem| {
        matches!(problem.trouble, Trouble::Absent | Trouble::NotFound)
            && (problem.name.starts_with("bazel-out/")
                || (problem.name.starts_with("-l") && owner(case, problem).is_some()))
    };
    let (uncached, others): (Vec<_>, Vec<_>) = failure
        .bad_inputs
        .iter()
        .partition(|(problem, is_reported)| is_output(problem) && !is_reported);
    let mut findings = Vec::new();
    if !uncached.is_empty() {
        let text = format!(
            "{} of the link's inputs are not on disk: {}",
            uncached.len(),
            listing(uncached.iter().map(|(problem, _)| &problem.name), 2)
        )
        .replacen(
            "1 of the link's inputs are",
            "1 of the link's inputs is",
            usize::from(uncached.len() == 1),
        );
        if went_on {
            warnings.push(format!(
                "{text}; build again with {DOWNLOAD_FLAG} to bring them back"
            ));
        } else {
            let finding = Finding::new(Cause::MissingInput, Certainty::Likely, text).note(
                "why",
                "a cache served them without a download, or they were deleted since".to_owned(),
            );
            findings.push(finding.fixes([Fix::flags(
                vec![DOWNLOAD_FLAG.into()],
                "brings them back on the next build",
            )]));
        }
    }
    for (problem, is_reported) in others {
        let finding = bad_input(case, problem, *is_reported);
        if went_on && !is_reported {
            warnings.push(finding.headline)
        } else {
            findings.push(finding)
        }
    }
    // A linker stops at a library that it cannot find, and reports no symbol.
    let stops = failure
        .bad_inputs
        .iter()
        .all(|(problem, _)| problem.trouble == Trouble::NotFound)
        && failure
            .link
            .as_ref()
            .is_none_or(|link| link.replay.linker != crate::link::Linker::Gold);
    if let Some(first) = findings.first_mut().filter(|_| !unaccounted.is_empty()) {
        if stops {
            *first = first.clone().note(
                "may define",
                listing(unaccounted.iter().map(|blamed| blamed.symbol.short()), 3),
            );
        } else {
            (first.symbols, first.certainty) = (unaccounted, Certainty::Likely);
        }
    }
    findings
}

fn bad_input(case: &Case<'_>, problem: &InputProblem, is_reported: bool) -> Finding {
    let name = &problem.name;
    let is_own_machine = is_reported || case.workspace().output_base().is_some();
    let certainty = if is_own_machine && case.failure.link.is_some() {
        Certainty::Proven
    } else {
        Certainty::Likely
    };
    let user = named_by(case, name).or_else(|| owner(case, problem));
    let (headline, advice) = match &problem.trouble {
        Trouble::NotFound if case.failure.stage == Stage::Load => (
            format!("the loader cannot find {name}"),
            "list the library in the srcs or deps of what needs it, so that it gets a run path; or install it"
                .to_owned(),
        ),
        Trouble::NotFound => (
            format!("{name} is not on the link's search path{}", if is_own_machine { "" } else { " on this machine" }),
            format!("install its development package, add -L for its folder, make it a cc_import, or remove {name}"),
        ),
        Trouble::Absent => (
            format!("{name} does not exist"),
            "correct the path; a file named in linkopts must also be in additional_linker_inputs".to_owned(),
        ),
        Trouble::Unreadable(why) => {
            (format!("{name} cannot be read: {why}"), "delete or replace the file, and build again".to_owned())
        }
        Trouble::OtherMachine { found, wanted } => (
            format!("{name} is built for {found}, and this link is for {wanted}"),
            format!("use a copy that is built for {wanted}; a select() on @platforms//cpu can choose it"),
        ),
    };
    let source = user.as_ref().map_or_else(
        || case.targets.bazelrc_line(name),
        |user| case.targets.where_set(user, name),
    );
    let site = user.as_ref().and_then(|user| case.site(user, "linkopts"));
    Finding {
        user,
        site,
        ..Finding::new(Cause::MissingInput, certainty, headline)
    }
    .note("named by", source)
    .advice(advice)
}

/// The target whose `linkopts` have this input, the nearest to the failed one first.
fn named_by(case: &Case<'_>, name: &str) -> Option<Label> {
    let targets = case.targets;
    let names_it = |label: &Label| {
        targets.get(label).is_some_and(|target| {
            targets
                .attribute(&target, "linkopts")
                .texts()
                .any(|option| {
                    option == name
                        || option.split([' ', ',']).any(|word| word == name)
                        || option.replace("-l ", "-l") == name
                })
        })
    };
    let Some(failed) = &case.failure.target else {
        return targets
            .packages_mentioning(&Repository::default(), name)
            .iter()
            .flat_map(|package| targets.in_package(package))
            .map(|target| target.label.clone())
            .find(names_it);
    };
    let mut queue = std::collections::VecDeque::from([failed.clone()]);
    let mut seen = foldhash::HashSet::default();
    while let Some(label) = queue.pop_front() {
        if names_it(&label) {
            return Some(label);
        }
        queue.extend(
            targets
                .edges(&label)
                .into_iter()
                .filter(Edge::can_link)
                .map(|edge| edge.to)
                .filter(|to| seen.insert(to.clone())),
        );
    }
    None
}
