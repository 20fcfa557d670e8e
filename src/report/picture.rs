//! Which targets and edges `linkdoc graph` shows.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::graph::{Arrow, ArrowKind, Picture};
use crate::bazel::{Edge, Targets, Workspace};
use crate::binary::{self, ObjectFile};
use crate::diagnose::{Cause, Diagnosis, Finding};
use crate::failure::Failure;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::providers::{Crossing, Provider, crossings};
use crate::symbol::Symbol;

/// What keeps the default picture readable.
const MAX_FINDINGS: usize = 12;
const MAX_PROVIDERS: usize = 3;
const MAX_OTHER_EDGES: usize = 3;
const MAX_EDGES_WITHOUT_FAILURE: usize = 25;

impl Picture {
    pub fn of(
        failures: &[Failure],
        diagnosis: &Diagnosis,
        targets: &Targets<'_>,
        all: bool,
    ) -> Self {
        let failed = diagnosis.links.iter().filter(|link| link.causes > 0);
        let mut picture = Self {
            failed: failed.filter_map(|link| link.target.clone()).collect(),
            edges: Vec::new(),
        };
        let mut users = BTreeSet::new();
        let most = if all { usize::MAX } else { MAX_FINDINGS };
        for finding in diagnosis.findings().take(most) {
            picture.add_finding(finding, targets);
            picture.join_failed_targets(finding, targets);
            users.extend(&finding.user);
        }

        let mut crossings = crossings(&objects(failures, targets.workspace), targets);
        crossings.sort_by_key(|crossing| Reverse(crossing.symbols.len()));
        let mut added = 0;
        for crossing in crossings {
            if let Some(edge) = picture.edge(&crossing.user, &crossing.provider) {
                if edge.kind != ArrowKind::Missing {
                    edge.symbols = symbols(&crossing);
                }
                continue;
            }
            let has_room = if users.is_empty() {
                added < MAX_EDGES_WITHOUT_FAILURE
            } else {
                users.len() == 1 && users.contains(&crossing.user) && added < MAX_OTHER_EDGES
            };
            if all || has_room {
                picture.add_crossing(crossing, targets);
                added += 1;
            }
        }
        picture
    }

    fn add_finding(&mut self, finding: &Finding, targets: &Targets<'_>) {
        let most = if finding.cause.is_edge() {
            MAX_PROVIDERS
        } else {
            1
        };
        for user in finding.user.iter().chain(&finding.other_users) {
            for provider in finding.providers.iter().take(most) {
                let symbols = finding.symbols.iter().map(|blamed| blamed.symbol.clone());
                self.edges.push(Arrow {
                    from: user.clone(),
                    to: provider.target.clone(),
                    kind: ArrowKind::Missing,
                    symbols: symbols.collect(),
                });
                for edge in way_in(finding, user, provider, targets)
                    .into_iter()
                    .flatten()
                {
                    self.add_declared(&edge.from, &edge.to);
                }
            }
        }
    }

    /// To the users, or for a finding that has none, to the providers in the link.
    fn join_failed_targets(&mut self, finding: &Finding, targets: &Targets<'_>) {
        for step in finding.path.windows(2) {
            self.add_declared(&step[0], &step[1]);
        }
        let mut ends: Vec<_> = finding.user.iter().chain(&finding.other_users).collect();
        if ends.is_empty() {
            ends.extend(
                finding
                    .providers
                    .iter()
                    .filter(|provider| provider.is_in_link)
                    .map(|provider| &provider.target),
            );
        }
        for failed in &finding.links {
            for end in &ends {
                if finding.path.first() == Some(failed) && finding.path.last() == Some(end) {
                    continue;
                }
                match targets.link_path(failed, end) {
                    Some(path) => path
                        .iter()
                        .for_each(|edge| self.add_declared(&edge.from, &edge.to)),
                    None if self.edge(failed, end).is_none() => self.edges.push(Arrow {
                        from: failed.clone(),
                        to: (*end).clone(),
                        kind: ArrowKind::Linked,
                        symbols: Vec::new(),
                    }),
                    None => {}
                }
            }
        }
    }

    fn add_crossing(&mut self, crossing: Crossing, targets: &Targets<'_>) {
        let is_declared = targets
            .get(&crossing.user)
            .is_none_or(|target| target.is_guess())
            || targets
                .path(&crossing.user, &crossing.provider, Edge::can_link)
                .is_some();
        self.edges.push(Arrow {
            symbols: symbols(&crossing),
            from: crossing.user,
            to: crossing.provider,
            kind: if is_declared {
                ArrowKind::Declared
            } else {
                ArrowKind::Undeclared
            },
        });
    }

    fn add_declared(&mut self, from: &Label, to: &Label) {
        if self.edge(from, to).is_none() {
            self.edges.push(Arrow {
                from: from.clone(),
                to: to.clone(),
                kind: ArrowKind::Declared,
                symbols: Vec::new(),
            });
        }
    }

    fn edge(&mut self, from: &Label, to: &Label) -> Option<&mut Arrow> {
        self.edges
            .iter_mut()
            .find(|edge| edge.from == *from && edge.to == *to)
    }
}

/// How the provider got into the link, or how it closes a cycle.
fn way_in(
    finding: &Finding,
    user: &Label,
    provider: &Provider,
    targets: &Targets<'_>,
) -> Option<Vec<Edge>> {
    if finding.cause == Cause::DependencyCycle {
        targets.link_path(&provider.target, user)
    } else if provider.is_in_link {
        targets.link_path(finding.links.first()?, &provider.target)
    } else {
        None
    }
}

fn symbols(crossing: &Crossing) -> Vec<Symbol> {
    crossing
        .symbols
        .iter()
        .map(|name| Symbol::new(name))
        .collect()
}

/// What the links took, or with no failure, all that was built.
fn objects(failures: &[Failure], workspace: &Workspace) -> Vec<ObjectFile> {
    let mut files = Vec::new();
    for link in failures.iter().flat_map(|failure| &failure.link) {
        let taken = link.replay.inputs.iter().filter(|input| input.is_taken);
        files.extend(taken.map(|input| input.file.clone()));
    }
    if failures.is_empty()
        && let Some(outputs) = &workspace.outputs
    {
        for path in outputs.files(&|name| FileKind::of(name).is_linkable(), &workspace.gaps) {
            match binary::objects(&path) {
                Ok(objects) => files.extend(objects),
                Err(error) => workspace.gaps.record_unread(&path, error),
            }
        }
    }
    files
}
