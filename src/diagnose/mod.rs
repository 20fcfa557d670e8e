//! From failures to findings: `facts` reads, `causes` propose, and `vetting` decides.

mod cause;
mod causes;
mod edit;
mod facts;
mod finding;
mod key;
mod merge;
mod proposal;
mod reservation;
mod vetting;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use crate::bazel::edit::{Change, Value};
pub use cause::Cause;
pub use edit::{Edit, Obstacle, Site};
pub use finding::{Blamed, Finding, Fix, FixKind, NoteKind, Safety, WantedHeader};
pub use key::FixKey;

use self::causes::Planner;
use self::facts::{Facts, Question};
use self::merge::Merged;
use self::reservation::Reservation;
use crate::bazel::Targets;
use crate::evidence::{Assumption, Gap, Warning};
use crate::failure::{Ending, Failure, Stage};
use crate::label::{Label, Repository};
use crate::link::Linker;
use crate::providers::{Index, Presence};
use crate::source::Sources;

/// What can be said of a link as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    /// The real linker succeeded.
    Linked,
    /// No symbol is undefined or defined twice, which is all that a replay can show.
    Resolves,
}

#[derive(Clone, Debug)]
pub struct LinkReport {
    pub stage: Stage,
    pub outcome: Outcome,
    pub target: Option<Label>,
    pub params: Option<PathBuf>,
    pub linker: Option<Linker>,
    pub undefined: Vec<String>,
    /// A finding that several links share stands under the first of them.
    pub findings: Vec<Finding>,
    /// The number of causes, shared ones included.
    pub causes: usize,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub links: Vec<LinkReport>,
    /// Those that are no one link's.
    pub warnings: Vec<Warning>,
}

impl Diagnosis {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.links.iter().flat_map(|link| &link.findings)
    }

    /// The links' own first, and each once.
    pub fn all_warnings(&self) -> Vec<&Warning> {
        let mut seen = BTreeSet::new();
        let all = self
            .links
            .iter()
            .flat_map(|link| &link.warnings)
            .chain(&self.warnings);
        all.filter(|warning| seen.insert(*warning)).collect()
    }

    /// What may have a symbol or a header of which nothing was found: repositories to fetch, and targets to generate.
    pub fn unsearched(&self) -> (Vec<Repository>, Vec<Label>) {
        let (mut repositories, mut targets) = (BTreeSet::new(), BTreeSet::new());
        for finding in self.findings() {
            let is_open = matches!(finding.cause, Cause::Unknown | Cause::MissingHeader)
                || finding.has_stray_provider;
            if !is_open {
                continue;
            }
            for assumption in finding.assumptions.iter() {
                match assumption {
                    Assumption::Unfetched(repository) => repositories.insert(repository.clone()),
                    Assumption::Ungenerated(target) => targets.insert(target.clone()),
                    _ => false,
                };
            }
        }
        (Vec::from_iter(repositories), Vec::from_iter(targets))
    }

    /// The providers that a compile in this configuration would confirm.
    pub fn unconfirmed_providers(&self) -> Vec<Label> {
        const MAX_PER_FINDING: usize = 4;
        let mut labels = BTreeSet::new();
        for finding in self.findings() {
            if matches!(
                finding.cause,
                Cause::MissingDep | Cause::DependencyCycle | Cause::MissingMain
            ) {
                let providers = finding.providers.iter().take(MAX_PER_FINDING);
                labels.extend(
                    providers
                        .filter(|provider| !provider.assumptions().is_empty())
                        .map(|provider| &provider.target),
                );
            }
        }
        labels.into_iter().cloned().collect()
    }
}

pub fn diagnose(failures: &[Failure], targets: &Targets<'_>) -> Diagnosis {
    diagnose_with(failures, targets, &Sources::new(targets.workspace))
}

/// For a caller that ends the process, and so need not free the sources.
pub fn diagnose_with<'a>(
    failures: &'a [Failure],
    targets: &'a Targets<'a>,
    sources: &'a Sources<'a>,
) -> Diagnosis {
    let _phase = tracing::debug_span!("diagnosis").entered();
    let workspace = targets.workspace;
    let symbols = failures
        .iter()
        .flat_map(|failure| &failure.undefined)
        .map(|undefined| &undefined.symbol);
    let mut index = Index::new(workspace, sources, failures, symbols);
    index.note_failed_compiles(targets);
    if index.needs_sources() {
        sources.read_during(|| load_users(failures, targets));
    }
    let mut links: Vec<_> = failures
        .iter()
        .map(|failure| report(failure, &index, targets))
        .collect();
    merge::share_findings(&mut links);
    vetting::judge_together(targets, &mut links);

    let mut warnings = Vec::new();
    if failures.iter().any(|failure| failure.link.is_some()) {
        warnings.extend(workspace.original().map(Warning::ForeignOutputs));
    }
    // A link's own input has been named already.
    let inputs = failures
        .iter()
        .flat_map(|failure| &failure.bad_inputs)
        .flat_map(|input| &input.problem.path);
    let named: BTreeSet<_> = inputs
        .map(|path| Gap::Unread(workspace.gaps.shown(path)))
        .collect();
    warnings.extend(
        workspace
            .gaps
            .warnings()
            .into_iter()
            .filter(|warning| !matches!(warning, Warning::Gap(gap, _) if named.contains(gap))),
    );
    Diagnosis { links, warnings }
}

/// Every question starts at a user's rule.
fn load_users(failures: &[Failure], targets: &Targets<'_>) {
    let undefined = failures.iter().flat_map(|failure| &failure.undefined);
    let places = undefined
        .flat_map(|undefined| &undefined.uses)
        .flat_map(|used| &used.place);
    let packages: BTreeSet<_> = places
        .filter_map(|place| Some(targets.label_of(place)?.package))
        .collect();
    targets.in_packages(&Vec::from_iter(packages));
}

fn report<'a>(failure: &'a Failure, index: &'a Index<'a>, targets: &'a Targets<'a>) -> LinkReport {
    let presence = Presence::of(failure, targets);
    let facts = Facts::new(failure, index, targets, &presence);
    let mut warnings = failure.warnings.clone();
    let mut findings = find(&facts, &mut warnings);
    for finding in &mut findings {
        finding.links.extend(failure.target.clone());
        for remedy in causes::ways_round(&facts, finding) {
            vetting::add_remedy(&facts, finding, remedy);
        }
        if finding.cause.is_edge() && finding.user.is_none() && failure.stage == Stage::Link {
            warnings.extend(
                finding
                    .symbols
                    .first()
                    .map(|blamed| Warning::UnknownUser(blamed.symbol.short())),
            );
        }
        grant_all(&facts, finding);
        facts.locate(finding);
    }
    findings.sort_by_key(|finding| {
        (
            finding.cause == Cause::Unknown,
            std::cmp::Reverse(finding.symbols.len()),
        )
    });
    let mut undefined = BTreeSet::new();
    for finding in findings
        .iter()
        .filter(|finding| finding.cause != Cause::DuplicateSymbol)
    {
        undefined.extend(finding.symbols.iter().map(|blamed| blamed.name.clone()));
    }
    if findings.is_empty() && failure.stage == Stage::Link {
        warnings.extend(facts.quiet_faults());
    }
    let outcome = match failure.ending {
        _ if !findings.is_empty() => Outcome::Failed,
        Ending::Succeeded => Outcome::Linked,
        _ => Outcome::Resolves,
    };
    LinkReport {
        stage: failure.stage.clone(),
        outcome,
        target: failure.target.clone(),
        params: failure.params.clone(),
        linker: failure
            .replay()
            .map(|replay| replay.linker())
            .or(failure.linker),
        undefined: undefined.into_iter().collect(),
        causes: findings.len(),
        findings,
        warnings,
    }
}

/// Grants each fix its safety, and where the first would cross a seam, puts the ways round that before it.
fn grant_all(facts: &Facts<'_>, finding: &mut Finding) {
    let _phase = tracing::debug_span!("safety").entered();
    let mut fixes = std::mem::take(&mut finding.fixes);
    for fix in &mut fixes {
        vetting::grant(facts, finding, fix);
    }
    share_reservation(&mut fixes);
    if let Some(first) = fixes.first()
        && matches!(first.reservation, Some(Reservation::Seam(_)))
    {
        for remedy in causes::around_seam(facts, finding, &first.edits[0]) {
            vetting::add_remedy(facts, finding, remedy);
        }
        let mut ways_round = std::mem::take(&mut finding.fixes);
        for fix in &mut ways_round {
            vetting::grant(facts, finding, fix);
        }
        fixes.splice(..0, ways_round);
    }
    finding.fixes = fixes;
}

/// Code that only some builds have is that for every target that could take the first fix's edge.
fn share_reservation(fixes: &mut [Fix]) {
    if let [first, others @ ..] = fixes
        && let Some(reason @ (Reservation::UnderMacro(_) | Reservation::FewerPlatforms { .. })) =
            &first.reservation
        && let Some(dep) = first.edits[0].new_dep()
    {
        for other in others {
            if other.edits.iter().any(|edit| edit.new_dep() == Some(dep)) {
                other.reserve(reason.clone());
            }
        }
    }
}

fn find<'a>(facts: &'a Facts<'a>, warnings: &mut Vec<Warning>) -> Vec<Finding> {
    let planner = Planner::new(facts);
    let mut merged = Merged::default();
    for proposal in causes::about_link(facts) {
        merged.add(vetting::accept(facts, proposal));
    }
    if let Some(target) = &facts.failure.target {
        for observation in &facts.failure.observations {
            merged.add(vetting::accept(
                facts,
                causes::about_observation(&planner, target, observation),
            ));
        }
    }
    for want in facts.wants() {
        let mut finding = vetting::accept(facts, causes::about_header(&planner, &want));
        finding.rejected = want.ranked.rejected;
        if want.is_foreseen {
            merged.add_foreseen(finding);
        } else {
            merged.add(finding);
        }
    }
    let mut unaccounted = Vec::new();
    for question in facts.questions() {
        let finding = answer(&planner, &question);
        if vetting::hangs_on_unread_input(facts, &question, &finding) {
            unaccounted.extend(finding.symbols);
        } else {
            merged.add(finding);
        }
    }
    let inputs = causes::about_inputs(facts);
    for finding in vetting::accept_inputs(facts, inputs, unaccounted, warnings) {
        merged.add(finding);
    }
    // A failure that is not understood is still a failure.
    if (merged.is_empty() || !facts.failure.unknown_lines.is_empty())
        && let Some(proposal) = causes::unknown::about_link(facts)
    {
        merged.add(vetting::accept(facts, proposal));
    }
    let mut findings = merged.into_findings();
    for (position, remedy) in planner.shared_edges(&findings) {
        vetting::add_remedy(facts, &mut findings[position], remedy);
    }
    findings
}

/// The first proposal that contradicts no fact.
fn answer(planner: &Planner<'_>, question: &Question<'_>) -> Finding {
    let facts = planner.facts;
    let symbol = &question.symbol.demangled;
    for proposal in causes::about_symbol(planner, question) {
        let cause = proposal.cause;
        match vetting::vet(facts, question, proposal) {
            Ok(finding) => {
                tracing::debug!(?cause, assumes = ?finding.assumptions, "{symbol} for {}", question.subject());
                return finding;
            }
            Err(objection) => {
                tracing::debug!(?cause, ?objection, "dropped a proposal about {symbol}")
            }
        }
    }
    tracing::debug!("no cause fits {symbol} for {}", question.subject());
    vetting::accept_unknown(
        facts,
        question,
        causes::unknown::about_symbol(facts, question),
    )
}
