//! Where a finding is, as a code host wants it: by a path from the root of the git repository.

use std::path::{Path, PathBuf};

use crate::bazel::Workspace;
use crate::diagnose::Finding;

pub struct CodeHost<'a> {
    workspace: &'a Workspace,
    /// That of the repository, or failing that the workspace's.
    root: Option<&'a Path>,
}

pub struct Spot {
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl<'a> CodeHost<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        let own = workspace.root.as_deref();
        let mut folders = own.into_iter().flat_map(Path::ancestors);
        let root = folders.find(|folder| folder.join(".git").exists()).or(own);
        Self { workspace, root }
    }

    /// `None` for a file that is fetched, or lies elsewhere.
    fn inside(&self, file: &Path) -> Option<PathBuf> {
        if self
            .workspace
            .output_base()
            .is_some_and(|base| file.starts_with(&base.path))
        {
            return None;
        }
        Some(file.strip_prefix(self.root?).ok()?.to_owned())
    }

    /// The BUILD text that the finding is about, if the repository has it.
    pub fn spot(&self, finding: &Finding) -> Option<Spot> {
        let mut sites = finding.main_site().into_iter().chain(&finding.site);
        sites.find_map(|site| {
            Some(Spot {
                path: self.inside(&site.file.path)?,
                line: site.line(),
                column: site.column(),
            })
        })
    }

    /// Failing that, the top of the failed target's BUILD file, or of the file that marks the workspace.
    pub fn nearest_spot(&self, finding: &Finding) -> Spot {
        self.spot(finding).unwrap_or_else(|| {
            let labels = finding.user.iter().chain(&finding.links);
            let builds = labels.filter_map(|label| self.workspace.build_file(&label.package));
            let mut files = builds.chain(self.workspace.marker());
            let path = files.find_map(|file| self.inside(&file));
            Spot {
                path: path.unwrap_or("MODULE.bazel".into()),
                line: 1,
                column: 1,
            }
        })
    }
}
