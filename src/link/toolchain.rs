//! What the compiler driver adds to a link: search directories, start files and default libraries.
//!
//! They are found by looking, as clang finds a gcc installation. The driver is never run: its path may come from a log.

use std::path::{Path, PathBuf};

use super::line::{LineItem, LinkLine, Mode};
use super::{Linker, Locate};
use crate::binary::{Machine, ObjectFile, Selection};

#[derive(Clone, Debug, Default)]
pub struct Toolchain {
    pub library_dirs: Vec<PathBuf>,
    pub framework_dirs: Vec<PathBuf>,
    pub sysroot: PathBuf,
    /// Whether this machine has the C library that the link was made against, or one like it.
    pub is_here: bool,
}

impl Toolchain {
    /// The toolchain of a plain link on this machine.
    pub fn host(driver: Option<PathBuf>) -> Self {
        Self::find(
            &LinkLine {
                driver,
                ..LinkLine::default()
            },
            Machine::from_triple(std::env::consts::ARCH),
            &Path::to_owned,
        )
    }

    /// The one that Bazel detects: that of `$CC`, or the system's.
    pub fn from_environment() -> Self {
        Self::host(std::env::var_os("CC").map(PathBuf::from))
    }

    pub fn find(line: &LinkLine, machine: Machine, locate: Locate<'_>) -> Self {
        let sysroot = line.sysroot.as_deref().map_or_else(|| "/".into(), locate);
        let mut toolchain = Self {
            sysroot: sysroot.clone(),
            ..Self::default()
        };
        match line.linker {
            Linker::Msvc => {}
            Linker::Apple => {
                toolchain.library_dirs.push(sysroot.join("usr/lib"));
                toolchain
                    .framework_dirs
                    .push(sysroot.join("System/Library/Frameworks"));
                toolchain.is_here = toolchain.file("libSystem.tbd").is_some();
            }
            _ => {
                let driver = line
                    .driver
                    .as_deref()
                    .map(locate)
                    .and_then(|driver| driver.canonicalize().ok());
                let prefix = driver
                    .as_deref()
                    .and_then(|driver| driver.parent()?.parent())
                    .filter(|prefix| *prefix != Path::new("/usr"));
                toolchain.library_dirs = elf_directories(prefix, &sysroot, machine);
                let start_file = toolchain
                    .file("crti.o")
                    .and_then(|path| ObjectFile::whole(&path).summary(Selection::default()).ok());
                toolchain.is_here =
                    start_file.is_some_and(|summary| !summary.machine.clashes_with(machine));
            }
        }
        if !toolchain.is_here {
            toolchain.library_dirs.clear();
        }
        toolchain
    }

    pub fn file(&self, name: &str) -> Option<PathBuf> {
        self.library_dirs
            .iter()
            .map(|directory| directory.join(name))
            .find(|path| path.exists())
    }

    /// The inputs that go before the line's own.
    pub(super) fn start_files(&self, line: &LinkLine) -> Vec<LineItem> {
        if line.has_flag("-nostdlib") || line.has_flag("-nostartfiles") {
            return Vec::new();
        }
        let names: &[&str] = match () {
            () if line.shared => &["crti.o", "crtbeginS.o"],
            () if line.is_static() => &["crt1.o", "crti.o", "crtbeginT.o"],
            () => &["Scrt1.o", "crti.o", "crtbeginS.o"],
        };
        names
            .iter()
            .filter_map(|name| self.file(name))
            .map(|path| LineItem::File(path, Mode::default()))
            .collect()
    }

    /// The inputs that go after the line's own.
    pub(super) fn default_libraries(&self, line: &LinkLine) -> Vec<LineItem> {
        let mut items = Vec::new();
        let library = |name: &str, mode| LineItem::Library(name.to_owned(), mode);
        let (mode, as_needed) = (
            line.final_mode,
            Mode {
                as_needed: true,
                ..line.final_mode
            },
        );
        if uses_default_libraries(line) && line.linker == Linker::Apple {
            items.push(library("System", mode));
        } else if uses_default_libraries(line) {
            if line.driver_name().contains("++") || line.has_flag("--driver-mode=g++") {
                items.extend([
                    library(
                        if line.has_flag("-stdlib=libc++") {
                            "c++"
                        } else {
                            "stdc++"
                        },
                        mode,
                    ),
                    library("m", mode),
                ]);
            }
            if line.driver_name().contains("clang")
                && line
                    .driver_flags
                    .iter()
                    .any(|flag| flag.starts_with("-fsanitize="))
            {
                items.push(library("m", mode));
            }
            let unwinder = if line.is_static() || line.has_flag("-static-libgcc") {
                library("gcc_eh", mode)
            } else {
                library("gcc_s", as_needed)
            };
            items.extend([
                LineItem::StartGroup,
                library("gcc", mode),
                unwinder,
                library("c", mode),
                LineItem::EndGroup,
            ]);
        }
        if !self.start_files(line).is_empty() {
            items.extend(
                ["crtendS.o", "crtn.o"]
                    .into_iter()
                    .filter_map(|name| self.file(name))
                    .map(|path| LineItem::File(path, Mode::default())),
            );
        }
        items
    }
}

pub fn uses_default_libraries(line: &LinkLine) -> bool {
    !line.has_flag("-nostdlib") && !line.has_flag("-nodefaultlibs")
}

fn elf_directories(prefix: Option<&Path>, sysroot: &Path, machine: Machine) -> Vec<PathBuf> {
    let usr = sysroot.join("usr");
    let for_machine = |parent: PathBuf, machine: Machine| {
        let is_wanted = move |path: &PathBuf| {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| {
                    name.contains("-linux") && Machine::from_triple(name) == machine
                })
        };
        children(&parent).into_iter().filter(is_wanted)
    };
    let newest_gcc = |prefix: &Path, machine| {
        let triples = ["lib/gcc", "lib/gcc-cross", "lib64/gcc"]
            .into_iter()
            .flat_map(|parent| for_machine(prefix.join(parent), machine));
        let major = |path: &Path| {
            path.file_name()?
                .to_str()?
                .split('.')
                .next()?
                .parse::<u32>()
                .ok()
        };
        triples
            .flat_map(|triple| children(&triple))
            .filter(|path| path.join("crtbegin.o").exists())
            .max_by_key(|path| (path.join("libstdc++.so").exists(), major(path)))
    };
    let multilib = || {
        newest_gcc(&usr, Machine::X86_64)
            .filter(|_| machine == Machine::X86)
            .map(|gcc| gcc.join("32"))
    };
    let mut directories = Vec::from_iter(
        prefix
            .and_then(|prefix| newest_gcc(prefix, machine))
            .or_else(|| newest_gcc(&usr, machine))
            .or_else(multilib),
    );
    for prefix in prefix.into_iter().chain([usr.as_path(), sysroot]) {
        directories.extend(
            for_machine(prefix.to_owned(), machine)
                .flat_map(|cross| [cross.join("lib"), cross.join("sysroot/usr/lib")]),
        );
        directories.extend(for_machine(prefix.join("lib"), machine));
        directories.extend(
            [
                if machine == Machine::X86 {
                    "lib32"
                } else {
                    "lib64"
                },
                "lib",
            ]
            .map(|name| prefix.join(name)),
        );
    }
    directories.push(usr.join("local/lib"));
    let mut seen = Vec::new();
    directories.retain(|directory| {
        directory.canonicalize().is_ok_and(|real| {
            !seen.contains(&real) && {
                seen.push(real);
                true
            }
        })
    });
    directories
}

fn children(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}
