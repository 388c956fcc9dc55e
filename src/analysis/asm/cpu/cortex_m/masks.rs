//! With which of PRIMASK, BASEPRI and FAULTMASK a masked task comes into the port.
//!
//! That is the kernel's choice. A port that reads or writes some of them for its callers is made for those, and each
//! call may have any of them raised. One that handles none must do for a kernel that masks with any one.

use itertools::Itertools;

use super::profile::Core;
use super::{BASEPRI, FAULTMASK, IPSR, KERNEL_MASK, KERNEL_PRIORITY, PRIMASK, cpu, exceptions, number};
use crate::analysis::asm::cpu::{Mask, Masking};
use crate::analysis::asm::machine::{Flow, Run, Stop};
use crate::analysis::asm::program::Program;
use crate::analysis::asm::tags::{EntryKind, Tags};
use crate::analysis::asm::value::{Reg, Value};

/// In the order of [`all`], each with its word for `##assume`.
const MASKS: [(Reg, &str); 3] = [(PRIMASK, "primask"), (BASEPRI, "basepri"), (FAULTMASK, "faultmask")];
const BY_PRIMASK: Masking = Masking::only(0);
const BY_BASEPRI: Masking = Masking::only(1);
/// A second level of BASEPRI. No port is likely to hold it as a constant, since few cores have all eight bits.
const OTHER_PRIORITY: u64 = KERNEL_PRIORITY - 1;

pub(super) fn all() -> Vec<Mask> {
    let mask = |register, raised, other: Option<u64>| Mask {
        register,
        open: Value::ZERO,
        raised: Value::number(raised),
        other_level: other.map(Value::number),
    };
    vec![mask(PRIMASK, 1, None), mask(BASEPRI, KERNEL_PRIORITY, Some(OTHER_PRIORITY)), mask(FAULTMASK, 1, None)]
}

pub(super) struct MaskUse {
    /// The masks that the core has, by their place in [`MASKS`].
    present: Vec<usize>,
    /// Those that the port is for, as far as is known.
    handled: Vec<usize>,
    is_assumed: bool,
    /// Start-up code is masked by PRIMASK, unless the port has no way to clear that.
    starts_under_basepri: bool,
    /// Code that reads BASEPRI is there to keep its level, and not only whether it is raised.
    keeps_levels: bool,
}

impl MaskUse {
    pub(super) fn of(core: Core, program: &Program, assumed: &[&str]) -> Self {
        let present = if core.architecture.is_mainline() { vec![0, 1, 2] } else { vec![0] };
        let moves_basepri = ["basepri", "basepri_max"].iter().any(|register| program.uses("m", register));
        let clears_primask =
            program.uses("msr", "primask") || program.uses("cpsie", "i") || program.uses("cpsie", "if");
        let starts_under_basepri =
            present.len() > 1 && (moves_basepri && !clears_primask || assumed.contains(&"start-under-basepri"));
        let named = present.iter().copied().filter(|index| assumed.contains(&MASKS[*index].1)).collect_vec();
        let is_assumed = !named.is_empty();
        let handled = if !is_assumed && starts_under_basepri { vec![1] } else { named };
        Self { present, handled, is_assumed, starts_under_basepri, keeps_levels: program.uses("mrs", "basepri") }
    }

    pub(super) fn learn(&mut self, word: &str) {
        self.handled.extend(MASKS.iter().position(|mask| mask.1 == word));
        self.handled.sort_unstable();
    }

    pub(super) fn choose(&self, run: &mut Run<'_>, kind: EntryKind) -> Flow<Masking> {
        let has_basepri = self.present.len() > 1;
        let masking = match kind {
            EntryKind::Start => return Ok(if self.starts_under_basepri { BY_BASEPRI } else { BY_PRIMASK }),
            EntryKind::Call | EntryKind::Exit if self.handled.is_empty() => self.of_the_kernel(run),
            EntryKind::Call | EntryKind::Exit => {
                let subset = run.choose((1 << self.handled.len()) - 1) + 1;
                let raised = self.handled.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
                raised.fold(Masking::OPEN, |masking, (_, index)| masking.with(*index))
            }
            // `svc` under PRIMASK is a hard fault, so a core that has another mask is taken to use that.
            EntryKind::Trap | EntryKind::Interrupt if has_basepri => BY_BASEPRI,
            EntryKind::Trap => BY_PRIMASK,
            EntryKind::Interrupt | EntryKind::Pendsv => return Err(Stop::Disabled),
        };
        let has_two_levels = self.keeps_levels && masking.raises(1);
        Ok(if has_two_levels && run.choose(2) == 1 { masking.at_other_level() } else { masking })
    }

    fn of_the_kernel(&self, run: &mut Run<'_>) -> Masking {
        Masking::only(run.choose_once(KERNEL_MASK, self.present.len()))
    }

    pub(super) fn assumptions(&self, tags: &Tags) -> Vec<String> {
        let names = |masks: &[usize]| masks.iter().map(|index| MASKS[*index].1.to_uppercase()).join(" or ");
        let others = self.present.iter().copied().filter(|index| !self.handled.contains(index)).collect_vec();
        let callers = match () {
            () if self.present.len() == 1 || !has_masked_callers(tags) => None,
            () if self.handled.is_empty() => Some(format!(
                "all tasks that call the port masked have set the same one of {}; each was tried",
                names(&self.present)
            )),
            () if others.is_empty() => None,
            () if self.is_assumed => {
                Some(format!("a task that calls the port masked has set {}", names(&self.handled)))
            }
            () => Some(format!(
                "a task that calls the port masked has set {}: the port does not handle {} for its callers \
                (`##assume` names the masks to try)",
                names(&self.handled),
                names(&others)
            )),
        };
        let start = tags.entry(EntryKind::Start).map(|entry| {
            let mask = if self.starts_under_basepri { "BASEPRI" } else { "PRIMASK" };
            let mask = if entry.masks == [false] { "no mask" } else { mask };
            format!("start-up code calls the port on MSP, with {mask} set")
        });
        callers.into_iter().chain(start).collect()
    }
}

fn has_masked_callers(tags: &Tags) -> bool {
    tags.entries.iter().any(|entry| matches!(entry.kind, EntryKind::Call | EntryKind::Exit) && entry.masks != [false])
}

/// Notes that the port reads or writes a mask. That is for its callers only where their mask could be in force.
pub(super) fn touch(run: &mut Run<'_>, register: Reg) {
    let masks = &cpu(run).usage.masks;
    let Some(index) = MASKS.iter().position(|mask| mask.0 == register) else { return };
    if masks.is_assumed || masks.present.len() == 1 || masks.handled.contains(&index) || !has_masked_callers(run.tags())
    {
        return;
    }
    let is_for_callers = number(run, IPSR) == 0 || (register == BASEPRI && exceptions::is_in_svc(run));
    if is_for_callers && run.has_run_a_task() {
        run.discover(MASKS[index].1);
    }
}
