//! The part of ISO 8601 that files use. The library's parser takes more, such as `20260131`, which is a number here.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};

use crate::Value;

/// A date, a local time, or an instant if it has `Z` or an offset.
#[inline]
pub(crate) fn read(text: &str) -> Option<Value> {
    let (date, rest) = text.as_bytes().split_first_chunk::<10>()?;
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *date else { return None };
    let year = i16::from(two(y1, y2)?) * 100 + i16::from(two(y3, y4)?);
    let date = Date::new(year, two(m1, m2)?, two(d1, d2)?).ok()?;
    match rest {
        [] => Some(Value::Date(date)),
        [b'T' | b' ', clock @ ..] => with_clock(date, clock),
        _ => None,
    }
}

/// A time of day, whose hour may have one digit.
pub(crate) fn clock(text: &str) -> Option<Time> {
    let zero = match text.as_bytes() {
        [_, b':', _, _, ..] => "0",
        [_, _, b':', _, _, ..] => "",
        _ => return None,
    };
    match with_clock(Date::ZERO, [zero, text].concat().as_bytes())? {
        Value::LocalTimestamp(local) => Some(local.time()),
        _ => None,
    }
}

fn with_clock(date: Date, clock: &[u8]) -> Option<Value> {
    let [h1, h2, b':', m1, m2, ref rest @ ..] = *clock else { return None };
    let (second, mut rest) = match rest {
        [b':', s1, s2, rest @ ..] => (two(*s1, *s2)?, rest),
        _ => (0, rest),
    };
    let mut nanoseconds = 0;
    if let [b'.' | b',', fraction @ ..] = rest {
        let count = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if !(1..=9).contains(&count) {
            return None;
        }
        nanoseconds = fraction[..count].iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
        nanoseconds *= 10_i32.pow(9 - count as u32);
        rest = &fraction[count..];
    }
    let local = date.to_datetime(Time::new(two(h1, h2)?, two(m1, m2)?, second, nanoseconds).ok()?);
    let (sign, hours, minutes) = match *rest.strip_prefix(b" ").unwrap_or(rest) {
        [] if rest.is_empty() => return Some(Value::LocalTimestamp(local)),
        [b'Z'] | [b'U', b'T', b'C'] => return Some(Value::Timestamp(local)),
        [sign, h1, h2] => (sign, two(h1, h2)?, 0),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, two(h1, h2)?, two(m1, m2)?),
        _ => return None,
    };
    let ahead = SignedDuration::from_mins(i64::from(hours) * 60 + i64::from(minutes));
    match sign {
        _ if hours > 23 || minutes > 59 => None,
        b'+' => local.checked_sub(ahead).ok().map(Value::Timestamp),
        b'-' => local.checked_add(ahead).ok().map(Value::Timestamp),
        _ => None,
    }
}

#[inline]
fn two(tens: u8, ones: u8) -> Option<i8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (ones - b'0')).cast_signed())
}
