//! Fetches and compiles what may define a symbol, so that the next diagnosis can see it.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::bazel::{Bazel, Echo, Workspace};
use crate::diagnose::Diagnosis;
use crate::label::{Label, Package, Repository};
use crate::words::listing;

/// Each takes up the few likeliest, and a large workspace has hundreds of repositories.
const MAX_WIDENINGS: usize = 3;

/// Remembers what has been tried, so that nothing is tried twice.
#[derive(Default)]
pub struct Explorer {
    fetched: BTreeSet<Repository>,
    compiled: BTreeSet<Label>,
    widenings: usize,
}

pub struct Expedition {
    repositories: Vec<Repository>,
    pub targets: Vec<Label>,
}

impl Explorer {
    /// `None` once nothing is left that could make the diagnosis surer.
    pub fn next(&mut self, diagnosis: &Diagnosis) -> Option<Expedition> {
        let (mut repositories, mut targets) = (Vec::new(), Vec::new());
        if self.widenings < MAX_WIDENINGS {
            (repositories, targets) = diagnosis.unsearched();
            repositories.retain(|repository| self.fetched.insert(repository.clone()));
            targets.retain(|target| self.compiled.insert(target.clone()));
            self.widenings += usize::from(!repositories.is_empty() || !targets.is_empty());
        }
        let providers = diagnosis.unconfirmed_providers().into_iter();
        targets.extend(providers.filter(|target| self.compiled.insert(target.clone())));
        (!repositories.is_empty() || !targets.is_empty()).then_some(Expedition {
            repositories,
            targets,
        })
    }
}

impl Expedition {
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        if !self.repositories.is_empty() {
            parts.push(format!("fetching {}", listing(&self.repositories, 3)));
        }
        if !self.targets.is_empty() {
            parts.push(format!("compiling {}", listing(&self.targets, 3)));
        }
        parts.join(" and ") + " to see what it defines"
    }

    /// Returns whether every target compiled. A repository that cannot be fetched stays an assumption.
    pub fn run(
        &self,
        bazel: &Bazel,
        workspace: &Workspace,
        flags: &[String],
        echo: Echo,
    ) -> Result<bool> {
        if !self.repositories.is_empty() {
            // Bazel fetches a repository to look for a target, and with none found builds nothing.
            let roots = self
                .repositories
                .iter()
                .map(|repository| Package::new(repository, ""));
            let absent: Vec<_> = roots
                .map(|root| root.target("linkdoc-fetches-this"))
                .collect();
            bazel.compile(workspace, &absent, flags, Echo::Nothing)?;
        }
        Ok(self.targets.is_empty()
            || bazel
                .compile(workspace, &self.targets, flags, echo)?
                .exit_code
                == Some(0))
    }
}
