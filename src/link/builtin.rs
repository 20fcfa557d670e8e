//! Names that the linker defines by itself.

const NAMES: [&str; 27] = [
    "__bss_start",
    "_end",
    "end",
    "_etext",
    "etext",
    "__etext",
    "_edata",
    "edata",
    "__ehdr_start",
    "__executable_start",
    "_DYNAMIC",
    "_GLOBAL_OFFSET_TABLE_",
    "_PROCEDURE_LINKAGE_TABLE_",
    "_TLS_MODULE_BASE_",
    "__GNU_EH_FRAME_HDR",
    "__dso_handle",
    "__tdata_start",
    "__bss_start__",
    "__bss_end__",
    "__end__",
    "__global_pointer$",
    ".TOC.",
    "_mh_execute_header",
    "_mh_dylib_header",
    "__ImageBase",
    // An executable's calls to these are rewritten, and in a shared library the loader supplies them.
    "__tls_get_addr",
    "___tls_get_addr",
];
const BOUNDED_ARRAYS: [&str; 6] = [
    "__preinit_array",
    "__init_array",
    "__fini_array",
    "__rela_iplt",
    "__rel_iplt",
    "__exidx",
];

/// Leaves out `__start_NAME`, which depends on the inputs. See [`enumerated_section`].
pub fn is_always_defined(name: &str) -> bool {
    let array = name.strip_suffix("_start").or(name.strip_suffix("_end"));
    NAMES.contains(&name)
        || array.is_some_and(|array| BOUNDED_ARRAYS.contains(&array))
        || name.starts_with("section$")
}

/// The section whose bound this names. The linker defines it if any input has that section.
pub fn enumerated_section(name: &str) -> Option<&str> {
    name.strip_prefix("__start_")
        .or(name.strip_prefix("__stop_"))
}

/// Whether programs define it on purpose in place of a library's: `main`, and the allocators.
pub fn is_replaceable(name: &str) -> bool {
    const NAMES: &str = "\
        _fini _init aligned_alloc calloc cfree free main mallinfo malloc malloc_usable_size memalign posix_memalign pvalloc \
        realloc reallocarray valloc";
    NAMES.split_whitespace().any(|own| own == name)
        || ["_Znw", "_Zna", "_Zdl", "_Zda"]
            .iter()
            .any(|start| name.starts_with(start))
        || is_linker_defined(name)
}

/// Whether some link can get this name from the linker.
pub fn is_linker_defined(name: &str) -> bool {
    is_always_defined(name) || enumerated_section(name).is_some()
}
