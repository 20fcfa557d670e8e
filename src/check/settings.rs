//! `linkdoc.toml`: which rules are on, and what is as it is on purpose.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::{Glob, GlobSet};
use serde::Deserialize;

use super::OptionalRule;
use super::baseline::{first_stable_name, stable_name};
use crate::binary::read_text;
use crate::failure::Observation;
use crate::label::{Label, Package};
use crate::symbol::Symbol;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    version: Option<u32>,
    #[serde(default)]
    allow: Vec<AllowEntry>,
    #[serde(default)]
    check: CheckTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CheckTable {
    also: BTreeSet<OptionalRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AllowEntry {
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

impl Allowance {
    fn new(entry: &AllowEntry) -> Result<Self> {
        ensure!(
            !entry.reason.trim().is_empty(),
            "each [[allow]] needs a reason"
        );
        let mut globs = Vec::new();
        for pattern in &entry.symbols {
            globs.push(symbol_glob(pattern)?);
        }
        let symbols = GlobSet::new(globs)?;
        let mut targets = Vec::new();
        for pattern in &entry.targets {
            let Some(label) = Label::parse_absolute(pattern) else {
                bail!("`{pattern}` is not a label or a pattern like //python/...");
            };
            targets.push(label);
        }
        Ok(Self { symbols, targets })
    }

    fn applies_to(&self, target: &Label) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|pattern| covers(pattern, target))
    }
}

/// Brackets and braces occur in names, so only `*` and `?` are special.
fn symbol_glob(pattern: &str) -> Result<Glob> {
    let escaped = globset::escape(pattern)
        .replace("[*]", "*")
        .replace("[?]", "?")
        .replace("**", "*");
    Ok(Glob::new(&escaped)?)
}

fn covers(pattern: &Label, target: &Label) -> bool {
    if let Some(tree) = pattern.package.path.strip_suffix("...") {
        let root = Package::new(&pattern.package.repository, tree.trim_end_matches('/'));
        return root.contains(&target.package);
    }
    pattern.package == target.package
        && (matches!(&*pattern.name, "all" | "*") || pattern.name == target.name)
}

#[derive(Default)]
pub struct Settings {
    allowances: Vec<Allowance>,
    pub also: BTreeSet<OptionalRule>,
}

/// Parses a file of ours, and puts an error on one line with its place.
pub(super) fn parse_toml<T: serde::de::DeserializeOwned>(
    path: &Path,
    known_version: u32,
) -> Result<T> {
    let text = read_text(path)?;
    let table: toml::Table = text.parse().map_err(|error| on_one_line(&error, &text))?;
    let version = table.get("version").and_then(toml::Value::as_integer);
    ensure!(
        version.is_none_or(|version| version <= known_version.into()),
        "its format is newer than this linkdoc"
    );
    toml::from_str(&text).map_err(|error| on_one_line(&error, &text))
}

fn on_one_line(error: &toml::de::Error, text: &str) -> anyhow::Error {
    let offset = error.span().map_or(0, |span| span.start);
    let line = text[..offset].matches('\n').count() + 1;
    anyhow!("line {line}: {}", error.message().trim())
}

impl Settings {
    pub const FILE_NAME: &str = "linkdoc.toml";

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| path.display().to_string())
    }

    fn parse(path: &Path) -> Result<Self> {
        let file: SettingsFile = parse_toml(path, VERSION)?;
        ensure!(file.version != Some(0), "version must be {VERSION}");
        let allowances: Result<_> = file.allow.iter().map(Allowance::new).collect();
        Ok(Self {
            allowances: allowances?,
            also: file.check.also,
        })
    }

    /// Takes out what is allowed, by a name or by the other target's label. Returns whether anything is left.
    pub fn trim(&self, target: &Label, observation: &mut Observation) -> bool {
        let subject = observation.subject().to_string();
        let mut applying = self
            .allowances
            .iter()
            .filter(|allowance| allowance.applies_to(target));
        if applying.any(|allowance| allowance.symbols.is_match(&subject)) {
            return false;
        }
        let is_open = |name: &String| !self.allows(target, &Symbol::new(name));
        match observation {
            Observation::Shadowed { names, .. } | Observation::Dropped { touched: names, .. } => {
                names.retain(is_open);
                !names.is_empty()
            }
            Observation::Indirect { uses, .. } => {
                uses.retain(|(name, _)| is_open(name));
                !uses.is_empty()
            }
            Observation::Unused { .. } => true,
        }
    }

    /// Whether an entry has the pattern `*` for a target.
    pub fn allows_all(&self, target: &Label) -> bool {
        self.allowances
            .iter()
            .any(|allowance| allowance.applies_to(target) && allowance.symbols.is_match(""))
    }

    pub fn allows(&self, target: &Label, symbol: &Symbol) -> bool {
        let names = [
            symbol.spelled.clone(),
            symbol.demangled.clone(),
            stable_name(symbol),
            first_stable_name(symbol),
        ];
        self.allowances.iter().any(|allowance| {
            allowance.applies_to(target)
                && names.iter().any(|name| allowance.symbols.is_match(name))
        })
    }
}
