//! Whether a target or a file suits the platform that the build is for.

use super::Facts;
use super::fitness::has_word;
use crate::bazel::{Axis, Configuration, Requirement, Target};
use crate::binary::Machine;
use crate::label::{Label, SourcePath};
use crate::link::Linker;
use crate::providers::Provider;
use crate::source::{macros_of, truth, truth_if_undefined};

const WINDOWS: [&str; 5] = ["windows", "win", "win32", "win64", "msvc"];
const APPLE: [&str; 6] = ["darwin", "macos", "osx", "mac", "ios", "apple"];
const LINUX: [&str; 1] = ["linux"];
const ANDROID: [&str; 2] = ["android", "linux"];
const OTHER_SYSTEMS: [&str; 11] = [
    "aix",
    "android",
    "emscripten",
    "freebsd",
    "fuchsia",
    "haiku",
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
const POWER: [&str; 4] = ["powerpc", "ppc", "ppc64", "ppc64le"];
const Z: [&str; 2] = ["s390", "s390x"];
const MIPS: [&str; 2] = ["mips", "mips64"];
const PROCESSORS: [&[&str]; 7] = [&X86, &ARM, &ARM_32, &RISCV, &POWER, &Z, &MIPS];
const UNIX: [&str; 2] = ["posix", "unix"];
/// A processor's extensions, whose code takes a compiler option as well.
const EXTENSIONS: [&str; 12] = [
    "avx", "avx2", "avx512", "neon", "sse", "sse2", "sse3", "sse4", "sse41", "sse42", "ssse3",
    "sve",
];
/// Words in the configurations of systems that are only ever built for from elsewhere.
const CROSS_BUILT: [&str; 6] = ["android", "armeabi", "emscripten", "qnx", "v8a", "wasm"];

/// How the macros start by which compilers name the platform, each with the words for that.
const MACROS: [(&str, Axis, &str); 42] = [
    ("TARGET_OS_IPHONE", Axis::System, "apple"),
    ("WIN32", Axis::System, "windows"),
    ("_AIX", Axis::System, "aix"),
    ("_MSC_VER", Axis::System, "windows"),
    ("_M_ARM", Axis::Processor, "windows"),
    ("_M_IX86", Axis::Processor, "windows"),
    ("_M_X64", Axis::Processor, "windows"),
    ("_WIN32", Axis::System, "windows"),
    ("_WIN64", Axis::System, "windows"),
    ("__ANDROID__", Axis::System, "android"),
    ("__APPLE__", Axis::System, "apple"),
    ("__ARM_", Axis::Processor, "arm64 armv7"),
    ("__AVX", Axis::Processor, "x86"),
    ("__CYGWIN__", Axis::System, "windows"),
    ("__DragonFly__", Axis::System, "freebsd"),
    ("__EMSCRIPTEN__", Axis::System, "emscripten"),
    ("__FreeBSD__", Axis::System, "freebsd"),
    ("__Fuchsia__", Axis::System, "fuchsia"),
    ("__GLIBC__", Axis::System, "linux"),
    ("__HAIKU__", Axis::System, "haiku"),
    ("__MACH__", Axis::System, "apple"),
    ("__MINGW", Axis::System, "windows"),
    ("__NetBSD__", Axis::System, "netbsd"),
    ("__OS2__", Axis::System, "windows"),
    ("__OpenBSD__", Axis::System, "openbsd"),
    ("__QNX", Axis::System, "qnx"),
    ("__SSE", Axis::Processor, "x86"),
    ("__aarch64__", Axis::Processor, "arm64"),
    ("__amd64", Axis::Processor, "x86"),
    ("__arm64", Axis::Processor, "arm64"),
    ("__arm__", Axis::Processor, "armv7"),
    ("__i386", Axis::Processor, "x86"),
    ("__i686", Axis::Processor, "x86"),
    ("__linux", Axis::System, "linux"),
    ("__mips", Axis::Processor, "mips"),
    ("__powerpc", Axis::Processor, "ppc"),
    ("__riscv", Axis::Processor, "riscv"),
    ("__s390", Axis::Processor, "s390"),
    ("__sun", Axis::System, "solaris"),
    ("__unix", Axis::System, "unix"),
    ("__wasm", Axis::System, "wasm"),
    ("__x86_64", Axis::Processor, "x86"),
];

/// How the spellings of headers start, in small letters, that only some platforms have. Each has the words for those.
const SYSTEM_HEADERS: [(&str, &str); 30] = [
    ("android/", "android"),
    ("arm_acle.h", "arm64 armv7"),
    ("arm_neon.h", "arm64 armv7"),
    ("arm_sve.h", "arm64"),
    ("conio.h", "windows"),
    ("corefoundation/", "apple"),
    ("cpuid.h", "x86"),
    ("direct.h", "windows"),
    ("emscripten", "emscripten"),
    ("fuchsia/", "fuchsia"),
    ("io.h", "windows"),
    ("linux/", "linux"),
    ("mach-o/", "apple"),
    ("mach/", "apple"),
    ("process.h", "windows"),
    ("riscv_", "riscv"),
    ("sys/epoll.h", "linux"),
    ("sys/event.h", "apple freebsd netbsd openbsd"),
    ("sys/eventfd.h", "linux"),
    ("sys/inotify.h", "linux"),
    ("sys/prctl.h", "linux"),
    ("sys/signalfd.h", "linux"),
    ("sys/sysinfo.h", "linux"),
    ("sys/timerfd.h", "linux"),
    ("tchar.h", "windows"),
    ("wasm_simd128.h", "wasm"),
    ("windows.h", "windows"),
    ("winsock", "windows"),
    ("ws2tcpip.h", "windows"),
    ("x86intrin.h", "x86"),
];

/// The words for the platforms that have a header, if only some do.
pub(super) fn platforms_with(spelling: &str) -> Option<&'static str> {
    let spelling = spelling.to_lowercase();
    let is_it =
        |start: &str| spelling == start || (!start.ends_with(".h") && spelling.starts_with(start));
    let known = SYSTEM_HEADERS.iter().find(|(start, _)| is_it(start));
    let words = known.map(|(_, words)| *words);
    words.or(spelling.ends_with("mmintrin.h").then_some("x86"))
}

/// What a compiler's macro tells of the platform, if anything.
pub(super) fn axis_of(name: &str) -> Option<Axis> {
    // `WIN32_LEAN_AND_MEAN` is the program's own.
    let is_it = |start: &str| name == start || (start.starts_with('_') && name.starts_with(start));
    let (_, axis, _) = MACROS.iter().find(|(start, ..)| is_it(start))?;
    Some(*axis)
}

/// Whether the compiler sets it, by the platform or by an option such as `-mavx2`.
pub fn is_compilers_macro(name: &str) -> bool {
    const STARTS: &str = "_OPENMP __BMI __BYTE_ORDER __CUDA_ARCH __CUDACC __EXCEPTIONS __FMA __GNUC __GXX __HIPCC \
        __OPTIMIZE __SANITIZE __SIZEOF __clang __cpp_ __has_";
    (name.starts_with('_') && axis_of(name).is_some())
        || STARTS
            .split_whitespace()
            .any(|start| name.starts_with(start))
}

fn is_objective_c(target: &Target) -> bool {
    target.declaration.rule.name.starts_with("objc_")
}

/// As its usual extension.
fn language_of(file: &SourcePath) -> &str {
    let inner = file.path.with_extension("");
    match file.extension() {
        _ if inner.extension().is_some_and(|inner| inner == "cu") => "cu",
        "cpp" | "cxx" | "c++" | "C" => "cc",
        other => other,
    }
}

impl Facts<'_> {
    /// By the words in its label and its file's path, and the `#if`s around the definition.
    pub fn is_for_other_platform(&self, provider: &Provider) -> bool {
        let mut names = vec![provider.target.to_string()];
        if !provider.has_twins {
            names.extend(provider.file().map(SourcePath::to_string));
        }
        let is_other = |text: &str| self.names_other_platform(text);

        let tests = &provider.conditions;
        // An `#if` on this platform speaks for a file that is named for another.
        let plain = tests.iter().filter(|test| !test.contains('!'));
        let all = Vec::from_iter(names.iter().chain(plain).map(String::as_str));
        (is_other(&names.join(" ")) && is_other(&all.join(" ")))
            || tests
                .iter()
                .any(|test| truth(test, &mut |term| self.platforms_value_of(term)) == Some(false))
    }

    /// Whether this platform surely fails one of these `#if`s, by the compiler's own macros.
    pub fn is_false_here(&self, tests: &[String]) -> bool {
        let mut judge = |term: &str| {
            self.platforms_value_of(term)
                .filter(|_| macros_of(term).all(|name| axis_of(name).is_some()))
        };
        tests
            .iter()
            .any(|test| truth(test, &mut judge) == Some(false))
    }

    fn platforms_value_of(&self, term: &str) -> Option<bool> {
        /// Every compiler for the platform defines these.
        const SURE: [&str; 6] = [
            "_WIN32",
            "__APPLE__",
            "__aarch64__",
            "__linux",
            "__linux__",
            "__x86_64__",
        ];
        let meant = MACROS.iter().find(|(start, ..)| term.contains(start));
        if self.names_other_platform(meant.map_or(term, |(.., words)| words)) {
            return truth_if_undefined(term);
        }
        let is_sure =
            macros_of(term).all(|name| SURE.contains(&name)) && !term.contains(['<', '>', '=']);
        (meant.is_some() && is_sure).then_some(true)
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
            _ if processor.contains("ppc") => &POWER,
            _ if processor.contains("s390") => &Z,
            _ if processor.contains("mips") => &MIPS,
            _ => &X86,
        };
        !has_word(text, own) && PROCESSORS.iter().any(|words| has_word(text, words))
    }

    /// Whether a file is for one platform, by its name or a system header, and the target is not.
    pub fn is_for_one_platform(&self, file: &Label, owner: &Label) -> bool {
        let Some(rule) = self.targets.get(owner) else {
            return false;
        };
        let name = owner.to_string();
        let is_only_in = |text: &str| {
            let mut all = SYSTEMS.into_iter().chain(PROCESSORS).chain([&UNIX[..]]);
            all.any(|words| has_word(text, words) && !has_word(&name, words))
        };
        let is_new = |words: &&str| {
            let mut others = self.targets.sources(&rule).into_iter();
            is_only_in(words)
                && !others.any(|other| {
                    self.platforms_included(&other).contains(words)
                        && self.always_lists(&rule, &other)
                })
        };
        let source = file.as_source();
        let files = self
            .headers_new_to(&rule, &source)
            .into_iter()
            .chain([&source]);
        let mut included = files.flat_map(|file| self.platforms_included(file));
        let is_portable = rule.attribute("target_compatible_with").items.is_empty();
        (has_word(&file.name, &EXTENSIONS) && !has_word(&name, &EXTENSIONS))
            || (is_portable && (is_only_in(&file.name) || included.any(|words| is_new(&words))))
    }

    /// Whether a file always includes a system header such as `windows.h`.
    pub fn includes_other_platform(&self, file: &SourcePath) -> bool {
        let mut included = self.platforms_included(file).into_iter();
        included.any(|words| self.names_other_platform(words))
    }

    /// The same for any source that a target always compiles.
    pub fn has_foreign_source(&self, label: &Label) -> bool {
        self.targets.get(label).is_some_and(|target| {
            let mut sources = self.targets.sources(&target).into_iter();
            sources.any(|file| {
                self.includes_other_platform(&file) && self.always_lists(&target, &file)
            })
        })
    }

    /// Where nothing in the log names the system, Linux is assumed.
    pub(super) fn seems_for_other_system(&self, requirement: &Requirement) -> bool {
        // A value of `--cpu` may name a system too.
        let wanted = requirement
            .value_of(Axis::System)
            .or(requirement.value_of(Axis::Processor));
        self.setup().system().is_none()
            && wanted.is_some_and(|name| self.names_other_system(name))
            && self.setup().holds(requirement) != Some(true)
    }

    /// As `Setup::holds`, but a platform that nothing names is taken for the commonest.
    pub(super) fn seems_to_hold(&self, requirement: &Requirement) -> Option<bool> {
        if let Some(truth) = self.setup().holds(requirement) {
            return Some(truth);
        }
        let is_any = |parts: &[Requirement], truth| {
            let truths = Vec::from_iter(parts.iter().map(|part| self.seems_to_hold(part)));
            let has_it = truths.contains(&Some(truth));
            (has_it || !truths.contains(&None)).then_some(has_it)
        };
        match requirement {
            Requirement::System(name) if self.may_be_commonest() => Some(name == "linux"),
            Requirement::Processor(name) if self.may_be_commonest() => Some(name == "x86_64"),
            Requirement::Option { wanted, .. }
                if wanted.name == "cpu" && self.may_be_commonest() =>
            {
                Some(wanted.value == "k8")
            }
            Requirement::Not(inner) => Some(!self.seems_to_hold(inner)?),
            Requirement::All(parts) => Some(!is_any(parts, false)?),
            Requirement::Any(parts) => is_any(parts, true),
            _ => None,
        }
    }

    /// Whether nothing speaks against x86-64 Linux.
    fn may_be_commonest(&self) -> bool {
        let setup = self.setup();
        let cpu = self
            .failure
            .configuration
            .as_ref()
            .and_then(|own| own.cpu());
        cpu.is_none_or(|cpu| cpu == "k8")
            && setup.system().is_none_or(|system| system == "linux")
            && !setup.names_other_platform()
            && !self.failure.is_cross_linked
    }

    /// For each header that a file always includes and that only some platforms have, the words for those.
    fn platforms_included(&self, file: &SourcePath) -> Vec<&'static str> {
        let lines = self.include_lines(file).into_iter().flatten();
        let plain = lines.filter(|line| line.is_angled && line.conditions.is_empty());
        plain
            .filter_map(|line| platforms_with(&line.spelling))
            .collect()
    }

    /// Any but C and C++ needs a rule, a toolchain or a processor of its own. A `-std` in `copts` parts those two as well.
    pub fn is_in_new_language(&self, file: &SourcePath, owner: &Label) -> bool {
        let has_standard = self.targets.get(owner).is_some_and(|target| {
            target
                .attribute("copts")
                .texts()
                .any(|option| option.contains("-std="))
        });
        let (own, others) = (language_of(file), self.sources_of([owner]));
        let is_free = ["c", "cc"].contains(&own) && (!has_standard || others.is_empty());
        !is_free && others.iter().all(|other| language_of(other) != own)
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
            && (self.failure.is_cross_linked
                || configuration.is_some_and(|own| has_word(own.name(), &CROSS_BUILT))
                || self
                    .setup()
                    .system()
                    .is_some_and(|system| system != std::env::consts::OS))
    }

    /// Bazel builds Objective-C with Apple's toolchain alone.
    fn may_lack_toolchain(&self, target: &Target) -> bool {
        let is_for_apple = || match self.setup().system() {
            Some(system) => APPLE.contains(&system),
            None => {
                let mut failed = self
                    .failure
                    .target
                    .iter()
                    .flat_map(|label| self.targets.get(label));
                failed.any(|failed| is_objective_c(&failed))
            }
        };
        is_objective_c(target) && !is_for_apple()
    }

    /// Whether Bazel may skip a target in this build.
    pub fn may_be_incompatible(&self, target: &Target) -> bool {
        let constraints = self.targets.labels(target, "target_compatible_with");
        self.may_lack_toolchain(target)
            || target.has("restricted_to")
            || target.attribute("target_compatible_with").is_open
            || constraints.iter().any(|(constraint, item)| {
                !self.is_off(&target.label, item.guard.as_ref())
                    && self.setup().holds(&self.targets.condition(constraint)) != Some(true)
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
}
