//! Typed literals, such as `DATE '…'` and `INTERVAL '…' DAY`. SQL takes no bound value in them, so each becomes a cast.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use leat_record::excerpt;
use leat_sdk::{Error, Result};
use regex::Regex;

use crate::driver::Dialect;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?ix){text}")).expect("a valid built-in pattern")
}

static POSTGRES_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(date | time | timetz | timestamp | timestamptz | interval | uuid | jsonb? | jsonpath | xml | bytea | text
            | varchar | character\s+varying | bool(ean)? | smallint | int[248]? | integer | bigint | numeric | decimal
            | real | float[48]? | double\s+precision | money | inet | cidr | macaddr8? | tsquery | tsvector | point
            | (int4|int8|num|ts|tstz|date)range)
          \s* (\([\d\s,]+\))? \s* (with(out)?\s+time\s+zone)? \s* $",
    )
});
static MYSQL_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(date | time | timestamp) \s* $"));
/// A MySQL `TIME` is a span, which can pass 24 hours.
static MYSQL_TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ -? \d{1,3} (:[0-5]?\d){1,2} (\.\d+)? $"));
static INTERVAL_FIELDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s* (year|month|day|hour|minute|second)\b (?:\s+ to \s+ (month|hour|minute|second)\b)? (\s*\(\s*\d\s*\))?",
    )
});

/// The bit of each field in the type modifier of a PostgreSQL interval.
const FIELD_BITS: [(&str, u32); 6] =
    [("year", 2), ("month", 1), ("day", 3), ("hour", 10), ("minute", 11), ("second", 12)];

/// Takes the place of a typed literal.
pub struct Cast {
    /// How many bytes before and after the value belonged to the literal.
    pub before: usize,
    pub after: usize,
    pub sql: String,
}

/// `None` if no type comes before the value. MySQL's `INTERVAL ? DAY` needs no cast, and SQLite has no typed literals.
pub fn cast(
    before: &str,
    value: Option<&str>,
    after: &str,
    placeholder: &str,
    dialect: Dialect,
) -> Result<Option<Cast>> {
    let found = match dialect {
        Dialect::Postgres => POSTGRES_TYPE.find(before),
        Dialect::MySql => MYSQL_TYPE.find(before),
        Dialect::Sqlite => None,
    };
    let Some(found) = found else { return Ok(None) };
    let mut name = found.as_str().trim_end();
    if dialect == Dialect::MySql {
        name = mysql_type(name, value)?;
    }
    let fields = INTERVAL_FIELDS.captures(after).filter(|_| name.eq_ignore_ascii_case("interval"));
    let Some(fields) = fields else {
        return Ok(Some(Cast { before: found.len(), after: 0, sql: format!("CAST({placeholder} AS {name})") }));
    };
    // A plain cast would read the `5` of `INTERVAL '5' DAY` as seconds, and then round it to no days.
    let modifier = interval_modifier(&fields[1], fields.get(2).map_or(&fields[1], |last| last.as_str()));
    let sql = format!("CAST(interval_in(textout({placeholder}), 0, {modifier}) AS INTERVAL {})", fields[0].trim());
    Ok(Some(Cast { before: found.len(), after: fields[0].len(), sql }))
}

fn interval_modifier(first: &str, last: &str) -> u32 {
    const ANY_PRECISION: u32 = 0xffff;
    let mut range = 0;
    for (field, bit) in FIELD_BITS.into_iter().skip_while(|(field, _)| !first.eq_ignore_ascii_case(field)) {
        range |= 1 << bit;
        if last.eq_ignore_ascii_case(field) {
            break;
        }
    }
    range << 16 | ANY_PRECISION
}

/// MySQL refuses a bad literal, but casts a bad value to NULL, so the value is checked here.
fn mysql_type(name: &str, value: Option<&str>) -> Result<&'static str> {
    let text = value.unwrap_or_default();
    let (target, is_valid, example) = match name.to_uppercase().as_str() {
        "DATE" => ("DATE", text.parse::<Date>().is_ok(), "2026-04-03"),
        "TIME" => ("TIME(6)", MYSQL_TIME.is_match(text), "10:30:00"),
        _ => ("DATETIME(6)", text.parse::<DateTime>().is_ok(), "2026-04-03 10:30:00"),
    };
    if value.is_some() && !is_valid {
        return Err(Error::data(format!("{} is no {name}. Write it as `{example}`.", excerpt(text))));
    }
    Ok(target)
}
