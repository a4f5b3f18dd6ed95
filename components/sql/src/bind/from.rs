//! The tables of a FROM.

use std::sync::Arc;

use datafusion::common::UnnestOptions;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlanBuilder, col, ident};
use datafusion::sql::sqlparser::ast::{self, Spanned, TableAlias, TableFactor};

use super::names::{Scope, same_name};
use super::relation::{Named, Place, Projection, Relation};
use super::{Binder, Context, Ctes};
use crate::mistake::{Mistake, Result};
use crate::run::Scan;
use crate::syntax::hints;
use crate::typing::{Typed, nested};

/// The list and the alias of `UNNEST(list) AS alias`, which the parser takes for a table function.
pub fn as_unnest(table: &TableFactor) -> Option<(&ast::Expr, Option<&TableAlias>)> {
    let TableFactor::Table { name, alias, args: Some(arguments), with_ordinality: false, .. } = table else {
        return None;
    };
    let [ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(list))] = &arguments.args[..] else { return None };
    same_name(&name.to_string(), "unnest").then_some((list, alias.as_ref()))
}

impl Context<'_> {
    pub fn from(self, tables: &[ast::TableWithJoins]) -> Result<Relation> {
        let mut joined = None;
        for table in tables {
            let mut relation = match joined {
                None if as_unnest(&table.relation).is_none() => self.table(&table.relation)?,
                left => {
                    let left = left.map_or_else(Relation::unit, Ok)?;
                    self.join(left, &table.relation, JoinType::Inner, &ast::JoinConstraint::None)?
                }
            };
            for join in &table.joins {
                let (kind, constraint) = super::join::kind_of(join)?;
                relation = self.join(relation, &join.relation, kind, constraint)?;
            }
            joined = Some(relation);
        }
        joined.map_or_else(Relation::unit, Ok)
    }

    pub(super) fn table(self, table: &TableFactor) -> Result<Relation> {
        let relation = match table {
            // The columns that a query does not name are not read, so none has a place.
            TableFactor::Table { alias: Some(alias), args: None, .. } if !alias.columns.is_empty() => {
                Err(Mistake::new("to rename the columns of a table, select them with AS in a subquery"))
            }
            TableFactor::Table { name, alias, args: None, sample: None, .. } => {
                let name = name.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str())).collect::<Vec<_>>();
                let name = name.join(".");
                self.named_table(&name).and_then(|relation| self.rename(relation, Some(&name), alias.as_ref()))
            }
            TableFactor::Table { name, args: Some(_), .. } => {
                Err(Mistake::new(hints::unknown_function(&name.to_string().to_lowercase())))
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                self.query(subquery).and_then(|relation| self.rename(relation, None, alias.as_ref()))
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                self.from(std::slice::from_ref(table_with_joins))
            }
            _ => Err(Mistake::unsupported("this kind of table")),
        };
        relation.map_err(|mistake| if mistake.is_placed() { mistake } else { mistake.at(table.span().start) })
    }

    fn named_table(self, name: &str) -> Result<Relation> {
        let mut with = self.ctes;
        while let Some(Ctes { list, context }) = with {
            if let Some(at) = list.iter().rposition(|cte| same_name(&cte.alias.name.value, name)) {
                let earlier = Ctes { list: &list[..at], context: *context };
                let relation = Context { ctes: Some(&earlier), ..*context }.query(&list[at].query)?;
                return self.rename(relation, None, Some(&list[at].alias));
            }
            with = context.ctes;
        }
        let sources = self.binder.sources;
        match sources.iter().position(|source| same_name(source.name, name)) {
            Some(index) => self.binder.scan(index),
            None => {
                let known: Vec<_> = sources.iter().map(|source| source.name).collect();
                Err(Mistake::new(format!(
                    "no such table: {name}; a query can only select from {}, and cannot recurse",
                    known.join(" and ")
                )))
            }
        }
    }

    fn rename(self, mut relation: Relation, name: Option<&str>, alias: Option<&TableAlias>) -> Result<Relation> {
        let table = alias.map(|alias| alias.name.value.as_str()).or(name);
        for column in &mut relation.columns {
            column.table = table.map(String::from);
        }
        let names = alias.map_or(&[][..], |alias| &alias.columns);
        if names.len() > relation.columns.len() && !self.binder.has_open_source() {
            return Err(Mistake::new("the list has more names than the table has columns"));
        }
        for (at, name) in names.iter().enumerate() {
            match relation.columns.get_mut(at) {
                Some(column) => column.name = name.name.value.clone(),
                None => relation
                    .columns
                    .push(Named { table: table.map(String::from), ..Named::new(&name.name.value, Typed::null()) }),
            }
        }
        Ok(relation)
    }

    /// Gives each row of `left` once for each item of a list in it.
    pub(super) fn unnest(
        self,
        left: Relation,
        list: &ast::Expr,
        alias: Option<&TableAlias>,
        keeps_empty: bool,
    ) -> Result<Relation> {
        let list = Scope::new(self, &left).expr(list)?;
        let name = self.binder.fresh_name();
        let (lists, item) = nested::items(list, ident(&name))?;
        let mut relation = self.binder.unnest(left, lists, name, keeps_empty)?;
        let name = alias.map(|alias| &alias.columns.first().map_or(&alias.name, |column| &column.name).value);
        let table = alias.filter(|alias| !alias.columns.is_empty()).map(|alias| alias.name.value.clone());
        relation.columns.push(Named { table, ..Named::new(name.map_or("unnest", String::as_str), item) });
        Ok(relation)
    }
}

impl Binder<'_> {
    fn scan(&self, index: usize) -> Result<Relation> {
        let source = &self.sources[index];
        let table = self.fresh_name();
        let scan = LogicalPlanBuilder::scan(table.as_str(), Arc::new(Scan::new(index, &source.schema)), None)?;
        let read = |name: &str| col(datafusion::common::Column::new(Some(table.as_str()), name));
        let mut columns = Vec::new();
        for (index, field) in source.schema.fields().iter().enumerate() {
            let value = Typed::of_field(read(&index.to_string()), field.clone());
            columns.push(Named {
                place: Some(Place { shape: read(Scan::SHAPE), index }),
                ..Named::new(field.name.as_str(), value)
            });
        }
        columns.extend(self.assumed[index].iter().map(|name| Named::new(name, Typed::null())));
        if source.is_open() {
            // Lets the table be known by its name before it has any column.
            columns.push(Named { is_hidden: true, ..Named::new("", Typed::null()) });
        }
        let order = vec![read(Scan::ROW).sort(true, false)];
        Relation { plan: scan.build()?, columns, order, is_sorted: true }.compute(self)
    }

    /// Adds the column `name`, with one row for each item of `lists`.
    pub(super) fn unnest(
        &self,
        mut relation: Relation,
        lists: Expr,
        name: String,
        keeps_empty: bool,
    ) -> Result<Relation> {
        if lists.contains_outer() {
            return Err(Mistake::new(
                "a subquery cannot UNNEST a list of the outer row; give it a FROM of its own, as in \
                 WHERE id IN (SELECT id FROM FLOWFILE, UNNEST(tags) AS tag WHERE tag = 'a')",
            ));
        }
        let position = self.fresh_name();
        let mut lists = lists;
        let mut projection = Projection::extending(self, &relation.plan);
        projection.add(&mut lists);
        relation.plan = projection.build(relation.plan)?;
        let mut exprs: Vec<_> = relation.plan.schema().columns().into_iter().map(Expr::Column).collect();
        exprs.push(crate::kernels::nested::positions(lists.clone()).alias(&position));
        exprs.push(lists.alias(&name));
        relation.order.push(ident(&position).sort(true, false));
        let options = UnnestOptions::new().with_preserve_nulls(keeps_empty);
        relation
            .then(|plan| plan.project(exprs)?.unnest_columns_with_options(vec![name.into(), position.into()], options))
    }
}
