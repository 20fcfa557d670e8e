//! Whether the workspace has its own copy of a library that an option such as `-lz` would take from the host.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::fitness::{has_word, names_vendor};
use super::{Facts, Question};
use crate::bazel::starlark::Guard;
use crate::bazel::{Edge, Kind, Target, is_system_folder};
use crate::label::{Label, Package, Repository, SourcePath};
use crate::link::{SystemLibrary, toolchain_rank};
use crate::source::{Entity, Linkage, is_built_in};

/// Libraries whose projects are not named after them.
const PROJECTS: [(&str, &str); 13] = [
    ("z", "zlib"),
    ("ssl", "boringssl"),
    ("ssl", "openssl"),
    ("crypto", "boringssl"),
    ("crypto", "openssl"),
    ("lzma", "xz"),
    ("bz2", "bzip2"),
    ("brotlicommon", "brotli"),
    ("brotlidec", "brotli"),
    ("brotlienc", "brotli"),
    ("icudata", "icu"),
    ("icui18n", "icu"),
    ("icuuc", "icu"),
];
/// Libraries of which a module links a copy of its own, and which break beside another.
const BUNDLED: [(&str, &str); 2] = [("ssl", "grpc"), ("crypto", "grpc")];

impl Facts<'_> {
    /// The repository that the workspace declares for it.
    pub fn module_for(&self, flag: &str) -> Option<Repository> {
        let library = flag.strip_prefix("-l")?;
        let mut known = self.library_modules.borrow_mut();
        let module = known.entry(library.to_owned());
        module.or_insert_with(|| self.find_module(library)).clone()
    }

    fn find_module(&self, library: &str) -> Option<Repository> {
        let names = names_for(library);
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let repositories = &self.workspace().repositories;
        let mut declared = repositories.declared().into_iter();
        declared.find(|repository| has_word(repositories.module_name(repository), &names))
    }

    /// The folder of a git submodule that is named after it, and is not checked out.
    pub fn submodule_for(&self, flag: &str) -> Option<PathBuf> {
        let library = flag.strip_prefix("-l")?;
        let mut folders = self.empty_submodules().iter().cloned();
        folders.find(|folder| {
            let name = folder.file_name().unwrap_or_default();
            is_named_after(&name.to_string_lossy(), library)
        })
    }

    /// Whether the workspace declares it by itself, and it is a plain word such as `compress`, which one of the machine's many libraries may have by chance.
    pub fn may_be_own_word(&self, question: &Question<'_>, library: &SystemLibrary) -> bool {
        let is_own = |declared: &Entity| {
            let stem = declared.file.path.file_stem().unwrap_or_default();
            declared.file.repository.is_main()
                && !is_named_after(&stem.to_string_lossy(), library.name())
        };
        let word = &question.symbol.name.leaf.word;
        !word.contains(|letter: char| letter == '_' || letter.is_uppercase())
            && word != library.name()
            && is_system_folder(&library.path)
            && self.declaration(question).is_some_and(is_own)
    }

    /// Whether a source of the failed program has a function of that name, and keeps it to itself.
    pub fn has_private_namesake(&self, question: &Question<'_>) -> bool {
        let is_own = |declared: &Entity| declared.file.repository.is_main();
        let mut private = self.entities(question.symbol).filter(|entity| {
            entity.is_definition
                && entity.linkage == Linkage::Static
                && entity.file.is_compiled()
                && entity.fits_in_either_language(question.symbol)
        });
        self.declaration(question).is_none_or(is_own)
            && private.any(|entity| {
                self.owners_of(&entity.file)
                    .iter()
                    .any(|owner| self.is_linked(question, owner))
            })
    }

    /// Whether the workspace declares a name of libm's with no floating-point parameter, as it may `log` or `y0`.
    pub fn is_declared_as_no_math(&self, question: &Question<'_>) -> bool {
        // Any other name may be an alias of one.
        let may_be_floating = |own: &&str| !is_built_in(own) || ["double", "float"].contains(own);
        let is_floating = |text: &str| {
            let mut words = text
                .split([' ', '*'])
                .filter(|word| !["", "const"].contains(word));
            words.any(|word| may_be_floating(&word))
        };
        let word = &question.symbol.name.leaf.word;
        let has_none = |declared: &Entity| match declared.function() {
            Some(function) => {
                !function.parameters.is_empty()
                    && !function.parameters.iter().any(|own| is_floating(&own.text))
            }
            None => true,
        };
        !["fe", "nan", "signgam"]
            .iter()
            .any(|start| word.starts_with(start))
            && self
                .declaration(question)
                .is_some_and(|declared| declared.file.repository.is_main() && has_none(declared))
    }

    /// A target that offers the header with a finished library, and compiles nothing.
    pub fn prebuilt_behind(&self, header: &SourcePath) -> Option<Label> {
        let is_prebuilt = |label: &Label| {
            self.targets.get(label).is_some_and(|target| {
                let has_folder = target
                    .attribute("linkopts")
                    .texts()
                    .any(|option| option.starts_with("-L"));
                let mut libraries = target.named_libraries().into_iter();
                (target.kind == Kind::Import || libraries.any(|own| own.is_file || has_folder))
                    && self.targets.sources(&target).is_empty()
            })
        };
        self.owners_of(header).into_iter().find(is_prebuilt)
    }

    /// A target that builds or ships it, or that links another release of it.
    pub fn other_copy(&self, user: &Label, flag: &str) -> Option<Label> {
        let library = flag
            .strip_prefix("-l")
            .filter(|name| toolchain_rank(name).is_none())?;
        let starts = self.failure.target.iter().chain([user]).cloned().collect();
        let linked = self
            .targets
            .closure_of_all(starts, |edge| edge.can_link() && !self.is_edge_off(edge));
        let brings_it = |label: &Label| {
            let module = self
                .workspace()
                .repositories
                .module_name(&label.package.repository);
            BUNDLED
                .iter()
                .any(|(own, bundler)| *own == library && has_word(module, &[bundler]))
                || self
                    .targets
                    .get(label)
                    .is_some_and(|target| self.has_copy(&target, library))
        };
        linked
            .into_iter()
            .find(brings_it)
            .or_else(|| self.vendored_copy(user, library))
    }

    /// With only a log: what already puts the option on the line after a user's code.
    pub fn option_in_place(&self, question: &Question<'_>, flag: &str) -> Option<String> {
        let user = question.user.as_ref()?;
        let library = flag
            .strip_prefix("-l")
            .filter(|_| self.failure.link.is_none())?;
        let passes_it = |label: &Label| {
            let mut guards = self.host_options(label, library).into_iter();
            guards.any(|guard| self.is_on(label, guard.as_ref()))
        };
        // A tool does not get `--linkopt`.
        let is_tool = self
            .failure
            .configuration
            .as_ref()
            .is_some_and(|own| own.is_exec());
        let mut linked = self.sources_of_options(user).into_iter();
        let mut in_rc = self.workspace().bazelrc.plain_values_of("linkopt");
        match linked.find(passes_it) {
            Some(target) => Some(format!("the linkopts of {target}")),
            None => self
                .rc_line_with(flag)
                .filter(|_| !is_tool && in_rc.any(|value| value == flag)),
        }
    }

    /// A shared object keeps to itself the options of all that it holds.
    pub(super) fn sources_of_options(&self, user: &Label) -> BTreeSet<Label> {
        let targets = self.targets;
        let is_shared = |edge: &Edge| {
            matches!(
                targets.kind(&edge.to),
                Some(Kind::Binary | Kind::SharedLibrary)
            )
        };
        let own = self
            .failure
            .target
            .iter()
            .chain([user])
            .flat_map(|label| targets.edges(label));
        let dynamic = own
            .filter(|edge| edge.attribute == "dynamic_deps")
            .map(|edge| edge.to);
        let held = targets.closure_of_all(dynamic.collect(), Edge::can_link);
        targets.closure(user, |edge| {
            edge.always_links() && !is_shared(edge) && !held.contains(&edge.to)
        })
    }

    /// The condition of each of a target's options that has the linker look for the library.
    pub(super) fn host_options(&self, label: &Label, library: &str) -> Vec<Option<Arc<Guard>>> {
        let Some(target) = self.targets.get(label) else {
            return Vec::new();
        };
        let all = target.named_libraries().into_iter();
        let options = all.filter(|own| own.name == library && !own.is_file);
        options.map(|own| own.item.guard.clone()).collect()
    }

    fn has_copy(&self, target: &Target, library: &str) -> bool {
        target.named_libraries().iter().any(|own| {
            unversioned(own.name) == unversioned(library)
                && (own.is_file || own.name != library)
                && !self.is_off(&target.label, own.item.guard.as_ref())
        })
    }

    /// By its files, or by the name of a target or of its package. One that links the host's library only wraps it.
    fn vendored_copy(&self, user: &Label, library: &str) -> Option<Label> {
        let (targets, main) = (self.targets, Repository::default());
        let is_named = |package: &Package| {
            *package != user.package
                && package
                    .path
                    .rsplit('/')
                    .next()
                    .is_some_and(|last| is_named_after(last, library))
        };
        let mut packages =
            BTreeSet::from_iter(targets.all_packages(&main).into_iter().filter(is_named));
        for name in names_for(library)
            .into_iter()
            .chain([format!("\"{library}")])
        {
            packages.extend(targets.packages_quoting(&main, &name));
        }
        packages.extend(targets.packages_mentioning(&main, &format!("lib{library}.")));
        let links_hosts = |label: &Label| !self.host_options(label, library).is_empty();
        let ships_it = |target: &Target| {
            target.named_libraries().iter().any(|own| {
                own.name == library
                    && own.is_file
                    && !self.is_off(&target.label, own.item.guard.as_ref())
            })
        };
        let all = targets.in_packages(&Vec::from_iter(packages));
        let copy = all.iter().find(|target| {
            let label = &target.label;
            matches!(target.kind, Kind::Library | Kind::Import)
                && label != user
                && (ships_it(target)
                    || ((is_named_after(&label.name, library) || is_named(&label.package))
                        && self.may_have_own_code(target)))
                && !targets
                    .closure(label, Edge::can_link)
                    .iter()
                    .any(links_hosts)
        })?;
        Some(copy.label.clone())
    }

    /// The project's own C++ is likelier a namesake. A target with nothing in it may be waiting for a submodule.
    fn may_have_own_code(&self, target: &Target) -> bool {
        let sources = self.targets.sources(target);
        let lacks = |name| target.attribute(name).items.is_empty();
        sources
            .iter()
            .any(|file| file.extension() == "c" || names_vendor(file))
            || !lacks("lib_source")
            || target.kind == Kind::Import
            || (sources.is_empty() && lacks("hdrs") && lacks("deps"))
    }
}

/// Whether it is what people call a library, given as after `-l`.
pub fn is_named_after(name: &str, library: &str) -> bool {
    name.strip_prefix("lib").unwrap_or(name) == library
        || names_for(library).iter().any(|own| own == name)
}

fn names_for(library: &str) -> Vec<String> {
    let mut names = Vec::new();
    for stem in [
        library,
        library.trim_end_matches(|letter: char| letter.is_ascii_digit()),
    ] {
        names.extend([stem.to_owned(), format!("lib{stem}")]);
    }
    names.retain(|name| name.len() > 2 && name != "libm" && name != "libc");
    let projects = PROJECTS.iter().filter(|(own, _)| *own == library);
    names.extend(projects.map(|(_, project)| (*project).to_owned()));
    names
}

fn unversioned(library: &str) -> &str {
    library.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
}
