//! From failures to findings.

mod case;
mod cause;
mod causes;
mod edges;
mod finding;
mod near;
mod users;
mod words;

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;

pub use cause::Cause;
pub use finding::{Blamed, Change, Edit, Finding, Fix, FixKind, Obstacle, Safety, Site, Value};
pub use words::{bytes, count, listing};

use self::case::Case;
use crate::bazel::{Bazel, Targets};
use crate::failure::{Certainty, Failure, Stage};
use crate::label::Label;
use crate::link::Linker;
use crate::providers::Index;
use crate::source::Sources;

/// Each answer from Bazel can lead into packages with more macros.
const MAX_QUERIES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct LinkReport {
    pub stage: Stage,
    pub target: Option<Label>,
    pub params: Option<PathBuf>,
    pub linker: Option<Linker>,
    pub undefined: Vec<String>,
    /// A finding that several links share stands under the first of them.
    pub findings: Vec<Finding>,
    /// The number of causes, shared ones included.
    pub causes: usize,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub links: Vec<LinkReport>,
    pub warnings: Vec<String>,
}

impl Diagnosis {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.links.iter().flat_map(|link| &link.findings)
    }
}

/// Repeats `work` until no answer in it hangs on something that Bazel could tell. Returns why Bazel was not asked.
pub fn settled<T>(
    targets: &Targets<'_>,
    bazel: Option<&Bazel>,
    mut work: impl FnMut() -> T,
) -> (T, Option<String>) {
    let mut result = work();
    for _ in 0..MAX_QUERIES {
        let Some(bazel) =
            bazel.filter(|_| targets.has_doubts() && targets.workspace.output_base().is_some())
        else {
            break;
        };
        if let Err(error) = targets.settle(bazel) {
            return (
                result,
                Some(format!(
                    "macros were read as syntax only, since Bazel could not be asked: {error:#}"
                )),
            );
        }
        result = work();
    }
    (result, None)
}

pub fn diagnose(failures: &[Failure], targets: &Targets<'_>, bazel: Option<&Bazel>) -> Diagnosis {
    let workspace = targets.workspace;
    let sources = Sources::new(workspace);
    let index = Index::new(
        workspace,
        &sources,
        failures,
        failures
            .iter()
            .flat_map(|failure| &failure.undefined)
            .map(|undefined| &undefined.symbol),
    );
    let (mut links, warning) = settled(targets, bazel, || {
        failures
            .iter()
            .map(|failure| report(failure, &index, targets))
            .collect::<Vec<_>>()
    });
    share_findings(&mut links);
    let copied = workspace
        .original()
        .filter(|_| failures.iter().any(|failure| failure.link.is_some()));
    let copied = copied.map(|original| format!("bazel-out holds the outputs of {}, not of this workspace; build here first, or they may not match these sources", original.display()));
    Diagnosis {
        links,
        warnings: copied.into_iter().chain(warning).collect(),
    }
}

fn report<'a>(failure: &'a Failure, index: &'a Index<'a>, targets: &'a Targets<'a>) -> LinkReport {
    let presence = crate::providers::Presence::of(failure, targets);
    let case = Case::new(failure, index, targets, &presence);
    let mut warnings = failure.warnings.clone();
    let mut findings = Merged::default();
    findings.extend(
        causes::not_a_link_failure::explain(failure)
            .into_iter()
            .chain(causes::linker_killed::explain(&case)),
    );
    findings.extend(causes::duplicate_symbol::explain(&case));

    let mut unaccounted = Vec::new();
    for question in case.questions() {
        let finding = case.complete(causes::explain(&case, &question), &question);
        if causes::missing_input::may_define(&case, &question, &finding) {
            unaccounted.extend(finding.symbols)
        } else {
            findings.extend([finding])
        }
    }
    findings.extend(causes::missing_input::explain(
        &case,
        unaccounted,
        &mut warnings,
    ));
    if findings.all.is_empty() {
        findings.extend(causes::unknown::explain_silent_failure(&case));
    }
    let mut findings = findings.all;
    edges::offer_shared_edges(&case, &mut findings);
    for finding in &mut findings {
        finding.links.extend(failure.target.clone());
        case.locate(finding);
    }
    findings.sort_by_key(|finding| {
        (
            finding.cause == Cause::Unknown,
            std::cmp::Reverse(finding.symbols.len()),
        )
    });
    let named: BTreeSet<_> = findings
        .iter()
        .filter(|finding| finding.cause != Cause::DuplicateSymbol)
        .flat_map(|finding| &finding.symbols)
        .map(|blamed| &blamed.name)
        .collect();
    LinkReport {
        stage: failure.stage.clone(),
        target: failure.target.clone(),
        params: failure.params.clone(),
        linker: failure.link.as_ref().map(|link| link.replay.linker),
        undefined: named.into_iter().cloned().collect(),
        causes: findings.len(),
        findings,
        warnings,
    }
}

/// Findings, with those of one cause and group joined.
#[derive(Default)]
struct Merged {
    all: Vec<Finding>,
    positions: HashMap<(Cause, String), usize>,
    symbols: HashMap<(usize, String), usize>,
}

impl Merged {
    /// Returns whether it was new.
    fn add(&mut self, mut finding: Finding) -> bool {
        // Whether a provider happens to be on the line differs from link to link. The missing edge does not.
        let cause = if finding.cause == Cause::LinkOrder {
            Cause::MissingDep
        } else {
            finding.cause
        };
        let position = *self
            .positions
            .entry((cause, finding.group.clone()))
            .or_insert(self.all.len());
        let symbols = std::mem::take(&mut finding.symbols);
        let is_new = position == self.all.len();
        if is_new {
            self.all.push(finding);
        } else {
            let known = &mut self.all[position];
            known.certainty = known.certainty.min(finding.certainty);
            let users: Vec<_> = finding
                .user
                .into_iter()
                .chain(finding.other_users)
                .filter(|user| {
                    known.user.as_ref() != Some(user) && !known.other_users.contains(user)
                })
                .collect();
            known.other_users.extend(users);
            known.links.extend(
                finding
                    .links
                    .into_iter()
                    .filter(|link| !known.links.contains(link))
                    .collect::<Vec<_>>(),
            );
            let providers: Vec<_> = finding
                .providers
                .into_iter()
                .filter(|provider| {
                    known
                        .providers
                        .iter()
                        .all(|own| own.target != provider.target)
                })
                .collect();
            known.providers.extend(providers);
        }
        let known = &mut self.all[position].symbols;
        for blamed in symbols {
            let place = *self
                .symbols
                .entry((position, blamed.name.clone()))
                .or_insert(known.len());
            match known.get_mut(place) {
                Some(same) => same.uses.extend(
                    blamed
                        .uses
                        .into_iter()
                        .filter(|used| !same.uses.contains(used))
                        .collect::<Vec<_>>(),
                ),
                None => known.push(blamed),
            }
        }
        is_new
    }

    fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(finding);
        }
    }
}

/// Leaves each finding under the first link that has it. The gate reports each target by itself.
fn share_findings(links: &mut [LinkReport]) {
    if links.len() < 2 || links.iter().any(|link| link.stage == Stage::Check) {
        return;
    }
    let mut merged = Merged::default();
    let counts: Vec<_> = links
        .iter_mut()
        .map(|link| {
            link.findings
                .drain(..)
                .map(|finding| merged.add(finding))
                .filter(|is_new| *is_new)
                .count()
        })
        .collect();
    let mut all = merged.all.into_iter();
    for (link, count) in links.iter_mut().zip(counts) {
        link.findings.extend(all.by_ref().take(count));
    }
}

/// The providers that only their sources vouch for, which a compile would confirm.
pub fn unconfirmed_providers(diagnosis: &Diagnosis) -> Vec<Label> {
    const MAX_PER_FINDING: usize = 4;
    let edges = diagnosis.findings().filter(|finding| {
        matches!(
            finding.cause,
            Cause::MissingDep | Cause::DependencyCycle | Cause::MissingMain
        )
    });
    let providers = edges
        .flat_map(|finding| finding.providers.iter().take(MAX_PER_FINDING))
        .filter(|provider| provider.certainty == Certainty::Likely);
    providers
        .map(|provider| provider.target.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}
