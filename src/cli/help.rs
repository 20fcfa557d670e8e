//! Help, the manual of causes, completions and the man page, all from the same definitions.

use anyhow::{Result, bail};
use clap::{CommandFactory, ValueEnum};
use clap_mangen::Man;

use super::terminal::{emit, print};
use super::{Cli, Exit};
use crate::diagnose::Cause;

const CAUSES_PER_LINE: usize = 4;

pub fn topic(topic: Option<&str>) -> Result<Exit> {
    let mut cli = Cli::command();
    cli.build();
    let text = match topic {
        None => overview(&mut cli),
        Some(name) => command_or_cause(&mut cli, name)?,
    };
    print(&text)?;
    Ok(Exit::Clean)
}

fn overview(cli: &mut clap::Command) -> String {
    let mut text = cli.render_help().ansi().to_string();
    text += "\nCauses, for `linkdoc help CAUSE`:\n";
    for causes in Cause::value_variants().chunks(CAUSES_PER_LINE) {
        let names: Vec<_> = causes.iter().map(|cause| cause.name()).collect();
        text += &format!("  {}\n", names.join("  "));
    }
    text
}

fn command_or_cause(cli: &mut clap::Command, name: &str) -> Result<String> {
    if let Some(command) = cli.find_subcommand_mut(name) {
        return Ok(command.render_long_help().ansi().to_string());
    }
    let ignore_case = true;
    let Ok(cause) = Cause::from_str(name, ignore_case) else {
        bail!("`{name}` is neither a command nor a cause; `linkdoc help` lists both");
    };
    Ok(format!("{}\n\n{}\n", cause.name(), cause.manual()))
}

pub fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "linkdoc", &mut script);
    emit(script)?;
    Ok(Exit::Clean)
}

/// One page, with a section for each command.
pub fn man_page() -> Result<Exit> {
    let mut cli = Cli::command();
    cli.build();
    let mut page = Vec::new();
    Man::new(cli.clone()).render(&mut page)?;
    for command in cli.get_subcommands() {
        if !command.is_hide_set() && command.get_after_help().is_some() {
            page.extend(man_section(command)?.into_bytes());
        }
    }
    emit(page)?;
    Ok(Exit::Clean)
}

fn man_section(command: &clap::Command) -> Result<String> {
    let name = command.get_name();
    let man = Man::new(command.clone().bin_name(format!("linkdoc {name}")));
    let mut parts = Vec::new();
    man.render_synopsis_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    man.render_extra_section(&mut parts)?;
    let subsections = String::from_utf8_lossy(&parts).replace(".SH ", ".SS ");
    let heading = name.to_uppercase();
    Ok(format!(".SH LINKDOC {heading}\n{subsections}"))
}
