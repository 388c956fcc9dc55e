//! Makes a program short: writes out small functions, and drops the tests, variables and functions that do nothing.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Program;
use super::code::{Arm, Code, Function, Mark, Outcome, variables_in};
use super::known::Known;
use crate::ir::deeper;
use crate::model::{Expr, Op, Role, VarId};

/// A function that is to be written out stays a function if it is called twice and has more statements than this.
const LARGEST_COPIED: usize = 6;

pub(super) fn tidy(program: &mut Program) {
    drop_uncalled(program);
    let mut calls = vec![0_usize; program.functions.0.len()];
    let all = program.functions.0.iter().flat_map(|function| Code::all_in(&function.body));
    all.filter_map(Code::callee).for_each(|callee| calls[callee.0] += 1);
    let mut changes: Vec<FxHashSet<VarId>> = Vec::new();
    for at in 0..program.functions.0.len() {
        let (earlier, later) = program.functions.0.split_at_mut(at);
        let function = &mut later[0];
        Code::rewrite(&mut function.body, &mut |code, body| match code {
            Code::Call(id, _) if is_written_out(&earlier[id.0], calls[id.0]) => {
                body.extend_from_slice(&earlier[id.0].body)
            }
            code => body.push(code),
        });
        let body = std::mem::take(&mut function.body);
        function.body = Simplifier { changes: &changes }.body(&mut Known::new(&program.model), body);
        let changed = Simplifier { changes: &changes }.changed(&function.body);
        changes.push(changed);
    }
    drop_uncalled(program);
    while drop_unread(program) {}
}

fn is_written_out(function: &Function, calls: usize) -> bool {
    function.is_inline && (calls == 1 || Code::all_in(&function.body).count() <= LARGEST_COPIED)
}

/// Takes out the marks that only tests need, and what is then empty.
pub(super) fn drop_trigger_marks(program: &mut Program) {
    retain(program, |code| !matches!(code, Code::Mark(Mark::Trigger(_))));
}

fn retain(program: &mut Program, is_kept: impl Fn(&Code) -> bool) {
    let mut is_empty: Vec<bool> = Vec::new();
    for function in &mut program.functions.0 {
        Code::rewrite(&mut function.body, &mut |code, body| match &code {
            Code::Call(id, _) if is_empty[id.0] => {}
            Code::If(..) | Code::Switch(..) if code.bodies().iter().all(|inner| inner.is_empty()) => {}
            _ => body.extend(is_kept(&code).then_some(code)),
        });
        is_empty.push(function.body.is_empty());
    }
    drop_uncalled(program);
}

/// A function that nothing calls loses its body and its name.
pub(super) fn drop_uncalled(program: &mut Program) {
    let mut called: FxHashSet<usize> = [program.start.0, program.deliver.0, program.elapse.0].into_iter().collect();
    for (at, function) in program.functions.0.iter_mut().enumerate().rev() {
        if !called.contains(&at) {
            *function = Function::default();
        }
        called.extend(Code::all_in(&function.body).filter_map(Code::callee).map(|callee| callee.0));
    }
}

/// Says whether it dropped a variable.
fn drop_unread(program: &mut Program) -> bool {
    let mut read = FxHashSet::default();
    for code in program.functions.0.iter().flat_map(|function| Code::all_in(&function.body)) {
        read.extend(code.reads().into_iter().flat_map(variables_in).filter(|&id| Some(id) != code.target()));
    }
    let model = &program.model;
    let is_unread = |id: &mut VarId| model[*id].role == Role::Internal && !read.contains(id);
    let unread: FxHashSet<VarId> = program.fields.extract_if(.., is_unread).collect();
    retain(program, |code| code.target().is_none_or(|id| !unread.contains(&id)));
    !unread.is_empty()
}

struct Simplifier<'s> {
    /// By function, the variables that it may change.
    changes: &'s [FxHashSet<VarId>],
}

impl Simplifier<'_> {
    fn changed(&self, body: &[Code]) -> FxHashSet<VarId> {
        let callees = Code::all_in(body).filter_map(Code::callee).unique();
        let inside = callees.flat_map(|callee| &self.changes[callee.0]).copied();
        Code::all_in(body).filter_map(Code::target).chain(inside).collect()
    }

    fn body(&self, known: &mut Known<'_>, body: Vec<Code>) -> Vec<Code> {
        let mut done = Vec::with_capacity(body.len());
        let count = body.len();
        for (at, code) in body.into_iter().enumerate() {
            let start = done.len();
            deeper(|| self.statement(known, code, &mut done));
            if Code::ends(&done) || at + 1 == count {
                break;
            }
            let changed = self.changed(&done[start..]);
            known.forget(|id| changed.contains(&id));
            // A check may be compiled out, so what it tests is not known after it.
            match &done[start..] {
                [Code::Assign(target, value)] if value.constant().is_some() && is_fixed(target) => {
                    known.learn(&Expr::Binary(Op::Eq, target.clone().into(), value.clone().into()), true);
                }
                [Code::If(condition, then, otherwise)] if Code::ends(then) && otherwise.is_empty() => {
                    // Only a path that has ended can have changed anything.
                    known.learn(condition, false);
                }
                _ => {}
            }
        }
        done
    }

    fn inside(&self, known: &Known<'_>, condition: &Expr, truth: bool, body: Vec<Code>) -> Vec<Code> {
        let mut known = known.clone();
        known.learn(condition, truth);
        self.body(&mut known, body)
    }

    fn statement(&self, known: &mut Known<'_>, code: Code, done: &mut Vec<Code>) {
        match code {
            Code::Assign(target, value) => {
                let target = if let Expr::Element(..) = target { simple_element(known, &target) } else { target };
                let value = known.simplify(&value);
                done.extend((target != value).then_some(Code::Assign(target, value)));
            }
            Code::Require(condition, fault) => match known.simplify(&condition) {
                Expr::Bool(true) => {}
                condition => done.push(Code::Require(condition, fault)),
            },
            Code::If(condition, then, otherwise) => match known.simplify(&condition) {
                Expr::Bool(truth) => done.extend(self.body(&mut known.clone(), if truth { then } else { otherwise })),
                condition => {
                    let then = self.inside(known, &condition, true, then);
                    let otherwise = self.inside(known, &condition, false, otherwise);
                    branch(condition, then, otherwise, done);
                }
            },
            Code::Switch(subject, arms, otherwise) => {
                let otherwise = self.body(&mut known.clone(), otherwise);
                let mut merged: IndexMap<Vec<Code>, Vec<Expr>, FxBuildHasher> = IndexMap::default();
                for Arm { labels, body } in arms {
                    let is_it = Expr::any(labels.iter().map(|label| subject.clone().equals(label.clone())));
                    let body = self.inside(known, &is_it, true, body);
                    if body != otherwise {
                        merged.entry(body).or_default().extend(labels);
                    }
                }
                let arms = merged.into_iter().map(|(body, labels)| Arm { labels, body }).collect_vec();
                if arms.is_empty() { done.extend(otherwise) } else { done.push(Code::Switch(subject, arms, otherwise)) }
            }
            Code::While(condition, body) => {
                let changed = self.changed(&body);
                known.forget(|id| changed.contains(&id));
                let body = self.inside(known, &condition, true, body);
                done.push(Code::While(condition, body));
            }
            other => done.push(other),
        }
    }
}

fn is_fixed(target: &Expr) -> bool {
    target.operands().all(|index| index.constant().is_some())
}

/// The element itself, even where its value is known.
fn simple_element(known: &Known<'_>, element: &Expr) -> Expr {
    let simple = element.map_operands(|index| known.clone().simplify(index));
    Known::new(known.model()).simplify(&simple)
}

/// Adds an `if` in its shortest form.
fn branch(condition: Expr, then: Vec<Code>, otherwise: Vec<Code>, done: &mut Vec<Code>) {
    match (&then[..], &otherwise[..]) {
        _ if then == otherwise => done.extend(then),
        ([], _) => done.push(Code::when(condition.negated(), otherwise)),
        (_, [Code::Return(Outcome::Refused)]) => {
            done.push(Code::when(condition.negated(), otherwise));
            done.extend(then);
        }
        _ => done.push(Code::If(condition, then, otherwise)),
    }
}
