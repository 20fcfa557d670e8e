//! Names of repositories, packages, targets and source files.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::file_kind::FileKind;

/// As a label in the main repository writes it: empty, `@zlib`, or `@@zlib+` where it has no other
/// name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repository(Option<Arc<str>>);

impl Repository {
    pub fn apparent(name: &str) -> Self {
        Self(Some(format!("@{name}").into()))
    }

    pub fn canonical(name: &str) -> Self {
        Self(Some(format!("@@{name}").into()))
    }

    fn written(text: &str) -> Self {
        Self((!text.is_empty()).then(|| text.into()))
    }

    pub fn is_main(&self) -> bool {
        self.0.is_none()
    }

    /// Whether only its canonical name is known, because the main repository does not declare it.
    pub fn is_canonical(&self) -> bool {
        self.text().starts_with("@@")
    }

    pub fn name(&self) -> &str {
        self.text().trim_start_matches('@')
    }

    fn text(&self) -> &str {
        self.0.as_deref().unwrap_or("")
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.text())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Package {
    pub repository: Repository,
    pub path: Arc<str>,
}

impl Package {
    pub fn new(repository: &Repository, path: &str) -> Self {
        Self {
            repository: repository.clone(),
            path: path.into(),
        }
    }

    pub fn target(&self, name: &str) -> Label {
        Label {
            package: self.clone(),
            name: name.into(),
        }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.repository == other.repository && Path::new(&*other.path).starts_with(&*self.path)
    }
}

impl fmt::Display for Package {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}//{}", self.repository, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub package: Package,
    pub name: Arc<str>,
}

impl Label {
    /// Reads a label as it is written in `base`. The repository's name is taken as it stands.
    pub fn parse(text: &str, base: &Package) -> Option<Self> {
        // A large workspace has millions, and a search for two letters takes longer to set up than to run.
        let slashes = text.as_bytes().windows(2).position(|pair| pair == b"//");
        let (repository, rest) = match slashes.map(|at| (&text[..at], &text[at + 2..])) {
            Some(("", rest)) => (base.repository.clone(), rest),
            Some(("@" | "@@", rest)) => (Repository::default(), rest),
            Some((repository, rest)) if repository.starts_with('@') => {
                (Repository::written(repository), rest)
            }
            None if text.starts_with('@') => {
                let root = Package::new(&Repository::written(text), "");
                return Some(root.target(text.trim_start_matches('@')));
            }
            _ => return Self::parse_relative(text, base),
        };
        let (path, name) = match rest.split_once(':') {
            Some(both) => both,
            None => (rest, rest.rsplit('/').next()?),
        };
        let leaves_repository = path.starts_with('/') || path.split('/').any(|step| step == "..");
        if name.is_empty() || leaves_repository {
            return None;
        }
        Some(Package::new(&repository, path).target(name))
    }

    fn parse_relative(text: &str, base: &Package) -> Option<Self> {
        let name = text.strip_prefix(':').unwrap_or(text);
        if name.is_empty() || name.contains(':') {
            return None;
        }
        Some(base.target(name))
    }

    /// Reads a label that does not depend on where it is written.
    pub fn parse_absolute(text: &str) -> Option<Self> {
        if !text.starts_with("//") && !text.starts_with('@') {
            return None;
        }
        Self::parse(text, &Package::default())
    }

    /// The short form that a BUILD file in `base` would write.
    pub fn written_in(&self, base: &Package) -> String {
        if self.package == *base {
            return format!(":{}", self.name);
        }
        let Package { repository, path } = &self.package;
        let prefix = if *repository == base.repository {
            String::new()
        } else if repository.is_main() {
            "@".to_owned()
        } else if path.is_empty() && repository.name() == &*self.name {
            return repository.to_string();
        } else {
            repository.to_string()
        };
        if path.rsplit('/').next() == Some(&self.name) {
            format!("{prefix}//{path}")
        } else {
            format!("{prefix}//{path}:{}", self.name)
        }
    }

    pub fn as_source(&self) -> SourcePath {
        SourcePath {
            repository: self.package.repository.clone(),
            path: Path::new(&*self.package.path).join(&*self.name),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.package, self.name)
    }
}

/// A file by its path from the root of its repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourcePath {
    pub repository: Repository,
    pub path: PathBuf,
}

impl SourcePath {
    pub fn extension(&self) -> &str {
        self.path
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default()
    }

    pub fn kind(&self) -> FileKind {
        FileKind::of(&self.path)
    }

    /// Whether a C or C++ rule compiles it, as opposed to including it.
    pub fn is_compiled(&self) -> bool {
        self.kind() == FileKind::Compiled
    }
}

impl fmt::Display for SourcePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.repository.is_main() {
            write!(out, "{}//", self.repository)?;
        }
        self.path.display().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_shortens_each_form() {
        let base = Package::new(&Repository::default(), "app");
        for (text, full, short) in [
            ("lib", "//app:lib", ":lib"),
            ("//net/http", "//net/http:http", "//net/http"),
            ("@@//:tools/real.v2", "//:tools/real.v2", "//:tools/real.v2"),
            ("@zlib", "@zlib//:zlib", "@zlib"),
            (
                "@zip//lib:inflate",
                "@zip//lib:inflate",
                "@zip//lib:inflate",
            ),
        ] {
            let label = Label::parse(text, &base).unwrap();
            assert_eq!(
                (label.to_string().as_str(), label.written_in(&base).as_str()),
                (full, short)
            );
        }
        assert_eq!(Label::parse("//../outside:x", &base), None);
    }
}
