//! Builds a fixture with real Bazel, and writes down what the fast tier needs to do the same.

mod actions;
mod log;

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::linkers::reported_undefined;
use crate::support::fixture::Fixture;
use crate::support::recording::{BASE, CC, CLANG, HEX, LOG, WORKSPACE, to_hex};
use crate::support::sections::Sections;
use crate::support::{Folder, Run};
use actions::{Action, Kind};

pub struct Build {
    /// As Bazel wrote it.
    pub log: String,
    pub recording: Sections,
}

pub fn build(fixture: &Fixture, workspace: &Folder) -> Build {
    let mut earlier = Vec::new();
    for targets in fixture.all("before") {
        let (run, actions) = actions::watch(workspace, &format!("bazel build {targets}"));
        run.exits(0);
        earlier.extend(actions);
    }
    for folder in fixture.all("then-delete") {
        std::fs::remove_dir_all(workspace.root.join(folder)).unwrap();
    }
    let (run, actions) = actions::watch(workspace, &fixture.command());
    assert_eq!(run.code == 0, fixture.is_sound(), "{}", run.stderr);

    let mut recorder = Recorder::new(workspace);
    recorder.add_link(fixture, &run, &actions);
    recorder.add_repositories();
    recorder.add_symlinks(fixture);
    let log = log::normalise(&run.stderr);
    recorder.sections.files.push((LOG.to_owned(), log));
    recorder.add_actions(&earlier);
    for folder in fixture.all("then-delete") {
        recorder.sections.add("delete", folder);
    }
    recorder.add_actions(&actions);
    Build {
        log: run.stderr,
        recording: recorder.finish(),
    }
}

struct Recorder<'a> {
    workspace: &'a Folder,
    base: PathBuf,
    execroot: Folder,
    sections: Sections,
}

impl<'a> Recorder<'a> {
    fn new(workspace: &'a Folder) -> Self {
        let base = output_base(workspace);
        let mut sections = Sections::default();
        let mut main = "_main";
        if base.join("execroot/__main__").exists() {
            main = "__main__";
        }
        sections.add("execroot", main);
        Self {
            workspace,
            execroot: Folder::at(base.join("execroot").join(main)),
            base,
            sections,
        }
    }

    /// The link that the fixture is about, and the real linker's verdict on it.
    fn add_link(&mut self, fixture: &Fixture, run: &Run, actions: &[Action]) {
        let mut links = actions.iter().filter(|action| action.kind() == Kind::Link);
        if let Some(link) = links.clone().next() {
            self.sections.add("driver", link.tool());
        }
        if fixture.one("only").is_some() {
            return;
        }
        if fixture.is_sound() {
            let link = links.find(|link| link.makes(fixture.target())).unwrap();
            self.sections.add("params", link.params().unwrap());
        } else if let Some(link) = links.find(|link| link.has_failed()) {
            let params = link.params().unwrap();
            assert!(run.stderr.contains(params), "{}", run.stderr);
            self.sections.add("params", params);
            for name in reported_undefined(&self.execroot, link.tool(), params) {
                self.sections.add("undefined", &name);
            }
        }
    }

    /// Only the fixture's own. The others are Bazel's, or left over from another fixture.
    fn add_repositories(&mut self) {
        for path in entries(&self.base.join("external")) {
            if let Ok(target) = path.canonicalize()
                && target.starts_with(&self.workspace.root)
            {
                let link = format!("{} -> {}", path.display(), target.display());
                self.sections.add("symlink", &link);
            }
        }
    }

    fn add_symlinks(&mut self, fixture: &Fixture) {
        let mut paths = Vec::new();
        find_symlinks(&self.execroot.root.join("bazel-out"), &mut paths);
        let manifest = Regex::new("/(MANIFEST|_repo_mapping)$").unwrap();
        for path in paths {
            let below = path.strip_prefix(&self.execroot.root).unwrap();
            let name = below.to_str().unwrap();
            // A failing build may stop before or after it makes the runfiles.
            let is_unused = name.contains(".runfiles/") && fixture.one("run").is_none();
            if !is_unused && !manifest.is_match(name) {
                let target = path.read_link().unwrap();
                let link = format!("{name} -> {}", target.display());
                self.sections.add("symlink", &link);
            }
        }
    }

    fn add_actions(&mut self, actions: &[Action]) {
        // The fast tier has no clang, and its `ar` and linker may not read bitcode.
        let needs_clang = actions.iter().any(|action| action.tool().contains("clang"));
        for action in actions {
            if let Some(params) = action.params() {
                self.keep(params);
            }
            if action.has_failed() {
                continue;
            }
            if needs_clang || action.kind() == Kind::Other {
                for output in action.outputs() {
                    self.keep(output);
                }
            } else if action.kind() == Kind::Link {
                self.sections.add("link", action.params().unwrap());
            } else {
                self.sections.add("run", &action.command());
            }
        }
    }

    fn keep(&mut self, path: &str) {
        let bytes = std::fs::read(self.execroot.root.join(path)).unwrap();
        let file = match str::from_utf8(&bytes) {
            Ok(text) if !text.contains('\0') => (path.to_owned(), text.to_owned()),
            _ => (format!("{path}{HEX}"), to_hex(&bytes)),
        };
        if !self.sections.files.contains(&file) {
            self.sections.files.push(file);
        }
    }

    /// Puts names in the place of this machine's paths.
    fn finish(self) -> Sections {
        let mut text = self
            .sections
            .to_string()
            .replace(self.base.to_str().unwrap(), BASE)
            .replace(self.workspace.root.to_str().unwrap(), WORKSPACE);
        if let Some(driver) = self.sections.one("driver") {
            let name = if driver.contains("clang") { CLANG } else { CC };
            text = text.replace(driver, name);
        }
        Sections::parse(&text)
    }
}

/// `bazel info` overwrites command.log, so it is only for a build that made no bazel-out link.
fn output_base(workspace: &Folder) -> PathBuf {
    if let Ok(outputs) = workspace.root.join("bazel-out").canonicalize() {
        return outputs.ancestors().nth(3).unwrap().to_owned();
    }
    let run = workspace.run("bazel info output_base").exits(0);
    PathBuf::from(run.stdout.trim())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn find_symlinks(path: &Path, found: &mut Vec<PathBuf>) {
    if path.is_symlink() {
        found.push(path.to_owned());
    } else if path.is_dir() {
        for entry in entries(path) {
            find_symlinks(&entry, found);
        }
    }
}
