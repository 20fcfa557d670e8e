//! The spellings under which a target offers its headers.

use std::path::{Path, PathBuf};

use super::{Target, Targets};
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

    /// Each header that `includes` or a prefix attribute gives another name than its path, with that name.
    pub fn renamed_headers(&self, target: &Target) -> Vec<(PathBuf, SourcePath)> {
        let package = Path::new(&*target.label.package.path);
        let stripped = target.declaration.text("strip_include_prefix");
        let added = target.declaration.text("include_prefix");
        let mut folders: Vec<(PathBuf, &str)> = Vec::new();
        for folder in target.attribute("includes").texts() {
            folders.push((package.join(folder), ""));
        }
        if stripped.is_some() || added.is_some() {
            let folder = match stripped.and_then(|text| text.strip_prefix('/')) {
                Some(from_root) => PathBuf::from(from_root),
                None => package.join(stripped.unwrap_or("")),
            };
            folders.push((folder, added.unwrap_or("")));
        }
        let mut renamed = Vec::new();
        if folders.is_empty() {
            return renamed;
        }
        for attribute in ["hdrs", "textual_hdrs"] {
            for (label, _) in self.labels(target, attribute) {
                let header = label.as_source();
                for (folder, prefix) in &folders {
                    let folder: PathBuf = folder.iter().filter(|step| *step != ".").collect();
                    if let Ok(rest) = header.path.strip_prefix(folder) {
                        renamed.push((Path::new(prefix).join(rest), header.clone()));
                    }
                }
            }
        }
        renamed
    }
}
