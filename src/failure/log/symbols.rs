//! Undefined and duplicate symbols, as GNU ld, gold, lld, mold, Apple's linkers and link.exe report them.

use super::places::{location, object_in, quoted, within_archive, without_underscore};
use super::{LogParser, pattern};
use crate::bazel::Place;
use crate::binary::Machine;
use crate::failure::Use;
use crate::link::Linker;

/// What the lines above say about the next one.
#[derive(Default)]
pub enum Above {
    #[default]
    Nothing,
    /// GNU ld has named an object and a function.
    InFunction(Use),
    /// lld or mold has named a symbol, and then perhaps the source of a reference.
    Undefined(Option<usize>, Use),
    /// Apple's linker is listing symbols, each with its references.
    AppleList(Option<usize>),
    Duplicate,
    /// lld has refused a relocation, and has yet to name its object.
    FixedCode,
    /// dyld has named a symbol.
    Dyld(Option<usize>),
}

impl LogParser {
    pub(super) fn read_symbols(&mut self, line: &str) -> bool {
        let readers = [
            Self::read_msvc,
            Self::read_gnu,
            Self::read_lld,
            Self::read_apple,
            Self::read_duplicate,
        ];
        readers.iter().any(|reader| reader(self, line).is_some())
    }

    /// The first line that shows which linker wrote it settles that.
    pub(super) fn learn_linker(&mut self, line: &str) {
        self.has_cross_linker = self.has_cross_linker || is_from_cross_linker(line);
        let is_cross_linked = self.has_cross_linker;
        if let Some(link) = self.open_link() {
            link.message.is_cross_linked = is_cross_linked;
            link.message.linker = link.message.linker.or_else(|| author_of(line));
        }
    }

    fn read_gnu(&mut self, line: &str) -> Option<()> {
        if let Some((before, after)) = line.split_once("n function")
            && (before.ends_with(": i") || before.ends_with(": I"))
            && let Some(holder) =
                quoted(after).or(after.split_once("':").map(|(name, _)| name.trim()))
        {
            let holder = Some(holder.to_owned());
            self.above = Above::InFunction(Use {
                place: object_in(before),
                holder,
                ..Use::default()
            });
            // The next line may have been glued on.
            self.read_gnu_reference(after);
            return Some(());
        }
        self.read_gnu_reference(line)
    }

    fn read_gnu_reference(&mut self, line: &str) -> Option<()> {
        let (before, after) = line
            .split_once("undefined reference to")
            .or(line.split_once("undefined references to"))?;
        if before.contains("warning: ") {
            return None;
        }
        let mut used = location(
            before
                .split_once(":function ")
                .map_or(before, |(place, _)| place),
        );
        let holder = pattern!(r":function (.+?)(?::\(\.[^()]+\))?: error").captures(before);
        used.holder = holder.map(|found| found[1].to_owned());
        if let Above::InFunction(above) = &self.above
            && (used.place.is_none() || used.place == above.place)
        {
            used = Use {
                source: used.source,
                line: used.line,
                ..above.clone()
            };
        }
        let unquoted = after
            .trim()
            .trim_end_matches("[--no-allow-shlib-undefined]")
            .trim_end();
        // Markdown takes the backtick, and leaves the apostrophe.
        let unquoted = unquoted.split('\'').next().unwrap_or(unquoted);
        let remark = used
            .place
            .as_ref()
            .and_then(|place| self.unfound_needs(place));
        let message = self.message();
        let symbol = message.symbol(quoted(after).unwrap_or(unquoted));
        if let Some(remark) = remark {
            message.remark(symbol, remark);
        }
        message.add_use(symbol, used);
        Some(())
    }

    fn read_lld(&mut self, line: &str) -> Option<()> {
        if !line.contains("undefined ") {
            return None;
        }
        let found = pattern!(
            r"undefined (?:(?:hidden |protected )?symbol|reference(?: due to \S+)?): (.+)"
        )
        .captures(line)?;
        if line.contains("warning: ") {
            self.above = Above::Nothing;
            return Some(());
        }
        // Older releases of mold put the object first.
        let (place, name) = match found[1]
            .split_once(": ")
            .map(|(object, name)| (object_in(object), name))
        {
            Some((Some(place), name)) => (Some(place), name),
            // wasm-ld puts it before the complaint.
            _ => (
                line.split_once(": undefined symbol")
                    .and_then(|(before, _)| object_in(before)),
                &found[1],
            ),
        };
        // Emscripten and `ldd -r` go on after the name.
        let name = name.split('\t').next().unwrap_or(name);
        let name = name.split(" (referenced by ").next().unwrap_or(name);
        let name = name.trim_start_matches("__declspec(dllimport) ").trim();
        let message = self.message();
        let symbol = message.symbol(if line.contains("ld64") {
            without_underscore(name)
        } else {
            name
        });
        if let Some(place) = place {
            message.add_use(symbol, Use::somewhere_in(place));
        }
        self.above = Above::Undefined(symbol, Use::default());
        Some(())
    }

    fn read_apple(&mut self, line: &str) -> Option<()> {
        let (name, _) = line.split_once(", referenced from:")?;
        let name = name.rsplit_once("  ").map_or(name, |(_, name)| name).trim();
        let in_quotes = name.strip_suffix('"').and_then(|name| name.split_once('"'));
        let name = in_quotes.map_or(name, |(_, name)| name);
        self.above = Above::AppleList(self.message().symbol(without_underscore(name)));
        Some(())
    }

    /// The message may be translated, so names are found by their shape and position.
    fn read_msvc(&mut self, line: &str) -> Option<()> {
        let (before, after) = line.split_once(" LNK")?;
        let (code, text) = after.split_once(':')?;
        match code.trim() {
            "2019" | "2001" => {
                let decorated: Vec<_> = pattern!(r#""[^"]+" \([^)]+\)"#)
                    .find_iter(text)
                    .map(|found| msvc_name(found.as_str()))
                    .collect();
                let name = msvc_name_after("external symbol ", text)
                    .or(text.split('"').nth(1).filter(|name| !name.contains(' ')))
                    .or(decorated.first().copied())
                    .or(last_word(text))?;
                let holder = msvc_name_after("in function ", text).or(decorated.get(1).copied());
                let used = Use {
                    place: object_in(before),
                    holder: holder.map(str::to_owned),
                    ..Use::default()
                };
                let message = self.message();
                let symbol = message.symbol(name);
                message.add_use(symbol, used);
            }
            "2005" => {
                let places = [object_in(text), object_in(before)]
                    .into_iter()
                    .flatten()
                    .collect();
                self.message().add_duplicate(msvc_name(text.trim()), places);
            }
            _ => return None,
        }
        Some(())
    }

    fn read_duplicate(&mut self, line: &str) -> Option<()> {
        let mut places = Vec::new();
        let name = if let Some((before, after)) = line.split_once("multiple definition of") {
            places.extend(
                after
                    .split_once("; ")
                    .and_then(|(_, first)| object_in(first)),
            );
            match (object_in(before), &self.above) {
                (None, Above::InFunction(above)) => places.extend(above.place.clone()),
                (place, _) => places.extend(place),
            }
            quoted(after)?
        } else {
            let (_, after) = line.split_once("duplicate symbol")?;
            if !after.starts_with([':', ' ']) || after.contains("for architecture") {
                return None;
            }
            let fields: Vec<_> = after.trim_start_matches(':').trim().split(": ").collect();
            let (last, objects) = fields.split_last()?;
            places.extend(objects.iter().rev().filter_map(|field| object_in(field)));
            // Apple's older linkers do not quote the name.
            match quoted(after).or(last.strip_suffix(" in:")) {
                Some(name) => without_underscore(name),
                None if line.contains("ld64") => without_underscore(last),
                None => last,
            }
        };
        places.dedup();
        self.message().add_duplicate(name, places);
        self.above = Above::Duplicate;
        Some(())
    }

    /// A line that goes on with the complaint above.
    pub(super) fn read_continuation(&mut self, line: &str) -> bool {
        // Any other line, such as `...` or half a heading, may hide the start of another function.
        let is_about_function = line.contains(":(") || line.contains("warning: ");
        if matches!(self.above, Above::InFunction(_)) && !is_about_function {
            self.above = Above::Nothing;
        }
        self.continue_complaint(line).is_some() || (self.is_in_link && line.contains(">>>"))
    }

    fn continue_complaint(&mut self, line: &str) -> Option<()> {
        if !self.is_in_link {
            return None;
        }
        let message = &mut self.log.links.last_mut()?.message;
        match &mut self.above {
            Above::Undefined(..)
                if line.contains("did you mean") || line.contains("defined in:") =>
            {
                self.above = Above::Nothing;
            }
            Above::Undefined(symbol, above) => {
                let used = lld_reference(line)?;
                if used.place.is_none() {
                    *above = used;
                } else {
                    let above = std::mem::take(above);
                    message.add_use(
                        *symbol,
                        Use {
                            source: above.source,
                            line: above.line,
                            ..used
                        },
                    );
                }
            }
            Above::FixedCode if !line.contains("defined in") => {
                let used = lld_reference(line)?;
                let code = message.fixed_code.last_mut()?;
                code.source = code.source.take().or(used.source);
                code.place = code.place.take().or(used.place);
            }
            Above::AppleList(symbol) => {
                let (holder, place) = line.rsplit_once(" in ")?;
                let holder = without_underscore(holder.rsplit("  ").next()?.trim()).to_owned();
                message.add_use(
                    *symbol,
                    Use {
                        holder: Some(holder),
                        ..Use::somewhere_in(object_in(place)?)
                    },
                );
            }
            Above::Duplicate if !starts_message(line) => {
                message.add_duplicate_place(within_archive(object_in(line)?, line));
            }
            Above::Dyld(symbol) => {
                let file = line
                    .split_once("Referenced from:")?
                    .1
                    .split_whitespace()
                    .next_back()?;
                message.add_use(*symbol, Use::somewhere_in(Place::parse(file)));
            }
            _ => return None,
        }
        Some(())
    }
}

/// By marks that no path or signature has.
fn starts_message(line: &str) -> bool {
    pattern!(r"error: |warning: | LNK[0-9]|: skipping ").is_match(line)
}

/// One of lld's two lines about a reference: the source alone, or the object with the function.
fn lld_reference(line: &str) -> Option<Use> {
    let text = line.split(" in archive ").next()?;
    let (place, holder) = match text.split_once(":(") {
        Some((place, holder)) => (place, holder.trim_end().strip_suffix(')')),
        None => (text, None),
    };
    let mut used = location(place);
    let is_first = line.contains("referenced by");
    let Some(object) = used.place.take() else {
        return if is_first { Some(used) } else { None };
    };
    if !is_first && !line.contains(">>>") && holder.is_none() {
        return None;
    }
    let mut used = Use::somewhere_in(within_archive(object, line));
    if let Some(holder) = holder
        && !holder.starts_with('.')
    {
        used.holder = holder
            .trim_start_matches("symbol ")
            .split("+0x")
            .next()
            .map(str::to_owned);
    }
    Some(used)
}

/// `"int __cdecl f(int)" (?f@@YAHH@Z)` or a C name.
fn msvc_name(text: &str) -> &str {
    let name = match text
        .strip_prefix('"')
        .and_then(|rest| rest.split_once("\" ("))
    {
        Some((_, decorated)) => decorated.split(')').next(),
        None => text.split(' ').next(),
    };
    name.unwrap_or(text).trim_start_matches("__imp_")
}

fn msvc_name_after<'a>(words: &str, text: &'a str) -> Option<&'a str> {
    Some(msvc_name(text.split_once(words)?.1))
}

pub fn last_word(text: &str) -> Option<&str> {
    let word = text.split_whitespace().next_back()?;
    Some(msvc_name(word.trim_matches(['"', '.', '\''])))
}

pub fn author_of(line: &str) -> Option<Linker> {
    let signs = [
        ("ld64", Linker::Apple),
        (", referenced from:", Linker::Apple),
        ("lld-link", Linker::Msvc),
        (" LNK", Linker::Msvc),
        ("mold: ", Linker::Mold),
        ("lld: ", Linker::Lld),
        ("ld.lld-", Linker::Lld),
        ("ld.gold: ", Linker::Gold),
        ("ld.bfd:", Linker::Bfd),
        ("error: undefined symbol: ", Linker::Lld),
        ("error: undefined reference to '", Linker::Gold),
        (": undefined reference to `", Linker::Bfd),
        (": multiple definition of `", Linker::Bfd),
    ];
    let (_, linker) = signs.into_iter().find(|(sign, _)| line.contains(sign))?;
    Some(linker)
}

/// By a system that is only built for from elsewhere, or by another processor than this machine's.
fn is_from_cross_linker(line: &str) -> bool {
    const SYSTEMS: [&str; 7] = [
        "android",
        "androideabi",
        "avr",
        "eabi",
        "elf",
        "mingw32",
        "wasm",
    ];
    // Emscripten's driver reports some names itself.
    if line.starts_with("emcc: ") || line.starts_with("em++: ") || line.contains(" (referenced by ")
    {
        return true;
    }
    let Some(found) = pattern!(r"^(\S*[/-])ld(?:[.-]\w+)?: ").captures(line) else {
        return false;
    };
    // The name stands in the linker's own, or in the folder above its `bin`.
    let host = Machine::from_triple(std::env::consts::ARCH);
    let is_foreign_triple =
        |step: &str| step.contains("-linux-") && Machine::from_triple(step).clashes_with(host);
    found[1]
        .rsplit('/')
        .take(3)
        .flat_map(|step| step.split('-'))
        .any(|word| SYSTEMS.contains(&word))
        || found[1].split('/').any(is_foreign_triple)
}
