//! One target, from a BUILD file's syntax or from Bazel's own evaluation.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::bazel::starlark::{BuildFile, Call, Values};
use crate::label::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Anything that a C++ target can depend on for code.
    Library,
    Binary,
    Test,
    SharedLibrary,
    Import,
    Alias,
    Filegroup,
    Proto,
    CcProto,
    PackageGroup,
    ConfigSetting,
    Other,
}

const NATIVE_RULES: [(&str, Kind); 17] = [
    ("cc_library", Kind::Library),
    ("objc_library", Kind::Library),
    ("cc_binary", Kind::Binary),
    ("cc_test", Kind::Test),
    ("cc_shared_library", Kind::SharedLibrary),
    ("cc_import", Kind::Import),
    ("cc_static_library", Kind::Other),
    ("alias", Kind::Alias),
    ("filegroup", Kind::Filegroup),
    ("proto_library", Kind::Proto),
    ("cc_proto_library", Kind::CcProto),
    ("package_group", Kind::PackageGroup),
    ("config_setting", Kind::ConfigSetting),
    ("genrule", Kind::Other),
    ("test_suite", Kind::Other),
    ("platform", Kind::Other),
    ("toolchain", Kind::Other),
];
/// Where the rules that were once built in are loaded from.
const RULE_SETS: [&str; 4] = [
    "rules_cc//",
    "rules_proto//",
    "protobuf//bazel",
    "bazel_tools//",
];

impl Kind {
    /// By convention, for a rule or macro that is not one of Bazel's own.
    pub fn of(rule: &str) -> Self {
        let is_foreign = ["py_", "java_", "go_", "sh_", "bzl_", "td_", "pkg_"]
            .iter()
            .any(|prefix| rule.starts_with(prefix))
            || rule.ends_with("_flag")
            || rule.contains("config_setting");
        match NATIVE_RULES.iter().find(|(name, _)| *name == rule) {
            Some((_, kind)) => *kind,
            None if is_foreign => Self::Other,
            None if rule.split('_').any(|word| word == "test") && !rule.contains("library") => {
                Self::Test
            }
            None if rule.contains("binary")
                || rule.contains("extension")
                || rule.contains("shared_object") =>
            {
                Self::Binary
            }
            None => Self::Library,
        }
    }

    /// Whether listing it in `deps` brings its code into a link.
    pub fn is_linkable(self) -> bool {
        matches!(
            self,
            Self::Library | Self::Import | Self::Alias | Self::CcProto
        )
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub label: Label,
    pub kind: Kind,
    pub(super) attributes: BTreeMap<String, Values>,
    pub file: Rc<BuildFile>,
    /// An index into the file's calls.
    pub(super) call: Option<usize>,
    /// It is known only as the arguments of a macro, which may change them.
    pub is_guess: bool,
}

impl Target {
    /// The call that a person edits to change this target.
    pub fn call(&self) -> Option<&Call> {
        self.file.calls.get(self.call?)
    }

    /// The label that buildozer knows that call by.
    pub fn call_label(&self) -> Label {
        self.call().and_then(|call| call.text("name")).map_or_else(
            || self.label.clone(),
            |name| self.label.package.target(name),
        )
    }

    pub fn is_from_macro(&self) -> bool {
        self.call().is_some_and(is_macro)
    }
}

pub fn is_macro(call: &Call) -> bool {
    let is_known = NATIVE_RULES.iter().any(|(name, _)| *name == call.function);
    match &call.loaded_from {
        Some(file) => !is_known || !RULE_SETS.iter().any(|rules| file.contains(rules)),
        None => {
            !is_known
                && !["package", "licenses", "exports_files"].contains(&call.function.as_str())
                && Kind::of(&call.function) != Kind::Other
        }
    }
}
