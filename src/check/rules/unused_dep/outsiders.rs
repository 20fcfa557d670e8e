//! The dependents that were not checked, of which only the sources are known.

use std::path::PathBuf;

use anyhow::Result;

use super::{Nodes, Usage};
use crate::check::graph::NodeId;
use crate::label::Label;

impl Usage<'_> {
    /// The dependents that the BUILD files have, and the graph lacks.
    pub(super) fn outsiders(&self, id: NodeId) -> Vec<Label> {
        let mut all = self.scene.targets.dependents(&self.scene.labels[id]);
        for user in self.dependents(id) {
            all.remove(&self.scene.labels[user]);
        }
        all.into_iter()
            .filter(|label| !self.files_of(label).is_empty())
            .collect()
    }

    fn files_of(&self, label: &Label) -> Vec<PathBuf> {
        let targets = self.scene.targets;
        let Some(target) = targets.get(label) else {
            return Vec::new();
        };
        let listed = ["srcs", "hdrs", "textual_hdrs"]
            .iter()
            .flat_map(|name| targets.labels(&target, name));
        let mut files: Vec<_> = listed.map(|(file, _)| file.as_source()).collect();
        files.extend(targets.sources(&target));
        files
            .iter()
            .filter(|file| file.kind().is_code())
            .filter_map(|file| targets.workspace.disk_path(file))
            .collect()
    }

    /// By their sources alone.
    pub(super) fn may_be_needed_by(&self, outsiders: &[Label], lost: &Nodes) -> Result<bool> {
        let paths: Vec<_> = outsiders
            .iter()
            .flat_map(|label| self.files_of(label))
            .collect();
        let texts: Vec<_> = paths
            .iter()
            .filter_map(|path| self.scene.texts.of(path))
            .collect();
        let mut spellings = texts.iter().flat_map(|text| &text.includes);
        if spellings.any(|spelling| {
            self.listers(spelling)
                .any(|(lister, _)| lost.contains(&lister))
        }) {
            return Ok(true);
        }
        for &node in lost.iter().filter(|_| !outsiders.is_empty()) {
            if self
                .words_of(node)?
                .iter()
                .any(|word| word == "main" || texts.iter().any(|text| text.has_word(word)))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
