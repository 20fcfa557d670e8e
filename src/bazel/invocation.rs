//! The commands that a server was given, from its own log in the output base.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::OutputBase;
use super::bazelrc::Verb;
use super::options::takes_next_word;
use crate::binary::read_file;
use crate::label::{Label, Package, Repository};

pub const SERVER_LOG: &str = "java.log";
/// The `--build_metadata` that marks a compile of candidates.
pub const OWN_BUILD: &str = "LINKDOC=candidates";
const MARK: &str = ".executeCommand] [";
/// The client's own words end with this one.
const LAST_OF_CLIENT: &str = ", --client_cwd=";
/// How the options start that choose what one command reports or runs. Repeating them would overwrite a user's files.
const NOT_REPEATED: &str = "\
    --aspects --bes_ --build_event --build_metadata --build_request_id --color --curses --execution_log --explain \
    --experimental_convenience_symlinks --experimental_execution_log --invocation_id --keep_going \
    --memory_profile --noallow_analysis --nofetch --noinclude_artifacts --output= --output_groups \
    --profile --script_path --show_result --target_pattern_file";
const CHOOSING: &str = "--aspects --keep_going --output_groups --target_pattern_file";

#[derive(Clone, Debug)]
pub struct Invocation {
    pub command: String,
    /// In the order in which they were read, imports too.
    pub rc_files: Vec<PathBuf>,
    /// As they were typed, without the targets and those that must not be repeated.
    pub flags: Vec<String>,
    /// Bazel's reason, if it failed. The log has no word of a success.
    pub failure: Option<String>,
    /// The targets, and the flags that choose what of them is built.
    pub(super) request: Vec<String>,
    pub(super) directory: PathBuf,
    errand: Errand,
    environment: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Errand {
    Users,
    /// linkdoc compiled what may define a symbol.
    Candidates,
    RunningLinkdoc,
}

impl Errand {
    fn of(command: &str, arguments: &str) -> Self {
        let mut words = arguments.split(", ").take_while(|word| *word != "--");
        if arguments.contains(OWN_BUILD) {
            Self::Candidates
        } else if command == "run" && words.any(names_linkdoc) {
            Self::RunningLinkdoc
        } else {
            Self::Users
        }
    }
}

fn names_linkdoc(word: &str) -> bool {
    !word.starts_with('-')
        && Label::parse(word, &Package::default()).is_some_and(|label| &*label.name == "linkdoc")
}

/// The message is in the text form of a protocol buffer, which escapes quotes and line ends.
fn failure_in(entries: &[u8]) -> Option<String> {
    let (_, status) = entries
        .split_once_str("] Exit status was ")
        // That line stays in the server's buffer until its next command. This one is written at once.
        .or(entries.split_once_str("] Unsuccessful command ended with "))?;
    let (_, message) = status.lines().next()?.split_once_str("message: \"")?;
    let text = message.replace("\\n", "\n");
    let text = text.to_str_lossy();
    Some(
        text.trim_end_matches('"')
            .replace("\\'", "'")
            .replace("\\\"", "\""),
    )
}

impl Invocation {
    /// The latest command that `is_wanted` accepts. `None` if the log is not there or shows none.
    fn last(base: &OutputBase, is_wanted: impl Fn(&Self) -> bool) -> Option<Self> {
        let path = base.path.join(SERVER_LOG);
        let log = read_file(&path)
            .inspect_err(|error| tracing::debug!("cannot read {}: {error}", path.display()))
            .ok()?;
        let mut commands = log.rsplit_str(MARK).filter_map(|entries| {
            let (command, later) = entries.split_once_str("]\n")?;
            Some(Self {
                failure: failure_in(later),
                ..Self::parse(&command.to_str_lossy())?
            })
        });
        commands.find(is_wanted)
    }

    fn is_build(&self) -> bool {
        matches!(self.command.as_str(), "build" | "test" | "run" | "coverage")
    }

    /// The user's, and not one that linkdoc needed.
    pub fn last_build(base: &OutputBase) -> Option<Self> {
        Self::last(base, |command| {
            command.is_build() && command.errand == Errand::Users
        })
    }

    pub(super) fn has_just_run_linkdoc(base: &OutputBase) -> bool {
        Self::last(base, |command| {
            command.is_build() && command.errand != Errand::Candidates
        })
        .is_some_and(|command| command.errand == Errand::RunningLinkdoc)
    }

    /// The one whose options the analysis cache holds.
    pub fn last_analysis(base: &OutputBase) -> Option<Self> {
        Self::last(base, |command| {
            command.is_build() || matches!(command.command.as_str(), "aquery" | "cquery")
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (own, rest) = text.split_once(LAST_OF_CLIENT)?;
        let own: Vec<_> = own.split(", ").collect();
        let rc_files = own
            .iter()
            .filter_map(|word| word.strip_prefix("--rc_source="));
        let environment = own
            .iter()
            .filter_map(|word| word.strip_prefix("--client_env="));
        let mut words = rest.split(", ");
        let directory = words.next()?.into();
        let (mut flags, mut targets) = flags_and_targets(words);
        if own[0] == "run" {
            targets.truncate(1);
        }
        let mut request = flags.clone();
        request.retain(|flag| starts_with_any(flag, CHOOSING));
        request.push("--".to_owned());
        request.extend(targets);
        flags.retain(|flag| !starts_with_any(flag, NOT_REPEATED));
        Some(Self {
            request,
            directory,
            command: own[0].to_owned(),
            rc_files: rc_files
                .filter(|name| *name != "client")
                .map(PathBuf::from)
                .collect(),
            flags,
            failure: None,
            errand: Errand::of(own[0], rest),
            environment: environment.map(str::to_owned).collect(),
        })
    }

    /// The last that it names, as it was typed.
    pub fn target(&self) -> Option<&str> {
        self.request
            .last()
            .map(String::as_str)
            .filter(|word| *word != "--")
    }

    /// As they were typed, in the package that they are relative to. `None` if a file holds them.
    pub fn patterns(&self, root: &Path) -> Option<(&[String], Package)> {
        let start = self.request.iter().position(|word| word == "--")? + 1;
        let folder = self.directory.strip_prefix(root).ok()?.to_str()?;
        (start < self.request.len()).then(|| {
            (
                &self.request[start..],
                Package::new(&Repository::default(), folder),
            )
        })
    }

    pub fn verb(&self) -> Verb {
        if matches!(self.command.as_str(), "test" | "coverage" | "cquery") {
            Verb::Test
        } else {
            Verb::Build
        }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment
            .iter()
            .find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
    }
}

fn starts_with_any(flag: &str, starts: &str) -> bool {
    starts
        .split_whitespace()
        .any(|start| flag.starts_with(start))
}

/// Each flag as one word.
fn flags_and_targets<'a>(words: impl Iterator<Item = &'a str>) -> (Vec<String>, Vec<String>) {
    let (mut flags, mut targets) = (Vec::new(), Vec::new());
    let mut words = words.peekable();
    while let Some(word) = words.next().filter(|word| *word != "--") {
        if !word.starts_with('-') {
            targets.push(word.to_owned());
            continue;
        }
        let may_have_value =
            word.starts_with("--") && !word.starts_with("--no") && !word.contains('=');
        let value = words.next_if(|next| {
            takes_next_word(word) || (may_have_value && !is_option_or_target(next))
        });
        let name = match word {
            "-c" => "--compilation_mode",
            "-j" => "--jobs",
            "-k" => "--keep_going",
            _ => word,
        };
        flags.push(value.map_or(name.to_owned(), |value| format!("{name}={value}")));
    }
    targets.extend(words.map(str::to_owned));
    (flags, targets)
}

fn is_option_or_target(word: &str) -> bool {
    word.starts_with(['-', '@'])
        || word.contains("//")
        || word.contains(':')
        || word.ends_with("...")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_flags_from_targets_and_from_the_clients_words() {
        let text = "run, --rc_source=client, --rc_source=/w/.bazelrc, --default_override=1:build=--define=x=1, \
                    --client_env=CC=clang, --client_cwd=/w, -c, opt, --define, y=2, --verbose_failures, //:a, -k, \
                    --strip, never, --build_event_json_file, out.json, --, --port=1";
        let invocation = Invocation::parse(text).unwrap();
        assert_eq!(
            invocation.flags,
            [
                "--compilation_mode=opt",
                "--define=y=2",
                "--verbose_failures",
                "--strip=never"
            ]
        );
        assert_eq!(invocation.rc_files, [PathBuf::from("/w/.bazelrc")]);
        assert_eq!(invocation.variable("CC"), Some("clang"));
    }
}
