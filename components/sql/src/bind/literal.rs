//! Literals, parameters and the names of types.

use std::sync::Arc;

use datafusion::arrow::compute::kernels::cast_utils::parse_interval_month_day_nano;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::Placeholder;
use datafusion::logical_expr::{Expr, lit};
use datafusion::sql::sqlparser::ast::{self, ExactNumberInfo, TimezoneInfo, Value};

use super::names::Scope;
use crate::mistake::{Mistake, Result};
use crate::typing::{Kind, MAX_PRECISION, Typed};

/// The placeholder for the time at which a FlowFile's queries start.
pub const NOW: &str = "$now";

fn placeholder(id: &str) -> Typed {
    let field = Arc::new(Field::new("", DataType::Utf8, true));
    Typed::new(Expr::Placeholder(Placeholder::new_with_field(id.into(), Some(field))), Kind::Text)
}

pub fn now() -> Result<Typed> {
    placeholder(NOW).cast(Kind::Instant)
}

impl Scope<'_> {
    pub(super) fn literal(&self, value: &Value) -> Result<Typed> {
        match value {
            Value::Null => Ok(Typed::null()),
            Value::Boolean(flag) => Ok(Typed::new(lit(*flag), Kind::Bool)),
            Value::Number(digits, _) => number(digits),
            Value::SingleQuotedString(text) => Ok(Typed::text_literal(text)),
            Value::Placeholder(id) => self.parameter(id),
            _ => Err(Mistake::unsupported(format!("the literal {value}"))),
        }
    }

    fn parameter(&self, id: &str) -> Result<Typed> {
        let index = id.strip_prefix('$').and_then(|index| index.parse::<usize>().ok());
        let Some((index, argument)) = index.and_then(|index| Some((index, self.context.binder.arguments.get(index)?)))
        else {
            return Err(Mistake::new(format!("{id} has no value; write an expression such as ${{name}}")));
        };
        if argument.text.is_none() {
            return Ok(Typed { parameter: Some(index), ..Typed::null() });
        }
        let mut value = Typed {
            reads_as: Some(argument.reads_as),
            ..placeholder(&format!("${}", argument.same_as.unwrap_or(index)))
        };
        if !argument.is_quoted {
            value = value.cast(argument.reads_as)?;
        }
        Ok(Typed { parameter: Some(index), ..value })
    }

    pub(super) fn interval(&self, interval: &ast::Interval) -> Result<Typed> {
        let mut text = self.context.binder.constant(&self.expr(&interval.value)?, "an interval")?;
        if let Some(unit) = &interval.leading_field {
            text = format!("{text} {unit}");
        }
        let has_unit = text.contains(char::is_alphabetic) && interval.last_field.is_none();
        match parse_interval_month_day_nano(&text) {
            Ok(length)
                if has_unit
                    && text.contains('-')
                    && (length.months > 0 || length.days > 0 || length.nanoseconds > 0) =>
            {
                Err(Mistake::new("the parts of an interval must have one sign; add one interval and subtract another"))
            }
            Ok(length) if has_unit => {
                Ok(Typed::new(lit(ScalarValue::IntervalMonthDayNano(Some(length))), Kind::Interval))
            }
            _ => Err(Mistake::new(format!("{text:?} is not an interval such as '2 days 3 hours'"))),
        }
    }
}

pub fn number(digits: &str) -> Result<Typed> {
    let digits = digits.strip_suffix('.').unwrap_or(digits);
    match Kind::of_text(digits) {
        kind if kind.is_number() => Typed::text_literal(digits).cast(kind),
        _ => Err(Mistake::new(format!("{digits} is not a number"))),
    }
}

pub fn kind_named(name: &ast::DataType) -> Result<Kind> {
    use ast::DataType::*;
    Ok(match name {
        Bool | Boolean => Kind::Bool,
        TinyInt(_) | SmallInt(_) | Int(_) | Integer(_) | BigInt(_) | Int2(_) | Int4(_) | Int8(_) => Kind::Int,
        Real | Float(_) | Float4 | Float8 | Double(_) | DoublePrecision => Kind::Float,
        Numeric(size) | Decimal(size) | Dec(size) => match *size {
            ExactNumberInfo::None => Kind::QUOTIENT,
            ExactNumberInfo::Precision(precision) => decimal(precision, 0)?,
            ExactNumberInfo::PrecisionAndScale(precision, scale) => decimal(precision, scale)?,
        },
        Text | String(_) | Varchar(_) | Char(_) | Character(_) | CharacterVarying(_) | Nvarchar(_) => Kind::Text,
        Blob(_) | Bytea | Binary(_) | Varbinary(_) => Kind::Bytes,
        Date => Kind::Date,
        Time(_, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => Kind::Time,
        Timestamp(_, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) | Datetime(_) => Kind::Local,
        Timestamp(..) => Kind::Instant,
        _ => return Err(Mistake::unsupported(format!("the type {name}"))),
    })
}

fn decimal(precision: u64, scale: i64) -> Result<Kind> {
    match (u8::try_from(precision), u8::try_from(scale)) {
        (Ok(precision @ 1..=MAX_PRECISION), Ok(scale)) if scale <= precision => Ok(Kind::Decimal { precision, scale }),
        _ => Err(Mistake::new(format!(
            "a DECIMAL has 1 to {MAX_PRECISION} digits, and no more than those after the point"
        ))),
    }
}
