//! Writes designs for the tests and the benchmark.

#![allow(dead_code)]

/// The next state and the number of the action in a cell of [`large_table`].
pub fn large_cell(states: usize, state: usize, event: usize) -> (usize, usize) {
    ((state * 7 + event * event + 1) % states, (state + event * 3) % 4)
}

/// A table with a transition in every cell.
pub fn large_table(states: usize, events: usize) -> String {
    full_table(states, events, large_cell)
}

/// Gives what [`large_cell`] does.
pub type CellOf = fn(usize, usize, usize) -> (usize, usize);

pub fn full_table(states: usize, events: usize, cell: CellOf) -> String {
    let header: String = (0..events).map(|event| format!("e{event}|")).collect();
    let mut text = format!("## Machine m\n|state \\ event|{header}\n|{}\n", "-|".repeat(events + 1));
    for state in 0..states {
        let cells: String = (0..events)
            .map(|event| cell(states, state, event))
            .map(|(next, action)| format!("A{action} → S{next}|"))
            .collect();
        text += &format!("|S{state}|{cells}\n");
    }
    text + "\n## Actions\n|name|pre|effect|\n|-|-|-|\n|A0|n < 4|n ← 0|\n|A1||n ← (n + 1) % 4|\n|A2||n ← (n + 3) % 4|\n|A3|||\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n"
}

/// Dining philosophers, of whom the last takes the right fork first, so that none is ever stuck.
/// All take the left fork first, so that all can be stuck.
pub fn greedy_philosophers(count: usize) -> String {
    let last = count - 1;
    philosophers(count).replace(&format!(" + self / {last}"), "").replace(&format!(" - self / {last}"), "")
}

/// The mended Blu-ray design with `count` applications, and with or without its formulas.
pub fn blu_ray(count: usize, has_formulas: bool) -> String {
    let text = include_str!("../../corpus/tables/bluray-mended.md").replace("app × 2", &format!("app × {count}"));
    if has_formulas { text } else { text.split("## Checks").next().unwrap().to_owned() }
}

pub fn philosophers(count: usize) -> String {
    let last = count - 1;
    let first = format!("fork[(self + self / {last}) % {count}]");
    let second = format!("fork[(self + 1 - self / {last}) % {count}]");
    format!(
        "## Machine philosopher × {count}\n|state \\ event|hungry|full|\n|-|-|-|\n\
        |Thinking|TakeFirst, TakeSecond → Eating|×|\n|Eating|×|DropSecond, DropFirst → Thinking|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|fork[{count}]|0..1|1|\n\n## Actions\n|name|effect|\n|-|-|\n\
        |TakeFirst|P({first})|\n|TakeSecond|P({second})|\n|DropSecond|V({second})|\n|DropFirst|V({first})|\n"
    )
}

/// A ring of states as a list, each transition with an event of its own.
pub fn long_list(transitions: usize) -> String {
    let rows: String = (0..transitions).map(|at| format!("|S{at}|e{at}|S{}|\n", (at + 1) % transitions)).collect();
    format!("## Machine m\n|state|event|next|\n|-|-|-|\n{rows}")
}

/// Two states, and variables that are ranges and lists by turns.
pub fn many_variables(count: usize) -> String {
    let row =
        |at: usize| if at.is_multiple_of(2) { format!("|v{at}|0..3|0|\n") } else { format!("|v{at}|a{at}, b|b|\n") };
    let rows: String = (0..count).map(row).collect();
    format!(
        "## Machine m\n|state \\ event|go|\n|-|-|\n|A|→ B|\n|B|→ A|\n\n## Variables\n|name|values|initial|\n|-|-|-|\n{rows}"
    )
}

/// A ring of states, with a `reach` check for each.
pub fn many_checks(count: usize) -> String {
    let rows: String = (0..count).map(|at| format!("|S{at}|→ S{}|\n", (at + 1) % count)).collect();
    let checks: String = (0..count).map(|at| format!("|gets to S{at}|reach S{at}|\n")).collect();
    format!("## Machine m\n|state \\ event|go|\n|-|-|\n{rows}\n## Checks\n|name|formula|\n|-|-|\n{checks}")
}
