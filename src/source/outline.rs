//! The declarations and definitions in one file, read from its skeleton by tree-sitter.

use tree_sitter::{Node, Parser};

use super::conditions::Resolved;
use super::entity::{Context, Entity, Function, Linkage, Shape};
use super::parameter::Parameter;
use super::skeleton::{Aside, AsideKind, Skeleton};
use super::tokens::Origin;
use crate::symbol::Name;

const MAX_NESTING: usize = 64;

struct Outliner<'a> {
    skeleton: &'a Skeleton,
    resolved: &'a Resolved<'a>,
    asides: &'a [Aside],
    /// Namespace aliases.
    aliases: Vec<(String, Name)>,
    entities: Vec<Entity>,
}

pub fn entities(
    skeleton: &Skeleton,
    resolved: &Resolved<'_>,
    inline_namespaces: Vec<String>,
) -> Vec<Entity> {
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_cpp::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(&skeleton.text, None));
    let mut outliner = Outliner {
        skeleton,
        resolved,
        asides: &skeleton.asides,
        aliases: Vec::new(),
        entities: Vec::new(),
    };
    if let Some(tree) = tree {
        outliner.read_all(
            tree.root_node(),
            Context {
                inline_namespaces: inline_namespaces.into(),
                ..Context::default()
            },
            0,
        );
    }
    outliner.read_asides_before(usize::MAX, &Context::default());
    outliner.entities
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// The next declarator inward: from `*f()` to `f()` to `f`.
fn inner(declarator: Node<'_>) -> Option<Node<'_>> {
    match declarator.kind() {
        "reference_declarator" | "parenthesized_declarator" | "variadic_declarator" => {
            declarator.named_child(0)
        }
        "operator_cast" => None,
        _ => declarator.child_by_field_name("declarator"),
    }
}

impl<'a> Outliner<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        &self.skeleton.text[node.byte_range()]
    }

    fn name(&self, text: &str) -> Name {
        let mut name = Name::parse(
            &[
                (" ::", "::"),
                (":: ", "::"),
                ("~ ", "~"),
                ("template ", ""),
                (" (", "("),
            ]
            .iter()
            .fold(text.to_owned(), |text, (from, to)| text.replace(from, to)),
        );
        if let Some((_, target)) = self
            .aliases
            .iter()
            .find(|(alias, _)| name.scope.first().is_some_and(|first| first.word == *alias))
        {
            name.scope.splice(..1, target.parts().cloned());
        }
        name
    }

    fn has(&self, node: Node<'_>, words: &[&str]) -> bool {
        children(node)
            .into_iter()
            .any(|child| words.contains(&self.text(child)))
    }

    fn add(
        &mut self,
        context: &Context,
        name: Name,
        shape: Shape,
        is_definition: bool,
        linkage: Linkage,
        [first, last]: [Origin; 2],
    ) {
        let is_unnamed = context
            .enclosing
            .iter()
            .any(|word| word == Name::UNNAMED_NAMESPACE)
            && !context.is_extern_c;
        self.entities.push(Entity {
            context: context.clone(),
            name,
            shape,
            is_definition,
            linkage: if is_unnamed {
                Linkage::UnnamedNamespace
            } else {
                linkage
            },
            file: self.resolved.files[first.file].clone(),
            line: first.line,
            last_line: last.line.max(first.line),
            conditions: self.resolved.conditions.around(first.condition),
        });
    }

    fn extent(&self, name: Node<'_>, whole: Node<'_>) -> [Origin; 2] {
        [name.start_byte(), whole.end_byte().saturating_sub(1)]
            .map(|offset| self.skeleton.origin(offset))
    }

    fn read_asides_before(&mut self, offset: usize, context: &Context) {
        while let Some(aside) = self
            .asides
            .split_first()
            .filter(|(aside, _)| aside.offset <= offset)
            .and_then(|_| self.asides.split_off_first())
        {
            let (name, shape) = match &aside.kind {
                AsideKind::MacroCall { arguments } => (
                    Name::default(),
                    Shape::MacroCall {
                        arguments: arguments.clone(),
                    },
                ),
                AsideKind::Instantiation(text) => (self.name(text), Shape::Instantiation),
            };
            self.add(
                context,
                name,
                shape,
                true,
                Linkage::External,
                [aside.origin; 2],
            );
        }
    }

    fn read_all(&mut self, parent: Node<'_>, mut context: Context, depth: usize) {
        for node in children(parent).into_iter().filter(|_| depth < MAX_NESTING) {
            self.read_asides_before(node.start_byte(), &context);
            let field = |name| node.child_by_field_name(name);
            let last_name = || {
                node.named_children(&mut node.walk())
                    .last()
                    .map(|name| self.name(self.text(name)))
                    .unwrap_or_default()
            };
            match node.kind() {
                "namespace_definition" => {
                    let path =
                        field("name").map_or(Name::UNNAMED_NAMESPACE, |name| self.text(name));
                    let mut inside = context.clone();
                    inside.enclosing.extend(
                        path.split("::")
                            .map(|word| word.trim().trim_start_matches("inline ").to_owned()),
                    );
                    field("body")
                        .into_iter()
                        .for_each(|body| self.read_all(body, inside.clone(), depth + 1));
                }
                "linkage_specification" => self.read_all(
                    node,
                    Context {
                        is_extern_c: self.has(node, &["\"C\""]),
                        ..context.clone()
                    },
                    depth + 1,
                ),
                "template_declaration" => {
                    let is_template = context.is_template
                        || field("parameters").is_some_and(|list| list.named_child_count() > 0);
                    self.read_all(
                        node,
                        Context {
                            is_template,
                            ..context.clone()
                        },
                        depth + 1,
                    );
                }
                "friend_declaration" => {
                    let enclosing = context
                        .enclosing
                        .split_last()
                        .map(|(_, outer)| outer.to_vec())
                        .unwrap_or_default();
                    self.read_all(
                        node,
                        Context {
                            enclosing,
                            ..context.clone()
                        },
                        depth + 1,
                    );
                }
                "using_declaration" if !context.is_in_class => {
                    let name = last_name();
                    context.usings.push(
                        if self.has(node, &["namespace"]) {
                            name.words()
                        } else {
                            name.owner()
                        }
                        .into_iter()
                        .map(str::to_owned)
                        .collect(),
                    );
                }
                "namespace_alias_definition" => self
                    .aliases
                    .extend(field("name").map(|alias| (self.text(alias).to_owned(), last_name()))),
                "class_specifier" | "struct_specifier" | "union_specifier" => {
                    self.read_class(node, &context, depth)
                }
                "function_definition" | "declaration" | "field_declaration" => {
                    field("type")
                        .filter(|class| class.kind().ends_with("_specifier"))
                        .into_iter()
                        .for_each(|class| self.read_class(class, &context, depth));
                    for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
                        self.read_declarator(node, declarator, &context);
                    }
                }
                "ERROR" | "declaration_list" | "labeled_statement" => {
                    self.read_all(node, context.clone(), depth + 1)
                }
                _ => {}
            }
        }
    }

    fn read_class(&mut self, node: Node<'_>, context: &Context, depth: usize) {
        let (Some(written), Some(body)) = (
            node.child_by_field_name("name"),
            node.child_by_field_name("body"),
        ) else {
            return;
        };
        let name = self.name(self.text(written));
        let mut inside = Context {
            is_in_class: true,
            is_extern_c: false,
            ..context.clone()
        };
        inside
            .enclosing
            .extend(name.words().into_iter().map(str::to_owned));
        self.add(
            context,
            name,
            Shape::Class,
            true,
            Linkage::External,
            self.extent(written, node),
        );
        self.read_all(body, inside, depth + 1);
    }

    fn read_declarator(&mut self, node: Node<'_>, declarator: Node<'_>, context: &Context) {
        let chain: Vec<_> = std::iter::successors(Some(declarator), |node| inner(*node)).collect();
        let Some((&written, outer)) = chain.split_last() else {
            return;
        };
        let conversion =
            std::iter::successors(Some(written), |node| node.child_by_field_name("name"))
                .find(|node| node.kind() == "operator_cast");
        let signature = match conversion {
            Some(conversion) => {
                std::iter::successors(conversion.child_by_field_name("declarator"), |node| {
                    node.child_by_field_name("declarator")
                        .or(node.named_child(0))
                })
                .find(|node| node.kind() == "abstract_function_declarator")
            }
            None => outer
                .last()
                .copied()
                .filter(|node| node.kind() == "function_declarator"),
        };
        let name = Name {
            parameters: None,
            qualifiers: String::new(),
            ..self.name(self.text(written))
        };
        // With a stray `;` after it, an emptied body reads as an initialiser.
        let has_body = node.child_by_field_name("body").is_some()
            || declarator
                .child_by_field_name("value")
                .is_some_and(|value| value.kind() == "initializer_list");
        let is_static = self.has(node, &["static"]);
        let is_inline = self.has(node, &["inline"])
            || (signature.is_some()
                && (self.has(node, &["constexpr"]) || (context.is_in_class && has_body)));
        let linkage = if is_static && !context.is_in_class {
            Linkage::Static
        } else if is_inline {
            Linkage::Inline
        } else {
            Linkage::External
        };
        let extent = self.extent(written, node);
        if let Some(signature) = signature {
            let function = Function {
                parameters: signature
                    .child_by_field_name("parameters")
                    .map(|list| self.parameters(list))
                    .unwrap_or_default(),
                is_const: self.has(signature, &["const"]),
                is_virtual: self.has(node, &["virtual"])
                    || self.has(signature, &["override", "final"]),
                is_pure: !has_body && self.text(node).trim_end_matches([';', ' ']).ends_with('0'),
            };
            // `Hook hook(kDefault);` parses as a function's declaration. The wanted symbol tells which it is.
            let arguments = signature
                .child_by_field_name("parameters")
                .map(children)
                .unwrap_or_default();
            let is_named = |argument: &Node<'_>| {
                argument
                    .child_by_field_name("declarator")
                    .is_some_and(|declarator| !declarator.kind().starts_with("abstract"))
            };
            let may_be_values = !function.parameters.is_empty()
                && !arguments.iter().any(is_named)
                && !function.parameters.iter().any(Parameter::is_built_in);
            if may_be_values
                && !has_body
                && !context.is_in_class
                && !self.has(node, &["extern", "void"])
                && self.resolved.files[0].is_compiled()
                && self.resolved.files[0].extension() != "c"
                && !context.is_extern_c
            {
                self.add(
                    context,
                    name.clone(),
                    Shape::Variable {
                        is_constant: self.has(node, &["const"]),
                    },
                    true,
                    linkage,
                    extent,
                );
            }
            self.add(
                context,
                name,
                Shape::Function(function),
                has_body,
                linkage,
                extent,
            );
        } else if !context.is_in_class || is_static {
            let has_value = declarator.kind() == "init_declarator"
                || node.child_by_field_name("default_value").is_some();
            let is_extern = self.has(node, &["extern"])
                || node
                    .parent()
                    .is_some_and(|parent| parent.kind() == "linkage_specification");
            let is_definition = if context.is_in_class {
                is_inline
            } else {
                has_value || !is_extern
            };
            self.add(
                context,
                name,
                Shape::Variable {
                    is_constant: has_value && !is_extern && self.has(node, &["const", "constexpr"]),
                },
                is_definition,
                linkage,
                extent,
            );
        }
    }

    fn parameters(&self, list: Node<'_>) -> Vec<Parameter> {
        let without_name = |node: Node<'_>| {
            let end = children(node)
                .into_iter()
                .find(|child| child.kind() == "=")
                .map_or(node.end_byte(), |equals| equals.start_byte());
            let name =
                std::iter::successors(node.child_by_field_name("declarator"), |node| inner(*node))
                    .last()
                    .filter(|name| name.kind() == "identifier");
            let gap = name.map_or(end..end, |name| name.byte_range());
            let text = format!(
                "{}{}",
                self.skeleton.text[node.start_byte()..gap.start].trim_end(),
                self.skeleton.text.get(gap.end..end).unwrap_or_default()
            );
            text.trim().replace(":: ", "::").replace("< ", "<")
        };
        let texts = children(list)
            .into_iter()
            .filter(|node| node.kind().ends_with("parameter_declaration") || node.kind() == "...")
            .map(without_name);
        texts
            .filter(|text| text != "void")
            .map(|text| Parameter::parse(&text))
            .collect()
    }
}
