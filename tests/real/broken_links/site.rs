//! Where a program is built: beside a plain bazel-out folder, or in an output base of its own.

use fastrand::Rng;

use crate::support::Folder;
use crate::support::output_base::OutputBase;

pub struct Site {
    pub workspace: Folder,
    /// The working directory of each action.
    pub execroot: Folder,
    /// Holds the other two, and the tools.
    pub top: Folder,
    base: Option<OutputBase>,
    keeps_log: bool,
}

impl Site {
    pub fn random(random: &mut Rng) -> Self {
        let top = Folder::new();
        let mut site = Self {
            workspace: Folder::at(top.root.join("workspace")),
            execroot: Folder::at(top.root.join("workspace")),
            top,
            base: None,
            keeps_log: random.bool(),
        };
        if random.u8(..3) != 0 {
            let base = OutputBase::new(&site.top.root, "_main");
            site.workspace.root = base.workspace.root.clone();
            site.execroot.root = base.execroot.root.clone();
            site.base = Some(base);
        }
        site.workspace.write("MODULE.bazel", "");
        site
    }

    /// Lets actions see the sources that have been written.
    pub fn plant(&self) {
        if let Some(base) = &self.base {
            base.plant();
        }
    }

    pub fn end_build(&self, log: &str) {
        if let Some(base) = &self.base
            && self.keeps_log
        {
            base.write_command_log(log);
        }
    }

    pub fn describe(&self) -> &'static str {
        match (&self.base, self.keeps_log) {
            (None, _) => "plain bazel-out",
            (Some(_), true) => "output base with command.log",
            (Some(_), false) => "output base",
        }
    }
}
