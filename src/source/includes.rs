//! Follows `#include` lines within a repository.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};
use regex::Regex;

use super::contents::{KeptFiles, SourceFile};
use super::macros::{Directives, Visible, type_names};
use crate::bazel::Workspace;
use crate::evidence::{Gap, Limit};
use crate::label::{Package, SourcePath};

const MAX_HEADERS: usize = 2000;

/// A file's directives, with the positions of the files that it includes.
struct Scanned {
    directives: Directives,
    includes: Vec<usize>,
    /// Those under no `#if`.
    sure_includes: Vec<usize>,
    type_names: OnceLock<HashSet<String>>,
}

/// One repository's source files.
pub struct Tree {
    pub files: Vec<SourcePath>,
    pub contents: KeptFiles,
    by_name: HashMap<std::ffi::OsString, Vec<usize>>,
    scanned: Vec<OnceLock<Box<Scanned>>>,
    /// For each file, the folders that an `#include` may have in front of the end of its path.
    prefixes: Vec<OnceLock<Box<[String]>>>,
}

impl Tree {
    pub fn new(files: Vec<SourcePath>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (index, file) in files.iter().enumerate() {
            by_name
                .entry(file.path.file_name().unwrap_or_default().to_owned())
                .or_default()
                .push(index);
        }
        Self {
            scanned: files.iter().map(|_| OnceLock::new()).collect(),
            prefixes: files.iter().map(|_| OnceLock::new()).collect(),
            contents: KeptFiles::new(files.len()),
            files,
            by_name,
        }
    }

    pub fn called(&self, name: &std::ffi::OsStr) -> impl Iterator<Item = &SourcePath> + use<'_> {
        let positions = self.by_name.get(name).into_iter().flatten();
        positions.map(|index| &self.files[*index])
    }

    pub fn content(&self, file: &SourcePath) -> Option<SourceFile<'_>> {
        Some(self.contents.one(&self.files, self.index_of(file)?))
    }

    pub fn resolve(
        &self,
        workspace: &Workspace,
        includer: &SourcePath,
        written: &str,
    ) -> Option<&SourcePath> {
        Some(&self.files[self.position(workspace, includer, written)?])
    }

    /// Tries beside the includer, then the root, then any include directory or prefix that a BUILD file might add.
    fn position(
        &self,
        workspace: &Workspace,
        includer: &SourcePath,
        written: &str,
    ) -> Option<usize> {
        let written = Path::new(written.trim_start_matches("./"));
        let namesakes = self
            .by_name
            .get(written.file_name()?)?
            .iter()
            .map(|index| (*index, &self.files[*index].path));
        let beside = includer.path.with_file_name(written);
        let tail: PathBuf = written.iter().skip_while(|step| *step == "..").collect();
        let matches = namesakes.clone().filter(|(_, path)| path.ends_with(&tail));
        let best = matches.max_by_key(|(_, path)| {
            (
                **path == beside,
                *path == written,
                shared_steps(path, &includer.path),
            )
        });
        let prefixed = || {
            let renamed =
                namesakes.filter(|(index, _)| self.is_prefixed_as(workspace, *index, written));
            renamed.max_by_key(|(_, path)| {
                (written.ends_with(path), shared_steps(path, &includer.path))
            })
        };
        Some(best.or_else(prefixed)?.0)
    }

    /// By an `include_prefix` in its BUILD file, or by the repository's name, which a macro may give as one.
    fn is_prefixed_as(&self, workspace: &Workspace, index: usize, written: &Path) -> bool {
        let file = &self.files[index];
        let repositories = &workspace.repositories;
        let is_own_name = |name: &str| written.strip_prefix(name) == Ok(&file.path);
        let has_own_name = if file.repository.is_main() {
            repositories
                .own_names()
                .iter()
                .any(|name| is_own_name(name))
        } else {
            is_own_name(repositories.module_name(&file.repository))
        };
        has_own_name || {
            let prefixes = self.prefixes[index].get_or_init(|| written_prefixes(workspace, file));
            prefixes.iter().any(|prefix| {
                written
                    .strip_prefix(prefix)
                    .is_ok_and(|rest| file.path.ends_with(rest))
            })
        }
    }

    fn scan(&self, workspace: &Workspace, index: usize) -> &Scanned {
        self.scanned[index].get_or_init(|| {
            let file = &self.files[index];
            let directives = Directives::read(&self.text(workspace, index));
            let (mut includes, mut sure_includes) = (Vec::new(), Vec::new());
            for include in &directives.includes {
                let position = self.position(workspace, file, &include.path);
                includes.extend(position);
                sure_includes.extend(position.filter(|_| !include.is_conditional));
            }
            Box::new(Scanned {
                directives,
                includes,
                sure_includes,
                type_names: OnceLock::new(),
            })
        })
    }

    /// A failed read is recorded as a gap.
    fn text(&self, workspace: &Workspace, index: usize) -> Cow<'_, str> {
        let file = self.contents.one(&self.files, index);
        file.text(workspace).unwrap_or_default()
    }

    fn index_of(&self, file: &SourcePath) -> Option<usize> {
        let namesakes = self.by_name.get(file.path.file_name()?)?;
        namesakes
            .iter()
            .copied()
            .find(|index| self.files[*index] == *file)
    }

    /// The file and all that it includes, nearest first. It ends early at `goal`.
    fn reach(&self, workspace: &Workspace, file: &SourcePath, goal: Option<usize>) -> Vec<usize> {
        let mut found = Vec::from_iter(self.index_of(file));
        let mut seen: HashSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while next < found.len() && goal.is_none_or(|goal| !seen.contains(&goal)) {
            if found.len() >= MAX_HEADERS {
                workspace
                    .gaps
                    .record(Gap::Limit(Limit::SourceStructure(file.to_string().into())));
                break;
            }
            let includes = &self.scan(workspace, found[next]).includes;
            found.extend(includes.iter().filter(|header| seen.insert(**header)));
            next += 1;
        }
        found
    }

    /// The file and all that it includes, nearest first.
    pub fn closure(
        &self,
        workspace: &Workspace,
        file: &SourcePath,
    ) -> Vec<(&SourcePath, &Directives)> {
        let found = self.reach(workspace, file, None).into_iter();
        found
            .map(|index| (&self.files[index], &self.scan(workspace, index).directives))
            .collect()
    }

    /// Those of them that may declare a class or an alias of this name. `None` if one has a macro of it.
    pub fn declaring_type(
        &self,
        workspace: &Workspace,
        file: &SourcePath,
        word: &str,
    ) -> Option<Vec<&SourcePath>> {
        let mut found = Vec::new();
        for index in self.reach(workspace, file, None) {
            let (own, scanned) = (&self.files[index], self.scan(workspace, index));
            if scanned.directives.macros.contains_key(word) {
                return None;
            }
            let names = scanned
                .type_names
                .get_or_init(|| type_names(&self.text(workspace, index)));
            found.extend(names.contains(word).then_some(own));
        }
        Some(found)
    }

    /// The file and all that it includes, as sources of macros.
    pub fn visible(&self, workspace: &Workspace, file: &SourcePath) -> Vec<Visible<'_>> {
        let all = self.reach(workspace, file, None);
        let sure = self.sure_reach(workspace, file);
        let visible = |index| Visible {
            directives: &self.scan(workspace, index).directives,
            is_conditional: !sure.contains(&index),
        };
        all.into_iter().map(visible).collect()
    }

    /// The file and all that it includes under no `#if`.
    fn sure_reach(&self, workspace: &Workspace, file: &SourcePath) -> HashSet<usize> {
        let mut unread = Vec::from_iter(self.index_of(file));
        let mut sure: HashSet<_> = unread.iter().copied().collect();
        while let Some(index) = unread.pop()
            && sure.len() < MAX_HEADERS
        {
            let includes = &self.scan(workspace, index).sure_includes;
            unread.extend(includes.iter().filter(|header| sure.insert(**header)));
        }
        sure
    }

    pub fn always_includes(
        &self,
        workspace: &Workspace,
        file: &SourcePath,
        header: &SourcePath,
    ) -> bool {
        self.index_of(header)
            .is_some_and(|goal| self.sure_reach(workspace, file).contains(&goal))
    }

    pub fn includes(&self, workspace: &Workspace, file: &SourcePath, header: &SourcePath) -> bool {
        self.index_of(header)
            .is_some_and(|goal| self.reach(workspace, file, Some(goal)).contains(&goal))
    }
}

/// Those that stand in the text of its package's BUILD file. Sources are read before any package is evaluated.
fn written_prefixes(workspace: &Workspace, file: &SourcePath) -> Box<[String]> {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[\s,(]include_prefix\s*=\s*["']([^"']+)"#).expect("a valid pattern")
    });
    let mut folders = file.path.ancestors().skip(1).filter_map(Path::to_str);
    let build_file =
        folders.find_map(|folder| workspace.build_file(&Package::new(&file.repository, folder)));
    let text = build_file.and_then(|path| workspace.read_text(&path));
    let found = text
        .iter()
        .filter(|text| text.contains("include_prefix"))
        .flat_map(|text| PREFIX.captures_iter(text));
    found.map(|found| found[1].to_owned()).collect()
}

fn shared_steps(a: &Path, b: &Path) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// A header under `_virtual_includes` is a link to the real one.
fn source_behind(workspace: &Workspace, path: &Path) -> Option<SourcePath> {
    if path.iter().any(|step| step == "_virtual_includes") {
        return workspace.source_at(&workspace.locate(path).canonicalize().ok()?);
    }
    workspace.source_at(path)
}

/// The source and headers in the `.d` file that the compiler wrote beside an object. A cache leaves none.
pub fn recorded_inputs(workspace: &Workspace, object: &Path) -> Option<Vec<SourcePath>> {
    let record = object.with_extension("d");
    if !record.exists() {
        return None;
    }
    let text = workspace.read_text(&record)?;
    let words = shlex::split(&text.replace("\\\r\n", " ").replace("\\\n", " "))?;
    let inputs = words.iter().skip_while(|word| !word.ends_with(':')).skip(1);
    Some(
        inputs
            .filter_map(|path| source_behind(workspace, Path::new(path)))
            .collect(),
    )
}
