//! Writes a program into the tree.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Function, FunctionId, Mark, Outcome, variables_in};
use super::storage::{self, Expressions};
use super::{Program, api};
use crate::diagnostic::Place;
use crate::ir::view::{AssignOp, ProgramFunctionKind};
use crate::ir::{Attr, Ir, NodeId, Tag, deeper};
use crate::model::{Expr, VarId};

/// So many like assignments to one array become a loop.
const SHORTEST_LOOP: usize = 4;

struct Writer<'w> {
    program: &'w Program,
    out: Expressions<'w>,
    /// By function: its name, which no other has, whether it can meet a fault, and whether it gives an outcome.
    names: Vec<String>,
    can_fail: Vec<bool>,
    gives: Vec<bool>,
    /// By the mark of a line: what a comment calls it.
    lines: FxHashMap<i64, (String, Place)>,
}

pub(super) fn write(program: &Program, ir: &mut Ir) -> NodeId {
    let model = &program.model;
    let api = api::write(program, ir);
    let root = ir.add(Tag::Program, model.place, &[], [api]);
    for &id in &program.tables {
        let table = api::declare(model, id, Tag::ProgramTable, root, ir);
        ir.set(table, Attr::Values, &model[id].initial.iter().join(" "));
    }
    let mut lines = FxHashMap::default();
    for cell in program.triggers.iter().flat_map(|trigger| &trigger.meetings.cells) {
        for line in &cell.lines {
            let guard = line.guard.as_ref().map_or(String::new(), |guard| format!(" [{guard}]"));
            lines
                .extend(line.mark.map(|mark| (mark, (format!("{} in {}{guard}", cell.event, cell.state), cell.place))));
        }
    }
    let can_fail = program.functions.reaching(|code| matches!(code, Code::Require(..)));
    let returns = |function: &Function| {
        Code::all_in(&function.body).any(|code| matches!(code, Code::Return(_) | Code::Finish(_)))
    };
    let gives = program.functions.0.iter().zip(&can_fail).map(|(function, &can_fail)| can_fail || returns(function));
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    let names = program.functions.0.iter().map(|function| {
        match counts.entry(&function.name).and_modify(|it| *it += 1).or_insert(1) {
            1 => function.name.clone(),
            count => format!("{} ({count})", function.name),
        }
    });
    let out = Expressions { model, fields: program.fields.iter().copied().collect(), ir };
    let mut writer = Writer { program, out, names: names.collect(), gives: gives.collect(), can_fail, lines };
    let named = (0..program.functions.0.len()).map(FunctionId).filter(|&id| !program.functions[id].name.is_empty());
    let (public, own): (Vec<FunctionId>, Vec<FunctionId>) = named.partition(|&id| writer.kind(id).is_some());
    let public = public.into_iter().sorted_by_key(|&id| id != program.start);
    own.into_iter().chain(public).for_each(|id| writer.function(root, id));
    root
}

impl Writer<'_> {
    fn kind(&self, id: FunctionId) -> Option<ProgramFunctionKind> {
        let Program { start, deliver, elapse, .. } = *self.program;
        let kinds = [ProgramFunctionKind::Start, ProgramFunctionKind::Deliver, ProgramFunctionKind::Elapse];
        [start, deliver, elapse].into_iter().zip(kinds).find(|(other, _)| *other == id).map(|(_, kind)| kind)
    }

    fn add(&mut self, parent: NodeId, tag: Tag, attrs: &[(Attr, &str)]) -> NodeId {
        self.out.ir.add_child(parent, tag, Place::NONE, attrs)
    }

    fn flag(&mut self, node: NodeId, name: Attr, is_set: bool) {
        if is_set {
            self.out.ir.set(node, name, "true");
        }
    }

    fn function(&mut self, root: NodeId, id: FunctionId) {
        let function = &self.program.functions[id];
        let node = self.out.ir.add_child(root, Tag::ProgramFunction, Place::NONE, &[(Attr::Name, &self.names[id.0])]);
        self.kind(id).into_iter().for_each(|kind| self.out.ir.set(node, Attr::Kind, kind.spelling()));
        if !function.comment.is_empty() {
            self.out.ir.set(node, Attr::Text, &function.comment);
        }
        let all = || Code::all_in(&function.body);
        let unchecked = all().filter(|code| !matches!(code, Code::Require(..)));
        let used: FxHashSet<VarId> =
            unchecked.flat_map(|code| code.reads().into_iter().flat_map(variables_in).chain(code.target())).collect();
        let passes_state =
            all().any(|code| code.callee().is_some() || matches!(code, Code::Perform(..) | Code::Require(..)));
        self.flag(node, Attr::Stateless, !passes_state && used.is_disjoint(&self.out.fields));
        self.flag(node, Attr::Gives, self.gives[id.0]);
        for (tag, variables) in [(Tag::ApiParameter, &function.parameters), (Tag::ProgramLocal, &function.locals)] {
            for variable in variables {
                let declared = api::declare(&self.program.model, *variable, tag, node, self.out.ir);
                self.flag(declared, Attr::Unused, !used.contains(variable));
            }
        }
        self.body(node, &function.body);
        if self.gives[id.0] && !Code::ends(&function.body) {
            self.statement(node, &Code::Return(Outcome::Ok));
        }
    }

    fn body(&mut self, parent: NodeId, body: &[Code]) {
        let mut rest = body;
        while let Some(first) = rest.first() {
            let done = self.array_loop(parent, rest).unwrap_or_else(|| {
                deeper(|| self.statement(parent, first));
                1
            });
            rest = &rest[done..];
        }
    }

    /// Writes the first statements as one, if they fill or shift a stretch of an array, and says how many they are.
    fn array_loop(&mut self, parent: NodeId, body: &[Code]) -> Option<usize> {
        let Code::Assign(Expr::Element(array, index), value) = &body[0] else { return None };
        let from = index.constant()?;
        let element = |at: i64| Expr::element(*array, Expr::Int(at));
        let fills = value.constant().is_some();
        let goes_on = |(code, at): &(&Code, i64)| {
            **code == Code::Assign(element(*at), if fills { value.clone() } else { element(at + 1) })
        };
        let count = body.iter().zip(from..).take_while(goes_on).count();
        if count < SHORTEST_LOOP {
            return None;
        }
        let attrs = [(Attr::Low, &*from.to_string()), (Attr::High, &(from + count as i64 - 1).to_string())];
        let node = self.add(parent, if fills { Tag::ProgramFill } else { Tag::ProgramShift }, &attrs);
        let array = self.out.variable(*array);
        self.out.ir.append(node, array);
        if fills {
            self.expr(node, value);
        }
        Some(count)
    }

    fn expr(&mut self, parent: NodeId, expr: &Expr) {
        let node = self.out.expr(expr);
        self.out.ir.append(parent, node);
    }

    fn value_for(&mut self, parent: NodeId, variable: VarId, value: &Expr) {
        let model = &self.program.model;
        let node = self.out.converted(value, storage::of(model, model[variable].domain));
        self.out.ir.append(parent, node);
    }

    fn block(&mut self, parent: NodeId, body: &[Code]) {
        let block = self.add(parent, Tag::ProgramBlock, &[]);
        self.flag(block, Attr::Ends, Code::ends(body));
        self.body(block, body);
    }

    fn call(&mut self, parent: NodeId, tag: Tag, id: FunctionId) -> NodeId {
        let node = self.out.ir.add_child(parent, tag, Place::NONE, &[(Attr::Name, &self.names[id.0])]);
        self.flag(node, Attr::Gives, self.gives[id.0]);
        self.flag(node, Attr::CanFail, self.can_fail[id.0]);
        node
    }

    fn statement(&mut self, parent: NodeId, code: &Code) {
        let program = self.program;
        match code {
            Code::Assign(target, value) => {
                let node = self.add(parent, Tag::AssignmentExpr, &[(Attr::Op, AssignOp::Set.spelling())]);
                let lvalue = self.add(node, Tag::Lvalue, &[]);
                self.expr(lvalue, target);
                code.target().into_iter().for_each(|variable| self.value_for(node, variable, value));
            }
            Code::If(..) => {
                let node = self.add(parent, Tag::ProgramIf, &[]);
                let mut rest = std::slice::from_ref(code);
                while let [Code::If(condition, then, otherwise)] = rest {
                    let arm = self.add(node, Tag::ProgramArm, &[]);
                    self.expr(arm, condition);
                    self.block(arm, then);
                    rest = otherwise;
                }
                if !rest.is_empty() {
                    self.block(node, rest);
                }
            }
            Code::Switch(subject, arms, otherwise) => {
                let node = self.add(parent, Tag::ProgramSwitch, &[]);
                self.expr(node, subject);
                for arm in arms {
                    let id = self.add(node, Tag::ProgramArm, &[]);
                    arm.labels.iter().for_each(|label| self.expr(id, label));
                    self.block(id, &arm.body);
                }
                self.block(node, otherwise);
            }
            Code::While(condition, body) => {
                let node = self.add(parent, Tag::ProgramWhile, &[]);
                self.expr(node, condition);
                self.block(node, body);
            }
            Code::Call(id, arguments) => {
                let node = self.call(parent, Tag::ProgramCall, *id);
                let parameters = &program.functions[*id].parameters;
                parameters.iter().zip(arguments).for_each(|(&parameter, value)| self.value_for(node, parameter, value));
            }
            Code::Finish(id) => _ = self.call(parent, Tag::ProgramFinish, *id),
            Code::Attempt(id, flag) => {
                let node = self.call(parent, Tag::ProgramAttempt, *id);
                self.expr(node, &Expr::Var(*flag));
            }
            Code::Perform(action, index) => {
                let action = &program.actions[*action];
                let node = self.add(parent, Tag::Performed, &[(Attr::Name, &action.name)]);
                if action.has_index {
                    self.out.ir.set(node, Attr::Index, &index.to_string());
                }
            }
            Code::Require(condition, fault) => {
                let fault = &program.faults[*fault];
                let node =
                    self.out.ir.add_child(parent, Tag::ProgramRequire, fault.place, &[(Attr::Name, &fault.name)]);
                self.expr(node, condition);
            }
            Code::Return(outcome) => _ = self.add(parent, Tag::ProgramReturn, &[(Attr::Outcome, outcome.spelling())]),
            Code::Mark(Mark::Comment(text)) => _ = self.add(parent, Tag::ProgramComment, &[(Attr::Text, text)]),
            Code::Mark(Mark::Line(mark)) => {
                if let Some((text, place)) = self.lines.get(mark) {
                    self.out.ir.add_child(parent, Tag::ProgramComment, *place, &[(Attr::Text, text)]);
                }
            }
            Code::Mark(Mark::Trigger(_)) => {}
        }
    }
}
