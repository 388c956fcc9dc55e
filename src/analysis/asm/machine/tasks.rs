//! The life of a task: its creation, its way into port code, and what must hold when it starts or resumes.

use super::{Cell, Check, Flow, Run, Status, Stop, TASK_LINE};
use crate::analysis::asm::cpu::Masking;
use crate::analysis::asm::tags::{Argument, Domain, Entry, EntryKind, Variable, pointer};
use crate::analysis::asm::term::NULL;
use crate::analysis::asm::value::{Base, Label, Reg, Stack, Task, Token, Value};

/// Where an exiting task's stack pointer is: well clear of the frame from which the task will start again.
const EXIT_DEPTH: i64 = -4096;

fn block(task: Task) -> Value {
    pointer(task.0.into())
}

impl Run<'_> {
    /// Writes the initial state.
    pub(crate) fn power_on(&mut self) {
        let machine = self.machine;
        let tags = &self.machine.tags;
        self.write(Cell::Line, Value::number(machine.boot_line() as u64));
        self.write(Cell::Current, Value::ZERO);
        machine.cpu.reset(self);
        for (index, variable) in tags.variables.iter().enumerate() {
            let is_unstarted =
                tags.running == Some(index) && tags.entry(EntryKind::Start).is_some() && tags.ready.is_some();
            let first = if is_unstarted && variable.domain == (Domain::Task { nullable: true }) { NULL } else { 0 };
            // What a `context` variable's tag gives is the value that a new task must find, which takes the port's doing.
            let is_context = variable.domain == Domain::Context;
            let value = if is_context { Value::UNKNOWN } else { self.initial(variable, first, Value::UNKNOWN) };
            self.write(Cell::Variable(index), value);
        }
        (0..tags.scenarios.len()).for_each(|index| self.write(Cell::Scenario(index), Value::ZERO));
        for task in tags.all_tasks() {
            for (index, member) in tags.members.iter().enumerate() {
                let value = self.initial(member, task.0.into(), Value::Undefined);
                self.write(Cell::Member(task, index), value);
            }
            self.renew(task);
        }
    }

    fn initial(&self, variable: &Variable, task: i64, otherwise: Value) -> Value {
        variable.initial.unwrap_or(match variable.domain {
            Domain::Range(low, high) => self.word().number(0.clamp(low, high)),
            Domain::Task { .. } => pointer(task),
            _ => otherwise,
        })
    }

    /// Makes a task one that has not started.
    fn renew(&mut self, task: Task) {
        let tags = &self.machine.tags;
        for (index, member) in tags.members.iter().enumerate().filter(|(_, member)| member.domain == Domain::Word) {
            let value = member.initial.unwrap_or(if tags.init.is_some() { Value::Undefined } else { Value::Fresh });
            self.write(Cell::Member(task, index), value);
        }
        self.write(Cell::Status(task), Status::Unchecked.value());
        self.write(Cell::UsesFpu(task), Value::Undefined);
    }

    pub(super) fn status(&mut self, task: Task) -> Status {
        Status::ALL[self.read(Cell::Status(task)).constant().expect("every task has a status") as usize]
    }

    pub(crate) fn has_run_a_task(&mut self) -> bool {
        self.task_in(Cell::Current).is_some()
    }

    /// The next thing that start-up code does: it creates each task, and then starts the first.
    pub(super) fn boot(&mut self) -> Flow {
        let tags = &self.machine.tags;
        if tags.init.is_some()
            && let Some(task) = tags.all_tasks().find(|task| self.status(*task) == Status::Unchecked)
        {
            // Any task but the first may be created by another, with interrupts enabled.
            let masked = task.0 == 0 || self.choose(2) == 0;
            return self.create(task, masked);
        }
        let starts: Vec<&Entry> = tags.entries.iter().filter(|entry| entry.kind == EntryKind::Start).collect();
        let Some(entry) = starts.get(self.choose(starts.len())) else {
            let first = tags.running.and_then(|running| self.task_in(Cell::Variable(running)));
            let first = first.unwrap_or(Task(0));
            if let Some(running) = tags.running {
                self.write(Cell::Variable(running), block(first));
            }
            self.machine.cpu.start_unchecked(self);
            return self.run_task(first);
        };
        self.call_from_c(Value::top(Stack::System(0)), Value::At(Base::Kernel, 0));
        self.enter_with(entry)?;
        self.go(entry.target + 1)
    }

    /// Sets the registers as C code that has no context to keep leaves them at a call.
    fn call_from_c(&mut self, sp: Value, back: Value) {
        let abi = self.abi();
        for register in &abi.general {
            let is_scratch = abi.caller_saved.contains(register) && !abi.arguments.contains(register);
            self.set(*register, if is_scratch { Value::Undefined } else { Value::UNKNOWN });
        }
        self.set(abi.stack_pointer, sp);
        self.set(abi.link, back);
        self.may_use_fpu();
    }

    fn create(&mut self, task: Task, masked: bool) -> Flow {
        let Some(init) = &self.machine.tags.init else { return Ok(()) };
        let abi = self.abi();
        let word = abi.word;
        // Arguments that find no register lie on the stack.
        let stacked = init.arguments.len().saturating_sub(abi.arguments.len()) * word.bytes();
        let depth = stacked.next_multiple_of(word.stack_alignment as usize);
        let sp = word.offset(Value::top(Stack::System(0)), -(depth as i64));
        self.call_from_c(sp, Value::At(Base::Kernel, 0));
        for (index, argument) in init.arguments.iter().enumerate() {
            let value = match argument {
                Argument::Privileged => Value::number(self.machine.cpu.choose_privilege(self, task).into()),
                _ => self.argument(task, *argument),
            };
            match index.checked_sub(abi.arguments.len()) {
                None => self.set(abi.arguments[index], value),
                Some(slot) => self.store(word.offset(sp, (slot * word.bytes()) as i64), word.bytes(), value)?,
            }
        }
        self.set_masks(if masked { Masking::only(0) } else { Masking::OPEN });
        self.write(Cell::Status(task), Status::New.value());
        self.write(Cell::Creating, block(task));
        self.go(init.target + 1)
    }

    /// The `##init` routine, or a `start` entry, returns.
    pub(super) fn return_to_kernel(&mut self) -> Flow {
        let machine = self.machine;
        let tags = &self.machine.tags;
        let (Some(task), Some(init)) = (self.task_in(Cell::Creating), &tags.init) else {
            return Err(self.dead_end(Check::Resume, "the code that starts the first task returns to its caller"));
        };
        if let Some(sp) = tags.saved_sp().filter(|_| !init.arguments.contains(&Argument::Block)) {
            let result = self.get(self.abi().arguments[0]);
            self.write(Cell::Member(task, sp), result);
        }
        self.write(Cell::Creating, Value::Undefined);
        self.wipe(Stack::System(0), i64::MAX);
        if let Some(entry) = self.read(Cell::Exiting).constant() {
            self.write(Cell::Exiting, Value::Undefined);
            return self.leave(task, &tags.entries[entry as usize]);
        }
        self.clear_registers();
        self.set_masks(Masking::only(0));
        self.go(machine.boot_line())
    }

    /// Sets the mask that an entry's tag asks for, applies its effect, and tells which mask that is.
    fn enter_with(&mut self, entry: &Entry) -> Flow<Masking> {
        let mask = self.set_mask_for(entry)?;
        self.occur(&entry.rule, &[&entry.name, entry.kind.spelling()]).map(|()| mask)
    }

    fn set_mask_for(&mut self, entry: &Entry) -> Flow<Masking> {
        let by_default = matches!(entry.kind, EntryKind::Call | EntryKind::Start | EntryKind::Exit);
        let is_masked = entry.masks.get(self.choose(entry.masks.len())).copied().unwrap_or(by_default);
        let mask = if is_masked { self.machine.cpu.choose_masking(self, entry.kind)? } else { Masking::OPEN };
        self.set_masks(mask);
        Ok(mask)
    }

    fn promise_mask(&mut self, task: Task, mask: Masking) {
        self.write(Cell::Mask(task), Value::number(mask.0));
    }

    /// What an entry's effect puts in a register is what the task had there, and so must get back.
    pub(super) fn keep_assigned(&mut self, entry: &Entry) {
        let Some(task) = self.task_in(Cell::Current) else { return };
        let live = self.live_registers(task, entry.kind == EntryKind::Call);
        entry
            .rule
            .assigned_registers()
            .filter(|register| live.contains(register))
            .for_each(|register| self.keep(task, register));
    }

    /// The running task comes in by an entry, of its own accord.
    pub(super) fn enter(&mut self, entry: &Entry) -> Flow {
        let task = self.task_in(Cell::Current).ok_or(Stop::Disabled)?;
        if entry.kind == EntryKind::Exit {
            self.enter_with(entry)?;
            self.renew(task);
            if self.machine.tags.init.is_none() {
                return self.leave(task, entry);
            }
            self.write(Cell::Exiting, Value::number(entry.index as u64));
            return self.create(task, true);
        }
        self.suspend(task, entry.kind == EntryKind::Call);
        let mask = self.enter_with(entry)?;
        self.keep_assigned(entry);
        if entry.kind != EntryKind::Call || (!entry.masks.is_empty() && !entry.remasks) {
            self.promise_mask(task, mask);
        }
        if entry.kind == EntryKind::Call {
            return self.go(entry.target + 1);
        }
        self.raise(entry, Value::token(task, Token::Resume))
    }

    fn leave(&mut self, task: Task, entry: &Entry) -> Flow {
        self.call_from_c(Value::At(Base::Stack(Stack::Task(task)), EXIT_DEPTH), Value::Undefined);
        self.set_mask_for(entry)?;
        self.contexts().for_each(|(cell, _)| self.write(cell, Value::UNKNOWN));
        self.go(entry.target + 1)
    }

    /// Stops the running task for an interrupt, and gives the address at which it must go on.
    pub(super) fn preempt(&mut self, mask: Masking) -> Flow<Value> {
        let task = self.task_in(Cell::Current).ok_or(Stop::Disabled)?;
        self.suspend(task, false);
        self.promise_mask(task, mask);
        Ok(Value::token(task, Token::Resume))
    }

    /// The `context` variables, each with its token.
    fn contexts(&self) -> impl Iterator<Item = (Cell, Token)> + use<> {
        let variables =
            self.machine.tags.variables.iter().enumerate().filter(|(_, variable)| variable.domain == Domain::Context);
        variables.map(|(index, _)| (Cell::Variable(index), Token::Context(index as u8))).collect::<Vec<_>>().into_iter()
    }

    fn uses_fpu(&mut self, task: Task) -> bool {
        !self.abi().floating.is_empty() && self.read(Cell::UsesFpu(task)) != Value::Undefined
    }

    /// The registers whose values a task counts on getting back.
    fn live_registers(&mut self, task: Task, called: bool) -> Vec<Reg> {
        let abi = self.abi();
        let shared = &self.machine.tags.shared;
        let has_floats = self.uses_fpu(task);
        let all = abi.general.iter().chain(abi.floating.iter().filter(|_| has_floats)).copied();
        all.filter(|register| !(shared.contains(register) || called && abi.caller_saved.contains(register))).collect()
    }

    /// What stands for a task's data in a register. At a call, only some fields of a status register are its own.
    fn own_value(&self, task: Task, register: Reg, called: bool) -> Value {
        let word = self.word();
        let Some(status) = self.abi().status_register(register) else {
            return Value::token(task, Token::Register(register));
        };
        let whole = word.field_token(task, Token::Register(register), status.bits);
        if called { word.keep(whole, status.kept_by_calls | !status.bits & word.mask()) } else { whole }
    }

    /// C code may have used the FPU, or not.
    fn may_use_fpu(&mut self) -> bool {
        let cpu = &self.machine.cpu;
        let has_used_it = !self.abi().floating.is_empty() && cpu.is_fpu_on(self) && self.choose(2) == 1;
        if has_used_it {
            cpu.touch_fpu(self);
        }
        has_used_it
    }

    /// Gives the running task's registers their tokens, at the moment at which its code stops.
    fn suspend(&mut self, task: Task, called: bool) {
        let machine = self.machine;
        let abi = self.abi();
        if self.may_use_fpu() {
            self.write(Cell::UsesFpu(task), Value::number(1));
        }
        if called {
            abi.arguments.iter().for_each(|register| self.set(*register, Value::UNKNOWN));
            self.set(abi.link, abi.word.function(Value::token(task, Token::Resume)));
        }
        machine.tags.shared.iter().for_each(|register| self.set(*register, Value::UNKNOWN));
        for register in self.live_registers(task, called) {
            self.set(register, self.own_value(task, register, called));
        }
        // Between calls, a stack pointer may be less aligned.
        let alignments =
            if called || !self.is_strict() { 1 } else { abi.word.stack_alignment / abi.least_stack_alignment };
        let depth = self.choose(alignments as usize) as i64 * abi.least_stack_alignment as i64;
        self.set(abi.stack_pointer, Value::At(Base::Stack(Stack::Task(task)), -depth));
        if depth != 0 {
            self.keep(task, abi.stack_pointer);
        }
        self.contexts().for_each(|(cell, token)| self.write(cell, Value::token(task, token)));
        self.write(Cell::Status(task), if called { Status::Called } else { Status::Interrupted }.value());
        machine.cpu.suspend(self, task);
    }

    /// Control has come back to the address at which a task stopped, plus `offset`.
    pub(super) fn resume(&mut self, task: Task, offset: i64) -> Flow {
        if offset != 0 {
            let culprit = Value::At(Base::Token(task, Token::Resume), offset);
            self.blame(
                Check::Resume,
                culprit,
                format!("the return address is wrong: task{} resumes {offset} bytes from where it stopped", task.0),
            )?;
        }
        let machine = self.machine;
        let called = self.status(task) == Status::Called;
        let live = self.live_registers(task, called);
        live.iter().filter(|_| called).for_each(|register| self.spoil_flags(*register));
        let depth = self.depth_of(task);
        self.expect_register(task, self.abi().stack_pointer, Value::At(Base::Stack(Stack::Task(task)), depth));
        let assigned: Vec<Reg> =
            machine.tags.entries.iter().flat_map(|entry| entry.rule.assigned_registers()).collect();
        for register in live {
            let kept = assigned.contains(&register).then(|| self.read(Cell::Kept(task, register)));
            let value = kept.filter(|kept| *kept != Value::Undefined).unwrap_or(self.own_value(task, register, called));
            self.expect(task, Cell::Register(register), value);
        }
        self.contexts().for_each(|(cell, token)| self.expect(task, cell, Value::token(task, token)));
        self.expect_running(task);
        if let Some(promised) = self.read(Cell::Mask(task)).constant() {
            self.expect_mask(task, Masking(promised));
        }
        let uses_fpu = self.uses_fpu(task);
        machine.cpu.expect_resumed(self, task, uses_fpu)?;
        assigned.into_iter().for_each(|register| self.write(Cell::Kept(task, register), Value::Undefined));
        self.run_task(task)
    }

    /// Control has come to the entry of a task.
    pub(super) fn start(&mut self, task: Task) -> Flow {
        let tags = &self.machine.tags;
        let abi = self.abi();
        let (Status::New, Some(init)) = (self.status(task), &tags.init) else {
            if self.status(task) != Status::Unchecked {
                self.blame(
                    Check::Resume,
                    Value::token(task, Token::Entry),
                    format!("task{} starts again from its entry, though it has not exited", task.0),
                )?;
            }
            return self.start_unchecked(task);
        };
        let sp = self.get(abi.stack_pointer);
        self.checks(Check::Alignment);
        match sp {
            Value::At(Base::Stack(Stack::Task(owner)), offset @ ..=0) if owner == task => {
                if offset % abi.word.stack_alignment as i64 != 0 {
                    self.flaw(
                        Check::Alignment,
                        sp,
                        format!(
                            "task{} starts with its stack pointer not a multiple of {}",
                            task.0, abi.word.stack_alignment
                        ),
                    )?;
                }
            }
            _ => self.blame(
                Check::Resume,
                sp,
                format!("task{} starts with {} as its stack pointer", task.0, self.describe(sp)),
            )?,
        }
        if init.arguments.contains(&Argument::Parameter)
            || tags.members.iter().any(|member| member.domain == Domain::Of(Argument::Parameter))
        {
            self.expect(task, Cell::Register(abi.arguments[0]), Value::token(task, Token::Argument));
        }
        for (index, variable) in
            tags.variables.iter().enumerate().filter(|(_, variable)| variable.domain == Domain::Context)
        {
            variable.initial.into_iter().for_each(|initial| self.expect(task, Cell::Variable(index), initial));
        }
        self.expect_return_address(task, &init.returns)?;
        if self.is_strict() && !abi.floating.is_empty() && !self.machine.cpu.is_fpu_on(self) {
            self.warn("this starts a task with the FPU off, so that task's floating-point registers are unchecked");
        }
        self.expect_running(task);
        if !init.masked {
            self.expect_mask(task, Masking::OPEN);
        }
        self.machine.cpu.expect_started(self, task)?;
        self.run_task(task)
    }

    fn expect_return_address(&mut self, task: Task, names: &[String]) -> Flow {
        if names.is_empty() || !self.is_strict() {
            return Ok(());
        }
        let program = &self.machine.program;
        let link = self.get(self.abi().link);
        let target = self.word().target(link);
        let is_named = |name: &String| match target {
            Value::ZERO => name == "null",
            Value::At(Base::Token(owner, Token::Entry), 0) => owner == task && name == "entry",
            Value::At(Base::Label(Label::Code(index)), 0) => {
                program.labels.get(name).is_some_and(|label| label.index == index as usize)
            }
            Value::At(Base::Label(symbol), 0) => *name == program.name_of(symbol),
            _ => false,
        };
        let is_callable = !target.base().is_some_and(Base::is_code) || link == self.word().function(target);
        if is_callable && names.iter().any(is_named) {
            return Ok(());
        }
        let found = self.describe(link);
        let wanted = names.join(" or ");
        let message = format!("task{} starts with {found} as its return address, not {wanted}", task.0);
        match link {
            Value::UNKNOWN | Value::Mangled => Err(Self::untagged(link, message, "&SYMBOL")),
            _ => self.blame(Check::Resume, link, message),
        }
    }

    pub(super) fn start_unchecked(&mut self, task: Task) -> Flow {
        self.expect_running(task);
        self.machine.cpu.start_unchecked(self);
        self.run_task(task)
    }

    fn expect_running(&mut self, task: Task) {
        self.machine
            .tags
            .running
            .into_iter()
            .for_each(|running| self.expect(task, Cell::Variable(running), block(task)));
    }

    /// The masks that the task raised must be raised, and no other. The level may be the kernel's own, but no other
    /// task's.
    fn expect_mask(&mut self, task: Task, masking: Masking) {
        for (index, mask) in self.abi().masks.iter().enumerate() {
            let is_wrong = |found: Value| found == mask.open || Some(found) == mask.other_level;
            if !masking.raises(index) || is_wrong(self.get(mask.register)) {
                self.expect_register(task, mask.register, masking.value(index, mask));
            }
        }
    }

    fn clear_registers(&mut self) {
        let abi = self.abi();
        abi.general.iter().chain(&abi.floating).for_each(|register| self.set(*register, Value::Undefined));
    }

    /// A task's own code runs: whatever port code left in registers and free stacks is gone.
    pub(super) fn run_task(&mut self, task: Task) -> Flow {
        let machine = self.machine;
        let tags = &self.machine.tags;
        machine.cpu.run_task(self)?;
        self.clear_registers();
        self.set(self.abi().stack_pointer, Value::Undefined);
        self.set_masks(Masking::OPEN);
        self.contexts().for_each(|(cell, _)| self.write(cell, Value::Undefined));
        self.wipe(Stack::Task(task), i64::MAX);
        for stack in (0..tags.stacks.len() as u8).map(Stack::System) {
            self.wipe(stack, i64::MAX);
            (0..tags.nesting).for_each(|level| self.write(Cell::Interrupted(stack, level), Value::Undefined));
        }
        if matches!(self.status(task), Status::Unchecked) {
            for (index, _) in tags
                .members
                .iter()
                .enumerate()
                .filter(|(_, member)| member.domain == Domain::Word && member.initial.is_none())
            {
                self.write(Cell::Member(task, index), Value::Undefined);
            }
        }
        self.write(Cell::Status(task), Status::Running.value());
        self.write(Cell::Mask(task), Value::Undefined);
        self.write(Cell::Starting, Value::Undefined);
        self.write(Cell::Current, block(task));
        self.forget(task);
        self.go(TASK_LINE)
    }
}
