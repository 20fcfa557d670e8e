//! What speaks against a source or a header in a target, whichever programs have that.

use crate::bazel::Kind;
use crate::diagnose::facts::{Facts, names_double};
use crate::diagnose::reservation::Reservation;
use crate::diagnose::{Edit, Finding};
use crate::label::{Label, SourcePath};

pub fn of_source(
    facts: &Facts<'_>,
    finding: &Finding,
    owner: &Label,
    label: &Label,
) -> Option<Reservation> {
    let file = label.as_source();
    if facts.is_excluded(label) {
        return Some(Reservation::Excluded(file));
    }
    if names_double(&label.name) && !facts.is_for_tests(owner) {
        return Some(Reservation::TestDouble(file.to_string()));
    }
    if facts.is_sideline(label, owner) {
        return Some(Reservation::Sideline(file));
    }
    if let Some(leftover) = of_leftover(facts, &file) {
        return Some(leftover);
    }
    if facts.is_in_other_project(label) {
        return Some(Reservation::OtherProject(file));
    }
    if (facts.names_other_platform(&label.name) || facts.includes_other_platform(&file))
        && !facts.names_other_platform(&owner.to_string())
    {
        return Some(Reservation::OtherPlatform(file.to_string()));
    }
    if facts.is_for_one_platform(label, owner) {
        return Some(Reservation::OnePlatform(file));
    }
    if facts.is_in_new_language(&file, owner) {
        return Some(Reservation::OtherLanguage(file));
    }
    if !facts.targets.lists_all_sources(&label.package) || facts.is_included(&file) {
        return Some(Reservation::MayBeCompiled(file));
    }
    if facts.owners_of(&file).is_empty() && facts.targets.is_spoken_for(label) {
        return Some(Reservation::SpokenFor(file));
    }
    if facts.has_unwanted_main(&file, owner) {
        return Some(Reservation::SecondMain(file));
    }
    if let Some((file, spelling)) = facts.unoffered_include(&file, owner) {
        return Some(Reservation::UnofferedInclude { file, spelling });
    }
    let mut symbols = finding.symbols.iter();
    if symbols.any(|blamed| facts.is_switched_off_in(&file, &blamed.symbol)) {
        return Some(Reservation::DefinitionIsOff(file));
    }
    if let Some(doubt) = of_macro_call(facts, finding, &file) {
        return Some(doubt);
    }
    if facts.has_error_line(&file) {
        return Some(Reservation::ErrorLine(file));
    }
    if let Some((name, other)) = facts.second_definition(&file, owner) {
        return Some(Reservation::SecondDefinition { name, other });
    }
    None
}

/// `owner` is one of the targets that the edit gives the header to.
pub fn of_header(
    facts: &Facts<'_>,
    owner: &Label,
    header: &Label,
    edit: &Edit,
) -> Option<Reservation> {
    let file = header.as_source();
    // A macro may hand its other targets the file as a public header.
    let may_be_public = edit.attribute == "hdrs" || *owner != edit.subject;
    let rule = facts.targets.get(owner)?;
    if edit.attribute != "textual_hdrs" && facts.targets.may_have_feature(&rule, "parse_headers") {
        let target = owner.clone();
        return Some(Reservation::ParsedAlone { target, file });
    }
    if may_be_public && !rule.can_rename(&file.path) {
        let target = owner.clone();
        return Some(Reservation::OutsidePrefix { target, file });
    }
    let unfit = of_generator(facts, owner, header).or_else(|| of_leftover(facts, &file));
    unfit.or_else(|| {
        let (name, program) = facts.shadowed_by_file(owner, &file)?;
        Some(Reservation::ShadowedHeader { name, program })
    })
}

pub fn of_macro_call(
    facts: &Facts<'_>,
    finding: &Finding,
    file: &SourcePath,
) -> Option<Reservation> {
    let mut symbols = finding.symbols.iter();
    let is_by_macro =
        symbols.len() > 0 && symbols.all(|blamed| facts.has_only_by_macro(file, &blamed.symbol));
    is_by_macro.then(|| Reservation::ByMacroCall(file.clone()))
}

fn of_leftover(facts: &Facts<'_>, file: &SourcePath) -> Option<Reservation> {
    if facts.is_ignored_by_git(file) && !facts.targets.is_generated(file) {
        return Some(Reservation::IgnoredByGit(file.clone()));
    }
    facts
        .has_conflict_markers(file)
        .then(|| Reservation::ConflictMarkers(file.clone()))
}

/// A target that lists a generated file depends on the rule that makes it.
fn of_generator(facts: &Facts<'_>, subject: &Label, file: &Label) -> Option<Reservation> {
    let targets = facts.targets;
    let rule = targets.get(&targets.generator_of(file)?)?;
    let (target, from) = (rule.label.clone(), subject.clone());
    // A repository that is not at hand has no edges to it.
    let mut inputs = ["srcs", "tool", "tools"]
        .iter()
        .flat_map(|name| targets.labels(&rule, name));
    if targets.path(&target, &from, |_| true).is_some() {
        Some(Reservation::Cycle { target, from })
    } else if targets.is_visible(&target, &subject.package) == Some(false) {
        Some(Reservation::MayBeHidden { target, from })
    } else if !targets.edges(&target).is_empty()
        || inputs.any(|(input, _)| input.package.repository != file.package.repository)
        || !rule.attribute("target_compatible_with").items.is_empty()
        || rule.demands().next().is_some()
    {
        Some(Reservation::Generator(target))
    } else {
        (rule.kind != Kind::Other).then_some(Reservation::UnknownRule(target))
    }
}
