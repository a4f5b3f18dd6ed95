//! A whole query: its WITH, its body, its ORDER BY and its LIMIT.

use datafusion::logical_expr::SortExpr;
use datafusion::sql::sqlparser::ast::{self, LimitClause, OrderByKind, OrderBySort, SetExpr};

use super::names::{Scope, find};
use super::relation::{Named, Relation};
use super::{Context, Ctes};
use crate::mistake::{Mistake, Result};
use crate::typing::{Typed, compare};

impl Context<'_> {
    pub fn query(self, query: &ast::Query) -> Result<Relation> {
        let relation = self.without_limit(query)?;
        match self.limit(query)? {
            (0, None) => Ok(relation),
            (skip, fetch) => relation.sort()?.then(|plan| plan.limit(skip, fetch)),
        }
    }

    pub(super) fn without_limit(self, query: &ast::Query) -> Result<Relation> {
        if query.with.as_ref().is_some_and(|with| with.recursive) {
            return Err(Mistake::new("a query cannot recurse"));
        }
        let ctes = Ctes { list: query.with.as_ref().map_or(&[], |with| &with.cte_tables), context: self };
        let context = Context { ctes: Some(&ctes), ..self };
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            None => &[][..],
            Some(OrderByKind::Expressions(keys)) => keys,
            Some(OrderByKind::All(_)) => return Err(Mistake::unsupported("ORDER BY ALL")),
        };
        self.binder.nested(|| context.body(&query.body, order))
    }

    pub(super) fn body(self, body: &SetExpr, order: &[ast::OrderByExpr]) -> Result<Relation> {
        let mut relation = match body {
            SetExpr::Select(select) => return self.select(select, order),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::SetOperation { .. } => self.set_operation(body)?,
            _ => return Err(Mistake::new("a query can only select")),
        };
        let keys = Scope::new(self, &relation).order_by(order, &relation.columns)?;
        relation.order_by(keys);
        relation.compute(self.binder)
    }

    /// How many rows to skip, and how many to give.
    pub(super) fn limit(self, query: &ast::Query) -> Result<(usize, Option<usize>)> {
        let (offset, limit) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(offset), Some(limit)),
            Some(LimitClause::LimitOffset { limit, offset, .. }) => {
                (offset.as_ref().map(|offset| &offset.value), limit.as_ref())
            }
        };
        let unit = Relation::unit()?;
        let count = |count: &ast::Expr| {
            let count = self.binder.whole_number(&Scope::new(self, &unit).expr(count)?, "a number of rows")?;
            usize::try_from(count).map_err(|_| Mistake::new("a number of rows cannot be negative"))
        };
        let fetch = match &query.fetch {
            None => limit.map(count).transpose()?,
            Some(fetch) if fetch.percent || fetch.with_ties => return Err(Mistake::unsupported("this kind of FETCH")),
            Some(fetch) => Some(fetch.quantity.as_ref().map_or(Ok(1), count)?),
        };
        Ok((offset.map_or(Ok(0), count)?, fetch))
    }
}

impl Scope<'_> {
    /// A bare name or number is first looked for among `items`.
    pub(super) fn order_by(&self, keys: &[ast::OrderByExpr], items: &[Named]) -> Result<Vec<SortExpr>> {
        let mut order = Vec::new();
        for key in keys {
            let item = match &key.expr {
                ast::Expr::Identifier(name) => find(items.iter(), &name.value)?.map(|item| item.value.clone()),
                other => self.item_at(other, items)?,
            };
            let value = item.map_or_else(|| self.expr(&key.expr), Ok)?;
            let ascending = key.options.sort != Some(OrderBySort::Desc);
            order.push(compare::sort_key(value)?.sort(ascending, key.options.nulls_first.unwrap_or(ascending)));
        }
        Ok(order)
    }

    /// The item that a number in ORDER BY or GROUP BY stands for.
    pub(super) fn item_at(&self, expr: &ast::Expr, items: &[Named]) -> Result<Option<Typed>> {
        let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), span }) = expr else {
            return Ok(None);
        };
        match digits.parse::<usize>().ok().and_then(|place| items.get(place.checked_sub(1)?)) {
            Some(item) => Ok(Some(item.value.clone())),
            None if self.context.binder.has_open_source() => Ok(Some(Typed::null())),
            None => Err(Mistake::new(format!("the select list has no item {digits}")).at(span.start)),
        }
    }
}
