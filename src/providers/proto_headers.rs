//! The targets that offer a header which protoc makes. `cc_proto_library` and its like list none.

use std::path::PathBuf;

use super::{HeaderFinder, HeaderOffer, HeaderQuery, HeaderSearch};
use crate::bazel::{Edge, Kind, Target};
use crate::label::Label;
use crate::source::Reach;

impl HeaderFinder<'_> {
    pub(super) fn add_generated_by_protoc(
        &self,
        query: &HeaderQuery,
        reach: Reach,
        search: &mut HeaderSearch,
    ) {
        let wanted = query
            .found
            .as_ref()
            .map_or(&query.spelling, |file| &file.path)
            .to_string_lossy();
        let Some(stem) = wanted
            .strip_suffix(".pb.h")
            .filter(|_| search.offers.is_empty())
        else {
            return;
        };
        let service = stem.strip_suffix(".grpc");
        let proto = HeaderQuery {
            spelling: format!("{}.proto", service.unwrap_or(stem)).into(),
            is_angled: false,
            found: None,
            ..query.clone()
        };
        for file in self
            .sources
            .files_called(reach, proto.spelling.file_name().unwrap_or_default())
        {
            let listers = self.targets.owners(file, &["srcs"]);
            let names = Vec::from_iter(
                listers
                    .iter()
                    .map(|(target, _)| target.import_name(&file.path)),
            );
            let keeps_path = names.is_empty() || names.contains(&None) || query.found.is_some();
            let is_meant = (keeps_path && proto.leads_to(file))
                || names.iter().flatten().any(|name| *name == proto.spelling);
            // A mere namesake is likelier another repository's.
            let is_alike = |name: &&PathBuf| {
                proto.leads_to(file)
                    || name.ends_with(&proto.spelling)
                    || name.iter().next() == proto.spelling.iter().next()
            };
            let renamed = names.iter().flatten().find(is_alike);
            if !is_meant && renamed.is_none() {
                continue;
            }
            let (labels, ending) = match service {
                Some(_) => (
                    listers
                        .iter()
                        .flat_map(|(lister, _)| self.service_libraries(lister))
                        .collect(),
                    "grpc.pb.h",
                ),
                None => (self.targets.compilers_of_proto(file), "pb.h"),
            };
            for target in labels {
                let offer = HeaderOffer {
                    target,
                    file: file.clone(),
                    guard: None,
                };
                match renamed {
                    Some(name) if !is_meant => {
                        search.namesakes.push((offer, name.with_extension(ending)))
                    }
                    _ => search.offers.push(offer),
                }
            }
        }
    }

    /// Those whose headers gRPC's plugin makes of it, or calls of gRPC's own macro where that is not at hand.
    fn service_libraries(&self, proto: &Target) -> Vec<Label> {
        let targets = self.targets;
        let takes_it = |rule: &Target| {
            let is_input = |edge: &Edge| {
                matches!(edge.attribute, "actual" | "srcs")
                    || (edge.from == rule.label && rule.attribute("srcs").items.is_empty())
            };
            targets.path(&rule.label, &proto.label, is_input).is_some()
        };
        let is_plugins = |header: &Label| {
            targets.get(header).is_some_and(|rule| {
                rule.attribute("plugin")
                    .texts()
                    .any(|plugin| plugin.contains("grpc_cpp"))
                    && takes_it(&rule)
            })
        };
        let mut packages = targets.packages_naming(&proto.label);
        packages.push(proto.label.package.clone());
        let mut all = targets.in_packages(&packages);
        all.retain(|target| {
            (target.declaration.rule.name.contains("cc_grpc") && takes_it(target))
                || (target.kind == Kind::Library
                    && targets
                        .labels(target, "hdrs")
                        .iter()
                        .any(|(header, _)| is_plugins(header)))
        });
        all.iter().map(|target| target.label.clone()).collect()
    }
}
