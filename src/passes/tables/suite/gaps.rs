//! Counts what the tests reach of the design, and says why they do not reach the rest.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::super::chart::cover::{Line, Meeting};
use super::super::program::Program;
use super::goals::{Goal, Goals};
use super::search::{End, Graph};
use crate::diagnostic::Place;
use crate::ir::view::CellKind;

pub(super) struct Gap {
    pub(super) text: String,
    pub(super) reason: String,
    pub(super) place: Place,
}

/// How many were reached, and how many there are.
#[derive(Default, Clone, Copy)]
struct Count(usize, usize);

impl Count {
    fn add(&mut self, is_reached: bool) {
        self.0 += usize::from(is_reached);
        self.1 += 1;
    }
}

pub(super) fn name(machine: Option<&str>, cell: &Meeting) -> String {
    let owner = machine.map_or(String::new(), |machine| format!("{machine}: "));
    format!("{owner}{} in {}", cell.event, cell.state)
}

/// The gaps, and the counts in words.
pub(super) fn of(program: &Program, goals: &Goals, graph: &Graph) -> (Vec<Gap>, String) {
    let is_reached = |goal: Goal| graph.witnesses[goal.index()].is_some();
    let all = goals.cells.values().sorted().map(|&(trigger, at)| {
        (
            program.triggers[trigger].machine.as_deref(),
            &program.triggers[trigger].meetings.cells[at],
            &goals.watches[trigger][at],
        )
    });
    let active = all.clone().filter(|(.., watch)| is_reached(watch.active));
    let entered: FxHashSet<(Option<&str>, &str)> = active.map(|(machine, cell, _)| (machine, &*cell.state)).collect();
    let limit = match graph.end {
        End::Nothing => String::new(),
        End::Inputs => ", with the values and times that were tried".to_owned(),
        End::States => format!(", in the {} states that were searched", graph.states.len() - 1),
        End::Restless => ", in the calls after which the design comes to rest".to_owned(),
    };
    let mut gaps = Vec::new();
    let [mut cells, mut lines, mut ways] = [Count::default(); 3];
    for (machine, cell, watch) in all {
        let name = name(machine, cell);
        let mut gap = |text: String, reason: &str, place: Place| {
            gaps.push(Gap { text, reason: format!("{reason}{limit}"), place })
        };
        let is_met = is_reached(watch.met);
        if cell.kind != CellKind::Impossible {
            cells.add(is_met);
        }
        if !is_met && cell.kind != CellKind::Impossible {
            let reason = match () {
                () if is_reached(watch.active) => "a state inside it always takes the event first".to_owned(),
                () if entered.contains(&(machine, &cell.state)) => {
                    format!("{} never comes while {} is active", cell.event, cell.state)
                }
                () => format!("no event ever finds {} active", cell.state),
            };
            gap(name.clone(), &reason, cell.place);
        }
        for (number, (line, &is_false)) in cell.lines.iter().zip(&watch.guards).enumerate() {
            let can_hold = is_reached(is_false.plus(1));
            let is_taken = line.mark.map_or(can_hold, |mark| is_reached(goals.lines[&mark]));
            let is_tested = line.guard.as_deref().is_some_and(|guard| guard != "else");
            lines.add(is_taken);
            [can_hold, is_reached(is_false)].into_iter().filter(|_| is_tested).for_each(|way| ways.add(way));
            let title = format!("{name}, {}", spell(line, number));
            if is_met && !is_taken {
                gap(
                    title.clone(),
                    if can_hold { "where it holds, the code takes another line" } else { "it never holds there" },
                    line.place,
                );
            }
            if is_met && is_tested && !is_reached(is_false) {
                let reason = if line.holds.is_some() { "it always holds there" } else { "the code takes it as true" };
                gap(format!("{title} false"), reason, line.place);
            }
        }
    }
    let counts =
        [(cells, "cells"), (lines, "lines"), (ways, "ways of guards")].into_iter().filter(|(count, _)| count.1 > 0);
    (gaps, counts.map(|(Count(reached, all), what)| format!("{reached} of {all} {what}")).join(", "))
}

fn spell(line: &Line, number: usize) -> String {
    line.guard.as_ref().map_or_else(|| format!("line {}", number + 1), |guard| format!("[{guard}]"))
}
