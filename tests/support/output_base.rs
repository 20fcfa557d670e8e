//! A workspace and an output base, tied together as Bazel leaves them.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use super::Folder;

pub struct OutputBase {
    pub workspace: Folder,
    pub base: Folder,
    pub execroot: Folder,
}

impl OutputBase {
    /// `main` names the main repository's folder in the execroot.
    pub fn new(parent: &Path, main: &str) -> Self {
        let workspace = Folder::at(parent.join("workspace"));
        let base = Folder::at(parent.join("base"));
        let execroot = Folder::at(base.root.join("execroot").join(main));
        for marker in ["DO_NOT_BUILD_HERE", "execroot/DO_NOT_BUILD_HERE"] {
            base.write(marker, workspace.root.to_str().unwrap());
        }
        let outputs = execroot.root.join("bazel-out");
        std::fs::create_dir_all(&outputs).unwrap();
        std::fs::create_dir_all(base.root.join("external")).unwrap();
        workspace.symlink("bazel-out", outputs);
        Self {
            workspace,
            base,
            execroot,
        }
    }

    /// Links the sources and the external repositories into the execroot, as each build does.
    pub fn plant(&self) {
        plant(&self.workspace.root, &self.execroot.root);
        plant(
            &self.base.root.join("external"),
            &self.execroot.root.join("external"),
        );
    }

    pub fn write_command_log(&self, log: &str) {
        self.base.write("command.log", log);
        // The kernel's coarse clock could give it the same time as the last output.
        set_modified(&self.base.root.join("command.log"), SystemTime::now());
    }
}

fn plant(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in to.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_symlink() {
            std::fs::remove_file(path).unwrap();
        }
    }
    for entry in from.read_dir().unwrap() {
        let entry = entry.unwrap();
        if entry.file_name() != "bazel-out" {
            std::os::unix::fs::symlink(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

pub fn set_modified(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}
