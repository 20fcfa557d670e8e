//! Libraries whose code no search can see, because a rule has yet to write it.

use std::rc::Rc;

use rayon::prelude::*;

use super::package::PackageTargets;
use super::{Kind, Target, Targets, read_build_file};
use crate::bazel::{Configuration, OutputTree};
use crate::label::{Label, Package, Repository};

impl Targets<'_> {
    /// The workspace's targets that compile a generated source, and have no object of it in any of `configurations`.
    pub fn awaiting_generation(&self, configurations: &[Configuration]) -> Vec<Label> {
        let packages = self.packages_mentioning(&Repository::default(), "srcs");
        self.read_in_parallel(&packages);
        let mut found = Vec::new();
        for target in packages.iter().flat_map(|package| self.in_package(package)) {
            if target.kind == Kind::Library
                && self
                    .generated_stems(&target)
                    .iter()
                    .any(|stem| !self.has_object(&target, stem.as_deref(), configurations))
            {
                found.push(target.label.clone());
            }
        }
        found
    }

    fn read_in_parallel(&self, packages: &[Package]) {
        let workspace = self.workspace;
        let unread: Vec<_> = packages
            .iter()
            .filter(|package| !self.packages.borrow().contains_key(package))
            .collect();
        let files: Vec<_> = unread
            .into_par_iter()
            .filter_map(|package| {
                Some((
                    package,
                    read_build_file(workspace, workspace.build_file(package)?),
                ))
            })
            .collect();
        for (package, file) in files {
            let targets = Rc::new(PackageTargets::from_syntax(package, file));
            self.packages
                .borrow_mut()
                .insert(package.clone(), Some(targets));
        }
    }

    /// The stem of each generated file that a target compiles, or `None` where the rule does not show it.
    fn generated_stems(&self, target: &Target) -> Vec<Option<String>> {
        let mut stems = Vec::new();
        for text in target
            .attributes
            .get("srcs")
            .into_iter()
            .flat_map(|srcs| srcs.texts())
        {
            let Some(label) = self.label_in(target, text) else {
                continue;
            };
            let file = label.as_source();
            if file.is_compiled() {
                if self
                    .workspace
                    .disk_path(&file)
                    .is_some_and(|path| !path.exists())
                {
                    stems.push(stem_of(&label.name));
                }
            } else if file.path.extension().is_none()
                && let Some(rule) = self.declared(&label)
                && !matches!(
                    rule.kind,
                    Kind::Filegroup
                        | Kind::Alias
                        | Kind::Binary
                        | Kind::Import
                        | Kind::SharedLibrary
                )
            {
                stems.extend(outputs_of(&rule));
            }
        }
        stems
    }

    fn has_object(
        &self,
        target: &Target,
        stem: Option<&str>,
        configurations: &[Configuration],
    ) -> bool {
        let mut folders = configurations.iter().filter_map(|configuration| {
            self.workspace
                .objects_directory(configuration, &target.label)
        });
        match stem {
            Some(stem) => folders.any(|folder| {
                OutputTree::objects_named(&folder, stem)
                    .iter()
                    .any(|path| path.exists())
            }),
            None => folders.any(|folder| folder.is_dir()),
        }
    }
}

fn outputs_of(rule: &Target) -> Vec<Option<String>> {
    let Some(outputs) = rule.attributes.get("outs").or(rule.attributes.get("out")) else {
        return vec![None];
    };
    let compiled = outputs
        .texts()
        .filter(|name| rule.label.package.target(name).as_source().is_compiled());
    let mut stems: Vec<_> = compiled.map(stem_of).collect();
    if outputs.is_open {
        stems.push(None);
    }
    stems
}

fn stem_of(name: &str) -> Option<String> {
    Some(std::path::Path::new(name).file_stem()?.to_str()?.to_owned())
}
