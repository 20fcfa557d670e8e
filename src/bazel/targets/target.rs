//! One target, as evaluating its package made it.

use std::sync::{Arc, OnceLock};

use super::Edge;
use crate::bazel::starlark::{Basis, BuildFile, Call, Declaration, Kind, Values};
use crate::file_kind::FileKind;
use crate::label::Label;

static UNSET: Values = Values {
    items: Vec::new(),
    is_open: false,
    opaque_parts: 0,
    is_scalar: false,
    demands: Vec::new(),
    has_none_type: false,
    sums_with_none: 0,
    has_inner_list: false,
};

#[derive(Debug)]
pub struct Target {
    pub label: Label,
    pub kind: Kind,
    /// With the package's defaults for `visibility` and `testonly` filled in.
    pub declaration: Declaration,
    pub has_own_visibility: bool,
    pub file: Arc<BuildFile>,
    /// The call that a person edits to change it.
    pub call: Option<Call>,
    pub(super) edges: OnceLock<Vec<Edge>>,
}

impl Target {
    pub fn attribute(&self, name: &str) -> &Values {
        self.declaration.attributes.get(name).unwrap_or(&UNSET)
    }

    /// Whether an attribute has a value in some build.
    pub fn has(&self, name: &str) -> bool {
        self.attribute(name).texts().any(|text| !text.is_empty())
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.attribute(name).single() == Some("1")
    }

    /// In some build, as under a `select()`.
    pub fn may_be_set(&self, name: &str) -> bool {
        let values = self.attribute(name);
        values.is_open || values.texts().any(|text| text == "1")
    }

    /// The keys of each of its `select()`s that has no default.
    pub fn demands(&self) -> impl Iterator<Item = &[String]> {
        let attributes = self.declaration.attributes.values();
        attributes.flat_map(|values| values.demands.iter().map(|keys| &**keys))
    }

    /// Each `NAME` or `NAME=VALUE` that these attributes define, with the attribute that does.
    pub fn macros(&self, attributes: &[&'static str]) -> Vec<(&'static str, String)> {
        let mut found = Vec::new();
        for attribute in attributes {
            let texts = self.attribute(attribute).texts();
            if attribute.ends_with("defines") {
                found.extend(texts.map(|text| (*attribute, text.to_owned())));
                continue;
            }
            let mut words = texts.flat_map(|text| text.split_whitespace());
            while let Some(word) = words.next() {
                let definition = match word.strip_prefix("-D") {
                    Some("") => words.next(),
                    joined => joined,
                };
                found.extend(definition.map(|definition| (*attribute, definition.to_owned())));
            }
        }
        found
    }

    /// Its attributes are the arguments of something that could not be read.
    pub fn is_unread(&self) -> bool {
        self.declaration.basis == Basis::Arguments
    }

    /// What it does with its sources and its deps is not known.
    pub fn is_guess(&self) -> bool {
        self.is_unread() || matches!(self.kind, Kind::Custom | Kind::Unknown)
    }

    /// It stands for the files that it lists.
    pub fn is_group(&self) -> bool {
        matches!(self.kind, Kind::Filegroup | Kind::Alias)
    }

    /// It is an alias, or a library that has no sources.
    pub fn only_forwards(&self) -> bool {
        let srcs = self.attribute("srcs");
        let is_included =
            |text| matches!(FileKind::of(text), FileKind::Header | FileKind::Fragment);
        let has_sources = srcs.is_open || !srcs.texts().all(is_included);
        self.kind == Kind::Alias
            || (matches!(self.kind, Kind::Library | Kind::Unknown) && !has_sources)
    }

    /// It may make files for others to compile.
    pub fn is_generator(&self) -> bool {
        matches!(self.kind, Kind::Other | Kind::Custom | Kind::Unknown)
    }

    /// Nothing about it hangs on a value that could not be loaded.
    pub fn is_certain(&self) -> bool {
        !self.is_guess() && self.declaration.basis == Basis::Evaluated
    }

    /// The label that buildozer knows its call by.
    pub fn call_label(&self) -> Label {
        match self.call.as_ref().and_then(|call| call.name.as_ref()) {
            Some(name) => self.label.package.target(name),
            None => self.label.clone(),
        }
    }

    pub fn is_from_macro(&self) -> bool {
        !self.declaration.stack.is_empty()
    }

    /// The files that it generates, as far as its attributes name them.
    pub fn outputs(&self) -> Values {
        let own = self
            .declaration
            .rule
            .output_attributes
            .iter()
            .map(String::as_str);
        let mut outputs = Values::default();
        for name in own
            .filter(|name| !matches!(*name, "out" | "outs"))
            .chain(["out", "outs"])
        {
            outputs.extend(self.attribute(name));
        }
        // An output may be written as a label, which can only be of this package.
        for item in &mut outputs.items {
            if let Some((_, name)) = item.text.split_once(':') {
                item.text = name.into();
            }
        }
        for pattern in &self.declaration.rule.implicit_outputs {
            let name = pattern.replace("%{name}", &self.label.name);
            if name.contains("%{") {
                outputs.is_open = true;
            } else {
                outputs.push(&name);
            }
        }
        outputs
    }
}
