//! The one rule by which values are compared, sorted and grouped.

use datafusion::logical_expr::{Expr, Operator, binary_expr, when};
use leat_record::{Form, Leaning, Type, Unit};

use super::{Kind, Typed, logic, null_of};
use crate::kernels::{keys, time};
use crate::mistake::{Mistake, Result};

pub fn compare(left: Typed, operator: Operator, right: Typed) -> Result<Expr> {
    let is_equality = !matches!(operator, Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq);
    let [left, right] = pair(left, right, is_equality)?;
    Ok(binary_expr(left, operator, right))
}

pub fn between(value: Typed, low: Typed, high: Typed) -> Result<Expr> {
    let value = value.repeatable()?;
    Ok(compare(value.clone(), Operator::GtEq, low)?.and(compare(value, Operator::LtEq, high)?))
}

/// Literals that are compared alike make one list, which DataFusion searches by hash.
pub fn is_in(value: Typed, list: Vec<Typed>) -> Result<Expr> {
    let value = value.repeatable()?;
    let mut lists: indexmap::IndexMap<Expr, Vec<Expr>> = indexmap::IndexMap::new();
    let mut tests = Vec::new();
    for item in list {
        match pair(value.clone(), item, true)? {
            [value, item @ Expr::Literal(..)] => lists.entry(value).or_default().push(item),
            [value, item] => tests.push(value.eq(item)),
        }
    }
    tests.extend(lists.into_iter().map(|(value, items)| value.in_list(items, false)));
    logic::any(tests)
}

/// The two as values of one Arrow type.
pub fn pair(left: Typed, right: Typed, is_equality: bool) -> Result<[Expr; 2]> {
    let kind = match (left.kind.is_text(), right.kind.is_text()) {
        _ if left.kind == Kind::Null || right.kind == Kind::Null => Kind::Text,
        (true, true) => kind_of_texts(&left, &right, is_equality),
        (true, false) => kind_beside(&left, right.kind, is_equality),
        (false, true) => kind_beside(&right, left.kind, is_equality),
        (false, false) => {
            let as_number = |kind, other: Kind| if kind == Kind::Bool && other.is_number() { Kind::Int } else { kind };
            let common = as_number(left.kind, right.kind).common(as_number(right.kind, left.kind));
            common.ok_or_else(|| {
                Mistake::new(format!("{} cannot be compared with {}", left.describe(), right.kind.noun()))
            })?
        }
    };
    if kind.is_moment() && (has_nanoseconds(&left) || has_nanoseconds(&right)) {
        return Ok([exact_seconds(left)?, exact_seconds(right)?]);
    }
    Ok([key_as(left, kind)?, key_as(right, kind)?])
}

/// Text that meets a number or a time is cast to that. A constant that is neither is just not equal to it.
fn kind_beside(text: &Typed, other: Kind, is_equality: bool) -> Kind {
    match text.reads_as.map(|constant| constant.common(other)) {
        Some(Some(common)) => common,
        Some(None) if is_equality && other != Kind::Bytes => Kind::Text,
        _ if text.leaning().is_some()
            && let Some(common) = text.likely_kind().common(other) =>
        {
            common
        }
        _ if other.is_moment() => Kind::Instant,
        _ if other.is_number() && other != Kind::Float => Kind::ANY_NUMBER,
        _ => other,
    }
}

/// Two texts are equal if they are spelled alike. Those that are mostly numbers or dates have the order of those.
fn kind_of_texts(left: &Typed, right: &Typed, is_equality: bool) -> Kind {
    let is_constant = left.reads_as.is_some() && right.reads_as.is_some();
    let is_mixed = left.kind == Kind::Nested || right.kind == Kind::Nested;
    let meets_constant = left.reads_as.is_some() || right.reads_as.is_some();
    let all_are = |test: fn(Kind) -> bool| {
        [left, right]
            .iter()
            .all(|text| test(text.likely_kind()) || text.kind == Kind::Nested && meets_constant && !is_equality)
    };
    if is_constant {
        Kind::Text
    } else if all_are(Kind::is_moment) && (meets_constant || !is_equality) {
        Kind::Instant
    } else if all_are(|kind| kind == Kind::Time) && (meets_constant || !is_equality) {
        Kind::Time
    } else if !is_equality && all_are(Kind::is_number) {
        Kind::ANY_NUMBER
    } else if !is_equality && is_mixed && !meets_constant {
        Kind::Nested
    } else {
        Kind::Text
    }
}

fn key_as(value: Typed, kind: Kind) -> Result<Expr> {
    match kind {
        Kind::Nested => numbers_first(value),
        Kind::Interval => Ok(time::seconds_of(value.cast(kind)?.expr)),
        _ => Ok(value.cast(kind)?.expr),
    }
}

fn has_nanoseconds(value: &Typed) -> bool {
    let kind = value.origin.as_ref().and_then(|field| field.kind.single());
    matches!(kind, Some(Type::Timestamp(Unit::Nanos) | Type::LocalTimestamp(Unit::Nanos)))
}

/// A time in nanoseconds does not fit in 64 bits for every year, and one in microseconds would lose digits.
fn exact_seconds(value: Typed) -> Result<Expr> {
    let (expr, form) = match value.kind {
        _ if value.reads_as.is_some_and(Kind::is_moment) => {
            (value.expr, Form::Time(leat_record::written_date::First::Unknown))
        }
        kind if kind.is_moment() => (value.expr.clone(), value.form()),
        _ => (value.cast(Kind::Instant)?.expr, Form::Native),
    };
    Ok(time::map("epoch".into(), expr, form, time::SECONDS, |civil| Ok(time::seconds_since_epoch(civil))))
}

/// Numbers by value, and then the other values by their text.
fn numbers_first(value: Typed) -> Result<Expr> {
    let value = value.repeatable()?;
    let keys = [value.clone().try_cast(Kind::ANY_NUMBER)?.expr, value.clone().text()].map(|key| key.sort(true, false));
    Ok(when(value.expr.is_not_null(), keys::combined(&keys)).otherwise(null_of(&Kind::Bytes.arrow()))?)
}

/// What ORDER BY sorts by.
pub fn sort_key(value: Typed) -> Result<Expr> {
    if matches!(value.leaning(), Some(Leaning::Numbers { .. })) { numbers_first(value) } else { rank(value) }
}

/// What MIN and MAX go by. In a column that is mostly numbers, they fail on a value that is none.
pub fn rank(value: Typed) -> Result<Expr> {
    let kind = match value.likely_kind() {
        _ if has_nanoseconds(&value) => return exact_seconds(value),
        Kind::Null => Kind::Text,
        likely if value.leaning().is_some() => likely,
        _ => value.kind,
    };
    key_as(value, kind)
}

/// What GROUP BY, DISTINCT and PARTITION BY go by: `1.5` and `1.50` are one number, and `7` and `007` two texts.
pub fn group_key(value: Typed) -> Result<Expr> {
    match value.kind {
        Kind::Nested if value.form() == Form::Native => Ok(value.text()),
        Kind::Text | Kind::Nested => Ok(value.expr),
        _ if value.is_canonical() && value.kind != Kind::Interval => Ok(value.expr),
        _ => rank(value),
    }
}
