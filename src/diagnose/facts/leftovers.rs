//! Files that lie in this checkout, and that are not meant to be part of it.

use std::path::Path;

use ignore::gitignore::Gitignore;

use super::Facts;
use crate::label::{Package, Repository, SourcePath};

impl Facts<'_> {
    /// By the `.gitignore` files above it.
    pub fn is_ignored_by_git(&self, file: &SourcePath) -> bool {
        let Some(root) = self.workspace().repositories.root(&file.repository) else {
            return false;
        };
        // The workspace may be a folder of the checkout, unless that ignores all of it.
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.filter(|top| file.repository.is_main() && !is_ignored(top, root));
        is_ignored(top.unwrap_or(root), &root.join(&file.path))
    }

    /// As that of a project which CMake has fetched into its build folder. A fetched repository is no checkout of Git's.
    pub fn ignored_build_file(&self, package: &Package) -> Option<SourcePath> {
        let workspace = self.workspace();
        let path = workspace
            .build_file(package)
            .filter(|_| package.repository.is_main())?;
        let file = package.target(path.file_name()?.to_str()?).as_source();
        self.is_ignored_by_git(&file).then_some(file)
    }

    /// The declared module of which a package's nested workspace is a copy, unless the user is in that too.
    pub fn module_copied_by(&self, package: &Package, user: &Package) -> Option<Repository> {
        let workspace = self.workspace();
        let root = workspace.nested_root(package)?;
        if !package.repository.is_main() || workspace.nested_root(user).as_ref() == Some(&root) {
            return None;
        }
        let folder = workspace.root.as_ref()?.join(root);
        workspace
            .repositories
            .module_copied_in(&folder, &workspace.gaps)
    }

    /// Of another branch, where it lies inside this checkout and the user does not.
    pub fn is_in_worktree(&self, package: &Package, user: &Package) -> bool {
        let workspace = self.workspace();
        let Some(root) = workspace
            .root
            .as_ref()
            .filter(|_| package.repository.is_main())
        else {
            return false;
        };
        let folders = Path::new(&*package.path).ancestors();
        let mut apart = folders.take_while(|folder| !Path::new(&*user.path).starts_with(folder));
        apart.any(|folder| {
            let link = root.join(folder).join(".git");
            let names_worktree = |text: String| {
                Path::new(text.trim())
                    .parent()
                    .is_some_and(|all| all.ends_with("worktrees"))
            };
            link.is_file() && workspace.read_text(&link).is_some_and(names_worktree)
        })
    }

    pub fn has_conflict_markers(&self, file: &SourcePath) -> bool {
        let text = self.finder.index.sources.text(file);
        text.is_some_and(|text| text.lines().any(|line| line.starts_with("<<<<<<< ")))
    }
}

/// The nearest `.gitignore` decides, and nothing comes back from an ignored folder.
fn is_ignored(top: &Path, below: &Path) -> bool {
    let (mut path, mut all_rules) = (top.to_path_buf(), Vec::new());
    for step in below.iter().skip(top.iter().count()) {
        // Git too goes on without a file or a line that it cannot read.
        all_rules.push(Gitignore::new(path.join(".gitignore")).0);
        path.push(step);
        let is_folder = path.is_dir();
        let mut verdicts = all_rules
            .iter()
            .rev()
            .map(|rules| rules.matched(&path, is_folder));
        if verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
        {
            return true;
        }
    }
    false
}
