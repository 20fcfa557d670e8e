//! The options of gcc and clang, which decide what reaches the linker.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::options::{self, Harmless};
use super::{LinkLine, Mode, linker, path, text};
use crate::link::{Linker, Locate};

const APPLE_SIGNS: [&str; 7] = [
    "-arch",
    "-mmacos",
    "-mios",
    "-dynamiclib",
    "-platform_version",
    "-headerpad_max_install_names",
    "-fobjc-link-runtime",
];

pub fn parse(arguments: &[BString], locate: Locate<'_>) -> LinkLine {
    let mut line = LinkLine::default();
    let for_linker = read_options(&mut line, arguments);
    if arguments.iter().any(|argument| is_apple_sign(argument)) {
        line.linker = Linker::Apple;
    } else if let Some(linker) = line.requested_linker.as_deref().and_then(Linker::from_name) {
        line.linker = linker;
    }
    // The driver's `-static` applies to every input, wherever it stands.
    let mode = Mode {
        static_only: line.is_static(),
        ..Mode::default()
    };
    linker::parse_into(line, for_linker, mode, locate)
}

fn is_apple_sign(argument: &[u8]) -> bool {
    APPLE_SIGNS
        .iter()
        .any(|sign| argument.starts_with_str(sign))
        || (!argument.contains(&b'/') && argument.contains_str("-apple-"))
}

/// Returns the arguments that reach the linker.
fn read_options<'a>(line: &mut LinkLine, arguments: &'a [BString]) -> Vec<&'a [u8]> {
    let mut for_linker = Vec::new();
    let mut rest = arguments.iter().map(|argument| argument.as_slice());
    let mut linker_path = None;
    while let Some(argument) = rest.next() {
        if let Some(list) = argument.strip_prefix(b"-Wl,") {
            for_linker.extend(list.split_str(","));
            continue;
        }
        if argument == b"-Xlinker" {
            for_linker.extend(rest.next());
            continue;
        }
        let flag = argument.to_str_lossy();
        if !is_for_driver(&flag) {
            for_linker.push(argument);
            continue;
        }
        let value = if options::driver_takes_value(&flag) {
            rest.next()
        } else {
            None
        };
        line.driver_arguments.push(argument.into());
        line.driver_arguments.extend(value.map(BString::from));
        if options::reaches_linker(&flag) {
            for_linker.push(argument);
            for_linker.extend(value);
        } else if !options::is_modelled_driver_option(&flag) {
            line.unknown_driver_options.push(text(argument));
        } else if let Some(name) = flag.strip_prefix("-fuse-ld=") {
            line.requested_linker = Some(name.to_owned());
        } else if let Some(program) = flag.strip_prefix("--ld-path=") {
            linker_path = Some(program.to_owned());
        } else if let Some(attached) = argument.strip_prefix(b"-B") {
            line.prefixes.push(path(value.unwrap_or(attached)));
        }
    }
    // clang's `--ld-path` beats even a later `-fuse-ld`.
    if linker_path.is_some() {
        line.requested_linker = linker_path;
    }
    for_linker
}

/// A toolchain may run the linker itself, and Apple's clang passes many of its options on as they are.
fn is_for_driver(flag: &str) -> bool {
    if !flag.starts_with('-') {
        return false;
    }
    let is_shared_spelling = matches!(flag, "-static" | "-s" | "-g" | "-v" | "-w")
        || flag.starts_with("-flto")
        || flag.starts_with("-fuse-ld")
        || flag.starts_with("-unwindlib")
        || flag.starts_with("-O");
    is_shared_spelling
        || options::driver_takes_value(flag)
        || options::reaches_linker(flag)
        || !linker::knows(flag)
}

/// Sends the output, and any map or report that an option asks for, into `folder`.
pub fn redirect_outputs(arguments: &[BString], folder: &Path) -> Vec<BString> {
    let mut redirect = Redirect {
        folder,
        awaits_path: false,
    };
    let mut words = Vec::new();
    for argument in arguments {
        if let Some(list) = argument.strip_prefix(b"-Wl,") {
            for word in list.split_str(",") {
                words.extend(["-Xlinker".into(), redirect.word(word)]);
            }
        } else if *argument == "-Xlinker" {
            words.push(argument.clone());
        } else {
            words.push(redirect.word(argument));
        }
    }
    words
}

struct Redirect<'a> {
    folder: &'a Path,
    awaits_path: bool,
}

impl Redirect<'_> {
    fn word(&mut self, word: &[u8]) -> BString {
        if std::mem::take(&mut self.awaits_path) {
            return self.inside(word);
        }
        let (option, value) = linker::split_value(word);
        let name = option
            .trim_start_with(|letter| letter == '-')
            .to_str_lossy();
        let writes = matches!(&*name, "o" | "output")
            || options::linker_option(&name) == Some(Harmless::Output);
        if !writes || !word.starts_with(b"-") {
            return word.into();
        }
        match value {
            Some(value) => [option, b"=", &self.inside(value)].concat().into(),
            None => {
                self.awaits_path = true;
                word.into()
            }
        }
    }

    fn inside(&self, original: &[u8]) -> BString {
        let original = path(original);
        let moved = self
            .folder
            .join(original.file_name().unwrap_or("output".as_ref()));
        moved.as_os_str().as_encoded_bytes().into()
    }
}
