//! A macro that a header reads, and that only one of the header's two sides is compiled with.

use super::{Facts, Question};
use crate::label::{Label, SourcePath};

/// The attributes whose macros do not reach a target's dependents.
const PRIVATE: [&str; 3] = ["local_defines", "copts", "cxxopts"];

pub struct PrivateMacro {
    /// With its value, as the attribute gives it.
    pub definition: String,
    pub holder: Label,
    pub attribute: &'static str,
    pub header: SourcePath,
}

impl Facts<'_> {
    /// `source` is the file of `provider` that reads like the definition.
    pub fn private_macro(
        &self,
        question: &Question<'_>,
        provider: &Label,
        source: &SourcePath,
    ) -> Option<PrivateMacro> {
        let user = question.user.as_ref().filter(|user| *user != provider)?;
        let declared = &self.declaration(question)?.file;
        if declared.is_compiled() || !self.includes(source, declared) {
            return None;
        }
        let sources = self.finder.index.sources;
        for (holder, other) in [(provider, user), (user, provider)] {
            let theirs = self.macros_of(other, &[&PRIVATE[..], &["defines"]].concat());
            for (attribute, definition) in self.macros_of(holder, &PRIVATE) {
                let name = definition.split('=').next().unwrap_or(&definition);
                if theirs.iter().all(|(_, own)| *own != definition)
                    && self
                        .workspace()
                        .bazelrc
                        .line_with(&format!("-D{definition}"))
                        .is_none()
                    && let Some(header) = sources.header_renaming(declared, name, question.symbol)
                {
                    return Some(PrivateMacro {
                        header: header.clone(),
                        definition,
                        holder: holder.clone(),
                        attribute,
                    });
                }
            }
        }
        None
    }

    fn macros_of(&self, label: &Label, attributes: &[&'static str]) -> Vec<(&'static str, String)> {
        match self.targets.get(label) {
            Some(target) => target.macros(attributes),
            None => Vec::new(),
        }
    }
}
