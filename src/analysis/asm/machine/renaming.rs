//! Cells and values with other names for their tasks.

use super::bytes::Byte;
use super::{Cell, Store, ValueId};
use crate::analysis::asm::value::{Base, Stack, Task, Value};

type Rename<'a> = &'a mut dyn FnMut(Task) -> Task;

impl Stack {
    fn renamed(self, rename: Rename<'_>) -> Self {
        match self {
            Self::Task(task) => Self::Task(rename(task)),
            Self::System(_) => self,
        }
    }
}

impl Base {
    fn renamed(self, rename: Rename<'_>) -> Self {
        match self {
            Self::Stack(stack) => Self::Stack(stack.renamed(rename)),
            Self::Block(task) => Self::Block(rename(task)),
            Self::Token(task, token) => Self::Token(rename(task), token),
            Self::Label(_) | Self::Upper(_) | Self::Lower(_) | Self::Kernel => self,
        }
    }
}

impl Cell {
    pub(crate) fn renamed(self, rename: Rename<'_>) -> Self {
        match self {
            Self::Member(task, index) => Self::Member(rename(task), index),
            Self::Status(task) => Self::Status(rename(task)),
            Self::Mask(task) => Self::Mask(rename(task)),
            Self::Kept(task, register) => Self::Kept(rename(task), register),
            Self::UsesFpu(task) => Self::UsesFpu(rename(task)),
            Self::Stack(stack, offset) => Self::Stack(stack.renamed(rename), offset),
            Self::Interrupted(stack, depth) => Self::Interrupted(stack.renamed(rename), depth),
            Self::Order { first, second, is_signed } => {
                Self::Order { first: first.renamed(rename), second: second.renamed(rename), is_signed }
            }
            Self::Line | Self::Current | Self::Variable(_) | Self::Scenario(_) | Self::Register(_) => self,
            Self::Creating | Self::Exiting | Self::Starting => self,
        }
    }
}

impl Store {
    pub(crate) fn renamed(&mut self, id: ValueId, rename: Rename<'_>) -> ValueId {
        let value = match self.value(id) {
            Value::At(base, offset) => Value::At(base.renamed(rename), offset),
            Value::Fields(fields) => Value::Fields(fields.of(rename(fields.task))),
            Value::Mixed(index) => {
                let bytes = self.mixed[index as usize].map(|byte| match byte {
                    Byte::Of(whole, index) => Byte::Of(self.renamed(whole, rename), index),
                    Byte::Bits { .. } | Byte::Undefined | Byte::Mangled | Byte::Fresh => byte,
                });
                Value::Mixed(self.mixed.insert_full(bytes).0 as u32)
            }
            Value::Undefined | Value::Bits { .. } | Value::Mangled | Value::Fresh => return id,
        };
        self.value_id(value)
    }
}
