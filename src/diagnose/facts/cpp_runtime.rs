//! What a failure's undefined names show of its C++ runtime.

use std::cell::OnceCell;

use super::Facts;

/// The namespace of libc++'s own names.
pub const LIBCXX: &str = "std::__1::";
/// Parts of names that only libstdc++ has.
const LIBSTDCXX: [&str; 7] = [
    "std::__cxx11",
    "std::__throw_",
    "std::basic_",
    "std::cerr",
    "std::cout",
    "std::ios_base",
    "std::ostream",
];
/// Hardly any C++ code does without these, so a link that has no runtime at all misses one of them.
const BASICS: [&str; 9] = [
    "operator new",
    "operator delete",
    "__gxx_personality",
    "__cxa_",
    "vtable for __cxxabiv1",
    "std::ios_base::Init",
    "std::cout",
    "std::terminate",
    "std::__throw_length_error",
];

/// Each takes a pass over all the names, and is asked for each.
#[derive(Default)]
pub struct RuntimeSigns {
    is_absent: OnceCell<bool>,
    is_libcxx: OnceCell<bool>,
}

impl Facts<'_> {
    pub fn lacks_cpp_runtime(&self) -> bool {
        let is_basic = |name: &str| BASICS.iter().any(|start| name.starts_with(start));
        *self
            .runtime_signs
            .is_absent
            .get_or_init(|| self.undefined_names().any(is_basic))
    }

    /// All of the code that lacks a name, as far as those and the options show.
    pub fn is_compiled_for_libcxx(&self) -> bool {
        *self.runtime_signs.is_libcxx.get_or_init(|| {
            let has = |sign: &str| self.undefined_names().any(|name| name.contains(sign));
            !LIBSTDCXX.into_iter().any(has) && (has(LIBCXX) || self.asks_for_libcxx())
        })
    }

    fn asks_for_libcxx(&self) -> bool {
        const OPTION: &str = "-stdlib=libc++";
        ["copt", "cxxopt"].into_iter().any(|flag| {
            let mut in_rc = self.workspace().bazelrc.plain_values_of(flag);
            in_rc.any(|value| value == OPTION)
                || self.failure.flags.contains(&format!("--{flag}={OPTION}"))
        })
    }

    fn undefined_names(&self) -> impl Iterator<Item = &str> {
        let all = self.failure.undefined.iter();
        all.map(|undefined| undefined.symbol.demangled.as_str())
    }
}
