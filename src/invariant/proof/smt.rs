//! SMT-LIB terms over bit vectors, and the queries that are made of them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::java::ty::Ty;

const PRELUDE: &str =
    "(define-sort Ref () (_ BitVec 16))(define-fun null () Ref #x0000)(declare-fun length (Ref) (_ BitVec 32))\n";
/// Normalises polynomials before the search. Without it z3 takes minutes over one step of a sum.
const ALGEBRA: &str =
    "(check-sat-using (then simplify solve-eqs (using-params simplify :som true :som_blowup 100000) smt))";

/// Instantiates quantifiers by matching alone. The default search does not finish one round of an array's maximum.
const MATCHING: &str = "(check-sat-using (then simplify (using-params smt :mbqi false :relevancy 0)))";
/// How much more effort that takes.
const MATCHING_EFFORT: u64 = 10;

pub(super) fn width(ty: &Ty) -> u32 {
    match ty {
        Ty::Byte => 8,
        Ty::Short | Ty::Char => 16,
        Ty::Long => 64,
        _ => 32,
    }
}

pub(super) fn sort(ty: &Ty) -> String {
    match ty {
        Ty::Boolean => "Bool".to_owned(),
        Ty::Array(_) => "Ref".to_owned(),
        _ => format!("(_ BitVec {})", width(ty)),
    }
}

/// The sort of the elements of one array.
pub(super) fn row_sort(element: &Ty) -> String {
    format!("(Array (_ BitVec 32) {})", sort(element))
}

pub(super) fn constant(ty: &Ty, value: i64) -> String {
    match ty {
        Ty::Boolean => (value != 0).to_string(),
        Ty::Array(_) => "null".to_owned(),
        _ => format!("(_ bv{} {})", value as u64 & u64::MAX >> (64 - width(ty)), width(ty)),
    }
}

/// How a query treats the operations that are hard for z3. Forgetting a definition only ever loses proofs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tactic {
    /// Products and quotients of variables are unknowns.
    Linear,
    /// As `Linear`, but in integers if they can say it.
    Order,
    /// Quotients are unknowns, and products are multiplied out.
    Algebra,
    Exact,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Plain,
    Product,
    /// `true` if the divisor is a constant.
    Quotient(bool),
}

/// The named terms of one method. A name is `s` and a position here.
#[derive(Default)]
pub(super) struct Symbols {
    all: Vec<(String, Option<(String, Meaning)>)>,
    by_definition: FxHashMap<String, usize>,
}

fn mentions(term: &str) -> impl Iterator<Item = usize> {
    term.split([' ', '(', ')']).filter_map(|word| word.strip_prefix('s')?.parse().ok())
}

impl Symbols {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn fresh(&mut self, sort: String) -> String {
        self.all.push((sort, None));
        format!("s{}", self.all.len() - 1)
    }

    pub(super) fn define(&mut self, sort: String, term: String, meaning: Meaning) -> String {
        let index = *self.by_definition.entry(term).or_insert_with_key(|term| {
            self.all.push((sort, Some((term.clone(), meaning))));
            self.all.len() - 1
        });
        format!("s{index}")
    }

    /// A script that asks whether the `facts` can all be true, with `effort` in z3's own units, and then for `values`.
    pub(super) fn query(&self, facts: &[&str], tactic: Tactic, effort: u64, values: &[String]) -> String {
        let definition = |index: usize| {
            let (term, meaning) = self.all[index].1.as_ref()?;
            let is_unknown = matches!(
                (tactic, meaning),
                (Tactic::Linear | Tactic::Order, Meaning::Product | Meaning::Quotient(false))
                    | (Tactic::Algebra, Meaning::Quotient(_))
            );
            (!is_unknown).then_some(term)
        };
        let mut stack: Vec<usize> =
            facts.iter().copied().chain(values.iter().map(String::as_str)).flat_map(mentions).collect();
        let mut needed = BTreeSet::new();
        while let Some(index) = stack.pop() {
            stack.extend(
                definition(index).filter(|_| !needed.contains(&index)).into_iter().flat_map(|term| mentions(term)),
            );
            needed.insert(index);
        }
        // z3 takes exponential time to read nested `define-fun`s, and linear time for `let`.
        let mut script = String::new();
        let mut bindings = Vec::new();
        for index in needed {
            match definition(index) {
                Some(term) => bindings.push(format!("(let ((s{index} {term}))\n")),
                None => script += &format!("(declare-const s{index} {})\n", self.all[index].0),
            }
        }
        script +=
            &format!("(assert {}(and true {}){})\n", bindings.concat(), facts.join("\n"), ")".repeat(bindings.len()));
        if let Some(restated) = (tactic == Tactic::Order).then(|| super::integers::restate(&script)).flatten() {
            return format!("(set-option :rlimit {effort}){restated}(check-sat-using (then simplify smt))");
        }
        let (command, effort) = match tactic {
            Tactic::Algebra => (ALGEBRA, effort),
            Tactic::Linear | Tactic::Order if script.contains("(forall ") || script.contains("(exists ") => {
                (MATCHING, MATCHING_EFFORT * effort)
            }
            _ => ("(check-sat)", effort),
        };
        script = format!("(set-option :rlimit {effort}){PRELUDE}{script}{command}");
        script.extend(values.iter().map(|value| format!("(eval {value} :completion true)")));
        script
    }
}
