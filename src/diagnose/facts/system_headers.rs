//! The headers that a toolchain, a system or a well-known module supplies.

use std::path::PathBuf;
use std::sync::LazyLock;

/// The first step of a spelling, and the module that has it, where their names differ or it is a common one.
pub(super) const MODULES: [(&str, &str); 24] = [
    ("Eigen", "eigen"),
    ("absl", "abseil-cpp"),
    ("benchmark", "google_benchmark"),
    ("boost", "boost"),
    ("catch2", "catch2"),
    ("curl", "curl"),
    ("flatbuffers", "flatbuffers"),
    ("fmt", "fmt"),
    ("gflags", "gflags"),
    ("glog", "glog"),
    ("gmock", "googletest"),
    ("google/protobuf", "protobuf"),
    ("grpc", "grpc"),
    ("grpcpp", "grpc"),
    ("gtest", "googletest"),
    ("llvm", "llvm-project"),
    ("mlir", "llvm-project"),
    ("nlohmann", "nlohmann_json"),
    ("openssl", "boringssl"),
    ("pybind11", "pybind11"),
    ("re2", "re2"),
    ("spdlog", "spdlog"),
    ("yaml-cpp", "yaml-cpp"),
    ("zlib.h", "zlib"),
];
/// Headers and folders that an operating system or its SDK supplies.
const SYSTEM: &str = "\
    CoreFoundation Foundation GL Python.h X11 alloca.h arm_neon.h arpa asm assert.h bits byteswap.h cpuid.h ctype.h \
    cuda.h cuda_runtime.h cxxabi.h dirent.h dlfcn.h endian.h err.h errno.h execinfo.h fcntl.h fenv.h float.h fnmatch.h \
    getopt.h glob.h grp.h iconv.h ifaddrs.h inttypes.h io.h jni.h langinfo.h libgen.h limits.h linux locale.h mach \
    malloc.h math.h net netdb.h netinet omp.h poll.h pthread.h pwd.h regex.h sanitizer sched.h semaphore.h setjmp.h \
    signal.h spawn.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h strings.h sys \
    sysexits.h syslog.h termios.h threads.h time.h ucontext.h unistd.h unwind.h utime.h wchar.h windows.h winsock2.h";
/// The C++ library's headers that projects have stand-ins for.
const STANDARD_CPP: &str = "\
    algorithm any array atomic bit chrono cmath cstddef cstdint cstdio cstdlib cstring expected filesystem format \
    functional limits map memory mutex new optional span string string_view thread tuple type_traits utility variant vector";
/// Those of them that take a dep, an option or an installation.
const OPTIONAL: [&str; 7] = [
    "GL",
    "Python.h",
    "X11",
    "cuda.h",
    "cuda_runtime.h",
    "jni.h",
    "omp.h",
];
/// Parts of the paths at which compilers keep their own headers.
const COMPILER_FOLDERS: [&str; 6] = [
    "/include/c++/",
    "/gcc/",
    "/gcc-cross/",
    "/lib/clang/",
    "/lib64/clang/",
    "/MSVC/",
];
/// The same for systems, whose folders hold other libraries too.
const SDK_FOLDERS: [&str; 3] = ["/usr/include/", ".sdk/", "/Windows Kits/"];
const SYSTEM_FOLDERS: [&str; 6] = [
    "usr/include",
    "usr/local/include",
    "usr/include/*-linux-gnu",
    "usr/include/c++/*",
    "usr/lib/gcc/*/*/include",
    "usr/lib/llvm-*/lib/clang/*/include",
];

/// By its name, or because this machine has it.
pub fn is_system_header(spelling: &str) -> bool {
    has_system_name(spelling) || on_this_machine(spelling).is_some()
}

pub(super) fn has_system_name(spelling: &str) -> bool {
    let first = spelling.split('/').next().unwrap_or(spelling);
    is_standard_cpp(spelling)
        || first.ends_with("intrin.h")
        || SYSTEM.split_whitespace().any(|name| name == first)
}

/// Whether every toolchain of some platform has a header of that name. Projects use quotes for their own `io.h`, and have a `net/` too.
pub fn is_standard_name(spelling: &str, is_angled: bool) -> bool {
    if is_standard_cpp(spelling) {
        return STANDARD_CPP.split_whitespace().any(|name| name == spelling);
    }
    let first = spelling.split('/').next().unwrap_or(spelling);
    let is_telling =
        is_angled && (first == spelling || ["arpa", "netinet", "sys"].contains(&first));
    has_system_name(spelling)
        && !OPTIONAL.contains(&first)
        && (is_telling || on_this_machine(spelling).is_some())
}

pub(super) fn is_compilers_file(path: &str) -> bool {
    COMPILER_FOLDERS.iter().any(|folder| path.contains(folder))
}

pub(super) fn is_toolchain_file(path: &str) -> bool {
    is_compilers_file(path) || SDK_FOLDERS.iter().any(|folder| path.contains(folder))
}

pub(super) fn is_standard_cpp(spelling: &str) -> bool {
    !spelling.contains(['.', '/']) && !spelling.contains(char::is_uppercase)
}

/// As `is_system_header`, and it is no library's that takes a dep, an option or an installation.
pub(super) fn is_everywhere(spelling: &str) -> bool {
    let first = spelling.split('/').next().unwrap_or(spelling);
    is_system_header(spelling)
        && !OPTIONAL.contains(&first)
        && MODULES.iter().all(|(start, _)| *start != first)
}

pub(super) fn on_this_machine(spelling: &str) -> Option<PathBuf> {
    static FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        SYSTEM_FOLDERS
            .iter()
            .flat_map(|pattern| folders_like(pattern))
            .collect()
    });
    FOLDERS
        .iter()
        .map(|folder| folder.join(spelling))
        .find(|path| path.is_file())
}

/// A step may hold one `*`.
fn folders_like(pattern: &str) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::from("/")];
    for step in pattern.split('/') {
        let Some((start, end)) = step.split_once('*') else {
            folders.iter_mut().for_each(|folder| folder.push(step));
            continue;
        };
        // Most machines lack most of them.
        let entries = folders
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten();
        let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
        folders = entries
            .filter(|entry| fits(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect();
    }
    folders
}
