//! Makes random designs, small enough for every engine.

use fastrand::Rng;

pub struct Maker {
    rng: Rng,
    /// The names and numbers of instances.
    machines: Vec<(String, usize)>,
    /// Whether claims that stop the search may be made. Without them, formulas get real verdicts.
    is_faulty: bool,
    messages: Vec<(usize, usize)>,
}

const STATES: usize = 3;
const EVENTS: usize = 3;
const ACTIONS: usize = 7;

impl Maker {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn instance(&mut self, machine: usize) -> String {
        let (name, count) = &self.machines[machine];
        if *count > 1 { format!("{name}[{}]", self.rng.usize(..count)) } else { name.clone() }
    }

    fn atom(&mut self) -> String {
        let machine = self.rng.usize(..self.machines.len());
        match self.rng.u8(..9) {
            0 | 1 => format!("{} = S{}", self.instance(machine), self.rng.usize(..STATES)),
            2 => format!("colour {} {}", self.pick(&["=", "!="]), self.pick(&["red", "green", "blue"])),
            3 => format!("bit[{}] = 1", self.pick(&["0", "1", "lock"])),
            4 if self.is_faulty => self.pick(&["2 / n > 0", "bit[n] = 0", "n = 0 or 3 % n = 1"]),
            4 => self.pick(&["n / 2 = 0", "(n - 1) % 2 = -1", "n * n > lock", "Low"]),
            5 if !self.messages.is_empty() => {
                let (machine, event) = self.messages[self.rng.usize(..self.messages.len())];
                format!("{}?e{event}", self.instance(machine))
            }
            _ => format!("n {} {}", self.pick(&["=", "<", ">=", "!="]), self.rng.i8(-1..3)),
        }
    }

    fn condition(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => format!("{} and ({})", self.atom(), self.atom()),
            1 => format!("not ({}) or {}", self.atom(), self.atom()),
            _ => self.atom(),
        }
    }

    fn formula(&mut self, is_ctl: bool, depth: u8) -> String {
        if depth == 0 {
            return format!("({})", self.atom());
        }
        let first = self.formula(is_ctl, depth - 1);
        let shallower = self.rng.u8(..depth);
        let second = self.formula(is_ctl, shallower);
        match (self.rng.u8(..8), is_ctl) {
            (0, _) if depth > 1 => format!("({first} {} {second})", self.pick(&["and", "or", "->", "<->"])),
            (1, _) if depth > 1 => format!("(not {first})"),
            (2, true) => format!("{}[{first} U {second}]", self.pick(&["A", "E"])),
            (2, false) => format!("({second} U {first})"),
            (3, true) => format!("(AG ({second} -> {} {first}))", self.pick(&["AF", "EF"])),
            (3, false) => format!("([] ({second} -> <> {first}))"),
            (_, true) => format!("({} {first})", self.pick(&["AG", "EF", "AF", "EG", "AX", "EX"])),
            (_, false) => format!("({} {first})", self.pick(&["[]", "<>", "[]", "<>", "[] <>", "<> []", "X"])),
        }
    }

    fn effect(&mut self, may_wait: bool) -> String {
        let machine = self.rng.usize(..self.machines.len());
        let first = match self.rng.u8(..8) {
            0 if may_wait => "P(lock)".to_owned(),
            1 | 2 if may_wait => {
                let event = self.rng.usize(1..EVENTS);
                self.messages.push((machine, event));
                format!("send {}.e{event}", self.instance(machine))
            }
            3 if may_wait && self.is_faulty => "reply e2".to_owned(),
            4 if self.is_faulty => self.pick(&["n ← n + 1", "n ← n - 1", "V(lock)", "bit[n] ← 1"]),
            4 => format!("{} ← S{}", self.instance(machine), self.rng.usize(..STATES)),
            _ => String::new(),
        };
        let choices = [
            "n ← (n + 2) % 3",
            "n ← 1 - n % 2",
            "lock ← 1",
            "colour ← green",
            "colour ← blue",
            "colour ← red",
            "bit[lock] ← 1 - bit[self % 2]",
            "n ← bit[0] - bit[1]",
        ];
        let second = self.pick(&choices);
        if first.is_empty() { second } else { format!("{first}; {second}") }
    }

    fn line(&mut self) -> String {
        let actions: Vec<String> = (0..self.rng.u8(..3)).map(|_| format!("A{}", self.rng.usize(..ACTIONS))).collect();
        let next = if actions.is_empty() || self.rng.u8(..4) > 0 {
            format!(" → S{}", self.rng.usize(..STATES))
        } else {
            String::new()
        };
        actions.join(", ") + &next
    }

    fn cell(&mut self) -> String {
        match self.rng.u8(..12) {
            0 | 1 => "/".to_owned(),
            2 if self.is_faulty => "×".to_owned(),
            3 | 4 => format!("[{}] {}<br>[else] {}", self.condition(), self.line(), self.line()),
            5 | 6 => format!("[{}] {}<br>[{}] {}", self.condition(), self.line(), self.condition(), self.line()),
            _ => self.line(),
        }
    }

    fn sometimes(&mut self, one_in: u8, make: fn(&mut Self) -> String) -> String {
        if self.rng.u8(..one_in) == 0 { make(self) } else { String::new() }
    }

    fn claim(&mut self) -> String {
        if self.is_faulty { self.sometimes(5, Self::condition) } else { String::new() }
    }
}

/// A design with one instance, or with several that send each other messages.
pub fn design(seed: u64, is_concurrent: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let shapes: &[&[usize]] = if is_concurrent { &[&[1, 1], &[2], &[1, 1], &[2, 1]] } else { &[&[1]] };
    let machines =
        shapes[rng.usize(..shapes.len())].iter().enumerate().map(|(at, &count)| (format!("m{at}"), count)).collect();
    let is_faulty = seed.is_multiple_of(if is_concurrent { 3 } else { 2 });
    let mut maker = Maker { rng, machines, is_faulty, messages: Vec::new() };

    let mut text = "## Variables\n|name|values|initial|\n|-|-|-|\n|n|-1..2|1|\n|lock|0..1|1|\n|colour|red, green, blue|red|\n|bit[2]|0..1|0, 1|\n".to_owned();
    text += "\n## Conditions\n|name|test|\n|-|-|\n|Low|n < 1|\n\n## Actions\n|name|pre|effect|post|\n|-|-|-|-|\n";
    for action in 0..ACTIONS {
        text += &format!("|A{action}|{}|{}|{}|\n", maker.claim(), maker.effect(true), maker.claim());
    }
    text += "\n## Events\n|name|condition|effect|\n|-|-|-|\n";
    for event in 0..EVENTS {
        let condition = maker.sometimes(3, Maker::condition);
        let effect = maker.sometimes(3, |maker| maker.effect(true));
        text += &format!("|e{event}|{condition}|{effect}|\n");
    }
    for (name, count) in maker.machines.clone() {
        let instances = if count > 1 { format!(" × {count}") } else { String::new() };
        text += &format!(
            "\n## Machine {name}{instances}, inbox {}\n|state \\ event|entry|e0|e1|e2|\n|-|-|-|-|-|\n",
            maker.rng.u8(1..3)
        );
        for state in 0..STATES {
            let mark = maker.sometimes(4, |_| " (wait)".to_owned());
            let entry = maker.sometimes(5, |maker| format!("A{}", maker.rng.usize(..ACTIONS)));
            text += &format!("|S{state}{mark}|{entry}|{}|{}|{}|\n", maker.cell(), maker.cell(), maker.cell());
        }
        if is_faulty {
            let cells: Vec<String> =
                (0..STATES).map(|_| maker.sometimes(3, |maker| maker.pick(&["> -1", "0, 1", "1", "< 2"]))).collect();
            text += &format!("\n## Properties of {name}\n||S0|S1|S2|\n|-|-|-|-|\n|n|{}|\n", cells.join("|"));
        }
    }
    text += &format!(
        "\n## Checks\n|name|formula|\n|-|-|\n|r0|reach {}|\n|r1|reach {} from {}|\n",
        maker.condition(),
        maker.condition(),
        maker.atom()
    );
    for check in 0..8 {
        let depth = maker.rng.u8(1..4);
        text += &format!("|f{check}|{}|\n", maker.formula(check % 2 == 0, depth));
    }
    text
}
