//! The search behind `linkdoc who`.

use bstr::ByteSlice;

use super::scan::{scan, word_filter};
use super::{Finder, Rejected, SourceLine};
use crate::bazel::Place;
use crate::binary::{Binding, Role, Selection};
use crate::evidence::{Assumption, Assumptions};
use crate::label::Label;
use crate::source::{Entity, Linkage, Reach, Shape, words_to_find};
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
            && plain_types(&asked.parameters) == plain_types(&found.parameters)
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
                    && (asked.arguments.is_none()
                        || plain_types(&asked.arguments) == plain_types(&own.arguments))
            })
}

/// People leave out `const` and put spaces where they like.
fn plain_types(types: &Option<Vec<String>>) -> Option<String> {
    Some(
        canonical(&shorten(&types.as_ref()?.join(",")))
            .replace("const", "")
            .replace(' ', ""),
    )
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
    let (mut matches, mut stale) = in_objects(finder, query, uses);
    if !uses {
        let is_exact = is_mangled(&query.spelled) || query.name.special.is_some();
        if is_exact || query.name.parameters.is_some() || matches.is_empty() {
            add_candidates(finder, query, &mut matches);
        }
        if !is_exact && query.name.parameters.is_none() {
            add_written(finder, query, Reach::Workspace, &mut matches);
            if matches.is_empty() {
                add_written(finder, query, Reach::External, &mut matches);
            }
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

fn in_objects(finder: Finder<'_>, query: &Symbol, uses: bool) -> (Vec<Match>, Vec<Rejected>) {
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

/// The unbuilt definitions of exactly this symbol.
fn add_candidates(finder: Finder<'_>, query: &Symbol, matches: &mut Vec<Match>) {
    let candidates = finder.candidates(query);
    let mut found = Vec::new();
    for provider in candidates
        .providers
        .into_iter()
        .filter(|provider| !provider.is_built())
    {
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
    matches.extend(found);
}

/// Every unbuilt definition with this name, or in this class.
fn add_written(finder: Finder<'_>, query: &Symbol, reach: Reach, matches: &mut Vec<Match>) {
    for outline in finder
        .index
        .sources
        .search(reach, &[words_to_find(&query.name)])
        .concat()
    {
        if !outline.file.kind().is_translated() {
            continue;
        }
        for entity in outline
            .entities
            .iter()
            .filter(|entity| is_answer(entity, query))
        {
            let source = Some(SourceLine::of(entity));
            let mut owners: Vec<_> = finder
                .owners_of(&outline.file)
                .into_iter()
                .map(|(owner, _)| Some(owner))
                .collect();
            if owners.is_empty() {
                owners.push(None);
            }
            for owner in owners {
                if !is_built(finder, matches, owner.as_ref())
                    && !matches
                        .iter()
                        .any(|found| found.source == source && found.target == owner)
                {
                    matches.push(Match::written(
                        owner,
                        Symbol::new(&entity.signature()),
                        source.clone(),
                    ));
                }
            }
        }
    }
}

fn is_answer(entity: &Entity, query: &Symbol) -> bool {
    let words = query.name.words();
    entity.is_definition
        && entity.linkage == Linkage::External
        && matches!(
            entity.shape,
            Shape::Function(_) | Shape::Variable { .. } | Shape::Plain
        )
        && (entity.is_named(&words)
            || entity.is_in(&words)
            || answers(query, &Name::parse(&entity.signature())))
}
