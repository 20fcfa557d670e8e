//! The build options in `.bazelrc`, by config.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::binary::read_text;

const MAX_CONFIG_NESTING: usize = 16;
/// Options whose value may be the next word.
const OPTIONS_WITH_VALUES: [&str; 6] = [
    "define",
    "config",
    "compilation_mode",
    "cpu",
    "compiler",
    "platforms",
];

/// An option's name and value. `--define a=b` is `define=a` and `b`.
pub type Setting = (String, String);

#[derive(Debug, Default)]
pub struct Bazelrc {
    /// Lines with no config are under the empty name.
    configs: BTreeMap<String, Vec<Setting>>,
    /// The build lines with no config, each after its file and number.
    pub lines: Vec<(String, String)>,
    /// The files that hold `startup` lines.
    pub startup_files: Vec<PathBuf>,
}

impl Bazelrc {
    pub fn read(root: &Path) -> Self {
        let mut rc = Self::default();
        rc.read_file(root, root.join(".bazelrc"), &mut Vec::new());
        rc
    }

    fn read_file(&mut self, root: &Path, path: PathBuf, seen: &mut Vec<PathBuf>) {
        if seen.contains(&path) {
            return;
        }
        let Ok(text) = read_text(&path) else {
            return;
        };
        seen.push(path.clone());
        let shown = path.strip_prefix(root).unwrap_or(&path).display();
        for (number, line) in (1..).zip(text.lines()) {
            if line.starts_with("build ") || line.starts_with("common ") {
                let place = format!("{shown}:{number}");
                self.lines.push((place, line.trim().to_owned()));
            }
        }
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        for words in joined.lines().filter_map(shlex::split) {
            let Some((command, options)) = words.split_first() else {
                continue;
            };
            match command.split_once(':').unwrap_or((command, "")) {
                ("import" | "try-import", _) => {
                    for name in options {
                        let imported = root.join(name.trim_start_matches("%workspace%/"));
                        self.read_file(root, imported, seen);
                    }
                }
                ("startup", _) => self.startup_files.push(path.clone()),
                ("build" | "common" | "always", config) => self
                    .configs
                    .entry(config.to_owned())
                    .or_default()
                    .extend(settings(options)),
                _ => {}
            }
        }
    }

    pub fn config_names(&self) -> impl Iterator<Item = &str> {
        self.configs
            .keys()
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }

    /// What a build gets from the unconditional lines followed by `more`. The last value of an
    /// option wins.
    pub fn effective(&self, more: &[Setting]) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        for settings in [self.configs.get("").map_or(&[][..], Vec::as_slice), more] {
            self.apply(settings, &mut values, &mut Vec::new());
        }
        values
    }

    fn apply<'a>(
        &'a self,
        settings: &'a [Setting],
        values: &mut BTreeMap<String, String>,
        open: &mut Vec<&'a str>,
    ) {
        for (name, value) in settings {
            if name == "config"
                && let Some(inner) = self.configs.get(value)
                && !open.contains(&value.as_str())
                && open.len() < MAX_CONFIG_NESTING
            {
                open.push(value);
                self.apply(inner, values, open);
                open.pop();
            } else {
                values.insert(name.clone(), value.clone());
            }
        }
    }
}

pub fn settings(options: &[String]) -> Vec<Setting> {
    let mut found = Vec::new();
    let mut rest = options.iter();
    while let Some(word) = rest.next() {
        let option = match word.strip_prefix("--") {
            Some(option) => option,
            None if word == "-c" => "compilation_mode",
            None => continue,
        };
        let takes_next = OPTIONS_WITH_VALUES.contains(&option);
        let (name, value) = match option.split_once('=') {
            Some(pair) => pair,
            None if takes_next => (option, rest.next().map_or("", String::as_str)),
            None => option
                .strip_prefix("no")
                .map_or((option, "true"), |name| (name, "false")),
        };
        found.push(setting(name, value));
    }
    found
}

pub fn setting(name: &str, value: &str) -> Setting {
    if name == "define"
        && let Some((key, value)) = value.split_once('=')
    {
        (format!("define={key}"), value.to_owned())
    } else if matches!(value, "True" | "False") {
        (name.to_owned(), value.to_lowercase())
    } else {
        (name.to_owned(), value.to_owned())
    }
}
