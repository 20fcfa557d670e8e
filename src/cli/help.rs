//! Help, the manual of causes, completions and the man page, all from the same definitions.

use anyhow::{Result, anyhow};
use clap::{CommandFactory, ValueEnum};
use clap_mangen::Man;

use super::terminal::{emit, print};
use super::{Cli, Outcome};
use crate::diagnose::Cause;

pub fn topic(topic: Option<&str>) -> Result<Outcome> {
    let mut cli = Cli::command();
    cli.build();
    let causes = Cause::value_variants()
        .iter()
        .map(|cause| cause.name())
        .collect::<Vec<_>>();
    let text = match topic {
        None => format!(
            "{}\nCauses, for `linkdoc help CAUSE`:\n{}",
            cli.render_help().ansi(),
            causes
                .chunks(4)
                .map(|row| format!("  {}\n", row.join("  ")))
                .collect::<String>()
        ),
        Some(name) => match cli.find_subcommand_mut(name) {
            Some(command) => command.render_long_help().ansi().to_string(),
            None => {
                let cause = Cause::from_str(name, true).map_err(|_| {
                    anyhow!("`{name}` is neither a command nor a cause; `linkdoc help` lists both")
                })?;
                format!("{}\n\n{}\n", cause.name(), cause.manual())
            }
        },
    };
    print(&text).map(|()| Outcome::Clean)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "linkdoc", &mut script);
    emit(script).map(|()| Outcome::Clean)
}

/// One page, with a section for each command.
pub fn man_page() -> Result<Outcome> {
    let mut cli = Cli::command();
    cli.build();
    let mut page = Vec::new();
    Man::new(cli.clone()).render(&mut page)?;
    for command in cli
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_after_help().is_some())
    {
        let (man, mut section) = (
            Man::new(
                command
                    .clone()
                    .bin_name(format!("linkdoc {}", command.get_name())),
            ),
            Vec::new(),
        );
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        man.render_extra_section(&mut section)?;
        page.extend(
            format!(
                ".SH LINKDOC {}\n{}",
                command.get_name().to_uppercase(),
                String::from_utf8_lossy(&section).replace(".SH ", ".SS ")
            )
            .into_bytes(),
        );
    }
    emit(page).map(|()| Outcome::Clean)
}
