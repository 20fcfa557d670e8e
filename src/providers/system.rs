//! The libraries on a link's search path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::link::Runtime;

/// The parts of the toolchain, in order of preference. Other libraries may carry copies of their symbols.
const TOOLCHAIN: [&str; 11] = [
    "-lstdc++",
    "-lc++",
    "-lc++abi",
    "-lm",
    "-latomic",
    "-lpthread",
    "-ldl",
    "-lrt",
    "-lresolv",
    "-lutil",
    "-lstdc++fs",
];
/// The driver links these itself, and naming them is never the cure.
const IMPLICIT: [&str; 7] = [
    "-lc",
    "-lc_nonshared",
    "-lgcc",
    "-lgcc_s",
    "-lgcc_eh",
    "-lsupc++",
    "-lSystem",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SystemLibrary {
    /// `-lz`, or `-framework Security`.
    pub flag: String,
    pub path: PathBuf,
}

impl SystemLibrary {
    pub fn is_toolchain(&self) -> bool {
        TOOLCHAIN.contains(&self.flag.as_str())
    }

    pub fn is_cpp_runtime(&self) -> bool {
        TOOLCHAIN[..3].contains(&self.flag.as_str())
    }

    /// The toolchain's come first, then the smallest, since a large library may embed a small one.
    pub fn rank(&self) -> (usize, u64) {
        (
            TOOLCHAIN
                .iter()
                .position(|flag| *flag == self.flag)
                .unwrap_or(usize::MAX),
            self.path.metadata().map_or(0, |metadata| metadata.len()),
        )
    }
}

/// One file for each flag, the one that the linker would take. `needed` are sonames that may have no `-l` name.
pub fn libraries(
    library_dirs: &[PathBuf],
    framework_dirs: &[PathBuf],
    needed: &[String],
) -> Vec<SystemLibrary> {
    let entries = |directory: &Path| {
        let mut names: Vec<_> = directory
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort_by_key(|name| name.ends_with(".a"));
        names
    };
    let mut found = BTreeMap::new();
    for directory in library_dirs {
        for name in entries(directory)
            .iter()
            .filter(|name| !Runtime::is_library(name))
        {
            let stem = name.strip_prefix("lib").and_then(|rest| {
                [".so", ".a", ".tbd", ".dylib"]
                    .iter()
                    .find_map(|extension| rest.strip_suffix(extension))
            });
            let only_versioned = || {
                needed.contains(name)
                    && name.split_once(".so.").is_some_and(|(stem, _)| {
                        !library_dirs
                            .iter()
                            .any(|directory| directory.join(format!("{stem}.so")).exists())
                            && stem.starts_with("lib")
                    })
            };
            let flag = match stem {
                Some(stem) => format!("-l{stem}"),
                None if name.ends_with(".lib") => name.clone(),
                None if only_versioned() => format!("-l:{name}"),
                None => continue,
            };
            found.entry(flag).or_insert_with(|| directory.join(name));
        }
    }
    for directory in framework_dirs {
        for name in entries(directory)
            .iter()
            .filter_map(|name| name.strip_suffix(".framework"))
        {
            let files = [format!("{name}.tbd"), name.to_owned()]
                .map(|file| directory.join(format!("{name}.framework")).join(file));
            found.extend(
                files
                    .into_iter()
                    .find(|path| path.exists())
                    .map(|path| (format!("-framework {name}"), path)),
            );
        }
    }
    // `libm-2.36.a` is only the body of `libm.a`.
    found.retain(|flag, _| !IMPLICIT.contains(&flag.as_str()) && !flag.starts_with("-lm-"));
    found
        .into_iter()
        .map(|(flag, path)| SystemLibrary { flag, path })
        .collect()
}
