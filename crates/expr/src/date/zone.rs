use jiff::tz::{Offset, TimeZone};

use super::DateError;
use crate::error::excerpt;

/// Abbreviations that a date may carry, with their offsets in minutes.
const ABBREVIATIONS: &[(&str, i32)] = &[
    ("EST", -300),
    ("EDT", -240),
    ("CST", -360),
    ("CDT", -300),
    ("MST", -420),
    ("MDT", -360),
    ("PST", -480),
    ("PDT", -420),
    ("AKST", -540),
    ("AKDT", -480),
    ("HST", -600),
    ("WET", 0),
    ("WEST", 60),
    ("BST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("EEST", 180),
    ("MSK", 180),
    ("JST", 540),
    ("KST", 540),
    ("AEST", 600),
    ("AEDT", 660),
    ("NZST", 720),
    ("NZDT", 780),
];

/// Looks up a zone as Java's `ZoneId.of` does: `Europe/Paris`, `UTC`, `+05:30` or `GMT-8`.
pub fn time_zone(name: &str) -> Result<TimeZone, DateError> {
    match read_offset(name) {
        Some((offset, "")) if name != "UTC" && name != "GMT" => Ok(TimeZone::fixed(offset)),
        _ => TimeZone::get(name).map_err(|_| {
            DateError(format!(
                "{} is not a time zone; write a name such as Europe/Paris or an offset such as +01:00",
                excerpt(name)
            ))
        }),
    }
}

pub(super) fn abbreviation(name: &str) -> Option<TimeZone> {
    let (_, minutes) = ABBREVIATIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Offset::from_seconds(minutes * 60).ok().map(TimeZone::fixed)
}

/// Reads `Z`, `GMT`, `+1`, `+0130` or `UTC+01:30` from the start of `text`, and returns the rest.
pub(super) fn read_offset(text: &str) -> Option<(Offset, &str)> {
    let named = ["GMT", "UTC", "UT", "Z"].iter().find_map(|name| super::parse::strip(text, name));
    let signed = named.unwrap_or(text);
    let Some(mut rest) = signed.strip_prefix(['+', '-']) else {
        return named.map(|rest| (Offset::UTC, rest));
    };
    let mut seconds = 0;
    for unit in [3600, 60, 1] {
        let digits = if unit == 3600 { rest } else { rest.strip_prefix(':').unwrap_or(rest) };
        let length = digits.bytes().take(2).take_while(u8::is_ascii_digit).count();
        if unit != 3600 && length < 2 {
            break;
        }
        seconds += unit * digits[..length].parse::<i32>().ok().filter(|&part| part < 60)?;
        rest = &digits[length..];
    }
    let offset = Offset::from_seconds(if signed.starts_with('-') { -seconds } else { seconds });
    Some((offset.ok().filter(|_| seconds <= 18 * 3600)?, rest))
}
