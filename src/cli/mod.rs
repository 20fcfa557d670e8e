//! One file a command.

// The fuzzer's sanitizer needs the system's.
#[cfg(not(fuzzing))]
mod allocator;
mod aspect;
mod check;
mod explain;
mod fix;
mod graph;
mod help;
mod options;
mod size;
mod targets;
mod terminal;
mod who;
mod wrapper;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::options::Common;

const EXAMPLES: &str = "\
Examples:
  linkdoc explain                                  the latest failures in this workspace
  bazel build //... 2>&1 | linkdoc explain -       a log
  linkdoc who stream_executor::ExecutorCache       the targets that define a class
  linkdoc fix -- -c opt //xla/tools:show_literal   build, edit BUILD files, build again
  linkdoc bazel test //...                         run Bazel, and explain a failure
  linkdoc check //...                              find missing edges before a link fails
  linkdoc help link-order                          the manual for one cause

Exit status: 0 nothing is wrong, 1 findings remain, 2 linkdoc could not do the job.";

/// Demanglers and parsers recurse, each within a limit of its own.
const STACK_BYTES: usize = 32 << 20;

/// Explains Bazel link failures: which target defines the symbol, and which dependency edge is missing.
#[derive(Parser)]
#[command(name = "linkdoc", version, after_help = EXAMPLES, disable_help_subcommand = true, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Say why a link failed or a header is missing, and what to change
    Explain(explain::ExplainArguments),
    /// List the targets that define or use a symbol, or that offer a header
    Who(who::WhoArguments),
    /// Repair the BUILD files, and prove it by linking
    Fix(fix::FixArguments),
    /// Find missing edges on the libraries at fault, before any link fails
    Check(check::CheckArguments),
    /// Run Bazel as typed, and explain a failure
    Bazel(wrapper::WrapperArguments),
    /// Draw targets and the symbols that cross between them
    Graph(graph::GraphArguments),
    /// Show what a link weighs, by target
    Size(size::SizeArguments),
    /// Print the help for a command, or the manual for a cause
    Help { topic: Option<String> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    #[command(hide = true, subcommand)]
    Aspect(aspect::Action),
    #[command(hide = true)]
    Targets,
    #[command(hide = true)]
    Aftermath(wrapper::AftermathArguments),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

impl Exit {
    fn of(has_findings: bool) -> Self {
        if has_findings {
            Self::Findings
        } else {
            Self::Clean
        }
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    #[cfg(not(fuzzing))]
    allocator::share_with_parser();
    let mut line: Vec<_> = std::env::args_os().collect();
    let for_bazel = wrapper::split_off(&mut line);
    let cli = Cli::parse_from(&line);
    cli.common.set_up_colour();
    cli.common.set_up_tracing();
    let outcome = match cli.command {
        Command::Bazel(_) => wrapper::run(&line[1..line.len() - 1], &for_bazel, &cli.common),
        _ => run(cli).map(|exit| ExitCode::from(exit as u8)),
    };
    outcome.unwrap_or_else(|error| {
        terminal::complain(&error);
        ExitCode::from(Exit::Trouble as u8)
    })
}

fn run(Cli { command, common }: Cli) -> Result<Exit> {
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()?;
    match command {
        Command::Explain(arguments) => explain::run(&arguments, &common),
        Command::Who(arguments) => who::run(&arguments, &common),
        Command::Fix(arguments) => fix::run(&arguments, &common),
        Command::Check(arguments) => check::run(&arguments, &common),
        Command::Aspect(action) => aspect::run(&action),
        Command::Bazel(_) => unreachable!("it needs no threads, and has been run"),
        Command::Aftermath(arguments) => Ok(wrapper::aftermath(&arguments, &common)),
        Command::Targets => targets::run(&common),
        Command::Graph(arguments) => graph::run(&arguments, &common),
        Command::Size(arguments) => size::run(&arguments, &common),
        Command::Help { topic } => help::topic(topic.as_deref()),
        Command::Completions { shell } => help::completions(shell),
        Command::Man => help::man_page(),
    }
}
