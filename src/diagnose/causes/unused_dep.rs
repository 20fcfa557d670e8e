//! Nothing needs a dep.

use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Cause, Change, FixKind, NoteKind};
use crate::label::Label;
use crate::providers::Provider;

pub fn propose(
    facts: &Facts<'_>,
    user: &Label,
    dep: &Label,
    attribute: &'static str,
    unseen: Option<&Label>,
) -> Proposal {
    let headline = format!("{user} does not need {dep}");
    let mut proposal = Proposal::new(Cause::UnusedDep, vec![user.into(), dep.into()], headline);
    proposal.providers.push(Provider::named(dep.clone()));
    proposal.note(NoteKind::Why, "in this configuration, neither it nor a dependent needs a symbol, a header or an option that this dep brings".to_owned());
    if let Some(dependent) = unseen {
        proposal.cite_source_of(dependent);
    }
    let edit = facts.edit(user, attribute, Change::Remove(dep.clone()));
    let text = format!("remove {dep} from the {attribute} of {}", edit.target);
    proposal
        .remedies
        .push(Remedy::editing(FixKind::RemoveDep, text, vec![edit]));
    proposal.advise("write `# keep` beside it, if another configuration needs it");
    proposal
}
