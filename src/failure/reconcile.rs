//! Sets a replay beside the linker's own message. The replay has exact names and no error limit, and the message has the last word.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::log::{LoggedSymbol, Message};
use super::{BadInput, Duplicate, Failure, Link, OptionFault, Remark, Undefined};
use crate::bazel::{Place, Workspace};
use crate::evidence::{Assumption, Assumptions, Warning};
use crate::link::{InputRole, Trouble};
use crate::symbol::{Name, Special, Symbol, identifiers, is_mangled};

/// How well a message fits a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// They have the same symbols, and the same to say of them.
    Exact,
    /// Nothing speaks against it.
    Plausible,
    /// The replay finds none of the message's symbols.
    OtherSymbols,
    /// None of the objects that the message names is on the line.
    OtherObjects { shares_symbols: bool },
}

pub fn agreement(link: &Link, message: &Message, workspace: &Workspace) -> Agreement {
    let replay = &link.replay;
    let undefined = replay.undefined.iter().map(|unresolved| &unresolved.name);
    let replayed: Vec<_> = undefined
        .chain(replay.duplicates.iter().map(|clash| &clash.name))
        .map(|name| Symbol::new(name))
        .collect();
    let undefined = message
        .symbols
        .iter()
        .filter(|symbol| !is_beyond_replay(symbol));
    let logged: Vec<_> = undefined
        .map(|symbol| &symbol.spelled)
        .chain(message.duplicates.iter().map(|(name, _)| name))
        .map(|name| Symbol::new(name))
        .collect();
    let pairing = Pairing::of(&replayed.iter().collect::<Vec<_>>(), &logged);
    let shares_symbols = pairing.is_replayed.contains(&true);

    let inputs = replay.inputs.iter().map(|input| &*input.file.path);
    let on_line: HashSet<&Path> = inputs
        .chain(
            replay
                .problems
                .iter()
                .filter_map(|problem| problem.path.as_deref()),
        )
        .collect();
    let mut named = message
        .places()
        .filter(|place| place.is_output())
        .peekable();
    if named.peek().is_some()
        && !named.any(|place| on_line.contains(&*workspace.locate(&place.path)))
    {
        Agreement::OtherObjects { shares_symbols }
    } else if !logged.is_empty()
        && !shares_symbols
        && replay.problems.is_empty()
        && !replay.lacks_system_libraries
    {
        Agreement::OtherSymbols
    } else if shares_symbols
        && message.duplicates.is_empty() == replay.duplicates.is_empty()
        && !pairing.is_replayed.contains(&false)
        && !pairing.is_logged.contains(&false)
    {
        Agreement::Exact
    } else {
        Agreement::Plausible
    }
}

/// The replay does not model the fault, or finds a library that a sandbox kept from the linker.
fn is_beyond_replay(symbol: &LoggedSymbol) -> bool {
    matches!(
        symbol.remark,
        Some(Remark::Backward(_) | Remark::Hidden(_) | Remark::Unfound(_))
    )
}

/// Which of the replay's symbols the message has, and the other way round.
struct Pairing {
    is_logged: Vec<bool>,
    is_replayed: Vec<bool>,
    respellings: Vec<(usize, usize)>,
}

/// What every demangler agrees on.
type RoughName<'a> = (Option<Special>, Vec<&'a str>, Option<usize>);

fn outline(name: &Name) -> RoughName<'_> {
    (
        name.special,
        name.words(),
        name.parameters.as_ref().map(Vec::len),
    )
}

impl Pairing {
    fn of(replayed: &[&Symbol], logged: &[Symbol]) -> Self {
        let in_log: HashSet<_> = logged.iter().map(|symbol| &symbol.name).collect();
        let in_replay: HashSet<_> = replayed.iter().map(|symbol| &symbol.name).collect();
        let mut is_logged: Vec<_> = replayed
            .iter()
            .map(|symbol| in_log.contains(&symbol.name))
            .collect();
        let mut is_replayed: Vec<_> = logged
            .iter()
            .map(|symbol| in_replay.contains(&symbol.name))
            .collect();
        let respellings = respellings(replayed, logged, &is_logged, &is_replayed);
        for &(own, said) in &respellings {
            (is_logged[own], is_replayed[said]) = (true, true);
        }
        // Demanglers differ over templates and lambdas, so what is left is matched by its outline.
        let mut left = HashMap::<_, Vec<_>>::default();
        for (index, symbol) in replayed
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_logged[*index])
        {
            left.entry(outline(&symbol.name)).or_default().push(index);
        }
        for (symbol, is_replayed) in logged.iter().zip(&mut is_replayed) {
            if *is_replayed {
                continue;
            }
            if symbol.name.has_lost_parameters() {
                for (other, is_logged) in replayed.iter().zip(&mut is_logged) {
                    if other.name.with_lost_parameters() == symbol.name {
                        (*is_logged, *is_replayed) = (true, true);
                    }
                }
            }
            for &index in left.get(&outline(&symbol.name)).into_iter().flatten() {
                if may_be_same(&symbol.name, &replayed[index].name) {
                    is_logged[index] = true;
                    *is_replayed = true;
                }
            }
        }
        Self {
            is_logged,
            is_replayed,
            respellings,
        }
    }
}

/// Templates that only the two demanglers spell differently, as positions in `replayed` and in `logged`.
///
/// Ours misreads packs, and cannot read some expressions. Each must have just one counterpart.
fn respellings(
    replayed: &[&Symbol],
    logged: &[Symbol],
    is_logged: &[bool],
    is_replayed: &[bool],
) -> Vec<(usize, usize)> {
    const MAX_DOUBTED: usize = 256;
    let doubted = replayed.iter().enumerate().filter(|(position, own)| {
        (own.spelled.contains("Dp") || is_mangled(&own.demangled)) && !is_logged[*position]
    });
    let mut pairs = Vec::new();
    for (position, own) in doubted.take(MAX_DOUBTED) {
        let words = identifiers(own.spelled.as_bytes());
        let may_be_it = |name: &Name| {
            if is_mangled(&own.demangled) {
                words.contains(&name.key_word().as_bytes())
            } else {
                (&own.name.scope, &own.name.leaf) == (&name.scope, &name.leaf)
            }
        };
        let mut said = logged
            .iter()
            .enumerate()
            .filter(|(other, Symbol { name, .. })| {
                name.leaf.arguments.is_some() && may_be_it(name) && !is_replayed[*other]
            });
        if let (Some((other, _)), None) = (said.next(), said.next()) {
            pairs.push((position, other));
        }
    }
    let is_sole =
        |(_, said): &(usize, usize)| pairs.iter().filter(|(_, other)| other == said).count() == 1;
    pairs.iter().copied().filter(is_sole).collect()
}

/// Two names of one outline. Every demangler spells a plain type alike, so `f(int)` is not `f(long)`.
fn may_be_same(a: &Name, b: &Name) -> bool {
    let is_plain = |text: &String| !text.contains(['<', '(', '{', '[', ':']);
    let mut pairs = a
        .parameters
        .iter()
        .flatten()
        .zip(b.parameters.iter().flatten());
    a.is_template()
        || (a.qualifiers == b.qualifiers
            && pairs.all(|(a, b)| a == b || !is_plain(a) || !is_plain(b)))
}

/// `failure` holds what the replay found, if there was one.
pub fn take_message(failure: &mut Failure, message: Message) {
    failure.linker = message.linker.or(failure.linker);
    failure.is_cross_linked = message.is_cross_linked;
    if message.is_overfull {
        failure.warnings.push(Warning::OmittedComplaints);
    }
    if !message.has_complaints() {
        return take_unknown_lines(failure, message);
    }
    if let Some(line) = message.unknown_error() {
        failure.warnings.push(Warning::OtherComplaint(line.clone()));
    }
    if message.hit_error_limit && failure.link.is_none() {
        failure.warnings.push(Warning::ErrorLimit);
    }
    // A linker that was killed had not got to the end.
    let decides = message.is_complete() && message.killed.is_none();
    take_symbols(failure, message.symbols, decides);
    take_duplicates(failure, message.duplicates, decides);
    take_bad_inputs(failure, message.bad_inputs);
    if decides || !message.fixed_code.is_empty() {
        failure.fixed_code = message.fixed_code;
    }
    if decides || !message.bad_options.is_empty() {
        failure.bad_options = message.bad_options;
    }
    name_version_scripts(failure);
    failure.killed = message.killed;
}

/// A message that is not understood, perhaps for its language, still vouches for what it names and for nothing else.
fn take_unknown_lines(failure: &mut Failure, message: Message) {
    if message.unknown_lines.is_empty() {
        return;
    }
    let text = message.unknown_lines.join("\n");
    failure
        .undefined
        .retain(|undefined| is_quoted(&text, &undefined.symbol));
    failure
        .duplicates
        .retain(|duplicate| is_quoted(&text, &duplicate.symbol));
    failure.fixed_code.retain(|code| {
        code.relocation
            .as_ref()
            .is_some_and(|name| text.contains(name))
    });
    failure.bad_options.clear();
    for input in &mut failure.bad_inputs {
        let file = input
            .problem
            .name
            .rsplit('/')
            .next()
            .unwrap_or(&input.problem.name);
        input.said = message
            .unknown_lines
            .iter()
            .find(|line| line.contains(file))
            .cloned();
        match input.said {
            Some(_) => input.assumptions = Assumptions::default(),
            // A linker may well choke on a damaged file without naming it.
            None => input.is_denied = !matches!(input.problem.trouble, Trouble::Unreadable(_)),
        }
    }
    let is_explained = !failure.undefined.is_empty()
        || !failure.duplicates.is_empty()
        || !failure.fixed_code.is_empty()
        || failure.bad_inputs.iter().any(|input| input.said.is_some());
    if !is_explained {
        failure.unknown_lines = message.unknown_lines;
    } else if let Some(line) = message.unknown_error().or(message.unknown_lines.first())
        && failure.bad_inputs.iter().all(|input| input.said.is_none())
    {
        failure.warnings.push(Warning::OtherComplaint(line.clone()));
    }
}

/// Whether a text has the symbol's qualified name as a whole word, and not as part of a path.
fn is_quoted(text: &str, symbol: &Symbol) -> bool {
    let name = symbol.name.words().join("::");
    let is_inside = |letter: char| letter.is_alphanumeric() || "_/.-".contains(letter);
    text.match_indices(&name).any(|(start, _)| {
        !text[..start].ends_with(is_inside) && !text[start + name.len()..].starts_with(is_inside)
    })
}

fn take_symbols(failure: &mut Failure, said: Vec<LoggedSymbol>, decides: bool) {
    let logged: Vec<_> = said
        .iter()
        .map(|symbol| Symbol::new(&symbol.spelled))
        .collect();
    let replayed: Vec<_> = failure
        .undefined
        .iter()
        .map(|undefined| &undefined.symbol)
        .collect();
    let pairing = Pairing::of(&replayed, &logged);
    for (own, said) in pairing.respellings {
        let symbol = &mut failure.undefined[own].symbol;
        symbol.demangled.clone_from(&logged[said].demangled);
        symbol.name.clone_from(&logged[said].name);
    }
    let remarks: HashMap<_, _> = logged
        .iter()
        .zip(&said)
        .filter_map(|(symbol, said)| Some((&symbol.name, said.remark.as_ref()?)))
        .collect();
    for (undefined, is_logged) in failure.undefined.iter_mut().zip(pairing.is_logged) {
        undefined.is_logged = is_logged;
        if is_logged {
            undefined.remark = remarks.get(&undefined.symbol.name).copied().cloned();
            undefined.assumptions = Assumptions::default();
        } else if decides {
            tracing::debug!(
                "dropped {}: the linker's whole message lacks it",
                undefined.symbol.spelled
            );
        }
    }
    failure
        .undefined
        .retain(|undefined| undefined.is_logged || !decides);
    let assumptions = unreplayed(failure);
    let mut has_warned = false;
    for ((symbol, said), is_replayed) in logged.into_iter().zip(said).zip(pairing.is_replayed) {
        if is_replayed {
            continue;
        }
        let is_expected = is_beyond_replay(&said) && failure.link.is_some();
        if !has_warned
            && !is_expected
            && failure
                .replay()
                .is_some_and(|replay| replay.problems.is_empty())
        {
            failure
                .warnings
                .push(Warning::NotReproduced(symbol.short()));
            has_warned = true;
        }
        failure.undefined.push(Undefined {
            version: said.version,
            is_logged: true,
            is_on_line: is_expected && said.remark.as_ref().and_then(Remark::definer).is_some(),
            remark: said.remark,
            assumptions: if is_expected {
                Assumptions::default()
            } else {
                assumptions.clone()
            },
            ..Undefined::new(symbol, said.uses)
        });
    }
}

/// What a complaint takes for granted if only the message has it.
fn unreplayed(failure: &Failure) -> Assumptions {
    match failure.replay() {
        Some(replay) if replay.problems.is_empty() => Assumption::ChangedFiles.into(),
        _ => Assumption::LogOnly.into(),
    }
}

fn take_duplicates(failure: &mut Failure, said: Vec<(String, Vec<Place>)>, decides: bool) {
    let logged: Vec<_> = said.iter().map(|(name, _)| Symbol::new(name)).collect();
    let replayed: Vec<_> = failure
        .duplicates
        .iter()
        .map(|duplicate| &duplicate.symbol)
        .collect();
    let pairing = Pairing::of(&replayed, &logged);
    for (mut duplicate, is_logged) in std::mem::take(&mut failure.duplicates)
        .into_iter()
        .zip(pairing.is_logged)
    {
        if is_logged {
            duplicate.assumptions = Assumptions::default();
        }
        if is_logged || !decides {
            failure.duplicates.push(duplicate);
        }
    }
    let assumptions = unreplayed(failure);
    for ((symbol, (_, places)), is_replayed) in
        logged.into_iter().zip(said).zip(pairing.is_replayed)
    {
        if !is_replayed {
            failure.duplicates.push(Duplicate {
                symbol,
                places,
                assumptions: assumptions.clone(),
            });
        }
    }
}

fn take_bad_inputs(failure: &mut Failure, said: Vec<BadInput>) {
    // A linker that got as far as any other complaint had the inputs that it does not name.
    for input in &mut failure.bad_inputs {
        input.is_denied = true;
    }
    for mut logged in said {
        if let Some(known) = failure
            .bad_inputs
            .iter_mut()
            .find(|known| known.problem.name == logged.problem.name)
        {
            known.said = logged.said;
            known.is_denied = false;
            known.assumptions = Assumptions::default();
            continue;
        }
        if failure.link.is_some() && logged.problem.role == InputRole::Code {
            logged.assumptions.add(Assumption::ChangedFiles);
        }
        failure.bad_inputs.push(logged);
    }
}

/// A linker names the entry that it refuses, and not the script that holds it.
fn name_version_scripts(failure: &mut Failure) {
    let Some(link) = &failure.link else { return };
    for option in &mut failure.bad_options {
        if let OptionFault::UnknownExport {
            script: script @ None,
            name,
        } = &mut option.fault
        {
            let holder = link
                .replay
                .version_scripts
                .iter()
                .find(|(_, script)| script.raw_names.contains(name));
            *script = holder.map(|(path, _)| path.clone());
        }
    }
}
