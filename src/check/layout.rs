//! Packs a state into words: each variable or element gets as few bits as its values need.

use crate::model::{Expr, Model, VarId};

/// Where one value lies. It is held less the least value that it can have, and never spans two words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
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

/// A variable, or an element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Slot {
    pub(super) variable: VarId,
    pub(super) index: usize,
}

impl Slot {
    /// The slot that `expr` is, if it is a variable or an element with a constant index.
    pub(super) fn of(model: &Model, expr: &Expr) -> Option<Self> {
        match *expr {
            Expr::Var(variable) => Some(Self { variable, index: 0 }),
            Expr::Element(variable, ref index) => {
                let index = usize::try_from(index.constant()?).ok()?;
                (index < model[variable].initial.len()).then_some(Self { variable, index })
            }
            _ => None,
        }
    }

    pub(super) fn all_of(model: &Model, variable: VarId) -> impl Iterator<Item = Self> + use<> {
        (0..model[variable].initial.len()).map(move |index| Self { variable, index })
    }
}

#[derive(Clone)]
pub(super) struct Layout {
    /// By variable, then by element.
    fields: Vec<Vec<Field>>,
    /// By variable: the least and the greatest value that any of its elements can have.
    pub(super) bounds: Vec<(i64, i64)>,
    pub(super) initial: Vec<u64>,
    pub(super) bits: usize,
}

impl Layout {
    /// Has room for each value that the variables are declared with.
    pub(super) fn declared(model: &Model) -> Self {
        Self::new(model, |slot| model.bounds(model[slot.variable].domain))
    }

    pub(super) fn new(model: &Model, bounds_of: impl Fn(Slot) -> (i64, i64)) -> Self {
        /// A field may fill a gap in any of this many of the last words.
        const OPEN: usize = 4;
        let mut layout = Self { fields: Vec::new(), bounds: Vec::new(), initial: vec![0], bits: 0 };
        let mut used = vec![0];
        for (id, variable) in model.variables.iter().enumerate() {
            let mut hull = (i64::MAX, i64::MIN);
            let mut place = |(slot, &value): (Slot, &i64)| {
                let (low, high) = bounds_of(slot);
                hull = (hull.0.min(low), hull.1.max(high));
                let bits = u64::BITS - high.abs_diff(low).leading_zeros();
                let open = used.len().saturating_sub(OPEN)..used.len();
                let word = open.into_iter().find(|&word| used[word] + bits <= u64::BITS).unwrap_or(used.len());
                used.resize(used.len().max(word + 1), 0);
                layout.initial.resize(used.len(), 0);
                let mask = u64::MAX.unbounded_shr(u64::BITS - bits);
                let field = Field { word: word as u32, shift: used[word] % u64::BITS, mask, low };
                field.set(&mut layout.initial, value);
                used[word] += bits;
                field
            };
            let fields = Slot::all_of(model, VarId(id)).zip(&variable.initial).map(&mut place).collect();
            layout.fields.push(fields);
            layout.bounds.push(hull);
        }
        layout.bits = (used.len() - 1) * u64::BITS as usize + used[used.len() - 1] as usize;
        layout
    }

    pub(super) fn width(&self) -> usize {
        self.initial.len()
    }

    pub(super) fn at(&self, slot: Slot) -> Field {
        self.fields[slot.variable.0][slot.index]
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
