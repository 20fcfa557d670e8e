//! The lines that every format for people says about a finding.

use std::collections::BTreeSet;

use super::{buildozer, patch, printable};
use crate::diagnose::{Cause, Change, Finding, Fix, NoteKind, Obstacle, Safety, Value};
use crate::evidence::Certainty;
use crate::failure::Use;
use crate::label::Label;
use crate::symbol::Symbol;
use crate::words::{count, listing};

const MAX_NAME_CHARACTERS: usize = 300;
const MAX_HEADERS: usize = 3;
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
    const INITIALISERS: [&str; 3] = [
        "_GLOBAL__sub_I",
        "__static_initialization",
        "__cxx_global_var_init",
    ];
    let place = match (&used.source, used.line) {
        (Some(source), Some(line)) => format!("{}:{line}", source.display()),
        (Some(source), None) => source.display().to_string(),
        (None, _) => used.place.as_ref()?.to_string(),
    };
    let Some(holder) = &used.holder else {
        return Some(place);
    };
    if INITIALISERS.iter().any(|word| holder.contains(word)) {
        return Some(format!("a static initialiser in {place}"));
    }
    Some(format!(
        "{} in {place}",
        clipped(&Symbol::new(holder).short())
    ))
}

pub fn describe_fix(fix: &Fix) -> String {
    let text = match buildozer::shell_command(fix) {
        Some(command) if fix.safety != Safety::Manual => command,
        _ => fix.text.clone(),
    };
    let stuck = fix.edits.iter().find(|edit| edit.obstacle.is_some());
    let attribute = stuck.map_or("", |edit| edit.attribute);
    match fix.obstacle() {
        Some(Obstacle::Loop) => format!("{text}, by hand: a loop makes this target"),
        Some(Obstacle::Macro(name)) => {
            format!("{text}, inside the macro {name}, which does not pass {attribute} on")
        }
        Some(Obstacle::AddedBy(name)) => format!("{text}, inside the macro {name}, which adds it"),
        Some(Obstacle::SideEffects(name)) => {
            format!("{text}, by hand: the macro {name} would change more than that")
        }
        Some(Obstacle::ReadByMacro) => {
            format!(
                "{text}, by hand: a macro that reads existing_rules() would change other targets with it"
            )
        }
        Some(Obstacle::List(holder)) => match stuck.and_then(|edit| edit.site.as_ref()) {
            Some(site) => format!(
                "{text}, by hand: the list is {holder} at {}:{}",
                site.path.display(),
                site.line()
            ),
            None => text,
        },
        Some(Obstacle::Expression) => {
            format!("{text}, by hand: no simple edit of its {attribute} does just that")
        }
        Some(Obstacle::Fetched) => {
            format!("{text}; it is in a fetched repository, and `linkdoc fix` prints the patch")
        }
        _ => text,
    }
}

/// One labelled line about a finding.
pub struct Line {
    pub label: &'static str,
    pub text: String,
    /// The text of the line above, where this one is to be compared with it.
    pub differs_from: Option<String>,
}

#[derive(Default)]
struct Lines(Vec<Line>);

impl Lines {
    fn add(&mut self, label: &'static str, text: impl AsRef<str>) {
        self.0.push(Line {
            label,
            text: printable(text.as_ref()),
            differs_from: None,
        });
    }

    fn symbols(&mut self, finding: &Finding, all: bool) {
        let label = match finding.cause {
            Cause::DuplicateSymbol => "duplicate",
            Cause::ShadowedSymbol => "shadowed",
            Cause::IndirectDep => "uses",
            _ => "undefined",
        };
        // A comparison shows one symbol already.
        let shown_below = usize::from(finding.comparison.is_some());
        if all {
            for blamed in &finding.symbols {
                self.add(label, &blamed.symbol.demangled);
            }
        } else if finding.symbols.len() > shown_below {
            let names = finding
                .symbols
                .iter()
                .map(|blamed| clipped(&blamed.symbol.short()));
            self.add(label, listing(names, 1));
        }
        if let Some((wanted, found)) = &finding.comparison {
            self.add("wanted", clipped(wanted));
            self.0.push(Line {
                label: "found",
                text: printable(&clipped(found)),
                differs_from: Some(printable(&clipped(wanted))),
            });
        }
    }

    fn headers(&mut self, finding: &Finding, all: bool) {
        let shown = if all { usize::MAX } else { MAX_HEADERS };
        for header in finding.headers.iter().take(shown) {
            let place = header
                .includer
                .as_ref()
                .map_or(String::new(), |file| format!(" in {}", file.display()));
            let line = header.line.map_or(String::new(), |line| format!(":{line}"));
            self.add("include", format!("{}{place}{line}", header.spelling));
        }
        if finding.headers.len() > shown {
            self.add("include", format!("{} more", finding.headers.len() - shown));
        }
    }

    fn users(&mut self, finding: &Finding) {
        let uses: Vec<_> = finding
            .symbols
            .iter()
            .flat_map(|blamed| &blamed.uses)
            .collect();
        let places: BTreeSet<_> = uses
            .iter()
            .map(|used| (&used.place, &used.holder))
            .collect();
        if let Some(mut text) = uses.iter().copied().find_map(describe_use) {
            if places.len() > 1 {
                text += &format!(", and {}", count(places.len() - 1, "other place"));
            }
            self.add("used by", text);
        }
        if !finding.other_users.is_empty() {
            self.add(
                "users",
                listing(finding.user.iter().chain(&finding.other_users), 3),
            );
        }
    }

    fn notes(&mut self, finding: &Finding) {
        if finding
            .notes
            .iter()
            .all(|note| note.kind != NoteKind::Defined)
            && let Some(first) = finding.symbols.first()
            && let Some(place) = &first.defined_in
        {
            self.add("defined in", place);
        }
        let mut notes: Vec<_> = finding.notes.iter().collect();
        notes.sort_by_key(|note| note.kind != NoteKind::Why);
        for note in notes {
            self.add(note.kind.label(), &note.text);
        }
    }

    fn other_targets(&mut self, finding: &Finding) {
        let mut others = Vec::new();
        for provider in finding.providers.iter().skip(1) {
            if !is_offered(finding, &provider.target) {
                others.push(&provider.target);
            }
        }
        if !others.is_empty() {
            let label = if finding.headers.is_empty() {
                "also defined by"
            } else {
                "also offered by"
            };
            self.add(label, listing(others, 3));
        }
        for rejected in finding.rejected.iter().take(3) {
            self.add("not", format!("{}: {}", rejected.target, rejected.reason));
        }
        if !finding.path.is_empty() {
            self.add("path", short_path(finding));
        }
        if finding.links.len() > 1 {
            self.add("breaks", listing(&finding.links, 3));
        }
    }

    fn assumptions(&mut self, finding: &Finding, all: bool) {
        let shown = if all { usize::MAX } else { MAX_ASSUMPTIONS };
        for assumption in finding.assumptions.iter().take(shown) {
            match finding.settled_by(assumption) {
                Some(command) => {
                    self.add("assumes", format!("{assumption}; `{command}` settles it"))
                }
                None => self.add("assumes", assumption.to_string()),
            }
        }
    }
}

/// `all` lists every symbol and assumption.
pub fn lines(finding: &Finding, all: bool) -> Vec<Line> {
    let mut lines = Lines::default();
    lines.headers(finding, all);
    lines.symbols(finding, all);
    lines.users(finding);
    lines.notes(finding);
    lines.other_targets(finding);
    lines.assumptions(finding, all);
    for (index, fix) in finding.fixes.iter().enumerate() {
        lines.add(if index == 0 { "fix" } else { "or" }, describe_fix(fix));
        if index == 0 && fix.safety != Safety::Manual {
            for line in patch::changed_lines(fix) {
                lines.add("diff", line);
            }
        }
        if let Some(reservation) = &fix.reservation {
            lines.add("but", reservation.to_string());
        }
    }
    lines.0
}

/// Whether the finding already shows a provider as one of its equal answers.
fn is_offered(finding: &Finding, provider: &Label) -> bool {
    let is_in_headline = matches!(
        finding.cause,
        Cause::DuplicateSymbol | Cause::ShadowedSymbol
    ) && finding.providers.len() == 2;
    let choices = finding
        .fixes
        .iter()
        .filter(|fix| fix.safety == Safety::Choice);
    is_in_headline
        || choices
            .flat_map(|fix| &fix.edits)
            .any(|edit| matches!(&edit.change, Change::Add(Value::Label(added)) | Change::AddUnder(added, _) if added == provider))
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
    let mut out = printable(&finding.headline) + hedge(finding);
    for line in lines(finding, false) {
        out += &format!("\n{}: {}", line.label, line.text);
    }
    out
}
