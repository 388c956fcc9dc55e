//! Packs a state into words: each variable or element gets as few bits as its domain needs.

use crate::model::{Expr, Model, VarId};

/// Where one value lies. It is held less the least value of its domain, and never spans two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) word: u32,
    pub(super) shift: u32,
    pub(super) mask: u64,
    pub(super) low: i64,
}

impl Field {
    #[inline(always)]
    pub(super) fn bits(self, state: &[u64]) -> u64 {
        (state[self.word as usize] >> self.shift) & self.mask
    }

    #[inline(always)]
    pub(super) fn get(self, state: &[u64]) -> i64 {
        self.low.wrapping_add(self.bits(state) as i64)
    }

    /// `value` as it lies in its word.
    #[inline(always)]
    pub(super) fn placed(self, value: i64) -> u64 {
        (value.wrapping_sub(self.low) as u64 & self.mask) << self.shift
    }

    #[inline(always)]
    pub(super) fn set(self, state: &mut [u64], value: i64) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask << self.shift) | self.placed(value);
    }

    /// The bits that hold `value`, if the field has room for it.
    pub(super) fn encode(self, value: i64) -> Option<u64> {
        u64::try_from(i128::from(value) - i128::from(self.low)).ok().filter(|bits| *bits <= self.mask)
    }
}

pub(super) struct Layout {
    /// By variable, then by element.
    fields: Vec<Vec<Field>>,
    pub(super) initial: Vec<u64>,
}

impl Layout {
    pub(super) fn new(model: &Model) -> Self {
        let mut initial = vec![0];
        let mut used = 0;
        let mut place = |(low, high): (i64, i64), value: i64| {
            let bits = u64::BITS - high.abs_diff(low).leading_zeros();
            if used + bits > u64::BITS {
                initial.push(0);
                used = 0;
            }
            let field = Field { word: initial.len() as u32 - 1, shift: used % u64::BITS, mask: (1 << bits) - 1, low };
            field.set(&mut initial, value);
            used += bits;
            field
        };
        let fields = model.variables.iter().map(|variable| {
            variable.initial.iter().map(|&value| place(model.bounds(variable.domain), value)).collect()
        });
        Self { fields: fields.collect(), initial }
    }

    pub(super) fn elements(&self, variable: VarId) -> &[Field] {
        &self.fields[variable.0]
    }

    /// The field that `expr` is, if it is a variable or an element with a constant index.
    pub(super) fn field(&self, expr: &Expr) -> Option<Field> {
        match expr {
            Expr::Var(id) => Some(self.fields[id.0][0]),
            Expr::Element(id, index) => self.fields[id.0].get(usize::try_from(index.constant()?).ok()?).copied(),
            _ => None,
        }
    }
}
