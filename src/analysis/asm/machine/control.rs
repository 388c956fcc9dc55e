//! Jumps, calls of C functions, traps and sleep.

use super::{Cell, Check, Flow, Remark, Run, Stop};
use crate::analysis::asm::program::Operand;
use crate::analysis::asm::tags::{EntryKind, INDIRECT};
use crate::analysis::asm::value::{Base, Label, Reg, Stack, Task, Token, Value};

impl Run<'_> {
    /// Runs the instruction at `asm_line`.
    pub(super) fn execute(&mut self) -> Flow {
        let machine = self.machine;
        let index = self.line - 1;
        let instruction = &machine.program.instructions[index];
        let Some(meaning) = &machine.meanings[index] else {
            let hint = "docs/assembler.md lists the instructions that have one".to_owned();
            return Err(
                self.error(format!("`{}` can be reached, and the model has no meaning for it", instruction.text), hint)
            );
        };
        meaning(self)?;
        match instruction.next {
            _ if self.jumped => Ok(()),
            Some(next) => self.go(next + 1),
            None => {
                let hint = "end the code with a jump, or tag a function that does not return `##call NAME noreturn`"
                    .to_owned();
                Err(self.error("the code runs on past this instruction, into data or off the end of its section", hint))
            }
        }
    }

    pub(super) fn go(&mut self, line: usize) -> Flow {
        self.jumped = true;
        self.write(Cell::Line, Value::number(line as u64));
        Ok(())
    }

    fn return_address(&self) -> Value {
        self.machine.program.instructions[self.line - 1].next.map_or(Value::Undefined, Value::code)
    }

    pub(super) fn task_in(&mut self, cell: Cell) -> Option<Task> {
        if let Value::At(Base::Block(task), _) = self.read(cell) { Some(task) } else { None }
    }

    pub(crate) fn jump(&mut self, target: Value) -> Flow {
        self.uses(target, "as the target of a jump")?;
        let tags = &self.machine.tags;
        match target {
            Value::At(Base::Label(Label::Code(index)), 0) => self.go(index as usize + 1),
            Value::At(Base::Label(Label::Symbol(symbol)), 0)
                if tags.variables.iter().all(|variable| variable.address.0 != symbol)
                    && !self.is_stray_return(symbol) =>
            {
                let back = self.get(self.abi().link);
                self.call_function(symbol)?;
                if self.jumped || back == target { Ok(()) } else { self.jump(back) }
            }
            Value::At(Base::Token(task, Token::Resume), offset) => self.resume(task, offset),
            Value::At(Base::Token(task, Token::Entry), 0) => self.start(task),
            Value::At(Base::Kernel, 0) => self.return_to_kernel(),
            Value::Fresh | Value::UNKNOWN if let Some(task) = self.task_in(Cell::Starting) => {
                self.start_unchecked(task)
            }
            Value::Mangled if self.is_strict() => self.blame(
                Check::Undecided,
                target,
                "a task's data went through arithmetic, and is now the target of a jump",
            ),
            _ => {
                let message = format!(
                    "the return address is wrong: control goes to {}, where no task stopped",
                    self.describe(target)
                );
                self.blame(Check::Resume, target, message)?;
                self.jump_anywhere()
            }
        }
    }

    /// Whether a jump through a register has found the return address of a new task, which no tag makes a function.
    fn is_stray_return(&self, symbol: u32) -> bool {
        let program = &self.machine.program;
        let tags = &self.machine.tags;
        let name = &program.symbols[symbol as usize];
        tags.init.as_ref().is_some_and(|init| init.returns.contains(name))
            && !tags.functions.contains_key(&symbol)
            && program.instructions[self.line - 1].operands.iter().all(|operand| operand.name() != Some(name))
    }

    /// At the logic level, an address that was lost may be the running task's, a return address, or a label's.
    fn jump_anywhere(&mut self) -> Flow {
        let program = &self.machine.program;
        self.remark(Remark::WildJump);
        let mut targets: Vec<usize> = Vec::new();
        for instruction in &program.instructions {
            let code = instruction.operands.iter().find_map(|operand| match operand {
                Operand::Literal(inner) if let Operand::Term(term) = &**inner => term.label,
                Operand::Term(term) if matches!(term.label, Some(Label::Code(_))) => term.label,
                _ => None,
            });
            match (code, instruction.mnemonic.as_str()) {
                (Some(Label::Code(_)), "call" | "jal" | "bl") => targets.extend(instruction.next),
                (Some(Label::Code(index)), "la" | "lla" | "lui" | "auipc" | "adr" | "ldr" | "movw") => {
                    targets.push(index as usize)
                }
                _ => {}
            }
        }
        targets.extend(program.constants.values().filter_map(|(term, _)| {
            if let Some(Label::Code(index)) = term.label { Some(index as usize) } else { None }
        }));
        targets.sort_unstable();
        targets.dedup();
        match targets.get(self.choose(targets.len() + 1)) {
            Some(target) => self.go(target + 1),
            None => {
                let running = self.machine.tags.running.and_then(|running| self.task_in(Cell::Variable(running)));
                let task = running.or_else(|| self.task_in(Cell::Current)).ok_or(Stop::Disabled)?;
                self.run_task(task)
            }
        }
    }

    pub(crate) fn call(&mut self, target: Value, link: Reg) -> Flow {
        let program = &self.machine.program;
        match target {
            Value::At(Base::Label(Label::Symbol(symbol)), 0) if link == self.abi().link => self.call_function(symbol),
            Value::UNKNOWN if self.task_in(Cell::Starting).is_none() => match program.symbols.get_index_of(INDIRECT) {
                Some(symbol) => self.call_function(symbol as u32),
                None => Err(self
                    .missing_tag("this calls a function through an untagged pointer", &format!("##call {INDIRECT}"))),
            },
            _ => {
                self.set(link, self.return_address());
                self.jump(target)
            }
        }
    }

    fn call_function(&mut self, symbol: u32) -> Flow {
        let machine = self.machine;
        let abi = self.abi();
        let name = &machine.program.symbols[symbol as usize];
        let function = machine.tags.functions.get(&symbol);
        if function.is_none() {
            // The run goes on, so that one attempt finds every call that lacks its tag.
            self.missing_tag(format!("no tag says what the C function `{name}` does"), &format!("##call {name}"));
        }
        let sp = self.get(abi.stack_pointer);
        self.checks(Check::Alignment);
        if let Some((_, offset)) = self.use_stack(sp, &format!("`{name}` is called"), Check::Alignment)? {
            let alignment = abi.word.stack_alignment;
            let off = offset.rem_euclid(abi.word.stack_alignment as i64);
            if off != 0 {
                self.fault(
                    Check::Alignment,
                    format!("`{name}` is called with the stack pointer {off} bytes above a multiple of {alignment}"),
                )?;
            }
        }
        let is_present = |register: &&Reg| abi.general.contains(register) || abi.floating.contains(register);
        abi.caller_saved.iter().filter(is_present).for_each(|register| self.set(*register, Value::Undefined));
        if function.is_none_or(|function| !function.void) {
            self.set(abi.arguments[0], Value::UNKNOWN);
        }
        let Some(function) = function else { return Ok(()) };
        let mut open = Vec::new();
        for rule in &function.rules {
            if self.allows(rule)? {
                open.push(rule);
            }
        }
        if let Some(rule) = open.get(self.choose(open.len())) {
            self.perform(rule)?;
        }
        if function.noreturn { self.go(machine.halt_line()) } else { Ok(()) }
    }

    /// Lets C code have the stack below `sp`, and tells where that is.
    fn use_stack(&mut self, sp: Value, when: &str, check: Check) -> Flow<Option<(Stack, i64)>> {
        self.uses(sp, "as the stack pointer")?;
        let Some((stack, offset)) = self.on_stack(sp) else {
            return if self.is_strict() { self.off_stack(sp, when, check).map(|()| None) } else { Ok(None) };
        };
        self.spare_task_data(stack, offset)?;
        self.wipe(stack, offset);
        Ok(Some((stack, offset)))
    }

    /// Reports a stack pointer that is in no stack that the model knows.
    pub(super) fn off_stack(&mut self, sp: Value, when: &str, check: Check) -> Flow {
        let message = format!("{when} while the stack pointer holds {}", self.describe(sp));
        match sp {
            Value::Fresh => Ok(()),
            Value::At(Base::Label(Label::Symbol(symbol)), _)
                if self.machine.tags.variables.iter().all(|variable| variable.address.0 != symbol) =>
            {
                Err(self.missing_tag(message, &format!("##stack {}", self.machine.program.symbols[symbol as usize])))
            }
            Value::UNKNOWN | Value::Mangled => Err(Self::untagged(sp, message, "stack")),
            _ => self.blame(check, sp, message),
        }
    }

    /// A handler's frame comes and goes below a stack pointer.
    pub(crate) fn push_handler_frame(&mut self, pointer: Reg) -> Flow {
        let sp = self.get(pointer);
        self.use_stack(sp, "an interrupt comes", Check::Interrupt).map(|_| ())
    }

    /// The last act of `mret`, or of an exception return.
    pub(crate) fn return_from_exception(&mut self, target: Value) -> Flow {
        if matches!(target, Value::At(Base::Label(Label::Code(_)), _)) && !self.masked() {
            // Dead frames would only tell states apart.
            let sp = self.get(self.abi().stack_pointer);
            if let Some((stack, offset)) = self.on_stack(sp) {
                self.wipe(stack, offset);
                self.interrupted_depth(stack, offset);
            }
        }
        self.jump(target)
    }

    /// How many interrupted pieces of port code a stack holds above an offset. Those below it are over.
    pub(super) fn interrupted_depth(&mut self, stack: Stack, offset: i64) -> usize {
        let mut depth = 0;
        for level in 0..self.machine.tags.nesting {
            match self.read(Cell::Interrupted(stack, level)) {
                Value::At(_, frame) if frame > offset => depth += 1,
                Value::Undefined => break,
                _ => self.write(Cell::Interrupted(stack, level), Value::Undefined),
            }
        }
        depth
    }

    /// `ecall` or `svc` in port code.
    pub(crate) fn trap(&mut self) -> Flow {
        let machine = self.machine;
        let Some(entry) = machine.tags.entry(EntryKind::Trap) else {
            return Err(self.missing_tag("this traps, and no tag names the handler", "##entry HANDLER trap"));
        };
        if self.abi().vectored && !machine.cpu.admits(self, Some(entry)) {
            return Err(
                self.dead_end(Check::Interrupt, "`svc` runs while its exception is masked, which is a hard fault")
            );
        }
        machine.cpu.enter(self, entry, self.return_address())?;
        self.go(entry.target + 1)
    }

    /// Has the report warn of something about the instruction that is being run.
    pub(crate) fn remark(&mut self, remark: fn(usize) -> Remark) {
        self.store.remarks.insert(remark(self.line - 1));
    }

    /// `wfi`. The CPU may wake at any time, so nothing waits.
    pub(crate) fn sleep(&mut self) -> Flow {
        let Some(ready) = &self.machine.tags.ready else {
            self.remark(Remark::SleepUnchecked);
            return Ok(());
        };
        self.checks(Check::Sleep);
        if self.evaluate(ready)? == 0 {
            Ok(())
        } else {
            Err(Self::stop(Check::Sleep, "the CPU goes to sleep while a task is ready", None))
        }
    }
}
