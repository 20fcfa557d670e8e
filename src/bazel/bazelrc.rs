//! The rc files, and the options that they give a command.

use std::path::{Path, PathBuf};

use super::options::{Options, Setting, as_boolean, settings};
use crate::binary::read_text;
use crate::evidence::Gaps;

const MAX_CONFIG_NESTING: usize = 16;
const MAX_FILES: usize = 1000;
const SYSTEM_FILE: &str = "/etc/bazel.bazelrc";
const BY_PLATFORM: &str = "enable_platform_specific_config";

/// The commands whose lines a build reads. A later one's options win, wherever its lines stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Common,
    Build,
    Test,
}

#[derive(Debug)]
struct RcLine {
    verb: Verb,
    /// Empty for a line with none.
    config: String,
    settings: Vec<Setting>,
    text: String,
    /// Its file and number.
    place: String,
    /// It is in the workspace's file, or one that this cannot do without.
    is_shared: bool,
}

#[derive(Debug, Default)]
pub struct Bazelrc {
    lines: Vec<RcLine>,
    /// All that were read, imports too.
    pub files: Vec<PathBuf>,
    /// Those that Bazel reads only when `--bazelrc` names them.
    pub named_files: Vec<PathBuf>,
    /// Those that are being read, which an import must not start again.
    open: Vec<PathBuf>,
    /// Those that hold `startup` lines.
    pub startup_files: Vec<PathBuf>,
    startup_settings: Vec<Setting>,
}

impl Bazelrc {
    /// The system's file, the workspace's, the user's, and then any of `others` that those do not import.
    pub fn read(root: &Path, others: &[PathBuf], gaps: &Gaps) -> Self {
        let mut rc = Self::default();
        let home = std::env::home_dir().map(|home| home.join(".bazelrc"));
        let own = root.join(".bazelrc");
        for path in [SYSTEM_FILE.into(), own.clone()].into_iter().chain(home) {
            rc.read_file(root, &path, path == own, gaps);
        }
        for path in others {
            if path
                .canonicalize()
                .is_ok_and(|real| !rc.files.contains(&real))
                && rc.read_file(root, path, false, gaps)
            {
                rc.named_files.push(path.clone());
            }
        }
        rc.lines.sort_by_key(|line| line.verb);
        rc
    }

    /// Returns whether the file is there.
    fn read_file(&mut self, root: &Path, path: &Path, is_shared: bool, gaps: &Gaps) -> bool {
        let Ok(real) = path.canonicalize() else {
            return false;
        };
        if self.open.contains(&real) || self.files.len() > MAX_FILES || !real.is_file() {
            return false;
        }
        self.files.push(real.clone());
        let text = match read_text(path) {
            Ok(text) => text,
            Err(error) => {
                gaps.record_unread(path, error);
                return true;
            }
        };
        self.open.push(real.clone());
        let shown = path.strip_prefix(root).unwrap_or(path).display();
        for (number, text) in logical_lines(&text) {
            let Some(words) = shlex::split(without_comment(&text)) else {
                continue;
            };
            let Some((command, options)) = words.split_first() else {
                continue;
            };
            let (command, config) = command.split_once(':').unwrap_or((command, ""));
            let verb = match command {
                "always" | "common" => Verb::Common,
                "build" => Verb::Build,
                "test" => Verb::Test,
                "import" | "try-import" => {
                    for name in options {
                        let is_shared = is_shared && command == "import";
                        self.read_file(root, &in_workspace(root, name), is_shared, gaps);
                    }
                    continue;
                }
                "startup" => {
                    self.startup_files.push(real.clone());
                    self.startup_settings.extend(settings(options));
                    continue;
                }
                _ => continue,
            };
            self.lines.push(RcLine {
                verb,
                config: config.to_owned(),
                settings: settings(options),
                text,
                place: format!("{shown}:{number}"),
                is_shared,
            });
        }
        self.open.pop();
        true
    }

    /// The last line that every build reads and that holds `word`, for a sentence.
    pub fn line_with(&self, word: &str) -> Option<String> {
        let mut lines = self
            .lines
            .iter()
            .filter(|line| line.config.is_empty() && line.verb <= Verb::Build);
        let line = lines.rfind(|line| line.text.contains(word))?;
        Some(format!("`{}` at {}", line.text, line.place))
    }

    /// Every value that any line gives an option.
    pub fn values_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let settings = self.lines.iter().flat_map(|line| &line.settings);
        settings
            .filter(move |setting| setting.name == name)
            .map(|setting| setting.value.as_str())
    }

    /// Those on the lines that every build reads, and that belong to no config.
    pub fn plain_values_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.of_config("", Verb::Build)
            .filter(move |setting| setting.name == name)
            .map(|setting| setting.value.as_str())
    }

    /// Of those, the ones that every checkout has.
    pub fn shared_values_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let is_for_all =
            |line: &&RcLine| line.is_shared && line.verb <= Verb::Build && line.config.is_empty();
        let settings = self
            .lines
            .iter()
            .filter(is_for_all)
            .flat_map(|line| &line.settings);
        settings
            .filter(move |setting| setting.name == name)
            .map(|setting| setting.value.as_str())
    }

    /// Whether every build of every checkout has a flag off.
    pub fn is_always_off(&self, name: &str) -> bool {
        self.shared_values_of(name).next().is_some()
            && self
                .values_of(name)
                .all(|value| as_boolean(value) == Some(false))
    }

    /// Every value of a startup option.
    pub fn startup_values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let settings = self.startup_settings.iter();
        settings
            .filter(move |setting| setting.name == name)
            .map(|setting| setting.value.as_str())
    }

    /// The options that `bazel test` has beyond those of `bazel build`.
    pub fn test_flags(&self) -> Vec<String> {
        let lines = self
            .lines
            .iter()
            .filter(|line| line.verb == Verb::Test && line.config.is_empty());
        lines
            .flat_map(|line| line.settings.iter().map(Setting::as_flag))
            .collect()
    }

    pub fn config_names(&self, verb: Verb) -> Vec<&str> {
        let lines = self
            .lines
            .iter()
            .filter(|line| line.verb <= verb && !line.config.is_empty());
        let mut names: Vec<_> = lines.map(|line| line.config.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Those of a plain build on this machine.
    pub fn defaults(&self) -> Options {
        self.options(Verb::Build, std::env::consts::OS, &[])
    }

    /// `host` is the system that Bazel ran on, as it names the config for it.
    pub fn options(&self, verb: Verb, host: &str, typed: &[Setting]) -> Options {
        let mut all = Vec::new();
        for setting in self.of_config("", verb).chain(typed) {
            self.expand(setting, verb, &mut all, &mut Vec::new());
        }
        if let Some(last) = all.iter().rposition(|setting| setting.name == BY_PLATFORM)
            && all[last].has_value("true", None)
        {
            let later = all.split_off(last + 1);
            self.expand(
                &Setting::new("config", host),
                verb,
                &mut all,
                &mut Vec::new(),
            );
            all.extend(later);
        }
        let mut options = Options::default();
        for setting in all {
            options.push(setting);
        }
        options
    }

    /// What `--config=name` stands for.
    pub fn config(&self, name: &str, verb: Verb) -> Vec<Setting> {
        let mut all = Vec::new();
        self.expand(
            &Setting::new("config", name),
            verb,
            &mut all,
            &mut Vec::new(),
        );
        all
    }

    fn of_config<'a>(&'a self, name: &'a str, verb: Verb) -> impl Iterator<Item = &'a Setting> {
        let lines = self
            .lines
            .iter()
            .filter(move |line| line.verb <= verb && line.config == name);
        lines.flat_map(|line| &line.settings)
    }

    fn expand(
        &self,
        setting: &Setting,
        verb: Verb,
        all: &mut Vec<Setting>,
        open: &mut Vec<String>,
    ) {
        // Configs that each name the next one twice would never end.
        const MAX_SETTINGS: usize = 10_000;
        all.push(setting.clone());
        let name = &setting.value;
        if setting.name != "config"
            || name.is_empty()
            || open.contains(name)
            || open.len() >= MAX_CONFIG_NESTING
            || all.len() > MAX_SETTINGS
        {
            return;
        }
        open.push(name.clone());
        for inner in self.of_config(name, verb) {
            self.expand(inner, verb, all, open);
        }
        open.pop();
    }
}

/// To Bazel a comment may start in the middle of a word.
fn without_comment(line: &str) -> &str {
    match line.split_once('#') {
        Some((start, _)) if !start.contains(['"', '\'', '\\']) => start,
        _ => line,
    }
}

/// A path as an rc file writes it.
pub fn in_workspace(root: &Path, path: &str) -> PathBuf {
    root.join(path.trim_start_matches("%workspace%/"))
}

/// Each with its number. A backslash at the end joins a line to the next.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut goes_on = false;
    for (number, line) in (1..).zip(text.lines()) {
        let own = line.strip_suffix('\\').unwrap_or(line);
        match lines.last_mut() {
            Some((_, earlier)) if goes_on => earlier.push_str(own),
            _ => lines.push((number, own.trim_start().to_owned())),
        }
        goes_on = line.ends_with('\\');
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_of_a(text: &str, verb: Verb, typed: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(".bazelrc"), text).unwrap();
        std::fs::write(folder.path().join("more.rc"), "build --define a=imported\n").unwrap();
        let rc = Bazelrc::read(folder.path(), &[], &Gaps::default());
        let typed: Vec<_> = typed.iter().map(ToString::to_string).collect();
        rc.options(verb, "linux", &settings(&typed))
            .last("define=a")
            .unwrap()
            .to_owned()
    }

    #[test]
    fn applies_lines_in_the_order_that_bazel_does() {
        let both = "test --define=a=test\nbuild --define=a=build\ncommon --define=a=common\n";
        assert_eq!(value_of_a(both, Verb::Build, &[]), "build");
        assert_eq!(value_of_a(both, Verb::Test, &[]), "test");
        assert_eq!(
            value_of_a(both, Verb::Test, &["--define", "a=typed"]),
            "typed"
        );
        let import = "build --define=a=own\r\ntry-import %workspace%/none.rc\r\nimport %workspace%/more.rc\r\n";
        assert_eq!(value_of_a(import, Verb::Build, &[]), "imported");
        let configs = "build:x --config=y \\\n  --config=x\nbuild:y --define=a=y # it's y\nbuild --define=a=plain\n";
        assert_eq!(value_of_a(configs, Verb::Build, &["--config=x"]), "y");
    }

    #[test]
    fn expands_the_platforms_config_where_it_is_turned_on() {
        let start = "build:linux --define=a=linux\nbuild:macos --define=a=macos\nbuild --define=a=early\nbuild --enable_platform_specific_config\n";
        assert_eq!(value_of_a(start, Verb::Build, &[]), "linux");
        assert_eq!(
            value_of_a(&format!("{start}build --define=a=late"), Verb::Build, &[]),
            "late"
        );
        assert_eq!(
            value_of_a(start, Verb::Build, &["--noenable_platform_specific_config"]),
            "early"
        );
    }
}
