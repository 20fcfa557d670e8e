//! Whether a target or a file is one that a person would mean.

use super::Facts;
use crate::label::{Label, Repository};
use crate::providers::Provider;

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
