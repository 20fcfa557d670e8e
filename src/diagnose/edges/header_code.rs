//! References that a template or inline function makes belong to the owner of its header, whichever object holds them.

use crate::bazel::Edge;
use crate::diagnose::case::{Case, Question};
use crate::failure::Use;
use crate::label::{Label, SourcePath};
use crate::source::{Entity, mentions};
use crate::symbol::Symbol;

const HEADER_ATTRIBUTES: [&str; 3] = ["hdrs", "textual_hdrs", "srcs"];

impl<'a> Case<'a> {
    /// The target through which `user` gets a header. `None` if the user or the provider has that header itself.
    pub fn header_owner(
        &self,
        header: &SourcePath,
        user: &Label,
        provider: &Label,
    ) -> Option<Label> {
        let owners: Vec<_> = self
            .targets
            .owners(header, &HEADER_ATTRIBUTES)
            .into_iter()
            .map(|(target, _)| target.label.clone())
            .collect();
        if owners
            .iter()
            .any(|owner| *owner == self.targets.call_label(user) || owner == user)
        {
            return None;
        }
        let reached = owners
            .into_iter()
            .filter(|owner| owner != provider)
            .filter_map(|owner| {
                Some((
                    self.targets.path(user, &owner, Edge::always_links)?.len(),
                    owner,
                ))
            });
        reached.min().map(|(_, owner)| owner)
    }

    /// The header function that makes all of the user's references to the symbol, and the target that owns it.
    pub fn header_code(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Label,
    ) -> Option<(&'a Entity, Label)> {
        let outlines = self
            .finder
            .index
            .written_in_workspace(question.symbol)
            .iter()
            .filter(|outline| !outline.file.is_compiled());
        let bodies: Vec<_> = outlines
            .flat_map(|outline| &outline.entities)
            .filter(|entity| entity.is_definition && entity.function().is_some())
            .collect();
        let found: Option<Vec<_>> = question
            .uses
            .iter()
            .map(|used| self.body_behind(question, used, user, &bodies))
            .collect();
        let body = *found?.first()?;
        // A user that includes the provider's own header has only left out the dep on it.
        let is_providers = self
            .targets
            .owners(&body.file, &HEADER_ATTRIBUTES)
            .iter()
            .any(|(owner, _)| owner.label == *provider);
        Some((
            body,
            self.header_owner(&body.file, user, provider)
                .filter(|_| !is_providers)?,
        ))
    }

    fn body_behind(
        &self,
        question: &Question<'_>,
        used: &Use,
        user: &Label,
        bodies: &[&'a Entity],
    ) -> Option<&'a Entity> {
        if bodies.is_empty() {
            return None;
        }
        let sources = self.finder.index.sources;
        let word = question.symbol.name.key_word();
        let calls_it = |body: &&Entity| {
            sources
                .text(&body.file)
                .is_some_and(|text| mentions(&text, word, body.line..=body.last_line))
        };
        let holder = used
            .holder
            .as_deref()
            .filter(|_| !used.holder_is_plain)
            .map(Symbol::new);
        let by_holder = || {
            bodies
                .iter()
                .copied()
                .filter(|body| {
                    holder
                        .as_ref()
                        .is_some_and(|holder| body.is_named(&holder.name.words()))
                })
                .find(calls_it)
        };
        // After inlining, the reference sits in a function of the user's whose file never names the symbol.
        let by_elimination = || {
            let is_plain_call = question.symbol.name.owner().last() != Some(&word)
                && !question.symbol.name.is_operator();
            sources
                .text(&self.source_of(used, user).filter(|_| is_plain_call)?)
                .filter(|text| !mentions(text, word, ..))?;
            let inputs = self.inputs_of(used, user);
            let mut callers = bodies
                .iter()
                .copied()
                .filter(|body| inputs.contains(&body.file) && body.name.leaf.word != word)
                .filter(calls_it);
            callers
                .next()
                .filter(|first| callers.all(|other| other.file == first.file))
        };
        let body = by_holder().or_else(by_elimination)?;
        // A template that calls into its argument cannot see the declaration, and owes it nothing.
        let declared = self.declaration(question)?;
        (sources.included_by(&body.file).contains(&declared.file) || !body.context.is_template)
            .then_some(body)
    }
}
