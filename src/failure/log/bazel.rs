//! Bazel's own lines. No pattern is anchored, so a timestamp or another prefix does no harm.

use super::{Log, LoggedLink, pattern};

/// Words that show which phase an error comes from, the most telling first.
const PHASES: [(&str, &[&str]); 5] = [
    ("compilation", &["Compiling ", "compilation of rule"]),
    ("execution", &["Executing genrule", "failed: (Exit"]),
    (
        "loading",
        &[
            "repository mapping",
            "error loading package",
            "Error loading",
            "WORKSPACE:",
            "MODULE.bazel:",
            "fetch of repository",
            "Skipping '",
            "syntax error",
            "contains errors",
        ],
    ),
    (
        "analysis",
        &[
            "Analysis",
            "no such target",
            "no such package",
            "not visible",
            "Visibility error",
            "testonly target",
            "cycle in dependency",
            " rule //",
        ],
    ),
    ("start-up", &["Unrecognized option", "Config value"]),
];

/// Returns whether the line is one of Bazel's.
pub fn read(log: &mut Log, line: &str) -> bool {
    if line.contains("Linking ")
        && line.contains(" failed")
        && let Some(link) = failed_link(line)
    {
        log.start_link(link);
        read_command(log, line);
    } else if line.contains("Build did NOT complete") || line.contains("Build completed") {
        log.succeeded = Some(line.contains("Build completed") && log.succeeded != Some(false));
        log.is_in_link = false;
    } else if let Some((_, error)) = line
        .split_once("ERROR: ")
        .filter(|_| !line.contains("ndefined") && !line.contains("Symbol not found"))
    {
        let phase = PHASES
            .iter()
            .find(|(_, words)| words.iter().any(|word| error.contains(word)))
            .map(|(phase, _)| *phase);
        match &mut log.other_error {
            Some((known @ "", _)) => *known = phase.unwrap_or_default(),
            Some(_) => {}
            None => log.other_error = Some((phase.unwrap_or_default(), error.to_owned())),
        }
        log.is_in_link = false;
    } else if log.is_in_link && line.contains("exceeds maximum size") {
        log.current(false).overflow = pattern!(r"stderr \((.+?)\) ")
            .captures(line)
            .map(|found| found[1].into());
    } else {
        return log.is_in_link && read_command(log, line);
    }
    true
}

fn failed_link(line: &str) -> Option<LoggedLink> {
    let found = pattern!(r"(?:(\S*BUILD(?:\.bazel)?):([0-9]+):[0-9]+: .*?)?Linking (?:of rule '([^']+)'|(.+?))(?: \[for [a-z]+\])? failed").captures(line)?;
    let from = pattern!(r"\(from (?:\S+ rule )?target ([^ )]+)\)")
        .captures(line)
        .and_then(|found| found.get(1));
    Some(LoggedLink {
        target: found.get(3).or(from).map(|label| label.as_str().to_owned()),
        declared_at: found
            .get(1)
            .zip(found.get(2))
            .and_then(|(file, line)| Some((file.as_str().into(), line.as_str().parse().ok()?))),
        output: found.get(4).map(|output| output.as_str().into()),
        killed: (line.contains("failed: (Killed)") || line.contains("failed: (Exit 137)"))
            .then(|| "the link action was killed".to_owned()),
        ..LoggedLink::default()
    })
}

fn read_command(log: &mut Log, line: &str) -> bool {
    let Some(found) = line
        .contains(".params")
        .then(|| pattern!(r"(?:([^\s'(]+) '?)?(-Wl,)?@(bazel-out[/\\].+?\.params)").captures(line))
        .flatten()
    else {
        return false;
    };
    let link = log.current(false);
    if link.params.is_none() {
        link.params = Some(found[3].replace('\\', "/").into());
        link.driver = found
            .get(1)
            .filter(|tool| found.get(2).is_none() && !tool.as_str().starts_with('-'))
            .map(|tool| tool.as_str().into());
    }
    true
}
