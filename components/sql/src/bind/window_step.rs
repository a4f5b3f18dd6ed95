//! Adds the results of window functions to a plan.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction};
use datafusion::logical_expr::{
    Expr, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, WindowFunctionDefinition, binary_expr, ident,
};
use indexmap::{IndexMap, IndexSet};

use super::Binder;
use super::relation::{Projection, Relation};
use super::window::is_whole_partition;
use crate::mistake::Result;

#[derive(PartialEq)]
pub struct WindowCall {
    pub function: WindowFunction,
    /// The order of the input is added to its ORDER BY.
    pub breaks_ties: bool,
}

impl WindowCall {
    /// The aggregate, if it is one of a whole partition in any order.
    fn as_total(&self) -> Option<Expr> {
        let WindowFunctionDefinition::AggregateUDF(function) = &self.function.fun else { return None };
        let params = &self.function.params;
        let total = AggregateFunction::new_udf(
            function.clone(),
            params.args.clone(),
            params.distinct,
            params.filter.clone(),
            Vec::new(),
            None,
        );
        (is_whole_partition(&params.window_frame) && !self.breaks_ties).then_some(Expr::AggregateFunction(total))
    }

    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        let params = &mut self.function.params;
        let order = params.order_by.iter_mut().map(|key| &mut key.expr);
        let arguments = params.args.iter_mut().filter(|argument| !matches!(argument, Expr::Literal(..)));
        arguments.chain(&mut params.partition_by).chain(order).chain(params.filter.as_deref_mut())
    }
}

impl Binder<'_> {
    pub(super) fn add_windows(&self, mut relation: Relation, calls: Vec<(String, WindowCall)>) -> Result<Relation> {
        if calls.is_empty() {
            return Ok(relation);
        }
        let mut projection = Projection::extending(self, &relation.plan);
        let mut by_partition: IndexMap<_, Vec<_>> = IndexMap::new();
        let mut by_sorting: IndexMap<_, Vec<_>> = IndexMap::new();
        for (name, mut call) in calls {
            for expr in call.exprs() {
                projection.add(expr);
            }
            if let Some(total) = call.as_total() {
                by_partition.entry(call.function.params.partition_by).or_default().push(total.alias(name));
                continue;
            }
            let params = &mut call.function.params;
            if call.breaks_ties {
                params.order_by.extend_from_slice(&relation.order);
            }
            let sorting = (params.partition_by.clone(), params.order_by.clone());
            by_sorting.entry(sorting).or_default().push(Expr::from(call.function).alias(name));
        }
        relation.plan = projection.build(relation.plan)?;
        relation.is_sorted = false;
        let rows = relation.plan.clone();
        for (keys, totals) in by_partition {
            relation.plan = self.with_totals(relation.plan, &rows, keys, totals)?;
        }
        for calls in by_sorting.into_values() {
            relation = relation.then(|plan| plan.window(calls))?;
        }
        Ok(relation)
    }

    /// Joins each row of `plan` to the totals of its partition of `rows`. That can spill, which a window cannot.
    fn with_totals(
        &self,
        plan: LogicalPlan,
        rows: &LogicalPlan,
        keys: Vec<Expr>,
        totals: Vec<Expr>,
    ) -> Result<LogicalPlan> {
        // The plan then holds `rows` twice, which counts towards its size.
        rows.apply(|step| {
            self.names.set(self.names.get() + step.schema().fields().len() + 1);
            Ok(TreeNodeRecursion::Continue)
        })?;
        self.check_size()?;
        let keys: IndexSet<_> = keys.into_iter().collect();
        let names: Vec<_> = keys.iter().map(|_| self.fresh_name()).collect();
        let renamed = keys.iter().zip(&names).map(|(key, name)| key.clone().alias(name));
        let columns: Vec<_> = renamed.chain(totals.iter().map(|total| ident(total.qualified_name().1))).collect();
        let matches = keys
            .iter()
            .zip(&names)
            .map(|(key, name)| binary_expr(ident(name), Operator::IsNotDistinctFrom, key.clone()));
        let totals = LogicalPlanBuilder::from(rows.clone()).aggregate(keys.clone(), totals)?.project(columns)?;
        Ok(totals.join_on(plan, JoinType::Inner, matches)?.build()?)
    }
}
