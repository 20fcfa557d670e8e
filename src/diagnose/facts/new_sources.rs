//! Whether a source that a target is to gain would find its headers there.

use super::Facts;
use super::header_code::HEADER_ATTRIBUTES;
use super::homeless::is_everywhere;
use crate::bazel::Edge;
use crate::label::{Label, SourcePath};
use crate::providers::{HeaderFinder, HeaderQuery};
use crate::source::{IncludeLine, include_lines};

impl Facts<'_> {
    /// A header that the file always includes, and that neither the owner, its deps nor every system is seen to have.
    pub fn unoffered_include(&self, file: &SourcePath, owner: &Label) -> Option<String> {
        let (targets, sources) = (self.targets, self.finder.index.sources);
        let mut lines = include_lines(&sources.text(file)?);
        lines.retain(|line| line.conditions.is_empty() && !is_everywhere(&line.spelling));
        if lines.is_empty() {
            return None;
        }
        let reached = targets.closure(owner, |edge: &Edge| {
            edge.passes_headers()
                || (edge.attribute == "implementation_deps" && edge.from == *owner)
        });
        let is_offered = |line: &IncludeLine| {
            let query = HeaderQuery {
                spelling: line.spelling.clone().into(),
                is_angled: line.is_angled,
                includer: Some(file.clone()),
                folders: Vec::new(),
                found: None,
            };
            let search = HeaderFinder { targets, sources }.search(&query, false);
            let mut holders = search.offers.iter().chain(&search.private);
            holders.any(|offer| reached.contains(&offer.target))
        };
        let known = self.spellings_in(owner);
        let mut lines = lines.into_iter();
        let line = lines.find(|line| !known.contains(&line.spelling) && !is_offered(line))?;
        Some(line.spelling)
    }

    /// What a target's files include today, wherever it comes from.
    fn spellings_in(&self, label: &Label) -> Vec<String> {
        let Some(target) = self.targets.get(label) else {
            return Vec::new();
        };
        let lists = HEADER_ATTRIBUTES.iter();
        let listed = lists.flat_map(|name| self.targets.labels(&target, name));
        let files = listed
            .map(|(label, _)| label.as_source())
            .filter(|file| file.kind().is_code());
        let texts = files.filter_map(|file| self.finder.index.sources.text(&file));
        let lines = texts.flat_map(|text| include_lines(&text));
        lines.map(|line| line.spelling).collect()
    }
}
