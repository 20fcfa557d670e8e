//! References that a template or inline function makes belong to the owner of its header, whichever object holds them.

use super::{Facts, Question};
use crate::bazel::Edge;
use crate::failure::Use;
use crate::label::{Label, SourcePath};
use crate::source::Entity;
use crate::symbol::Symbol;

pub(super) const HEADER_ATTRIBUTES: [&str; 3] = ["hdrs", "textual_hdrs", "srcs"];

impl Facts<'_> {
    fn header_owners(&self, header: &SourcePath) -> Vec<Label> {
        let owners = self.targets.owners(header, &HEADER_ATTRIBUTES);
        owners
            .into_iter()
            .map(|(target, _)| target.label.clone())
            .collect()
    }

    /// The target through which `user` gets a header. `None` if the user or the provider has that header itself.
    pub fn header_owner(
        &self,
        header: &SourcePath,
        user: &Label,
        provider: &Label,
    ) -> Option<Label> {
        let owners = self.header_owners(header);
        if owners.contains(user)
            || self
                .rule(user)
                .is_some_and(|rule| owners.contains(&rule.label))
        {
            return None;
        }
        let mut reached = Vec::new();
        for owner in owners.into_iter().filter(|owner| owner != provider) {
            if let Some(path) = self.targets.path(user, &owner, Edge::always_links) {
                reached.push((path.len(), owner));
            }
        }
        reached.into_iter().min().map(|(_, owner)| owner)
    }

    /// Whether the header that the user compiled against is a target's own. `None` if no header is known.
    pub fn declares(&self, target: &Label, question: &Question<'_>) -> Option<bool> {
        let header = &self.declaration(question)?.file;
        if header.is_compiled() {
            return None;
        }
        Some(self.header_owners(header).contains(target))
    }

    /// The targets whose public headers in the workspace declare a symbol.
    pub fn declaring_targets(&self, symbol: &Symbol) -> Vec<Label> {
        let mut labels = Vec::new();
        for outline in self.finder.index.written_in_workspace(symbol) {
            if !outline.file.is_compiled()
                && outline
                    .entities
                    .iter()
                    .any(|entity| entity.fits_exactly(symbol))
            {
                labels.extend(
                    self.targets
                        .owners(&outline.file, &["hdrs"])
                        .iter()
                        .map(|(owner, _)| owner.label.clone()),
                );
            }
        }
        labels
    }

    /// The header function that makes all of the user's references to the symbol, and the target that owns it.
    pub fn header_code(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Label,
    ) -> Option<(Entity, Label)> {
        let index = self.finder.index;
        let mut headers = index.headers_naming(question.symbol);
        if headers.is_empty() {
            return None;
        }
        // Every reference has to come from there, so what the first one's object was made from is enough.
        let first = question.uses.first()?;
        let inputs = self.inputs_of(first, user);
        // Then neither way could find a body, and the headers need no parsing.
        if inputs.is_empty() && (first.holder_is_plain || first.holder.is_none()) {
            return None;
        }
        headers.retain(|header| {
            inputs.is_empty()
                || inputs.contains(header)
                || header.repository != user.package.repository
        });
        let outlines = index.sources.outlines(&headers, &[]);
        let entities = outlines.iter().flat_map(|outline| &outline.entities);
        let bodies: Vec<_> = entities
            .filter(|entity| entity.is_definition && entity.function().is_some())
            .collect();
        if bodies.is_empty() {
            return None;
        }
        let found: Option<Vec<_>> = question
            .uses
            .iter()
            .map(|used| self.body_behind(question, used, user, &bodies))
            .collect();
        let body = *found?.first()?;
        // A user that includes the provider's own header has only left out the dep on it.
        if self.header_owners(&body.file).contains(provider) {
            return None;
        }
        Some((body.clone(), self.header_owner(&body.file, user, provider)?))
    }

    fn body_behind<'a>(
        &self,
        question: &Question<'_>,
        used: &Use,
        user: &Label,
        bodies: &[&'a Entity],
    ) -> Option<&'a Entity> {
        let word = question.symbol.name.key_word();
        let body = self
            .body_by_holder(used, word, bodies)
            .or_else(|| self.body_by_elimination(question, used, user, bodies))?;
        // A template that calls into its argument cannot see the declaration, and owes it nothing.
        let declared = self.declaration(question)?;
        if body.context.is_template && !self.includes(&body.file, &declared.file) {
            return None;
        }
        Some(body)
    }

    fn body_by_holder<'a>(
        &self,
        used: &Use,
        word: &str,
        bodies: &[&'a Entity],
    ) -> Option<&'a Entity> {
        if used.holder_is_plain {
            return None;
        }
        let holder = Symbol::new(used.holder.as_deref()?);
        bodies
            .iter()
            .copied()
            .find(|body| body.is_named(&holder.name.words()) && self.body_mentions(body, word))
    }

    /// After inlining, the reference sits in a function of the user's whose file never names the symbol.
    fn body_by_elimination<'a>(
        &self,
        question: &Question<'_>,
        used: &Use,
        user: &Label,
        bodies: &[&'a Entity],
    ) -> Option<&'a Entity> {
        let name = &question.symbol.name;
        let word = name.key_word();
        // A constructor or an operator is called without being named.
        if name.owner().last() == Some(&word) || name.is_operator() {
            return None;
        }
        if self
            .finder
            .index
            .sources
            .mentions(&self.source_of(used, user)?, word, ..)?
        {
            return None;
        }
        let inputs = self.inputs_of(used, user);
        let mut callers = bodies.to_vec();
        callers.retain(|body| {
            inputs.contains(&body.file)
                && body.name.leaf.word != word
                && self.body_mentions(body, word)
        });
        let first = *callers.first()?;
        if callers.iter().all(|other| other.file == first.file) {
            Some(first)
        } else {
            None
        }
    }

    fn body_mentions(&self, body: &Entity, word: &str) -> bool {
        self.finder
            .index
            .sources
            .mentions(&body.file, word, body.line..=body.last_line)
            == Some(true)
    }
}
