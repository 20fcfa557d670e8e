//! Failures that show only when a shared object is loaded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::log::LoggedLink;
use super::reconcile::take_message;
use super::{BadInput, Ending, Failure, Reader, Remark, Stage, Undefined, Use};
use crate::bazel::{OutputPath, Place, modified, newest, normalised};
use crate::binary::{ObjectFile, Selection};
use crate::evidence::{Assumption, Assumptions, Warning};
use crate::label::Label;
use crate::link::{LoadCheck, check_libraries, check_load};
use crate::symbol::Symbol;

/// Programs that export their API to the modules that they load, and how those names start.
const HOSTS: [(&str, &[&str]); 6] = [
    ("Python", &["Py", "_Py"]),
    (
        "Node.js",
        &[
            "napi_",
            "node_api_",
            "node_module_register",
            "uv_",
            "_ZN2v8",
            "_ZNK2v8",
            "_ZN4node",
        ],
    ),
    ("Lua", &["lua_", "luaL_"]),
    ("Ruby", &["rb_", "ruby_"]),
    ("Perl", &["Perl_", "PL_"]),
    ("Erlang", &["enif_"]),
];

fn host_of(name: &str) -> Option<&'static str> {
    for (host, prefixes) in HOSTS {
        for prefix in prefixes {
            // `Pyramid` is not Python's.
            if let Some(rest) = name.strip_prefix(prefix)
                && !(prefix.ends_with("Py") && rest.starts_with(char::is_lowercase))
            {
                return Some(host);
            }
        }
    }
    None
}

impl Reader<'_> {
    /// What the loader lacks for the program of the latest `bazel run`.
    pub fn program_just_run(&self) -> Result<Vec<Failure>> {
        let workspace = self.workspace();
        let text = self
            .last_build()
            .and_then(|build| build.target())
            .context("no command is on record")?;
        let label = workspace
            .label(text, &self.current_package())
            .context("its target is no label")?;
        let configurations = workspace
            .outputs
            .iter()
            .flat_map(|outputs| outputs.configurations(&workspace.gaps));
        let folders = configurations
            .filter_map(|configuration| workspace.output_directory(&configuration, &label.package));
        let program = newest(folders.map(|folder| folder.join(&*label.name)))
            .context("its program is not on disk")?;
        let mut failures = vec![self.shared_object(&program)?];
        for (path, check) in check_libraries(&program)? {
            if workspace.place(&ObjectFile::whole(&path)).is_output() {
                failures.push(Failure {
                    program: Some(label.clone()),
                    ..self.checked_load(path, check)?
                });
            }
        }
        failures.retain(Failure::has_complaints);
        Ok(failures)
    }

    pub(super) fn shared_object(&self, path: &Path) -> Result<Failure> {
        let path = path.canonicalize()?;
        let check = check_load(&path)?;
        self.checked_load(path, check)
    }

    fn checked_load(&self, path: PathBuf, mut check: LoadCheck) -> Result<Failure> {
        let place = self.workspace().place(&ObjectFile::whole(&path));
        let mut failure = self.load_failure(&place);
        failure.time = modified(&path);
        let mut assumptions = Assumptions::default();
        // A program has no host, and neither has the error that a loader has reported.
        if place.is_shared() {
            assumptions.add(Assumption::Host);
        }
        for problem in check.problems {
            assumptions.add(Assumption::UnreadFile(problem.name.clone().into()));
            failure.bad_inputs.push(BadInput {
                assumptions: Assumption::SameMachine.into(),
                ..BadInput::new(problem)
            });
        }
        check.undefined.sort();
        let mut hosted = Vec::new();
        for (name, version) in check.undefined {
            if host_of(&name).is_some() {
                hosted.push(name);
                continue;
            }
            let undefined =
                Undefined::new(Symbol::new(&name), vec![Use::somewhere_in(place.clone())]);
            failure.undefined.push(Undefined {
                version,
                assumptions: assumptions.clone(),
                ..undefined
            });
        }
        if let Some(host) = hosted.first().and_then(|name| host_of(name)) {
            failure.warnings.push(Warning::HostSupplies {
                host,
                names: hosted,
            });
        }
        self.look_into_shared_objects(&mut failure.undefined);
        Ok(failure)
    }

    fn load_failure(&self, place: &Place) -> Failure {
        let link = self.own_link(place).map(|line| self.replay(line, None));
        Failure {
            stage: Stage::Load,
            target: self.targets.label_of(place),
            configuration: place.configuration(),
            linker: link.as_ref().map(|link| link.replay.linker()),
            link,
            flags: self.flags.clone(),
            ..Failure::default()
        }
    }

    /// The loader stops at the first symbol, and the host may supply the others, so only that one is taken up.
    pub(super) fn logged_load(&self, mut logged: LoggedLink) -> Failure {
        let uses = logged
            .message
            .symbols
            .iter_mut()
            .flat_map(|symbol| &mut symbol.uses);
        for place in uses.flat_map(|used| &mut used.place) {
            if let Some(path) = self.find_loaded(&place.path) {
                *place = self.workspace().place(&ObjectFile::whole(&path));
            } else if !is_in_other_runfiles(&place.path)
                && let Some((output, _)) = self.output_at(&place.path)
            {
                *place = output;
            }
        }
        let mut failure = match logged.message.places().next() {
            Some(place) => self.load_failure(place),
            None => Failure {
                stage: Stage::Load,
                ..Failure::default()
            },
        };
        failure.ending = Ending::Failed;
        failure.program = logged
            .program
            .and_then(|path| Some(self.output_at(&path)?.1));
        // The library's own link succeeded, so its replay has nothing to set beside the loader's message.
        let link = failure.link.take();
        logged.message.linker = None;
        take_message(&mut failure, logged.message);
        failure.link = link;
        for undefined in &mut failure.undefined {
            if self.is_looked_up(undefined) {
                undefined.remark = Some(Remark::LookedUp);
                undefined.assumptions = Assumptions::default();
            }
        }
        self.look_into_shared_objects(&mut failure.undefined);
        for undefined in &mut failure.undefined {
            // The reference was found in an object here, so the files on disk are those that were loaded.
            if undefined.uses.iter().any(|used| used.holder.is_some()) {
                undefined.assumptions = Assumptions::default();
            }
        }
        for input in &mut failure.bad_inputs {
            input.assumptions.add(Assumption::LogOnly);
        }
        failure
    }

    /// `dlsym` fails in the words of a reference that cannot be bound. Only the library shows that it has none.
    fn is_looked_up(&self, undefined: &Undefined) -> bool {
        let Some(place) = undefined.uses.first().and_then(|used| used.place.as_ref()) else {
            return false;
        };
        let name = undefined.symbol.spelled.as_bytes();
        let file = ObjectFile::whole(&self.workspace().locate(&place.path));
        place.is_output()
            && file
                .summary(Selection::default())
                .is_ok_and(|table| table.symbols().all(|symbol| symbol.name != name))
    }

    /// A program or a library with its target, by its path in `bazel-out` or in runfiles, on any machine.
    fn output_at(&self, path: &Path) -> Option<(Place, Label)> {
        let path = normalised(path);
        let path = path.to_str()?;
        let place = match path.rsplit_once(".runfiles/") {
            Some((_, inside)) => Place::below_bin(inside.split_once('/')?.1),
            None => Place::parse(path),
        };
        let label = self.target_of_output(&place, None)?;
        self.targets.get(&label).map(|_| (place, label))
    }

    /// A loader names a file by a path in runfiles, a sandbox or an installed copy. Finds the output behind it.
    fn find_loaded(&self, path: &Path) -> Option<PathBuf> {
        let workspace = self.workspace();
        let outputs = workspace.outputs.as_ref()?;
        if let Ok(real) = workspace.locate(path).canonicalize()
            && outputs.holds(&real)
        {
            return Some(real);
        }
        let link = Place::of_solib(path.file_name()?.to_str()?);
        let wanted = match link.and_then(|link| OutputPath::parse(&link.path)) {
            Some(output) => PathBuf::from(output.path),
            None => path.to_owned(),
        };
        let namesakes = outputs.files(&|file| Some(file) == wanted.file_name(), &workspace.gaps);
        let best = namesakes
            .iter()
            .map(|file| shared_steps(file, &wanted))
            .max()?;
        newest(
            namesakes
                .into_iter()
                .filter(|file| shared_steps(file, &wanted) == best),
        )
    }
}

/// Whether it lies in the runfiles of a repository that is not surely the main one.
fn is_in_other_runfiles(path: &Path) -> bool {
    normalised(path)
        .to_string_lossy()
        .rsplit_once(".runfiles/")
        .is_some_and(|(_, inside)| {
            !inside.starts_with("_main/") && !inside.starts_with("__main__/")
        })
}

/// How many of their last components two paths have in common.
fn shared_steps(a: &Path, b: &Path) -> usize {
    a.iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}
