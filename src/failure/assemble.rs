//! Makes a failure out of a replay, a linker's message, or both.

use std::path::Path;

use rayon::prelude::*;

use super::log::{LoggedLink, option_fault};
use super::reconcile::take_message;
use super::{
    BadInput, BadOption, Duplicate, Ending, Failure, FixedCode, Link, OptionFault, Reader,
    Undefined, Use,
};
use crate::bazel::{OutputPath, Place, Workspace, modified};
use crate::binary::has_known_format;
use crate::evidence::{Assumption, Assumptions, Warning};
use crate::label::{Label, Package};
use crate::link::{InputRole, Refusal, Replay, Unresolved};
use crate::symbol::Symbol;

impl Reader<'_> {
    /// For a link that Bazel or the linker says has failed.
    pub(super) fn with_message(&self, link: Option<Link>, logged: LoggedLink) -> Failure {
        let mut failure = match link {
            Some(link) => self.of_replay(link),
            None => Failure {
                flags: self.flags.clone(),
                assumptions: Assumption::LogOnly.into(),
                ..Failure::default()
            },
        };
        failure.ending = Ending::Failed;
        failure.target = self.logged_target(&logged).or(failure.target);
        failure.declared_line = logged.declared_at.as_ref().map(|(_, line)| *line);
        if failure.configuration.is_none() {
            failure.configuration = logged.message.places().find_map(Place::configuration);
        }
        take_message(&mut failure, logged.message);
        self.name_referring_libraries(&mut failure);
        self.look_into_shared_objects(&mut failure.undefined);
        failure
    }

    /// For a link of which nobody says how it ended. Its output may show that.
    pub(super) fn without_message(&self, link: Link, params: Option<&Path>) -> Failure {
        let workspace = self.workspace();
        let is_own = workspace.has_own_outputs();
        let name = link.line.output.clone();
        let output = workspace.locate(&name);
        let is_fresh = is_fresh(&output, params, &link.replay);
        let is_modelled = link
            .replay
            .assumptions
            .iter()
            .all(|assumption| !matches!(assumption, Assumption::Flag(_)));
        let mut failure = self.of_replay(link);
        if is_fresh && !failure.has_complaints() {
            failure.ending = Ending::Succeeded;
        } else if is_fresh
            && failure.bad_inputs.is_empty()
            && (is_own || rests_on_guesses(&failure))
        {
            tracing::debug!(
                "dropped all that the replay found: the link's output is newer than its inputs"
            );
            forget_complaints(&mut failure);
            failure.ending = Ending::Succeeded;
            failure.warnings.push(Warning::ReplayOverruled(name));
        } else if is_fresh {
            // A copy of the tree keeps no times, so there an output proves less than the symbol tables do.
            failure.assumptions.add(Assumption::StaleOutput(name));
        } else if !output.exists() && (is_own || !is_modelled) {
            // Bazel deletes the output of an action that fails.
            failure.ending = Ending::NoOutput;
        }
        self.look_into_shared_objects(&mut failure.undefined);
        failure
    }

    fn of_replay(&self, mut link: Link) -> Failure {
        let workspace = self.workspace();
        let unresolved = std::mem::take(&mut link.replay.undefined);
        let replay = &link.replay;
        let general = general_assumptions(replay);
        let mut failure = Failure {
            flags: self.flags.clone(),
            target: self.target_of_output(&Place::parse(&link.line.output.to_string_lossy()), None),
            configuration: OutputPath::parse(&link.line.output).map(|output| output.configuration),
            linker: Some(replay.linker()),
            undefined: unresolved
                .into_par_iter()
                .map(|unresolved| undefined(unresolved, replay, &general, workspace))
                .collect(),
            ..Failure::default()
        };
        let mut by_linker = general.clone();
        if replay.toolchain.linker_is_assumed {
            by_linker.add(Assumption::Linker);
        }
        for clash in &replay.duplicates {
            failure.duplicates.push(Duplicate {
                symbol: Symbol::new(&clash.name),
                places: clash
                    .files
                    .iter()
                    .map(|file| workspace.place(file))
                    .collect(),
                assumptions: by_linker.clone(),
            });
        }
        for problem in &replay.problems {
            let mut input = BadInput::new(problem.clone());
            if !workspace.has_own_outputs() || Place::parse(&problem.name).is_output() {
                input.assumptions.add(Assumption::SameMachine);
            }
            if problem.trouble.is_not_found() && !replay.toolchain.is_asked {
                input.assumptions.add(Assumption::Driver);
            }
            input.assumptions.add_all(&replay.assumptions);
            failure.bad_inputs.push(input);
        }
        for refusal in &replay.refusals {
            add_refusal(&mut failure, refusal, &link, &by_linker, workspace);
        }
        Failure {
            link: Some(link),
            ..failure
        }
    }

    pub(super) fn logged_target(&self, logged: &LoggedLink) -> Option<Label> {
        if let Some(label) = &logged.target {
            return self.workspace().label(label, &Package::default());
        }
        let build_file = logged.declared_at.as_ref().map(|(file, _)| file.as_path());
        self.target_of_output(&Place::below_bin(logged.output.as_ref()?), build_file)
    }

    /// `build_file` is the path that a log gives for the target's.
    pub(super) fn target_of_output(
        &self,
        place: &Place,
        build_file: Option<&Path>,
    ) -> Option<Label> {
        if place.is_shared() {
            return self.targets.label_of(place);
        }
        let file = self.named_like_target(&place.path)?;
        if let Some(label) = self.targets.file_label(&file)
            && self.targets.get(&label).is_some()
        {
            return Some(label);
        }
        // Without a checkout, the package is what the output's path shares with the path of the BUILD file.
        let mut folders = file.path.ancestors().skip(1);
        let folder = folders.find(|folder| {
            build_file.is_none_or(|build| build.with_file_name("").ends_with(folder))
        })?;
        let name = file.path.strip_prefix(folder).ok()?.to_str()?;
        Some(Package::new(&file.repository, folder.to_str()?).target(name))
    }
}

/// Whether the output was written after the params file and every input.
fn is_fresh(output: &Path, params: Option<&Path>, replay: &Replay) -> bool {
    let Some(written) = modified(output) else {
        return false;
    };
    if !has_known_format(output).is_ok_and(|is_known| is_known)
        || params.is_some_and(|params| modified(params) >= Some(written))
    {
        return false;
    }
    let mut inputs: Vec<&Path> = replay
        .inputs
        .iter()
        .map(|input| &*input.file.path)
        .collect();
    inputs.dedup();
    inputs
        .par_iter()
        .all(|input| modified(input) <= Some(written))
}

/// Whether each complaint of the replay's takes something for granted.
fn rests_on_guesses(failure: &Failure) -> bool {
    failure
        .undefined
        .iter()
        .all(|undefined| !undefined.assumptions.is_empty())
        && failure
            .duplicates
            .iter()
            .all(|duplicate| !duplicate.assumptions.is_empty())
        && failure
            .fixed_code
            .iter()
            .all(|code| !code.assumptions.is_empty())
        && failure
            .bad_options
            .iter()
            .all(|option| !option.assumptions.is_empty())
}

pub(super) fn forget_complaints(failure: &mut Failure) {
    failure.undefined.clear();
    failure.duplicates.clear();
    failure.bad_inputs.clear();
    failure.fixed_code.clear();
    failure.bad_options.clear();
}

/// What everything that the replay found takes for granted.
fn general_assumptions(replay: &Replay) -> Assumptions {
    let mut assumptions = replay.assumptions.clone();
    for problem in replay.problems.iter().take(3) {
        // A list only keeps or hides definitions, which matters no more once the linker cannot open it.
        if problem.role != InputRole::List {
            assumptions.add(Assumption::UnreadFile(problem.name.clone().into()));
        }
    }
    assumptions
}

fn undefined(
    unresolved: Unresolved,
    replay: &Replay,
    general: &Assumptions,
    workspace: &Workspace,
) -> Undefined {
    let symbol = Symbol::new(&unresolved.name);
    let uses: Vec<_> = unresolved
        .references
        .into_iter()
        .map(|reference| Use::of(workspace, reference))
        .collect();
    let toolchain = &replay.toolchain;
    let mut assumptions = general.clone();
    // Linkers agree on a plain reference that nothing defines, and differ over the rest.
    let is_in_library = uses
        .iter()
        .flat_map(|used| &used.place)
        .any(Place::is_shared);
    let is_any_mold =
        toolchain.linker == crate::link::Linker::Mold && toolchain.mold_release.is_none();
    if (toolchain.linker_is_assumed && (unresolved.is_on_line || is_in_library))
        || (is_any_mold && is_in_library)
    {
        assumptions.add(Assumption::Linker);
    }
    if !toolchain.is_asked && symbol.may_be_runtimes() {
        assumptions.add(Assumption::Driver);
    }
    Undefined {
        version: unresolved.version,
        is_replayed: true,
        is_on_line: unresolved.is_on_line,
        is_hidden: unresolved.is_hidden,
        assumptions,
        ..Undefined::new(symbol, uses)
    }
}

fn add_refusal(
    failure: &mut Failure,
    refusal: &Refusal,
    link: &Link,
    by_linker: &Assumptions,
    workspace: &Workspace,
) {
    let mut assumptions = by_linker.clone();
    let mut said = None;
    let fault = match refusal {
        Refusal::FixedCode {
            file,
            relocation,
            symbol,
        } => {
            // Whether a program is a PIE is the driver's choice, unless the line says.
            if !link.line.shared && link.line.pie.is_none() && !link.replay.toolchain.is_asked {
                assumptions.add(Assumption::Driver);
            }
            return failure.fixed_code.push(FixedCode {
                place: Some(workspace.place(file)),
                relocation: Some((*relocation).to_owned()),
                symbol: symbol.clone(),
                assumptions,
                ..FixedCode::default()
            });
        }
        Refusal::StartLib => OptionFault::Refused(Some("--start-lib".into())),
        Refusal::SharedInStatic(name) => OptionFault::SharedInStatic(name.clone()),
        Refusal::UnknownExport { script, name } => OptionFault::UnknownExport {
            script: Some(script.clone()),
            name: name.clone(),
        },
        Refusal::Driver(words) => {
            // It was not given the inputs, so only a complaint about an option counts.
            let Some(fault) = option_fault(words) else {
                return;
            };
            assumptions = Assumptions::default();
            said = Some(words.clone());
            fault
        }
    };
    failure.bad_options.push(BadOption {
        fault,
        said,
        assumptions,
    });
}
