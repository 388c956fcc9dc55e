//! Tasks that are not privileged, and the words of the MPU that belong to a task.

use super::usage::Usage;
use super::{IPSR, NPRIV, ONE, cpu, number};
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::tags::Tags;
use crate::analysis::asm::value::{Base, Reg, Task, Token, Value};

/// What a run discovers of a port that sets CONTROL.nPRIV.
pub(super) const UNPRIVILEGED: &str = "unprivileged";
/// From this number on, each register of the model holds what the MPU was last given as one word of a task's regions.
pub(super) const FIRST_REGION: u8 = NPRIV.0 + 1;
pub(super) const MOST_REGIONS: u8 = 64;

const SYSTEM_CONTROL_SPACE: std::ops::Range<u64> = 0xE000_E000..0xE000_F000;
/// RBAR, RASR or RLAR, their aliases, and the two MAIRs.
const REGION_REGISTERS: std::ops::Range<u64> = 0xE000_ED9C..0xE000_EDC8;

pub(super) fn is_unprivileged(run: &mut Run<'_>) -> bool {
    cpu(run).usage.has_privileges && run.get(NPRIV) == ONE
}

/// Whether the code that runs lacks privilege. A handler never does.
pub(super) fn is_restricted(run: &mut Run<'_>) -> bool {
    is_unprivileged(run) && number(run, IPSR) == 0
}

pub(super) fn set_unprivileged(run: &mut Run<'_>, is_unprivileged: bool) {
    if cpu(run).usage.has_privileges {
        run.set(NPRIV, Value::number(is_unprivileged.into()));
    } else if is_unprivileged {
        run.discover(UNPRIVILEGED);
    }
}

/// Whether a new task is to be privileged.
pub(super) fn choose(run: &mut Run<'_>, task: Task) -> bool {
    if !cpu(run).usage.has_privileges {
        run.discover(UNPRIVILEGED);
    }
    let is_privileged = run.choose(2) == 1;
    run.promise(task, NPRIV, Value::number((!is_privileged).into()));
    is_privileged
}

pub(super) fn suspend(run: &mut Run<'_>, task: Task) {
    if cpu(run).usage.has_privileges {
        run.keep(task, NPRIV);
    }
}

/// Claims that a task goes on with its own privilege and regions.
pub(super) fn expect(run: &mut Run<'_>, task: Task) {
    if cpu(run).usage.has_privileges && run.is_promised(task, NPRIV) {
        run.expect_kept(task, NPRIV);
    }
    for index in 0..run.tags().regions() {
        run.expect_register(task, Reg(FIRST_REGION + index), Value::token(task, Token::Region(index)));
    }
}

pub(super) fn store(run: &mut Run<'_>, address: u64, value: Value) -> Flow {
    if SYSTEM_CONTROL_SPACE.contains(&address) && is_restricted(run) {
        return Err(Run::stop(
            Check::Code,
            "code without privilege writes a system register, which is a bus fault",
            None,
        ));
    }
    if let Value::At(Base::Token(_, Token::Region(index)), 0) = value
        && REGION_REGISTERS.contains(&address)
    {
        run.set(Reg(FIRST_REGION + index), value);
    }
    Ok(())
}

pub(super) fn assumptions(usage: &Usage, tags: &Tags) -> Vec<String> {
    let privilege =
        if usage.has_privileges { "a task's own code does not change its privilege" } else { "tasks are privileged" };
    let regions = "the MPU lets the port through; each word of a task's regions must reach one of its registers, \
        and which one is unchecked";
    [privilege].into_iter().chain((tags.regions() > 0).then_some(regions)).map(str::to_owned).collect()
}
