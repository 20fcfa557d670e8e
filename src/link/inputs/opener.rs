//! Opens one input after another, and makes units and steps of them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::{InputProblem, InputRole, Inputs, Step, Trouble};
use crate::binary::{self, Contents, Machine, ObjectFile, Role, Selection};
use crate::file_kind::FileKind;
use crate::link::line::{LineItem, LinkLine, Mode};
use crate::link::unit::{Digest, Key, Unit, UnitId, digest};
use crate::link::{Linker, Locate, Toolchain};

pub type Read = Result<Contents<Digest>>;

/// An item's file.
pub struct Located {
    pub path: Arc<Path>,
    /// Set if it was read ahead, side by side with the others.
    pub read: Option<Box<Read>>,
}

impl From<PathBuf> for Located {
    fn from(path: PathBuf) -> Self {
        Self {
            path: path.into(),
            read: None,
        }
    }
}

/// A file after it has been read.
#[derive(Clone)]
pub enum Opened {
    Single(UnitId),
    Archive {
        members: Range<UnitId>,
        has_index: bool,
    },
    Script(String),
    Failed,
}

pub struct Opener<'a> {
    pub line: &'a LinkLine,
    pub toolchain: &'a Toolchain,
    pub locate: Locate<'a>,
    machine: Machine,
    pub inputs: Inputs,
    pub opened: HashMap<Arc<Path>, Opened>,
    loaded_whole: HashSet<UnitId>,
    /// The objects since `--start-lib`.
    library: Option<Vec<UnitId>>,
    /// Those that COFF objects ask for.
    pub default_libraries: Vec<String>,
}

impl<'a> Opener<'a> {
    pub fn new(
        line: &'a LinkLine,
        toolchain: &'a Toolchain,
        machine: Machine,
        locate: Locate<'a>,
    ) -> Self {
        Self {
            line,
            toolchain,
            locate,
            machine,
            inputs: Inputs::default(),
            opened: HashMap::default(),
            loaded_whole: HashSet::default(),
            library: None,
            default_libraries: Vec::new(),
        }
    }

    pub fn read(&self, path: &Path) -> Read {
        binary::read(path, Selection::default(), |summary, blob| {
            digest(summary, blob, self.line)
        })
    }

    pub fn find(&self, item: &LineItem) -> Option<Located> {
        self.path_of(item).map(Located::from)
    }

    fn path_of(&self, item: &LineItem) -> Option<PathBuf> {
        let search = &self.inputs.search;
        let path = match item {
            LineItem::File(path, _) | LineItem::Data(path) | LineItem::SymbolsOf(path) => {
                return Some((self.locate)(path));
            }
            LineItem::Script(path, _) => return Some(self.find_script(path)),
            LineItem::PossibleFile(path, _) => {
                let is_input = FileKind::of(path).is_linkable()
                    || FileKind::of(path) == FileKind::LinkerScript;
                return Some((self.locate)(path)).filter(|path| is_input && path.is_file());
            }
            LineItem::Library(name, mode) => {
                search.library(name, self.line.linker, mode.static_only)?
            }
            LineItem::Framework(name) => search.framework(name)?,
            _ => return None,
        };
        Some((self.locate)(&path))
    }

    /// `depth` counts the scripts that led here.
    pub fn add(&mut self, item: &LineItem, file: Option<Located>, depth: usize) {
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
            LineItem::Data(name) => return self.embed(name),
            LineItem::SymbolsOf(name) => return self.take_symbols(name),
            LineItem::Script(name, mode) => return self.add_script(name, *mode, depth),
            LineItem::PossibleFile(..) if file.is_none() => return,
            LineItem::File(name, mode) | LineItem::PossibleFile(name, mode) => {
                (name.to_string_lossy().into_owned(), *mode)
            }
            LineItem::Library(name, mode) if self.line.linker == Linker::Msvc => {
                (name.trim_start_matches(':').to_owned(), *mode)
            }
            LineItem::Library(name, mode) => (format!("-l{name}"), *mode),
            LineItem::Framework(name) => (format!("-framework {name}"), Mode::default()),
        };
        match file {
            Some(file) => self.add_file(name, file, mode, depth),
            None if self.toolchain.is_here => self.inputs.problems.push(InputProblem {
                name,
                path: None,
                role: InputRole::Code,
                trouble: self.why_not_found(item),
            }),
            None => self.inputs.lacks_system_libraries = true,
        }
    }

    fn why_not_found(&self, item: &LineItem) -> Trouble {
        if let LineItem::Library(name, _) = item
            && let Some(shared) = self.inputs.search.library(name, self.line.linker, false)
        {
            return Trouble::OnlyShared(shared);
        }
        Trouble::NotFound
    }

    fn add_file(&mut self, name: String, file: Located, mode: Mode, depth: usize) {
        let (is_new, path) = (self.inputs.units.len(), &file.path);
        match self.open(&name, path, file.read) {
            Opened::Single(unit) if self.inputs.units[unit].dynamic.is_some() => {
                let as_needed = mode.as_needed.unwrap_or(self.toolchain.as_needed);
                self.inputs.steps.push(Step::Shared { unit, as_needed });
                if self.line.is_static() && mode.static_only {
                    self.inputs.shared_in_static.push(name);
                }
                if unit == is_new && self.line.linker == Linker::Apple {
                    self.add_reexports(unit, mode, depth);
                }
            }
            Opened::Single(unit) => match &mut self.library {
                Some(library) if !(mode.whole_archive && self.line.linker == Linker::Gold) => {
                    library.push(unit);
                }
                _ => self.inputs.steps.push(Step::Load(unit)),
            },
            Opened::Archive { members, .. } if mode.whole_archive => {
                for member in members {
                    if self.loaded_whole.insert(member) || !self.toolchain.loads_archives_once() {
                        self.inputs.steps.push(Step::Load(member));
                    }
                }
            }
            Opened::Archive { members, has_index } => {
                let mut members = Vec::from_iter(members);
                if self.line.linker.is_one_pass() {
                    self.keep_indexed(&name, path, has_index, &mut members);
                }
                self.inputs.steps.push(Step::Archive(members));
            }
            Opened::Script(text) => self.run_implicit_script(name, path, &text, mode, depth),
            Opened::Failed => {}
        }
    }

    /// GNU ld and gold know a member only by the index. An `ar` with no plug-in leaves LTO objects out of that.
    fn keep_indexed(
        &mut self,
        name: &str,
        path: &Path,
        has_index: bool,
        members: &mut Vec<UnitId>,
    ) {
        let units = &self.inputs.units;
        if !has_index && !members.is_empty() {
            return self.report(name, path, InputRole::Code, Trouble::NoIndex);
        }
        if members
            .iter()
            .all(|member| units[*member].has_relocations())
        {
            return;
        }
        let indexed: HashSet<_> = match binary::indexed_names(path) {
            Ok(names) => names.iter().map(|name| Key::of(name)).collect(),
            Err(error) => return self.report(name, path, InputRole::Code, Trouble::of(&error)),
        };
        members.retain(|member| {
            let mut entries = units[*member].entries.iter();
            entries.any(|entry| entry.role != Role::Undefined && indexed.contains(&entry.key))
        });
    }

    /// A text stub names the libraries that it passes on by where they will be installed.
    fn add_reexports(&mut self, unit: UnitId, mode: Mode, depth: usize) {
        let names = self.inputs.units[unit]
            .dynamic
            .iter()
            .flat_map(|dynamic| dynamic.needed.clone());
        for name in names.collect::<Vec<_>>() {
            let stem = name.trim_start_matches('/').trim_end_matches(".dylib");
            let stub = self.toolchain.sysroot.join(format!("{stem}.tbd"));
            if stub.is_file() {
                self.add_file(name, stub.into(), mode, depth);
            } else {
                self.inputs
                    .unmodelled
                    .push(format!("the re-export of {name}"));
            }
        }
    }

    /// The linker names an embedded file's bounds after its path.
    fn embed(&mut self, name: &Path) {
        let path = (self.locate)(name);
        let name = name.display().to_string();
        if let Err(error) = binary::Blob::open(&path) {
            return self.report(&name, &path, InputRole::Code, Trouble::of(&error));
        }
        let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        for bound in ["start", "end", "size"] {
            self.inputs.defined.push(format!("_binary_{stem}_{bound}"));
        }
    }

    fn take_symbols(&mut self, name: &Path) {
        let path = (self.locate)(name);
        match binary::defined_names(&path) {
            Ok(names) => self.inputs.defined.extend(names),
            Err(error) => self.report(
                &name.display().to_string(),
                &path,
                InputRole::Code,
                Trouble::of(&error),
            ),
        }
    }

    pub fn report(&mut self, name: &str, path: &Path, role: InputRole, trouble: Trouble) {
        self.inputs.problems.push(InputProblem {
            name: name.to_owned(),
            path: Some(path.to_owned()),
            role,
            trouble,
        });
    }

    fn open(&mut self, name: &str, path: &Arc<Path>, read: Option<Box<Read>>) -> Opened {
        if let Some(opened) = self.opened.get(path) {
            return opened.clone();
        }
        let first = self.inputs.units.len();
        let whole = || ObjectFile {
            path: path.clone(),
            member: None,
        };
        let (opened, trouble) = match read.map_or_else(|| self.read(path), |read| *read) {
            Ok(Contents::Object(digest)) => match self.admit(whole(), digest) {
                Ok(()) => (Opened::Single(first), None),
                Err(trouble) => (Opened::Failed, Some(trouble)),
            },
            Ok(Contents::Archive { members, has_index }) => {
                let trouble = self.admit_members(members);
                let members = first..self.inputs.units.len();
                (Opened::Archive { members, has_index }, trouble)
            }
            Ok(Contents::Text(text)) => (Opened::Script(text), None),
            Err(error) => (Opened::Failed, Some(Trouble::of(&error))),
        };
        if let Some(trouble) = trouble {
            let is_script = FileKind::of(&**path) == FileKind::LinkerScript;
            let role = if is_script {
                InputRole::LinkerScript
            } else {
                InputRole::Code
            };
            self.report(name, path, role, trouble);
        }
        self.opened.insert(path.clone(), opened.clone());
        opened
    }

    /// Returns the trouble with the first member that has any.
    fn admit_members(&mut self, members: Vec<(ObjectFile, Result<Digest>)>) -> Option<Trouble> {
        let mut first_trouble = None;
        for (file, digest) in members {
            let trouble = match (digest, &file.member) {
                (Ok(digest), _) => self.admit(file, digest).err(),
                (Err(error), Some(member)) => Some(Trouble::Unreadable(format!(
                    "member {}: {error:#}",
                    member.name.display()
                ))),
                (Err(error), None) => Some(Trouble::of(&error)),
            };
            first_trouble = first_trouble.or(trouble);
        }
        first_trouble
    }

    fn admit(&mut self, file: ObjectFile, digest: Digest) -> Result<(), Trouble> {
        if digest.machine.clashes_with(self.machine) {
            return Err(Trouble::OtherMachine {
                found: digest.machine,
                wanted: self.machine,
            });
        }
        for directive in digest.directives.split_whitespace() {
            self.follow_directive(directive);
        }
        self.inputs.units.push(Unit {
            file,
            entries: digest.entries,
            dynamic: digest.dynamic,
            format: digest.format,
            bytes: digest.bytes,
        });
        Ok(())
    }

    /// A COFF object carries options such as `/DEFAULTLIB:"LIBCMT"`.
    fn follow_directive(&mut self, directive: &str) {
        let Some((option, value)) = directive.trim_start_matches(['/', '-']).split_once(':') else {
            return;
        };
        let value = value.trim_matches('"');
        if option.eq_ignore_ascii_case("ALTERNATENAME") {
            self.inputs
                .defined
                .extend(value.split('=').next().map(str::to_owned));
        } else if option.eq_ignore_ascii_case("DEFAULTLIB") {
            let extension = if value.contains('.') { "" } else { ".lib" };
            let library = format!("{value}{extension}");
            if !self.default_libraries.contains(&library) {
                self.default_libraries.push(library);
            }
        }
    }
}
