//! A compile that stopped over a header.

use std::path::PathBuf;

use super::bazel::{RUSTC_HEADING, declared_at, is_link_heading, target_in};
use super::{BuildResult, LogParser, pattern};
use crate::file_kind::FileKind;

const MAX_COMPILES: usize = 5_000;
const MAX_INCLUSIONS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InclusionFault {
    NotFound,
    /// The compiler found it outside a sandbox, and Bazel then refused it.
    Undeclared,
    /// clang's `layering_check` wants a direct dep.
    Layering,
}

/// A file as a compiler names it, and a line in it.
pub type LoggedLine = (PathBuf, usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inclusion {
    /// As the `#include` has it, or for an undeclared one, its path.
    pub spelling: String,
    pub fault: InclusionFault,
    /// The `#include`, and then each that led to it. Bazel does not tell these for an undeclared one.
    pub chain: Vec<LoggedLine>,
    /// The file that the compiler was given, if the log names it apart from the chain.
    pub source: Option<PathBuf>,
    /// The message is MSVC's, so the build is for Windows.
    pub is_from_msvc: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LoggedCompile {
    pub target: Option<String>,
    /// The BUILD file and line that Bazel gives for the target.
    pub declared_at: Option<LoggedLine>,
    pub inclusions: Vec<Inclusion>,
}

/// The compile whose output is being read.
#[derive(Default)]
pub(super) struct OpenCompile {
    compile: LoggedCompile,
    is_msvc: bool,
    /// Bazel's line, which is an error of its own unless a header explains it.
    heading: Option<String>,
    source: Option<PathBuf>,
    /// From the innermost.
    chain: Vec<LoggedLine>,
    lists_undeclared: bool,
    /// These lines are another action's, such as a genrule that runs a compiler.
    is_foreign: bool,
}

fn path_of(text: &str) -> PathBuf {
    let text = text.replace('\\', "/");
    text.trim_start_matches("./").into()
}

/// From Bazel 7 on, absolute paths have a message of their own.
fn refuses_inclusions(line: &str) -> bool {
    line.contains("undeclared inclusion(s)") || line.contains("absolute path inclusion(s)")
}

/// The header, if a compiler's message is about one.
fn fault_in(message: &str) -> Option<(InclusionFault, &str)> {
    let not_found = pattern!(
        r#"^(?:C1083: Cannot open include file: '(.+?)'|([^:]+?): No such file or directory|[`'](.+?)' file not found(?:$|[^ ]| [^w])|cannot open source file "(.+?)")"#
    );
    if let Some(found) = not_found.captures(message) {
        return Some((
            InclusionFault::NotFound,
            found.iter().skip(1).flatten().next()?.as_str(),
        ));
    }
    let layering = pattern!(
        r"^(?:module .* depend on a module exporting|use of private header from outside its module:) '(.+?)'"
    );
    Some((
        InclusionFault::Layering,
        layering.captures(message)?.get(1)?.as_str(),
    ))
}

impl LogParser {
    /// Returns whether the line needs no further reading.
    pub(super) fn read_compile(&mut self, line: &str) -> bool {
        if line.contains("ERROR: ")
            || line.contains("INFO: ")
            || line.contains("FAIL: ")
            || line.contains("Build did NOT")
        {
            self.end_compile();
            self.read_test_log(line);
            self.compile.is_foreign = line.contains("INFO: From ")
                || (line.contains("ERROR: ") && line.contains(" failed"));
            return self.read_compile_heading(line);
        }
        if refuses_inclusions(line) {
            self.end_compile();
            return self.read_compile_heading(line);
        }
        !self.compile.is_foreign
            && (self.read_undeclared(line) || self.read_chain(line) || self.read_header_error(line))
    }

    fn read_test_log(&mut self, line: &str) {
        if line.contains("FAIL: ")
            && self.log.test_logs.len() < MAX_COMPILES
            && let Some(found) = pattern!(r"\(see (/.+\.log)\)").captures(line)
        {
            self.log.test_logs.push(found[1].into());
        }
    }

    fn read_compile_heading(&mut self, line: &str) -> bool {
        if (!line.contains(" failed") && !refuses_inclusions(line)) || line.contains(RUSTC_HEADING)
        {
            return false;
        }
        let rule = pattern!(r"(?:compilation of|inclusion\(s\)(?: found)? in) rule '([^']+)'")
            .captures(line);
        let source = pattern!(r"Compiling (\S.*?)(?: \[for [a-z]+\])? failed").captures(line);
        let target = rule
            .as_ref()
            .map(|found| found[1].to_owned())
            .or(target_in(line));
        let is_compile = source.is_some() || line.contains("compilation of rule");
        if !is_link_heading(line) && self.log.failed_targets.len() < MAX_COMPILES {
            self.log.failed_targets.extend(target.clone());
        }
        if !is_compile {
            // Bazel repeats the reason under the heading of the target that was asked for.
            let is_link = line.contains("CppLink") || line.contains(".params");
            if !is_link
                && target.is_some()
                && self.log.compiles.iter().any(|known| known.target == target)
            {
                return true;
            }
            if rule.is_none() {
                return false;
            }
        }
        self.end_link();
        self.compile = OpenCompile {
            compile: LoggedCompile {
                target,
                declared_at: declared_at(line),
                inclusions: Vec::new(),
            },
            heading: Some(
                line.split_once("ERROR: ")
                    .map_or(line, |(_, error)| error)
                    .to_owned(),
            ),
            source: source.map(|found| path_of(&found[1])),
            ..OpenCompile::default()
        };
        true
    }

    fn read_undeclared(&mut self, line: &str) -> bool {
        if line.contains("the following")
            && let Some(found) = pattern!(
            r"the following files included by '(.*?)[':]*$|the source file '(.+)' includes the following"
        ).captures(line)
        {
            let source = found.get(1).or(found.get(2));
            self.compile.source = source.map(|source| path_of(source.as_str()));
            self.compile.lists_undeclared = true;
            return true;
        }
        if self.compile.lists_undeclared
            && let Some(found) = pattern!(r"(?:^|\s)'([^']+)'$").captures(line)
        {
            self.add_inclusion(InclusionFault::Undeclared, &found[1], Vec::new());
            return true;
        }
        self.compile.lists_undeclared = false;
        false
    }

    /// gcc goes from the innermost file outwards, and clang the other way.
    fn read_chain(&mut self, line: &str) -> bool {
        if !line.contains("from ") {
            return false;
        }
        let Some(found) =
            pattern!(r"(In file included|(?:^|\s{4})) ?from (\S.*?):([0-9]+)(?::[0-9]+)?[:,]$")
                .captures(line)
        else {
            return false;
        };
        let place = (path_of(&found[2]), found[3].parse().unwrap_or(0));
        let chain = &mut self.compile.chain;
        if chain.len() < MAX_INCLUSIONS {
            chain.insert(
                if found[1].starts_with("In") {
                    0
                } else {
                    chain.len()
                },
                place,
            );
        }
        true
    }

    fn read_header_error(&mut self, line: &str) -> bool {
        if !line.contains("error") && !line.contains("warning: ") {
            return false;
        }
        // A chain is for the very next message.
        let outer = std::mem::take(&mut self.compile.chain);
        let place = pattern!(
            r"(\S+?)(?::([0-9]+)(?::[0-9]+)?|\(([0-9]+)(?:,[0-9]+)?\) ?): (?:fatal |catastrophic )?error:? (.*)"
        );
        let Some(found) = place
            .captures(line)
            .filter(|found| !found[1].starts_with('<'))
        else {
            return self.read_placeless_error(line);
        };
        let Some((fault, spelling)) = fault_in(&found[4]) else {
            return false;
        };
        let number = found
            .get(2)
            .or(found.get(3))
            .and_then(|number| number.as_str().parse().ok());
        let chain = [vec![(path_of(&found[1]), number.unwrap_or(0))], outer].concat();
        self.compile.is_msvc = found[4].starts_with("C1083");
        self.add_inclusion(fault, spelling, chain);
        true
    }

    /// For `-include`, or a line that was pasted without its start. A missing source has the same words.
    fn read_placeless_error(&mut self, line: &str) -> bool {
        let fault = line
            .split_once("fatal error: ")
            .and_then(|(_, message)| fault_in(message));
        let Some((fault, spelling)) =
            fault.filter(|(_, name)| FileKind::of(name) == FileKind::Header)
        else {
            return false;
        };
        self.add_inclusion(fault, spelling, Vec::new());
        true
    }

    fn add_inclusion(&mut self, fault: InclusionFault, spelling: &str, chain: Vec<LoggedLine>) {
        let open = &mut self.compile;
        if open.compile.inclusions.len() < MAX_INCLUSIONS {
            let (spelling, source) = (spelling.replace('\\', "/"), open.source.clone());
            open.compile.inclusions.push(Inclusion {
                spelling,
                fault,
                chain,
                source,
                is_from_msvc: open.is_msvc,
            });
        }
        // With no heading, nothing says that the next message is of the same target.
        if open.heading.is_none() && fault != InclusionFault::Undeclared {
            self.end_compile();
        }
    }

    pub(super) fn end_compile(&mut self) {
        let OpenCompile {
            compile, heading, ..
        } = std::mem::take(&mut self.compile);
        if compile.inclusions.is_empty() {
            if let Some(heading) = heading {
                self.add_error(&heading);
            }
        } else if self.log.compiles.len() < MAX_COMPILES {
            self.log.compiles.push(compile);
            if heading.is_some() {
                self.log.result = BuildResult::Failed;
            }
        }
    }
}
