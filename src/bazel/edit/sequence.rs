//! Adds to and removes from a bracketed, comma-separated sequence, in the layout that it already
//! has.

use std::ops::Range;

use tree_sitter::Node;

use super::tree::children;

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

/// Whether a sequence of one item on one line may go to one item a line when it gains a second, as
/// buildifier would have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unfold {
    Allowed,
    Never,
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

    /// The line break after the opening bracket, or on the file's last line one from before it.
    fn newline(&self) -> &'static str {
        let open = self.node.start_byte();
        let is_last_line = !self.text[open..].contains('\n');
        let is_crlf = self.text[self.line_end(open)..].starts_with('\r')
            || (is_last_line && self.text.contains("\r\n"));
        if is_crlf { "\r\n" } else { "\n" }
    }

    /// What goes before each item of a new sequence inside one of these items, and before its closing bracket.
    pub fn inner_line_breaks(&self) -> (String, String) {
        match self
            .items
            .last()
            .and_then(|item| self.own_indentation(*item))
        {
            Some(outer) => (
                format!("{}{outer}{INDENT}", self.newline()),
                format!("{}{outer}", self.newline()),
            ),
            None => (String::new(), String::new()),
        }
    }

    /// The offset just inside the opening bracket.
    fn inside_start(&self) -> usize {
        self.node.start_byte() + 1
    }

    /// The offset of the closing bracket.
    fn inside_end(&self) -> usize {
        self.node.end_byte() - 1
    }

    fn comma_after(&self, item: Node<'a>) -> Option<Node<'a>> {
        let mut next = item.next_sibling()?;
        while next.is_extra() {
            next = next.next_sibling()?;
        }
        match next.kind() {
            "," => Some(next),
            _ => None,
        }
    }

    /// The indentation of an item that starts its line.
    fn own_indentation(&self, item: Node<'a>) -> Option<&'a str> {
        if !self.starts_line(item.start_byte()) {
            return None;
        }
        Some(self.indentation(item.start_byte()))
    }

    pub fn insert(&self, position: usize, new: &str, unfold: Unfold) -> Vec<Splice> {
        if let [only] = self.items[..]
            && unfold == Unfold::Allowed
            && !self.is_multiline()
        {
            let mut items = vec![&self.text[only.byte_range()]];
            items.insert(position, new);
            return vec![self.unfolded(&items)];
        }
        let previous = self.items[..position].last().copied();
        let next = self.items.get(position).copied();
        match self.insert_as_line(previous, next, new) {
            Some(splices) => splices,
            None => vec![self.insert_in_line(previous, next, new)],
        }
    }

    fn unfolded(&self, items: &[&str]) -> Splice {
        let newline = self.newline();
        let outer = self.indentation(self.node.start_byte());
        let mut text = String::new();
        for item in items {
            text += &format!("{newline}{outer}{INDENT}{item},");
        }
        Splice {
            range: self.inside_start()..self.inside_end(),
            text: text + newline + outer,
        }
    }

    /// `None` unless a line break stands between the neighbours.
    fn insert_as_line(
        &self,
        previous: Option<Node<'a>>,
        next: Option<Node<'a>>,
        new: &str,
    ) -> Option<Vec<Splice>> {
        // The new line goes straight after the item before it, so that comments stay with the items
        // below them.
        let after = match previous {
            Some(previous) => self.comma_after(previous).unwrap_or(previous).end_byte(),
            None => self.inside_start(),
        };
        let before = next.map_or(self.inside_end(), |next| next.start_byte());
        let line_end = self.line_end(after);
        if !self.starts_line(before) || line_end >= self.inside_end() {
            return None;
        }
        let mut splices = Vec::new();
        if let Some(previous) = previous
            && self.comma_after(previous).is_none()
        {
            splices.push(Splice::at(previous.end_byte(), ",".into()));
        }
        let model = next.or(previous);
        let indentation = match model.and_then(|model| self.own_indentation(model)) {
            Some(indentation) => indentation.to_owned(),
            None => format!("{}{INDENT}", self.indentation(self.inside_end())),
        };
        let line = format!("{}{indentation}{new},", self.newline());
        splices.push(Splice::at(line_end, line));
        Some(splices)
    }

    fn insert_in_line(
        &self,
        previous: Option<Node<'a>>,
        next: Option<Node<'a>>,
        new: &str,
    ) -> Splice {
        if let Some(next) = next {
            return Splice::at(next.start_byte(), format!("{new}, "));
        }
        let Some(previous) = previous else {
            return Splice::at(self.inside_start(), new.to_owned());
        };
        let gap = match self.own_indentation(previous) {
            Some(indentation) => format!("{}{indentation}", self.newline()),
            None => " ".to_owned(),
        };
        Splice::at(previous.end_byte(), format!(",{gap}{new}"))
    }

    pub fn remove(&self, item: Node<'a>) -> Vec<Splice> {
        let comma = self.comma_after(item);
        // A comment between the item and its comma stays.
        if let Some(comma) = comma
            && self.text[item.end_byte()..comma.start_byte()].contains('#')
        {
            return vec![
                Splice::cut(item.byte_range()),
                Splice::cut(comma.byte_range()),
            ];
        }
        let start = item.start_byte();
        let end = comma.unwrap_or(item).end_byte();
        let rest = &self.text[end..self.line_end(end)];
        let range = match self.earlier_on_line(item) {
            None if self.starts_line(start) && rest.trim().is_empty() => {
                let through_break = self.text[end..].find('\n').map_or(0, |at| at + 1);
                self.line_start(start)..end + through_break
            }
            Some(earlier) if comma.is_none() => earlier.end_byte()..end,
            _ => {
                let spaces = rest.len() - rest.trim_start().len();
                start..end + spaces
            }
        };
        vec![Splice::cut(range)]
    }

    /// The item before this one, if no line break is between them.
    fn earlier_on_line(&self, item: Node<'a>) -> Option<Node<'a>> {
        let start = item.start_byte();
        let earlier = self.items.iter().rfind(|other| other.end_byte() <= start)?;
        if self.text[earlier.end_byte()..start].contains('\n') {
            return None;
        }
        Some(*earlier)
    }
}
