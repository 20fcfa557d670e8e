//! One finding in full, around the BUILD line that it points at.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use similar::{DiffTag, TextDiff};

use super::facts::{clipped, hedge, lines};
use super::printable;
use crate::diagnose::{Change, Edit, Finding, Obstacle, Safety, Site};

pub fn render(finding: &Finding, all: bool) -> String {
    let headline = printable(&clipped(&finding.headline)) + hedge(finding);
    let title = Level::ERROR
        .primary_title(headline)
        .id(finding.cause.name());
    let mut group =
        Group::with_title(title).elements(finding.main_site().map(|site| snippet(finding, site)));
    for line in lines(finding, all) {
        let (label, text) = match &line.differs_from {
            // The space lines the text up with `wanted`.
            Some(wanted) => (
                format!(" {}", line.label),
                format!("{}\n{}", line.text, marks(wanted, &line.text)),
            ),
            None => (line.label.to_owned(), line.text),
        };
        group = group.element(Level::NOTE.with_name(label).message(text));
    }
    let rendered = Renderer::styled().render(&[group]);
    let lines: Vec<_> = rendered.lines().map(str::trim_end).collect();
    lines.join("\n")
}

fn snippet<'a>(finding: &Finding, site: &'a Site) -> Snippet<'a, Annotation<'a>> {
    // A long list would fill the screen, and its first line places it well enough.
    let text = &site.file.text;
    let start = text[..site.span.start]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let end = text[site.span.start..]
        .find(['\r', '\n'])
        .map_or(text.len(), |offset| site.span.start + offset);
    let before = shown(&text[start..site.span.start]).len();
    let through = shown(&text[start..site.span.end.min(end)]).len();
    let label = shown_edit(finding).map(|edit| printable(&instruction(edit, site)));
    Snippet::source(shown(&text[start..end]))
        .line_start(site.line())
        .path(printable(&site.path.to_string_lossy()))
        .annotation(AnnotationKind::Primary.span(before..through).label(label))
}

fn shown(source: &str) -> String {
    printable(&source.replace('\t', "    "))
}

/// Of a move within one attribute, the addition says more than the removal.
fn shown_edit(finding: &Finding) -> Option<&Edit> {
    let fix = finding.fixes.first()?;
    if fix.safety == Safety::Choice && fix.reservation.is_none() {
        return None;
    }
    let (first, last) = (fix.edits.first()?, fix.edits.last()?);
    if first.target == last.target && first.attribute == last.attribute {
        Some(last)
    } else {
        Some(first)
    }
}

fn instruction(edit: &Edit, site: &Site) -> String {
    let (attribute, package) = (edit.argument(), &edit.target.package);
    let before = site.file.text[..site.span.start].trim_end_matches([' ', '=', '\t', '\r', '\n']);
    match &edit.change {
        Change::Add(value)
            if before.ends_with(attribute) || matches!(edit.obstacle, Some(Obstacle::List(_))) =>
        {
            format!("add \"{}\"", value.written_in(package))
        }
        Change::Add(value) => format!("add {attribute} = [\"{}\"]", value.written_in(package)),
        Change::AddUnder(label, proviso) => match &proviso.wrapper {
            Some(wrapper) => format!("add \"{}\" inside {wrapper}()", label.written_in(package)),
            None => format!(
                "add \"{}\" under the source's condition",
                label.written_in(package)
            ),
        },
        Change::Remove(label) => format!("remove \"{}\"", label.written_in(package)),
        Change::SetTrue => format!("set {attribute} = True"),
    }
}

/// Each identifier, and each other character by itself.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = text
            .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .unwrap_or(text.len());
        let (word, rest) = text.split_at(end.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

/// Carets under the words of `found` that `wanted` does not have there.
fn marks(wanted: &str, found: &str) -> String {
    let (wanted, found) = (words(wanted), words(found));
    let mut line = String::new();
    let mut column = 0;
    for change in TextDiff::from_slices(&wanted, &found).ops() {
        let width: usize = found[change.new_range()]
            .iter()
            .map(|word| word.chars().count())
            .sum();
        if change.tag() != DiffTag::Equal {
            line = format!("{line:<column$}{}", "^".repeat(width.max(1)));
        }
        column += width;
    }
    line
}
