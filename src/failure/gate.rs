//! What the gate holds against one target, and the failure that is made of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::log::LoggedLink;
use super::{Duplicate, Ending, Failure, Reader, Remark, Stage, Undefined, Use};
use crate::bazel::{Place, Workspace};
use crate::binary::ObjectFile;
use crate::evidence::{Assumption, Assumptions};
use crate::label::{Label, Package};
use crate::link::{Reference, SearchPath, references_in};
use crate::symbol::Symbol;

const MAX_USES_PER_OBJECT: usize = 4;
const LINE_START: &str = "linkdoc: ";
const AND: &str = " and ";

/// The symbol tables of a build that has just ended. They outrank any object on disk, and need none.
#[derive(Debug, Default)]
pub struct Summaries {
    /// For each target, a file for each configuration that it was built in.
    pub files: BTreeMap<Label, Vec<PathBuf>>,
    /// The toolchain's.
    pub search: SearchPath,
}

/// Labels and places are as an action writes them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fault {
    pub name: String,
    pub kind: FaultKind,
    /// The objects that refer to it, or for a duplicate, those that define it.
    pub places: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FaultKind {
    Undefined,
    /// The object went into the library's shared object, which does not export it.
    Unexported {
        object: String,
        library: String,
        is_hidden: bool,
    },
    Duplicate,
}

impl Fault {
    /// For a build's log, from which `in_line` reads it back.
    pub fn line(&self, target: &str) -> String {
        let (word, tail) = match &self.kind {
            FaultKind::Undefined => ("undefined", String::new()),
            FaultKind::Duplicate => ("duplicate", String::new()),
            FaultKind::Unexported {
                object,
                library,
                is_hidden,
            } => (
                if *is_hidden { "hidden" } else { "unexported" },
                format!(", defined in {object} for {library}"),
            ),
        };
        let places = if self.places.is_empty() {
            String::new()
        } else {
            format!(" in {}", self.places.join(AND))
        };
        format!(
            "{LINE_START}{target}: {word} symbol {}{places}{tail}",
            self.name
        )
    }

    /// With its target.
    pub(super) fn in_line(line: &str) -> Option<(&str, Self)> {
        let (_, rest) = line.split_once(LINE_START)?;
        let (heading, mut rest) = rest.trim_end().split_once(" symbol ")?;
        let (target, word) = heading.rsplit_once(": ")?;
        Label::parse_absolute(target)?;
        let kind = match word {
            "undefined" => FaultKind::Undefined,
            "duplicate" => FaultKind::Duplicate,
            "hidden" | "unexported" => {
                let (before, definer) = rest.rsplit_once(", defined in ")?;
                let (object, library) = definer.rsplit_once(" for ")?;
                rest = before;
                FaultKind::Unexported {
                    object: object.into(),
                    library: library.into(),
                    is_hidden: word == "hidden",
                }
            }
            _ => return None,
        };
        let (name, places) = rest.split_once(" in ").unwrap_or((rest, ""));
        let places = places.split_terminator(AND).map(str::to_owned).collect();
        Some((
            target,
            Self {
                name: name.into(),
                kind,
                places,
            },
        ))
    }
}

type ReferencesByName = foldhash::HashMap<String, Vec<Reference>>;

impl Failure {
    pub fn of_check(target: Label, faults: &[Fault], workspace: &Workspace) -> Self {
        let references = references_on_disk(faults, workspace);
        let mut failure = Self {
            stage: Stage::Check,
            target: Some(target),
            ending: Ending::Failed,
            ..Self::default()
        };
        for fault in faults {
            let symbol = Symbol::new(&fault.name);
            let places: Vec<_> = fault.places.iter().map(|text| Place::parse(text)).collect();
            if failure.configuration.is_none() {
                failure.configuration = places.iter().find_map(Place::configuration);
            }
            if fault.kind == FaultKind::Duplicate {
                let assumptions = Assumptions::default();
                failure.duplicates.push(Duplicate {
                    symbol,
                    places,
                    assumptions,
                });
                continue;
            }
            let mut undefined = Undefined::new(symbol, Vec::new());
            for place in places {
                let Some(known) = references.get(&place).and_then(|all| all.get(&fault.name))
                else {
                    undefined.uses.push(Use::somewhere_in(place));
                    continue;
                };
                let known = known.iter().take(MAX_USES_PER_OBJECT);
                undefined
                    .uses
                    .extend(known.map(|reference| Use::of(workspace, reference.clone())));
            }
            if let FaultKind::Unexported {
                object,
                library,
                is_hidden,
            } = &fault.kind
            {
                let library = workspace.label(library, &Package::default());
                undefined.remark = library.map(|library| Remark::Unexported {
                    object: Place::parse(object),
                    library,
                    is_hidden: *is_hidden,
                });
            }
            failure.undefined.push(undefined);
        }
        failure
    }
}

/// The functions and lines that make the references. An object that is only remote leaves them out.
fn references_on_disk(
    faults: &[Fault],
    workspace: &Workspace,
) -> BTreeMap<Place, ReferencesByName> {
    let undefined = faults
        .iter()
        .filter(|fault| fault.kind != FaultKind::Duplicate);
    let names: BTreeSet<_> = undefined
        .clone()
        .map(|fault| fault.name.as_bytes())
        .collect();
    let places: BTreeSet<_> = undefined
        .flat_map(|fault| &fault.places)
        .map(|text| Place::parse(text))
        .collect();
    let mut found = BTreeMap::new();
    for place in places {
        let path = workspace.locate(&place.path);
        if !path.exists() {
            continue;
        }
        let file = ObjectFile::named(&path, place.member.as_deref());
        match references_in(&file, |name| names.contains(name)) {
            Ok(references) => {
                found.insert(place, references);
            }
            Err(error) => workspace.gaps.record_unread(&path, error),
        }
    }
    found
}

impl Reader<'_> {
    /// For a build that the aspect failed.
    pub(super) fn logged_check(&self, logged: LoggedLink) -> Failure {
        let workspace = self.workspace();
        let message = &logged.message;
        let target = message
            .checked
            .as_ref()
            .and_then(|text| workspace.label(text, &Package::default()));
        let Some(target) = target.filter(|_| !message.faults.is_empty()) else {
            // It failed over something else, such as its settings.
            return Failure {
                stage: Stage::Check,
                ..self.with_message(None, logged)
            };
        };
        let mut failure = Failure::of_check(target, &message.faults, workspace);
        failure.flags.clone_from(&self.flags);
        let mut places = message.faults.iter().flat_map(|fault| &fault.places);
        if !places.all(|text| workspace.locate(&Place::parse(text).path).exists()) {
            failure.assumptions.add(Assumption::LogOnly);
        }
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_as_it_was_written() {
        let unexported = FaultKind::Unexported {
            object: "lib a.a(x.o)".into(),
            library: "@@m+//:so".into(),
            is_hidden: true,
        };
        for (kind, places) in [
            (FaultKind::Undefined, vec![]),
            (FaultKind::Duplicate, vec!["a b.o".into(), "c.o".into()]),
            (unexported, vec!["main.o".into()]),
        ] {
            let fault = Fault {
                name: "_Z1fv".into(),
                kind,
                places,
            };
            let line = format!("12:00:01 {}\r", fault.line("//my app:x"));
            assert_eq!(Fault::in_line(&line), Some(("//my app:x", fault)));
        }
    }
}
