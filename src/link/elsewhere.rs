//! System libraries that this machine cannot vouch for: another system's, and those that newer toolchains have merged.

use super::Linker;

/// A flag, and its names. A name that ends in `*` stands for all that start like it.
type Table = &'static [(&'static str, &'static str)];

/// glibc took these into the C library in 2.34, and GCC 9 took the last into libstdc++.
const MERGED: Table = &[
    (
        "-lpthread",
        "pthread_* __pthread_* sem_init sem_wait sem_post sem_destroy sem_timedwait sem_trywait",
    ),
    ("-ldl", "dlopen dlclose dlsym dlvsym dlerror dladdr dlinfo"),
    (
        "-lrt",
        "shm_open shm_unlink clock_gettime clock_getres timer_create timer_delete timer_settime aio_read aio_write aio_error aio_return mq_open mq_close mq_send mq_receive mq_unlink",
    ),
    ("-lutil", "openpty forkpty login_tty"),
    ("-lanl", "getaddrinfo_a gai_suspend gai_error gai_cancel"),
    (
        "-lstdc++fs",
        "std::filesystem::* std::experimental::filesystem::*",
    ),
    ("-llog", "__android_log_*"),
];
const APPLE: Table = &[
    (
        "-framework CoreFoundation",
        "CF* kCF* __CFConstantStringClassReference",
    ),
    (
        "-framework Security",
        "SecTrust* SecCertificate* SecKey* SecPolicy* SecRandom* SecItem*",
    ),
    (
        "-framework SystemConfiguration",
        "SCDynamicStore* SCNetwork*",
    ),
    (
        "-framework IOKit",
        "IOService* IORegistry* IOObject* IOIterator*",
    ),
    ("-framework Foundation", "OBJC_CLASS_$_NS* NSLog"),
    ("-lresolv", "res_9_*"),
];
const WINDOWS: Table = &[
    (
        "-DEFAULTLIB:ws2_32.lib",
        "WSA* closesocket ioctlsocket getaddrinfo freeaddrinfo gethostname socket htons ntohs htonl ntohl",
    ),
    (
        "-DEFAULTLIB:advapi32.lib",
        "RegOpenKey* RegCloseKey RegQueryValue* RegEnumKey* CryptAcquireContext* CryptGenRandom CryptReleaseContext",
    ),
    ("-DEFAULTLIB:bcrypt.lib", "BCrypt*"),
    (
        "-DEFAULTLIB:crypt32.lib",
        "CertOpen* CertCloseStore CertEnum* CertFree*",
    ),
    (
        "-DEFAULTLIB:dbghelp.lib",
        "SymInitialize SymFromAddr SymSetOptions SymCleanup StackWalk64 UnDecorateSymbolName",
    ),
    (
        "-DEFAULTLIB:iphlpapi.lib",
        "GetAdaptersAddresses if_nametoindex if_indextoname",
    ),
    (
        "-DEFAULTLIB:shlwapi.lib",
        "PathMatchSpec* PathFileExists* PathIsRelative*",
    ),
    ("-DEFAULTLIB:user32.lib", "MessageBox*"),
];

/// The flag for the library that has a name, by the name alone.
pub fn library_elsewhere(demangled: &str, linker: Option<Linker>) -> Option<&'static str> {
    let table = match linker {
        Some(Linker::Apple) => APPLE,
        Some(Linker::Msvc) => WINDOWS,
        _ => MERGED,
    };
    let name = demangled.trim_start_matches("__imp_");
    let is_it = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start) && start.contains("::") == name.contains([':', '(']),
        None => name == pattern,
    };
    let (flag, _) = table
        .iter()
        .find(|(_, names)| names.split(' ').any(is_it))?;
    Some(flag)
}
