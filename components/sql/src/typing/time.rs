//! Operators and functions of dates, times and intervals.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::lit;
use leat_record::{Form, Value};

use super::{Kind, Typed, arithmetic};
use crate::kernels::arithmetic::Arithmetic;
use crate::kernels::time::{self as kernel, SECONDS};
use crate::mistake::{Mistake, Result};

const SECONDS_PER_DAY: i64 = 86_400;

pub fn is_temporal(value: &Typed) -> bool {
    let kind = value.likely_kind();
    kind.is_moment() || matches!(kind, Kind::Time | Kind::Interval)
}

/// In the Arrow type of the time that it is or spells. Text of no known kind is read as UTC.
fn moment(value: Typed) -> Result<Typed> {
    let kind = match value.likely_kind() {
        kind if kind.is_moment() || kind == Kind::Time => kind,
        _ => Kind::Local,
    };
    value.cast(kind)
}

fn seconds(value: Typed) -> Result<Typed> {
    let expr = match value.kind {
        Kind::Interval => kernel::seconds_of(value.expr),
        _ => kernel::map("epoch".into(), moment(value)?.expr, Form::Native, SECONDS, |civil| {
            Ok(kernel::seconds_since_epoch(civil))
        }),
    };
    Ok(Typed::new(expr, SECONDS))
}

pub fn interval(seconds: Typed) -> Result<Typed> {
    Ok(Typed::new(kernel::interval_of(seconds.cast(SECONDS)?.expr), Kind::Interval))
}

/// The seconds of an interval that is to be an interval again.
pub fn length(interval: Typed) -> Typed {
    Typed::new(kernel::seconds_of(kernel::without_months(interval.expr)), SECONDS)
}

fn one_day() -> Typed {
    Typed::new(lit(SECONDS_PER_DAY), Kind::Int)
}

pub fn arithmetic(left: Typed, operator: Arithmetic, right: Typed) -> Result<Typed> {
    use Arithmetic::{Add, Divide, Multiply, Subtract, WholeDivide};
    let is_count = |value: &Typed| value.likely_kind().is_number();
    match (left.kind, operator, right.kind) {
        (Kind::Null, ..) | (.., Kind::Null) => Ok(Typed::null()),
        (Kind::Interval, Add | Subtract, Kind::Interval) => {
            interval(arithmetic::apply(length(left), operator, length(right))?)
        }
        (Kind::Interval, Multiply | Divide, _) if is_count(&right) => {
            interval(arithmetic::apply(length(left), operator, right)?)
        }
        (_, Multiply, Kind::Interval) if is_count(&left) => arithmetic(right, operator, left),
        (Kind::Interval, Add, _) => arithmetic(right, operator, left),
        (_, Add | Subtract, Kind::Interval) => {
            let is_days = match right.expr.as_literal() {
                Some(ScalarValue::IntervalMonthDayNano(Some(by))) => by.nanoseconds == 0,
                _ => false,
            };
            let time = moment(left)?;
            let kind = if time.kind == Kind::Date && !is_days { Kind::Local } else { time.kind };
            Ok(shift(time, operator, right, kind))
        }
        (_, Add, _) if is_count(&left) => arithmetic(right, operator, left),
        (_, Add | Subtract, _) if is_count(&right) => {
            let time = moment(left)?;
            let days = right.number()?;
            if time.kind != Kind::Date || days.kind.scale() > 0 || days.kind == Kind::Float {
                return Err(Mistake::new(
                    "only whole days can be added to a date; write x + n * INTERVAL '1 hour' or the like",
                ));
            }
            Ok(shift(time, operator, interval(arithmetic::apply(days, Multiply, one_day())?)?, Kind::Date))
        }
        (_, Subtract, _) if !is_count(&left) && left.kind != Kind::Interval => {
            let left = moment(left)?;
            let right = moment(right)?;
            let are_dates = left.kind == Kind::Date && right.kind == Kind::Date;
            let between = arithmetic::apply(seconds(left)?, Subtract, seconds(right)?)?;
            if are_dates {
                arithmetic::apply(between, WholeDivide, one_day())?.cast(Kind::Int)
            } else {
                interval(between)
            }
        }
        _ => Err(Mistake::new(format!(
            "this arithmetic has no meaning for {} and {}",
            left.kind.noun(),
            right.kind.noun()
        ))),
    }
}

fn shift(time: Typed, operator: Arithmetic, by: Typed, kind: Kind) -> Typed {
    Typed::new(kernel::shifted(time.expr, by.expr, if operator == Arithmetic::Add { 1 } else { -1 }, kind), kind)
}

pub fn part(unit: &str, value: Typed) -> Result<Typed> {
    let unit = unit.to_lowercase();
    if unit == "epoch" {
        return seconds(value)?.cast(Kind::QUOTIENT);
    }
    if value.kind == Kind::Interval {
        return Err(Mistake::new("an interval has only the part EPOCH, which is its length in seconds"));
    }
    let time = moment(value)?.expr;
    if unit == "second" {
        let expr = kernel::map(unit, time, Form::Native, Kind::QUOTIENT, |civil| Ok(kernel::second_of_minute(civil)));
        return Ok(Typed::new(expr, Kind::QUOTIENT));
    }
    let parts = "year, isoyear, quarter, month, week, day, doy, dow, isodow, hour, minute, second and epoch";
    let part =
        kernel::whole_part(&unit).ok_or_else(|| Mistake::new(format!("a time has no part {unit}; it has {parts}")))?;
    Ok(Typed::new(
        kernel::map(unit, time, Form::Native, Kind::Int, move |civil| Ok(Value::Int(part(civil)))),
        Kind::Int,
    ))
}

pub fn truncate(unit: &str, value: Typed) -> Result<Typed> {
    let is_null = value.kind == Kind::Null;
    let time = moment(value)?;
    match kernel::truncated(&unit.to_lowercase(), time.expr, time.kind) {
        Some(_) if is_null => Ok(Typed::null()),
        Some(expr) => Ok(Typed::new(expr, time.kind)),
        None => Err(Mistake::new(format!(
            "the unit is year, quarter, month, week, day, hour, minute or second, and not {unit}"
        ))),
    }
}

pub fn at_time_zone(value: Typed, zone: Typed) -> Result<Typed> {
    let time = moment(value)?;
    let kind = if time.kind == Kind::Instant { Kind::Local } else { Kind::Instant };
    Ok(Typed::new(kernel::in_zone(time.expr, zone.text(), kind), kind))
}

fn literal_text(value: &Typed) -> Option<&str> {
    value.expr.as_literal()?.try_as_str()?
}

pub fn format(value: Typed, format: Typed) -> Result<Typed> {
    if let Some(format) = literal_text(&format) {
        kernel::printed(jiff::civil::date(2000, 1, 1).into(), format, true).map_err(Mistake::new)?;
    }
    let time = moment(value)?;
    Ok(Typed::new(kernel::formatted(time.expr, format.text(), time.kind == Kind::Instant), Kind::Text))
}

pub fn parse(text: Typed, format: Typed, kind: Kind) -> Result<Typed> {
    if let Some(format) = literal_text(&format) {
        kernel::check_format(format).map_err(Mistake::new)?;
    }
    Ok(Typed::new(kernel::parsed(text.text(), format.text(), kind), kind))
}

pub fn from_seconds(seconds: Typed) -> Result<Typed> {
    let epoch = Typed::text_literal("1970-01-01").cast(Kind::Instant)?;
    Ok(shift(epoch, Arithmetic::Add, interval(seconds)?, Kind::Instant))
}
