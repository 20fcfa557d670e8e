//! Shared objects that a program loads by their paths.

use super::{Facts, Question};
use crate::bazel::{Edge, Kind};
use crate::failure::{Remark, Stage};
use crate::label::Label;
use crate::providers::Provider;
use crate::source::Entity;

impl Facts<'_> {
    /// A log does not tell a lookup by name from a reference, but a reference stands in the user's sources.
    pub fn may_be_looked_up(&self, question: &Question<'_>) -> bool {
        question.undefined.remark == Some(Remark::LookedUp)
            || (self.failure.stage == Stage::Load
                && self.failure.link.is_none()
                && !self.user_mentions(question))
    }

    /// The plugin in which a C name may have been looked up, so that it is meant to be that one's entry point.
    pub fn asked_plugin<'q>(&self, question: &'q Question<'_>) -> Option<&'q Label> {
        self.failed_plugin(question)
            .filter(|_| question.symbol.is_plain_c() && self.may_be_looked_up(question))
    }

    /// The failed plugin's C++ function for the C name that it lacks.
    pub fn mangled_entry_point(&self, question: &Question<'_>) -> Option<Entity> {
        let plugin = self
            .failed_plugin(question)
            .filter(|_| question.symbol.is_plain_c())?;
        let function = self.linked_cpp_function(plugin, &question.symbol.spelled)?;
        // With a declaration of the C name, the function is an overload that calls it.
        let is_overload = self.entities(question.symbol).any(|declared| {
            !declared.is_definition
                && declared.fits_exactly(question.symbol)
                && self.includes(&function.file, &declared.file)
        });
        (!is_overload).then_some(function)
    }

    /// Another plugin that has the provider of a C name. The plugins of one program share the names of their entry points.
    pub fn other_plugin_with(&self, question: &Question<'_>, provider: &Label) -> Option<Label> {
        let plugin = self.asked_plugin(question)?;
        let mut programs = self.targets.programs_with(provider).into_iter();
        programs.find(|program| program != plugin && self.is_shared_binary(program))
    }

    /// A program that loads the user, and links the provider itself.
    pub fn host_with(&self, question: &Question<'_>, provider: &Label) -> Option<Label> {
        let plugin = self.failed_plugin(question)?;
        let mut programs = self.targets.programs_with(provider).into_iter();
        programs.find(|program| self.is_host_of(program, plugin))
    }

    /// A program that loads the user, and has the definition among its own sources.
    pub fn defining_host<'q>(&self, question: &'q Question<'_>) -> Option<&'q Provider> {
        let plugin = self.failed_plugin(question)?;
        let mut providers = question.candidates.providers.iter();
        let host = providers.find(|provider| {
            matches!(
                self.targets.kind(&provider.target),
                Some(Kind::Binary | Kind::Test)
            ) && self.is_host_of(&provider.target, plugin)
        });
        host.filter(|_| !self.may_be_looked_up(question))
    }

    fn is_host_of(&self, program: &Label, plugin: &Label) -> bool {
        if self.is_shared_binary(program) {
            return false;
        }
        let linked = self.targets.closure(program, Edge::can_link).into_iter();
        let mut data = linked
            .flat_map(|label| self.targets.edges(&label))
            .filter(|edge| edge.attribute == "data");
        let is_passed_on = |edge: &Edge| {
            self.targets
                .get(&edge.from)
                .is_some_and(|from| from.is_group())
        };
        data.any(|edge| self.targets.path(&edge.to, plugin, is_passed_on).is_some())
            || (self.failure.program.as_ref() == Some(program)
                && self.link_path(program, plugin).is_none())
    }

    fn failed_plugin<'q>(&self, question: &'q Question<'_>) -> Option<&'q Label> {
        let user = question.user.as_ref()?;
        (self.failure.stage == Stage::Load && self.is_shared_binary(user)).then_some(user)
    }
}
