//! The options of gcc and clang, and of the ELF and Apple linkers behind them.

use std::path::PathBuf;

use bstr::{BString, ByteSlice};

use super::{LineItem, LinkLine, Mode, path, text};
use crate::binary::read_file;
use crate::link::{Linker, Locate};

/// Driver options whose value is the next argument.
const DRIVER_VALUES: [&str; 14] = [
    "-target",
    "-B",
    "-x",
    "-Xclang",
    "-Xassembler",
    "-mllvm",
    "-isystem",
    "-I",
    "-D",
    "-include",
    "-resource-dir",
    "-MF",
    "-specs",
    "--param",
];
/// Linker options that take values, which must not be mistaken for input files.
const IGNORED_VALUES: [(&str, usize); 36] = [
    ("soname", 1),
    ("h", 1),
    ("Map", 1),
    ("m", 1),
    ("y", 1),
    ("R", 1),
    ("trace-symbol", 1),
    ("plugin", 1),
    ("plugin-opt", 1),
    ("dynamic-linker", 1),
    ("hash-style", 1),
    ("retain-symbols-file", 1),
    ("symbol-ordering-file", 1),
    ("error-limit", 1),
    ("mllvm", 1),
    ("out-implib", 1),
    ("section-start", 1),
    ("arch", 1),
    ("install_name", 1),
    ("platform_version", 3),
    ("macosx_version_min", 1),
    ("macos_version_min", 1),
    ("compatibility_version", 1),
    ("current_version", 1),
    ("exported_symbols_list", 1),
    ("unexported_symbols_list", 1),
    ("exported_symbol", 1),
    ("oso_prefix", 1),
    ("object_path_lto", 1),
    ("lto_library", 1),
    ("sectcreate", 3),
    ("map", 1),
    ("order_file", 1),
    ("add_ast_path", 1),
    ("stack_size", 1),
    ("objc_abi_version", 1),
];
const INPUT_EXTENSIONS: [&str; 13] = [
    "o", "obj", "a", "lo", "lib", "rlib", "so", "ifso", "dylib", "tbd", "ld", "lds", "ldscript",
];
const APPLE_SIGNS: [&str; 7] = [
    "-arch",
    "-mmacos",
    "-mios",
    "-dynamiclib",
    "-platform_version",
    "-headerpad_max_install_names",
    "-fobjc-link-runtime",
];

pub fn parse(arguments: &[BString], driver: Option<PathBuf>, locate: Locate<'_>) -> LinkLine {
    let mut line = LinkLine {
        driver,
        ..LinkLine::default()
    };
    let for_linker = read_driver_options(&mut line, arguments);
    let is_apple = arguments.iter().any(|argument| {
        APPLE_SIGNS
            .iter()
            .any(|sign| argument.starts_with_str(sign))
            || (argument.contains_str("-apple-") && !argument.contains(&b'/'))
    });
    if is_apple {
        line.linker = Linker::Apple;
    }
    // Debian's and Ubuntu's gcc pass --as-needed first. Bazel's toolchains then set it either way.
    let as_needed = !line.driver_name().contains("clang")
        && !line
            .driver_flags
            .iter()
            .any(|flag| flag.starts_with("-fsanitize="));
    let mode = Mode {
        as_needed,
        static_only: line.is_static(),
        whole_archive: false,
    };
    let mut parser = Parser {
        line,
        mode,
        saved: Vec::new(),
        rest: for_linker.into_iter(),
        locate,
    };
    while let Some(argument) = parser.rest.next() {
        parser.read(argument);
    }
    LinkLine {
        final_mode: parser.mode,
        ..parser.line
    }
}

/// Returns the arguments that reach the linker.
fn read_driver_options<'a>(line: &mut LinkLine, arguments: &'a [BString]) -> Vec<&'a [u8]> {
    let mut for_linker = Vec::new();
    let mut rest = arguments.iter().map(|argument| argument.as_slice());
    let mut linker_path = None;
    while let Some(argument) = rest.next() {
        let flag = argument.to_str().unwrap_or_default();
        if let Some(list) = argument.strip_prefix(b"-Wl,") {
            for_linker.extend(list.split_str(","));
        } else if flag == "-Xlinker" {
            for_linker.extend(rest.next());
        } else if DRIVER_VALUES.contains(&flag) {
            rest.next();
        } else if let Some(name) = flag.strip_prefix("-fuse-ld=") {
            line.linker = Linker::from_name(name);
        } else if let Some(name) = flag.strip_prefix("--ld-path=") {
            linker_path = Some(Linker::from_name(name));
        } else if is_driver_flag(flag) {
            line.driver_flags.push(flag.to_owned());
        } else {
            for_linker.push(argument);
        }
    }
    line.linker = linker_path.unwrap_or(line.linker);
    for_linker
}

fn is_driver_flag(flag: &str) -> bool {
    const PREFIXES: [&str; 9] = [
        "-f",
        "-nostd",
        "-nostart",
        "-nodefault",
        "-static",
        "-stdlib=",
        "--coverage",
        "-unwindlib",
        "--driver-mode",
    ];
    PREFIXES.iter().any(|prefix| flag.starts_with(prefix))
        && !["-framework", "-filelist", "-force_load"].contains(&flag)
}

struct Parser<'a> {
    line: LinkLine,
    mode: Mode,
    saved: Vec<Mode>,
    rest: std::vec::IntoIter<&'a [u8]>,
    locate: Locate<'a>,
}

impl<'a> Parser<'a> {
    fn read(&mut self, argument: &'a [u8]) {
        let Some(option) = argument.strip_prefix(b"--").or(argument.strip_prefix(b"-")) else {
            if !argument.is_empty() {
                self.line
                    .items
                    .push(LineItem::File(path(argument), self.mode));
            }
            return;
        };
        let (name, attached) = option
            .split_once_str("=")
            .map_or((option, None), |(name, value)| (name, Some(value)));
        let name = name.to_str().unwrap_or_default();
        if self.read_switch(name) || self.read_valued(name, attached) {
            return;
        }
        // An option that is not known here may have a value, which is no input unless it is named like one.
        let is_input = |word: &[u8]| {
            word.starts_with(b"-")
                || word.split_str(".").skip(1).any(|part| {
                    INPUT_EXTENSIONS
                        .iter()
                        .any(|known| part == known.as_bytes())
                })
        };
        let may_have_value =
            attached.is_none() && !argument.starts_with(b"-l") && !argument.starts_with(b"-L");
        if may_have_value
            && self
                .rest
                .as_slice()
                .first()
                .is_some_and(|next| !is_input(next))
        {
            self.rest.next();
        }
        // One-letter options take their value with nothing between. `-unique` and `-export...` are not `-u` and `-e`.
        if let [
            b'-',
            letter @ (b'l' | b'L' | b'F' | b'z' | b'u' | b'T'),
            value @ ..,
        ] = argument
            && !["unique", "use-", "Ttext", "Tdata", "Tbss", "lto-", "ld_"]
                .iter()
                .any(|long| name.starts_with(long))
        {
            self.read_valued(&char::from(*letter).to_string(), Some(value));
        }
    }

    fn read_switch(&mut self, name: &str) -> bool {
        let line = &mut self.line;
        match name {
            "whole-archive" | "no-whole-archive" => {
                self.mode.whole_archive = !name.starts_with("no-")
            }
            "all_load" => self.mode.whole_archive = true,
            "as-needed" | "no-as-needed" => self.mode.as_needed = !name.starts_with("no-"),
            "Bstatic" | "static" | "dn" | "non_shared" => self.mode.static_only = true,
            "Bdynamic" | "dy" | "call_shared" => self.mode.static_only = false,
            "push-state" => self.saved.push(self.mode),
            "pop-state" => self.mode = self.saved.pop().unwrap_or(self.mode),
            "start-group" | "(" => line.items.push(LineItem::StartGroup),
            "end-group" | ")" => line.items.push(LineItem::EndGroup),
            "start-lib" => line.items.push(LineItem::StartLib),
            "end-lib" => line.items.push(LineItem::EndLib),
            "shared" | "Bshareable" | "dynamiclib" | "dylib" | "bundle" => line.shared = true,
            "gc-sections" | "dead_strip" | "no-gc-sections" => {
                line.collects_garbage = !name.starts_with("no-")
            }
            "S" | "s" | "strip-debug" | "strip-all" => line.strips_debug_info = true,
            "allow-multiple-definition" => line.allows_duplicates = true,
            "no-undefined" => line.allows_undefined = Some(false),
            "allow-shlib-undefined" | "no-allow-shlib-undefined" => {
                line.allows_undefined_in_libraries = Some(!name.starts_with("no-"))
            }
            "r" | "relocatable" | "warn-unresolved-symbols" | "noinhibit-exec" => {
                (line.allows_undefined, line.allows_undefined_in_libraries) =
                    (Some(true), Some(true))
            }
            "rdynamic" | "E" | "export-dynamic" | "no-export-dynamic" => {
                line.exports_all = !name.starts_with("no-")
            }
            _ => return false,
        }
        true
    }

    fn read_valued(&mut self, name: &str, attached: Option<&'a [u8]>) -> bool {
        let (line, mode, rest) = (&mut self.line, self.mode, &mut self.rest);
        let mut value = || attached.or_else(|| rest.next()).unwrap_or_default();
        match name {
            "o" | "output" => line.output = path(value()),
            "l" | "library" => line.items.push(LineItem::Library(text(value()), mode)),
            "L" | "library-path" => line.library_dirs.push(path(value())),
            "F" => line.framework_dirs.push(path(value())),
            "rpath" | "rpath-link" => line.runtime_dirs.extend(value().split_str(":").map(path)),
            "sysroot" | "isysroot" | "syslibroot" => line.sysroot = Some(path(value())),
            "T" | "script" | "weak_library" | "bundle_loader" => {
                line.items.push(LineItem::File(path(value()), mode))
            }
            "framework" | "weak_framework" => line.items.push(LineItem::Framework(text(value()))),
            "force_load" => line.items.push(LineItem::File(
                path(value()),
                Mode {
                    whole_archive: true,
                    ..mode
                },
            )),
            "filelist" => {
                let list = path(value());
                match read_file(&(self.locate)(&list)) {
                    Ok(names) => line.items.extend(
                        names
                            .lines()
                            .filter(|name| !name.is_empty())
                            .map(|name| LineItem::File(path(name), mode)),
                    ),
                    // As an input it is reported with the others that cannot be read.
                    Err(_) => line.items.push(LineItem::File(list, mode)),
                }
            }
            "e" | "entry" => line.entry = Some(text(value())),
            "undefined"
                if line.linker == Linker::Apple
                    || attached.is_none() && rest_names_treatment(rest) =>
            {
                line.allows_undefined = Some(rest.next() != Some(b"error"))
            }
            "u" | "undefined" | "require-defined" | "init" | "fini" => line
                .kept
                .push(text(attached.or_else(|| rest.next()).unwrap_or_default())),
            _ => return self.read_symbol_option(name, attached),
        }
        true
    }

    fn read_symbol_option(&mut self, name: &str, attached: Option<&'a [u8]>) -> bool {
        let (line, rest) = (&mut self.line, &mut self.rest);
        let mut value = || text(attached.or_else(|| rest.next()).unwrap_or_default());
        match name {
            "wrap" => line.wrapped.push(value()),
            "U" if line.linker == Linker::Apple => line.defined.push(value()),
            "defsym" => {
                if let Some((alias, target)) = value().split_once('=') {
                    line.defined.push(alias.to_owned());
                    line.kept.push(target.to_owned());
                }
            }
            "version-script" => line.version_scripts.push(value().into()),
            "dynamic-list" | "export-dynamic-symbol-list" => {
                line.dynamic_lists.push(value().into())
            }
            "export-dynamic-symbol" => line.exported_patterns.push(value()),
            "exclude-libs" => line
                .excluded_libraries
                .extend(value().split([',', ':']).map(str::to_owned)),
            "unresolved-symbols" => {
                let ignored = value();
                line.allows_undefined = Some(matches!(
                    ignored.as_str(),
                    "ignore-all" | "ignore-in-object-files"
                ));
                line.allows_undefined_in_libraries = Some(matches!(
                    ignored.as_str(),
                    "ignore-all" | "ignore-in-shared-libs"
                ));
            }
            "z" => match value().as_str() {
                "defs" => line.allows_undefined = Some(false),
                "undefs" => line.allows_undefined = Some(true),
                "muldefs" => line.allows_duplicates = true,
                _ => {}
            },
            _ => match IGNORED_VALUES.iter().find(|(option, _)| *option == name) {
                Some((_, count)) if attached.is_none() => drop(rest.nth(count - 1)),
                known => return known.is_some(),
            },
        }
        true
    }
}

/// Apple's `-undefined` takes a treatment where GNU's takes a symbol.
fn rest_names_treatment(rest: &std::vec::IntoIter<&[u8]>) -> bool {
    matches!(
        rest.as_slice().first().copied(),
        Some(b"dynamic_lookup" | b"suppress" | b"error" | b"warning")
    )
}
