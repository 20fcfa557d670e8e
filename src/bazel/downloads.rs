//! Which outputs a build brings from a cache or an executor to this disk.

use super::options::{Options, settings};
use super::{Release, Verb, Workspace};

const STORES: [&str; 3] = ["remote_executor", "remote_cache", "disk_cache"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Downloads {
    All,
    /// Those of the targets that were asked for.
    Toplevel,
    Minimal,
}

impl Downloads {
    /// For a build with these flags, on top of the rc files.
    pub fn of(workspace: &Workspace, flags: &[String]) -> Self {
        let options =
            workspace
                .bazelrc
                .options(Verb::Build, std::env::consts::OS, &settings(flags));
        let has_store = STORES
            .iter()
            .any(|name| options.last(name).is_some_and(|place| !place.is_empty()));
        let release = workspace.output_base().and_then(Release::behind);
        match Self::chosen(&options) {
            // A wrapper may name the store, but nobody chooses a mode without one.
            Some(chosen) => chosen,
            None if has_store && !release.is_some_and(Release::downloads_all_by_default) => {
                Self::Toplevel
            }
            None => Self::All,
        }
    }

    fn chosen(options: &Options) -> Option<Self> {
        options.all().iter().rev().find_map(|setting| {
            let mode = match setting.name.strip_prefix("remote_download_")? {
                "outputs" => &setting.value,
                mode => mode,
            };
            match mode {
                "all" => Some(Self::All),
                "toplevel" => Some(Self::Toplevel),
                "minimal" => Some(Self::Minimal),
                _ => None,
            }
        })
    }
}
