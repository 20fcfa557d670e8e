//! `linkdoc who`

use anyhow::{Result, ensure};
use clap::Args;

use super::Exit;
use super::options::{Common, PlainFormat};
use super::terminal::{emit, print, tell, warn, with_progress};
use crate::bazel::{Targets, Workspace};
use crate::file_kind::FileKind;
use crate::providers::{Finder, HeaderFinder, HeaderQuery, Index, Presence, lookup};
use crate::report::{self, printable};
use crate::source::{Sources, without_parameter_names};
use crate::symbol::Symbol;

const MAX_HINTS: usize = 3;

#[derive(Args)]
#[command(after_help = "\
Examples:
  linkdoc who _ZN15stream_executor13ExecutorCacheD1Ev
  linkdoc who 'stream_executor::ExecutorCache::Get(int)'
  linkdoc who order/order.h
  linkdoc who --uses stream_executor::ExecutorCache")]
pub struct WhoArguments {
    /// A mangled name, a C name, a qualified name with or without parameters, a class, or a header as an #include spells it
    symbol: String,
    /// List the built targets that refer to it instead
    #[arg(long)]
    uses: bool,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: PlainFormat,
    /// Show every symbol of each target
    #[arg(long)]
    all: bool,
}

/// A name as it may be pasted from a linker's message or a header: in quotes, or with Mach-O's underscore.
fn pasted_symbol(text: &str) -> Symbol {
    let name = text.trim().trim_matches(['`', '\'', '"', ';']);
    if name.starts_with("__Z") {
        Symbol::new(&name[1..])
    } else {
        Symbol::new(&without_parameter_names(name))
    }
}

/// With or without the quotes or brackets of its `#include`.
fn pasted_header(text: &str) -> Option<&str> {
    let path = text.trim().trim_matches(['`', '\'', '"', '<', '>']);
    let is_path = path.contains('/') && !path.contains(['(', ':']) && !path.contains("operator");
    (is_path || matches!(FileKind::of(path), FileKind::Header | FileKind::Fragment)).then_some(path)
}

fn header(spelling: &str, arguments: &WhoArguments, workspace: &Workspace) -> Result<Exit> {
    workspace.require_root()?;
    ensure!(
        !arguments.uses,
        "--uses takes a symbol, and this is a header"
    );
    let (targets, sources) = (Targets::new(workspace), Sources::new(workspace));
    let finder = HeaderFinder {
        targets: &targets,
        sources: &sources,
    };
    let query = HeaderQuery {
        spelling: spelling.into(),
        ..HeaderQuery::default()
    };
    let search = with_progress("searching", || finder.search(&query, true));
    let mut offers: Vec<_> = search
        .offers
        .iter()
        .map(|offer| offer.provider(&targets))
        .collect();
    offers.sort_by(|a, b| a.target.cmp(&b.target));
    // A target may have several ways to spell one file.
    offers.dedup_by(|a, b| a.target == b.target && a.source == b.source);
    match arguments.format {
        PlainFormat::Text => print(&report::who::header_text(&offers))?,
        PlainFormat::Json => emit(report::who::header_json(spelling, &offers))?,
    }
    warn(&workspace.gaps.warnings());
    if offers.is_empty() {
        let mut hints = Vec::new();
        hints.extend(
            search
                .private
                .iter()
                .map(|offer| format!(" {} has it in srcs.", offer.target)),
        );
        for file in &search.unlisted {
            let package = targets
                .package_of(file)
                .and_then(|own| targets.package(&own));
            let is_known = package.is_none_or(|package| package.is_complete);
            let hedge = if is_known { "" } else { " that could be read" };
            hints.push(format!(" {file} is in no target{hedge}."));
        }
        hints.extend(
            search
                .namesakes
                .iter()
                .map(|(offer, other)| format!(" {} offers {}.", offer.target, other.display())),
        );
        hints.truncate(MAX_HINTS);
        tell(
            &(printable(&format!(
                "No target at hand offers {spelling}.{}",
                hints.concat()
            )) + "\n"),
        );
    }
    Ok(Exit::of(offers.is_empty()))
}

pub fn run(arguments: &WhoArguments, common: &Common) -> Result<Exit> {
    let workspace = common.workspace(&[])?;
    if let Some(spelling) = pasted_header(&arguments.symbol) {
        return header(spelling, arguments, &workspace);
    }
    if workspace.outputs.is_none() {
        workspace.require_root()?;
    }
    ensure!(
        !arguments.uses || workspace.outputs.is_some(),
        "--uses reads objects, and there is no bazel-out here"
    );
    let query = pasted_symbol(&arguments.symbol);
    ensure!(!query.spelled.is_empty(), "the symbol is empty");

    let (targets, sources) = (Targets::new(&workspace), Sources::new(&workspace));
    let index = Index::new(&workspace, &sources, &[], [&query].into_iter());
    let finder = Finder {
        index: &index,
        targets: &targets,
        presence: &Presence::default(),
        configuration: None,
        failed: None,
    };
    let (matches, stale) = with_progress("searching", || lookup(finder, &query, arguments.uses));
    match arguments.format {
        PlainFormat::Text => print(&report::who::text(&matches, &stale, arguments.all))?,
        PlainFormat::Json => emit(report::who::json(&arguments.symbol, &matches, &stale))?,
    }
    let gaps = workspace.gaps.warnings();
    warn(&gaps);
    if matches.is_empty() {
        let name = printable(&query.short());
        let answer = if arguments.uses {
            format!("No object in bazel-out uses {name}")
        } else {
            format!("No object in bazel-out and no source file defines {name} for other files")
        };
        let hedge = if gaps.is_empty() {
            ""
        } else {
            ", of those that were searched"
        };
        tell(&format!("{answer}{hedge}.\n"));
    }
    // The process ends here, and freeing what was read would only delay that.
    std::mem::forget(index);
    std::mem::forget((targets, sources));
    Ok(Exit::of(matches.is_empty()))
}
