//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::functions_aggregate::expr_fn::{count, first_value};
use datafusion::logical_expr::expr_fn::{exists, in_subquery, scalar_subquery};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, ident, lit};
use datafusion::sql::sqlparser::ast;

use super::Context;
use super::group::single_key;
use super::names::Scope;
use super::relation::Relation;
use crate::kernels::keys;
use crate::mistake::{Mistake, Result};
use crate::typing::{Typed, compare};

impl Scope<'_> {
    fn inside(&self) -> Context<'_> {
        Context { outer: Some(self), ..self.context }
    }

    pub(super) fn exists(&self, query: &ast::Query) -> Result<Expr> {
        Ok(exists(self.giving(self.inside().query(query)?, lit(true))?))
    }

    pub(super) fn in_subquery(&self, value: Typed, query: &ast::Query) -> Result<Expr> {
        let relation = self.inside().query(query)?;
        let [value, item] = compare::pair(value, self.only_column(&relation)?, true)?;
        Ok(in_subquery(value, self.giving(relation, item)?))
    }

    /// DataFusion needs a subquery that refers to the outer row to end in an aggregate, and to have no LIMIT.
    pub(super) fn scalar_subquery(&self, query: &ast::Query) -> Result<Typed> {
        let binder = self.context.binder;
        let takes_first = self.inside().limit(query)? == (0, Some(1));
        let mut relation =
            if takes_first { self.inside().without_limit(query)? } else { self.inside().query(query)? };
        let value = self.only_column(&relation)?;
        let mut result = value.expr.clone();
        if !relation.order.is_empty() {
            let first = binder.fresh_name();
            let rows = binder.fresh_name();
            result =
                if takes_first { ident(&first) } else { keys::only_row(ident(&first), ident(&rows), value.storage()) };
            let order = vec![single_key(&relation.order).sort(true, false)];
            let aggregates = vec![(first, first_value(value.expr.clone(), order)), (rows, count(lit(1_i64)))];
            relation = binder.group(relation, Vec::new(), aggregates)?.relation;
        }
        Ok(value.like(scalar_subquery(self.giving(relation, result)?)))
    }

    fn only_column(&self, relation: &Relation) -> Result<Typed> {
        match &relation.columns[..] {
            [only] => Ok(only.value.clone()),
            [] if self.context.binder.has_open_source() => Ok(Typed::null()),
            _ => Err(Mistake::new("this subquery must select one column")),
        }
    }

    fn giving(&self, relation: Relation, expr: Expr) -> Result<Arc<LogicalPlan>> {
        let column = expr.alias(self.context.binder.fresh_name());
        Ok(Arc::new(LogicalPlanBuilder::from(relation.plan).project([column])?.build()?))
    }
}
