//! The function or variable that one declarator declares.

use tree_sitter::Node;

use super::fields::Field;
use super::{Declared, Outliner, children, tightened};
use crate::source::entity::{Context, Function, Linkage, Shape};
use crate::source::parameter::Parameter;
use crate::source::skeleton::GNU_INLINE;
use crate::source::types::result_type;
use crate::symbol::Name;

const INLINE_KEYWORDS: [&str; 3] = ["inline", "__inline", "__inline__"];

/// One of the things that a statement declares: `int a, *f();` has two.
struct Declarator<'t> {
    statement: Node<'t>,
    outermost: Node<'t>,
    name: Node<'t>,
    /// The part that holds the parameters. `None` for a variable.
    signature: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    fn new(statement: Node<'t>, outermost: Node<'t>) -> Self {
        let mut name = outermost;
        let mut around_name = None;
        while let Some(next) = inner(name) {
            // `int (min)(int, int)` is a function.
            if name.kind() != "parenthesized_declarator" {
                around_name = Some(name);
            }
            name = next;
        }
        let signature = match conversion_operator(name) {
            Some(conversion) => conversion_signature(conversion),
            None => around_name.filter(|node| node.kind() == "function_declarator"),
        };
        Self {
            statement,
            outermost,
            name,
            signature,
        }
    }

    fn has_body(&self) -> bool {
        if Field::Body.of(self.statement).is_some() {
            return true;
        }
        // With a stray `;` after it, an emptied body reads as an initialiser.
        let in_class = Field::DefaultValue
            .of(self.statement)
            .filter(|_| self.signature.is_some());
        let value = Field::Value.of(self.outermost).or(in_class);
        value.is_some_and(|value| value.kind() == "initializer_list")
    }

    fn has_value(&self) -> bool {
        let member_value = Field::DefaultValue.of(self.statement);
        self.outermost.kind() == "init_declarator" || member_value.is_some()
    }
}

/// The next declarator inward: from `*f()` to `f()` to `f`.
pub fn inner(declarator: Node<'_>) -> Option<Node<'_>> {
    match declarator.kind() {
        "reference_declarator" | "parenthesized_declarator" | "variadic_declarator" => {
            declarator.named_child(0)
        }
        "operator_cast" => None,
        _ => Field::Declarator.of(declarator),
    }
}

/// The `operator bool()` that a qualified name ends with, if it does.
fn conversion_operator(mut name: Node<'_>) -> Option<Node<'_>> {
    while name.kind() != "operator_cast" {
        name = Field::Name.of(name)?;
    }
    Some(name)
}

fn conversion_signature(conversion: Node<'_>) -> Option<Node<'_>> {
    let mut node = Field::Declarator.of(conversion)?;
    while node.kind() != "abstract_function_declarator" {
        let next = Field::Declarator.of(node);
        node = next.or(node.named_child(0))?;
    }
    Some(node)
}

fn parameter_name(parameter: Node<'_>) -> Option<Node<'_>> {
    let mut node = Field::Declarator.of(parameter)?;
    while let Some(next) = inner(node) {
        node = next;
    }
    match node.kind() {
        "identifier" => Some(node),
        _ => None,
    }
}

fn is_named(parameter: Node<'_>) -> bool {
    let declarator = Field::Declarator.of(parameter);
    declarator.is_some_and(|declarator| !declarator.kind().starts_with("abstract"))
}

/// All that stands in the parentheses, with the commas.
fn parameter_nodes(signature: Node<'_>) -> Vec<Node<'_>> {
    match Field::Parameters.of(signature) {
        Some(list) => children(list),
        None => Vec::new(),
    }
}

/// Whether what reads as parameters could be a constructor's arguments.
fn may_be_values(signature: Node<'_>, parameters: &[Parameter]) -> bool {
    !parameters.is_empty()
        && !parameters.iter().any(Parameter::is_built_in)
        && !parameter_nodes(signature).into_iter().any(is_named)
}

impl Outliner<'_> {
    pub(super) fn read_declarator(
        &mut self,
        statement: Node<'_>,
        outermost: Node<'_>,
        context: &Context,
    ) {
        let declarator = Declarator::new(statement, outermost);
        if let Some(signature) = declarator.signature {
            self.read_function(&declarator, signature, context);
        } else if !context.is_in_class || self.has(statement, &["static"]) {
            self.read_variable(&declarator, context);
        }
    }

    fn declared_name(&self, declarator: &Declarator<'_>) -> Name {
        Name {
            parameters: None,
            qualifiers: String::new(),
            ..self.name(self.text(declarator.name))
        }
    }

    fn linkage(&self, declarator: &Declarator<'_>, context: &Context) -> Linkage {
        let statement = declarator.statement;
        // A prototype's `static` or `inline` may stand under an `#if` of its own, and then binds no body.
        let condition_at = |node: Node<'_>| self.skeleton.origin(node.start_byte()).condition;
        if declarator.signature.is_some()
            && !declarator.has_body()
            && condition_at(statement) != condition_at(declarator.name)
        {
            return Linkage::External;
        }
        if !context.is_in_class && self.has(statement, &["static"]) {
            return Linkage::Static;
        }
        let is_implicitly_inline = declarator.signature.is_some()
            && (self.has(statement, &["constexpr", "consteval"])
                || (context.is_in_class && declarator.has_body()));
        // In C, `extern inline` is what makes the symbol. GNU's older rule is the reverse.
        let is_made = || {
            self.resolved.files[0].extension() == "c"
                && self.has(statement, &["extern"]) != self.has(statement, &[GNU_INLINE])
        };
        if is_implicitly_inline || (self.has(statement, &INLINE_KEYWORDS) && !is_made()) {
            Linkage::Inline
        } else {
            Linkage::External
        }
    }

    fn read_function(
        &mut self,
        declarator: &Declarator<'_>,
        signature: Node<'_>,
        context: &Context,
    ) {
        let statement = declarator.statement;
        let name = self.declared_name(declarator);
        let linkage = self.linkage(declarator, context);
        let extent = self.extent(declarator.name, statement);
        let has_body = declarator.has_body();
        let parameters = self.parameters(signature);
        // `Hook hook(kDefault);` parses as a function's declaration. The wanted symbol tells which
        // it is.
        if !has_body
            && may_be_values(signature, &parameters)
            && self.may_construct_variable(statement, context)
        {
            let is_constant = self.has(statement, &["const"]);
            let variable = Declared {
                name: name.clone(),
                shape: Shape::Variable { is_constant },
                is_definition: true,
                linkage,
                extent,
            };
            self.add(context, variable);
        }
        let text = self.text(statement).trim_end_matches([';', ' ']);
        let shape = Shape::Function(Function {
            parameters,
            is_const: self.has(signature, &["const"]),
            is_virtual: self.has(statement, &["virtual"])
                || self.has(signature, &["override", "final"]),
            is_pure: !has_body && text.ends_with('0'),
            result: context
                .is_specialised
                .then(|| result_type(&tightened(text)).into()),
        });
        let function = Declared {
            name,
            shape,
            is_definition: has_body,
            linkage,
            extent,
        };
        self.add(context, function);
    }

    fn may_construct_variable(&self, statement: Node<'_>, context: &Context) -> bool {
        let file = &self.resolved.files[0];
        file.is_compiled()
            && file.extension() != "c"
            && !context.is_in_class
            && !context.is_extern_c
            && !self.has(statement, &["extern", "void"])
    }

    fn read_variable(&mut self, declarator: &Declarator<'_>, context: &Context) {
        let statement = declarator.statement;
        let linkage = self.linkage(declarator, context);
        let (name, has_value) = (self.declared_name(declarator), declarator.has_value());
        let is_extern = self.has(statement, &["extern"])
            || statement
                .parent()
                .is_some_and(|parent| parent.kind() == "linkage_specification");
        let is_definition = if context.is_in_class {
            linkage == Linkage::Inline
        } else {
            // `template <> int Box<int>::size;` only declares it.
            let is_specialised_member = context.is_specialised && name.leaf.arguments.is_none();
            has_value || !(is_extern || is_specialised_member)
        };
        let is_constant = has_value && !is_extern && self.is_itself_constant(declarator);
        let variable = Declared {
            name,
            shape: Shape::Variable { is_constant },
            is_definition,
            linkage,
            extent: self.extent(declarator.name, statement),
        };
        self.add(context, variable);
    }

    /// `const char* name` is not. Nor is `Text* const name` taken to be, since a macro mostly declares that `extern`.
    fn is_itself_constant(&self, declarator: &Declarator<'_>) -> bool {
        let statement = declarator.statement;
        let parts = std::iter::successors(Some(declarator.outermost), |part| inner(*part));
        let pointers = parts.filter(|part| part.kind() == "pointer_declarator");
        let is_const = |node| self.has(node, &["const"]);
        self.has(statement, &["constexpr"])
            || (is_const(statement) && pointers.last().is_none_or(is_const))
    }

    fn parameters(&self, signature: Node<'_>) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for node in parameter_nodes(signature) {
            if !node.kind().ends_with("parameter_declaration") && node.kind() != "..." {
                continue;
            }
            let text = self.parameter_type(node);
            if text != "void" {
                parameters.push(Parameter::parse(&text));
            }
        }
        parameters
    }

    /// A parameter's text without its name and its default value.
    fn parameter_type(&self, parameter: Node<'_>) -> String {
        let parts = children(parameter);
        let end = match parts.iter().find(|part| part.kind() == "=") {
            Some(equals) => equals.start_byte(),
            None => parameter.end_byte(),
        };
        let name = parameter_name(parameter).map_or(end..end, |name| name.byte_range());
        let before = self.skeleton.text[parameter.start_byte()..name.start].trim_end();
        let after = self.skeleton.text.get(name.end..end).unwrap_or_default();
        let text = format!("{before}{after}");
        text.trim().replace(":: ", "::").replace("< ", "<")
    }
}
