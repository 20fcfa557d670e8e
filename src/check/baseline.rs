//! The findings that a repository has accepted for now.
//!
//! An entry is a checked target and its names. It holds no line, mangling or parameter type, which a compiler could
//! change, and no provider, which depends on what else was built.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::OptionalRule;
use super::settings::parse_toml;
use crate::diagnose::{Cause, Diagnosis, Finding};
use crate::failure::{Fault, FaultKind};
use crate::fix::replace_file;
use crate::label::Label;
use crate::symbol::Symbol;

const VERSION: u32 = 2;
const PREAMBLE: &str =
    "# Known findings of `linkdoc check`. Rewrite it with `linkdoc check --write-baseline`.\n";

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub target: String,
    /// 1 for an entry from a file of that version, until its target is checked again.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    /// Only version 1 has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub symbols: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub duplicates: BTreeSet<String>,
    /// For `shadowed-symbol` the names, and for any other rule the other targets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub also: BTreeMap<OptionalRule, BTreeSet<String>>,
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

fn qualified_name(symbol: &Symbol, is_left_out: fn(&str) -> bool) -> String {
    let scope = symbol.name.scope.iter().map(|part| part.word.as_str());
    let mut words: Vec<_> = scope.filter(|word| !is_left_out(word)).collect();
    words.push(&symbol.name.leaf.word);
    words.join("::")
}

/// The qualified name, less the namespaces by which the C++ libraries and Abseil mark a release. A vtable or typeinfo goes by its class.
///
/// Stored baselines hang on this rule, so it does not follow what the rest of linkdoc takes for a release.
pub fn stable_name(symbol: &Symbol) -> String {
    qualified_name(symbol, |scope| {
        let is_abseil = scope
            .strip_prefix("lts_20")
            .is_some_and(|date| date.starts_with(|letter: char| letter.is_ascii_digit()));
        is_abseil
            || matches!(
                scope,
                "__cxx11" | "__1" | "__2" | "__ndk1" | "__Cr" | "_V2" | "__fs"
            )
    })
}

/// The same by the rule of version 1, which also leaves out a scope such as `sha1`.
pub fn first_stable_name(symbol: &Symbol) -> String {
    qualified_name(symbol, |scope| {
        let is_tail = |letter: char| letter.is_ascii_digit() || letter == '_' || letter == 'b';
        !scope.starts_with(char::is_uppercase)
            && scope.contains(|letter: char| letter.is_ascii_digit())
            && (scope.ends_with(is_tail) || scope.starts_with("lts_"))
    })
}

/// What a finding of an optional rule goes by.
fn keys_of(finding: &Finding) -> Vec<String> {
    if finding.cause == Cause::ShadowedSymbol {
        finding
            .symbols
            .iter()
            .map(|blamed| stable_name(&blamed.symbol))
            .collect()
    } else {
        finding
            .providers
            .iter()
            .take(1)
            .map(|provider| provider.target.to_string())
            .collect()
    }
}

impl Entry {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.symbols
            .iter()
            .chain(&self.duplicates)
            .chain(self.also.values().flatten())
    }

    /// The same for a finding of an optional rule. Returns whether anything is left of it.
    fn subtract_optional(
        &self,
        rule: OptionalRule,
        finding: &mut Finding,
        unseen: &mut Self,
    ) -> bool {
        let Some(known) = self.also.get(&rule) else {
            return true;
        };
        let keys = keys_of(finding);
        unseen
            .also
            .entry(rule)
            .or_default()
            .retain(|key| !keys.contains(key));
        if finding.cause == Cause::ShadowedSymbol {
            finding
                .symbols
                .retain(|blamed| !known.contains(&stable_name(&blamed.symbol)));
        }
        keys.iter().any(|key| !known.contains(key))
    }

    fn is_first_version(&self) -> bool {
        self.version == Some(1)
    }

    fn name_of(&self, symbol: &Symbol) -> String {
        if self.is_first_version() {
            first_stable_name(symbol)
        } else {
            stable_name(symbol)
        }
    }

    fn names_mut(&mut self, are_duplicates: bool) -> &mut BTreeSet<String> {
        if are_duplicates {
            &mut self.duplicates
        } else {
            &mut self.symbols
        }
    }

    fn lists(&self, symbol: &Symbol, is_duplicate: bool) -> bool {
        let names = if is_duplicate {
            &self.duplicates
        } else {
            &self.symbols
        };
        names.contains(&self.name_of(symbol))
    }

    /// Takes the known symbols out of a finding, and out of `unseen`, which started as a copy of this entry.
    fn subtract(&self, finding: &mut Finding, unseen: &mut Self) {
        let is_duplicate = finding.cause == Cause::DuplicateSymbol;
        // In version 1, a new symbol over a known missing edge is known.
        let best = finding
            .providers
            .first()
            .map(|best| best.target.to_string());
        let is_same_edge = !is_duplicate && self.provider.is_some() && best == self.provider;
        finding.symbols.retain(|blamed| {
            let is_known = is_same_edge || self.lists(&blamed.symbol, is_duplicate);
            if is_known && self.is_first_version() {
                unseen.symbols.clear();
            } else if is_known {
                unseen
                    .names_mut(is_duplicate)
                    .remove(&self.name_of(&blamed.symbol));
            }
            !is_known
        });
    }
}

impl Baseline {
    pub const FILE_NAME: &str = "linkdoc-baseline.toml";

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| format!("the baseline {}", path.display()))
    }

    fn parse(path: &Path) -> Result<Self> {
        let mut file: Self = parse_toml(path, VERSION)?;
        for entry in &mut file.entries {
            ensure!(
                entry.version.is_none_or(|version| version == 1),
                "an entry's version can only be 1"
            );
            if file.version < VERSION {
                entry.version = Some(1);
            }
        }
        Ok(Self {
            version: VERSION,
            ..file
        })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = format!("{PREAMBLE}{}", toml::to_string_pretty(self)?);
        replace_file(path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn lists(&self, target: &Label, fault: &Fault) -> bool {
        let (target, symbol) = (target.to_string(), Symbol::new(&fault.name));
        let mut own = self.entries.iter().filter(|entry| entry.target == target);
        own.any(|entry| entry.lists(&symbol, fault.kind == FaultKind::Duplicate))
    }

    /// Replaces the entries that `is_renewed` accepts with these findings, and keeps those of targets that were not checked.
    /// What an optional rule found stays, unless `was_applied` accepts that too.
    pub(super) fn renew(
        &mut self,
        diagnosis: &Diagnosis,
        is_renewed: impl Fn(&str) -> bool,
        was_applied: impl Fn(&str, OptionalRule) -> bool,
    ) {
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| is_renewed(&entry.target))
        {
            (entry.symbols, entry.duplicates) = Default::default();
            entry
                .also
                .retain(|rule, _| !was_applied(&entry.target, *rule));
        }
        self.entries.retain(|entry| entry.names().next().is_some());
        let (old, kept): (Vec<_>, Vec<_>) =
            self.entries.drain(..).partition(Entry::is_first_version);
        let mut entries = BTreeMap::<_, Entry>::new();
        for entry in kept {
            let known = entries.entry(entry.target.clone()).or_default();
            known.symbols.extend(entry.symbols);
            known.duplicates.extend(entry.duplicates);
            for (rule, keys) in entry.also {
                known.also.entry(rule).or_default().extend(keys);
            }
        }
        for finding in diagnosis.findings() {
            for target in &finding.links {
                let entry = entries.entry(target.to_string()).or_default();
                if let Some(rule) = OptionalRule::of(finding.cause) {
                    entry.also.entry(rule).or_default().extend(keys_of(finding));
                    continue;
                }
                let names = finding
                    .symbols
                    .iter()
                    .map(|blamed| stable_name(&blamed.symbol));
                entry
                    .names_mut(finding.cause == Cause::DuplicateSymbol)
                    .extend(names);
            }
        }
        self.entries = old;
        self.entries.extend(
            entries
                .into_iter()
                .map(|(target, entry)| Entry { target, ..entry }),
        );
        self.entries.sort();
    }

    /// Takes what is known out of the findings. Returns the parts of entries that knew nothing.
    pub(super) fn subtract(&self, diagnosis: &mut Diagnosis) -> Vec<Entry> {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for (index, entry) in self.entries.iter().enumerate() {
            by_target
                .entry((entry.target.clone(), entry.is_first_version()))
                .or_default()
                .push(index);
        }
        let mut unseen = self.entries.clone();
        for link in &mut diagnosis.links {
            link.findings.retain_mut(|finding| {
                // Version 1 goes by the owner of the code, which may be a header's.
                let keys = [(&link.target, false), (&finding.user, true)]
                    .map(|(label, is_first)| Some((label.as_ref()?.to_string(), is_first)));
                let mut indexes = keys
                    .iter()
                    .flatten()
                    .filter_map(|key| by_target.get(key))
                    .flatten()
                    .copied();
                if let Some(rule) = OptionalRule::of(finding.cause) {
                    return indexes.all(|index| {
                        self.entries[index].subtract_optional(rule, finding, &mut unseen[index])
                    });
                }
                indexes.for_each(|index| self.entries[index].subtract(finding, &mut unseen[index]));
                !finding.symbols.is_empty()
            });
        }
        unseen
    }
}
