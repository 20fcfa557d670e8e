//! Undoes path mapping, under which an action says `bazel-out/cfg` for every configuration.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::Reader;
use super::log::{LoggedLink, Message};
use crate::bazel::{Configuration, MAPPED, OutputPath};

impl Reader<'_> {
    /// Any other path stays as it is. `own` is the configuration of the link.
    pub(super) fn unmapped(&self, path: &Path, own: Option<&Configuration>) -> PathBuf {
        let workspace = self.workspace();
        let outputs = workspace.outputs.as_ref();
        let real = outputs.and_then(|outputs| outputs.unmapped(path, own, &workspace.gaps));
        real.unwrap_or_else(|| path.to_owned())
    }

    pub(super) fn unmap_link(&self, logged: &mut LoggedLink) {
        let mut own = None;
        if let Some(params) = &mut logged.params {
            *params = self.unmapped(params, None);
            own = OutputPath::parse(params).map(|output| output.configuration);
        }
        self.unmap_message(&mut logged.message, own.as_ref());
    }

    pub(super) fn unmap_message(&self, message: &mut Message, own: Option<&Configuration>) {
        message.move_paths(|path| *path = self.unmapped(path, own));
    }

    /// A path may stand at the end of an option, or in a list with commas.
    pub(super) fn unmap_arguments(&self, arguments: &mut [BString], own: Option<&Configuration>) {
        let mapped = memchr::memmem::Finder::new(MAPPED);
        for argument in arguments
            .iter_mut()
            .filter(|word| mapped.find(word).is_some())
        {
            let mut parts = Vec::new();
            for part in argument.split_str(",") {
                let (option, path) = part.split_at(part.find(MAPPED).unwrap_or(part.len()));
                let path = self.unmapped(&path.to_path_lossy(), own);
                parts.push([option, path.as_os_str().as_encoded_bytes()].concat());
            }
            *argument = parts.join(&b',').into();
        }
    }
}
