//! What a `select()`'s branch asks of a build.

use std::sync::Arc;

use foldhash::HashSet;

use super::setup::chooses_platform;
use super::{Target, Targets};
use crate::bazel::options::{Setting, as_boolean};
use crate::bazel::starlark::{ArgumentPlace, Branch, Condition, Guard, Kind};
use crate::label::{Label, Package};

/// Aliases and groups can name each other without end.
const MAX_LOOKUPS: usize = 500;
const WINDOWS_COMPILERS: [&str; 4] = ["clang-cl", "mingw-gcc", "msvc-cl", "msys-gcc"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// An option has this value. `default` is the one that it has when not given, if that is known.
    Option {
        wanted: Setting,
        default: Option<String>,
    },
    System(String),
    Processor(String),
    /// The platform has one of the project's own constraint values.
    Constraint {
        value: Label,
        is_default: bool,
    },
    /// A condition that could not be read.
    Unread(Label),
    /// A function that could not be read passes an argument on.
    Passed {
        function: Arc<str>,
        argument: ArgumentPlace,
        inputs: u64,
    },
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// What a platform is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    System,
    Processor,
}

impl Requirement {
    /// Whether all builds that meet it have one system, or one processor.
    pub fn settles(&self, axis: Axis) -> bool {
        self.value_of(axis).is_some()
    }

    /// `--cpu` and its like name a system too.
    pub fn tests_system(&self) -> bool {
        match self {
            Self::System(_) => true,
            Self::Option { wanted, .. } => chooses_platform(wanted),
            Self::Not(inner) => inner.tests_system(),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::tests_system),
            _ => false,
        }
    }

    /// Whether builds for one platform may differ in it.
    pub fn tests_flag(&self) -> bool {
        match self {
            Self::Option { wanted, .. } => !chooses_platform(wanted),
            Self::Not(inner) => inner.tests_flag(),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::tests_flag),
            Self::System(_) | Self::Processor(_) => false,
            Self::Unread(label) => &*label.name != "compiler",
            Self::Constraint { .. } | Self::Passed { .. } => true,
        }
    }

    pub fn value_of(&self, axis: Axis) -> Option<&str> {
        self.sole(axis, true)
    }

    fn sole(&self, axis: Axis, truth: bool) -> Option<&str> {
        match (self, truth) {
            (Self::System(name), true) if axis == Axis::System => Some(name),
            (Self::Processor(name), true) if axis == Axis::Processor => Some(name),
            (Self::Option { wanted, .. }, true)
                if wanted.name == "cpu" && axis == Axis::Processor =>
            {
                Some(&wanted.value)
            }
            (Self::Not(inner), _) => inner.sole(axis, !truth),
            (Self::All(parts), true) | (Self::Any(parts), false) => {
                parts.iter().find_map(|part| part.sole(axis, truth))
            }
            (Self::All(parts) | Self::Any(parts), _) => {
                let mut each = parts.iter().map(|part| part.sole(axis, truth));
                let first = each.next()??;
                each.all(|other| other == Some(first)).then_some(first)
            }
            _ => None,
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::All(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// Of two conditions that hold, Bazel takes the one that asks for all that the other does, and more.
    ///
    /// A `constraint_value` that is a key itself counts as asking for nothing.
    pub fn specialises(&self, other: &Self) -> bool {
        if let (Self::All(_), Self::System(_) | Self::Processor(_) | Self::Constraint { .. }) =
            (self, other)
        {
            return true;
        }
        self.parts().len() > other.parts().len()
            && other.parts().iter().all(|part| self.parts().contains(part))
    }
}

impl Targets<'_> {
    /// `package` is where the guard stands.
    pub fn requirement(&self, package: &Package, guard: &Guard) -> Requirement {
        ConditionReader {
            targets: self,
            lookups: 0,
        }
        .guard(package, guard)
    }

    /// For a value that is there if all the conditions of any one way hold.
    pub fn requirement_of_ways(&self, package: &Package, ways: &[Vec<Condition>]) -> Requirement {
        let read = |condition| self.layer_requirement(package, condition);
        let each = ways
            .iter()
            .map(|way| Requirement::All(way.iter().map(read).collect()));
        Requirement::Any(each.collect())
    }

    /// Whether it is an arm that Bazel passes over where a more specific one holds too.
    pub fn may_be_overridden(&self, package: &Package, condition: &Condition) -> bool {
        matches!(condition, Condition::Branch(branch)
            if branch.others().any(|other| self.specialises(package, other, branch.condition())))
    }

    /// Whether no build has both a guard and one of these ways, all as one package writes them.
    pub fn are_exclusive(&self, package: &Package, ways: &[Vec<Condition>], guard: &Guard) -> bool {
        // A `select()` that lacks the more specific of two keys takes the other's arm for it.
        let overlap = |own: &Condition, other: &Condition| match (own, other) {
            (Condition::Branch(own), Condition::Branch(other)) => {
                [(own, other), (other, own)].iter().any(|(narrow, wide)| {
                    wide.others().all(|key| key != narrow.condition())
                        && self.specialises(package, narrow.condition(), wide.condition())
                })
            }
            _ => false,
        };
        let is_excluded = |own: &Condition| {
            let mut others = guard.layers().map(|layer| &layer.condition);
            others.any(|other| own.is_other_arm(other) && !overlap(own, other))
        };
        ways.iter().all(|way| way.iter().any(is_excluded))
    }

    /// For two keys of a `select()`.
    fn specialises(&self, package: &Package, narrow: &str, wide: &str) -> bool {
        let read = |key: &str| {
            let label = self.workspace.label(key, package)?;
            (!key.ends_with(Branch::DEFAULT)).then(|| self.condition(&label))
        };
        let both = read(narrow).zip(read(wide));
        both.is_some_and(|(narrow, wide)| narrow.specialises(&wide))
    }

    /// For a `config_setting`, or whatever else can be a `select()`'s key.
    pub fn condition(&self, label: &Label) -> Requirement {
        ConditionReader {
            targets: self,
            lookups: 0,
        }
        .condition(label)
    }

    /// The conditions of a guard's other arms that must not hold with its own, since Bazel could then choose neither.
    pub fn clashing(&self, package: &Package, guard: &Guard) -> Vec<Requirement> {
        let mut reader = ConditionReader {
            targets: self,
            lookups: 0,
        };
        let mut clashing = Vec::new();
        for branch in guard
            .layers()
            .filter_map(Guard::branch)
            .filter(|branch| !branch.is_default())
        {
            let own = reader.written(package, branch.condition());
            clashing.extend(
                branch
                    .others()
                    .map(|text| reader.written(package, text))
                    .filter(|other| !own.specialises(other)),
            );
        }
        clashing
    }

    /// For each `select()` of a target, the builds in which Bazel could choose none of its arms.
    pub fn ambiguities(&self, owner: &Label) -> Vec<Requirement> {
        let Some(target) = self.get(owner) else {
            return Vec::new();
        };
        let attributes = target.declaration.attributes.values();
        let items = attributes.flat_map(|values| &values.items);
        let guards = items.flat_map(|item| &item.guard);
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        for guard in guards.filter(|guard| seen.insert(&guard.condition)) {
            let others = Requirement::Any(self.clashing(&owner.package, guard));
            found.push(Requirement::All(vec![
                self.requirement(&owner.package, guard),
                others,
            ]));
        }
        for keys in target.demands() {
            let labels = keys.iter().filter_map(|key| self.label_in(&target, key));
            let arms = labels.map(|label| self.condition(&label)).collect();
            found.push(Requirement::Not(Box::new(Requirement::Any(arms))));
        }
        found
    }

    /// For one of a guard's layers.
    pub fn layer_requirement(&self, package: &Package, condition: &Condition) -> Requirement {
        ConditionReader {
            targets: self,
            lookups: 0,
        }
        .layer(package, condition)
    }
}

struct ConditionReader<'a> {
    targets: &'a Targets<'a>,
    lookups: usize,
}

impl ConditionReader<'_> {
    fn guard(&mut self, package: &Package, guard: &Guard) -> Requirement {
        Requirement::All(
            guard
                .layers()
                .map(|layer| self.layer(package, &layer.condition))
                .collect(),
        )
    }

    fn layer(&mut self, package: &Package, condition: &Condition) -> Requirement {
        match condition {
            Condition::Branch(branch) => self.branch(package, branch),
            Condition::Flag {
                flag,
                value,
                is_default,
            } => Requirement::Option {
                wanted: Setting::new(&flag.to_string(), &value.to_string()),
                default: Some(if *is_default {
                    value.to_string()
                } else {
                    String::new()
                }),
            },
            Condition::Function {
                name,
                argument,
                inputs,
            } => Requirement::Passed {
                function: name.clone(),
                argument: argument.clone(),
                inputs: *inputs,
            },
        }
    }

    fn branch(&mut self, package: &Package, branch: &Branch) -> Requirement {
        let mut rivals: Vec<_> = branch
            .others()
            .map(|text| self.written(package, text))
            .collect();
        if branch.is_default() {
            return Requirement::Not(Box::new(Requirement::Any(rivals)));
        }
        let own = self.written(package, branch.condition());
        rivals.retain(|rival| rival.specialises(&own));
        if rivals.is_empty() {
            return own;
        }
        Requirement::All(vec![
            own,
            Requirement::Not(Box::new(Requirement::Any(rivals))),
        ])
    }

    fn written(&mut self, package: &Package, text: &str) -> Requirement {
        match self.targets.workspace.label(text, package) {
            Some(label) => self.condition(&label),
            None => Requirement::Unread(package.target(text)),
        }
    }

    fn condition(&mut self, label: &Label) -> Requirement {
        self.lookups += 1;
        if let Some(requirement) = self.of_platform(label) {
            return requirement;
        }
        let mut read = None;
        if self.lookups <= MAX_LOOKUPS
            && let Some(target) = self.targets.get(label)
        {
            read = match target.kind {
                Kind::ConfigSetting => self.config_setting(&target),
                Kind::ConfigGroup => self.group(&target),
                Kind::Alias => self.alias(&target),
                _ => self.constraint(&target),
            };
        }
        read.unwrap_or_else(|| Requirement::Unread(label.clone()))
    }

    /// Bazel's own names for systems and processors mean the same whether or not they are on disk.
    fn of_platform(&self, label: &Label) -> Option<Requirement> {
        let module = self
            .targets
            .workspace
            .repositories
            .module_name(&label.package.repository);
        match (module, &*label.package.path) {
            ("platforms", "os") => Some(Requirement::System(system_name(&label.name).to_owned())),
            ("platforms", "cpu") => Some(Requirement::Processor(
                processor_name(&label.name).to_owned(),
            )),
            ("bazel_tools", "src/conditions") => {
                let (system, processor) = label.name.split_once('_').unwrap_or((&label.name, ""));
                if !matches!(
                    system,
                    "darwin" | "freebsd" | "linux" | "openbsd" | "windows"
                ) {
                    return None;
                }
                let mut parts = vec![Requirement::System(system_name(system).to_owned())];
                if !matches!(processor, "" | "msvc") {
                    parts.push(Requirement::Processor(processor_name(processor).to_owned()));
                }
                Some(Requirement::All(parts))
            }
            _ => None,
        }
    }

    fn config_setting(&mut self, target: &Target) -> Option<Requirement> {
        let attributes = [
            "values",
            "define_values",
            "flag_values",
            "constraint_values",
        ]
        .map(|name| target.attribute(name));
        if attributes.iter().any(|values| !values.is_plain()) {
            return None;
        }
        let [values, defines, flags, constraints] = attributes;
        let mut parts = Vec::new();
        for (name, value) in values.texts().filter_map(|entry| entry.split_once('=')) {
            parts.push(native_option(Setting::new(name, value)));
        }
        for entry in defines.texts() {
            parts.push(native_option(Setting::new("define", entry)));
        }
        for (flag, value) in flags.texts().filter_map(|entry| entry.split_once('=')) {
            parts.push(self.starlark_flag(&self.targets.label_in(target, flag)?, value));
        }
        for text in constraints.texts() {
            parts.push(self.written(&target.label.package, text));
        }
        Some(Requirement::All(parts))
    }

    fn starlark_flag(&self, flag: &Label, value: &str) -> Requirement {
        let target = self.targets.get(flag);
        let default = target
            .as_ref()
            .and_then(|target| target.attribute("build_setting_default").single());
        // The toolchain gives the compiler's name, and only a transition can change a `*_setting`.
        let is_fixed = &*flag.name == "compiler"
            || target.as_ref().is_some_and(|target| {
                default.is_none() || target.declaration.rule.name.ends_with("_setting")
            });
        if &*flag.name == "compiler" && WINDOWS_COMPILERS.contains(&value) {
            let system = Requirement::System("windows".into());
            return Requirement::All(vec![system, Requirement::Unread(flag.clone())]);
        }
        if is_fixed {
            return Requirement::Unread(flag.clone());
        }
        Requirement::Option {
            wanted: Setting::new(&flag.to_string(), value),
            default: default.map(str::to_owned),
        }
    }

    fn group(&mut self, target: &Target) -> Option<Requirement> {
        let (all, any) = (target.attribute("match_all"), target.attribute("match_any"));
        if !all.is_plain() || !any.is_plain() {
            return None;
        }
        let members = all
            .texts()
            .chain(any.texts())
            .map(|text| self.written(&target.label.package, text))
            .collect();
        // Bazel ranks a group as one of its members, so it must not pass for a setting that asks for all.
        Some(if any.items.is_empty() {
            Requirement::Any(vec![Requirement::All(members)])
        } else {
            Requirement::Any(members)
        })
    }

    /// skylib builds its groups of aliases that choose by a `select()`.
    fn alias(&mut self, target: &Target) -> Option<Requirement> {
        let (package, actual) = (&target.label.package, target.attribute("actual"));
        if let Some(text) = actual.single() {
            return Some(self.written(package, text));
        }
        if actual.is_open {
            return None;
        }
        let mut ways = Vec::new();
        for item in &actual.items {
            let guard = self.guard(package, item.guard.as_ref()?);
            ways.push(Requirement::All(vec![
                guard,
                self.written(package, &item.text),
            ]));
        }
        Some(Requirement::Any(ways))
    }

    fn constraint(&self, target: &Target) -> Option<Requirement> {
        let setting = self
            .targets
            .label_in(target, target.attribute("constraint_setting").single()?)?;
        let mut is_default = false;
        if let Some(setting) = self.targets.get(&setting) {
            is_default = self
                .targets
                .labels(&setting, "default_constraint_value")
                .iter()
                .any(|(value, _)| *value == target.label);
        }
        Some(Requirement::Constraint {
            value: target.label.clone(),
            is_default,
        })
    }
}

/// A condition rarely names the value that an option has anyway, unless that is one of a few.
fn native_option(wanted: Setting) -> Requirement {
    let may_be_default = as_boolean(&wanted.value).is_some()
        || matches!(wanted.value.as_str(), "" | "auto" | "default" | "sometimes");
    let default = match wanted.name.as_str() {
        "compilation_mode" => Some("fastbuild".to_owned()),
        "cpu" => None,
        _ if may_be_default && !wanted.is_define() => None,
        _ => Some(String::new()),
    };
    Requirement::Option { wanted, default }
}

pub fn system_name(name: &str) -> &str {
    match name {
        "darwin" | "osx" => "macos",
        _ => name,
    }
}

pub fn processor_name(name: &str) -> &str {
    match name {
        "arm64" => "aarch64",
        "k8" | "x64" => "x86_64",
        _ => name,
    }
}
