//! What is known of one build's options and platform, and which flags would take it down another branch.

use std::collections::BTreeSet;

use super::conditions::{processor_name, system_name};
use super::{Requirement, Targets};
use crate::bazel::bazelrc::{Bazelrc, Verb};
use crate::bazel::options::{Options, Setting, as_boolean, settings};
use crate::bazel::{Configuration, Invocation};
use crate::label::{Label, Package};

/// Options that choose what the build is for. No link is mended by building for something else.
const PLATFORM_OPTIONS: &str = "\
    android_cpu android_platforms apple_platform_type compiler cpu crosstool_top fat_apk_cpu host_cpu \
    host_platform ios_multi_cpus macos_cpus platforms";
/// Bazel itself picks the config with its host's name.
const HOSTS: [&str; 5] = ["freebsd", "linux", "macos", "openbsd", "windows"];

/// Flags that make a requirement hold.
#[derive(Clone, Debug)]
pub struct Switch {
    pub settings: Vec<Setting>,
    /// The config that makes these settings, with the fewest other changes.
    pub config: Option<String>,
    /// The known flags and the defaults have them already, so no config is needed.
    pub is_usual: bool,
}

pub struct Setup<'a> {
    targets: &'a Targets<'a>,
    /// Where the build read other rc files than the workspace's.
    own_rc: Option<Bazelrc>,
    /// The command whose configs may be advised.
    verb: Verb,
    options: Options,
    /// All of the build's flags are known.
    is_complete: bool,
    /// Bazel gives a tool a mode and compiler options of its own.
    is_for_tool: bool,
    /// Options whose value the build's outputs show.
    shown: BTreeSet<String>,
    /// What else its outputs show to hold, or not to.
    seen: Vec<(Requirement, bool)>,
    system: Option<String>,
    processor: Option<String>,
    /// The platform's constraint values, unless it could not be read.
    constraints: Option<Vec<Label>>,
}

impl<'a> Setup<'a> {
    /// `verb` is a guess, for a build that is not on record. `system` is what the linker suggests, for a configuration whose name does not tell.
    pub fn new(
        targets: &'a Targets<'a>,
        flags: &[String],
        invocation: Option<&Invocation>,
        verb: Verb,
        configuration: Option<&Configuration>,
        system: Option<&str>,
    ) -> Self {
        let workspace = targets.workspace;
        let own_rc = invocation
            .zip(workspace.root.as_ref())
            .map(|(invocation, root)| Bazelrc::read(root, &invocation.rc_files, &workspace.gaps));
        let cpu = configuration.and_then(Configuration::cpu);
        let (named_system, processor) = cpu.map_or((None, None), platform_of);
        let system = named_system.or(system);
        let verb = invocation.map_or(verb, Invocation::verb);
        let options = own_rc.as_ref().unwrap_or(&workspace.bazelrc).options(
            verb,
            system.unwrap_or(std::env::consts::OS),
            &settings(flags),
        );
        let is_transitioned = configuration.is_some_and(Configuration::is_transitioned);
        let mut setup = Self {
            targets,
            own_rc,
            verb: invocation.map_or(Verb::Build, Invocation::verb),
            options,
            is_complete: (invocation.is_some() || (!flags.is_empty() && verb == Verb::Build))
                && !is_transitioned,
            is_for_tool: configuration.is_some_and(Configuration::is_exec),
            shown: BTreeSet::new(),
            seen: Vec::new(),
            system: system.map(str::to_owned),
            processor: processor.map(str::to_owned),
            constraints: Some(Vec::new()),
        };
        for (name, value) in [
            ("cpu", cpu),
            (
                "compilation_mode",
                configuration.and_then(Configuration::mode),
            ),
        ] {
            if let Some(value) = value {
                setup.show(Setting::new(name, value));
            }
        }
        if let Some(text) = setup
            .options
            .last("platforms")
            .or(setup.options.last("host_platform"))
        {
            setup.take_platform(workspace.label(text, &Package::default()));
        }
        setup
    }

    pub fn system(&self) -> Option<&str> {
        self.system.as_deref()
    }

    pub fn processor(&self) -> Option<&str> {
        self.processor.as_deref()
    }

    /// Whether a flag asks for another platform than the host's.
    pub fn names_other_platform(&self) -> bool {
        self.options
            .last("platforms")
            .is_some_and(|text| !text.ends_with("host"))
    }

    /// Whether the rc files or the known flags turn a boolean option on.
    pub fn has_option(&self, name: &str) -> bool {
        self.options.is_on(name) == Some(true)
    }

    fn show(&mut self, setting: Setting) {
        self.shown.insert(setting.name.clone());
        self.options.push(setting);
    }

    /// The name of a configuration's folder says nothing of a platform that a flag chose.
    fn take_platform(&mut self, mut next: Option<Label>) {
        const MAX_PARENTS: usize = 16;
        (self.system, self.processor, self.constraints) = (None, None, None);
        let mut constraints = Vec::new();
        for _ in 0..MAX_PARENTS {
            let Some(platform) = next.and_then(|label| self.targets.get(&label)) else {
                return;
            };
            for (value, _) in self.targets.labels(&platform, "constraint_values") {
                match self.targets.condition(&value) {
                    Requirement::System(name) => self.system = self.system.take().or(Some(name)),
                    Requirement::Processor(name) => {
                        self.processor = self.processor.take().or(Some(name))
                    }
                    _ => constraints.push(value),
                }
            }
            let mut parents = ["parents", "actual"]
                .into_iter()
                .flat_map(|name| self.targets.labels(&platform, name));
            next = parents.next().map(|(label, _)| label);
            if next.is_none() {
                if platform.attribute("constraint_values").is_plain() {
                    self.constraints = Some(constraints);
                }
                return;
            }
        }
    }

    /// Records that the build is seen to have met a requirement, or not to have.
    pub fn observe(&mut self, requirement: &Requirement, truth: bool) {
        match (requirement, truth) {
            (Requirement::Not(inner), _) => self.observe(inner, !truth),
            (Requirement::All(parts), true) | (Requirement::Any(parts), false) => {
                for part in parts {
                    self.observe(part, truth);
                }
            }
            (Requirement::All(parts) | Requirement::Any(parts), _) if parts.len() == 1 => {
                self.observe(&parts[0], truth)
            }
            (Requirement::Option { wanted, .. }, true) => self.show(wanted.clone()),
            (Requirement::Option { wanted, default }, false) => {
                if self.holds(requirement) != Some(false)
                    && let Some(other) = other_value(wanted, default.as_deref())
                {
                    self.options.push(other);
                }
                self.seen.push((requirement.clone(), false));
            }
            _ => self.seen.push((requirement.clone(), truth)),
        }
    }

    /// By the flags that are known and the defaults of the rest.
    pub fn holds(&self, requirement: &Requirement) -> Option<bool> {
        self.judge(requirement, Some(&self.options))
    }

    /// Whatever flags nobody told of.
    pub fn surely_holds(&self, requirement: &Requirement) -> bool {
        self.judge(requirement, None) == Some(true)
    }

    pub fn surely_fails(&self, requirement: &Requirement) -> bool {
        self.judge(requirement, None) == Some(false)
    }

    /// With no `options`, only those count that the build is known to have had.
    fn judge(&self, requirement: &Requirement, options: Option<&Options>) -> Option<bool> {
        if let (Requirement::Option { wanted, default }, Some(options)) = (requirement, options) {
            return self.has(options, wanted, default.as_deref());
        }
        if let Some((_, truth)) = self.seen.iter().find(|(seen, _)| seen == requirement) {
            return Some(*truth);
        }
        match requirement {
            Requirement::Option { wanted, default }
                if self.is_complete || self.shown.contains(&wanted.name) =>
            {
                self.has(&self.options, wanted, default.as_deref())
            }
            Requirement::System(name) => Some(self.system.as_ref()? == name),
            Requirement::Processor(name) => Some(self.processor.as_ref()? == name),
            Requirement::Constraint { value, is_default }
                if options.is_some() || self.is_complete =>
            {
                let listed = self.constraints.as_ref()?;
                if *is_default && !listed.is_empty() && !listed.contains(value) {
                    None
                } else {
                    Some(*is_default || listed.contains(value))
                }
            }
            Requirement::Not(inner) => Some(!self.judge(inner, options)?),
            Requirement::All(parts) => Some(!self.any_is(false, parts, options)?),
            Requirement::Any(parts) => self.any_is(true, parts, options),
            _ => None,
        }
    }

    fn any_is(
        &self,
        truth: bool,
        parts: &[Requirement],
        options: Option<&Options>,
    ) -> Option<bool> {
        let mut so_far = Some(false);
        for part in parts {
            match self.judge(part, options) {
                Some(own) if own == truth => return Some(true),
                Some(_) => {}
                None => so_far = None,
            }
        }
        so_far
    }

    fn has(&self, options: &Options, wanted: &Setting, default: Option<&str>) -> Option<bool> {
        let mut given = options
            .all()
            .iter()
            .rev()
            .filter(|own| self.is_same_option(&own.name, &wanted.name));
        if wanted.is_repeated() {
            return Some(given.any(|own| own.value == wanted.value));
        }
        Some(wanted.has_value(
            given.next().map(|own| own.value.as_str()).or(default)?,
            default,
        ))
    }

    /// A flag of the main repository may be given under that repository's name.
    fn is_same_option(&self, given: &str, wanted: &str) -> bool {
        given == wanted
            || (given.starts_with('@')
                && self
                    .targets
                    .workspace
                    .label(given, &Package::default())
                    .is_some_and(|flag| flag.to_string() == wanted))
    }

    /// Whether it holds, or flags could make it.
    pub fn is_within_reach(&self, requirement: &Requirement) -> bool {
        self.settings_for(requirement, &self.options).is_some()
    }

    /// `None` if no flag would surely do it, or none is needed. `clashes` must not come to hold.
    pub fn switch(&self, requirement: &Requirement, clashes: &[Requirement]) -> Option<Switch> {
        let mut current = self.options.clone();
        let is_usual = self.holds(requirement) == Some(true);
        if is_usual {
            // The defaults meet it and the build did not, so a flag that nobody told of was given.
            if self.surely_holds(requirement) {
                return None;
            }
            current = self.with(&self.settings_to(requirement, false, &current)?, &current);
        }
        let brings_clash = |changes: &[Setting]| {
            let options = self.with(changes, &current);
            clashes.iter().any(|clash| {
                self.judge(clash, Some(&options)) == Some(true)
                    && self.judge(clash, Some(&current)) != Some(true)
            })
        };
        let bare = self.settings_for(requirement, &current)?;
        let rc = self
            .own_rc
            .as_ref()
            .unwrap_or(&self.targets.workspace.bazelrc);
        let mut configs = Vec::new();
        let mut names = rc.config_names(self.verb);
        names.retain(|name| !is_usual && !HOSTS.contains(name));
        for name in names {
            let mut changes = rc.config(name, self.verb);
            // A config's later word may take back an earlier one.
            let does_it = self.judge(requirement, Some(&self.with(&changes, &current)))
                == Some(true)
                && !brings_clash(&changes);
            changes.retain(|change| {
                change.name != "config" && current.last(&change.name) != Some(&change.value)
            });
            if does_it && !changes.iter().any(chooses_platform) {
                configs.push((changes.len(), name, changes));
            }
        }
        let Some((_, name, changes)) = configs.into_iter().min() else {
            return (!brings_clash(&bare)).then_some(Switch {
                settings: bare,
                config: None,
                is_usual,
            });
        };
        Some(Switch {
            settings: self.deciding(changes, requirement, &current),
            config: Some(name.to_owned()),
            is_usual,
        })
    }

    /// Those of a config's changes that a requirement cannot do without.
    fn deciding(
        &self,
        mut changes: Vec<Setting>,
        requirement: &Requirement,
        options: &Options,
    ) -> Vec<Setting> {
        for position in (0..changes.len()).rev() {
            let change = changes.remove(position);
            if self.judge(requirement, Some(&self.with(&changes, options))) != Some(true) {
                changes.insert(position, change);
            }
        }
        changes.sort();
        changes
    }

    fn with(&self, settings: &[Setting], options: &Options) -> Options {
        let mut options = options.clone();
        for setting in settings {
            options.push(setting.clone());
        }
        options
    }

    fn settings_for(&self, requirement: &Requirement, options: &Options) -> Option<Vec<Setting>> {
        let mut settings = self.settings_to(requirement, true, options)?;
        settings.sort();
        settings.dedup();
        // Two parts may want different values of one option.
        if settings.is_empty()
            || self.judge(requirement, Some(&self.with(&settings, options))) == Some(true)
        {
            Some(settings)
        } else {
            None
        }
    }

    fn settings_to(
        &self,
        requirement: &Requirement,
        truth: bool,
        options: &Options,
    ) -> Option<Vec<Setting>> {
        if self.judge(requirement, Some(options)) == Some(truth) {
            return Some(Vec::new());
        }
        match (requirement, truth) {
            (Requirement::Not(inner), _) => self.settings_to(inner, !truth, options),
            (Requirement::All(parts), true) | (Requirement::Any(parts), false) => {
                let mut all = Vec::new();
                for part in parts {
                    all.extend(self.settings_to(part, truth, options)?);
                }
                Some(all)
            }
            (Requirement::All(parts) | Requirement::Any(parts), _) => parts
                .iter()
                .filter_map(|part| self.settings_to(part, truth, options))
                .min_by_key(Vec::len),
            (Requirement::Option { wanted, .. }, _) if chooses_platform(wanted) => None,
            (Requirement::Option { wanted, .. }, _)
                if self.is_for_tool && is_reset_for_tools(wanted) =>
            {
                None
            }
            (Requirement::Option { wanted, .. }, true) => Some(vec![wanted.clone()]),
            (Requirement::Option { wanted, default }, false) => {
                Some(vec![other_value(wanted, default.as_deref())?])
            }
            _ => None,
        }
    }
}

pub(super) fn chooses_platform(setting: &Setting) -> bool {
    PLATFORM_OPTIONS
        .split_whitespace()
        .any(|name| name == setting.name)
}

fn is_reset_for_tools(setting: &Setting) -> bool {
    setting.is_repeated() || setting.name == "compilation_mode"
}

/// The option with a value that Bazel accepts and that is not this one.
fn other_value(setting: &Setting, default: Option<&str>) -> Option<Setting> {
    let is_number = setting.value.len() == 1;
    let value = match as_boolean(&setting.value) {
        _ if setting.is_repeated() => return None,
        _ if setting.is_text(default) && !setting.is_define() => {
            default.filter(|default| *default != setting.value)?
        }
        Some(true) => {
            if is_number {
                "0"
            } else {
                "false"
            }
        }
        Some(false) => {
            if is_number {
                "1"
            } else {
                "true"
            }
        }
        None if setting.is_define() => "",
        None if setting.value == "fastbuild" => "opt",
        None => default.filter(|default| !default.is_empty() && *default != setting.value)?,
    };
    Some(Setting {
        name: setting.name.clone(),
        value: value.to_owned(),
    })
}

/// The system and the processor behind a value of `--cpu`, such as `k8` or `darwin_arm64`.
fn platform_of(cpu: &str) -> (Option<&str>, Option<&str>) {
    match cpu.split_once('_') {
        _ if matches!(cpu, "k8" | "aarch64") => (Some("linux"), Some(processor_name(cpu))),
        _ if cpu == "darwin" => (Some("macos"), Some("x86_64")),
        Some((system @ ("darwin" | "ios"), processor)) => {
            (Some(system_name(system)), Some(processor_name(processor)))
        }
        Some((processor, "windows")) => (Some("windows"), Some(processor_name(processor))),
        _ => (None, None),
    }
}
