//! Support code that a compiler option calls into, and that the same option links.

use std::fmt;

use super::LinkLine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Runtime {
    Address,
    HardwareAddress,
    Thread,
    Memory,
    Leak,
    UndefinedBehavior,
    Fuzzer,
    /// What all sanitizers share.
    AnySanitizer,
    Gcov,
    LlvmProfile,
    OpenMp,
    XRay,
    RustAllocator,
}

/// How each one's names start. The first that fits wins.
const PREFIXES: [(Runtime, &[&str]); 13] = [
    (Runtime::Address, &["__asan_", "__sanitizer_annotate_"]),
    (Runtime::HardwareAddress, &["__hwasan_"]),
    (Runtime::Thread, &["__tsan_"]),
    (Runtime::Memory, &["__msan_"]),
    (Runtime::Leak, &["__lsan_"]),
    (Runtime::UndefinedBehavior, &["__ubsan_"]),
    (Runtime::Fuzzer, &["__sanitizer_cov_", "__sancov_"]),
    (Runtime::AnySanitizer, &["__sanitizer_"]),
    (Runtime::Gcov, &["__gcov_", "llvm_gcda_", "llvm_gcov_"]),
    (Runtime::LlvmProfile, &["__llvm_profile_"]),
    (
        Runtime::OpenMp,
        &[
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
    ),
    (Runtime::XRay, &["__xray_"]),
    (
        Runtime::RustAllocator,
        &[
            "__rust_alloc",
            "__rust_dealloc",
            "__rust_realloc",
            "__rust_no_alloc_shim",
        ],
    ),
];
const LIBRARY_PREFIXES: [&str; 10] = [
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
];

impl Runtime {
    pub fn of(symbol: &str) -> Option<Self> {
        // Newer compilers mangle the allocator's entry points into a crate of their own.
        let name = match symbol.split_once("__rustc") {
            Some((_, rest)) => rest.rfind("__rust_").map_or(symbol, |at| &rest[at..]),
            None => symbol,
        };
        for (runtime, prefixes) in PREFIXES {
            if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                return Some(runtime);
            }
        }
        None
    }

    /// Whether a name is in the part of a sanitizer that clang keeps in a library of its own, for C++.
    pub fn is_cpp_part(symbol: &str) -> bool {
        let starts = [
            "__ubsan_vptr_type_cache",
            "__ubsan_handle_dynamic_type_cache_miss",
            "__ubsan_handle_function_type_mismatch",
            "__ubsan_handle_cfi_bad_type",
        ];
        starts.iter().any(|start| symbol.starts_with(start))
    }

    /// Whether a library's file name is that of a sanitizer or another runtime.
    pub fn is_library(file_name: &str) -> bool {
        LIBRARY_PREFIXES
            .iter()
            .any(|prefix| file_name.starts_with(prefix))
    }

    /// The flag that links it, if one does.
    pub fn flag(self) -> Option<&'static str> {
        Some(match self {
            Self::Address | Self::AnySanitizer => "-fsanitize=address",
            Self::HardwareAddress => "-fsanitize=hwaddress",
            Self::Thread => "-fsanitize=thread",
            Self::Memory => "-fsanitize=memory",
            Self::Leak => "-fsanitize=leak",
            Self::UndefinedBehavior => "-fsanitize=undefined",
            Self::Fuzzer => "-fsanitize=fuzzer",
            Self::Gcov => "--coverage",
            Self::LlvmProfile => "-fprofile-instr-generate",
            Self::OpenMp => "-fopenmp",
            Self::XRay => "-fxray-instrument",
            Self::RustAllocator => return None,
        })
    }

    /// Whether it is one particular sanitizer.
    pub fn is_sanitizer(self) -> bool {
        self <= Self::UndefinedBehavior
    }

    /// Whether a driver that is given this line adds it.
    pub fn is_linked_by(self, line: &LinkLine) -> bool {
        if !line.uses_default_libraries() {
            return false;
        }
        let sanitizers = sanitizers(line);
        let has_any = |flags: &[&str]| flags.iter().any(|flag| has_option(line, flag));
        match self {
            Self::Fuzzer | Self::AnySanitizer => !sanitizers.is_empty(),
            Self::Leak => sanitizers.contains(&Self::Leak) || sanitizers.contains(&Self::Address),
            Self::Gcov => has_any(&[
                "--coverage",
                "-coverage",
                "-fprofile-arcs",
                "-fprofile-generate",
            ]),
            Self::LlvmProfile => has_any(&[
                "-fprofile-instr-generate",
                "-fprofile-generate",
                "-fcs-profile-generate",
                "--coverage",
            ]),
            Self::OpenMp | Self::XRay => has_any(self.flag().as_slice()),
            _ => sanitizers.contains(&self),
        }
    }

    /// Every check that is not a sanitizer of its own is a part of `undefined`.
    fn of_sanitizer(name: &str) -> Self {
        match name {
            "address" => Self::Address,
            "hwaddress" => Self::HardwareAddress,
            "thread" => Self::Thread,
            "memory" => Self::Memory,
            "leak" => Self::Leak,
            "fuzzer" => Self::Fuzzer,
            _ => Self::UndefinedBehavior,
        }
    }
}

/// With or without `=VALUE`.
fn has_option(line: &LinkLine, flag: &str) -> bool {
    let mut names = line
        .driver_arguments
        .iter()
        .filter_map(|word| word.split(|byte| *byte == b'=').next());
    names.any(|name| name == flag.as_bytes())
}

/// Those that are still on at the end of the line.
fn sanitizers(line: &LinkLine) -> Vec<Runtime> {
    let mut names: Vec<String> = Vec::new();
    for word in &line.driver_arguments {
        let word = word.to_string();
        if let Some(list) = word.strip_prefix("-fsanitize=") {
            names.extend(list.split(',').map(str::to_owned));
        } else if let Some(list) = word.strip_prefix("-fno-sanitize=") {
            names.retain(|name| list.split(',').all(|off| off != "all" && off != name));
        }
    }
    names
        .iter()
        .map(|name| Runtime::of_sanitizer(name))
        .collect()
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Address => "AddressSanitizer",
            Self::HardwareAddress => "HWAddressSanitizer",
            Self::Thread => "ThreadSanitizer",
            Self::Memory => "MemorySanitizer",
            Self::Leak => "LeakSanitizer",
            Self::UndefinedBehavior => "UndefinedBehaviorSanitizer",
            Self::Fuzzer => "libFuzzer",
            Self::AnySanitizer => "a sanitizer",
            Self::Gcov => "gcov coverage",
            Self::LlvmProfile => "LLVM profiling",
            Self::OpenMp => "OpenMP",
            Self::XRay => "XRay",
            Self::RustAllocator => "Rust's allocator",
        })
    }
}
