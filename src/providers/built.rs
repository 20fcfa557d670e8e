//! Providers that an object vouches for, unless the object is stale.

use std::collections::BTreeSet;

use super::{Candidates, Finder, Provider, Rejected, Rejection, Sighting, SourceLine};
use crate::bazel::{Existence, Kind, Place, Target, modified};
use crate::binary::Binding;
use crate::evidence::Assumption;
use crate::label::{Label, SourcePath};
use crate::source::{Linkage, Outline, recorded_inputs};
use crate::symbol::Symbol;

impl<'a> Finder<'a> {
    pub fn is_this_configuration(&self, place: &Place) -> bool {
        match (place.configuration(), self.configuration) {
            (Some(its), Some(ours)) => its == *ours,
            _ => true,
        }
    }

    /// The target that a sighting belongs to, if it still does. `None` if no target owns the file.
    pub fn provider_of(&self, sighting: &Sighting) -> Option<Result<Provider, Rejected>> {
        let place = self.targets.workspace.place(&sighting.file);
        let label = sighting
            .listed_by
            .clone()
            .or_else(|| self.presence.label_of(&place, self.targets))?;
        let is_in_link = self.presence.has_file(&sighting.file);
        let may_be_stale = !is_in_link && sighting.listed_by.is_none();
        // A genrule's archive is named like that of a library which never was.
        if may_be_stale
            && self.targets.get(&label).is_none()
            && self.targets.is_declared_output(&place)
        {
            return None;
        }
        let source = self.source_of(&place, &label);
        if may_be_stale && let Some(reason) = self.staleness(&place, &label, source.as_ref()) {
            return Some(Err(Rejected {
                target: label,
                reason,
            }));
        }
        let is_elsewhere = !is_in_link && !self.is_this_configuration(&place);
        let mut provider = Provider {
            source: source.map(SourceLine::somewhere_in),
            is_in_link,
            is_weak: sighting.binding == Binding::Weak,
            is_hidden: sighting.is_hidden,
            ..Provider::built(self.linkable(&label), place)
        };
        if is_elsewhere {
            provider
                .assumptions
                .add(Assumption::OtherConfiguration(provider.target.clone()));
        }
        if may_be_stale
            && let Some(source) = provider.file()
            && self.modified(source) > modified(&sighting.file.path)
        {
            provider
                .assumptions
                .add(Assumption::SourceText(Some(provider.target.clone())));
        }
        Some(Ok(provider))
    }

    /// The same, where a stale object is as good as none.
    pub fn current_provider_of(&self, sighting: &Sighting) -> Option<Provider> {
        self.provider_of(sighting)?.ok()
    }

    pub(super) fn add_built(
        &self,
        symbol: &Symbol,
        sightings: &[Sighting],
        found: &mut Candidates<'a>,
    ) {
        let mut providers = Vec::new();
        for sighting in sightings.iter().filter(|sighting| !sighting.needs_version) {
            match self.provider_of(sighting) {
                // The summary is of this very build, and the file may be of any.
                Some(Ok(provider))
                    if sighting.listed_by.is_none() && self.is_summarised(&provider.target) => {}
                Some(Ok(provider)) => providers.push((sighting, provider)),
                Some(Err(rejected)) => found.stale.push(rejected),
                None => {}
            }
        }
        // The `.o`, `.pic.o`, `.a` and `.so` of one target are one provider, shown by the most telling file.
        providers.sort_by_key(|(sighting, provider)| {
            (
                !provider.is_in_link,
                !provider.assumptions.is_empty(),
                sighting.is_shared,
                sighting.file.member.is_some(),
            )
        });
        for (sighting, provider) in providers {
            let target = &provider.target;
            let is_copy = sighting.is_shared || sighting.file.member.is_some();
            if found.providers.iter().any(|known| known.target == *target)
                || (is_copy && found.stale.iter().any(|stale| stale.target == *target))
                || self.targets.kind(target) == Some(Kind::Other)
            {
                continue;
            }
            // The link's own copy of the target lacks the symbol, so this file is from another build.
            let is_outdated = !provider.is_in_link
                && self
                    .presence
                    .inputs_of(target, self.targets)
                    .iter()
                    .any(|input| !input.is_shared);
            if self.has_moved(symbol, sighting, &provider) {
                let object = self.targets.workspace.place(&sighting.file);
                found.stale.push(Rejected {
                    target: provider.target,
                    reason: Rejection::DefinitionGone(object),
                });
            } else if !is_outdated {
                found.providers.push(provider);
            }
        }
        found.stale.retain(|stale| {
            found
                .providers
                .iter()
                .all(|provider| provider.target != stale.target)
        });
        let mut named = BTreeSet::new();
        found
            .stale
            .retain(|stale| named.insert(stale.target.clone()));
    }

    fn is_summarised(&self, label: &Label) -> bool {
        self.index
            .summaries()
            .is_some_and(|summaries| summaries.files.contains_key(label))
    }

    /// The source file of an object: by its name, unless that is ambiguous and its `.d` file tells.
    pub fn source_of(&self, place: &Place, label: &Label) -> Option<SourcePath> {
        let stem = place.stem()?;
        let target = self.targets.get(label);
        let named = target.map_or_else(Vec::new, |target| {
            self.targets.sources_with_stem(&target, stem)
        });
        let by_name = named.first().cloned();
        if named.len() == 1 && !place.is_in_numbered_folder() {
            return by_name;
        }
        let recorded = self
            .inputs_of_object(place, label)
            .and_then(|inputs| inputs.into_iter().next());
        recorded
            .filter(|file| file.path.file_stem().is_some_and(|own| own == stem))
            .or(by_name)
    }

    /// What the compiler read to make an object, even one that is now an archive's member.
    pub fn inputs_of_object(&self, place: &Place, label: &Label) -> Option<Vec<SourcePath>> {
        let workspace = self.targets.workspace;
        let object = match &place.member {
            Some(member) => workspace
                .objects_directory(&place.configuration()?, label)?
                .join(member),
            None => workspace.locate(&place.path),
        };
        recorded_inputs(workspace, &object)
    }

    pub(super) fn is_current(&self, place: &Place, label: &Label) -> bool {
        self.staleness(place, label, self.source_of(place, label).as_ref())
            .is_none()
    }

    fn staleness(
        &self,
        place: &Place,
        label: &Label,
        source: Option<&SourcePath>,
    ) -> Option<Rejection> {
        if self.targets.existence(label) == Existence::Absent {
            return Some(Rejection::TargetGone(place.clone()));
        }
        let target = self.targets.get(label)?;
        if !target.is_certain() || !matches!(target.kind, Kind::Library | Kind::Binary | Kind::Test)
        {
            return None;
        }
        let source = match source {
            Some(source) if self.has_lost(&target, source) => source.to_string(),
            None if place.is_loose_object() && lists_only_files(&target) => {
                format!("a source named {}", place.stem()?)
            }
            _ => return None,
        };
        Some(Rejection::SourceGone {
            object: place.clone(),
            source,
        })
    }

    fn has_lost(&self, target: &Target, source: &SourcePath) -> bool {
        let Some(file) = self.targets.file_label(source) else {
            return false;
        };
        !target.attribute("srcs").is_open
            && self.targets.holding(target, &["srcs"], &file).is_none()
    }

    /// Whether the source was edited after the object was made, and the definition is out of it.
    fn has_moved(&self, symbol: &Symbol, sighting: &Sighting, provider: &Provider) -> bool {
        let Some(source) = provider.file() else {
            return false;
        };
        if provider.is_in_link
            || sighting.listed_by.is_some()
            || provider.is_weak
            || self.modified(source) <= modified(&sighting.file.path)
        {
            return false;
        }
        let own = self.index.sources.outline(source);
        let is_readable = !own.entities.is_empty()
            && !own.is_partial
            && !own.has_macro_calls()
            && symbol.name.special.is_none();
        !defines(&own, symbol)
            && (is_readable
                || self
                    .index
                    .written_in_workspace(symbol)
                    .iter()
                    .any(|outline| defines(outline, symbol)))
    }

    pub(super) fn modified(&self, source: &SourcePath) -> Option<std::time::SystemTime> {
        modified(&self.targets.workspace.disk_path(source)?)
    }
}

fn lists_only_files(target: &Target) -> bool {
    let srcs = target.attribute("srcs");
    !srcs.is_open
        && srcs
            .texts()
            .all(|text| std::path::Path::new(text).extension().is_some())
}

fn defines(outline: &Outline, symbol: &Symbol) -> bool {
    let mut entities = outline.entities.iter();
    entities.any(|entity| entity.defines(symbol) && entity.linkage == Linkage::External)
}
