//! Which of a finding's fixes may be made without a person.

use crate::diagnose::{Finding, Fix, Obstacle, Safety};

/// Asks a person to pick one of several equal fixes.
pub type Chooser<'a> = &'a dyn Fn(&Finding, &[&Fix]) -> Option<usize>;

#[derive(Clone, Copy)]
pub struct FixPicker<'a> {
    pub allows_unsafe: bool,
    pub choose: Option<Chooser<'a>>,
}

impl FixPicker<'_> {
    /// The best fix that can be made in the workspace, of those that `is_open` leaves.
    pub fn pick<'f>(
        &self,
        finding: &'f Finding,
        is_open: impl Fn(&Fix) -> bool,
    ) -> Option<&'f Fix> {
        let possible: Vec<_> = finding
            .fixes
            .iter()
            .filter(|fix| !fix.edits.is_empty() && fix.obstacle().is_none() && is_open(fix))
            .collect();
        let allowed = possible.iter().find(|fix| {
            fix.safety == Safety::Safe || (fix.safety == Safety::Policy && self.allows_unsafe)
        });
        allowed.copied().or_else(|| {
            let choices: Vec<_> = possible
                .iter()
                .copied()
                .filter(|fix| {
                    fix.safety == Safety::Choice && (fix.edits.len() == 1 || self.allows_unsafe)
                })
                .collect();
            choices
                .get(self.choose.filter(|_| !choices.is_empty())?(
                    finding, &choices,
                )?)
                .copied()
        })
    }

    /// The fix to print as a patch, because its file belongs to a fetched repository.
    pub fn for_patch(finding: &Finding) -> Option<&Fix> {
        finding
            .fixes
            .iter()
            .find(|fix| fix.safety != Safety::Choice && fix.obstacle() == Some(&Obstacle::Fetched))
    }
}
