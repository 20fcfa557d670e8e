//! The options that change no symbol's fate, by how many words each takes. What is in no list is unknown.

use std::sync::LazyLock;

use foldhash::HashMap;

/// Names are without their dashes. A switch may also have `no-` in front or `=VALUE` behind.
const SWITCHES: &str = "\
    Bgroup Bno-symbolic EB EL M N Qy V X apply-dynamic-relocs be8 build-id call-graph-profile-sort \
    check-sections color-diagnostics compress-debug-sections cref ctors-in-init-array d dc \
    default-symver define-common demangle detach detect-odr-violations disable-new-dtags \
    discard-all discard-locals discard-none dp eh-frame-hdr emit-relocs enable-new-dtags \
    execute-only fix-cortex-a53-835769 fix-cortex-a53-843419 fix-cortex-a8 flto fork fuse-ld g \
    gdb-index gnu-unique icf keep-memory mmap-output-file n nmagic nopie omagic pack-dyn-relocs \
    package-metadata perf posix-fallocate print-gc-sections print-icf-sections print-map \
    print-memory-usage q quick-exit reduce-memory-overheads relax rosegment s S sort-common stats \
    strip-all strip-debug t threads time-trace trace unique use-android-relr-tags v verbose w \
    warn-backrefs warn-common warn-execstack warn-ifunc-textrel warn-mismatch warn-once \
    warn-rwx-segments warn-search-mismatch warn-section-align warn-shared-textrel \
    warn-symbol-ordering warn-textrel warnings x \
    ObjC adhoc_codesign application_extension bind_at_load dead_strip_dylibs dynamic execute \
    export_dynamic headerpad_max_install_names ld64 ld_classic ld_new \
    no_compact_unwind no_deduplicate no_pie no_uuid \
    no_warn_duplicate_libraries reproducible search_paths_first twolevel_namespace";
const ONE_VALUE: &str = "\
    A F G I O P Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment Y architecture audit \
    auxiliary depaudit dynamic-linker error-handling-script error-limit f filter gpsize h \
    hash-size hash-style icf-iterations image-base keep-unique m max-cache-size mllvm oformat \
    orphan-handling plugin plugin-opt section-start shuffle-sections soname sort-section \
    spare-dynamic-tags split-stack-adjust-size stub-group-size thread-count trace-symbol \
    warn-backrefs-exclude y \
    add_ast_path arch cache_path_lto compatibility_version current_version dylib_install_name \
    exported_symbol headerpad install_name ios_version_min lto_library macos_version_min \
    macosx_version_min objc_abi_version oso_prefix pagezero_size sdk_version stack_size \
    unexported_symbol";
const THREE_VALUES: &str = "platform_version sectalign sectcreate segprot";
/// Families whose value, if any, is always attached.
const SWITCH_PREFIXES: [&str; 4] = ["lto-", "thinlto-", "opt-remarks-", "thread-count-"];
/// Each takes a path that the linker writes.
const OUTPUTS: &str = "\
    Map dependency-file out-implib output-def print-archive-stats print-symbol-counts \
    print-symbol-order reproduce thinlto-cache-dir time-trace-file why-extract \
    dependency_info map object_path_lto";
/// Each takes a file that the linker reads and that decides no symbol.
const LISTS: &str = "\
    call-graph-ordering-file retain-symbols-file section-ordering-file symbol-ordering-file \
    exported_symbols_list order_file unexported_symbols_list";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harmless {
    Switch,
    Values(usize),
    Output,
    List,
}

pub fn linker_option(name: &str) -> Option<Harmless> {
    static TABLE: LazyLock<HashMap<&str, Harmless>> = LazyLock::new(|| {
        let mut table = HashMap::default();
        for (names, kind) in [
            (SWITCHES, Harmless::Switch),
            (ONE_VALUE, Harmless::Values(1)),
            (THREE_VALUES, Harmless::Values(3)),
            (OUTPUTS, Harmless::Output),
            (LISTS, Harmless::List),
        ] {
            table.extend(names.split_whitespace().map(|name| (name, kind)));
        }
        table
    });
    if let Some(kind) = TABLE.get(name) {
        return Some(*kind);
    }
    let is_negation = name
        .strip_prefix("no-")
        .is_some_and(|plain| TABLE.contains_key(plain));
    let is_level = name
        .strip_prefix('O')
        .is_some_and(|level| level.parse::<u8>().is_ok());
    if is_negation
        || is_level
        || SWITCH_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
    {
        return Some(Harmless::Switch);
    }
    None
}

/// The keywords of `-z`, before any `=`.
pub fn is_harmless_keyword(keyword: &str) -> bool {
    const KEYWORDS: &str = "\
        combreloc common-page-size copyreloc execstack global ibt ibtplt initfirst interpose \
        keep-text-section-prefix lazy max-page-size nodefaultlib nodelete nodlopen nodump now \
        origin pack-relative-relocs relro retpolineplt separate-code separate-loadable-segments \
        shstk stack-size start-stop-visibility text";
    let name = keyword.split('=').next().unwrap_or(keyword);
    KEYWORDS
        .split_whitespace()
        .any(|known| name == known || name.strip_prefix("no") == Some(known))
}

/// Driver options whose value is the next argument.
pub fn driver_takes_value(flag: &str) -> bool {
    const FLAGS: &str = "\
        --config --gcc-toolchain --param --sysroot -B -D -I -MF -MT -U -Xassembler -Xclang -arch \
        -gcc-toolchain -idirafter -include -iquote -isysroot -isystem -mllvm -resource-dir -specs \
        -target -wrapper -x";
    FLAGS.split_whitespace().any(|known| flag == known)
}

/// Whether the model of the driver covers an option, or the option adds nothing to a link.
pub fn is_modelled_driver_option(flag: &str) -> bool {
    const EXACT: &str = "\
        --coverage -Qunused-arguments -arch -coverage -isysroot -no-canonical-prefixes -no-pie \
        -nodefaultlibs -nolibc -nopie -nostartfiles -nostdlib -pass-exit-codes -pie -pipe -pthread \
        -pthreads -r -rdynamic -s -shared -shared-libgcc -static -static-libgcc -static-libstdc++ \
        -static-pie -target -v -w";
    const PREFIXES: &str = "\
        --driver-mode= --ld-path= --param --sysroot --target= -B -D -I -O -U -W -f -g -include \
        -iquote -isystem -m -std= -stdlib=";
    // These look like options for code generation, but choose a library or a plug-in.
    const EXCEPTIONS: [&str; 4] = ["-fplugin", "-fsplit-stack", "-fgnu-tm", "-fopenacc"];
    let is_known = EXACT.split_whitespace().any(|known| flag == known)
        || PREFIXES
            .split_whitespace()
            .any(|prefix| flag.starts_with(prefix));
    is_known && !EXCEPTIONS.iter().any(|prefix| flag.starts_with(prefix))
}

/// Whether a driver hands an option to the linker although it has no `-Wl,` in front.
pub fn reaches_linker(flag: &str) -> bool {
    const SHARED: &str = "\
        --sysroot -bundle -dynamiclib -isysroot -no-pie -nopie -pie -r -rdynamic -shared \
        -static-pie";
    let name = flag.split('=').next().unwrap_or(flag);
    SHARED.split_whitespace().any(|known| name == known)
}
