//! Verifies the meaning of the `code` dialect, which templates print without looking.
//!
//! It checks that:
//! - a document has the code of one design;
//! - variables, functions, labels and routines each have a name of their own, and routines a number of their own;
//! - the machine's state is the first variable, and its first routine the first;
//! - a variable has one initial value for each word, within its range, which fits a word;
//! - the names of functions and labels are ones that an assembler takes;
//! - each variable, function, label and register that an operation names exists, and an offset is within its array;
//! - no routine runs off its end, and one that calls a function says so;
//! - only a dispatcher, which has one `context` and one `masked` variable, saves and restores contexts.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Place, Result, fail};
use crate::ir::view::{self, CodeOperation, CodeRoutineOrigin, CodeVariableRole, View};

/// How many registers code may use.
pub(crate) const REGISTERS: usize = 4;

pub(crate) fn is_c_name(name: &str) -> bool {
    is_symbolic(name) && !name.starts_with(|c: char| c.is_ascii_digit())
}

fn is_symbolic(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn require(holds: bool, place: Place, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { fail(place, message()) }
}

fn once<K: std::hash::Hash + Eq + Copy + std::fmt::Display>(
    what: &str,
    all: impl Iterator<Item = (K, Place)>,
) -> Result<()> {
    match all.duplicates_by(|(key, _)| *key).next() {
        Some((key, place)) => fail(place, format!("the {what} `{key}` is there twice")),
        None => Ok(()),
    }
}

fn fits_a_word(value: i64) -> bool {
    i32::try_from(value).is_ok()
}

pub(crate) fn verify(code: view::Code<'_>) -> Result<()> {
    if let Some(second) = std::iter::successors(code.node().next(), |node| node.next()).find_map(view::Code::cast) {
        return fail(second.place(), "this is the code of a second design, and a run takes one");
    }
    let labels = || code.node().descendants::<view::CodeLabel<'_>>();
    once("variable", code.code_variables().map(|variable| (variable.name(), variable.place())))?;
    once("function", code.code_functions().map(|function| (function.name(), function.place())))?;
    once("label", labels().map(|label| (label.name(), label.place())))?;
    once("routine number", code.code_routines().map(|routine| (routine.number(), routine.place())))?;
    // An event may be called `init`, as the first routine is.
    let events = code.code_routines().filter(|routine| routine.origin() != CodeRoutineOrigin::First);
    once("routine", events.map(|routine| (routine.name(), routine.place())))?;
    verify_outline(code)?;
    code.code_variables().try_for_each(verify_variable)?;

    let names = Names {
        words: code.code_variables().map(|variable| (variable.name(), variable.size().unwrap_or(1))).collect(),
        functions: code.code_functions().map(view::CodeFunction::name).collect(),
        is_dispatcher: code.tasks().is_some(),
    };
    for function in code.code_functions() {
        let name = function.name();
        require(is_c_name(name), function.place(), || format!("`{name}` cannot be the name of a C function"))?;
        function.result().map_or(Ok(()), |result| names.address(result, None, None, function.place()))?;
    }
    code.code_routines().try_for_each(|routine| names.routine(routine))
}

fn verify_outline(code: view::Code<'_>) -> Result<()> {
    let place = code.place();
    let mut firsts = code.code_routines().map(|routine| routine.origin() == CodeRoutineOrigin::First);
    let starts_right = firsts.next() == Some(true) && firsts.all(|is_first| !is_first);
    require(starts_right, place, || "the first routine, and no other, has the origin `first`".to_owned())?;
    let states = code.code_variables().positions(|variable| variable.role() == CodeVariableRole::State);
    require(states.eq([0]), place, || "the first variable, and no other, has the role `state`".to_owned())?;
    let count = |role| code.code_variables().filter(|variable| variable.role() == role).count();
    let is_whole = match code.tasks() {
        Some(tasks) => tasks > 0 && count(CodeVariableRole::Context) == 1 && count(CodeVariableRole::Masked) == 1,
        None => count(CodeVariableRole::Context) == 0,
    };
    require(is_whole, place, || "a dispatcher has `tasks`, one `context` variable and one `masked` variable".to_owned())
}

fn verify_variable(variable: view::CodeVariable<'_>) -> Result<()> {
    let name = variable.name();
    let place = variable.place();
    let range = variable.low()..=variable.high();
    let words = variable.size().unwrap_or(1);
    require(fits_a_word(variable.low()) && fits_a_word(variable.high()), place, || {
        format!("the range of `{name}` is past the limit of 32 bits")
    })?;
    require(words > 0 && variable.initial().count() as i64 == words, place, || {
        format!("`{name}` needs one initial value for each of its words")
    })?;
    require(variable.initial().all(|value| range.contains(&value)), place, || {
        format!("`{name}` starts outside its range")
    })
}

struct Names<'a> {
    /// How many words each variable has.
    words: FxHashMap<&'a str, i64>,
    functions: FxHashSet<&'a str>,
    is_dispatcher: bool,
}

impl Names<'_> {
    fn routine(&self, routine: view::CodeRoutine<'_>) -> Result<()> {
        let labels: FxHashSet<&str> = routine.node().views().map(view::CodeLabel::name).collect();
        routine.operations().try_for_each(|operation| self.operation(operation, routine, &labels))?;
        let is_end = |last: CodeOperation<'_>| {
            matches!(last, CodeOperation::CodeReturn(_) | CodeOperation::CodeJump(_))
                || (self.is_dispatcher && matches!(last, CodeOperation::CodeWait(_)))
        };
        let last = routine.operations().filter(|operation| !matches!(operation, CodeOperation::CodeComment(_))).last();
        require(last.is_some_and(is_end), routine.place(), || {
            format!("the routine `{}` runs off its end", routine.name())
        })
    }

    fn operation(
        &self,
        operation: CodeOperation<'_>,
        routine: view::CodeRoutine<'_>,
        labels: &FxHashSet<&str>,
    ) -> Result<()> {
        let place = operation.place();
        let target =
            |name: &str| require(labels.contains(name), place, || format!("this routine has no label `{name}`"));
        match operation {
            CodeOperation::CodeLabel(label) => require(is_symbolic(label.name()), place, || {
                format!("`{}` cannot be the name of a label", label.name())
            }),
            CodeOperation::CodeConstant(constant) => {
                registers([constant.to()], place)?;
                require(fits_a_word(constant.value()), place, || {
                    "this constant is past the limit of 32 bits".to_owned()
                })
            }
            CodeOperation::CodeLoad(load) => registers([load.to()], place)
                .and_then(|()| self.address(load.name(), load.offset(), load.index(), place)),
            CodeOperation::CodeStore(store) => registers([store.from()], place)
                .and_then(|()| self.address(store.name(), store.offset(), store.index(), place)),
            CodeOperation::CodeCompute(compute) => registers([compute.to(), compute.left(), compute.right()], place),
            CodeOperation::CodeBranch(branch) => {
                registers([branch.left(), branch.right()], place).and_then(|()| target(branch.target()))
            }
            CodeOperation::CodeJump(jump) => target(jump.target()),
            CodeOperation::CodeCall(call) => {
                let name = call.name();
                require(self.functions.contains(name), place, || format!("there is no function `{name}`"))?;
                require(routine.calls(), place, || format!("this calls `{name}`, in a routine without `calls`"))
            }
            CodeOperation::CodeSave(_) | CodeOperation::CodeRestore(_) => {
                require(self.is_dispatcher, place, || "only a dispatcher saves and restores contexts".to_owned())
            }
            CodeOperation::CodeReturn(end) => {
                require((0..=1).contains(&end.value()), place, || "a routine returns 0 or 1".to_owned())
            }
            CodeOperation::CodeComment(_)
            | CodeOperation::CodeMask(_)
            | CodeOperation::CodeUnmask(_)
            | CodeOperation::CodeWait(_) => Ok(()),
        }
    }

    fn address(&self, name: &str, offset: Option<i64>, index: Option<i64>, place: Place) -> Result<()> {
        let Some(words) = self.words.get(name) else { return fail(place, format!("there is no variable `{name}`")) };
        registers(index, place)?;
        require(offset.is_none_or(|offset| (0..*words).contains(&offset)), place, || {
            format!("this lies outside `{name}`")
        })
    }
}

fn registers(numbers: impl IntoIterator<Item = i64>, place: Place) -> Result<()> {
    match numbers.into_iter().find(|number| !(0..REGISTERS as i64).contains(number)) {
        Some(number) => fail(place, format!("there is no register {number}: code has {REGISTERS}, from 0")),
        None => Ok(()),
    }
}
