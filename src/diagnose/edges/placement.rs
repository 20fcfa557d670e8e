//! Finds an edge that Bazel would accept between a user and a provider.

use std::rc::Rc;

use super::{add_dep, describe_guard, switch_fixes};
use crate::bazel::{Edge, Kind};
use crate::diagnose::case::{Case, Question};
use crate::diagnose::finding::Note;
use crate::diagnose::{Change, Fix, FixKind, Safety, Value, words};
use crate::label::Label;
use crate::providers::Provider;

#[derive(Debug, Default)]
pub struct Placement {
    pub fixes: Vec<Fix>,
    pub notes: Vec<Note>,
    /// Set if the first fix is an edge from the owner of header code.
    pub header_owner: Option<Label>,
}

impl Placement {
    fn note(&mut self, label: &'static str, text: String) {
        self.notes.push(Note { label, text });
    }
}

fn rebuild() -> Fix {
    Fix {
        kind: FixKind::Rebuild,
        ..Fix::advice("build again".into())
    }
}

impl Case<'_> {
    /// The path by which `provider` already depends on `user`.
    pub fn cycle(&self, user: &Label, provider: &Label) -> Option<Vec<Edge>> {
        self.targets
            .path(provider, user, |edge| edge.guard.is_none())
            .filter(|path| !path.is_empty())
    }

    /// Whether a target other than the user may take the edge: it must not form a cycle, nor undo a `select()` of its own.
    pub fn can_add(&self, from: &Label, provider: &Label) -> bool {
        let targets = self.targets;
        targets.path(provider, from, |_| true).is_none()
            && targets.path(from, provider, Edge::can_link).is_none()
            && !targets.breaks_testonly(from, provider)
    }

    pub fn place_edge(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Provider,
        all: &[Provider],
    ) -> Rc<Placement> {
        let provider = &provider.target;
        let header = self.header_code(question, user, provider);
        let key = (
            user.clone(),
            provider.clone(),
            header.as_ref().map(|(_, owner)| owner.clone()),
        );
        if let Some(known) = self.placements.borrow().get(&key) {
            return known.clone();
        }
        let mut placement = Placement::default();
        if self.targets.call_label(provider) == self.targets.call_label(user) {
            placement.note(
                "note",
                format!("{user} now has the defining file, which the failed link did not"),
            );
            placement.fixes.push(rebuild());
        } else if self
            .targets
            .kind(provider)
            .is_some_and(|kind| !kind.is_linkable())
        {
            placement.fixes.push(Fix::advice(format!(
                "{provider} is not a library; move the defining file into a cc_library, and let both depend on it"
            )));
        } else if !self.follow_existing_path(user, provider, &mut placement) {
            let header = header.filter(|(_, owner)| self.can_add(owner, provider));
            if let Some((body, owner)) = &header {
                placement.note(
                    "header",
                    format!(
                        "the reference is made by {} at {}, which belongs to {owner}",
                        body.signature(),
                        body.location()
                    ),
                );
            }
            self.add_edges(
                question,
                user,
                provider,
                all,
                header.map(|(_, owner)| owner),
                &mut placement,
            );
            self.offer_switches(user, provider, &mut placement);
        }
        let placement = Rc::new(placement);
        self.placements.borrow_mut().insert(key, placement.clone());
        placement
    }

    /// Deals with an edge that the BUILD files already have. Returns whether that settles it.
    fn follow_existing_path(
        &self,
        user: &Label,
        provider: &Label,
        placement: &mut Placement,
    ) -> bool {
        let Some(path) = self
            .targets
            .link_path(user, provider)
            .filter(|path| !path.is_empty())
        else {
            return false;
        };
        let is_alias = |edge: &Edge| edge.attribute == "actual";
        let is_direct = path[1..].iter().all(is_alias);
        if let Some(guard) = path[0].guard.as_ref().filter(|_| is_direct) {
            // Bazel refuses a label that is listed twice, so the dep has to move.
            placement.note(
                "condition",
                format!(
                    "the dep is declared, but {}",
                    describe_guard(self, user, guard)
                ),
            );
            placement.fixes.extend(switch_fixes(self, &path));
            let edits = [
                Change::Remove(path[0].to.clone()),
                Change::Add(Value::Label(path[0].to.clone())),
            ]
            .map(|change| self.edit(user, path[0].attribute, change));
            let text = format!(
                "move {} out of the condition in the {} of {}",
                path[0].to, path[0].attribute, edits[0].target
            );
            placement.fixes.push(Fix::editing(
                FixKind::MoveDep,
                if guard.line.is_some() {
                    Safety::Policy
                } else {
                    Safety::Manual
                },
                text,
                edits.into(),
            ));
            return true;
        }
        let is_certain = |edge: &Edge| {
            edge.guard.is_none()
                && self.targets.get(&edge.from).is_some_and(|target| {
                    !target.is_guess && (target.kind != Kind::Binary || edge.from == *user)
                })
        };
        let is_settled = path.iter().all(|edge| edge.guard.is_none())
            && (is_direct || path.iter().all(is_certain));
        if is_settled {
            placement.note(
                "note",
                format!(
                    "the BUILD files now have this path, which the failed link did not: {}",
                    words::path(&path)
                ),
            );
            placement.fixes.push(rebuild());
        }
        is_settled
    }

    fn add_edges(
        &self,
        question: &Question<'_>,
        user: &Label,
        provider: &Label,
        all: &[Provider],
        header_owner: Option<Label>,
        placement: &mut Placement,
    ) {
        if provider.package.repository.is_canonical() && user.package.repository.is_main() {
            let text = format!(
                "{provider} has no name in this workspace; add its repository to MODULE.bazel (bazel_dep or use_repo), then add it to the deps of {user}"
            );
            return placement.fixes.push(Fix::advice(text));
        }
        let edge = |from: &Label| {
            self.entry_point(from, provider, all)
                .map(|to| (add_dep(self, from, &to, Safety::Safe), to))
        };
        let (from_header, direct) = (header_owner.as_ref().and_then(edge), edge(user));
        // An edge in a fetched repository is right but out of reach, so the user's own comes first.
        let header_is_first = from_header
            .as_ref()
            .is_some_and(|(fix, _)| fix.obstacle().is_none() || direct.is_none());
        placement.header_owner = header_owner.filter(|_| header_is_first);
        let from_declaration = || {
            let owner = self
                .header_owner(&self.declaration(question)?.file, user, provider)
                .filter(|owner| self.can_add(owner, provider))?;
            edge(&owner)
        };
        let is_hidden = direct.is_none();
        let mut edges: Vec<_> = if header_is_first {
            [from_header, direct]
        } else {
            [direct, from_header]
        }
        .into_iter()
        .flatten()
        .collect();
        if edges.is_empty() {
            edges.extend(from_declaration());
        }
        if is_hidden
            || edges.first().is_some_and(|(_, to)| {
                to != provider && self.targets.is_visible(provider, &user.package) == Some(false)
            })
        {
            placement.note("visibility", format!("{provider} is not visible to {user}"));
        }
        if let Some((_, to)) = edges.first().filter(|(_, to)| to != provider) {
            placement.note("via", format!("{to} passes {provider} on"));
        }
        if let Some((_, to)) = edges.first().filter(|(fix, to)| {
            self.targets
                .is_visible(to, &fix.edits[0].target.package)
                .is_none()
        }) {
            placement.note(
                "visibility",
                format!("syntax alone does not show whether {to} is visible here"),
            );
        }
        placement
            .fixes
            .extend(edges.into_iter().map(|(fix, _)| fix));
        if placement.fixes.is_empty() {
            placement.fixes.push(self.widen_visibility(user, provider));
        }
    }

    /// The label under which `from` should depend on a provider, if any is visible.
    fn entry_point(&self, from: &Label, provider: &Label, all: &[Provider]) -> Option<Label> {
        let targets = self.targets;
        let visibility = |label: &Label| targets.is_visible(label, &from.package);
        let call = targets.call_label(provider);
        // Until Bazel is asked, a generated name is known only by its call's. After, the call's name may be an alias of it.
        let own = if targets.declared(provider).is_none() && targets.declared(&call).is_some() {
            &call
        } else {
            provider
        };
        let is_used = |label: &Label| !targets.packages_naming(label).is_empty();
        let is_plain = visibility(own) == Some(true)
            && all.len() == 1
            && targets
                .forwarders(own, false)
                .iter()
                .all(|(label, _)| targets.kind(label) != Some(Kind::Alias));
        if is_plain {
            return Some(own.clone());
        }
        let twins = |label: &Label| {
            all.iter()
                .filter(|twin| targets.path(label, &twin.target, Edge::can_link).is_some())
                .count()
        };
        let mut options = vec![(own.clone(), 0, false)];
        for (label, path) in targets.forwarders(own, true) {
            let is_facade = twins(&label) > 1;
            let is_preferred = is_facade
                || (path.iter().all(|edge| edge.attribute == "actual")
                    && (label == call || (is_used(&label) && !is_used(own))));
            // A facade over one provider counts only if it always passes that one on.
            if is_facade || path.iter().all(|edge| edge.guard.is_none()) {
                options.push((label, path.len(), is_preferred));
            }
        }
        options.extend(
            self.facade_by_name(provider, all)
                .map(|facade| (facade, 1, true)),
        );
        options.retain(|(label, ..)| {
            visibility(label) != Some(false) && !targets.breaks_testonly(from, label)
        });
        options.retain(|(label, ..)| {
            label == own
                || (targets.path(label, from, |_| true).is_none()
                    && targets.path(from, label, Edge::always_links).is_none())
        });
        let best = options
            .into_iter()
            .min_by_key(|(label, steps, is_preferred)| {
                (
                    !is_preferred,
                    visibility(label).is_none() && *steps > 0,
                    *steps,
                    !is_used(label),
                    label.clone(),
                )
            });
        best.map(|(label, ..)| label)
    }

    /// `//platform:env` over `//platform/default:env` and `//platform/windows:env`, where a function writes the deps.
    fn facade_by_name(&self, provider: &Label, all: &[Provider]) -> Option<Label> {
        let (parent, _) = provider.package.path.rsplit_once('/')?;
        let facade = self.targets.declared(
            &crate::label::Package::new(&provider.package.repository, parent)
                .target(&provider.name),
        )?;
        let twins = all.iter().filter(|twin| {
            twin.target.name == provider.name && facade.label.package.contains(&twin.target.package)
        });
        (twins.count() > 1 && self.targets.attribute(&facade, "deps").is_open)
            .then(|| facade.label.clone())
    }

    fn widen_visibility(&self, user: &Label, provider: &Label) -> Fix {
        let mut fix = add_dep(self, user, provider, Safety::Policy);
        let grant = user.package.target("__pkg__");
        // A target's own `visibility` replaces the package's default, so a new attribute has to repeat that.
        let inherited = self.targets.get(provider).filter(|target| {
            target
                .call()
                .is_some_and(|call| !call.arguments.contains_key("visibility"))
        });
        let mut entries: Vec<_> = inherited
            .iter()
            .flat_map(|target| self.targets.labels(target, "visibility"))
            .map(|(entry, _)| entry)
            .filter(|entry| &*entry.package.path != "visibility")
            .collect();
        entries.push(grant);
        fix.edits.extend(
            entries
                .into_iter()
                .map(|entry| self.edit(provider, "visibility", Change::Add(Value::Label(entry)))),
        );
        Fix {
            kind: FixKind::WidenVisibility,
            text: format!(
                "make {provider} visible to {}, and {}",
                user.package, fix.text
            ),
            ..fix
        }
    }

    fn offer_switches(&self, user: &Label, provider: &Label, placement: &mut Placement) {
        let from_binary = || {
            self.targets.link_path(
                self.failure
                    .target
                    .as_ref()
                    .filter(|_| self.inputs_of_target(provider).is_empty())?,
                provider,
            )
        };
        let path = self
            .targets
            .link_path(user, provider)
            .or_else(from_binary)
            .unwrap_or_default();
        if let Some((edge, guard)) = path
            .iter()
            .find_map(|edge| Some((edge, edge.guard.as_ref()?)))
        {
            let caveat = format!(
                "the new edge goes round a path that is off: {} -> {} is {}",
                edge.from,
                edge.to,
                describe_guard(self, &edge.from, guard)
            );
            placement
                .fixes
                .iter_mut()
                .for_each(|fix| fix.caveat = Some(caveat.clone()));
            placement.note("condition", caveat);
            placement.fixes.extend(switch_fixes(self, &path));
        }
        if let Some(back) = self
            .targets
            .path(provider, user, |_| true)
            .filter(|path| !path.is_empty())
        {
            placement.note(
                "caution",
                format!(
                    "under some conditions the edge would form a cycle, through {}",
                    words::path(&back)
                ),
            );
        }
    }
}
