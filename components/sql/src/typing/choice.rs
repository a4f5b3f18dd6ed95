//! Values that come from one of several expressions: CASE, COALESCE and the columns of a UNION.

use datafusion::logical_expr::{Case, Expr, Operator};
use leat_record::{Field, Form, NumberStyle, Type};

use super::{Kind, Typed, compare, null_of};
use crate::kernels::convert;
use crate::mistake::{Mistake, Result};

/// The values kept in one way. They keep their spelling where they can, and their types if those differ.
pub fn unify(values: Vec<Typed>) -> Result<Vec<Typed>> {
    let present = || values.iter().filter(|value| value.kind != Kind::Null);
    let has_other_kind = present().any(|value| value.kind != Kind::Text);
    let kind_of = |value: &Typed| value.reads_as.filter(|_| has_other_kind).unwrap_or(value.kind);
    let common = present().try_fold(Kind::Null, |common, value| common.common(kind_of(value)));
    let Some(first) = present().find(|value| value.origin.is_some()).or(present().next()).cloned() else {
        return Ok(vec![Typed::null(); values.len()]);
    };
    let is_plain_number = |value: &Typed| matches!(value.form(), Form::Native | Form::Number(NumberStyle::Plain));
    let is_spelled = first.form() != Form::Native;
    let is_alike = |value: &Typed| {
        value.kind == first.kind && value.origin.as_ref().map(unnamed) == first.origin.as_ref().map(unnamed)
    };
    let widened = |kind: Kind| Field {
        form: first.form(),
        is_canonical: false,
        ..Field::new(first.field_name(), kind.to_type().or_null())
    };

    let (model, keep): (Typed, fn(Typed) -> Result<Expr>) = match common {
        _ if present().all(is_alike) => (first.clone(), |value| Ok(value.expr)),
        Some(Kind::Text) => {
            let fits = |constant: Kind| constant == Kind::Text || constant.fits(first.likely_kind());
            let leans_alike =
                present().all(|value| value.leaning() == first.leaning() || value.reads_as.is_some_and(fits));
            let leaning = first.leaning().cloned().filter(|_| leans_alike).unwrap_or_default();
            let field = Field { leaning, form: Form::Native, ..widened(Kind::Text) };
            (Typed::of_field(Expr::default(), field), |value| Ok(value.text()))
        }
        Some(kind)
            if is_spelled
                && kind != Kind::Nested
                && present().all(|value| value.form() == first.form() && (value.kind == kind || kind.is_number())) =>
        {
            (Typed::of_field(Expr::default(), widened(kind)), |value| Ok(value.expr))
        }
        Some(kind) if is_spelled && kind.is_number() && present().all(is_plain_number) => {
            (Typed::of_field(Expr::default(), widened(kind)), |value| Ok(value.number_if_quoted()?.text()))
        }
        Some(kind) if kind != Kind::Nested => return values.into_iter().map(|value| value.cast(kind)).collect(),
        _ => (Typed::of_field(Expr::default(), mixed(present())), |value| {
            let value = value.for_output();
            Ok(convert::to_packed(value.expr.clone(), value.form()))
        }),
    };
    let kept = |value: Typed| if value.kind == Kind::Null { Ok(null_of(&model.storage())) } else { keep(value) };
    values.into_iter().map(|value| Ok(model.like(kept(value)?))).collect()
}

fn unnamed(field: &std::sync::Arc<Field>) -> Field {
    Field { name: "".into(), ..Field::clone(field) }
}

fn mixed<'a>(values: impl Iterator<Item = &'a Typed>) -> Field {
    let mut kinds = vec![Type::Null];
    for value in values {
        let options = match value.field("").kind {
            Type::Choice(options) => options,
            single => vec![single],
        };
        for option in options {
            if !kinds.contains(&option) {
                kinds.push(option);
            }
        }
    }
    Field { form: Form::Packed, ..Field::new("", Type::Choice(kinds)) }
}

impl Typed {
    pub(super) fn field_name(&self) -> &str {
        self.origin.as_ref().map_or("", |field| &field.name)
    }

    fn number_if_quoted(self) -> Result<Self> {
        if self.kind == Kind::Text { self.number() } else { Ok(self) }
    }
}

/// `results` has one more than `conditions`, which is for the other rows.
pub fn case(conditions: Vec<Expr>, results: Vec<Typed>) -> Result<Typed> {
    let mut results = unify(results)?;
    let otherwise = results.pop().unwrap_or_else(Typed::null);
    let arms: Vec<_> =
        conditions.into_iter().zip(results).map(|(when, then)| (when.into(), then.expr.into())).collect();
    if arms.is_empty() {
        return Ok(otherwise);
    }
    Ok(otherwise.like(Expr::Case(Case::new(None, arms, Some(otherwise.expr.clone().into())))))
}

pub fn coalesce(values: Vec<Typed>) -> Result<Typed> {
    let is_present = |value: &Typed| Ok(value.clone().repeatable()?.expr.is_not_null());
    case(values[..values.len() - 1].iter().map(is_present).collect::<Result<_>>()?, values)
}

pub fn null_if(value: Typed, other: Typed) -> Result<Typed> {
    let value = value.repeatable()?;
    case(vec![compare::compare(value.clone(), Operator::Eq, other)?], vec![Typed::null(), value])
}

/// The greatest or the least of those that are not null.
pub fn extreme(values: Vec<Typed>, is_greatest: bool) -> Result<Typed> {
    /// Each is compared with all the others.
    const MAX_VALUES: usize = 32;
    if values.len() > MAX_VALUES {
        return Err(Mistake::new(format!("greatest() and least() take {MAX_VALUES} arguments at most")));
    }
    let beats = if is_greatest { Operator::Gt } else { Operator::Lt };
    let mut conditions = Vec::new();
    for (at, value) in values.iter().enumerate().take(values.len() - 1) {
        let mut tests = vec![value.expr.clone().is_not_null()];
        for later in &values[at + 1..] {
            tests
                .push(compare::compare(later.clone().repeatable()?, beats, value.clone().repeatable()?)?.is_not_true());
        }
        conditions.push(super::logic::all(tests));
    }
    case(conditions, values)
}
