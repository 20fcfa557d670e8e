//! Which edge to add: which provider, from which target, and under which label.

mod inclusion;
mod placement;
mod seam;
mod shared;
mod switches;

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use self::placement::Placement;
pub use self::seam::around_seam;
pub use self::switches::{describe_guard, turn_on};
use crate::bazel::Edge;
use crate::bazel::edit::Proviso;
use crate::diagnose::facts::{Facts, Question, Standing};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::{Cause, Change, FixKind, NoteKind, Value};
use crate::label::Label;
use crate::providers::Provider;
use crate::words::{alternatives, arrows, count};

/// The user, the provider, and the owner of the header code between them.
type EdgeEnds = (Label, Label, Option<Label>);

pub struct Planner<'a> {
    pub facts: &'a Facts<'a>,
    /// Thousands of symbols can miss the same edge, which is worked out once.
    placements: RefCell<HashMap<EdgeEnds, Rc<Placement>>>,
}

impl<'a> Planner<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        Self {
            facts,
            placements: RefCell::default(),
        }
    }

    /// The proposal of an edge to the best of `providers`, short of the cause's own explanation. The first `equals` are equally good.
    pub fn propose(
        &self,
        question: &Question<'_>,
        cause: Cause,
        providers: &[Provider],
        equals: usize,
    ) -> Proposal {
        let best = &providers[0].target;
        let rivals = &providers[..equals];
        let topics = question.topics(rivals.iter().map(|provider| Topic::from(&provider.target)));
        let Some(user) = self.facts.dependent(question) else {
            let names = alternatives(rivals.iter().map(|provider| &provider.target), 4);
            let mut proposal = Proposal::new(
                cause,
                topics,
                format!("{} needs {names}", question.subject()),
            );
            proposal.providers = providers.to_vec();
            return proposal;
        };
        let placements: Vec<_> = rivals
            .iter()
            .map(|provider| self.place(question, user, provider, providers))
            .collect();
        let first = &placements[0];
        let mut proposal = Proposal::new(
            cause,
            topics,
            headline(&question.subject(), rivals, &first.standing),
        );
        proposal.providers = providers.to_vec();
        proposal.claim(Claim::Rule(best.clone()));
        proposal.claim(match &first.standing {
            Standing::Certain(path) => {
                Claim::EditedSince(path.iter().map(|edge| edge.from.clone()).collect())
            }
            Standing::SameTarget => Claim::EditedSince(vec![user.clone()]),
            _ => Claim::NoPath {
                from: user.clone(),
                to: best.clone(),
            },
        });
        // Twins behind one facade are no choice.
        let first_key = first.remedies.first().map(Remedy::key);
        if !first.is_in_place()
            && placements
                .iter()
                .any(|other| other.remedies.first().map(Remedy::key) != first_key)
        {
            let options = placements
                .iter()
                .filter_map(|placement| placement.remedies.first());
            proposal
                .remedies
                .extend(options.map(|remedy| remedy.clone().among(equals)));
            let definers = count(equals, "target");
            proposal.note(NoteKind::Choice, format!("{definers} define it. If binaries differ in which they want, put the dep on each binary"));
            return proposal;
        }
        proposal.notes.clone_from(&first.notes);
        proposal.remedies.clone_from(&first.remedies);
        if let Some(guard) = &providers[0].guard
            && self.facts.may_leave_source_out(&providers[0])
        {
            proposal.note(
                NoteKind::Condition,
                format!(
                    "{best} compiles the definition {}",
                    describe_guard(self.facts, best, guard)
                ),
            );
            proposal.remedies.extend(turn_on(
                self.facts,
                &[(best, guard)],
                "compiles the definition; the edge is needed as well",
            ));
        }
        // Source alone does not show which twin a build compiles, and their facade supplies it whichever does.
        if let Some(facade) = &first.facade
            && !providers[0].is_built()
        {
            let provider = providers[0].through(facade);
            proposal.headline = headline(
                &question.subject(),
                std::slice::from_ref(&provider),
                &first.standing,
            );
            proposal.providers.insert(0, provider);
        }
        // One edge from a header's owner cures all who include it.
        if let Some((body, owner)) = &first.header {
            proposal.headline =
                format!("a header of {owner} uses {best}, which it does not depend on");
            proposal.topics = vec![Topic::HeaderOf(owner.clone()), best.into()];
            proposal.cite_source(body);
        }
        proposal
    }
}

fn headline(user: &str, rivals: &[Provider], standing: &Standing) -> String {
    let best = &rivals[0].target;
    let names = alternatives(rivals.iter().map(|provider| &provider.target), 4);
    match standing {
        Standing::Certain(_) => {
            format!("{user} depends on {best} now, by a BUILD file that is newer than the failure")
        }
        Standing::SameTarget => format!(
            "{user} has the defining file now, by a BUILD file that is newer than the failure"
        ),
        Standing::NoPath if rivals.len() > 1 => {
            format!("{user} needs one of {names}, and depends on none")
        }
        _ if rivals.len() > 1 => format!("{user} needs one of {names}, and its deps bring none in"),
        Standing::ConditionalDep(_) => {
            format!("{user} uses {best}, but depends on it only under a condition")
        }
        Standing::Doubtful => format!(
            "{user} uses {best}, and reaches it only through a rule that may not pass it on"
        ),
        Standing::NoPath | Standing::ConditionalPath => {
            format!("{user} uses {best} but does not depend on it")
        }
    }
}

pub fn add_dep(facts: &Facts<'_>, from: &Label, to: &Label) -> Remedy {
    add_dep_under(facts, from, to, None)
}

/// It is advice, with no edit, where the rule takes no C or C++ deps.
fn add_dep_under(facts: &Facts<'_>, from: &Label, to: &Label, proviso: Option<Proviso>) -> Remedy {
    let Some(attribute) = facts.deps_attribute(from) else {
        return Remedy::advice(format!(
            "{from} takes no C or C++ deps; add {to} to the deps of the C++ targets that use its code"
        ));
    };
    let (change, when) = match proviso {
        Some(proviso) => (
            Change::AddUnder(to.clone(), proviso),
            ", under the same condition as the source that needs it",
        ),
        None => (Change::Add(Value::Label(to.clone())), ""),
    };
    let edit = facts.edit(from, attribute, change);
    Remedy::editing(
        FixKind::AddDep,
        format!("add {to} to the {attribute} of {}{when}", edit.target),
        vec![edit],
    )
}

pub fn add_linkopt(facts: &Facts<'_>, target: &Label, flag: &str) -> Remedy {
    let rule = facts.targets.get(target);
    if rule.is_some_and(|rule| rule.declaration.rule.refuses("linkopts")) {
        return Remedy::advice(format!(
            "{target} takes no linkopts for this; put {flag} in those of a cc_library that the program depends on"
        ));
    }
    let edit = facts.edit(
        target,
        "linkopts",
        Change::Add(Value::Text(flag.to_owned())),
    );
    Remedy::editing(
        FixKind::AddLinkopt,
        format!("add {flag} to the linkopts of {}", edit.target),
        vec![edit],
    )
}

pub fn set_true(facts: &Facts<'_>, target: &Label, attribute: &'static str) -> Remedy {
    let edit = facts.edit(target, attribute, Change::SetTrue);
    Remedy::editing(
        FixKind::SetAttribute,
        format!("set {attribute} = True on {}", edit.target),
        vec![edit],
    )
}

/// `//a -> //b -> //c`.
pub fn describe_path(edges: &[Edge]) -> String {
    let start = edges.first().map(|edge| &edge.from);
    arrows(start.into_iter().chain(edges.iter().map(|edge| &edge.to)))
}
