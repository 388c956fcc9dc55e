//! What reports and models call cells and values.

use itertools::Itertools;

use super::{Cell, Machine, Run, Status, Store};
use crate::analysis::asm::tags::Domain;
use crate::analysis::asm::term::NULL;
use crate::analysis::asm::value::{Base, Fields, Label, Stack, Token, Value};

impl Run<'_> {
    pub(super) fn describe(&self, value: Value) -> String {
        self.machine.value_name(self.store, value)
    }
}

impl Machine {
    pub(crate) fn stack_name(&self, stack: Stack) -> String {
        match stack {
            Stack::Task(task) => format!("task{} stack", task.0),
            Stack::System(index) => self.tags.stacks[index as usize].clone(),
        }
    }

    pub(crate) fn cell_name(&self, cell: Cell) -> String {
        match cell {
            Cell::Line => "asm_line".to_owned(),
            Cell::Current => "self".to_owned(),
            Cell::Variable(index) => self.tags.variables[index].name.clone(),
            Cell::Member(task, index) => format!("task{}.{}", task.0, self.tags.members[index].name),
            Cell::Scenario(index) => match &self.tags.scenarios[index] {
                scenario if scenario.limit.is_some() => format!("count of {}", scenario.name),
                scenario => format!("just did {}", scenario.name),
            },
            Cell::Register(register) => self.cpu.register_name(register),
            Cell::Stack(stack, offset) => format!("{}[{offset}]", self.stack_name(stack)),
            Cell::Status(task) => format!("task{} status", task.0),
            Cell::Mask(task) => format!("task{} was masked", task.0),
            Cell::Kept(task, register) => format!("task{} had in {}", task.0, self.cpu.register_name(register)),
            Cell::Order { first, second, is_signed } => {
                let sign = if is_signed { ", signed" } else { "" };
                format!("{} is below {}{sign}", self.stack_name(first), self.stack_name(second))
            }
            Cell::UsesFpu(task) => format!("task{} uses the FPU", task.0),
            Cell::Creating => "task being created".to_owned(),
            Cell::Exiting => "entry of the exit".to_owned(),
            Cell::Starting => "task being started".to_owned(),
            Cell::Interrupted(stack, depth) => format!("{} interrupted {depth}", self.stack_name(stack)),
        }
    }

    /// What a cell with a range or a task for its domain holds, as terms count.
    pub(crate) fn number_in(&self, cell: Cell, value: Value) -> i64 {
        match (self.domain(cell), value) {
            (_, Value::At(Base::Block(task), _)) => task.0.into(),
            (Some(Domain::Task { .. }), _) => NULL,
            _ => self.signed(value).expect("a variable with a range holds only numbers"),
        }
    }

    /// What a value is called when `cell` holds it.
    pub(crate) fn content_name(&self, store: &Store, cell: Cell, value: Value) -> String {
        match (cell, value.constant()) {
            (Cell::Status(_), Some(status)) => format!("{:?}", Status::ALL[status as usize]).to_lowercase(),
            (_, Some(0)) if matches!(self.domain(cell), Some(Domain::Task { .. })) => "null".to_owned(),
            _ => self.value_name(store, value),
        }
    }

    pub(crate) fn value_name(&self, store: &Store, value: Value) -> String {
        match value {
            Value::Undefined => "undefined".to_owned(),
            Value::UNKNOWN => "unknown".to_owned(),
            Value::Mangled => "computed from a task's data".to_owned(),
            Value::Fresh => "part of a first frame".to_owned(),
            Value::Bits { value: small @ ..1024, known: u64::MAX } => small.to_string(),
            Value::Bits { value, known: u64::MAX } => format!("{value:#x}"),
            Value::Bits { value, known } => format!("{value:#x} in bits {:#x}", known & self.cpu.abi().word.mask()),
            Value::Fields(fields) => self.fields_name(fields),
            Value::At(base, 0) if self.is_function(base) => {
                format!("{} without {}", self.base_name(base), self.cpu.function_bit_name())
            }
            Value::At(base, 1) if self.is_function(base) => self.base_name(base),
            Value::At(base, 0) => self.base_name(base),
            Value::At(base, offset) => format!("{}{offset:+}", self.base_name(base)),
            Value::Mixed(index) => {
                let runs = store.pieces(index).chunk_by(|piece| piece.0);
                let runs = runs.into_iter().map(|(whole, bytes)| {
                    let bytes: Vec<u8> = bytes.map(|piece| piece.1).collect();
                    format!("bytes {}-{} of {}", bytes[0], bytes[bytes.len() - 1], self.value_name(store, whole))
                });
                Some(runs.collect_vec().join(" and "))
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| "partly undefined".to_owned())
            }
        }
    }

    /// Whether a pointer to this is not its address.
    fn is_function(&self, base: Base) -> bool {
        self.cpu.abi().word.function_bit != 0
            && match base {
                Base::Token(_, token) => token == Token::Entry,
                Base::Label(Label::Code(index)) => {
                    self.program.label_at(index as usize).is_some_and(|(_, label)| label.is_function)
                }
                _ => false,
            }
    }

    fn fields_name(&self, Fields { task, token, shift, own, .. }: Fields) -> String {
        let whole = self.base_name(Base::Token(task, token));
        let taken = own.rotate_right(shift as u32);
        let status =
            if let Token::Register(register) = token { self.cpu.abi().status_register(register) } else { None };
        let lowest = taken.trailing_zeros();
        let name = match status {
            Some(status) if status.bits == taken => whole,
            _ if lowest + taken.count_ones() + taken.leading_zeros() == 64 => {
                format!("bits {lowest}-{} of {whole}", taken.ilog2())
            }
            _ => format!("the bits {taken:#x} of {whole}"),
        };
        if shift == 0 { name } else { format!("{name}, shifted") }
    }

    fn base_name(&self, base: Base) -> String {
        match base {
            Base::Stack(stack) => self.stack_name(stack),
            Base::Block(task) => format!("task{}", task.0),
            Base::Label(label) => format!("&{}", self.program.name_of(label)),
            Base::Upper(label) => format!("%hi({})", self.program.name_of(label)),
            Base::Lower(label) => format!("%lo({})", self.program.name_of(label)),
            Base::Kernel => "the caller in C".to_owned(),
            Base::Token(task, token) => {
                let what = match token {
                    Token::Register(register) => self.cpu.register_name(register),
                    Token::Context(index) => self.tags.variables[index as usize].name.clone(),
                    Token::Resume => "pc".to_owned(),
                    Token::Entry => "entry".to_owned(),
                    Token::Argument => "argument".to_owned(),
                    Token::Limit => "stack limit".to_owned(),
                    Token::Region(index) => format!("MPU word {index}"),
                    Token::Order => "place in memory".to_owned(),
                };
                format!("task{}'s {what}", task.0)
            }
        }
    }
}
