//! The search behind `linkdoc who`.

use bstr::ByteSlice;

use super::scan::{scan, word_filter};
use super::{Finder, Rejected};
use crate::bazel::Place;
use crate::binary::{Binding, Role, Selection, TableSymbol};
use crate::failure::Certainty;
use crate::label::{Label, SourcePath};
use crate::source::{Entity, Linkage, Reach, Shape, words_to_find};
use crate::symbol::{
    Name, Symbol, canonical, identifiers, is_mangled, is_version_namespace, shorten,
};

#[derive(Clone, Debug)]
pub struct Match {
    pub target: Option<Label>,
    /// For a definition that was never compiled, the name as its source writes it.
    pub symbol: Symbol,
    pub certainty: Certainty,
    pub object: Option<Place>,
    pub source: Option<(SourcePath, Option<usize>)>,
    pub is_weak: bool,
}

/// Whether `found` is what was asked for, or a member of the class that was. A query may leave out outer
/// scopes, inline namespaces, template arguments and parameters.
fn answers(query: &Symbol, found: &Name) -> bool {
    let asked = &query.name;
    let parts: Vec<_> = found
        .parts()
        .filter(|part| {
            !is_version_namespace(&part.word)
                || asked.words().contains(&part.word.as_str())
                || part.word.starts_with(char::is_uppercase)
                || std::ptr::eq(*part, &found.leaf)
        })
        .collect();
    let short = |types: &Option<Vec<String>>| {
        types.as_ref().map(|types| {
            canonical(&shorten(&types.join(",")))
                .replace("const", "")
                .replace(' ', "")
        })
    };
    let ends_at = |end: usize| {
        let own = parts[..end].iter().rev();
        end > asked.scope.len()
            && asked.parts().rev().zip(own).all(|(asked, own)| {
                asked.word == own.word
                    && (asked.arguments.is_none()
                        || short(&asked.arguments) == short(&own.arguments))
            })
    };
    if asked.special.is_some() && asked.special != found.special {
        return false;
    }
    match asked.parameters {
        Some(_) => {
            ends_at(parts.len())
                && short(&asked.parameters) == short(&found.parameters)
                && (asked.qualifiers.is_empty() || asked.qualifiers == found.qualifiers)
        }
        None => ends_at(parts.len()) || (asked.special.is_none() && ends_at(parts.len() - 1)),
    }
}

/// Definitions of a name, or with `uses`, references to it. Also the stale objects that were left out.
pub fn lookup(finder: Finder<'_>, query: &Symbol, uses: bool) -> (Vec<Match>, Vec<Rejected>) {
    let is_exact = is_mangled(&query.spelled);
    let is_wordless = query.name.is_operator() && query.name.scope.is_empty();
    let word = if is_exact {
        query.spelled.as_str()
    } else if is_wordless {
        ""
    } else {
        query.name.key_word()
    };
    let filter = word_filter([word], false);
    let pick = |found: &TableSymbol<'_>| {
        let is_wanted = || match () {
            () if is_exact => found.name == word.as_bytes(),
            () => {
                (is_wordless
                    || found.name.contains_str(word)
                        && identifiers(found.name).contains(&word.as_bytes()))
                    && answers(query, &Symbol::new(&found.name.to_str_lossy()).name)
            }
        };
        ((found.role == Role::Undefined) == uses && found.binding != Binding::Local && is_wanted())
            .then_some(0)
    };
    let mut sightings = scan(
        finder.index.files(),
        Selection {
            locals: false,
            words: filter.as_ref(),
        },
        pick,
    );
    sightings.sort_by_key(|(_, sighting)| (sighting.is_shared, sighting.file.member.is_some()));
    let (mut matches, mut stale) = (Vec::<Match>::new(), Vec::new());
    let mut seen = foldhash::HashSet::default();
    for (_, sighting) in sightings {
        let (target, source) = match finder.provider_of(&sighting) {
            Some(Ok(provider)) => (Some(provider.target), provider.source),
            Some(Err(rejected)) => {
                stale.push(rejected);
                continue;
            }
            None => (None, None),
        };
        if seen.insert((target.clone(), sighting.symbol.spelled.clone())) {
            let object = Some(finder.targets.workspace.place(&sighting.file));
            matches.push(Match {
                target,
                symbol: sighting.symbol,
                certainty: Certainty::Proven,
                object,
                source,
                is_weak: !uses && sighting.binding == Binding::Weak,
            });
        }
    }
    if !uses {
        add_written(finder, query, &mut matches);
    }
    matches.sort_by(|a, b| {
        (a.target.is_none(), &a.target, &a.symbol.demangled).cmp(&(
            b.target.is_none(),
            &b.target,
            &b.symbol.demangled,
        ))
    });
    stale.retain(|stale| {
        matches
            .iter()
            .all(|found| found.target.as_ref() != Some(&stale.target))
    });
    stale.sort_by(|a, b| a.target.cmp(&b.target));
    stale.dedup_by_key(|stale| stale.target.clone());
    (matches, stale)
}

fn add_written(finder: Finder<'_>, query: &Symbol, matches: &mut Vec<Match>) {
    let is_built = |matches: &[Match], owner: &Label| {
        matches.iter().any(|found| {
            found.object.is_some()
                && found.target.as_ref().is_some_and(|target| {
                    target == owner || finder.targets.call_label(target) == *owner
                })
        })
    };
    if is_mangled(&query.spelled)
        || query.name.special.is_some()
        || query.name.parameters.is_some()
        || matches.is_empty()
    {
        let candidates = finder.candidates(query);
        let unbuilt = candidates
            .providers
            .into_iter()
            .filter(|provider| provider.object.is_none())
            .map(|provider| (Some(provider.target), provider.source));
        let unowned = candidates.uncompiled.iter().map(|written| {
            (
                written.owner.clone(),
                Some((written.entity.file.clone(), Some(written.entity.line))),
            )
        });
        let new: Vec<_> = unbuilt
            .chain(unowned)
            .filter(|(target, _)| {
                target
                    .as_ref()
                    .is_none_or(|target| !is_built(matches, target))
            })
            .collect();
        matches.extend(new.into_iter().map(|(target, source)| Match {
            target,
            symbol: query.clone(),
            certainty: Certainty::Likely,
            object: None,
            source,
            is_weak: false,
        }));
        if is_mangled(&query.spelled) || query.name.special.is_some() {
            return;
        }
    }
    let is_answer = |entity: &&Entity| {
        let is_emitted = entity.is_definition
            && entity.linkage == Linkage::External
            && matches!(
                entity.shape,
                Shape::Function(_) | Shape::Variable { .. } | Shape::Plain
            );
        let words = query.name.words();
        is_emitted
            && query.name.parameters.is_none()
            && (entity.is_named(&words)
                || entity.is_in(&words)
                || answers(query, &Name::parse(&entity.signature())))
    };
    for reach in [Reach::Workspace, Reach::External] {
        let outlines = finder
            .index
            .sources
            .search(reach, &[words_to_find(&query.name)])
            .concat();
        for outline in outlines
            .iter()
            .filter(|outline| outline.file.is_compiled() || outline.file.extension() == "rs")
        {
            for entity in outline.entities.iter().filter(is_answer) {
                let source = Some((entity.file.clone(), Some(entity.line)));
                let owners = finder.owners_of(&outline.file);
                let owners = if owners.is_empty() {
                    vec![None]
                } else {
                    owners.into_iter().map(|(owner, _)| Some(owner)).collect()
                };
                let is_new = |owner: &Option<Label>| {
                    owner.as_ref().is_none_or(|owner| !is_built(matches, owner))
                        && !matches
                            .iter()
                            .any(|found| found.source == source && found.target == *owner)
                };
                let new: Vec<_> = owners.into_iter().filter(is_new).collect();
                matches.extend(new.into_iter().map(|target| Match {
                    target,
                    symbol: Symbol::new(&entity.signature()),
                    certainty: Certainty::Likely,
                    object: None,
                    source: source.clone(),
                    is_weak: false,
                }));
            }
        }
        if !matches.is_empty() {
            break;
        }
    }
}
