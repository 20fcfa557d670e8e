//! Which `select()` branches the failed build took, by its flags, its platform and what it compiled.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Facts;
use super::provisos::distinct;
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Kind, PathTree, Requirement, Setup, Verb};
use crate::failure::Use;
use crate::failure::log::Inclusion;
use crate::file_kind::FileKind;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::providers::SOURCE_LISTS;

/// A few files show as much of a build as all.
const MAX_WITNESSES: usize = 16;

/// The paths from the failed target, by the edges that they may take.
#[derive(Default)]
pub struct Routes {
    searches: Cell<usize>,
    always: OnceCell<PathTree>,
    on: OnceCell<PathTree>,
    within_reach: OnceCell<PathTree>,
    any: OnceCell<PathTree>,
}

impl Routes {
    /// Counts a search. A whole tree loads every package below the target, which a few searches may not need.
    fn is_busy(&self) -> bool {
        const FEW_SEARCHES: usize = 16;
        self.searches.replace(self.searches.get() + 1) > FEW_SEARCHES
    }
}

impl<'a> Facts<'a> {
    pub fn setup(&self) -> &Setup<'a> {
        self.setup.get_or_init(|| self.read_setup())
    }

    fn read_setup(&self) -> Setup<'a> {
        let failure = self.failure;
        let is_test = failure
            .target
            .as_ref()
            .and_then(|failed| self.targets.kind(failed))
            == Some(Kind::Test);
        let system = match failure.linker {
            Some(Linker::Msvc) => Some("windows"),
            _ if failure.inclusions.iter().any(|own| own.is_from_msvc) => Some("windows"),
            Some(Linker::Apple) => Some("macos"),
            _ => None,
        };
        let verb = if is_test { Verb::Test } else { Verb::Build };
        let mut setup = Setup::new(
            self.targets,
            &failure.flags,
            failure.invocation.as_ref(),
            verb,
            failure.configuration.as_ref(),
            system,
        );
        let mut users = BTreeSet::new();
        let sources = failure.inclusions.iter().filter_map(Inclusion::compiled);
        let compiled: Vec<_> = sources
            .map(|path| Use {
                source: Some(path.to_owned()),
                ..Use::default()
            })
            .collect();
        for used in distinct(
            failure
                .undefined
                .iter()
                .flat_map(|undefined| &undefined.uses)
                .chain(&compiled),
        )
        .take(MAX_WITNESSES)
        {
            let Some(user) = self.user_of(used).and_then(|owner| self.rule(&owner.label)) else {
                continue;
            };
            let items = self.items_behind(used, &user, &setup);
            let ways: Option<Vec<_>> = items
                .iter()
                .map(|item| Some(self.requirement(&user.label, item.guard.as_ref()?)))
                .collect();
            if let Some(ways) = ways
                && !ways.is_empty()
            {
                setup.observe(&Requirement::Any(ways), true);
            }
            users.insert(user.label.clone());
        }
        for requirement in users.iter().flat_map(|user| self.needed_to_reach(user)) {
            setup.observe(&requirement, true);
        }
        setup
    }

    /// The conditions without which a user that is in the link would not be.
    fn needed_to_reach(&self, user: &Label) -> Vec<Requirement> {
        let targets = self.targets;
        let Some(failed) = &self.failure.target else {
            return Vec::new();
        };
        let mut needed = Vec::new();
        for edge in targets.link_path(failed, user).into_iter().flatten() {
            let Some(guard) = &edge.guard else { continue };
            let is_other = |other: &Edge| {
                other.can_link()
                    && (other.from != edge.from
                        || other.to != edge.to
                        || other
                            .guard
                            .as_ref()
                            .is_none_or(|own| own.condition != guard.condition))
            };
            if targets.path(failed, user, is_other).is_none() {
                needed.push(self.requirement(&edge.from, guard));
            }
        }
        needed
    }

    /// Reads a label as a target's BUILD file writes it.
    pub fn label_in(&self, owner: &Label, text: &str) -> Option<Label> {
        self.workspace().label(text, &owner.package)
    }

    pub fn requirement(&self, owner: &Label, guard: &Guard) -> Requirement {
        self.targets.requirement(&owner.package, guard)
    }

    /// Whether the build is known to have had what a guard holds.
    pub fn is_on(&self, owner: &Label, guard: Option<&Arc<Guard>>) -> bool {
        guard.is_none_or(|guard| self.setup().surely_holds(&self.requirement(owner, guard)))
    }

    pub fn is_edge_on(&self, edge: &Edge) -> bool {
        self.is_on(&edge.from, edge.guard.as_ref())
    }

    /// A path that puts `to` into a link of `from`: one that was on, else one that flags can turn on, else any.
    pub fn link_path(&self, from: &Label, to: &Label) -> Option<Vec<Edge>> {
        let find = |tree: &OnceCell<PathTree>, follows: &dyn Fn(&Edge) -> bool| {
            let targets = self.targets;
            if self.failure.target.as_ref() == Some(from) && self.routes.is_busy() {
                targets.path_in(tree.get_or_init(|| targets.path_tree(from, follows)), to)
            } else {
                targets.path(from, to, follows)
            }
        };
        let routes = &self.routes;
        if let Some(path) = find(&routes.always, &Edge::always_links) {
            return Some(path);
        }
        let any = find(&routes.any, &Edge::can_link)?;
        find(&routes.on, &|edge| edge.can_link() && self.is_edge_on(edge))
            .or_else(|| {
                find(&routes.within_reach, &|edge| {
                    edge.can_link() && self.is_within_reach(edge)
                })
            })
            .or(Some(any))
    }

    fn is_within_reach(&self, edge: &Edge) -> bool {
        edge.guard.as_ref().is_none_or(|guard| {
            self.setup()
                .is_within_reach(&self.requirement(&edge.from, guard))
        })
    }

    /// By the flags that are known and the defaults of the rest.
    pub fn is_off(&self, owner: &Label, guard: Option<&Arc<Guard>>) -> bool {
        guard
            .is_some_and(|guard| self.setup().holds(&self.requirement(owner, guard)) == Some(false))
    }

    /// By the same.
    pub fn is_taken(&self, owner: &Label, guard: Option<&Arc<Guard>>) -> bool {
        guard.is_none_or(|guard| self.setup().holds(&self.requirement(owner, guard)) == Some(true))
    }

    /// Of the conditions under which a target has a source, the one that this build most likely meets.
    pub fn likeliest_guard(&self, owner: &Label, file: &SourcePath) -> Option<Arc<Guard>> {
        let targets = self.targets;
        let guards = if file.kind() == FileKind::Proto {
            targets.guards_on_proto(file, owner)
        } else {
            let items = targets.holdings(
                &*targets.get(owner)?,
                &SOURCE_LISTS,
                &targets.file_label(file)?,
            );
            Vec::from_iter(items.into_iter().map(|item| item.guard))
        };
        let doubt = |guard: &Option<_>| {
            (
                self.is_off(owner, guard.as_ref()),
                !self.is_taken(owner, guard.as_ref()),
            )
        };
        guards.into_iter().min_by_key(doubt)?
    }

    pub fn is_edge_off(&self, edge: &Edge) -> bool {
        self.is_off(&edge.from, edge.guard.as_ref())
    }
}
