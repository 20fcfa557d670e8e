//! A link line's items, found on disk and read into the order in which the linker meets them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

use super::line::{LineItem, LinkLine, Mode};
use super::script::{self, ScriptCommand};
use super::toolchain::{Toolchain, uses_default_libraries};
use super::unit::{Digest, Unit, UnitId, digest};
use super::{Linker, Locate};
use crate::binary::{self, Contents, Format, Machine, ObjectFile, Selection};

const MAX_SCRIPT_NESTING: usize = 8;

#[derive(Clone, Debug)]
pub enum Step {
    Load(UnitId),
    Shared { unit: UnitId, as_needed: bool },
    Archive(Vec<UnitId>),
    StartGroup,
    EndGroup,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// No directory has this `-l` library or framework.
    NotFound,
    Absent,
    Unreadable(String),
    OtherMachine {
        found: Machine,
        wanted: Machine,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputProblem {
    /// As the line names it.
    pub name: String,
    pub trouble: Trouble,
}

#[derive(Default)]
pub struct Inputs {
    pub units: Vec<Unit>,
    pub steps: Vec<Step>,
    pub problems: Vec<InputProblem>,
    /// From linker scripts.
    pub defined: Vec<String>,
    pub kept: Vec<String>,
    pub toolchain: Toolchain,
    /// The line's own directories, then the toolchain's.
    pub library_dirs: Vec<PathBuf>,
    pub lacks_system_libraries: bool,
}

/// A file after it has been read.
#[derive(Clone)]
enum Opened {
    Single(UnitId),
    Archive(Range<UnitId>),
    Script(String),
    Failed,
}

struct Loader<'a> {
    line: &'a LinkLine,
    locate: Locate<'a>,
    machine: Machine,
    inputs: Inputs,
    read_ahead: HashMap<PathBuf, Result<Contents<Digest>>>,
    opened: HashMap<PathBuf, Opened>,
    /// The objects since `--start-lib`.
    library: Option<Vec<UnitId>>,
    default_libraries: Vec<String>,
}

/// The machine and format of the first object on the line.
pub fn first_object(line: &LinkLine, locate: Locate<'_>) -> Option<(Machine, Format)> {
    line.items.iter().find_map(|item| {
        let LineItem::File(path, _) = item else {
            return None;
        };
        let summary = binary::objects(&locate(path))
            .ok()?
            .first()?
            .summary(Selection::default())
            .ok()?;
        Some((summary.machine, summary.format))
    })
}

pub fn load(line: &LinkLine, machine: Machine, locate: Locate<'_>) -> Inputs {
    let toolchain = Toolchain::find(line, machine, locate);
    let in_sysroot = |directory: &PathBuf| {
        directory
            .strip_prefix("=")
            .map_or_else(|_| locate(directory), |rest| toolchain.sysroot.join(rest))
    };
    let library_dirs = line
        .library_dirs
        .iter()
        .map(in_sysroot)
        .chain(toolchain.library_dirs.iter().cloned())
        .collect();
    let (before, after) = (
        toolchain.start_files(line),
        toolchain.default_libraries(line),
    );
    let inputs = Inputs {
        library_dirs,
        toolchain,
        ..Inputs::default()
    };
    let mut loader = Loader {
        line,
        locate,
        machine,
        inputs,
        read_ahead: HashMap::default(),
        opened: HashMap::default(),
        library: None,
        default_libraries: Vec::new(),
    };

    let items: Vec<_> = before
        .iter()
        .chain(&line.items)
        .map(|item| (item, true))
        .chain(after.iter().map(|item| (item, false)))
        .collect();
    let paths: Vec<_> = items
        .par_iter()
        .map(|(item, _)| loader.find(item))
        .collect();
    let mut distinct: Vec<_> = paths.iter().flatten().collect();
    distinct.sort_unstable_by_key(|path| path.as_os_str());
    distinct.dedup_by_key(|path| path.as_os_str());
    loader.read_ahead = distinct
        .into_par_iter()
        .map(|path| (path.clone(), loader.read(path)))
        .collect();
    for ((item, is_written), path) in items.into_iter().zip(paths) {
        // The driver's list is a guess at the toolchain, so a gap in it is not the user's problem.
        if is_written || path.is_some() || matches!(item, LineItem::StartGroup | LineItem::EndGroup)
        {
            loader.add(item, path, 0);
        }
    }
    if uses_default_libraries(line) {
        for name in std::mem::take(&mut loader.default_libraries) {
            let item = LineItem::Library(format!(":{name}"), Mode::default());
            loader.add(&item, loader.find(&item), 0);
        }
        loader.inputs.lacks_system_libraries |=
            !loader.inputs.toolchain.is_here && line.linker != Linker::Msvc;
    }
    loader.inputs
}

impl Loader<'_> {
    fn read(&self, path: &Path) -> Result<Contents<Digest>> {
        binary::read(path, Selection::default(), |summary| {
            digest(summary, self.line)
        })
    }

    fn find(&self, item: &LineItem) -> Option<PathBuf> {
        let search = |directories: &[PathBuf], names: &[String]| {
            let paths = directories
                .iter()
                .flat_map(|directory| names.iter().map(move |name| directory.join(name)));
            paths
                .into_iter()
                .find(|path| path.symlink_metadata().is_ok())
                .map(|path| (self.locate)(&path))
        };
        match item {
            LineItem::File(path, _) => Some((self.locate)(path)),
            LineItem::Library(name, mode) => {
                let extensions: &[&str] = match self.line.linker {
                    Linker::Apple => &["tbd", "dylib", "so", "a"],
                    _ if mode.static_only => &["a"],
                    _ => &["so", "a"],
                };
                let names = name.strip_prefix(':').map_or_else(
                    || {
                        extensions
                            .iter()
                            .map(|extension| format!("lib{name}.{extension}"))
                            .collect()
                    },
                    |file| vec![file.to_owned()],
                );
                search(&self.inputs.library_dirs, &names)
            }
            LineItem::Framework(name) => {
                let directories: Vec<_> = self
                    .line
                    .framework_dirs
                    .iter()
                    .chain(&self.inputs.toolchain.framework_dirs)
                    .map(|path| (self.locate)(path))
                    .collect();
                search(
                    &directories,
                    &[
                        format!("{name}.framework/{name}.tbd"),
                        format!("{name}.framework/{name}"),
                    ],
                )
            }
            _ => None,
        }
    }

    fn add(&mut self, item: &LineItem, path: Option<PathBuf>, depth: usize) {
        let (name, mode) = match item {
            LineItem::StartGroup => return self.inputs.steps.push(Step::StartGroup),
            LineItem::EndGroup => return self.inputs.steps.push(Step::EndGroup),
            LineItem::StartLib => return self.library = Some(Vec::new()),
            LineItem::EndLib => {
                return self
                    .inputs
                    .steps
                    .extend(self.library.take().map(Step::Archive));
            }
            LineItem::File(path, mode) => (path.display().to_string(), *mode),
            LineItem::Library(name, mode) if self.line.linker == Linker::Msvc => {
                (name.trim_start_matches(':').to_owned(), *mode)
            }
            LineItem::Library(name, mode) => (format!("-l{name}"), *mode),
            LineItem::Framework(name) => (format!("-framework {name}"), Mode::default()),
        };
        let Some(path) = path else {
            return if self.inputs.toolchain.is_here {
                self.report(name, Trouble::NotFound)
            } else {
                self.inputs.lacks_system_libraries = true
            };
        };
        match self.open(&name, &path) {
            Opened::Single(unit) if self.inputs.units[unit].dynamic.is_some() => {
                self.inputs.steps.push(Step::Shared {
                    unit,
                    as_needed: mode.as_needed,
                })
            }
            Opened::Single(unit) => match &mut self.library {
                Some(library) if !(mode.whole_archive && self.line.linker == Linker::Gold) => {
                    library.push(unit)
                }
                _ => self.inputs.steps.push(Step::Load(unit)),
            },
            Opened::Archive(members) if mode.whole_archive => {
                self.inputs.steps.extend(members.map(Step::Load))
            }
            Opened::Archive(members) => self.inputs.steps.push(Step::Archive(members.collect())),
            Opened::Script(text) => self.run_script(name, &path, &text, mode, depth),
            Opened::Failed => {}
        }
    }

    fn report(&mut self, name: String, trouble: Trouble) {
        self.inputs.problems.push(InputProblem { name, trouble });
    }

    fn open(&mut self, name: &str, path: &Path) -> Opened {
        if let Some(opened) = self.opened.get(path) {
            return opened.clone();
        }
        let first = self.inputs.units.len();
        let opened = match self
            .read_ahead
            .remove(path)
            .unwrap_or_else(|| self.read(path))
        {
            Ok(Contents::Object(digest)) => match self.admit(ObjectFile::whole(path), digest) {
                Ok(()) => Opened::Single(first),
                Err(trouble) => {
                    self.report(name.to_owned(), trouble);
                    Opened::Failed
                }
            },
            Ok(Contents::Archive(members)) => {
                let mut first_trouble = None;
                for (file, digest) in members {
                    let member = file
                        .member
                        .as_ref()
                        .map(|member| member.name.display().to_string())
                        .unwrap_or_default();
                    let admitted = digest
                        .map_err(|error| Trouble::Unreadable(format!("member {member}: {error:#}")))
                        .and_then(|digest| self.admit(file, digest));
                    first_trouble = first_trouble.or(admitted.err());
                }
                self.inputs
                    .problems
                    .extend(first_trouble.map(|trouble| InputProblem {
                        name: name.to_owned(),
                        trouble,
                    }));
                Opened::Archive(first..self.inputs.units.len())
            }
            Ok(Contents::Text(text)) => Opened::Script(text),
            Err(error) => {
                let is_absent = error
                    .downcast_ref::<std::io::Error>()
                    .is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound);
                self.report(
                    name.to_owned(),
                    if is_absent {
                        Trouble::Absent
                    } else {
                        Trouble::Unreadable(format!("{error:#}"))
                    },
                );
                Opened::Failed
            }
        };
        self.opened.insert(path.to_owned(), opened.clone());
        opened
    }

    fn admit(&mut self, file: ObjectFile, digest: Digest) -> Result<(), Trouble> {
        if digest.machine.clashes_with(self.machine) {
            return Err(Trouble::OtherMachine {
                found: digest.machine,
                wanted: self.machine,
            });
        }
        for (option, value) in digest
            .directives
            .split_whitespace()
            .filter_map(|directive| directive.get(1..)?.split_once(':'))
        {
            let value = value.trim_matches('"');
            let library = if value.contains('.') {
                value.to_owned()
            } else {
                format!("{value}.lib")
            };
            if option.eq_ignore_ascii_case("DEFAULTLIB")
                && !self.default_libraries.contains(&library)
            {
                self.default_libraries.push(library);
            } else if option.eq_ignore_ascii_case("ALTERNATENAME") {
                self.inputs
                    .defined
                    .extend(value.split('=').next().map(str::to_owned));
            }
        }
        self.inputs.units.push(Unit {
            file,
            entries: digest.entries,
            dynamic: digest.dynamic,
            format: digest.format,
        });
        Ok(())
    }

    fn run_script(&mut self, name: String, path: &Path, text: &str, mode: Mode, depth: usize) {
        let commands = script::commands(text);
        if depth == MAX_SCRIPT_NESTING {
            self.opened.insert(path.to_owned(), Opened::Failed);
            return self.report(
                name,
                Trouble::Unreadable("the linker script includes itself".into()),
            );
        }
        if commands.is_empty() && !text.contains(['(', '{']) {
            return self.report(
                name,
                Trouble::Unreadable(
                    "it is not an object file, an archive or a linker script".into(),
                ),
            );
        }
        for command in commands {
            match command {
                ScriptCommand::StartGroup => self.inputs.steps.push(Step::StartGroup),
                ScriptCommand::EndGroup => self.inputs.steps.push(Step::EndGroup),
                ScriptCommand::Define(name) => self.inputs.defined.push(name),
                ScriptCommand::Keep(name) => self.inputs.kept.push(name),
                ScriptCommand::Input { name, as_needed } => {
                    let item = self.script_input(
                        &name,
                        path,
                        Mode {
                            as_needed: as_needed || mode.as_needed,
                            ..mode
                        },
                    );
                    self.add(&item, self.find(&item), depth + 1);
                }
            }
        }
    }

    fn script_input(&self, name: &str, script: &Path, mode: Mode) -> LineItem {
        let sysroot = &self.inputs.toolchain.sysroot;
        if let Some(library) = name.strip_prefix("-l") {
            return LineItem::Library(library.to_owned(), mode);
        }
        if let Some(rest) = name.trim_start_matches('=').strip_prefix('/') {
            return LineItem::File(
                if script.starts_with(sysroot) {
                    sysroot.join(rest)
                } else {
                    name.into()
                },
                mode,
            );
        }
        let near = [script.with_file_name(name), (self.locate)(Path::new(name))]
            .into_iter()
            .find(|path| path.exists());
        near.map_or_else(
            || LineItem::Library(format!(":{name}"), mode),
            |path| LineItem::File(path, mode),
        )
    }
}
