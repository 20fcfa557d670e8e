//! Whether a target or a file suits the platform that the build is for.

use super::Facts;
use super::fitness::has_word;
use crate::bazel::{Configuration, Target};
use crate::binary::Machine;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::providers::Provider;
use crate::source::{include_lines, may_hold};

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
const ARM_32: [&str; 3] = ["arm32", "armeabi", "armv7"];
const RISCV: [&str; 2] = ["riscv", "riscv64"];
const SYSTEMS: [&[&str]; 4] = [&WINDOWS, &APPLE, &LINUX, &OTHER_SYSTEMS];
const PROCESSORS: [&[&str]; 4] = [&X86, &ARM, &ARM_32, &RISCV];
/// Words in the configurations of systems that are only ever built for from elsewhere.
const CROSS_BUILT: [&str; 6] = ["android", "armeabi", "emscripten", "qnx", "v8a", "wasm"];

/// Parts of macros that stand for a platform without having its word.
const MACRO_WORDS: [(&str, &str); 20] = [
    ("TARGET_OS_IPHONE", "apple"),
    ("_MSC_VER", "windows"),
    ("_M_ARM", "windows"),
    ("_M_IX86", "windows"),
    ("_M_X64", "windows"),
    ("__ARM_", "arm64 armv7"),
    ("__AVX", "x86"),
    ("__CYGWIN__", "windows"),
    ("__DragonFly__", "freebsd"),
    ("__FreeBSD__", "freebsd"),
    ("__MACH__", "apple"),
    ("__MINGW", "windows"),
    ("__NetBSD__", "netbsd"),
    ("__OS2__", "windows"),
    ("__OpenBSD__", "openbsd"),
    ("__SSE", "x86"),
    ("__arm__", "armv7"),
    ("__i386", "x86"),
    ("__i686", "x86"),
    ("__sun", "solaris"),
];

/// How the spellings of headers start, in small letters, that only some platforms have. Each has the words for those.
const SYSTEM_HEADERS: [(&str, &str); 17] = [
    ("android/", "android"),
    ("arm_neon.h", "arm64 armv7"),
    ("corefoundation/", "apple"),
    ("emscripten", "emscripten"),
    ("fuchsia/", "fuchsia"),
    ("immintrin.h", "x86"),
    ("linux/", "linux"),
    ("mach-o/", "apple"),
    ("mach/", "apple"),
    ("riscv_", "riscv"),
    ("sys/epoll.h", "linux"),
    ("sys/event.h", "apple freebsd netbsd openbsd"),
    ("sys/inotify.h", "linux"),
    ("wasm_simd128.h", "wasm"),
    ("windows.h", "windows"),
    ("winsock", "windows"),
    ("ws2tcpip.h", "windows"),
];

impl Facts<'_> {
    /// By the words in its label and its file's path, and the `#if`s around the definition.
    pub fn is_for_other_platform(&self, provider: &Provider) -> bool {
        let mut names = vec![provider.target.to_string()];
        if !provider.has_twins {
            names.extend(provider.file().map(SourcePath::to_string));
        }
        let is_other = |text: &str| self.names_other_platform(text);
        let is_false = |term: &str| {
            let mut known = MACRO_WORDS.iter();
            let meant = known.find(|(name, _)| term.contains(name));
            is_other(meant.map_or(term, |(_, word)| word))
        };
        let tests = &provider.conditions;
        // An `#if` on this platform speaks for a file that is named for another.
        let plain = tests.iter().filter(|test| !test.contains('!'));
        let all = Vec::from_iter(names.iter().chain(plain).map(String::as_str));
        (is_other(&names.join(" ")) && is_other(&all.join(" ")))
            || tests.iter().any(|test| !may_hold(test, &is_false))
    }

    pub fn names_other_platform(&self, text: &str) -> bool {
        self.names_other_system(text) || self.names_other_processor(text)
    }

    fn configuration_name(&self) -> &str {
        let configuration = self.failure.configuration.as_ref();
        configuration.map_or("", Configuration::name)
    }

    fn names_other_system(&self, text: &str) -> bool {
        let (system, configuration) = (self.setup().system(), self.configuration_name());
        let is_for = |words: &[&str]| has_word(system.unwrap_or(configuration), words);
        let linker = self.failure.linker;
        let own: &[&str] = match system {
            _ if linker == Some(Linker::Msvc) || is_for(&WINDOWS) => &WINDOWS,
            _ if linker == Some(Linker::Apple) || is_for(&APPLE) => &APPLE,
            _ if is_for(&["android", "armeabi", "v8a"]) => &ANDROID,
            Some("emscripten" | "wasi") => &["emscripten", "wasm"],
            Some(name) if OTHER_SYSTEMS.contains(&name) => &[name],
            _ => &LINUX,
        };
        let mut named = SYSTEMS.concat();
        named.retain(|word| has_word(text, &[word]));
        let is_own = |word: &&str| own.contains(word) || has_word(configuration, &[word]);
        !named.is_empty() && !named.iter().any(is_own)
    }

    fn names_other_processor(&self, text: &str) -> bool {
        let processor = self
            .setup()
            .processor()
            .unwrap_or(self.configuration_name());
        // Where nothing names it, it is taken for the commonest.
        let own: &[&str] = match processor {
            _ if has_word(
                processor,
                &["aarch32", "arm", "armhf", "armv5", "armv6", "m"],
            ) =>
            {
                &ARM_32
            }
            _ if ARM_32.iter().any(|word| processor.contains(word)) => &ARM_32,
            _ if processor.contains("arm") || processor.contains("aarch") => &ARM,
            _ if processor.contains("riscv") => &RISCV,
            _ => &X86,
        };
        !has_word(text, own) && PROCESSORS.iter().any(|words| has_word(text, words))
    }

    /// Whether a file is named for a platform, and the target is not.
    pub fn is_for_one_platform(&self, file: &Label, owner: &Label) -> bool {
        let rule = self.targets.get(owner);
        let mut all = SYSTEMS.iter().chain(&PROCESSORS);
        all.any(|words| has_word(&file.name, words) && !has_word(&owner.to_string(), words))
            && rule.is_some_and(|rule| rule.attribute("target_compatible_with").items.is_empty())
    }

    /// Whether a file always includes a system header such as `windows.h`.
    pub fn includes_other_platform(&self, file: &SourcePath) -> bool {
        let text = self.finder.index.sources.text(file);
        let mut lines = text.iter().flat_map(|text| include_lines(text));
        let is_foreign = |spelling: &str| {
            let (spelling, mut known) = (spelling.to_lowercase(), SYSTEM_HEADERS.iter());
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
