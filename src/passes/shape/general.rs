//! The simplifications of a model that any back end may ask for. Each keeps its states and its verdicts.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::guards;
use crate::diagnostic::{Place, Result, fail};
use crate::ir::view::View;
use crate::ir::{Attr, Ir, deeper};
use crate::model::{Expr, Form, Model, Op, Stmt, VarId, Variable};
use crate::passes::model::{inboxes, range_checks, the_model};

/// An index inside an index multiplies the choices.
const LARGEST_EXPRESSION: usize = 1_000_000;
const MOST_STATEMENTS: usize = 20_000_000;

/// Runs `simplify` on the model, unless the pass called `name` has run already.
pub(crate) fn apply(ir: &mut Ir, name: &str, simplify: fn(&mut Model) -> Result<()>) -> Result<()> {
    let unit = the_model(ir)?;
    if let Some(target) = unit.shaped_for() {
        return fail(unit.place(), format!("this model is shaped for {target}; use a dump from before that pass"));
    }
    let done = unit.simplified().into_iter().flat_map(str::split_whitespace).collect_vec();
    if done.contains(&name) {
        return Ok(());
    }
    let mut model = Model::read(unit)?;
    if done.is_empty() {
        range_checks::insert(&mut model);
        pin_range_checks(&mut model);
    }
    inboxes::lower(&mut model);
    simplify(&mut model)?;
    let done = done.into_iter().chain([name]).join(" ");
    let old = unit.node_id();
    let new = model.write(ir);
    ir.set(new, Attr::Simplified, &done);
    ir.replace(old, new);
    Ok(())
}

/// `check` drops generated assertions and makes them anew, and what they guard may no longer be there to be found.
fn pin_range_checks(model: &mut Model) {
    let conditions = model.invariants().into_iter().map(|(_, condition)| condition).collect_vec();
    let invariants = model.assertions.iter_mut().filter(|assertion| assertion.form == Form::Always);
    for (assertion, condition) in invariants.zip(conditions) {
        assertion.expr = condition;
        assertion.generated = false;
    }
    model.rewrite(&mut |mut statement, body| {
        if let Stmt::Assert(assertion) = &mut statement {
            assertion.generated = false;
        }
        body.push(statement);
    });
}

pub(crate) fn hoist_guards(model: &mut Model) -> Result<()> {
    guards::hoist(model, true)
}

pub(crate) fn inline_procedures(model: &mut Model) -> Result<()> {
    let mut sizes: Vec<usize> = Vec::new();
    let size = |body: &[Stmt], sizes: &[usize]| {
        let own = |statement: &Stmt| if let Stmt::Invoke(id) = statement { sizes[id.0] } else { 1 };
        Stmt::all_in(body).map(own).fold(0, usize::saturating_add)
    };
    for procedure in &model.procedures {
        sizes.push(size(&procedure.body, &sizes));
    }
    let in_steps = model.steps().map(|(_, step)| size(&step.body, &sizes));
    if in_steps.chain(sizes.iter().copied()).fold(0, usize::saturating_add) > MOST_STATEMENTS {
        return fail(model.place, format!("written out, this model is past the limit of {MOST_STATEMENTS} statements"));
    }
    let inline = |body: &mut Vec<Stmt>, bodies: &[Vec<Stmt>]| {
        Stmt::rewrite(body, &mut |statement, kept| match statement {
            Stmt::Invoke(id) => kept.extend_from_slice(&bodies[id.0]),
            statement => kept.push(statement),
        });
    };
    let mut bodies = Vec::new();
    for mut procedure in std::mem::take(&mut model.procedures) {
        inline(&mut procedure.body, &bodies);
        bodies.push(procedure.body);
    }
    model.bodies_mut().for_each(|body| inline(body, &bodies));
    Ok(())
}

/// An index that is not constant becomes a choice among the elements. One that is out of range has failed its check.
pub(crate) fn flatten_arrays(model: &mut Model) -> Result<()> {
    let scalars = Scalars::replace_arrays(model);
    let is_too_large = |(expr, _): &(&Expr, Place)| scalars.size(expr) > LARGEST_EXPRESSION;
    if let Some((_, place)) = model.exprs().find(is_too_large) {
        return fail(place, format!("without arrays, this is past the limit of {LARGEST_EXPRESSION} words and signs"));
    }
    model.rewrite(&mut |statement, body| match statement {
        Stmt::Assign(Expr::Element(array, index), value, place) => {
            let assign =
                |at: usize| vec![Stmt::Assign(Expr::element(array, Expr::Int(at as i64)), value.clone(), place)];
            let branch = |test: Expr, then, otherwise| vec![Stmt::If(test, then, otherwise, place)];
            body.extend(by_halves(&index, 0, scalars.0[array.0].len(), &assign, &branch));
        }
        statement => body.push(statement),
    });
    model.rewrite_exprs(&|expr| scalars.read(expr));
    Ok(())
}

/// The new variables for each old one.
struct Scalars(Vec<Vec<VarId>>);

impl Scalars {
    fn replace_arrays(model: &mut Model) -> Self {
        let old = std::mem::take(&mut model.variables);
        let mut taken: FxHashSet<String> = old.iter().map(|variable| variable.name.clone()).collect();
        let mut split = |variable: Variable| {
            if !variable.is_array {
                return vec![model.add_variable(variable)];
            }
            let template = Variable { is_array: false, every_value: false, initial: Vec::new(), ..variable.clone() };
            let element = |(at, &initial): (usize, &i64)| {
                let mut name = format!("{}[{at}]", variable.name);
                while !taken.insert(name.clone()) {
                    name.push('\'');
                }
                model.add_variable(Variable { name, initial: vec![initial], ..template.clone() })
            };
            variable.initial.iter().enumerate().map(element).collect()
        };
        Self(old.into_iter().map(&mut split).collect())
    }

    /// About how many parts [`Self::read`] would give.
    fn size(&self, expr: &Expr) -> usize {
        let own = deeper(|| expr.operands().map(|operand| self.size(operand)).fold(1, usize::saturating_add));
        match expr {
            Expr::Element(array, index) if index.constant().is_none() => own.saturating_mul(self.0[array.0].len()),
            _ => own,
        }
    }

    fn read(&self, expr: &Expr) -> Expr {
        match expr {
            Expr::Var(id) => Expr::Var(self.0[id.0][0]),
            Expr::Element(array, index) => {
                let elements = &self.0[array.0];
                by_halves(&deeper(|| self.read(index)), 0, elements.len(), &|at| Expr::Var(elements[at]), &Expr::choose)
            }
            _ => deeper(|| expr.rebuild(|operand| self.read(operand))),
        }
    }
}

/// What `one` gives for the position in `from..to` that `index` has.
fn by_halves<T>(index: &Expr, from: usize, to: usize, one: &dyn Fn(usize) -> T, choose: &dyn Fn(Expr, T, T) -> T) -> T {
    if let Some(at) = index.constant().or((to - from == 1).then_some(0)) {
        return one(at.clamp(from as i64, to as i64 - 1) as usize);
    }
    let middle = from.midpoint(to);
    let is_low = index.clone().binary(Op::Lt, Expr::Int(middle as i64));
    choose(is_low, by_halves(index, from, middle, one, choose), by_halves(index, middle, to, one, choose))
}
