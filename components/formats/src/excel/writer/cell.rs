//! A value as the cell of a sheet.

use std::borrow::Cow;
use std::fmt::Write;

use jiff::civil::{Date, DateTime, Time};
use leat_record::{Decimal, Unit, Value};

use super::parts::{MAX_DECIMALS, Style};

/// Excel keeps no more of a number.
const MAX_DIGITS: usize = 15;
/// Dates count from here. That is true from March 1900, since Excel takes 1900 for a leap year.
const DAY_ZERO: Date = Date::constant(1899, 12, 30);
const FIRST_DAY: Date = Date::constant(1900, 3, 1);
const SECONDS_PER_DAY: f64 = 86_400.0;
/// Excel shows a number that has no format in no more characters.
const GENERAL_WIDTH: usize = 11;

pub enum Cell<'a> {
    Empty,
    Bool(bool),
    Number { number: f64, style: Style, width: usize },
    Text(Cow<'a, str>, Style),
}

impl<'a> Cell<'a> {
    pub fn of(value: &'a Value) -> Self {
        let typed = match value {
            Value::Null => Some(Self::Empty),
            Value::Bool(flag) => Some(Self::Bool(*flag)),
            Value::Int(integer) => Self::decimal(&Decimal::from(*integer)),
            Value::Decimal(decimal) => Self::decimal(decimal),
            Value::Float(float) if float.is_finite() => {
                Some(Self::Number { number: *float, style: Style::General, width: GENERAL_WIDTH })
            }
            _ if Unit::of(value) != Unit::Millis => None,
            Value::Date(date) => days(*date).map(|number| Self::Number { number, style: Style::Date, width: 10 }),
            Value::Time(time) => Some(Self::Number { number: part_of_day(*time), style: Style::Time, width: 8 }),
            Value::LocalTimestamp(local) => Self::timestamp(*local, Style::Timestamp, 19),
            Value::Timestamp(utc) => Self::timestamp(*utc, Style::Instant, 23),
            _ => None,
        };
        typed.unwrap_or_else(|| Self::Text(value.to_text(), Style::Text))
    }

    fn decimal(decimal: &Decimal) -> Option<Self> {
        let text = decimal.as_str();
        let (whole_digits, scale) = decimal.width();
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        let significant = mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
        let is_long_id = !decimal.has_exponent() && whole_digits as usize > MAX_DIGITS;
        if significant > MAX_DIGITS || is_long_id || !decimal.fits_f64() {
            return None;
        }
        let style = match decimal.has_exponent() || scale > MAX_DECIMALS {
            true => Style::General,
            false => Style::Decimals(scale),
        };
        Some(Self::Number { number: decimal.to_f64(), style, width: text.len() })
    }

    fn timestamp(civil: DateTime, style: Style, width: usize) -> Option<Self> {
        Some(Self::Number { number: days(civil.date())? + part_of_day(civil.time()), style, width })
    }

    /// In characters.
    pub fn width(&self) -> usize {
        let wide = |c: char| if c >= '\u{2e80}' { 2 } else { 1 };
        match self {
            Self::Empty => 0,
            Self::Bool(_) => 5,
            Self::Number { width, .. } => *width,
            Self::Text(text, _) => text.lines().map(|line| line.chars().map(wide).sum()).max().unwrap_or(0),
        }
    }

    pub fn write(&self, column: &str, row: usize, xml: &mut String) {
        let mut open = |style: Style, kind: &str| {
            write!(xml, r#"<c r="{column}{row}" s="{}" t="{kind}">"#, style.index()).ok();
        };
        match self {
            Self::Empty => return,
            Self::Bool(flag) => {
                open(Style::General, "b");
                xml.push_str(if *flag { "<v>1</v>" } else { "<v>0</v>" });
            }
            Self::Number { number, style, .. } => {
                open(*style, "n");
                let digits = format!("{number:?}");
                xml.extend(["<v>", digits.trim_end_matches(".0"), "</v>"]);
            }
            Self::Text(text, style) => {
                open(*style, "inlineStr");
                xml.push_str(r#"<is><t xml:space="preserve">"#);
                escape(text, xml);
                xml.push_str("</t></is>");
            }
        }
        xml.push_str("</c>");
    }
}

fn days(date: Date) -> Option<f64> {
    (date >= FIRST_DAY).then(|| date.duration_since(DAY_ZERO).as_secs_f64() / SECONDS_PER_DAY)
}

fn part_of_day(time: Time) -> f64 {
    time.duration_since(Time::midnight()).as_secs_f64() / SECONDS_PER_DAY
}

/// A character that XML does not allow is written as in `_x0007_`, so text of that look is escaped too.
pub fn escape(text: &str, xml: &mut String) {
    let is_escape = |rest: &[u8]| match rest.first_chunk::<7>() {
        Some([b'_', b'x', digits @ .., b'_']) => digits.iter().all(u8::is_ascii_hexdigit),
        _ => false,
    };
    for (at, character) in text.char_indices() {
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            '\r' => xml.push_str("&#13;"),
            '\t' | '\n' => xml.push(character),
            '_' if is_escape(&text.as_bytes()[at..]) => xml.push_str("_x005F_"),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push_str(&format!("_x{:04X}_", u32::from(character))),
            _ => xml.push(character),
        }
    }
}

/// `A` for 0, and `AA` for 26.
pub fn column_letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", column_letters(column / 26 - 1)) }
}
