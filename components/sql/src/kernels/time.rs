//! The calendar, for the years 1 to 9999. An instant is taken apart in UTC.

use datafusion::arrow::array::{ArrayRef, AsArray, IntervalMonthDayNanoArray, StringArray};
use datafusion::arrow::datatypes::{DataType, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit};
use datafusion::logical_expr::Expr;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};
use leat_record::{Column, Decimal, Error, Form, Result, Value, excerpt};

use super::convert::civil;
use super::text::Latest;
use super::{Kernel, shared};
use crate::typing::Kind;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;
/// Where an interval needs a length, as in PostgreSQL.
const DAYS_PER_MONTH: i128 = 30;

pub const SECONDS: Kind = Kind::Decimal { precision: 38, scale: 9 };

fn out_of_range(_: jiff::Error) -> Error {
    Error::data("a time is outside the years 1 to 9999")
}

fn civils(array: &ArrayRef, form: Form) -> Result<Vec<Option<DateTime>>> {
    let column = Column { array: array.clone(), form };
    let read = |value| if let Value::Time(time) = value { Some(EPOCH.date().to_datetime(time)) } else { civil(&value) };
    (0..array.len()).map(|row| column.meaning(row).map(read)).collect()
}

fn build(values: Vec<Option<Value>>, kind: Kind) -> Result<ArrayRef> {
    let values: Vec<_> = values.into_iter().map(Option::unwrap_or_default).collect();
    let to = kind.to_type();
    Column::from_values(&values)
        .to_native(&to)
        .map_err(|bad| Error::data(format!("{} is out of range", bad.value.describe())))
}

fn moment(civil: DateTime, kind: Kind) -> Result<Value> {
    let civil = civil.with().nanosecond(0).build().map_err(out_of_range)?;
    Ok(match kind {
        _ if civil.year() < 1 => return Err(Error::data("a time is before the year 1")),
        Kind::Date => Value::Date(civil.date()),
        Kind::Time => Value::Time(civil.time()),
        Kind::Instant => Value::Timestamp(civil),
        _ => Value::LocalTimestamp(civil),
    })
}

/// A function of one time.
pub fn map(
    name: String,
    time: Expr,
    form: Form,
    result: Kind,
    compute: impl Fn(DateTime) -> Result<Value> + Send + Sync + 'static,
) -> Expr {
    let run = move |arrays: &[ArrayRef]| {
        let values = civils(&arrays[0], form)?.into_iter().map(|civil| civil.map(&compute).transpose());
        build(values.collect::<Result<_>>()?, result)
    };
    Kernel::new(format!("{name} of {form:?}"), result.arrow(), run).call(vec![time])
}

fn seconds(nanoseconds: i128) -> Value {
    Value::Decimal(Decimal::from_unscaled(nanoseconds, 9))
}

pub fn seconds_since_epoch(civil: DateTime) -> Value {
    seconds(civil.duration_since(EPOCH).as_nanos())
}

pub fn second_of_minute(civil: DateTime) -> Value {
    seconds(SignedDuration::new(civil.second().into(), civil.subsec_nanosecond()).as_nanos())
}

pub fn whole_part(unit: &str) -> Option<fn(DateTime) -> i64> {
    Some(match unit {
        "year" => |civil| civil.year().into(),
        "isoyear" => |civil| civil.iso_week_date().year().into(),
        "quarter" => |civil| i64::from(civil.month() + 2) / 3,
        "month" => |civil| civil.month().into(),
        "week" => |civil| civil.iso_week_date().week().into(),
        "day" => |civil| civil.day().into(),
        "doy" => |civil| civil.day_of_year().into(),
        "dow" => |civil| civil.weekday().to_sunday_zero_offset().into(),
        "isodow" => |civil| civil.weekday().to_monday_one_offset().into(),
        "hour" => |civil| civil.hour().into(),
        "minute" => |civil| civil.minute().into(),
        _ => return None,
    })
}

/// `None` if there is no such unit.
pub fn truncated(unit: &str, time: Expr, kind: Kind) -> Option<Expr> {
    let start: fn(DateTime) -> Result<DateTime, jiff::Error> = match unit {
        "year" => |civil| Ok(civil.first_of_year().start_of_day()),
        "quarter" => {
            |civil| civil.first_of_month().start_of_day().with().month((civil.month() - 1) / 3 * 3 + 1).build()
        }
        "month" => |civil| Ok(civil.first_of_month().start_of_day()),
        "week" => |civil| civil.start_of_day().checked_sub(Span::new().days(civil.weekday().to_monday_zero_offset())),
        "day" => |civil| Ok(civil.start_of_day()),
        "hour" => |civil| Ok(civil.date().at(civil.hour(), 0, 0, 0)),
        "minute" => |civil| Ok(civil.date().at(civil.hour(), civil.minute(), 0, 0)),
        "second" => |civil| civil.with().subsec_nanosecond(0).build(),
        _ => return None,
    };
    Some(map(format!("start of {unit}"), time, Form::Native, kind, move |civil| {
        moment(start(civil).map_err(out_of_range)?, kind)
    }))
}

fn intervals(array: &ArrayRef) -> impl Iterator<Item = Option<IntervalMonthDayNano>> {
    array.as_primitive::<IntervalMonthDayNanoType>().iter()
}

/// A time with an interval added `sign` times. The end of a month stays within the month.
pub fn shifted(time: Expr, interval: Expr, sign: i64, kind: Kind) -> Expr {
    let shift = move |civil: DateTime, by: IntervalMonthDayNano| {
        (civil.checked_add(Span::new().try_months(sign * i64::from(by.months))?)?)
            .checked_add(Span::new().try_days(sign * i64::from(by.days))?)?
            .checked_add(SignedDuration::from_nanos(by.nanoseconds.saturating_mul(sign)))
    };
    let run = move |arrays: &[ArrayRef]| {
        let pairs = civils(&arrays[0], Form::Native)?.into_iter().zip(intervals(&arrays[1]));
        let one = |(civil, by)| moment(shift(civil, by).map_err(out_of_range)?, kind);
        build(pairs.map(|(civil, by)| civil.zip(by).map(one).transpose()).collect::<Result<_>>()?, kind)
    };
    Kernel::new(format!("shifted {sign}"), kind.arrow(), run).can_fail(true).call(vec![time, interval])
}

/// The interval of so many [`SECONDS`], in days and the rest.
pub fn interval_of(seconds: Expr) -> Expr {
    let split = |nanoseconds: i128| {
        let days =
            (nanoseconds / NANOSECONDS_PER_DAY).try_into().map_err(|_| Error::data("an interval is too long"))?;
        Ok(IntervalMonthDayNano::new(0, days, (nanoseconds % NANOSECONDS_PER_DAY) as i64))
    };
    let run = move |arrays: &[ArrayRef]| {
        let lengths = arrays[0].as_primitive::<datafusion::arrow::datatypes::Decimal128Type>().iter();
        shared(lengths.map(|length| length.map(split).transpose()).collect::<Result<IntervalMonthDayNanoArray>>()?)
    };
    Kernel::new("interval", DataType::Interval(IntervalUnit::MonthDayNano), run).call(vec![seconds])
}

pub fn seconds_of(interval: Expr) -> Expr {
    let length = |by: IntervalMonthDayNano| {
        let days = i128::from(by.months) * DAYS_PER_MONTH + i128::from(by.days);
        seconds(days * NANOSECONDS_PER_DAY + i128::from(by.nanoseconds))
    };
    let run = move |arrays: &[ArrayRef]| build(intervals(&arrays[0]).map(|by| by.map(length)).collect(), SECONDS);
    Kernel::new("seconds", SECONDS.arrow(), run).call(vec![interval])
}

pub fn without_months(interval: Expr) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        if intervals(&arrays[0]).flatten().any(|by| by.months != 0) {
            return Err(Error::data("months differ in length, so an interval of them can only be added to a time"));
        }
        Ok(arrays[0].clone())
    };
    Kernel::new("without months", Kind::Interval.arrow(), run).call(vec![interval])
}

/// An interval in ISO 8601, such as `P1DT2H`.
pub fn interval_text(interval: Expr) -> Expr {
    let print = |by: IntervalMonthDayNano| {
        let clock = Span::try_from(SignedDuration::from_nanos(by.nanoseconds))?
            .round(jiff::SpanRound::new().largest(jiff::Unit::Hour))?;
        Ok::<_, jiff::Error>(clock.try_months(by.months)?.try_days(by.days)?.to_string())
    };
    let run = move |arrays: &[ArrayRef]| {
        let texts = intervals(&arrays[0]).map(|by| by.map(print).transpose().map_err(Error::data));
        shared(texts.collect::<Result<StringArray>>()?)
    };
    Kernel::new("interval text", DataType::Utf8, run).call(vec![interval])
}

/// An instant as the local time in a zone, or a local time there as an instant.
pub fn in_zone(time: Expr, zone: Expr, result: Kind) -> Expr {
    let latest = Latest::default();
    let find = |name: &str| {
        let fixed = || Some(BrokenDownTime::parse("%:z", name).ok()?.offset()?.to_time_zone());
        TimeZone::get(name)
            .ok()
            .or_else(fixed)
            .ok_or_else(|| Error::data(format!("{} is not a time zone such as Europe/Oslo", excerpt(name))))
    };
    let run = move |arrays: &[ArrayRef]| {
        let civils = civils(&arrays[0], Form::Native)?;
        let convert = |civil: DateTime, zone: &TimeZone| {
            // The library's instants end a day before the year 9999 does. No zone changes its offset on that day.
            let near = civil.min(jiff::civil::date(9999, 12, 29).to_datetime(Time::midnight()));
            let ahead = match result {
                Kind::Local => {
                    Offset::UTC.to_timestamp(near).map(|instant| zone.to_offset(instant).duration_since(Offset::UTC))
                }
                _ => zone
                    .to_timestamp(near)
                    .map(|instant| instant.duration_since(Timestamp::UNIX_EPOCH) - near.duration_since(EPOCH)),
            };
            moment(ahead.and_then(|ahead| civil.checked_add(ahead)).map_err(out_of_range)?, result)
        };
        build(
            latest.each(&arrays[1], find, |row, zone| civils[row].map(|civil| convert(civil, zone)).transpose())?,
            result,
        )
    };
    Kernel::new("in zone", result.arrow(), run).can_fail(true).call(vec![time, zone])
}

/// Refuses a format of another dialect, such as `YYYY-MM`, which would stand for itself.
pub fn check_format(format: &str) -> Result<()> {
    if !format.contains('%') {
        return Err(Error::data(format!("{} is not a format such as '%Y-%m-%d'", excerpt(format))));
    }
    Ok(())
}

pub fn printed(civil: DateTime, format: &str, is_instant: bool) -> Result<String> {
    check_format(format)?;
    let mut parts = BrokenDownTime::from(civil);
    parts.set_offset(is_instant.then_some(Offset::UTC));
    parts.to_string(format).map_err(Error::data)
}

pub fn formatted(time: Expr, format: Expr, is_instant: bool) -> Expr {
    let run = move |arrays: &[ArrayRef]| {
        let print = |(civil, format)| printed(civil, format, is_instant);
        let pairs = civils(&arrays[0], Form::Native)?.into_iter().zip(arrays[1].as_string::<i32>());
        shared(pairs.map(|(civil, format)| civil.zip(format).map(print).transpose()).collect::<Result<StringArray>>()?)
    };
    Kernel::new(format!("formatted {is_instant}"), DataType::Utf8, run).call(vec![time, format])
}

fn read(text: &str, format: &str) -> Result<DateTime> {
    let refusal =
        |more: &str| Error::data(format!("{} is not a time in the format {}{more}", excerpt(text), excerpt(format)));
    let parts = BrokenDownTime::parse(format, text).map_err(|_| refusal(""))?;
    let civil = parts.to_datetime().map_err(|_| refusal(""))?;
    // The library takes fewer digits than a field has, so 26 would be the year 26.
    if civil.year() < 1000 && !text.contains(&format!("{:04}", civil.year())) {
        return Err(refusal("; %Y takes a year of four digits, and %y one of two"));
    }
    civil.checked_sub(parts.offset().unwrap_or(Offset::UTC).duration_since(Offset::UTC)).map_err(out_of_range)
}

pub fn parsed(text: Expr, format: Expr, kind: Kind) -> Expr {
    let run = move |arrays: &[ArrayRef]| {
        let one = |(text, format)| moment(read(text, format)?, kind);
        let pairs = arrays[0].as_string::<i32>().iter().zip(arrays[1].as_string::<i32>());
        let values =
            pairs.map(|(text, format)| text.filter(|text| !text.trim().is_empty()).zip(format).map(one).transpose());
        build(values.collect::<Result<_>>()?, kind)
    };
    Kernel::new("parsed", kind.arrow(), run).can_fail(true).call(vec![text, format])
}
