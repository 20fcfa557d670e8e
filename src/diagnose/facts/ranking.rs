//! Orders a symbol's providers, and says how many share first place.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Facts, Question};
use crate::bazel::{Edge, Kind, Place};
use crate::failure::Use;
use crate::label::{Label, SourcePath};
use crate::providers::{Provider, Rejected, Rejection};
use crate::source::Entity;
use crate::symbol::Symbol;

/// For a user and a provider, what of the user's needs that one meets.
pub type Coverage<'a> = HashMap<(Label, Label), Covered<'a>>;

#[derive(Default)]
pub struct Covered<'a> {
    pub symbols: usize,
    pub uses: Vec<&'a Use>,
}

#[derive(Debug, Default)]
pub struct Ranking {
    pub providers: Vec<Provider>,
    /// How many of the first are equally good.
    pub equals: usize,
    pub rejected: Vec<Rejected>,
}

/// What counts against a provider, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    is_outside_link: bool,
    is_not_linkable: bool,
    is_for_other_platform: bool,
    is_source_off: bool,
    forms_cycle: bool,
    is_test_double: bool,
    is_weak: bool,
    is_hidden: bool,
    is_unknown: bool,
    /// No `select()` leads from the user to it.
    is_unrelated: bool,
    lacks_the_header: bool,
    doubts: usize,
    coverage: Reverse<usize>,
}

impl Facts<'_> {
    pub(super) fn rank(&self, question: &Question<'_>, coverage: &Coverage<'_>) -> Ranking {
        let user = self.dependent(question);
        let mut ranking = Ranking::default();
        for provider in &question.candidates.providers {
            // Every other program has a `main`, and none of those was ever in question.
            if question.symbol.spelled == "main"
                && matches!(
                    self.targets.kind(&provider.target),
                    Some(Kind::Binary | Kind::Test)
                )
                && Some(&provider.target) != user
            {
                continue;
            }
            match user {
                Some(user) if self.targets.breaks_testonly(user, &provider.target) => {
                    let reason = Rejection::TestOnly { user: user.clone() };
                    ranking.rejected.push(Rejected {
                        target: provider.target.clone(),
                        reason,
                    });
                }
                _ => ranking
                    .providers
                    .push(self.with_likeliest_guard(self.with_possible_twin(question, provider))),
            }
        }
        if ranking.providers.len() > 1 {
            self.set_copies_aside(&mut ranking, user);
        }
        if ranking.providers.len() < 2 {
            return Ranking {
                equals: ranking.providers.len(),
                ..ranking
            };
        }
        let header = self
            .declaration(question)
            .map(|declared| &declared.file)
            .filter(|file| !file.is_compiled());
        let mut ranked: Vec<_> = ranking
            .providers
            .drain(..)
            .map(|provider| {
                (
                    self.faults(question, &provider, user, header, coverage),
                    provider,
                )
            })
            .collect();
        ranked.sort_by_cached_key(|(faults, provider)| {
            let popularity = self.targets.packages_naming(&provider.target).len();
            (
                *faults,
                provider.doubts,
                Reverse(popularity),
                !provider.is_built(),
                provider.target.clone(),
            )
        });
        // A binary that holds a library's code is no second provider of it.
        if ranked.iter().any(|(faults, _)| !faults.is_not_linkable) {
            ranked.retain(|(faults, provider)| {
                !faults.is_not_linkable
                    || provider.is_in_link
                    || !provider.object.as_ref().is_some_and(Place::is_shared)
            });
        }
        ranking.equals = ranked
            .iter()
            .take_while(|(faults, _)| *faults == ranked[0].0)
            .count();
        ranking.providers = ranked.into_iter().map(|(_, provider)| provider).collect();
        ranking
    }

    /// Of a target's files for several platforms, one that this build may compile stands for it.
    fn with_possible_twin(&self, question: &Question<'_>, provider: &Provider) -> Provider {
        let mut twin = provider.clone();
        if provider.has_twins && !provider.is_built() {
            for (target, source) in &question.candidates.twins {
                if *target == provider.target && self.surely_leaves_source_out(&twin) {
                    twin.source = Some(source.clone());
                }
            }
        }
        twin
    }

    /// A target may list the file in several arms, and the one that this build takes counts.
    fn with_likeliest_guard(&self, mut provider: Provider) -> Provider {
        if let (Some(_), Some(file)) = (&provider.guard, provider.file())
            && let Some(guard) = self.likeliest_guard(&provider.target, file)
        {
            provider.guard = Some(guard);
        }
        provider
    }

    /// To Bazel a vendored project's packages are the workspace's own, but they are seldom meant as that.
    fn set_copies_aside(&self, ranking: &mut Ranking, user: Option<&Label>) {
        let home = user.and_then(|user| self.workspace().nested_root(&user.package));
        let (mut own, mut copies) = (Vec::new(), Vec::new());
        for provider in &ranking.providers {
            match self.workspace().nested_root(&provider.target.package) {
                Some(folder) if !provider.is_built() && Some(&folder) != home.as_ref() => copies
                    .push(Rejected {
                        target: provider.target.clone(),
                        reason: Rejection::NestedCopy(folder),
                    }),
                _ => own.push(provider.clone()),
            }
        }
        if !own.is_empty() {
            ranking.providers = own;
            ranking.rejected.extend(copies);
        }
    }

    fn faults(
        &self,
        question: &Question<'_>,
        provider: &Provider,
        user: Option<&Label>,
        header: Option<&SourcePath>,
        coverage: &Coverage<'_>,
    ) -> Faults {
        let (targets, label) = (self.targets, &provider.target);
        let lacks_the_header = header.is_some_and(|header| self.lacks_header(provider, header));
        let has_exact = question
            .candidates
            .providers
            .iter()
            .any(|other| other.doubts == 0);
        let covered = user.and_then(|user| coverage.get(&(user.clone(), label.clone())));
        Faults {
            is_outside_link: !provider.is_in_link,
            is_not_linkable: targets.kind(label).is_some_and(|kind| !kind.is_linkable()),
            is_for_other_platform: self.is_for_other_platform(provider)
                || targets
                    .get(label)
                    .is_some_and(|target| self.may_be_incompatible(&target)),
            is_source_off: self.is_off(label, provider.guard.as_ref()),
            forms_cycle: user.is_some_and(|user| self.cycle(user, label).is_some()),
            is_test_double: self.is_test_double(provider),
            is_weak: provider.is_weak,
            is_hidden: user.is_some_and(|user| self.is_out_of_sight(user, label)),
            is_unknown: targets.get(label).is_none_or(|target| target.is_guess()),
            is_unrelated: user
                .is_none_or(|user| targets.path(user, label, Edge::can_link).is_none()),
            lacks_the_header,
            coverage: Reverse(covered.map_or(0, |covered| covered.symbols)),
            // Two implementations of one header's function may each spell its types their own way.
            doubts: if !lacks_the_header
                && has_exact
                && header
                    .is_some_and(|header| self.implements_header(provider, header, question.symbol))
            {
                0
            } else {
                provider.doubts
            },
        }
    }

    /// Whether the provider has a body for each of a header's functions that may be the symbol's.
    fn implements_header(&self, provider: &Provider, header: &SourcePath, symbol: &Symbol) -> bool {
        let Some(file) = provider
            .file()
            .filter(|_| provider.doubts > 0 && !symbol.name.is_template())
        else {
            return false;
        };
        let [declaring, defining] =
            [header, file].map(|file| self.finder.index.outline_about(file, symbol));
        let fits = |entity: &&Entity| entity.fits_in_either_language(symbol);
        let has_body = |declared: &Entity| {
            let mut bodies = defining.entities.iter().filter(fits);
            bodies.any(|body| {
                body.is_definition && self.finder.index.sources.implements(body, declared)
            })
        };
        let mut declared = declaring.entities.iter().filter(fits).peekable();
        declared.peek().is_some() && declared.all(has_body)
    }

    /// A fragment has the headers of the source that includes it.
    fn lacks_header(&self, provider: &Provider, header: &SourcePath) -> bool {
        let is_pasted_after = |fragment| {
            let mut sources = self.sources_of([&provider.target]).into_iter();
            sources.any(|source| self.includes(&source, fragment) && self.includes(&source, header))
        };
        provider.file().is_some_and(|file| {
            file.repository == header.repository
                && !self.includes(file, header)
                && (file.is_compiled() || !is_pasted_after(file))
        })
    }

    /// Whether nothing that passes it on is visible either.
    pub(super) fn is_out_of_sight(&self, user: &Label, provider: &Label) -> bool {
        let targets = self.targets;
        targets.is_visible(provider, &user.package) == Some(false)
            && targets
                .forwarders(provider, true)
                .iter()
                .all(|(label, _)| targets.is_visible(label, &user.package) == Some(false))
    }
}
