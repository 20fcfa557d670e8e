//! The structure of a name, parsed from any demangler's text.

use super::brackets::{group_length, split_list};
use super::spelling::canonical;

/// Something that the compiler emits for a class, function or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    Vtable,
    Vtt,
    Typeinfo,
    TypeinfoName,
    Thunk,
    /// A guard or a thread-local's initialiser or wrapper.
    VariableHelper,
}

const SPECIAL_PREFIXES: [(&str, Special); 12] = [
    ("vtable for ", Special::Vtable),
    ("VTT for ", Special::Vtt),
    ("typeinfo for ", Special::Typeinfo),
    ("typeinfo name for ", Special::TypeinfoName),
    ("non-virtual thunk to ", Special::Thunk),
    ("virtual thunk to ", Special::Thunk),
    ("covariant return thunk to ", Special::Thunk),
    ("guard variable for ", Special::VariableHelper),
    ("TLS init function for ", Special::VariableHelper),
    ("TLS wrapper function for ", Special::VariableHelper),
    (
        "thread-local initialization routine for ",
        Special::VariableHelper,
    ),
    ("thread-local wrapper routine for ", Special::VariableHelper),
];

/// One step of a qualified name: `vector<int>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part {
    pub word: String,
    pub arguments: Option<Vec<String>>,
    pub abi_tags: Vec<String>,
}

/// A name without its return type. Types are in canonical spelling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    pub special: Option<Special>,
    pub scope: Vec<Part>,
    pub leaf: Part,
    /// `None` for a variable, a class or a C name.
    pub parameters: Option<Vec<String>>,
    /// What follows the parameters: `const`, `&&`.
    pub qualifiers: String,
}

impl Name {
    pub const UNNAMED_NAMESPACE: &str = "(anonymous namespace)";
    /// Stands for parameters that a log has lost.
    pub const LOST_PARAMETERS: &str = "?";

    /// Text that has no structure becomes a name of one word.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let text = text.split(" [clone ").next().unwrap_or(text);
        let (special, subject) = split_special(text);
        let mut name = parse_qualified(subject).unwrap_or_else(|| Self::one_word(subject));
        name.special = special;
        name
    }

    fn one_word(word: &str) -> Self {
        let mut name = Self::default();
        name.leaf.word = word.to_owned();
        name
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.scope.iter().chain([&self.leaf])
    }

    pub fn words(&self) -> Vec<&str> {
        self.parts().map(|part| part.word.as_str()).collect()
    }

    /// Whether it names a vtable or type information, so that `leaf` is a class.
    pub fn is_class_data(&self) -> bool {
        matches!(
            self.special,
            Some(Special::Vtable | Special::Vtt | Special::Typeinfo | Special::TypeinfoName)
        )
    }

    /// The class or namespace that it belongs to.
    pub fn owner(&self) -> Vec<&str> {
        let mut words = self.words();
        if !self.is_class_data() {
            words.pop();
        }
        words
    }

    pub fn has_lost_parameters(&self) -> bool {
        matches!(self.parameters.as_deref(), Some([only]) if only == Self::LOST_PARAMETERS)
    }

    /// The same function, as a log that has lost its parameters names it.
    pub fn with_lost_parameters(&self) -> Self {
        let lost = vec![Self::LOST_PARAMETERS.to_owned()];
        Self {
            parameters: self.parameters.as_ref().map(|_| lost),
            ..self.clone()
        }
    }

    pub fn is_template(&self) -> bool {
        self.parts().any(|part| part.arguments.is_some())
    }

    pub fn is_constructor_template(&self) -> bool {
        let class = self.scope.last();
        self.leaf.arguments.is_some() && class.is_some_and(|class| class.word == self.leaf.word)
    }

    pub fn is_const(&self) -> bool {
        self.qualifiers.contains("const")
    }

    pub fn is_operator(&self) -> bool {
        is_operator(&self.leaf.word)
    }

    /// An identifier that the mangled name holds. For an operator that is its scope or an
    /// operand's type.
    pub fn key_word(&self) -> &str {
        if !self.is_operator() {
            return self.leaf.word.trim_start_matches('~');
        }
        match self.scope.last() {
            Some(owner) => &owner.word,
            None => self.last_operand_type().unwrap_or("operator"),
        }
    }

    /// The word of the last operand that is of a class outside `std`.
    pub fn operand_class(&self) -> Option<&str> {
        let operands = self.parameters.iter().flatten().rev();
        let mut types = operands.filter_map(|operand| operand.split(['<', ' ', '&', '*']).next());
        let is_own = |name: &&str| {
            !name.starts_with("std::")
                && name.contains(|letter: char| letter == ':' || letter.is_uppercase())
        };
        types.find(is_own)?.rsplit("::").next()
    }

    fn last_operand_type(&self) -> Option<&str> {
        let operand = self.parameters.as_ref()?.last()?;
        let qualified = operand.split(['<', ' ', '&', '*']).next()?;
        qualified.rsplit("::").next()
    }
}

/// Splits `vtable for X` and its like into what is emitted and what it is emitted for.
fn split_special(text: &str) -> (Option<Special>, &str) {
    for (prefix, special) in SPECIAL_PREFIXES {
        if let Some(subject) = text.strip_prefix(prefix) {
            return (Some(special), subject);
        }
    }
    match text.split_once("::`vftable'") {
        Some((class, _)) => (Some(Special::Vtable), class),
        None => (None, text),
    }
}

fn is_identifier(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$' | '.' | '~')
}

fn is_operator(text: &str) -> bool {
    text.strip_prefix("operator")
        .is_some_and(|rest| rest.starts_with(|c: char| c == '~' || !is_identifier(c)))
}

fn parse_qualified(text: &str) -> Option<Name> {
    let mut name = Name::default();
    let mut rest = text.strip_prefix("::").unwrap_or(text);
    if let Some(mut computed) = rest.strip_prefix("decltype ") {
        take_group(&mut computed)?;
        rest = computed.trim_start_matches([' ', '*', '&']);
    }
    loop {
        name.leaf = take_part(&mut rest)?;
        if rest.starts_with('(') {
            name.parameters = Some(parameter_types(take_group(&mut rest)?));
            name.qualifiers = take_qualifiers(&mut rest);
        }
        if rest.is_empty() {
            return Some(name);
        }
        if let Some(inner) = rest.strip_prefix("::") {
            name.scope.push(name.leaf);
            name = Name {
                scope: name.scope,
                ..Name::default()
            };
            rest = inner;
        } else {
            // All that came before was a return type, or one of MSVC's keywords.
            let after = rest.trim_start_matches([' ', '*', '&', ':']);
            if after.len() == rest.len() {
                return None;
            }
            name = Name::default();
            rest = after;
        }
    }
}

fn parameter_types(list: &str) -> Vec<String> {
    if list.trim() == "void" {
        return Vec::new();
    }
    types(list)
}

/// Takes `const` or `&&` off what follows a parameter list. A name that follows it stays.
fn take_qualifiers(rest: &mut &str) -> String {
    let end = rest
        .find(|c: char| !c.is_ascii_alphanumeric() && !"&_ ".contains(c))
        .unwrap_or(rest.len());
    let qualifiers = canonical(&rest[..end]);
    let is_known = ["const", "volatile", "&"]
        .iter()
        .any(|word| qualifiers.starts_with(word));
    if !is_known && end < rest.len() {
        return String::new();
    }
    *rest = &rest[end..];
    qualifiers
}

fn types(list: &str) -> Vec<String> {
    split_list(list)
        .into_iter()
        .map(canonical)
        .filter(|text| !text.is_empty())
        .collect()
}

/// Takes a bracketed group off the front and returns what is inside.
fn take_group<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (group, after) = rest.split_at(group_length(rest)?);
    *rest = after;
    group.get(1..group.len() - 1)
}

fn take_part(rest: &mut &str) -> Option<Part> {
    let mut part = Part {
        word: take_word(rest)?,
        ..Part::default()
    };
    while rest.starts_with("[abi:") {
        part.abi_tags
            .push(take_group(rest)?["abi:".len()..].to_owned());
    }
    if rest.trim_start().starts_with('<') {
        *rest = rest.trim_start();
        part.arguments = Some(types(take_group(rest)?));
    }
    Some(part)
}

fn take_word(rest: &mut &str) -> Option<String> {
    let length = if rest.starts_with(Name::UNNAMED_NAMESPACE) || rest.starts_with('{') {
        group_length(rest)?
    } else if is_operator(rest) {
        "operator".len() + operator_length(&rest["operator".len()..])
    } else {
        rest.find(|c| !is_identifier(c)).unwrap_or(rest.len())
    };
    let (word, after) = rest.split_at(length);
    *rest = after;
    if word.is_empty() {
        None
    } else if is_operator(word) {
        Some(canonical(word))
    } else {
        Some(word.to_owned())
    }
}

/// The length of what follows the word `operator` in an operator's name.
fn operator_length(text: &str) -> usize {
    const LONGEST_FIRST: [&str; 39] = [
        "->*", "<=>", "<<=", ">>=", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<", "+", "-", "*", "/",
        "%", "^", "&", "|", "~", "!", "=", ">", ",",
    ];
    let trimmed = text.trim_start();
    // lld puts no space in `operator< <int>`. Only then does the second `<` ever close.
    if trimmed.starts_with("<<") && group_length(&trimmed[1..]).is_some() {
        return text.len() - trimmed.len() + 1;
    }
    for sign in LONGEST_FIRST {
        if let Some(after) = trimmed.strip_prefix(sign) {
            return text.len() - after.len();
        }
    }
    // A conversion's type runs up to the parameters.
    let mut at = 0;
    while let Some(offset) = text[at..].find(['<', '(', '[']) {
        at += offset;
        if text[at..].starts_with('(') || text[at..].starts_with("[abi:") {
            return at;
        }
        at += group_length(&text[at..]).unwrap_or(text.len() - at);
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_parts() {
        for (text, words, arity, qualifiers) in [
            (
                "a::B::Get(int, std::map<int, long> const&) const",
                "a B Get",
                Some(2),
                "const",
            ),
            (
                "std::vector<int> const& a::Make<int>(void (*)(int, int))",
                "a Make",
                Some(1),
                "",
            ),
            (
                "a::operator<<(std::ostream&, a::B)",
                "a operator<<",
                Some(2),
                "",
            ),
            (
                "bool a::operator< <int>(a::B<int>, a::B<int>)",
                "a operator<",
                Some(2),
                "",
            ),
            (
                "bool a::operator<<int>(a::B<int>, int)",
                "a operator<",
                Some(2),
                "",
            ),
            (
                "bool A::operator<<(Kind)1>(int) const",
                "A operator<",
                Some(1),
                "const",
            ),
            (
                "A& A::operator<<<B<int>>(B<int>)",
                "A operator<<",
                Some(1),
                "",
            ),
            ("A& A::operator<< <int>(int)", "A operator<<", Some(1), ""),
            ("A::operator<<(B<C<int>>)", "A operator<<", Some(1), ""),
            ("A::operator<<=(B<int>)", "A operator<<=", Some(1), ""),
            ("A::operator()(int) &&", "A operator()", Some(1), "&&"),
            (
                "A::operator unsigned long() const",
                "A operator unsigned long",
                Some(0),
                "const",
            ),
            (
                "operator new[](unsigned long)",
                "operator new[]",
                Some(1),
                "",
            ),
            (
                "(anonymous namespace)::Name[abi:cxx11]()",
                "(anonymous namespace) Name",
                Some(0),
                "",
            ),
            (
                "f(int)::{lambda()#1}::operator()() const",
                "f {lambda()#1} operator()",
                Some(0),
                "const",
            ),
            (
                "public: int __cdecl geo::Shape::Area(void) const",
                "geo Shape Area",
                Some(0),
                "const",
            ),
            ("vtable for a::B<int>", "a B", None, ""),
            ("a::B::kMax", "a B kMax", None, ""),
        ] {
            let name = Name::parse(text);
            assert_eq!(name.words().join(" "), words, "{text}");
            assert_eq!(
                (
                    name.parameters.map(|list| list.len()),
                    name.qualifiers.as_str()
                ),
                (arity, qualifiers),
                "{text}"
            );
        }
    }
}
