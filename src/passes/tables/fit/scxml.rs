//! `fit-scxml`: one machine, whose cells take their first line that holds, and whose expressions are resolved.

use itertools::Itertools;

use super::super::chart::Purpose;
use super::super::chart::tree::Kind;
use super::super::design::Design;
use super::super::expr::Scope;
use super::super::outcomes::{Lines, is_plain};
use super::script::Writer;
use super::{cannot_hold, names, the_design};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::ir::view::{self, CellKind, EffectStmt, Element, StateKind, View};
use crate::ir::{Attr, Ir, NodeId, Tag};
use crate::model::{Domain, Expr, Role};

const SCXML: &str = "SCXML";

/// What is done to a node of the design, with nodes of the writer's tree.
enum Edit {
    Replace(NodeId),
    Append(NodeId),
    /// All its children are replaced.
    Fill(Vec<NodeId>),
}

/// Gives the warnings about what is lost.
pub(crate) fn scxml(ir: &mut Ir) -> Result<Vec<Diagnostic>> {
    let unit = the_design(ir)?;
    refuse(unit)?;
    let mut warnings = losses(unit);
    let id = unit.node_id();
    warnings.extend(names::settle(ir, id));
    let (design, _) = super::super::resolve(the_design(ir)?, Purpose::Check)?;
    let mut writer = Writer::new(&design);
    let mut errors = Errors::default();
    let mut edits = Vec::new();
    for cell in design.machines[0].table.cells().filter(|cell| cell.kind() == CellKind::Lines && !is_plain(*cell)) {
        let lines = errors.take(lines_in_order(&design, cell, &mut writer, &mut warnings));
        edits.extend(lines.map(|lines| (cell.node_id(), Edit::Fill(lines))));
    }
    for statement in design.actions.all.iter().flat_map(|action| action.effect().node().descendants()) {
        let (old, new) = match statement {
            EffectStmt::AssignmentExpr(assignment) => (assignment.value(), writer.value(assignment)),
            EffectStmt::When(when) => (when.condition(), writer.condition(when.condition(), true)),
            _ => continue,
        };
        edits.extend(errors.take(new).map(|new| (old.node_id(), Edit::Replace(new))));
    }
    edits.extend(declarations(&design, &mut writer)?);
    edits.extend(defaults_of_histories(&design, &mut writer.ir));
    let machine = design.machines[0].table.node_id();
    let made = errors.or(writer.ir)?;
    for (node, edit) in edits {
        match edit {
            Edit::Replace(new) => {
                let new = ir.import(made.node(new));
                ir.replace(node, new);
            }
            Edit::Append(new) => {
                let new = ir.import(made.node(new));
                ir.append(node, new);
            }
            Edit::Fill(children) => {
                ir.node(node).children().map(|old| old.id()).collect_vec().into_iter().for_each(|old| ir.detach(old));
                for new in children {
                    let new = ir.import(made.node(new));
                    ir.append(node, new);
                }
            }
        }
    }
    ir.set(machine, Attr::Ordered, "true");
    Ok(warnings)
}

fn refuse(unit: view::Tables<'_>) -> Result<()> {
    let machines = unit.node().views::<view::Machine<'_>>().collect_vec();
    let is_final =
        |name: &str| machines[0].all_states().any(|it| it.name() == name && it.kind() == Some(StateKind::Final));
    let has_finals = machines.iter().flat_map(|it| it.all_states()).any(|state| state.kind() == Some(StateKind::Final));
    let unheld = |element: Element<'_>| match element {
        Element::Machine(it) if it.instances().is_some() || it.node_id() != machines[0].node_id() => {
            Some("several machines or instances")
        }
        Element::Machine(it) if it.by_default().is_some_and(|way| way.action_refs().next().is_some()) => {
            Some("actions before the first state")
        }
        Element::Declaration(row) if row.size().is_some() => Some("arrays"),
        Element::Post(_) | Element::Reply(_) | Element::InboxTest(_) => Some("inboxes"),
        Element::Acquire(_) | Element::Release(_) => Some("semaphores"),
        Element::EffectCall(_) => Some("this statement"),
        Element::Parameter(_) => Some("events with data"),
        Element::Cell(cell) if cell.kind() == CellKind::Deferred => Some("deferred events"),
        Element::Cell(cell) if has_finals && cell.kind() == CellKind::Lines && is_final(cell.state()) => {
            Some("a final state that takes an event")
        }
        Element::Send(call) if call.message() == "maybe" => Some("a guard in prose"),
        _ => None,
    };
    let found = unit
        .node()
        .subtree()
        .filter_map(|node| Some((unheld(node.element())?, node.place())))
        .unique_by(|(what, _)| *what);
    Errors(
        found
            .filter_map(|(what, place)| cannot_hold::<()>(SCXML, what, place).err())
            .flat_map(|errors| errors.0)
            .collect(),
    )
    .or(())
}

fn losses(unit: view::Tables<'_>) -> Vec<Diagnostic> {
    let lost = |element: Element<'_>| match element {
        Element::Cell(cell) if cell.kind() == CellKind::Impossible => Some("`×`: there the event is ignored"),
        Element::CellLine(line) if line.impossible() => Some("`×`: there the event is ignored"),
        Element::Machine(it) if it.unlisted() == Some(view::MachineUnlisted::Impossible) => {
            Some("`×`: there the event is ignored")
        }
        Element::Action(it) if it.precondition().or(it.postcondition()).is_some() => {
            Some("preconditions and postconditions: they are left out")
        }
        Element::State(state) if state.wait() => Some("`(wait)`: it is left out"),
        Element::State(state) if state.kind() == Some(StateKind::Choice) => {
            Some("a choice: it is a state, which may stay if no guard holds")
        }
        Element::EventRule(rule) if rule.guard().is_some() || rule.effect().statements().next().is_some() => {
            Some("the conditions and effects of events: they stand in a comment, which only pipeline reads")
        }
        _ => None,
    };
    let found = unit
        .node()
        .subtree()
        .filter_map(|node| Some((lost(node.element())?, node.place())))
        .unique_by(|(what, _)| *what);
    found.map(|(what, place)| Diagnostic::warning(place, format!("{SCXML} cannot hold {what}"))).collect()
}

fn lines_in_order(
    design: &Design<'_>,
    cell: view::Cell<'_>,
    writer: &mut Writer<'_, '_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<NodeId>> {
    let place = cell.place();
    let scope = Scope::new(design, Some(0));
    let mut cases = Vec::new();
    if design.machines[0].table.ordered() {
        for line in cell.lines().sorted_by_key(|line| line.otherwise()) {
            cases.push((line.guard().map_or(Ok(Expr::TRUE), |guard| scope.test(guard.expr()))?, vec![line]));
        }
    } else {
        let lines = Lines::new(scope, cell)?;
        if lines.may_overlap(|line| line.next().is_some()) {
            let text =
                format!("{SCXML} cannot hold a choice of next states: if several guards hold here, it takes the first");
            warnings.push(Diagnostic::warning(place, text));
        }
        let acting = lines.outcomes(&design.model)?.into_iter().filter(|outcome| !outcome.lines.is_empty());
        cases.extend(acting.map(|outcome| (outcome.condition, outcome.lines)));
        cases.push((lines.some_idle_line_holds(), Vec::new()));
    }
    let line = |(condition, lines): (Expr, Vec<view::CellLine<'_>>)| {
        let test = (condition != Expr::TRUE).then(|| writer.expr(&condition, false, place)).transpose()?;
        let ir = &mut writer.ir;
        let mut children = Vec::from_iter(test.map(|test| ir.add(Tag::Guard, place, &[], [test])));
        children.extend(lines.iter().flat_map(|line| line.action_refs()).map(|action| ir.import(action.node())));
        children.extend(lines.iter().flat_map(|line| line.further()).map(|next| ir.import(next.node())));
        let attrs = lines
            .iter()
            .flat_map(|line| line.node().attrs())
            .filter(|(attr, _)| matches!(attr, Attr::Next | Attr::Local));
        Ok(ir.add(Tag::CellLine, lines.first().map_or(place, |line| line.place()), &attrs.collect_vec(), children))
    };
    let lines: Vec<NodeId> =
        cases.into_iter().filter(|(condition, _)| *condition != Expr::FALSE).map(line).collect::<Result<_>>()?;
    if !lines.is_empty() {
        return Ok(lines);
    }
    let never = writer.expr(&Expr::FALSE, false, place)?;
    let guard = writer.ir.add(Tag::Guard, place, &[], [never]);
    Ok(vec![writer.ir.add(Tag::CellLine, place, &[], [guard])])
}

/// Gives each variable a row, with its initial value written out.
fn declarations(design: &Design<'_>, writer: &mut Writer<'_, '_>) -> Result<Vec<(NodeId, Edit)>> {
    let model = &design.model;
    let is_data = |&(id, variable): &(usize, &crate::model::Variable)| {
        variable.role == Role::Data && design.instances[0].parts.regions.iter().all(|region| region.0 != id)
    };
    let rows = design.unit.node().views::<view::Declaration<'_>>().into_group_map_by(|row| row.name());
    let mut edits = Vec::new();
    for (_, variable) in model.variables.iter().enumerate().filter(is_data) {
        let place: Place = variable.place;
        let value = writer.expr(&Expr::of(variable.domain, variable.initial[0]), false, place)?;
        let ir = &mut writer.ir;
        let initial = ir.add(Tag::Initial, place, &[], [value]);
        edits.push(match rows.get(variable.name.as_str()).map(|rows| rows[0]) {
            Some(row) => row
                .initial()
                .map_or((row.node_id(), Edit::Append(initial)), |old| (old.node_id(), Edit::Replace(initial))),
            None => {
                let (low, high) = model.bounds(variable.domain);
                let row = ir.add(Tag::Declaration, place, &[(Attr::Name, &variable.name)], []);
                if let Domain::Range(..) = variable.domain {
                    [(Attr::Low, low), (Attr::High, high)]
                        .iter()
                        .for_each(|(attr, it)| ir.set(row, *attr, &it.to_string()));
                } else {
                    (low..=high).for_each(|it| {
                        _ = ir.add_child(
                            row,
                            Tag::Enumerator,
                            place,
                            &[(Attr::Name, &model.spell(variable.domain, it))],
                        )
                    });
                }
                ir.append(row, initial);
                (design.unit.node_id(), Edit::Append(row))
            }
        });
    }
    Ok(edits)
}

/// In SCXML, a history state must say where it first leads.
fn defaults_of_histories(design: &Design<'_>, ir: &mut Ir) -> Vec<(NodeId, Edit)> {
    let machine = &design.machines[0];
    let tree = &machine.tree;
    let lacking = machine
        .states
        .all
        .iter()
        .enumerate()
        .filter(|(it, row)| tree[*it].kind.is_history() && row.by_default().is_none());
    let edit = |(history, row): (usize, &view::State<'_>)| {
        let parent = &tree[tree[history].parent.unwrap_or(history)];
        let targets =
            if parent.kind == Kind::Parallel { parent.children.clone() } else { tree.first_of_history(history).0 };
        let nexts = targets
            .iter()
            .map(|&it| ir.add(Tag::NextState, row.place(), &[(Attr::Name, machine.states.name(it))], []))
            .collect_vec();
        (row.node_id(), Edit::Append(ir.add(Tag::ByDefault, row.place(), &[], nexts)))
    };
    lacking.map(edit).collect()
}
