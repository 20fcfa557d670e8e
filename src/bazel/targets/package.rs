//! The targets of one package.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::ownership::Listers;
use super::{Edge, Target};
use crate::bazel::Workspace;
use crate::bazel::starlark::{
    Attributes, BuildFile, Call, Declaration, Evaluation, Kind, Purpose, Surroundings, Values,
    evaluate,
};
use crate::label::{Label, Package};

#[derive(Debug)]
pub struct PackageTargets {
    pub targets: BTreeMap<String, Arc<Target>>,
    /// For each generated file, the rule that makes it.
    pub generators: BTreeMap<String, Label>,
    pub file: Arc<BuildFile>,
    pub calls: Vec<Call>,
    /// Those of its repository, and then its own.
    pub features: Values,
    pub exported_files: Values,
    /// The files that a `glob()` matched, and that it or other code then left out.
    pub excluded_files: Vec<String>,
    /// The `.bzl` files that its BUILD file loads.
    pub loads: Vec<Label>,
    /// Nothing that could not be read or run may have declared more.
    pub is_complete: bool,
    /// A pattern of a `glob()` matched nothing, and may not.
    pub has_refused_glob: bool,
    /// It came to a `fail()`, by no guess.
    pub has_failed: bool,
    /// A macro asked for the targets before it.
    pub reads_rules: bool,
    /// It is `//external`, which has no folder.
    pub is_bindings: bool,
    pub errors: Vec<String>,
    pub(super) forwarding_edges: OnceLock<HashMap<Label, Vec<Edge>>>,
    pub(super) listers: OnceLock<Listers>,
}

impl PackageTargets {
    /// `None` where Bazel sees no package. One that cannot be read may hold any target.
    pub fn load(workspace: &Workspace, package: &Package) -> Option<Self> {
        let path = workspace.build_file(package);
        let is_bindings = path.is_none();
        let (file, mut evaluation) = match path {
            Some(path) => run(workspace, package, path),
            None => bindings(workspace, package)?,
        };
        if let Some(reason) = evaluation.gap.take() {
            workspace.gaps.record_unread(&file.path, &reason);
            evaluation.errors.push(reason);
        }
        let defaults = defaults(workspace, package, &evaluation);
        let mut features = workspace
            .repository_default(&package.repository, "features")
            .cloned()
            .unwrap_or_default();
        if let Some(own) = evaluation
            .defaults
            .as_ref()
            .and_then(|own| own.get("features"))
        {
            features.extend(own);
        }
        let filtered = filtered_out(&evaluation);
        evaluation.excluded_files.extend(filtered);
        let mut empty_globs = evaluation.empty_globs.iter();
        let has_refused_glob = empty_globs
            .any(|is_allowed| !is_allowed.unwrap_or_else(|| workspace.allows_empty_globs()));
        let file = Arc::new(file);
        let (mut targets, mut generators) = (BTreeMap::new(), BTreeMap::new());
        for declaration in evaluation.declarations {
            let Some(name) = declaration.text("name").map(str::to_owned) else {
                continue;
            };
            let target = Target {
                label: package.target(&name),
                kind: declaration.rule.kind,
                has_own_visibility: declaration.attributes.contains_key("visibility"),
                file: file.clone(),
                call: declaration
                    .call
                    .map(|position| evaluation.calls[position].clone()),
                declaration: with_defaults(declaration, &defaults),
                edges: OnceLock::new(),
            };
            generators.extend(
                target
                    .outputs()
                    .texts()
                    .map(|output| (output.to_owned(), target.label.clone())),
            );
            targets.insert(name, Arc::new(target));
        }
        Some(Self {
            targets,
            generators,
            file,
            calls: evaluation.calls,
            features,
            exported_files: evaluation.exported_files,
            excluded_files: evaluation.excluded_files,
            loads: evaluation.loads,
            is_complete: !evaluation.may_hold_more,
            has_refused_glob,
            has_failed: evaluation.has_failed,
            reads_rules: evaluation.reads_rules,
            is_bindings,
            errors: evaluation.errors,
            forwarding_edges: OnceLock::new(),
            listers: OnceLock::new(),
        })
    }
}

fn run(workspace: &Workspace, package: &Package, path: PathBuf) -> (BuildFile, Evaluation) {
    tracing::debug!("evaluating {}", path.display());
    match BuildFile::read(&path) {
        Ok(file) => {
            let evaluation = evaluate(
                workspace,
                &package.target("BUILD"),
                &file.text,
                Purpose::Package,
            );
            (file, evaluation)
        }
        Err(error) => (
            BuildFile {
                path,
                text: String::new(),
            },
            Evaluation {
                gap: Some(format!("{error:#}")),
                may_hold_more: true,
                ..Evaluation::default()
            },
        ),
    }
}

/// The package that WORKSPACE declares, which has no BUILD file.
fn bindings(workspace: &Workspace, package: &Package) -> Option<(BuildFile, Evaluation)> {
    let declarations = workspace.repositories.bindings_in(package).to_vec();
    if declarations.is_empty() {
        return None;
    }
    let file = BuildFile {
        path: workspace.root.as_ref()?.join("WORKSPACE"),
        text: String::new(),
    };
    let evaluation = Evaluation {
        declarations,
        // An unfetched repository's macro may bind more.
        may_hold_more: true,
        ..Evaluation::default()
    };
    Some((file, evaluation))
}

/// The sources that a `glob()` gave and no rule got, as after a comprehension with an `if`.
fn filtered_out(evaluation: &Evaluation) -> Vec<String> {
    if evaluation.globbed_sources.is_empty() {
        return Vec::new();
    }
    let declarations = evaluation.declarations.iter();
    let attributes = declarations.flat_map(|declaration| declaration.attributes.values());
    let listed: HashSet<_> = attributes.flat_map(Values::texts).collect();
    let mut files = evaluation.globbed_sources.clone();
    files.retain(|file| !listed.contains(file.as_str()));
    files
}

/// By the name of the attribute that each is for.
fn defaults(workspace: &Workspace, package: &Package, evaluation: &Evaluation) -> Attributes {
    let mut defaults = Attributes::new();
    for attribute in ["visibility", "testonly"] {
        let name = format!("default_{attribute}");
        if let Some(values) = evaluation.default_of(&name, &package.repository, workspace) {
            defaults.insert(attribute.to_owned(), values.clone());
        }
    }
    if evaluation.defaults.is_none() && evaluation.may_set_defaults {
        defaults.entry("visibility".to_owned()).or_default().is_open = true;
    }
    defaults
}

fn with_defaults(mut declaration: Declaration, defaults: &Attributes) -> Declaration {
    if declaration.rule.is_test {
        declaration
            .attributes
            .entry("testonly".to_owned())
            .or_insert(Values::scalar("1"));
    }
    // A package's default does not apply to a `config_setting`.
    if declaration.rule.kind == Kind::ConfigSetting {
        declaration
            .attributes
            .entry("visibility".to_owned())
            .or_insert(Values::scalar("//visibility:public"));
    }
    for (name, values) in defaults {
        // The package's default does not reach into a symbolic macro.
        if name != "visibility" || declaration.symbolic_macro.is_none() {
            declaration
                .attributes
                .entry(name.clone())
                .or_insert_with(|| values.clone());
        }
    }
    declaration
}
