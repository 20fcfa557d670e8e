//! Providers that an object vouches for, unless the object is stale.

use super::{Candidates, Finder, Provider, Rejected, Sighting, has_macro_calls};
use crate::bazel::{Existence, Kind, OutputPath, Place, modified};
use crate::binary::Binding;
use crate::failure::Certainty;
use crate::label::{Label, SourcePath};
use crate::source::{Outline, recorded_inputs};
use crate::symbol::Symbol;

impl<'a> Finder<'a> {
    pub fn is_this_configuration(&self, place: &Place) -> bool {
        OutputPath::parse(&place.path).is_none_or(|output| {
            self.configuration
                .is_none_or(|own| own == output.configuration)
        })
    }

    /// The target that a sighting belongs to, if it still does.
    pub fn provider_of(&self, sighting: &Sighting) -> Option<Result<Provider, Rejected>> {
        let place = self.targets.workspace.place(&sighting.file);
        let label = self.targets.label_of(&place)?;
        let is_in_link = self.presence.has_file(&sighting.file);
        let source = self.source_of(&place, &label);
        if let Some(reason) = (!is_in_link)
            .then(|| self.staleness(&place, &label, source.as_ref()))
            .flatten()
        {
            return Some(Err(Rejected {
                reason: format!("{place} is stale: {reason}"),
                target: label,
            }));
        }
        Some(Ok(Provider {
            source: source.map(|file| (file, None)),
            object: Some(place),
            is_in_link,
            is_weak: sighting.binding == Binding::Weak,
            is_hidden: sighting.is_hidden,
            ..Provider::new(self.linkable(&label), Certainty::Proven)
        }))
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
                Some(Ok(provider)) => providers.push((sighting, provider)),
                Some(Err(rejected)) => found.stale.push(rejected),
                None => {}
            }
        }
        // The `.o`, `.pic.o`, `.a` and `.so` of one target are one provider, shown by the most telling file.
        let is_here = |provider: &Provider| {
            provider
                .object
                .as_ref()
                .is_some_and(|place| self.is_this_configuration(place))
        };
        providers.sort_by_key(|(sighting, provider)| {
            (
                !provider.is_in_link,
                !is_here(provider),
                sighting.is_shared,
                sighting.file.member.is_some(),
            )
        });
        for (sighting, provider) in providers {
            let is_known = found
                .providers
                .iter()
                .any(|known| known.target == provider.target)
                || found.stale.iter().any(|stale| {
                    stale.target == provider.target
                        && (sighting.is_shared || sighting.file.member.is_some())
                });
            if is_known || self.targets.kind(&provider.target) == Some(Kind::Other) {
                continue;
            }
            // The link's own copy of the target lacks the symbol, so this file is from another build.
            let is_outdated = !provider.is_in_link
                && self
                    .presence
                    .inputs_of(&provider.target, self.targets)
                    .iter()
                    .any(|input| !input.is_shared);
            if self.has_moved(symbol, sighting, &provider) {
                found.stale.push(Rejected {
                    reason: format!(
                        "{} is stale: its source no longer defines this",
                        provider.location().unwrap_or_default()
                    ),
                    target: provider.target,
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
        found.stale.dedup_by_key(|stale| stale.target.clone());
    }

    /// The source file of an object: from its `.d` file, else by its name.
    pub fn source_of(&self, place: &Place, label: &Label) -> Option<SourcePath> {
        let stem = place.stem()?;
        let by_name = self
            .targets
            .get(label)
            .and_then(|target| self.targets.source_with_stem(&target, stem));
        let is_numbered = place
            .path
            .parent()
            .and_then(|folder| folder.file_name()?.to_str()?.parse::<u32>().ok())
            .is_some();
        let recorded = || {
            self.inputs_of_object(place, label)?
                .into_iter()
                .next()
                .filter(|file| file.path.file_stem().is_some_and(|own| own == stem))
        };
        by_name
            .clone()
            .filter(|_| !is_numbered)
            .or_else(recorded)
            .or(by_name)
    }

    /// What the compiler read to make an object, even one that is now an archive's member.
    pub fn inputs_of_object(&self, place: &Place, label: &Label) -> Option<Vec<SourcePath>> {
        let workspace = self.targets.workspace;
        let object = match &place.member {
            Some(member) => workspace
                .output_directory(
                    &OutputPath::parse(&place.path)?.configuration,
                    &label.package,
                )?
                .join("_objs")
                .join(&*label.name)
                .join(member),
            None => workspace.locate(&place.path),
        };
        recorded_inputs(workspace, &object)
    }

    fn staleness(
        &self,
        place: &Place,
        label: &Label,
        source: Option<&SourcePath>,
    ) -> Option<String> {
        if self.targets.existence(label) == Existence::Absent {
            return Some(format!("{label} no longer exists"));
        }
        let target = self.targets.declared(label).filter(|target| {
            matches!(target.kind, Kind::Library | Kind::Binary | Kind::Test) && !target.is_guess
        })?;
        let srcs = self.targets.attribute(&target, "srcs");
        let Some(source) = source else {
            let lists_files = !srcs.is_open
                && srcs.items.iter().all(|item| {
                    item.glob.is_none()
                        && item
                            .text
                            .rsplit('/')
                            .next()
                            .is_some_and(|name| name.contains('.'))
                });
            let is_compiled_here = place.path.to_string_lossy().contains("/_objs/");
            return place
                .stem()
                .filter(|_| lists_files && is_compiled_here)
                .map(|stem| format!("{label} no longer has a source named {stem}"));
        };
        let file = self.targets.file_label(source)?;
        let is_gone = self
            .targets
            .workspace
            .disk_path(source)
            .is_some_and(|path| !path.exists())
            && self
                .targets
                .holding(&target, &["srcs"], &file)
                .is_some_and(|item| item.glob.is_some());
        (is_gone || (!srcs.is_open && self.targets.holding(&target, &["srcs"], &file).is_none()))
            .then(|| format!("{label} no longer compiles {source}"))
    }

    /// Whether the source was edited after the object was made, and the definition is out of it.
    fn has_moved(&self, symbol: &Symbol, sighting: &Sighting, provider: &Provider) -> bool {
        let Some((source, _)) = provider
            .source
            .as_ref()
            .filter(|_| !provider.is_in_link && !provider.is_weak)
        else {
            return false;
        };
        if self
            .targets
            .workspace
            .disk_path(source)
            .and_then(|path| modified(&path))
            <= modified(&sighting.file.path)
        {
            return false;
        }
        let defines = |outline: &Outline| {
            outline
                .entities
                .iter()
                .any(|entity| entity.is_definition && entity.fits_exactly(symbol))
        };
        let own = self.index.sources.outline(source);
        let is_readable =
            !own.entities.is_empty() && !has_macro_calls(&own) && symbol.name.special.is_none();
        !defines(&own)
            && (is_readable
                || self
                    .index
                    .written_in_workspace(symbol)
                    .iter()
                    .any(|outline| defines(outline)))
    }
}
