use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::{Function, Outcome, method, on_text, source};
use crate::date::{DatePattern, parse_instant};
use crate::error::{Fault, excerpt};
use crate::eval::Args;
use crate::value::Type::{Bool, Number, Text, Time};
use crate::value::Value::{self, Null};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        source("now()", Time, "The current time.", |_, _| date(Some(Timestamp::now()))),
        method(Time, "toDate(pattern?, zone?)", Time,
            "Reads text by the pattern, or a number as milliseconds since 1970.",
            |subject, args| date(read(subject, args)?)),
        method(Time, "toInstant(pattern?, zone?)", Time, "As `toDate`, but keeps nanoseconds.",
            |subject, args| Ok(instant(read(subject, args)?))),
        method(Time, "format(pattern, zone?)", Text,
            "Writes a date, or milliseconds since 1970, by the pattern.", format),
        method(Time, "formatInstant(pattern, zone)", Text, "As `format`.", format),
        method(Time, "toMicros()", Number, "Microseconds since 1970.", |subject, _| since_1970(subject, 1000)),
        method(Time, "toNanos()", Number, "Nanoseconds since 1970.", |subject, _| since_1970(subject, 1)),
        method(Time, "plusDuration(amount, zone?)", Time,
            "Later by an amount such as `'2 weeks'`. Days and longer units follow the zone's calendar.",
            |subject, args| date(shift(subject, args, zone(args)?, |span| span)?)),
        method(Time, "minusDuration(amount, zone?)", Time, "Earlier by an amount.",
            |subject, args| date(shift(subject, args, zone(args)?, Span::negate)?)),
        method(Time, "plusInstantDuration(amount)", Time, "As `plusDuration` in UTC, but keeps nanoseconds.",
            |subject, args| Ok(instant(shift(subject, args, TimeZone::UTC, |span| span)?))),
        method(Time, "minusInstantDuration(amount)", Time, "As `minusDuration` in UTC, but keeps nanoseconds.",
            |subject, args| Ok(instant(shift(subject, args, TimeZone::UTC, Span::negate)?))),
        method(Text, "isValidDate(pattern, zone?)", Bool,
            "Whether the subject fits the pattern and names a time that exists.",
            is_valid_date),
        method(Text, "isValidInstant()", Bool, "Whether the subject is ISO 8601 with an offset, or RFC 1123.",
            |subject, _| on_text(subject, false, |text| Ok(parse_instant(text.trim()).is_some()))),
    ]
}

/// Reads `2 weeks`.
pub(super) fn amount(text: &str) -> Result<Span, String> {
    let span = || {
        let (count, unit) = text.trim().split_once(char::is_whitespace)?;
        let count = i64::try_from(count.parse::<u64>().ok()?).ok()?;
        let unit = unit.trim().to_ascii_lowercase();
        let add = match unit.strip_suffix('s').unwrap_or(&unit) {
            "nanosecond" => Span::try_nanoseconds::<i64>,
            "second" => Span::try_seconds,
            "minute" => Span::try_minutes,
            "hour" => Span::try_hours,
            "day" => Span::try_days,
            "week" => Span::try_weeks,
            "month" => Span::try_months,
            "year" => Span::try_years,
            _ => return None,
        };
        add(Span::new(), count).ok()
    };
    span().ok_or_else(|| {
        format!(
            "{} is not an amount of time; write a number, a space, and nanoseconds, seconds, minutes, \
             hours, days, weeks, months or years",
            excerpt(text)
        )
    })
}

fn date<'a>(time: Option<Timestamp>) -> Outcome<'a> {
    let milliseconds = instant(time).whole()?;
    Ok(milliseconds.map(Timestamp::from_millisecond).transpose()?.map_or(Null, Value::Date))
}

fn instant<'a>(time: Option<Timestamp>) -> Value<'a> {
    time.map_or(Null, Value::Instant)
}

/// The second argument, or else the computer's zone.
fn zone(args: &Args) -> Result<TimeZone, Fault> {
    Ok(args.compiled::<TimeZone>(1)?.map_or_else(TimeZone::system, |zone| (*zone).clone()))
}

fn read(subject: Value, args: &Args) -> Result<Option<Timestamp>, Fault> {
    match &subject {
        Value::Text(text) if args.count() > 0 => match args.compiled::<DatePattern>(0)? {
            Some(pattern) => Ok(Some(pattern.parse(text, &zone(args)?)?.timestamp())),
            None => Ok(None),
        },
        Value::Text(text) if text.trim().is_empty() => Ok(None),
        _ => subject.time(),
    }
}

fn format<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let Some(time) = subject.time()? else {
        return Ok(Null);
    };
    let pattern = args.required(0, Args::compiled::<DatePattern>)?;
    Ok(pattern.format(&time.to_zoned_datetime(zone(args)?)).into())
}

fn since_1970(subject: Value<'_>, unit_nanoseconds: i128) -> Outcome<'_> {
    let count = subject.time()?.map(|time| i64::try_from(time.as_nanosecond().div_euclid(unit_nanoseconds)));
    Ok(count.transpose().map_err(|_| "the result does not fit in 64 bits")?.into())
}

fn shift(subject: Value, args: &Args, zone: TimeZone, direct: fn(Span) -> Span) -> Result<Option<Timestamp>, Fault> {
    let Some(time) = subject.time()? else {
        return Ok(None);
    };
    let span = direct(*args.required(0, Args::compiled::<Span>)?);
    Ok(Some(time.to_zoned_datetime(zone).checked_add(span)?.timestamp()))
}

fn is_valid_date<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, false, |text| {
        // With no zone given, no time is one that the clocks skip.
        let zone = if args.count() > 1 { zone(args)? } else { TimeZone::UTC };
        Ok(args.compiled::<DatePattern>(0)?.is_some_and(|pattern| pattern.is_valid(text.trim(), &zone)))
    })
}
