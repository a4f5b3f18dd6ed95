//! What operators and functions mean for the types of their operands.
//!
//! A column stays as its reader gave it, which for a text format is its spelling, until something computes on it.

pub mod arithmetic;
pub mod choice;
pub mod compare;
mod kind;
pub mod library;
pub mod logic;
pub mod nested;
pub mod time;

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, lit};
use leat_record::written_date::First;
use leat_record::{Field, Form, Leaning, NumberStyle};

use crate::kernels::convert::{self, Cast};
use crate::mistake::{Mistake, Result};
pub use kind::{Kind, MAX_PRECISION};

/// An expression, with what it stands for.
#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub kind: Kind,
    /// How the values are kept, unless they are in the Arrow type of their kind.
    pub origin: Option<Arc<Field>>,
    /// For a constant in quotes, what it is where it meets a number or a time.
    pub reads_as: Option<Kind>,
    /// Which parameter it is, if it is just that.
    pub parameter: Option<usize>,
}

impl Typed {
    pub fn new(expr: Expr, kind: Kind) -> Self {
        Self { expr, kind, origin: None, reads_as: None, parameter: None }
    }

    pub fn null() -> Self {
        Self::new(null_of(&Kind::Null.arrow()), Kind::Null)
    }

    pub fn text_literal(text: &str) -> Self {
        Self { reads_as: Some(Kind::of_text(text)), ..Self::new(lit(text), Kind::Text) }
    }

    pub fn of_field(expr: Expr, field: Field) -> Self {
        let kind = Kind::of(&field.kind);
        Self { origin: Some(field.into()), ..Self::new(expr, kind) }
    }

    /// Another expression whose values are among this one's.
    pub fn like(&self, expr: Expr) -> Self {
        Self { origin: self.origin.clone(), ..Self::new(expr, self.kind) }
    }

    pub fn form(&self) -> Form {
        self.origin.as_ref().map_or(Form::Native, |field| field.form)
    }

    pub fn storage(&self) -> DataType {
        self.origin.as_ref().map_or_else(|| self.kind.arrow(), |field| field.to_arrow())
    }

    pub fn leaning(&self) -> Option<&Leaning> {
        self.origin
            .as_ref()
            .filter(|_| self.kind == Kind::Text)
            .map(|field| &field.leaning)
            .filter(|leaning| **leaning != Leaning::None)
    }

    /// Whether equal values are kept alike.
    pub fn is_canonical(&self) -> bool {
        self.origin.as_ref().is_none_or(|field| field.form == Form::Native || field.is_canonical)
    }

    /// The field of a result that holds these values.
    pub fn field(&self, name: &str) -> Field {
        match &self.origin {
            Some(field) => Field { name: name.into(), aliases: Vec::new(), ..Field::clone(field) },
            None => Field::new(name, self.kind.to_type().or_null()),
        }
    }

    /// Fails on a value that does not fit.
    pub fn cast(self, to: Kind) -> Result<Self> {
        self.convert(to, true)
    }

    /// Gives null for a value that does not fit.
    pub fn try_cast(self, to: Kind) -> Result<Self> {
        self.convert(to, false)
    }

    fn convert(self, to: Kind, is_strict: bool) -> Result<Self> {
        let from = self.kind;
        let is_numeric = |kind: Kind| kind.is_number() || kind == Kind::Bool;
        let is_possible = from.is_text()
            || is_numeric(from) && is_numeric(to)
            || from.is_moment() && (to.is_moment() || to == Kind::Time);
        let expr = match to {
            _ if from == Kind::Null => null_of(&to.arrow()),
            Kind::Text => self.text(),
            _ if from == to && self.form() == Form::Native && self.storage() == to.arrow() => self.expr,
            _ if from == to || is_possible && to != Kind::Interval => {
                let first = match self.leaning() {
                    Some(Leaning::UnsureTimes(cause)) if to.is_moment() => return Err(self.unsure(cause)),
                    Some(Leaning::UnsureNumbers(cause)) if to.is_number() => return Err(self.unsure(cause)),
                    Some(Leaning::Times { first, .. }) => *first,
                    _ => First::Unknown,
                };
                let column = self.origin.as_ref().map(|field| field.name.to_string()).filter(|name| !name.is_empty());
                let form = match self.leaning() {
                    Some(Leaning::Numbers { style, .. }) if to.is_number() => Form::Number(*style),
                    _ => self.form(),
                };
                Cast { form, from, to, first, is_strict, column }.of(self.expr)
            }
            _ => return Err(Mistake::new(format!("{} cannot be used as {}", self.describe(), to.noun()))),
        };
        Ok(Self::new(expr, to))
    }

    fn unsure(&self, cause: &str) -> Mistake {
        Mistake::new(format!("a value in the column {} {cause}", self.field_name()))
    }

    /// The kind of the values, or of most of them if they are text.
    fn likely_kind(&self) -> Kind {
        match self.leaning() {
            Some(Leaning::Numbers { kind, .. } | Leaning::Times { kind, .. }) => Kind::of(kind),
            Some(Leaning::UnsureNumbers(_)) => Kind::QUOTIENT,
            Some(Leaning::UnsureTimes(_)) => Kind::Local,
            _ => self.reads_as.unwrap_or(self.kind),
        }
    }

    pub fn describe(&self) -> String {
        match self.origin.as_ref().filter(|field| !field.name.is_empty()) {
            Some(field) => format!("the column {}, which is {},", field.name, self.kind.noun()),
            None => self.kind.noun().into(),
        }
    }

    /// The values as they are spelled.
    pub fn text(self) -> Expr {
        match (self.kind, self.form()) {
            (Kind::Null, _) => null_of(&DataType::Utf8),
            (Kind::Interval, _) => crate::kernels::time::interval_text(self.expr),
            _ if self.has_open_scale() => convert::to_shortest_text(self.expr),
            (_, Form::Json | Form::Packed) => convert::to_text(self.expr.clone(), self.form()),
            _ if self.storage() == DataType::Utf8 => self.expr,
            (_, form) => convert::to_text(self.expr, form),
        }
    }

    fn has_open_scale(&self) -> bool {
        self.origin.is_none() && self.kind.scale() >= Kind::QUOTIENT.scale()
    }

    /// In the Arrow type of the number that it is or spells.
    pub fn number(self) -> Result<Self> {
        let kind = match self.likely_kind() {
            kind if kind.is_number() => kind,
            Kind::Null | Kind::Bool => Kind::Int,
            _ => Kind::QUOTIENT,
        };
        self.cast(kind)
    }

    /// Numbers as their spelling, which can stand beside those that came as text.
    fn spelled_number(self) -> Self {
        let field = Field { form: Form::Number(NumberStyle::Plain), ..self.field("") };
        Self::of_field(self.text(), field)
    }

    /// In a form that a writer takes.
    pub fn for_output(self) -> Self {
        match self.kind {
            Kind::Interval => Self::new(self.text(), Kind::Text),
            _ if self.has_open_scale() => self.spelled_number(),
            _ => self,
        }
    }

    /// For an operand that the plan holds more than once. Each level of nesting then doubles the plan.
    pub fn repeatable(self) -> Result<Self> {
        const MAX_PARTS: usize = 5_000;
        let mut parts = 0;
        self.expr.apply(|_| {
            parts += 1;
            Ok(TreeNodeRecursion::Continue)
        })?;
        if parts > MAX_PARTS {
            return Err(Mistake::new("the expression is too large; compute a part of it in a subquery"));
        }
        Ok(self)
    }
}

fn null_of(data_type: &DataType) -> Expr {
    lit(ScalarValue::try_new_null(data_type).unwrap_or(ScalarValue::Null))
}

pub fn contains(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    expr.exists(|part| Ok(test(part))).unwrap_or(false)
}
