//! A model on its way to a back end, with the parts that only shaped models have.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parentheses::parenthesize;
use crate::diagnostic::Place;
use crate::ir::view::{self, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::model::{Assertion, Claims, Domain, Expr, Form, Model, Step, Stmt, VarId, Variable};

/// What a step of a shaped model is.
#[derive(Clone, Debug)]
pub(super) enum Part {
    /// The step of the original model with this number.
    Step(i64),
    /// An unnumbered step, which only picks a row of a step table.
    Choice,
    /// Statements that run after each step of the process.
    Epilogue,
}

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) step: Step,
    pub(super) part: Part,
    /// Only formulas need it.
    pub(super) for_formulas: bool,
}

pub(crate) struct Shaped {
    /// The steps of its processes are in `pieces`, and its own assertions in `claims`.
    pub(super) model: Model,
    pub(super) pieces: Vec<Vec<Piece>>,
    /// Each with the number, from 1, of its claim in the original model.
    pub(super) claims: Vec<(usize, Assertion)>,
    /// Conditions on every step, over the next state too.
    pub(super) constraints: Vec<Expr>,
    pub(super) definitions: Vec<(VarId, Expr)>,
    /// The variables that are constant tables, and those that are chosen anew for each step.
    pub(super) tables: Vec<VarId>,
    pub(super) inputs: Vec<VarId>,
    pub(super) bits: u32,
    /// The variable that says that a claim has failed.
    pub(super) failed: Option<VarId>,
    numbers: FxHashMap<(String, String), usize>,
    names: FxHashSet<String>,
}

impl Shaped {
    /// Takes `model` apart. `claims` are those of the model that it was made from.
    pub(super) fn new(mut model: Model, claims: &Claims<'_>) -> Self {
        let mut number = -1;
        let mut piece = |step: Step| {
            number += 1;
            Piece { step, part: Part::Step(number), for_formulas: false }
        };
        let pieces =
            model.processes.iter_mut().map(|process| process.steps.drain(..).map(&mut piece).collect()).collect();
        let asserted = claims.iter().enumerate().filter(|(_, claim)| claim.form == Form::Always);
        model.assertions.clear();
        Self {
            numbers: asserted.map(|(index, claim)| ((claim.kind.clone(), claim.name.clone()), index + 1)).collect(),
            names: model.variables.iter().map(|variable| variable.name.clone()).collect(),
            model,
            pieces,
            claims: Vec::new(),
            constraints: Vec::new(),
            definitions: Vec::new(),
            tables: Vec::new(),
            inputs: Vec::new(),
            bits: 32,
            failed: None,
        }
    }

    /// The number, from 1, of the claim that an `always` assertion belongs to.
    pub(super) fn number(&self, kind: &str, name: &str) -> usize {
        self.numbers.get(&(kind.to_owned(), name.to_owned())).copied().unwrap_or_default()
    }

    /// Adds a variable of the back end's own, with a name that is no other's.
    pub(super) fn variable(&mut self, name: &str, domain: Domain, initial: i64) -> VarId {
        let mut name = name.to_owned();
        while !self.names.insert(name.clone()) {
            name.push('\'');
        }
        self.model.add_variable(Variable::internal(name, Place::NONE, domain, initial))
    }

    /// Gives `expr` a name, unless it is a constant.
    pub(super) fn define(&mut self, name: &str, expr: Expr) -> Expr {
        if expr.constant().is_some() {
            return expr;
        }
        let id = self.variable(name, Domain::Boolean, 0);
        self.definitions.push((id, expr));
        Expr::Var(id)
    }

    /// Adds the `model` element, with no parent yet.
    pub(crate) fn write(mut self, ir: &mut Ir, target: &str) -> NodeId {
        for (process, pieces) in self.model.processes.iter_mut().zip(&mut self.pieces) {
            process.steps = pieces.iter_mut().map(|piece| std::mem::take(&mut piece.step)).collect();
        }
        self.model.assertions = self.claims.iter().map(|(_, claim)| claim.clone()).collect();
        let root = self.model.write(ir);
        ir.set(root, Attr::ShapedFor, target);
        ir.set(root, Attr::Bits, &self.bits.to_string());
        self.failed.into_iter().for_each(|failed| ir.set(root, Attr::Failed, &self.model[failed].name));
        let children = |ir: &Ir, parent: NodeId, tag: Tag| ir.node(parent).all(tag).map(Node::id).collect_vec();

        let in_steps = ir.node(root).children().flat_map(Node::children).flat_map(Node::descendants);
        let number = |claim: view::Assertion<'_>| Some((claim.node_id(), self.number(claim.kind(), claim.name()?)));
        let inline = in_steps.filter_map(number).collect_vec();
        let own = children(ir, root, Tag::Assertion).into_iter().zip(self.claims.iter().map(|(number, _)| *number));
        own.chain(inline).for_each(|(id, number)| ir.set(id, Attr::Number, &number.to_string()));

        let steps = children(ir, root, Tag::Process)
            .into_iter()
            .flat_map(|process| children(ir, process, Tag::Step))
            .collect_vec();
        for (id, piece) in steps.into_iter().zip(self.pieces.iter().flatten()) {
            match &piece.part {
                Part::Step(number) => ir.set(id, Attr::Number, &number.to_string()),
                Part::Choice => {}
                Part::Epilogue => ir.set_tag(id, Tag::Epilogue),
            }
            if piece.for_formulas {
                ir.set(id, Attr::ForFormulas, "true");
            }
        }

        let variables = children(ir, root, Tag::Variable);
        self.inputs.iter().for_each(|input| ir.set(variables[input.0], Attr::Input, "true"));
        let first_member = ir
            .node(root)
            .children()
            .find(|child| matches!(child.tag(), Tag::Procedure | Tag::Process | Tag::Justice | Tag::Assertion));
        let first_member = first_member.map(Node::id);
        for (id, expr) in &self.definitions {
            let expr = self.model.write_expr(ir, expr, Place::NONE);
            let definition = ir.add(Tag::Definition, Place::NONE, &[(Attr::Name, &self.model[*id].name)], [expr]);
            ir.detach(variables[id.0]);
            match first_member {
                Some(member) => ir.insert_before(member, definition),
                None => ir.append(root, definition),
            }
        }
        for id in &self.tables {
            let table = &self.model[*id];
            let values = self.model[*id].initial.iter().join(" ");
            ir.detach(variables[id.0]);
            ir.add_child(root, Tag::StepTable, Place::NONE, &[(Attr::Name, &table.name), (Attr::Values, &values)]);
        }
        for constraint in &self.constraints {
            let expr = self.model.write_expr(ir, constraint, Place::NONE);
            let constraint = ir.add(Tag::Constraint, Place::NONE, &[], [expr]);
            ir.append(root, constraint);
        }
        parenthesize(ir, root);
        root
    }
}

impl Piece {
    pub(super) fn epilogue(body: Vec<Stmt>, for_formulas: bool) -> Self {
        Self { step: Step { body, ..Step::default() }, part: Part::Epilogue, for_formulas }
    }

    /// The condition of its first statement, which after [`super::guards::hoist`] is its only `await`.
    pub(super) fn guard(&self) -> &Expr {
        if let Some(Stmt::Await(guard, _)) = self.step.body.first() { guard } else { &Expr::TRUE }
    }
}
