//! A plan, with what SQL knows of its columns and of the order of its rows.

use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, SortExpr, ident};
use indexmap::IndexMap;

use super::Binder;
use crate::mistake::Result;
use crate::typing::Typed;

pub struct Relation {
    pub plan: LogicalPlan,
    pub columns: Vec<Named>,
    /// The order that the rows should have, with no ties. They are sorted only where that shows.
    pub order: Vec<SortExpr>,
    /// Whether `plan` gives the rows in that order.
    pub is_sorted: bool,
}

#[derive(Clone)]
pub struct Named {
    pub table: Option<String>,
    pub name: String,
    pub value: Typed,
    pub place: Option<Place>,
    /// Reached only with its table's name, as each side's column of a USING is.
    pub is_hidden: bool,
}

/// Ties a column that came by `*` to its source, whose rows may each lack it or have it elsewhere.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub shape: Expr,
    pub index: usize,
}

impl Named {
    pub fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { table: None, name: name.into(), value, place: None, is_hidden: false }
    }

    /// The expressions that a plan must carry for this column.
    pub fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        [&mut self.value.expr].into_iter().chain(self.place.as_mut().map(|place| &mut place.shape))
    }
}

/// A projection that is being put together. It computes each expression once.
pub struct Projection<'a> {
    binder: &'a Binder<'a>,
    names: IndexMap<Expr, String>,
}

impl<'a> Projection<'a> {
    pub fn new(binder: &'a Binder<'a>) -> Self {
        Self { binder, names: IndexMap::new() }
    }

    /// Starts with all that `plan` has.
    pub fn extending(binder: &'a Binder<'a>, plan: &LogicalPlan) -> Self {
        let names = plan.schema().fields().iter().map(|field| (ident(field.name()), field.name().clone())).collect();
        Self { binder, names }
    }

    /// Replaces `expr` with the column that will hold it.
    pub fn add(&mut self, expr: &mut Expr) {
        let name = self.names.entry(std::mem::take(expr)).or_insert_with_key(|expr| match expr {
            Expr::Column(column) if column.relation.is_none() => column.name.clone(),
            _ => self.binder.fresh_name(),
        });
        *expr = ident(name.as_str());
    }

    /// Whether `expr` is a column that this gives.
    pub fn has(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Column(column) if self.names.values().any(|name| *name == column.name))
    }

    pub fn build(self, input: LogicalPlan) -> Result<LogicalPlan> {
        let named = |(expr, name): (Expr, String)| if expr == ident(&name) { expr } else { expr.alias(name) };
        Ok(LogicalPlanBuilder::from(input).project(self.names.into_iter().map(named))?.build()?)
    }
}

impl Relation {
    /// One row with no columns, which a SELECT with no FROM reads.
    pub fn unit() -> Result<Self> {
        let plan = LogicalPlanBuilder::empty(true).build()?;
        Ok(Self { plan, columns: Vec::new(), order: Vec::new(), is_sorted: true })
    }

    pub fn then(
        mut self,
        step: impl FnOnce(LogicalPlanBuilder) -> datafusion::error::Result<LogicalPlanBuilder>,
    ) -> Result<Self> {
        self.plan = step(self.plan.into())?.build()?;
        Ok(self)
    }

    /// Computes the columns and the keys of the order, so that each is a column of the plan.
    pub fn compute(mut self, binder: &Binder) -> Result<Self> {
        let mut projection = Projection::new(binder);
        for expr in self.columns.iter_mut().flat_map(Named::exprs) {
            self.is_sorted &= !has_subquery(expr);
            projection.add(expr);
        }
        for key in &mut self.order {
            projection.add(&mut key.expr);
        }
        self.plan = projection.build(self.plan)?;
        Ok(self)
    }

    /// Ties keep the order that they have.
    pub fn order_by(&mut self, keys: Vec<SortExpr>) {
        self.is_sorted &= keys.is_empty();
        self.order.splice(..0, keys);
    }

    pub fn sort(mut self) -> Result<Self> {
        if self.is_sorted || self.order.is_empty() {
            return Ok(self);
        }
        self.is_sorted = true;
        let order = self.order.clone();
        self.then(|plan| plan.sort(order))
    }

    /// The plan of a whole query.
    pub(super) fn finish(self, binder: &Binder) -> Result<(LogicalPlan, Vec<Named>)> {
        let Self { plan, mut columns, .. } = self.compute(binder)?.sort()?;
        let mut projection = Projection::new(binder);
        for expr in columns.iter_mut().flat_map(Named::exprs) {
            projection.add(expr);
        }
        Ok((projection.build(plan)?, columns))
    }
}

/// A subquery runs as a join, which gives its rows in any order.
pub fn has_subquery(expr: &Expr) -> bool {
    crate::typing::contains(expr, |part| {
        matches!(part, Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_))
    })
}
