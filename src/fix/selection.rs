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
        let mut choices = Vec::new();
        for fix in &finding.fixes {
            if fix.edits.is_empty() || fix.obstacle().is_some() || !is_open(fix) {
                continue;
            }
            match fix.safety {
                Safety::Safe => return Some(fix),
                Safety::Policy if self.allows_unsafe => return Some(fix),
                Safety::Choice if fix.edits.len() == 1 || self.allows_unsafe => choices.push(fix),
                _ => {}
            }
        }
        if choices.is_empty() {
            return None;
        }
        let chosen = self.choose?(finding, &choices)?;
        choices.get(chosen).copied()
    }

    /// The fix to print as a patch, because its file belongs to a fetched repository.
    pub fn for_patch(finding: &Finding) -> Option<&Fix> {
        finding
            .fixes
            .iter()
            .find(|fix| fix.safety != Safety::Choice && fix.obstacle() == Some(&Obstacle::Fetched))
    }
}
