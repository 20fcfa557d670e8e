//! Finds an edge that Bazel would accept between a user and a provider.

use std::rc::Rc;

use super::switches::{turn_path_on, weakest_edge};
use super::{Planner, add_dep_under, describe_guard, describe_path};
use crate::bazel::edit::Proviso;
use crate::bazel::{Edge, Kind};
use crate::diagnose::facts::{Question, Standing};
use crate::diagnose::finding::Note;
use crate::diagnose::proposal::{Offer, Remedy};
use crate::diagnose::{Blamed, Change, FixKind, NoteKind, Value};
use crate::label::Label;
use crate::providers::Provider;
use crate::source::Entity;

#[derive(Debug)]
pub struct Placement {
    pub standing: Standing,
    pub remedies: Vec<Remedy>,
    pub notes: Vec<Note>,
    /// The header code and its owner, if the first remedy is an edge from there.
    pub header: Option<(Entity, Label)>,
    /// What the first remedy depends on, if that is the only intended way to one of several providers.
    pub facade: Option<Label>,
}

impl Placement {
    pub(super) fn new(standing: Standing) -> Self {
        Self {
            standing,
            remedies: Vec::new(),
            notes: Vec::new(),
            header: None,
            facade: None,
        }
    }

    pub(super) fn note(&mut self, kind: NoteKind, text: String) {
        self.notes.push(Note { kind, text });
    }

    /// Whether the BUILD files need no edit.
    pub fn is_in_place(&self) -> bool {
        matches!(self.standing, Standing::Certain(_) | Standing::SameTarget)
    }
}

/// What one placement is about.
pub(super) struct Need<'a> {
    pub user: &'a Label,
    pub provider: &'a Label,
    /// Every provider of the symbol or the header.
    pub all: &'a [Provider],
    /// The condition that the user's code is under.
    pub proviso: Option<Proviso>,
}

impl Planner<'_> {
    pub(super) fn place(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Provider,
        all: &[Provider],
    ) -> Rc<Placement> {
        let provider = &provider.target;
        let header = self.facts.header_code(question, user, provider);
        let key = (
            user.clone(),
            provider.clone(),
            header.as_ref().map(|(_, owner)| owner.clone()),
        );
        let mut known = self.placements.borrow_mut();
        let placement = known.entry(key).or_insert_with(|| {
            Rc::new(self.work_out(
                question,
                &Need {
                    user,
                    provider,
                    all,
                    proviso: self.facts.proviso(question, user, provider),
                },
                header,
            ))
        });
        placement.clone()
    }

    fn work_out(
        &self,
        question: &Question<'_>,
        need: &Need<'_>,
        header: Option<(Entity, Label)>,
    ) -> Placement {
        let Need { user, provider, .. } = *need;
        let standing = self.facts.standing(user, provider);
        let mut placement = Placement::new(standing.clone());
        match standing {
            Standing::SameTarget => placement.remedies.push(Remedy::rebuild()),
            _ if let Some(advice) = self.why_no_edge(user, provider) => {
                placement.remedies.push(Remedy::advice(advice))
            }
            Standing::Certain(path) => {
                placement.note(NoteKind::Path, describe_path(&path));
                placement.remedies.push(Remedy::rebuild());
            }
            Standing::ConditionalDep(path) => {
                self.move_out_of_condition(user, &path, &mut placement)
            }
            Standing::NoPath | Standing::ConditionalPath | Standing::Doubtful => {
                if let Some((body, owner)) = &header
                    && let Some(back) = self.facts.cycle(owner, provider)
                {
                    placement.note(
                        NoteKind::Cycle,
                        format!(
                            "the reference is made at {}, but an edge from its owner would close a cycle: {owner} -> {}",
                            body.location(),
                            describe_path(&back)
                        ),
                    );
                }
                let header = header.filter(|(_, owner)| self.facts.can_add(owner, provider));
                self.add_edges(question, need, header, &mut placement);
                self.offer_switches(need, &mut placement);
            }
        }
        placement
    }

    /// To a provider that the user has already by a longer path.
    pub fn direct_edge(&self, user: &Label, providers: &[Provider], symbols: &[Blamed]) -> Remedy {
        let provider = &providers[0].target;
        let proviso = self
            .facts
            .proviso_of_uses(user, symbols.iter().flat_map(|blamed| &blamed.uses));
        let need = Need {
            user,
            provider,
            all: providers,
            proviso,
        };
        let edge = || self.edge_from(user, &need).map(|(remedy, _)| remedy);
        let remedy = why_nameless(user, provider)
            .or_else(edge)
            .unwrap_or_else(|| self.widen_visibility(&need));
        // It would undo a `select()` on the way, for the builds that do without the provider.
        if need.proviso.is_none()
            && self
                .facts
                .targets
                .path(user, provider, Edge::always_links)
                .is_none()
        {
            return Remedy {
                offer: Offer::OneOfSeveral,
                ..remedy
            };
        }
        remedy
    }

    /// What to do instead, where a provider is nothing to depend on.
    pub(super) fn why_no_edge(&self, user: &Label, provider: &Label) -> Option<String> {
        let target = self.facts.targets.get(provider)?;
        if self.facts.targets.is_unread_proto(&target) {
            let function = &target.declaration.rule.name;
            Some(format!(
                "{function} could not be read; add the C++ library that it makes for {provider} to the deps of {user}"
            ))
        } else if target.kind == Kind::Proto {
            Some(format!(
                "add a cc_proto_library for {provider}, and add that to the deps of {user}"
            ))
        } else if target.kind.is_linkable() {
            None
        } else if let Some(wrapper) = self.facts.wrapper_of(provider, user) {
            Some(format!(
                "add {wrapper}, which passes {provider} on, to the deps of {user}"
            ))
        } else {
            Some(format!(
                "{provider} is not a library; move the defining file into a cc_library, and let both depend on it"
            ))
        }
    }

    /// Bazel refuses a label that is listed twice, so the dep has to move.
    pub(super) fn move_out_of_condition(
        &self,
        user: &Label,
        path: &[Edge],
        placement: &mut Placement,
    ) {
        let Edge {
            to,
            attribute,
            guard: Some(guard),
            ..
        } = &path[0]
        else {
            return;
        };
        placement.note(
            NoteKind::Condition,
            format!(
                "the dep is declared, but {}",
                describe_guard(self.facts, user, guard)
            ),
        );
        placement.remedies.extend(turn_path_on(self.facts, path));
        let changes = [
            Change::Remove(to.clone()),
            Change::Add(Value::Label(to.clone())),
        ];
        let edits = changes.map(|change| self.facts.edit(user, attribute, change));
        let text = format!(
            "move {to} out of the condition in the {attribute} of {}",
            edits[0].target
        );
        let remedy = Remedy::editing(FixKind::MoveDep, text, edits.into());
        // With no line, it is a macro that adds the condition.
        placement.remedies.push(if guard.line().is_some() {
            remedy
        } else {
            remedy.as_suggestion()
        });
    }

    /// An edge from `from`, with the label that it goes to.
    pub(super) fn edge_from(&self, from: &Label, need: &Need<'_>) -> Option<(Remedy, Label)> {
        let entrances = self.facts.entrances(from, need.provider, need.all);
        let to = entrances.into_iter().next()?.label;
        let proviso = if from == need.user {
            need.proviso.clone()
        } else {
            None
        };
        Some((add_dep_under(self.facts, from, &to, proviso), to))
    }

    fn add_edges(
        &self,
        question: &Question<'_>,
        need: &Need<'_>,
        header: Option<(Entity, Label)>,
        placement: &mut Placement,
    ) {
        let Need { user, provider, .. } = *need;
        if let Some((body, owner)) = &header {
            let (function, place) = (body.signature(), body.location());
            placement.note(
                NoteKind::Header,
                format!("the reference is made by {function} at {place}, which belongs to {owner}"),
            );
        }
        if let Some(advice) = why_nameless(user, provider) {
            return placement.remedies.push(advice);
        }
        let mut edges = Vec::from_iter(self.edge_from(user, need));
        let is_hidden = edges.is_empty();
        if let Some((body, owner)) = header
            && let Some(edge) = self.edge_from(&owner, need)
        {
            // An edge in a fetched repository is right but out of reach, so the user's own comes first.
            if is_hidden
                || edge
                    .0
                    .edits
                    .first()
                    .is_some_and(|edit| edit.obstacle.is_none())
            {
                edges.insert(0, edge);
                placement.header = Some((body, owner));
            } else {
                edges.push(edge);
            }
        }
        if edges.is_empty() {
            edges.extend(self.edge_from_declaration(question, need));
        }
        if let Some((_, to)) = edges.first()
            && to != provider
            && self.facts.is_facade(to, need.all)
            && self.is_kept_behind_facade(need)
        {
            placement.facade = Some(to.clone());
        }
        self.note_visibility(need, is_hidden, edges.first(), placement);
        placement
            .remedies
            .extend(edges.into_iter().map(|(remedy, _)| remedy));
        if placement.remedies.is_empty() {
            placement.remedies.push(self.widen_visibility(need));
        }
    }

    /// A platform's own target is hidden, or is tagged `manual` so that nothing builds it but its facade.
    fn is_kept_behind_facade(&self, need: &Need<'_>) -> bool {
        let targets = self.facts.targets;
        targets.is_visible(need.provider, &need.user.package) == Some(false)
            || targets
                .get(need.provider)
                .is_some_and(|target| target.attribute("tags").texts().any(|tag| tag == "manual"))
    }

    fn edge_from_declaration(
        &self,
        question: &Question<'_>,
        need: &Need<'_>,
    ) -> Option<(Remedy, Label)> {
        let declared = self.facts.declaration(question)?;
        let owner = self
            .facts
            .header_owner(&declared.file, need.user, need.provider)?;
        if !self.facts.can_add(&owner, need.provider) {
            return None;
        }
        self.edge_from(&owner, need)
    }

    pub(super) fn note_visibility(
        &self,
        need: &Need<'_>,
        is_hidden: bool,
        first: Option<&(Remedy, Label)>,
        placement: &mut Placement,
    ) {
        let Need { user, provider, .. } = *need;
        let targets = self.facts.targets;
        let goes_round = first.is_some_and(|(_, to)| to != provider);
        if is_hidden || (goes_round && targets.is_visible(provider, &user.package) == Some(false)) {
            placement.note(
                NoteKind::Visibility,
                format!("{provider} is not visible to {user}"),
            );
        }
        if let Some((_, to)) = first
            && goes_round
        {
            placement.note(NoteKind::Via, format!("{to} passes {provider} on"));
        }
    }

    pub(super) fn widen_visibility(&self, need: &Need<'_>) -> Remedy {
        let Need { user, provider, .. } = *need;
        let targets = self.facts.targets;
        let mut entries = Vec::new();
        // A target's own `visibility` replaces the package's default, so a new attribute has to repeat that.
        if let Some(target) = targets.get(provider)
            && !target.has_own_visibility
        {
            entries.extend(
                targets
                    .labels(&target, "visibility")
                    .into_iter()
                    .map(|(entry, _)| entry),
            );
            entries.retain(|entry| &*entry.package.path != "visibility");
        }
        entries.push(user.package.target("__pkg__"));
        let mut remedy = add_dep_under(self.facts, user, provider, need.proviso.clone());
        if remedy.edits.is_empty() {
            return remedy;
        }
        for entry in entries {
            remedy.edits.push(self.facts.edit(
                provider,
                "visibility",
                Change::Add(Value::Label(entry)),
            ));
        }
        // Bazel refuses it beside another entry, and buildozer has to be told.
        for target in targets
            .get(provider)
            .iter()
            .filter(|target| target.has_own_visibility)
        {
            let mut entries = targets
                .labels(target, "visibility")
                .into_iter()
                .map(|(entry, _)| entry);
            if let Some(private) = entries.find(|entry| &*entry.package.path == "visibility") {
                remedy.edits.push(
                    self.facts
                        .edit(provider, "visibility", Change::Remove(private)),
                );
            }
        }
        remedy.kind = FixKind::WidenVisibility;
        remedy.text = format!(
            "make {provider} visible to {}, and {}",
            user.package, remedy.text
        );
        remedy
    }

    pub(super) fn offer_switches(&self, need: &Need<'_>, placement: &mut Placement) {
        let Need { user, provider, .. } = *need;
        let facts = self.facts;
        let mut path = facts.link_path(user, provider);
        if path.is_none()
            && let Some(failed) = &facts.failure.target
            && facts.inputs_of_target(provider).is_empty()
        {
            path = facts.link_path(failed, provider);
        }
        if let Some(path) = &path
            && let Some((edge, guard)) = weakest_edge(facts, path)
            && !facts.is_edge_on(edge)
        {
            let condition = describe_guard(facts, &edge.from, guard);
            let caveat = format!(
                "the new edge goes round a path that is off: {} -> {} is {condition}",
                edge.from, edge.to
            );
            for remedy in &mut placement.remedies {
                remedy.caveat = Some(caveat.clone());
            }
            placement.note(NoteKind::Condition, caveat);
            placement.remedies.extend(turn_path_on(facts, path));
        }
    }
}

/// Another module has fetched the provider, and this workspace cannot write its label.
pub(super) fn why_nameless(user: &Label, provider: &Label) -> Option<Remedy> {
    (provider.package.repository.is_canonical() && user.package.repository.is_main()).then(|| {
        Remedy::advice(format!(
            "{provider} has no name in this workspace; add its repository to MODULE.bazel \
             (bazel_dep or use_repo), then add it to the deps of {user}"
        ))
    })
}
