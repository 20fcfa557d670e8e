//! The complaints of the dynamic loaders of glibc, musl, Android, FreeBSD and macOS, and of programs that look a name up.

use super::symbols::Above;
use super::{LogParser, pattern};
use crate::bazel::Place;
use crate::failure::{BadInput, Remark, Use};
use crate::link::{InputProblem, InputRole, Trouble};

/// What stands on a line when a library that was not found ends the program.
const FATAL: [&str; 7] = [
    "ld-elf",
    "error while loading",
    "Error: ",
    "Check failed: ",
    "what(): ",
    "panic: ",
    "`Err` value: ",
];

impl LogParser {
    pub(super) fn read_loader(&mut self, line: &str) -> bool {
        if !self.read_complaint(line) {
            return false;
        }
        let program =
            pattern!(r"(\S+): (?:symbol lookup error|error while loading shared libraries): ");
        if let Some(found) = program.captures(line) {
            self.current(true).program = Some(found[1].into());
        }
        true
    }

    fn read_complaint(&mut self, line: &str) -> bool {
        if let Some(name) = entry_point(line) {
            let message = &mut self.current(true).message;
            let symbol = message.symbol(&name);
            message.remark(symbol, Remark::LookedUp);
            return true;
        }
        if let Some(name) = missing_library(line) {
            let problem = InputProblem {
                name,
                path: None,
                role: InputRole::Code,
                trouble: Trouble::NotFound,
            };
            // Python repeats the error as it wraps it, and the last is the one that stood.
            self.current(true).message.bad_inputs = vec![BadInput {
                said: Some(line.trim().to_owned()),
                ..BadInput::new(problem)
            }];
            return true;
        }
        let is_old = line.contains("' not found (required by ") && !line.contains("weak version");
        let is_fatal = line.contains("error while loading shared libraries: ")
            || line.trim_start().starts_with("ld-elf.so.1: ")
            || uncaught_lookup(line).is_some();
        let is_unknown = is_fatal
            && !line.contains("\"error while loading")
            && missing_symbol(line).is_none()
            && !self.is_in_link;
        if is_old || is_unknown {
            self.current(true).message.add_unknown_line(line);
            return true;
        }
        let Some(found) = missing_symbol(line) else {
            return false;
        };
        let name = match found.name("version") {
            Some(version) => format!("{}@{}", &found["name"], version.as_str()),
            None => found["name"].to_owned(),
        };
        let message = &mut self.current(true).message;
        let symbol = message.symbol(&name);
        if let Some(file) = found.name("file") {
            message.add_use(symbol, Use::somewhere_in(Place::parse(file.as_str())));
        }
        self.above = Above::Dyld(symbol);
        true
    }
}

fn missing_library(line: &str) -> Option<String> {
    if let Some((_, name)) = line.split_once("Library not loaded: ") {
        return name.split_whitespace().next().map(str::to_owned);
    }
    // A program that only tries a library says the same, as no error.
    let is_fatal = line.contains("(needed by ") || line.contains("Error: ");
    if is_fatal
        && (line.contains("Error loading shared library ")
            || line.contains("dlopen failed: library"))
    {
        let found = pattern!(r#"Error loading shared library (\S+): No such file|dlopen failed: library "(\S+)" not found"#).captures(line)?;
        return Some(found.get(1).or(found.get(2))?.as_str().to_owned());
    }
    if let Some(exception) = uncaught_lookup(line).filter(|_| missing_symbol(line).is_none()) {
        let found = pattern!(
            r"^DllNotFoundException ?: (?:Unable to load [\w ]+ '([^']+)'|(\S+)(?: assembly:|\s*$))"
        )
        .captures(exception)?;
        return Some(found.get(1).or(found.get(2))?.as_str().to_owned());
    }
    if let Some((before, rest)) = line.split_once("Shared object \"") {
        let (name, _) = rest.split_once("\" not found")?;
        return (before.trim().is_empty() || has_fatal_words(line)).then(|| name.to_owned());
    }
    if let Some((_, rest)) = line.split_once("IllegalArgumentException: Cannot open library: ") {
        return rest.split_whitespace().next().map(str::to_owned);
    }
    if line.contains("java.library.path") {
        let found = pattern!(r"UnsatisfiedLinkError: no (\S+) in java").captures(line)?;
        return Some(format!("lib{}.so", &found[1]));
    }
    let (before, _) = line.split_once(": cannot open shared object file")?;
    // A program that prints nothing but the loader's words has given up.
    let is_bare = !before
        .trim_start()
        .trim_start_matches("dlopen failed: ")
        .contains(' ');
    if !is_bare && !has_fatal_words(line) {
        return None;
    }
    let mut words = before.rsplit([' ', '\t', '(', ')', '"', '\'']);
    words.find(|word| !word.is_empty()).map(str::to_owned)
}

fn has_fatal_words(line: &str) -> bool {
    FATAL.iter().any(|words| line.contains(words))
}

/// A .NET exception for a library or an entry point, from its name on. A program that catches one puts its own words in front.
fn uncaught_lookup(line: &str) -> Option<&str> {
    if !line.contains("NotFoundException") {
        return None;
    }
    let found = pattern!(r"^(.*?)(?:System\.)?((?:Dll|EntryPoint)NotFoundException ?: .*)")
        .captures(line)?;
    let before = &found[1];
    let is_uncaught = !before.contains(char::is_alphabetic)
        || before.to_lowercase().contains("unhandled")
        || has_fatal_words(before);
    found
        .get(2)
        .filter(|_| is_uncaught)
        .map(|rest| rest.as_str())
}

/// The name that Java, Python, .NET or `dlsym` on macOS asked a library for. They do not say which library.
fn entry_point(line: &str) -> Option<String> {
    if line.contains("(tried Java_")
        || line.contains("module export function")
        || line.contains("dlsym(")
        || uncaught_lookup(line).is_some()
    {
        let named = pattern!(
            r"\(tried (Java_\w+)|does not define module export function \((\w+)\)|dlsym\([^,]+, (\w+)\): symbol not found|EntryPointNotFoundException ?: (?:Unable to find an entry point named '(\w+)|(\w+)(?: assembly:|\s*$))"
        );
        let found = named.captures(line)?;
        return Some(found.iter().skip(1).flatten().next()?.as_str().to_owned());
    }
    let (_, method) = line.split_once("UnsatisfiedLinkError: ")?;
    let found = pattern!(r"^(?:'\S+ )?([\w$]+(?:\.[\w$]+)+)\(").captures(method)?;
    let escaped = found[1].replace('_', "_1").replace('$', "_00024");
    Some(format!("Java_{}", escaped.replace('.', "_")))
}

fn missing_symbol(line: &str) -> Option<regex::Captures<'_>> {
    let is_linker = ["error: undefined", "mold:", "warning: ", "wasm-ld"]
        .iter()
        .any(|sign| line.contains(sign));
    let shape = if line.contains(": undefined symbol: ") && !is_linker {
        pattern!(
            r"(?<file>[^\s:'\x22(]+): undefined symbol: (?<name>[^\s,'\x22)]*[^\s,.'\x22)])(?:, version (?<version>\S+))?"
        )
    } else if line.contains(": Undefined symbol \"") {
        pattern!(r#"(?<file>[^\s:]+): Undefined symbol "(?<name>[^"\s]+)""#)
    } else if line.contains("not defined in file") {
        pattern!(
            r"(?<file>[^\s:]+): symbol (?<name>[^\s,]+),? version (?<version>\S+) not defined in file"
        )
    } else if line.contains("Error relocating") {
        pattern!(r"Error relocating (?<file>\S+): (?<name>\S+): symbol not found")
    } else if line.contains("cannot locate symbol ") {
        pattern!(r#"cannot locate symbol "(?<name>[^"\s]+)" referenced by "(?<file>[^"]+)""#)
    } else if line.contains("ymbol not found") {
        pattern!(concat!(
            r"(?:dlopen\((?<file>[^,]+),.*)?",
            r"(?:Symbol not found: |symbol not found in flat namespace .)_(?<name>[0-9A-Za-z_$.]+)"
        ))
    } else {
        return None;
    };
    shape.captures(line)
}
