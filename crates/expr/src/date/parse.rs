//! Reads a date by a pattern. Case and leading zeros do not matter; the calendar does.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

use super::format::number;
use super::pattern::Item;
use super::{DateError, DatePattern, MONTHS, WEEKDAYS, zone};
use crate::error::excerpt;

/// How far the clocks of the easternmost zone are ahead of UTC.
const MAX_ZONE_LEAD: SignedDuration = SignedDuration::from_hours(14);
/// The longest wait for a 29 February.
const MAX_YEARS_BACK: i16 = 8;

impl DatePattern {
    /// What the pattern leaves out comes from 1970-01-01T00:00 and from `zone`.
    pub fn parse(&self, text: &str, zone: &TimeZone) -> Result<ZonedDateTime, DateError> {
        self.parse_with(text, |fields| fields.resolve(zone, 1970, false))
    }

    /// As [`Self::parse`], but a day with no year, as in syslog, is the latest such day that is not in the future.
    pub fn parse_recent(
        &self,
        text: &str,
        zone: &TimeZone,
        now: impl FnOnce() -> Timestamp,
    ) -> Result<ZonedDateTime, DateError> {
        self.parse_with(text, |fields| match (fields.get("yuY"), fields.get("ML"), fields.get("d")) {
            (None, Some(_), Some(_)) => fields.resolve_before(zone, now()),
            _ => fields.resolve(zone, 1970, false),
        })
    }

    /// Whether `text` names a time that exists. With no year, 29 February does; a time that the
    /// clocks skip does not.
    pub fn is_valid(&self, text: &str, zone: &TimeZone) -> bool {
        self.parse_with(text, |fields| fields.resolve(zone, 2000, true)).is_ok()
    }

    fn parse_with(
        &self,
        text: &str,
        resolve: impl FnOnce(&Fields) -> Resolved<ZonedDateTime>,
    ) -> Result<ZonedDateTime, DateError> {
        let mut fields = Fields::default();
        let resolved = match fields.read(&self.items, text) {
            Ok("") => resolve(&fields),
            Ok(rest) | Err(rest) => {
                let position = text[..text.len() - rest.len()].chars().count() + 1;
                Err(format!("they differ at character {position}").into())
            }
        };
        resolved.map_err(|cause| {
            DateError(format!("{} is not a date of the pattern {}: {cause}", excerpt(text), self.as_str()))
        })
    }
}

type Resolved<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Default)]
struct Fields<'t> {
    /// By pattern letter.
    values: Vec<(char, i64)>,
    offset: Option<Offset>,
    zone_name: Option<&'t str>,
}

pub(super) fn strip<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

impl<'t> Fields<'t> {
    /// Returns the text that is left, or that from which nothing fits.
    fn read(&mut self, items: &[Item], mut text: &'t str) -> Result<&'t str, &'t str> {
        for (index, item) in items.iter().enumerate() {
            let rest = match *item {
                Item::Literal(c) => strip(text, c.encode_utf8(&mut [0; 4])),
                Item::Optional(ref inner) => {
                    let mut tried = self.clone();
                    Some(tried.read(inner, text).inspect(|_| *self = tried).unwrap_or(text))
                }
                Item::Field { letter, width } if item.digits().is_some() => {
                    // Syslog and C's `asctime` pad the day with a space, as in `Jan  1`.
                    if letter == 'd' && text.bytes().skip(1).take_while(u8::is_ascii_digit).count() == 1 {
                        text = text.strip_prefix(' ').unwrap_or(text);
                    }
                    // Among fields with nothing between them, only the first may vary in width.
                    let available = text.bytes().take_while(u8::is_ascii_digit).count();
                    let reserved: usize = items[index + 1..].iter().map_while(Item::digits).sum();
                    let length = match index.checked_sub(1).and_then(|before| items[before].digits()) {
                        Some(_) => Some(width).filter(|&width| width <= available),
                        None => available.checked_sub(reserved).filter(|&length| reserved == 0 || length >= width),
                    };
                    length.and_then(|length| self.read_digits(letter, width, text.split_at(length)))
                }
                Item::Field { letter, .. } => self.read_name(letter, text),
            };
            text = rest.ok_or(text)?;
        }
        Ok(text)
    }

    fn read_digits(&mut self, letter: char, width: usize, (digits, rest): (&str, &'t str)) -> Option<&'t str> {
        let value: i64 = digits.parse().ok()?;
        self.values.push(match letter {
            'S' => ('n', value * 10_i64.pow(9_usize.checked_sub(digits.len())? as u32)),
            'y' | 'u' | 'Y' if width == 2 && digits.len() == 2 => (letter, 2000 + value),
            // Otherwise `01/02/24` would pass as a date in the year 24.
            'y' | 'u' | 'Y' if digits.len() < width.min(4) => return None,
            _ => (letter, value),
        });
        Some(rest)
    }

    fn read_name(&mut self, letter: char, text: &'t str) -> Option<&'t str> {
        let names: &[&str] = match letter {
            'M' | 'L' => &MONTHS,
            'E' | 'e' | 'c' => &WEEKDAYS,
            'a' => &["AM", "PM"],
            'G' => &["BC", "AD"],
            'Q' | 'q' => &["Q1", "Q2", "Q3", "Q4"],
            _ => return self.read_zone(letter, text),
        };
        let (value, rest) = (1..)
            .zip(names)
            .find_map(|(value, name)| Some((value, strip(text, name).or_else(|| strip(text, name.get(..3)?))?)))?;
        self.values.push((letter, value));
        Some(rest)
    }

    fn read_zone(&mut self, letter: char, text: &'t str) -> Option<&'t str> {
        if let Some((offset, rest)) = zone::read_offset(text) {
            self.offset = Some(offset);
            return Some(rest);
        }
        let length = text.bytes().take_while(|c| c.is_ascii_alphanumeric() || b"/_-+".contains(c)).count();
        self.zone_name = Some(&text[..length]);
        (length > 0 && matches!(letter, 'z' | 'V')).then(|| &text[length..])
    }

    fn get(&self, letters: &str) -> Option<i64> {
        self.values.iter().find_map(|&(letter, value)| letters.contains(letter).then_some(value))
    }

    fn bounded(&self, letters: &str, name: &str, most: i64) -> Resolved<Option<i64>> {
        match self.get(letters) {
            Some(value) if value > most => Err(format!("there is no {name} {value}").into()),
            value => Ok(value),
        }
    }

    fn date(&self, default_year: i64) -> Resolved<Date> {
        let year = self.bounded("yuY", "year", 9999)?.unwrap_or(default_year);
        let year = if self.get("G") == Some(1) { 1 - year } else { year } as i16;
        let month = self.bounded("ML", "month", 12)?;
        let new_year = Date::new(year, 1, 1)?;
        Ok(match (month, self.bounded("D", "day", 366)?, self.bounded("w", "week", 53)?) {
            (None, Some(day), _) => new_year.with().day_of_year(day as i16).build()?,
            (None, _, Some(week)) => {
                let first = i64::from(new_year.weekday().to_sunday_one_offset());
                let weekday = self.bounded("Eec", "weekday", 7)?.unwrap_or(1);
                new_year.checked_add(Span::new().days((week - 1) * 7 + weekday - first))?
            }
            _ => {
                let month = month.or(self.bounded("Qq", "quarter", 4)?.map(|quarter| quarter * 3 - 2));
                Date::new(year, month.unwrap_or(1) as i8, self.bounded("d", "day", 31)?.unwrap_or(1) as i8)?
            }
        })
    }

    fn time_of_day(&self) -> Resolved<SignedDuration> {
        const DAY_MILLISECONDS: i64 = 86_400_000;
        let whole = self.bounded("A", "millisecond", DAY_MILLISECONDS - 1)?.map(|value| value * 1_000_000);
        if let Some(nanoseconds) = whole.or(self.bounded("N", "nanosecond", DAY_MILLISECONDS * 1_000_000 - 1)?) {
            return Ok(SignedDuration::from_nanos(nanoseconds));
        }
        let hour = match (self.bounded("Hk", "hour", 24)?, self.bounded("hK", "hour", 12)?, self.get("a")) {
            (Some(hour), ..) if self.get("k").is_some() => hour % 24,
            (Some(hour), ..) => hour,
            (None, hour, Some(half)) => hour.unwrap_or(0) % 12 + (half - 1) * 12,
            (None, hour, None) => hour.unwrap_or(0),
        };
        let minute = self.bounded("m", "minute", 59)?.unwrap_or(0);
        let second = self.bounded("s", "second", 59)?.unwrap_or(0);
        let nanosecond = self.bounded("n", "nanosecond", 999_999_999)?.unwrap_or(0);
        if hour == 24 && minute + second + nanosecond > 0 {
            return Err("there is no hour 24".into());
        }
        Ok(SignedDuration::new((hour * 60 + minute) * 60 + second, nanosecond as i32))
    }

    fn zone(&self, default: &TimeZone, civil: DateTime) -> Resolved<TimeZone> {
        if let Some(offset) = self.offset {
            return Ok(TimeZone::fixed(offset));
        }
        let Some(name) = self.zone_name else {
            return Ok(default.clone());
        };
        // Abbreviations are not unique, so the default zone's own meaning comes first.
        let ambiguous = default.to_ambiguous_timestamp(civil);
        for time in [ambiguous.earlier()?, ambiguous.later()?] {
            let info = default.to_offset_info(time);
            if info.abbreviation().eq_ignore_ascii_case(name) {
                return Ok(TimeZone::fixed(info.offset()));
            }
        }
        Ok(zone::abbreviation(name).map_or_else(|| zone::time_zone(name), Ok)?)
    }

    fn resolve_before(&self, zone: &TimeZone, now: Timestamp) -> Resolved<ZonedDateTime> {
        // A line that was written just now, by a clock that is ahead of this one, is not a year old.
        let latest = if self.get("HkhK").is_some() { now.checked_add(MAX_ZONE_LEAD)? } else { now };
        let this_year = latest.to_zoned_datetime(zone.clone()).year();
        for year in (this_year - MAX_YEARS_BACK..=this_year).rev() {
            if let Ok(time) = self.resolve(zone, year.into(), false)
                && time.timestamp() <= latest
            {
                return Ok(time);
            }
        }
        Err("no year has that date and time".into())
    }

    fn resolve(&self, default_zone: &TimeZone, default_year: i64, validating: bool) -> Resolved<ZonedDateTime> {
        let date = self.date(default_year)?;
        let civil = date.to_datetime(Time::midnight()).checked_add(self.time_of_day()?)?;
        let time = civil.to_zoned_datetime(self.zone(default_zone, civil)?)?;
        if validating && time.datetime() != civil && self.get("HkhK").is_some() {
            return Err("the clocks skip that time".into());
        }
        let is_whole_date = self.get("yu").is_some() && self.get("dD").is_some();
        if is_whole_date && time.date() == date && self.get("Eec").is_some_and(|day| day != number('E', &time)) {
            return Err("that date is on another day of the week".into());
        }
        Ok(time)
    }
}
