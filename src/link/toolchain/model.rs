//! A driver's additions, found by looking, as clang finds a gcc installation. Nothing is run.

use std::path::{Path, PathBuf};

use super::{Toolchain, hermetic};
use crate::binary::{Machine, ObjectFile, Selection};
use crate::link::line::{LineItem, LinkLine, Mode};
use crate::link::{Linker, Locate};

pub fn toolchain(line: &LinkLine, machine: Machine, locate: Locate<'_>) -> Toolchain {
    let prefixes: Vec<_> = line.prefixes.iter().map(|prefix| locate(prefix)).collect();
    let is_zig = line.linker.is_elf() && hermetic::is_zig(line, locate);
    let chosen = || {
        if is_zig {
            Some(Linker::Lld)
        } else {
            chosen_linker(line, &prefixes)
        }
    };
    let linker = line.reported_linker.or_else(chosen);
    let is_clang = line.driver.file_name().contains("clang");
    let mut toolchain = Toolchain {
        linker: linker.unwrap_or(line.linker),
        linker_is_assumed: linker.is_none(),
        sysroot: line.sysroot.as_deref().map_or_else(|| "/".into(), locate),
        // Debian's and Ubuntu's gcc pass --as-needed first. Bazel's toolchains then set it either way.
        as_needed: !is_clang && !line.has_sanitizer(),
        makes_pie: line.pie.unwrap_or(!line.has_flag("-static")),
        ..Toolchain::default()
    };
    let (search, sysroot) = (&mut toolchain.search, &toolchain.sysroot);
    match toolchain.linker {
        Linker::Msvc => {}
        // It brings its own C and C++ libraries, so this machine's say nothing.
        _ if is_zig => {}
        Linker::Apple => {
            search.libraries.push(sysroot.join("usr/lib"));
            search
                .frameworks
                .push(sysroot.join("System/Library/Frameworks"));
            toolchain.is_here = search.file("libSystem.tbd").is_some();
        }
        linker => {
            search.libraries = prefixes.clone();
            search
                .libraries
                .extend(hermetic::llvm_directories(line, machine, locate));
            search
                .libraries
                .extend(elf_directories(line, sysroot, machine, locate));
            search
                .libraries
                .extend(linker_directories(linker, sysroot, machine));
            search.libraries = existing_once(&search.libraries);
            toolchain.is_here = search
                .file("crti.o")
                .is_some_and(|path| is_for(&path, machine));
        }
    }
    if !toolchain.is_here {
        toolchain.search.libraries = prefixes;
    }
    toolchain.before = start_files(line, &toolchain);
    toolchain.after = default_libraries(line, toolchain.linker);
    if !toolchain.before.is_empty() {
        toolchain
            .after
            .extend(files(&toolchain, &["crtendS.o", "crtn.o"]));
    }
    toolchain
}

/// The linker that `--ld-path`, `-B` and `-fuse-ld` lead to, if that can be seen.
fn chosen_linker(line: &LinkLine, prefixes: &[PathBuf]) -> Option<Linker> {
    if !line.linker.is_elf() {
        return Some(line.linker);
    }
    let requested = line.requested_linker.as_deref();
    let program = requested.map_or("ld".to_owned(), |name| format!("ld.{name}"));
    for prefix in prefixes {
        if let Ok(real) = prefix.join(&program).canonicalize() {
            let by_name = Linker::from_name(&real.to_string_lossy());
            return by_name.or(requested.and_then(Linker::from_name));
        }
    }
    Linker::from_name(requested?)
}

fn is_for(object: &Path, machine: Machine) -> bool {
    let summary = ObjectFile::whole(object).summary(Selection::default());
    summary.is_ok_and(|summary| !summary.machine.clashes_with(machine))
}

fn files(toolchain: &Toolchain, names: &[&str]) -> Vec<LineItem> {
    let paths = names.iter().filter_map(|name| toolchain.search.file(name));
    paths
        .map(|path| LineItem::File(path, Mode::default()))
        .collect()
}

fn start_files(line: &LinkLine, toolchain: &Toolchain) -> Vec<LineItem> {
    if line.has_flag("-nostdlib") || line.has_flag("-nostartfiles") || line.is_relocatable {
        Vec::new()
    } else if line.shared {
        files(toolchain, &["crti.o", "crtbeginS.o"])
    } else if line.is_static() {
        files(toolchain, &["crt1.o", "crti.o", "crtbeginT.o"])
    } else {
        files(toolchain, &["Scrt1.o", "crti.o", "crtbeginS.o"])
    }
}

fn library(name: &str, mode: Mode) -> LineItem {
    LineItem::Library(name.to_owned(), mode)
}

fn default_libraries(line: &LinkLine, linker: Linker) -> Vec<LineItem> {
    let mode = line.final_mode;
    if !line.uses_default_libraries() {
        return Vec::new();
    }
    if linker == Linker::Apple {
        return vec![library("System", mode)];
    }
    let mut items = Vec::new();
    let driver = line.driver.file_name();
    if driver.contains("++") || line.has_flag("--driver-mode=g++") {
        let runtime = if line.has_flag("-stdlib=libc++") {
            "c++"
        } else {
            "stdc++"
        };
        items.extend([library(runtime, mode), library("m", mode)]);
    }
    if driver.contains("clang") && line.has_sanitizer() {
        items.push(library("m", mode));
    }
    items.extend([LineItem::StartGroup, library("gcc", mode)]);
    if line.is_static() || line.has_flag("-static-libgcc") {
        items.push(library("gcc_eh", mode));
    } else {
        let as_needed = Some(true);
        items.push(library("gcc_s", Mode { as_needed, ..mode }));
    }
    if line.has_flag("-pthread") || line.has_flag("-pthreads") || line.has_flag("-fopenmp") {
        items.push(library("pthread", mode));
    }
    if !line.has_flag("-nolibc") {
        items.push(library("c", mode));
    }
    items.push(LineItem::EndGroup);
    items
}

fn elf_directories(
    line: &LinkLine,
    sysroot: &Path,
    machine: Machine,
    locate: Locate<'_>,
) -> Vec<PathBuf> {
    let usr = sysroot.join("usr");
    let mut roots = Vec::new();
    if let Some(driver) = line.driver.path()
        && let Ok(real) = locate(driver).canonicalize()
        && let Some(installation) = real.ancestors().nth(2)
        && installation != Path::new("/usr")
    {
        roots.push(installation.to_owned());
    }
    roots.push(usr.clone());
    let mut gcc = roots.iter().find_map(|root| newest_gcc(root, machine));
    if gcc.is_none() && machine == Machine::X86 {
        gcc = newest_gcc(&usr, Machine::X86_64).map(|multilib| multilib.join("32"));
    }
    let mut directories = Vec::from_iter(gcc);
    roots.push(sysroot.to_owned());
    for root in roots {
        for cross in for_machine(&root, machine) {
            directories.extend([cross.join("lib"), cross.join("sysroot/usr/lib")]);
        }
        directories.extend(for_machine(&root.join("lib"), machine));
        directories.push(root.join(if machine == Machine::X86 {
            "lib32"
        } else {
            "lib64"
        }));
        directories.push(root.join("lib"));
    }
    directories
}

/// GNU ld has folders of its own beyond those that a driver names. The other linkers do not.
pub fn linker_directories(linker: Linker, sysroot: &Path, machine: Machine) -> Vec<PathBuf> {
    if linker != Linker::Bfd {
        return Vec::new();
    }
    let local = sysroot.join("usr/local");
    let mut directories = for_machine(&local.join("lib"), machine);
    directories.extend([local.join("lib64"), local.join("lib")]);
    directories
}

/// The folders that exist, each under the first of its names.
pub fn existing_once(directories: &[PathBuf]) -> Vec<PathBuf> {
    let (mut kept, mut seen) = (Vec::new(), Vec::new());
    for directory in directories {
        if let Ok(real) = directory.canonicalize()
            && !seen.contains(&real)
        {
            let is_roundabout = directory.iter().any(|step| step == "..");
            kept.push(if is_roundabout {
                real.clone()
            } else {
                directory.clone()
            });
            seen.push(real);
        }
    }
    kept
}

fn newest_gcc(root: &Path, machine: Machine) -> Option<PathBuf> {
    let mut releases = Vec::new();
    for parent in ["lib/gcc", "lib/gcc-cross", "lib64/gcc"] {
        for triple in for_machine(&root.join(parent), machine) {
            releases.extend(children(&triple));
        }
    }
    releases.retain(|release| release.join("crtbegin.o").exists());
    releases
        .into_iter()
        .max_by_key(|release| (release.join("libstdc++.so").exists(), major_number(release)))
}

fn major_number(release: &Path) -> Option<u32> {
    release
        .file_name()?
        .to_str()?
        .split('.')
        .next()?
        .parse()
        .ok()
}

/// The folders in `parent` that are named like a Linux triple for this machine.
pub(super) fn for_machine(parent: &Path, machine: Machine) -> Vec<PathBuf> {
    let mut paths = children(parent);
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.contains("-linux") && Machine::from_triple(&name) == machine
    });
    paths
}

/// These folders are only places where a toolchain might be, so most do not exist.
pub(super) fn children(directory: &Path) -> Vec<PathBuf> {
    let Ok(entries) = directory.read_dir() else {
        return Vec::new();
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
