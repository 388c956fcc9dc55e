//! Restates a query about bit vectors as one about integers that wrap, where z3 reasons about order far faster.
//!
//! A vector becomes its signed value. Every model of the first query gives one of the second, so `unsat` carries over.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::deeper;

enum Tree<'a> {
    Word(&'a str),
    List(Vec<Tree<'a>>),
}

/// A term over integers, and the width of the vector that it stands for, or of its elements; 0 if there is none.
struct Term {
    text: String,
    width: u32,
    constant: Option<i128>,
}

fn parse(script: &str) -> Option<Vec<Tree<'_>>> {
    let mut open = vec![Vec::new()];
    for piece in script.split_inclusive(['(', ')', ' ', '\n']) {
        let word = piece.trim_end_matches(['(', ')', ' ', '\n']);
        open.last_mut()?.extend((!word.is_empty()).then_some(Tree::Word(word)));
        if piece.ends_with('(') {
            open.push(Vec::new());
        } else if piece.ends_with(')') {
            let list = open.pop()?;
            open.last_mut()?.push(Tree::List(list));
        }
    }
    open.pop()
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

fn in_range(name: &str, width: u32) -> String {
    format!("(<= {} {name} {})", number(-1 << (width - 1)), (1i128 << (width - 1)) - 1)
}

fn wrapped(text: &str, width: u32) -> String {
    format!("(- (mod (+ {text} {half}) {}) {half})", 1i128 << width, half = 1i128 << (width - 1))
}

fn sort(tree: &Tree<'_>) -> Option<(String, u32)> {
    Some(match tree {
        Tree::Word(word) => ((*word).to_owned(), 0),
        Tree::List(parts) => match &parts[..] {
            [Tree::Word("_"), _, Tree::Word(width)] => ("Int".to_owned(), width.parse().ok()?),
            [_, _, element] => sort(element).map(|(text, width)| (format!("(Array Int {text})"), width))?,
            _ => return None,
        },
    })
}

#[derive(Default)]
struct Translator<'a> {
    widths: FxHashMap<&'a str, u32>,
    /// The `let`s that the assertion opens with.
    bindings: Vec<String>,
}

impl<'a> Translator<'a> {
    fn term(&mut self, tree: &Tree<'a>) -> Option<Term> {
        let plain = |text: String, width: u32| Some(Term { text, width, constant: None });
        let constant = |value: i128, width: u32| {
            let value = value << (128 - width) >> (128 - width);
            Some(Term { text: number(value), width, constant: Some(value) })
        };
        let parts = match tree {
            Tree::Word("#x00000000") => return constant(0, 32),
            Tree::Word(word) => return plain((*word).to_owned(), self.widths.get(word).copied().unwrap_or(0)),
            Tree::List(parts) => parts,
        };
        match &parts[..] {
            [Tree::Word("_"), Tree::Word(value), Tree::Word(width)] => {
                constant(value.strip_prefix("bv")?.parse().ok()?, width.parse().ok()?)
            }
            [Tree::Word(word @ ("forall" | "exists")), Tree::List(binders), body] => {
                let [Tree::List(binder)] = &binders[..] else { return None };
                let [Tree::Word(name), own] = &binder[..] else { return None };
                let width = sort(own)?.1;
                self.widths.insert(name, width);
                plain(
                    format!(
                        "({word} (({name} Int)) ({} {} {}))",
                        if *word == "forall" { "=>" } else { "and" },
                        in_range(name, width),
                        self.term(body)?.text
                    ),
                    0,
                )
            }
            [Tree::Word("let"), Tree::List(bindings), body] => {
                let [Tree::List(binding)] = &bindings[..] else { return None };
                let [Tree::Word(name), value] = &binding[..] else { return None };
                let value = self.term(value)?;
                self.widths.insert(name, value.width);
                self.bindings.push(format!("(let (({name} {}))\n", value.text));
                deeper(|| self.term(body))
            }
            [Tree::List(head), operand] => {
                let Term { text, width, .. } = deeper(|| self.term(operand))?;
                match &head[..] {
                    [Tree::Word("as"), _, own] => plain(format!("((as const {}) {text})", sort(own)?.0), width),
                    [_, Tree::Word("extract"), Tree::Word(top), _] => {
                        top.parse().ok().and_then(|top: u32| plain(wrapped(&text, top + 1), top + 1))
                    }
                    [_, Tree::Word("sign_extend"), Tree::Word(more)] => plain(text, width + more.parse::<u32>().ok()?),
                    [_, Tree::Word("zero_extend"), Tree::Word(more)] => {
                        plain(format!("(mod {text} {})", 1i128 << width), width + more.parse::<u32>().ok()?)
                    }
                    _ => None,
                }
            }
            [Tree::Word(op), operands @ ..] => {
                let operands: Vec<Term> =
                    operands.iter().map(|operand| deeper(|| self.term(operand))).collect::<Option<_>>()?;
                let all = operands.iter().map(|operand| &operand.text).join(" ");
                match *op {
                    "length" => plain(format!("(length {all})"), 32),
                    "select" | "store" => plain(format!("({op} {all})"), operands[0].width),
                    "ite" => plain(format!("(ite {all})"), operands[1].width),
                    _ if !op.starts_with("bv") => plain(format!("({op} {all})"), 0),
                    _ => plain(arithmetic(op, &operands[0], operands.get(1)?)?, operands[0].width),
                }
            }
            _ => None,
        }
    }
}

fn arithmetic(op: &str, left: &Term, right: &Term) -> Option<String> {
    let x = &left.text;
    let y = &right.text;
    let width = left.width;
    let count = right.constant.filter(|count| (1..width.into()).contains(count));
    Some(match (op, right.constant) {
        ("bvslt", _) => format!("(< {x} {y})"),
        ("bvsle", _) => format!("(<= {x} {y})"),
        ("bvsgt", _) => format!("(> {x} {y})"),
        ("bvsge", _) => format!("(>= {x} {y})"),
        ("bvule", Some(0..)) => format!("(<= 0 {x} {y})"),
        ("bvadd", _) => format!("(wrap{width} (+ {x} {y}))"),
        ("bvsub", _) => format!("(wrap{width} (- {x} {y}))"),
        ("bvmul", _) if left.constant.or(right.constant).is_some() => wrapped(&format!("(* {x} {y})"), width),
        ("bvsdiv", Some(1..)) => format!("(truncated {x} {y})"),
        ("bvsrem", Some(1..)) => format!("(- {x} (* {y} (truncated {x} {y})))"),
        ("bvshl", _) => wrapped(&format!("(* {x} {})", 1i128 << count?), width),
        ("bvashr", _) => format!("(div {x} {})", 1i128 << count?),
        ("bvlshr", _) => format!("(div (ite (< {x} 0) (+ {x} {}) {x}) {})", 1i128 << width, 1i128 << count?),
        _ => return None,
    })
}

/// The declarations and assertions of `script` over integers, or `None` if it works on single bits.
pub(super) fn restate(script: &str) -> Option<String> {
    let wrap = |width: u32| {
        let half = 1i128 << (width - 1);
        let whole = 1i128 << width;
        format!(
            "(define-fun wrap{width} ((x Int)) Int (ite (>= x {half}) (- x {whole}) (ite (< x (- {half})) (+ x {whole}) x)))"
        )
    };
    let mut text = format!(
        "(define-sort Ref () Int)(define-fun null () Int 0)(declare-fun size (Int) Int)\
         (define-fun length ((r Int)) Int (ite {} (size r) 0))\
         (define-fun truncated ((x Int) (y Int)) Int (ite (< x 0) (- (div (- x) y)) (div x y))){}{}\n",
        in_range("(size r)", 32),
        wrap(32),
        wrap(64)
    );
    let mut translator = Translator::default();
    for command in parse(script)? {
        let Tree::List(parts) = command else { return None };
        text += &match &parts[..] {
            [Tree::Word("assert"), fact] => {
                let fact = translator.term(fact)?.text;
                let bindings = std::mem::take(&mut translator.bindings);
                format!("(assert {}{fact}{})\n", bindings.concat(), ")".repeat(bindings.len()))
            }
            [Tree::Word("declare-const"), Tree::Word(name), own] => {
                let (sort, width) = sort(own)?;
                translator.widths.insert(name, width);
                format!(
                    "(declare-const {name} {sort}){}\n",
                    if sort == "Int" { format!("(assert {})", in_range(name, width)) } else { String::new() }
                )
            }
            _ => return None,
        };
    }
    Some(text)
}
