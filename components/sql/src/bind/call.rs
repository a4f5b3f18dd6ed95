//! Calls of functions.

use datafusion::logical_expr::ident;
use datafusion::sql::sqlparser::ast::{
    self, CeilFloorKind, DateTimeField, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    TrimWhereField,
};

use super::literal::{now, number};
use super::names::Scope;
use crate::kernels::arithmetic::{Arithmetic, Rounding};
use crate::kernels::text;
use crate::mistake::{Mistake, Result};
use crate::syntax::hints;
use crate::typing::{Kind, Typed, arithmetic, choice, library, nested, time};

/// A call as it was written.
pub struct Call<'a> {
    pub name: String,
    /// Empty for `COUNT(*)`.
    pub arguments: Vec<&'a ast::Expr>,
    pub is_distinct: bool,
    pub order: &'a [ast::OrderByExpr],
    pub function: &'a ast::Function,
}

impl<'a> Call<'a> {
    fn of(function: &'a ast::Function) -> Result<Self> {
        let name = function.name.to_string().to_lowercase();
        let mut call =
            Self { name, arguments: Vec::new(), is_distinct: false, order: &function.within_group, function };
        let FunctionArguments::List(list) = &function.args else { return Ok(call) };
        call.is_distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        for argument in &list.args {
            match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) => call.arguments.push(argument),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if call.name == "count" => {}
                _ => return Err(Mistake::unsupported(format!("the argument {argument}"))),
            }
        }
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(order) => call.order = order,
                _ => return Err(Mistake::unsupported(clause)),
            }
        }
        Ok(call)
    }
}

/// Exactly `N` arguments.
pub fn exactly<const N: usize>(name: &str, arguments: Vec<Typed>) -> Result<[Typed; N]> {
    arguments.try_into().map_err(|_| library::wrong_count(name, N, N))
}

impl Scope<'_> {
    pub(super) fn call(&self, function: &ast::Function) -> Result<Typed> {
        let call = Call::of(function)?;
        if let Some(over) = &function.over {
            return self.window(&call, over);
        }
        if super::aggregate::is_aggregate(&call.name) {
            return self.aggregate(&call, None);
        }
        if super::window::is_window_function(&call.name) {
            return Err(Mistake::new(format!("{}() needs OVER", call.name)));
        }
        let value = self.function(&call.name, self.exprs(call.arguments.iter().copied())?)?;
        if call.is_distinct || !call.order.is_empty() || function.filter.is_some() {
            return Err(Mistake::new(format!("{}() is not an aggregate", call.name)));
        }
        Ok(value)
    }

    /// The functions that have a syntax of their own.
    pub(super) fn keyword_call(&self, expr: &ast::Expr) -> Result<Typed> {
        use ast::Expr::*;
        match expr {
            Extract { field, expr, .. } => time::part(&field.to_string(), self.expr(expr)?),
            Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.function("ceil", vec![self.expr(expr)?])
            }
            Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.function("floor", vec![self.expr(expr)?])
            }
            Position { expr, r#in } => self.function("strpos", vec![self.expr(r#in)?, self.expr(expr)?]),
            Substring { expr, substring_from, substring_for, .. } => {
                let from = substring_from.as_ref().map_or_else(|| number("1"), |from| self.expr(from))?;
                self.function("substr", [vec![self.expr(expr)?, from], self.exprs(substring_for.as_deref())?].concat())
            }
            Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "btrim",
                };
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.function(name, self.exprs([&**expr].into_iter().chain(characters))?)
            }
            _ => Err(Mistake::new("to round a time, write date_trunc('month', x)")),
        }
    }

    fn function(&self, name: &str, mut arguments: Vec<Typed>) -> Result<Typed> {
        let binder = self.context.binder;
        match name {
            "coalesce" | "ifnull" | "greatest" | "least" if arguments.is_empty() => {
                Err(library::wrong_count(name, 1, usize::MAX))
            }
            "coalesce" | "ifnull" => choice::coalesce(arguments),
            "greatest" | "least" => choice::extreme(arguments, name == "greatest"),
            "nullif" => exactly(name, arguments).and_then(|[value, other]| choice::null_if(value, other)),

            "mod" => exactly(name, arguments).and_then(|[a, b]| arithmetic::apply(a, Arithmetic::Remainder, b)),
            "div" => exactly(name, arguments).and_then(|[a, b]| arithmetic::apply(a, Arithmetic::WholeDivide, b)),
            "abs" => exactly(name, arguments).and_then(|[value]| arithmetic::abs(value)),
            "sign" => {
                exactly(name, arguments).and_then(|[value]| library::call("signum", vec![value])?.cast(Kind::Int))
            }
            "floor" => exactly(name, arguments).and_then(|[value]| arithmetic::round(value, 0, Rounding::Floor)),
            "ceil" | "ceiling" => {
                exactly(name, arguments).and_then(|[value]| arithmetic::round(value, 0, Rounding::Ceiling))
            }
            "round" | "trunc" => {
                let places = if arguments.len() == 2 { arguments.pop() } else { None };
                let places = places.map_or(Ok(0), |places| binder.whole_number(&places, "the number of places"))?;
                let [value] = arguments.try_into().map_err(|_| library::wrong_count(name, 1, 2))?;
                arithmetic::round(value, places, if name == "round" { Rounding::Nearest } else { Rounding::TowardZero })
            }

            "now" | "current_timestamp" => exactly(name, arguments).and_then(|[]| now()),
            "current_date" => now()?.cast(Kind::Date),
            "current_time" => now()?.cast(Kind::Time),
            "date_part" | "date_trunc" => {
                let [unit, value] = exactly(name, arguments)?;
                let unit = binder.constant(&unit, "the unit")?;
                if name == "date_part" { time::part(&unit, value) } else { time::truncate(&unit, value) }
            }
            "to_char" => exactly(name, arguments).and_then(|[value, format]| time::format(value, format)),
            "to_date" => exactly(name, arguments).and_then(|[text, format]| time::parse(text, format, Kind::Date)),
            "to_timestamp" if arguments.len() == 1 => time::from_seconds(arguments.remove(0)),
            "to_timestamp" => {
                let [text, format] = arguments.try_into().map_err(|_| library::wrong_count(name, 1, 2))?;
                let pattern = binder.constant(&format, "the format")?;
                let has_offset = pattern.contains("%z") || pattern.contains("%:z");
                time::parse(text, format, if has_offset { Kind::Instant } else { Kind::Local })
            }

            "rpath" | "rpath_record" | "rpath_string" | "rpath_int" | "rpath_float" | "rpath_date" => {
                let [value, path] = exactly(name, arguments)?;
                let selected = nested::path(value, path)?;
                match name {
                    "rpath_string" => selected.cast(Kind::Text),
                    "rpath_int" => selected.cast(Kind::Int),
                    "rpath_float" => selected.cast(Kind::Float),
                    "rpath_date" => selected.cast(Kind::Instant),
                    _ => Ok(selected),
                }
            }
            "cardinality" => exactly(name, arguments).and_then(|[list]| nested::length(list)),
            "named_struct" => self.record(arguments),
            "unnest" => exactly(name, arguments).and_then(|[list]| self.unnest(list)),
            "to_hex" => exactly(name, arguments)
                .and_then(|[value]| Ok(Typed::new(text::to_hex(value.cast(Kind::Bytes)?.expr), Kind::Text))),
            "from_hex" => exactly(name, arguments).map(|[value]| Typed::new(text::from_hex(value.text()), Kind::Bytes)),
            _ if library::has(name) => library::call(name, arguments),
            _ => Err(Mistake::new(hints::unknown_function(name))),
        }
    }

    fn record(&self, arguments: Vec<Typed>) -> Result<Typed> {
        let mut fields = Vec::new();
        for pair in arguments.chunks(2) {
            let [name, value] = pair else {
                return Err(Mistake::new("named_struct() takes pairs of a name and a value"));
            };
            fields.push((self.context.binder.constant(name, "the name of a field")?, value.clone()));
        }
        nested::record(fields)
    }

    fn unnest(&self, list: Typed) -> Result<Typed> {
        let calls = self.calls.ok_or_else(|| Mistake::new("UNNEST belongs in FROM or in the select list"))?;
        let name = self.context.binder.fresh_name();
        let (lists, item) = nested::items(list, ident(&name))?;
        let mut calls = calls.borrow_mut();
        match calls.lists.first() {
            Some((earlier, same)) if *same == lists => return Ok(item.like(ident(earlier))),
            Some(_) => return Err(Mistake::new("a select list can UNNEST one list; put the others in FROM")),
            None => calls.lists.push((name, lists)),
        }
        Ok(item)
    }
}
