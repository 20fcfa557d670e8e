//! Whether a source that a target is to gain would find its headers there.

use super::header_code::HEADER_ATTRIBUTES;
use super::homeless::is_everywhere;
use super::{Facts, tests_platform};
use crate::bazel::{Edge, Target};
use crate::label::{Label, SourcePath};
use crate::providers::{HeaderFinder, HeaderQuery};
use crate::source::{IncludeLine, include_lines};

impl Facts<'_> {
    /// A header that the file includes with no macro's help, and that neither the owner, its deps nor the system is seen to have in every build.
    pub fn unoffered_include(&self, file: &SourcePath, owner: &Label) -> Option<String> {
        let (targets, sources) = (self.targets, self.finder.index.sources);
        let mut lines = include_lines(&sources.text(file)?);
        let is_usual = |test: &String| {
            test.starts_with('!')
                || (tests_platform(std::slice::from_ref(test)) && !self.names_other_platform(test))
        };
        lines.retain(|line| {
            line.conditions.iter().all(is_usual)
                && !(line.is_angled && is_everywhere(&line.spelling))
        });
        let rule = targets.get(owner).filter(|_| !lines.is_empty())?;
        let reached = targets.closure(owner, |edge: &Edge| {
            let is_own = edge.attribute == "implementation_deps" && edge.from == *owner;
            (edge.passes_headers() || is_own) && edge.guard.is_none()
        });
        let options = rule
            .attribute("copts")
            .items
            .iter()
            .filter(|item| item.guard.is_none());
        let mut folders =
            self.folders_in_options(options.map(|item| &*item.text), &["-I", "-isystem"]);
        for dep in reached.iter().filter_map(|label| targets.get(label)) {
            let plain = dep
                .guarded_include_folders()
                .filter(|(_, guard)| guard.is_none());
            folders.extend(plain.map(|(folder, _)| folder));
        }
        let is_offered = |line: &IncludeLine| {
            let query = HeaderQuery {
                spelling: line.spelling.clone().into(),
                is_angled: line.is_angled,
                includer: Some(file.clone()),
                folders: folders.clone(),
                found: None,
            };
            let search = HeaderFinder { targets, sources }.search(&query, false);
            let holders = Vec::from_iter(search.offers.iter().chain(&search.private));
            let is_in_checkout = !holders.is_empty() || !search.unlisted.is_empty();
            holders
                .iter()
                .any(|offer| reached.contains(&offer.target) && offer.guard.is_none())
                || (!is_in_checkout && is_everywhere(&line.spelling))
        };
        let known = self.spellings_in(&rule);
        let mut lines = lines.into_iter();
        let line = lines.find(|line| !known.contains(&line.spelling) && !is_offered(line))?;
        Some(line.spelling)
    }

    /// What a target's files include today in every build, wherever it comes from.
    fn spellings_in(&self, target: &Target) -> Vec<String> {
        let lists = HEADER_ATTRIBUTES.iter();
        let listed = lists.flat_map(|name| self.targets.labels(target, name));
        let files = listed
            .filter(|(_, item)| item.guard.is_none())
            .map(|(label, _)| label.as_source())
            .filter(|file| file.kind().is_code());
        let texts = files.filter_map(|file| self.finder.index.sources.text(&file));
        let lines = texts.flat_map(|text| include_lines(&text));
        let plain = lines.filter(|line| line.conditions.is_empty());
        plain.map(|line| line.spelling).collect()
    }
}
