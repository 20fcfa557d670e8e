//! Whether a target or a file is one that a person would mean.

use super::Facts;
use crate::bazel::starlark::{Branch, Guard};
use crate::bazel::{Configuration, Requirement, Target};
use crate::binary::Machine;
use crate::label::{Label, Repository, SourcePath};
use crate::link::Linker;
use crate::providers::Provider;
use crate::source::include_lines;

const DOUBLES: [&str; 12] = [
    "dummy",
    "fake",
    "fakes",
    "mock",
    "mocks",
    "stub",
    "stubs",
    "test",
    "testing",
    "tests",
    "testutil",
    "testutils",
];
const WINDOWS: [&str; 5] = ["windows", "win", "win32", "win64", "msvc"];
const APPLE: [&str; 6] = ["darwin", "macos", "osx", "mac", "ios", "apple"];
const LINUX: [&str; 1] = ["linux"];
const OTHER_SYSTEMS: [&str; 14] = [
    "aarch64",
    "neon",
    "aix",
    "arm64",
    "netbsd",
    "riscv",
    "solaris",
    "android",
    "emscripten",
    "freebsd",
    "fuchsia",
    "openbsd",
    "qnx",
    "wasm",
];
/// Words in the configurations of systems that are only ever built for from elsewhere.
const CROSS_BUILT: [&str; 6] = ["android", "armeabi", "emscripten", "qnx", "v8a", "wasm"];
/// Libraries whose modules are not named after them.
const MODULE_NAMES: [(&str, &str); 7] = [
    ("z", "zlib"),
    ("ssl", "boringssl"),
    ("ssl", "openssl"),
    ("crypto", "boringssl"),
    ("crypto", "openssl"),
    ("lzma", "xz"),
    ("bz2", "bzip2"),
];

impl Facts<'_> {
    /// By the words in its label and its file's path, and the `#if`s around the definition.
    pub fn is_for_other_platform(&self, provider: &Provider) -> bool {
        let mut texts = vec![provider.target.to_string()];
        if !provider.has_twins {
            texts.extend(provider.file().map(SourcePath::to_string));
        }
        texts.extend(
            provider
                .conditions
                .iter()
                .filter(|test| !test.contains('!'))
                .cloned(),
        );
        self.names_other_platform(&texts.join(" "))
    }

    pub fn names_other_platform(&self, text: &str) -> bool {
        let configuration = self
            .failure
            .configuration
            .as_ref()
            .map_or("", Configuration::name);
        let linker = self.failure.linker;
        let own: &[&str] = if linker == Some(Linker::Msvc) || has_word(configuration, &WINDOWS) {
            &WINDOWS
        } else if linker == Some(Linker::Apple) || has_word(configuration, &APPLE) {
            &APPLE
        } else {
            &LINUX
        };
        let mut others = [&WINDOWS[..], &APPLE, &LINUX, &OTHER_SYSTEMS]
            .into_iter()
            .flatten();
        !has_word(text, own)
            && others.any(|word| has_word(text, &[word]) && !has_word(configuration, &[word]))
    }

    /// Whether a file is named for a platform, and the target is for every one.
    pub fn is_for_one_platform(&self, file: &Label, owner: &Label) -> bool {
        let words = [&WINDOWS[..], &APPLE, &LINUX].concat();
        let rule = self.targets.get(owner);
        has_word(&file.name, &words)
            && !has_word(&owner.to_string(), &words)
            && rule.is_some_and(|rule| rule.attribute("target_compatible_with").items.is_empty())
    }

    /// Whether a file always includes a system header such as `windows.h`.
    pub fn includes_other_platform(&self, file: &SourcePath) -> bool {
        let text = self.finder.index.sources.text(file);
        let mut lines = text.iter().flat_map(|text| include_lines(text));
        lines.any(|line| {
            line.is_angled
                && line.conditions.is_empty()
                && self.names_other_platform(&line.spelling)
        })
    }

    /// CUDA and Objective-C need rules or toolchains of their own.
    pub fn is_in_new_language(&self, file: &SourcePath, owner: &Label) -> bool {
        let mut others = self.sources_of([owner]).into_iter();
        matches!(file.extension(), "cu" | "m" | "mm")
            && others.all(|other| other.extension() != file.extension())
    }

    /// By a target's prebuilt files.
    pub fn is_for_other_processor(&self, label: &Label) -> bool {
        let machines = self.finder.prebuilt_machines(label);
        !machines.is_empty()
            && self.setup().processor().is_some_and(|processor| {
                let own = Machine::from_triple(processor);
                machines.iter().all(|machine| machine.clashes_with(own))
            })
    }

    /// Whether this machine's libraries say nothing of the link, which only a log shows.
    pub fn is_for_other_system(&self) -> bool {
        let configuration = self.failure.configuration.as_ref();
        self.failure.link.is_none()
            && (configuration.is_some_and(|own| has_word(own.name(), &CROSS_BUILT))
                || self
                    .setup()
                    .system()
                    .is_some_and(|system| system != std::env::consts::OS))
    }

    /// Whether Bazel may skip a target in this build.
    pub fn may_be_incompatible(&self, target: &Target) -> bool {
        let constraints = self.targets.labels(target, "target_compatible_with");
        target.attribute("target_compatible_with").is_open
            || constraints.iter().any(|(constraint, item)| {
                !self.is_off(&target.label, item.guard.as_ref())
                    && self.setup().holds(&self.targets.condition(constraint)) != Some(true)
            })
    }

    /// Whether it has a `select()` of which this build takes no arm, so that Bazel refuses it.
    pub fn has_unmatched_select(&self, target: &Target) -> bool {
        let is_off = |condition: &String| {
            !condition.ends_with(Branch::DEFAULT)
                && self
                    .label_in(&target.label, condition)
                    .is_some_and(|label| {
                        self.setup().holds(&self.targets.condition(&label)) == Some(false)
                    })
        };
        let attributes = target.declaration.attributes.values();
        let mut guards = attributes
            .flat_map(|values| &values.items)
            .flat_map(|item| &item.guard);
        guards.any(|guard| {
            let branch = guard.layers().last().and_then(Guard::branch);
            branch.is_some_and(|branch| branch.conditions.iter().all(is_off))
        })
    }

    /// Whether a flag, and not the platform, is what keeps it compatible.
    pub fn is_incompatible_under_other_flags(&self, target: &Target) -> bool {
        let mut guards = target
            .attribute("target_compatible_with")
            .items
            .iter()
            .flat_map(|item| &item.guard);
        guards.any(|guard| {
            self.is_off(&target.label, Some(guard))
                && self
                    .setup()
                    .is_within_reach(&self.requirement(&target.label, guard))
        })
    }

    /// Whether its object is of a source that this build surely leaves out, so that other flags made it.
    pub fn is_left_from_other_flags(&self, provider: &Provider) -> bool {
        let owners = provider.file().map(|file| self.finder.owners_of(file));
        owners.into_iter().flatten().any(|(owner, guard)| {
            owner == provider.target
                && guard.is_some_and(|guard| {
                    let needed = Box::new(self.requirement(&owner, &guard));
                    self.setup().surely_holds(&Requirement::Not(needed))
                })
        })
    }

    /// Whether its source is under a condition that the build is not known to meet.
    pub fn may_leave_source_out(&self, provider: &Provider) -> bool {
        provider.guard.as_ref().is_some_and(|guard| {
            self.setup()
                .holds(&self.requirement(&provider.target, guard))
                != Some(true)
        })
    }

    pub fn is_test_double(&self, provider: &Provider) -> bool {
        let file = provider.file().and_then(|file| file.path.file_name());
        self.is_for_tests(&provider.target)
            || file.is_some_and(|name| names_double(&name.to_string_lossy()))
    }

    pub fn is_for_tests(&self, label: &Label) -> bool {
        self.targets.is_testonly(label) || names_double(&label.to_string())
    }

    /// The repository that the workspace declares for the library of an option such as `-lz`.
    pub fn module_for(&self, flag: &str) -> Option<Repository> {
        let library = flag.strip_prefix("-l")?;
        let unnumbered = library.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let mut names = vec![
            library.to_owned(),
            unnumbered.to_owned(),
            format!("lib{library}"),
            format!("lib{unnumbered}"),
        ];
        names.retain(|name| name.len() > 2 && name != "libm" && name != "libc");
        names.extend(
            MODULE_NAMES
                .iter()
                .filter(|(own, _)| *own == library)
                .map(|(_, module)| (*module).to_owned()),
        );
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let repositories = &self.workspace().repositories;
        repositories
            .declared()
            .into_iter()
            .find(|repository| has_word(repositories.module_name(repository), &names))
    }

    /// Whether a glob of its package leaves a file out by name.
    pub fn is_excluded(&self, file: &Label) -> bool {
        self.targets.package(&file.package).is_some_and(|package| {
            package
                .excluded_files
                .iter()
                .any(|name| **name == *file.name)
        })
    }
}

pub fn names_double(text: &str) -> bool {
    has_word(text, &DOUBLES)
}

/// Words are parted by signs, or by capitals as in `FakeClock`, and may follow `lib`.
fn has_word(text: &str, words: &[&str]) -> bool {
    let (mut parted, mut is_after_small) = (String::new(), false);
    for letter in text.chars() {
        if is_after_small && letter.is_ascii_uppercase() {
            parted.push(' ');
        }
        is_after_small = letter.is_ascii_lowercase();
        parted.push(letter.to_ascii_lowercase());
    }
    let mut own = parted.split(|letter: char| !letter.is_ascii_alphanumeric());
    own.any(|word| {
        words.contains(&word)
            || word
                .strip_prefix("lib")
                .is_some_and(|rest| words.contains(&rest))
    })
}
