//! The search behind `linkdoc who`.

use std::sync::Arc;

use bstr::ByteSlice;

use super::scan::{Sightings, scan, word_filter};
use super::{Finder, Rejected, SourceLine};
use crate::bazel::Place;
use crate::binary::{Binding, Role, Selection};
use crate::evidence::{Assumption, Assumptions};
use crate::label::{Label, SourcePath};
use crate::source::{
    Entity, Linkage, Outline, Reach, Shape, is_built_in, with_plain_integers, words_to_find,
};
use crate::symbol::{Name, Part, ScopeKind, Symbol, canonical, identifiers, is_mangled, shorten};

#[derive(Clone, Debug)]
pub struct Match {
    pub target: Option<Label>,
    /// For a definition that was never compiled, the name as its source writes it.
    pub symbol: Symbol,
    pub object: Option<Place>,
    pub source: Option<SourceLine>,
    pub is_weak: bool,
}

impl Match {
    fn written(target: Option<Label>, symbol: Symbol, source: Option<SourceLine>) -> Self {
        Self {
            target,
            symbol,
            object: None,
            source,
            is_weak: false,
        }
    }

    pub fn assumptions(&self) -> Assumptions {
        match self.object {
            Some(_) => Assumptions::default(),
            None => Assumption::SourceText(self.target.clone()).into(),
        }
    }
}

/// Whether `found` is what was asked for, or a member of the class that was. A query may leave out outer
/// scopes, inline namespaces, template arguments and parameters.
fn answers(query: &Symbol, found: &Name) -> bool {
    let asked = &query.name;
    if asked.special.is_some() && asked.special != found.special {
        return false;
    }
    let words = asked.words();
    let mut parts: Vec<_> = found.scope.iter().collect();
    parts.retain(|part| {
        words.contains(&part.word.as_str())
            || ScopeKind::by_spelling(&part.word) != ScopeKind::Release
    });
    parts.push(&found.leaf);
    if asked.parameters.is_some() {
        return ends_with(&parts, asked)
            && are_alike(&asked.parameters, &found.parameters)
            && (asked.qualifiers.is_empty() || asked.qualifiers == found.qualifiers);
    }
    ends_with(&parts, asked)
        || (asked.special.is_none() && ends_with(&parts[..parts.len() - 1], asked))
}

fn ends_with(parts: &[&Part], asked: &Name) -> bool {
    parts.len() > asked.scope.len()
        && asked
            .parts()
            .rev()
            .zip(parts.iter().rev())
            .all(|(asked, own)| {
                asked.word == own.word
                    && (asked.arguments.is_none() || are_alike(&asked.arguments, &own.arguments))
            })
}

/// People leave out `const` and namespaces, and put spaces where they like.
fn plain_types(types: &Option<Vec<String>>) -> Option<Vec<String>> {
    let text = canonical(&shorten(&with_plain_integers(&types.as_ref()?.join(","))))
        .replace("const", "")
        .replace(' ', "");
    Some(
        text.split_inclusive(['<', '>', ',', '('])
            .map(str::to_owned)
            .collect(),
    )
}

/// Whether two lists of types are the same, but for outer scopes that either leaves out.
fn are_alike(a: &Option<Vec<String>>, b: &Option<Vec<String>>) -> bool {
    let (Some(a), Some(b)) = (plain_types(a), plain_types(b)) else {
        return a == b;
    };
    let is_tail = |long: &String, short: &String| {
        long.strip_suffix(short)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
    };
    a.len() == b.len()
        && a.iter()
            .zip(&b)
            .all(|(a, b)| is_tail(a, b) || is_tail(b, a))
}

/// Whether a table's name answers the query. `word` is one that it has to hold, or empty.
fn is_wanted(name: &[u8], query: &Symbol, word: &str) -> bool {
    if is_mangled(&query.spelled) {
        return name == word.as_bytes();
    }
    (word.is_empty() || (name.contains_str(word) && identifiers(name).contains(&word.as_bytes())))
        && answers(query, &Symbol::new(&name.to_str_lossy()).name)
}

/// Definitions of a name, or with `uses`, references to it. Also the stale objects that were left out.
pub fn lookup(finder: Finder<'_>, query: &Symbol, uses: bool) -> (Vec<Match>, Vec<Rejected>) {
    let sightings = in_objects(finder, query, uses);
    let place_all = || with_owners(finder, sightings, uses);
    let (mut matches, mut stale) = if uses {
        place_all()
    } else {
        finder.index.sources.read_during(place_all)
    };
    if !uses {
        let is_exact = is_mangled(&query.spelled) || query.name.special.is_some();
        let resolved = with_resolved_integers(query);
        if is_exact || query.name.parameters.is_some() || matches.is_empty() {
            add_candidates(finder, query, resolved.as_ref(), &mut matches);
        }
        // A query with parameters that has found its definition is not short of an outer scope.
        if !is_exact && (query.name.parameters.is_none() || matches.is_empty()) {
            add_written(finder, query, Reach::Workspace, &mut matches);
        } else if resolved.is_some() && !is_exact {
            add_respelled(finder, query, &mut matches);
        }
        if matches.iter().all(|found| found.is_weak) {
            add_header_code(finder, query, Reach::Workspace, &mut matches);
        }
        if matches.is_empty() && !is_exact {
            add_written(finder, query, Reach::External, &mut matches);
        }
        if matches.is_empty() {
            add_header_code(finder, query, Reach::External, &mut matches);
        }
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

fn in_objects(finder: Finder<'_>, query: &Symbol, uses: bool) -> Sightings {
    let workspace = finder.targets.workspace;
    let word = if is_mangled(&query.spelled) {
        query.spelled.as_str()
    } else if query.name.is_operator() && query.name.scope.is_empty() {
        ""
    } else {
        query.name.key_word()
    };
    let filter = word_filter([word], 1);
    let selection = Selection {
        locals: false,
        words: filter.as_ref(),
    };
    let mut sightings = scan(workspace, finder.index.files(), selection, |found| {
        let is_answer = (found.role == Role::Undefined) == uses
            && found.binding != Binding::Local
            && is_wanted(found.name, query, word);
        if is_answer { Some(0) } else { None }
    });
    sightings.sort_by_key(|(_, sighting)| (sighting.is_shared, sighting.file.member.is_some()));
    sightings
}

fn with_owners(
    finder: Finder<'_>,
    sightings: Sightings,
    uses: bool,
) -> (Vec<Match>, Vec<Rejected>) {
    let workspace = finder.targets.workspace;
    let (mut matches, mut stale) = (Vec::new(), Vec::new());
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
            matches.push(Match {
                target,
                object: Some(workspace.place(&sighting.file)),
                source,
                is_weak: !uses && sighting.binding == Binding::Weak,
                symbol: sighting.symbol,
            });
        }
    }
    (matches, stale)
}

fn is_built(finder: Finder<'_>, matches: &[Match], owner: Option<&Label>) -> bool {
    let Some(owner) = owner else { return false };
    let mut built = matches
        .iter()
        .filter(|found| found.object.is_some())
        .flat_map(|found| &found.target);
    built.any(|target| finder.is_same_target(target, owner))
}

/// The query in a symbol's types, if it has an alias such as `int32_t`. The index still knows it by its spelling.
fn with_resolved_integers(query: &Symbol) -> Option<Symbol> {
    // A mangled name has its own system's types, whatever a demangler calls them.
    if is_mangled(&query.spelled) {
        return None;
    }
    let demangled = with_plain_integers(&query.demangled);
    let name = Name::parse(&demangled);
    (name != query.name && name.words() == query.name.words()).then(|| Symbol {
        spelled: query.spelled.clone(),
        demangled,
        name,
    })
}

/// Whether a source takes an integer that is the wanted one only on other systems, as `size_t` may be `unsigned int`.
fn has_other_integer(finder: Finder<'_>, source: &SourceLine, wanted: &Symbol) -> bool {
    let integer = |text: &str| {
        let plain = with_plain_integers(text);
        let words = plain
            .split([' ', '*', '&', '['])
            .filter(|word| is_built_in(word));
        Vec::from_iter(words).join(" ")
    };
    let differs = |entity: &Entity| {
        let own = entity
            .function()
            .into_iter()
            .flat_map(|own| &own.parameters);
        own.zip(wanted.name.parameters.iter().flatten())
            .any(|(own, wanted)| own.is_standard_integer() && integer(&own.text) != integer(wanted))
    };
    let outline = finder.index.outline_about(&source.file, wanted);
    let mut there = Vec::from_iter(&outline.entities);
    there.retain(|entity| Some(entity.line) == source.line && entity.defines(wanted));
    !there.is_empty() && there.into_iter().all(differs)
}

/// The definitions that write an integer by its alias, which the search for a symbol holds in doubt.
fn add_respelled(finder: Finder<'_>, query: &Symbol, matches: &mut Vec<Match>) {
    for outline in outlines(finder, query, Reach::Workspace) {
        for entity in outline.functions() {
            if outline.file.kind().is_translated()
                && entity.is_named(&query.name.words())
                && entity
                    .function()
                    .is_some_and(|own| own.is_const == query.name.is_const())
                && is_answer(entity, query)
            {
                add_entity(finder, &outline.file, entity, matches);
            }
        }
    }
}

/// The unbuilt definitions of exactly this symbol.
fn add_candidates(
    finder: Finder<'_>,
    query: &Symbol,
    resolved: Option<&Symbol>,
    matches: &mut Vec<Match>,
) {
    let candidates = finder.candidates(resolved.unwrap_or(query));
    let mut found = Vec::new();
    // Beside a definition with the very types, one whose types may be aliases of them is another overload.
    let is_sure = candidates
        .providers
        .iter()
        .any(|provider| provider.doubts == 0)
        && !is_mangled(&query.spelled);
    for provider in candidates.providers.into_iter().filter(|provider| {
        !provider.is_built() && (provider.doubts == 0 || !is_sure || query.name.is_template())
    }) {
        found.push(Match::written(
            Some(provider.target),
            query.clone(),
            provider.source,
        ));
    }
    for (target, source) in candidates.twins {
        found.push(Match::written(Some(target), query.clone(), Some(source)));
    }
    for written in candidates.uncompiled {
        found.push(Match::written(
            written.owner,
            query.clone(),
            Some(SourceLine::of(written.entity)),
        ));
    }
    found.retain(|found| !is_built(finder, matches, found.target.as_ref()));
    if let Some(wanted) = resolved {
        let is_other = |source: &SourceLine| has_other_integer(finder, source, wanted);
        found.retain(|found| !found.source.as_ref().is_some_and(is_other));
    }
    matches.extend(found);
}

/// Every unbuilt definition with this name, or in this class.
fn add_written(finder: Finder<'_>, query: &Symbol, reach: Reach, matches: &mut Vec<Match>) {
    for outline in outlines(finder, query, reach) {
        for entity in outline
            .entities
            .iter()
            .filter(|_| outline.file.kind().is_translated())
        {
            if entity.linkage == Linkage::External && is_answer(entity, query) {
                add_entity(finder, &outline.file, entity, matches);
            }
        }
    }
}

/// A template or an inline function is in no object of its own target's, so its header is the answer.
fn add_header_code(finder: Finder<'_>, query: &Symbol, reach: Reach, matches: &mut Vec<Match>) {
    for outline in outlines(finder, query, reach) {
        for entity in outline
            .entities
            .iter()
            .filter(|_| !outline.file.is_compiled())
        {
            let is_shared = entity.linkage == Linkage::Inline
                || (entity.context.is_template && entity.linkage == Linkage::External);
            if is_shared && (entity.defines(query) || is_answer(entity, query)) {
                add_entity(finder, &outline.file, entity, matches);
            }
        }
    }
}

fn outlines(finder: Finder<'_>, query: &Symbol, reach: Reach) -> Vec<Arc<Outline>> {
    let sources = finder.index.sources;
    let hits = sources.find(reach, &[words_to_find(&query.name)]).concat();
    let telling = hits
        .iter()
        .filter(|hit| hit.promise.has_name || hit.promise.builds_on_word);
    sources.outlines(&Vec::from_iter(telling.map(|hit| &hit.file)), &[])
}

fn add_entity(finder: Finder<'_>, file: &SourcePath, entity: &Entity, matches: &mut Vec<Match>) {
    let source = Some(SourceLine::of(entity));
    let mut owners: Vec<_> = finder
        .owners_of(file)
        .into_iter()
        .map(|(owner, _)| Some(owner))
        .collect();
    if owners.is_empty() {
        owners.push(None);
    }
    for owner in owners {
        let is_known = matches
            .iter()
            .any(|found| found.source == source && found.target == owner);
        if !(is_known || (file.is_compiled() && is_built(finder, matches, owner.as_ref()))) {
            matches.push(Match::written(
                owner,
                Symbol::new(&entity.signature()),
                source.clone(),
            ));
        }
    }
}

fn is_answer(entity: &Entity, query: &Symbol) -> bool {
    let words = query.name.words();
    let is_named = || entity.is_named(&words) || entity.is_in(&words);
    entity.is_definition
        && matches!(
            entity.shape,
            Shape::Function(_) | Shape::Variable { .. } | Shape::Plain
        )
        && ((query.name.parameters.is_none() && query.name.special.is_none() && is_named())
            || answers(query, &Name::parse(&entity.signature())))
}
