//! One workspace for each Bazel release, so that the tests share its server.

use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::Folder;

pub const RELEASES: [usize; 3] = [6, 7, 8];

pub struct Workspace {
    folder: Folder,
    _turn: MutexGuard<'static, ()>,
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
        static TURNS: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];
        let turn = TURNS[release - RELEASES[0]]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // Bazel's sandbox hides /tmp.
        let cache = std::env::home_dir().unwrap().join(".cache");
        let bin = cache.join(format!("bazel-offline/{release}"));
        assert!(
            bin.join("bazel").exists(),
            "Bazel {release} is missing; run .ci/install-bazel"
        );
        let mut folder = Folder::at(cache.join(format!("linkdoc-tests/{release}")));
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

    pub fn with(self, files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        for (name, text) in files {
            self.write(name.as_ref(), text.as_ref());
            if text.as_ref().starts_with("#!") {
                std::fs::set_permissions(
                    self.root.join(name.as_ref()),
                    std::fs::Permissions::from_mode(0o755),
                )
                .unwrap();
            }
        }
        self
    }
}

/// `//:app` uses `//:user`, which uses `//:base` without depending on it.
pub const MISSING_EDGE: [(&str, &str); 4] = [
    (
        "BUILD",
        "cc_library(name = \"base\", srcs = [\"base.cc\"])\n\ncc_library(name = \"user\", srcs = [\"user.cc\"])\n\ncc_binary(name = \"app\", srcs = [\"main.cc\"], deps = [\":user\"])\n",
    ),
    ("base.cc", "int Base() { return 0; }\n"),
    ("user.cc", "int Base();\nint User() { return Base(); }\n"),
    ("main.cc", "int User();\nint main() { return User(); }\n"),
];
pub const EDGE: &str = "//:user -> //:base";
