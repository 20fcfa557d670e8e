//! Kinds of rule, and what Bazel's own rules and the well-known rule sets mean.

use std::sync::Arc;

use super::Attributes;
use crate::file_kind::{FileKind, is_bazels_header};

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
    /// It compiles C for another language, and C++ cannot depend on it.
    ForeignLibrary,
    PackageGroup,
    ConfigSetting,
    ConfigGroup,
    /// Known to have no part in a C++ link, unless as a generator of files.
    Other,
    /// A rule of the project's own that compiles no C++. It may still pass libraries on.
    Custom,
    Unknown,
}

impl Kind {
    /// Whether listing it in `deps` may bring code into a link.
    pub fn is_linkable(self) -> bool {
        matches!(
            self,
            Self::Library
                | Self::Import
                | Self::Alias
                | Self::CcProto
                | Self::Custom
                | Self::Unknown
        )
    }

    /// Whether a C or C++ file among its sources is, or may be, its own code.
    pub fn may_compile(self) -> bool {
        matches!(
            self,
            Self::Library
                | Self::Binary
                | Self::Test
                | Self::Import
                | Self::ForeignLibrary
                | Self::Unknown
        )
    }
}

#[derive(Clone, Debug)]
pub struct RuleClass {
    pub name: Arc<str>,
    pub kind: Kind,
    /// The attribute that takes C and C++ deps, if it has one.
    pub deps_attribute: Option<&'static str>,
    /// Besides `out` and `outs`.
    pub output_attributes: Vec<String>,
    /// The names in its `outputs`, in which `%{name}` stands for the target's.
    pub implicit_outputs: Vec<String>,
    /// Those that take labels, each with its default, where the rule is a project's own.
    pub label_attributes: Attributes,
    /// Those of a project's own rule that a C++ value may go in. `None` for any other rule.
    pub own_attributes: Option<Vec<String>>,
    /// The same for a well-known rule, of those that a `cc_library` has.
    pub known_attributes: Option<&'static str>,
    /// For each attribute of a project's own rule that takes only some files, how their names end.
    pub file_endings: Attributes,
    pub is_test: bool,
    pub is_rust: bool,
    /// Its definition could not be read. It may be a macro, which changes its arguments and makes other targets.
    pub is_unread: bool,
}

impl RuleClass {
    pub fn new(name: &str, kind: Kind, deps_attribute: Option<&'static str>) -> Self {
        Self {
            name: name.into(),
            kind,
            deps_attribute,
            output_attributes: Vec::new(),
            implicit_outputs: Vec::new(),
            label_attributes: Attributes::new(),
            own_attributes: None,
            file_endings: Attributes::new(),
            known_attributes: None,
            is_test: false,
            is_rust: false,
            is_unread: false,
        }
    }

    pub fn unread(name: &str) -> Self {
        Self {
            is_unread: true,
            ..Self::new(name, Kind::Unknown, DEPS)
        }
    }

    /// Whether it is a well-known rule, and takes no C++ value there.
    pub fn refuses(&self, attribute: &str) -> bool {
        let Some(taken) = self.known_attributes else {
            return false;
        };
        let has = |names: &str| names.split(' ').any(|name| name == attribute);
        has(CC_LIBRARY) && !has(taken)
    }

    /// The same for one file. C++'s rules go by its extension.
    pub fn refuses_file(&self, attribute: &str, file: &str) -> bool {
        let is_odd_header = matches!(FileKind::of(file), FileKind::Header | FileKind::Fragment)
            && !is_bazels_header(file);
        let has_other_ending = self
            .file_endings
            .get(attribute)
            .is_some_and(|endings| !endings.texts().any(|ending| file.ends_with(ending)));
        self.refuses(attribute)
            || (has_other_ending && FileKind::of(file).is_code())
            || (attribute == "srcs" && self.kind.may_compile() && is_odd_header)
    }

    /// Whether it is a project's own rule, and is not seen to take a C++ value there.
    pub fn may_lack(&self, attribute: &str) -> bool {
        let own = self.own_attributes.as_ref();
        attribute != "visibility" && own.is_some_and(|own| own.iter().all(|name| name != attribute))
    }

    /// `module` is the repository that it is loaded from, by any of its usual names.
    pub fn well_known(module: &str, name: &str) -> Option<Self> {
        let row = RULES.iter().find(|row| {
            let mut sets = row.sets.iter();
            sets.any(|set| !set.is_empty() && module.ends_with(set)) && row.has(name)
        })?;
        Some(row.class(name))
    }

    pub fn native() -> impl Iterator<Item = Self> {
        let rows = RULES.iter().filter(|row| row.sets.contains(&NATIVE));
        rows.flat_map(|row| row.rules.split_whitespace().map(|name| row.class(name)))
    }
}

struct RuleRow {
    /// How the name of a repository with these rules ends.
    sets: &'static [&'static str],
    rules: &'static str,
    kind: Kind,
    deps_attribute: Option<&'static str>,
    attributes: &'static str,
}

impl RuleRow {
    fn has(&self, name: &str) -> bool {
        self.rules.split_whitespace().any(|own| own == name)
    }

    fn class(&self, name: &str) -> RuleClass {
        let is_test = name.ends_with("_test") || name == "test_suite";
        RuleClass {
            is_test,
            is_rust: self.sets == RUST,
            known_attributes: Some(self.attributes),
            ..RuleClass::new(name, self.kind, self.deps_attribute)
        }
    }
}

const fn row(
    sets: &'static [&'static str],
    rules: &'static str,
    kind: Kind,
    deps_attribute: Option<&'static str>,
    attributes: &'static str,
) -> RuleRow {
    RuleRow {
        sets,
        rules,
        kind,
        deps_attribute,
        attributes,
    }
}

const NATIVE: &str = "";
const DEPS: Option<&str> = Some("deps");
const CDEPS: Option<&str> = Some("cdeps");
const CC: &[&str] = &[NATIVE, "rules_cc"];
const PROTO: &[&str] = &[NATIVE, "rules_cc", "rules_proto", "protobuf"];
const RUST: &[&str] = &["rules_rust"];
const GO: &[&str] = &["rules_go"];
const CC_LIBRARY: &str =
    "alwayslink deps hdrs implementation_deps linkopts linkstatic srcs textual_hdrs";
const CC_PROGRAM: &str = "deps linkopts linkstatic srcs";

#[rustfmt::skip]
const RULES: &[RuleRow] = &[
    row(CC, "cc_library", Kind::Library, DEPS, CC_LIBRARY),
    row(CC, "objc_library", Kind::Library, DEPS, "alwayslink deps hdrs implementation_deps linkopts srcs textual_hdrs"),
    row(CC, "cc_binary", Kind::Binary, DEPS, CC_PROGRAM),
    row(CC, "cc_test", Kind::Test, DEPS, CC_PROGRAM),
    row(CC, "cc_shared_library", Kind::SharedLibrary, DEPS, "deps"),
    row(CC, "cc_import objc_import", Kind::Import, DEPS, "alwayslink deps hdrs linkopts"),
    row(CC, "cc_static_library cc_toolchain cc_toolchain_alias cc_toolchain_suite", Kind::Other, None, ""),
    row(PROTO, "proto_library", Kind::Proto, None, ""),
    row(PROTO, "cc_proto_library", Kind::CcProto, None, ""),
    row(PROTO, "java_lite_proto_library java_proto_library proto_lang_toolchain", Kind::Other, None, ""),
    row(&["protobuf"], "proto_gen", Kind::Other, None, ""),
    row(&[NATIVE], "alias label_flag", Kind::Alias, None, ""),
    row(&[NATIVE], "filegroup", Kind::Filegroup, None, "srcs"),
    row(&[NATIVE], "package_group", Kind::PackageGroup, None, ""),
    row(&[NATIVE], "config_setting", Kind::ConfigSetting, None, ""),
    row(&[NATIVE], "genrule", Kind::Other, None, "srcs"),
    row(&[NATIVE], "constraint_setting constraint_value genquery label_setting", Kind::Other, None, ""),
    row(&[NATIVE], "platform starlark_doc_extract test_suite toolchain toolchain_type", Kind::Other, None, ""),
    row(&[NATIVE], "bind local_repository new_local_repository", Kind::Other, None, ""),
    row(&[NATIVE, "rules_python"], "py_binary py_library py_runtime py_test", Kind::Other, None, "deps"),
    row(&[NATIVE, "rules_shell"], "sh_binary sh_library sh_test", Kind::Other, None, "srcs"),
    row(&[NATIVE, "rules_java"], "java_binary java_import java_library java_plugin java_test", Kind::Other, None, "deps"),
    row(&[NATIVE, "rules_android"], "aar_import android_binary android_library", Kind::Other, None, "deps"),
    row(&["skylib"], "bool_flag int_flag string_flag bool_setting int_setting string_setting", Kind::Other, None, ""),
    row(&["skylib"], "bzl_library copy_file expand_template run_binary write_file", Kind::Other, None, "srcs"),
    row(&["rules_license"], "license", Kind::Other, None, ""),
    row(&["rules_pkg"], "pkg_files pkg_tar pkg_zip", Kind::Other, None, "srcs"),
    // Its `linkopts` are for the link of device code.
    row(&["rules_cuda"], "cuda_library", Kind::Library, DEPS, "alwayslink deps hdrs srcs"),
    row(&["rules_foreign_cc"], "boost_build cmake configure_make make meson ninja", Kind::Library, DEPS, "alwayslink deps linkopts"),
    row(RUST, "rust_library rust_shared_library rust_static_library", Kind::Library, DEPS, "alwayslink deps"),
    row(RUST, "rust_binary", Kind::Binary, DEPS, "deps"),
    row(RUST, "rust_test", Kind::Test, DEPS, "deps"),
    row(GO, "go_library", Kind::ForeignLibrary, CDEPS, "srcs"),
    row(GO, "go_binary", Kind::Binary, CDEPS, "srcs"),
    row(GO, "go_test", Kind::Test, CDEPS, "srcs"),
];
