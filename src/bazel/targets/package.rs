//! The targets of one package.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::target::{Kind, Target, is_macro};
use crate::bazel::starlark::{BuildFile, Values};
use crate::label::Package;

#[derive(Debug)]
pub struct PackageTargets {
    pub file: Rc<BuildFile>,
    pub targets: BTreeMap<String, Rc<Target>>,
    /// Every target is listed: the file has no macro, or Bazel has expanded them.
    pub is_complete: bool,
    pub is_evaluated: bool,
}

impl PackageTargets {
    pub fn from_syntax(package: &Package, file: BuildFile) -> Self {
        let file = Rc::new(file);
        let defaults = file.calls.iter().find(|call| call.function == "package");
        let mut targets = BTreeMap::new();
        let mut is_complete = !file.is_partial;
        for (index, call) in file.calls.iter().enumerate() {
            let name = call.text("name");
            is_complete &=
                !is_macro(call) && (name.is_some() || !call.arguments.contains_key("name"));
            let Some(name) = name else { continue };
            let mut attributes: BTreeMap<_, _> = call
                .arguments
                .iter()
                .map(|(name, argument)| (name.clone(), argument.values.clone()))
                .collect();
            for attribute in ["visibility", "testonly"] {
                let default = defaults
                    .and_then(|package| package.arguments.get(&format!("default_{attribute}")));
                attributes.entry(attribute.to_owned()).or_insert_with(|| {
                    default.map_or_else(Values::default, |argument| argument.values.clone())
                });
            }
            let target = Target {
                label: package.target(name),
                kind: Kind::of(&call.function),
                attributes,
                file: file.clone(),
                call: Some(index),
                is_guess: is_macro(call) || call.has_splat,
            };
            targets.insert(name.to_owned(), Rc::new(target));
        }
        Self {
            file,
            targets,
            is_complete,
            is_evaluated: false,
        }
    }

    /// The macro calls that may have made a name, the likeliest first: macros add a suffix or a prefix to theirs.
    pub fn macros_for(&self, name: &str) -> Vec<&Rc<Target>> {
        let mut calls: Vec<_> = self
            .targets
            .iter()
            .filter(|(own, target)| target.is_guess && name.contains(own.as_str()))
            .collect();
        calls.sort_by_key(|(own, _)| {
            (
                !name.starts_with(own.as_str()),
                std::cmp::Reverse(own.len()),
            )
        });
        calls.into_iter().map(|(_, target)| target).collect()
    }
}
