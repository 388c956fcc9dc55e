//! The states and arrows of a diagram, with each state inside the one where the picture has it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::super::{DEEPEST, Drawing, Format, State, check_states};
use super::label::plain_lines;
use super::syntax::{End, Line};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::StateKind;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Bar {
    #[default]
    None,
    Fork,
    Join,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) state: State,
    pub(super) bar: Bar,
    /// A part between dividers, which has no name in the picture.
    pub(super) is_region: bool,
    /// `<<start>>`: arrows from it are those from `[*]`.
    pub(super) is_start: bool,
    pub(super) descriptions: Vec<(Place, String)>,
    /// How surely its parent is known.
    claim: Option<Claim>,
}

/// Why a state is taken to be in a block. A later variant outweighs an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Named,
    NamedInBlock,
    FirstOfAll,
    Declared,
    FirstInBlock,
}

/// A state or, with `Point`, the `[*]` of a state or of the whole diagram.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tip {
    Point(Option<usize>),
    State(usize),
}

#[derive(Clone)]
pub(super) struct Arrow {
    pub(super) place: Place,
    pub(super) from: Tip,
    pub(super) to: Tip,
    pub(super) label: String,
}

pub(super) struct Sketch {
    pub(super) is_exact: bool,
    pub(super) nodes: IndexMap<String, Node>,
    pub(super) arrows: Vec<Arrow>,
    format: Format,
}

impl Sketch {
    pub(super) fn new(lines: Vec<(Place, Line)>, drawing: &Drawing) -> Result<Self> {
        let place = drawing.place();
        let is_exact = drawing.is_exact();
        let mut sketch = Self { is_exact, nodes: IndexMap::new(), arrows: Vec::new(), format: drawing.format };
        let divided = divided_blocks(&lines)?;
        // The state of each open block, the region of it that is being read, and how many it has had.
        let mut open: Vec<(Option<usize>, Option<usize>, usize)> = vec![(None, None, 0)];
        if divided.contains(&None) {
            let whole = sketch.add("(all)", None, place)?;
            open[0] = (Some(whole), Some(sketch.region(whole, 1, place)?), 1);
        }
        let mut last = None;
        let mut notes = Vec::new();
        for (number, (place, line)) in lines.into_iter().enumerate() {
            let innermost = open.len() - 1;
            let (owner, scope, regions) = open[innermost];
            let declared = last.take();
            match line {
                Line::Arrow { from, to, label } => {
                    let is_first = from == End::Point;
                    let from = sketch.tip(from, scope, false, place)?;
                    let to = sketch.tip(to, scope, is_first, place)?;
                    sketch.arrows.push(Arrow { place, from, to, label });
                }
                Line::State { name, caption, stereotype } => {
                    let state = sketch.mention(
                        &name,
                        scope,
                        if scope.is_some() { Claim::Declared } else { Claim::Named },
                        place,
                    )?;
                    sketch.nodes[state].mark(stereotype.as_deref().unwrap_or_default());
                    let mut lines = caption.iter().flat_map(|caption| plain_lines(caption));
                    sketch.nodes[state].state.caption = lines.next().or(sketch.nodes[state].state.caption.take());
                    sketch.nodes[state].descriptions.extend(lines.map(|line| (place, line)));
                    last = Some(state);
                }
                Line::Description { name, text } => {
                    let state = sketch.mention(&name, scope, Claim::Named, place)?;
                    sketch.nodes[state].descriptions.extend(plain_lines(&text).into_iter().map(|line| (place, line)));
                }
                Line::Note { name, text } => {
                    let is_hook = |line: &String| {
                        ["entry", "exit"].iter().any(|it| {
                            line.to_lowercase().strip_prefix(it).is_some_and(|rest| rest.trim_start().starts_with('/'))
                        })
                    };
                    let lines = plain_lines(&text).into_iter().filter(|line| is_exact || is_hook(line));
                    notes.extend(lines.map(|line| (name.clone(), place, line)));
                }
                Line::Open => {
                    let Some(state) = declared else { return fail(place, "this `{` follows no `state`") };
                    let region = divided.contains(&Some(number)).then(|| sketch.region(state, 1, place)).transpose()?;
                    open.push((Some(state), region.or(Some(state)), 1));
                }
                Line::Close => drop(open.pop()),
                Line::Divider => {
                    let region = owner.map(|owner| sketch.region(owner, regions + 1, place)).transpose()?;
                    open[innermost] = (owner, region, regions + 1);
                }
            }
        }
        for (name, place, line) in notes {
            sketch.nodes.get_mut(&name).into_iter().for_each(|node| node.descriptions.push((place, line.clone())));
        }
        if sketch.nodes.is_empty() { fail(place, "this diagram has no state") } else { Ok(sketch) }
    }

    /// Adds a state that the picture does not name.
    pub(super) fn add(&mut self, name: &str, parent: Option<usize>, place: Place) -> Result<usize> {
        check_states(self.nodes.len(), place)?;
        let mut name = name.to_owned();
        while self.nodes.contains_key(&name) {
            name.push('\'');
        }
        let state = State { name: name.clone(), place, parent, ..State::default() };
        Ok(self.nodes.insert_full(name, Node { state, ..Node::default() }).0)
    }

    pub(super) fn region(&mut self, owner: usize, number: usize, place: Place) -> Result<usize> {
        self.nodes[owner].state.kind = Some(StateKind::Parallel);
        let region = self.add(&format!("{}_{number}", self.nodes[owner].state.name), Some(owner), place)?;
        self.nodes[region].is_region = true;
        Ok(region)
    }

    /// The state and those around it, innermost first.
    pub(super) fn outwards(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| self.nodes[state].state.parent)
    }

    fn mention(&mut self, name: &str, scope: Option<usize>, claim: Claim, place: Place) -> Result<usize> {
        // PlantUML writes `A.B` for the `B` in `A`.
        let dotted =
            name.rsplit_once('.').filter(|_| self.format == Format::PlantUml && !self.nodes.contains_key(name));
        let inner =
            dotted.and_then(|(outer, inner)| Some((self.nodes.get_index_of(outer.rsplit('.').next()?)?, inner)));
        let (name, scope, claim) = match inner {
            Some((_, inner)) if self.nodes.contains_key(inner) => (inner, scope, Claim::Named),
            Some((outer, inner)) => (inner, Some(outer), Claim::Declared),
            None => (name, scope, claim),
        };
        let state = self.nodes.get_index_of(name).map_or_else(|| self.add(name, None, place), Ok)?;
        let Node { claim: old, state: State { parent, .. }, .. } = self.nodes[state];
        let is_around = scope.is_some_and(|scope| self.outwards(scope).contains(&state));
        let is_deeper = parent.is_some_and(|parent| scope.is_some_and(|scope| self.outwards(parent).contains(&scope)));
        let goes_deeper =
            scope.is_some_and(|scope| parent.is_some_and(|parent| self.outwards(scope).skip(1).contains(&parent)));
        if claim == Claim::FirstInBlock && old == Some(claim) && !is_deeper && !goes_deeper && !is_around {
            let error =
                Diagnostic::error(place, format!("`{name}` is the first state of two blocks, and a name is one state"));
            return Err(error.hint("give each its own name, as in `state \"Idle\" as Idle2`").into());
        } else if (Some(claim) > old || (goes_deeper && claim >= Claim::Declared))
            && !is_around
            && !(is_deeper && old >= Some(Claim::Declared))
        {
            self.nodes[state].state.parent = scope;
            self.nodes[state].claim = Some(claim);
        }
        if self.outwards(state).nth(DEEPEST).is_some() {
            return fail(place, format!("states are nested past the limit of {DEEPEST}"));
        }
        Ok(state)
    }

    fn tip(&mut self, end: End, scope: Option<usize>, is_first: bool, place: Place) -> Result<Tip> {
        let claim = match (is_first, scope) {
            (true, Some(_)) => Claim::FirstInBlock,
            (true, None) if self.format == Format::Mermaid => Claim::FirstOfAll,
            // Mermaid draws a state in a block that names it, and PlantUML where it is first named.
            (false, Some(_)) if self.format == Format::Mermaid => Claim::NamedInBlock,
            _ => Claim::Named,
        };
        Ok(match end {
            End::Point => Tip::Point(scope),
            End::State(name) => Tip::State(self.mention(&name, scope, claim, place)?),
            End::History { of, is_deep } => {
                let named = of.map(|name| self.mention(&name, scope, Claim::Named, place)).transpose()?;
                let Some(owner) = named.or(scope) else {
                    return fail(place, "`[H]` stands in no state; name one, as in `On[H]`");
                };
                let name =
                    format!("{}_{}", self.nodes[owner].state.name, if is_deep { "deep_history" } else { "history" });
                let history = self.mention(&name, Some(owner), Claim::Declared, place)?;
                self.nodes[history].state.kind =
                    Some(if is_deep { StateKind::DeepHistory } else { StateKind::History });
                Tip::State(history)
            }
        })
    }
}

impl Node {
    /// Takes in a stereotype. Any but these only changes the picture.
    pub(super) fn mark(&mut self, stereotype: &str) {
        match stereotype {
            "fork" => self.bar = Bar::Fork,
            "join" => self.bar = Bar::Join,
            "start" => self.is_start = true,
            "end" | "final" => self.state.kind = Some(StateKind::Final),
            "history" => self.state.kind = Some(StateKind::History),
            "history*" | "deep history" | "deephistory" => self.state.kind = Some(StateKind::DeepHistory),
            "choice" | "junction" | "entrypoint" | "exitpoint" | "inputpin" | "outputpin" | "expansioninput"
            | "expansionoutput" => self.state.kind = Some(StateKind::Choice),
            _ => {}
        }
    }
}

/// The positions of the `{` whose blocks have dividers; `None` stands for the whole diagram.
fn divided_blocks(lines: &[(Place, Line)]) -> Result<rustc_hash::FxHashSet<Option<usize>>> {
    let mut open = Vec::new();
    let mut divided = rustc_hash::FxHashSet::default();
    for (number, (place, line)) in lines.iter().enumerate() {
        match line {
            Line::Open => open.push(number),
            Line::Close if open.pop().is_none() => return fail(*place, "this closes no block"),
            Line::Divider => drop(divided.insert(open.last().copied())),
            _ => {}
        }
    }
    open.last().map_or(Ok(divided), |&number| fail(lines[number].0, "this block is never closed"))
}
