//! A linker's complaints that are not about a symbol, and the lines that fit no shape at all.

use super::message::is_error;
use super::places::{location, object_in};
use super::symbols::{Above, author_of, last_word};
use super::{BuildResult, LogParser, pattern};
use crate::failure::{BadInput, BadOption, FixedCode, OptionFault};
use crate::file_kind::FileKind;
use crate::link::{InputProblem, InputRole, Trouble};

const MAX_UNCLAIMED: usize = 12;
/// A driver's or linker's last line after a failure.
const ENDINGS: [&str; 6] = [
    "ld returned ",
    "linker command failed with exit code",
    "LNK1120",
    "LNK1169",
    "symbol(s) not found",
    "for architecture",
];
const OUT_OF_MEMORY: [&str; 4] = [
    "unable to execute command: Killed",
    "memory exhausted",
    "out of memory",
    "throwing an instance of 'std::bad_alloc'",
];
/// These only repeat, or round off, a complaint above them.
const AFTERTHOUGHTS: [&str; 10] = [
    "failed to set dynamic section sizes",
    "final link failed: bad value",
    "use the --help option",
    "unable to parse ",
    "treating as linker script",
    "previous definition here",
    "the vtable symbol may be undefined",
    "DSO missing from command line",
    "unsupported reloc ",
    "compilation terminated",
];

impl LogParser {
    pub(super) fn read_refusal(&mut self, line: &str) -> bool {
        let is_linkers = self.is_in_link || has_linker_prefix(line);
        if line.contains("ld terminated with signal 9")
            || (self.is_in_link && OUT_OF_MEMORY.iter().any(|words| line.contains(words)))
        {
            self.message().killed = Some(line.trim().to_owned());
        } else if line.contains("warning: ") {
            return false;
        } else if self.is_in_link && line.contains("too many errors emitted") {
            self.message().hit_error_limit = true;
        } else if let Some(code) = fixed_code(line) {
            self.above = if code.place.is_none() {
                Above::FixedCode
            } else {
                Above::Nothing
            };
            self.message().add_fixed_code(code);
        } else if let Some(problem) = missing_library(line)
            .or_else(|| unindexed(line))
            .or_else(|| bad_file(line, is_linkers))
        {
            self.message().add_bad_input(BadInput {
                said: Some(line.trim().to_owned()),
                ..BadInput::new(problem)
            });
        } else if is_linkers && let Some(fault) = option_fault(line) {
            let said = Some(line.trim().to_owned());
            self.above = Above::Nothing;
            self.message().add_bad_option(BadOption {
                fault,
                said,
                assumptions: Default::default(),
            });
        } else {
            return false;
        }
        true
    }

    /// A line that no reader knows. It may still show that a link, or something after the build, failed.
    pub(super) fn read_other(&mut self, line: &str) {
        let is_ending =
            ENDINGS.iter().any(|words| line.contains(words)) && !line.contains("Undefined symbols");
        let is_linkers = has_linker_prefix(line);
        if !self.is_in_link
            && (is_ending && is_error(line)
                || is_linkers && is_error(line) && !line.contains("warning: "))
        {
            let earlier = std::mem::take(&mut self.unclaimed);
            let message = self.message();
            earlier
                .iter()
                .for_each(|line| message.add_unknown_line(line));
        }
        let Some(link) = self.open_link() else {
            if is_linkers && self.unclaimed.len() < MAX_UNCLAIMED {
                self.unclaimed.push(line.to_owned());
            } else if self.log.result == BuildResult::Succeeded && shows_failure(line) {
                self.add_error(line.trim());
            }
            return;
        };
        let message = &mut link.message;
        if is_ending {
            message.has_ending = true;
        } else if marks_cut(line) {
            message.has_cut = true;
        } else if !link.is_load
            && (is_linkers || !message.has_ending)
            && !AFTERTHOUGHTS.iter().any(|words| line.contains(words))
        {
            message.linker = message.linker.or(author_of(line));
            message.add_unknown_line(line);
        }
    }
}

fn has_linker_prefix(line: &str) -> bool {
    (line.contains("ld") || line.contains("collect2"))
        && pattern!(r"(?:^|[\s/\\-])(?:ld|ld\.(?:bfd|gold|lld|mold)(?:-[0-9]+)?|ld64\.lld|lld|lld-link|mold|collect2)(?:\.exe)?:").is_match(line)
}

/// After a good build, anything that reads like a failure is taken for one. A label may have any word.
fn shows_failure(line: &str) -> bool {
    pattern!(concat!(
        // Tools.
        r"(?i:(?:^|[^/\w])(?:error|fatal)\b[^ ]*:|/(?:error|fatal): |\[error\]|exit (?:code|status):? [1-9])",
        r"|\bFAILED\b|\bKilled\b|Segmentation fault|[:0-9] +segmentation fault(?:$|  | \()|Abort trap|(?:^|[0-9] )(?:Illegal instruction|Bus error)(?:$|: [0-9]|  | \()|Aborted\b",
        // Programs that give up.
        r"|(?:[a-z]|(?:^|\s)OS)Error: |(?:Check|CHECK) failed: |\bF[0-9]{4,8} [0-9]{2}:|terminate called ",
        r"|^panic: | panicked at |abi: terminating|ASan runtime does not come first|incompatible ASan runtimes",
        // Loaders.
        r"|: cannot execute(?:: required file| binary file)|^exec \S+: (?:no such file|exec format)",
        r"|error while loading shared|Error relocating|: symbol not found|^Error loading shared library ",
        r"|\(needed by |CANNOT LINK EXECUTABLE|cannot locate symbol|flat namespace|dlopen\(.*\): tried:|Inconsistency detected by ld\.so",
        // A loader's words on a line of their own.
        r"|^\s*(?:dlopen failed: )?(?:\S+|/[^:.]* [^\s/:]+/\S+): (?:cannot open shared object|missing symbol called|failed to map segment",
        r"|ELF file (?:OS ABI|ABI|version|data)|ELF load command |invalid ELF header|wrong ELF class|file too short",
        r"|Exec format error|cannot restore segment|CPU ISA level is lower|only ET_DYN|unexpected reloc type|cannot dynamically load |cannot enable executable stack|cannot allocate memory in static TLS)",
    ))
    .is_match(line)
}

/// `...`, `[snip]` and the like, on a line of their own.
fn marks_cut(line: &str) -> bool {
    pattern!(
        r"(?i)^\W*(?:\.\.\.|\u{2026}|snip)\W*$|\b(?:truncated|omitted|more lines|many more)\b\W*$"
    )
    .is_match(line)
        && !line.contains("file truncated")
}

fn fixed_code(line: &str) -> Option<FixedCode> {
    let is_about_pic = line.contains("recompile with -fP")
        || line.contains("can not be used when making a")
        || line.contains("cannot be used with -shared");
    if !is_about_pic || !line.contains("reloc") {
        return None;
    }
    let (before, _) = line.split_once("reloc")?;
    let symbol = pattern!(
        r"against (?:\w+ )*?(?:symbol:? )?(?:[`']([^`']+)[`']|(\S+) (?:in readonly|cannot))"
    )
    .captures(line);
    let symbol = symbol
        .and_then(|found| found.get(1).or(found.get(2)))
        .map(|name| name.as_str());
    Some(FixedCode {
        place: object_in(before),
        source: location(before).source,
        relocation: pattern!(r"\bR_[A-Z0-9_]+")
            .find(line)
            .map(|name| name.as_str().to_owned()),
        symbol: symbol
            .filter(|name| !name.starts_with('.'))
            .map(str::to_owned),
        said: Some(line.trim().to_owned()),
        ..FixedCode::default()
    })
}

/// The first group of a pattern that took part in the match.
fn first_group<'a>(shape: &regex::Regex, line: &'a str) -> Option<&'a str> {
    Some(
        shape
            .captures(line)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str(),
    )
}

fn problem(name: String, role: InputRole, trouble: Trouble) -> InputProblem {
    InputProblem {
        name,
        path: None,
        role,
        trouble,
    }
}

fn missing_library(line: &str) -> Option<InputProblem> {
    if line.contains(" LNK1181") || line.contains(" LNK1104") {
        return Some(problem(
            last_word(line)?.to_owned(),
            InputRole::Code,
            Trouble::Absent,
        ));
    }
    if !line.contains("find") && !line.contains("found") {
        return None;
    }
    let library = pattern!(concat!(
        r"(?:cannot find|unable to find library|library not found for) -l([^\s]+?):?(?:\s|$)",
        r"|library not found: (\S+)|library '([^']+)' not found"
    ));
    let name = match first_group(library, line) {
        Some(name) => format!("-l{name}"),
        None => {
            let framework =
                pattern!(r"framework (?:not found (?:for -framework )?(\S+)|'([^']+)' not found)");
            format!("-framework {}", first_group(framework, line)?)
        }
    };
    Some(problem(name, InputRole::Code, Trouble::NotFound))
}

fn unindexed(line: &str) -> Option<InputProblem> {
    if !line.contains("archive has no index") && !line.contains("no archive symbol table") {
        return None;
    }
    let name = object_in(line)?.path.to_string_lossy().into_owned();
    Some(problem(name, InputRole::Code, Trouble::NoIndex))
}

/// Other tools use the same words, so the line has to be a linker's.
fn bad_file(line: &str, is_linkers: bool) -> Option<InputProblem> {
    if !is_linkers {
        return None;
    }
    let script = pattern!(concat!(
        r"cannot open linker script file (\S+): |cannot find (?:version|linker) script (\S+)",
        r"|--(?:version-script|dynamic-list): file not found: (\S+)"
    ));
    if let Some(name) = first_group(script, line) {
        return Some(problem(
            name.to_owned(),
            InputRole::LinkerScript,
            Trouble::Absent,
        ));
    }
    let file = pattern!(concat!(
        r"(?:cannot find|cannot open) (\S+): No such file|could not open '([^']+)'",
        r"|no such file or directory: '([^']+)'|error: (\S+): (?:No such file|linker input file not found)",
        r"|cannot find (\S+\.(?:o|a|lo|so))$"
    ));
    let name = first_group(file, line)?;
    // Those are what the link writes.
    if line.contains("output file") || line.contains("map file") {
        return None;
    }
    let role = if FileKind::of(name).is_linkable() {
        InputRole::Code
    } else {
        InputRole::LinkerScript
    };
    Some(problem(name.to_owned(), role, Trouble::Absent))
}

/// What a driver or a linker has against an option, or against a script that one names.
pub fn option_fault(line: &str) -> Option<OptionFault> {
    let export = pattern!(
        r"version script assignment of .*? to symbol '?([^' ]+)'? failed|: (\S+): undefined version:"
    );
    if let Some(name) = first_group(export, line) {
        return Some(OptionFault::UnknownExport {
            script: None,
            name: name.to_owned(),
        });
    }
    let shared = pattern!(
        r"(?:attempted static link of|cannot mix -static with) dynamic object `?([^\s']+)"
    );
    if let Some(name) = first_group(shared, line) {
        return Some(OptionFault::SharedInStatic(name.to_owned()));
    }
    let script = pattern!(
        r"([^\s:]+):[0-9]+:(?:[0-9]+:)? (?:.*(?:syntax error|expected|unknown directive)|.*\{)"
    );
    if let Some(path) = first_group(script, line)
        && !FileKind::of(path).is_code()
        && has_linker_prefix(line)
    {
        return Some(OptionFault::BadScript(path.into()));
    }
    let option = pattern!(concat!(
        r"(?:unrecognized (?:command.line )?option|unknown argument|unsupported option|unknown (?:command line )?options?",
        r"|invalid linker name in argument):? [`']?(-[^\s';]+)",
        r"|(-\S+): unknown option|(\S+): unknown -z option|(?:unknown|invalid) (--[\w-]+)"
    ));
    if let Some(name) = first_group(option, line) {
        return Some(OptionFault::Refused(Some(name.to_owned())));
    }
    let is_refusal = pattern!(
        r"unrecogni[sz]ed (?:\w+ )*option|invalid hash style|may not be used together|cannot find 'ld'"
    );
    if is_refusal.is_match(line) {
        Some(OptionFault::Refused(None))
    } else {
        None
    }
}
