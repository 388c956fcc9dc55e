//! Writes the control flow of one function: the dispatch tree, and the statements of its steps.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, MemFlagsData, Value, types};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_module::{FuncId, Module};

use super::{FAILED, Unit};
use crate::check::dispatch::{Dispatch, Fork, Leaf, Selector};
use crate::check::guard::LONGEST_INLINED;
use crate::check::program::Action;
use crate::ir::deeper;
use crate::model::{Expr, ProcedureId, Stmt};

/// The time to compile a function grows faster than its size, so past this many instructions the rest goes into others.
const LONGEST_FUNCTION: usize = 4000;
/// A wider state is copied by a call.
const WIDEST_COPIED_IN_LINE: usize = 16;
pub(super) const WORD: i64 = size_of::<u64>() as i64;
pub(super) const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// Some leaves and forks of a dispatch tree.
#[derive(Clone, Copy)]
pub(super) struct Branch<'p, 'a> {
    leaves: &'p [Leaf<Action<'a>>],
    forks: &'p [Fork<Action<'a>>],
    /// Whether the first item that is met stands for all.
    is_quiet: bool,
}

impl<'p, 'a> Branch<'p, 'a> {
    fn of(tree: &'p Dispatch<Action<'a>>, is_quiet: bool) -> Self {
        Self { leaves: &tree.leaves, forks: &tree.forks, is_quiet }
    }
}

/// What one function does.
#[derive(Clone, Copy)]
pub(super) enum Part<'p, 'a> {
    Whole,
    Branch(Branch<'p, 'a>),
    /// Changes the first successor in place, and returns 1, or 0 if the step is disabled.
    Procedure(ProcedureId),
}

pub(super) struct Writer<'u, 'p, 'a> {
    pub(super) unit: &'u mut Unit<'p, 'a>,
    pub(super) builder: FunctionBuilder<'u>,
    /// The address of the state that expressions read.
    pub(super) current: Value,
    state: Value,
    successors: Value,
    steps: Value,
    marks: Value,
    count: Variable,
    failed: Block,
    done: Block,
}

pub(super) fn write<'u, 'p, 'a>(unit: &'u mut Unit<'p, 'a>, mut builder: FunctionBuilder<'u>, part: Part<'p, 'a>) {
    let program = unit.program;
    let [entry, failed, done] = [(); 3].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [state, successors, steps, marks] = std::array::from_fn(|index| builder.block_params(entry)[index]);
    let count = builder.declare_var(types::I64);
    let mut writer = Writer { unit, builder, current: state, state, successors, steps, marks, count, failed, done };
    let none = writer.constant(0);
    writer.builder.def_var(count, none);
    match part {
        Part::Whole => {
            writer.branch(Branch::of(&program.checks, false));
            writer.branch(Branch::of(&program.steps, false));
            writer.branch(Branch::of(&program.quiet, true));
        }
        Part::Branch(branch) => writer.branch(branch),
        Part::Procedure(id) => {
            writer.current = successors;
            writer.body(&program.model[id].body, done);
            let one = writer.constant(1);
            writer.builder.def_var(count, one);
        }
    }
    writer.finish();
}

impl<'p, 'a> Writer<'_, 'p, 'a> {
    fn finish(mut self) {
        self.join(self.done);
        let count = self.builder.use_var(self.count);
        self.builder.ins().return_(&[count]);
        self.builder.set_cold_block(self.failed);
        self.builder.switch_to_block(self.failed);
        let failed = self.constant(FAILED);
        self.builder.ins().return_(&[failed]);
        self.builder.seal_all_blocks();
        self.builder.finalize(self.unit.module.target_config());
    }

    /// Goes on in `block`, which others may jump to as well.
    fn join(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Goes on if `truth` is not zero, and otherwise to `otherwise`.
    fn unless(&mut self, truth: Value, otherwise: Block) {
        let next = self.builder.create_block();
        self.builder.ins().brif(truth, next, &[], otherwise, &[]);
        self.builder.seal_block(next);
        self.builder.switch_to_block(next);
    }

    fn require(&mut self, condition: &Expr, otherwise: Block) {
        for conjunct in condition.conjuncts() {
            let truth = self.truth(conjunct);
            self.unless(truth, otherwise);
        }
    }

    fn branch(&mut self, mut branch: Branch<'p, 'a>) {
        while !(branch.leaves.is_empty() && branch.forks.is_empty()) {
            if self.builder.func.dfg.num_insts() > LONGEST_FUNCTION {
                return self.delegate(branch);
            }
            let after = self.builder.create_block();
            if let Some(leaf) = branch.leaves.split_off_first() {
                self.leaf(leaf, after);
                self.builder.ins().jump(after, &[]);
            } else if let Some(fork) = branch.forks.split_off_first() {
                deeper(|| self.fork(fork, branch.is_quiet, after));
            }
            self.builder.seal_block(after);
            self.builder.switch_to_block(after);
            self.current = self.state;
        }
    }

    fn fork(&mut self, fork: &'p Fork<Action<'a>>, is_quiet: bool, after: Block) {
        let block = |arm: &Dispatch<_>| if arm.is_empty() { after } else { self.builder.create_block() };
        let blocks: Vec<Block> = fork.arms.iter().map(block).collect();
        match &fork.selector {
            Selector::Bits(field) => {
                let bits = self.bits(*field);
                let index = self.builder.ins().ireduce(types::I32, bits);
                let dfg = &mut self.builder.func.dfg;
                let calls: Vec<_> = blocks.iter().map(|&block| dfg.block_call(block, &[])).collect();
                let table = JumpTableData::new(dfg.block_call(after, &[]), &calls);
                let table = self.builder.create_jump_table(table);
                self.builder.ins().br_table(index, table);
            }
            Selector::Truth(condition) => {
                let truth = self.truth(&condition.expr);
                self.builder.ins().brif(truth, blocks[1], &[], blocks[0], &[]);
            }
        }
        for (arm, block) in fork.arms.iter().zip(blocks).filter(|(arm, _)| !arm.is_empty()) {
            self.builder.seal_block(block);
            self.builder.switch_to_block(block);
            self.branch(Branch::of(arm, is_quiet));
            self.builder.ins().jump(after, &[]);
        }
    }

    /// Leaves a branch to a function of its own.
    fn delegate(&mut self, branch: Branch<'p, 'a>) {
        let function = self.unit.declare(Part::Branch(branch));
        let (successor, step) = self.next_places();
        let added = self.call(function, successor, step);
        let count = self.builder.use_var(self.count);
        let count = self.builder.ins().iadd(count, added);
        self.builder.def_var(self.count, count);
        if branch.is_quiet {
            let found_none = self.builder.ins().icmp_imm_s(IntCC::Equal, added, 0);
            self.unless(found_none, self.done);
        }
    }

    /// Gives the function's result, unless a claim failed in it.
    fn call(&mut self, function: FuncId, successors: Value, steps: Value) -> Value {
        let callee = self.unit.module.declare_func_in_func(function, self.builder.func);
        let call = self.builder.ins().call(callee, &[self.state, successors, steps, self.marks]);
        let result = self.builder.inst_results(call)[0];
        let passed = self.builder.ins().icmp_imm_s(IntCC::NotEqual, result, FAILED);
        self.unless(passed, self.failed);
        result
    }

    /// Where the next successor goes, and its step.
    fn next_places(&mut self) -> (Value, Value) {
        let count = self.builder.use_var(self.count);
        let mut place = |start: Value, size: i64| {
            let offset = self.builder.ins().imul_imm_s(count, size);
            self.builder.ins().iadd(start, offset)
        };
        let width = self.unit.program.layout.width() as i64;
        (place(self.successors, width * WORD), place(self.steps, size_of::<u32>() as i64))
    }

    fn leaf(&mut self, leaf: &'p Leaf<Action<'a>>, after: Block) {
        leaf.guard.iter().for_each(|condition| self.require(&condition.expr, after));
        match &leaf.item {
            Action::Check { claimed, .. } => self.require(&claimed.expr, self.failed),
            Action::Step { number, rest, .. } => {
                self.step(*number, rest, after);
                self.mark(*number as usize);
            }
            Action::Quiet { number } => {
                self.step(*number, &[], after);
                let never = self.constant(0);
                self.unless(never, self.done);
            }
        }
    }

    fn step(&mut self, number: u32, rest: &[&[Stmt]], disabled: Block) {
        let (successor, step) = self.next_places();
        let width = self.unit.program.layout.width();
        if width <= WIDEST_COPIED_IN_LINE {
            for offset in (0..width as i32).map(|word| word * WORD as i32) {
                let word = self.builder.ins().load(types::I64, TRUSTED, self.state, offset);
                self.builder.ins().store(TRUSTED, word, successor, offset);
            }
        } else {
            let size = self.constant(width as i64 * WORD);
            self.builder.call_memcpy(self.unit.module.target_config(), successor, self.state, size);
        }
        self.current = successor;
        rest.iter().for_each(|part| self.body(part, disabled));
        let number = self.constant(number.into());
        self.builder.ins().istore32(TRUSTED, number, step, 0);
        let count = self.builder.use_var(self.count);
        let count = self.builder.ins().iadd_imm_s(count, 1);
        self.builder.def_var(self.count, count);
    }

    fn mark(&mut self, mark: usize) {
        let set = self.constant(true.into());
        self.builder.ins().istore8(TRUSTED, set, self.marks, mark as i32);
    }

    fn body(&mut self, body: &[Stmt], disabled: Block) {
        let program = self.unit.program;
        for statement in body {
            match statement {
                Stmt::Await(condition, _) => self.require(condition, disabled),
                Stmt::Assert(assertion) => self.require(&assertion.expr, self.failed),
                Stmt::Assign(target, value, _) => self.assign(target, value),
                Stmt::If(condition, then, otherwise, _) => {
                    let [second, after] = [(); 2].map(|()| self.builder.create_block());
                    self.require(condition, second);
                    deeper(|| self.body(then, disabled));
                    self.builder.ins().jump(after, &[]);
                    self.builder.switch_to_block(second);
                    deeper(|| self.body(otherwise, disabled));
                    self.join(after);
                }
                Stmt::Invoke(id) if is_short(&program.model[*id].body) => self.body(&program.model[*id].body, disabled),
                Stmt::Invoke(id) => {
                    let known = self.unit.procedures.get(id).copied();
                    let function = known.unwrap_or_else(|| self.unit.declare(Part::Procedure(*id)));
                    self.unit.procedures.insert(*id, function);
                    let is_enabled = self.call(function, self.current, self.steps);
                    self.unless(is_enabled, disabled);
                }
                Stmt::Warn(condition, text, place) => {
                    let after = self.builder.create_block();
                    self.require(condition, after);
                    self.mark(program.numbers.warning(*place, text));
                    self.join(after);
                }
                Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
            }
        }
    }
}

/// Whether a procedure is copied to where it is invoked. One that invokes others is not, as the copies could multiply.
fn is_short(body: &[Stmt]) -> bool {
    Stmt::all_in(body)
        .enumerate()
        .all(|(index, statement)| index < LONGEST_INLINED && !matches!(statement, Stmt::Invoke(_)))
}
