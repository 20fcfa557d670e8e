//! Linker scripts and version scripts, as far as they decide which symbols exist.

use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::Regex;

use crate::symbol::demangle;

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)/\*.*?\*/|#[^\n]*|"[^"]*"|[(){};=]|(?:::|[^\s(){};=,:"])+|:"#)
            .expect("a valid pattern")
    });
    TOKEN
        .find_iter(text)
        .map(|found| found.as_str())
        .filter(|token| !token.starts_with("/*") && !token.starts_with('#'))
}

#[derive(Debug, PartialEq, Eq)]
pub enum ScriptCommand {
    StartGroup,
    EndGroup,
    Input {
        name: String,
        as_needed: bool,
    },
    Define(String),
    /// `ENTRY` or `EXTERN`.
    Keep(String),
}

/// Empty if the text is no script.
pub fn commands(text: &str) -> Vec<ScriptCommand> {
    let tokens: Vec<_> = tokens(text).collect();
    let mut commands = Vec::new();
    let mut open: Vec<&str> = Vec::new();
    for (index, &token) in tokens.iter().enumerate() {
        let name = || token.trim_matches('"').to_owned();
        match (token, tokens.get(index + 1).copied(), open.last().copied()) {
            ("(", _, _) => {
                open.push(index.checked_sub(1).map_or("", |before| tokens[before]));
                commands
                    .extend((open.last() == Some(&"GROUP")).then_some(ScriptCommand::StartGroup));
            }
            (")", _, _) => {
                commands.extend((open.pop() == Some("GROUP")).then_some(ScriptCommand::EndGroup))
            }
            (_, Some("("), _) => {}
            (_, _, Some(list @ ("GROUP" | "INPUT" | "AS_NEEDED"))) => {
                commands.push(ScriptCommand::Input {
                    name: name(),
                    as_needed: list == "AS_NEEDED",
                })
            }
            (_, _, Some("ENTRY" | "EXTERN")) => commands.push(ScriptCommand::Keep(name())),
            (_, Some("="), _) if token != "." => commands.push(ScriptCommand::Define(name())),
            _ => {}
        }
    }
    commands
}

/// The files that a library's linker script names, such as `libm.so.6` for `libm.so`.
pub fn script_inputs(script: &std::path::Path, text: &str) -> Vec<std::path::PathBuf> {
    let file = |command| match command {
        ScriptCommand::Input { name, .. } if !name.starts_with("-l") => {
            Some(script.with_file_name("").join(name))
        }
        _ => None,
    };
    commands(text).into_iter().filter_map(file).collect()
}

#[derive(Debug, Default)]
struct Patterns {
    exact: Vec<String>,
    globs: Vec<Glob>,
    everything: bool,
}

#[derive(Debug)]
pub struct VersionScript {
    /// For each scope, global first: exact names, then patterns, then `*`.
    scopes: [(Vec<String>, GlobSet, bool); 2],
}

impl VersionScript {
    /// Also reads a `--dynamic-list`, which has the same syntax.
    pub fn parse(text: &str) -> Self {
        let tokens: Vec<_> = tokens(text).collect();
        let mut scopes = [Patterns::default(), Patterns::default()];
        let (mut scope, mut depth) = (0, 0usize);
        for (index, &token) in tokens.iter().enumerate() {
            match (token, tokens.get(index + 1).copied()) {
                ("{", _) => (scope, depth) = (if depth == 0 { 0 } else { scope }, depth + 1),
                ("}", _) => depth = depth.saturating_sub(1),
                ("global" | "local", Some(":")) => scope = usize::from(token == "local"),
                (";" | ":" | "extern", _) | (_, Some("{")) => {}
                _ if depth == 0 => {}
                ("*", _) => scopes[scope].everything = true,
                _ if token.starts_with('"') || !token.contains(['*', '?', '[']) => {
                    scopes[scope].exact.push(token.trim_matches('"').to_owned())
                }
                _ => scopes[scope].globs.extend(Glob::new(token)),
            }
        }
        Self {
            scopes: scopes.map(|scope| {
                (
                    scope.exact,
                    GlobSet::new(scope.globs).unwrap_or_default(),
                    scope.everything,
                )
            }),
        }
    }

    /// `Some(true)` if the name is global, `Some(false)` if it is local, and `None` if the script is silent.
    pub fn exports(&self, name: &str) -> Option<bool> {
        let demangled = demangle(name);
        let exact = self.scopes.iter().position(|(names, ..)| {
            names
                .iter()
                .any(|listed| listed == name || *listed == demangled)
        });
        let pattern = || {
            self.scopes
                .iter()
                .position(|(_, globs, _)| globs.is_match(name) || globs.is_match(&*demangled))
        };
        exact
            .or_else(pattern)
            .or_else(|| self.scopes.iter().position(|(.., everything)| *everything))
            .map(|scope| scope == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_library_script() {
        let input = |name: &str, as_needed| ScriptCommand::Input {
            name: name.into(),
            as_needed,
        };
        assert_eq!(
            commands(
                "/* GROUP(no) */ OUTPUT_FORMAT(elf) GROUP ( a.so.6, -lb AS_NEEDED ( c.so ) ) PROVIDE(top = 1);"
            ),
            [
                ScriptCommand::StartGroup,
                input("a.so.6", false),
                input("-lb", false),
                input("c.so", true),
                ScriptCommand::EndGroup,
                ScriptCommand::Define("top".into())
            ]
        );
    }

    #[test]
    fn the_most_specific_pattern_decides() {
        let script = VersionScript::parse(
            "V1 { global: api_*; extern \"C++\" { sdk::*; }; local: api_secret; *; };",
        );
        let verdicts =
            ["api_open", "api_secret", "_ZN3sdk5StartEv", "other"].map(|name| script.exports(name));
        assert_eq!(verdicts, [Some(true), Some(false), Some(true), Some(false)]);
    }
}
