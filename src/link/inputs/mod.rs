//! A link line's items, found on disk and read into the order in which the linker meets them.

mod opener;
mod scripts;

use std::fmt;
use std::path::{Path, PathBuf};

use foldhash::{HashSet, HashSetExt};
use rayon::prelude::*;

use self::opener::{Located, Opener};
use super::line::{LineItem, LinkLine, Mode};
use super::unit::{Unit, UnitId};
use super::{Linker, Locate, SearchPath, Toolchain, VersionScript};
use crate::binary::{self, Format, Machine, Selection};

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
    /// A static link asks for it, and it is there only as this shared object.
    OnlyShared(PathBuf),
    Absent,
    Unreadable(String),
    /// An archive, which GNU ld and gold refuse without one.
    NoIndex,
    OtherMachine {
        found: Machine,
        wanted: Machine,
    },
}

impl Trouble {
    /// The search for a library gave the linker nothing.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::NotFound | Self::OnlyShared(_))
    }

    pub(super) fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref::<std::io::Error>() {
            Some(error) if error.kind() == std::io::ErrorKind::NotFound => Self::Absent,
            _ => Self::Unreadable(format!("{error:#}")),
        }
    }
}

/// Follows the input's name.
impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound => write!(out, "is not on the link's search path"),
            Self::OnlyShared(path) => write!(
                out,
                "is linked statically, and there is only {}",
                path.display()
            ),
            Self::Absent => write!(out, "does not exist"),
            Self::NoIndex => write!(out, "has no index"),
            Self::Unreadable(why) => write!(out, "cannot be read: {why}"),
            Self::OtherMachine { found, wanted } => {
                write!(out, "is built for {found}, and this link is for {wanted}")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputRole {
    /// An object or a library.
    Code,
    LinkerScript,
    /// A version script or a list of names, which defines nothing.
    List,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputProblem {
    /// As the line names it.
    pub name: String,
    /// Where it was looked for, if it is named by a path or was found.
    pub path: Option<PathBuf>,
    pub role: InputRole,
    pub trouble: Trouble,
}

#[derive(Default)]
pub struct Inputs {
    pub units: Vec<Unit>,
    pub steps: Vec<Step>,
    pub problems: Vec<InputProblem>,
    /// From linker scripts and options that name a file.
    pub defined: Vec<String>,
    pub kept: Vec<String>,
    /// Each with its name on the line.
    pub version_scripts: Vec<(PathBuf, VersionScript)>,
    pub dynamic_lists: Vec<VersionScript>,
    /// Scripts and other inputs whose effect is not modelled.
    pub unmodelled: Vec<String>,
    /// Shared objects that a static link names by path.
    pub shared_in_static: Vec<String>,
    /// The line's own directories, then the toolchain's.
    pub search: SearchPath,
    pub lacks_system_libraries: bool,
}

/// The machine and format of the first object on the line. One that cannot be read is reported when it is loaded.
pub fn first_object(line: &LinkLine, locate: Locate<'_>) -> Option<(Machine, Format)> {
    for item in &line.items {
        if let LineItem::File(path, _) = item
            && let Ok(objects) = binary::objects(&locate(path))
            && let Some(first) = objects.first()
            && let Ok(summary) = first.summary(Selection::default())
        {
            return Some((summary.machine, summary.format));
        }
    }
    None
}

/// Calls `after_reading` once the files are read side by side. The rest is one thread's work.
pub fn load(
    line: &LinkLine,
    toolchain: &Toolchain,
    machine: Machine,
    locate: Locate<'_>,
    after_reading: impl FnOnce(),
) -> Inputs {
    let mut opener = Opener::new(line, toolchain, machine, locate);
    opener.inputs.search = search_path(line, toolchain, locate);
    opener.read_lists();
    opener.take_search_dirs_of_scripts();

    let items: Vec<_> = toolchain
        .before
        .iter()
        .chain(&line.items)
        .chain(&toolchain.after)
        .collect();
    let mut files: Vec<_> = items.par_iter().map(|item| opener.find(item)).collect();
    read_ahead(&opener, &items, &mut files);
    after_reading();
    opener.opened.reserve(files.len());
    opener.inputs.units.reserve(files.len());
    let own = toolchain.before.len()..toolchain.before.len() + line.items.len();
    for (position, (item, file)) in items.into_iter().zip(files).enumerate() {
        // A script may have added a directory since.
        let file = file.or_else(|| opener.find(item));
        let is_library = matches!(item, LineItem::Library(..));
        // The model's list is a guess at the toolchain, so a gap in it is not the user's problem.
        if file.is_some() || !is_library || own.contains(&position) || toolchain.is_asked {
            opener.add(item, file, 0);
        }
    }
    if line.uses_default_libraries() {
        for name in std::mem::take(&mut opener.default_libraries) {
            let item = LineItem::Library(format!(":{name}"), Mode::default());
            opener.add(&item, opener.find(&item), 0);
        }
        opener.inputs.lacks_system_libraries |= !toolchain.is_here && line.linker != Linker::Msvc;
    }
    opener.inputs
}

fn search_path(line: &LinkLine, toolchain: &Toolchain, locate: Locate<'_>) -> SearchPath {
    let mut search = SearchPath::default();
    for directory in &line.library_dirs {
        search
            .libraries
            .push(in_sysroot(directory, toolchain, locate));
    }
    search
        .libraries
        .extend(toolchain.search.libraries.iter().cloned());
    search.frameworks.extend(
        line.framework_dirs
            .iter()
            .map(|directory| locate(directory)),
    );
    search
        .frameworks
        .extend(toolchain.search.frameworks.iter().cloned());
    search
}

/// A directory that starts with `=` or `$SYSROOT` lies in the sysroot.
fn in_sysroot(directory: &Path, toolchain: &Toolchain, locate: Locate<'_>) -> PathBuf {
    match directory
        .strip_prefix("=")
        .or(directory.strip_prefix("$SYSROOT"))
    {
        Ok(rest) => toolchain.sysroot.join(rest),
        Err(_) => locate(directory),
    }
}

/// Each file once, at its first place on the line.
fn read_ahead(opener: &Opener<'_>, items: &[&LineItem], files: &mut [Option<Located>]) {
    let (mut seen, mut distinct) = (HashSet::with_capacity(files.len()), Vec::new());
    for (item, file) in items.iter().zip(files) {
        if let Some(Located { path, read }) = file
            && !matches!(item, LineItem::Data(_) | LineItem::SymbolsOf(_))
            && seen.insert(path.as_os_str())
        {
            distinct.push((&**path, read));
        }
    }
    distinct
        .into_par_iter()
        .for_each(|(path, read)| *read = Some(Box::new(opener.read(path))));
}
