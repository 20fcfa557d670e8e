//! Whether the code that needs an edge is in every build, or only in some.

use super::Facts;
use super::inclusions::LISTS;
use super::offers::sets_macro;
use crate::bazel::Target;
use crate::source::macros_in;
use crate::symbol::Symbol;

/// Macros by which compilers name the platform.
const PLATFORM_MACROS: [&str; 18] = [
    "WIN32",
    "_MSC_VER",
    "__GLIBC__",
    "__MACH__",
    "__arm__",
    "__i386__",
    "__riscv",
    "_WIN32",
    "_WIN64",
    "__ANDROID__",
    "__APPLE__",
    "__EMSCRIPTEN__",
    "__FreeBSD__",
    "__aarch64__",
    "__linux",
    "__linux__",
    "__unix__",
    "__x86_64__",
];

impl Facts<'_> {
    /// The `#if`s around a target's uses of these symbols. None if one of the uses is under no `#if`.
    ///
    /// Its headers count where its sources have no use.
    pub fn conditions_of_uses<'s>(
        &self,
        user: &Target,
        symbols: impl Iterator<Item = &'s Symbol>,
    ) -> Vec<String> {
        let words = Vec::from_iter(symbols.map(|symbol| symbol.name.key_word()));
        let sources = self.finder.index.sources;
        let mut files = self.targets.sources(user);
        let has_word = |file| {
            let mut all = words.iter();
            all.any(|word| sources.mentions(file, word, ..) == Some(true))
        };
        if !files.iter().any(has_word) {
            let listed = LISTS
                .iter()
                .flat_map(|name| self.targets.labels(user, name));
            files = Vec::from_iter(listed.map(|(label, _)| label.as_source()));
            files.retain(|file| file.kind().is_code() && !file.is_compiled());
        }
        sources.conditions_of_uses(&files, &words)
    }

    /// A macro in these `#if`s that the platform, a flag or a `select()` decides.
    pub fn deciding_macro(&self, user: &Target, conditions: &[String]) -> Option<String> {
        let own = ["local_defines", "copts"].map(|name| &user.attribute(name).items);
        let is_portable = user.attribute("target_compatible_with").items.is_empty();
        let is_deciding = |name: &&str| {
            let mut items = own.into_iter().flatten();
            (is_portable && PLATFORM_MACROS.contains(name))
                || items.any(|item| item.guard.is_some() && sets_macro(&item.text, name))
        };
        match macros_in(conditions).find(is_deciding) {
            Some(name) => Some(name.to_owned()),
            None if conditions.is_empty() => None,
            None => self.switching_macro(conditions),
        }
    }

    /// Whether a target asks something of the platform that its user does not.
    pub fn is_for_fewer_platforms(&self, target: &Target, user: &Target) -> bool {
        let asked = |target| self.targets.labels(target, "target_compatible_with");
        let own = asked(user);
        asked(target)
            .iter()
            .any(|(constraint, _)| own.iter().all(|(same, _)| same != constraint))
    }
}
