//! Turns a tree of tests and statements into operations on four registers.
//!
//! An expression is worked out in the register whose number is its depth. Past the third, it waits in memory.

use super::tree::{self, Item, Path};
use crate::analysis::asm::code::REGISTERS;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::{CodeBranchOp, CodeComputeOp};
use crate::ir::{Attr, Ir, NodeId, Tag, deeper};
use crate::model::{Expr, Op, Stmt, VarId};
use crate::passes::tables::Machine;
use crate::passes::tables::dispatcher::Primitive;

/// The array in which values wait.
pub(super) const TEMPORARY: &str = "code.temporary";
const LAST_REGISTER: usize = REGISTERS - 1;

#[derive(Clone, Copy)]
struct Label(usize);

/// What is put off until the cell has ended, so that no handler finds it half done.
#[derive(Clone, Copy, Default)]
struct Deferred {
    unmasks: bool,
    waits: bool,
}

pub(super) struct Writer<'a> {
    ir: &'a mut Ir,
    machine: &'a Machine,
    routine: NodeId,
    place: Place,
    /// Whether anything jumps to each label.
    labels: Vec<bool>,
    refused: Label,
    /// How many values wait in memory now, and at most.
    waiting: usize,
    pub(super) temporaries: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(ir: &'a mut Ir, machine: &'a Machine) -> Self {
        Self {
            ir,
            machine,
            routine: Ir::ROOT,
            place: Place::NONE,
            labels: Vec::new(),
            refused: Label(0),
            waiting: 0,
            temporaries: 0,
        }
    }

    pub(super) fn routine(&mut self, place: Place, attrs: &[(Attr, &str)], paths: &[Path<'_>]) -> Result<NodeId> {
        self.routine = self.ir.add(Tag::CodeRoutine, place, attrs, []);
        self.place = place;
        self.refused = self.label();
        self.paths(paths, self.refused, Deferred::default(), None)?;
        if paths.is_empty() || self.labels[self.refused.0] {
            self.place = place;
            self.put(self.refused);
            self.add(Tag::CodeReturn, &[(Attr::Value, &0)]);
        }
        Ok(self.routine)
    }

    fn add(&mut self, tag: Tag, attrs: &[(Attr, &dyn ToString)]) -> NodeId {
        let node = self.ir.add_child(self.routine, tag, self.place, &[]);
        attrs.iter().for_each(|(name, value)| self.ir.set(node, *name, &value.to_string()));
        node
    }

    fn label(&mut self) -> Label {
        self.labels.push(false);
        Label(self.labels.len() - 1)
    }

    /// Every jump goes forward, so it is known by now whether the label is needed.
    fn put(&mut self, label: Label) {
        if self.labels[label.0] {
            self.add(Tag::CodeLabel, &[(Attr::Name, &label.0)]);
        }
    }

    fn jump(&mut self, label: Label) {
        self.labels[label.0] = true;
        self.add(Tag::CodeJump, &[(Attr::Target, &label.0)]);
    }

    /// `cell` is the place of the cell whose comment has been written.
    fn paths(&mut self, paths: &[Path<'_>], otherwise: Label, later: Deferred, cell: Option<Place>) -> Result<()> {
        for (index, path) in paths.iter().enumerate() {
            let next = (index + 1 < paths.len()).then(|| self.label());
            deeper(|| self.path(path, next.unwrap_or(otherwise), later, cell))?;
            next.into_iter().for_each(|next| self.put(next));
        }
        Ok(())
    }

    fn path(
        &mut self,
        path: &Path<'_>,
        mut otherwise: Label,
        mut later: Deferred,
        mut cell: Option<Place>,
    ) -> Result<()> {
        let step = path.step;
        self.place = step.place;
        if cell != Some(step.place) && path.next.iter().all(|next| next.step.place == step.place) {
            let title = step
                .label
                .event
                .as_ref()
                .zip(step.label.state.as_ref())
                .map(|(event, state)| format!("{event} in {state}"));
            self.add(
                Tag::CodeComment,
                &[(Attr::Text, &format!("{}: {}", step.place, title.as_deref().unwrap_or("entry")))],
            );
            cell = Some(step.place);
        }
        for item in &path.items {
            self.item(item, otherwise, &mut later)?;
            if let Item::Do(_) = item {
                otherwise = self.refused;
            }
        }
        self.paths(&path.next, otherwise, later, cell)
    }

    fn item(&mut self, item: &Item, otherwise: Label, later: &mut Deferred) -> Result<()> {
        let Machine { model, dispatcher, .. } = self.machine;
        match item {
            Item::Test(condition) => self.branch(condition, false, otherwise, 0)?,
            Item::Title(id) => {
                self.place = model[*id].place;
                self.add(Tag::CodeComment, &[(Attr::Text, &model[*id].name)]);
            }
            Item::Do(statement) => self.statement(statement, later)?,
            Item::End => {
                if later.unmasks {
                    self.add(Tag::CodeUnmask, &[]);
                }
                if later.waits {
                    self.add(Tag::CodeWait, &[]);
                }
                if !(later.waits && dispatcher.context.is_some()) {
                    self.add(Tag::CodeReturn, &[(Attr::Value, &1)]);
                }
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt, later: &mut Deferred) -> Result<()> {
        match statement {
            Stmt::Assign(target, value, place) => {
                self.place = *place;
                self.assign(target, value)?;
            }
            Stmt::If(condition, then, otherwise, _) => {
                let other = self.label();
                let end = self.label();
                self.branch(condition, false, other, 0)?;
                tree::flatten(self.machine, then).iter().try_for_each(|item| self.item(item, self.refused, later))?;
                self.jump(end);
                self.put(other);
                tree::flatten(self.machine, otherwise)
                    .iter()
                    .try_for_each(|item| self.item(item, self.refused, later))?;
                self.put(end);
            }
            Stmt::Invoke(id) => {
                self.place = self.machine.model[*id].place;
                self.primitive(&self.machine.dispatcher.primitives[id], later)?;
            }
            // `tree::flatten` and `lower-inboxes` leave none of these.
            Stmt::Await(..) | Stmt::Assert(_) | Stmt::Warn(..) | Stmt::Enqueue(..) | Stmt::Dequeue(_) => {}
        }
        Ok(())
    }

    fn primitive(&mut self, primitive: &Primitive, later: &mut Deferred) -> Result<()> {
        let Machine { model, dispatcher, .. } = self.machine;
        match (primitive, dispatcher.context) {
            (Primitive::Mask | Primitive::Unmask, context) => {
                let masks = *primitive == Primitive::Mask;
                if masks && context.is_none() {
                    self.add(Tag::CodeMask, &[]);
                }
                later.unmasks = !masks && context.is_none();
                dispatcher
                    .masked
                    .into_iter()
                    .try_for_each(|masked| self.assign(&Expr::Var(masked), &Expr::Bool(masks)))?;
            }
            (Primitive::Wait, _) => later.waits = true,
            (Primitive::Save(task), Some(context)) => {
                self.value(task, 0)?;
                self.add(Tag::CodeSave, &[]);
                self.assign(&Expr::Var(context), &Expr::of(model[context].domain, 0))?;
            }
            (Primitive::Restore(task), Some(context)) => {
                self.assign(&Expr::Var(context), task)?;
                self.add(Tag::CodeRestore, &[]);
            }
            (Primitive::Call(name, result), _) => {
                self.ir.set(self.routine, Attr::Calls, "true");
                self.add(Tag::CodeCall, &[(Attr::Name, name)]);
                result.iter().for_each(|result| {
                    _ = self.add(Tag::CodeStore, &[(Attr::From, &0), (Attr::Name, &model[*result].name)])
                });
            }
            (Primitive::From(_) | Primitive::Save(_) | Primitive::Restore(_), _) => {}
        }
        Ok(())
    }

    /// Leaves the value in register 0.
    fn assign(&mut self, target: &Expr, value: &Expr) -> Result<()> {
        self.value(value, 0)?;
        match target {
            Expr::Element(id, index) => self.access(Tag::CodeStore, (Attr::From, 0), *id, Some(index), 1),
            Expr::Var(id) => self.access(Tag::CodeStore, (Attr::From, 0), *id, None, 1),
            _ => fail(self.place, "code can assign only to a variable or an element"),
        }
    }

    /// A load or a store, whose index is worked out in the register `free`.
    fn access(&mut self, tag: Tag, data: (Attr, usize), id: VarId, index: Option<&Expr>, free: usize) -> Result<()> {
        let index = match index {
            Some(Expr::Int(offset)) => Some((Attr::Offset, *offset)),
            Some(index) => Some(self.value(index, free).map(|()| (Attr::Index, free as i64))?),
            None => None,
        };
        let node = self.add(tag, &[(data.0, &data.1), (Attr::Name, &self.machine.model[id].name)]);
        index.into_iter().for_each(|(name, value)| self.ir.set(node, name, &value.to_string()));
        Ok(())
    }

    fn value(&mut self, expr: &Expr, to: usize) -> Result<()> {
        let Machine { model, dispatcher, .. } = self.machine;
        match expr {
            Expr::Enum(id, value) => {
                let name = &model[*id].values[*value].0;
                if *value > 0
                    && dispatcher.context.is_some_and(|context| Expr::of(model[context].domain, *value as i64) == *expr)
                {
                    let error = Diagnostic::error(
                        self.place,
                        format!("this names the task `{name}`, but in the code tasks are addresses that only C knows"),
                    );
                    return Err(error
                        .hint("get tasks from C with `call(FUNCTION, VARIABLE)`, and compare variables")
                        .into());
                }
                self.add(Tag::CodeConstant, &[(Attr::To, &to), (Attr::Value, value), (Attr::Text, name)]);
            }
            Expr::Int(value) => _ = self.add(Tag::CodeConstant, &[(Attr::To, &to), (Attr::Value, value)]),
            Expr::Bool(truth) => self.value(&Expr::Int((*truth).into()), to)?,
            Expr::Var(id) => self.access(Tag::CodeLoad, (Attr::To, to), *id, None, to)?,
            Expr::Element(id, index) => deeper(|| self.access(Tag::CodeLoad, (Attr::To, to), *id, Some(index), to))?,
            Expr::Binary(op, left, right) if let Lowered::Compute(op) = lowered(*op) => {
                let (left, right) = deeper(|| self.pair(left, right, to))?;
                self.add(
                    Tag::CodeCompute,
                    &[(Attr::Op, &op), (Attr::To, &to), (Attr::Left, &left), (Attr::Right, &right)],
                );
            }
            Expr::Choice(condition, then, otherwise) => deeper(|| self.choice(condition, then, otherwise, to))?,
            Expr::Not(_) | Expr::Binary(..) => self.choice(expr, &Expr::Int(1), &Expr::Int(0), to)?,
            Expr::Head(..) | Expr::Length(_) | Expr::Temporal(..) => {
                return fail(self.place, "code cannot work this out");
            }
        }
        Ok(())
    }

    fn choice(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, to: usize) -> Result<()> {
        let other = self.label();
        let end = self.label();
        self.branch(condition, false, other, to)?;
        self.value(then, to)?;
        self.jump(end);
        self.put(other);
        self.value(otherwise, to)?;
        self.put(end);
        Ok(())
    }

    /// Works out two values, with no register below `free`, and tells which registers hold them.
    fn pair(&mut self, left: &Expr, right: &Expr, free: usize) -> Result<(usize, usize)> {
        self.value(left, free)?;
        if free + 1 < LAST_REGISTER || right.operands().next().is_none() {
            return self.value(right, free + 1).map(|()| (free, free + 1));
        }
        let slot = self.waiting;
        self.waiting = slot + 1;
        self.temporaries = self.temporaries.max(self.waiting);
        self.add(Tag::CodeStore, &[(Attr::From, &free), (Attr::Name, &TEMPORARY), (Attr::Offset, &slot)]);
        self.value(right, free)?;
        self.add(Tag::CodeLoad, &[(Attr::To, &LAST_REGISTER), (Attr::Name, &TEMPORARY), (Attr::Offset, &slot)]);
        self.waiting = slot;
        Ok((LAST_REGISTER, free))
    }

    /// Jumps if the condition is `when`.
    fn branch(&mut self, condition: &Expr, when: bool, target: Label, free: usize) -> Result<()> {
        let ([if_true, if_false], left, right) = match condition {
            Expr::Not(inner) => return deeper(|| self.branch(inner, !when, target, free)),
            Expr::Binary(op, left, right) if let Lowered::ShortCircuit { settling, whole } = lowered(*op) => {
                let past = self.label();
                deeper(|| self.branch(left, settling, if whole == when { target } else { past }, free))?;
                deeper(|| self.branch(right, when, target, free))?;
                self.put(past);
                return Ok(());
            }
            Expr::Binary(op, left, right) if let Lowered::Compare(op, opposite) = lowered(*op) => {
                ([op, opposite], &**left, &**right)
            }
            value => ([CodeBranchOp::Ne, CodeBranchOp::Eq], value, &Expr::Int(0)),
        };
        let (left, right) = deeper(|| self.pair(left, right, free))?;
        let op = if when { if_true } else { if_false };
        self.labels[target.0] = true;
        self.add(
            Tag::CodeBranch,
            &[(Attr::Op, &op), (Attr::Left, &left), (Attr::Right, &right), (Attr::Target, &target.0)],
        );
        Ok(())
    }
}

/// What code has for an operator of a model.
enum Lowered {
    Compute(CodeComputeOp),
    /// The comparison, and its opposite.
    Compare(CodeBranchOp, CodeBranchOp),
    /// The value of the left side that settles the whole, and what the whole then is.
    ShortCircuit {
        settling: bool,
        whole: bool,
    },
}

fn lowered(op: Op) -> Lowered {
    match op {
        Op::Add => Lowered::Compute(CodeComputeOp::Add),
        Op::Sub => Lowered::Compute(CodeComputeOp::Sub),
        Op::Mul => Lowered::Compute(CodeComputeOp::Mul),
        Op::Div => Lowered::Compute(CodeComputeOp::Div),
        Op::Rem => Lowered::Compute(CodeComputeOp::Rem),
        Op::Eq | Op::Iff => Lowered::Compare(CodeBranchOp::Eq, CodeBranchOp::Ne),
        Op::Ne => Lowered::Compare(CodeBranchOp::Ne, CodeBranchOp::Eq),
        Op::Lt => Lowered::Compare(CodeBranchOp::Lt, CodeBranchOp::Ge),
        Op::Le => Lowered::Compare(CodeBranchOp::Le, CodeBranchOp::Gt),
        Op::Gt => Lowered::Compare(CodeBranchOp::Gt, CodeBranchOp::Le),
        Op::Ge => Lowered::Compare(CodeBranchOp::Ge, CodeBranchOp::Lt),
        Op::And => Lowered::ShortCircuit { settling: false, whole: false },
        Op::Or => Lowered::ShortCircuit { settling: true, whole: true },
        Op::Implies => Lowered::ShortCircuit { settling: false, whole: true },
    }
}
