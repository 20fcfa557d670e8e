//! The libraries that come with a toolchain, by their `-l` names.

/// The driver links these by itself, so naming them is never the cure.
const IMPLICIT: [&str; 7] = [
    "c",
    "c_nonshared",
    "gcc",
    "gcc_s",
    "gcc_eh",
    "supc++",
    "System",
];
const CPP_RUNTIMES: [&str; 3] = ["stdc++", "c++", "c++abi"];
/// The other parts that have to be named, in order of preference.
const OPTIONAL: [&str; 8] = [
    "m", "atomic", "pthread", "dl", "rt", "resolv", "util", "stdc++fs",
];

pub fn is_implicit_library(name: &str) -> bool {
    IMPLICIT.contains(&name)
}

pub fn cpp_runtime_rank(name: &str) -> Option<usize> {
    CPP_RUNTIMES.iter().position(|known| *known == name)
}

/// Other libraries may carry copies of the toolchain's symbols, so these come first.
pub fn toolchain_rank(name: &str) -> Option<usize> {
    CPP_RUNTIMES
        .iter()
        .chain(&OPTIONAL)
        .position(|known| *known == name)
}
