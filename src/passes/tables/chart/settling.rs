//! The claims that a machine settles after each event, and that time can go on. They are made only where the
//! transitions could feed each other, since they cost a search for cycles.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::super::design::{Design, Machine};
use super::Progress;
use super::handlers::targets_of;
use super::tree::Kind;
use crate::ir::view::{self, EffectStmt, EventTrigger, View};
use crate::model::{Assertion, Expr, Form, Temporal};

/// A line that a machine may take with no help from outside.
struct Inner<'a> {
    source: usize,
    /// The event that it needs raised, if any.
    needs: Option<usize>,
    needs_end: bool,
    /// Once taken, it cannot be again until its state is entered anew.
    leaves: bool,
    enters: Vec<usize>,
    actions: Vec<view::ActionRef<'a>>,
}

fn raises<'a>(design: &Design<'a>, machine: &Machine<'a>, actions: &[view::ActionRef<'a>]) -> Vec<usize> {
    let rows = actions.iter().filter_map(|action| design.actions.get(action.name()));
    let raised = rows.flat_map(|row| row.node().descendants::<view::Raise<'_>>());
    raised.filter_map(|raise| machine.events.names.find(raise.event())).collect()
}

fn inner<'a>(
    machine: &Machine<'a>,
    cell: view::Cell<'a>,
    line: view::CellLine<'a>,
    raised: &[usize],
) -> Option<Inner<'a>> {
    let tree = &machine.tree;
    let source = machine.states.names.find(cell.state())?;
    let event = machine.events.names.find(cell.event())?;
    let trigger = machine.events.all[event].trigger();
    if trigger == Some(EventTrigger::After) || (trigger.is_none() && !raised.contains(&event)) {
        return None;
    }
    let targets = targets_of(machine, line).ok()?;
    let domain = tree.domain(source, &targets, line.local());
    let reach = |state: usize| {
        let state = tree[state].parent.filter(|_| tree[state].kind.is_history()).unwrap_or(state);
        let outermost = if state == domain { state } else { tree.child_towards(domain, state) };
        tree.subtree(outermost).filter(move |&other| tree.can_be_together(other, state))
    };
    let enters = targets.iter().flat_map(|&target| reach(target)).collect_vec();
    let left = targets.first().into_iter().flat_map(|_| reach(source));
    let exits = left.filter_map(|state| machine.states.all.get(state)?.on_exit()).map(View::node);
    let entries = enters
        .iter()
        .filter_map(|&state| machine.states.all.get(state))
        .flat_map(|state| state.on_entry().map(View::node).into_iter().chain(state.by_default().map(View::node)));
    let histories = enters.iter().flat_map(|&state| &tree[state].histories).flat_map(|&it| &tree[it].default_actions);
    let actions =
        exits.chain(entries).flat_map(|node| node.views()).chain(line.action_refs()).chain(histories.copied());
    Some(Inner {
        source,
        needs: trigger.is_none().then_some(event),
        needs_end: trigger == Some(EventTrigger::Done),
        leaves: !targets.is_empty() && domain != source,
        actions: actions.collect(),
        enters,
    })
}

/// False only if no step of the machine can go on for ever: no line that it takes by itself can come round again.
pub(super) fn may_loop<'a>(design: &Design<'a>, machine: &Machine<'a>) -> bool {
    let raised = raises(design, machine, &machine.table.node().descendants().collect_vec());
    let by_effects = machine.rules.iter().flatten().flat_map(|rule| rule.node().descendants::<view::Raise<'_>>());
    let by_effects = by_effects.filter_map(|raise| machine.events.names.find(raise.event())).collect_vec();
    let raised = raised.into_iter().chain(by_effects.iter().copied()).unique().collect_vec();
    let lines = machine.table.cells().flat_map(|cell| cell.lines().map(move |line| (cell, line)));
    let mut left = lines.filter_map(|(cell, line)| inner(machine, cell, line, &raised)).collect_vec();
    loop {
        let entered: FxHashSet<usize> = left.iter().flat_map(|line| line.enters.iter().copied()).collect();
        let again: FxHashSet<usize> = left
            .iter()
            .flat_map(|line| raises(design, machine, &line.actions))
            .chain(by_effects.iter().copied())
            .collect();
        let ends = entered.iter().any(|&state| machine.tree[state].kind == Kind::Final);
        let count = left.len();
        left.retain(|line| {
            (!line.leaves || entered.contains(&line.source))
                && line.needs.is_none_or(|event| again.contains(&event))
                && (ends || !line.needs_end)
        });
        if left.len() == count {
            let raises_itself = |&event: &usize| {
                machine.rules[event].is_some_and(|rule| rule.node().descendants::<view::Raise<'_>>().next().is_some())
            };
            return count > 0 || by_effects.iter().any(raises_itself);
        }
    }
}

/// Whether messages could go round for ever with no timer and no event from outside between them.
fn may_chatter(design: &Design<'_>) -> bool {
    let sends = |number: usize, machine: &Machine<'_>, node: crate::ir::Node<'_>| {
        let rows = node.descendants().filter_map(|action: view::ActionRef<'_>| design.actions.get(action.name()));
        let statements = rows.flat_map(|row| row.node().descendants()).chain(node.descendants());
        let reached = |statement: EffectStmt<'_>| {
            let own = match statement {
                EffectStmt::StartTimer(start) if start.delay() == 0 => Some(start.event()),
                EffectStmt::Raise(raise) => Some(raise.event()),
                _ => None,
            };
            let own = own.and_then(|name| machine.events.names.find(name)).map(|event| (number, event));
            design.receivers(statement).unwrap_or_default().into_iter().chain(own)
        };
        statements.flat_map(reached).collect_vec()
    };
    // Each event, with the events that taking it may send.
    let mut edges = Vec::new();
    for (number, machine) in design.machines.iter().enumerate() {
        let is_inner = |cell: &view::Cell<'_>| {
            let trigger = machine.events.get(cell.event()).and_then(view::Event::trigger);
            matches!(trigger, Some(EventTrigger::Always | EventTrigger::Done))
        };
        let by_any = machine.table.cells().filter(is_inner).map(View::node).collect_vec();
        for cell in machine.table.cells().filter(|cell| cell.lines().next().is_some()) {
            let Some(event) = machine.events.names.find(cell.event()) else { continue };
            let is_simple = !machine.tree.is_nested() && by_any.is_empty();
            let nexts = cell.lines().filter_map(|line| machine.states.get(line.next()?)).collect_vec();
            let hooks = match is_simple {
                true => nexts.iter().filter_map(|state| state.on_entry()).map(View::node).collect_vec(),
                false => machine.states.all.iter().map(|state| state.node()).chain(by_any.iter().copied()).collect(),
            };
            let exit = machine.states.get(cell.state()).and_then(view::State::on_exit).map(View::node);
            let nodes = hooks.into_iter().chain(exit).chain([cell.node()]);
            edges.extend(nodes.flat_map(|node| sends(number, machine, node)).unique().map(|to| ((number, event), to)));
        }
        for (event, rule) in machine.rules.iter().enumerate().filter_map(|(event, rule)| Some((event, (*rule)?))) {
            edges.extend(sends(number, machine, rule.node()).into_iter().map(|to| ((number, event), to)));
        }
    }
    loop {
        let sent: FxHashSet<_> = edges.iter().map(|&(_, to)| to).collect();
        let count = edges.len();
        edges.retain(|(from, _)| sent.contains(from));
        if edges.len() == count {
            return count > 0;
        }
    }
}

pub(super) fn claims(
    design: &Design<'_>,
    progress: &[Progress],
    is_calm: &Expr,
    has_deadlines: bool,
) -> Vec<Assertion> {
    let again_and_again = |condition: Expr| match progress {
        [_] => (Form::Ltl, condition.temporal(Temporal::Eventually).temporal(Temporal::Always)),
        // Others can keep a machine busy for as long as they like.
        _ => (Form::Ctl, condition.temporal(Temporal::SomeEventually).temporal(Temporal::AllAlways)),
    };
    let mut claims = Vec::new();
    for (instance, own) in progress.iter().enumerate().filter(|(_, own)| own.may_loop) {
        let name = &design.instances[instance].name;
        let (form, formula) = again_and_again(own.is_unsettled.clone().and(own.is_urgent.clone()).negated());
        let place = design.machine_of(instance).table.place();
        claims.push(Assertion {
            message: Some(format!("{name} never settles: it goes on by itself for ever")),
            ..Assertion::new("unsettled", format!("{name} settles after each event"), place, form, formula)
        });
    }
    let has_time = has_deadlines || design.instances.iter().any(|instance| !instance.parts.timers.is_empty());
    if has_time && may_chatter(design) {
        let formula = is_calm.clone().temporal(Temporal::SomeEventually).temporal(Temporal::AllAlways);
        claims.push(Assertion {
            message: Some("the design never settles: messages go round for ever, and take no time".to_owned()),
            ..Assertion::new("unsettled", "time can always pass", design.unit.place(), Form::Ctl, formula)
        });
    }
    claims
}
