//! The scripts and lists that a line names.

use std::path::{Path, PathBuf};

use super::opener::{Opened, Opener};
use super::{InputRole, Step, Trouble, in_sysroot};
use crate::binary::read_text;
use crate::link::line::{LineItem, Mode};
use crate::link::script::{ScriptCommand, commands};
use crate::link::{Linker, VersionScript};

const MAX_NESTING: usize = 8;

impl Opener<'_> {
    /// A script is looked for where it is named, and then among the libraries.
    pub fn find_script(&self, name: &Path) -> PathBuf {
        let direct = (self.locate)(name);
        if direct.exists() {
            return direct;
        }
        self.inputs.search.file(name).unwrap_or(direct)
    }

    fn read_script(&mut self, name: &Path, role: InputRole) -> Option<String> {
        let path = self.find_script(name);
        match read_text(&path) {
            Ok(text) => Some(text),
            Err(error) => {
                self.report(
                    &name.display().to_string(),
                    &path,
                    role,
                    Trouble::of(&error),
                );
                None
            }
        }
    }

    pub fn read_lists(&mut self) {
        let line = self.line;
        for name in &line.version_scripts {
            if let Some(text) = self.read_script(name, InputRole::List) {
                self.inputs
                    .version_scripts
                    .push((name.clone(), VersionScript::parse(&text)));
            }
        }
        for name in &line.dynamic_lists {
            if let Some(text) = self.read_script(name, InputRole::List) {
                self.inputs.dynamic_lists.push(VersionScript::parse(&text));
            }
        }
        for name in &line.lists {
            self.read_script(name, InputRole::List);
        }
    }

    /// GNU ld reads each `-T` script before it looks for any library, wherever the option stands.
    pub fn take_search_dirs_of_scripts(&mut self) {
        if self.line.linker != Linker::Bfd {
            return;
        }
        for item in &self.line.items {
            // One that cannot be read is reported when its turn comes.
            if let LineItem::Script(name, _) = item
                && let Ok(text) = read_text(&self.find_script(name))
            {
                for command in commands(&text) {
                    if let ScriptCommand::SearchDir(directory) = command {
                        self.add_search_dir(&directory);
                    }
                }
            }
        }
    }

    fn add_search_dir(&mut self, directory: &str) {
        let directory = in_sysroot(Path::new(directory), self.toolchain, self.locate);
        self.inputs.search.libraries.push(directory);
    }

    /// From `-T` or `INCLUDE`.
    pub fn add_script(&mut self, name: &Path, mode: Mode, depth: usize) {
        let path = self.find_script(name);
        if matches!(self.opened.get(&*path), Some(Opened::Failed)) {
            return;
        }
        if let Some(text) = self.read_script(name, InputRole::LinkerScript) {
            self.run_script(
                &name.display().to_string(),
                &path,
                commands(&text),
                mode,
                depth,
            );
        }
    }

    /// A linker takes any text among its inputs for a script.
    pub fn run_implicit_script(
        &mut self,
        name: String,
        path: &Path,
        text: &str,
        mode: Mode,
        depth: usize,
    ) {
        let commands = commands(text);
        if commands.is_empty() && !text.contains(['(', '{']) && !text.contains("/*") {
            let why = "it is not an object file, an archive or a linker script";
            return self.report(
                &name,
                path,
                InputRole::Code,
                Trouble::Unreadable(why.into()),
            );
        }
        self.run_script(&name, path, commands, mode, depth);
    }

    fn run_script(
        &mut self,
        name: &str,
        path: &Path,
        commands: Vec<ScriptCommand>,
        mode: Mode,
        depth: usize,
    ) {
        if depth == MAX_NESTING {
            self.opened.insert(path.into(), Opened::Failed);
            let why = format!("linker scripts nest more than {MAX_NESTING} deep");
            return self.report(
                name,
                path,
                InputRole::LinkerScript,
                Trouble::Unreadable(why),
            );
        }
        for command in commands {
            match command {
                ScriptCommand::StartGroup => self.inputs.steps.push(Step::StartGroup),
                ScriptCommand::EndGroup => self.inputs.steps.push(Step::EndGroup),
                ScriptCommand::Define(name) => self.inputs.defined.push(name),
                ScriptCommand::Keep(name) => self.inputs.kept.push(name),
                ScriptCommand::SearchDir(directory) => self.add_search_dir(&directory),
                ScriptCommand::Include(inner) => {
                    self.add_script(Path::new(&inner), mode, depth + 1)
                }
                ScriptCommand::Unmodelled => {
                    self.inputs.unmodelled.push(format!("the script {name}"))
                }
                ScriptCommand::Input { name, as_needed } => {
                    let as_needed = if as_needed {
                        Some(true)
                    } else {
                        mode.as_needed
                    };
                    let item = self.script_input(&name, path, Mode { as_needed, ..mode });
                    self.add(&item, self.find(&item), depth + 1);
                }
            }
        }
    }

    fn script_input(&self, name: &str, script: &Path, mode: Mode) -> LineItem {
        let sysroot = &self.toolchain.sysroot;
        if let Some(library) = name.strip_prefix("-l") {
            return LineItem::Library(library.to_owned(), mode);
        }
        if let Some(rest) = name.trim_start_matches('=').strip_prefix('/') {
            // A driver names its sysroot by way of its own folder, and in a sandbox the script itself is a link.
            let real = |folder: &Path| folder.canonicalize().unwrap_or(folder.to_owned());
            let path = if script.starts_with(sysroot)
                || real(&script.with_file_name("")).starts_with(real(sysroot))
            {
                sysroot.join(rest)
            } else {
                name.into()
            };
            return LineItem::File(path, mode);
        }
        for path in [script.with_file_name(name), (self.locate)(Path::new(name))] {
            if path.exists() {
                return LineItem::File(path, mode);
            }
        }
        LineItem::Library(format!(":{name}"), mode)
    }
}
