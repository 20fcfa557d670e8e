//! Linker scripts and version scripts, as far as they decide which symbols exist.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};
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
    Include(String),
    SearchDir(String),
    Define(String),
    /// `ENTRY` or `EXTERN`.
    Keep(String),
    /// `SECTIONS`, `ASSERT` and the like, which can discard a reference or fail a link.
    Unmodelled,
}

/// Empty if the text is no script.
pub fn commands(text: &str) -> Vec<ScriptCommand> {
    let tokens: Vec<_> = tokens(text).collect();
    let mut commands = Vec::new();
    // The word in front of each parenthesis that is still open.
    let mut open = Vec::new();
    let mut previous = "";
    for (index, &token) in tokens.iter().enumerate() {
        let name = token.trim_matches('"').to_owned();
        match (token, tokens.get(index + 1).copied(), open.last().copied()) {
            ("(", _, _) => {
                open.push(previous);
                if previous == "GROUP" {
                    commands.push(ScriptCommand::StartGroup);
                }
            }
            (")", _, Some("GROUP")) => {
                open.pop();
                commands.push(ScriptCommand::EndGroup);
            }
            (")", _, _) => {
                open.pop();
            }
            ("SECTIONS" | "MEMORY" | "VERSION", Some("{"), _) | ("ASSERT", Some("("), _) => {
                commands.push(ScriptCommand::Unmodelled);
            }
            _ if previous == "INCLUDE" => commands.push(ScriptCommand::Include(name)),
            (_, Some("("), _) => {}
            (_, _, Some(list @ ("GROUP" | "INPUT" | "AS_NEEDED" | "STARTUP"))) => {
                let as_needed = list == "AS_NEEDED";
                commands.push(ScriptCommand::Input { name, as_needed });
            }
            ("=", _, _) => {}
            (_, _, Some("SEARCH_DIR")) if previous == "=" => {
                commands.push(ScriptCommand::SearchDir(format!("={name}")));
            }
            (_, _, Some("SEARCH_DIR")) => commands.push(ScriptCommand::SearchDir(name)),
            (_, _, Some("ENTRY" | "EXTERN")) => commands.push(ScriptCommand::Keep(name)),
            (_, Some("="), _) if token != "." => commands.push(ScriptCommand::Define(name)),
            _ => {}
        }
        previous = token;
    }
    commands
}

/// The files that a library's linker script names, such as `libm.so.6` for `libm.so`.
pub fn script_inputs(script: &Path, text: &str) -> Vec<PathBuf> {
    // A script in a sysroot means that one's root by `/`.
    let sysroot = script
        .ancestors()
        .find(|folder| folder.ends_with("usr"))
        .and_then(Path::parent);
    let mut files = Vec::new();
    for command in commands(text) {
        if let ScriptCommand::Input { name, .. } = command
            && !name.starts_with("-l")
        {
            let inside = sysroot
                .zip(name.strip_prefix('/'))
                .map(|(root, rest)| root.join(rest));
            files.push(
                inside
                    .filter(|path| path.exists())
                    .unwrap_or_else(|| script.with_file_name("").join(name)),
            );
        }
    }
    files
}

/// The entries under `global:` or under `local:`.
#[derive(Debug, Default)]
struct Patterns {
    exact: Vec<String>,
    globs: Vec<GlobMatcher>,
    everything: bool,
}

impl Patterns {
    fn add(&mut self, token: &str) {
        if token == "*" {
            self.everything = true;
        } else if !token.starts_with('"')
            && token.contains(['*', '?', '['])
            && let Ok(glob) = Glob::new(token)
        {
            self.globs.push(glob.compile_matcher());
        } else {
            self.exact.push(token.trim_matches('"').to_owned());
        }
    }

    /// How closely they name a symbol: exactly, by a pattern, or only by `*`.
    fn closeness(&self, names: [&str; 2]) -> Option<u8> {
        if self
            .exact
            .iter()
            .any(|listed| names.contains(&listed.as_str()))
        {
            Some(2)
        } else if names
            .iter()
            .any(|name| self.globs.iter().any(|glob| glob.is_match(name)))
        {
            Some(1)
        } else if self.everything {
            Some(0)
        } else {
            None
        }
    }
}

#[derive(Debug, Default)]
pub struct VersionScript {
    global: Patterns,
    local: Patterns,
    /// The global names outside any `extern "C++"`, which are as a symbol table has them.
    pub raw_names: Vec<String>,
}

impl VersionScript {
    /// Also reads a `--dynamic-list`, which has the same syntax.
    pub fn parse(text: &str) -> Self {
        let tokens: Vec<_> = tokens(text).collect();
        let mut script = Self::default();
        let (mut is_local, mut depth) = (false, 0usize);
        for (index, &token) in tokens.iter().enumerate() {
            match (token, tokens.get(index + 1).copied()) {
                ("{", _) => {
                    is_local &= depth > 0;
                    depth += 1;
                }
                ("}", _) => depth = depth.saturating_sub(1),
                ("global" | "local", Some(":")) => is_local = token == "local",
                (";" | ":" | "extern", _) | (_, Some("{")) => {}
                _ if depth == 0 => {}
                _ if is_local => script.local.add(token),
                _ => {
                    script.global.add(token);
                    if depth == 1 && !token.contains(['*', '?', '[']) {
                        script.raw_names.push(token.trim_matches('"').to_owned());
                    }
                }
            }
        }
        script
    }

    /// `Some(true)` if the name is global, `Some(false)` if it is local, and `None` if the script is silent.
    pub fn exports(&self, name: &str) -> Option<bool> {
        let demangled = demangle(name);
        let global = self.global.closeness([name, &demangled]);
        let local = self.local.closeness([name, &demangled]);
        global.or(local)?;
        Some(global >= local)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sysroots_script_leads_to_the_sysroots_files() {
        let root = tempfile::tempdir().unwrap();
        let body = root.path().join("libpthread.so.0");
        std::fs::write(&body, "").unwrap();
        let script = root.path().join("usr/lib64/libpthread.so");
        assert_eq!(
            script_inputs(&script, "GROUP ( /libpthread.so.0 /elsewhere.a )"),
            [body, "/elsewhere.a".into()]
        );
    }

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
