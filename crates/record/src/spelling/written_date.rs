//! Dates as people write them, such as `31.01.2026`, `1/31/2026 2:05 PM` and `31 Jan 2026`.

use jiff::civil::{Date, DateTime, Time};
use leat_expr::date::MONTHS;

const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const LONGEST_BYTES: usize = 40;

/// Which comes first in `03/04/2026`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum First {
    Day,
    Month,
    Unknown,
}

/// Follows a date that has no certain meaning, in a message.
pub const AMBIGUOUS: &str = "can be read in more than one way; set the reader's `date_format` or `timestamp_format`";

/// What a text can mean.
#[derive(Clone, Copy)]
pub enum Written {
    Certain(DateTime),
    Either {
        day_first: Option<DateTime>,
        month_first: Option<DateTime>,
    },
    /// Any part of `01/02/03` may be the year.
    ShortYear,
}

impl Written {
    /// `None` for what is no date, and for ISO 8601.
    pub fn read(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.len() <= LONGEST_BYTES)?;
        // Most numbers end here.
        text.bytes().filter(|byte| b"./-, ".contains(byte)).nth(1)?;
        let (date, clock) = match text.find(':') {
            Some(colon) => text.split_at(text[..colon].rfind(' ')?),
            None => (text, ""),
        };
        let mut parts = date.split(['.', '/', '-', ',', ' ']).filter(|part| !part.is_empty());
        let a = parts.next()?;
        let b = parts.next()?;
        let c = parts.next().filter(|_| parts.next().is_none())?;
        let time = match clock.trim() {
            "" => Time::midnight(),
            clock => CLOCKS.iter().find_map(|format| Time::strptime(format, clock).ok())?,
        };
        let at = |year: &str, month: Option<i8>, day: &str| {
            Some(Date::new(year.parse().ok()?, month?, day.parse().ok()?).ok()?.to_datetime(time))
        };
        let is_between = |sign| date.matches(sign).count() == 2;
        let certain = match (a.len(), c.len(), month_named(a), month_named(b)) {
            (_, 4, month @ Some(_), _) => at(c, month, b),
            (_, 4, _, month @ Some(_)) => at(c, month, a),
            (_, 2, _, month @ Some(_)) => return at(c, month, a).map(|_| Self::ShortYear),
            (4, ..) if is_between('/') || is_between('.') => at(a, b.parse().ok(), c),
            (_, 4, ..) if is_between('.') => at(c, b.parse().ok(), a),
            (_, year @ (2 | 4), ..) => {
                let day_first = at(c, b.parse().ok(), a);
                let month_first = at(c, a.parse().ok(), b);
                day_first.or(month_first)?;
                // A version such as `1.2.10` is no date.
                return match year {
                    4 => (is_between('/') || is_between('-')).then_some(Self::Either { day_first, month_first }),
                    _ => (is_between('/') || (is_between('.') && date.len() == 8)).then_some(Self::ShortYear),
                };
            }
            _ => None,
        };
        certain.map(Self::Certain)
    }

    /// A quick test for the dates that do not start with a digit.
    #[inline]
    pub(crate) fn starts_with_month(text: &str) -> bool {
        let ends_well = matches!(text.as_bytes().last(), Some(b'0'..=b'9' | b'M' | b'm'));
        let starts_well = || matches!(text.as_bytes()[0] | 0x20, b'j' | b'f' | b'm' | b'a' | b's' | b'o' | b'n' | b'd');
        ends_well && starts_well() && text.len() <= LONGEST_BYTES && text.get(..3).and_then(month_named).is_some()
    }

    pub fn meaning(&self, first: First) -> Option<DateTime> {
        match (self, first) {
            (Self::Certain(date), _) => Some(*date),
            (Self::ShortYear, _) => None,
            (Self::Either { day_first, .. }, First::Day) => *day_first,
            (Self::Either { month_first, .. }, First::Month) => *month_first,
            (&Self::Either { day_first, month_first }, First::Unknown) => {
                day_first.xor(month_first).or(day_first.filter(|_| day_first == month_first))
            }
        }
    }
}

fn month_named(word: &str) -> Option<i8> {
    let begins = |month: &str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (1..).zip(MONTHS).find(|(_, month)| word.len() >= 3 && begins(month)).map(|(number, _)| number)
}

/// With a time only if the date was `written` with one.
pub fn to_iso(meaning: DateTime, written: &str) -> String {
    if written.contains(':') { meaning.to_string() } else { meaning.date().to_string() }
}
