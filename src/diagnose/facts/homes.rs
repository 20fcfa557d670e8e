//! The targets that a source file, which none compiles, would belong in.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Facts, Question};
use crate::bazel::{Edge, Kind, Target, quotes};
use crate::label::{Label, SourcePath};

const MAX_HOMES: usize = 3;

/// How well a target would suit a file, the most telling sign first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suitability {
    /// By name or in one folder, and not by a glob over many.
    owns_header: bool,
    is_linked: bool,
    /// The user is the target, or depends on it.
    serves_user: bool,
    /// How many folders of the file's path its nearest source shares.
    closeness: usize,
    is_library: bool,
}

pub struct Homes {
    /// Best first.
    pub targets: Vec<Label>,
    /// How many are as good as the first, those past the limit included.
    pub equals: usize,
}

impl Facts<'_> {
    /// `header` declares the wanted symbol.
    pub fn homes_for(
        &self,
        question: &Question<'_>,
        file: &SourcePath,
        header: Option<&SourcePath>,
    ) -> Homes {
        let targets = self.targets;
        let siblings = ["h", "hpp", "hh"].map(|extension| SourcePath {
            path: file.path.with_extension(extension),
            ..file.clone()
        });
        let headers = header.into_iter().chain(&siblings).chain([file]);
        let headers: Vec<_> = headers
            .filter_map(|header| targets.file_label(header))
            .collect();
        let served = question
            .user
            .as_ref()
            .map(|user| targets.closure(user, Edge::can_link));
        let linked = self
            .failure
            .target
            .as_ref()
            .map(|failed| targets.closure(failed, Edge::can_link));
        let package = targets.package_of(file);

        let mut ranked = Vec::new();
        for target in package
            .iter()
            .flat_map(|package| targets.in_package(package))
        {
            if !target.kind.may_compile() || target.declaration.rule.refuses("srcs") {
                continue;
            }
            let label = &target.label;
            let held = headers.iter().find(|header| {
                targets
                    .holding(&target, &["hdrs", "srcs"], header)
                    .is_some()
            });
            let serves_user = served.as_ref().is_some_and(|served| served.contains(label));
            let is_linked = serves_user
                || linked.as_ref().is_some_and(|linked| linked.contains(label))
                || !self.inputs_of_target(label).is_empty();
            if held.is_none() && !is_linked {
                continue;
            }
            let shares: Vec<_> = targets
                .sources(&target)
                .iter()
                .map(|own| shared_folders(own, file))
                .collect();
            let closeness = shares.iter().copied().max().unwrap_or(0);
            let neighbours = shares.iter().filter(|shared| **shared == closeness).count();
            let suitability = Suitability {
                owns_header: held.is_some_and(|header| {
                    let is_far = !shares.is_empty() && closeness < shared_folders(file, file);
                    names(&target, header) || (!is_far && self.has_one_header_folder(&target))
                }),
                is_linked,
                serves_user,
                closeness,
                is_library: target.kind == Kind::Library,
            };
            ranked.push((
                Reverse((suitability, neighbours, held.is_some())),
                label.clone(),
            ));
        }
        ranked.sort();
        let best = ranked
            .first()
            .map(|(Reverse((suitability, ..)), _)| *suitability);
        ranked.retain(|(Reverse((suitability, ..)), _)| Some(*suitability) == best);
        Homes {
            equals: ranked.len(),
            targets: ranked
                .into_iter()
                .take(MAX_HOMES)
                .map(|(_, label)| label)
                .collect(),
        }
    }

    fn has_one_header_folder(&self, target: &Target) -> bool {
        let headers = self.targets.labels(target, "hdrs");
        let folders = headers
            .iter()
            .map(|(header, _)| header.name.rsplit_once('/').map(|(folder, _)| folder));
        BTreeSet::from_iter(folders).len() <= 1
    }
}

/// Whether its BUILD file spells a header out.
fn names(target: &Target, header: &Label) -> bool {
    quotes(&target.file.text, &header.name)
}

fn shared_folders(a: &SourcePath, b: &SourcePath) -> usize {
    let [a, b] = [a, b].map(|file| file.path.parent().into_iter().flatten());
    a.zip(b).take_while(|(a, b)| a == b).count()
}
