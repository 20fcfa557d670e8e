//! Joins a replay with what the linker itself said. The replay has exact names and no error limit, and the log has the last word.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::log::LoggedLink;
use super::{Certainty, Duplicate, Failure, Link, Reader, Undefined, Use};
use crate::bazel::{OutputPath, OutputTree, Place};
use crate::binary::ObjectFile;
use crate::label::{Label, Package, SourcePath};
use crate::link::{InputProblem, LinkLine, Replay, Trouble, references_in, replay};
use crate::symbol::Symbol;

impl Reader<'_> {
    pub(super) fn assemble(
        &self,
        line: Option<LinkLine>,
        logged: LoggedLink,
        is_reported: bool,
    ) -> Failure {
        let workspace = self.workspace();
        let mut failure = Failure {
            flags: self.flags.to_vec(),
            target: self.failed_target(line.as_ref(), &logged),
            ..Failure::default()
        };
        if let Some((target, (_, line))) = failure.target.as_ref().zip(logged.declared_at.as_ref())
        {
            self.targets.learn_line(target, *line);
        }
        if let Some(line) = line {
            let mut replay = replay(&line, &|path| workspace.locate(path));
            failure.configuration =
                OutputPath::parse(&line.output).map(|output| output.configuration);
            self.take_replay(&mut failure, &mut replay);
            failure.link = Some(Link { line, replay });
        }
        if is_reported {
            take_log(&mut failure, logged);
        }
        let mut places = failure
            .undefined
            .iter()
            .flat_map(|undefined| &undefined.uses)
            .filter_map(|used| used.place.as_ref());
        failure.configuration = failure.configuration.take().or_else(|| {
            places.find_map(|place| Some(OutputPath::parse(&place.path)?.configuration))
        });
        self.look_into_shared_objects(&mut failure.undefined);
        failure
    }

    fn failed_target(&self, line: Option<&LinkLine>, logged: &LoggedLink) -> Option<Label> {
        let workspace = self.workspace();
        if let Some(label) = &logged.target {
            return workspace.label(label, &Package::default());
        }
        let output = line
            .map(|line| line.output.clone())
            .or_else(|| Some(Path::new("bazel-out/_/bin").join(logged.output.as_ref()?)))?;
        let place = Place::parse(&output.to_string_lossy());
        if place.is_shared() {
            return self.targets.label_of(&place);
        }
        let output = OutputPath::parse(&place.path)?;
        let file = SourcePath {
            repository: workspace.repositories.of_directory(&output.repository),
            path: output.path.trim_end_matches(".exe").into(),
        };
        // Without a checkout, the package is what the output's path shares with the path of the BUILD file.
        let in_log = || {
            file.path.ancestors().skip(1).find(|folder| {
                logged
                    .declared_at
                    .as_ref()
                    .is_none_or(|(build, _)| build.with_file_name("").ends_with(folder))
            })
        };
        let known = self
            .targets
            .file_label(&file)
            .filter(|label| self.targets.get(label).is_some());
        known.or_else(|| {
            in_log().and_then(|folder| {
                Some(
                    Package::new(&file.repository, folder.to_str()?)
                        .target(file.path.strip_prefix(folder).ok()?.to_str()?),
                )
            })
        })
    }

    fn take_replay(&self, failure: &mut Failure, replay: &mut Replay) {
        let workspace = self.workspace();
        let is_exact = replay.problems.is_empty()
            && replay.approximation.is_none()
            && !replay.lacks_system_libraries;
        let certainty = if is_exact {
            Certainty::Proven
        } else {
            Certainty::Likely
        };
        let undefined = std::mem::take(&mut replay.undefined)
            .into_par_iter()
            .map(|unresolved| Undefined {
                symbol: Symbol::new(&unresolved.name),
                version: unresolved.version,
                is_logged: false,
                uses: unresolved
                    .references
                    .into_iter()
                    .map(|reference| Use::of(workspace, reference))
                    .collect(),
                certainty,
            });
        failure.undefined = undefined.collect();
        let duplicate = |duplicate: crate::link::Duplicate| Duplicate {
            symbol: Symbol::new(&duplicate.name),
            places: duplicate
                .files
                .iter()
                .map(|file| workspace.place(file))
                .collect(),
            certainty,
        };
        failure.duplicates = std::mem::take(&mut replay.duplicates)
            .into_iter()
            .map(duplicate)
            .collect();
        failure.bad_inputs = replay
            .problems
            .iter()
            .map(|problem| (problem.clone(), false))
            .collect();
        failure.warnings.extend(
            replay
                .approximation
                .map(|why| format!("this replay is approximate, because {why}")),
        );
    }

    /// A shared object's symbol table does not say who made a reference. The objects that it was linked from do.
    pub(super) fn look_into_shared_objects(&self, undefined: &mut [Undefined]) {
        let workspace = self.workspace();
        let is_ours = |place: &&Place| place.is_shared() && place.path.starts_with("bazel-out");
        let libraries: std::collections::BTreeSet<_> = undefined
            .iter()
            .flat_map(|undefined| &undefined.uses)
            .filter_map(|used| used.place.as_ref())
            .filter(is_ours)
            .cloned()
            .collect();
        let sources: Vec<_> = libraries
            .into_iter()
            .map(|place| (self.own_link(&place), self.own_objects(&place), place))
            .collect();
        let references = |(line, objects, place): (Option<LinkLine>, Vec<ObjectFile>, Place)| {
            let mut found = HashMap::<String, Vec<Use>>::default();
            let replayed = line
                .map(|line| {
                    replay(
                        &LinkLine {
                            allows_undefined: Some(false),
                            ..line
                        },
                        &|path| workspace.locate(path),
                    )
                    .undefined
                })
                .unwrap_or_default();
            let listed = objects
                .iter()
                .filter(|_| replayed.is_empty())
                .flat_map(|object| references_in(object, |_| true))
                .collect::<Vec<_>>();
            for (name, references) in replayed
                .into_iter()
                .map(|unresolved| (unresolved.name, unresolved.references))
                .chain(listed)
            {
                found.entry(name).or_default().extend(
                    references
                        .into_iter()
                        .map(|reference| Use::of(workspace, reference)),
                );
            }
            (place, found)
        };
        let inside: BTreeMap<_, _> = sources.into_par_iter().map(references).collect();
        for undefined in undefined {
            let within = |used: Use| {
                used.place
                    .as_ref()
                    .and_then(|place| inside.get(place)?.get(&undefined.symbol.spelled))
                    .cloned()
                    .unwrap_or_else(|| vec![used])
            };
            undefined.uses = std::mem::take(&mut undefined.uses)
                .into_iter()
                .flat_map(within)
                .collect();
        }
    }

    pub(super) fn own_link(&self, library: &Place) -> Option<LinkLine> {
        self.params_line(
            &OutputTree::params_of(&self.workspace().locate(&library.path))?,
            None,
        )
        .ok()
    }

    fn own_objects(&self, library: &Place) -> Vec<ObjectFile> {
        let folder = || {
            let (label, output) = self
                .targets
                .label_of(library)
                .zip(OutputPath::parse(&library.path))?;
            self.workspace()
                .output_directory(&output.configuration, &label.package)?
                .join("_objs")
                .join(&*label.name)
                .read_dir()
                .ok()
        };
        let mut paths: Vec<_> = folder()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.to_string_lossy().ends_with(".pic.o"))
            .collect();
        paths.sort();
        paths.iter().map(|path| ObjectFile::whole(path)).collect()
    }
}

pub(super) fn take_log(failure: &mut Failure, logged: LoggedLink) {
    let has_complaints = logged.has_complaints();
    let said: Vec<_> = logged
        .symbols
        .into_iter()
        .map(|logged| Undefined {
            symbol: Symbol::new(&logged.spelled),
            version: logged.version,
            uses: logged.uses,
            is_logged: true,
            certainty: Certainty::Likely,
        })
        .collect();
    // Demanglers differ over templates and lambdas, so names are matched by their outline.
    let outline = |symbol: &Symbol| {
        (
            symbol.name.special,
            symbol.name.words().join("::"),
            symbol.name.parameters.as_ref().map(Vec::len),
        )
    };
    let in_log: HashSet<_> = said
        .iter()
        .map(|undefined| outline(&undefined.symbol))
        .collect();
    let in_replay: HashSet<_> = failure
        .undefined
        .iter()
        .map(|undefined| outline(&undefined.symbol))
        .collect();
    if has_complaints && !logged.is_cut_short {
        // What a doubtful replay found, and the linker did not, is not there.
        failure.undefined.retain(|undefined| {
            undefined.certainty == Certainty::Proven || in_log.contains(&outline(&undefined.symbol))
        });
        failure.duplicates.retain(|duplicate| {
            duplicate.certainty == Certainty::Proven || !logged.duplicates.is_empty()
        });
    }
    for undefined in &mut failure.undefined {
        undefined.is_logged = in_log.contains(&outline(&undefined.symbol));
        if failure.bad_inputs.is_empty() && undefined.is_logged {
            undefined.certainty = Certainty::Proven;
        }
    }
    let unseen: Vec<_> = said
        .into_iter()
        .filter(|undefined| !in_replay.contains(&outline(&undefined.symbol)))
        .collect();
    if let Some(first) = unseen
        .first()
        .filter(|_| failure.link.is_some() && failure.bad_inputs.is_empty())
    {
        failure.warnings.push(format!(
            "the log reports {} as undefined and the files on disk do not, so they may be from another build",
            first.symbol.short()
        ));
        // The files do not show this failure, so they say nothing of what was in it.
        failure.link.take_if(|_| in_replay.is_empty());
    }
    failure.undefined.extend(unseen);
    if failure.duplicates.is_empty() {
        failure.duplicates = logged
            .duplicates
            .into_iter()
            .map(|(name, places)| Duplicate {
                symbol: Symbol::new(&name),
                places,
                certainty: Certainty::Likely,
            })
            .collect();
    }
    for name in logged.missing_inputs {
        match failure
            .bad_inputs
            .iter_mut()
            .find(|(problem, _)| problem.name == name)
        {
            Some((_, is_reported)) => *is_reported = true,
            None => failure.bad_inputs.push((
                InputProblem {
                    trouble: if name.starts_with('-') || logged.is_load {
                        Trouble::NotFound
                    } else {
                        Trouble::Absent
                    },
                    name,
                },
                true,
            )),
        }
    }
    if logged.is_cut_short && failure.link.is_none() {
        failure.warnings.push(
            "the linker stopped at its error limit, so there may be more; --linkopt=-Wl,--error-limit=0 lifts it"
                .into(),
        );
    }
    failure.killed = logged.killed;
    failure.reported = Some(logged.other_error.unwrap_or_default());
}
