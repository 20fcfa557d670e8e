//! From the path of an object, an archive or a shared library to the target that it belongs to.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::Targets;
use crate::bazel::{ASPECT_FOLDER, OutputPath, OutputTree, Place, split_at_objects};
use crate::label::{Label, Package, Repository, SourcePath};

const LIBRARY_SUFFIXES: [&str; 11] = [
    ".pic.a", ".pic.lo", ".lo.lib", ".if.lib", ".a", ".lo", ".lib", ".ifso", ".so", ".dylib",
    ".rlib",
];
const PREBUILT_ATTRIBUTES: [&str; 7] = [
    "srcs",
    "static_library",
    "pic_static_library",
    "shared_library",
    "interface_library",
    "objects",
    "pic_objects",
];

#[derive(Default)]
pub struct OutputDecoder(Mutex<HashMap<PathBuf, Option<Label>>>);

impl OutputDecoder {
    pub fn label_of(&self, targets: &Targets<'_>, place: &Place) -> Option<Label> {
        // rustc leaves a crate's objects among the package's other outputs.
        if place.path.to_string_lossy().ends_with(".rcgu.o") {
            return None;
        }
        // Every object in one folder has the same owner.
        let key = if place.is_loose_output() {
            place.path.parent()?
        } else {
            &place.path
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(label) = known.get(key) {
            return label.clone();
        }
        // The aspect compiles a linkstamp in a folder of its own, below `_objs`.
        let steps = place.path.iter().filter(|step| {
            !step
                .as_encoded_bytes()
                .starts_with(ASPECT_FOLDER.as_bytes())
        });
        let label = decode(
            targets,
            &Place {
                path: steps.collect(),
                member: place.member.clone(),
            },
        );
        known.insert(key.to_owned(), label.clone());
        label
    }
}

impl Targets<'_> {
    /// Whether a target lists a library or an object as one that is already made.
    pub fn ships(&self, label: &Label, place: &Place) -> bool {
        let workspace = self.workspace;
        let file = workspace
            .generated_at(&place.path)
            .or_else(|| workspace.source_at(&place.path));
        let (Some(target), Some(file)) = (
            self.get(label),
            file.and_then(|file| self.file_label(&file)),
        ) else {
            return false;
        };
        self.holding(&target, &PREBUILT_ATTRIBUTES, &file).is_some()
    }
}

fn decode(targets: &Targets<'_>, place: &Place) -> Option<Label> {
    let Some(output) = OutputPath::parse(&place.path) else {
        return prebuilt_owner(targets, &targets.workspace.source_at(&place.path)?);
    };
    let repository = targets
        .workspace
        .repositories
        .of_directory(&output.repository);
    if let Some(label) = object_label(targets, &repository, &output.path) {
        return Some(label);
    }
    let file = SourcePath {
        repository,
        path: output.path.into(),
    };
    let candidates = candidates(&file)?;
    let on_disk = targets.workspace.locate(&place.path);
    from_params(targets, &on_disk, &candidates)
        .or_else(|| {
            candidates
                .iter()
                .find(|label| has_objects(&on_disk, label))
                .cloned()
        })
        .or_else(|| {
            candidates
                .iter()
                .find(|label| targets.get(label).is_some())
                .cloned()
        })
        .or_else(|| prebuilt_owner(targets, &file))
        .or_else(|| installer(targets, &file))
        .or_else(|| by_name_alone(targets, &file, place, &candidates))
}

/// The labels of the targets that would give a library this path, by package and then by name.
fn candidates(file: &SourcePath) -> Option<Vec<Label>> {
    let (directory, name) = (file.path.parent()?, file.path.file_name()?.to_str()?);
    let stem = LIBRARY_SUFFIXES
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    let library = stem.strip_prefix("lib").unwrap_or(stem);
    // A `linkshared` binary is named like its file, and rules_rust adds a hash to a crate's name.
    let mut names = vec![name, library];
    if let Some((unhashed, hash)) = library.rsplit_once('-')
        && hash.chars().all(|digit| digit.is_ascii_digit())
    {
        names.push(unhashed);
    }
    let mut labels = Vec::new();
    // A slash in a name looks like a folder.
    for package in directory.ancestors() {
        let folder = directory.strip_prefix(package).ok()?;
        let package = Package::new(&file.repository, package.to_str()?);
        labels.extend(
            names
                .iter()
                .map(|name| package.target(&folder.join(name).to_string_lossy())),
        );
    }
    Some(labels)
}

fn from_params(targets: &Targets<'_>, library: &Path, candidates: &[Label]) -> Option<Label> {
    let repository = &candidates.first()?.package.repository;
    let params = targets
        .workspace
        .read_text(&OutputTree::params_of(library)?)?;
    let mut owners = params.lines().filter_map(|line| {
        object_label(
            targets,
            repository,
            &OutputPath::parse(Path::new(line))?.path,
        )
    });
    owners.find(|label| candidates.contains(label))
}

fn has_objects(library: &Path, label: &Label) -> bool {
    let package = library.ancestors().nth(label.name.split('/').count());
    package.is_some_and(|folder| OutputTree::objects_in(folder, &label.name).is_dir())
}

/// rules_foreign_cc installs into a folder named after its target, and keeps a second tree in `copy_<name>`.
fn installer(targets: &Targets<'_>, file: &SourcePath) -> Option<Label> {
    let file = targets.file_label(file)?;
    let label = file
        .package
        .target(file.name.split_once('/')?.0.trim_start_matches("copy_"));
    targets.get(&label)?;
    Some(label)
}

fn by_name_alone(
    targets: &Targets<'_>,
    file: &SourcePath,
    place: &Place,
    candidates: &[Label],
) -> Option<Label> {
    // No rule is named like an object, such as the one that link-time optimisation makes.
    if place.member.is_none() && place.stem().is_some() {
        return None;
    }
    let directory = file.path.parent()?;
    // A folder of outputs with no source folder was more likely a package than part of a name.
    let is_stale = targets
        .workspace
        .repositories
        .root(&file.repository)
        .is_some_and(|root| !root.join(directory).is_dir());
    let package = match targets.package_of(file) {
        Some(package) if !is_stale => package,
        _ => Package::new(&file.repository, directory.to_str()?),
    };
    let is_library = file
        .path
        .file_name()?
        .as_encoded_bytes()
        .starts_with(b"lib")
        || !place.is_shared();
    candidates
        .iter()
        .filter(|label| label.package == package)
        .nth(usize::from(is_library))
        .cloned()
}

/// From `<package>/_objs/<name>/[<folder>/]<stem>.o`, where the name may hold slashes.
///
/// The folder is a number, the name of a generated folder of sources, or up to Bazel 0.14 the source's own.
fn object_label(targets: &Targets<'_>, repository: &Repository, path: &str) -> Option<Label> {
    let (package, rest) = split_at_objects(path.as_bytes())?;
    let (package, rest) = (&path[..package.len()], &path[path.len() - rest.len()..]);
    let (folder, _) = rest.rsplit_once('/')?;
    let package = Package::new(repository, package);
    let Some((first, below)) = folder.split_once('/') else {
        return Some(package.target(folder));
    };
    let names = Path::new(folder).ancestors().filter_map(Path::to_str);
    let mut labels = names
        .filter(|name| !name.is_empty())
        .map(|name| package.target(name));
    if let Some(label) = labels.clone().find(|label| targets.get(label).is_some()) {
        return Some(label);
    }
    let below = Path::new(below);
    if below.starts_with("external")
        || (!package.path.is_empty() && below.starts_with(&*package.path))
    {
        return Some(package.target(first));
    }
    labels.find(|label| !is_numbered(&label.name))
}

fn is_numbered(folder: &str) -> bool {
    folder.rsplit_once('/').is_some_and(|(_, last)| {
        ["arc", "non_arc"].contains(&last) || last.chars().all(|digit| digit.is_ascii_digit())
    })
}

fn prebuilt_owner(targets: &Targets<'_>, file: &SourcePath) -> Option<Label> {
    let owners = targets.owners(file, &PREBUILT_ATTRIBUTES);
    let (owner, _) = owners
        .iter()
        .min_by_key(|(target, _)| !target.kind.is_linkable())?;
    Some(owner.label.clone())
}
