use std::borrow::Cow;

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
}

impl NumberStyle {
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
