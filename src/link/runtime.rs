//! Support code that a compiler option calls into, and that the same option links.

#[derive(Debug, PartialEq, Eq)]
pub struct Runtime {
    pub name: &'static str,
    /// The flag that links it. Empty if no flag does.
    pub flag: &'static str,
    /// Other flags that link it too.
    also: &'static [&'static str],
    prefixes: &'static [&'static str],
}

const SANITIZERS: &[&str] = &[
    "-fsanitize=address",
    "-fsanitize=thread",
    "-fsanitize=memory",
    "-fsanitize=hwaddress",
    "-fsanitize=undefined",
    "-fsanitize=leak",
    "-fsanitize=fuzzer",
];

const RUNTIMES: [Runtime; 13] = [
    Runtime {
        name: "AddressSanitizer",
        flag: "-fsanitize=address",
        also: &[],
        prefixes: &["__asan_", "__sanitizer_annotate_"],
    },
    Runtime {
        name: "HWAddressSanitizer",
        flag: "-fsanitize=hwaddress",
        also: &[],
        prefixes: &["__hwasan_"],
    },
    Runtime {
        name: "ThreadSanitizer",
        flag: "-fsanitize=thread",
        also: &[],
        prefixes: &["__tsan_"],
    },
    Runtime {
        name: "MemorySanitizer",
        flag: "-fsanitize=memory",
        also: &[],
        prefixes: &["__msan_"],
    },
    Runtime {
        name: "LeakSanitizer",
        flag: "-fsanitize=leak",
        also: &["-fsanitize=address"],
        prefixes: &["__lsan_"],
    },
    Runtime {
        name: "UndefinedBehaviorSanitizer",
        flag: "-fsanitize=undefined",
        also: &[],
        prefixes: &["__ubsan_"],
    },
    Runtime {
        name: "libFuzzer",
        flag: "-fsanitize=fuzzer",
        also: SANITIZERS,
        prefixes: &["__sanitizer_cov_", "__sancov_"],
    },
    Runtime {
        name: "a sanitizer",
        flag: "-fsanitize=address",
        also: SANITIZERS,
        prefixes: &["__sanitizer_"],
    },
    Runtime {
        name: "gcov coverage",
        flag: "--coverage",
        also: &["-coverage", "-fprofile-arcs", "-fprofile-generate"],
        prefixes: &["__gcov_", "llvm_gcda_", "llvm_gcov_"],
    },
    Runtime {
        name: "LLVM profiling",
        flag: "-fprofile-instr-generate",
        also: &["-fprofile-generate", "-fcs-profile-generate", "--coverage"],
        prefixes: &["__llvm_profile_"],
    },
    Runtime {
        name: "OpenMP",
        flag: "-fopenmp",
        also: &[],
        prefixes: &[
            "GOMP_",
            "omp_get_",
            "omp_set_",
            "omp_in_",
            "omp_init_",
            "omp_unset_",
            "omp_destroy_",
            "omp_test_",
            "__kmpc_",
        ],
    },
    Runtime {
        name: "XRay",
        flag: "-fxray-instrument",
        also: &[],
        prefixes: &["__xray_"],
    },
    Runtime {
        name: "Rust's allocator",
        flag: "",
        also: &[],
        prefixes: &[
            "__rust_alloc",
            "__rust_dealloc",
            "__rust_realloc",
            "__rust_no_alloc_shim",
        ],
    },
];

/// Sanitizers that are not a part of `-fsanitize=undefined`.
const OWN_RUNTIME: [&str; 6] = ["address", "hwaddress", "thread", "memory", "leak", "fuzzer"];

impl Runtime {
    pub fn of(symbol: &str) -> Option<&'static Self> {
        // Newer compilers mangle the allocator's entry points into a crate of their own.
        let shim = symbol.find("__rustc").and_then(|at| {
            symbol[at + 1..]
                .rfind("__rust_")
                .map(|offset| &symbol[at + 1 + offset..])
        });
        RUNTIMES.iter().find(|runtime| {
            runtime
                .prefixes
                .iter()
                .any(|prefix| shim.unwrap_or(symbol).starts_with(prefix))
        })
    }

    /// Whether a library's file name is that of a sanitizer or another runtime.
    pub fn is_library(file_name: &str) -> bool {
        [
            "libasan",
            "libhwasan",
            "libtsan",
            "liblsan",
            "libubsan",
            "libclang_rt",
            "libgcov",
            "libgomp",
            "libomp",
            "libiomp",
        ]
        .iter()
        .any(|prefix| file_name.starts_with(prefix))
    }

    pub fn is_linked_by(&self, flags: &[String]) -> bool {
        let names = |flag: &str| flag == self.flag || self.also.contains(&flag);
        flags
            .iter()
            .any(|flag| match flag.strip_prefix("-fsanitize=") {
                Some(list) => list.split(',').any(|kind| {
                    names(&format!("-fsanitize={kind}"))
                        || (!OWN_RUNTIME.contains(&kind) && names("-fsanitize=undefined"))
                }),
                None => names(flag.split('=').next().unwrap_or(flag)),
            })
    }
}
