//! The headers that a toolchain, a system or a well-known module supplies.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::platforms::platforms_with;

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
/// Headers and folders that an operating system or its SDK supplies: C's, POSIX's, and the usual further ones.
const SYSTEM: &str = "\
    CoreFoundation Foundation GL Python.h X11 aio.h alloca.h ar.h argp.h arm_neon.h arpa asm assert.h bits byteswap.h \
    complex.h conio.h cpio.h cpuid.h crypt.h ctype.h cuda.h cuda_runtime.h cxxabi.h direct.h dirent.h dlfcn.h elf.h \
    endian.h err.h errno.h error.h execinfo.h fcntl.h features.h fenv.h float.h fmtmsg.h fnmatch.h fts.h ftw.h getopt.h \
    glob.h grp.h iconv.h ifaddrs.h inttypes.h io.h iso646.h jni.h langinfo.h libgen.h libintl.h limits.h link.h linux \
    locale.h mach malloc.h math.h memory.h mntent.h monetary.h mqueue.h net netdb.h netinet nl_types.h obstack.h omp.h \
    paths.h poll.h process.h pthread.h pty.h pwd.h regex.h resolv.h sanitizer sched.h search.h semaphore.h setjmp.h \
    shadow.h signal.h spawn.h stdalign.h stdarg.h stdatomic.h stdbit.h stdbool.h stdckdint.h stddef.h stdint.h stdio.h \
    stdlib.h stdnoreturn.h string.h strings.h sys syscall.h sysexits.h syslog.h tar.h tchar.h termios.h tgmath.h threads.h \
    time.h uchar.h ucontext.h unistd.h unwind.h utime.h utmp.h utmpx.h wchar.h wctype.h windows.h winsock2.h wordexp.h \
    ws2tcpip.h";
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
/// Those that, in quotes, are nearly always a project's own.
const EVERYDAY: &str = "complex.h crypt.h direct.h error.h features.h link.h memory.h paths.h process.h search.h shadow.h tar.h";
const STANDARD_CPP: &str = "\
    algorithm any array atomic barrier bit bitset cassert cctype cerrno cfenv cfloat charconv chrono cinttypes climits \
    clocale cmath codecvt compare complex concepts condition_variable coroutine csetjmp csignal cstdarg cstddef cstdint \
    cstdio cstdlib cstring ctime cuchar cwchar cwctype deque exception execution expected filesystem flat_map flat_set \
    format forward_list fstream functional future generator initializer_list iomanip ios iosfwd iostream istream iterator \
    latch limits list locale map mdspan memory memory_resource mutex new numbers numeric optional ostream print queue \
    random ranges ratio regex scoped_allocator semaphore set shared_mutex source_location span spanstream sstream stack \
    stacktrace stdexcept stdfloat stop_token streambuf string string_view syncstream system_error thread tuple type_traits \
    typeindex typeinfo unordered_map unordered_set utility valarray variant vector version";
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

fn first_step(spelling: &str) -> &str {
    spelling
        .split_once('/')
        .map_or(spelling, |(first, _)| first)
}

/// By its name, or because this machine has it.
pub fn is_system_header(spelling: &str) -> bool {
    has_system_name(spelling) || on_this_machine(spelling).is_some()
}

pub(super) fn has_system_name(spelling: &str) -> bool {
    let first = first_step(spelling);
    is_standard_cpp(spelling)
        || first.ends_with("intrin.h")
        || SYSTEM.split_whitespace().any(|name| name == first)
}

/// Whether every toolchain of some platform has a header of that name. Projects use quotes for their own `io.h`, and have a `net/` too.
pub fn is_standard_name(spelling: &str, is_angled: bool) -> bool {
    if is_standard_cpp(spelling) {
        return STANDARD_CPP.split_whitespace().any(|name| name == spelling);
    }
    let first = first_step(spelling);
    let is_telling =
        is_angled && (first == spelling || ["arpa", "netinet", "sys"].contains(&first));
    has_system_name(spelling)
        && !OPTIONAL.contains(&first)
        && (is_angled || !is_everyday_name(spelling))
        && (is_telling || on_this_machine(spelling).is_some())
}

pub(super) fn is_everyday_name(spelling: &str) -> bool {
    EVERYDAY.split_whitespace().any(|name| name == spelling)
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
    let first = first_step(spelling);
    // Libraries install headers in `sys/` too. One platform's own are judged as such.
    let is_sure = first == spelling
        || platforms_with(spelling).is_some()
        || on_this_machine("sys/types.h").is_none();
    ((is_sure && has_system_name(spelling)) || on_this_machine(spelling).is_some())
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
