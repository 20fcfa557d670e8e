//! The options of link.exe and lld-link.

use bstr::BString;

use super::{LineItem, LinkLine, Mode, text};
use crate::link::Linker;

pub fn is_output(argument: &[u8]) -> bool {
    argument.get(..5).is_some_and(|start| {
        start.eq_ignore_ascii_case(b"/OUT:") || start.eq_ignore_ascii_case(b"-OUT:")
    })
}

pub fn parse(arguments: &[BString]) -> LinkLine {
    let mut line = LinkLine {
        linker: Linker::Msvc,
        allows_undefined: Some(false),
        ..LinkLine::default()
    };
    for argument in arguments {
        let argument = text(argument).replace('\\', "/");
        let (option, value) = argument.split_once(':').unwrap_or((&argument, ""));
        // An absolute path starts with a slash too, but has more of them.
        let Some(option) = option
            .strip_prefix(['/', '-'])
            .filter(|option| !option.contains('/'))
        else {
            line.items.push(input(&argument, Mode::default()));
            continue;
        };
        match option.to_ascii_uppercase().as_str() {
            "OUT" => line.output = value.into(),
            "WHOLEARCHIVE" if !value.is_empty() => line.items.push(input(
                value,
                Mode {
                    whole_archive: true,
                    ..Mode::default()
                },
            )),
            "DEFAULTLIB" => line.items.push(input(
                &if value.contains('.') {
                    value.into()
                } else {
                    format!("{value}.lib")
                },
                Mode::default(),
            )),
            "NODEFAULTLIB" if value.is_empty() => line.driver_arguments.push("-nostdlib".into()),
            "LIBPATH" => line.library_dirs.push(value.into()),
            "DLL" => line.shared = true,
            "ENTRY" => line.entry = Some(value.into()),
            "INCLUDE" => line.kept.push(value.into()),
            "ALTERNATENAME" => line
                .defined
                .extend(value.split('=').next().map(str::to_owned)),
            "FORCE" => {
                line.allows_duplicates |= !value.eq_ignore_ascii_case("UNRESOLVED");
                line.allows_undefined = line
                    .allows_undefined
                    .max(Some(!value.eq_ignore_ascii_case("MULTIPLE")));
            }
            _ => {}
        }
    }
    line
}

fn input(name: &str, mode: Mode) -> LineItem {
    let is_searched = !name.contains('/') && name.to_ascii_lowercase().ends_with(".lib");
    if is_searched {
        LineItem::Library(format!(":{name}"), mode)
    } else {
        LineItem::File(name.into(), mode)
    }
}
