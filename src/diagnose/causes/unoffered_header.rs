//! A compile cannot find a header, and no target that it may use offers one under that spelling.

use std::path::PathBuf;

use super::edges::add_dep;
use super::missing_header::{about, already_in_reach, blame_condition, switch_of};
use crate::bazel::Kind;
use crate::diagnose::facts::{Facts, HeaderHome, Want};
use crate::diagnose::key::Topic;
use crate::diagnose::proposal::{Proposal, Remedy};
use crate::diagnose::{Change, FixKind, NoteKind, Value};
use crate::failure::log::InclusionFault;
use crate::file_kind::{FileKind, is_bazels_header};
use crate::label::{Label, SourcePath};
use crate::providers::{FileTree, HeaderOffer, IncluderPlace, Provider};
use crate::words::{alternatives, listing};

const MAX_OFFERED: usize = 3;

pub fn propose(facts: &Facts<'_>, want: &Want) -> Proposal {
    let (spelling, search) = (&want.header.spelling, &want.search);
    if !want.ranked.rejected.is_empty() {
        let names = listing(
            want.ranked.rejected.iter().map(|rejected| &rejected.target),
            MAX_OFFERED,
        );
        let mut proposal = about(
            want,
            format!("{spelling} is offered only for tests, by {names}"),
        );
        proposal.advise("do without the header, or mark the including target testonly");
        return proposal;
    }
    if let Some(offer) = search.private.first() {
        return kept_private(facts, want, offer);
    }
    if let Some(file) = search.unlisted.first() {
        return in_no_target(facts, want, file);
    }
    if let Some(file) = search.astray.first() {
        return elsewhere(facts, want, &HeaderHome::OtherTree(file.clone()));
    }
    let home = facts.home_of(want);
    let is_same_tail = |(offer, _): &&(HeaderOffer, _)| {
        offer.file.path.ends_with(&want.query.spelling)
            || want.query.spelling.ends_with(&offer.file.path)
    };
    let namesake = search.namesakes.iter().find(is_same_tail);
    // In angle brackets, a library's own folder comes first.
    let may_have_moved = |(_, right): &&(_, PathBuf)| {
        matches!(home, HeaderHome::Nowhere(..) | HeaderHome::Submodule(_))
            && (!want.query.is_angled || right.iter().next() == want.query.spelling.iter().next())
    };
    let any_namesake = search.namesakes.iter().find(may_have_moved);
    match namesake
        .filter(|_| {
            !home.is_own()
                && !matches!(
                    home,
                    HeaderHome::OutOfC(_)
                        | HeaderHome::System(_)
                        | HeaderHome::Unfetched(_)
                        | HeaderHome::UnfetchedPart(_)
                )
        })
        .or(any_namesake)
    {
        Some((offer, right)) => spelled_otherwise(facts, want, offer, &right.to_string_lossy()),
        None => elsewhere(facts, want, &home),
    }
}

fn kept_private(facts: &Facts<'_>, want: &Want, offer: &HeaderOffer) -> Proposal {
    let (spelling, holder) = (&want.header.spelling, &offer.target);
    if let Some(guard) = offer
        .guard
        .as_ref()
        .filter(|_| want.owner.as_ref() == Some(holder))
    {
        let mut proposal = about(want, String::new());
        blame_condition(facts, spelling, holder, guard, &mut proposal);
        return proposal;
    }
    if facts.failure.target.as_ref() == Some(holder) && want.fault == InclusionFault::NotFound {
        let is_direct =
            offer.file.path == want.query.spelling || want.query.is_beside_includer(&offer.file);
        if is_direct || facts.was_edited_since(holder) || facts.targets.is_only_named(&offer.file) {
            return already_in_reach(facts, want, holder, offer, &[]);
        }
        let file = offer.file.clone();
        return elsewhere(
            facts,
            want,
            &HeaderHome::OffPath {
                file,
                is_listed: true,
            },
        );
    }
    let mut proposal = about(
        want,
        format!("{spelling} is private to {holder}, which has it in srcs"),
    );
    proposal.providers.push(offer.provider(facts.targets));
    proposal.site = facts.site(holder, "srcs");
    let dependent = want.owner.as_ref().filter(|owner| *owner != holder);
    let and_depend = dependent.filter(|owner| {
        facts
            .targets
            .edges(owner)
            .iter()
            .all(|edge| edge.to != *holder)
    });
    proposal.advise(match (facts.targets.kind(holder), and_depend) {
        (Some(Kind::Binary | Kind::Test), _) => format!(
            "move {} into a cc_library, and let its users depend on that",
            offer.file
        ),
        (_, Some(owner)) => format!(
            "move {} to the hdrs of {holder}, and add that to the deps of {owner}",
            offer.file
        ),
        (_, None) => format!("move {} to the hdrs of {holder}", offer.file),
    });
    proposal
}

fn in_no_target(facts: &Facts<'_>, want: &Want, file: &SourcePath) -> Proposal {
    if let Some(call) = facts.unread_call_naming(file) {
        let mut proposal = about(
            want,
            format!("{call} names {file}, but what that call makes could not be read"),
        );
        proposal.cite_resemblance();
        proposal.advise(format!(
            "depend on {call}, or on the library that its macro makes"
        ));
        return proposal;
    }
    let mut proposal = about(want, format!("{file} is in no target's hdrs or srcs"));
    let owners = facts.likely_owners(file, want);
    let Some(label) = facts
        .targets
        .file_label(file)
        .filter(|_| !owners.is_empty())
    else {
        proposal.advise(format!(
            "put {file} in the hdrs of a cc_library, and depend on that"
        ));
        return proposal;
    };
    proposal.note(
        NoteKind::Note,
        format!(
            "it seems to belong with {}",
            alternatives(&owners, MAX_OFFERED)
        ),
    );
    for owner in owners.iter().take(MAX_OFFERED) {
        proposal
            .providers
            .push(Provider::offering(owner.clone(), file.clone(), true));
        proposal
            .remedies
            .push(listed_in(facts, want, owner, &label).among(owners.len()));
    }
    // A file on disk costs the other builds nothing, but a generator or a dep may break them.
    if facts.targets.is_generated(file) || user_without(facts, want, &owners[0]).is_some() {
        proposal.switch = switch_of(facts, want, None);
    }
    proposal.cite_spelling(&file.to_string());
    proposal
}

fn listed_in(facts: &Facts<'_>, want: &Want, owner: &Label, header: &Label) -> Remedy {
    let Some(attribute) = list_for(facts, want, owner, header) else {
        return Remedy::advice(format!(
            "put {} in the textual_hdrs of a new cc_library, and depend on that",
            header.name
        ));
    };
    let edit = facts.edit(
        owner,
        attribute,
        Change::Add(Value::Text(header.name.to_string())),
    );
    let text = format!("add {} to the {attribute} of {}", header.name, edit.target);
    let mut remedy = Remedy::editing(FixKind::AddSource, text, vec![edit]);
    if let Some(user) = user_without(facts, want, owner) {
        let edge = add_dep(facts, user, owner);
        remedy.text += &format!(", and {}", edge.text);
        remedy.edits.extend(edge.edits);
    }
    remedy
}

/// The including file's owner, unless it gets a target's headers already.
fn user_without<'w>(facts: &Facts<'_>, want: &'w Want, target: &Label) -> Option<&'w Label> {
    let user = want.owner.as_ref()?;
    let path = facts
        .targets
        .path(user, target, |edge| facts.brings_headers(edge));
    path.is_none().then_some(user)
}

/// The attribute in which Bazel would take the file and give it to the compile.
fn list_for(facts: &Facts<'_>, want: &Want, owner: &Label, header: &Label) -> Option<&'static str> {
    let (target, file) = (facts.targets.get(owner)?, header.as_source());
    let rule = &target.declaration.rule;
    let fits_srcs = is_bazels_header(&header.name);
    if target.kind != Kind::Library || !target.can_rename(&file.path) {
        return (fits_srcs && want.owner.as_ref() == Some(owner)).then_some("srcs");
    }
    if rule.refuses("textual_hdrs") && !fits_srcs && file.kind() != FileKind::Header {
        return None;
    }
    let has_prefix = !target.prefixed_names(&file.path).is_empty();
    Some(if fits_srcs || has_prefix || rule.refuses("textual_hdrs") {
        "hdrs"
    } else {
        "textual_hdrs"
    })
}

fn spelled_otherwise(facts: &Facts<'_>, want: &Want, offer: &HeaderOffer, right: &str) -> Proposal {
    let (spelling, target) = (&want.header.spelling, &offer.target);
    let headline = if right == spelling {
        format!("{target} offers {spelling} to an #include with quotes, and not to one with <>")
    } else {
        format!("no target offers {spelling}, and {target} offers {right}")
    };
    let mut proposal = about(want, headline);
    proposal.providers.push(offer.provider(facts.targets));
    proposal.cite_resemblance();
    let mut advice = format!("write #include \"{right}\"");
    if let Some(user) = user_without(facts, want, target) {
        let is_proto = facts.targets.kind(target) == Some(Kind::Proto);
        let wrapper = if is_proto {
            "a cc_proto_library for "
        } else {
            ""
        };
        advice += &format!(", and add {wrapper}{target} to the deps of {user}");
    }
    proposal.advise(advice);
    if offer.file.path.ends_with(&want.query.spelling) {
        proposal.advise(format!(
            "set includes or strip_include_prefix on {target}, so that it offers that spelling"
        ));
    }
    proposal
}

/// Why the compiler passes a file by, although the spelling leads to its path.
fn other_tree(facts: &Facts<'_>, want: &Want, file: &SourcePath) -> String {
    let is_beside = !want.query.is_angled && want.query.is_beside_includer(file);
    match &want.query.includer_place {
        IncluderPlace::Virtual(owner) if is_beside => format!(
            "{file} is not beside its includer, which is read from the _virtual_includes of {owner}, where only that target's hdrs lie"
        ),
        _ if FileTree::of(file, facts.targets) != Some(FileTree::Sources) => format!(
            "{file} is generated, so it lies in bazel-out, where neither the includer's folder nor -I finds it"
        ),
        _ if is_beside => format!(
            "{file} is not beside its includer, which is generated and so lies in bazel-out"
        ),
        _ => format!("{file} is a source, and the compile searches its folder only in bazel-out"),
    }
}

pub(super) fn elsewhere(facts: &Facts<'_>, want: &Want, home: &HeaderHome) -> Proposal {
    let spelling = &want.header.spelling;
    let (headline, advice) = match home {
        HeaderHome::Near(near) => (
            format!("there is no {spelling}, but there is {}", near.display()),
            format!("correct the #include to {}", near.display()),
        ),
        HeaderHome::Generator(rule, listers) => (
            format!("{spelling} seems to be generated by {rule}"),
            if listers.is_empty() {
                format!("depend on {rule} if it is a library, or else list it in the hdrs of one")
            } else {
                format!("depend on {}", alternatives(listers, MAX_OFFERED))
            },
        ),
        HeaderHome::Unfetched(repository) => (
            format!("{spelling} seems to be from {repository}, which is not fetched"),
            format!("fetch {repository}, and run this again; `linkdoc fix -- TARGET` does both"),
        ),
        HeaderHome::UnfetchedPart(repository) => (
            format!(
                "{spelling} seems to be from {repository}, which is not fetched, or another module of that library"
            ),
            "fetch those modules, and run this again; if none has it, declare the one that does"
                .to_owned(),
        ),
        HeaderHome::Undeclared(module) => (
            format!(
                "{spelling} seems to be from the module {module}, which this workspace does not declare"
            ),
            format!(
                "add bazel_dep(name = \"{module}\") with a version to MODULE.bazel, and depend on its library"
            ),
        ),
        HeaderHome::Submodule(folders) => (
            format!(
                "no target offers {spelling}, which may be in {}, not checked out",
                alternatives(folders.iter().map(|folder| folder.display()), MAX_OFFERED)
            ),
            "`git submodule update --init` brings the submodules; if none has it, correct the #include or add the file".to_owned(),
        ),
        HeaderHome::OutOfC(source) => (
            format!(
                "{spelling} is a C++ header, and {} is compiled as C",
                source.display()
            ),
            "give that source a C++ extension, or put the #include under #ifdef __cplusplus"
                .to_owned(),
        ),
        HeaderHome::System(Some(path)) => (
            format!(
                "{spelling} is a system header, and the toolchain does not see {}",
                path.display()
            ),
            "add it to the toolchain's sysroot, or depend on a module that has it".to_owned(),
        ),
        HeaderHome::System(None) => (
            format!("{spelling} is a system header that the toolchain does not have"),
            "install what supplies it, or leave the #include out on this platform".to_owned(),
        ),
        HeaderHome::OffPath { file, is_listed } => (
            format!("there is {file}, but the compile does not search the folder that gives it as {spelling}"),
            format!(
                "{}write #include \"{}\", or add that folder to the target's includes",
                if *is_listed { "" } else { "if that is the header, see that the target or a dep lists it; then " },
                file.path.display()
            ),
        ),
        HeaderHome::OtherTree(file) => (
            other_tree(facts, want, file),
            format!(
                "write #include \"{}\", or add its folder to the target's includes; and see that the target or a dep lists it",
                file.path.display()
            ),
        ),
        HeaderHome::UnlistedFolder => (
            format!("Bazel's toolchain does not list the folder of the compiler's own {spelling}"),
            "if the compiler was upgraded or moved, `bazel clean --expunge` makes Bazel look at it again; \
             for a toolchain of your own, add the folder to its cxx_builtin_include_directories".to_owned(),
        ),
        HeaderHome::Outside => (
            format!("the compiler read {spelling} by an absolute path, which Bazel allows only in the toolchain's folders"),
            "take it from a target, with a new_local_repository if it lies outside the workspace; \
             or add its folder to the toolchain's cxx_builtin_include_directories".to_owned(),
        ),
        HeaderHome::BehindToolchain(includer) => (
            format!("the toolchain's own {} cannot find {spelling}", includer.display()),
            "take out any -isystem or includes for a system folder such as /usr/include, which breaks #include_next; \
             otherwise install the system's headers, or complete the sysroot".to_owned(),
        ),
        HeaderHome::Nowhere(..) | HeaderHome::Read if !facts.has_checkout() => (
            format!("the compile cannot include {spelling}"),
            "run this beside a checkout, to learn which target offers it".to_owned(),
        ),
        HeaderHome::Read => (
            format!("the compiler read {spelling}, and no target is seen to declare it"),
            "depend on the target that has it; if it is left from an earlier build, build in a sandbox or run `bazel clean`".to_owned(),
        ),
        HeaderHome::Nowhere(..) if want.query.is_angled => (
            format!(
                "no target offers {spelling}, which may be a system header that is not installed"
            ),
            "install the package that has it, or declare a module for it".to_owned(),
        ),
        HeaderHome::Nowhere(..) => (
            format!("no target offers {spelling}, and no file has that path"),
            "correct the #include, add the file, or declare the module that has it".to_owned(),
        ),
    };
    let mut proposal = about(want, headline);
    if matches!(home, HeaderHome::UnlistedFolder) {
        proposal.topics = vec![Topic::Toolchain];
    }
    proposal.cite(&home.assumptions(spelling));
    proposal.cite(&facts.header_gaps());
    if let HeaderHome::Near(near) = home {
        proposal.comparison = Some((spelling.clone(), near.display().to_string()));
    }
    if want.query.is_angled && matches!(home, HeaderHome::OffPath { .. }) {
        proposal.advise(format!(
            "{advice}; but if that file only wraps a library's header, install the library"
        ));
    } else {
        proposal.advise(advice);
    }
    if let (HeaderHome::OtherTree(file), IncluderPlace::Virtual(owner)) =
        (home, &want.query.includer_place)
        && want.query.is_beside_includer(file)
        && !want.query.is_angled
        && facts.targets.package_of(file).as_ref() == Some(&owner.package)
        && facts
            .targets
            .get(owner)
            .is_some_and(|target| target.can_rename(&file.path))
    {
        proposal.advise(format!("list {file} in the hdrs of {owner}"));
    }
    proposal
}
