//! Makes up inputs for a method. They are like those that it has had, and meet the preconditions that those suggest.

use itertools::Itertools;

use super::infer::Inference;
use super::sample::Sample;
use super::term::Term;
use crate::analysis::java::points::{Point, Watched};
use crate::analysis::java::ty::Ty;

const ATTEMPTS_FOR_ONE: usize = 12;
const LONGEST: i64 = 24;
/// Larger numbers make many methods slow.
const LARGEST: i64 = 1 << 12;
const ALPHABETS: [&str; 5] = ["ab", "01", "0123456789", "abcdefghijklmnopqrstuvwxyz", "aeBCXyz019 -.,()"];

/// The value of a parameter. A floating-point value is the bits of a double.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Null,
    Scalar(i64),
    List(Vec<i64>),
}

fn is_text(ty: &Ty) -> bool {
    matches!(ty, Ty::Class(name) if matches!(&**name, "String" | "java.lang.String"))
}

/// Whether values can be made up for all that a method's entry sees, which must be its `parameters` alone.
pub(crate) fn can_make(entry: &Point, parameters: usize) -> bool {
    let wholes = entry.watched.iter().filter(|own| own.base.is_none()).collect_vec();
    let is_simple = |own: &&Watched| is_text(&own.ty) || !own.ty.element().unwrap_or(&own.ty).is_reference();
    parameters > 0 && wholes.len() == parameters && wholes.iter().all(is_simple)
}

struct Maker<'a> {
    point: &'a Point,
    random: fastrand::Rng,
}

impl Maker<'_> {
    fn scalar(&mut self, ty: &Ty, seen: i64) -> i64 {
        let random = &mut self.random;
        if *ty == Ty::Boolean {
            return random.bool().into();
        } else if ty.is_real() {
            let seen = Some(f64::from_bits(seen as u64)).filter(|seen| seen.abs() < LARGEST as f64).unwrap_or(1.0);
            let choices = [seen, -seen, 0.0, random.f64(), seen * 4.0 * random.f64(), f64::from(random.i32(-20..100))];
            return f64::from(choices[random.usize(..choices.len())] as f32).to_bits() as i64;
        }
        let named = random.choice(&self.point.constants).copied().unwrap_or(0);
        let [seen, named] = [seen, named].map(|value| value.clamp(-LARGEST, LARGEST));
        let spread = 2 * seen.abs() + 2;
        let near = random.i64(-1..=1);
        let choices = [
            seen,
            seen + near,
            named + near,
            near,
            random.i64(-4..20),
            random.i64(-spread..spread),
            random.i64(..) & 127,
        ];
        ty.wrap(choices[random.usize(..choices.len())])
    }

    fn value(&mut self, column: usize, model: &Sample) -> Value {
        let ty = &self.point.watched[column].ty;
        let seen = model.values[column];
        if !ty.is_reference() {
            return Value::Scalar(if self.random.bool() { seen } else { self.scalar(ty, seen) });
        } else if model.identities[column] == 0 {
            return Value::Null;
        }
        let length = if is_text(ty) { model.values.get(column + 1).copied().unwrap_or(0) } else { seen };
        let length =
            [length.min(8 * LONGEST), self.random.i64(0..4), self.random.i64(0..LONGEST)][self.random.usize(..3)];
        let Some(element) = ty.element() else {
            let alphabet = ALPHABETS[self.random.usize(..ALPHABETS.len())].as_bytes();
            return Value::List((0..length).map(|_| alphabet[self.random.usize(..alphabet.len())].into()).collect());
        };
        let known = model.array(column).unwrap_or_default();
        let is_varied = known.is_empty() || self.random.bool();
        let mut elements = Vec::new();
        for _ in 0..length {
            let seen = self.random.choice(known).copied().unwrap_or(0);
            elements.push(if is_varied { self.scalar(element, seen) } else { seen });
        }
        if known.len() > 2 && known.is_sorted() {
            elements.sort_unstable();
        }
        Value::List(elements)
    }

    /// What a probe would see on entry.
    fn sample(&self, values: &[(usize, Value)]) -> Sample {
        let watched = &self.point.watched;
        let mut sample = Sample::default();
        sample.reset(watched.len());
        for (column, value) in values.iter().cloned() {
            let is_array = watched[column].ty.element().is_some();
            match value {
                Value::Null => sample.values[column] = -i64::from(is_array),
                Value::Scalar(value) => sample.values[column] = value,
                Value::List(elements) => {
                    let count = watched.iter().position(|own| own.base == Some(column));
                    sample.identities[column] = column as i64 + 1;
                    sample.values[count.unwrap_or(column)] = elements.len() as i64;
                    sample.listed |= u64::from(is_array) << column;
                    sample.elements[column] = elements;
                }
            }
        }
        sample.settle(watched);
        sample
    }
}

/// Up to `count` different lists of arguments for the method whose entry is `point`. The same trace gives the same.
pub(crate) fn inputs(inference: &Inference<'_>, point: usize, count: usize) -> Vec<Vec<Value>> {
    let own = &inference.points[point];
    let models = &inference.kept[point];
    let required: Vec<&Term> = inference.firm_guesses(point).map(|guess| &guess.term).collect();
    let mut maker = Maker { point: own, random: fastrand::Rng::with_seed(point as u64) };
    let attempt = |model: &Sample| {
        let columns = own.watched.iter().positions(|own| own.base.is_none());
        let values = columns.map(|column| (column, maker.value(column, model))).collect_vec();
        let sample = maker.sample(&values);
        required
            .iter()
            .all(|term| term.is_true_of(&sample))
            .then(|| values.into_iter().map(|(_, value)| value).collect())
    };
    models
        .iter()
        .cycle()
        .take(count.saturating_mul(ATTEMPTS_FOR_ONE))
        .filter_map(attempt)
        .unique()
        .take(count)
        .collect()
}
