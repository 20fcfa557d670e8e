//! The layout of `bazel-out` and of the output base around it.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use super::walk::{Listing, walk};

const LINKABLE: [&str; 9] = ["o", "obj", "a", "lo", "lib", "rlib", "so", "dylib", "tbd"];

/// An object by the path that a link line or a log would give it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub path: PathBuf,
    pub member: Option<String>,
}

impl Place {
    /// Reads `path` or `archive(member)`.
    pub fn parse(text: &str) -> Self {
        let text = text.replace('\\', "/");
        let (path, member) = text
            .strip_suffix(')')
            .and_then(|text| text.rsplit_once('('))
            .map_or((&*text, None), |(path, member)| (path, Some(member)));
        // A sandbox or another machine puts its own directories in front.
        let path = path
            .rfind("bazel-out/")
            .map_or(path, |start| &path[start..]);
        Self {
            path: path.into(),
            member: member.map(str::to_owned),
        }
    }

    /// The source file's name without its extension, which Bazel gives to the object.
    pub fn stem(&self) -> Option<&str> {
        let name = self
            .member
            .as_deref()
            .map_or(self.path.as_path(), Path::new)
            .file_name()?
            .to_str()?;
        let stem = name.strip_suffix(".o").or(name.strip_suffix(".obj"))?;
        Some(stem.strip_suffix(".pic").unwrap_or(stem))
    }

    pub fn is_shared(&self) -> bool {
        self.path.file_name().is_some_and(is_shared_library)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(out)?;
        self.member
            .as_ref()
            .map_or(Ok(()), |member| write!(out, "({member})"))
    }
}

pub fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
}

fn is_shared_library(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    [".so", ".dylib", ".tbd"]
        .iter()
        .any(|extension| unversioned.ends_with(extension))
}

/// A path under `bazel-out`, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputPath {
    pub configuration: String,
    /// The repository's canonical name, or empty.
    pub repository: String,
    /// From the root of that repository.
    pub path: String,
}

impl OutputPath {
    pub fn parse(path: &Path) -> Option<Self> {
        let path = path.to_string_lossy();
        let (above, below) = path.strip_prefix("bazel-out/")?.split_once("/bin/")?;
        // The sibling layout puts the repository above the configuration.
        let (sibling, configuration) = above.split_once('/').unwrap_or(("", above));
        let below = decode_solib(below).unwrap_or_else(|| below.to_owned());
        let external = below
            .strip_prefix("external/")
            .or(below.strip_prefix("../"))
            .and_then(|rest| rest.split_once('/'));
        let (repository, path) = external.unwrap_or((sibling, &below));
        Some(Self {
            configuration: configuration.into(),
            repository: repository.into(),
            path: path.into(),
        })
    }

    /// `opt`, `dbg` or `fastbuild`, which Bazel writes into a configuration's name.
    pub fn compilation_mode(configuration: &str) -> Option<&str> {
        configuration
            .split('-')
            .find(|word| ["opt", "dbg", "fastbuild"].contains(word))
    }
}

/// The real path of a library that a `cc_test` links through `_solib_<cpu>`.
fn decode_solib(path: &str) -> Option<String> {
    let (_, link) = path.strip_prefix("_solib_")?.split_once('/')?;
    let unescape = |text: &str| {
        let mut pieces = text.split('_');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |done, piece| {
            let escapes = [("U", "_"), ("S", "/"), ("B", "\\"), ("C", ":"), ("A", "@")];
            done + &escapes
                .iter()
                .find_map(|(code, plain)| Some(format!("{plain}{}", piece.strip_prefix(code)?)))
                .unwrap_or(format!("_{piece}"))
        })
    };
    match link.split_once('/') {
        // A prebuilt or `linkshared` library keeps its name, in a folder named after its package.
        Some((folder, file)) => {
            let folder = unescape(folder);
            let package = folder
                .rsplit_once("___")
                .map_or(&*folder, |(_, package)| package)
                .trim_start_matches('_');
            Some(Path::new(package).join(file).to_string_lossy().into_owned())
        }
        None => {
            let name = link.strip_prefix("lib")?;
            Some(unescape(
                name.strip_prefix("ST-")
                    .and_then(|rest| rest.split_once('_'))
                    .map_or(name, |(_, name)| name),
            ))
        }
    }
}

#[derive(Clone, Debug)]
pub struct OutputTree {
    /// The real path of `bazel-out`.
    pub root: PathBuf,
    /// `None` for a tree that was copied out of its output base.
    pub base: Option<PathBuf>,
}

impl OutputTree {
    pub fn at(path: &Path) -> Option<Self> {
        let root = path.canonicalize().ok().filter(|root| root.is_dir())?;
        let base = root
            .ancestors()
            .nth(2)
            .filter(|execroot| execroot.ends_with("execroot"))
            .and_then(Path::parent)
            .map(Path::to_owned);
        Some(Self { root, base })
    }

    /// The workspace that Bazel last built into this tree.
    pub fn recorded_workspace(&self) -> Option<PathBuf> {
        Some(
            crate::binary::read_text(&self.base.as_ref()?.join("DO_NOT_BUILD_HERE"))
                .ok()?
                .trim_end()
                .into(),
        )
    }

    /// The file for a path below `bazel-out`. A `_solib` link is absolute, so in a copy it points at the original.
    pub fn locate(&self, below: &Path) -> PathBuf {
        let path = self.root.join(below);
        if !bstr::ByteSlice::contains_str(below.as_os_str().as_encoded_bytes(), "/_solib_") {
            return path;
        }
        let Ok(target) = path.read_link() else {
            return path;
        };
        let place = Place::parse(&target.to_string_lossy());
        place
            .path
            .strip_prefix("bazel-out")
            .map(|below| self.root.join(below))
            .or_else(|_| path.canonicalize())
            .unwrap_or(path)
    }

    pub fn configurations(&self) -> Vec<String> {
        let folders = self
            .root
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().join("bin").is_dir());
        folders
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }

    /// The params file of the action that makes an output: `-2` up to Bazel 7 and `-0` from 8.
    pub fn params_of(output: &Path) -> Option<PathBuf> {
        Self::newest(
            ["-2.params", "-0.params", "-1.params", "-3.params"]
                .into_iter()
                .map(|suffix| {
                    let mut name = output.as_os_str().to_owned();
                    name.push(suffix);
                    PathBuf::from(name)
                }),
        )
    }

    pub fn newest(paths: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
        paths
            .filter_map(|path| Some((modified(&path)?, path)))
            .max()
            .map(|(_, path)| path)
    }

    pub fn is_linkable(name: &OsStr) -> bool {
        Path::new(name)
            .extension()
            .is_some_and(|extension| LINKABLE.iter().any(|known| extension == *known))
            || is_shared_library(name)
    }

    /// The files with accepted names, without the second copies that runfiles and `_solib` hold.
    pub fn files(&self, accepts: &(impl Fn(&OsStr) -> bool + Sync)) -> Vec<PathBuf> {
        let is_copy = |name: &str| {
            name.ends_with(".runfiles")
                || name.starts_with("_solib_")
                || name.ends_with(".lto")
                || ["_tmp", "testlogs", "_virtual_includes"].contains(&name)
        };
        walk(&self.root, &|_, listing: &mut Listing| {
            listing
                .directories
                .retain(|name| !is_copy(&name.to_string_lossy()));
            listing.files.retain(|name| accepts(name));
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_paths_apart() {
        for (path, repository, below) in [
            ("bazel-out/k8-opt/bin/se/_objs/a/a.o", "", "se/_objs/a/a.o"),
            (
                "bazel-out/k8-opt/bin/external/zip+/lib/libz.a",
                "zip+",
                "lib/libz.a",
            ),
            ("bazel-out/zip+/k8-opt/bin/lib/libz.a", "zip+", "lib/libz.a"),
            (
                "bazel-out/k8-opt/bin/_solib_k8/libexternal_Smy_Uext+_Ssub_Slibe_Ulib.so",
                "my_ext+",
                "sub/libe_lib.so",
            ),
            (
                "bazel-out/k8-opt/bin/_solib_k8/_U_S_Ssdk_Capp___Usdk/libsdk.so",
                "",
                "sdk/libsdk.so",
            ),
        ] {
            let parsed = OutputPath::parse(Path::new(path)).unwrap();
            assert_eq!(
                (&*parsed.configuration, &*parsed.repository, &*parsed.path),
                ("k8-opt", repository, below)
            );
        }
    }
}
