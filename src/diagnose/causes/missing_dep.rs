//! A target defines the symbol, and the user has no path to it.

use super::edges::Planner;
use crate::diagnose::facts::{Facts, MacroSign, Question, Standing};
use crate::diagnose::proposal::{Claim, Proposal, Remedy};
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Cause, FixKind, NoteKind};
use crate::failure::{Remark, Stage};
use crate::providers::{Provider, SourceLine};

pub fn propose(planner: &Planner<'_>, question: &Question<'_>) -> Option<Proposal> {
    let facts = planner.facts;
    let best = question.best().filter(|best| !best.is_in_link)?;
    // A shared object is itself what a program looks a name up in.
    if question.user.is_none()
        && facts.may_be_looked_up(question)
        && facts.is_shared_binary(&best.target)
    {
        return None;
    }
    // Without the link line, a provider that seems to be a dep already more likely has another fault.
    if facts.failure.link.is_none() && seems_a_dep(facts, question, best) {
        return None;
    }
    Some(proposal(
        planner,
        question,
        &question.ranking.providers,
        question.ranking.equals,
    ))
}

pub fn propose_as_last_resort(planner: &Planner<'_>, question: &Question<'_>) -> Option<Proposal> {
    let facts = planner.facts;
    match question.best() {
        Some(best)
            if !best.is_in_link
                && facts.failure.stage != Stage::Check
                && seems_a_dep(facts, question, best) =>
        {
            Some(proposal(
                planner,
                question,
                &question.ranking.providers,
                question.ranking.equals,
            ))
        }
        Some(_) => None,
        None => {
            let (provider, sign) = associate(facts, question)?;
            let file = provider.file()?.clone();
            let mut proposal = proposal(planner, question, &[provider], 1);
            if sign == MacroSign::Unread {
                proposal.cite_resemblance();
                let caution =
                    format!("no definition is in sight, but a macro in {file} may make one");
                proposal.note(NoteKind::Caution, caution);
                proposal.doubt = Some(Reservation::MayBeUndefined(file));
            }
            Some(proposal)
        }
    }
}

fn seems_a_dep(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> bool {
    facts
        .dependent(question)
        .is_some_and(|user| matches!(facts.standing(user, &provider.target), Standing::Doubtful))
}

/// For a symbol that a macro defines, the provider of the other members of its class.
fn associate(facts: &Facts<'_>, question: &Question<'_>) -> Option<(Provider, MacroSign)> {
    if !question.candidates.contradicted.is_empty() {
        return None;
    }
    let name = &question.symbol.name;
    let mut associates = Vec::new();
    if facts.scopes(question).class_of(name).is_some() {
        for outline in facts
            .outlines(question.symbol)
            .into_iter()
            .filter(|outline| outline.file.is_compiled())
        {
            let mut entities = outline.entities.iter();
            if let Some(member) = entities.find(|entity| {
                entity.is_definition && entity.function().is_some() && entity.is_in(&name.owner())
            }) {
                associates.extend(
                    facts
                        .owners_of(&outline.file)
                        .into_iter()
                        .map(|owner| Provider::written(owner, member)),
                );
            }
        }
    }
    let is_known = facts.declaration(question).is_some();
    let neighbours = question.neighbours.iter().map(|provider| (provider, true));
    let all = neighbours.chain(associates.iter().map(|provider| (provider, is_known)));
    let (provider, sign) = all
        .filter(|(provider, _)| could_define(facts, question, provider))
        .filter_map(|(provider, takes_any)| {
            let sign = facts.macro_sign(provider.file()?, question.symbol)?;
            (takes_any || sign == MacroSign::Telling).then_some((provider, sign))
        })
        .min_by_key(|(_, sign)| *sign)?;
    let source = provider.file().cloned().map(SourceLine::somewhere_in);
    Some((Provider::unbuilt(provider.target.clone(), source), sign))
}

fn could_define(facts: &Facts<'_>, question: &Question<'_>, provider: &Provider) -> bool {
    !provider.is_built()
        && facts
            .dependent(question)
            .is_none_or(|user| !facts.targets.breaks_testonly(user, &provider.target))
        && facts.inputs_of_target(&provider.target).is_empty()
}

fn proposal(
    planner: &Planner<'_>,
    question: &Question<'_>,
    providers: &[Provider],
    equals: usize,
) -> Proposal {
    let (failure, best) = (planner.facts.failure, &providers[0]);
    let target = &best.target;
    let mut proposal = planner.propose(question, Cause::MissingDep, providers, equals);
    proposal.claim(Claim::NotLinked(target.clone()));
    let why = if proposal
        .remedies
        .first()
        .is_some_and(|remedy| remedy.kind == FixKind::Rebuild)
    {
        "the edge may have come in since; only a new build shows that".to_owned()
    } else if failure.stage == Stage::Check {
        "nothing that it depends on defines this, so it links only where a binary happens to bring the provider in".to_owned()
    } else if failure.link.is_none() {
        format!(
            "no BUILD edge makes {target} follow its user on a link line; the log does not show whether it was on this one"
        )
    } else if best.is_built() {
        format!("{target} is built, but nothing puts it in this link")
    } else if question.best().is_none() {
        format!("{target} defines its neighbours, and nothing puts that in this link")
    } else {
        format!("{target} has the definition in its source, and nothing puts that in this link")
    };
    proposal.note(NoteKind::Why, why);
    if let Some(program) = planner.facts.host_with(question, target) {
        let advice = format!(
            "{program} has it already, and may be meant to share it: that takes -rdynamic in its linkopts, alwayslink on {target}, and no hidden visibility"
        );
        proposal.remedies.insert(0, Remedy::advice(advice));
        let library = target.clone();
        proposal.doubt = Some(Reservation::SecondCopy { library, program });
    }
    if proposal
        .remedies
        .iter()
        .any(|remedy| !remedy.edits.is_empty())
        && failure.stage != Stage::Check
        && let Some(user) = planner.facts.dependent(question)
        && matches!(planner.facts.standing(user, target), Standing::Doubtful)
        && let Some(holder) = planner.facts.shared_holder(user, target)
    {
        let advice = format!(
            "{holder} has it already, and may be meant to export it: that takes default visibility, a place in any version script, and alwayslink on {target}"
        );
        proposal.remedies.insert(0, Remedy::advice(advice));
    }
    if let Some(plugin) = planner.facts.asked_plugin(question) {
        let name = &question.symbol.spelled;
        proposal.headline =
            format!("{plugin} lacks {name}, and {target} has a definition of that name");
        proposal.cite_resemblance();
        let other = planner.facts.other_plugin_with(question, target);
        proposal.doubt = Some(other.map_or(
            Reservation::MayBeLookedUp(plugin.clone()),
            Reservation::OtherPlugin,
        ));
    }
    if question.undefined.remark == Some(Remark::LookedUp)
        && planner
            .facts
            .targets
            .get(target)
            .is_none_or(|rule| !rule.is_set("alwayslink"))
    {
        let caution = format!("no code refers to it, so {target} needs alwayslink = True as well");
        proposal.note(NoteKind::Caution, caution);
        proposal.remedies = proposal
            .remedies
            .iter()
            .map(Remedy::as_suggestion)
            .collect();
    }
    proposal
}
