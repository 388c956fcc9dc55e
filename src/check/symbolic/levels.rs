//! Chooses the order of the slots in the diagrams, from which steps touch what.
//!
//! Slots that steps touch together are drawn together (FORCE: Aloul, Markov and Sakallah, GLSVLSI 2003), from several
//! first orders. Of the best order and its reverse, that in which steps start lower is the likelier to be cheap.

use indexmap::IndexSet;
use itertools::Itertools;

use super::meter::Meter;
use crate::check::limits::Stop;

/// The slots of one process depend on each other more than its steps show, so they count as this many steps.
const OWNED_WEIGHT: usize = 4;
const MOST_ROUNDS: usize = 200;
/// The rounds end after this many that bring nothing better.
const PATIENCE: usize = 8;

/// The slots that one step touches, and the step's process.
pub(super) struct Support {
    pub(super) process: usize,
    pub(super) slots: Vec<u32>,
    /// Those of them that it indexes with.
    pub(super) indices: Vec<u32>,
}

/// What is made of the best order.
#[derive(Clone, Copy)]
pub(super) enum Variant {
    Likelier,
    Reversed,
    /// The likelier, with the slots that steps index with moved above the data that they choose.
    IndicesFirst,
}

/// By slot: its level.
type Levels = Vec<u32>;

pub(super) fn arrange(count: usize, supports: &[Support], variant: Variant, meter: &Meter<'_>) -> Result<Levels, Stop> {
    let owned = owned(count, supports);
    let touched = supports.iter().map(|support| &support.slots[..]).filter(|slots| slots.len() > 1).unique();
    let weighted = owned.iter().flat_map(|slots| std::iter::repeat_n(&slots[..], OWNED_WEIGHT));
    let groups = touched.chain(weighted).collect_vec();
    let declared: Levels = (0..count as u32).collect();
    let by_process = centred(&declared, supports.iter().map(|support| (&support.slots[..], support.process as f64)));
    let mut best = declared.clone();
    for start in [declared, by_process, by_neighbours(count, &groups)] {
        let found = draw_together(start, &groups, meter)?;
        if spread(&found, &groups) < spread(&best, &groups) {
            best = found;
        }
    }
    let turned: Levels = best.iter().map(|level| count as u32 - 1 - level).collect();
    let depth = |levels: &Levels| groups.iter().map(|slots| u64::from(ends(levels, slots).0)).sum::<u64>();
    let (likelier, reversed) = if depth(&turned) > depth(&best) { (turned, best) } else { (best, turned) };
    Ok(match variant {
        Variant::Likelier => likelier,
        Variant::Reversed => reversed,
        Variant::IndicesFirst => {
            let mut is_data = vec![true; count];
            supports.iter().flat_map(|support| &support.indices).for_each(|&slot| is_data[slot as usize] = false);
            levels_of((0..count).sorted_by_key(|&slot| (is_data[slot], likelier[slot])), count)
        }
    })
}

/// For each process, the slots that it has to itself, or shares with one that touches more.
fn owned(count: usize, supports: &[Support]) -> Vec<Vec<u32>> {
    let uses = supports.iter().flat_map(|support| support.slots.iter().map(|&slot| (slot, support.process)));
    let uses = uses.unique().collect_vec();
    let breadth = uses.iter().map(|(_, process)| *process).counts();
    let mut users = vec![Vec::new(); count];
    uses.into_iter().for_each(|(slot, process)| users[slot as usize].push(process));
    let owner =
        |users: &Vec<usize>| users.iter().copied().min_by_key(|user| breadth[user]).filter(|_| users.len() <= 2);
    let pairs = users.iter().zip(0..).filter_map(|(users, slot)| Some((owner(users)?, slot)));
    let by_owner = pairs.into_group_map().into_iter().sorted();
    by_owner.map(|(_, slots)| slots).filter(|slots| slots.len() > 1).collect()
}

fn ends(levels: &Levels, slots: &[u32]) -> (u32, u32) {
    slots.iter().map(|&slot| levels[slot as usize]).minmax().into_option().unwrap_or_default()
}

/// How many levels the groups span, together.
fn spread(levels: &Levels, groups: &[&[u32]]) -> u64 {
    groups.iter().map(|slots| ends(levels, slots)).map(|(first, last)| u64::from(last - first)).sum()
}

fn levels_of(order: impl IntoIterator<Item = usize>, count: usize) -> Levels {
    let mut levels = vec![0; count];
    order.into_iter().zip(0..).for_each(|(slot, level)| levels[slot] = level);
    levels
}

/// Puts each slot at the mean of the positions of its groups.
fn centred<'a>(levels: &Levels, groups: impl Iterator<Item = (&'a [u32], f64)>) -> Levels {
    let mut sums = vec![(0.0, 0.0); levels.len()];
    for (slots, position) in groups {
        for &slot in slots {
            let (sum, count) = &mut sums[slot as usize];
            *sum += position;
            *count += 1.0;
        }
    }
    let mean = |slot: usize| if sums[slot].1 > 0.0 { sums[slot].0 / sums[slot].1 } else { levels[slot].into() };
    let order = (0..levels.len()).sorted_by(|&a, &b| mean(a).total_cmp(&mean(b)).then(levels[a].cmp(&levels[b])));
    levels_of(order, levels.len())
}

/// The order of a breadth-first walk from a slot at the rim.
fn by_neighbours(count: usize, groups: &[&[u32]]) -> Levels {
    let mut groups_of = vec![Vec::new(); count];
    for (group, slots) in groups.iter().enumerate().sorted_by_key(|(_, slots)| slots.len()) {
        slots.iter().for_each(|&slot| groups_of[slot as usize].push(group));
    }
    let walk = |roots: Vec<usize>| {
        let mut order = IndexSet::<usize>::new();
        let mut is_used = vec![false; groups.len()];
        for root in roots {
            let mut next = order.len();
            order.insert(root);
            while let Some(&slot) = order.get_index(next) {
                next += 1;
                let fresh = groups_of[slot].iter().filter(|&&group| !std::mem::replace(&mut is_used[group], true));
                order.extend(fresh.flat_map(|&group| groups[group]).map(|&slot| slot as usize));
            }
        }
        order
    };
    levels_of(walk(walk((0..count).collect()).into_iter().rev().collect()), count)
}

fn draw_together(mut levels: Levels, groups: &[&[u32]], meter: &Meter<'_>) -> Result<Levels, Stop> {
    let size = levels.len() + groups.iter().map(|slots| slots.len()).sum::<usize>();
    let mut best = (spread(&levels, groups), 0, levels.clone());
    for round in 1..=MOST_ROUNDS {
        meter.spend(size / 32)?;
        let centre = |slots: &[u32]| {
            slots.iter().map(|&slot| f64::from(levels[slot as usize])).sum::<f64>() / slots.len() as f64
        };
        levels = centred(&levels, groups.iter().map(|&slots| (slots, centre(slots))));
        let spread = spread(&levels, groups);
        if spread < best.0 {
            best = (spread, round, levels.clone());
        } else if round > best.1 + PATIENCE {
            break;
        }
    }
    Ok(best.2)
}
