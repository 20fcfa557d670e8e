//! Generated sources, and the C++ targets that compile them.

use std::sync::Arc;

use super::ownership::MAX_FILEGROUP_NESTING;
use super::{Edge, Target, Targets};
use crate::bazel::starlark::{Guard, Kind};
use crate::bazel::{Configuration, OutputTree, Place};
use crate::file_kind::FileKind;
use crate::label::{Label, Package, SourcePath};

/// The attributes by which a rule is given what it generates code from.
const INPUTS: [&str; 4] = ["srcs", "src", "template", "protos"];

impl Targets<'_> {
    /// The targets that compile what protoc makes of a file. Failing that, the rules that list it.
    pub fn compilers_of_proto(&self, file: &SourcePath) -> Vec<Label> {
        let Some(label) = self.file_label(file) else {
            return Vec::new();
        };
        let listers = self.owners(file, &["srcs"]);
        let mut found: Vec<_> = listers
            .iter()
            .flat_map(|(proto, _)| self.cc_libraries_of(proto))
            .collect();
        if found.is_empty() {
            let code = format!("{}.pb.cc", label.name.trim_end_matches(".proto"));
            found = self.compilers_of(&label.package.target(&code));
        }
        if found.is_empty() {
            found = self.compilers_of_outputs(&label);
        }
        if found.is_empty() {
            // As gRPC's does, an unread macro that is named for C++ may make the messages.
            let mut macros = self.listing(std::slice::from_ref(&label.package), &label, &["srcs"]);
            macros
                .retain(|(own, _)| own.is_unread() && own.declaration.rule.name.starts_with("cc_"));
            let rules = if macros.is_empty() { listers } else { macros };
            found = rules.iter().map(|(own, _)| own.label.clone()).collect();
        }
        found
    }

    /// The condition on each way in which one of those has the file's code.
    pub fn guards_on_proto(&self, file: &SourcePath, compiler: &Label) -> Vec<Option<Arc<Guard>>> {
        let Some((target, label)) = self.get(compiler).zip(self.file_label(file)) else {
            return vec![None];
        };
        let mut guards = Vec::new();
        for (lister, _) in self.owners(file, &["srcs"]) {
            for edge in self.edges_of(&target).iter().filter(|edge| edge.can_link()) {
                if self
                    .path(&edge.to, &lister.label, |step| step.attribute == "actual")
                    .is_none()
                {
                    continue;
                }
                for item in self.holdings(&lister, &["srcs"], &label) {
                    let own = item
                        .guard
                        .map(|guard| self.guard_for(&target, &lister, guard));
                    guards.push(Guard::both(own.as_ref(), edge.guard.as_ref()));
                }
            }
        }
        if guards.is_empty() || guards.iter().any(Option::is_none) {
            return vec![self.guard_on_outputs(compiler)];
        }
        guards
    }

    /// The condition on a target's generated sources, if all have one and the same.
    pub fn guard_on_outputs(&self, compiler: &Label) -> Option<Arc<Guard>> {
        let target = self.get(compiler)?;
        let is_generated =
            |label: Label| self.generator_of(&label).is_some() || self.get(&label).is_some();
        let mut items = target.attribute("srcs").items.iter().filter(|item| {
            FileKind::of(&*item.text) != FileKind::Header
                && self.label_in(&target, &item.text).is_some_and(is_generated)
        });
        let first = items.next()?.guard.clone()?;
        let is_same = |guard: &Arc<Guard>| guard.condition == first.condition;
        items
            .all(|item| item.guard.as_ref().is_some_and(is_same))
            .then_some(first.clone())
    }

    /// Objects of generated protobuf code carry the `proto_library`'s name, and are linked through another rule.
    pub fn cc_libraries_of(&self, proto: &Target) -> Vec<Label> {
        if proto.kind != Kind::Proto {
            return Vec::new();
        }
        let mut wrappers = self.naming_in(&proto.label, "deps");
        if !wrappers.iter().any(|target| may_compile_messages(target)) {
            let aliases = self.naming_in(&proto.label, "actual").into_iter();
            wrappers = aliases
                .filter(|alias| alias.attribute("actual").single().is_some())
                .flat_map(|alias| self.naming_in(&alias.label, "deps"))
                .collect();
        }
        wrappers.retain(|target| may_compile_messages(target));
        if wrappers.iter().any(|target| target.kind == Kind::CcProto) {
            wrappers.retain(|target| target.kind == Kind::CcProto);
        }
        wrappers.iter().map(|target| target.label.clone()).collect()
    }

    /// The targets that have a label in an attribute.
    fn naming_in(&self, label: &Label, attribute: &str) -> Vec<Arc<Target>> {
        let mut packages = vec![label.package.clone()];
        packages.extend(self.packages_naming(label));
        let mut found = self.in_packages(&packages);
        found.retain(|target| {
            let texts = target.attribute(attribute).texts();
            let mut alike = texts.filter(|text| text.ends_with(&*label.name));
            alike.any(|text| self.label_in(target, text).as_ref() == Some(label))
        });
        found
    }

    /// Whether a target is known only as a call that is handed `.proto` files, so that which of its targets is the C++ one is not.
    pub fn is_unread_proto(&self, target: &Target) -> bool {
        target.kind == Kind::Unknown
            && target
                .attribute("srcs")
                .texts()
                .any(|text| FileKind::of(text) == FileKind::Proto)
    }

    /// The libraries of a file's package that compile what a rule makes of it, as a `genrule` makes a copy.
    pub fn compilers_of_outputs(&self, input: &Label) -> Vec<Label> {
        let all = self.in_package(&input.package);
        let mut inputs = vec![input.clone()];
        // A generator is often given the `proto_library`.
        for proto in all.iter().filter(|target| target.kind == Kind::Proto) {
            if self.holding(proto, &["srcs"], input).is_some() {
                inputs.push(proto.label.clone());
            }
        }
        let stem = first_stem(&input.name);
        let mut found = Vec::new();
        for rule in all.iter().filter(|rule| rule.is_generator()) {
            if !inputs
                .iter()
                .any(|input| self.holding(rule, &INPUTS, input).is_some())
            {
                continue;
            }
            let outputs = rule.outputs();
            let mut made: Vec<_> = outputs
                .texts()
                .filter(|name| FileKind::of(name) == FileKind::Compiled)
                .collect();
            // With one source in and one out, the names do not matter.
            let is_only_source = self.sources(rule) == [input.as_source()]
                || (&*rule.declaration.rule.name == "copy_file"
                    && rule.attribute("src").is_plain());
            if made.len() > 1 || !is_only_source {
                made.retain(|name| first_stem(name) == stem);
            }
            // A plugin writes a service's stubs, or another language's code, and not the messages.
            if FileKind::of(&*input.name) == FileKind::Proto {
                made.retain(|name| {
                    ![".grpc.", ".pb-c.", ".validate."]
                        .iter()
                        .any(|mark| name.contains(mark))
                });
            }
            let is_unnamed =
                outputs.items.is_empty() || !rule.declaration.rule.implicit_outputs.is_empty();
            if is_unnamed && rule.attribute("plugin").items.is_empty() {
                made.push(&rule.label.name);
            }
            found.extend(
                made.iter()
                    .flat_map(|name| self.compilers_of(&input.package.target(name))),
            );
        }
        found.sort();
        found.dedup();
        found
    }

    /// What the rules that make its files are given, and the headers of its foreign build.
    pub fn raw_materials(&self, target: &Target) -> Vec<SourcePath> {
        let mut files = self.files_in(target, &["lib_source"]);
        files.retain(|file| file.kind() == FileKind::Header);
        let is_to_file = |edge: &Edge| {
            matches!(
                edge.attribute,
                "outs" | "srcs" | "hdrs" | "textual_hdrs" | "actual"
            ) && (edge.from == target.label
                || self
                    .get(&edge.from)
                    .is_some_and(|own| own.is_group() || own.is_generator()))
        };
        let reached = self.closure(&target.label, is_to_file);
        for rule in reached.iter().filter_map(|label| self.get(label)) {
            if rule.is_generator() && rule.label != target.label {
                files.extend(self.files_in(&rule, &INPUTS));
            }
        }
        files.retain(|file| !file.kind().is_linkable());
        files
    }

    /// Whether a rule makes other files of one that is not C or C++.
    pub fn is_generator_input(&self, file: &SourcePath) -> bool {
        let input = self.file_label(file).filter(|_| !file.kind().is_code());
        input.is_some_and(|input| {
            let mut packages = self.packages_naming(&input);
            packages.push(input.package.clone());
            let mut rules = self.in_packages(&packages).into_iter();
            rules.any(|rule| rule.is_generator() && self.holding(&rule, &INPUTS, &input).is_some())
        })
    }

    /// Whether a target gets it from a rule that copies it, and makes nothing else of its text.
    pub fn is_copied_for(&self, file: &SourcePath, target: &Label) -> bool {
        let is_to_source = |edge: &Edge| matches!(edge.attribute, "outs" | "srcs" | "actual");
        self.file_label(file).is_some_and(|input| {
            self.in_package(&input.package).iter().any(|rule| {
                only_copies(rule)
                    && self.holding(rule, &INPUTS, &input).is_some()
                    && self.path(target, &rule.label, is_to_source).is_some()
            })
        })
    }

    /// The C and C++ files from which rules make sources that a target compiles.
    pub fn originals(&self, target: &Target) -> Vec<SourcePath> {
        let edges = self.edges_of(target).iter();
        let made = edges.filter(|edge| matches!(edge.attribute, "outs" | "srcs"));
        let mut files = Vec::new();
        let rules = made.filter_map(|edge| self.get(&edge.to));
        for rule in rules.filter(|rule| rule.is_generator()) {
            for (input, _) in INPUTS.iter().flat_map(|name| self.labels(&rule, name)) {
                if input.as_source().is_compiled()
                    && self.compilers_of_outputs(&input).contains(&target.label)
                {
                    files.push(input.as_source());
                }
            }
        }
        files
    }

    fn compilers_of(&self, generated: &Label) -> Vec<Label> {
        self.listing(
            std::slice::from_ref(&generated.package),
            generated,
            &["srcs"],
        )
        .iter()
        .filter(|(target, _)| target.kind.may_compile() && !target.is_guess())
        .map(|(target, _)| target.label.clone())
        .collect()
    }

    /// These packages' targets that compile a generated source, and have no object of it in any configuration.
    ///
    /// `is_seen` tells of files that are known to be on disk, which spares asking for each.
    pub fn awaiting_generation(
        &self,
        packages: &[Package],
        is_seen: &dyn Fn(&SourcePath) -> bool,
    ) -> Vec<Label> {
        let configurations = self.configurations();
        let mut found = Vec::new();
        for target in self.in_packages(packages) {
            if matches!(target.kind, Kind::Library | Kind::Unknown)
                && self
                    .generated_stems(&target, is_seen, MAX_FILEGROUP_NESTING)
                    .iter()
                    .any(|stem| !self.has_object(&target, stem.as_deref(), &configurations))
            {
                found.push(target.label.clone());
            }
        }
        found
    }

    /// Whether it may compile files that its BUILD file does not name, such as those that a project's own rule declares.
    pub fn has_unnamed_sources(&self, target: &Target) -> bool {
        target.attribute("srcs").is_open
            || self
                .generated_stems(target, &|_| true, MAX_FILEGROUP_NESTING)
                .contains(&None)
    }

    /// The stem of each generated file that a target compiles, or `None` where the rule does not show it.
    fn generated_stems(
        &self,
        target: &Target,
        is_seen: &dyn Fn(&SourcePath) -> bool,
        depth: usize,
    ) -> Vec<Option<String>> {
        let mut stems = Vec::new();
        for text in target.attribute("srcs").texts() {
            let Some(label) = self.label_in(target, text) else {
                continue;
            };
            let file = label.as_source();
            if file.is_compiled() {
                if !is_seen(&file)
                    && self
                        .workspace
                        .disk_path(&file)
                        .is_some_and(|path| !path.exists())
                {
                    stems.push(stem_of(&label.name));
                }
            } else if file.kind() == FileKind::Other
                && let Some(rule) = self.get(&label)
            {
                if rule.is_generator() {
                    stems.extend(outputs_of(&rule));
                } else if rule.is_group() && depth > 0 {
                    stems.extend(self.generated_stems(&rule, is_seen, depth - 1));
                }
            }
        }
        stems
    }

    /// Whether a rule names this very file among its outputs.
    pub fn is_declared_output(&self, place: &Place) -> bool {
        self.workspace
            .generated_at(&place.path)
            .is_some_and(|file| self.is_generated(&file))
    }

    pub fn is_generated(&self, file: &SourcePath) -> bool {
        let label = self.file_label(file);
        label.is_some_and(|label| self.generator_of(&label).is_some())
    }

    /// Whether a file of the workspace is not there, and no rule can make it.
    pub fn is_only_named(&self, file: &SourcePath) -> bool {
        let may_generate = |label: Label| {
            let is_unsure =
                |target: &Arc<Target>| target.is_guess() || !target.outputs().is_plain();
            self.in_package(&label.package).iter().any(is_unsure)
                || self
                    .package(&label.package)
                    .is_none_or(|package| !package.is_complete)
                || self.get(&label).is_some()
        };
        self.is_absent(file) && !self.file_label(file).is_none_or(may_generate)
    }

    /// Whether a file of the workspace is not there, and no rule is seen to make it.
    pub fn is_absent(&self, file: &SourcePath) -> bool {
        file.repository.is_main()
            && self
                .workspace
                .disk_path(file)
                .is_some_and(|path| path.symlink_metadata().is_err())
            && !self.is_generated(file)
    }

    pub fn generator_of(&self, file: &Label) -> Option<Label> {
        let package = self.package(&file.package)?;
        package.generators.get(&*file.name).cloned()
    }

    /// Whether a target has an object of this name, in any configuration.
    pub fn was_compiled(&self, target: &Target, stem: &str) -> bool {
        self.has_object(target, Some(stem), &self.configurations())
    }

    fn configurations(&self) -> Vec<Configuration> {
        let outputs = self.workspace.outputs.iter();
        outputs
            .flat_map(|outputs| outputs.configurations(&self.workspace.gaps))
            .collect()
    }

    fn has_object(
        &self,
        target: &Target,
        stem: Option<&str>,
        configurations: &[Configuration],
    ) -> bool {
        let mut folders = configurations.iter().filter_map(|configuration| {
            self.workspace
                .objects_directory(configuration, &target.label)
        });
        match stem {
            Some(stem) => folders.any(|folder| {
                OutputTree::objects_named(&folder, stem)
                    .iter()
                    .any(|path| path.exists())
            }),
            None => folders.any(|folder| folder.is_dir()),
        }
    }
}

fn only_copies(rule: &Target) -> bool {
    let is_copy = |command: &str| {
        let program = command.split_whitespace().next();
        matches!(program, Some("cat" | "cp" | "install" | "ln"))
            && !command.contains(['|', ';', '&'])
    };
    match &*rule.declaration.rule.name {
        "copy_file" => true,
        "genrule" => rule.attribute("cmd").single().is_some_and(is_copy),
        _ => false,
    }
}

/// A project's own rule may make other code of a `.proto` file, which only its name shows.
fn may_compile_messages(target: &Target) -> bool {
    const OTHER_CODE: [&str; 5] = ["descriptor", "grpc", "nanopb", "upb", "validate"];
    let rule = &target.declaration.rule.name;
    match target.kind {
        Kind::CcProto => true,
        Kind::Library => !OTHER_CODE.iter().any(|word| rule.contains(word)),
        Kind::Unknown => rule.ends_with("cc_proto_library"),
        _ => false,
    }
}

/// `dish` of `menu/dish.pb.cc`.
fn first_stem(name: &str) -> &str {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.split('.').next().unwrap_or(file)
}

fn outputs_of(rule: &Target) -> Vec<Option<String>> {
    let outputs = rule.outputs();
    if outputs.items.is_empty() {
        return vec![None];
    }
    let compiled = outputs
        .texts()
        .filter(|name| rule.label.package.target(name).as_source().is_compiled());
    let mut stems: Vec<_> = compiled.map(stem_of).collect();
    if outputs.is_open {
        stems.push(None);
    }
    stems
}

fn stem_of(name: &str) -> Option<String> {
    Some(std::path::Path::new(name).file_stem()?.to_str()?.to_owned())
}
