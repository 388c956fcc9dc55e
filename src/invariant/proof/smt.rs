//! Writes a query in SMT-LIB, over integers or over bit vectors.
//!
//! z3 reasons about order and quantifiers far faster in integers, and about wrapping polynomials and bits in vectors.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::terms::{Bitwise, Bound, Op, Range, Sort, Term, Terms};
use crate::ir::deeper;

/// Normalises polynomials before the search. Without it z3 takes minutes over one step of a sum.
const ALGEBRA: &str =
    "(check-sat-using (then simplify solve-eqs (using-params simplify :som true :som_blowup 100000) smt))";
/// Instantiates quantifiers by matching alone. The default search does not finish one round of an array's maximum.
const MATCHING: &str = "(check-sat-using (then simplify (using-params smt :mbqi false :relevancy 0)))";
/// How much more effort that takes.
const MATCHING_EFFORT: u64 = 10;

/// How a query treats the operations that are hard for z3. Taking one as unknown only ever loses proofs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tactic {
    /// In integers. Operations on bits, and products and quotients of variables, are unknown.
    Order,
    /// In integers. Operations on bits are unknown.
    Nonlinear,
    /// In vectors. Products and quotients of variables are unknown.
    Linear,
    /// In vectors. Quotients are unknown, and products are multiplied out.
    Algebra,
    /// In vectors.
    Exact,
}

impl Tactic {
    pub(super) fn has_vectors(self) -> bool {
        matches!(self, Self::Linear | Self::Algebra | Self::Exact)
    }

    pub(super) fn forgets(self, terms: &Terms, term: Term) -> bool {
        let is_bitwise = matches!(terms.op(term), Op::Bits(..));
        match self {
            Self::Order => is_bitwise || terms.is_nonlinear(term),
            Self::Nonlinear => is_bitwise,
            Self::Linear => terms.is_nonlinear(term),
            Self::Algebra => terms.op(term) == Op::Div || terms.op(term) == Op::Rem && terms.is_nonlinear(term),
            Self::Exact => false,
        }
    }
}

/// An S-expression of the script.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Form(usize);

#[derive(PartialEq, Eq, Hash)]
enum Head {
    Word(String),
    /// The depth and the sort of the variable.
    Forall(u32, String),
}

struct Writer<'t> {
    terms: &'t Terms,
    tactic: Tactic,
    forms: IndexSet<(Head, Vec<Form>), FxBuildHasher>,
    /// As [`Terms::free`].
    free: Vec<u64>,
    /// The form of each term, at each width of vector; 0 for a boolean or an integer.
    done: FxHashMap<(Term, u32), Form>,
    declarations: BTreeMap<String, String>,
    /// What is known of the unknowns: their ranges.
    facts: IndexSet<Form>,
    axioms: IndexSet<String>,
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

/// The bits that hold a range as signed numbers.
fn width_of(range: Range) -> u32 {
    match [range.low, range.high].map(|end| 129 - (end ^ end >> 127).leading_zeros()).into_iter().max() {
        Some(bits @ 65..) => bits,
        Some(33..) => 64,
        _ => 32,
    }
}

impl Writer<'_> {
    fn intern(&mut self, head: Head, operands: Vec<Form>, own: u64) -> Form {
        let inner = operands.iter().fold(own, |all, operand| all | self.free[operand.0]);
        let free = if let Head::Forall(depth, _) = head { inner & !(1 << depth) } else { inner };
        let (index, is_new) = self.forms.insert_full((head, operands));
        self.free.extend(is_new.then_some(free));
        Form(index)
    }

    fn form(&mut self, head: impl Into<String>, operands: impl Into<Vec<Form>>) -> Form {
        self.intern(Head::Word(head.into()), operands.into(), 0)
    }

    /// The width at which a term of this sort is held.
    fn width(&self, sort: Sort) -> u32 {
        match sort {
            Sort::Int(range) if self.tactic.has_vectors() => width_of(range),
            Sort::Int(_) | Sort::Bool => 0,
        }
    }

    fn sort_name(&self, sort: Sort) -> String {
        match (sort, self.width(sort)) {
            (Sort::Bool, _) => "Bool".to_owned(),
            (Sort::Int(_), 0) => "Int".to_owned(),
            (Sort::Int(_), width) => format!("(_ BitVec {width})"),
        }
    }

    fn spelled(value: i128, width: u32) -> String {
        if width == 0 { number(value) } else { format!("(_ bv{} {width})", value as u128 & u128::MAX >> (128 - width)) }
    }

    fn constant(&mut self, value: i128, width: u32) -> Form {
        self.form(Self::spelled(value, width), [])
    }

    /// The ends of a range that its sort does not give, each with the comparison that a value must pass.
    fn limits(&self, sort: Sort) -> Vec<(&'static str, String)> {
        let (Sort::Int(range), width) = (sort, self.width(sort)) else { return Vec::new() };
        let (words, half) =
            if width == 0 { ([">=", "<="], None) } else { (["bvsge", "bvsle"], Some(1i128 << (width - 1))) };
        let ends = [(range.low, half.map(|half| -half)), (range.high, half.map(|half| half - 1))];
        let tighter =
            words.into_iter().zip(ends).filter(|(_, (end, given))| range.is_bounded() && Some(*end) != *given);
        tighter.map(|(word, (end, _))| (word, Self::spelled(end, width))).collect()
    }

    fn within(&mut self, value: Form, sort: Sort) -> Vec<Form> {
        let limits = self.limits(sort);
        let test = |(word, end): (&str, String)| {
            let end = self.form(end, []);
            self.form(word, [value, end])
        };
        limits.into_iter().map(test).collect()
    }

    /// An application of a function of which only the sorts are known.
    fn unknown(&mut self, name: String, domain: &[Sort], sort: Sort, operands: &[Term]) -> Form {
        let operands =
            operands.iter().zip(domain).map(|(&operand, &sort)| self.term(operand, self.width(sort))).collect_vec();
        let sorts = domain.iter().map(|&sort| self.sort_name(sort)).collect_vec();
        self.declarations.insert(name.clone(), format!("({}) {}", sorts.join(" "), self.sort_name(sort)));
        let value = self.form(&name, operands);
        if self.free[value.0] == 0 {
            let limits = self.within(value, sort);
            self.facts.extend(limits);
        } else if !self.limits(sort).is_empty() {
            let variables = sorts.iter().enumerate().map(|(index, sort)| format!("(x{index} {sort})")).join("");
            let call = format!("({name} {})", (0..sorts.len()).map(|index| format!("x{index}")).join(" "));
            let tests = self.limits(sort).iter().map(|(word, end)| format!("({word} {call} {end})")).join(" ");
            self.axioms.insert(format!("(assert (forall ({variables}) (! (and true {tests}) :pattern ({call}))))\n"));
        }
        value
    }

    /// An operation that the tactic takes as unknown. The one function serves all ranges, so it has none of its own.
    fn forgotten(&mut self, term: Term, width: u32) -> Form {
        let terms = self.terms;
        let operands = terms.operands(term);
        let is_product = terms.op(term) == Op::Mul;
        let needed = operands
            .iter()
            .map(|&operand| self.width(terms.sort(operand)))
            .filter(|_| !is_product)
            .fold(width, u32::max);
        let held = if needed == 0 { "Int".to_owned() } else { format!("(_ BitVec {needed})") };
        // The algebra cannot solve `x == 2 * half(x)` for `x`, so it gets a constant in place of the function.
        let value = if self.tactic == Tactic::Algebra && terms.free(term) == 0 {
            let name = format!("q{}", self.declarations.len());
            self.declarations.insert(name.clone(), format!("() {held}"));
            self.form(name, [])
        } else {
            let name = format!("{:?}{needed}", terms.op(term)).replace(|letter: char| !letter.is_alphanumeric(), "");
            let forms = self.all(operands, needed);
            self.declarations.insert(name.clone(), format!("({held} {held}) {held}"));
            self.form(name, forms)
        };
        if needed == 0 && self.free[value.0] == 0 {
            let limits = self.within(value, terms.sort(term));
            self.facts.extend(limits);
        }
        self.resized(value, needed, width, true)
    }

    fn resized(&mut self, value: Form, from: u32, to: u32, is_signed: bool) -> Form {
        match to.cmp(&from) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.form(format!("(_ extract {} 0)", to - 1), [value]),
            std::cmp::Ordering::Greater => {
                self.form(format!("(_ {}_extend {})", if is_signed { "sign" } else { "zero" }, to - from), [value])
            }
        }
    }

    fn all(&mut self, operands: &[Term], width: u32) -> Vec<Form> {
        operands.iter().map(|&operand| self.term(operand, width)).collect()
    }

    /// A boolean or an integer if `width` is 0, and otherwise the value modulo 2 to that power.
    fn term(&mut self, term: Term, width: u32) -> Form {
        if let Some(&known) = self.done.get(&(term, width)) {
            return known;
        }
        let form = deeper(|| self.translate(term, width));
        self.done.insert((term, width), form);
        form
    }

    fn translate(&mut self, term: Term, width: u32) -> Form {
        let terms = self.terms;
        let operands = terms.operands(term);
        let sort = terms.sort(term);
        let plain = |writer: &mut Self, words: [&str; 2], width: u32| {
            let operands = writer.all(operands, width);
            writer.form(words[usize::from(width > 0)], operands)
        };
        let widest = operands.iter().map(|&operand| self.width(terms.sort(operand))).max().unwrap_or(0);
        match terms.op(term) {
            _ if self.tactic.forgets(terms, term) => self.forgotten(term, width),
            Op::Bool(truth) => self.form(truth.to_string(), []),
            Op::Int(value) => self.constant(value, width),
            Op::Bound(bound) => {
                let variable = self.variable(bound);
                self.resized(variable, self.width(sort), width, true)
            }
            Op::Apply(symbol) => {
                let value = self.unknown(format!("s{symbol}"), &terms.symbols[symbol].domain, sort, operands);
                self.resized(value, self.width(sort), width, true)
            }
            Op::Not => plain(self, ["not"; 2], 0),
            Op::And => plain(self, ["and"; 2], 0),
            Op::Or => plain(self, ["or"; 2], 0),
            Op::Ite => {
                let parts = [vec![self.term(operands[0], 0)], self.all(&operands[1..], width)].concat();
                self.form("ite", parts)
            }
            Op::Eq
                if widest > 0
                    && self.tactic == Tactic::Algebra
                    && operands.iter().any(|&side| self.has_product(side)) =>
            {
                let sides = [plain(self, ["-", "bvsub"], widest), self.constant(0, widest)];
                self.form("=", sides)
            }
            Op::Eq => plain(self, ["="; 2], widest),
            Op::Lt => plain(self, ["<", "bvslt"], widest),
            Op::Le => plain(self, ["<=", "bvsle"], widest),
            Op::Add => plain(self, ["+", "bvadd"], width),
            Op::Sub => plain(self, ["-", "bvsub"], width),
            Op::Mul => plain(self, ["*", "bvmul"], width),
            op @ (Op::Div | Op::Rem) if width > 0 => {
                let value = plain(self, if op == Op::Div { ["bvsdiv"; 2] } else { ["bvsrem"; 2] }, widest.max(width));
                self.resized(value, widest.max(width), width, true)
            }
            Op::Div => self.truncated("div", operands),
            Op::Rem => self.truncated("mod", operands),
            Op::Floor(power) => {
                let own = widest.max(width);
                let parts = [
                    self.term(operands[0], own),
                    self.constant(if width == 0 { 1 << power } else { power.into() }, own),
                ];
                let value = self.form(if width == 0 { "div" } else { "bvashr" }, parts);
                self.resized(value, own, width, true)
            }
            Op::Wrap(range) if width > 0 => {
                let bits = range.size().trailing_zeros().min(width);
                let value = self.term(operands[0], bits);
                self.resized(value, bits, width, range.low < 0)
            }
            Op::Wrap(range) => self.wrapped(operands[0], range),
            Op::Bits(op, bits) => {
                let value = self.bitwise(op, bits, operands);
                self.resized(value, bits, width, true)
            }
            Op::Forall(bound) => {
                let variable = self.variable(bound);
                let tests = [self.within(variable, Sort::Int(bound.range)), vec![self.form("true", [])]].concat();
                let parts = [self.form("and", tests), self.term(operands[0], 0)];
                let body = self.form("=>", parts);
                self.intern(Head::Forall(bound.depth, self.sort_name(Sort::Int(bound.range))), vec![body], 0)
            }
        }
    }

    fn has_product(&self, term: Term) -> bool {
        self.terms.cone(&[term]).iter().any(|&part| self.terms.is_nonlinear(part))
    }

    fn variable(&mut self, bound: Bound) -> Form {
        self.intern(Head::Word(format!("k{}", bound.depth)), Vec::new(), 1 << bound.depth)
    }

    /// SMT-LIB's division leaves a remainder that is never negative, and Java's one with the sign of the dividend.
    fn truncated(&mut self, word: &str, operands: &[Term]) -> Form {
        let [dividend, divisor] = [0, 1].map(|index| self.term(operands[index], 0));
        let plain = self.form(word, [dividend, divisor]);
        if self.terms.range(operands[0]).low >= 0 {
            return plain;
        }
        let opposite = self.form("-", [dividend]);
        let mirrored = self.form(word, [opposite, divisor]);
        let zero = self.constant(0, 0);
        let parts = [self.form("<", [dividend, zero]), self.form("-", [mirrored]), plain];
        self.form("ite", parts)
    }

    fn wrapped(&mut self, term: Term, range: Range) -> Form {
        let value = self.term(term, 0);
        let own = self.terms.range(term);
        let [low, high, size] = [range.low, range.high, range.size()].map(|value| self.constant(value, 0));
        let mut result = value;
        if !own.is_within(Range::new(range.low - range.size(), range.high + range.size())) {
            let shifted = self.form("-", [value, low]);
            let rest = self.form("mod", [shifted, size]);
            let parts = [self.form("<=", [low, value, high]), value, self.form("+", [rest, low])];
            return self.form("ite", parts);
        }
        for (may_pass, test, end, back) in
            [(own.high > range.high, ">", high, "-"), (own.low < range.low, "<", low, "+")]
        {
            if may_pass {
                let parts = [self.form(test, [value, end]), self.form(back, [value, size]), result];
                result = self.form("ite", parts);
            }
        }
        result
    }

    fn bitwise(&mut self, op: Bitwise, width: u32, operands: &[Term]) -> Form {
        let [left, right] = [0, 1].map(|index| self.term(operands[index], width));
        let mask = self.constant(i128::from(width) - 1, width);
        let count = self.form("bvand", [right, mask]);
        match op {
            Bitwise::And => self.form("bvand", [left, right]),
            Bitwise::Or => self.form("bvor", [left, right]),
            Bitwise::Xor => self.form("bvxor", [left, right]),
            Bitwise::Shl => self.form("bvshl", [left, count]),
            Bitwise::Shr => self.form("bvashr", [left, count]),
            Bitwise::Ushr => self.form("bvlshr", [left, count]),
        }
    }

    fn name(&self, form: Form) -> String {
        match &self.forms[form.0] {
            (Head::Word(word), operands) if operands.is_empty() => word.clone(),
            _ => format!("t{}", form.0),
        }
    }

    /// Writes `root`, after a `let` for each part whose deepest variable is the one at `depth`, or that has none.
    /// z3 takes exponential time to read nested `define-fun`s, and linear time for `let`.
    fn write(&self, root: Form, depth: Option<u32>, text: &mut String) {
        let mut seen = FxHashSet::default();
        let mut waiting = vec![root];
        while let Some(form) = waiting.pop() {
            if depth.is_none_or(|depth| self.free[form.0] >> depth & 1 == 1) && seen.insert(form) {
                waiting.extend(&self.forms[form.0].1);
            }
        }
        let is_own = |form: &Form| self.free[form.0].checked_ilog2() == depth && !self.forms[form.0].1.is_empty();
        let own = seen.into_iter().filter(is_own).sorted().collect_vec();
        for &form in &own {
            let _ = write!(text, "(let (({} (", self.name(form));
            match &self.forms[form.0] {
                (Head::Word(word), operands) => {
                    _ = write!(text, "{word} {}", operands.iter().map(|&operand| self.name(operand)).format(" "))
                }
                (Head::Forall(depth, sort), body) => {
                    let _ = write!(text, "forall ((k{depth} {sort})) ");
                    deeper(|| self.write(body[0], Some(*depth), text));
                }
            }
            text.push_str(")))\n");
        }
        text.extend([self.name(root), ")".repeat(own.len())]);
    }
}

/// A script that asks whether the `facts` can all be true, with `effort` in z3's own units, and then for the `wanted`
/// constants. `None` if the tactic cannot say them.
pub(super) fn query(terms: &Terms, facts: &[Term], tactic: Tactic, effort: u64, wanted: &[Term]) -> Option<String> {
    let cone = terms.cone(facts);
    if tactic.has_vectors() && cone.iter().any(|&term| needs_integers(terms, term)) {
        return None;
    }
    let mut writer = Writer {
        terms,
        tactic,
        forms: IndexSet::default(),
        free: Vec::new(),
        done: FxHashMap::default(),
        declarations: BTreeMap::new(),
        facts: IndexSet::new(),
        axioms: IndexSet::new(),
    };
    let axioms = cone.iter().filter_map(|term| terms.axioms.get(term));
    let mut forms = facts.iter().chain(axioms).map(|&fact| writer.term(fact, 0)).collect_vec();
    let wanted = wanted.iter().map(|&term| writer.term(term, writer.width(terms.sort(term)))).collect_vec();
    forms.push(writer.form("true", []));
    forms.extend(writer.facts.clone());
    let root = writer.form("and", forms);
    let is_quantified = cone.iter().any(|&term| matches!(terms.op(term), Op::Forall(_)));
    let (command, effort) = match tactic {
        Tactic::Order => ("(check-sat-using (then simplify smt))", effort),
        Tactic::Algebra => (ALGEBRA, effort),
        Tactic::Linear if is_quantified => (MATCHING, MATCHING_EFFORT * effort),
        Tactic::Nonlinear | Tactic::Linear | Tactic::Exact => ("(check-sat)", effort),
    };
    let mut script = format!("(set-option :rlimit {effort})");
    script.extend(writer.declarations.iter().map(|(name, sorts)| format!("(declare-fun {name} {sorts})\n")));
    script.extend(writer.axioms.iter().map(String::as_str).chain(["(assert "]));
    writer.write(root, None, &mut script);
    script.extend([")\n", command]);
    script.extend(wanted.iter().map(|&form| format!("(eval {} :completion true)", writer.name(form))));
    Some(script)
}

/// Whether a term looks at all the bits of a value that has no bound. A wrap needs only the last ones.
fn needs_integers(terms: &Terms, term: Term) -> bool {
    let is_unbounded = |term: &Term| terms.sort(*term) == Sort::Int(Range::ALL);
    match terms.op(term) {
        Op::Add | Op::Sub | Op::Mul | Op::Ite | Op::Wrap(_) => false,
        Op::Forall(bound) => !bound.range.is_bounded(),
        Op::Apply(symbol) => is_unbounded(&term) || terms.symbols[symbol].domain.contains(&Sort::Int(Range::ALL)),
        Op::Bool(_)
        | Op::Int(_)
        | Op::Bound(_)
        | Op::Not
        | Op::And
        | Op::Or
        | Op::Eq
        | Op::Lt
        | Op::Le
        | Op::Div
        | Op::Rem
        | Op::Floor(_)
        | Op::Bits(..) => terms.operands(term).iter().any(is_unbounded),
    }
}

/// The value that z3 printed for a constant.
pub(super) fn read_value(line: &str) -> Option<i64> {
    match (line.strip_prefix("#x"), line.strip_prefix("(- ")) {
        (Some(digits), _) => {
            let unused = 64u32.checked_sub(4 * digits.len() as u32)?;
            Some((u64::from_str_radix(digits, 16).ok()? as i64).checked_shl(unused)? >> unused)
        }
        (_, Some(size)) => format!("-{}", size.strip_suffix(')')?).parse().ok(),
        _ => line.parse().ok().or_else(|| line.parse::<bool>().ok().map(i64::from)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_in_each_of_z3s_spellings() {
        let values = ["#xffffffff", "#x000000000000000a", "(- 5)", "7", "true", "(error)"].map(read_value);
        assert_eq!(values, [Some(-1), Some(10), Some(-5), Some(7), Some(1), None]);
    }
}
