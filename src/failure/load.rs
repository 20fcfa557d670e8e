//! Failures that show only when a shared object is loaded.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::assemble::take_log;
use super::log::LoggedLink;
use super::{Certainty, Failure, Link, Reader, Stage, Undefined, Use};
use crate::bazel::{OutputPath, OutputTree, Place};
use crate::binary::ObjectFile;
use crate::link::{InputProblem, Trouble, check_load, replay};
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
    let starts = |prefix: &&str| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| !prefix.ends_with("Py") || !rest.starts_with(char::is_lowercase))
    };
    HOSTS
        .iter()
        .find(|(_, prefixes)| prefixes.iter().any(starts))
        .map(|(host, _)| *host)
}

impl Reader<'_> {
    pub(super) fn shared_object(&self, path: &Path) -> Result<Failure> {
        let workspace = self.workspace();
        let path = path.canonicalize()?;
        let check = check_load(&path)?;
        let place = workspace.place(&ObjectFile::whole(&path));
        let mut failure = self.load_failure(&place);
        let (hosted, undefined): (Vec<_>, Vec<_>) = check
            .undefined
            .into_iter()
            .partition(|(name, _)| host_of(name).is_some());
        if let Some(host) = hosted.first().and_then(|(name, _)| host_of(name)) {
            failure.warnings.push(format!(
                "{host} is taken to supply {} of its symbols, such as {}",
                hosted.len(),
                hosted[0].0
            ));
        }
        let certainty = if check.missing_libraries.is_empty() {
            Certainty::Proven
        } else {
            Certainty::Likely
        };
        let uses = vec![Use {
            place: Some(place),
            ..Use::default()
        }];
        failure.undefined = undefined
            .into_iter()
            .map(|(name, version)| Undefined {
                symbol: Symbol::new(&name),
                version,
                uses: uses.clone(),
                is_logged: false,
                certainty,
            })
            .collect();
        failure
            .undefined
            .sort_by(|a, b| a.symbol.spelled.cmp(&b.symbol.spelled));
        failure.bad_inputs = check
            .missing_libraries
            .into_iter()
            .map(|name| {
                (
                    InputProblem {
                        name,
                        trouble: Trouble::NotFound,
                    },
                    false,
                )
            })
            .collect();
        self.look_into_shared_objects(&mut failure.undefined);
        Ok(failure)
    }

    fn load_failure(&self, place: &Place) -> Failure {
        let workspace = self.workspace();
        let link = self.own_link(place).map(|line| Link {
            replay: replay(&line, &|path| workspace.locate(path)),
            line,
        });
        let configuration = OutputPath::parse(&place.path).map(|output| output.configuration);
        Failure {
            stage: Stage::Load,
            target: self.targets.label_of(place),
            configuration,
            link,
            flags: self.flags.to_vec(),
            ..Failure::default()
        }
    }

    /// The loader stops at the first symbol, and the host may supply the others, so only that one is taken up.
    pub(super) fn logged_load(&self, mut logged: LoggedLink) -> Failure {
        let mut first = None;
        for place in logged
            .symbols
            .iter_mut()
            .flat_map(|symbol| &mut symbol.uses)
            .filter_map(|used| used.place.as_mut())
        {
            if let Some(path) = self.find_loaded(&place.path) {
                *place = self.workspace().place(&ObjectFile::whole(&path));
            }
            first.get_or_insert_with(|| place.clone());
        }
        let mut failure = first.as_ref().map_or_else(
            || Failure {
                stage: Stage::Load,
                ..Failure::default()
            },
            |place| self.load_failure(place),
        );
        let link = failure.link.take();
        take_log(&mut failure, logged);
        failure.link = link;
        self.look_into_shared_objects(&mut failure.undefined);
        for undefined in &mut failure.undefined {
            if undefined.uses.iter().any(|used| used.holder.is_some()) {
                undefined.certainty = Certainty::Proven;
            }
        }
        failure
    }

    /// A loader names a file by a path in runfiles, a sandbox or an installed copy. Finds the output behind it.
    fn find_loaded(&self, path: &Path) -> Option<PathBuf> {
        let workspace = self.workspace();
        let outputs = workspace.outputs.as_ref()?;
        let direct = workspace
            .locate(path)
            .canonicalize()
            .ok()
            .filter(|real| real.starts_with(&outputs.root));
        direct.or_else(|| {
            let name = path.file_name()?.to_str()?;
            let decoded = OutputPath::parse(&Path::new("bazel-out/_/bin/_solib_").join(name))
                .map(|output| PathBuf::from(output.path))
                .filter(|_| name.contains("_S") || name.starts_with("liblib"));
            let wanted = decoded.as_deref().unwrap_or(path);
            let namesakes = outputs.files(&|file| Some(file) == wanted.file_name());
            let shared_steps = |file: &PathBuf| {
                file.iter()
                    .rev()
                    .zip(wanted.iter().rev())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let best = namesakes.iter().map(shared_steps).max()?;
            OutputTree::newest(
                namesakes
                    .iter()
                    .filter(|file| shared_steps(file) == best)
                    .cloned(),
            )
        })
    }
}
