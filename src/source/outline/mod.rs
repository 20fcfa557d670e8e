//! The declarations and definitions in one file, read from its skeleton by tree-sitter.

mod declarator;
mod fields;

use foldhash::HashSet;
use tree_sitter::{Node, Parser};

use self::fields::Field;
use super::conditions::Resolved;
use super::entity::{Context, Entity, Linkage, Shape};
use super::parameter::is_built_in;
use super::prototypes::{Prototypes, is_c};
use super::skeleton::{Aside, AsideKind, Skeleton};
use super::tokens::Origin;
use super::types::result_type;
use crate::symbol::Name;

const MAX_NESTING: usize = 64;
/// From the skeleton's spelling of a name to a demangler's.
const RESPELLINGS: [(&str, &str); 5] = [
    (" ::", "::"),
    (":: ", "::"),
    ("~ ", "~"),
    ("template ", ""),
    (" (", "("),
];

pub struct Outlined {
    pub entities: Vec<Entity>,
    /// A limit on fragments, macros or nesting left part of the file unread.
    pub is_cut_short: bool,
}

struct Outliner<'a> {
    skeleton: &'a Skeleton,
    resolved: &'a Resolved<'a>,
    /// Those that are yet to be read.
    asides: &'a [Aside],
    /// Namespace aliases.
    aliases: Vec<(String, Name)>,
    prototypes: Prototypes,
    /// The classes in unnamed namespaces, each by the words that name it from outside.
    local_classes: HashSet<Vec<String>>,
    entities: Vec<Entity>,
    is_cut_short: bool,
}

/// What an entity is, apart from the scope that it stands in.
struct Declared {
    name: Name,
    shape: Shape,
    is_definition: bool,
    linkage: Linkage,
    extent: [Origin; 2],
}

pub fn entities(
    skeleton: &Skeleton,
    resolved: &Resolved<'_>,
    inline_namespaces: Vec<String>,
) -> Outlined {
    let mut outliner = Outliner {
        skeleton,
        resolved,
        asides: &skeleton.asides,
        aliases: Vec::new(),
        prototypes: Prototypes::default(),
        local_classes: HashSet::default(),
        entities: Vec::new(),
        is_cut_short: false,
    };
    if let Some(tree) = parse(&skeleton.text) {
        let context = Context {
            inline_namespaces: inline_namespaces.into(),
            ..Context::default()
        };
        outliner.read_all(tree.root_node(), context, 0);
    }
    outliner.read_asides_before(usize::MAX, &Context::default());
    Outlined {
        entities: outliner.entities,
        is_cut_short: resolved.is_cut_short || skeleton.is_cut_short || outliner.is_cut_short,
    }
}

fn parse(text: &str) -> Option<tree_sitter::Tree> {
    let language = tree_sitter_cpp::LANGUAGE.into();
    let mut parser = Parser::new();
    parser.set_language(&language).ok()?;
    parser.parse(text, None)
}

/// `auto Get() const` of `auto Get() const noexcept -> int`.
fn without_trailing_type(head: &str) -> &str {
    let Some((start, _)) = head.rsplit_once("->") else {
        return head;
    };
    let start = start.trim_end().trim_end_matches("noexcept");
    let list = start.trim_end_matches([' ', '&']).trim_end_matches("const");
    if list.trim_end().ends_with(')') {
        start
    } else {
        head
    }
}

/// `class geo::Box<int>` of `class ::geo::Box<int>`. A keyword is no scope.
fn without_global_mark(head: &str) -> String {
    let is_keyword = |word: &str| ["class", "const", "struct"].contains(&word) || is_built_in(word);
    match head.split_once("::") {
        Some((start, rest)) if start.split_whitespace().next_back().is_some_and(is_keyword) => {
            format!("{start} {rest}")
        }
        _ => head.to_owned(),
    }
}

/// The skeleton has a space before each word.
fn tightened(text: &str) -> String {
    text.replace(" ::", "::").replace(":: ", "::")
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

impl<'a> Outliner<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        &self.skeleton.text[node.byte_range()]
    }

    fn name(&self, text: &str) -> Name {
        let mut text = text.to_owned();
        for (from, to) in RESPELLINGS {
            if text.contains(from) {
                text = text.replace(from, to);
            }
        }
        let mut name = Name::parse(&text);
        if let Some(first) = name.scope.first()
            && let Some((_, target)) = self.aliases.iter().find(|(alias, _)| *alias == first.word)
        {
            name.scope.splice(..1, target.parts().cloned());
        }
        name
    }

    /// The name that a `using` or a namespace alias ends with.
    fn last_name(&self, node: Node<'_>) -> Name {
        match node.named_children(&mut node.walk()).last() {
            Some(last) => self.name(self.text(last)),
            None => Name::default(),
        }
    }

    fn has(&self, node: Node<'_>, words: &[&str]) -> bool {
        // Walking a node costs more than searching its text.
        words.iter().any(|word| self.text(node).contains(word))
            && node
                .children(&mut node.walk())
                .any(|child| words.contains(&self.text(child)))
    }

    fn add(&mut self, context: &Context, declared: Declared) {
        let is_unnamed = context
            .enclosing
            .iter()
            .any(|word| word == Name::UNNAMED_NAMESPACE);
        let as_seen = |word: &String| {
            let all = context.enclosing.iter().chain([word]);
            Vec::from_iter(all.filter(|word| *word != Name::UNNAMED_NAMESPACE).cloned())
        };
        if is_unnamed && matches!(declared.shape, Shape::Class) {
            self.local_classes.insert(as_seen(&declared.name.leaf.word));
        }
        let is_local_member = !self.local_classes.is_empty()
            && declared
                .name
                .scope
                .first()
                .is_some_and(|class| self.local_classes.contains(&as_seen(&class.word)));
        let linkage = if is_local_member || (is_unnamed && !context.is_extern_c) {
            Linkage::UnnamedNamespace
        } else {
            declared.linkage
        };
        let [first, last] = declared.extent;
        let mut entity = Entity {
            context: context.clone(),
            name: declared.name,
            shape: declared.shape,
            is_definition: declared.is_definition,
            linkage,
            file: self.resolved.files[first.file].clone(),
            line: first.line,
            last_line: last.line.max(first.line),
            conditions: self.resolved.conditions.around(first.condition),
        };
        // A fragment's code is in the language of the file that includes it.
        entity.context.is_extern_c |=
            entity.is_definition && self.resolved.files[0].extension() == "c";
        self.prototypes
            .read(&mut entity, &self.entities, is_c(&self.resolved.files[0]));
        self.entities.push(entity);
    }

    /// From an entity's name to its end.
    fn extent(&self, name: Node<'_>, whole: Node<'_>) -> [Origin; 2] {
        let first = self.skeleton.origin(name.start_byte());
        let last = self.skeleton.origin(whole.end_byte().saturating_sub(1));
        [first, last]
    }

    fn read_asides_before(&mut self, offset: usize, context: &Context) {
        while let [aside, rest @ ..] = self.asides
            && aside.offset <= offset
        {
            self.asides = rest;
            let (name, shape) = match &aside.kind {
                AsideKind::MacroCall {
                    arguments,
                    constancy,
                } => {
                    let shape = Shape::MacroCall {
                        arguments: arguments.clone(),
                        constancy: constancy.clone(),
                    };
                    (Name::default(), shape)
                }
                AsideKind::Instantiation(text) => (
                    self.name(&without_global_mark(without_trailing_type(text))),
                    Shape::Instantiation {
                        result: result_type(&tightened(text)).to_owned(),
                    },
                ),
            };
            let declared = Declared {
                name,
                shape,
                is_definition: true,
                linkage: Linkage::External,
                extent: [aside.origin; 2],
            };
            self.add(context, declared);
        }
    }

    fn read_all(&mut self, parent: Node<'_>, mut context: Context, depth: usize) {
        if depth >= MAX_NESTING {
            // Braces are not named, so an empty scope loses nothing.
            self.is_cut_short |= parent.named_child_count() > 0;
            return;
        }
        for node in children(parent) {
            self.read_asides_before(node.start_byte(), &context);
            self.read(node, &mut context, depth);
        }
    }

    fn read(&mut self, node: Node<'_>, context: &mut Context, depth: usize) {
        match node.kind() {
            "namespace_definition" => self.read_namespace(node, context, depth),
            "linkage_specification" => {
                let mut inside = context.clone();
                inside.is_extern_c = self.has(node, &["\"C\""]);
                self.read_all(node, inside, depth + 1);
            }
            "template_declaration" => {
                let mut inside = context.clone();
                if let Some(parameters) = Field::Parameters.of(node) {
                    // `template <>` starts a specialisation, which is compiled where it stands.
                    inside.is_template |= parameters.named_child_count() > 0;
                    inside.is_specialised = !inside.is_template;
                }
                self.read_all(node, inside, depth + 1);
            }
            "friend_declaration" => {
                let mut outside_class = context.clone();
                outside_class.enclosing.pop();
                self.read_all(node, outside_class, depth + 1);
            }
            "using_declaration" if !context.is_in_class => {
                context.usings.push(self.used_namespace(node));
            }
            "namespace_alias_definition" => {
                if let Some(alias) = Field::Name.of(node) {
                    let alias = self.text(alias).to_owned();
                    self.aliases.push((alias, self.last_name(node)));
                }
            }
            "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => {
                self.read_class(node, context, depth);
            }
            "alias_declaration" | "type_definition" => self.read_alias(node, context),
            "function_definition" | "declaration" | "field_declaration" => {
                if let Some(class) = Field::Type.of(node)
                    && class.kind().ends_with("_specifier")
                {
                    self.read_class(class, context, depth);
                }
                for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
                    self.read_declarator(node, declarator, context);
                }
            }
            "ERROR" | "declaration_list" | "labeled_statement" => {
                self.read_all(node, context.clone(), depth + 1);
            }
            _ => {}
        }
    }

    fn used_namespace(&self, using: Node<'_>) -> Vec<String> {
        let name = self.last_name(using);
        let words = if self.has(using, &["namespace"]) {
            name.words()
        } else {
            name.owner()
        };
        words.into_iter().map(str::to_owned).collect()
    }

    fn read_namespace(&mut self, node: Node<'_>, context: &Context, depth: usize) {
        let Some(body) = Field::Body.of(node) else {
            return;
        };
        let path = match Field::Name.of(node) {
            Some(name) => self.text(name),
            None => Name::UNNAMED_NAMESPACE,
        };
        let mut inside = context.clone();
        for word in path.split("::") {
            let word = word.trim().trim_start_matches("inline ");
            inside.enclosing.push(word.to_owned());
        }
        self.read_all(body, inside, depth + 1);
    }

    fn read_alias(&mut self, node: Node<'_>, context: &Context) {
        let written = Field::Name.of(node).or(Field::Declarator.of(node));
        let (Some(written), Some(target)) = (written, Field::Type.of(node)) else {
            return;
        };
        let is_plain = written.kind() == "type_identifier";
        let mut written = written;
        while let Some(inner) = declarator::inner(written) {
            written = inner;
        }
        // `typedef struct {} Name` names the class itself. What only a declarator shows is left as a function type is: uncompared.
        let target = if is_plain && Field::Body.of(target).is_none() {
            tightened(self.text(target))
        } else {
            "()".to_owned()
        };
        let alias = Declared {
            name: self.name(self.text(written)),
            shape: Shape::Alias { target },
            is_definition: false,
            linkage: Linkage::External,
            extent: self.extent(written, node),
        };
        self.add(context, alias);
    }

    fn read_class(&mut self, node: Node<'_>, context: &Context, depth: usize) {
        let Some(written) = Field::Name.of(node) else {
            return;
        };
        let Some(body) = Field::Body.of(node) else {
            return;
        };
        let name = self.name(self.text(written));
        let mut inside = Context {
            is_in_class: true,
            is_extern_c: false,
            ..context.clone()
        };
        for part in name.parts() {
            inside.enclosing.push(part.word.clone());
        }
        let class = Declared {
            name,
            shape: Shape::Class,
            is_definition: true,
            linkage: Linkage::External,
            extent: self.extent(written, node),
        };
        self.add(context, class);
        self.read_all(body, inside, depth + 1);
    }
}
