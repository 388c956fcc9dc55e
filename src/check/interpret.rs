//! Turns statements into instructions, and runs them on a packed state.

use std::sync::Arc;

use super::code::Instruction;
use super::guard::LONGEST_INLINED;
use super::layout::Layout;
use super::numbers::Numbers;
use crate::ir::deeper;
use crate::model::{Model, Stmt};

/// How a step that is enabled ends: `Err` has the claim that it fails.
type Outcome = Result<(), u32>;

pub(super) struct Assembler<'a> {
    model: &'a Model,
    numbers: &'a Numbers<'a>,
    layout: &'a Layout,
    procedures: Vec<Arc<[Instruction]>>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(model: &'a Model, numbers: &'a Numbers<'a>, layout: &'a Layout) -> Self {
        let mut assembler = Self { model, numbers, layout, procedures: Vec::new() };
        for procedure in &model.procedures {
            let code = assembler.code(&procedure.body);
            assembler.procedures.push(code.into());
        }
        assembler
    }

    pub(super) fn sequence(&self, parts: &[&'a [Stmt]]) -> Box<[Instruction]> {
        parts.iter().fold(Vec::new(), |code, part| self.append(code, part)).into()
    }

    fn code(&self, body: &'a [Stmt]) -> Vec<Instruction> {
        deeper(|| self.append(Vec::new(), body))
    }

    fn append(&self, mut code: Vec<Instruction>, body: &'a [Stmt]) -> Vec<Instruction> {
        // Instructions from here on are not the target of a skip, so they may be merged.
        let mut straight = code.len();
        for statement in body {
            match statement {
                Stmt::Await(condition, _) => code
                    .extend(condition.conjuncts().into_iter().map(|part| Instruction::Await(self.layout.test(part)))),
                Stmt::Assert(assertion) => {
                    let claim = self.numbers.claims.number(assertion) as u32;
                    code.extend(
                        assertion
                            .expr
                            .conjuncts()
                            .into_iter()
                            .map(|part| Instruction::Assert(self.layout.test(part), claim)),
                    );
                }
                Stmt::Assign(target, value, _) => {
                    match (self.layout.assignment(target, value), code[straight..].last_mut()) {
                        (
                            Instruction::Set { word, keep, bits },
                            Some(Instruction::Set { word: same, keep: kept, bits: set }),
                        ) if word == *same => {
                            (*kept, *set) = (*kept & keep, *set & keep | bits);
                        }
                        (instruction, _) => code.push(instruction),
                    }
                }
                Stmt::If(condition, then, otherwise, _) => {
                    let mut then = self.code(then);
                    let otherwise = self.code(otherwise);
                    then.extend((!otherwise.is_empty()).then_some(Instruction::Skip(otherwise.len() as u32)));
                    code.push(Instruction::SkipUnless(self.layout.test(condition), then.len() as u32));
                    code.extend(then.into_iter().chain(otherwise));
                    straight = code.len();
                }
                Stmt::Invoke(id) if self.procedures[id.0].len() <= LONGEST_INLINED => {
                    code = deeper(|| self.append(code, &self.model[*id].body));
                    straight = code.len();
                }
                Stmt::Invoke(id) => code.push(Instruction::Invoke(self.procedures[id.0].clone())),
                Stmt::Warn(condition, text, place) => {
                    code.push(Instruction::Warn(
                        self.layout.test(condition),
                        self.numbers.warning(*place, text) as u32,
                    ));
                }
                Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
            }
        }
        code
    }
}

/// `None` if the step is disabled.
#[inline(always)]
pub(super) fn run(code: &[Instruction], state: &mut [u64], marks: &mut [bool]) -> Option<Outcome> {
    let mut rest = code.iter();
    while let Some(instruction) = rest.next() {
        match instruction {
            Instruction::Set { word, keep, bits } => state[*word as usize] = state[*word as usize] & keep | bits,
            Instruction::Add { word, amount } => state[*word as usize] = state[*word as usize].wrapping_add(*amount),
            Instruction::Await(test) if !test.holds(state) => return None,
            Instruction::Assert(test, claim) if !test.holds(state) => return Some(Err(*claim)),
            Instruction::SkipUnless(test, count) if !test.holds(state) => {
                rest = rest.as_slice()[*count as usize..].iter()
            }
            Instruction::Warn(test, number) if test.holds(state) => marks[*number as usize] = true,
            Instruction::Await(_) | Instruction::Assert(..) | Instruction::SkipUnless(..) | Instruction::Warn(..) => {}
            Instruction::Skip(count) => rest = rest.as_slice()[*count as usize..].iter(),
            Instruction::Store(field, value) => field.set(state, value(state)),
            Instruction::StoreElement(fields, index, value) => {
                fields.get(index(state) as usize).into_iter().for_each(|field| field.set(state, value(state)));
            }
            Instruction::Invoke(code) => match invoke(code, state, marks) {
                Some(Ok(())) => {}
                halted => return halted,
            },
        }
    }
    Some(Ok(()))
}

#[inline(never)]
fn invoke(code: &[Instruction], state: &mut [u64], marks: &mut [bool]) -> Option<Outcome> {
    run(code, state, marks)
}
