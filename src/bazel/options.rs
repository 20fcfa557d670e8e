//! Bazel's options, as a command line or an rc file gives them.

use crate::label::Label;

/// Options whose value people often give as the next word.
const WITH_VALUES: &str = "\
    action_env build_event_json_file compilation_mode compiler config conlyopt copt cpu crosstool_top cxxopt define \
    deleted_packages dynamic_mode features flag_alias host_platform jobs linkopt output_base output_user_root \
    override_module override_repository platforms remote_download_outputs repo_env symlink_prefix";
/// Options that add up, where any other takes its last value.
const REPEATED: [&str; 7] = [
    "action_env",
    "conlyopt",
    "copt",
    "cxxopt",
    "features",
    "host_copt",
    "linkopt",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    /// For `--define a=b` it is `define=a`, and for a Starlark flag the label in full.
    pub name: String,
    pub value: String,
}

impl Setting {
    pub fn new(name: &str, value: &str) -> Self {
        let (name, value) = match value.split_once('=') {
            Some((key, value)) if name == "define" => (format!("define={key}"), value),
            _ => (
                Label::parse_absolute(name).map_or(name.to_owned(), |flag| flag.to_string()),
                value,
            ),
        };
        Self {
            name,
            value: value.to_owned(),
        }
    }

    pub fn is_define(&self) -> bool {
        self.name.starts_with("define=")
    }

    pub fn is_repeated(&self) -> bool {
        REPEATED.contains(&self.name.as_str())
    }

    /// `default` shows a Starlark flag's type. Bazel's own options ignore case, and have several spellings of true and of false.
    pub fn has_value(&self, other: &str, default: Option<&str>) -> bool {
        if let Some(label) = Label::parse_absolute(other) {
            return Label::parse_absolute(&self.value) == Some(label);
        }
        if self.is_text(default) {
            return self.value == other;
        }
        self.value.eq_ignore_ascii_case(other)
            || (as_boolean(other).is_some() && as_boolean(other) == as_boolean(&self.value))
    }

    pub fn is_text(&self, default: Option<&str>) -> bool {
        self.is_define()
            || (self.name.contains("//")
                && default.is_some_and(|default| !matches!(default, "0" | "1")))
    }

    pub fn as_flag(&self) -> String {
        format!("--{}={}", self.name, self.value)
    }
}

pub fn as_boolean(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "1" | "true" | "yes" => Some(true),
        "0" | "false" | "no" => Some(false),
        _ => None,
    }
}

pub fn takes_next_word(option: &str) -> bool {
    let is_listed = option
        .strip_prefix("--")
        .is_some_and(|name| WITH_VALUES.split_whitespace().any(|known| known == name));
    is_listed || matches!(option, "-c" | "-j")
}

/// Words that are no options are passed over.
pub fn settings(words: &[String]) -> Vec<Setting> {
    let mut found = Vec::new();
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let option = match word.strip_prefix("--") {
            Some(option) => option,
            None if word == "-c" => "compilation_mode",
            None => continue,
        };
        let (name, value) = match option.split_once('=') {
            Some(pair) => pair,
            None if takes_next_word(word) => (option, rest.next().map_or("", String::as_str)),
            None => option
                .strip_prefix("no")
                .map_or((option, "true"), |name| (name, "false")),
        };
        found.push(Setting::new(name, value));
    }
    found
}

/// Every option of one command, in the order in which Bazel applies them.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<Setting>);

impl Options {
    pub fn push(&mut self, setting: Setting) {
        let alias = self
            .values("flag_alias")
            .find_map(|entry| entry.strip_prefix(&setting.name)?.strip_prefix('='));
        let setting = match alias {
            Some(flag) => Setting::new(flag, &setting.value),
            None => setting,
        };
        self.0.push(setting);
    }

    pub fn all(&self) -> &[Setting] {
        &self.0
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |setting| setting.name == name)
            .map(|setting| setting.value.as_str())
    }

    pub fn last<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.values(name).last()
    }

    /// `None` if it is not given.
    pub fn is_on(&self, name: &str) -> Option<bool> {
        as_boolean(self.last(name)?)
    }
}
