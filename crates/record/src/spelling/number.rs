use std::borrow::Cow;

use arrow_array::StringArray;

use crate::Value;

/// How the numbers of a column are spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NumberStyle {
    /// As in JSON: `1204.5`.
    Plain,
    /// `1,204.5`
    Grouped,
    /// `1204,5` or `1.204,5`
    Comma,
}

/// What a reader knows of the decimal separator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Decimals {
    Point,
    Comma,
    /// The values of a column tell.
    Either,
    /// Likewise, but `1,5` may as well be a list, so it takes a setting to read it as a number.
    #[default]
    ProbablyPoint,
    /// As `Either`, but `1.200` may as well have grouped digits, so it takes a setting to read it as a number.
    ProbablyComma,
}

impl NumberStyle {
    /// The number that `text` spells in this style, or else the text.
    #[inline]
    pub(crate) fn read(self, text: &str) -> Value {
        let number = match self {
            Self::Plain => Value::number(text),
            _ => self.to_plain(text.trim().trim_start_matches('+')).map(|plain| Value::from_json_number(&plain)),
        };
        number.unwrap_or_else(|| text.into())
    }

    /// The number in JSON's grammar, if `text` is one in this style.
    pub fn to_plain(self, text: &str) -> Option<Cow<'_, str>> {
        let (point, group) = match self {
            Self::Plain => return is_plain(text).then_some(text.into()),
            Self::Grouped => ('.', ','),
            Self::Comma => (',', '.'),
        };
        if !text.contains([group, ',']) && is_plain(text) {
            return Some(text.into());
        }
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let mut plain = String::with_capacity(text.len());
        plain.push_str(&text[..text.len() - unsigned.len()]);
        let (whole, fraction) = unsigned.split_at(unsigned.find(point).unwrap_or(unsigned.len()));
        // Spaces group only beside a decimal part: `030 123 456` and `555 123` are telephone numbers.
        let is_space = |c| !fraction.is_empty() && matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'');
        let mut groups = whole.split(|c| c == group || is_space(c));
        let first = groups.next()?;
        plain.push_str(first);
        for later in groups {
            if later.len() != 3 || !(1..=3).contains(&first.len()) {
                return None;
            }
            plain.push_str(later);
        }
        if let Some(digits) = fraction.strip_prefix(point) {
            plain.push('.');
            plain.push_str(digits);
        }
        is_plain(&plain).then_some(plain.into())
    }
}

/// In JSON's grammar, but for such as `12E3`, which is more often a code.
pub(crate) fn is_plain(text: &str) -> bool {
    let is_code = || text.contains(['e', 'E']) && !text[1..].contains(['.', '+', '-']);
    crate::decimal::number_length(text.as_bytes()) == Some(text.len()) && !is_code()
}

/// A number of at most 18 digits with no exponent, which nearly all are.
#[derive(Clone, Copy)]
pub(crate) struct Short {
    pub unscaled: i64,
    pub digits: u32,
    pub scale: u32,
}

impl Short {
    /// As [`Self::read`], for a row of a column. Up to eight bytes are read at once, with no branch for each.
    #[inline]
    pub fn in_column(texts: &StringArray, row: usize) -> Option<Self> {
        let start = texts.value_offsets()[row] as usize;
        let length = texts.value_offsets()[row + 1] as usize - start;
        let rest = &texts.value_data()[start..];
        match rest.first_chunk() {
            Some(word) if (1..=8).contains(&length) && word[0] > b'0' => {
                Self::in_word(u64::from_le_bytes(*word), length as u32)
            }
            _ => Self::read(&rest[..length]),
        }
    }

    /// The first `length` bytes of `word`, which start with neither a sign nor a zero.
    #[inline]
    fn in_word(word: u64, length: u32) -> Option<Self> {
        const ONES: u64 = u64::MAX / 255;
        // With the last digit in the highest byte, and zeros before the first.
        let mut values = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
        let others = (values | ((values & (ONES * 0x7F)) + ONES * 0x76)) & (ONES * 0x80);
        let mut scale = 0;
        if others != 0 {
            let point = others.trailing_zeros() - 7;
            scale = 7 - point / 8;
            if !others.is_power_of_two() || (values >> point) as u8 != b'.' ^ b'0' || scale == 0 {
                return None;
            }
            values = (values >> (point + 8) << (point + 8)) | ((values & ((1 << point) - 1)) << 8);
        }
        let pairs = (values.wrapping_mul(10) + (values >> 8)) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
        let unscaled = (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xFFFF_FFFF;
        Some(Self { unscaled: unscaled.cast_signed(), digits: length - u32::from(scale > 0), scale })
    }

    /// `None` also for a leading zero and for a negative zero, which would not print as they came.
    #[inline]
    pub fn read(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if !matches!(unsigned, [b'0'] | [b'0', b'.', ..] | [b'1'..=b'9', ..]) || unsigned.len() > 18 {
            return None;
        }
        let mut unscaled = 0;
        let mut scale = 0;
        for (at, byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => unscaled = unscaled * 10 + i64::from(byte - b'0'),
                b'.' if scale == 0 && at + 1 < unsigned.len() => scale = (unsigned.len() - at - 1) as u32,
                _ => return None,
            }
        }
        let digits = unsigned.len() as u32 - u32::from(scale > 0);
        match unsigned.len() == text.len() {
            true => Some(Self { unscaled, digits, scale }),
            false => (unscaled != 0).then_some(Self { unscaled: -unscaled, digits, scale }),
        }
    }
}
