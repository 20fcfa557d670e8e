//! A small workspace and what linkdoc must say about it. docs/development.md gives the format.

use std::ops::Deref;
use std::path::PathBuf;

use libtest_mimic::Trial;

use super::project;
use super::sections::Sections;

const GROUPS: [&str; 3] = ["causes", "scenarios", "near-misses"];

/// A misspelt key would assert nothing, so any other is refused.
const KEYS: [&str; 19] = [
    "about",
    "autofix",
    "bazel",
    "before",
    "build",
    "cause",
    "edge",
    "linker",
    "log-only",
    "mentions",
    "omits",
    "omits-provider",
    "only",
    "provider",
    "repair",
    "repair-flag",
    "run",
    "then-delete",
    "user",
];

pub struct Fixture {
    pub name: String,
    sections: Sections,
}

impl Deref for Fixture {
    type Target = Sections;

    fn deref(&self) -> &Sections {
        &self.sections
    }
}

/// The names, without the extension, of the files in a folder under `fixtures`.
pub fn names_in(folder: &str, extension: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in project("fixtures").join(folder).read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some(stem) = name.strip_suffix(extension) {
            names.push(stem.to_owned());
        }
    }
    names.sort();
    names
}

/// Each fixture's group and name.
pub fn all() -> Vec<(&'static str, String)> {
    let mut fixtures = Vec::new();
    for group in GROUPS {
        let files = names_in(group, "");
        assert!(!files.is_empty(), "fixtures/{group} is empty");
        for file in files {
            let Some(name) = file.strip_suffix(".txt") else {
                panic!("fixtures/{group}/{file} does not end in .txt");
            };
            fixtures.push((group, name.to_owned()));
        }
    }
    fixtures
}

/// One test for each fixture, named `group::name`.
pub fn trials(test: fn(&Fixture)) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (group, name) in all() {
        trials.push(Trial::test(format!("{group}::{name}"), move || {
            test(&Fixture::read(group, name));
            Ok(())
        }));
    }
    trials
}

impl Fixture {
    pub fn read(group: &str, name: String) -> Self {
        let path = project(&format!("fixtures/{group}/{name}.txt"));
        let sections = Sections::parse(&std::fs::read_to_string(path).unwrap());
        for (key, _) in &sections.header {
            assert!(KEYS.contains(&key.as_str()), "unknown key `{key}`");
        }
        assert!(sections.one("cause").is_some(), "no `cause` in the header");
        Self { name, sections }
    }

    pub fn release(&self) -> usize {
        self.one("bazel").unwrap_or("7").parse().unwrap()
    }

    pub fn is_sound(&self) -> bool {
        self.one("cause") == Some("none")
    }

    /// The Bazel command that fails, or that passes if the fixture is sound.
    pub fn command(&self) -> String {
        match self.one("run") {
            Some(arguments) => format!("bazel run {arguments}"),
            None => format!("bazel build {}", self.one("build").unwrap()),
        }
    }

    /// The last label in that command.
    pub fn target(&self) -> &str {
        let arguments = self.one("run").or(self.one("build")).unwrap();
        arguments.split(' ').next_back().unwrap()
    }

    pub fn recording_path(&self) -> PathBuf {
        project(&format!("fixtures/recorded/{}.txt", self.name))
    }

    /// The fixture's files, and those that make them a workspace with its linker.
    pub fn sources(&self) -> Vec<(String, String)> {
        let mut sources = self.files.clone();
        for marker in ["WORKSPACE", "MODULE.bazel"] {
            if self.file(marker).is_none() {
                sources.push((marker.to_owned(), String::new()));
            }
        }
        let linker = self.one("linker").unwrap_or("lld");
        let mut bazelrc = self.file(".bazelrc").unwrap_or("").to_owned();
        bazelrc += &format!("build --linkopt=-fuse-ld={linker}");
        if linker == "bfd" {
            bazelrc += " --features=-supports_start_end_lib";
        }
        sources.retain(|(name, _)| name != ".bazelrc");
        sources.push((".bazelrc".to_owned(), bazelrc + "\n"));
        sources
    }
}
