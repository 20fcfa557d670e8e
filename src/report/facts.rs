//! The lines that every format for people says about a finding.

use std::collections::BTreeSet;

use super::{buildozer, printable};
use crate::diagnose::{Cause, Change, Finding, Fix, NoteKind, Obstacle, Safety, Value};
use crate::evidence::Certainty;
use crate::failure::Use;
use crate::label::Label;
use crate::symbol::Symbol;
use crate::words::{count, listing};

const MAX_NAME_CHARACTERS: usize = 300;
const MAX_ASSUMPTIONS: usize = 2;

/// What follows a headline.
pub fn hedge(finding: &Finding) -> &'static str {
    match finding.certainty() {
        Certainty::Proven => "",
        Certainty::Likely => " (likely)",
    }
}

pub fn clipped(text: &str) -> String {
    match text.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

fn describe_use(used: &Use) -> Option<String> {
    let file = used.source.as_ref().map(|source| {
        used.line.map_or(source.display().to_string(), |line| {
            format!("{}:{line}", source.display())
        })
    });
    let place = file.or_else(|| Some(used.place.as_ref()?.to_string()))?;
    let holder = used.holder.as_deref().map(|holder| match holder {
        _ if holder.contains("_GLOBAL__sub_I")
            || holder.contains("__static_initialization")
            || holder.contains("__cxx_global_var_init") =>
        {
            "a static initialiser".into()
        }
        _ => clipped(&Symbol::new(holder).short()),
    });
    Some(holder.map_or(place.clone(), |holder| format!("{holder} in {place}")))
}

pub fn describe_fix(fix: &Fix) -> String {
    let text = match buildozer::shell_command(fix) {
        Some(command) if fix.safety != Safety::Manual => command,
        _ => fix.text.clone(),
    };
    match fix.obstacle() {
        Some(Obstacle::Loop) => format!("{text}, by hand: a loop makes this target"),
        Some(Obstacle::Macro(name)) => {
            format!(
                "{text}, inside the macro {name}, which does not pass {} on",
                fix.edits[0].attribute
            )
        }
        Some(Obstacle::Fetched) => {
            format!("{text}; it is in a fetched repository, and `linkdoc fix` prints the patch")
        }
        _ => text,
    }
}

/// Each with its label. `all` lists every symbol.
pub fn facts(finding: &Finding, all: bool) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let label = if finding.cause == Cause::DuplicateSymbol {
        "duplicate"
    } else {
        "undefined"
    };
    if all {
        facts.extend(
            finding
                .symbols
                .iter()
                .map(|blamed| (label, blamed.symbol.demangled.clone())),
        );
    } else if !finding.symbols.is_empty()
        && (finding.comparison.is_none() || finding.symbols.len() > 1)
    {
        facts.push((
            label,
            listing(
                finding
                    .symbols
                    .iter()
                    .map(|blamed| clipped(&blamed.symbol.short())),
                1,
            ),
        ));
    }
    facts.extend(
        finding
            .comparison
            .iter()
            .flat_map(|(wanted, found)| [("wanted", clipped(wanted)), ("found", clipped(found))]),
    );
    let uses = || finding.symbols.iter().flat_map(|blamed| &blamed.uses);
    let places = uses()
        .map(|used| (&used.place, &used.holder))
        .collect::<BTreeSet<_>>()
        .len();
    facts.extend(uses().find_map(describe_use).map(|first| {
        (
            "used by",
            if places > 1 {
                format!("{first}, and {}", count(places - 1, "other place"))
            } else {
                first
            },
        )
    }));
    facts.extend((!finding.other_users.is_empty()).then(|| {
        (
            "users",
            listing(finding.user.iter().chain(&finding.other_users), 3),
        )
    }));
    if finding
        .notes
        .iter()
        .all(|note| note.kind != NoteKind::Defined)
    {
        facts.extend(
            finding
                .symbols
                .first()
                .and_then(|blamed| blamed.defined_in.clone())
                .map(|place| ("defined in", place)),
        );
    }
    let (reasons, others): (Vec<_>, Vec<_>) = finding
        .notes
        .iter()
        .partition(|note| note.kind == NoteKind::Why);
    facts.extend(
        reasons
            .into_iter()
            .chain(others)
            .map(|note| (note.kind.label(), note.text.clone())),
    );
    let others: Vec<_> = finding
        .providers
        .iter()
        .skip(1)
        .filter(|provider| !is_offered(finding, &provider.target))
        .map(|provider| &provider.target)
        .collect();
    facts.extend((!others.is_empty()).then(|| ("also defined by", listing(others, 3))));
    facts.extend(
        finding
            .rejected
            .iter()
            .take(3)
            .map(|rejected| ("not", format!("{}: {}", rejected.target, rejected.reason))),
    );
    facts.extend((!finding.path.is_empty()).then(|| ("path", short_path(finding))));
    facts.extend((finding.links.len() > 1).then(|| ("breaks", listing(&finding.links, 3))));
    let shown = if all { usize::MAX } else { MAX_ASSUMPTIONS };
    for assumption in finding.assumptions.iter().take(shown) {
        let text = match finding.settled_by(assumption) {
            Some(command) => format!("{assumption}; `{command}` settles it"),
            None => assumption.to_string(),
        };
        facts.push(("assumes", text));
    }
    facts.extend(
        finding
            .fixes
            .iter()
            .enumerate()
            .map(|(index, fix)| (if index == 0 { "fix" } else { "or" }, describe_fix(fix))),
    );
    facts
        .into_iter()
        .map(|(label, text)| (label, printable(&text)))
        .collect()
}

/// Whether the finding already shows a provider as one of its equal answers.
fn is_offered(finding: &Finding, provider: &Label) -> bool {
    let added = Change::Add(Value::Label(provider.clone()));
    let is_choice = |fix: &Fix| {
        fix.safety == Safety::Choice && fix.edits.iter().any(|edit| edit.change == added)
    };
    let is_in_headline = finding.cause == Cause::DuplicateSymbol && finding.providers.len() == 2;
    is_in_headline || finding.fixes.iter().any(is_choice)
}

fn short_path(finding: &Finding) -> String {
    const ENDS: usize = 3;
    let mut steps: Vec<_> = finding.path.iter().map(ToString::to_string).collect();
    if steps.len() > 2 * ENDS + 1 {
        steps.splice(ENDS..steps.len() - ENDS, ["...".to_owned()]);
    }
    steps.join(" -> ")
}

/// The headline and the facts, as plain lines.
pub fn plain(finding: &Finding) -> String {
    [printable(&finding.headline) + hedge(finding)]
        .into_iter()
        .chain(
            facts(finding, false)
                .into_iter()
                .map(|(label, text)| format!("{label}: {text}")),
        )
        .collect::<Vec<_>>()
        .join("\n")
}
