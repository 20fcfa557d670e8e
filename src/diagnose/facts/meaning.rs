//! What ties a reference to one definition of its name, and the other definitions that it could mean.

use super::{Facts, Question};
use crate::bazel::Edge;
use crate::diagnose::reservation::NameKind;
use crate::label::{Label, SourcePath};
use crate::providers::Provider;
use crate::source::{Entity, Fit, Linkage, Outline, Shape};
use crate::symbol::{Name, ScopeKind, Symbol};

impl<'a> Facts<'a> {
    /// Whether the header that the user compiled against speaks for the provider, and not for another file.
    ///
    /// It does if it is the provider's. It does too if the provider includes it or depends on its target, unless the other file is nearer, or implements it too.
    pub fn is_tied_to(
        &self,
        question: &Question<'_>,
        provider: &Provider,
        other: &SourcePath,
    ) -> bool {
        let Some(declared) = self.declaration(question) else {
            return false;
        };
        let header = &declared.file;
        let owners = self.owners_of(header);
        let is_dep = |owner: &Label| self.link_path(&provider.target, owner).is_some();
        let is_shared = || {
            provider
                .file()
                .is_some_and(|file| self.includes(file, header))
                || (!header.is_compiled() && owners.iter().any(is_dep))
        };
        let is_near = |owner: &Label| owners.contains(owner) || self.is_at_hand(question, owner);
        let is_implemented_by_other = || {
            let outline = self.finder.index.outline_about(other, question.symbol);
            outline
                .entities
                .iter()
                .any(|entity| entity.defines(question.symbol))
                && self.includes(other, header)
        };
        self.declares(&provider.target, question) == Some(true)
            || (!self.owners_of(other).iter().any(is_near)
                && !is_implemented_by_other()
                && is_shared())
    }

    /// Whether a target is the user, the failed target or a direct dep of either.
    fn is_at_hand(&self, question: &Question<'_>, label: &Label) -> bool {
        question
            .user
            .iter()
            .chain(&self.failure.target)
            .any(|from| {
                let is_direct = |edge: &Edge| {
                    edge.can_link() && (edge.from == *from || edge.attribute == "actual")
                };
                self.targets.path(from, label, is_direct).is_some()
            })
    }

    /// The files in the link that seem to define the name, and give the user no such symbol.
    pub fn linked_namesakes(
        &self,
        question: &Question<'_>,
        provider: &Provider,
    ) -> Vec<&'a SourcePath> {
        let (symbol, providers) = (question.symbol, &question.candidates.providers);
        let is_other = |owner: &Label| {
            providers.iter().all(|known| known.target != *owner) && self.is_linked(question, owner)
        };
        let counts = |entity| is_namesake(entity, symbol) && !self.is_wrapper(question, entity);
        let mut files = Vec::new();
        for Outline { file, entities, .. } in self.finder.index.defining(symbol) {
            if entities.iter().any(counts)
                && self.owners_of(file).iter().any(is_other)
                && provider.file().is_none_or(|own| !self.includes(own, file))
            {
                files.push(file);
            }
        }
        files
    }

    /// A function in the link that seems to implement the user's header, but in the wrong scope or with other parameters.
    pub fn slipped_definition(
        &self,
        question: &Question<'_>,
        provider: &Provider,
    ) -> Option<Entity> {
        if self.declaration(question)?.context.is_in_class
            || self.declares(&provider.target, question) != Some(false)
        {
            return None;
        }
        self.slip_of(question)
    }

    pub(super) fn slip_of(&self, question: &Question<'_>) -> Option<Entity> {
        let declared = self.declaration(question)?;
        let (sources, word) = (self.finder.index.sources, &declared.name.leaf.word);
        let is_slip = |function: &&Entity| {
            // One that its file calls, or that calls the wanted one, is meant to be what it is.
            let mentions = || {
                sources
                    .lines_with(&function.file, word)
                    .map(|lines| lines.len())
            };
            function.name.leaf.word == *word
                && function.name.scope.is_empty()
                && !function.fits_in_either_language(question.symbol)
                && mentions() == Some(1)
                && sources.may_be_slip_of(function, declared)
        };
        let mut files = sources.bodies().files_defining(word).filter(|file| {
            let mut owners = self.owners_of(file).into_iter();
            self.includes(file, &declared.file)
                && owners.any(|owner| self.is_linked(question, &owner))
        });
        files.find_map(|file| self.outline(file).functions().find(is_slip).cloned())
    }

    fn is_wrapper(&self, question: &Question<'_>, entity: &Entity) -> bool {
        entity.is_emitted()
            && entity.fit(question.symbol) == Some(Fit::OtherLinkage)
            && self.wraps_c_function(question, &entity.file)
    }

    /// Whether a file calls a C function from C++, where it has a function of that name too: that is the caller, or only the system declares the other.
    pub(super) fn wraps_c_function(&self, question: &Question<'_>, file: &SourcePath) -> bool {
        let symbol = question.symbol;
        let Some(user) = question.user.as_ref().filter(|_| symbol.is_plain_c()) else {
            return false;
        };
        question.uses.iter().any(|used| {
            let caller = used.holder.as_deref().map(Symbol::new);
            self.source_of(used, user).as_ref() == Some(file)
                && (caller.is_some_and(|caller| caller.name.leaf.word == symbol.name.leaf.word)
                    || (self.declaration(question).is_none()
                        && !self.system_libraries(symbol).is_empty()))
        })
    }

    /// A library beside the user that is not in the link, and whose source is yet to be generated.
    pub fn ungenerated_neighbour(&self, question: &Question<'_>) -> Option<Label> {
        let package = question.user.as_ref()?.package.clone();
        let mut waiting = self.finder.index.ungenerated_in(self.targets, &[package]);
        waiting.retain(|target| !self.is_linked(question, target));
        waiting.into_iter().next()
    }

    /// What the user declares the name as, if the provider's source has it only as the other: a function or a variable.
    pub fn unmet_kind(&self, question: &Question<'_>, provider: &Provider) -> Option<NameKind> {
        let outlines = self.finder.index.defining(question.symbol);
        let mut own = Vec::from_iter(outlines.into_iter().flat_map(|outline| &outline.entities));
        own.retain(|entity| {
            Some(&entity.file) == provider.file() && entity.defines(question.symbol)
        });
        let defined = kind_of(own.first()?)?;
        let declaration = self.declaration(question)?;
        // Then the compiler has seen both. An alias of a function's type makes one look like a variable.
        if self.includes(provider.file()?, &declaration.file) {
            return None;
        }
        let declared = kind_of(declaration)?;
        let is_sure = own.iter().all(|entity| kind_of(entity) == Some(defined));
        (is_sure && declared != defined).then_some(declared)
    }

    /// A header or a source of the user's that has another C function of this name: an inline one, or one with more or fewer parameters.
    pub fn other_c_function(
        &self,
        question: &Question<'_>,
        provider: &Provider,
    ) -> Option<SourcePath> {
        let (symbol, own) = (question.symbol, provider.file()?);
        let outline = self.finder.index.outline_about(own, symbol);
        let definitions = outline
            .entities
            .iter()
            .filter(|entity| entity.defines(symbol));
        let counts = Vec::from_iter(definitions.filter_map(arity));
        // `f()` says nothing of the parameters in C.
        let differs = |declared: &&Entity| {
            !counts.is_empty()
                && arity(declared).is_some_and(|own| own > 0 && !counts.contains(&own))
        };
        let has_inline = |header: &&SourcePath| {
            self.outline(header).entities.iter().any(|entity| {
                entity.is_definition
                    && entity.linkage == Linkage::Inline
                    && entity.fits_in_either_language(symbol)
            })
        };
        let declaring = self
            .declaration(question)
            .filter(differs)
            .map(|declared| &declared.file);
        let file = declaring.or_else(|| self.included_headers_naming(question).find(has_inline))?;
        (!self.includes(own, file)).then(|| file.clone())
    }

    /// Whether a source of the user, or a header that one includes, has a body that makes no such symbol.
    pub fn has_own_body(&self, question: &Question<'_>) -> bool {
        let declared = self
            .declaration(question)
            .and_then(arity)
            .filter(|count| *count > 0);
        let mut bodies = self.entities(question.symbol).filter(|entity| {
            entity.is_definition && (declared.is_none() || arity(entity) == declared)
                && entity.file.repository.is_main()
                && entity.fits_in_either_language(question.symbol)
                // A C++ source may wrap the C function in a namesake.
                && (!entity.file.is_compiled() || entity.has_c_linkage())
        });
        bodies.any(|body| {
            self.user_sources_with(question, &body.file)
                .next()
                .is_some()
                || (question.user.is_none() && !body.file.is_compiled())
        })
    }

    /// Whether the keyword itself stands at a function, or on the line above.
    pub fn spells_inline(&self, function: &Entity) -> bool {
        let lines = self
            .finder
            .index
            .sources
            .lines_with(&function.file, "inline");
        let mut lines = lines.into_iter().flatten();
        lines.any(|line| (line..=line + 1).contains(&function.line))
    }

    /// The user's sources that are this file, or include it.
    pub fn user_sources_with(
        &self,
        question: &Question<'_>,
        file: &SourcePath,
    ) -> impl Iterator<Item = SourcePath> {
        let sources = self.sources_of(&question.user).into_iter();
        sources.filter(move |source| source == file || self.includes(source, file))
    }

    /// Whether all that speaks for an unbuilt provider is a macro that is given the template, for types of its own choosing.
    pub fn is_instantiated_by_macro(&self, question: &Question<'_>, provider: &Provider) -> bool {
        let source = provider
            .source
            .as_ref()
            .filter(|_| !provider.is_built() && question.symbol.name.is_template());
        source.is_some_and(|source| {
            let outline = self.outline(&source.file);
            let mut calls = outline
                .entities
                .iter()
                .filter(|entity| Some(entity.line) == source.line);
            calls.any(|call| outline.instantiates_by_macro(call, question.symbol))
        })
    }

    /// The release in the symbol's name, and another that an unbuilt provider's headers have in its place.
    pub fn other_release(&self, symbol: &Symbol, provider: &Provider) -> Option<(String, String)> {
        let mut scope = symbol.name.scope.iter().map(|part| &part.word);
        let wanted = scope.find(|word| ScopeKind::by_spelling(word) == ScopeKind::Release)?;
        let file = provider.file().filter(|_| !provider.is_built())?;
        let stem = |word: &str| word.replace(|letter: char| letter.is_ascii_digit(), "");
        let (sources, outline) = (self.finder.index.sources, self.outline(file));
        let releases = sources.inline_namespaces(file);
        if releases.contains(wanted)
            || outline
                .entities
                .iter()
                .any(|entity| entity.signature().contains(&format!("{wanted}::")))
        {
            return None;
        }
        let other = releases
            .into_iter()
            .find(|other| stem(other) == stem(wanted))?;
        Some((wanted.clone(), other))
    }

    /// A declaration that an unbuilt provider's source sees, and by which its body makes another symbol, or none.
    pub fn altering_declaration(&self, symbol: &Symbol, provider: &Provider) -> Option<Entity> {
        let file = provider
            .file()
            .filter(|file| !provider.is_built() && file.is_compiled() && file.extension() != "c")?;
        let (index, name) = (&self.finder.index, &symbol.name);
        name.parameters.as_ref()?;
        // Parsing a header for each symbol would cost more than all else.
        let may_alter = |header: &&SourcePath| {
            let text = index.sources.text(header).unwrap_or_default();
            let is_sign = |(at, _): (usize, &str)| {
                let rest = text[at..].split(['{', ';']).next().unwrap_or_default();
                rest.starts_with("inline namespace") || rest.contains(&name.leaf.word)
            };
            (text.match_indices("inline").any(is_sign) || text.contains("\"C\""))
                && self.includes(file, header)
        };
        let headers = index.headers_naming(symbol).into_iter().filter(may_alter);
        let outlines = Vec::from_iter(headers.map(|header| index.outline_about(header, symbol)));
        let all = outlines.iter().flat_map(|outline| &outline.entities);
        let declared =
            Vec::from_iter(all.filter(|own| !own.is_definition && own.has_shape_of(name)));
        let is_plain = |own: &&Entity| own.fits_exactly(symbol) && own.linkage != Linkage::Inline;
        let alters = |own: &&Entity| {
            let mut outer = Entity::clone(own);
            let inline = &own.context.inline_namespaces;
            outer
                .context
                .enclosing
                .retain(|word| !inline.contains(word));
            own.is_in(&name.owner()) || outer.is_in(&name.owner())
        };
        if name.is_template() || declared.iter().any(is_plain) {
            return None;
        }
        declared.into_iter().find(alters).cloned()
    }

    /// Whether the C or C++ runtime has it, so that a definition in the checkout may be a replacement for other programs.
    pub fn is_runtime_function(&self, symbol: &Symbol) -> bool {
        let word = &symbol.name.leaf.word;
        // A library may declare an `operator new` with parameters of its own.
        let mut further = symbol.name.parameters.iter().flatten().skip(1);
        symbol.name.scope.is_empty()
            && further.all(|own| own.starts_with("std::") || own == "unsigned long")
            && (symbol.is_plain_c() || symbol.name.is_operator())
            && (word.starts_with("__cxa_") || self.finder.is_runtime_word(word))
    }

    /// Whether a source of the user has the name, or a header that it includes calls it. It takes no new search.
    pub fn is_named_by_user(&self, question: &Question<'_>) -> bool {
        let mut files = self.finder.index.files_naming(question.symbol);
        let is_own = |file: &SourcePath| {
            let user = question.user.as_ref();
            file.is_compiled() && user.is_some_and(|user| self.owners_of(file).contains(user))
        };
        files.any(is_own)
            || self
                .included_headers_naming(question)
                .any(|header| self.only_calls(header, question.symbol))
    }

    /// Whether the user includes a header that has the name, and not in a call. A macro may declare it there.
    pub fn may_be_declared_by_macro(&self, question: &Question<'_>) -> bool {
        let mut headers = self.included_headers_naming(question);
        headers.any(|header| !self.only_calls(header, question.symbol))
    }

    fn included_headers_naming(
        &self,
        question: &Question<'_>,
    ) -> impl Iterator<Item = &SourcePath> {
        let files = self.sources_of(&question.user);
        let headers = self.finder.index.headers_naming(question.symbol);
        headers
            .into_iter()
            .filter(move |header| files.iter().any(|file| self.includes(file, header)))
    }

    /// Whether a header has the name nowhere but in the bodies of other functions.
    fn only_calls(&self, header: &SourcePath, symbol: &Symbol) -> bool {
        let (word, outline) = (symbol.name.key_word(), self.outline(header));
        let is_in_body = |line: &usize| {
            outline.entities.iter().any(|entity| {
                entity.is_definition
                    && entity.function().is_some()
                    && entity.name.leaf.word != word
                    && (entity.line..=entity.last_line).contains(line)
            })
        };
        let lines = self.finder.index.sources.lines_with(header, word);
        lines.is_some_and(|lines| !lines.is_empty() && lines.iter().all(is_in_body))
    }
}

fn arity(entity: &Entity) -> Option<usize> {
    Some(entity.function()?.parameters.len())
}

fn kind_of(entity: &Entity) -> Option<NameKind> {
    match entity.shape {
        Shape::Function(_) => Some(NameKind::Function),
        Shape::Variable { .. } => Some(NameKind::Variable),
        _ => None,
    }
}

/// A variable may have slipped into a namespace, or out of it. A header's inline code and templates are meant to be there.
fn is_namesake(entity: &Entity, symbol: &Symbol) -> bool {
    if !entity.is_definition
        || entity.context.is_template
        || (entity.linkage == Linkage::Inline && !entity.file.is_compiled())
    {
        return false;
    }
    let mut enclosing = entity.context.enclosing.iter();
    let is_global = enclosing.all(|word| word == Name::UNNAMED_NAMESPACE);
    let has_slipped = matches!(entity.shape, Shape::Variable { .. })
        && entity.name.scope.is_empty()
        && entity.name.leaf.word == symbol.name.leaf.word
        && symbol.name.parameters.is_none()
        && (is_global || symbol.name.scope.is_empty());
    has_slipped || entity.fits_in_either_language(symbol)
}
