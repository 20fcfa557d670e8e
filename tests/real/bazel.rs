//! One workspace for each Bazel release, so that the tests share its server.

use std::fs::File;
use std::ops::Deref;
use std::path::PathBuf;

use crate::support::Folder;

/// Names a program called `bazel`, which then takes the place of every release.
const GIVEN: &str = "LINKDOC_TEST_BAZEL";

pub fn given_bazel() -> Option<PathBuf> {
    std::env::var_os(GIVEN).map(PathBuf::from)
}

pub fn releases() -> Vec<usize> {
    if given_bazel().is_some() {
        vec![8]
    } else {
        vec![6, 7, 8]
    }
}

pub struct Workspace {
    folder: Folder,
    _turn: File,
}

impl Deref for Workspace {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Workspace {
    /// An empty workspace with no outputs.
    pub fn new(release: usize) -> Self {
        // Bazel's sandbox hides /tmp.
        let cache = std::env::home_dir().unwrap().join(".cache");
        let (bin, name) = match given_bazel() {
            Some(bazel) => (bazel.with_file_name(""), "given".to_owned()),
            None => (
                cache.join(format!("bazel-offline/{release}")),
                release.to_string(),
            ),
        };
        assert!(
            bin.join("bazel").exists(),
            "{} has no bazel; run .ci/install-bazel, or correct {GIVEN}",
            bin.display()
        );
        let root = cache.join(format!("linkdoc-tests/bazel-{name}"));
        std::fs::create_dir_all(&root).unwrap();
        // A lock on a file, because other test programs and checkouts use this workspace too.
        let turn = File::create(root.with_extension("lock")).unwrap();
        turn.lock().unwrap();
        let mut folder = Folder::at(root.canonicalize().unwrap());
        folder.environment = vec![
            (
                "PATH",
                format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()),
            ),
            ("LINKDOC", crate::support::LINKDOC.into()),
        ];
        folder
            .write("WORKSPACE", "")
            .write("MODULE.bazel", "")
            .write(".bazelrc", "")
            .run("bazel clean")
            .exits(0);
        folder.run("find . -mindepth 1 -delete").exits(0);
        folder.write("WORKSPACE", "").write("MODULE.bazel", "");
        Self {
            folder,
            _turn: turn,
        }
    }

    /// Leaves the module no linkdoc but the one that it pins.
    pub fn without_linkdoc(&mut self) {
        self.folder
            .environment
            .retain(|(name, _)| *name != "LINKDOC");
    }

    pub fn with(self, files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        self.write_all(files);
        self
    }
}

/// `//:app` uses `//:user`, which uses `//:base` without depending on it.
pub const MISSING_EDGE: [(&str, &str); 4] = [
    (
        "BUILD",
        "cc_library(name = \"base\", srcs = [\"base.cc\"])\n\n\
         cc_library(name = \"user\", srcs = [\"user.cc\"])\n\n\
         cc_binary(name = \"app\", srcs = [\"main.cc\"], deps = [\":user\"])\n",
    ),
    ("base.cc", "int Base() { return 0; }\n"),
    ("user.cc", "int Base();\nint User() { return Base(); }\n"),
    ("main.cc", "int User();\nint main() { return User(); }\n"),
];
pub const EDGE: &str = "//:user -> //:base";
