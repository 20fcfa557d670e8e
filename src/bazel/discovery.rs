//! Finds a workspace's `bazel-out` with no Bazel, wherever its links are and even if it has none.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::bazelrc::{Bazelrc, in_workspace};
use super::place::OUT;
use super::{OutputBase, OutputTree, modified};

/// The tree that the latest build wrote to.
pub fn outputs_of(root: &Path, rc: &Bazelrc) -> Option<OutputTree> {
    let usual = OutputTree::at(&root.join(OUT));
    // With either option, the usual link may be left from before.
    let is_maintained = ["symlink_prefix", "experimental_convenience_symlinks"]
        .iter()
        .all(|name| rc.values_of(name).next().is_none());
    if usual.is_some() && is_maintained {
        return usual;
    }
    newest_of(root, rc)
}

/// The same, trusting no link, since the build may have had flags that leave them as they were.
pub fn newest_of(root: &Path, rc: &Bazelrc) -> Option<OutputTree> {
    let mut trees = Vec::from_iter(OutputTree::at(&root.join(OUT)));
    trees.extend(links(root, rc).iter().filter_map(|link| linked_tree(link)));
    for path in [configured_bases(root, rc), bases_of_servers()].concat() {
        let base = OutputBase { path };
        if base.recorded_workspace().as_deref() == Some(root) {
            let execroots = children(&base.path.join("execroot"));
            trees.extend(
                execroots
                    .iter()
                    .filter_map(|execroot| OutputTree::at(&execroot.join(OUT))),
            );
        }
    }
    // Of equals the last wins, and a link is the better sign.
    let trees = trees.into_iter().rev();
    trees.max_by_key(|tree| modified(&tree.actions_folder()))
}

/// Each entry of the workspace's root, and what a `--symlink_prefix` in an rc file makes.
fn links(root: &Path, rc: &Bazelrc) -> Vec<PathBuf> {
    let mut paths = children(root);
    for prefix in rc.values_of("symlink_prefix") {
        paths.extend(["out", "bin"].map(|name| root.join(format!("{prefix}{name}"))));
    }
    paths
}

/// For a link to `bazel-out`, or to a configuration's `bin` inside it.
fn linked_tree(link: &Path) -> Option<OutputTree> {
    let target = link.read_link().ok()?;
    if target.ends_with(OUT) {
        return OutputTree::at(link);
    }
    let tree = target.ancestors().nth(2)?;
    if !target.ends_with("bin") || !tree.ends_with(OUT) {
        return None;
    }
    OutputTree::at(&link.parent()?.join(tree))
}

/// Those that an rc file names, and all in the folders where Bazel makes them.
fn configured_bases(root: &Path, rc: &Bazelrc) -> Vec<PathBuf> {
    let named = |option| {
        let paths = rc.startup_values(option);
        paths.map(
            |path| match (path.strip_prefix("~/"), std::env::home_dir()) {
                (Some(inside), Some(home)) => home.join(inside),
                _ => in_workspace(root, path),
            },
        )
    };
    let mut parents = vec![PathBuf::from("/private/var/tmp")];
    parents.extend(std::env::var_os("TEST_TMPDIR").map(PathBuf::from));
    parents.extend(std::env::var_os("XDG_CACHE_HOME").map(|cache| Path::new(&cache).join("bazel")));
    if let Some(home) = std::env::home_dir() {
        parents.extend([home.join(".cache/bazel"), home.join("Library/Caches/bazel")]);
    }
    let mut user_roots: Vec<_> = parents.iter().flat_map(|parent| children(parent)).collect();
    user_roots.retain(|path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"_bazel_"))
    });
    user_roots.extend(named("output_user_root"));
    let made = user_roots.iter().flat_map(|user_root| children(user_root));
    named("output_base").chain(made).collect()
}

/// A wrapper may choose the folder, and then only the running server's command line shows it.
fn bases_of_servers() -> Vec<PathBuf> {
    let mut bases = Vec::new();
    for process in children(Path::new("/proc")) {
        // Most entries are no process, or have ended since they were listed.
        if let Ok(line) = std::fs::read(process.join("cmdline"))
            && line.starts_with(b"bazel(")
        {
            let words = line.split_str("\0");
            let paths = words.filter_map(|word| word.strip_prefix(b"--output_base="));
            bases.extend(paths.map(|path| path.to_path_lossy().into_owned()));
        }
    }
    bases
}

/// These folders are only places where outputs might be, so most do not exist.
fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
