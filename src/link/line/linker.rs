//! The options of the ELF linkers and of Apple's.

use std::path::PathBuf;

use bstr::{BString, ByteSlice};

use super::options::{self, Harmless};
use super::{LineItem, LinkLine, Mode, path, text};
use crate::binary::read_file;
use crate::link::{Linker, Locate};

/// Parses words that are all meant for the linker, such as those that a driver adds.
pub fn parse_linker_arguments(arguments: &[BString], mode: Mode, locate: Locate<'_>) -> LinkLine {
    let words = arguments.iter().map(|word| word.as_slice()).collect();
    parse_into(LinkLine::default(), words, mode, locate)
}

pub(super) fn parse_into(
    line: LinkLine,
    words: Vec<&[u8]>,
    mode: Mode,
    locate: Locate<'_>,
) -> LinkLine {
    let mut parser = LineParser {
        line,
        mode,
        saved: Vec::new(),
        embeds: false,
        rest: words.into_iter(),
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

/// Whether a word, standing alone, reads as an option of a linker's.
pub(super) fn knows(flag: &str) -> bool {
    // Such an option would open a file, and it is known.
    if flag == "-filelist" {
        return true;
    }
    let words = vec![flag.as_bytes()];
    let line = parse_into(LinkLine::default(), words, Mode::default(), &|_| {
        PathBuf::new()
    });
    line.unknown_options.is_empty()
}

/// `--option=value` as its two parts.
pub(super) fn split_value(word: &[u8]) -> (&[u8], Option<&[u8]>) {
    match word.split_once_str("=") {
        Some((option, value)) => (option, Some(value)),
        None => (word, None),
    }
}

struct LineParser<'a> {
    line: LinkLine,
    mode: Mode,
    saved: Vec<Mode>,
    /// `--format=binary` is on.
    embeds: bool,
    rest: std::vec::IntoIter<&'a [u8]>,
    locate: Locate<'a>,
}

impl<'a> LineParser<'a> {
    fn read(&mut self, argument: &'a [u8]) {
        let Some(option) = argument.strip_prefix(b"--").or(argument.strip_prefix(b"-")) else {
            return self.read_input(argument);
        };
        let (name, attached) = split_value(option);
        let name = name.to_str_lossy();
        if self.read_switch(&name)
            || self.read_valued(&name, attached)
            || self.read_harmless(&name, attached)
            || self.read_one_letter(argument)
        {
            return;
        }
        self.line.unknown_options.push(text(argument));
        if attached.is_none()
            && let [next, ..] = self.rest.as_slice()
            && !next.starts_with(b"-")
        {
            self.line
                .items
                .push(LineItem::PossibleFile(path(next), self.mode));
            self.rest.next();
        }
    }

    fn read_input(&mut self, argument: &[u8]) {
        if argument.is_empty() {
            return;
        }
        self.line.items.push(if self.embeds {
            LineItem::Data(path(argument))
        } else {
            LineItem::File(path(argument), self.mode)
        });
    }

    fn value(&mut self, attached: Option<&'a [u8]>) -> &'a [u8] {
        // An option at the very end has an empty value, which names no file and no symbol.
        attached.or_else(|| self.rest.next()).unwrap_or(b"")
    }

    /// `-lz`, `-Lpath` and the like. Long options that start with the same letter were tried first.
    fn read_one_letter(&mut self, argument: &'a [u8]) -> bool {
        let [b'-', letter, value @ ..] = argument else {
            return false;
        };
        if value.is_empty() {
            return false;
        }
        match letter {
            b'l' | b'L' | b'F' | b'z' | b'u' | b'T' | b'R' => {
                self.read_valued(&char::from(*letter).to_string(), Some(value))
            }
            b'm' => value.starts_with(b"elf") || value.starts_with(b"aarch64"),
            _ => false,
        }
    }

    fn read_harmless(&mut self, name: &str, attached: Option<&'a [u8]>) -> bool {
        match options::linker_option(name) {
            None => return false,
            Some(Harmless::Switch) => {}
            Some(Harmless::Values(count)) if attached.is_none() => {
                self.rest.nth(count - 1);
            }
            Some(Harmless::Values(_)) => {}
            Some(Harmless::Output) => {
                self.value(attached);
            }
            Some(Harmless::List) => {
                let list = path(self.value(attached));
                self.line.lists.push(list);
            }
        }
        true
    }

    fn read_switch(&mut self, name: &str) -> bool {
        let line = &mut self.line;
        let (plain, is_on) = name
            .strip_prefix("no-")
            .map_or((name, true), |plain| (plain, false));
        match (plain, is_on) {
            ("whole-archive" | "all_load", _) => self.mode.whole_archive = is_on,
            ("as-needed", _) => self.mode.as_needed = Some(is_on),
            ("Bstatic" | "static" | "dn" | "non_shared", true) => self.mode.static_only = true,
            ("Bdynamic" | "dy" | "call_shared", true) => self.mode.static_only = false,
            ("push-state", true) => self.saved.push(self.mode),
            ("pop-state", true) => self.mode = self.saved.pop().unwrap_or(self.mode),
            ("start-group" | "(", true) => line.items.push(LineItem::StartGroup),
            ("end-group" | ")", true) => line.items.push(LineItem::EndGroup),
            ("start-lib", true) => line.items.push(LineItem::StartLib),
            ("end-lib", true) => line.items.push(LineItem::EndLib),
            ("shared" | "Bshareable" | "dynamiclib" | "dylib" | "bundle", true) => {
                line.shared = true
            }
            ("pie" | "pic-executable" | "static-pie", _) => line.pie = Some(is_on),
            ("nopie", true) => line.pie = Some(false),
            ("Bsymbolic" | "Bsymbolic-functions" | "Bsymbolic-non-weak-functions", true) => {
                line.binds_locally = true;
            }
            ("gc-sections" | "dead_strip", _) => line.collects_garbage = is_on,
            ("copy-dt-needed-entries" | "add-needed", _) => line.uses_indirect_libraries = is_on,
            ("undefined-version", _) => line.checks_version_scripts = !is_on,
            ("allow-multiple-definition", _) => line.allows_duplicates = is_on,
            ("undefined", false) => line.allows_undefined = Some(false),
            ("allow-shlib-undefined", _) => line.allows_undefined_in_libraries = Some(is_on),
            ("r" | "relocatable" | "warn-unresolved-symbols" | "noinhibit-exec", true) => {
                line.is_relocatable |= plain.starts_with('r');
                line.allows_duplicates |= plain == "noinhibit-exec";
                line.allows_undefined = Some(true);
                line.allows_undefined_in_libraries = Some(true);
            }
            ("rdynamic" | "E" | "export-dynamic", _) => line.exports_all = is_on,
            ("fatal-warnings", false) => {}
            _ => return false,
        }
        true
    }

    fn read_valued(&mut self, name: &str, attached: Option<&'a [u8]>) -> bool {
        let Some(option) = Valued::named(name, self.line.linker) else {
            return false;
        };
        let value = self.value(attached);
        let (line, mode) = (&mut self.line, self.mode);
        match option {
            Valued::Output => line.output = path(value),
            Valued::Library => line.items.push(LineItem::Library(text(value), mode)),
            Valued::LibraryDir => line.library_dirs.push(path(value)),
            Valued::FrameworkDir => line.framework_dirs.push(path(value)),
            Valued::RuntimeDirs => line.runtime_dirs.extend(value.split_str(":").map(path)),
            Valued::Sysroot => line.sysroot = Some(path(value)),
            Valued::Script => line.items.push(LineItem::Script(path(value), mode)),
            Valued::File => line.items.push(LineItem::File(path(value), mode)),
            Valued::Framework => line.items.push(LineItem::Framework(text(value))),
            Valued::WholeArchive => {
                let whole_archive = true;
                line.items.push(LineItem::File(
                    path(value),
                    Mode {
                        whole_archive,
                        ..mode
                    },
                ));
            }
            Valued::FileList => self.read_file_list(path(value)),
            Valued::Format => self.embeds = value == b"binary",
            Valued::SymbolsOrDir if (self.locate)(&path(value)).is_file() => {
                line.items.push(LineItem::SymbolsOf(path(value)));
            }
            Valued::SymbolsOrDir => line.runtime_dirs.push(path(value)),
            Valued::Symbols => line.items.push(LineItem::SymbolsOf(path(value))),
            Valued::Entry => line.entry = Some(text(value)),
            // Apple's `-undefined` takes a treatment where GNU's takes a symbol.
            Valued::Keep
                if matches!(
                    value,
                    b"dynamic_lookup" | b"suppress" | b"error" | b"warning"
                ) =>
            {
                line.apple_allows_undefined = Some(value != b"error");
            }
            Valued::Keep => line.kept.push(text(value)),
            Valued::Require => line.required.push(text(value)),
            Valued::Wrap => line.wrapped.push(text(value)),
            Valued::Excuse => line.defined.push(text(value)),
            Valued::Define => read_definition(line, &text(value)),
            Valued::VersionScript => line.version_scripts.push(path(value)),
            Valued::DynamicList => line.dynamic_lists.push(path(value)),
            Valued::Export => line.exported_patterns.push(text(value)),
            Valued::ExcludeLibraries => {
                line.excluded_libraries
                    .extend(text(value).split([',', ':']).map(str::to_owned));
            }
            Valued::Unresolved => {
                let ignores_all = value == b"ignore-all";
                line.allows_undefined = Some(ignores_all || value == b"ignore-in-object-files");
                line.allows_undefined_in_libraries =
                    Some(ignores_all || value == b"ignore-in-shared-libs");
            }
            Valued::Keyword => read_keyword(line, &text(value)),
        }
        true
    }

    fn read_file_list(&mut self, list: PathBuf) {
        match read_file(&(self.locate)(&list)) {
            Ok(names) => names.lines().for_each(|name| self.read_input(name)),
            // As an input it is reported with the others that cannot be read.
            Err(_) => self.line.items.push(LineItem::File(list, self.mode)),
        }
    }
}

/// `--defsym alias=expression`. A plain name on the right has to exist.
fn read_definition(line: &mut LinkLine, definition: &str) {
    let Some((alias, expression)) = definition.split_once('=') else {
        return;
    };
    line.defined.push(alias.trim().to_owned());
    let target = expression.trim();
    let is_name = target.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
        && target
            .chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_name {
        line.required.push(target.to_owned());
    } else if !target.starts_with(|letter: char| letter.is_ascii_digit())
        || !target.chars().all(char::is_alphanumeric)
    {
        line.unknown_options.push(format!("--defsym={definition}"));
    }
}

fn read_keyword(line: &mut LinkLine, keyword: &str) {
    match keyword {
        "defs" => line.allows_undefined = Some(false),
        "undefs" => line.allows_undefined = Some(true),
        "muldefs" => line.allows_duplicates = true,
        "start-stop-gc" => line.keeps_enumerated_sections = false,
        "nostart-stop-gc" => line.keeps_enumerated_sections = true,
        _ if keyword.is_empty() || options::is_harmless_keyword(keyword) => {}
        _ => line.unknown_options.push(format!("-z {keyword}")),
    }
}

/// The options with one value that bear on inputs or symbols.
#[derive(Clone, Copy)]
enum Valued {
    Output,
    Library,
    LibraryDir,
    FrameworkDir,
    RuntimeDirs,
    Sysroot,
    Script,
    File,
    Framework,
    WholeArchive,
    FileList,
    Format,
    Symbols,
    SymbolsOrDir,
    Entry,
    Keep,
    Require,
    Wrap,
    Excuse,
    Define,
    VersionScript,
    DynamicList,
    Export,
    ExcludeLibraries,
    Unresolved,
    Keyword,
}

impl Valued {
    fn named(name: &str, linker: Linker) -> Option<Self> {
        Some(match name {
            "o" | "output" => Self::Output,
            "l" | "library" => Self::Library,
            "L" | "library-path" => Self::LibraryDir,
            "F" => Self::FrameworkDir,
            "rpath" | "rpath-link" => Self::RuntimeDirs,
            "sysroot" | "isysroot" | "syslibroot" => Self::Sysroot,
            "T" | "script" | "dT" | "default-script" => Self::Script,
            "weak_library" | "bundle_loader" | "reexport_library" => Self::File,
            "framework" | "weak_framework" => Self::Framework,
            "force_load" => Self::WholeArchive,
            "filelist" => Self::FileList,
            "b" | "format" => Self::Format,
            "just-symbols" => Self::Symbols,
            "R" => Self::SymbolsOrDir,
            "e" | "entry" => Self::Entry,
            "u" | "undefined" | "init" | "fini" => Self::Keep,
            "require-defined" => Self::Require,
            "wrap" => Self::Wrap,
            "U" if linker == Linker::Apple => Self::Excuse,
            "ignore-unresolved-symbol" => Self::Excuse,
            "defsym" => Self::Define,
            "version-script" => Self::VersionScript,
            "dynamic-list" | "export-dynamic-symbol-list" => Self::DynamicList,
            "export-dynamic-symbol" => Self::Export,
            "exclude-libs" => Self::ExcludeLibraries,
            "unresolved-symbols" => Self::Unresolved,
            "z" => Self::Keyword,
            _ => return None,
        })
    }
}
