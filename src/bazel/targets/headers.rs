//! The spellings under which a target offers its headers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Target, Targets};
use crate::bazel::starlark::{Branch, Condition, Guard, Values};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, SourcePath};

impl Targets<'_> {
    /// From `<package>/_virtual_includes/<name>/<header>`, where the name may hold slashes.
    pub fn owner_of_virtual_header(&self, path: &Path) -> Option<Label> {
        let file = self.workspace.generated_at(path)?;
        let (package, rest) = file.path.to_str()?.split_once("_virtual_includes/")?;
        let package = Package::new(&file.repository, package.trim_end_matches('/'));
        let mut labels = rest
            .match_indices('/')
            .map(|(end, _)| package.target(&rest[..end]));
        let first = labels.clone().next();
        labels.find(|label| self.get(label).is_some()).or(first)
    }

    /// By the rc files, its package or itself.
    pub fn may_have_feature(&self, target: &Target, name: &str) -> bool {
        let Some(package) = self.package(&target.label.package) else {
            return false;
        };
        let mut is_on = false;
        let given = self.workspace.options.values("features");
        let own = target.attribute("features").items.iter();
        let written = package.features.items.iter().chain(own);
        let written = written.map(|item| (&*item.text, item.guard.is_none()));
        for (feature, is_sure) in given.map(|feature| (feature, true)).chain(written) {
            is_on |= feature == name;
            is_on &= !(feature.strip_prefix('-') == Some(name) && is_sure);
        }
        is_on
    }

    /// The files that its dependents' compiles are given.
    pub fn headers_of(&self, target: &Target) -> Vec<SourcePath> {
        let mut headers = self.files_in(target, &["srcs"]);
        headers.retain(|file| matches!(file.kind(), FileKind::Header | FileKind::Fragment));
        headers.extend(self.files_in(target, &["hdrs", "textual_hdrs"]));
        headers
    }

    /// Each header that `includes` or a prefix attribute gives another name than its path, with that name.
    pub fn renamed_headers(&self, target: &Target) -> Vec<(PathBuf, SourcePath)> {
        let mut renamed = Vec::new();
        if target.include_folders().is_empty() && target.renamings().is_empty() {
            return renamed;
        }
        for header in self.files_in(target, &["hdrs", "textual_hdrs"]) {
            let names = target.other_names(&header);
            renamed.extend(names.into_iter().map(|name| (name, header.clone())));
        }
        // Dependents' compiles are given the private headers too, with no prefix.
        for header in self.files_in(target, &["srcs"]) {
            if header.kind() == FileKind::Header {
                let names = target.names_in_includes(&header);
                renamed.extend(names.into_iter().map(|name| (name, header.clone())));
            }
        }
        renamed
    }
}

/// Without `.` and `..`, as far as the text allows.
pub fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.iter().filter(|step| *step != ".") {
        if step != ".." || plain.ends_with("..") || !plain.pop() {
            plain.push(step);
        }
    }
    plain
}

/// The folder that comes off the front of a header's path, and the one that goes there.
struct Renaming<'t> {
    stripped: PathBuf,
    added: &'t str,
    guard: Option<Arc<Guard>>,
}

impl Target {
    /// Those that its `includes` put on its dependents' search path, each with the condition for that.
    pub fn guarded_include_folders(
        &self,
    ) -> impl Iterator<Item = (SourcePath, Option<&Arc<Guard>>)> {
        let package = &self.label.package;
        self.attribute("includes").items.iter().map(|item| {
            let folder = SourcePath {
                repository: package.repository.clone(),
                path: normalised(&Path::new(&*package.path).join(&*item.text)),
            };
            (folder, item.guard.as_ref())
        })
    }

    /// The same, under any condition.
    pub fn include_folders(&self) -> Vec<SourcePath> {
        self.guarded_include_folders()
            .map(|(folder, _)| folder)
            .collect()
    }

    /// The names that `includes` and the prefix attributes give one of its headers.
    pub fn other_names(&self, header: &SourcePath) -> Vec<PathBuf> {
        let prefixed = self.prefixed_names(&header.path).into_iter();
        let mut names = Vec::from_iter(prefixed.map(|(name, _)| name));
        names.extend(self.names_in_includes(header));
        names
    }

    fn names_in_includes(&self, header: &SourcePath) -> Vec<PathBuf> {
        let mut names = Vec::new();
        for folder in self.include_folders() {
            names.extend(header.path.strip_prefix(&folder.path).map(Path::to_owned));
        }
        names
    }

    /// One for each value that its prefix attributes may have.
    fn renamings(&self) -> Vec<Renaming<'_>> {
        let [stripped, added] =
            ["strip_include_prefix", "include_prefix"].map(|name| choices_of(self.attribute(name)));
        let mut renamings = Vec::new();
        for (folder, outer) in &stripped {
            for (added, inner) in &added {
                if !folder.is_empty() || !added.is_empty() {
                    renamings.push(Renaming {
                        stripped: self.stripped_folder(folder),
                        added,
                        guard: Guard::both(inner.as_ref(), outer.as_ref()),
                    });
                }
            }
        }
        renamings
    }

    fn stripped_folder(&self, written: &str) -> PathBuf {
        normalised(&match written.strip_prefix('/') {
            Some(from_root) => PathBuf::from(from_root),
            None => Path::new(&*self.label.package.path).join(written),
        })
    }

    /// Bazel refuses a header outside the folder that `strip_include_prefix` names.
    pub fn can_rename(&self, file: &Path) -> bool {
        let mut renamings = self.renamings().into_iter();
        !self.attribute("strip_include_prefix").is_open
            && renamings.all(|renaming| file.starts_with(renaming.stripped))
    }

    /// The names that its prefix attributes may give one of its headers, each with the condition for that.
    pub fn prefixed_names(&self, file: &Path) -> Vec<(PathBuf, Option<Arc<Guard>>)> {
        let renamings = self.renamings().into_iter();
        renamings
            .filter_map(|own| Some((moved(file, &own.stripped, own.added)?, own.guard)))
            .collect()
    }

    /// The same for a `.proto` file, which then goes by no other. Its package's folder stays unless it is stripped.
    pub fn import_name(&self, file: &Path) -> Option<PathBuf> {
        let stripped = self.declaration.text("strip_import_prefix").unwrap_or("/");
        let added = self.declaration.text("import_prefix").unwrap_or("");
        moved(file, &self.stripped_folder(stripped), added).filter(|name| name != file)
    }
}

/// Each text that a scalar may have, with the condition for that. It is empty where none is set.
fn choices_of(values: &Values) -> Vec<(&str, Option<Arc<Guard>>)> {
    let Some(first) = values.items.first() else {
        return vec![("", None)];
    };
    let mut choices = Vec::from_iter(
        values
            .items
            .iter()
            .map(|item| (&*item.text, item.guard.clone())),
    );
    // An arm of `None` leaves no item.
    if let Some(guard) = first.guard.as_deref()
        && let Some(branch) = guard.branch()
    {
        for position in 0..branch.conditions.len() {
            let condition = Condition::Branch(Branch {
                position,
                ..branch.clone()
            });
            let mut guards = values.items.iter().flat_map(|item| &item.guard);
            if guards.all(|own| own.condition != condition) {
                choices.push((
                    "",
                    Some(Arc::new(Guard {
                        condition,
                        ..guard.clone()
                    })),
                ));
            }
        }
    }
    choices
}

fn moved(file: &Path, from: &Path, to: &str) -> Option<PathBuf> {
    Some(normalised(
        &Path::new(to).join(file.strip_prefix(from).ok()?),
    ))
}
