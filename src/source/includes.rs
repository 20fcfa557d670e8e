//! Follows `#include` lines within a repository.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::macros::Directives;
use crate::bazel::{SourcePath, Workspace};
use crate::binary::read_text;

const MAX_HEADERS: usize = 2000;

/// One repository's source files.
pub struct Tree {
    pub files: Vec<SourcePath>,
    by_name: HashMap<std::ffi::OsString, Vec<usize>>,
    directives: Mutex<HashMap<SourcePath, Arc<Directives>>>,
}

impl Tree {
    pub fn new(files: Vec<SourcePath>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (index, file) in files.iter().enumerate() {
            by_name.entry(file.path.file_name().unwrap_or_default().to_owned()).or_default().push(index);
        }
        Self { files, by_name, directives: Mutex::default() }
    }

    /// Tries beside the includer, then the root, then any include directory that a BUILD file might add.
    pub fn resolve(&self, includer: &SourcePath, written: &str) -> Option<&SourcePath> {
        let written = Path::new(written.trim_start_matches("./"));
        let beside = includer.path.with_file_name(written);
        let namesakes = self.by_name.get(written.file_name()?)?.iter().map(|index| &self.files[*index]);
        let tail: PathBuf = written.iter().skip_while(|step| *step == "..").collect();
        let shared_steps = |file: &SourcePath| file.path.iter().zip(&includer.path).take_while(|(a, b)| a == b).count();
        namesakes
            .filter(|file| file.path.ends_with(&tail))
            .max_by_key(|file| (file.path == beside, file.path == written, shared_steps(file)))
    }

    fn directives(&self, workspace: &Workspace, file: &SourcePath) -> Arc<Directives> {
        let cache = || self.directives.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(file) {
            return known.clone();
        }
        let text = workspace.disk_path(file).and_then(|path| read_text(&path).ok()).unwrap_or_default();
        let directives = Arc::new(Directives::read(&text));
        cache().insert(file.clone(), directives.clone());
        directives
    }

    /// The file and all that it includes, nearest first.
    pub fn closure(&self, workspace: &Workspace, file: &SourcePath) -> Vec<(SourcePath, Arc<Directives>)> {
        let mut found = vec![(file.clone(), self.directives(workspace, file))];
        let mut seen = HashSet::from_iter([file]);
        let mut next = 0;
        while let Some((includer, directives)) = found.get(next).cloned().filter(|_| found.len() < MAX_HEADERS) {
            next += 1;
            let headers = directives
                .includes
                .iter()
                .filter_map(|written| self.resolve(&includer, written))
                .filter(|header| seen.insert(header));
            found.extend(headers.map(|header| (header.clone(), self.directives(workspace, header))));
        }
        found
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
