//! An object in a shared object or a PIE has a relocation that it cannot have.

use super::edges::add_linkopt;
use crate::diagnose::facts::Facts;
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Cause, NoteKind};
use crate::failure::FixedCode;
use crate::label::Label;
use crate::symbol::Symbol;

/// How the code got into the link, which decides who can change it.
enum Provenance {
    Prebuilt,
    Assembly(String),
    Compiled,
    Unknown,
}

pub fn propose(facts: &Facts<'_>) -> Vec<Proposal> {
    facts
        .failure
        .fixed_code
        .iter()
        .map(|code| proposal(facts, code))
        .collect()
}

fn proposal(facts: &Facts<'_>, code: &FixedCode) -> Proposal {
    let owner = code.place.as_ref().and_then(|place| facts.owner_of(place));
    let (topics, subject) = match (&owner, &code.place) {
        (Some(owner), _) => (vec![Topic::from(&owner.label)], owner.label.to_string()),
        (None, Some(place)) => (
            vec![Topic::Input(place.path.display().to_string())],
            place.path.display().to_string(),
        ),
        (None, None) => (Vec::new(), "an input".to_owned()),
    };
    let headline =
        format!("{subject} has code that is not position-independent, which this link needs");
    let mut proposal = Proposal::new(Cause::NotPic, topics, headline);
    proposal.cite(&code.assumptions);
    if let Some(owner) = owner {
        proposal.cite(&owner.assumptions);
        proposal.site = facts.site(&owner.label, "srcs");
        proposal.user = Some(owner.label);
    }
    proposal.note(NoteKind::Why, why(code));
    proposal.note(NoteKind::Log, code.said.clone());
    let user = proposal.user.clone();
    match provenance(facts, code, user.as_ref()) {
        Provenance::Prebuilt => proposal.advise("get a copy that was built with -fPIC, for the pic_static_library of its cc_import; or link its shared library"),
        Provenance::Assembly(file) => proposal.advise(format!(
            "-fPIC does not change assembly: in {file}, reach the symbol through the GOT, or give it hidden visibility"
        )),
        Provenance::Compiled => advise_compiling(facts, user.as_ref(), &mut proposal),
        Provenance::Unknown => proposal.advise("compile it with -fPIC"),
    }
    offer_other_link(facts, code, &mut proposal);
    proposal
}

fn why(code: &FixedCode) -> Option<String> {
    let mut why = format!(
        "{} has the relocation {}",
        code.place.as_ref()?,
        code.relocation.as_ref()?
    );
    if let Some(symbol) = &code.symbol {
        why += &format!(" against {}", Symbol::new(symbol).short());
    }
    Some(why + ", which the loader cannot move")
}

fn provenance(facts: &Facts<'_>, code: &FixedCode, owner: Option<&Label>) -> Provenance {
    let Some(place) = &code.place else {
        return Provenance::Unknown;
    };
    let file = owner.and_then(|owner| facts.source_of_object(place, owner));
    if let Some(path) = file
        .as_ref()
        .map(|file| &file.path)
        .or(code.source.as_ref())
        && path
            .extension()
            .is_some_and(|extension| ["S", "s", "asm"].iter().any(|known| extension == *known))
    {
        Provenance::Assembly(path.display().to_string())
    } else if file.is_some() || place.is_loose_object() {
        Provenance::Compiled
    } else if place.is_output()
        || place
            .path
            .parent()
            .is_none_or(|folder| folder.as_os_str().is_empty())
            && owner.is_none()
    {
        Provenance::Unknown
    } else {
        Provenance::Prebuilt
    }
}

fn advise_compiling(facts: &Facts<'_>, owner: Option<&Label>, proposal: &mut Proposal) {
    let options = [
        "-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE", "-fPIE", "-fpie",
    ];
    match owner.and_then(|owner| {
        options
            .iter()
            .find_map(|option| facts.targets.where_set(owner, option))
    }) {
        Some(source) => {
            proposal.advise(format!("remove the flag: {source}"));
            proposal.note(NoteKind::SetBy, source);
        }
        None => proposal.remedies.push(Remedy::flags(
            vec!["--force_pic".into()],
            "compiles all code position-independent",
        )),
    }
}

/// The link itself can give way: a program need not be a PIE, and a library can keep its symbols to itself.
fn offer_other_link(facts: &Facts<'_>, code: &FixedCode, proposal: &mut Proposal) {
    let (Some(line), Some(failed)) = (facts.failure.line(), &facts.failure.target) else {
        return;
    };
    let is_relative = code
        .relocation
        .as_ref()
        .is_some_and(|name| name.contains("_PC") || name.contains("_PREL"));
    let flag = if !line.shared {
        "-no-pie"
    } else if is_relative && !line.binds_locally {
        "-Wl,-Bsymbolic"
    } else {
        return;
    };
    proposal
        .remedies
        .push(add_linkopt(facts, failed, flag).as_suggestion());
}
