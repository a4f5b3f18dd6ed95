//! UNION, INTERSECT, EXCEPT and VALUES.

use std::sync::Arc;

use datafusion::functions_aggregate::expr_fn::{max, min};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, Union, ident, lit};
use datafusion::sql::sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::names::Scope;
use super::relation::{Named, Place, Relation};
use super::{Binder, Context};
use crate::kernels::keys;
use crate::mistake::{Mistake, Result};
use crate::typing::{Typed, choice};

impl Context<'_> {
    pub(super) fn set_operation(self, body: &SetExpr) -> Result<Relation> {
        let SetExpr::SetOperation { left, op, set_quantifier, right } = body else { return self.body(body, &[]) };
        let sides = vec![self.binder.nested(|| self.set_operation(left))?, self.set_operation(right)?];
        let side = self.binder.fresh_name();
        let all = self.binder.union_all(sides, &side)?;
        let is_distinct = matches!(set_quantifier, SetQuantifier::None | SetQuantifier::Distinct);
        match op {
            SetOperator::Union if *set_quantifier == SetQuantifier::All => Ok(all),
            _ if !is_distinct => Err(Mistake::unsupported(format!("{op} {set_quantifier}"))),
            SetOperator::Union => self.binder.distinct(all),
            _ => {
                let first = self.binder.fresh_name();
                let last = self.binder.fresh_name();
                let is_in_both = ident(&first).not_eq(ident(&last));
                let is_only_left = ident(&last).eq(lit(0_u32));
                let keys = all.columns.iter().map(|column| column.value.clone()).collect();
                let aggregates = vec![(first, min(ident(&side))), (last, max(ident(&side)))];
                let distinct = self.binder.first_of_each(all, keys, aggregates)?;
                distinct.then(|plan| plan.filter(if *op == SetOperator::Intersect { is_in_both } else { is_only_left }))
            }
        }
    }

    pub(super) fn values(self, values: &ast::Values) -> Result<Relation> {
        let mut rows = Vec::new();
        for row in &values.rows {
            let mut relation = Relation::unit()?;
            for (place, expr) in (1..).zip(&row.content) {
                let value = Scope::new(self, &relation).expr(expr)?;
                relation.columns.push(Named::new(format!("column{place}"), value));
            }
            rows.push(relation);
        }
        self.binder.union_all(rows, &self.binder.fresh_name())
    }
}

impl Binder<'_> {
    /// The rows of each part in turn. The column `side` says which part a row is from.
    fn union_all(&self, mut parts: Vec<Relation>, side: &str) -> Result<Relation> {
        let width = parts.iter().map(|part| part.columns.len()).max().unwrap_or(0);
        for part in &mut parts {
            if part.columns.len() < width && !self.has_open_source() {
                return Err(Mistake::new(
                    "each part of a UNION, INTERSECT, EXCEPT or VALUES needs the same number of columns",
                ));
            }
            part.columns.resize(width, Named::new("", Typed::null()));
        }
        let order = self.fresh_name();
        let mut lists = Vec::new();
        for (index, part) in (0_u32..).zip(&parts) {
            let place = [vec![lit(index).sort(true, false)], part.order.clone()].concat();
            lists.push(vec![lit(index).alias(side), keys::combined(&place).alias(&order)]);
        }
        let shape = has_one_layout(&parts).then(|| self.fresh_name());
        let mut columns = Vec::new();
        for at in 0..width {
            let name = self.fresh_name();
            let values = choice::unify(parts.iter().map(|part| part.columns[at].value.clone()).collect())?;
            let first = &parts[0].columns[at];
            let place =
                first.place.as_ref().zip(shape.as_ref()).map(|(place, shape)| Place { shape: ident(shape), ..*place });
            columns.push(Named { place, ..Named::new(&first.name, values[0].like(ident(&name))) });
            for (list, value) in lists.iter_mut().zip(values) {
                list.push(value.expr.alias(&name));
            }
        }
        let mut plans = Vec::new();
        for (part, mut list) in parts.into_iter().zip(lists) {
            if let Some((place, shape)) =
                part.columns.iter().find_map(|column| column.place.as_ref()).zip(shape.as_ref())
            {
                list.push(place.shape.clone().alias(shape));
            }
            plans.push(Arc::new(LogicalPlanBuilder::from(part.plan).project(list)?.build()?));
        }
        let plan = match &plans[..] {
            [only] => LogicalPlan::clone(only),
            _ => LogicalPlan::Union(Union::try_new_with_loose_types(plans)?),
        };
        Ok(Relation { plan, columns, order: vec![ident(order).sort(true, false)], is_sorted: false })
    }
}

/// Whether every part has the same columns of one source in the same places, so that rows can keep their shapes.
fn has_one_layout(parts: &[Relation]) -> bool {
    let layout = |part: &Relation| -> Option<Vec<_>> {
        let mut shapes = part.columns.iter().filter_map(|column| Some(&column.place.as_ref()?.shape));
        let first = shapes.next()?;
        let indexes = part.columns.iter().map(|column| column.place.as_ref().map(|place| place.index));
        shapes.all(|shape| shape == first).then(|| indexes.collect())
    };
    parts.iter().all(|part| layout(part).is_some() && layout(part) == layout(&parts[0]))
}
