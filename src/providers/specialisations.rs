//! Which of a template's specialisations and overloads an instance comes from.

use std::collections::BTreeMap;

use super::Finder;
use crate::source::{Entity, Fit, Outline, Shape};
use crate::symbol::{Name, Part, Symbol, canonical};

impl Finder<'_> {
    /// Whether a template's declaration or body only looks like the symbol's, since a specialisation or an overload is chosen before it.
    pub fn is_outranked(&self, template: &Entity, symbol: &Symbol, outlines: &[&Outline]) -> bool {
        let mut all = outlines.iter().flat_map(|outline| &outline.entities);
        template.context.is_template
            && all.any(|rival| {
                let outranks = match rival.shape {
                    Shape::Class => self.is_chosen_class(rival, template, &symbol.name),
                    _ if rival.name.leaf.word != symbol.name.leaf.word => false,
                    _ if rival.context.is_specialised => self.specialises(rival, symbol),
                    _ => self.is_chosen_overload(rival, template, symbol),
                };
                // One that only some builds or some files see may not be the user's.
                outranks
                    && rival.conditions.is_empty()
                    && !rival.file.is_compiled()
                    && self.index.sources.includes(&template.file, &rival.file)
            })
    }

    /// Whether it is `template <>` and then the symbol.
    fn specialises(&self, entity: &Entity, symbol: &Symbol) -> bool {
        let mut parts = entity.name.parts().rev().zip(symbol.name.parts().rev());
        // With no argument written, the parameters must tell them all.
        let is_told = entity.name.is_template()
            || symbol.name.leaf.arguments.iter().flatten().all(|argument| {
                let mut parameters = symbol.name.parameters.iter().flatten();
                parameters.any(|parameter| parameter.contains(argument))
            });
        !entity.context.is_in_class
            && is_told
            && self.index.sources.fit(entity, &entity.file, symbol)
                == Some(Fit::Exact { doubts: 0 })
            && parts
                .all(|(own, wanted)| own.arguments.is_none() || arguments_match(own, wanted, &[]))
    }

    /// Whether a class is a specialisation for the name's arguments, and the member the primary template's.
    fn is_chosen_class(&self, class: &Entity, member: &Entity, name: &Name) -> bool {
        let (own, Some(wanted)) = (&class.name.leaf, name.scope.last()) else {
            return false;
        };
        if own.arguments.is_none()
            || !class.is_named(&name.owner())
            || self.template_head(class).contains("requires")
            || !arguments_match(own, wanted, &self.type_parameters(class))
        {
            return false;
        }
        let Some(qualifier) = member.name.scope.last() else {
            return member.file != class.file
                || !(class.line..=class.last_line).contains(&member.line);
        };
        let parameters = self.type_parameters(member);
        let arguments = Vec::from_iter(qualifier.arguments.iter().flatten());
        let is_new_parameter = |(position, argument): (usize, &&String)| {
            parameters.contains(argument) && !arguments[..position].contains(argument)
        };
        !arguments.is_empty() && arguments.iter().enumerate().all(is_new_parameter)
    }

    /// `F<int>(int*)` is from `F(T*)`. From `F(T)` it would be `F<int*>(int*)`.
    fn is_chosen_overload(&self, overload: &Entity, template: &Entity, symbol: &Symbol) -> bool {
        let name = &symbol.name;
        let (Some(chosen), Some(own), Some(wanted)) =
            (overload.function(), template.function(), &name.parameters)
        else {
            return false;
        };
        if !overload.context.is_template || !overload.fits_exactly(symbol) {
            return false;
        }
        let arguments = Vec::from_iter(name.parts().flat_map(|part| &part.arguments).flatten());
        let pairs = chosen.parameters.iter().zip(&own.parameters);
        pairs.zip(wanted).any(|((chosen, own), wanted)| {
            chosen.text.contains(['*', '&', '<'])
                && wanted.contains(['*', '&', '<'])
                && !arguments.iter().any(|argument| argument.contains(wanted))
                && self.type_parameters(template).contains(&own.text)
        })
    }

    /// From the last `template` before an entity, through its own line.
    fn template_head(&self, entity: &Entity) -> String {
        const MAX_HEAD_LINES: usize = 3;
        let mut code = self.code_of(
            entity,
            entity.line.saturating_sub(MAX_HEAD_LINES)..=entity.line,
        );
        code.split_off(code.rfind("template").unwrap_or(0))
    }

    /// The names after `class` or `typename` in that.
    fn type_parameters(&self, entity: &Entity) -> Vec<String> {
        let code = self.template_head(entity);
        let mut names = Vec::new();
        if !entity.context.is_template {
            return names;
        }
        for item in code.split(['<', ',']).skip(1) {
            let item = item.split(['>', '=']).next().unwrap_or(item);
            if let ["class" | "typename", name] = Vec::from_iter(item.split_whitespace())[..] {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// An explicit instantiation that is surely for the symbol, in every build.
    pub fn instantiates(&self, entity: &Entity, symbol: &Symbol) -> bool {
        let sources = self.index.sources;
        sources.instantiation_doubts(entity, &entity.file, &symbol.name) == Some(0)
            && entity.conditions.is_empty()
            && !entity.differs_in_being_instance(&symbol.name)
            && !sources.has_other_result(entity, &entity.file, symbol)
    }
}

/// By their spelling alone. Each of `parameters` stands for any one type.
fn arguments_match(written: &Part, wanted: &Part, parameters: &[String]) -> bool {
    let (Some(written), Some(wanted)) = (&written.arguments, &wanted.arguments) else {
        return false;
    };
    let mut values = BTreeMap::new();
    let mut is_match = |(written, wanted): (&String, &String)| {
        let [written, wanted] = [written, wanted].map(|text| canonical(text).replace(' ', ""));
        let core = written.trim_end_matches(['*', '&']);
        match wanted.strip_suffix(&written[core.len()..]) {
            Some(value) if parameters.iter().any(|name| name == core) => {
                *values.entry(core.to_owned()).or_insert(value.to_owned()) == value
            }
            _ => written == wanted,
        }
    };
    written.len() == wanted.len() && written.iter().zip(wanted).all(&mut is_match)
}
