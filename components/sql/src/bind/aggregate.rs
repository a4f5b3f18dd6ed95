//! Aggregates, of a group or of a window.

use std::sync::Arc;

use datafusion::functions_aggregate as builtin;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, SortExpr, ident, lit};
use leat_record::Form;

use super::call::{Call, exactly};
use super::names::Scope;
use super::window::Window;
use crate::kernels::arithmetic::Arithmetic;
use crate::kernels::keys;
use crate::mistake::{Mistake, Result};
use crate::typing::{Kind, Typed, arithmetic, choice, compare, logic, nested, time};

pub fn is_aggregate(name: &str) -> bool {
    matches!(
        name,
        "count" | "sum" | "avg" | "min" | "max" | "any_value" | "string_agg" | "array_agg" | "bool_and" | "bool_or"
    ) || statistic(name).is_some()
}

/// The aggregates that compute in floating point.
fn statistic(name: &str) -> Option<Arc<AggregateUDF>> {
    Some(match name {
        "median" => builtin::median::median_udaf(),
        "stddev" | "stddev_samp" => builtin::stddev::stddev_udaf(),
        "stddev_pop" => builtin::stddev::stddev_pop_udaf(),
        "variance" | "var_samp" => builtin::variance::var_samp_udaf(),
        "var_pop" => builtin::variance::var_pop_udaf(),
        _ => return None,
    })
}

/// Notes the calls of DataFusion's aggregates that one of ours is made of.
struct Aggregation<'a> {
    scope: &'a Scope<'a>,
    window: Option<&'a Window>,
    is_distinct: bool,
}

impl Scope<'_> {
    pub(super) fn aggregate(&self, call: &Call, window: Option<&Window>) -> Result<Typed> {
        let name = call.name.as_str();
        // A window runs after the groups are made, so its arguments may be aggregates.
        let inner = Scope { calls: self.calls.filter(|_| window.is_some()), ..*self };
        let mut arguments = inner.exprs(call.arguments.iter().copied())?;
        if name == "count" && arguments.is_empty() {
            arguments.push(Typed::new(lit(1_i64), Kind::Int));
        }
        if matches!(name, "min" | "max") && arguments.len() > 1 {
            return Err(Mistake::new(format!(
                "{name}() of several values is SQLite's; write least(a, b) or greatest(a, b)"
            )));
        }
        let separator = if name == "string_agg" && arguments.len() == 2 { arguments.pop() } else { None };
        let [mut value] = exactly(name, arguments)?;
        // The filter comes before any cast, so that it can leave out what is no number.
        let filter = call.function.filter.as_ref().map(|filter| inner.condition(filter)).transpose()?;
        if let Some(filter) = &filter {
            value = choice::case(vec![filter.clone()], vec![value, Typed::null()])?;
        }
        let order = inner.order_by(call.order, &[])?;
        let aggregation = Aggregation { scope: self, window, is_distinct: call.is_distinct };
        match name {
            "sum" | "avg" | "min" | "max" | "any_value" if value.kind == Kind::Null => {
                // The query must still be one of groups.
                aggregation.count(value.expr).map(|_| Typed::null())
            }
            "count" if call.is_distinct => aggregation.count(nested::group_key(value)?),
            "count" => aggregation.count(value.expr),
            "sum" | "avg" if value.kind == Kind::Interval => {
                time::interval(aggregation.total(name, time::length(value))?)
            }
            "sum" | "avg" => aggregation.total(name, value.number()?),
            "min" => aggregation.extreme(builtin::min_max::min_udaf(), value),
            "any_value" if window.is_none() => {
                let order = vec![super::group::single_key(self.order).sort(true, false)];
                let function = builtin::first_last::first_value_udaf();
                let first = AggregateFunction::new_udf(
                    function,
                    vec![value.expr.clone()],
                    false,
                    filter.map(Box::new),
                    order,
                    None,
                );
                Ok(value.like(aggregation.note(first)?))
            }
            "max" | "any_value" => aggregation.extreme(builtin::min_max::max_udaf(), value),
            "bool_and" => aggregation.plain(builtin::min_max::min_udaf(), logic::condition(value)?, Kind::Bool),
            "bool_or" => aggregation.plain(builtin::min_max::max_udaf(), logic::condition(value)?, Kind::Bool),
            "string_agg" => {
                let separator = separator.ok_or_else(|| Mistake::new("string_agg() takes a value and a separator"))?;
                let list = aggregation.list(value.cast(Kind::Text)?, order, None)?;
                Ok(Typed::new(
                    keys::joined(list, self.context.binder.constant(&separator, "the separator")?, call.is_distinct),
                    Kind::Text,
                ))
            }
            "array_agg" => {
                let item = value.for_output();
                Ok(nested::gathered(aggregation.list(item.clone(), order, filter)?, &item, call.is_distinct))
            }
            _ => {
                let function =
                    statistic(name).ok_or_else(|| Mistake::new(crate::syntax::hints::unknown_function(name)))?;
                aggregation.plain(function, value.cast(Kind::Float)?.expr, Kind::Float)
            }
        }
    }
}

impl Aggregation<'_> {
    fn note(&self, call: AggregateFunction) -> Result<Expr> {
        if let Some(window) = self.window {
            return self.scope.note_aggregate_over(call, window);
        }
        let calls = self.scope.calls.ok_or_else(|| Mistake::new("an aggregate is not allowed here"))?;
        let aggregates = &mut calls.borrow_mut().aggregates;
        let call = Expr::AggregateFunction(call);
        if let Some((name, _)) = aggregates.iter().find(|(_, earlier)| *earlier == call) {
            return Ok(ident(name));
        }
        let name = self.scope.context.binder.fresh_name();
        aggregates.push((name.clone(), call));
        Ok(ident(name))
    }

    fn plain(&self, function: Arc<AggregateUDF>, argument: Expr, kind: Kind) -> Result<Typed> {
        let call = AggregateFunction::new_udf(function, vec![argument], self.is_distinct, None, Vec::new(), None);
        Ok(Typed::new(self.note(call)?, kind))
    }

    fn count(&self, value: Expr) -> Result<Typed> {
        self.plain(builtin::count::count_udaf(), value, Kind::Int)
    }

    /// SUM or AVG. DataFusion's sum wraps round, so it is taken in a type with room to spare.
    fn total(&self, name: &str, value: Typed) -> Result<Typed> {
        let (wide, result) = value.kind.for_sum();
        let addend = value.cast(wide)?.expr;
        let sum = self.plain(builtin::sum::sum_udaf(), addend.clone(), wide)?;
        if name == "sum" { sum.cast(result) } else { arithmetic::apply(sum, Arithmetic::Divide, self.count(addend)?) }
    }

    /// The least or the greatest, as it was spelled.
    fn extreme(&self, function: Arc<AggregateUDF>, value: Typed) -> Result<Typed> {
        let is_plain = value.form() != Form::Native && value.is_canonical() && value.kind.is_number();
        let value = if is_plain { value.number()? } else { value };
        let key = compare::rank(value.clone())?;
        if key == value.expr {
            return Ok(value.like(self.plain(function, key, value.kind)?.expr));
        }
        let storage = value.storage();
        let extreme = self.plain(function, keys::attach(key, value.expr.clone()), Kind::Bytes)?;
        Ok(value.like(keys::detach(extreme.expr, storage)))
    }

    /// The values in order, as an Arrow list.
    fn list(&self, value: Typed, mut order: Vec<SortExpr>, filter: Option<Expr>) -> Result<Expr> {
        if self.window.is_none() {
            order.extend_from_slice(self.scope.order);
        }
        let function = builtin::array_agg::array_agg_udaf();
        self.note(AggregateFunction::new_udf(function, vec![value.expr], false, filter.map(Box::new), order, None))
    }
}
