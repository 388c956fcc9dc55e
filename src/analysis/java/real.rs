//! How a proof holds a `float` or a `double`: as its rank among all doubles, so that order is that of integers.
//!
//! The rank of `0.0` is 0, and that of `-0.0` is -1. The NaNs lie beyond the infinities. Each float is also a double.

use super::ty::Ty;

/// The rank of positive infinity.
pub(crate) const INFINITY: i64 = f64::INFINITY.to_bits() as i64;

pub(crate) fn rank(value: f64) -> i64 {
    let size = value.abs().to_bits() as i64;
    if value.is_sign_negative() { -1 - size } else { size }
}

/// The value of the type `ty` that is nearest to a rank.
pub(crate) fn value(rank: i64, ty: &Ty) -> f64 {
    let double = if rank < 0 { -f64::from_bits(!rank as u64) } else { f64::from_bits(rank as u64) };
    if *ty == Ty::Float { (double as f32).into() } else { double }
}

/// That value as Java spells it.
pub(crate) fn spelled(rank: i64, ty: &Ty) -> String {
    let class = if *ty == Ty::Float { "Float" } else { "Double" };
    match value(rank, ty) {
        value if value.is_nan() => format!("{class}.NaN"),
        f64::INFINITY => format!("{class}.POSITIVE_INFINITY"),
        f64::NEG_INFINITY => format!("{class}.NEGATIVE_INFINITY"),
        value if *ty == Ty::Float => format!("{:?}f", value as f32),
        value => format!("{value:?}"),
    }
}

/// The rank of an integer after its conversion to `ty`, which rounds to the nearest (JLS 5.1.2).
pub(crate) fn of_integer(value: i64, ty: &Ty) -> i64 {
    rank(if *ty == Ty::Float { (value as f32).into() } else { value as f64 })
}

/// The rank of a decimal literal of the type `ty` (JLS 3.10.2).
pub(crate) fn of_literal(spelling: &str, ty: &Ty) -> Option<i64> {
    let digits = spelling.trim_end_matches(['f', 'F', 'd', 'D']).replace('_', "");
    if *ty == Ty::Float { digits.parse::<f32>().map(f64::from) } else { digits.parse() }.ok().map(rank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_in_the_order_of_the_values() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let [one, other] = [(); 2].map(|()| f64::from_bits(random.u64(..)));
            assert_eq!(rank(one).cmp(&rank(other)), one.total_cmp(&other));
            assert_eq!(value(rank(one), &Ty::Double).to_bits(), one.to_bits());
            assert_eq!(rank(-one), -1 - rank(one));
            assert_eq!(one.is_nan(), !(-1 - INFINITY..=INFINITY).contains(&rank(one)));
        }
    }

    #[test]
    fn a_float_is_rounded_once() {
        assert_ne!(of_literal("0.1f", &Ty::Float), of_literal("0.1", &Ty::Double));
        assert_eq!(of_literal("1_6.e0d", &Ty::Double), Some(of_integer(16, &Ty::Float)));
        assert_eq!(of_integer((1 << 24) + 1, &Ty::Float), rank(16_777_216.0));
        assert_eq!(of_literal("0x1p3", &Ty::Double), None);
    }
}
