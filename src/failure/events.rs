//! A file of build events, as a log with each failed link's whole command.

use std::io::Read;

use anyhow::Result;

use super::log::{BuildResult, Log, LoggedLink, Message};
use crate::bazel::events::{self, ActionId, ActionResult};
use crate::binary::read_file;

pub fn read(input: impl Read) -> Result<Log> {
    let mut console = String::new();
    let mut flags = Vec::new();
    let mut failed_links = Vec::new();
    let mut result = BuildResult::Unfinished;
    events::read(input, |event| {
        if let Some(progress) = event.progress {
            console.push_str(&progress.stderr);
        }
        if let Some(options) = event.options_parsed {
            flags.extend(options.explicit_cmd_line);
        }
        if let Some(finish) = event.finished {
            result = if finish.exit_code.code == 0 {
                BuildResult::Succeeded
            } else {
                BuildResult::Failed
            };
        }
        if let Some((id, action)) = event.id.action_completed.zip(event.action)
            && matches!(action.mnemonic.as_str(), "CppLink" | "ObjcLink")
            && !action.success
        {
            failed_links.push((id, action));
        }
    })?;
    flags.retain(|flag| !flag.starts_with("--build_event"));
    let mut log = Log::read(console.as_bytes())?;
    log.flags = flags;
    log.is_empty = false;
    // Bazel's own exit code outranks what its console seemed to say.
    log.result = result;
    if result == BuildResult::Succeeded {
        log.other_error = None;
        log.compiles.clear();
    }
    for (id, action) in failed_links {
        add_link(&mut log, id, action)?;
    }
    Ok(log)
}

fn add_link(log: &mut Log, id: ActionId, action: ActionResult) -> Result<()> {
    let position = log.links.iter().position(|link| {
        link.command.is_empty()
            && link
                .output
                .as_ref()
                .is_some_and(|own| id.primary_output.ends_with(own))
    });
    let mut link = position.map_or_else(LoggedLink::default, |position| log.links.remove(position));
    link.target = id.label;
    link.command = action.command_line;
    // The file goes with the next build, and then the link line has to tell it all.
    if !link.message.has_complaints()
        && let Some(path) = action.stderr.and_then(|file| file.local_path())
        && let Ok(text) = read_file(&path)
    {
        link.message = Message::of_link(&text)?;
    }
    log.links.push(link);
    Ok(())
}
