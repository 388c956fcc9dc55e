//! Lengths of time. The IR holds them in microseconds, and people write them as `200 ms` or `1.5 s`.

const MILLISECOND: i64 = 1000;
const SECOND: i64 = 1000 * MILLISECOND;
const HOUR: i64 = 3600 * SECOND;
/// Ten years, so that sums of durations stay far inside 64 bits.
pub(crate) const LONGEST: i64 = 3653 * 24 * HOUR;

/// The first spelling of each is the one that is printed.
const UNITS: [(i64, &str); 6] = [
    (24 * HOUR, "d day days 日"),
    (HOUR, "h hr hrs hour hours 時間"),
    (60 * SECOND, "min mins minute minutes m 分"),
    (SECOND, "s sec secs second seconds 秒"),
    (MILLISECOND, "ms msec msecs millisecond milliseconds ミリ秒"),
    (1, "us µs μs usec microsecond microseconds マイクロ秒"),
];

/// The unit that `text` begins with, and its length in bytes.
pub(crate) fn unit(text: &str) -> Option<(i64, usize)> {
    let spellings = UNITS.iter().flat_map(|&(size, words)| words.split(' ').map(move |word| (size, word)));
    let begins = |word: &str| {
        text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
            && !text[word.len()..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
    };
    spellings.filter(|(_, word)| begins(word)).map(|(size, word)| (size, word.len())).next()
}

/// The duration that `text` begins with, and its length in bytes. It is whole microseconds, up to [`LONGEST`].
pub(crate) fn leading(text: &str) -> Option<(i64, usize)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &text[..text.len() - rest.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10_i128.checked_pow(fraction.len().try_into().ok()?)?;
    let rest = rest.trim_start_matches(' ');
    let (size, length) = unit(rest)?;
    let scaled = digits.checked_mul(size.into()).filter(|scaled| scaled % scale == 0)?;
    let duration = i64::try_from(scaled / scale).ok().filter(|&duration| duration <= LONGEST)?;
    Some((duration, text.len() - rest.len() + length))
}

/// The duration that is all of `text`.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let text = text.trim();
    leading(text).filter(|&(_, length)| length == text.len()).map(|(duration, _)| duration)
}

/// The duration in the largest unit that divides it.
pub(crate) fn spell(duration: i64) -> String {
    let fitting = UNITS.iter().find(|(size, _)| duration % size == 0 && (duration != 0 || *size == MILLISECOND));
    let (size, words) = fitting.unwrap_or(&UNITS[UNITS.len() - 1]);
    format!("{} {}", duration / size, words.split(' ').next().unwrap_or(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_as_people_write_them() {
        let found =
            ["200 ms", "1.5s", ".5 S", "2 hours", "3秒", "5", "1 mile", "0.5 us", "1.2.3 s", "99999 d"].map(parse);
        assert_eq!(found[..5], [200_000, 1_500_000, 500_000, 2 * HOUR, 3 * SECOND].map(Some));
        assert_eq!(found[5..], [None; 5]);
    }

    #[test]
    fn a_spelled_duration_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let duration = rng.i64(0..200) * UNITS[rng.usize(..UNITS.len())].0;
            assert_eq!(parse(&spell(duration)), Some(duration));
        }
    }
}
