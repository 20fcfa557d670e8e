//! Findings for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use similar::{DiffTag, TextDiff};

use super::facts::{clipped, facts, hedge};
use super::printable;
use crate::diagnose::{Cause, Change, Diagnosis, Finding, LinkReport, Outcome, Safety, Site};
use crate::failure::Stage;
use crate::words::count;

/// With more findings than this, only the first is shown whole.
const MAX_WHOLE: usize = 6;
const MAX_BRIEF: usize = 10;
const MAX_LINKS: usize = 5;
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub fn warning(text: &str) -> String {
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
            "{BOLD}{}{BOLD:#}: {}{} ({})\n",
            finding.cause.name(),
            printable(&clipped(&finding.headline)),
            hedge(finding),
            count(finding.symbols.len(), "symbol")
        );
    }
    if whole < findings.len() {
        let more = Some(findings.len() - whole)
            .filter(|brief| *brief > MAX_BRIEF)
            .map(|brief| format!("... and {} more. ", brief - MAX_BRIEF));
        out += &format!("{}--all shows each in full.\n\n", more.unwrap_or_default());
    }
    out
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

    /// As a sentence after another.
    pub fn sentence(self, command: &str) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Manual(cause) => format!(" `linkdoc help {}` says more.", cause.name()),
            Self::UnsafeEdits(edits) => {
                format!(" `{command} --unsafe` makes {}.", count(edits, "edit"))
            }
            Self::SafeEdits(edits) => format!(" `{command}` makes {}.", count(edits, "edit")),
        }
    }
}

fn warnings(diagnosis: &Diagnosis, all: bool) -> String {
    let warnings = diagnosis.all_warnings();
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
            "{} more; --all shows them",
            warnings.len() - shown
        ));
    }
    out
}

pub fn diagnosis(diagnosis: &Diagnosis, all: bool) -> String {
    let found: Vec<_> = diagnosis.findings().collect();
    let mut out = findings(&found, all) + &warnings(diagnosis, all);
    let shown = if all {
        diagnosis.links.len()
    } else {
        MAX_LINKS
    };
    let mut lines: Vec<_> = diagnosis.links.iter().take(shown).map(summary).collect();
    lines.extend(
        diagnosis
            .links
            .len()
            .checked_sub(shown)
            .filter(|more| *more > 0)
            .map(|more| format!("... and {}.", count(more, "more link"))),
    );
    out += &if lines.is_empty() {
        "No link failed in this build.".into()
    } else {
        lines.join("\n")
    };
    out + &Outlook::of(&found).sentence("linkdoc fix") + "\n"
}

pub fn summary(link: &LinkReport) -> String {
    let name = link
        .target
        .as_ref()
        .map(ToString::to_string)
        .or_else(|| Some(link.params.as_ref()?.display().to_string()));
    let name = name
        .map(|name| format!("{BOLD}{}{BOLD:#}: ", printable(&name)))
        .unwrap_or_default();
    let verdict = match (link.causes, link.undefined.len(), &link.stage) {
        (_, _, Stage::Elsewhere(_)) => "The build failed, and its log shows no failed link".into(),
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
    format!("{name}{verdict}.")
}

fn render(finding: &Finding, all: bool) -> String {
    let hedge = hedge(finding);
    let title = Level::ERROR
        .primary_title(format!("{}{hedge}", printable(&clipped(&finding.headline))))
        .id(finding.cause.name());
    let mut group =
        Group::with_title(title).elements(finding.main_site().map(|site| snippet(finding, site)));
    let facts = facts(finding, all);
    for (index, (label, text)) in facts.iter().enumerate() {
        let (label, text) = match *label {
            "found" => (
                " found",
                format!("{text}\n{}", marks(&facts[index - 1].1, text)),
            ),
            _ => (*label, text.clone()),
        };
        group = group.element(Level::NOTE.with_name(label).message(text));
    }
    Renderer::styled()
        .render(&[group])
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n")
}

fn snippet<'a>(
    finding: &Finding,
    site: &'a Site,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let edit = finding
        .fixes
        .first()
        .filter(|fix| fix.safety != Safety::Choice)
        .and_then(|fix| {
            fix.edits
                .last()
                .filter(|_| {
                    fix.edits[0].target == fix.edits[fix.edits.len() - 1].target
                        && fix.edits[0].attribute == fix.edits[fix.edits.len() - 1].attribute
                })
                .or(fix.edits.first())
        });
    let label = edit.map(|edit| {
        let has_attribute = site.file.text[..site.span.start]
            .trim_end_matches([' ', '='])
            .ends_with(edit.attribute);
        match &edit.change {
            Change::Add(value) if has_attribute => {
                format!("add \"{}\"", value.written_in(&edit.target.package))
            }
            Change::Add(value) => format!(
                "add {} = [\"{}\"]",
                edit.attribute,
                value.written_in(&edit.target.package)
            ),
            Change::Remove(label) => {
                format!("remove \"{}\"", label.written_in(&edit.target.package))
            }
            Change::SetTrue => format!("set {} = True", edit.attribute),
        }
    });
    // A long list would fill the screen, and its first line places it well enough.
    let text = &site.file.text;
    let (start, end) = (
        text[..site.span.start]
            .rfind('\n')
            .map_or(0, |newline| newline + 1),
        text[site.span.start..]
            .find(['\r', '\n'])
            .map_or(text.len(), |offset| site.span.start + offset),
    );
    let shown = |range: std::ops::Range<usize>| printable(&text[range].replace('\t', "    "));
    let span = shown(start..site.span.start).len()..shown(start..site.span.end.min(end)).len();
    Snippet::source(shown(start..end))
        .line_start(site.line())
        .path(printable(&site.path.to_string_lossy()))
        .annotation(
            AnnotationKind::Primary
                .span(span)
                .label(label.map(|label| printable(&label))),
        )
}

/// Carets under the words of `found` that `wanted` does not have there.
fn marks(wanted: &str, found: &str) -> String {
    fn words(text: &str) -> Vec<&str> {
        let mut rest = text;
        let word_end = |rest: &str| {
            rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .unwrap_or(rest.len())
        };
        std::iter::from_fn(|| {
            let (word, after) = rest.split_at(word_end(rest).max(rest.chars().next()?.len_utf8()));
            rest = after;
            Some(word)
        })
        .collect()
    }
    let (wanted, found) = (words(wanted), words(found));
    let mut line = String::new();
    let mut column = 0;
    for change in TextDiff::from_slices(&wanted, &found).ops() {
        let width: usize = found[change.new_range()]
            .iter()
            .map(|word| word.chars().count())
            .sum();
        if change.tag() != DiffTag::Equal {
            line = format!("{line:<column$}{}", "^".repeat(width.max(1)));
        }
        column += width;
    }
    line
}
