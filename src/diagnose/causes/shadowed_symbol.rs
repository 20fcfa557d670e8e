//! Two of a program's libraries define a name, and order alone picks one.

use super::observed::{add_holder, blamed};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Holder;
use crate::label::Label;
use crate::words::listing;

pub fn propose(
    program: &Label,
    names: &[String],
    holders: &[Holder],
    doubled: Option<&Label>,
) -> Proposal {
    let labels = || holders.iter().map(|holder| &holder.target);
    let (winner, losers) = (&holders[0].target, listing(labels().skip(1), 3));
    let (headline, why, advice) = match doubled {
        Some(library) => (
            format!("{program} has {library} twice: by itself, and inside {losers}"),
            "the program's own copy wins for what the shared object exports; for the rest each uses its own, and initialisers run twice",
            format!("link {library} into one of them only, and let the other get it from there"),
        ),
        None => (
            format!("{program} gets from {winner} what {losers} defines too"),
            "the linker takes the first in link order, and says nothing of the others",
            format!(
                "depend on only one of {}, or give the definitions names of their own",
                listing(labels(), 4)
            ),
        ),
    };
    let topics = [program]
        .into_iter()
        .chain(labels())
        .map(Topic::from)
        .collect();
    let mut proposal = Proposal::new(Cause::ShadowedSymbol, topics, headline);
    proposal
        .symbols
        .extend(names.iter().map(|name| blamed(name, &holders[0])));
    proposal.note(NoteKind::Why, why.to_owned());
    holders
        .iter()
        .for_each(|holder| add_holder(&mut proposal, holder));
    proposal.advise(advice);
    proposal
}
