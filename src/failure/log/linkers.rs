//! The complaints of GNU ld, gold, lld, mold, Apple's linkers, link.exe and the loaders.

use std::path::PathBuf;

use super::{Log, pattern};
use crate::bazel::Place;
use crate::failure::Use;

/// A path to an object or library, with its member if it has one.
const OBJECT: &str = r#"((?:[A-Za-z]:[/\\])?[^\s:`'">|\]]+?\.(?:o|obj|a|lo|lib|rlib|dylib|ifso|so(?:\.[0-9]+)*)(?:\[[0-9]+\])?(?:\([^()]+\.o(?:bj)?\))?)"#;
const SOURCE: &str =
    r"([^\s:()>|\]]+\.(?:c|cc|cpp|cxx|c\+\+|C|cu|m|mm|h|hh|hpp|hxx|inc|inl|tcc|S|s|rs))";

/// What the lines above say about the next one.
#[derive(Default)]
pub enum State {
    #[default]
    Idle,
    /// GNU ld has named an object and a function.
    InFunction(Use),
    /// lld or mold has named a symbol, and then perhaps the source of a reference.
    Undefined(Option<usize>, Use),
    /// Apple's linker is listing symbols, each with its references.
    AppleList(Option<usize>),
    Duplicate,
    /// dyld has named a symbol.
    Dyld(Option<usize>),
}

fn object_in(text: &str) -> Option<Place> {
    let found = pattern!(format!(r"{OBJECT}(?:$|[\s:(),;])")).captures(text)?;
    Some(Place::parse(
        &pattern!(r"\[[0-9]+\]").replace(&found[1], ""),
    ))
}

/// lld writes `member.o:(f) in archive lib.a`.
fn within_archive(object: Place, line: &str) -> Place {
    match line
        .split_once(" in archive ")
        .and_then(|(_, archive)| object_in(archive))
    {
        Some(archive) => Place {
            member: Some(object.path.to_string_lossy().into_owned()),
            ..archive
        },
        None => object,
    }
}

/// The object, source file and line that stand in front of a complaint.
fn location(text: &str) -> Use {
    let source = pattern!(format!(r"{SOURCE}(?::([0-9]+))?(?:$|[\s:)])"))
        .captures_iter(text)
        .last();
    let path = |path: &str| PathBuf::from(path.strip_prefix("/proc/self/cwd/").unwrap_or(path));
    Use {
        place: object_in(text),
        source: source.as_ref().map(|found| path(&found[1])),
        line: source.and_then(|found| found.get(2)?.as_str().parse().ok()),
        ..Use::default()
    }
}

fn quoted(text: &str) -> Option<&str> {
    Some(
        text.trim_start()
            .trim_start_matches("symbol ")
            .strip_prefix(['`', '\''])?
            .split_once('\'')?
            .0,
    )
}

/// Apple's tools print C names, and names that they do not demangle, with the format's underscore.
fn without_underscore(name: &str) -> &str {
    name.strip_prefix('_')
        .filter(|_| !name.contains(['(', ':']))
        .unwrap_or(name)
}

/// `"int __cdecl f(int)" (?f@@YAHH@Z)` or a C name.
fn msvc_name(text: &str) -> &str {
    let decorated = text
        .strip_prefix('"')
        .and_then(|rest| rest.split_once("\" ("))
        .and_then(|(_, rest)| rest.split(')').next());
    let name = decorated.unwrap_or_else(|| text.split(' ').next().unwrap_or(text));
    name.strip_prefix("__imp_").unwrap_or(name)
}

impl State {
    pub fn read(&mut self, log: &mut Log, line: &str) {
        let readers = [
            Self::read_loader,
            Self::read_msvc,
            Self::read_gnu,
            Self::read_lld,
            Self::read_apple,
            Self::read_duplicate,
            Self::read_fatal,
            Self::read_continuation,
        ];
        if readers
            .iter()
            .all(|reader| reader(self, log, line).is_none())
            && log.is_in_link
            && line.contains("error")
            && !line.contains("exit")
            && let Some(link) = log.links.last_mut()
        {
            link.other_error
                .get_or_insert_with(|| line.trim().to_owned());
        }
    }

    fn read_gnu(&mut self, log: &mut Log, line: &str) -> Option<()> {
        if let Some((before, after)) = line
            .split_once("n function")
            .filter(|(before, _)| before.ends_with(": i") || before.ends_with(": I"))
            && let Some(holder) = quoted(after)
        {
            *self = Self::InFunction(Use {
                place: object_in(before),
                holder: Some(holder.to_owned()),
                ..Use::default()
            });
            return line
                .contains("undefined reference")
                .then(|| self.read_gnu(log, after))
                .flatten()
                .or(Some(()));
        }
        let (before, after) = line
            .split_once("undefined reference to")
            .or(line.split_once("undefined references to"))
            .filter(|_| !line.contains("warning:"))?;
        let unquoted = || {
            after
                .trim()
                .trim_end_matches("[--no-allow-shlib-undefined]")
                .trim_end()
        };
        let mut used = location(
            before
                .split_once(":function ")
                .map_or(before, |(place, _)| place),
        );
        used.holder = pattern!(r":function (.+?)(?::\(\.[^()]+\))?: error")
            .captures(before)
            .map(|found| found[1].to_owned());
        if let Self::InFunction(above) = self
            && (used.place.is_none() || used.place == above.place)
        {
            used = Use {
                source: used.source,
                line: used.line,
                ..above.clone()
            };
        }
        let link = log.current(false);
        let symbol = link.symbol(quoted(after).unwrap_or_else(unquoted));
        link.add_use(symbol, used);
        Some(())
    }

    fn read_lld(&mut self, log: &mut Log, line: &str) -> Option<()> {
        let found = line.contains("undefined ").then(|| {
            pattern!(r"undefined (?:(?:hidden |protected )?symbol|reference(?: due to \S+)?): (.+)")
                .captures(line)
        })??;
        if line.contains("warning:") {
            *self = Self::Idle;
            return Some(());
        }
        // Older releases of mold put the object first.
        let (place, name) = found[1]
            .split_once(": ")
            .and_then(|(object, name)| Some((Some(object_in(object)?), name)))
            .unwrap_or((None, &found[1]));
        let name = name.trim_start_matches("__declspec(dllimport) ").trim();
        let link = log.current(false);
        let symbol = link.symbol(if line.contains("ld64") {
            without_underscore(name)
        } else {
            name
        });
        place.into_iter().for_each(|place| {
            link.add_use(
                symbol,
                Use {
                    place: Some(place),
                    ..Use::default()
                },
            )
        });
        *self = Self::Undefined(symbol, Use::default());
        Some(())
    }

    fn read_apple(&mut self, log: &mut Log, line: &str) -> Option<()> {
        let (name, _) = line.split_once(", referenced from:")?;
        let name = name.rsplit_once("  ").map_or(name, |(_, name)| name).trim();
        let name = name
            .strip_suffix('"')
            .and_then(|name| name.split_once('"'))
            .map_or(name, |(_, name)| name);
        *self = Self::AppleList(log.current(false).symbol(without_underscore(name)));
        Some(())
    }

    fn read_msvc(&mut self, log: &mut Log, line: &str) -> Option<()> {
        let (before, after) = line.split_once(" LNK")?;
        let (code, message) = after.split_once(':')?;
        // The message may be translated, so names are found by their shape and position.
        let names: Vec<_> = pattern!(r#""[^"]+" \([^)]+\)"#)
            .find_iter(message)
            .map(|found| msvc_name(found.as_str()))
            .collect();
        let after_words = |words: &str| message.split_once(words).map(|(_, rest)| msvc_name(rest));
        let last_word = || {
            message
                .split_whitespace()
                .next_back()
                .map(|word| msvc_name(word.trim_matches(['"', '.', '\''])))
        };
        match code.trim() {
            "2019" | "2001" => {
                let in_quotes = || message.split('"').nth(1).filter(|name| !name.contains(' '));
                let name = after_words("external symbol ")
                    .or_else(in_quotes)
                    .or(names.first().copied())
                    .or_else(last_word)?;
                let holder = after_words("in function ").or(names.get(1).copied());
                let link = log.current(false);
                let symbol = link.symbol(name);
                link.add_use(
                    symbol,
                    Use {
                        place: object_in(before),
                        holder: holder.map(str::to_owned),
                        ..Use::default()
                    },
                );
            }
            "2005" => log.current(false).duplicates.push((
                msvc_name(message.trim()).to_owned(),
                [object_in(message), object_in(before)]
                    .into_iter()
                    .flatten()
                    .collect(),
            )),
            "1181" | "1104" => log
                .current(false)
                .missing_inputs
                .push(last_word()?.to_owned()),
            _ => return None,
        }
        Some(())
    }

    fn read_duplicate(&mut self, log: &mut Log, line: &str) -> Option<()> {
        let (name, mut places) =
            if let Some((before, after)) = line.split_once("multiple definition of") {
                let above = if let Self::InFunction(above) = self {
                    above.place.clone()
                } else {
                    None
                };
                (
                    quoted(after)?,
                    Vec::from_iter(
                        after
                            .split_once("; ")
                            .and_then(|(_, first)| object_in(first))
                            .into_iter()
                            .chain(object_in(before).or(above)),
                    ),
                )
            } else {
                let (_, after) = line.split_once("duplicate symbol").filter(|(_, after)| {
                    after.starts_with([':', ' ']) && !after.contains("for architecture")
                })?;
                let fields: Vec<_> = after.trim_start_matches(':').trim().split(": ").collect();
                let name = quoted(after).or(fields.last().copied())?;
                (
                    if quoted(after).is_some() || line.contains("ld64") {
                        without_underscore(name)
                    } else {
                        name
                    },
                    fields
                        .iter()
                        .rev()
                        .skip(1)
                        .filter_map(|field| object_in(field))
                        .collect(),
                )
            };
        places.dedup();
        let duplicates = &mut log.current(false).duplicates;
        duplicates.truncate(super::MAX_SYMBOLS);
        duplicates.push((name.to_owned(), places));
        *self = Self::Duplicate;
        Some(())
    }

    fn read_fatal(&mut self, log: &mut Log, line: &str) -> Option<()> {
        if line.contains("too many errors emitted") && log.is_in_link {
            log.current(false).is_cut_short = true;
        } else if line.contains("ld terminated with signal 9")
            || (log.is_in_link
                && [
                    "unable to execute command: Killed",
                    "memory exhausted",
                    "out of memory",
                    "std::bad_alloc",
                ]
                .iter()
                .any(|words| line.contains(words)))
        {
            log.current(false).killed = Some(line.trim().to_owned());
        } else if line.contains("find")
            || line.contains("found")
            || line.contains("open")
            || line.contains("such file")
        {
            let library = pattern!(r"(?:cannot find|unable to find library|library not found for) -l([^\s]+?):?(?:\s|$)|library not found: (\S+)|library '([^']+)' not found").captures(line);
            let framework = || {
                pattern!(r"framework (?:not found (?:for -framework )?(\S+)|'([^']+)' not found)")
                    .captures(line)
            };
            let file = || {
                pattern!(format!(r"(?:cannot find|cannot open|could not open|no such file or directory:) '?{OBJECT}"))
                    .captures(line)
                    .filter(|_| log.is_in_link)
            };
            let (prefix, found) = library
                .map(|found| ("-l", found))
                .or_else(|| Some(("-framework ", framework()?)))
                .or_else(|| Some(("", file()?)))?;
            let name = format!(
                "{prefix}{}",
                found.iter().skip(1).flatten().next()?.as_str()
            );
            let missing = &mut log.current(false).missing_inputs;
            missing.extend(
                (!missing.contains(&name) && missing.len() < super::MAX_USES).then_some(name),
            );
        } else {
            return None;
        }
        Some(())
    }

    fn read_loader(&mut self, log: &mut Log, line: &str) -> Option<()> {
        if let Some((before, _)) = line
            .split_once(": cannot open shared object file")
            .filter(|_| line.contains("error while loading") || line.contains("Error: "))
        {
            let name = before.rsplit(' ').next()?.to_owned();
            log.current(true).missing_inputs.splice(.., [name]);
            return Some(());
        }
        let is_linker = line.contains("error: undefined")
            || line.contains("mold:")
            || line.contains("warning:");
        let (file, name, version) = if line.contains(": undefined symbol: ") && !is_linker {
            let found =
                pattern!(r"([^\s:'\x22(]+): undefined symbol: ([^\s,'\x22)]+)(?:, version (\S+))?")
                    .captures(line)?;
            (found.get(1), found.get(2)?.as_str(), found.get(3))
        } else if line.contains("not defined in file") {
            let found =
                pattern!(r"([^\s:]+): symbol ([^\s,]+),? version (\S+) not defined in file")
                    .captures(line)?;
            (found.get(1), found.get(2)?.as_str(), found.get(3))
        } else if line.contains("Error relocating") {
            let found =
                pattern!(r"Error relocating (\S+): (\S+): symbol not found").captures(line)?;
            (found.get(1), found.get(2)?.as_str(), None)
        } else if line.contains("ymbol not found") {
            let found = pattern!(
                r"(?:dlopen\(([^,]+),.*)?(?:Symbol not found: |symbol not found in flat namespace .)_([0-9A-Za-z_$.]+)"
            )
            .captures(line)?;
            (found.get(1), found.get(2)?.as_str(), None)
        } else {
            return None;
        };
        let link = log.current(true);
        let symbol = link.symbol(&version.map_or(name.to_owned(), |version| {
            format!("{name}@{}", version.as_str())
        }));
        file.into_iter().for_each(|file| {
            link.add_use(
                symbol,
                Use {
                    place: Some(Place::parse(file.as_str())),
                    ..Use::default()
                },
            )
        });
        *self = Self::Dyld(symbol);
        Some(())
    }

    fn read_continuation(&mut self, log: &mut Log, line: &str) -> Option<()> {
        let link = log.links.last_mut().filter(|_| log.is_in_link)?;
        match self {
            Self::Undefined(..)
                if line.contains("did you mean") || line.contains("defined in:") =>
            {
                *self = Self::Idle
            }
            Self::Undefined(symbol, above) => {
                let text = line.split(" in archive ").next()?;
                let (place, holder) = text
                    .split_once(":(")
                    .map_or((text, None), |(place, holder)| {
                        (place, holder.trim_end().strip_suffix(')'))
                    });
                let used = location(place);
                if used.place.is_none() && line.contains("referenced by") {
                    *above = used;
                    return Some(());
                }
                if !line.contains(">>>") && !line.contains("referenced by") && holder.is_none() {
                    return None;
                }
                let place = within_archive(used.place?, line);
                let holder = holder
                    .filter(|holder| !holder.starts_with('.'))
                    .map(|holder| {
                        holder
                            .trim_start_matches("symbol ")
                            .split("+0x")
                            .next()
                            .unwrap_or(holder)
                            .to_owned()
                    });
                link.add_use(
                    *symbol,
                    Use {
                        place: Some(place),
                        holder,
                        ..std::mem::take(above)
                    },
                );
            }
            Self::AppleList(symbol) => {
                let (holder, place) = line.rsplit_once(" in ")?;
                let holder = without_underscore(holder.rsplit("  ").next()?.trim()).to_owned();
                link.add_use(
                    *symbol,
                    Use {
                        place: Some(object_in(place)?),
                        holder: Some(holder),
                        ..Use::default()
                    },
                );
            }
            Self::Duplicate if !line.contains("error") => {
                let places = &mut link.duplicates.last_mut()?.1;
                places.truncate(super::MAX_USES);
                places.push(within_archive(object_in(line)?, line));
            }
            Self::Dyld(symbol) => {
                let file = line
                    .split_once("Referenced from:")?
                    .1
                    .split_whitespace()
                    .next_back()?;
                link.add_use(
                    *symbol,
                    Use {
                        place: Some(Place::parse(file)),
                        ..Use::default()
                    },
                );
            }
            _ => return None,
        }
        Some(())
    }
}
