//! The deps that a person wrote out for one target, and has not asked to keep.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::bazel::{Edge, Kind, Target, Targets};
use crate::label::Label;

/// Leaves out those under a `select()`, those that a macro or a variable adds, and those that the call gives to other targets too.
pub fn written_deps(targets: &Targets<'_>, label: &Label) -> Vec<Edge> {
    let Some(target) = targets.get(label) else {
        return Vec::new();
    };
    let is_plain =
        !target.is_guess() && matches!(target.kind, Kind::Library | Kind::Binary | Kind::Test);
    let Some(call) = target
        .call
        .as_ref()
        .filter(|call| is_plain && !call.in_loop)
    else {
        return Vec::new();
    };
    if !targets.workspace.owns(&target.file.path)
        || is_kept(&target.file.text, call.span.start..call.span.start)
    {
        return Vec::new();
    }
    let mut siblings = targets.in_package(&label.package);
    siblings.retain(|other| {
        other.label != *label && other.call.as_ref().is_some_and(|own| own.span == call.span)
    });
    let mut edges = targets.edges(label);
    edges.retain(|edge| {
        matches!(edge.attribute, "deps" | "implementation_deps")
            && edge.guard.is_none()
            && call
                .arguments
                .get(edge.attribute)
                .is_some_and(|span| is_written(targets, &target, span, &edge.to))
            && siblings.iter().all(|other| {
                targets
                    .edges(&other.label)
                    .iter()
                    .all(|own| own.to != edge.to)
            })
    });
    edges
}

fn is_written(
    targets: &Targets<'_>,
    target: &Target,
    argument: &Range<usize>,
    dep: &Label,
) -> bool {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"#.*|"([^"\n]*)"|'([^'\n]*)'"#).expect("a valid pattern"));
    let text = &target.file.text;
    let ends = [argument.start..argument.start, argument.end..argument.end];
    let mut strings = STRING
        .captures_iter(&text[argument.clone()])
        .filter_map(|found| found.get(1).or(found.get(2)));
    !ends.into_iter().any(|end| is_kept(text, end))
        && strings.any(|string| {
            targets.label_in(target, string.as_str()).as_ref() == Some(dep)
                && !is_kept(
                    text,
                    argument.start + string.start()..argument.start + string.end(),
                )
        })
}

/// Whether a comment at the end of the line, or alone on the lines above it, says `keep`.
fn is_kept(text: &str, span: Range<usize>) -> bool {
    static KEEP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)#.*\bkeep\b").expect("a valid pattern"));
    let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
    let above = text[..start]
        .lines()
        .rev()
        .take_while(|line| line.trim_start().starts_with('#'));
    text[span.end..]
        .lines()
        .take(1)
        .chain(above)
        .any(|line| KEEP.is_match(line))
}
