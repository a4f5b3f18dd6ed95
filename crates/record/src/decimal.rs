use std::cmp::Ordering;
use std::fmt;

use compact_str::{CompactString, format_compact};

/// A number kept as it was spelled, in JSON's grammar, so that no digit is rounded away.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decimal(pub(crate) CompactString);

/// The length of the JSON number that `bytes` starts with.
#[inline]
pub(crate) fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits_from = |start: usize| {
        let count = bytes[start..].iter().take_while(|b| b.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = digits_from(start)?;
    if bytes[start] == b'0' && end > start + 1 {
        return None;
    }
    if bytes.get(end) == Some(&b'.') {
        end = digits_from(end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let signed = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
        end = digits_from(end + 1 + usize::from(signed))?;
    }
    Some(end)
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        (number_length(text.as_bytes())? == text.len()).then(|| Self(text.into()))
    }

    /// The shortest spelling that reads back as `float`, unless that is infinite or NaN.
    pub fn from_f64(float: f64) -> Option<Self> {
        float.is_finite().then(|| Self(format_compact!("{float:?}")))
    }

    /// The integer `unscaled` divided by ten to the power of `scale`.
    pub fn from_unscaled(unscaled: impl fmt::Display, scale: u32) -> Self {
        let unscaled = format_compact!("{unscaled}");
        if scale == 0 {
            return Self(unscaled);
        }
        let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
        let digits = format_compact!("{digits:0>width$}", width = scale as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
        Self(format_compact!("{sign}{whole}.{fraction}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }

    /// Whether a double gives this number back, though perhaps spelled another way.
    pub fn fits_f64(&self) -> bool {
        // Any 15 digits survive a double.
        (self.0.len() <= 15 && !self.has_exponent())
            || Self::from_f64(self.to_f64()).is_some_and(|back| back.compare(self).is_eq())
    }

    pub fn has_exponent(&self) -> bool {
        self.0.contains(['e', 'E'])
    }

    /// How many digits stand before and after the point when the number is written out.
    pub fn width(&self) -> (u32, u32) {
        let parts = Parts::of(self);
        let clamp = |count: i64| count.clamp(0, i64::from(u16::MAX)) as u32;
        (clamp(parts.magnitude()), clamp(parts.written_scale))
    }

    /// This number times ten to the power of `scale`, if that is an integer of at most
    /// `precision` digits.
    pub fn unscaled(&self, precision: u32, scale: u32) -> Option<String> {
        let parts = Parts::of(self);
        if parts.digits.is_empty() {
            return Some("0".into());
        }
        let zeros = usize::try_from(parts.exponent + i64::from(scale)).ok()?;
        let sign = if parts.negative { "-" } else { "" };
        (parts.digits.len() + zeros <= precision as usize)
            .then(|| format!("{sign}{}{}", parts.digits, "0".repeat(zeros)))
    }

    /// Orders by value, exactly: `1.50` equals `1.5`.
    pub fn compare(&self, other: &Self) -> Ordering {
        let left = Parts::of(self);
        let right = Parts::of(other);
        left.sign().cmp(&right.sign()).then_with(|| {
            let size = (left.magnitude(), &left.digits).cmp(&(right.magnitude(), &right.digits));
            if left.negative { size.reverse() } else { size }
        })
    }
}

impl From<i64> for Decimal {
    fn from(integer: i64) -> Self {
        Self::from_unscaled(integer, 0)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `digits` times ten to the power of `exponent`, with no zero at either end of `digits`.
struct Parts {
    negative: bool,
    digits: CompactString,
    exponent: i64,
    written_scale: i64,
}

impl Parts {
    fn of(number: &Decimal) -> Self {
        let unsigned = number.0.trim_start_matches('-');
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let extreme = if power.starts_with('-') { i32::MIN } else { i32::MAX };
        let power = i64::from(power.parse().unwrap_or(extreme));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut all = CompactString::new(whole);
        all.push_str(fraction);
        let significant = all.trim_end_matches('0');
        let written_scale = fraction.len() as i64 - power;
        let zeros = (all.len() - significant.len()) as i64;
        Self {
            negative: number.0.starts_with('-'),
            digits: significant.trim_start_matches('0').into(),
            exponent: if significant.is_empty() { 0 } else { zeros - written_scale },
            written_scale,
        }
    }

    fn sign(&self) -> i8 {
        match (self.digits.is_empty(), self.negative) {
            (true, _) => 0,
            (false, true) => -1,
            (false, false) => 1,
        }
    }

    fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }
}

/// Such as `1,5` and `1,000`, whose value depends on the writer's country.
pub fn is_number_with_comma(text: &str) -> bool {
    text.contains(',') && text.chars().all(|c| c.is_ascii_digit() || "-., \u{a0}\u{202f}".contains(c))
}
