//! Makes random designs that reductions apply to: machines with data of their own, like instances, and few formulas.

use fastrand::Rng;

struct Maker {
    rng: Rng,
    /// The number of instances of each machine.
    counts: Vec<usize>,
    /// Out of 12: how often a machine touches what is not its own.
    coupling: u8,
    is_faulty: bool,
    /// Whether anything may tell the instances apart.
    is_lopsided: bool,
    /// The machines and events that are sent.
    messages: Vec<(usize, usize)>,
}

const STATES: usize = 3;
const EVENTS: usize = 3;
const ACTIONS: usize = 4;

impl Maker {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn instance(&mut self, machine: usize, index: usize) -> String {
        if self.counts[machine] > 1 { format!("m{machine}[{index}]") } else { format!("m{machine}") }
    }

    /// A condition on a state that names no instance apart from the others, unless the design is lopsided.
    fn global(&mut self) -> String {
        let machine = self.rng.usize(..self.counts.len());
        let state = self.rng.usize(..STATES);
        let value = self.rng.u8(..3);
        let is_state = self.rng.bool();
        let named = if self.is_lopsided { 1 } else { self.counts[machine] };
        let atom = |maker: &mut Self, index: usize| match is_state {
            true => format!("{} = S{state}", maker.instance(machine, index)),
            false => format!("own{machine}[{index}] = {value}"),
        };
        match self.rng.u8(..4) {
            0 => self.pick(&["shared = 0", "shared > 0", "shared = 2", "lock = 0", "owner = 9", "owner != 9"]),
            kind => {
                let atoms: Vec<String> = (0..named).map(|index| atom(self, index)).collect();
                format!("({})", atoms.join(if kind == 1 { " or " } else { " and " }))
            }
        }
    }

    fn condition(&mut self, machine: usize) -> String {
        if self.rng.u8(..12) >= self.coupling {
            return format!("own{machine}[self] {} {}", self.pick(&["=", "!=", "<", ">="]), self.rng.u8(..3));
        }
        match self.rng.u8(..6) {
            0 if machine == 0 => self.pick(&["owner = self", "owner != self", "mark[self] = self"]),
            1 if self.is_lopsided => self.pick(&["self = 1", "owner < 1", "own0[shared % 2] = 1"]),
            2 if !self.messages.is_empty() => {
                let (target, event) = self.messages[self.rng.usize(..self.messages.len())];
                format!("{}?e{target}_{event}", self.instance(target, 0))
            }
            _ => self.global(),
        }
    }

    fn effect(&mut self, machine: usize) -> String {
        let own = format!("own{machine}[self]");
        let target = self.rng.usize(..self.counts.len());
        if self.rng.u8(..4) == 0 && (self.counts[target] == 1 || self.is_lopsided) {
            let event = self.rng.usize(1..EVENTS);
            self.messages.push((target, event));
            return format!("send {}.e{target}_{event}", self.instance(target, 0));
        }
        if self.rng.u8(..12) >= self.coupling {
            return match self.rng.u8(..6) {
                0 if self.is_faulty => format!("{own} := {own} + 1"),
                0 | 1 => format!("{own} := ({own} + 1) % 3"),
                2 => format!("{own} := max({own} - 1, 0)"),
                3 => format!("{own} := min({own} + 1, 2)"),
                _ => format!("{own} := {}", self.rng.u8(..3)),
            };
        }
        match self.rng.u8(..9) {
            0 => "P(lock)".to_owned(),
            1 => "lock := 1".to_owned(),
            2 | 3 if machine == 0 => self.pick(&["owner := self", "owner := 9", "mark[self] := owner"]),
            4 => format!("shared := {own}"),
            5 => format!("{own} := shared"),
            6 if self.counts[target] == 1 => format!("m{target} := S{}", self.rng.usize(..STATES)),
            7 if self.is_faulty && machine > 0 => "reply e0_2".to_owned(),
            _ => "shared := (shared + 1) % 3".to_owned(),
        }
    }

    fn line(&mut self, machine: usize) -> String {
        let count = [0, 0, 1, 1, 2][self.rng.usize(..5)];
        let actions: Vec<String> = (0..count).map(|_| format!("A{machine}_{}", self.rng.usize(..ACTIONS))).collect();
        format!("{} → S{}", actions.join(", "), self.rng.usize(..STATES))
    }

    fn cell(&mut self, machine: usize) -> String {
        match self.rng.u8(..12) {
            0..5 => "/".to_owned(),
            5 if self.is_faulty && self.rng.u8(..4) == 0 => "×".to_owned(),
            5 | 6 => format!("[{}] {}<br>[else] {}", self.condition(machine), self.line(machine), self.line(machine)),
            7 => {
                let lines = [(); 2].map(|()| format!("[{}] {}", self.condition(machine), self.line(machine)));
                lines.join("<br>")
            }
            _ => self.line(machine),
        }
    }

    fn sometimes(&mut self, one_in: u8, make: impl FnOnce(&mut Self) -> String) -> String {
        if self.rng.u8(..one_in) == 0 { make(self) } else { String::new() }
    }

    fn checks(&mut self) -> Vec<String> {
        let last = self.counts[0];
        match self.rng.u8(..12) {
            0 | 1 => vec![format!("never {} and {}", self.global(), self.global())],
            2 => vec![format!("reach {} and {}", self.global(), self.global())],
            3 => (0..last).map(|index| format!("reach own0[{index}] = 2 and shared = 0")).collect(),
            4 => (0..last).map(|index| format!("never owner = {index} and mark[{index}] != 9")).collect(),
            5 => vec![format!("[] ({} -> {})", self.global(), self.global())],
            6 => vec![format!("can always get back to {}", self.global())],
            7 => vec![format!("reach {} from {}", self.global(), self.global())],
            8 if self.rng.bool() => vec![format!("{} leads to {}", self.global(), self.global())],
            _ => Vec::new(),
        }
    }
}

pub fn design(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let shapes: [&[usize]; 8] = [&[2], &[3], &[1, 1], &[2, 1], &[2, 1], &[1, 1, 1], &[3, 1], &[2, 2]];
    let mut maker = Maker {
        counts: shapes[rng.usize(..shapes.len())].to_vec(),
        coupling: rng.u8(..7),
        is_faulty: rng.u8(..4) == 0,
        is_lopsided: rng.u8(..5) == 0,
        messages: Vec::new(),
        rng,
    };
    let mut variables = "|shared|0..2|0|\n|lock|0..1|1|\n|owner|0..9|9|\n|mark[3]|0..9|9|\n".to_owned();
    let [mut actions, mut events, mut text] = [(); 3].map(|()| String::new());
    for machine in 0..maker.counts.len() {
        variables += &format!("|own{machine}[3]|0..{}|0|\n", if maker.is_faulty { 2 } else { 200 });
        for action in 0..ACTIONS {
            let claim =
                if maker.is_faulty { maker.sometimes(6, |maker| maker.condition(machine)) } else { String::new() };
            actions += &format!("|A{machine}_{action}|{claim}|{}|\n", maker.effect(machine));
        }
        for event in 0..EVENTS {
            let condition = maker.sometimes(3, |maker| maker.condition(machine));
            events +=
                &format!("|e{machine}_{event}|{condition}|{}|\n", maker.sometimes(3, |maker| maker.effect(machine)));
        }
    }
    for (machine, count) in maker.counts.clone().into_iter().enumerate() {
        let instances = if count > 1 { format!(" × {count}") } else { String::new() };
        text += &format!(
            "## Machine m{machine}{instances}, inbox {}\n|state \\ event|e{machine}_0|e{machine}_1|e{machine}_2|\n|-|-|-|-|\n",
            maker.rng.u8(1..3)
        );
        for state in 0..STATES {
            let mark = maker.sometimes(5, |_| " (wait)".to_owned());
            text += &format!("|S{state}{mark}|{}|\n", [(); EVENTS].map(|()| maker.cell(machine)).join("|"));
        }
        if maker.is_faulty && maker.rng.bool() {
            let cell = maker.pick(&["0, 1", "< 2", "0..2"]);
            let variable = maker.pick(&["shared", &format!("own{machine}[self]")]);
            text += &format!("\n## Properties of m{machine}\n||S1|S2|\n|-|-|-|\n|{variable}|0..2|{cell}|\n");
        }
        text += "\n";
    }
    text += &format!("## Variables\n|name|values|initial|\n|-|-|-|\n{variables}\n");
    text += &format!(
        "## Actions\n|name|pre|effect|\n|-|-|-|\n{actions}\n## Events\n|name|condition|effect|\n|-|-|-|\n{events}"
    );
    let checks = [maker.checks(), maker.checks()].concat();
    if !checks.is_empty() {
        let rows: String = checks.iter().enumerate().map(|(number, check)| format!("|c{number}|{check}|\n")).collect();
        text += &format!("\n## Checks\n|name|formula|\n|-|-|\n{rows}");
    }
    text
}
