//! The git submodules that a checkout lacks, and whose sources no search can see.

use std::path::PathBuf;

use super::Workspace;

impl Workspace {
    pub fn empty_submodules(&self) -> Vec<PathBuf> {
        let Some(root) = &self.root else {
            return Vec::new();
        };
        let list = Some(root.join(".gitmodules")).filter(|path| path.is_file());
        let text = list.and_then(|path| self.read_text(&path));
        let settings = text
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| line.split_once('='));
        let mut folders = Vec::new();
        for (_, value) in settings.filter(|(key, _)| key.trim() == "path") {
            let folder = PathBuf::from(value.trim().trim_matches('"'));
            if !root
                .join(&folder)
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
            {
                folders.push(folder);
            }
        }
        folders
    }
}
