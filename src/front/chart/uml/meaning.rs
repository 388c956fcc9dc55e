//! Says what the arrows and the texts of a sketch mean. `docs/statecharts.md` has the rules in the user's terms.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::{ALWAYS, Action, DONE, Diagram, State, Transition, Way, quoted};
use super::label::{self, Label, plain_lines};
use super::sketch::{Arrow, Bar, Sketch, Tip};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::front::expr::{Text, delay_at};
use crate::ir::Ir;
use crate::ir::view::{StateKind, VarRef};

/// So many are named in a remark.
const MOST_NAMED: usize = 6;

/// By state, or for the whole diagram: the states in it.
type Children = std::collections::HashMap<Option<usize>, Vec<usize>>;

/// An arrow that leaves a state.
#[derive(Clone)]
struct Out {
    place: Place,
    to: Tip,
    label: Label,
}

struct Reader {
    sketch: Sketch,
    has_data: bool,
    diagram: Diagram,
    /// By state, or for the whole diagram: its final state.
    ends: FxHashMap<Option<usize>, usize>,
    /// Names of states, for the remarks.
    passed: Vec<(Place, String)>,
    free: Vec<(Place, String)>,
    prose: Vec<(Place, String)>,
}

pub(super) fn of(sketch: Sketch, has_data: bool) -> Result<Diagram> {
    let mut reader = Reader {
        sketch,
        has_data,
        diagram: Diagram::default(),
        ends: FxHashMap::default(),
        passed: Vec::new(),
        free: Vec::new(),
        prose: Vec::new(),
    };
    (0..reader.sketch.nodes.len()).try_for_each(|state| reader.describe(state))?;
    let mut outs = reader.starts()?;
    reader.mark_finals(&mut outs);
    for out in outs.values().flatten() {
        reader.state_at(out.to, out.place)?;
    }
    let instant = reader.instant_states(&outs);
    let children = reader.children();
    for (&source, outs) in &outs {
        reader.leave(source, outs, instant.contains(&source), reader.can_finish(source, &children))?;
    }
    Ok(reader.finish())
}

fn is_else(guard: &str) -> bool {
    ["else", "otherwise"].iter().any(|word| guard.eq_ignore_ascii_case(word))
}

/// The nodes that some cycle leads to: what is left when those that nothing leads to are taken away, again and again.
fn fed_by_cycles(edges: &[(usize, usize)]) -> FxHashSet<usize> {
    let next = edges.iter().copied().into_group_map();
    let mut led_to = edges.iter().map(|&(_, to)| to).counts();
    let mut free = next.keys().copied().filter(|node| !led_to.contains_key(node)).collect_vec();
    while let Some(node) = free.pop() {
        for to in next.get(&node).into_iter().flatten() {
            led_to.entry(*to).and_modify(|count| *count -= 1);
            free.extend((led_to[to] == 0).then_some(to));
        }
    }
    led_to.into_iter().filter(|&(_, count)| count > 0).map(|(node, _)| node).collect()
}

impl Reader {
    fn state(&self, state: usize) -> &State {
        &self.sketch.nodes[state].state
    }

    fn children(&self) -> Children {
        (0..self.sketch.nodes.len())
            .filter(|&state| !self.sketch.nodes[state].is_start)
            .into_group_map_by(|&state| self.state(state).parent)
    }

    /// With no variables, only a guard about states can be judged.
    fn is_prose(&self, guard: &str) -> bool {
        if self.has_data || is_else(guard) || guard.starts_with("maybe(") || ["true", "false"].contains(&guard) {
            return false;
        }
        let mut ir = Ir::new();
        // A state's name alone is too often a word of prose.
        let parsed = guard
            .contains("In(")
            .then(|| Text { text: guard, place: &|_| Place::NONE, phrases: &[] }.condition(&mut ir));
        let is_about_states =
            |id| ir.node(id).descendants().all(|name: VarRef<'_>| self.sketch.nodes.contains_key(name.name()));
        !parsed.and_then(Result::ok).is_some_and(is_about_states)
    }

    /// Reads the lines inside a state. One that is no entry, exit or internal transition only explains it.
    fn describe(&mut self, state: usize) -> Result<()> {
        let node = &mut self.sketch.nodes[state];
        let caption = node.state.caption.clone().filter(|caption| {
            matches!(caption.as_str(), "H" | "H*") && *caption != node.state.name && !self.sketch.is_exact
        });
        let lines = caption
            .map(|caption| (node.state.place, caption))
            .into_iter()
            .chain(std::mem::take(&mut node.descriptions));
        for (place, text) in lines.collect_vec() {
            let node = &mut self.sketch.nodes[state];
            let (head, rest) = text.split_once(['/', ':']).unwrap_or((&text, ""));
            let word = head.to_lowercase().replace([' ', '_', '-', '(', ')'], "");
            match word.strip_prefix("on").unwrap_or(&word) {
                "entry" | "enter" if !rest.is_empty() => node.state.entry.extend(label::actions(rest, place)),
                "exit" if !rest.is_empty() => node.state.exit.extend(label::actions(rest, place)),
                "do" if self.has_data && rest.contains(['=', '←']) => {
                    return fail(place, "a `do` activity cannot change a variable");
                }
                "internal" if !rest.is_empty() => self.internal(state, &rest.replacen('/', " / ", 1), place)?,
                "do" => self.diagram.passed.push(place),
                "h" | "h*" if rest.is_empty() && node.state.parent.is_some() => {
                    node.mark(&word.replace('h', "history"))
                }
                "wait" if text == "(wait)" => node.state.waits = true,
                "parallel" if text == "(parallel)" && self.sketch.is_exact => {
                    node.state.kind = Some(StateKind::Parallel);
                }
                "history" | "deephistory" | "final" if text.starts_with('(') => node.mark(&word),
                _ => self.internal(state, &text, place)?,
            }
        }
        Ok(())
    }

    fn internal(&mut self, source: usize, text: &str, place: Place) -> Result<()> {
        let label = Label::new(text, place);
        let is_event =
            |event: &String| !event.contains([' ', ':']) || text.starts_with('"') || delay_at(event).is_some();
        let is_marked = text.contains(" /") || text.contains("]/") || text.ends_with(')') || text.ends_with("/defer");
        if !(is_marked && text.contains('/') && !label.events.is_empty() && label.events.iter().all(is_event)) {
            let changes = [":=", "←", "++", "+="].iter().any(|sign| text.contains(sign));
            let error = Diagnostic::error(place, format!("it is not clear when `{text}` runs"));
            self.diagram.passed.push(place);
            return if changes && self.has_data {
                Err(error.hint("write `entry /`, `exit /` or `event /` before it").into())
            } else {
                Ok(())
            };
        }
        let is = |word: &str| matches!(&label.actions[..], [only] if only.text == word && only.is_statement.is_none());
        let (is_deferred, is_impossible) = (is("defer"), is("×"));
        let actions = if is_deferred || is_impossible { Vec::new() } else { label.actions.clone() };
        let transition = Transition { place, source, actions, is_deferred, is_impossible, ..Transition::default() };
        self.add(&label.events, label.guard.as_deref(), &transition);
        Ok(())
    }

    fn add(&mut self, events: &[String], guard: Option<&str>, like: &Transition) {
        let guard = guard.map(|guard| match quoted(guard).filter(|_| self.is_prose(guard)) {
            Some(name) => {
                self.prose.push((like.place, format!("[{guard}]")));
                format!("maybe({name})")
            }
            None => guard.to_owned(),
        });
        self.diagram.transitions.extend(events.iter().map(|event| Transition {
            event: event.clone(),
            guard: guard.clone(),
            ..like.clone()
        }));
    }

    /// Settles where each block begins, and gives the other arrows by their sources.
    fn starts(&mut self) -> Result<IndexMap<usize, Vec<Out>>> {
        let mut by_source = IndexMap::<Tip, Vec<Arrow>>::new();
        for arrow in std::mem::take(&mut self.sketch.arrows) {
            let start = if let Tip::State(state) = arrow.from {
                self.sketch.nodes[state].is_start.then(|| self.state(state).parent)
            } else {
                None
            };
            by_source.entry(start.map_or(arrow.from, Tip::Point)).or_default().push(arrow);
        }
        let mut outs = IndexMap::new();
        for (from, arrows) in by_source {
            let place = arrows[0].place;
            let is_choice = matches!(from, Tip::State(state) if self.state(state).kind == Some(StateKind::Choice));
            let read = if is_choice { Label::of_branch } else { Label::new };
            let out = |arrow: &Arrow| Out {
                place: arrow.place,
                to: arrow.to,
                label: read(&plain_lines(&arrow.label).join("\n"), arrow.place),
            };
            let all = arrows.iter().map(out).collect_vec();
            let is_history =
                |state: usize| matches!(self.state(state).kind, Some(StateKind::History | StateKind::DeepHistory));
            let (owner, to, label) = match (from, &all[..]) {
                (Tip::State(state), [only]) if is_history(state) => (Some(state), only.to, only.label.clone()),
                (Tip::State(state), _) if is_history(state) => {
                    return fail(arrows[1].place, "only one arrow can leave a history state");
                }
                (Tip::State(state), _) => {
                    outs.insert(state, all);
                    continue;
                }
                (Tip::Point(owner), [first, ..]) if all.iter().map(|out| out.to).all_equal() => {
                    (owner, first.to, first.label.clone())
                }
                (Tip::Point(owner), _) => {
                    let name = owner.map_or("(start)".to_owned(), |owner| format!("{}_start", self.state(owner).name));
                    let start = self.sketch.add(&name, owner, place)?;
                    outs.insert(start, all);
                    (owner, Tip::State(start), Label::default())
                }
            };
            let first = self.state_at(to, place)?;
            let way = Some(Way { place, targets: self.targets(first, &label), actions: label.actions });
            *owner.map_or(&mut self.diagram.start, |owner| &mut self.sketch.nodes[owner].state.by_default) = way;
        }
        Ok(outs)
    }

    /// Words in `(and ...)` that are no states are a remark.
    fn targets(&self, first: usize, label: &Label) -> Vec<usize> {
        [first]
            .into_iter()
            .chain(label.further.iter().filter_map(|name| self.sketch.nodes.get_index_of(name)))
            .collect()
    }

    fn state_at(&mut self, tip: Tip, place: Place) -> Result<usize> {
        let owner = match tip {
            Tip::State(state) if self.sketch.nodes[state].is_start => {
                return fail(place, "an arrow cannot lead to a start");
            }
            Tip::State(state) => return Ok(state),
            Tip::Point(owner) => owner,
        };
        if !self.ends.contains_key(&owner) {
            let name = owner.map_or("(end)".to_owned(), |owner| format!("{}_end", self.state(owner).name));
            let end = self.sketch.add(&name, owner, place)?;
            self.sketch.nodes[end].state.kind = Some(StateKind::Final);
            self.ends.insert(owner, end);
        }
        Ok(self.ends[&owner])
    }

    /// A simple state whose one arrow is a bare one to the `[*]` beside it is a final state.
    fn mark_finals(&mut self, outs: &mut IndexMap<usize, Vec<Out>>) {
        let children = self.children();
        outs.retain(|&state, outs| {
            let own = &mut self.sketch.nodes[state].state;
            let is_bare =
                |out: &Out| out.label.events.is_empty() && out.label.guard.is_none() && out.label.actions.is_empty();
            let is_final = matches!(&outs[..], [only] if only.to == Tip::Point(own.parent) && is_bare(only))
                && matches!(own.kind, None | Some(StateKind::Final))
                && !children.contains_key(&Some(state));
            own.kind = own.kind.or(is_final.then_some(StateKind::Final));
            !is_final
        });
    }

    /// The choices and simple states that are left at once. In a diagram with no events, or round a cycle,
    /// such arrows say what may happen.
    fn instant_states(&self, outs: &IndexMap<usize, Vec<Out>>) -> FxHashSet<usize> {
        let children = self.children();
        let has_events =
            outs.values().flatten().any(|out| !out.label.events.is_empty()) || !self.diagram.transitions.is_empty();
        let is_judged = |out: &Out| out.label.guard.as_deref().is_some_and(|guard| !self.is_prose(guard));
        let has_meaning = has_events || outs.values().flatten().any(is_judged);
        let with_inner_events: FxHashSet<usize> = self.diagram.transitions.iter().map(|it| it.source).collect();
        let mut next = FxHashMap::default();
        for (&state, outs) in outs.iter().filter(|(state, _)| !children.contains_key(&Some(**state))) {
            let unjudged = outs.iter().filter(|out| !is_judged(out) || !out.label.events.is_empty()).collect_vec();
            let is_bare = matches!(unjudged[..], [only] if only.label.events.is_empty() && only.label.guard.is_none());
            let is_choice = self.state(state).kind == Some(StateKind::Choice);
            if is_choice || (has_meaning && is_bare && !with_inner_events.contains(&state)) {
                // A cycle with a guard that can be judged is left to the checker.
                let is_free = unjudged.len() == outs.len();
                let targets = outs.iter().filter_map(|out| if let Tip::State(to) = out.to { Some(to) } else { None });
                next.insert(state, targets.filter(|_| is_free).collect_vec());
            }
        }
        let edges = next.iter().flat_map(|(&from, targets)| targets.iter().map(move |&to| (from, to))).collect_vec();
        let backwards = edges.iter().map(|&(from, to)| (to, from)).collect_vec();
        let after_cycles = fed_by_cycles(&edges);
        let before_cycles = fed_by_cycles(&backwards);
        next.into_keys().filter(|state| !(after_cycles.contains(state) && before_cycles.contains(state))).collect()
    }

    fn can_finish(&self, state: usize, children: &Children) -> bool {
        let inside = |state: usize| children.get(&Some(state)).map_or(&[][..], Vec::as_slice);
        // A region that is one state finishes with it.
        let region_can = |&region: &usize| {
            self.can_finish(region, children) || matches!(inside(region), &[only] if self.can_finish(only, children))
        };
        match self.state(state).kind {
            Some(StateKind::Parallel) => {
                inside(state).iter().filter(|&&it| self.sketch.nodes[it].is_region).all(region_can)
            }
            _ => inside(state).iter().any(|&child| self.state(child).kind == Some(StateKind::Final)),
        }
    }

    fn leave(&mut self, source: usize, outs: &[Out], is_instant: bool, can_finish: bool) -> Result<()> {
        let targets: Vec<usize> = outs.iter().map(|out| self.state_at(out.to, out.place)).try_collect()?;
        let name = self.state(source).name.clone();
        if self.sketch.nodes[source].bar == Bar::Fork {
            let actions: Vec<Action> = outs.iter().flat_map(|out| out.label.actions.clone()).collect();
            self.add(
                &[ALWAYS.to_owned()],
                None,
                &Transition { place: outs[0].place, source, actions, targets, ..Transition::default() },
            );
            return Ok(());
        }
        let unguarded = outs.iter().filter(|out| out.label.guard.is_none()).count();
        let has_prose = outs.iter().any(|out| out.label.guard.as_deref().is_some_and(|guard| self.is_prose(guard)));
        let was_choice = self.state(source).kind == Some(StateKind::Choice);
        // Nothing can judge prose, so on a cycle such a choice waits to be told.
        let is_choice = was_choice && is_instant;
        self.sketch.nodes[source].state.kind = self.state(source).kind.filter(|_| is_choice || !was_choice);
        for (Out { place, label, .. }, target) in outs.iter().zip(targets) {
            let mut guard = label.guard.as_deref();
            let is_told = guard.is_none_or(|guard| self.is_prose(guard) || (is_else(guard) && has_prose));
            let event = match guard {
                _ if !label.events.is_empty() => None,
                _ if can_finish => Some(DONE.to_owned()),
                None if is_choice || is_instant => {
                    self.passed.extend((!is_choice && outs.len() == 1).then(|| (*place, format!("`{name}`"))));
                    guard = (outs.len() > 1 && unguarded == 1).then_some("else");
                    Some(ALWAYS.to_owned())
                }
                _ if is_choice || !is_told => Some(ALWAYS.to_owned()),
                Some(_) => guard.take().map(str::to_owned),
                None => {
                    self.free.push((*place, format!("`{name}` → `{}`", self.state(target).name)));
                    Some(format!("to {}", self.state(target).name))
                }
            };
            let events = label.events.iter().cloned().chain(event).collect_vec();
            let like = Transition {
                place: *place,
                source,
                actions: label.actions.clone(),
                targets: self.targets(target, label),
                is_local: label.is_local,
                ..Transition::default()
            };
            self.add(&events, guard, &like);
        }
        Ok(())
    }

    fn remark(&mut self, found: &[(Place, String)], text: &str) {
        let names = found.iter().map(|(_, name)| name).unique().collect_vec();
        let listed = format!(
            "{}{}",
            names.iter().take(MOST_NAMED).join(", "),
            if names.len() > MOST_NAMED { ", ..." } else { "" }
        );
        self.diagram.assumptions.extend(found.first().map(|&(place, _)| (place, format!("{text}: {listed}"))));
    }

    /// The states that stay: no `<<start>>`, and no region that is only a frame round one state.
    fn kept(&mut self) -> Vec<usize> {
        let children = self.children();
        let mut dropped = FxHashSet::default();
        // A state that takes the place of its region takes its turn among the regions too.
        let mut turns = FxHashMap::default();
        for (owner, inner) in children.iter().filter_map(|(owner, inner)| Some(((*owner)?, inner))).sorted() {
            let [only] = inner[..] else { continue };
            let is_inside = |state: usize| self.sketch.outwards(state).contains(&only);
            let stays_inside = |it: &Transition| {
                it.targets.iter().any(|&to| {
                    (it.source == only && !it.is_local && is_inside(to)) || (to == only && is_inside(it.source))
                })
            };
            let begins_plainly =
                self.state(owner).by_default.as_ref().is_none_or(|way| way.actions.is_empty() && way.targets == [only]);
            let is_frame = self.sketch.nodes[owner].is_region
                && (self.sketch.is_exact || self.state(only).kind != Some(StateKind::Final))
                && begins_plainly;
            if is_frame && (self.sketch.is_exact || !self.diagram.transitions.iter().any(stays_inside)) {
                self.sketch.nodes[only].state.parent = self.state(owner).parent;
                dropped.insert(owner);
                turns.insert(only, owner);
            }
        }
        let kept = (0..self.sketch.nodes.len())
            .filter(|state| !dropped.contains(state) && !self.sketch.nodes[*state].is_start);
        kept.sorted_by_key(|state| *turns.get(state).unwrap_or(state)).collect()
    }

    fn finish(mut self) -> Diagram {
        let (passed, free, prose) = (self.passed.clone(), self.free.clone(), self.prose.clone());
        self.remark(&passed, "a state whose only arrow has no label is left at once");
        self.remark(&free, "these arrows have no label, and may be taken at any time, on the event `to STATE`");
        self.remark(&prose, "no variable is declared, so these guards may be true or false at any time");
        for state in (0..self.sketch.nodes.len()).filter(|_| self.sketch.is_exact).collect_vec() {
            let outer = self
                .state(state)
                .parent
                .filter(|&it| self.sketch.nodes[it].is_region)
                .and_then(|it| self.state(it).parent);
            let own = &mut self.sketch.nodes[state].state;
            own.name = own.caption.take().unwrap_or_else(|| own.name.clone());
            // The history of a parallel state has to be drawn in one of its regions.
            own.parent =
                outer.filter(|_| matches!(own.kind, Some(StateKind::History | StateKind::DeepHistory))).or(own.parent);
        }
        let children = self.children();
        let kept = self.kept();
        for (owner, inner) in children.into_iter().sorted() {
            let begins = owner.map_or(self.diagram.start.is_some(), |it| {
                self.state(it).by_default.is_some() || self.state(it).kind.is_some()
            });
            if !begins && inner.len() > 1 {
                let first = self.state(inner[0]);
                let warning = Diagnostic::warning(
                    first.place,
                    format!("no `[*]` says where to begin, so `{}` is taken", first.name),
                );
                self.diagram.warnings.push(warning);
            }
        }
        let numbers: FxHashMap<usize, usize> = kept.iter().copied().zip(0..).collect();
        let renumber = |states: &mut Vec<usize>| states.iter_mut().for_each(|state| *state = numbers[state]);
        let mut diagram = self.diagram;
        for &state in &kept {
            let mut state = std::mem::take(&mut self.sketch.nodes[state].state);
            state.parent = state.parent.and_then(|parent| numbers.get(&parent).copied());
            state.by_default.iter_mut().for_each(|way| renumber(&mut way.targets));
            diagram.states.push(state);
        }
        diagram.start.iter_mut().for_each(|way| renumber(&mut way.targets));
        diagram.transitions.retain(|transition| numbers.contains_key(&transition.source));
        diagram.transitions.sort_by_key(|transition| transition.place.line);
        for transition in &mut diagram.transitions {
            transition.source = numbers[&transition.source];
            renumber(&mut transition.targets);
        }
        diagram
    }
}
