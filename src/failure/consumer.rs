//! A log from another workspace, in which this checkout is an external repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Reader;
use super::log::LoggedLink;
use crate::bazel::{OutputPath, Place};
use crate::evidence::Warning;
use crate::label::Repository;
use crate::symbol::Symbol;

/// The other workspace's own repository, whose real name no log shows.
const CONSUMER: &str = "consumer+";

pub fn consumer_repository() -> Repository {
    Repository::canonical(CONSUMER)
}

/// For each of the log's repositories that is in the checkout, the folder that this workspace would give it.
type Renames = BTreeMap<String, String>;

impl Reader<'_> {
    /// Rewrites the log's paths and label as this workspace would have them.
    pub(super) fn adopt_consumers_log(&self, logged: &mut LoggedLink) -> Option<Warning> {
        let mut renames = Renames::new();
        for place in logged.message.places() {
            let Some(output) = OutputPath::parse(&place.path) else {
                continue;
            };
            if self.workspace().locate(&place.path).exists()
                || (output.repository.is_empty() && self.is_made_here(place))
            {
                return None;
            }
            if !renames.contains_key(&output.repository)
                && let Some(own) = self.own_folder_for(place, &output)
            {
                renames.insert(output.repository, own);
            }
        }
        let (name, _) = renames.iter().find(|(_, own)| own.is_empty())?;
        let name = name.clone();
        if self.is_own_link(logged)
            || !(self.is_named_like_checkout(&name) || self.has_a_reference(logged, &name))
        {
            return None;
        }
        renames.insert(String::new(), CONSUMER.to_owned());
        logged.message.move_paths(|path| move_path(path, &renames));
        logged.target = logged
            .target
            .as_deref()
            .map(|label| move_label(label, &name));
        (logged.output, logged.params, logged.declared_at) = (None, None, None);
        Some(Warning::ConsumersLog(name))
    }

    /// People name a repository after its project, with a prefix or a suffix of their own.
    fn is_named_like_checkout(&self, folder: &str) -> bool {
        const MIN_LENGTH: usize = 4;
        let plain = |name: &str| name.replace(['_', '-', '.'], "").to_lowercase();
        let mut own = self
            .workspace()
            .repositories
            .own_names()
            .iter()
            .map(|name| plain(name));
        own.any(|own| {
            let mut parts = folder
                .split(['~', '+'])
                .map(plain)
                .filter(|part| part != "main");
            parts.any(|part| {
                part == own
                    || (own.len().min(part.len()) >= MIN_LENGTH
                        && (own.ends_with(&part) || part.contains(&own)))
            })
        })
    }

    /// Whether a source of the checkout names a symbol that the log says its object refers to.
    fn has_a_reference(&self, logged: &LoggedLink, folder: &str) -> bool {
        const MAX_SYMBOLS: usize = 20;
        let workspace = self.workspace();
        for symbol in logged.message.symbols.iter().take(MAX_SYMBOLS) {
            let name = Symbol::new(&symbol.spelled).name;
            for place in symbol
                .uses
                .iter()
                .flat_map(|used| &used.place)
                .take(MAX_SYMBOLS)
            {
                let Some(output) =
                    OutputPath::parse(&place.path).filter(|output| output.repository == folder)
                else {
                    continue;
                };
                let own = Place {
                    path: output.in_repository(""),
                    member: place.member.clone(),
                };
                let target = self
                    .targets
                    .label_of(&own)
                    .and_then(|label| self.targets.get(&label));
                let mut sources = target.iter().flat_map(|target| match place.stem() {
                    Some(stem) => self.targets.sources_with_stem(target, stem),
                    None => self.targets.sources(target),
                });
                let has_word = |text: String| text.contains(name.key_word());
                if sources.any(|file| {
                    workspace
                        .disk_path(&file)
                        .filter(|path| path.exists())
                        .and_then(|path| workspace.read_text(&path))
                        .is_some_and(has_word)
                }) {
                    return true;
                }
            }
        }
        false
    }

    fn is_own_link(&self, logged: &LoggedLink) -> bool {
        self.logged_target(logged).is_some_and(|label| {
            label.package.repository.is_main() && self.targets.get(&label).is_some()
        })
    }

    /// Whether a target of the checkout would make this very file.
    fn is_made_here(&self, place: &Place) -> bool {
        let Some(target) = self
            .targets
            .label_of(place)
            .and_then(|label| self.targets.get(&label))
        else {
            return false;
        };
        match place.stem() {
            Some(stem) => !self.targets.sources_with_stem(&target, stem).is_empty(),
            None => true,
        }
    }

    /// The checkout's repository that would make a file of one that this workspace does not know.
    fn own_folder_for(&self, place: &Place, output: &OutputPath) -> Option<String> {
        let repositories = &self.workspace().repositories;
        let named = repositories.of_directory(&output.repository);
        if output.repository.is_empty() {
            return None;
        } else if named.is_main() {
            return Some(String::new());
        } else if repositories.root(&named).is_some() || repositories.declares(&named) {
            return None;
        }
        let own = repositories
            .with_code()
            .filter(|own| repositories.is_in_checkout(own));
        own.map(Repository::name).map(str::to_owned).find(|folder| {
            self.is_made_here(&Place {
                path: output.in_repository(folder),
                member: place.member.clone(),
            })
        })
    }
}

fn move_path(path: &mut PathBuf, renames: &Renames) {
    if let Some(output) = OutputPath::parse(path) {
        if let Some(own) = renames.get(&output.repository) {
            *path = output.in_repository(own);
        }
        return;
    }
    for (name, own) in renames {
        if let Ok(inside) = path.strip_prefix(Path::new("external").join(name))
            && !name.is_empty()
        {
            *path = match own.as_str() {
                "" => inside.to_owned(),
                _ => Path::new("external").join(own).join(inside),
            };
            return;
        }
    }
}

/// `name` is the checkout's folder, which ends in the name that labels give it.
fn move_label(label: &str, name: &str) -> String {
    let Some((repository, rest)) = label.split_once("//") else {
        return label.to_owned();
    };
    match repository.trim_start_matches('@') {
        "" => format!("@@{CONSUMER}//{rest}"),
        own if own == name || name.split(['~', '+']).any(|part| part == own) => format!("//{rest}"),
        _ => label.to_owned(),
    }
}
