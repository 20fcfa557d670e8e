//! Orders the targets that offer a header, and says how many share first place.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::fitness::names_vendor;
use super::{Facts, Want};
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Kind};
use crate::label::{Label, SourcePath};
use crate::providers::{HeaderOffer, HeaderQuery, HeaderSearch, Provider, Rejected, Rejection};
use crate::source::Reach;

/// One library that takes a header-only twin may do so to break a cycle. More make a habit.
const MIN_HABIT: usize = 2;

#[derive(Debug, Default)]
pub struct RankedOffers {
    pub providers: Vec<Provider>,
    /// How many of the first are equally good.
    pub equals: usize,
    pub rejected: Vec<Rejected>,
    /// The twin with the header's code, if the project's habit puts a header-only one before it.
    pub passed_over: Option<Label>,
}

/// What counts against an offer, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Drawbacks {
    is_not_linkable: bool,
    is_not_beside: bool,
    is_for_other_platform: bool,
    is_off: bool,
    forms_cycle: bool,
    is_test_double: bool,
    is_hidden: bool,
    is_unknown: bool,
    is_elsewhere: bool,
    /// No `select()` or longer path leads from the user to it.
    is_unrelated: bool,
    /// Its macro makes another of the offers the usual one, and the two are not builds of the same code.
    is_by_product: bool,
    is_against_habit: bool,
    code: HeaderCode,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HeaderCode {
    /// It compiles a source that is named after the header.
    Own,
    InDep,
    OtherSources,
    None,
}

impl HeaderCode {
    fn is_compiled(self) -> bool {
        matches!(self, Self::Own | Self::OtherSources)
    }
}

impl Facts<'_> {
    pub(super) fn rank_offers(
        &self,
        query: &HeaderQuery,
        search: &HeaderSearch,
        user: Option<&Label>,
    ) -> RankedOffers {
        let mut ranked = RankedOffers::default();
        let mut offers: Vec<&HeaderOffer> = Vec::new();
        let best = self.best_of_each_target(&search.offers);
        for offer in &best {
            match user {
                Some(user) if self.targets.breaks_testonly(user, &offer.target) => {
                    let reason = Rejection::TestOnly { user: user.clone() };
                    ranked.rejected.push(Rejected {
                        target: offer.target.clone(),
                        reason,
                    });
                }
                _ => offers.push(offer),
            }
        }
        if let [only] = offers[..] {
            return RankedOffers {
                providers: vec![only.provider(self.targets)],
                equals: 1,
                ..ranked
            };
        }
        let mut all: Vec<_> = offers
            .iter()
            .map(|offer| (self.drawbacks(query, offer, &offers, user), *offer))
            .collect();
        all.sort_by_cached_key(|(drawbacks, offer)| {
            (
                *drawbacks,
                Reverse(self.targets.packages_naming(&offer.target).len()),
                offer.target.clone(),
            )
        });
        ranked.equals = all
            .iter()
            .take_while(|(drawbacks, _)| *drawbacks == all[0].0)
            .count();
        let passed_over = all
            .iter()
            .skip(1)
            .find(|(drawbacks, _)| drawbacks.is_against_habit && drawbacks.code < all[0].0.code);
        ranked.passed_over = passed_over.map(|(_, offer)| offer.target.clone());
        ranked.providers = all
            .iter()
            .map(|(_, offer)| offer.provider(self.targets))
            .collect();
        ranked
    }

    /// A target may have a file of the name for each platform, or several ways to spell one.
    fn best_of_each_target(&self, offers: &[HeaderOffer]) -> Vec<HeaderOffer> {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        for offer in offers {
            by_target.entry(&offer.target).or_default().push(offer);
        }
        let mut best = Vec::new();
        for (target, mut own) in by_target {
            own.sort_by_cached_key(|offer| {
                let guard = offer.guard.as_ref();
                (
                    self.is_off(target, guard),
                    self.is_for_other_platform(&offer.provider(self.targets)),
                    !self.is_taken(target, guard),
                )
            });
            let guards = Vec::from_iter(own.iter().filter_map(|offer| offer.guard.as_deref()));
            let is_always_had = Guard::cover_all_builds(&guards);
            best.push(HeaderOffer {
                guard: own[0].guard.clone().filter(|_| !is_always_had),
                ..own[0].clone()
            });
        }
        best
    }

    fn drawbacks(
        &self,
        query: &HeaderQuery,
        offer: &HeaderOffer,
        all: &[&HeaderOffer],
        user: Option<&Label>,
    ) -> Drawbacks {
        let (targets, label) = (self.targets, &offer.target);
        let (provider, target) = (offer.provider(self.targets), targets.get(label));
        let code = self.header_code_in(offer);
        let mut twins = all.iter().filter(|twin| {
            twin.file == offer.file && self.header_code_in(twin) == HeaderCode::None
        });
        let is_usual = |twin: &&&HeaderOffer| {
            let count = self.users_like(user, &twin.target, label);
            count >= MIN_HABIT && count > self.users_like(user, label, &twin.target)
        };
        // A twin that the user has by some way says nothing of which one it should name.
        let has_other_file = all.iter().any(|other| other.file != offer.file);
        Drawbacks {
            is_not_linkable: targets.kind(label).is_some_and(|kind| !kind.is_linkable()),
            is_not_beside: !query.is_beside_includer(&offer.file),
            is_for_other_platform: self.is_for_other_platform(&provider)
                || target
                    .as_ref()
                    .is_some_and(|target| self.may_be_incompatible(target)),
            is_off: self.is_off(label, offer.guard.as_ref()),
            forms_cycle: user.is_some_and(|user| self.cycle(user, label).is_some()),
            is_test_double: self.is_for_tests(label),
            is_hidden: user.is_some_and(|user| self.is_out_of_sight(user, label)),
            is_unknown: target.is_none_or(|target| target.is_guess()),
            is_elsewhere: query
                .includer
                .as_ref()
                .is_some_and(|file| file.repository != offer.file.repository),
            is_unrelated: has_other_file
                && user.is_none_or(|user| targets.path(user, label, Edge::can_link).is_none()),
            is_against_habit: code != HeaderCode::None && twins.any(|twin| is_usual(&twin)),
            code,
            is_by_product: !self.is_main_product(label)
                && all.iter().any(|other| {
                    targets.call_label(&other.target) == targets.call_label(label)
                        && self.is_main_product(&other.target)
                        && !(code.is_compiled() && self.header_code_in(other).is_compiled())
                }),
        }
    }

    /// Whether it has its call's own name, or the call makes a short alias of it.
    fn is_main_product(&self, label: &Label) -> bool {
        let targets = self.targets;
        let is_short_alias = |(alias, path): &(Label, Vec<Edge>)| {
            targets.is_short_form(alias, label)
                && path
                    .iter()
                    .all(|edge| edge.attribute == "actual" && edge.guard.is_none())
        };
        targets.call_label(label) == *label
            || targets.forwarders(label, false).iter().any(is_short_alias)
    }

    fn header_code_in(&self, offer: &HeaderOffer) -> HeaderCode {
        let stem = offer
            .file
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let has_code = |label: &Label| {
            self.targets
                .get(label)
                .is_some_and(|target| !self.targets.sources_with_stem(&target, &stem).is_empty())
        };
        let is_near = |edge: &Edge| {
            edge.can_link() && edge.to.package == offer.target.package && !self.is_edge_off(edge)
        };
        if has_code(&offer.target) {
            HeaderCode::Own
        } else if self
            .targets
            .closure(&offer.target, is_near)
            .iter()
            .any(has_code)
        {
            HeaderCode::InDep
        } else if self.sources_of([&offer.target]).is_empty() {
            HeaderCode::None
        } else {
            HeaderCode::OtherSources
        }
    }

    /// Libraries and programs often differ in which twin they take, so only those of the user's sort count.
    fn users_like(&self, user: Option<&Label>, label: &Label, twin: &Label) -> usize {
        let is_program =
            |label: &Label| matches!(self.targets.kind(label), Some(Kind::Binary | Kind::Test));
        let users = self.targets.direct_dependents(label).iter();
        users
            .filter(|other| *other != twin && is_program(other) == user.is_some_and(is_program))
            .count()
    }

    /// A file that no target offers under the spelling, and that is nearer to the user than those that are offered.
    pub fn other_header(&self, want: &Want, user: &Label) -> Option<SourcePath> {
        let Want { query, search, .. } = want;
        if search.offers.iter().any(|offer| {
            query.leads_to(&offer.file) && offer.file.repository == user.package.repository
        }) {
            return None;
        }
        let deps = self.targets.edges(user);
        let is_near = |label: &Label| label == user || deps.iter().any(|edge| edge.to == *label);
        let others = search
            .namesakes
            .iter()
            .map(|(offer, _)| offer)
            .chain(&search.private);
        let name = query.spelling.file_name()?;
        let mut own = self
            .finder
            .index
            .sources
            .files_called(Reach::Workspace, name);
        own.retain(|file| self.targets.package_of(file).as_ref() == Some(&user.package));
        let mut files = others
            .filter(|offer| is_near(&offer.target) || query.leads_to(&offer.file))
            .map(|offer| &offer.file)
            .chain(&search.unlisted)
            .chain(&search.astray)
            .chain(own);
        // A repository may lie inside the checkout.
        let is_offered = |file: &SourcePath| {
            let on_disk = |file| self.workspace().disk_path(file);
            let mut offered = search.offers.iter().map(|offer| &offer.file);
            offered.any(|own| {
                own == file || on_disk(own).is_some_and(|own| Some(own) == on_disk(file))
            })
        };
        let is_other = |file: &&SourcePath| {
            file.repository == user.package.repository
                && file.path.ends_with(&query.spelling)
                && !is_offered(file)
        };
        files
            .find(is_other)
            .cloned()
            .or_else(|| self.template_of(want))
    }

    /// `config.h.in`, beside or above a file that includes `config.h`, or in a `cmake` folder there.
    fn template_of(&self, want: &Want) -> Option<SourcePath> {
        let includer = want.query.includer.as_ref()?;
        // A farther template is likely what an offered header was made from, unless that is a vendored project's.
        let is_vendored =
            |offer: &HeaderOffer| names_vendor(&offer.file) && !names_vendor(includer);
        let reach = if want.search.offers.iter().all(is_vendored) {
            usize::MAX
        } else {
            1
        };
        let above = includer.path.ancestors().skip(1).take(reach);
        for folder in above.flat_map(|folder| [folder.to_owned(), folder.join("cmake")]) {
            for ending in ["in", "cmake", "cmake.in"] {
                let file = SourcePath {
                    path: folder.join(format!("{}.{ending}", want.header.spelling)),
                    ..includer.clone()
                };
                if self
                    .workspace()
                    .disk_path(&file)
                    .is_some_and(|path| path.is_file())
                {
                    return Some(file);
                }
            }
        }
        None
    }
}
