//! The lines with which linkdoc's own aspect fails a build. `Fault::line` writes them.

use super::{LogParser, LoggedLink, pattern};
use crate::failure::Fault;

/// Bazel's line above them.
pub(super) fn failed_check(line: &str) -> Option<LoggedLink> {
    if !line.contains("LinkdocEnforce ") {
        return None;
    }
    let found =
        pattern!(r": LinkdocEnforce ((?:@\S*)?//.+?)(?: \[for [a-z]+\])? failed").captures(line)?;
    let mut link = LoggedLink {
        target: Some(found[1].to_owned()),
        // Bazel may repeat the line, and repeats are told by their output.
        output: Some(found[1].into()),
        ..LoggedLink::default()
    };
    link.message.checked = link.target.clone();
    Some(link)
}

impl LogParser {
    pub(super) fn read_gate(&mut self, line: &str) -> bool {
        let Some((target, fault)) = Fault::in_line(line) else {
            return false;
        };
        // Bazel's line may spell the label in another way.
        let is_another = self.open_link().is_some_and(|link| {
            link.message.checked.is_none()
                || (!link.message.faults.is_empty()
                    && link.message.checked.as_deref() != Some(target))
        });
        if is_another {
            self.end_link();
        }
        let message = self.message();
        message.checked = Some(target.to_owned());
        message.add_fault(fault);
        true
    }
}
