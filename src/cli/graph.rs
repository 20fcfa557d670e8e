//! `linkdoc graph`

use std::collections::BTreeSet;
use std::ffi::OsString;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::Exit;
use super::options::{Common, open, read_failures};
use super::terminal::{emit, with_progress};
use crate::bazel::{Edge as Dependency, Targets};
use crate::binary;
use crate::diagnose::{Cause, Diagnosis, diagnose};
use crate::failure::Failure;
use crate::file_kind::FileKind;
use crate::label::Label;
use crate::providers::{Crossing, crossings};
use crate::report::graph::{Arrow, ArrowKind, Picture};
use crate::symbol::Symbol;

/// What keeps the default picture readable.
const MAX_FINDINGS: usize = 12;
const MAX_OTHER_EDGES: usize = 3;
const MAX_EDGES_WITHOUT_FAILURE: usize = 25;

#[derive(Clone, Copy, ValueEnum)]
enum GraphFormat {
    Dot,
    Mermaid,
    Json,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc graph | dot -Tsvg > failure.svg
  linkdoc graph --all --format json //app:server")]
pub struct GraphArguments {
    /// Any input that `explain` takes [default: this workspace's latest failures]
    input: Option<OsString>,
    /// The output format
    #[arg(long, value_enum, default_value = "dot")]
    format: GraphFormat,
    /// Draw every target in the link, not only those around the failure
    #[arg(long)]
    all: bool,
}

pub fn run(arguments: &GraphArguments, common: &Common) -> Result<Exit> {
    let (inputs, workspace) = open(arguments.input.as_slice(), common)?;
    let (targets, bazel) = (Targets::new(&workspace), common.bazel()?);
    let (graph, has_findings) = with_progress("reading the link", || -> Result<_> {
        let failures = read_failures(inputs, &targets, bazel.as_ref(), &[])?;
        let diagnosis = diagnose(&failures, &targets, bazel.as_ref());
        Ok((
            build(&failures, &diagnosis, &targets, arguments.all),
            diagnosis.findings().next().is_some(),
        ))
    })?;
    emit(match arguments.format {
        GraphFormat::Dot => graph.dot(),
        GraphFormat::Mermaid => graph.mermaid(),
        GraphFormat::Json => graph.json(),
    })?;
    Ok(Exit::of(has_findings))
}

fn build(failures: &[Failure], diagnosis: &Diagnosis, targets: &Targets<'_>, all: bool) -> Picture {
    let mut graph = Picture {
        failed: diagnosis
            .links
            .iter()
            .filter(|link| link.causes > 0)
            .filter_map(|link| link.target.clone())
            .collect(),
        edges: Vec::new(),
    };
    let mut users = BTreeSet::new();
    for finding in diagnosis
        .findings()
        .take(if all { usize::MAX } else { MAX_FINDINGS })
    {
        let is_edge = finding.cause.is_edge();
        for (user, provider) in finding
            .user
            .iter()
            .chain(&finding.other_users)
            .flat_map(|user| {
                finding
                    .providers
                    .iter()
                    .take(if is_edge { 3 } else { 1 })
                    .map(move |provider| (user, provider))
            })
        {
            let symbols = finding
                .symbols
                .iter()
                .map(|blamed| blamed.symbol.clone())
                .collect();
            graph.edges.push(Arrow {
                from: user.clone(),
                to: provider.target.clone(),
                kind: ArrowKind::Missing,
                symbols,
            });
            // How the provider got into the link, or how it closes a cycle.
            let ends = if finding.cause == Cause::DependencyCycle {
                Some((&provider.target, user))
            } else {
                finding
                    .links
                    .first()
                    .filter(|_| provider.is_in_link)
                    .map(|link| (link, &provider.target))
            };
            for edge in ends
                .and_then(|(from, to)| targets.link_path(from, to))
                .unwrap_or_default()
            {
                add_declared(&mut graph, &edge.from, &edge.to);
            }
        }
        finding
            .path
            .windows(2)
            .for_each(|step| add_declared(&mut graph, &step[0], &step[1]));
        users.extend(&finding.user);
    }

    let mut files: Vec<_> = failures
        .iter()
        .flat_map(|failure| &failure.link)
        .flat_map(|link| &link.replay.inputs)
        .filter(|input| input.is_taken)
        .map(|input| input.file.clone())
        .collect();
    if failures.is_empty() {
        let paths = targets.workspace.outputs.iter().flat_map(|outputs| {
            outputs.files(
                &|name| FileKind::of(name).is_linkable(),
                &targets.workspace.gaps,
            )
        });
        files.extend(paths.flat_map(|path| binary::objects(&path).unwrap_or_default()));
    }
    let mut crossings = crossings(&files, targets);
    crossings.sort_by_key(|crossing| std::cmp::Reverse(crossing.symbols.len()));
    let mut added = 0;
    for Crossing {
        user,
        provider,
        symbols,
    } in crossings
    {
        let symbols = || symbols.iter().map(|name| Symbol::new(name)).collect();
        let has_room = if users.is_empty() {
            added < MAX_EDGES_WITHOUT_FAILURE
        } else {
            users.len() == 1 && users.contains(&user) && added < MAX_OTHER_EDGES
        };
        if let Some(edge) = graph
            .edges
            .iter_mut()
            .find(|edge| edge.from == user && edge.to == provider)
        {
            if edge.kind != ArrowKind::Missing {
                edge.symbols = symbols();
            }
        } else if all || has_room {
            let is_declared = targets.get(&user).is_none_or(|target| target.is_guess)
                || targets
                    .path(&user, &provider, Dependency::can_link)
                    .is_some();
            added += 1;
            graph.edges.push(Arrow {
                from: user,
                to: provider,
                kind: if is_declared {
                    ArrowKind::Declared
                } else {
                    ArrowKind::Undeclared
                },
                symbols: symbols(),
            });
        }
    }
    graph
}

fn add_declared(graph: &mut Picture, from: &Label, to: &Label) {
    if !graph
        .edges
        .iter()
        .any(|edge| edge.from == *from && edge.to == *to)
    {
        graph.edges.push(Arrow {
            from: from.clone(),
            to: to.clone(),
            kind: ArrowKind::Declared,
            symbols: Vec::new(),
        });
    }
}
