//! Joins.

use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlanBuilder, Operator, lit};
use datafusion::sql::sqlparser::ast::{self, Ident, JoinConstraint, JoinOperator, Spanned, TableFactor};

use super::Context;
use super::names::{Scope, find, same_name};
use super::relation::{Named, Relation};
use crate::mistake::{Mistake, Result};
use crate::typing::{choice, compare};

/// Planning recurses once for each table.
const MAX_TABLES: usize = 64;

pub fn kind_of(join: &ast::Join) -> Result<(JoinType, &JoinConstraint)> {
    use JoinOperator::*;
    match &join.join_operator {
        Join(constraint) | Inner(constraint) | CrossJoin(constraint) => Ok((JoinType::Inner, constraint)),
        Left(constraint) | LeftOuter(constraint) => Ok((JoinType::Left, constraint)),
        Right(constraint) | RightOuter(constraint) => Ok((JoinType::Right, constraint)),
        FullOuter(constraint) => Ok((JoinType::Full, constraint)),
        _ => Err(Mistake::unsupported("this kind of join").at(join.relation.span().start)),
    }
}

impl Context<'_> {
    pub(super) fn join(
        self,
        left: Relation,
        right: &TableFactor,
        kind: JoinType,
        constraint: &JoinConstraint,
    ) -> Result<Relation> {
        if left.order.len() >= MAX_TABLES {
            return Err(Mistake::new(format!("the query joins more than {MAX_TABLES} tables")));
        }
        if let Some((list, alias)) = super::from::as_unnest(right) {
            let is_plain = match constraint {
                JoinConstraint::On(ast::Expr::Value(value)) => value.value == ast::Value::Boolean(true),
                constraint => *constraint == JoinConstraint::None,
            };
            return match kind {
                JoinType::Inner | JoinType::Left if is_plain => self.unnest(left, list, alias, kind == JoinType::Left),
                _ => Err(Mistake::new("UNNEST stands after a comma, or in LEFT JOIN UNNEST(list) AS item ON TRUE")
                    .at(right.span().start)),
            };
        }
        let right = self.table(right)?;
        let split = left.columns.len();
        let mut joined = Relation {
            plan: LogicalPlanBuilder::from(left.plan.clone()).cross_join(right.plan.clone())?.build()?,
            columns: [left.columns, right.columns].concat(),
            order: [left.order, right.order].concat(),
            is_sorted: false,
        };
        let condition = match constraint {
            JoinConstraint::None if kind == JoinType::Inner => return Ok(joined),
            JoinConstraint::None => lit(true),
            JoinConstraint::On(condition) => Scope::new(self, &joined).condition(condition)?,
            JoinConstraint::Using(names) => {
                let names: Vec<_> = names.iter().filter_map(|name| name.0.last()?.as_ident().cloned()).collect();
                self.using(&mut joined, split, &names)?
            }
            JoinConstraint::Natural => {
                let (left, right) = joined.columns.split_at(split);
                let is_shared = |column: &&Named| right.iter().any(|other| same_name(&other.name, &column.name));
                let shared = left.iter().filter(|column| !column.is_hidden).filter(is_shared);
                let names: Vec<_> = shared.map(|column| Ident::new(&column.name)).collect();
                self.using(&mut joined, split, &names)?
            }
        };
        joined.plan = LogicalPlanBuilder::from(left.plan).join_on(right.plan, kind, [condition])?.build()?;
        Ok(joined)
    }

    /// Puts one column for each name in place of the two, and gives the condition of the join.
    fn using(self, joined: &mut Relation, split: usize, names: &[Ident]) -> Result<Expr> {
        let mut conditions = Vec::new();
        let mut merged = Vec::new();
        for name in names {
            let side = |columns: &[Named]| {
                let found = find(columns.iter().filter(|column| !column.is_hidden), &name.value)?;
                let scope = Scope { columns, ..Scope::new(self, joined) };
                found.cloned().ok_or_else(|| scope.no_such_column(std::slice::from_ref(name)))
            };
            let left = side(&joined.columns[..split])?;
            let right = side(&joined.columns[split..])?;
            conditions.push(compare::compare(left.value.clone(), Operator::Eq, right.value.clone())?);
            for column in &mut joined.columns {
                column.is_hidden |= column.name == left.name || column.name == right.name;
            }
            merged.push(Named::new(left.name, choice::coalesce(vec![left.value, right.value])?));
        }
        joined.columns.splice(..0, merged);
        Ok(conjunction(conditions).unwrap_or(lit(true)))
    }
}
