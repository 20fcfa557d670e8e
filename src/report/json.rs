//! The JSON that programs rely on. docs/schema.json describes it; keys may be added, and none may go.

use serde::Serialize;

use super::{buildozer, certainty, to_json};
use crate::diagnose::{self, Cause, Change, Diagnosis, FixKind, Outcome, Safety, Value};
use crate::failure::{self, Stage};
use crate::label::Label;
use crate::providers;
use crate::symbol::demangle;

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Explanation<'a> {
    schema: u32,
    links: Vec<JsonLink<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct JsonLink<'a> {
    target: Option<String>,
    stage: &'static str,
    outcome: &'static str,
    params: Option<String>,
    linker: Option<String>,
    undefined: &'a [String],
    findings: Vec<JsonFinding<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct JsonFinding<'a> {
    cause: Cause,
    certainty: &'static str,
    assumptions: Vec<JsonAssumption>,
    message: &'a str,
    user: Option<String>,
    other_users: Vec<String>,
    location: Option<Location>,
    symbols: Vec<JsonSymbol<'a>>,
    headers: Vec<JsonHeader<'a>>,
    providers: Vec<JsonProvider>,
    rejected: Vec<JsonRejected>,
    wanted: Option<&'a str>,
    found: Option<&'a str>,
    notes: Vec<JsonNote<'a>>,
    path: Vec<String>,
    links: Vec<String>,
    fixes: Vec<JsonFix<'a>>,
}

#[derive(Serialize)]
struct JsonAssumption {
    kind: &'static str,
    text: String,
    command: Option<String>,
}

#[derive(Serialize)]
struct Location {
    file: String,
    line: usize,
    column: usize,
}

#[derive(Serialize)]
struct JsonSymbol<'a> {
    name: &'a str,
    demangled: &'a str,
    defined_in: Option<&'a str>,
    references: Vec<JsonReference>,
}

#[derive(Serialize)]
struct JsonHeader<'a> {
    name: &'a str,
    included_by: Option<String>,
    line: Option<usize>,
}

impl<'a> From<&'a diagnose::WantedHeader> for JsonHeader<'a> {
    fn from(header: &'a diagnose::WantedHeader) -> Self {
        Self {
            name: &header.spelling,
            included_by: header
                .includer
                .as_ref()
                .map(|path| path.display().to_string()),
            line: header.line,
        }
    }
}

#[derive(Serialize)]
struct JsonReference {
    object: Option<String>,
    function: Option<String>,
    source: Option<String>,
    line: Option<usize>,
}

#[derive(Serialize)]
struct JsonProvider {
    target: String,
    certainty: &'static str,
    object: Option<String>,
    source: Option<String>,
    line: Option<usize>,
}

#[derive(Serialize)]
pub struct JsonRejected {
    target: String,
    reason: String,
}

#[derive(Serialize)]
struct JsonNote<'a> {
    label: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct JsonFix<'a> {
    kind: &'static str,
    safety: &'static str,
    description: &'a str,
    target: Option<String>,
    dep: Option<String>,
    attribute: Option<&'a str>,
    value: Option<String>,
    flags: &'a [String],
    command: Option<String>,
    diff: Option<String>,
    reason: Option<String>,
    location: Option<Location>,
}

pub fn explanation(diagnosis: &Diagnosis) -> String {
    let links = diagnosis.links.iter().map(|link| JsonLink {
        target: link.target.as_ref().map(Label::to_string),
        stage: match link.stage {
            Stage::Link => "link",
            Stage::Load => "load",
            Stage::Check => "check",
            Stage::Compile | Stage::Elsewhere(_) => "before-link",
        },
        outcome: match link.outcome {
            Outcome::Failed => "failed",
            Outcome::Linked => "linked",
            Outcome::Resolves => "resolves",
        },
        params: link.params.as_ref().map(|path| path.display().to_string()),
        linker: link
            .linker
            .map(|linker| format!("{linker:?}").to_lowercase()),
        undefined: &link.undefined,
        findings: link.findings.iter().map(JsonFinding::from).collect(),
        warnings: texts(&link.warnings),
    });
    to_json(&Explanation {
        schema: SCHEMA,
        links: links.collect(),
        warnings: texts(&diagnosis.warnings),
    })
}

fn texts(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

impl<'a> From<&'a diagnose::Finding> for JsonFinding<'a> {
    fn from(finding: &'a diagnose::Finding) -> Self {
        let mut assumptions = Vec::new();
        for assumption in finding.assumptions.iter() {
            assumptions.push(JsonAssumption {
                kind: assumption.kind(),
                text: assumption.to_string(),
                command: finding.settled_by(assumption),
            });
        }
        Self {
            cause: finding.cause,
            certainty: certainty(finding.certainty()),
            assumptions,
            message: &finding.headline,
            user: finding.user.as_ref().map(Label::to_string),
            other_users: texts(&finding.other_users),
            location: finding.main_site().map(Location::from),
            symbols: finding.symbols.iter().map(JsonSymbol::from).collect(),
            headers: finding.headers.iter().map(JsonHeader::from).collect(),
            providers: finding.providers.iter().map(JsonProvider::from).collect(),
            rejected: finding.rejected.iter().map(JsonRejected::from).collect(),
            wanted: finding
                .comparison
                .as_ref()
                .map(|(wanted, _)| wanted.as_str()),
            found: finding.comparison.as_ref().map(|(_, found)| found.as_str()),
            notes: finding
                .notes
                .iter()
                .map(|note| JsonNote {
                    label: note.kind.label(),
                    text: &note.text,
                })
                .collect(),
            path: texts(&finding.path),
            links: texts(&finding.links),
            fixes: finding.fixes.iter().map(JsonFix::from).collect(),
        }
    }
}

impl<'a> From<&'a diagnose::Blamed> for JsonSymbol<'a> {
    fn from(blamed: &'a diagnose::Blamed) -> Self {
        Self {
            name: &blamed.name,
            demangled: &blamed.symbol.demangled,
            defined_in: blamed.defined_in.as_deref(),
            references: blamed.uses.iter().map(JsonReference::from).collect(),
        }
    }
}

impl From<&diagnose::Site> for Location {
    fn from(site: &diagnose::Site) -> Self {
        Self {
            file: site.path.display().to_string(),
            line: site.line(),
            column: site.column(),
        }
    }
}

impl From<&failure::Use> for JsonReference {
    fn from(used: &failure::Use) -> Self {
        Self {
            object: used.place.as_ref().map(ToString::to_string),
            function: used
                .holder
                .as_deref()
                .map(|holder| demangle(holder).into_owned()),
            source: used.source.as_ref().map(|path| path.display().to_string()),
            line: used.line,
        }
    }
}

impl From<&providers::Provider> for JsonProvider {
    fn from(provider: &providers::Provider) -> Self {
        Self {
            target: provider.target.to_string(),
            certainty: certainty(provider.assumptions().certainty()),
            object: provider.object.as_ref().map(ToString::to_string),
            source: provider
                .source
                .as_ref()
                .map(|source| source.file.to_string()),
            line: provider.source.as_ref().and_then(|source| source.line),
        }
    }
}

impl From<&providers::Rejected> for JsonRejected {
    fn from(rejected: &providers::Rejected) -> Self {
        Self {
            target: rejected.target.to_string(),
            reason: rejected.reason.to_string(),
        }
    }
}

impl<'a> From<&'a diagnose::Fix> for JsonFix<'a> {
    fn from(fix: &'a diagnose::Fix) -> Self {
        let edit = fix.edits.first();
        let (dep, value) = match edit.map(|edit| &edit.change) {
            Some(
                Change::Add(Value::Label(label))
                | Change::AddUnder(label, _)
                | Change::Remove(label),
            ) => (Some(label.to_string()), None),
            Some(Change::Add(Value::Text(text))) => (None, Some(text.clone())),
            Some(Change::SetTrue) => (None, Some("True".to_owned())),
            None => (None, None),
        };
        Self {
            kind: match fix.kind {
                FixKind::AddDep => "add-dep",
                FixKind::AddSource => "add-source",
                FixKind::AddLinkopt => "add-linkopt",
                FixKind::MoveDep => "move-dep",
                FixKind::RemoveDep => "remove-dep",
                FixKind::WidenVisibility => "widen-visibility",
                FixKind::SetAttribute => "set-attribute",
                FixKind::Flag => "flag",
                FixKind::Rebuild => "rebuild",
                FixKind::Advice => "advice",
            },
            safety: match fix.safety {
                _ if fix.obstacle().is_some() => "manual",
                Safety::Safe => "safe",
                Safety::Policy => "unsafe",
                Safety::Choice => "choice",
                Safety::Manual => "manual",
            },
            description: &fix.text,
            target: edit.map(|edit| edit.target.to_string()),
            dep,
            attribute: edit.map(|edit| edit.argument()),
            value,
            flags: &fix.flags,
            command: buildozer::shell_command(fix),
            diff: super::patch::unified(fix),
            reason: fix.reservation.as_ref().map(ToString::to_string),
            location: edit.and_then(|edit| edit.site.as_ref()).map(Location::from),
        }
    }
}
