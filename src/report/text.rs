//! Findings for a terminal.

use anstyle::{AnsiColor, Style};

use super::facts::{clipped, hedge};
use super::printable;
use super::snippet::render;
use crate::diagnose::{Cause, Diagnosis, Finding, LinkReport, Outcome, Safety};
use crate::failure::Stage;
use crate::words::count;

/// With more findings than this, only the first is shown whole.
const MAX_WHOLE: usize = 6;
const MAX_BRIEF: usize = 10;
const MAX_LINKS: usize = 5;
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

fn warning(text: &str) -> String {
    format!("{WARNING}warning{WARNING:#}: {}\n", printable(text))
}

pub fn findings(findings: &[&Finding], all: bool) -> String {
    let whole = if all || findings.len() <= MAX_WHOLE {
        findings.len()
    } else {
        1
    };
    let mut out: String = findings[..whole]
        .iter()
        .map(|finding| render(finding, all) + "\n\n")
        .collect();
    for finding in findings[whole..].iter().take(MAX_BRIEF) {
        out += &format!(
            "{BOLD}{}{BOLD:#}: {}{}{}\n",
            finding.cause.name(),
            printable(&clipped(&finding.headline)),
            hedge(finding),
            extent(finding)
        );
    }
    if whole < findings.len() {
        let hidden = findings.len().saturating_sub(whole + MAX_BRIEF);
        if hidden > 0 {
            out += &format!("... and {hidden} more. ");
        }
        out += "--all shows each in full.\n\n";
    }
    out
}

fn extent(finding: &Finding) -> String {
    match (finding.symbols.len(), finding.headers.len()) {
        (0, 0) => String::new(),
        (symbols, 0) => format!(" ({})", count(symbols, "symbol")),
        (_, includes) => format!(" ({})", count(includes, "include")),
    }
}

/// What `linkdoc fix` would do about some findings.
#[derive(Clone, Copy)]
pub enum Outlook {
    Nothing,
    Manual(Cause),
    UnsafeEdits(usize),
    SafeEdits(usize),
}

impl Outlook {
    pub fn of(findings: &[&Finding]) -> Self {
        let (mut safe, mut policy) = (0, 0);
        for finding in findings {
            let edit = finding.fixes.iter().find(|fix| !fix.edits.is_empty());
            match edit
                .filter(|fix| fix.obstacle().is_none())
                .map(|fix| fix.safety)
            {
                Some(Safety::Safe) => safe += 1,
                Some(Safety::Policy) => policy += 1,
                _ => {}
            }
        }
        match (safe, policy, findings.first()) {
            (0, 0, None) => Self::Nothing,
            (0, 0, Some(first)) => Self::Manual(first.cause),
            (0, ..) => Self::UnsafeEdits(policy),
            _ => Self::SafeEdits(safe),
        }
    }

    /// After a run that has made the edits that it was allowed to.
    pub fn after_edits(self, allows_unsafe: bool) -> Self {
        match self {
            Self::SafeEdits(_) => Self::Nothing,
            Self::UnsafeEdits(_) if allows_unsafe => Self::Nothing,
            outlook => outlook,
        }
    }

    /// As a sentence after another.
    pub fn sentence(self, command: &str) -> String {
        self.sentence_with(command, "")
    }

    /// `tail` is the part of the command that has to stand last.
    pub fn sentence_with(self, command: &str, tail: &str) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Manual(cause) => format!(" `linkdoc help {}` says more.", cause.name()),
            Self::UnsafeEdits(edits) => {
                format!(
                    " `{command} --unsafe{tail}` makes {}.",
                    count(edits, "edit")
                )
            }
            Self::SafeEdits(edits) => format!(" `{command}{tail}` makes {}.", count(edits, "edit")),
        }
    }
}

pub fn warnings(warnings: &[impl ToString], all: bool) -> String {
    let shown = if all {
        warnings.len()
    } else {
        warnings.len().min(MAX_BRIEF)
    };
    let mut out = String::new();
    for each in &warnings[..shown] {
        out += &warning(&each.to_string());
    }
    if shown < warnings.len() {
        out += &warning(&format!(
            "{} more; `explain --all` shows them",
            warnings.len() - shown
        ));
    }
    out
}

pub fn diagnosis(diagnosis: &Diagnosis, all: bool) -> String {
    let found: Vec<_> = diagnosis.findings().collect();
    let mut out = findings(&found, all) + &warnings(&diagnosis.all_warnings(), all);
    let shown = if all {
        diagnosis.links.len()
    } else {
        MAX_LINKS
    };
    let mut lines: Vec<_> = diagnosis.links.iter().take(shown).map(summary).collect();
    if diagnosis.links.len() > shown {
        lines.push(format!(
            "... and {}.",
            count(diagnosis.links.len() - shown, "more link")
        ));
    }
    if lines.is_empty() {
        lines.push("No link failed in this build.".into());
    }
    out += &lines.join("\n");
    out + &Outlook::of(&found).sentence("linkdoc fix") + "\n"
}

pub fn summary(link: &LinkReport) -> String {
    let name = match (&link.target, &link.params) {
        (Some(target), _) => Some(target.to_string()),
        (None, Some(params)) => Some(params.display().to_string()),
        (None, None) => None,
    };
    let verdict = match (link.causes, link.undefined.len(), &link.stage) {
        (_, _, Stage::Elsewhere(_)) => "The build failed, and its log shows no failed link".into(),
        (causes, _, Stage::Compile) => format!(
            "its compile stops over a header, {}",
            count(causes, "cause")
        ),
        (0, _, Stage::Load) => "the loader will find every symbol".into(),
        (0, ..) if link.outcome == Outcome::Linked => "the linker made its output".into(),
        (0, ..) => "no undefined or duplicate symbol".into(),
        (causes, 0, _) => count(causes, "cause"),
        (causes, symbols, _) => format!(
            "{}, {}",
            count(symbols, "undefined symbol"),
            count(causes, "cause")
        ),
    };
    match name {
        Some(name) => format!("{BOLD}{}{BOLD:#}: {verdict}.", printable(&name)),
        None => format!("{verdict}."),
    }
}
