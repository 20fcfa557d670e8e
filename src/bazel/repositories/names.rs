//! What one repository's MODULE.bazel and WORKSPACE say of other repositories.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::has_marker;
use crate::bazel::starlark::{Declaration, Kind, RuleClass, Values};
use crate::label::Label;

/// A repository that is a folder on this machine.
#[derive(Clone, Debug)]
pub struct Mount {
    pub folder: PathBuf,
    /// What stands in for the BUILD file at its top.
    pub build_file: Option<Label>,
}

#[derive(Debug, Default)]
pub struct Names {
    pub own: Vec<String>,
    /// Module name to apparent name.
    pub modules: BTreeMap<String, String>,
    /// The apparent names of those that are a `dev_dependency`.
    pub for_development: Vec<String>,
    /// By module name.
    pub versions: BTreeMap<String, String>,
    /// The name that an extension or a repository rule gives, to the apparent name.
    pub others: BTreeMap<String, String>,
    /// By the name that the rule or the module gives.
    pub mounts: BTreeMap<String, Mount>,
    /// By an extension's name for a repository, the apparent name that `use_repo` gives it.
    pub imported: BTreeMap<String, String>,
    /// By the same, the apparent name of the one that `override_repo` puts in its place.
    pub overrides: BTreeMap<String, String>,
    /// For a repository, what its `repo_mapping` renames.
    pub mappings: BTreeMap<String, BTreeMap<String, String>>,
    /// The targets of `//external`.
    pub bindings: Vec<Declaration>,
}

impl Names {
    pub fn learn(&mut self, call: &Declaration, root: &Path) {
        match (&*call.rule.name, call.text("name")) {
            ("module" | "workspace", Some(name)) => {
                self.own
                    .extend([name.into(), call.text("repo_name").unwrap_or(name).into()]);
            }
            ("bazel_dep", Some(name)) => {
                let renamed = call.text("repo_name").filter(|name| !name.is_empty());
                let apparent = renamed.unwrap_or(name);
                // A module may be asked for twice, once only to raise its version in development.
                if call.text("dev_dependency") != Some("1") {
                    self.for_development.retain(|own| own != name);
                } else if self.modules.contains_key(name) {
                    return;
                } else {
                    self.for_development.push(apparent.into());
                }
                self.modules.insert(name.into(), apparent.into());
                self.versions.extend(
                    call.text("version")
                        .map(|version| (name.into(), version.into())),
                );
            }
            ("local_path_override", _) => {
                if let Some(module) = call.text("module_name") {
                    self.learn_mount(module, call, root);
                }
            }
            ("use_repo", _) => {
                for name in call.positional.texts() {
                    self.imported.insert(name.into(), name.into());
                    self.others.insert(name.into(), name.into());
                }
                for apparent in call.attributes.keys() {
                    if let Some(name) = call.text(apparent) {
                        self.imported.insert(name.into(), apparent.clone());
                        self.others.insert(name.into(), apparent.clone());
                    }
                }
            }
            ("override_repo", _) => {
                for given in call.attributes.keys() {
                    self.overrides
                        .extend(call.text(given).map(|own| (given.clone(), own.into())));
                }
            }
            (_, None) => {}
            ("bind", _) => self.bindings.push(as_alias(call)),
            // An extension's tag makes no name visible.
            (rule, Some(name)) if rule.starts_with("use_extension.") => {
                self.learn_mount(name, call, root)
            }
            (_, Some(name)) => {
                self.others.insert(name.into(), name.into());
                self.learn_mount(name, call, root);
                self.learn_mapping(name, call);
            }
        }
    }

    pub fn learn_mount(&mut self, name: &str, call: &Declaration, root: &Path) {
        if let Some(folder) = mounted_folder(call, root) {
            let build_file = call
                .text("build_file")
                .and_then(|text| Label::parse(text, &Default::default()));
            self.mounts
                .entry(name.into())
                .or_insert(Mount { folder, build_file });
        }
    }

    fn learn_mapping(&mut self, name: &str, call: &Declaration) {
        let Some(entries) = call.attributes.get("repo_mapping") else {
            return;
        };
        for (from, to) in entries.texts().filter_map(|entry| entry.split_once('=')) {
            let renames = self.mappings.entry(name.into()).or_default();
            renames.insert(
                from.trim_start_matches('@').into(),
                to.trim_start_matches('@').into(),
            );
        }
    }

    /// The apparent name of the repository that this one stands for.
    pub fn overridden<'a>(&'a self, apparent: &'a str) -> &'a str {
        let mut overrides = self.overrides.iter();
        let found = overrides
            .find(|(given, _)| self.imported.get(*given).is_some_and(|own| own == apparent));
        found.map_or(apparent, |(_, other)| other)
    }

    /// What labels call the module or the repository that was given this name.
    pub fn apparent(&self, given: &str) -> Option<&str> {
        Some(self.modules.get(given).or(self.others.get(given))?)
    }
}

/// It has no call in a BUILD file, so nothing edits it.
fn as_alias(bind: &Declaration) -> Declaration {
    let mut alias = bind.clone();
    alias.rule = Arc::new(RuleClass::new("bind", Kind::Alias, None));
    alias.call = None;
    alias
        .attributes
        .entry("visibility".to_owned())
        .or_insert(Values::scalar("//visibility:public"));
    alias
}

/// No repository rule runs, so one that downloads nothing and is handed a repository's folder is taken to mount it.
fn mounted_folder(call: &Declaration, root: &Path) -> Option<PathBuf> {
    if ["url", "urls", "remote"]
        .iter()
        .any(|name| call.attributes.contains_key(*name))
    {
        return None;
    }
    if let Some(path) = call.text("path") {
        return Some(root.join(path));
    }
    let names = call.attributes.keys().filter(|name| *name != "name");
    let mut paths = names
        .filter_map(|name| call.text(name))
        .filter(|path| !matches!(*path, "" | ".") && !path.starts_with('/'));
    paths
        .find(|path| has_marker(&root.join(path)))
        .map(|path| root.join(path))
}
