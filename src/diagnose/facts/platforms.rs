//! Whether a target or a file suits the platform that the build is for.

use super::Facts;
use super::fitness::has_word;
use crate::bazel::{Configuration, Target};
use crate::binary::Machine;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::providers::Provider;
use crate::source::include_lines;

const WINDOWS: [&str; 5] = ["windows", "win", "win32", "win64", "msvc"];
const APPLE: [&str; 6] = ["darwin", "macos", "osx", "mac", "ios", "apple"];
const LINUX: [&str; 1] = ["linux"];
const ANDROID: [&str; 2] = ["android", "linux"];
const OTHER_SYSTEMS: [&str; 10] = [
    "aix",
    "android",
    "emscripten",
    "freebsd",
    "fuchsia",
    "netbsd",
    "openbsd",
    "qnx",
    "solaris",
    "wasm",
];
const X86: [&str; 3] = ["x86", "x64", "amd64"];
const ARM: [&str; 2] = ["aarch64", "arm64"];
const RISCV: [&str; 2] = ["riscv", "riscv64"];
/// Words in the configurations of systems that are only ever built for from elsewhere.
const CROSS_BUILT: [&str; 6] = ["android", "armeabi", "emscripten", "qnx", "v8a", "wasm"];

/// How the spellings of headers start that only one system or processor has, each with a word for that.
const SYSTEM_HEADERS: [(&str, &str); 15] = [
    ("CoreFoundation/", "apple"),
    ("Windows.h", "windows"),
    ("android/", "android"),
    ("arm_neon.h", "arm64"),
    ("emscripten", "emscripten"),
    ("immintrin.h", "x86"),
    ("linux/", "linux"),
    ("mach-o/", "apple"),
    ("mach/", "apple"),
    ("sys/epoll.h", "linux"),
    ("sys/event.h", "apple"),
    ("sys/inotify.h", "linux"),
    ("windows.h", "windows"),
    ("winsock2.h", "windows"),
    ("ws2tcpip.h", "windows"),
];

impl Facts<'_> {
    /// By the words in its label and its file's path, and the `#if`s around the definition.
    pub fn is_for_other_platform(&self, provider: &Provider) -> bool {
        // As in `#if PLATFORM_POSIX || __APPLE__`.
        let is_for_any_unix = |test: &str| {
            test.contains("||")
                && !test.contains("&&")
                && has_word(test, &["posix", "unix"])
                && self.names_other_platform(WINDOWS[0])
        };
        let mut texts = vec![provider.target.to_string()];
        if !provider.has_twins {
            texts.extend(provider.file().map(SourcePath::to_string));
        }
        texts.extend(
            provider
                .conditions
                .iter()
                .filter(|test| !test.contains('!') && !is_for_any_unix(test))
                .cloned(),
        );
        self.names_other_platform(&texts.join(" "))
    }

    pub fn names_other_platform(&self, text: &str) -> bool {
        let configuration = self.failure.configuration.as_ref();
        let configuration = configuration.map_or("", Configuration::name);
        let (system, processor) = (self.setup().system(), self.setup().processor());
        let is_for = |words: &[&str]| has_word(system.unwrap_or(configuration), words);
        let linker = self.failure.linker;
        let own: &[&str] = match system {
            _ if linker == Some(Linker::Msvc) || is_for(&WINDOWS) => &WINDOWS,
            _ if linker == Some(Linker::Apple) || is_for(&APPLE) => &APPLE,
            _ if is_for(&["android", "armeabi", "v8a"]) => &ANDROID,
            Some("emscripten" | "wasi") => &["emscripten", "wasm"],
            Some(name) => &[name],
            None => &LINUX,
        };
        let names_other_system = || {
            let all = [&WINDOWS[..], &APPLE, &LINUX, &OTHER_SYSTEMS];
            let mut words = all.into_iter().flatten();
            words.any(|word| has_word(text, &[word]) && !has_word(configuration, &[word]))
        };
        // Where nothing names the processor, it is taken for the commonest.
        let mut families = [&ARM[..], &RISCV, &X86];
        families.sort_by_key(|words| has_word(processor.unwrap_or(configuration), words));
        let [others @ .., family] = families;
        !has_word(text, own)
            && (names_other_system()
                || (!has_word(text, family) && others.iter().any(|words| has_word(text, words))))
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
        let is_foreign = |spelling: &str| {
            let mut known = SYSTEM_HEADERS.iter();
            known
                .any(|(start, word)| spelling.starts_with(start) && self.names_other_platform(word))
        };
        lines.any(|line| line.is_angled && line.conditions.is_empty() && is_foreign(&line.spelling))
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
        let mut known = self.unmatched_selects.borrow_mut();
        *known.entry(target.label.clone()).or_insert_with(|| {
            let attributes = target.declaration.attributes.values();
            let mut selects = attributes.flat_map(|values| &values.demands);
            selects.any(|conditions| self.takes_no_arm(&target.label, conditions))
        })
    }

    fn takes_no_arm(&self, owner: &Label, conditions: &[String]) -> bool {
        let is_off = |text: &String| {
            self.label_in(owner, text)
                .is_some_and(|label| self.setup().surely_fails(&self.targets.condition(&label)))
        };
        !conditions.is_empty() && conditions.iter().all(is_off)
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
}
