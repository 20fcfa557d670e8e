//! A parameter's type, reduced to what can be compared without a compiler.

const BUILT_IN: [&str; 14] = [
    "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned",
    "wchar_t", "char16_t", "char32_t", "__int128",
];
const QUALIFIERS: [&str; 8] = [
    "const", "volatile", "struct", "class", "enum", "union", "typename", "register",
];

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub text: String,
    /// The last word of a class or alias, or a built-in type's words in order.
    base: String,
    is_built_in: bool,
    pointers: usize,
    is_reference: bool,
    /// The thing that is pointed or referred to is const.
    is_const: bool,
    /// A function type or an array, whose spellings differ too much to compare.
    is_opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// They differ in a name, which may be an alias.
    Possible,
    Different,
}

impl Parameter {
    /// From a type with no parameter name in it, in a source's or a demangler's spelling.
    pub fn parse(text: &str) -> Self {
        let outer = match (text.find('<'), text.rfind('>')) {
            (Some(open), Some(close)) if open < close => {
                format!("{} {}", &text[..open], &text[close + 1..])
            }
            _ => text.to_owned(),
        };
        let pointee = outer.split(['*', '&']).next().unwrap_or_default();
        let words = || {
            pointee
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty())
        };
        let mut named: Vec<_> = words().filter(|word| !QUALIFIERS.contains(word)).collect();
        let is_built_in = !named.is_empty() && named.iter().all(|word| BUILT_IN.contains(word));
        if is_built_in {
            let is_char = named.contains(&"char");
            named.retain(|word| *word != "int" && (is_char || *word != "signed"));
            named.sort_unstable();
        }
        Self {
            text: text.to_owned(),
            base: if is_built_in {
                named.join(" ")
            } else {
                named.last().copied().unwrap_or_default().to_owned()
            },
            is_built_in,
            pointers: outer.matches('*').count(),
            is_reference: outer.contains('&'),
            is_const: pointee.len() < outer.len() && words().any(|word| word == "const"),
            is_opaque: outer.contains(['(', '[']),
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.is_built_in
    }

    /// `self` is from source, where an alias can hide a type's pointers but never take them away.
    pub fn likeness(&self, wanted: &Self) -> Likeness {
        let same_shape = (self.pointers, self.is_reference, self.is_const)
            == (wanted.pointers, wanted.is_reference, wanted.is_const);
        match () {
            () if self.is_opaque || wanted.is_opaque => Likeness::Possible,
            () if self.base == wanted.base && self.is_built_in == wanted.is_built_in => {
                if same_shape {
                    Likeness::Same
                } else {
                    Likeness::Different
                }
            }
            () if self.is_built_in
                || self.pointers > wanted.pointers
                || (self.is_reference && !wanted.is_reference) =>
            {
                Likeness::Different
            }
            () if self.base == wanted.base.trim_start_matches("basic_") => Likeness::Same,
            () => Likeness::Possible,
        }
    }
}
