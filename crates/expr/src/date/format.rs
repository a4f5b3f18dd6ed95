use std::fmt::Write;

use jiff::ZonedDateTime;
use jiff::civil::Date;

use super::pattern::Item;
use super::{DatePattern, MONTHS, WEEKDAYS};

impl DatePattern {
    pub fn format(&self, time: &ZonedDateTime) -> String {
        let mut out = String::with_capacity(32);
        write_items(&self.items, time, &mut out);
        out
    }
}

fn write_items(items: &[Item], time: &ZonedDateTime, out: &mut String) {
    for item in items {
        match *item {
            Item::Literal(c) => out.push(c),
            Item::Optional(ref inner) => write_items(inner, time, out),
            Item::Field { letter, width } if item.digits().is_some() => {
                let value = match letter {
                    'y' | 'u' | 'Y' if width == 2 => number(letter, time).rem_euclid(100),
                    'S' => number('n', time) / 10_i64.pow(9 - width as u32),
                    _ => number(letter, time),
                };
                let _ = write!(out, "{}{:0width$}", if value < 0 { "-" } else { "" }, value.abs());
            }
            Item::Field { letter, width } => write_name(letter, width, time, out),
        }
    }
}

/// The value of a field. Weeks are those of the United States: they start on Sunday, and week 1
/// holds the first of January.
pub(super) fn number(letter: char, time: &ZonedDateTime) -> i64 {
    let date = time.date();
    let year = i64::from(date.year());
    let day = i64::from(date.day());
    let hour = i64::from(time.hour());
    let weekday = i64::from(date.weekday().to_sunday_zero_offset());
    let nanosecond = i64::from(time.subsec_nanosecond());
    let second_of_day = (hour * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
    // A week belongs to the year of its Saturday.
    let saturday = || date.checked_add(jiff::Span::new().days(6 - weekday)).unwrap_or(Date::MAX);
    match letter {
        'y' if year < 1 => 1 - year,
        'y' | 'u' => year,
        'Y' => saturday().year().into(),
        'w' => (i64::from(saturday().day_of_year()) + 6) / 7,
        'W' => (day - weekday + 12) / 7,
        'F' => (day + 6) / 7,
        'Q' | 'q' => (i64::from(date.month()) + 2) / 3,
        'M' | 'L' => date.month().into(),
        'D' => date.day_of_year().into(),
        'd' => day,
        'E' | 'e' | 'c' => weekday + 1,
        'H' => hour,
        'k' => (hour + 23) % 24 + 1,
        'K' => hour % 12,
        'h' => (hour + 11) % 12 + 1,
        'm' => time.minute().into(),
        's' => time.second().into(),
        'A' => second_of_day * 1000 + nanosecond / 1_000_000,
        'N' => second_of_day * 1_000_000_000 + nanosecond,
        _ => nanosecond,
    }
}

fn write_name(letter: char, width: usize, time: &ZonedDateTime, out: &mut String) {
    let shortened = |name: &'static str| match width {
        4 => name,
        5 => &name[..1],
        _ => &name[..3],
    };
    let index = || number(letter, time) as usize - 1;
    let offset = time.offset().seconds();
    match (letter, width) {
        ('M' | 'L', _) => out.push_str(shortened(MONTHS[index()])),
        ('E' | 'e' | 'c', _) => out.push_str(shortened(WEEKDAYS[index()])),
        ('a', _) => out.push_str(if time.hour() < 12 { "AM" } else { "PM" }),
        ('G', 4) => out.push_str(if time.year() > 0 { "Anno Domini" } else { "Before Christ" }),
        ('G', 5) => out.push(if time.year() > 0 { 'A' } else { 'B' }),
        ('G', _) => out.push_str(if time.year() > 0 { "AD" } else { "BC" }),
        ('Q' | 'q', 4) => out.extend([["1st", "2nd", "3rd", "4th"][index()], " quarter"]),
        ('Q' | 'q', _) => out.push_str(&["Q1", "Q2", "Q3", "Q4"][index()][usize::from(width == 5)..]),
        ('V', _) | ('z', 4) => match time.time_zone().iana_name() {
            Some(name) => out.push_str(name),
            None => write_offset(offset, 3, out),
        },
        ('z', _) => out.push_str(time.time_zone().to_offset_info(time.timestamp()).abbreviation()),
        ('O', _) | ('Z', 4) => {
            out.push_str("GMT");
            if offset != 0 && width == 4 {
                write_offset(offset, 3, out);
            } else if offset != 0 {
                let _ = write!(out, "{:+}", offset / 3600);
                if offset % 3600 != 0 {
                    let _ = write!(out, ":{:02}", offset.abs() / 60 % 60);
                }
            }
        }
        ('X', _) | ('Z', 5) if offset == 0 => out.push('Z'),
        ('Z', ..=3) => write_offset(offset, 2, out),
        _ => write_offset(offset, width, out),
    }
}

/// By width: `+01`, `+0100`, `+01:00`, and the last two again with any seconds.
fn write_offset(offset: i32, width: usize, out: &mut String) {
    let size = offset.abs();
    let colon = if matches!(width, 3 | 5) { ":" } else { "" };
    let _ = write!(out, "{}{:02}", if offset < 0 { '-' } else { '+' }, size / 3600);
    if width > 1 || size / 60 % 60 != 0 {
        let _ = write!(out, "{colon}{:02}", size / 60 % 60);
    }
    if width > 3 && size % 60 != 0 {
        let _ = write!(out, "{colon}{:02}", size % 60);
    }
}
