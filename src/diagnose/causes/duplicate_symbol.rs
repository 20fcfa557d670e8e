//! Two strong definitions.

use std::collections::BTreeSet;

use crate::bazel::Place;
use crate::diagnose::case::Case;
use crate::diagnose::{Blamed, Cause, Finding, listing, words};
use crate::failure::Duplicate;
use crate::label::SourcePath;
use crate::providers::Provider;

pub fn explain(case: &Case<'_>) -> Vec<Finding> {
    let mut by_places = std::collections::BTreeMap::<_, Vec<_>>::new();
    for duplicate in &case.failure.duplicates {
        by_places
            .entry(&duplicate.places)
            .or_default()
            .push(duplicate);
    }
    let blame = |duplicate: &&Duplicate| Blamed {
        symbol: duplicate.symbol.clone(),
        name: case.failure.spell(&duplicate.symbol),
        uses: Vec::new(),
        defined_in: Some(listing(&duplicate.places, 4)),
    };
    by_places
        .into_values()
        .map(|duplicates| Finding {
            symbols: duplicates.iter().map(blame).collect(),
            ..finding(case, duplicates[0])
        })
        .collect()
}

fn finding(case: &Case<'_>, duplicate: &Duplicate) -> Finding {
    let provider = |place: &Place| {
        let target = case.owner_of(place)?;
        let source = case
            .finder
            .source_of(place, &target)
            .map(|file| (file, None));
        Some(Provider {
            object: Some(place.clone()),
            source,
            is_in_link: true,
            ..Provider::new(target, duplicate.certainty)
        })
    };
    let mut providers: Vec<_> = duplicate.places.iter().filter_map(provider).collect();
    let sources: Vec<SourcePath> = providers
        .iter()
        .filter_map(|provider| Some(provider.source.clone()?.0))
        .collect();
    providers.dedup_by_key(|provider| provider.target.clone());
    let names: BTreeSet<_> = duplicate
        .places
        .iter()
        .map(|place| {
            case.owner_of(place)
                .map_or(place.to_string(), |owner| owner.to_string())
        })
        .collect();
    let who = listing(&names, 3);
    let in_header = || {
        let outlines = case
            .finder
            .index
            .sources
            .included_by(sources.first()?)
            .into_iter()
            .filter(|file| !file.is_compiled())
            .map(|file| case.finder.index.sources.outline(&file));
        outlines.into_iter().find_map(|outline| {
            Some(
                outline
                    .entities
                    .iter()
                    .find(|entity| entity.is_definition && entity.fits_exactly(&duplicate.symbol))?
                    .location(),
            )
        })
    };
    let (headline, advice) = match (&sources[..], &providers[..]) {
        ([first, second, ..], _) if first == second => (
            format!("{first} is compiled into {who}"),
            format!("keep {first} in one library, and let the other depend on it"),
        ),
        (_, [first, second, ..])
            if first.target.package.repository != second.target.package.repository
                && (first.target.name == second.target.name
                    || matches!(&sources[..], [a, b, ..] if a.path.file_name() == b.path.file_name())) =>
        {
            (
                format!("{who} are two copies of one library, from different repositories"),
                "use one repository under both names: one bazel_dep, an override, or repo_mapping in WORKSPACE"
                    .to_owned(),
            )
        }
        _ => match in_header() {
            Some(place) => (
                format!("a header gives its definition to {who}"),
                format!("make the definition at {place} inline, or move it to one source file"),
            ),
            None => (
                format!("{who} {} the same symbols", if names.len() == 1 { "defines twice" } else { "both define" }),
                "keep one definition, or make each static or give it a namespace of its own".to_owned(),
            ),
        },
    };
    let mut finding = Finding::new(Cause::DuplicateSymbol, duplicate.certainty, headline).note(
        "files",
        (!sources.is_empty()).then(|| listing(sources.iter().collect::<BTreeSet<_>>(), 4)),
    );
    for provider in providers.iter().take(4) {
        let path = case
            .failure
            .target
            .as_ref()
            .and_then(|target| case.targets.link_path(target, &provider.target));
        finding = finding.note(
            "path",
            path.filter(|path| !path.is_empty())
                .map(|path| words::path(&path)),
        );
    }
    Finding {
        site: providers
            .last()
            .and_then(|provider| case.site(&provider.target, "srcs")),
        ..finding
    }
    .providers(providers)
    .advice(advice)
}
