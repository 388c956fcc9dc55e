//! The values of literals (JLS 3.10).

use itertools::Itertools;

use super::ty::Ty;
use crate::ir::Node;
use crate::ir::view::{LiteralChar, LiteralNumber};

/// The type that a number's spelling gives it.
pub(crate) fn number_type(number: LiteralNumber<'_>) -> Ty {
    let text = number.value().trim_start_matches('-').to_ascii_lowercase();
    let is_real = if text.starts_with("0x") { text.contains('p') } else { text.contains(['.', 'e', 'f', 'd']) };
    match is_real {
        true if text.ends_with('f') => Ty::Float,
        true => Ty::Double,
        false if text.ends_with('l') => Ty::Long,
        false => Ty::Int,
    }
}

/// The value and type of an integer or character literal. One that is too large for its type has none.
pub(crate) fn integer(node: Node<'_>) -> Option<(i64, Ty)> {
    if let Some(character) = node.view::<LiteralChar<'_>>() {
        let unit = code_units(character.value())?.into_iter().exactly_one().ok()?;
        return Some((unit.into(), Ty::Char));
    }
    let number: LiteralNumber<'_> = node.view()?;
    let ty = Some(number_type(number)).filter(Ty::is_integral)?;
    let text = number.value().replace('_', "").to_ascii_lowercase();
    let digits = text.trim_start_matches('-').trim_end_matches('l');
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let width = if ty == Ty::Long { 64 } else { 32 };
    let most: u128 = if radix == 10 { 1 << (width - 1) } else { (1 << width) - 1 };
    let size = u128::from_str_radix(digits, radix).ok().filter(|size| *size <= most)? as i64;
    Some((ty.wrap(if text.starts_with('-') { size.wrapping_neg() } else { size }), ty))
}

/// The UTF-16 units that the text between a literal's quotes stands for, or `None` if an escape is unknown.
pub(crate) fn code_units(spelling: &str) -> Option<Vec<u16>> {
    let mut source = translate_unicode_escapes(spelling).into_iter().peekable();
    let mut units = Vec::new();
    let octal = |unit: &u16| (u16::from(b'0')..=u16::from(b'7')).contains(unit);
    while let Some(unit) = source.next() {
        let Some(code) = source.next_if(|_| unit == u16::from(b'\\')) else {
            units.push(unit);
            continue;
        };
        units.push(match u8::try_from(code).ok()? {
            b'b' => 0x08,
            b't' => 0x09,
            b'n' | b'\n' => 0x0a,
            b'f' => 0x0c,
            b'r' | b'\r' => 0x0d,
            b's' => 0x20,
            b'"' | b'\'' | b'\\' => code,
            first @ b'0'..=b'7' => {
                let more = std::iter::from_fn(|| source.next_if(octal)).take(if first <= b'3' { 2 } else { 1 });
                more.fold(u16::from(first - b'0'), |value, digit| value * 8 + (digit - u16::from(b'0')))
            }
            _ => return None,
        });
    }
    Some(units)
}

/// Java translates these before it reads any other escape (JLS 3.3).
fn translate_unicode_escapes(mut text: &str) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some(first) = text.chars().next() {
        let digits = text.strip_prefix("\\u").map(|rest| rest.trim_start_matches('u'));
        let escape = digits.and_then(|digits| Some((u16::from_str_radix(digits.get(..4)?, 16).ok()?, &digits[4..])));
        if let Some((unit, rest)) = escape {
            units.push(unit);
            text = rest;
        } else {
            let (plain, rest) = text.split_at(if text.starts_with("\\\\") { 2 } else { first.len_utf8() });
            units.extend(plain.encode_utf16());
            text = rest;
        }
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Place;
    use crate::ir::{Attr, Ir, Tag};

    #[test]
    fn a_unicode_escape_is_translated_first() {
        assert_eq!(code_units(r"\u005c0"), Some(vec![0]));
        assert_eq!(code_units(r"\\u0041").map(|units| units.len()), Some(6));
        assert_eq!(code_units(r"\477\uuu0041"), Some(vec![0o47, 0x37, 0x41]));
        assert_eq!(code_units(r"\q"), None);
    }

    #[test]
    fn a_number_has_a_value_only_if_it_fits() {
        let value = |text: &str| {
            let mut ir = Ir::new();
            let id = ir.add(Tag::LiteralNumber, Place::NONE, &[(Attr::Value, text)], []);
            integer(ir.node(id))
        };
        assert_eq!(value("0xFFFF_FFFF"), Some((-1, Ty::Int)));
        assert_eq!(value("017L"), Some((15, Ty::Long)));
        assert_eq!(value("-0x1e"), Some((-30, Ty::Int)));
        assert_eq!([value("4294967295"), value("1e3"), value("1f")], [None, None, None]);
    }
}
