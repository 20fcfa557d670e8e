//! `linkdoc fix`

use std::ffi::OsString;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{Common, open, read_failures};
use super::terminal::{emit, print, tell, warn, with_progress};
use crate::bazel::{Bazel, Targets, Workspace};
use crate::diagnose::{Diagnosis, Finding, Fix, FixKind, diagnose};
use crate::evidence::Certainty;
use crate::fix::{Attempt, Build, Changes, Event, FixPicker, Repair, Repaired};
use crate::report::text::{BOLD, Outlook};
use crate::report::{self, printable};
use crate::words::{count, listing};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IS_ASKING: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FixFormat {
    Text,
    /// Commands for `buildozer -f -`; nothing is edited
    Buildozer,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc fix -- -c opt //xla/tools:show_literal     build, edit and build again until it links
  linkdoc fix                                        edit for the latest failures, and build nothing
  linkdoc fix --diff build.log | git apply")]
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
    /// Arguments for `bazel build`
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
    let workspace = common.workspace(&[])?;
    workspace.require_root()?;
    let bazel = common.bazel()?.context("this needs Bazel")?;
    let Repaired {
        changes,
        fixes,
        remaining,
    } = repair(
        &workspace,
        &bazel,
        arguments.allows_unsafe,
        &mut Build::new(&arguments.build),
    )?;
    print(&shown_patch(&changes.patch(None)))?;
    let remaining = remaining?;
    let findings: Vec<_> = remaining.findings().collect();
    let verdict = if findings.is_empty() {
        "The build passes."
    } else {
        "The build still fails."
    };
    print(&what_remains(&findings, &workspace.refreshed()))?;
    print(&format!(
        "Made {}. {verdict}{}\n",
        count(fixes, "edit"),
        outlook(&findings, arguments)
    ))?;
    Ok(Exit::of(!findings.is_empty()))
}

fn outlook(findings: &[&Finding], arguments: &FixArguments) -> String {
    match Outlook::of(findings) {
        // This run has made the edits that it was allowed to.
        Outlook::SafeEdits(_) => String::new(),
        Outlook::UnsafeEdits(_) if arguments.allows_unsafe => String::new(),
        outlook => outlook.sentence("linkdoc fix"),
    }
}

/// From here on Ctrl-C only asks to stop, so that no write is cut off and unproved edits can be taken back.
fn defer_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        // At a question nothing is being written, and the read would not return.
        if IS_ASKING.load(Ordering::Relaxed) {
            std::process::exit(Exit::Trouble as i32);
        }
        IS_INTERRUPTED.store(true, Ordering::Relaxed);
    })?)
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
    defer_interrupts()?;
    Ok(Repair {
        bazel,
        selection: selection(allows_unsafe),
        is_interrupted: &IS_INTERRUPTED,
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
        Event::Compiling(candidates) => format!(
            "compiling {} to see what it defines",
            listing(candidates, 3)
        ),
    };
    tell(&format!("{BOLD}linkdoc:{BOLD:#} {}\n", printable(&text)));
}

fn ask(finding: &Finding, choices: &[&Fix]) -> Option<usize> {
    let mut options = String::new();
    for (index, fix) in choices.iter().enumerate() {
        options += &format!("  {}. {}\n", index + 1, printable(&fix.text));
    }
    tell(&format!(
        "{BOLD}{}{BOLD:#}\n{options}Which one? (Enter leaves it as it is) ",
        printable(&finding.headline)
    ));
    IS_ASKING.store(true, Ordering::Relaxed);
    let answer = std::io::stdin().lines().next();
    IS_ASKING.store(false, Ordering::Relaxed);
    // Any answer but a number leaves the finding as it is.
    let number: usize = answer?.ok()?.trim().parse().ok()?;
    number.checked_sub(1)
}

/// Edits for a failure that is already known, without a build.
fn at_hand(arguments: &FixArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(&arguments.inputs, common)?;
    workspace.require_root()?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let failures = with_progress("reading the link", || {
        read_failures(inputs, &targets, bazel.as_ref(), &[])
    })?;
    let diagnosis = with_progress("looking for definitions", || diagnose(&failures, &targets));
    let warnings = diagnosis.all_warnings();
    warn(&warnings);
    let has_other_failures = warnings.iter().any(|warning| warning.hides_failures());

    let Plan {
        mut changes,
        made,
        remaining,
    } = plan(
        &diagnosis,
        selection(arguments.allows_unsafe),
        arguments.format,
        &workspace,
    );
    if arguments.diff || arguments.format == FixFormat::Buildozer {
        if arguments.diff {
            emit(changes.patch(None))?;
        } else {
            emit(report::buildozer::script(
                made.iter().flat_map(|(fix, _)| &fix.edits),
            ))?;
        }
        tell(&what_remains(&remaining, &workspace));
        return Ok(Exit::of(
            !made.is_empty() || !remaining.is_empty() || has_other_failures,
        ));
    }
    defer_interrupts()?;
    changes.write()?;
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

/// Edits that are made in memory and not yet written.
#[derive(Default)]
struct Plan<'a> {
    changes: Changes,
    made: Vec<(&'a Fix, &'a Finding)>,
    remaining: Vec<&'a Finding>,
}

fn plan<'a>(
    diagnosis: &'a Diagnosis,
    picker: FixPicker<'_>,
    format: FixFormat,
    workspace: &Workspace,
) -> Plan<'a> {
    let mut plan = Plan::default();
    for finding in diagnosis.findings() {
        if finding
            .fixes
            .first()
            .is_some_and(|fix| fix.kind == FixKind::Rebuild)
        {
            continue;
        }
        let Some(fix) = picker.pick(finding, |fix| {
            format != FixFormat::Buildozer || fix.has_command()
        }) else {
            plan.remaining.push(finding);
            continue;
        };
        match plan.changes.apply(fix, workspace) {
            Ok(true) => plan.made.push((fix, finding)),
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
    let mut elsewhere = Changes::default();
    for finding in findings {
        if let Some(fix) = FixPicker::for_patch(finding)
            && let Err(error) = elsewhere.apply(fix, workspace)
        {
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
