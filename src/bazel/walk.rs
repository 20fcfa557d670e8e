//! A parallel directory walk in which the caller sees each whole directory before it is entered.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<OsString>,
    pub directories: Vec<OsString>,
    /// Symbolic links are ignored unless the caller moves them to another list, so no loop is followed.
    pub links: Vec<OsString>,
}

/// The files that `prune` leaves, in name order.
pub fn walk(directory: &Path, prune: &(impl Fn(&Path, &mut Listing) + Sync)) -> Vec<PathBuf> {
    let mut listing = Listing::default();
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_file() => listing.files.push(entry.file_name()),
            Ok(kind) if kind.is_dir() => listing.directories.push(entry.file_name()),
            Ok(kind) if kind.is_symlink() => listing.links.push(entry.file_name()),
            _ => {}
        }
    }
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
            .flat_map_iter(|name| walk(&directory.join(name), prune)),
    );
    files
}
