//! Decides with z3, over the mathematical integers, whether some JML implies other JML. It shares no code with the product.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, run};

const LEVELS: [&[&str]; 7] =
    [&["==>"], &["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "%"]];

struct Parser<'a> {
    rest: &'a str,
    declarations: &'a mut BTreeSet<String>,
    sort: &'a str,
}

impl Parser<'_> {
    fn peek(&mut self) -> &str {
        self.rest = self.rest.trim_start();
        let class = |c: char| [c.is_alphanumeric() || "$_.\\".contains(c), "=<>!&|".contains(c)];
        let Some(first) = self.rest.chars().next().map(class) else { return "" };
        &self.rest
            [..if first == [false; 2] { 1 } else { self.rest.find(|c| class(c) != first).unwrap_or(self.rest.len()) }]
    }

    fn next(&mut self) -> String {
        let token = self.peek().to_owned();
        self.rest = &self.rest[token.len()..];
        token
    }

    /// An expression, and the token after it.
    fn closed(&mut self) -> String {
        (self.binary(0), self.next()).0
    }

    fn binary(&mut self, level: usize) -> String {
        let Some(operators) = LEVELS.get(level) else { return self.primary() };
        let mut left = self.binary(level + 1);
        while operators.contains(&self.peek()) {
            let op = self.next();
            let words = [("==>", "=>"), ("||", "or"), ("&&", "and"), ("==", "="), ("!=", "distinct"), ("%", "mod")];
            left = format!(
                "({} {left} {})",
                words.iter().find(|word| word.0 == op).map_or(&*op, |word| word.1),
                self.binary(level + 1)
            );
        }
        left
    }

    fn primary(&mut self) -> String {
        let token = self.next();
        match &*token {
            "(" if self.peek().starts_with('\\') => {
                let [word, _, name, _] = [(); 4].map(|()| self.next());
                let range = self.closed();
                let body = self.closed();
                format!(
                    "({} (({name} Int)) ({} {range} {body}))",
                    &word[1..],
                    if word == "\\forall" { "=>" } else { "and" }
                )
            }
            "(" => self.closed(),
            "-" => format!("(- {})", self.primary()),
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => token.replace('L', ""),
            _ if self.peek() == "[" => {
                self.declarations.insert(format!("(declare-fun {token}.at (Int) Int)"));
                format!("({token}.at {})", (self.next(), self.closed()).1)
            }
            _ => {
                self.declarations.insert(format!("(declare-const {token} {})", self.sort));
                token
            }
        }
    }
}

/// `sort` is `Int`, or `Real` for algebra alone.
pub fn implies(premises: &[String], conclusion: &str, sort: &str) -> bool {
    let mut declarations = BTreeSet::new();
    let mut term = |jml: &str| Parser { rest: jml, declarations: &mut declarations, sort }.binary(0);
    let facts: String = premises.iter().map(|jml| format!("(assert {})", term(jml))).collect();
    let denial = format!("(assert (not {}))", term(conclusion));
    let algebra = "(then simplify solve-eqs (using-params simplify :som true :som_blowup 100000) (or-else (then (try-for qfnra-nlsat 20000) fail-if-undecided) smt))";
    let command = if sort == "Real" { format!("(check-sat-using {algebra})") } else { "(check-sat)".to_owned() };
    let folder = Folder::new();
    let script =
        folder.write("query.smt2", format!("{}{facts}{denial}{command}", declarations.into_iter().collect::<String>()));
    let answer = run(Command::new("z3").args(["-T:30", &script])).stdout;
    assert!(!answer.contains("error"), "{answer}");
    answer.trim() == "unsat"
}

/// The JML of one point of `infer`'s JSON. With a `status`, only the claims that have it.
pub fn claims(point: &Value, status: Option<&str>) -> Vec<String> {
    let all = point["assertions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|claim| status.is_none_or(|status| claim["status"] == status));
    all.map(|claim| claim["jml"].as_str().unwrap().to_owned()).collect()
}

pub fn points<'a>(report: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    report["points"].as_array().unwrap().iter().filter(move |point| point["kind"] == kind)
}

/// The classes of a corpus in which some `// known:` claim does not follow from those of its loop that have `status`.
pub fn lacking(report: &Value, status: Option<&str>) -> Vec<String> {
    let lacks = |point: &&Value| {
        let source = std::fs::read_to_string(point["file"].as_str().unwrap()).unwrap();
        let before: Vec<&str> = source.lines().take(point["line"].as_u64().unwrap() as usize - 1).collect();
        let known = before.iter().rev().map_while(|line| line.trim().strip_prefix("// known: "));
        let ours = claims(point, status);
        let equations: Vec<String> =
            ours.iter().filter(|jml| jml.contains("==") && !jml.contains(['%', '\\', '|'])).cloned().collect();
        !known.into_iter().all(|known| match known.starts_with('(') {
            true => ours.iter().any(|jml| jml == known),
            false => known.split("; ").all(|equation| implies(&equations, equation, "Real")),
        })
    };
    let classes: BTreeSet<String> = points(report, "loop-invariant")
        .filter(lacks)
        .map(|point| point["class"].as_str().unwrap().to_owned())
        .collect();
    classes.into_iter().collect()
}

#[test]
fn the_judge_can_say_no() {
    let premises = ["x == n * n".to_owned()];
    assert!(implies(&premises, "2 * x - n * n == x", "Real") && !implies(&premises, "x == n", "Real"));
    assert!(
        implies(&premises, "x >= 0", "Int")
            && !implies(&premises, "(\\forall int k; 0 <= k && k < x; a[k] == 0)", "Int")
    );
}
