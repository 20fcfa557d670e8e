//! The targets that offer a header which protoc makes. `cc_proto_library` and its like list none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileTree, HeaderFinder, HeaderOffer, HeaderQuery, HeaderSearch};
use crate::bazel::{Edge, Kind, Target};
use crate::label::{Label, SourcePath};
use crate::source::Reach;

#[derive(Clone, Copy)]
enum Output {
    Messages,
    Service,
    Mocks,
    Validation,
}

impl Output {
    const ALL: [Self; 4] = [Self::Service, Self::Mocks, Self::Validation, Self::Messages];

    /// In place of `.proto`.
    fn ending(self) -> &'static str {
        match self {
            Self::Messages => ".pb.h",
            Self::Service => ".grpc.pb.h",
            Self::Mocks => "_mock.grpc.pb.h",
            Self::Validation => ".pb.validate.h",
        }
    }

    fn made_of(self, proto: &Path) -> PathBuf {
        let mut name = proto.with_extension("").into_os_string();
        name.push(self.ending());
        name.into()
    }
}

/// The header that is wanted, as one of protoc's outputs.
struct WantedOutput {
    output: Output,
    proto: HeaderQuery,
    /// The compiler has found the header, so its spelling is not in doubt.
    is_found: bool,
}

impl HeaderFinder<'_> {
    pub(super) fn add_generated_by_protoc(
        &self,
        query: &HeaderQuery,
        reach: Reach,
        search: &mut HeaderSearch,
    ) {
        let header = query
            .found
            .as_ref()
            .map_or(&query.spelling, |file| &file.path)
            .to_string_lossy();
        for output in Output::ALL {
            let stem = header.strip_suffix(output.ending());
            let Some(stem) = stem.filter(|_| search.offers.is_empty()) else {
                continue;
            };
            let wanted = WantedOutput {
                output,
                proto: HeaderQuery {
                    spelling: format!("{stem}.proto").into(),
                    is_angled: false,
                    found: None,
                    ..query.clone()
                },
                is_found: query.found.is_some(),
            };
            let name = wanted.proto.spelling.file_name().unwrap_or_default();
            for file in self.sources.files_called(reach, name) {
                self.add_outputs_of(file, &wanted, search);
            }
        }
    }

    /// Each `proto_library` that lists a file may give it another name.
    fn add_outputs_of(&self, file: &SourcePath, wanted: &WantedOutput, search: &mut HeaderSearch) {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (lister, _) in self.targets.owners(file, &["srcs"]) {
            let name = lister.import_name(&file.path);
            by_name.entry(name).or_default().push(lister);
        }
        if by_name.is_empty() {
            by_name.insert(None, Vec::new());
        }
        let (proto, output) = (&wanted.proto, wanted.output);
        for (name, listers) in &by_name {
            let is_renamed = name.as_ref() == Some(&proto.spelling);
            let keeps_path = name.is_none() || wanted.is_found;
            let is_meant = is_renamed || (keeps_path && proto.leads_to(file));
            let is_found =
                is_renamed || wanted.is_found || proto.finds(file, Some(FileTree::Outputs));
            // A mere namesake is likelier another repository's.
            let renamed = name.as_ref().filter(|name| {
                proto.leads_to(file)
                    || name.ends_with(&proto.spelling)
                    || name.iter().next() == proto.spelling.iter().next()
            });
            if !is_meant && renamed.is_none() {
                continue;
            }
            let labels = match output {
                Output::Messages if by_name.len() == 1 => self.targets.compilers_of_proto(file),
                _ => Vec::from_iter(
                    listers
                        .iter()
                        .flat_map(|own| self.libraries_of(own, output)),
                ),
            };
            for target in labels {
                let may_rename =
                    |own: Arc<Target>| own.is_guess() || proto.is_spelled_by(&own, file);
                if is_meant && !is_found && !self.targets.get(&target).is_some_and(may_rename) {
                    search.astray.push(SourcePath {
                        path: output.made_of(&file.path),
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
                        Some(name) if !is_meant => {
                            search.namesakes.push((offer, output.made_of(name)))
                        }
                        _ => search.offers.push(offer),
                    }
                }
            }
        }
    }

    fn libraries_of(&self, proto: &Target, output: Output) -> Vec<Label> {
        match output {
            Output::Messages => {
                let mut libraries = self.targets.cc_libraries_of(proto);
                // The advice is then to make one.
                libraries.extend(libraries.is_empty().then(|| proto.label.clone()));
                libraries
            }
            Output::Service | Output::Mocks => self.service_libraries(proto, output),
            Output::Validation => self.validation_libraries(proto),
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
    fn service_libraries(&self, proto: &Target, output: Output) -> Vec<Label> {
        let targets = self.targets;
        let takes_it = |rule: &Target| {
            let is_input = |edge: &Edge| {
                matches!(edge.attribute, "actual" | "srcs")
                    || (edge.from == rule.label && rule.attribute("srcs").items.is_empty())
            };
            let makes_it = !matches!(output, Output::Mocks)
                || rule.declaration.text("generate_mocks") == Some("1");
            makes_it && targets.path(&rule.label, &proto.label, is_input).is_some()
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
