//! The findings that a repository has accepted for now.
//!
//! An entry is a target and what it lacks. It holds no line, mangling or parameter type, which a compiler could change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::settings::parse_toml;
use crate::diagnose::Finding;
use crate::fix::replace_file;
use crate::label::Label;
use crate::symbol::Symbol;

const VERSION: u32 = 1;
const PREAMBLE: &str =
    "# Known findings of `linkdoc check`. Rewrite it with `linkdoc check --write-baseline`.\n";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    pub symbols: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    #[serde(default, rename = "finding", skip_serializing_if = "Vec::is_empty")]
    entries: Vec<Entry>,
}

impl Default for Baseline {
    fn default() -> Self {
        Self {
            version: VERSION,
            entries: Vec::new(),
        }
    }
}

/// A scope such as `lts_20240722` or `__cxx11`. Stored baselines hang on this rule, so it is part of
/// version 1 and does not follow what the rest of linkdoc takes for a release.
fn is_left_out(scope: &str) -> bool {
    let is_tail = |letter: char| letter.is_ascii_digit() || letter == '_' || letter == 'b';
    !scope.starts_with(char::is_uppercase)
        && scope.contains(|letter: char| letter.is_ascii_digit())
        && (scope.ends_with(is_tail) || scope.starts_with("lts_"))
}

/// The qualified name alone. A vtable or typeinfo goes by its class.
pub fn stable_name(symbol: &Symbol) -> String {
    let name = &symbol.name;
    let scope = name
        .scope
        .iter()
        .map(|part| part.word.as_str())
        .filter(|word| !is_left_out(word));
    scope
        .chain([name.leaf.word.as_str()])
        .collect::<Vec<_>>()
        .join("::")
}

impl Baseline {
    pub const FILE_NAME: &str = "linkdoc-baseline.toml";

    pub fn read(path: &Path) -> Result<Self> {
        parse_toml(path, VERSION).with_context(|| format!("the baseline {}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        replace_file(
            path,
            format!("{PREAMBLE}{}", toml::to_string_pretty(self)?).as_bytes(),
        )
        .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn lists(&self, target: &Label, symbol: &Symbol) -> bool {
        self.entries.iter().any(|entry| {
            entry.target == target.to_string() && entry.symbols.contains(&stable_name(symbol))
        })
    }

    /// Replaces the entries that `is_renewed` accepts with these findings, and keeps those of targets that were not checked.
    pub fn renew<'a>(
        &mut self,
        findings: impl Iterator<Item = &'a Finding>,
        is_renewed: impl Fn(&str) -> bool,
    ) {
        let mut symbols = BTreeMap::<_, BTreeSet<_>>::new();
        for finding in findings {
            let key = (
                finding
                    .user
                    .as_ref()
                    .map(Label::to_string)
                    .unwrap_or_default(),
                finding
                    .providers
                    .first()
                    .map(|best| best.target.to_string()),
            );
            symbols.entry(key).or_default().extend(
                finding
                    .symbols
                    .iter()
                    .map(|blamed| stable_name(&blamed.symbol)),
            );
        }
        self.entries.retain(|entry| !is_renewed(&entry.target));
        self.entries.extend(
            symbols
                .into_iter()
                .map(|((target, provider), symbols)| Entry {
                    target,
                    provider,
                    symbols,
                }),
        );
        self.entries.sort();
    }

    /// Takes the known symbols out of a finding, and marks the entries that knew them. A new symbol over a known missing edge is known.
    pub(super) fn subtract(&self, finding: &mut Finding, applied: &mut BTreeSet<usize>) {
        let target = finding.user.as_ref().map(Label::to_string);
        let names: BTreeSet<_> = finding
            .symbols
            .iter()
            .map(|blamed| stable_name(&blamed.symbol))
            .collect();
        for (index, entry) in self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| Some(&entry.target) == target.as_ref())
        {
            let is_same_edge = finding
                .providers
                .first()
                .is_some_and(|best| Some(best.target.to_string()) == entry.provider);
            applied.extend((is_same_edge || !entry.symbols.is_disjoint(&names)).then_some(index));
            finding.symbols.retain(|blamed| {
                !is_same_edge && !entry.symbols.contains(&stable_name(&blamed.symbol))
            });
        }
    }

    pub(super) fn unapplied(&self, applied: &BTreeSet<usize>) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .enumerate()
            .filter(|(index, _)| !applied.contains(index))
            .map(|(_, entry)| entry)
    }
}
