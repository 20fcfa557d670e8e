//! Whether a source that a target is to gain would find its headers there.

use std::collections::BTreeSet;

use super::header_code::HEADER_ATTRIBUTES;
use super::homeless::is_everywhere;
use super::{Facts, tests_platform};
use crate::bazel::{Edge, Target};
use crate::label::{Label, SourcePath};
use crate::providers::{HeaderFinder, HeaderQuery, HeaderSearch};
use crate::source::{IncludeLine, include_lines};

/// Where a target's compiles look for headers.
struct Sight {
    targets: BTreeSet<Label>,
    folders: Vec<SourcePath>,
}

impl Facts<'_> {
    /// A header that the file needs, and that neither the owner, its deps nor the system is seen to have.
    pub fn unoffered_include(&self, file: &SourcePath, owner: &Label) -> Option<String> {
        let rule = self.targets.get(owner)?;
        let (always, ever) = (self.sight(&rule, false), self.sight(&rule, true));
        let is_usual = |test: &String| {
            test.starts_with('!')
                || (tests_platform(std::slice::from_ref(test)) && !self.names_other_platform(test))
        };
        let known = self.spellings_in(&rule);
        let mut includers = self.headers_new_to(&rule, file);
        includers.insert(0, file);
        for includer in includers {
            for line in self.include_lines(includer).unwrap_or_default() {
                let is_own = includer == file;
                if (line.is_angled && is_everywhere(&line.spelling))
                    || (is_own && known.contains(&line.spelling))
                    || line.conditions.iter().any(|test| test == "0")
                {
                    continue;
                }
                let is_missed = if is_own && line.conditions.iter().all(is_usual) {
                    !self.has_in_every_build(includer, &line, &always)
                } else {
                    self.is_another_targets(includer, &line, &ever)
                };
                if is_missed {
                    return Some(line.spelling);
                }
            }
        }
        None
    }

    /// With `any_build`, what is under a condition counts too.
    fn sight(&self, rule: &Target, any_build: bool) -> Sight {
        let targets = self.targets.closure(&rule.label, |edge: &Edge| {
            let is_own = edge.attribute == "implementation_deps" && edge.from == rule.label;
            (edge.passes_headers() || is_own) && (any_build || edge.guard.is_none())
        });
        let options = rule.attribute("copts").items.iter();
        let options = options.filter(|item| any_build || item.guard.is_none());
        let mut folders =
            self.folders_in_options(options.map(|item| &*item.text), &["-I", "-isystem"]);
        for dep in targets.iter().filter_map(|label| self.targets.get(label)) {
            let own = dep.guarded_include_folders();
            let own = own.filter(|(_, guard)| any_build || guard.is_none());
            folders.extend(own.map(|(folder, _)| folder));
        }
        Sight { targets, folders }
    }

    fn search_in(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> HeaderSearch {
        let query = HeaderQuery {
            spelling: line.spelling.clone().into(),
            is_angled: line.is_angled,
            includer: Some(includer.clone()),
            folders: sight.folders.clone(),
            found: None,
        };
        let (targets, sources) = (self.targets, self.finder.index.sources);
        HeaderFinder { targets, sources }.search(&query, false)
    }

    fn has_in_every_build(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> bool {
        let search = self.search_in(includer, line, sight);
        let holders = Vec::from_iter(search.offers.iter().chain(&search.private));
        let is_in_checkout = !holders.is_empty() || !search.unlisted.is_empty();
        holders
            .iter()
            .any(|offer| sight.targets.contains(&offer.target) && offer.guard.is_none())
            || (!is_in_checkout && is_everywhere(&line.spelling))
    }

    /// Whether only targets out of sight list the header. One that none lists may be another platform's own.
    fn is_another_targets(&self, includer: &SourcePath, line: &IncludeLine, sight: &Sight) -> bool {
        let search = self.search_in(includer, line, sight);
        let holders = Vec::from_iter(search.offers.iter().chain(&search.private));
        !holders.is_empty()
            && holders
                .iter()
                .all(|offer| !sight.targets.contains(&offer.target))
    }

    /// A target's own headers that the file includes, and that none of its sources does today.
    fn headers_new_to(&self, target: &Target, file: &SourcePath) -> Vec<&SourcePath> {
        let sources = self.finder.index.sources;
        let listed = HEADER_ATTRIBUTES
            .iter()
            .flat_map(|name| self.targets.labels(target, name));
        let listed = BTreeSet::from_iter(listed.map(|(label, _)| label.as_source()));
        let mut headers = sources.included_by(file);
        headers.retain(|header| *header != file && listed.contains(header));
        for source in self.targets.sources(target) {
            headers.retain(|header| !sources.includes(&source, header));
        }
        headers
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
