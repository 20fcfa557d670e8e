//! `linkdoc.toml`: what is left undefined on purpose.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet};
use serde::Deserialize;

use super::baseline::stable_name;
use crate::binary::read_text;
use crate::label::Label;
use crate::symbol::Symbol;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    #[serde(default)]
    allow: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    symbols: Vec<String>,
    #[serde(default)]
    targets: Vec<String>,
    reason: String,
}

struct Allowance {
    symbols: GlobSet,
    /// Labels in which the name may be `all`, and the package may end in `...`.
    targets: Vec<Label>,
}

#[derive(Default)]
pub struct Settings(Vec<Allowance>);

/// Parses a file of ours, and puts an error on one line with its place.
pub(super) fn parse_toml<T: serde::de::DeserializeOwned>(
    path: &Path,
    known_version: u32,
) -> Result<T> {
    let text = read_text(path)?;
    let on_one_line = |error: toml::de::Error| {
        anyhow::anyhow!(
            "line {}: {}",
            text[..error.span().map_or(0, |span| span.start)]
                .matches('\n')
                .count()
                + 1,
            error.message().trim()
        )
    };
    let version = text
        .parse::<toml::Table>()
        .map_err(on_one_line)?
        .get("version")
        .and_then(toml::Value::as_integer);
    ensure!(
        version.is_none_or(|version| version <= known_version.into()),
        "its format is newer than this linkdoc"
    );
    toml::from_str(&text).map_err(on_one_line)
}

impl Settings {
    pub const FILE_NAME: &str = "linkdoc.toml";

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| path.display().to_string())
    }

    fn parse(path: &Path) -> Result<Self> {
        let file: File = parse_toml(path, VERSION)?;
        ensure!(file.version != Some(0), "version must be {VERSION}");
        let allowance = |entry: Entry| {
            ensure!(
                !entry.reason.trim().is_empty(),
                "each [[allow]] needs a reason"
            );
            // Brackets and braces occur in names, so only `*` and `?` are special.
            let glob = |pattern: &String| {
                Glob::new(
                    &globset::escape(pattern)
                        .replace("[*]", "*")
                        .replace("[?]", "?")
                        .replace("**", "*"),
                )
            };
            let targets = entry.targets.iter().map(|pattern| {
                Label::parse_absolute(pattern).with_context(|| {
                    format!("`{pattern}` is not a label or a pattern like //python/...")
                })
            });
            Ok(Allowance {
                symbols: GlobSet::new(
                    entry
                        .symbols
                        .iter()
                        .map(glob)
                        .collect::<Result<Vec<_>, _>>()?,
                )?,
                targets: targets.collect::<Result<_>>()?,
            })
        };
        Ok(Self(
            file.allow
                .into_iter()
                .map(allowance)
                .collect::<Result<_>>()?,
        ))
    }

    pub fn allows(&self, target: &Label, symbol: &Symbol) -> bool {
        let covers = |pattern: &Label| match pattern.package.path.strip_suffix("...") {
            Some(tree) => {
                crate::label::Package::new(&pattern.package.repository, tree.trim_end_matches('/'))
                    .contains(&target.package)
            }
            None => {
                pattern.package == target.package
                    && ["all", "*", &target.name].contains(&&*pattern.name)
            }
        };
        let names = [
            symbol.spelled.clone(),
            symbol.demangled.clone(),
            stable_name(symbol),
        ];
        self.0.iter().any(|allowance| {
            (allowance.targets.is_empty() || allowance.targets.iter().any(covers))
                && names.iter().any(|name| allowance.symbols.is_match(name))
        })
    }
}
