//! What one target depends on.

use std::sync::Arc;

use super::{Target, Targets};
use crate::bazel::starlark::{Condition, Guard, Kind};
use crate::file_kind::FileKind;
use crate::label::{Label, Package};

/// Attributes that order and feed a link.
const LINKING: [&str; 9] = [
    "deps",
    "implementation_deps",
    "actual",
    "cdeps",
    "embed",
    "link_deps",
    "dynamic_deps",
    "malloc",
    "link_extra_lib",
];
/// Attributes that mostly hold files, but can name targets.
const OTHERS: [&str; 17] = [
    "objects",
    "pic_objects",
    "win_def_file",
    "interface_library",
    "pic_static_library",
    "static_library",
    "exec_tools",
    "toolchains",
    "additional_compiler_inputs",
    "additional_linker_inputs",
    "tool",
    "tools",
    "srcs",
    "hdrs",
    "textual_hdrs",
    "data",
    "shared_library",
];

/// Those of skylib's rules. A project's own rule says itself which of its attributes take labels.
const SKYLIB: [&str; 2] = ["src", "template"];

/// Those of other languages' rules and their like, by which an edge may close a cycle.
const FOREIGN: [&str; 9] = [
    "build_data",
    "compile_data",
    "exports",
    "linkstamp",
    "plugins",
    "proc_macro_deps",
    "resources",
    "roots",
    "runtime_deps",
];

/// Stands for any further attribute of a project's own rule.
const CUSTOM: &str = "an attribute of its rule";

#[derive(Clone, Debug)]
pub struct Edge {
    pub from: Label,
    pub to: Label,
    pub attribute: &'static str,
    pub guard: Option<Arc<Guard>>,
}

impl Edge {
    /// Whether it is of a kind that can put code into a link. A shared library is linked from
    /// `srcs`.
    pub fn can_link(&self) -> bool {
        LINKING.contains(&self.attribute) || matches!(self.attribute, "srcs" | "shared_library")
    }

    /// Whether the dependents of its start get the headers of its end.
    pub fn passes_headers(&self) -> bool {
        matches!(self.attribute, "deps" | "actual" | "cdeps" | "embed")
    }

    /// Whether its start gets the headers of its end, and does not pass them on.
    pub fn keeps_headers(&self) -> bool {
        self.attribute == "implementation_deps"
    }

    /// Whether the compiles of `viewer` get the headers of its end, if they get those of its start.
    pub fn shows_headers_to(&self, viewer: &Label) -> bool {
        self.passes_headers() || (self.keeps_headers() && self.from == *viewer)
    }

    /// Whether its end may be built for the platform that runs the build.
    pub fn is_to_tool(&self) -> bool {
        matches!(
            self.attribute,
            "exec_tools" | "tool" | "toolchains" | "tools" | CUSTOM
        )
    }

    /// Whether it is known to put no code into a link. A project's own rule, or `linkopts`, may link what others do not.
    pub fn never_links(&self) -> bool {
        !self.can_link() && !matches!(self.attribute, CUSTOM | "additional_linker_inputs")
    }

    pub fn always_links(&self) -> bool {
        self.can_link() && self.guard.is_none()
    }
}

fn file_lists(target: &Target) -> impl Iterator<Item = &'static str> {
    let further = SKYLIB.into_iter().filter(|_| target.kind == Kind::Other);
    let is_own_rule = !target.declaration.rule.label_attributes.is_empty();
    let foreign = FOREIGN.into_iter().filter(move |_| !is_own_rule);
    OTHERS.into_iter().chain(further).chain(foreign)
}

impl Targets<'_> {
    pub fn edges(&self, from: &Label) -> Vec<Edge> {
        self.get(from)
            .map_or_else(Vec::new, |target| self.edges_of(&target).to_vec())
    }

    /// As `Edge::can_link`, or it leads to a library that a project's own rule, or `linkopts`, may link.
    pub fn may_link(&self, edge: &Edge) -> bool {
        edge.can_link()
            || (!edge.never_links() && self.kind(&edge.to).is_some_and(Kind::is_linkable))
    }

    pub(super) fn edges_of<'t>(&self, target: &'t Target) -> &'t [Edge] {
        target.edges.get_or_init(|| {
            let mut edges = Vec::new();
            for attribute in LINKING.into_iter().chain(file_lists(target)) {
                let is_linking = LINKING.contains(&attribute);
                for item in &target.attribute(attribute).items {
                    let to = if is_linking {
                        self.label_in(target, &item.text)
                    } else {
                        self.target_in(target, &item.text)
                            .or_else(|| self.module_call_in(target, attribute, &item.text))
                    };
                    if let Some(to) = to {
                        edges.push(Edge {
                            from: target.label.clone(),
                            to,
                            attribute,
                            guard: item.guard.clone(),
                        });
                    }
                }
            }
            edges.extend(self.generator_edges(target));
            edges.extend(self.own_rules_edges(target));
            if target.is_unread() {
                edges.extend(self.tool_edges(target));
            }
            if &*target.declaration.rule.name == "label_flag" {
                edges.extend(self.flag_edges(target));
            }
            edges
        })
    }

    /// To the rules that make the files that a target lists.
    fn generator_edges(&self, target: &Target) -> Vec<Edge> {
        let own = self.package(&target.label.package);
        let mut edges = Vec::new();
        let deps = target.attribute("deps").items.iter();
        let scripts = deps.filter(|item| FileKind::of(&*item.text) == FileKind::LinkerScript);
        for item in file_lists(target)
            .chain(["actual"])
            .flat_map(|name| &target.attribute(name).items)
            .chain(scripts)
        {
            let rule = if item.text.contains("//") {
                let file = self.label_in(target, &item.text);
                file.and_then(|file| self.generator_of(&file))
            } else {
                let name = item.text.trim_start_matches(':');
                own.as_ref()
                    .and_then(|package| package.generators.get(name).cloned())
            };
            edges.extend(rule.map(|rule| Edge {
                from: target.label.clone(),
                to: rule,
                attribute: "outs",
                guard: item.guard.clone(),
            }));
        }
        edges
    }

    /// A project's own rule may take a target in an attribute of any name, or by that attribute's default.
    fn own_rules_edges(&self, target: &Target) -> Vec<Edge> {
        let declaration = &target.declaration;
        let mut edges = Vec::new();
        for (name, default) in &declaration.rule.label_attributes {
            if LINKING.contains(&&**name) || OTHERS.contains(&&**name) {
                continue;
            }
            for item in &declaration.attributes.get(name).unwrap_or(default).items {
                let generator = || self.generator_of(&self.label_in(target, &item.text)?);
                edges.extend(
                    self.target_in(target, &item.text)
                        .or_else(generator)
                        .map(|to| Edge {
                            from: target.label.clone(),
                            to,
                            attribute: CUSTOM,
                            guard: item.guard.clone(),
                        }),
                );
            }
        }
        edges
    }

    /// A call that could not be read may run any program that one of its arguments names.
    fn tool_edges(&self, target: &Target) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (name, values) in &target.declaration.attributes {
            if name == "visibility" || LINKING.contains(&&**name) || OTHERS.contains(&&**name) {
                continue;
            }
            let items = values.items.iter();
            for item in items.filter(|item| item.text.starts_with(':') || item.text.contains("//"))
            {
                if let Some(to) = self.target_in(target, &item.text)
                    && to != target.label
                    && matches!(
                        self.kind(&to),
                        Some(Kind::Binary | Kind::Alias | Kind::Unknown)
                    )
                {
                    edges.push(Edge {
                        from: target.label.clone(),
                        to,
                        attribute: "tools",
                        guard: item.guard.clone(),
                    });
                }
            }
        }
        edges
    }

    /// The target that an item names, in a list that mostly holds files.
    fn target_in(&self, target: &Target, text: &str) -> Option<Label> {
        // Looking up a source file would only load its package.
        if FileKind::of(text).is_code() {
            return None;
        }
        let names = [
            Some(text),
            text.strip_suffix(".stripped"),
            text.strip_suffix(".dwp"),
            text.strip_suffix("_deploy.jar"),
        ]
        .into_iter()
        .flatten();
        let mut labels = names.filter_map(|name| self.label_in(target, name));
        labels.find(|label| self.get(label).is_some())
    }

    /// As pybind11's does, a macro that could not be read may make a module with its name, which others take as `data`.
    fn module_call_in(&self, target: &Target, attribute: &str, text: &str) -> Option<Label> {
        let name = text.strip_suffix(".so").filter(|_| attribute == "data")?;
        let call = self.label_in(target, name)?;
        (call != target.label && self.get(&call)?.is_unread()).then_some(call)
    }

    /// A `label_flag` is an alias of its default, or of whatever an rc file sets it to.
    fn flag_edges(&self, flag: &Target) -> Vec<Edge> {
        let mut values: Vec<_> = self
            .labels(flag, "build_setting_default")
            .into_iter()
            .map(|(value, _)| value)
            .collect();
        for text in self.workspace.bazelrc.values_of(&flag.label.to_string()) {
            if let Some(value) = self.workspace.label(text, &Package::default())
                && !values.contains(&value)
            {
                values.push(value);
            }
        }
        let mut edges = Vec::new();
        for (position, value) in values.into_iter().enumerate() {
            let condition = Condition::Flag {
                flag: flag.label.clone(),
                value: value.clone(),
                is_default: position == 0,
            };
            let guard = Guard {
                is_borrowed: false,
                condition,
                written: None,
                outer: None,
            };
            edges.push(Edge {
                from: flag.label.clone(),
                to: value,
                attribute: "actual",
                guard: Some(Arc::new(guard)),
            });
        }
        edges
    }
}
