//! GROUP BY and DISTINCT. Rows group by value, and a group has the spelling and the place of its first row.

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchemaRef, plan_err};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::expr_fn::{first_value, min};
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, SortExpr, ident, lit};
use indexmap::IndexSet;

use super::Binder;
use super::relation::{Named, Projection, Relation};
use crate::kernels::keys;
use crate::mistake::Result;
use crate::typing::{Typed, nested};

pub struct Groups {
    pub relation: Relation,
    /// Expressions over the rows, each with the column that has it for a group.
    carried: Vec<(Expr, Expr)>,
    input: DFSchemaRef,
    input_columns: Vec<Named>,
}

impl Groups {
    /// Turns an expression over the rows into one over the groups.
    pub fn rewrite(&self, expr: &mut Expr) -> Result<()> {
        let replace = |part: Expr| {
            if let Some((_, column)) = self.carried.iter().find(|(key, _)| *key == part) {
                return Ok(Transformed::new(column.clone(), true, TreeNodeRecursion::Jump));
            }
            if matches!(&part, Expr::Column(column) if self.input.has_column(column)) {
                let column = self.input_columns.iter().find(|column| column.value.expr == part);
                let name = column.map_or("a column", |column| &column.name);
                return plan_err!(
                    "{name} must be in GROUP BY, or in an aggregate such as MIN({name}) or any_value({name})"
                );
            }
            Ok(Transformed::no(part))
        };
        *expr = std::mem::take(expr).transform_down(replace)?.data;
        Ok(())
    }
}

impl Binder<'_> {
    pub(super) fn group(
        &self,
        relation: Relation,
        keys: Vec<Typed>,
        aggregates: Vec<(String, Expr)>,
    ) -> Result<Groups> {
        // A literal needs no column, and must stay one where a function asks for it.
        let carried = keys.iter().map(|key| key.expr.clone()).filter(|key| !matches!(key, Expr::Literal(..))).collect();
        self.group_carrying(relation, keys, carried, aggregates)
    }

    pub(super) fn distinct(&self, relation: Relation) -> Result<Relation> {
        let relation = relation.compute(self)?;
        let keys = relation.columns.iter().map(|column| column.value.clone()).collect();
        self.first_of_each(relation, keys, Vec::new())
    }

    /// Keeps the first row for each value of `keys`.
    pub(super) fn first_of_each(
        &self,
        relation: Relation,
        keys: Vec<Typed>,
        aggregates: Vec<(String, Expr)>,
    ) -> Result<Relation> {
        let mut columns = relation.columns.clone();
        let carried = columns.iter_mut().flat_map(Named::exprs).map(|expr| expr.clone()).collect();
        let keys = if keys.is_empty() { vec![Typed::null()] } else { keys };
        let groups = self.group_carrying(relation, keys, carried, aggregates)?;
        for expr in columns.iter_mut().flat_map(Named::exprs) {
            groups.rewrite(expr)?;
        }
        Ok(Relation { columns, ..groups.relation })
    }

    fn group_carrying(
        &self,
        relation: Relation,
        keys: Vec<Typed>,
        carried: IndexSet<Expr>,
        mut aggregates: Vec<(String, Expr)>,
    ) -> Result<Groups> {
        let mut projection = Projection::new(self);
        let mut key_columns = IndexSet::new();
        for key in keys {
            let mut key = nested::group_key(key)?;
            projection.add(&mut key);
            key_columns.insert(key);
        }
        let mut order = Vec::new();
        let mut place = single_key(&relation.order);
        if !key_columns.is_empty() {
            projection.add(&mut place);
            let name = self.fresh_name();
            order.push(ident(&name).sort(true, false));
            aggregates.push((name, min(place.clone())));
        }
        let mut columns = Vec::new();
        for expr in carried {
            let mut column = expr.clone();
            projection.add(&mut column);
            // It keeps the name of the row's column, by which a subquery refers to it.
            if !key_columns.contains(&column) {
                let first = first_value(column.clone(), vec![place.clone().sort(true, false)]);
                aggregates.push((column.qualified_name().1, first));
            }
            columns.push((expr, column));
        }
        if aggregates.is_empty() {
            aggregates.push((self.fresh_name(), count_udaf().call(vec![lit(1_i64)])));
        }
        for (_, aggregate) in &mut aggregates {
            if let Expr::AggregateFunction(call) = aggregate {
                let sort_keys = call.params.order_by.iter_mut().map(|key| &mut key.expr);
                let inputs = call.params.args.iter_mut().chain(sort_keys).chain(call.params.filter.as_deref_mut());
                for input in inputs
                    .filter(|input| !matches!(input, Expr::Literal(..)) && !projection.has(input))
                    .collect::<Vec<_>>()
                {
                    projection.add(input);
                }
            }
        }
        let input = relation.plan.schema().clone();
        let aggregates = aggregates.into_iter().map(|(name, aggregate)| aggregate.alias(name));
        let plan =
            LogicalPlanBuilder::from(projection.build(relation.plan)?).aggregate(key_columns, aggregates)?.build()?;
        let is_sorted = order.is_empty();
        let groups = Relation { plan, columns: Vec::new(), order, is_sorted };
        Ok(Groups { relation: groups, carried: columns, input, input_columns: relation.columns })
    }
}

/// One value that rises as the rows do in `order`.
pub fn single_key(order: &[SortExpr]) -> Expr {
    match order {
        [] => lit(0_u64),
        [only] if only.asc && !only.nulls_first => only.expr.clone(),
        _ => keys::combined(order),
    }
}
