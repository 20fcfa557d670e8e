//! The targets that offer a header which protoc makes. `cc_proto_library` and its like list none.

use std::path::PathBuf;
use std::sync::Arc;

use super::{FileTree, HeaderFinder, HeaderOffer, HeaderQuery, HeaderSearch};
use crate::bazel::{Edge, Kind, Target};
use crate::label::{Label, SourcePath};
use crate::source::Reach;

#[derive(Clone, Copy)]
enum Output {
    Service,
    Validation,
    Messages,
}

impl Output {
    /// The first's ending has the last's in it.
    const ALL: [Self; 3] = [Self::Service, Self::Validation, Self::Messages];

    fn ending(self) -> &'static str {
        match self {
            Self::Service => "grpc.pb.h",
            Self::Validation => "pb.validate.h",
            Self::Messages => "pb.h",
        }
    }
}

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
        let mut kinds = Output::ALL.into_iter().filter(|_| search.offers.is_empty());
        let Some((output, stem)) = kinds.find_map(|output| {
            Some((
                output,
                wanted.strip_suffix(output.ending())?.strip_suffix('.')?,
            ))
        }) else {
            return;
        };
        let proto = HeaderQuery {
            spelling: format!("{stem}.proto").into(),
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
            let is_renamed = names.iter().flatten().any(|name| *name == proto.spelling);
            let is_meant = is_renamed || (keeps_path && proto.leads_to(file));
            let is_found =
                is_renamed || query.found.is_some() || proto.finds(file, Some(FileTree::Outputs));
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
            let protos = listers.iter().map(|(lister, _)| lister);
            let labels = match output {
                Output::Service => protos.flat_map(|own| self.service_libraries(own)).collect(),
                Output::Validation => protos
                    .flat_map(|own| self.validation_libraries(own))
                    .collect(),
                Output::Messages => self.targets.compilers_of_proto(file),
            };
            for target in labels {
                let may_rename =
                    |own: Arc<Target>| own.is_guess() || proto.is_spelled_by(&own, file);
                if is_meant && !is_found && !self.targets.get(&target).is_some_and(may_rename) {
                    search.astray.push(SourcePath {
                        path: file.path.with_extension(output.ending()),
                        ..file.clone()
                    });
                    continue;
                }
                for guard in self.targets.guards_on_proto(file, &target) {
                    let (target, file) = (target.clone(), file.clone());
                    let offer = HeaderOffer {
                        target,
                        file,
                        guard,
                    };
                    match renamed {
                        Some(name) if !is_meant => search
                            .namesakes
                            .push((offer, name.with_extension(output.ending()))),
                        _ => search.offers.push(offer),
                    }
                }
            }
        }
    }

    /// The calls of protoc-gen-validate's macro that are given it.
    fn validation_libraries(&self, proto: &Target) -> Vec<Label> {
        let targets = self.targets;
        let mut all = targets.in_package(&proto.label.package);
        all.retain(|target| {
            target.declaration.rule.name.starts_with("pgv_cc")
                && targets
                    .labels(target, "deps")
                    .iter()
                    .any(|(dep, _)| *dep == proto.label)
        });
        all.iter().map(|target| target.label.clone()).collect()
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
