//! Adds to and removes from a bracketed, comma-separated sequence, in the layout that it already has.

use std::ops::Range;

use tree_sitter::Node;

use crate::bazel::starlark::children;

const INDENT: &str = "    ";

pub struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    pub fn at(offset: usize, text: String) -> Self {
        Self {
            range: offset..offset,
            text,
        }
    }

    pub fn replace(node: Node<'_>, text: &str) -> Self {
        Self {
            range: node.byte_range(),
            text: text.to_owned(),
        }
    }

    fn cut(range: Range<usize>) -> Self {
        Self {
            range,
            text: String::new(),
        }
    }
}

/// The splices are in order and do not overlap.
pub fn splice(text: &str, splices: Vec<Splice>) -> String {
    let mut text = text.to_owned();
    for splice in splices.into_iter().rev() {
        text.replace_range(splice.range, &splice.text);
    }
    text
}

/// A list, or a call's arguments.
pub struct Sequence<'a> {
    node: Node<'a>,
    text: &'a str,
    pub items: Vec<Node<'a>>,
}

impl<'a> Sequence<'a> {
    pub fn new(node: Node<'a>, text: &'a str) -> Self {
        Self {
            node,
            text,
            items: children(node),
        }
    }

    pub fn is_multiline(&self) -> bool {
        self.text[self.node.byte_range()].contains('\n')
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
    }

    /// Before the line break.
    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| offset + length)
    }

    fn indentation(&self, offset: usize) -> &'a str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.text[self.line_start(offset)..offset].trim().is_empty()
    }

    fn newline(&self) -> &'static str {
        if self.text[self.line_end(self.node.start_byte())..].starts_with('\r')
            || (self.text.contains("\r\n") && !self.text[self.node.start_byte()..].contains('\n'))
        {
            "\r\n"
        } else {
            "\n"
        }
    }

    fn comma_after(&self, item: Node<'a>) -> Option<Node<'a>> {
        std::iter::successors(item.next_sibling(), Node::next_sibling)
            .find(|next| !next.is_extra())
            .filter(|next| next.kind() == ",")
    }

    /// `may_unfold` lets a sequence of one item on one line go to one item a line, as buildifier would have it.
    pub fn insert(&self, position: usize, new: &str, may_unfold: bool) -> Vec<Splice> {
        let (open, close, newline) = (
            self.node.start_byte(),
            self.node.end_byte() - 1,
            self.newline(),
        );
        let (previous, next) = (
            position.checked_sub(1).map(|index| self.items[index]),
            self.items.get(position).copied(),
        );
        if let [only] = self.items[..]
            && may_unfold
            && !self.is_multiline()
        {
            let (outer, old) = (self.indentation(open), &self.text[only.byte_range()]);
            let lines = if position == 0 {
                [new, old]
            } else {
                [old, new]
            }
            .map(|item| format!("{newline}{outer}{INDENT}{item},"));
            return vec![Splice {
                range: open + 1..close,
                text: format!("{}{newline}{outer}", lines.concat()),
            }];
        }
        // The new line goes straight after the item before it, so that comments stay with the items below them.
        let after = previous.map_or(open + 1, |previous| {
            self.comma_after(previous).unwrap_or(previous).end_byte()
        });
        let is_one_a_line = self.starts_line(next.map_or(close, |next| next.start_byte()))
            && self.line_end(after) < close;
        let comma = previous
            .filter(|previous| self.comma_after(*previous).is_none())
            .map(|previous| Splice::at(previous.end_byte(), ",".into()));
        let model = next
            .into_iter()
            .chain(previous)
            .find(|item| self.starts_line(item.start_byte()));
        if is_one_a_line {
            let indentation = model.map_or_else(
                || format!("{}{INDENT}", self.indentation(close)),
                |model| self.indentation(model.start_byte()).to_owned(),
            );
            return comma
                .into_iter()
                .chain([Splice::at(
                    self.line_end(after),
                    format!("{newline}{indentation}{new},"),
                )])
                .collect();
        }
        let gap = model
            .filter(|_| next.is_none())
            .map_or(" ".into(), |model| {
                format!("{newline}{}", self.indentation(model.start_byte()))
            });
        vec![match (previous, next) {
            (_, Some(next)) => Splice::at(next.start_byte(), format!("{new}, ")),
            (Some(previous), None) => Splice::at(previous.end_byte(), format!(",{gap}{new}")),
            (None, None) => Splice::at(open + 1, new.to_owned()),
        }]
    }

    pub fn remove(&self, item: Node<'a>) -> Vec<Splice> {
        let comma = self.comma_after(item);
        if let Some(comma) =
            comma.filter(|comma| self.text[item.end_byte()..comma.start_byte()].contains('#'))
        {
            return vec![
                Splice::cut(item.byte_range()),
                Splice::cut(comma.byte_range()),
            ];
        }
        let end = comma.unwrap_or(item).end_byte();
        let rest = &self.text[end..self.line_end(end)];
        let earlier = self
            .items
            .iter()
            .rfind(|other| other.end_byte() <= item.start_byte())
            .filter(|other| !self.text[other.end_byte()..item.start_byte()].contains('\n'));
        vec![Splice::cut(match earlier {
            None if self.starts_line(item.start_byte()) && rest.trim().is_empty() => {
                self.line_start(item.start_byte())
                    ..self.text[end..]
                        .find('\n')
                        .map_or(end, |length| end + length + 1)
            }
            Some(earlier) if comma.is_none() => earlier.end_byte()..end,
            _ => item.start_byte()..end + rest.len() - rest.trim_start().len(),
        })]
    }
}
