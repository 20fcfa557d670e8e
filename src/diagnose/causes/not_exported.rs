//! A shared object holds the definition and keeps it to itself.

use crate::bazel::{Kind, OutputTree};
use crate::binary::{Binding, ObjectFile, read_text};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety};
use crate::failure::{Certainty, Stage};
use crate::label::Label;
use crate::link::VersionScript;
use crate::providers::Provider;

/// The link's shared libraries that were built from a provider's code, each with its target.
pub fn shared_objects_around(case: &Case<'_>, provider: &Provider) -> Vec<(ObjectFile, Label)> {
    let inputs = case
        .failure
        .link
        .iter()
        .flat_map(|link| &link.replay.inputs)
        .filter(|input| input.is_shared);
    let labelled = case.shared_objects.get_or_init(|| {
        inputs
            .filter_map(|input| {
                Some((
                    &input.file,
                    case.targets
                        .label_of(&case.workspace().place(&input.file))?,
                ))
            })
            .collect()
    });
    // A library's own shared object leaves its deps out. A binary's takes them in.
    let holds = |label: &Label| {
        *label == provider.target
            || (matches!(
                case.targets.kind(label),
                Some(Kind::Binary | Kind::SharedLibrary)
            ) && case
                .targets
                .path(label, &provider.target, crate::bazel::Edge::always_links)
                .is_some())
    };
    labelled
        .iter()
        .filter(|(_, label)| holds(label))
        .map(|(file, label)| ((*file).clone(), label.clone()))
        .collect()
}

/// The version script that makes a name local in a shared object, from that object's own params file.
fn hiding_script(case: &Case<'_>, library: &ObjectFile, name: &str) -> Option<String> {
    let params = read_text(&OutputTree::params_of(&library.path)?).ok()?;
    let (_, rest) = params.split_once("-version-script")?;
    let path = rest
        .split(['=', ',', '\n'])
        .find(|word| !word.is_empty() && !["-Xlinker", "-Wl"].contains(word))?;
    let script = VersionScript::parse(&read_text(&case.workspace().locate(path.as_ref())).ok()?);
    (script.exports(name) == Some(false)).then(|| path.to_owned())
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let symbol = question.symbol;
    let built = question
        .ranking
        .providers
        .iter()
        .filter(|provider| provider.object.is_some() && !provider.is_in_link);
    let mut around = built.flat_map(|provider| {
        shared_objects_around(case, provider)
            .into_iter()
            .map(move |(file, owner)| (provider, file, owner))
    });
    let in_library = around.find_map(|(provider, file, owner)| {
        let script = hiding_script(case, &file, &symbol.spelled);
        (provider.is_hidden || script.is_some()).then(|| (provider.clone(), owner, script))
    });
    let Some((provider, library, script)) = in_library else {
        return hidden_from_library(question).or_else(|| prebuilt(case, question));
    };
    let target = &provider.target;
    let is_own_object = library == *target && case.targets.kind(target) == Some(Kind::Library);
    let set_static = |label: &Label| {
        let edit = case.edit(label, "linkstatic", Change::SetTrue);
        Fix::editing(
            FixKind::SetAttribute,
            Safety::Policy,
            format!("set linkstatic = True on {}", edit.target),
            vec![edit],
        )
    };
    let why = script
        .as_ref()
        .map_or("it has hidden visibility".into(), |script| {
            format!("the version script {script} makes it local")
        });
    let finding = Finding::new(Cause::NotExported, Certainty::Proven, format!("the shared object of {library} does not export what {} needs", question.subject()))
        .note("why", why)
        .note("set by", script.is_none().then(|| case.targets.where_set(target, "-fvisibility")).flatten())
        .note("note", is_own_object.then(|| "a cc_test links each library as a shared object, so the same code links in a cc_binary".to_owned()))
        .fixes(is_own_object.then(|| case.failure.target.iter().chain([target]).map(set_static)).into_iter().flatten())
        .advice(script.map_or_else(|| format!("mark it __attribute__((visibility(\"default\"))), or take -fvisibility=hidden out of the copts of {target}"), |script| format!("list it under global: in {script}")))
        .providers([provider]);
    Some(finding)
}

/// The other way round: a shared library needs what the program keeps hidden.
fn hidden_from_library(question: &Question<'_>) -> Option<Finding> {
    let provider = question.best().filter(|best| {
        best.is_hidden
            && best.is_in_link
            && question.undefined.is_logged
            && question
                .uses
                .iter()
                .all(|used| used.place.as_ref().is_some_and(|place| place.is_shared()))
    })?;
    let finding = Finding::new(
        Cause::NotExported,
        Certainty::Proven,
        format!(
            "{} hides what the shared object of {} needs",
            provider.target,
            question.subject()
        ),
    );
    Some(
        finding
            .providers([provider.clone()])
            .advice("mark it __attribute__((visibility(\"default\")))".to_owned()),
    )
}

/// A library with no objects here still lists its private symbols, unless it was stripped.
fn prebuilt(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let is_open = question.candidates.providers.is_empty()
        && question.candidates.contradicted.is_empty()
        && case.failure.stage != Stage::Check
        && crate::link::Runtime::of(&question.symbol.spelled).is_none();
    let near = is_open.then(|| case.finder.index.near(question.symbol))?;
    let local = near.iter().find(|near| {
        near.is_shared
            && near.binding == Binding::Local
            && near.symbol.spelled == question.symbol.spelled
            && case.finder.presence.has_file(&near.file)
    })?;
    // If an object has it as a local too, it was never global.
    if near
        .iter()
        .any(|other| !other.is_shared && other.symbol.spelled == local.symbol.spelled)
    {
        return None;
    }
    let place = case.workspace().place(&local.file);
    let finding = Finding::new(
        Cause::NotExported,
        Certainty::Proven,
        format!("{place} does not export what {} needs", question.subject()),
    )
    .providers(case.finder.provider_of(local).and_then(Result::ok))
    .note("why", "the library has it as a local symbol, through hidden visibility or a version script".to_owned())
    .advice(
        "use what the library does export, link its static archive, or rebuild it with this symbol exported".to_owned(),
    );
    Some(finding)
}
