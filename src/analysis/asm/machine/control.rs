//! Jumps, calls of C functions, traps and sleep.

use super::{Cell, Check, Flow, Machine, Run, SLEEP_UNCHECKED, Stop};
use crate::analysis::asm::cpu::Reference;
use crate::analysis::asm::program::{Next, Operand};
use crate::analysis::asm::tags::{EntryKind, Function, INDIRECT};
use crate::analysis::asm::term::Rule;
use crate::analysis::asm::value::{Base, Label, Reg, Task, Token, Value};

impl Machine {
    /// The instructions whose addresses code can come to hold.
    fn find_taken_addresses(&self) -> Vec<usize> {
        let program = &self.program;
        let mut targets: Vec<usize> = Vec::new();
        for instruction in &program.instructions {
            let code = instruction.operands.iter().find_map(|operand| match operand {
                Operand::Literal(inner) if let Operand::Term(term) = &**inner => term.label,
                Operand::Term(term) if matches!(term.label, Some(Label::Code(_))) => term.label,
                _ => None,
            });
            match (code, self.cpu.reference(&instruction.mnemonic), instruction.next) {
                (Some(Label::Code(_)), Some(Reference::Call), Next::Instruction(next)) => targets.push(next),
                (Some(Label::Code(index)), Some(Reference::Address), _) => targets.push(index as usize),
                _ => {}
            }
        }
        targets.extend(
            program
                .layout
                .constants()
                .filter_map(|term| if let Some(Label::Code(index)) = term.label { Some(index as usize) } else { None }),
        );
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}

impl Run<'_> {
    /// Runs the instruction at `asm_line`.
    pub(super) fn execute(&mut self) -> Flow {
        let machine = self.machine;
        let index = self.line - 1;
        let instruction = &machine.program.instructions[index];
        if let Some(core) = &machine.lacking[index] {
            let hint = "name the core that the port is for in the `##cpu` tag".to_owned();
            return Err(
                self.error(format!("`{}` can be reached, and is not an instruction of {core}", instruction.text), hint)
            );
        }
        let Some(meaning) = &machine.meanings[index] else {
            let hint = "docs/assembler.md lists the instructions that have one".to_owned();
            return Err(
                self.error(format!("`{}` can be reached, and the model has no meaning for it", instruction.text), hint)
            );
        };
        self.scratch.executes = true;
        meaning(self)?;
        if self.jumped { Ok(()) } else { self.go_past(index) }
    }

    /// Notes that the instruction's condition is not met.
    pub(crate) fn skip(&mut self) -> Flow {
        self.scratch.executes = false;
        Ok(())
    }

    fn go_past(&mut self, index: usize) -> Flow {
        const ADVICE: &str = "end the code with a jump, or tag a function that does not return `##call NAME noreturn`";
        match self.program().instructions[index].next {
            Next::Instruction(next) => self.go(next + 1),
            Next::Data(place) => {
                let data = format!("{}:{}", place.source.path(), place.line);
                Err(Self::stop(Check::Code, format!("the code runs on into the data at {data}; {ADVICE}"), None))
            }
            Next::End => {
                Err(self.error("the code runs on past this instruction, off the end of its section", ADVICE.to_owned()))
            }
        }
    }

    pub(super) fn go(&mut self, line: usize) -> Flow {
        self.jumped = true;
        self.write(Cell::Line, Value::number(line as u64));
        Ok(())
    }

    fn return_address(&self) -> Value {
        self.program().after(self.line - 1)
    }

    /// Whether a task is the one that runs, or ran last.
    pub(crate) fn is_current(&mut self, task: Task) -> bool {
        self.task_in(Cell::Current) == Some(task)
    }

    pub(super) fn task_in(&mut self, cell: Cell) -> Option<Task> {
        if let Value::At(Base::Block(task), _) = self.read(cell) { Some(task) } else { None }
    }

    pub(crate) fn jump(&mut self, target: Value) -> Flow {
        self.transfer_control(target, false)
    }

    /// An exception must return to where it came, while a jump may well count bytes from a label.
    fn transfer_control(&mut self, target: Value, is_return: bool) -> Flow {
        self.uses(target, "as the target of a jump")?;
        let target = self.word().target(target);
        match target {
            Value::At(Base::Label(Label::Code(index)), 0) => self.go(index as usize + 1),
            Value::At(Base::Label(Label::End(index)), 0) => self.go_past(index as usize),
            Value::At(Base::Label(Label::Symbol(symbol)), 0)
                if !self.is_variable(symbol) && !self.is_stray_return(symbol) =>
            {
                let back = self.get(self.abi().link);
                self.call_function(symbol)?;
                if self.jumped || self.word().target(back) == target { Ok(()) } else { self.jump(back) }
            }
            Value::At(Base::Token(task, Token::Resume), offset) => self.resume(task, offset),
            Value::At(Base::Token(task, Token::Entry), 0) => self.start(task),
            Value::At(Base::Label(Label::Code(_) | Label::End(_)), _) if self.is_strict() && !is_return => self.blame(
                Check::Undecided,
                target,
                format!("this jumps to {}, and the lengths of instructions are not known", self.describe(target)),
            ),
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

    fn is_variable(&self, symbol: u32) -> bool {
        self.tags().is_variable(&self.program().layout, symbol)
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
        self.warn(
            "the target of this jump is not known, so it may be any label whose address is taken, or the running task",
        );
        let targets = self.machine.taken_addresses.get_or_init(|| self.machine.find_taken_addresses());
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
        match self.word().target(target) {
            Value::At(Base::Label(Label::Symbol(symbol)), 0) if link == self.abi().link => self.call_function(symbol),
            Value::UNKNOWN if self.task_in(Cell::Starting).is_none() => match program.symbols.get_index_of(INDIRECT) {
                Some(symbol) => self.call_function(symbol as u32),
                None => Err(self
                    .missing_tag("this calls a function through an untagged pointer", &format!("##call {INDIRECT}"))),
            },
            _ => {
                self.set(link, self.word().function(self.return_address()));
                self.jump(target)
            }
        }
    }

    fn call_function(&mut self, symbol: u32) -> Flow {
        let machine = self.machine;
        let abi = self.abi();
        let name = &machine.program.symbols[symbol as usize];
        let function = machine.tags.functions.get(&symbol);
        if function.is_none() && machine.program.layout.defines(symbol) {
            return Err(Self::stop(Check::Code, format!("control goes to `{name}`, where no instruction lies"), None));
        } else if function.is_none() {
            // The run goes on, so that one attempt finds every call that lacks its tag.
            self.missing_tag(format!("no tag says what the C function `{name}` does"), &format!("##call {name}"));
        }
        let sp = self.get(abi.stack_pointer);
        self.checks(Check::Alignment);
        // What the hardware still has to stack, it stacks before the function's frame is made.
        machine.cpu.call_c(self)?;
        self.use_stack(sp, &format!("`{name}` is called"), Check::Alignment)?;
        let alignment = abi.word.stack_alignment as usize;
        if let off @ 1.. = self.misalignment(sp, alignment) {
            let message =
                format!("`{name}` is called with the stack pointer {off} bytes above a multiple of {alignment}");
            self.flaw(Check::Alignment, sp, message)?;
        }
        // The effect sees the arguments, and what it puts in registers is the result.
        let rule = function.map_or(Ok(None), |function| self.choose_rule(function))?;
        rule.map_or(Ok(()), |rule| self.perform(rule))?;
        let results: Vec<Reg> = rule.into_iter().flat_map(Rule::assigned_registers).collect();
        let has_result = function.is_none_or(|function| !function.void);
        for register in abi.caller_saved.iter().filter(|it| abi.general.contains(it) && !results.contains(it)) {
            let is_result = has_result && *register == abi.arguments[0];
            self.set(*register, if is_result { Value::UNKNOWN } else { Value::Undefined });
        }
        if function.is_some_and(|function| function.noreturn) { self.go(machine.halt_line()) } else { Ok(()) }
    }

    /// One of a function's rules whose condition holds.
    fn choose_rule<'f>(&mut self, function: &'f Function) -> Flow<Option<&'f Rule>> {
        let mut open = Vec::new();
        for rule in &function.rules {
            if self.allows(rule)? {
                open.push(rule);
            }
        }
        Ok(open.get(self.choose(open.len())).copied())
    }

    /// Leaves of the FPU's registers what the calling convention makes a function keep.
    pub(crate) fn spoil_floats(&mut self) {
        let abi = self.abi();
        for register in &abi.floating {
            if abi.caller_saved.contains(register) {
                self.set(*register, Value::Undefined);
            } else {
                self.spoil_flags(*register);
            }
        }
    }

    /// Makes those fields of a status register unknown that a call may change.
    pub(super) fn spoil_flags(&mut self, register: Reg) {
        if let Some(status) = self.abi().status_register(register) {
            let value = self.get(register);
            self.set(register, self.word().keep(value, status.kept_by_calls | !status.bits & self.word().mask()));
        }
    }

    /// Lets C code have the stack below `sp`.
    fn use_stack(&mut self, sp: Value, when: &str, check: Check) -> Flow {
        self.uses(sp, "as the stack pointer")?;
        let Some((stack, offset)) = self.on_stack(sp) else {
            return if self.is_strict() { self.off_stack(sp, when, check) } else { Ok(()) };
        };
        self.need_room(sp, when)?;
        self.spare_task_data(stack, offset)?;
        self.wipe(stack, offset);
        Ok(())
    }

    /// Reports a stack pointer that is in no stack that the model knows.
    pub(super) fn off_stack(&mut self, sp: Value, when: &str, check: Check) -> Flow {
        let message = format!("{when} while the stack pointer holds {}", self.describe(sp));
        match sp {
            Value::Fresh => Ok(()),
            Value::At(Base::Label(Label::Symbol(symbol)), _) if !self.is_variable(symbol) => {
                Err(self.missing_tag(message, &format!("##stack {}", self.machine.program.symbols[symbol as usize])))
            }
            Value::UNKNOWN | Value::Mangled => Err(Self::untagged(sp, message, "stack")),
            _ => self.blame(check, sp, message),
        }
    }

    /// A handler's frame comes and goes below a stack pointer.
    pub(crate) fn push_handler_frame(&mut self, pointer: Reg) -> Flow {
        let sp = self.get(pointer);
        self.use_stack(sp, "an interrupt comes", Check::Interrupt)
    }

    /// The last act of a return from an exception.
    pub(crate) fn return_from_exception(&mut self, target: Value) -> Flow {
        if matches!(target, Value::At(Base::Label(Label::Code(_)), _)) && !self.masked() {
            // Dead frames would only tell states apart.
            let sp = self.get(self.abi().stack_pointer);
            if let Some((stack, offset)) = self.on_stack(sp) {
                self.wipe(stack, offset);
                self.end_nesting(stack, offset);
            }
        }
        self.transfer_control(target, true)
    }

    /// An instruction of port code traps.
    pub(crate) fn trap(&mut self) -> Flow {
        let machine = self.machine;
        let Some(entry) = machine.tags.entry(EntryKind::Trap) else {
            return Err(self.missing_tag("this traps, and no tag names the handler", "##entry HANDLER trap"));
        };
        self.raise(entry, self.return_address())
    }

    /// `wfi`. The CPU may wake at any time, so nothing waits.
    pub(crate) fn sleep(&mut self) -> Flow {
        let Some(ready) = &self.machine.tags.ready else {
            self.warn(SLEEP_UNCHECKED);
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
