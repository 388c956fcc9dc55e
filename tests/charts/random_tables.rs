//! Makes random statecharts in tables, small enough for every engine.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::{checks, table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// Parents, regions, history, final states, choices and raised events.
    Nesting,
    /// `after`, named timers and limits of time.
    Time,
    /// Messages with data, variables of an instance, deferred events and faulty inboxes.
    Messages,
}

struct Maker {
    rng: Rng,
    feature: Feature,
}

/// The rows of a `States` table.
const NESTED: [&str; 11] =
    ["A||", "P||", "B|P|", "C|P|choice", "H|P|history", "Q|P|parallel", "R|Q|", "D|R|", "E|R|final", "F|Q|", "G|F|"];

impl Maker {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn state(&mut self) -> String {
        if self.feature == Feature::Nesting {
            self.pick(&["A", "P", "B", "Q", "D", "E", "G", "K"])
        } else {
            self.pick(&["A", "B", "D"])
        }
    }

    fn line(&mut self, has_value: bool) -> String {
        let action = match self.feature {
            _ if self.rng.bool() => self.pick(&["", "", "n := (n + 1) % 3", "Beep"]),
            Feature::Nesting => self.pick(&["raise r", "n := 0", "if In(G) then n := 1 else n := 2 end"]),
            Feature::Time => self.pick(&["start t 20 ms", "start t 50 ms", "stop t"]),
            Feature::Messages if has_value => self.pick(&["n := v", "own := v % 2", "send w.put(2 - v)"]),
            Feature::Messages => self.pick(&["send w.put(n)", "send w.put(own)", "own := 1 - own"]),
        };
        let next = match self.rng.u8(..8) {
            0 if !action.is_empty() => return action,
            1 | 2 if self.feature == Feature::Nesting => self.pick(&["H", "C", "E & K", "B (local)"]),
            _ => self.state(),
        };
        format!("{action} → {next}")
    }

    fn cell(&mut self, event: &str) -> String {
        let has_value = event.ends_with("(v)");
        let guard = self.pick(if has_value { &["v = 1", "v > n"] } else { &["n = 0", "n > 0", "n != 2"] });
        match self.rng.u8(..10) {
            0 if self.feature == Feature::Messages => "defer".to_owned(),
            _ if event.starts_with('(') && self.rng.u8(..4) > 0 => "/".to_owned(),
            0..4 => "/".to_owned(),
            4 => format!("[{guard}] {}<br>[else] {}", self.line(has_value), self.line(has_value)),
            5 => format!("[{guard}] {}<br>[n < 2] {}", self.line(has_value), self.line(has_value)),
            _ if event == "(always)" => format!("[{guard}] {}", self.line(false)),
            _ => self.line(has_value),
        }
    }

    fn machine(&mut self, title: &str, states: &[&str], events: &[&str]) -> String {
        let mut rows = vec![format!("state \\ event|entry|{}", events.join("|"))];
        for &state in states {
            let entry = match self.feature {
                Feature::Time if state == "A" => "start t 20 ms",
                Feature::Messages if state == "B" && title.contains('m') => "send w.put(1)",
                _ => ["", "", "n := (n + 1) % 3"][self.rng.usize(..3)],
            };
            let cell = |event: &&str| match (state, *event) {
                ("C", "(always)") => format!("[n = 0] {}<br>[else] → B", self.line(false)),
                ("C" | "E" | "K", _) => "/".to_owned(),
                _ => self.cell(event),
            };
            rows.push(format!("{state}|{entry}|{}", events.iter().map(cell).join("|")));
        }
        table(title, &rows.iter().map(String::as_str).collect_vec())
    }

    fn atom(&mut self) -> String {
        let machine = if self.feature == Feature::Messages { self.pick(&["m", "w"]) } else { "m".to_owned() };
        if self.rng.u8(..3) == 0 {
            format!("n = {}", self.rng.u8(..3))
        } else {
            format!("{machine} = {}", self.state())
        }
    }
}

/// A design, and words for `simulate`.
pub fn design(seed: u64, feature: Feature) -> (String, String) {
    let mut maker = Maker { rng: Rng::with_seed(seed), feature };
    let mut text = table("Variables", &["name|values|initial", "n|0..2|0"]);
    let flat = ["A", "B", "D"];
    match feature {
        Feature::Nesting => {
            let states = ["A", "P", "B", "C", "Q", "R", "D", "E", "G", "K"];
            text += &maker.machine("Machine m", &states, &["a", "b", "r", "(always)", "(done)"]);
            let nested = [&["state|parent|kind"], &NESTED[..], &["K|F|final"]].concat();
            text += &table("States", &nested).replace("history", &maker.pick(&["history", "deep history"]));
        }
        Feature::Time => text += &maker.machine("Machine m", &flat, &["a", "b", "t", "after 30 ms"]),
        Feature::Messages => {
            let faults =
                maker.pick(&["", ", lossy", ", repeats", ", reorders", ", fails when full", ", drops when full"]);
            text += &maker.machine("Machine m", &flat, &["a", "b"]);
            let title = format!("Machine w, inbox 2{faults}");
            text += &maker.machine(&title, &flat, &["put(v)"]);
            text += &["m", "w"]
                .map(|it| table(&format!("Variables of {it}"), &["name|values|initial", "own|0..1|0"]))
                .concat();
        }
    }
    let atoms = [0; 8].map(|_| maker.atom());
    let mut formulas = vec![
        format!("never {} and {}", atoms[0], atoms[1]),
        format!("reach {}", atoms[2]),
        format!("{} leads to {}", atoms[3], atoms[4]),
        format!("can always get back to {}", atoms[5]),
    ];
    if feature == Feature::Time {
        formulas.push(format!("{} leads to {} within {} ms", atoms[6], atoms[7], maker.rng.u8(..12) * 5));
        formulas.push(format!("at most {} ms in {}", maker.rng.u8(3..12) * 5, maker.state()));
    }
    let words = (0..20).map(|_| maker.pick(&["a", "b", "a", "b", "wait:10ms", "wait:35ms"])).join(" ");
    (text + &checks(&formulas.iter().map(String::as_str).collect_vec()), words)
}
