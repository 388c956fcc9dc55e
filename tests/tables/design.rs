//! Writes designs for the tests and the benchmark.

#![allow(dead_code)]

/// The next state and the number of the action in a cell of [`large_table`].
pub fn large_cell(states: usize, state: usize, event: usize) -> (usize, usize) {
    ((state * 7 + event * event + 1) % states, (state + event * 3) % 4)
}

/// A table with a transition in every cell.
pub fn large_table(states: usize, events: usize) -> String {
    let header: String = (0..events).map(|event| format!("e{event}|")).collect();
    let mut text = format!("## Machine m\n|state \\ event|{header}\n|{}\n", "-|".repeat(events + 1));
    for state in 0..states {
        let cells: String = (0..events)
            .map(|event| large_cell(states, state, event))
            .map(|(next, action)| format!("A{action} → S{next}|"))
            .collect();
        text += &format!("|S{state}|{cells}\n");
    }
    text + "\n## Actions\n|name|pre|effect|\n|-|-|-|\n|A0|n < 4|n ← 0|\n|A1||n ← (n + 1) % 4|\n|A2||n ← (n + 3) % 4|\n|A3|||\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n"
}

/// Philosophers who each take the left fork first.
pub fn philosophers(count: usize) -> String {
    let text = include_str!("../../corpus/tables/philosophers.md");
    text[..text.find("## Properties").unwrap()].replace('4', &count.to_string())
}
