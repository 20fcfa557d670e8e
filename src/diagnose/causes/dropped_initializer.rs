//! A program's link leaves out an object that would have registered itself.

use super::edges::set_true;
use super::observed::add_holder;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::Proposal;
use crate::diagnose::{Cause, NoteKind};
use crate::failure::Holder;
use crate::label::Label;
use crate::symbol::Symbol;
use crate::words::listing;

pub fn propose(
    facts: &Facts<'_>,
    program: &Label,
    holder: &Holder,
    touched: &[String],
) -> Proposal {
    let library = &holder.target;
    let headline = format!("{program} leaves out a static initialiser of {library}");
    let mut proposal = Proposal::new(
        Cause::DroppedInitializer,
        vec![program.into(), library.into()],
        headline,
    );
    let names = listing(touched.iter().map(|name| Symbol::new(name).short()), 2);
    proposal.note(
        NoteKind::Why,
        format!(
            "at start-up {} would use {names}, but nothing in the link refers to that object",
            holder.object
        ),
    );
    add_holder(&mut proposal, holder);
    proposal
        .remedies
        .push(set_true(facts, library, "alwayslink"));
    proposal
}
