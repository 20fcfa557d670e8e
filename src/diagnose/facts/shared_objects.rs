//! The link's shared libraries that were built from the workspace's targets.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::Facts;
use crate::bazel::{Edge, Kind, OutputTree, Place};
use crate::binary::ObjectFile;
use crate::label::Label;
use crate::link::{LineItem, LinkLine, VersionScript};
use crate::providers::Provider;
use crate::source::{Entity, Fit, Reach};
use crate::symbol::Symbol;

type Scripts = Rc<Vec<(PathBuf, VersionScript)>>;

#[derive(Default)]
pub struct SharedObjects<'a> {
    labelled: OnceCell<Vec<(&'a ObjectFile, Label)>>,
    /// The version scripts of each one's own link.
    scripts: RefCell<HashMap<PathBuf, Scripts>>,
}

impl<'a> Facts<'a> {
    /// Those that were built from a provider's code, each with its target.
    pub fn shared_objects_around(&self, provider: &Provider) -> Vec<(&'a ObjectFile, Label)> {
        let labelled = self.shared_objects.labelled.get_or_init(|| {
            let inputs = self
                .failure
                .replay()
                .into_iter()
                .flat_map(|replay| &replay.inputs);
            let shared = inputs.filter(|input| input.is_shared);
            shared
                .filter_map(|input| Some((&input.file, self.label_of(&self.place(&input.file))?)))
                .collect()
        });
        labelled
            .iter()
            .filter(|(_, label)| self.takes_in(label, &provider.target))
            .cloned()
            .collect()
    }

    /// A library's own shared object leaves its deps out. A binary's takes them in.
    fn takes_in(&self, library: &Label, provider: &Label) -> bool {
        library == provider
            || (matches!(
                self.targets.kind(library),
                Some(Kind::Binary | Kind::SharedLibrary)
            ) && self
                .targets
                .path(library, provider, Edge::always_links)
                .is_some())
    }

    /// One in a program's sources that would have a plain name, if it had C linkage.
    pub fn linked_cpp_function(&self, program: &Label, name: &str) -> Option<Entity> {
        let (symbol, sources) = (Symbol::new(name), self.finder.index.sources);
        let linked = self.targets.closure(program, Edge::can_link);
        let files = sources
            .find(Reach::Workspace, &[vec![name.to_owned()]])
            .concat();
        let own = self.sources_of(&linked);
        for hit in files
            .iter()
            .filter(|hit| own.contains(&hit.file) && hit.file.extension() != "c")
        {
            let is_it = |entity: &&Entity| {
                entity.is_emitted()
                    && entity.fit(&symbol) == Some(Fit::OtherLinkage)
                    && !sources.is_declared_as_c(entity, &hit.file)
            };
            if let Some(entity) = self.outline(&hit.file).entities.iter().find(is_it) {
                return Some(entity.clone());
            }
        }
        None
    }

    /// The version script that makes a name local in a shared object.
    pub fn hiding_script(&self, library: &ObjectFile, name: &str) -> Option<PathBuf> {
        let mut known = self.shared_objects.scripts.borrow_mut();
        let scripts = known
            .entry(library.path.to_path_buf())
            .or_insert_with(|| Rc::new(self.version_scripts(&library.path)));
        let (path, _) = scripts
            .iter()
            .find(|(_, script)| script.exports(name) == Some(false))?;
        Some(path.clone())
    }

    /// Whether a shared object's own link has an object between `--start-lib` and `--end-lib`.
    pub fn was_only_offered(&self, object: &Place, library: &ObjectFile) -> bool {
        let mut is_offered = false;
        for item in self
            .own_line(&library.path)
            .iter()
            .flat_map(|line| &line.items)
        {
            match item {
                LineItem::StartLib | LineItem::EndLib => is_offered = *item == LineItem::StartLib,
                LineItem::File(path, _) if *path == object.path => return is_offered,
                _ => {}
            }
        }
        false
    }

    fn own_line(&self, library: &Path) -> Option<LinkLine> {
        let workspace = self.workspace();
        let params = OutputTree::params_of(library)?;
        LinkLine::read(&params, &|path| workspace.locate(path))
            .inspect_err(|error| workspace.gaps.record_unread(&params, error))
            .ok()
    }

    fn version_scripts(&self, library: &Path) -> Vec<(PathBuf, VersionScript)> {
        let workspace = self.workspace();
        let Some(line) = self.own_line(library) else {
            return Vec::new();
        };
        let mut scripts = Vec::new();
        for name in line.version_scripts {
            if let Some(text) = workspace.read_text(&workspace.locate(&name)) {
                scripts.push((name, VersionScript::parse(&text)));
            }
        }
        scripts
    }
}
