//! A parallel directory walk in which the caller sees each whole directory before it is entered.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::evidence::Gaps;

/// Folders that hold a whole system, in which nothing is a Bazel target's source.
const SYSTEM_ROOTS: [&str; 8] = [
    "/",
    "/usr",
    "/usr/local",
    "/opt",
    "/opt/homebrew",
    "/var",
    "/home",
    "/nix/store",
];
/// The same, with all that lies below. `/usr/src` and `/usr/local/src` are missing, since people build there.
const SYSTEM_TREES: &str = "\
    /Applications /Library /System /bin /dev /etc /lib /lib32 /lib64 /opt/conda /proc /sbin /sys \
    /usr/bin /usr/include /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/sbin /usr/share \
    /usr/local/bin /usr/local/include /usr/local/lib /usr/local/lib64 /usr/local/share";

/// Takes a real path.
pub fn is_system_folder(path: &Path) -> bool {
    SYSTEM_ROOTS.iter().any(|root| path == Path::new(root))
        || SYSTEM_TREES
            .split_whitespace()
            .any(|tree| path.starts_with(tree))
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<OsString>,
    pub directories: Vec<OsString>,
    /// Symbolic links are ignored unless the caller moves them to another list, so no loop is followed.
    pub links: Vec<OsString>,
}

impl Listing {
    pub fn of(directory: &Path, gaps: &Gaps) -> Self {
        let mut listing = Self::default();
        if let Err(error) = listing.read(directory) {
            gaps.record_unread(directory, error);
        }
        listing
    }

    fn read(&mut self, directory: &Path) -> std::io::Result<()> {
        for entry in directory.read_dir()? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_file() {
                self.files.push(entry.file_name());
            } else if kind.is_dir() {
                self.directories.push(entry.file_name());
            } else if kind.is_symlink() {
                self.links.push(entry.file_name());
            }
        }
        Ok(())
    }
}

/// The files that `prune` leaves, in name order.
pub fn walk(
    directory: &Path,
    gaps: &Gaps,
    prune: &(impl Fn(&Path, &mut Listing) + Sync),
) -> Vec<PathBuf> {
    let mut listing = Listing::of(directory, gaps);
    prune(directory, &mut listing);
    listing.files.sort_unstable();
    listing.directories.sort_unstable();
    let mut files: Vec<_> = listing
        .files
        .iter()
        .map(|name| directory.join(name))
        .collect();
    files.par_extend(
        listing
            .directories
            .par_iter()
            .flat_map_iter(|name| walk(&directory.join(name), gaps, prune)),
    );
    files
}
