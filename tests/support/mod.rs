//! Runs the real binary in a scratch folder.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod fixture;
pub mod judge;
pub mod output_base;
pub mod recording;
pub mod sections;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const LINKDOC: &str = env!("CARGO_BIN_EXE_linkdoc");

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Of `explain` or of `check`.
    pub fn findings(&self) -> Vec<Value> {
        let json = self.json();
        list(&json["links"])
            .iter()
            .chain([&json])
            .flat_map(|holder| list(&holder["findings"]))
            .cloned()
            .collect()
    }

    pub fn undefined(&self) -> Vec<String> {
        list(&self.json()["links"])
            .iter()
            .flat_map(|link| list(&link["undefined"]))
            .map(|name| name.as_str().unwrap().to_owned())
            .collect()
    }

    /// Each finding's first fix, as `from -> to`, or `none` if that adds no dep.
    pub fn edges(&self) -> Vec<String> {
        let edge = |fix: &Value| {
            Some(format!(
                "{} -> {}",
                fix["target"].as_str()?,
                fix["dep"].as_str()?
            ))
            .filter(|_| fix["kind"] == "add-dep")
        };
        self.findings()
            .iter()
            .map(|finding| edge(&finding["fixes"][0]).unwrap_or("none".into()))
            .collect()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The first program with this name on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

pub struct Folder {
    pub root: PathBuf,
    pub environment: Vec<(&'static str, String)>,
    _temporary: Option<tempfile::TempDir>,
}

impl Folder {
    pub fn new() -> Self {
        let temporary = tempfile::tempdir().unwrap();
        Self {
            root: temporary.path().canonicalize().unwrap(),
            environment: Vec::new(),
            _temporary: Some(temporary),
        }
    }

    pub fn at(root: PathBuf) -> Self {
        Self {
            root,
            environment: Vec::new(),
            _temporary: None,
        }
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// A file that starts with `#!` becomes executable.
    pub fn write_all(&self, files: &[(impl AsRef<str>, impl AsRef<str>)]) {
        for (name, text) in files {
            self.write(name.as_ref(), text.as_ref());
            if text.as_ref().starts_with("#!") {
                let executable = std::fs::Permissions::from_mode(0o755);
                std::fs::set_permissions(self.root.join(name.as_ref()), executable).unwrap();
            }
        }
    }

    pub fn symlink(&self, path: impl AsRef<Path>, target: impl AsRef<Path>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "linkdoc" {
            LINKDOC
        } else {
            &words[0]
        });
        command
            .args(&words[1..])
            .current_dir(&self.root)
            .envs(self.environment.iter().cloned())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// A tool that is not installed fails the test.
    #[track_caller]
    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        let spawned = self
            .command(line)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // The command need not read it.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Run {
        self.feed(line, "")
    }

    /// Writes a source file and compiles it to where Bazel would. Returns the object's path.
    #[track_caller]
    pub fn compile(&self, compiler: &str, target: &str, file: &str, source: &str) -> String {
        let object = format!("{BIN}/_objs/{target}/{}.o", file.split('.').next().unwrap());
        self.write(file, source)
            .write(&object, "")
            .run(&format!("{compiler} -c {file} -o {object}"))
            .exits(0);
        object
    }

    /// Writes the params file of `//:app`, and returns its path.
    pub fn params(&self, arguments: &str) -> String {
        let path = format!("{BIN}/app-2.params");
        self.write(
            &path,
            format!("-o\n{BIN}/app\n{}\n", arguments.replace(' ', "\n")),
        );
        path
    }
}

pub const BIN: &str = "bazel-out/k8-opt/bin";
