//! Every file in fixtures/causes and fixtures/scenarios, built by real Bazel. docs/development.md gives the format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::bazel::Workspace;
use crate::linkers::reported_undefined;
use crate::support::{Run, list, project};

struct Case {
    header: Vec<(String, String)>,
    files: Vec<(String, String)>,
}

impl Case {
    fn read(path: &Path) -> Self {
        let mut case = Self {
            header: Vec::new(),
            files: Vec::new(),
        };
        for line in std::fs::read_to_string(path).unwrap().lines() {
            match (
                line.strip_prefix("-- ")
                    .and_then(|line| line.strip_suffix(" --")),
                case.files.last_mut(),
            ) {
                (Some(name), _) => case.files.push((name.to_owned(), String::new())),
                (None, Some((_, text))) => *text += &format!("{line}\n"),
                (None, None) => case.header.extend(
                    line.split_once(": ")
                        .map(|(key, value)| (key.to_owned(), value.to_owned())),
                ),
            }
        }
        case
    }

    fn all(&self, key: &str) -> Vec<&str> {
        self.header
            .iter()
            .filter(|(own, _)| own == key)
            .map(|(_, value)| value.as_str())
            .collect()
    }

    fn one(&self, key: &str) -> Option<&str> {
        self.all(key).first().copied()
    }

    fn command(&self) -> String {
        self.one("run").map_or_else(
            || format!("bazel build {}", self.one("build").unwrap()),
            |target| format!("bazel run {target}"),
        )
    }

    fn lay_out(&self, release: usize) -> Workspace {
        let workspace = Workspace::new(release)
            .with(&[(".bazelrc", "")])
            .with(&self.files);
        let linker = self.one("linker").unwrap_or("lld");
        let archives = if linker == "bfd" {
            " --features=-supports_start_end_lib"
        } else {
            ""
        };
        workspace.write(
            ".bazelrc",
            format!(
                "{}build --linkopt=-fuse-ld={linker}{archives}\n",
                workspace.read(".bazelrc")
            ),
        );
        for targets in self.all("before") {
            workspace.run(&format!("bazel build {targets}")).exits(0);
        }
        for folder in self.all("then-delete") {
            workspace.run(&format!("rm -r {folder}")).exits(0);
        }
        workspace
    }

    fn edges(&self) -> Vec<String> {
        let is_edge = matches!(self.one("cause"), Some("missing-dep" | "link-order"))
            && self.all("provider").len() == 1;
        let default = self
            .one("user")
            .zip(self.one("provider"))
            .filter(|_| is_edge && self.one("edge").is_none());
        self.all("edge")
            .into_iter()
            .map(str::to_owned)
            .chain(default.map(|(user, provider)| format!("{user} -> {provider}")))
            .collect()
    }

    /// One cause and no other, so each cause stays silent on every other cause's fixture.
    fn judge(&self, run: Run, has_link: bool) {
        let findings = run.findings();
        let values = |key: &str| {
            findings
                .iter()
                .map(|finding| finding[key].as_str().unwrap_or("null"))
                .collect::<BTreeSet<_>>()
        };
        let cause = self.one("cause").map(|cause| {
            if cause == "link-order" && !has_link {
                "missing-dep"
            } else {
                cause
            }
        });
        assert_eq!(
            values("cause"),
            cause.into_iter().collect(),
            "{}",
            run.stdout
        );
        assert!(
            self.one("user").is_none() || values("user") == self.all("user").into_iter().collect(),
            "{}",
            run.stdout
        );
        assert!(
            has_link || values("certainty") == ["likely"].into(),
            "{}",
            run.stdout
        );
        let providers: Vec<_> = findings
            .iter()
            .flat_map(|finding| list(&finding["providers"]))
            .map(|provider| provider["target"].as_str().unwrap())
            .collect();
        let expected = self.all("provider");
        assert!(
            expected.iter().all(|label| providers.contains(label))
                && (expected.is_empty() || expected.contains(&providers[0])),
            "{}",
            run.stdout
        );
        assert!(
            self.all("omits-provider")
                .iter()
                .all(|label| !providers.contains(label)),
            "{}",
            run.stdout
        );
        assert!(
            self.edges().is_empty()
                || matches!(&run.edges()[..], [edge] if self.edges().contains(edge)),
            "{}",
            run.stdout
        );
        assert!(
            self.all("omits")
                .iter()
                .all(|word| !run.stdout.contains(word)),
            "{}",
            run.stdout
        );
        self.all("mentions")
            .into_iter()
            .fold(run, Run::says)
            .exits(1);
    }

    fn try_fix(&self, workspace: &Workspace, autofix: &str) {
        let arguments = self.one("build").unwrap();
        let files = || {
            self.files
                .iter()
                .filter(|(name, _)| workspace.root.join(name).exists())
                .map(|(name, _)| (name, workspace.read(name)))
                .collect::<Vec<_>>()
        };
        let before = files();
        workspace
            .run(&format!("linkdoc fix -- {arguments}"))
            .exits(i32::from(autofix != "yes"));
        assert_eq!(files() == before, autofix != "yes");
        if autofix == "unsafe" {
            workspace
                .run(&format!("linkdoc fix --unsafe -- {arguments}"))
                .exits(0);
        }
        assert_eq!(workspace.run(&self.command()).code == 0, autofix != "no");
        for (name, text) in before {
            workspace.write(name, text);
        }
    }

    fn run(&self, release: usize) {
        let workspace = self.lay_out(release);
        let log = workspace.run(&self.command()).stderr;
        if self.one("cause") == Some("none") {
            workspace
                .run("linkdoc explain //:app")
                .exits(0)
                .says("this links");
            return;
        }
        self.judge(
            workspace.feed("linkdoc explain --format json -", &log),
            true,
        );
        if let Some(link) = Regex::new(r"(\S+) @(bazel-out/\S+\.params)")
            .unwrap()
            .captures(&log)
            .filter(|_| self.one("only").is_none())
        {
            let run = workspace.run(&format!("linkdoc explain --format json {}", &link[2]));
            let execroot = crate::support::Folder::at(
                workspace
                    .root
                    .join("bazel-out")
                    .canonicalize()
                    .unwrap()
                    .with_file_name(""),
            );
            assert_eq!(
                run.undefined(),
                reported_undefined(&execroot, &link[1], &link[2])
            );
            self.judge(run, true);
        }
        if let Some(autofix) = self.one("autofix") {
            self.try_fix(&workspace, autofix);
        }
        if self.one("log-only").is_some() {
            workspace.run("bazel clean").exits(0);
            self.judge(
                workspace.feed("linkdoc explain --no-bazel --format json -", &log),
                false,
            );
        }
        for repair in self.all("repair") {
            let (file, (old, new)) = repair
                .split_once(": ")
                .and_then(|(file, change)| Some((file, change.split_once(" =>")?)))
                .unwrap();
            workspace.replace(file, old, new.strip_prefix(' ').unwrap_or(new));
        }
        workspace
            .run(&format!(
                "{} {}",
                self.command(),
                self.all("repair-flag").join(" ")
            ))
            .exits(0);
        let target = self.command().split(' ').next_back().unwrap().to_owned();
        workspace
            .run(&format!("linkdoc explain {target}"))
            .exits(0)
            .says("this links");
    }
}

/// `LINKDOC_CASE=word` runs only the cases with that word in their name.
fn run_all(folder: &str, release: usize, takes: impl Fn(usize) -> bool) {
    let mut paths: Vec<PathBuf> = project(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    assert!(paths.len() > 20);
    let word = std::env::var("LINKDOC_CASE").unwrap_or_default();
    let chosen = paths
        .iter()
        .enumerate()
        .filter(|(index, path)| takes(*index) && path.to_string_lossy().contains(&word))
        .map(|(_, path)| path);
    let failed: Vec<_> = chosen
        .filter(|path| {
            std::panic::catch_unwind(|| Case::read(path).run(release))
                .inspect_err(|_| println!("in {}\n", path.display()))
                .is_err()
        })
        .collect();
    assert!(failed.is_empty(), "on Bazel {release}: {failed:#?}");
}

#[test]
fn each_cause_broken_and_repaired_on_bazel_7() {
    run_all("fixtures/causes", 7, |_| true);
}

#[test]
fn half_of_the_scenarios_on_bazel_6() {
    run_all("fixtures/scenarios", 6, |index| index % 2 == 0);
}

#[test]
fn the_other_half_on_bazel_8() {
    run_all("fixtures/scenarios", 8, |index| index % 2 == 1);
}
