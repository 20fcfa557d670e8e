//! Paths as Bazel's actions write them, and what each says about its file. Reads nothing.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::file_kind::FileKind;

pub(super) const OUT: &str = "bazel-out";
/// What `--experimental_output_paths=strip` writes for every configuration's folder.
pub const MAPPED: &str = "bazel-out/cfg/";
pub(super) const OBJECTS: &str = "_objs";
pub(super) const SOLIB: &str = "_solib_";
/// A params file, as a command line names it.
pub const PARAMS_PATTERN: &str = r"bazel-out[/\\].+?\.params";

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
        let (path, member) = match text
            .strip_suffix(')')
            .and_then(|text| text.rsplit_once('('))
        {
            Some((path, member)) => (path, Some(member.to_owned())),
            None => (text.as_str(), None),
        };
        if let Some((_, below)) = path.rsplit_once("bazel-bin/") {
            return Self {
                member,
                ..Self::below_bin(below)
            };
        }
        // A sandbox or another machine puts its own directories in front.
        let start = path.rfind("bazel-out/").unwrap_or(0);
        Self {
            path: path[start..].into(),
            member,
        }
    }

    /// An output of which only the path below `bin/` is known.
    pub fn below_bin(path: impl AsRef<Path>) -> Self {
        let path = Path::new(OUT).join("_/bin").join(path);
        Self { path, member: None }
    }

    /// The link through which a `cc_test` gets a library, if a file is named like one.
    pub fn of_solib(file_name: &str) -> Option<Self> {
        if !file_name.contains("_S") && !file_name.starts_with("liblib") {
            return None;
        }
        Some(Self::below_bin(Path::new(SOLIB).join(file_name)))
    }

    /// The source file's name without its extension, which Bazel gives to the object.
    pub fn stem(&self) -> Option<&str> {
        let file = self
            .member
            .as_deref()
            .map_or(self.path.as_path(), Path::new);
        let name = file.file_name()?.to_str()?;
        let stem = name.strip_suffix(".o").or(name.strip_suffix(".obj"))?;
        Some(stem.strip_suffix(".pic").unwrap_or(stem))
    }

    pub fn is_shared(&self) -> bool {
        FileKind::of(&self.path) == FileKind::SharedLibrary
    }

    /// An object that the build made, and that is in no archive.
    pub fn is_loose_output(&self) -> bool {
        self.member.is_none() && self.stem().is_some() && self.is_output()
    }

    pub fn is_output(&self) -> bool {
        self.path.starts_with(OUT)
    }

    /// Whether it is an object that a compile action left in its target's folder.
    pub fn is_loose_object(&self) -> bool {
        self.is_output() && self.path.iter().any(|step| step == OBJECTS)
    }

    /// Bazel numbers the folders of a target's sources that share a stem.
    pub fn is_in_numbered_folder(&self) -> bool {
        let folder = self.path.parent().and_then(Path::file_name);
        folder.is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
    }

    pub fn configuration(&self) -> Option<Configuration> {
        Some(OutputPath::parse(&self.path)?.configuration)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(out)?;
        match &self.member {
            Some(member) => write!(out, "({member})"),
            None => Ok(()),
        }
    }
}

/// `<package>/_objs/<rest>` as its two parts.
pub fn split_at_objects(path: &[u8]) -> Option<(&[u8], &[u8])> {
    // The objects of a generated folder of sources may lie apart.
    static FOLDERS: LazyLock<[Finder<'_>; 2]> =
        LazyLock::new(|| ["/_objs/", "/_pic_objs/"].map(Finder::new));
    FOLDERS.iter().find_map(|folder| {
        if let Some(rest) = path.strip_prefix(&folder.needle()[1..]) {
            return Some((&path[..0], rest));
        }
        let start = folder.find(path)?;
        Some((&path[..start], &path[start + folder.needle().len()..]))
    })
}

/// The name of a folder in `bazel-out`, such as `k8-opt`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Configuration(pub(super) String);

impl Configuration {
    pub fn name(&self) -> &str {
        &self.0
    }

    /// The compilation mode that Bazel wrote into the name.
    pub fn mode(&self) -> Option<&str> {
        self.0
            .split('-')
            .find(|word| ["opt", "dbg", "fastbuild"].contains(word))
    }

    pub fn mode_flag(&self) -> Option<String> {
        Some(format!("--compilation_mode={}", self.mode()?))
    }

    /// The value of `--cpu`, which comes before the mode.
    pub fn cpu(&self) -> Option<&str> {
        Some(self.0.split_once(&format!("-{}", self.mode()?))?.0)
    }

    /// Whether it is a tool's, or a transition's, so that its options are not the command's own.
    pub fn is_transitioned(&self) -> bool {
        self.is_exec() || self.0.split('-').any(|word| word == "ST")
    }

    pub fn is_exec(&self) -> bool {
        self.0
            .split('-')
            .any(|word| matches!(word, "exec" | "host"))
    }
}

/// A path under `bazel-out`, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputPath {
    pub configuration: Configuration,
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
            .or(below.strip_prefix("../"));
        let (repository, path) = external
            .and_then(|rest| rest.split_once('/'))
            .unwrap_or((sibling, &below));
        Some(Self {
            configuration: Configuration(configuration.into()),
            repository: repository.into(),
            path: path.into(),
        })
    }

    /// The same file's path, were it of the repository with this folder, or with none of the main one.
    pub fn in_repository(&self, folder: &str) -> PathBuf {
        let mut path = Path::new(OUT).join(self.configuration.name()).join("bin");
        if !folder.is_empty() {
            path.extend(["external", folder]);
        }
        path.join(&self.path)
    }
}

/// The real path of a library that a `cc_test` links through `_solib_<cpu>`.
fn decode_solib(path: &str) -> Option<String> {
    let (_, link) = path.strip_prefix(SOLIB)?.split_once('/')?;
    // A prebuilt or `linkshared` library keeps its name, in a folder named after its package.
    if let Some((folder, file)) = link.split_once('/') {
        let folder = unescape(folder);
        let package = folder
            .rsplit_once("___")
            .map_or(&*folder, |(_, package)| package);
        let path = Path::new(package.trim_start_matches('_')).join(file);
        return Some(path.to_string_lossy().into_owned());
    }
    let name = link.strip_prefix("lib")?;
    match name
        .strip_prefix("ST-")
        .and_then(|rest| rest.split_once('_'))
    {
        Some((_transition, name)) => Some(unescape(name)),
        None => Some(unescape(name)),
    }
}

fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let escaped = match (letter, letters.peek()) {
            ('_', Some('U')) => '_',
            ('_', Some('S')) => '/',
            ('_', Some('B')) => '\\',
            ('_', Some('C')) => ':',
            ('_', Some('A')) => '@',
            _ => {
                plain.push(letter);
                continue;
            }
        };
        plain.push(escaped);
        letters.next();
    }
    plain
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
                (
                    parsed.configuration.name(),
                    &*parsed.repository,
                    &*parsed.path
                ),
                ("k8-opt", repository, below)
            );
        }
    }
}
