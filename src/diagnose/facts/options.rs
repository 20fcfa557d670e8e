//! Who puts an option or an input on the line.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::Facts;
use crate::bazel::{Edge, Place};
use crate::label::{Label, Repository};
use crate::link::{InputProblem, Trouble};

/// Where a word on the link line comes from.
#[derive(Default)]
pub struct WordOrigin {
    pub target: Option<Label>,
    /// The attribute or the line of `.bazelrc`, for a sentence.
    pub description: Option<String>,
}

impl Facts<'_> {
    /// A target of the failed link whose `linkopts` have `--wrap` for a name, where the link's line is not at hand.
    pub fn holder_of_wrap(&self, name: &str) -> Option<Label> {
        let failed = self
            .failure
            .target
            .as_ref()
            .filter(|_| self.failure.line().is_none())?;
        if self.finder.is_runtime_word(name) {
            return None;
        }
        let mut linked = self.sources_of_options(failed);
        linked.retain(|label| !self.was_edited_since(label));
        linked.into_iter().find(|label| {
            self.targets.get(label).is_some_and(|target| {
                let options = target.attribute("linkopts").items.iter();
                let options = options.filter(|item| self.is_on(label, item.guard.as_ref()));
                let words =
                    Vec::from_iter(options.flat_map(|item| item.text.split([',', '=', ' '])));
                words
                    .windows(2)
                    .any(|pair| matches!(pair[0], "--wrap" | "-wrap") && pair[1] == name)
            })
        })
    }

    pub fn origin_of(&self, word: &str) -> WordOrigin {
        if let Some(target) = self.target_passing(word) {
            let description = self
                .targets
                .where_set(&target, file_name(word))
                .unwrap_or(format!("the linkopts of {target}"));
            return WordOrigin {
                target: Some(target),
                description: Some(description),
            };
        }
        let typed = self
            .failure
            .flags
            .iter()
            .find(|flag| flag.contains("linkopt") && flag.contains(word));
        let description = typed.map(|flag| format!("{flag} on the command line"));
        WordOrigin {
            target: None,
            description: description.or_else(|| self.workspace().bazelrc.line_with(word)),
        }
    }

    pub fn rc_line_with(&self, word: &str) -> Option<String> {
        self.workspace().bazelrc.line_with(word)
    }

    /// The target whose `linkopts` have this word, the nearest to the failed one first.
    fn target_passing(&self, word: &str) -> Option<Label> {
        let targets = self.targets;
        let Some(failed) = &self.failure.target else {
            let packages = targets.packages_mentioning(&Repository::default(), word);
            let mut all = packages
                .iter()
                .flat_map(|package| targets.in_package(package));
            return all
                .find(|target| self.passes(&target.label, word))
                .map(|target| target.label.clone());
        };
        let mut queue = VecDeque::from([failed.clone()]);
        let mut seen = HashSet::default();
        while let Some(label) = queue.pop_front() {
            if self.passes(&label, word) {
                return Some(label);
            }
            let edges = targets.edges(&label).into_iter().filter(Edge::can_link);
            queue.extend(
                edges
                    .map(|edge| edge.to)
                    .filter(|to| seen.insert(to.clone())),
            );
        }
        None
    }

    fn passes(&self, label: &Label, word: &str) -> bool {
        let Some(target) = self.targets.get(label) else {
            return false;
        };
        target.attribute("linkopts").texts().any(|option| {
            let option = option.replace("-l ", "-l");
            // A file is often named by its label, in `$(location ...)`.
            let is_located =
                option.contains("$(") && option.contains(&format!("{})", file_name(word)));
            is_located
                || option == word
                || option.split([' ', ',']).any(|own| {
                    own == word
                        || own.split('=').any(|part| part == word)
                        || own.strip_prefix("-T") == Some(word)
                })
        })
    }

    /// Whether a path on the line leads to a file of the checkout.
    pub fn is_in_checkout(&self, name: &str) -> bool {
        let workspace = self.workspace();
        workspace.owns(&workspace.locate(name.as_ref())) && !Place::parse(name).is_output()
    }

    /// Whether an input is one of Bazel's own outputs and is not on disk, as a cache leaves it.
    pub fn is_absent_output(&self, problem: &InputProblem) -> bool {
        match problem.trouble {
            Trouble::Absent => Place::parse(&problem.name).is_output(),
            Trouble::NotFound => {
                problem.name.starts_with("-l") && self.owner_of_input(problem).is_some()
            }
            _ => false,
        }
    }

    /// The target that builds or ships an input.
    pub fn owner_of_input(&self, problem: &InputProblem) -> Option<Label> {
        let Some(library) = problem.name.strip_prefix("-l") else {
            return self.label_of(&Place::parse(&problem.name));
        };
        let label = self
            .targets
            .label_of(&Place::of_solib(&format!("lib{library}.so"))?)?;
        self.targets.get(&label)?;
        Some(label)
    }
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}
