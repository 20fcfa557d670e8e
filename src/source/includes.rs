//! Follows `#include` lines within a repository.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::macros::Directives;
use crate::bazel::Workspace;
use crate::binary::read_text;
use crate::label::SourcePath;

const MAX_HEADERS: usize = 2000;

/// A file's directives, with the positions of the files that it includes.
struct Scanned {
    directives: Directives,
    includes: Vec<usize>,
}

/// One repository's source files.
pub struct Tree {
    pub files: Vec<SourcePath>,
    by_name: HashMap<std::ffi::OsString, Vec<usize>>,
    scanned: Vec<OnceLock<Box<Scanned>>>,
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
            files,
            by_name,
        }
    }

    pub fn resolve(&self, includer: &SourcePath, written: &str) -> Option<&SourcePath> {
        Some(&self.files[self.position(includer, written)?])
    }

    /// Tries beside the includer, then the root, then any include directory that a BUILD file might add.
    fn position(&self, includer: &SourcePath, written: &str) -> Option<usize> {
        let written = Path::new(written.trim_start_matches("./"));
        let namesakes = self
            .by_name
            .get(written.file_name()?)?
            .iter()
            .map(|index| (*index, &self.files[*index].path));
        let beside = includer.path.with_file_name(written);
        let tail: PathBuf = written.iter().skip_while(|step| *step == "..").collect();
        let shared_steps = |path: &Path| {
            path.iter()
                .zip(&includer.path)
                .take_while(|(a, b)| a == b)
                .count()
        };
        let matches = namesakes.filter(|(_, path)| path.ends_with(&tail));
        Some(
            matches
                .max_by_key(|(_, path)| (**path == beside, *path == written, shared_steps(path)))?
                .0,
        )
    }

    fn scan(&self, workspace: &Workspace, index: usize) -> &Scanned {
        self.scanned[index].get_or_init(|| {
            let file = &self.files[index];
            let directives = Directives::read(
                &workspace
                    .disk_path(file)
                    .and_then(|path| read_text(&path).ok())
                    .unwrap_or_default(),
            );
            let includes = directives
                .includes
                .iter()
                .filter_map(|written| self.position(file, written))
                .collect();
            Box::new(Scanned {
                directives,
                includes,
            })
        })
    }

    /// The file and all that it includes, nearest first.
    pub fn closure(
        &self,
        workspace: &Workspace,
        file: &SourcePath,
    ) -> Vec<(&SourcePath, &Directives)> {
        let namesakes = file
            .path
            .file_name()
            .and_then(|name| self.by_name.get(name))
            .into_iter()
            .flatten();
        let mut found: Vec<_> = namesakes
            .copied()
            .filter(|index| self.files[*index] == *file)
            .collect();
        let mut seen: HashSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&includer) = found.get(next).filter(|_| found.len() < MAX_HEADERS) {
            next += 1;
            found.extend(
                self.scan(workspace, includer)
                    .includes
                    .iter()
                    .filter(|header| seen.insert(**header)),
            );
        }
        found
            .into_iter()
            .map(|index| (&self.files[index], &self.scan(workspace, index).directives))
            .collect()
    }
}

/// The source and headers in the `.d` file that the compiler wrote beside an object.
pub fn recorded_inputs(workspace: &Workspace, object: &Path) -> Option<Vec<SourcePath>> {
    let text = read_text(&object.with_extension("d")).ok()?;
    let words = shlex::split(&text.replace("\\\r\n", " ").replace("\\\n", " "))?;
    Some(
        words
            .iter()
            .skip_while(|word| !word.ends_with(':'))
            .skip(1)
            .filter_map(|path| workspace.source_at(Path::new(path)))
            .collect(),
    )
}
