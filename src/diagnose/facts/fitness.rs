//! Whether a target or a file is one that a person would mean.

use super::{Facts, Question};
use crate::bazel::starlark::Guard;
use crate::label::{Label, SourcePath};
use crate::providers::Provider;
use crate::source::Entity;

const TEST_WORDS: [&str; 10] = [
    "dummy",
    "fake",
    "fakes",
    "mock",
    "mocks",
    "test",
    "testing",
    "tests",
    "testutil",
    "testutils",
];

/// An RPC's client and a loader of shared objects are called so too.
const STUB_WORDS: [&str; 2] = ["stub", "stubs"];

const SIDELINE_FOLDERS: &str = "attic bench benches benchmark benchmarks demo demos doc docs example examples fuzz fuzzers fuzzing old sample samples";
const SIDELINE_ENDINGS: &str = "backup bak benchmark fuzzer old orig unittest";

impl Facts<'_> {
    /// Whether this build surely leaves its source out, so that any object of that is left from other flags.
    pub fn surely_leaves_source_out(&self, provider: &Provider) -> bool {
        let targets = self.targets;
        let file = provider.file().and_then(|file| targets.file_label(file));
        let (Some(rule), Some(file)) = (targets.get(&provider.target), file) else {
            return false;
        };
        let items = targets.holdings(&rule, &["srcs"], &file);
        !items.is_empty()
            && items.iter().all(|item| {
                item.guard.as_ref().is_some_and(|guard| {
                    self.setup()
                        .surely_fails(&self.requirement(&rule.label, guard))
                })
            })
    }

    /// Whether its source is under a condition that the build is not known to meet.
    pub fn may_leave_source_out(&self, provider: &Provider) -> bool {
        !self.is_taken(&provider.target, provider.guard.as_ref())
    }

    /// The same where several of its files have the definition, each for some builds.
    pub fn may_leave_twins_out(&self, question: &Question<'_>, provider: &Provider) -> bool {
        if !provider.has_twins || provider.is_built() {
            return false;
        }
        let mut guards = Vec::new();
        for outline in self.finder.index.defining(question.symbol) {
            let is_live =
                |own: &Entity| own.defines(question.symbol) && !self.is_false_here(&own.conditions);
            if outline.entities.iter().any(is_live)
                && self.owners_of(&outline.file).contains(&provider.target)
            {
                guards.push(self.likeliest_guard(&provider.target, &outline.file));
            }
        }
        !guards
            .iter()
            .any(|guard| self.is_taken(&provider.target, guard.as_ref()))
            && !Guard::cover_all_builds(&Vec::from_iter(
                guards.iter().flatten().map(|guard| &**guard),
            ))
    }

    pub fn is_test_double(&self, provider: &Provider) -> bool {
        let file = provider.file().and_then(|file| file.path.file_name());
        self.is_for_tests(&provider.target)
            || file.is_some_and(|name| names_double(&name.to_string_lossy()))
    }

    /// Whether its file lies in a folder of doubles. A library with other files too may keep real code in `stubs`.
    ///
    /// It is reason to hold an edit back, and too little to prefer a rival.
    pub fn is_among_doubles(&self, provider: &Provider) -> bool {
        let Some(file) = provider.file().filter(|_| !provider.has_twins) else {
            return false;
        };
        let folder = |file: &SourcePath| file.path.with_file_name("").display().to_string();
        let has_only_stubs = || {
            let target = self.targets.get(&provider.target);
            let mut listed = target.iter().flat_map(|target| self.listed_files(target));
            listed.all(|own| own.kind() != file.kind() || names_double(&folder(&own)))
        };
        names_test_code(&folder(file)) || (names_double(&folder(file)) && has_only_stubs())
    }

    pub fn is_for_tests(&self, label: &Label) -> bool {
        self.targets.is_testonly(label) || names_double(&label.to_string())
    }

    /// Whether a file's folder or the end of its name sets it apart from all that a target lists.
    pub fn is_sideline(&self, file: &Label, owner: &Label) -> bool {
        let own = file.as_source().path;
        let listed = self
            .targets
            .get(owner)
            .map(|target| self.listed_files(&target));
        let mut listed = listed.iter().flatten().map(|other| &other.path);
        let stem = own.file_stem().unwrap_or_default().to_string_lossy();
        let ending = stem
            .rsplit_once(['_', '-', '.'])
            .map_or("", |(_, ending)| ending);
        let mut folders = file.name.split('/').rev().skip(1);
        if SIDELINE_ENDINGS.split(' ').any(|sign| sign == ending) || stem.contains(" copy") {
            listed.all(|other| other.file_stem() != own.file_stem())
        } else {
            folders.any(|folder| {
                SIDELINE_FOLDERS
                    .split(' ')
                    .any(|sign| sign.eq_ignore_ascii_case(folder))
            }) && listed.all(|other| other.parent() != own.parent())
        }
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

/// Whether a file seems to be another project's.
pub(super) fn names_vendor(file: &SourcePath) -> bool {
    const FOLDERS: [&str; 5] = [
        "3rdparty",
        "external",
        "third_party",
        "thirdparty",
        "vendor",
    ];
    !file.repository.is_main()
        || file
            .path
            .iter()
            .any(|step| FOLDERS.iter().any(|own| step == *own))
}

pub fn names_double(text: &str) -> bool {
    names_test_code(text) || has_word(text, &STUB_WORDS)
}

pub(super) fn names_test_code(text: &str) -> bool {
    has_word(text, &TEST_WORDS)
}

/// Words are parted by signs, or by capitals as in `FakeClock`, and may follow `lib`.
pub(super) fn has_word(text: &str, words: &[&str]) -> bool {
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
