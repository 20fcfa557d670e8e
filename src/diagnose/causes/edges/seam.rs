//! What to do at a link seam, where programs differ in which target supplies a symbol.

use super::add_dep;
use crate::diagnose::facts::Facts;
use crate::diagnose::proposal::{Offer, Remedy};
use crate::diagnose::{Cause, Edit, Finding};
use crate::failure::Stage;

/// In place of `edit`, which would cross it.
pub fn around_seam(facts: &Facts<'_>, finding: &Finding, edit: &Edit) -> Vec<Remedy> {
    let user = &edit.subject;
    let mut remedies = Vec::new();
    // No program's deps give its library a header.
    if finding.cause == Cause::MissingHeader {
        return remedies;
    }
    if let (Some(dep), Some(program), Stage::Link) =
        (edit.new_dep(), &facts.failure.target, &facts.failure.stage)
        && program != user
    {
        remedies.push(if finding.cause == Cause::LinkOrder {
            Remedy::advice(format!("in the deps of {program}, list {dep} after what brings in {user}, with a `# do not sort` comment"))
        } else {
            Remedy { offer: Offer::OneOfSeveral, ..add_dep(facts, program, dep) }
        });
    }
    remedies.push(Remedy::advice(format!("let each program's own deps supply it, and tag {user} linkdoc-allow-undefined so that `linkdoc check` accepts that")));
    remedies
}
