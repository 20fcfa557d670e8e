//! What would make a build take another branch of a `select()`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Kind, Target, Targets};
use crate::bazel::bazelrc::{Setting, setting, settings};
use crate::bazel::starlark::Branch;
use crate::label::Label;

const MAX_ALIAS_STEPS: usize = 8;
const OPTION_ATTRIBUTES: [&str; 6] = [
    "copts",
    "cxxopts",
    "local_defines",
    "defines",
    "linkopts",
    "features",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    pub condition: Label,
    /// Whether the condition has to become true, as opposed to false.
    pub turn_on: bool,
    /// Flags that do so. Empty for a platform constraint, or a condition that is not a plain
    /// `config_setting`.
    pub flags: Vec<String>,
    /// The `.bazelrc` config that does so with the fewest other changes.
    pub config: Option<String>,
    /// Whether the known flags already select the branch.
    pub seems_taken: bool,
}

impl Targets<'_> {
    /// `owner` holds the `select()`, and `flags` are those of the failed build, as far as they are
    /// known.
    pub fn switch(&self, owner: &Label, branch: &Branch, flags: &[String]) -> Option<Switch> {
        let owner = self.get(owner)?;
        let given = settings(flags);
        let current = self.bazelrc().effective(&given);
        let turn_on = !branch.condition.ends_with(Branch::DEFAULT);
        let names = if turn_on {
            std::slice::from_ref(&branch.condition)
        } else {
            &branch.others
        };
        let conditions = names
            .iter()
            .filter_map(|name| self.label_in(&owner, name))
            .map(|condition| (self.requirements(&condition), condition));
        // Of the conditions that stand in front of a default, the one that is on is to blame.
        let (needs, condition) =
            conditions.min_by_key(|(needs, _)| (!holds(needs, &current), needs.is_empty()))?;

        let seems_taken = !needs.is_empty() && holds(&needs, &current) == turn_on;
        let mut configs = Vec::new();
        if !seems_taken && !needs.is_empty() {
            for name in self.bazelrc().config_names() {
                let with_config = [given.clone(), vec![setting("config", name)]].concat();
                let values = self.bazelrc().effective(&with_config);
                if holds(&needs, &values) == turn_on {
                    configs.push((name, values));
                }
            }
        }
        let config = configs
            .into_iter()
            .min_by_key(|(name, values)| (count_changes(&current, values), *name));
        let mut flags = Vec::new();
        if turn_on {
            for (name, value) in &needs {
                flags.push(format!("--{name}={value}"));
            }
        } else if let Some((name, value)) = needs.first() {
            let from_config = config.as_ref().and_then(|(_, values)| values.get(name));
            let other = from_config.map_or(opposite(value), String::as_str);
            flags.push(format!("--{name}={other}"));
        }
        Some(Switch {
            condition,
            turn_on,
            flags,
            config: config.map(|(name, _)| name.to_owned()),
            seems_taken,
        })
    }

    /// Where a target gets a compiler or linker option that holds `word`: its own attribute, or a
    /// `.bazelrc` line.
    pub fn where_set(&self, label: &Label, word: &str) -> Option<String> {
        if let Some(target) = self.get(label) {
            for attribute in OPTION_ATTRIBUTES {
                let mut texts = self.attribute(&target, attribute).texts();
                if let Some(text) = texts.find(|text| text.contains(word)) {
                    return Some(format!("{text} in the {attribute} of {label}"));
                }
            }
        }
        self.bazelrc_line(word)
    }

    pub fn bazelrc_line(&self, word: &str) -> Option<String> {
        self.bazelrc()
            .lines
            .iter()
            .rfind(|(_, line)| line.contains(word))
            .map(|(place, line)| format!("`{line}` at {place}"))
    }

    fn single_actual(&self, target: &Target) -> Option<Rc<Target>> {
        let actual = self.attribute(target, "actual").single()?;
        self.get(&self.label_in(target, actual)?)
    }

    fn requirements(&self, condition: &Label) -> Vec<Setting> {
        let chain = std::iter::successors(self.get(condition), |alias| self.single_actual(alias));
        let Some(target) = chain
            .take(MAX_ALIAS_STEPS)
            .find(|target| target.kind == Kind::ConfigSetting)
        else {
            return Vec::new();
        };
        let mut needs = Vec::new();
        for entry in self.attribute(&target, "define_values").texts() {
            needs.push(setting("define", entry));
        }
        for entry in self.attribute(&target, "values").texts() {
            if let Some((name, value)) = entry.split_once('=') {
                needs.push(setting(name, value));
            }
        }
        for entry in self.attribute(&target, "flag_values").texts() {
            if let Some((written, value)) = entry.split_once('=')
                && let Some(flag) = self.label_in(&target, written)
            {
                needs.push(setting(&flag.to_string(), value));
            }
        }
        needs
    }
}

fn holds(needs: &[Setting], values: &BTreeMap<String, String>) -> bool {
    !needs.is_empty()
        && needs
            .iter()
            .all(|(name, value)| values.get(name) == Some(value))
}

fn count_changes(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> usize {
    new.iter()
        .filter(|(name, value)| old.get(*name) != Some(value))
        .count()
}

fn opposite(value: &str) -> &'static str {
    match value {
        "true" => "false",
        "false" => "true",
        "1" => "0",
        "0" => "1",
        "opt" | "dbg" => "fastbuild",
        "fastbuild" => "opt",
        _ => "",
    }
}
