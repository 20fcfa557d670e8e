//! A library on the link's search path defines the symbol, and no linkopt names it.

use crate::binary::{Binding, ObjectFile, Selection};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::{Cause, Change, Finding, Fix, FixKind, Safety, Value, listing};
use crate::failure::Certainty;
use crate::link::Key;
use crate::providers::SystemLibrary;

/// The toolchain's own libraries beat an unbuilt namesake in another repository, such as a vendored C library.
pub fn explain_toolchain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let is_distant = |provider: &crate::providers::Provider| {
        provider.is_weak
            || (provider.certainty == Certainty::Likely
                && !provider.target.package.repository.is_main())
    };
    let is_open = question.ranking.providers.iter().all(is_distant)
        && question.candidates.uncompiled.is_empty()
        && question.candidates.contradicted.is_empty();
    (is_open
        && case
            .finder
            .index
            .system(question.symbol)
            .first()
            .is_some_and(SystemLibrary::is_toolchain))
    .then(|| explain(case, question))?
}

/// A name that the workspace itself declares is more likely its own, gone wrong, than a system library's namesake.
pub fn explain_undeclared(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    case.declaration(question)
        .is_none_or(|declared| declared.file.is_compiled())
        .then(|| explain(case, question))?
}

fn libraries<'a>(case: &Case<'a>, question: &Question<'_>) -> Vec<&'a SystemLibrary> {
    let link = case.failure.link.as_ref();
    let is_on_line = |library: &SystemLibrary| {
        link.is_some_and(|link| {
            link.replay
                .inputs
                .iter()
                .any(|input| input.file.path.file_name() == library.path.file_name())
        })
    };
    let has_cpp_runtime = link.is_some_and(|link| {
        link.replay.inputs.iter().any(|input| {
            input
                .file
                .path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("c++"))
        })
    });
    // A second C++ runtime is never the cure.
    case.finder
        .index
        .system(question.symbol)
        .iter()
        .filter(|library| !(library.is_cpp_runtime() && has_cpp_runtime) || is_on_line(library))
        .filter(|library| library.is_toolchain() || !holds_the_user(case, question, library))
        .collect()
}

pub fn explain(case: &Case<'_>, question: &Question<'_>) -> Option<Finding> {
    let libraries = libraries(case, question);
    let best = libraries.first()?;
    let options = if best.is_toolchain() {
        &libraries[..1]
    } else {
        &libraries[..libraries.len().min(4)]
    };
    let link = case.failure.link.as_ref();
    let certainty = if link.is_some() {
        Certainty::Proven
    } else {
        Certainty::Likely
    };
    let flag = &best.flag;
    let soname_stem = best.path.file_name()?.to_string_lossy().into_owned();
    let is_indirect = link.is_some_and(|link| {
        link.replay
            .needed
            .iter()
            .any(|needed| needed.starts_with(&soname_stem))
    });
    let is_early = link.is_some_and(|link| {
        link.line
            .items
            .iter()
            .any(|item| matches!(item, crate::link::LineItem::Library(name, _) if flag.strip_prefix("-l") == Some(name)))
    });
    let why = match () {
        () if is_early => {
            format!(
                "{flag} is on the line, but ahead of this user, where the linker has no need of it yet"
            )
        }
        () if is_indirect => format!(
            "{} defines it. Another library needs that one, but an object may use only what is on the line (\"DSO missing from command line\")",
            best.path.display()
        ),
        () if best.is_cpp_runtime() => {
            format!(
                "{} defines it, and a C driver does not link the C++ runtime by itself",
                best.path.display()
            )
        }
        () => format!("{} defines it", best.path.display()),
    };
    let fix = |library: &&SystemLibrary| {
        let edit = case.edit(
            case.dependent(question)?,
            "linkopts",
            Change::Add(Value::Text(library.flag.clone())),
        );
        Some(Fix::editing(
            FixKind::AddLinkopt,
            if options.len() == 1 {
                Safety::Safe
            } else {
                Safety::Choice
            },
            format!("add {} to the linkopts of {}", library.flag, edit.target),
            vec![edit],
        ))
    };
    let finding = Finding::new(
        Cause::MissingSystemLibrary,
        certainty,
        format!("{} uses {flag} but does not link it", question.subject()),
    )
    .note("why", why)
    .note(
        "also",
        (options.len() > 1).then(|| {
            format!(
                "in {}",
                listing(options[1..].iter().map(|library| &library.flag), 3)
            )
        }),
    )
    .fixes(options.iter().filter_map(fix))
    .fixes(
        (best.is_cpp_runtime() || case.dependent(question).is_none()).then(|| {
            Fix::flags(
                vec![format!("--linkopt={flag}")],
                "links it into every binary",
            )
        }),
    );
    Some(finding)
}

/// An installed build of the user's own project has the symbol too, along with a second copy of everything else.
fn holds_the_user(case: &Case<'_>, question: &Question<'_>, library: &SystemLibrary) -> bool {
    const ENOUGH: usize = 3;
    let strong_names = |file: &ObjectFile| -> foldhash::HashSet<Key> {
        let table = file.summary(Selection::default()).unwrap_or_default();
        table
            .symbols()
            .filter(|symbol| symbol.is_global_definition() && symbol.binding == Binding::Strong)
            .map(|symbol| Key::of(symbol.name))
            .collect()
    };
    let inputs = question
        .user
        .iter()
        .flat_map(|user| case.inputs_of_target(user))
        .filter(|input| input.is_taken);
    let mut known = case.library_names.borrow_mut();
    let exported = known
        .entry(library.path.clone())
        .or_insert_with(|| strong_names(&ObjectFile::whole(&library.path)));
    inputs
        .take(ENOUGH)
        .flat_map(|input| strong_names(&input.file))
        .filter(|name| exported.contains(name))
        .nth(ENOUGH - 1)
        .is_some()
}
