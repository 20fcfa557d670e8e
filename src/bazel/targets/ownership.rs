//! From a file, source or output, to the targets that it belongs to.

use std::path::Path;
use std::rc::Rc;

use super::{Kind, Target, Targets};
use crate::bazel::starlark::Item;
use crate::bazel::{OutputPath, OutputTree, Place, split_at_objects};
use crate::label::{Label, Package, Repository, SourcePath};

const MAX_FILEGROUP_NESTING: usize = 8;
const LIBRARY_SUFFIXES: [&str; 11] = [
    ".pic.a", ".pic.lo", ".lo.lib", ".if.lib", ".a", ".lo", ".lib", ".ifso", ".so", ".dylib",
    ".rlib",
];

impl Targets<'_> {
    /// The nearest package at or above a file.
    pub fn package_of(&self, file: &SourcePath) -> Option<Package> {
        let packages = file
            .path
            .ancestors()
            .skip(1)
            .filter_map(|directory| Some(Package::new(&file.repository, directory.to_str()?)));
        packages
            .into_iter()
            .find(|package| self.package(package).is_some())
    }

    /// The item by which one of a target's attributes holds a file, itself or through a filegroup.
    pub fn holding(&self, target: &Target, attributes: &[&str], file: &Label) -> Option<Item> {
        self.holding_within(target, attributes, file, MAX_FILEGROUP_NESTING)
    }

    fn holding_within(
        &self,
        target: &Target,
        attributes: &[&str],
        file: &Label,
        depth: usize,
    ) -> Option<Item> {
        let items = attributes
            .iter()
            .filter_map(|name| target.attributes.get(*name))
            .flat_map(|values| &values.items);
        let holds = |item: &&Item| match &item.glob {
            Some(glob) => target.label.package == file.package && glob.matches(&file.name),
            // Nearly every item is another source file, and is passed over without being parsed.
            None if !item.text.ends_with(&*file.name)
                && [".cc", ".h", ".cpp", ".c"]
                    .iter()
                    .any(|extension| item.text.ends_with(extension)) =>
            {
                false
            }
            None => self.label_in(target, &item.text).is_some_and(|label| {
                let group = || {
                    self.declared(&label).filter(|group| {
                        depth > 0 && matches!(group.kind, Kind::Filegroup | Kind::Alias)
                    })
                };
                label == *file
                    || group().is_some_and(|group| {
                        self.holding_within(&group, &["srcs", "actual"], file, depth - 1)
                            .is_some()
                    })
            }),
        };
        items
            .filter(holds)
            .min_by_key(|item| item.guard.is_some())
            .cloned()
    }

    pub fn file_label(&self, file: &SourcePath) -> Option<Label> {
        let package = self.package_of(file)?;
        Some(package.target(file.path.strip_prefix(&*package.path).ok()?.to_str()?))
    }

    /// The rules that list a file in one of these attributes, each with the item that does.
    pub fn owners(&self, file: &SourcePath, attributes: &[&str]) -> Vec<(Rc<Target>, Item)> {
        let Some(label) = self.file_label(file) else {
            return Vec::new();
        };
        let within = |package: &Package| -> Vec<_> {
            let targets = self.in_package(package).into_iter();
            targets
                .filter_map(|target| {
                    self.holding(&target, attributes, &label)
                        .map(|item| (target, item))
                })
                .collect()
        };
        let (mut owners, groups): (Vec<_>, Vec<_>) = within(&label.package)
            .into_iter()
            .partition(|(target, _)| !matches!(target.kind, Kind::Filegroup | Kind::Alias));
        owners.retain(|(target, _)| target.kind != Kind::Other);
        if owners.is_empty() {
            // Another package may list the file, or a filegroup that holds it.
            let mut packages: Vec<_> = groups
                .iter()
                .map(|(group, _)| &group.label)
                .chain([&label])
                .flat_map(|label| self.packages_naming(label))
                .collect();
            packages.sort();
            packages.dedup();
            owners = packages
                .iter()
                .flat_map(within)
                .filter(|(target, _)| {
                    !matches!(target.kind, Kind::Filegroup | Kind::Alias | Kind::Other)
                })
                .collect();
        }
        if owners
            .iter()
            .any(|(target, item)| target.is_guess || item.guard.is_some())
            || (owners.is_empty() && !self.lists_all_sources(&label.package))
        {
            self.doubt(&label.package);
        }
        owners
    }

    /// Whether every source that the package compiles can be seen.
    pub fn lists_all_sources(&self, package: &Package) -> bool {
        let is_plain = |target: &Rc<Target>| {
            target
                .attributes
                .get("srcs")
                .is_none_or(|srcs| !srcs.is_open)
        };
        self.package(package)
            .is_some_and(|package| package.is_complete && package.targets.values().all(is_plain))
    }

    /// The source that a target compiles into an object with this stem, if it lists one by name.
    pub fn source_with_stem(&self, target: &Target, stem: &str) -> Option<SourcePath> {
        let sources = target
            .attributes
            .get("srcs")?
            .texts()
            .filter(|text| text.contains(stem))
            .filter_map(|text| self.label_in(target, text))
            .map(|label| label.as_source());
        sources.into_iter().find(|source| {
            source.is_compiled() && source.path.file_stem().is_some_and(|own| own == stem)
        })
    }

    /// The target that an object, archive or shared library belongs to.
    pub fn label_of(&self, place: &Place) -> Option<Label> {
        // Every object in one folder has the same owner.
        let is_loose = place.member.is_none() && place.stem().is_some() && place.is_output();
        let key = if is_loose {
            place.path.parent()?
        } else {
            &place.path
        };
        if let Some(known) = self.output_labels.borrow().get(key) {
            return known.clone();
        }
        let label = self.find_label(place);
        if let Some((label, stem)) = label.as_ref().zip(place.stem())
            && let Some(package) = self.package(&label.package)
        {
            let compiles_it = package
                .macros_for(&label.name)
                .into_iter()
                .find(|call| self.source_with_stem(call, stem).is_some());
            if let Some(call) = compiles_it {
                self.generated
                    .borrow_mut()
                    .entry(label.clone())
                    .or_insert_with(|| call.clone());
            }
        }
        self.output_labels
            .borrow_mut()
            .insert(key.to_owned(), label.clone());
        label
    }

    fn find_label(&self, place: &Place) -> Option<Label> {
        let Some(output) = OutputPath::parse(&place.path) else {
            return self.prebuilt_owner(&self.workspace.source_at(&place.path)?);
        };
        let repository = self.workspace.repositories.of_directory(&output.repository);
        if let Some(label) = self.object_label(&repository, &output.path) {
            return Some(label);
        }
        let (directory, file) = output.path.rsplit_once('/').unwrap_or(("", &output.path));
        let as_source = SourcePath {
            repository: repository.clone(),
            path: output.path.clone().into(),
        };
        let stem = LIBRARY_SUFFIXES
            .iter()
            .find_map(|suffix| file.strip_suffix(suffix))
            .unwrap_or(file);
        let library = stem.strip_prefix("lib").unwrap_or(stem);
        // rules_rust adds a hash to a crate's name.
        let unhashed = library
            .rsplit_once('-')
            .filter(|(_, hash)| hash.chars().all(|c| c.is_ascii_digit()))
            .map(|(name, _)| name);
        // A `linkshared` binary is named like its file. A slash in a name looks like a folder.
        let names = [Some(file), Some(library), unhashed].into_iter().flatten();
        let splits = Path::new(directory).ancestors().filter_map(|package| {
            Some((
                package.to_str()?,
                Path::new(directory).strip_prefix(package).ok()?,
            ))
        });
        let candidates: Vec<_> = splits
            .flat_map(|(package, folder)| {
                names.clone().map(move |name| (package, folder.join(name)))
            })
            .map(|(package, name)| {
                Package::new(&repository, package).target(&name.to_string_lossy())
            })
            .collect();

        let on_disk = self.workspace.locate(&place.path);
        let objects_of = |label: &Label| {
            on_disk
                .ancestors()
                .nth(label.name.split('/').count())
                .is_some_and(|folder| OutputTree::objects_in(folder, &label.name).is_dir())
        };
        let from_params = || {
            let params = self
                .workspace
                .read_text(&OutputTree::params_of(&on_disk)?)?;
            let mut objects = params.lines().filter_map(|line| {
                self.object_label(&repository, &OutputPath::parse(Path::new(line))?.path)
            });
            objects.find(|label| candidates.contains(label))
        };
        let declared = || {
            candidates
                .iter()
                .find(|label| self.declared(label).is_some())
                .cloned()
        };
        // rules_foreign_cc installs into a folder named after its target, and keeps a second tree in `copy_<name>`.
        let installed = || {
            let file = self.file_label(&as_source)?;
            self.declared(
                &file
                    .package
                    .target(file.name.split_once('/')?.0.trim_start_matches("copy_")),
            )
            .map(|target| target.label.clone())
        };
        let plain = || {
            let package = self
                .package_of(&as_source)
                .filter(|_| !self.is_stale_folder(&repository, directory))
                .unwrap_or(Package::new(&repository, directory));
            candidates
                .iter()
                .filter(|label| label.package == package)
                .nth(usize::from(file.starts_with("lib") || !place.is_shared()))
                .cloned()
        };
        from_params()
            .or_else(|| candidates.iter().find(|label| objects_of(label)).cloned())
            .or_else(declared)
            .or_else(|| self.prebuilt_owner(&as_source))
            .or_else(installed)
            .or_else(plain)
    }

    /// Whether a folder of outputs has no source folder, so that it was more likely a package than part of a name.
    fn is_stale_folder(&self, repository: &Repository, directory: &str) -> bool {
        self.workspace
            .repositories
            .root(repository)
            .is_some_and(|root| !root.join(directory).is_dir())
    }

    /// From `<package>/_objs/<name>/[<number>/]<stem>.o`, where the name may hold slashes.
    fn object_label(&self, repository: &Repository, path: &str) -> Option<Label> {
        let (package, _) = split_at_objects(path.as_bytes())?;
        let package = &path[..package.len()];
        let rest = path[package.len()..]
            .trim_start_matches('/')
            .split_once('/')?
            .1;
        let (package, folder) = (Package::new(repository, package), Path::new(rest).parent()?);
        let declared = folder
            .ancestors()
            .filter_map(Path::to_str)
            .map(|name| package.target(name))
            .find(|label| self.declared(label).is_some());
        let is_numbered = |name: &&str| {
            name.rsplit_once('/').is_some_and(|(_, last)| {
                ["arc", "non_arc"].contains(&last) || last.chars().all(|c| c.is_ascii_digit())
            })
        };
        let name = folder
            .ancestors()
            .filter_map(Path::to_str)
            .find(|name| !is_numbered(name))
            .filter(|name| !name.is_empty())?;
        Some(
            declared
                .filter(|label| label.name.len() >= name.len())
                .unwrap_or_else(|| package.target(name)),
        )
    }

    fn prebuilt_owner(&self, file: &SourcePath) -> Option<Label> {
        let attributes = [
            "srcs",
            "static_library",
            "pic_static_library",
            "shared_library",
            "interface_library",
            "objects",
            "pic_objects",
        ];
        let owners = self.owners(file, &attributes);
        owners
            .iter()
            .min_by_key(|(target, _)| !target.kind.is_linkable())
            .map(|(target, _)| target.label.clone())
    }
}
