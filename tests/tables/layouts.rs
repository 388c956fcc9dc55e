//! Prints random machines in random layouts, with noise round them, and reads the same machine back.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use rust_xlsxwriter::Workbook;

use crate::common::{Folder, pipeline};

const STATES: [[&str; 7]; 2] = [
    ["Idle", "Warming Up", "Running", "Paused", "Fault", "Draining", "Locked"],
    ["待機中", "予熱", "運転中", "一時停止", "故障", "排水", "施錠"],
];
const EVENTS: [[&str; 7]; 2] = [
    ["start", "stop", "door open", "timeout", "reset", "next", "tick"],
    ["開始", "停止", "扉を開く", "時間切れ", "復帰", "満水", "周期"],
];
const ACTIONS: [&str; 4] = ["Beep", "Flash", "Vent", "Count"];

type Rows = Vec<Vec<String>>;

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Ignored,
    Impossible,
    To(usize, Option<&'static str>),
}

struct Machine {
    is_japanese: bool,
    states: Vec<&'static str>,
    events: Vec<&'static str>,
    /// By state and then by event.
    moves: Vec<Vec<Move>>,
}

fn some(rng: &mut Rng, names: [&'static str; 7]) -> Vec<&'static str> {
    let mut names = names.to_vec();
    rng.shuffle(&mut names);
    names.truncate(rng.usize(3..=7));
    names
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn texts(row: &[&str]) -> Vec<String> {
    row.iter().map(|text| text.to_string()).collect()
}

impl Machine {
    /// Each state leads to the next, and each event moves some state.
    fn new(rng: &mut Rng) -> Self {
        let is_japanese = rng.bool();
        let states = some(rng, STATES[usize::from(is_japanese)]);
        let events = some(rng, EVENTS[usize::from(is_japanese)]);
        let mut moves = vec![vec![Move::Ignored; events.len()]; states.len()];
        for cell in moves.iter_mut().flatten() {
            let to = Move::To(rng.usize(..states.len()), rng.bool().then(|| pick(rng, &ACTIONS)));
            *cell = pick(rng, &[Move::Ignored, Move::Ignored, Move::Impossible, to, to]);
        }
        for step in 0..states.len().max(events.len()) {
            moves[step % states.len()][step % events.len()] = Move::To((step + 1) % states.len(), None);
        }
        Self { is_japanese, states, events, moves }
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.states.len()).flat_map(|state| (0..self.events.len()).map(move |event| (state, event)))
    }

    /// Each cell as `--emit table` prints it.
    fn facts(&self) -> BTreeSet<[String; 3]> {
        let fact = |(state, event): (usize, usize)| {
            let cell = match self.moves[state][event] {
                Move::Ignored => "/".to_owned(),
                Move::Impossible => "×".to_owned(),
                Move::To(next, action) => format!("{} → {}", action.unwrap_or(""), self.states[next]).trim().to_owned(),
            };
            [self.states[state].to_owned(), self.events[event].to_owned(), cell]
        };
        self.pairs().map(fact).collect()
    }

    fn matrix(&self, rng: &mut Rng) -> Rows {
        let has_ids = rng.bool();
        let uses_ids = has_ids && rng.bool();
        let form = pick(rng, &["A → N", "A -> N", "→N\nA", "A / N", "N\nA"]);
        let ignored = pick(rng, &["/", "／", "-", "", "N/A", "（―）"]);
        let impossible = pick(rng, &["×", "X", "✕"]);
        let cell = |state: usize, event: usize| match self.moves[state][event] {
            Move::Ignored => ignored.to_owned(),
            Move::Impossible => impossible.to_owned(),
            Move::To(next, action) => {
                let name = if uses_ids { format!("S{}", next + 1) } else { self.states[next].to_owned() };
                let spelled = form.replace('N', "@").replace('A', action.unwrap_or("")).replace('@', &name);
                spelled.trim_matches([' ', '/', '\n']).to_owned()
            }
        };
        let head = |sign: char, number: usize, name: &str| {
            let id = has_ids.then(|| format!("{sign}{}", number + 1));
            id.into_iter().chain([name.to_owned()]).collect::<Vec<_>>()
        };
        let depth = 1 + usize::from(has_ids);
        let mut rows: Rows = (0..depth)
            .map(|line| {
                let heads = self.events.iter().enumerate().map(|(event, name)| head('E', event, name)[line].clone());
                std::iter::repeat_n(String::new(), depth).chain(heads).collect()
            })
            .collect();
        for (state, name) in self.states.iter().enumerate() {
            let cells = (0..self.events.len()).map(|event| cell(state, event));
            rows.push(head('S', state, name).into_iter().chain(cells).collect());
        }
        let mut captions = if self.is_japanese { ["状態", "イベント"] } else { ["state", "event"] };
        if rng.bool() {
            rows = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column].clone()).collect()).collect();
            captions.reverse();
        }
        match rng.u8(..3) {
            0 => rows[depth - 1][depth - 1] = captions.join(" \\ "),
            1 if has_ids => [rows[1][0], rows[0][1]] = captions.map(str::to_owned),
            _ => {}
        }
        rows
    }

    fn list(&self, rng: &mut Rng) -> Rows {
        let headers = [
            ["state", "event", "action", "next"],
            ["Current State", "Trigger", "Output", "Next State"],
            ["From", "Input", "Actions", "To"],
            ["現在の状態", "イベント", "処理内容", "次の状態"],
        ];
        let omits_repeats = rng.bool();
        let mut rows = vec![texts(&pick(rng, &headers))];
        let mut last = None;
        for (state, event) in self.pairs() {
            let (action, next) = match self.moves[state][event] {
                Move::Ignored => continue,
                Move::Impossible => ("", "×"),
                Move::To(next, action) => (action.unwrap_or("-"), self.states[next]),
            };
            let is_repeat = last.replace(state) == Some(state) && omits_repeats;
            rows.push(texts(&[if is_repeat { "" } else { self.states[state] }, self.events[event], action, next]));
        }
        let order = pick(rng, &[[0, 1, 2, 3], [0, 1, 3, 2], [0, 3, 1, 2], [1, 0, 3, 2]]);
        rows.iter().map(|row| order.map(|column| row[column].clone()).to_vec()).collect()
    }
}

/// Puts titles above a table, notes beside and below it, and empty columns before it.
fn with_margins(rng: &mut Rng, mut rows: Rows, is_sheet: bool) -> Rows {
    if is_sheet && rng.bool() {
        let row = rng.usize(2..rows.len());
        rows[row].extend(texts(&["", "Ask the vendor about this one."]));
    }
    let above: [&[&[&str]]; 4] = [
        &[],
        &[&["Washer controller"], &[]],
        &[&["状態遷移表"]],
        &[&["Washer"], &["Author:", "The team"], &["Rev:", "3"], &[]],
    ];
    let below: [&[&[&str]]; 3] =
        [&[], &[&[], &["Note: reviewed in May."]], &[&[], &["※ 凡例"], &["×", "cannot happen"]]];
    let lines = |block: &[&[&str]]| block.iter().map(|row| texts(row)).collect::<Rows>();
    let indent = vec![String::new(); rng.usize(..3)];
    let all = [lines(pick(rng, &above)), rows, lines(pick(rng, &below))].concat();
    all.into_iter().map(|row| [indent.clone(), row].concat()).collect()
}

/// The name and the contents of a file.
fn saved(rng: &mut Rng, rows: Rows) -> (&'static str, Vec<u8>) {
    match rng.u8(..3) {
        0 => {
            let line = |row: &Vec<String>| format!("| {} |\n", row.join(" | ").replace('\n', "<br>"));
            let body: String = rows[1..].iter().map(line).collect();
            let before = pick(rng, &["", "# Washer\n\nSome prose.\n\n", "|Revision|Date|\n|-|-|\n|1|May|\n\n"]);
            ("a.md", format!("{before}{}|{}\n{body}\nMore prose.\n", line(&rows[0]), "-|".repeat(rows[0].len())).into())
        }
        1 => {
            let delimiter = pick(rng, &[",", ";", "\t"]);
            let quoted = |cell: &String| if cell.contains('\n') { format!("\"{cell}\"") } else { cell.clone() };
            let line = |row: &Vec<String>| row.iter().map(quoted).collect::<Vec<_>>().join(delimiter) + "\r\n";
            ("a.csv", with_margins(rng, rows, false).iter().map(line).collect::<String>().into())
        }
        _ => {
            let mut book = Workbook::new();
            if rng.bool() {
                book.add_worksheet().write_row_matrix(1, 1, [["Revision", "Date"], ["1", "May"]]).unwrap();
            }
            book.add_worksheet().write_row_matrix(rng.u32(..3), 0, with_margins(rng, rows, true)).unwrap();
            ("a.xlsx", book.save_to_buffer().unwrap())
        }
    }
}

/// The first state, and the cells, of what `--emit table` printed.
fn understood(table: &str) -> Option<(String, BTreeSet<[String; 3]>)> {
    let cells = |line: &str| line.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect();
    let rows: Rows = table.lines().filter(|line| line.starts_with("| ")).map(cells).collect();
    let (events, body) = rows.split_first()?;
    let facts = body.iter().flat_map(|row| {
        row.iter().zip(events).skip(1).map(|(cell, event)| [row[0].clone(), event.clone(), cell.clone()])
    });
    Some((body.first()?[0].clone(), facts.collect()))
}

#[test]
fn a_random_machine_in_a_random_layout_reads_back_the_same() {
    read_back(0..300);
}

#[test]
#[ignore = "tests/slow runs it"]
fn many_more_random_layouts() {
    read_back(300..10_000);
}

fn read_back(seeds: Range<u64>) {
    let folder = Folder::new();
    let mut wrong = Vec::new();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let machine = Machine::new(rng);
        let rows = if rng.u8(..3) == 0 { machine.list(rng) } else { machine.matrix(rng) };
        let (name, bytes) = saved(rng, rows.clone());
        let run = pipeline(&["run", &folder.write(name, &bytes), "--emit", "table"]);
        if understood(&run.stdout) != Some((machine.states[0].to_owned(), machine.facts())) {
            let source = String::from_utf8(bytes).unwrap_or(format!("{rows:?}"));
            wrong.push(format!("seed {seed}, {name}\n{source}\n{}{}", run.stdout, run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong[..wrong.len().min(8)].join("\n"));
}
