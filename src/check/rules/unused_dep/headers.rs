//! Which headers a target would miss without an edge.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Nodes, Passing, Usage};
use crate::check::graph::NodeId;
use crate::label::Label;

const OPTIONS: [&str; 5] = ["copts", "cxxopts", "conlyopts", "linkopts", "local_defines"];

impl<'a> Usage<'a> {
    /// The nodes that list a file which a spelling could mean, each with that file.
    pub(super) fn listers(&self, spelling: &Path) -> impl Iterator<Item = (NodeId, &'a Path)> {
        let namesakes = self
            .by_name
            .get(spelling.file_name().unwrap_or_default())
            .into_iter()
            .flatten();
        namesakes
            .filter(move |(_, path)| path.ends_with(spelling))
            .copied()
    }

    /// `-include` and a macro take a header, and `$(location)` a label.
    pub(super) fn is_in_options(&self, id: NodeId, dep: NodeId, label: &Label) -> bool {
        let Some(target) = self.scene.targets.get(&self.scene.labels[id]) else {
            return false;
        };
        let names = self
            .about(dep)
            .headers
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        let mut options = Vec::from_iter(
            OPTIONS
                .iter()
                .flat_map(|name| target.attribute(name).texts()),
        );
        let below = self
            .scene
            .graph
            .closure(id)
            .filter(|node| self.about(*node).has_effects);
        let below = Vec::from_iter(
            below.filter_map(|node| self.scene.targets.get(&self.scene.labels[node])),
        );
        options.extend(
            below
                .iter()
                .flat_map(|other| other.attribute("defines").texts()),
        );
        options.iter().any(|option| {
            (option.contains("$(") && option.contains(&*label.name))
                || names.clone().any(|name| option.contains(name))
        })
    }

    pub(super) fn misses_header(&mut self, user: NodeId, lost: &Nodes) -> bool {
        let included = self.included_by(user);
        let seen = std::cell::LazyCell::new(|| self.reach(user, Passing::Headers));
        let targets = lost
            .iter()
            .filter_map(|node| Some((*node, self.scene.targets.get(&self.scene.labels[*node])?)));
        let folders = Vec::from_iter(targets.flat_map(|(node, target)| {
            target
                .include_folders()
                .into_iter()
                .map(move |folder| (node, folder.path))
        }));
        included.iter().any(|spelling| {
            // Its `includes` may be the way to another target's header.
            let is_way = |(node, folder): &(NodeId, PathBuf)| {
                !seen.contains(node)
                    && self
                        .listers(spelling)
                        .any(|(_, file)| file.ends_with(folder.join(spelling)))
            };
            let mut gone = self
                .listers(spelling)
                .filter(|(lister, _)| lost.contains(lister));
            folders.iter().any(is_way)
                || gone.any(|(_, file)| {
                    !self
                        .listers(spelling)
                        .any(|(lister, other)| other == file && seen.contains(&lister))
                })
        })
    }

    fn included_by(&mut self, id: NodeId) -> Rc<BTreeSet<PathBuf>> {
        if let Some(known) = self.included.get(&id) {
            return known.clone();
        }
        let (mut spellings, mut open) = (
            BTreeSet::new(),
            Vec::from_iter(self.about(id).files().map(PathBuf::as_path)),
        );
        while let Some(path) = open.pop() {
            for spelling in self
                .scene
                .texts
                .of(path)
                .iter()
                .flat_map(|text| &text.includes)
            {
                if !spellings.contains(spelling) {
                    spellings.insert(spelling.clone());
                    open.extend(self.listers(spelling).map(|(_, file)| file));
                }
            }
        }
        self.included
            .entry(id)
            .or_insert(Rc::new(spellings))
            .clone()
    }
}
