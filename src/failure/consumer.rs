//! A log from another workspace, in which this checkout is an external repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Reader;
use super::log::LoggedLink;
use crate::bazel::{OutputPath, Place};
use crate::evidence::Warning;
use crate::label::Repository;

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
        if self.is_own_link(logged) {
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
        } else if repositories.root(&named).is_some() || repositories.declared().contains(&named) {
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
