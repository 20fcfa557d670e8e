//! `linkdoc fix`

use std::ffi::OsString;
use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{Common, open};
use super::terminal::{emit, print, tell, warn, with_progress};
use crate::bazel::{Bazel, Targets, Workspace, signals};
use crate::diagnose::{Diagnosis, Finding, Fix, FixKind, diagnose};
use crate::evidence::Certainty;
use crate::failure::{Failure, Input, Reader};
use crate::fix::{Attempt, Build, Changes, Event, FixPicker, Repair, Repaired};
use crate::report::text::{BOLD, Outlook};
use crate::report::{self, printable};
use crate::words::count;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FixFormat {
    Text,
    /// Commands for `buildozer -f -`; nothing is edited
    Buildozer,
}

#[derive(Args)]
#[command(
    override_usage = "linkdoc fix [OPTIONS] [INPUT]...\n       linkdoc fix [OPTIONS] -- <BUILD_ARGS>...",
    after_help = "\
Examples:
  linkdoc fix -- -c opt //xla/tools:show_literal     build, edit and build again until it links
  linkdoc fix -- test //xla/...                      the same for `bazel test`
  linkdoc fix                                        edit for the latest failures, and build nothing
  linkdoc fix --diff build.log | git apply"
)]
pub struct FixArguments {
    /// Any input that `explain` takes [default: this workspace's latest failures]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// Print a patch, and edit nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: FixFormat,
    /// Also make edits that change policy: visibility, alwayslink, linkstatic, a dep moved out of select()
    #[arg(long = "unsafe")]
    allows_unsafe: bool,
    /// Arguments for `bazel build`, or a command such as `test //x`
    #[arg(last = true, value_name = "BUILD_ARGS", conflicts_with_all = ["inputs", "diff", "no_bazel"])]
    build: Vec<String>,
}

pub fn run(arguments: &FixArguments, common: &Common) -> Result<Exit> {
    if arguments.build.is_empty() {
        return at_hand(arguments, common);
    }
    ensure!(
        arguments.format == FixFormat::Text,
        "--format buildozer edits nothing, so it cannot prove a build; give it a log or a params file"
    );
    with_builds(Build::new(&arguments.build), arguments, common)
}

fn with_builds(mut build: Build, arguments: &FixArguments, common: &Common) -> Result<Exit> {
    let workspace = common.workspace(&[])?;
    workspace.require_root()?;
    let bazel = common
        .bazel()?
        .context("this needs Bazel")?
        .with_startup_options(&build.startup_options);
    let Repaired {
        changes,
        fixes,
        remaining,
    } = repair(&workspace, &bazel, arguments.allows_unsafe, &mut build)?;
    print(&shown_patch(&changes.patch(None)))?;
    let remaining = remaining?;
    let findings: Vec<_> = remaining.findings().collect();
    let verdict = match build.test_trouble {
        _ if !findings.is_empty() => "The build still fails.".to_owned(),
        Some(trouble) => format!("The build passes, and {trouble}."),
        None => "The build passes.".to_owned(),
    };
    print(&what_remains(&findings, &workspace.refreshed()))?;
    print(&format!(
        "Made {}. {verdict}{}\n",
        count(fixes, "edit"),
        outlook(&findings, arguments)
    ))?;
    Ok(Exit::of(
        !findings.is_empty() || build.test_trouble.is_some(),
    ))
}

fn outlook(findings: &[&Finding], arguments: &FixArguments) -> String {
    Outlook::of(findings)
        .after_edits(arguments.allows_unsafe)
        .sentence("linkdoc fix")
}

fn selection(allows_unsafe: bool) -> FixPicker<'static> {
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    FixPicker {
        allows_unsafe,
        choose: if can_ask { Some(&ask) } else { None },
    }
}

pub(super) fn repair(
    workspace: &Workspace,
    bazel: &Bazel,
    allows_unsafe: bool,
    attempt: &mut dyn Attempt,
) -> Result<Repaired> {
    // So that no write is cut off, and unproved edits can be taken back.
    signals::defer(true)?;
    Ok(Repair {
        bazel,
        selection: selection(allows_unsafe),
        observe: &narrate,
    }
    .run(workspace, attempt))
}

fn narrate(event: Event<'_>) {
    let text = match event {
        Event::Made(fix) => match &fix.caveat {
            Some(caveat) => format!("{}; {caveat}", fix.text),
            None => fix.text.clone(),
        },
        Event::TakenBack(fix, reason) => format!("took back \"{}\": {reason}", fix.text),
        Event::CannotMake(fix, error) => format!("could not {}: {error:#}", fix.text),
        Event::BuildingAgain => "building again".to_owned(),
        Event::Exploring(expedition) => expedition.describe(),
    };
    tell(&format!("{BOLD}linkdoc:{BOLD:#} {}\n", printable(&text)));
}

fn ask(finding: &Finding, choices: &[&Fix]) -> Option<usize> {
    let mut options = String::new();
    for (index, fix) in choices.iter().enumerate() {
        options += &format!("  {}. {}\n", index + 1, printable(&fix.text));
        if let Some(reservation) = &fix.reservation {
            options += &format!("     but {}\n", printable(&reservation.to_string()));
        }
    }
    tell(&format!(
        "{BOLD}{}{BOLD:#}\n{options}Which one? (Enter leaves it as it is) ",
        printable(&finding.headline)
    ));
    // At a question nothing is being written, and the read would not return.
    let was_deferred = signals::defer(false).ok()?;
    let answer = std::io::stdin().lines().next();
    signals::defer(was_deferred).ok()?;
    // Any answer but a number leaves the finding as it is.
    let number: usize = answer?.ok()?.trim().parse().ok()?;
    number.checked_sub(1)
}

/// Edits for a failure that is already known, without a build.
fn at_hand(arguments: &FixArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(&arguments.inputs, common)?;
    workspace.require_root()?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let labels = labels_in(&inputs);
    let failures = with_progress("reading the link", || {
        Reader::new(&targets, bazel.as_ref(), &[]).read_all(inputs)
    });
    let edits = !arguments.diff && arguments.format == FixFormat::Text;
    if let Some(labels) = labels
        && let Some(flags) = flags_if_outdated(&failures, &targets, edits && bazel.is_some())
    {
        if edits && bazel.is_some() {
            return with_builds(Build::new(&[flags, labels].concat()), arguments, common);
        }
        ensure!(
            failures.iter().flatten().any(Failure::has_complaints) || failures.is_err(),
            "its last link is older than its files; build it again, or run `linkdoc fix -- {}`",
            labels.join(" ")
        );
    }
    let failures = failures?;
    let diagnosis = with_progress("looking for definitions", || diagnose(&failures, &targets));
    let warnings = diagnosis.all_warnings();
    warn(&warnings);
    let has_other_failures = warnings.iter().any(|warning| warning.hides_failures());

    let changes = if edits {
        Changes::default()
    } else {
        Changes::preview()
    };
    let Plan {
        mut changes,
        made,
        remaining,
    } = plan(
        &diagnosis,
        selection(arguments.allows_unsafe),
        changes,
        &workspace,
    );
    if !edits {
        if arguments.diff {
            emit(changes.patch(None))?;
        } else {
            emit_commands(&made, &workspace)?;
        }
        tell(&what_remains(&remaining, &workspace));
        return Ok(Exit::of(
            !made.is_empty() || !remaining.is_empty() || has_other_failures,
        ));
    }
    signals::defer(true)?;
    changes.write(&workspace)?;
    for (fix, _) in &made {
        narrate(Event::Made(fix));
    }
    let verdict = if !remaining.is_empty() {
        format!(
            "{} left.{}",
            count(remaining.len(), "finding"),
            outlook(&remaining, arguments)
        )
    } else if made
        .iter()
        .any(|(_, finding)| finding.certainty() == Certainty::Likely)
    {
        "Nothing was compiled to confirm this, so build again.".into()
    } else if diagnosis.findings().next().is_some() {
        "Build again to see whether it links now.".into()
    } else if has_other_failures {
        "The build failed for a reason that no edit here mends.".into()
    } else {
        "Nothing was found to fix.".into()
    };
    print(&shown_patch(&changes.patch(None)))?;
    print(&what_remains(&remaining, &workspace))?;
    print(&format!("Made {}. {verdict}\n", count(made.len(), "edit")))?;
    Ok(Exit::of(!remaining.is_empty() || has_other_failures))
}

/// `None` unless every input is a label.
fn labels_in(inputs: &[Input]) -> Option<Vec<String>> {
    inputs
        .iter()
        .map(|input| match input {
            Input::Label(text) => Some(text.clone()),
            _ => None,
        })
        .collect()
}

/// The flags to build with, if there is no evidence or a file has changed since it was made.
fn flags_if_outdated(
    failures: &Result<Vec<Failure>>,
    targets: &Targets<'_>,
    can_build: bool,
) -> Option<Vec<String>> {
    let Ok(failures) = failures else {
        return Some(Vec::new());
    };
    let outdated = failures.iter().find(|failure| {
        // No file's time shows that a source has gone, so only a build shows that a good link is still good.
        (can_build && !failure.has_complaints())
            || failure
                .target
                .as_ref()
                .is_some_and(|label| targets.last_change(label) > failure.time)
    })?;
    let mode = outdated
        .configuration
        .as_ref()
        .and_then(|configuration| configuration.mode_flag());
    Some([mode.as_slice(), &outdated.flags].concat())
}

/// The edits that have no command go to standard error, as a patch.
fn emit_commands(made: &[(&Fix, &Finding)], workspace: &Workspace) -> Result<()> {
    let (with, without): (Vec<_>, Vec<_>) = made
        .iter()
        .map(|(fix, _)| *fix)
        .partition(|fix| fix.has_command());
    if !without.is_empty() {
        let mut changes = Changes::preview();
        for result in changes.apply(&without, workspace) {
            result?;
        }
        tell(&format!(
            "buildozer cannot make this part:\n{}",
            shown_patch(&changes.patch(None))
        ));
    }
    emit(report::buildozer::script(
        with.iter().flat_map(|fix| &fix.edits),
    ))
}

/// Edits that are made in memory and not yet written.
struct Plan<'a> {
    changes: Changes,
    made: Vec<(&'a Fix, &'a Finding)>,
    remaining: Vec<&'a Finding>,
}

fn plan<'a>(
    diagnosis: &'a Diagnosis,
    picker: FixPicker<'_>,
    changes: Changes,
    workspace: &Workspace,
) -> Plan<'a> {
    let mut plan = Plan {
        changes,
        made: Vec::new(),
        remaining: Vec::new(),
    };
    let mut picked = Vec::new();
    for finding in diagnosis.findings() {
        if finding
            .fixes
            .first()
            .is_some_and(|fix| fix.kind == FixKind::Rebuild)
        {
            continue;
        }
        match picker.pick(finding, |_| true) {
            Some(fix) => picked.push((fix, finding)),
            None => plan.remaining.push(finding),
        }
    }
    let fixes: Vec<_> = picked.iter().map(|(fix, _)| *fix).collect();
    for ((fix, finding), result) in picked
        .into_iter()
        .zip(plan.changes.apply(&fixes, workspace))
    {
        match result {
            Ok(true) => plan.made.push((fix, finding)),
            // An earlier fix has made the same edit.
            Ok(false) => {}
            Err(error) => {
                narrate(Event::CannotMake(fix, &error));
                plan.remaining.push(finding);
            }
        }
    }
    plan
}

/// The findings that are left, and a patch for each fetched repository that needs an edit.
fn what_remains(findings: &[&Finding], workspace: &Workspace) -> String {
    const HOW: &str = "list it in `patches` of its single_version_override (patch_strip = 1) or \
                       http_archive (patch_args = [\"-p1\"]); a local repository takes it with `git apply`";
    let mut elsewhere = Changes::preview();
    let fixes: Vec<_> = findings
        .iter()
        .filter_map(|finding| FixPicker::for_patch(finding))
        .collect();
    for (fix, result) in fixes.iter().zip(elsewhere.apply(&fixes, workspace)) {
        if let Err(error) = result {
            narrate(Event::CannotMake(fix, &error));
        }
    }
    let mut out = report::text::findings(findings, false);
    for repository in elsewhere.fetched_repositories() {
        let name = printable(&repository.to_string());
        out += &format!("{name} is outside this workspace. Save this patch, and {HOW}:\n");
        out += &shown_patch(&elsewhere.patch(Some(repository)));
    }
    out
}

pub(super) fn shown_patch(patch: &[u8]) -> String {
    let mut out = String::new();
    for line in patch.lines() {
        let style = match line {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let cells: Vec<_> = line.to_str_lossy().split('\t').map(printable).collect();
        out += &format!("{style}{}{style:#}\n", cells.join("\t"));
    }
    if !out.is_empty() {
        out.push('\n');
    }
    out
}
