//! What would make a build take another branch of a `select()`.

use std::collections::BTreeMap;

use super::{Kind, Targets};
use crate::bazel::bazelrc::{Setting, setting, settings};
use crate::bazel::starlark::Branch;
use crate::label::Label;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    pub condition: Label,
    /// Whether the condition has to become true, as opposed to false.
    pub turn_on: bool,
    /// Flags that do so. Empty for a platform constraint, or a condition that is not a plain `config_setting`.
    pub flags: Vec<String>,
    /// The `.bazelrc` config that does so with the fewest other changes.
    pub config: Option<String>,
    /// Whether the known flags already select the branch.
    pub seems_taken: bool,
}

impl Targets<'_> {
    /// `owner` holds the `select()`, and `flags` are those of the failed build, as far as they are known.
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
        let holds = |needs: &[Setting], values: &BTreeMap<String, String>| {
            !needs.is_empty()
                && needs
                    .iter()
                    .all(|(name, value)| values.get(name) == Some(value))
        };
        // Of the conditions that stand in front of a default, the one that is on is to blame.
        let (needs, condition) =
            conditions.min_by_key(|(needs, _)| (!holds(needs, &current), needs.is_empty()))?;

        let outcome = |config: &str| {
            self.bazelrc()
                .effective(&[given.clone(), vec![setting("config", config)]].concat())
        };
        let seems_taken = !needs.is_empty() && holds(&needs, &current) == turn_on;
        let configs = self
            .bazelrc()
            .config_names()
            .map(|name| (name, outcome(name)))
            .filter(|(_, values)| {
                !seems_taken && !needs.is_empty() && holds(&needs, values) == turn_on
            });
        let config = configs.min_by_key(|(name, values)| {
            (
                values
                    .iter()
                    .filter(|(name, value)| current.get(*name) != Some(value))
                    .count(),
                *name,
            )
        });
        let flag = |(name, value): &Setting| {
            let from_config = config
                .as_ref()
                .and_then(|(_, values)| values.get(name))
                .map(String::as_str);
            format!(
                "--{name}={}",
                if turn_on {
                    value
                } else {
                    from_config.unwrap_or(opposite(value))
                }
            )
        };
        let flags = needs
            .iter()
            .take(if turn_on { needs.len() } else { 1 })
            .map(flag)
            .collect();
        Some(Switch {
            condition,
            turn_on,
            flags,
            config: config.map(|(name, _)| name.to_owned()),
            seems_taken,
        })
    }

    /// Where a target gets a compiler or linker option that holds `word`: its own attribute, or a `.bazelrc` line.
    pub fn where_set(&self, label: &Label, word: &str) -> Option<String> {
        let target = self.get(label);
        let attributes = [
            "copts",
            "cxxopts",
            "local_defines",
            "defines",
            "linkopts",
            "features",
        ]
        .into_iter();
        let mut own = attributes.filter_map(|name| {
            Some((
                name,
                self.attribute(target.as_ref()?, name)
                    .texts()
                    .find(|text| text.contains(word))?,
            ))
        });
        own.next()
            .map(|(attribute, text)| format!("{text} in the {attribute} of {label}"))
            .or_else(|| self.bazelrc_line(word))
    }

    pub fn bazelrc_line(&self, word: &str) -> Option<String> {
        self.bazelrc()
            .lines
            .iter()
            .rfind(|(_, line)| line.contains(word))
            .map(|(place, line)| format!("`{line}` at {place}"))
    }

    fn requirements(&self, condition: &Label) -> Vec<Setting> {
        let follow = |target: &std::rc::Rc<super::Target>| {
            self.get(&self.label_in(target, self.attribute(target, "actual").single()?)?)
        };
        let Some(target) = std::iter::successors(self.get(condition), follow)
            .take(8)
            .find(|target| target.kind == Kind::ConfigSetting)
        else {
            return Vec::new();
        };
        let pairs = |attribute| {
            self.attribute(&target, attribute)
                .texts()
                .filter_map(|entry| entry.split_once('='))
        };
        let defines = self
            .attribute(&target, "define_values")
            .texts()
            .map(|entry| setting("define", entry));
        let flags = pairs("flag_values").filter_map(|(label, value)| {
            Some(setting(&self.label_in(&target, label)?.to_string(), value))
        });
        defines
            .chain(pairs("values").map(|(name, value)| setting(name, value)))
            .chain(flags)
            .collect()
    }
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
