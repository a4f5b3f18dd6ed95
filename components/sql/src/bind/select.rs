//! One SELECT.
//!
//! Every expression is bound over the rows of the FROM. An aggregate, a window or an UNNEST in it is noted in
//! [`Calls`], and stands there as the column that its step will add.

use std::cell::RefCell;

use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, SortExpr};
use datafusion::sql::sqlparser::ast::{self, Distinct, GroupByExpr, SelectItem, SelectItemQualifiedWildcardKind};

use super::Context;
use super::names::{Scope, find, same_name};
use super::relation::{Named, Projection, Relation, has_subquery};
use super::window_step::WindowCall;
use crate::mistake::{Mistake, Result};
use crate::typing::{Kind, Typed, contains, nested};

/// Each with the name of the column that will hold its result.
#[derive(Default)]
pub struct Calls {
    pub aggregates: Vec<(String, Expr)>,
    pub windows: Vec<(String, WindowCall)>,
    pub lists: Vec<(String, Expr)>,
}

/// The parts of a SELECT that come after its WHERE.
struct Clauses {
    items: Vec<Named>,
    keys: Vec<Typed>,
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortExpr>,
    distinct_on: Vec<Typed>,
    calls: Calls,
}

impl Context<'_> {
    pub(super) fn select(self, select: &ast::Select, order: &[ast::OrderByExpr]) -> Result<Relation> {
        let place = |mistake: Mistake| mistake.at(select.select_token.0.span.start);
        let has_other_clause = select.into.is_some()
            || !(select.lateral_views.is_empty() && select.cluster_by.is_empty())
            || !(select.distribute_by.is_empty() && select.sort_by.is_empty() && select.connect_by.is_empty());
        if has_other_clause {
            return Err(place(Mistake::unsupported("a clause of this SELECT")));
        }
        let relation = self.from(&select.from)?;
        let (filter, clauses) = self.clauses(&relation, select, order).map_err(place)?;
        let relation = self.filter(relation, filter)?;
        self.assemble(relation, clauses, select.distinct.as_ref()).map_err(place)
    }

    fn clauses(
        self,
        relation: &Relation,
        select: &ast::Select,
        order: &[ast::OrderByExpr],
    ) -> Result<(Option<Expr>, Clauses)> {
        let calls = RefCell::default();
        let scope = Scope { windows: &select.named_window, calls: Some(&calls), ..Scope::new(self, relation) };
        let items = scope.items(&select.projection)?;
        let scope = Scope { aliases: &items, ..scope };

        let is_of_row = |expr: &Expr| expr.column_refs().iter().all(|column| scope.schema.has_column(column));
        let of_row: Vec<_> = items.iter().filter(|item| is_of_row(&item.value.expr)).cloned().collect();
        let row_scope = Scope { aliases: &of_row, calls: None, ..scope };
        let filter = select.selection.as_ref().map(|filter| row_scope.condition(filter)).transpose()?;
        let keys = match &select.group_by {
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => row_scope.keys(keys, &items)?,
            _ => return Err(Mistake::unsupported("this kind of GROUP BY")),
        };
        if !keys.iter().all(|key| is_of_row(&key.expr)) {
            return Err(Mistake::new("GROUP BY cannot hold an aggregate, a window or UNNEST"));
        }

        let having = select.having.as_ref().map(|having| scope.condition(having)).transpose()?;
        let qualify = select.qualify.as_ref().map(|qualify| scope.condition(qualify)).transpose()?;
        let order = scope.order_by(order, &items)?;
        let distinct_on = match &select.distinct {
            Some(Distinct::On(keys)) => scope.keys(keys, &items)?,
            _ => Vec::new(),
        };
        Ok((filter, Clauses { items, keys, having, qualify, order, distinct_on, calls: calls.take() }))
    }

    fn assemble(self, mut relation: Relation, clauses: Clauses, distinct: Option<&Distinct>) -> Result<Relation> {
        let Clauses { mut items, keys, mut having, mut qualify, mut order, mut distinct_on, mut calls } = clauses;
        if !keys.is_empty() || !calls.aggregates.is_empty() || having.is_some() {
            let groups = self.binder.group(relation, keys, calls.aggregates)?;
            for item in &mut items {
                item.place = None;
            }
            let exprs = (items.iter_mut().map(|item| &mut item.value.expr))
                .chain(having.iter_mut().chain(&mut qualify))
                .chain(order.iter_mut().map(|key| &mut key.expr))
                .chain(distinct_on.iter_mut().map(|key| &mut key.expr))
                .chain(calls.windows.iter_mut().flat_map(|(_, call)| call.exprs()))
                .chain(calls.lists.iter_mut().map(|(_, lists)| lists));
            for expr in exprs {
                groups.rewrite(expr)?;
            }
            relation = self.filter(groups.relation, having)?;
        }
        relation = self.binder.add_windows(relation, calls.windows)?;
        relation = self.filter(relation, qualify)?;
        for (name, lists) in calls.lists {
            relation = self.binder.unnest(relation, lists, name, false)?;
        }
        relation.columns = items;
        relation.order_by(order);
        match distinct {
            None | Some(Distinct::All) => relation.compute(self.binder),
            Some(Distinct::Distinct) => self.binder.distinct(relation),
            Some(Distinct::On(_)) => self.binder.first_of_each(relation, distinct_on, Vec::new()),
        }
    }

    fn filter(self, mut relation: Relation, condition: Option<Expr>) -> Result<Relation> {
        let Some(mut condition) = condition else { return Ok(relation) };
        relation.is_sorted &= !has_subquery(&condition);
        if condition.contains_outer() {
            // DataFusion turns a subquery with an aggregate into a join only where the inner side is a plain column.
            let mut projection = Projection::extending(self.binder, &relation.plan);
            let mut parts = split_conjunction_owned(condition);
            for part in parts.iter_mut().filter(|part| part.contains_outer()) {
                if let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = part {
                    let is_inner =
                        |side: &Expr| !side.contains_outer() && contains(side, |part| matches!(part, Expr::Column(_)));
                    for side in [left, right].into_iter().filter(|side| is_inner(side)) {
                        projection.add(side);
                    }
                }
            }
            relation.plan = projection.build(relation.plan)?;
            condition = conjunction(parts).unwrap_or_default();
        }
        relation.then(|plan| plan.filter(condition))
    }
}

impl Scope<'_> {
    fn items(&self, list: &[SelectItem]) -> Result<Vec<Named>> {
        let mut items = Vec::new();
        for (place, item) in list.iter().enumerate() {
            match item {
                SelectItem::ExprWithAlias { expr, alias } => items.push(Named::new(&alias.value, self.expr(expr)?)),
                SelectItem::UnnamedExpr(expr) => {
                    let value = self.expr(expr)?;
                    let name = match expr {
                        ast::Expr::Identifier(name) => self.resolve(std::slice::from_ref(name))?.name,
                        ast::Expr::CompoundIdentifier(path) => self.resolve(path)?.name,
                        // As in NiFi.
                        _ => format!("EXPR${place}"),
                    };
                    items.push(Named::new(name, value));
                }
                SelectItem::Wildcard(options) => {
                    items.extend(self.star(self.columns.iter().filter(|column| !column.is_hidden), options)?);
                }
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                    let name = table.0.last().and_then(|part| part.as_ident()).map_or("", |name| &name.value);
                    if !self.has_table(name) && !self.context.binder.has_open_source() {
                        let start = options.wildcard_token.0.span.start;
                        items.extend(self.fields(table, options).map_err(|mistake| mistake.at(start))?);
                        continue;
                    }
                    let columns = self.columns.iter().filter(|column| column.is_in(name));
                    items.extend(
                        self.star(columns.filter(|column| !(column.is_hidden && column.name.is_empty())), options)?,
                    );
                }
                _ => return Err(Mistake::unsupported(item)),
            }
        }
        Ok(items)
    }

    /// What `name.*` stands for where the name is that of a record, or of the item of an UNNEST.
    fn fields(&self, name: &ast::ObjectName, options: &ast::WildcardAdditionalOptions) -> Result<Vec<Named>> {
        let path: Vec<_> = name.0.iter().filter_map(|part| part.as_ident().cloned()).collect();
        let column = match self.resolve(&path) {
            Err(mistake) if mistake.missing.is_some() => return Err(Mistake::new(format!("no such table: {name}"))),
            column => column?,
        };
        match nested::field_names(&column.value) {
            Some(names) => {
                let field = |name: &String| Ok(Named::new(name, nested::field(column.value.clone(), name)?));
                self.star(names.iter().map(field).collect::<Result<Vec<_>>>()?.iter(), options)
            }
            None if column.value.kind == Kind::Nested => Err(Mistake::new(format!(
                "{name} is not always a record with known fields; select {name}, or each field as in {name}.price"
            ))),
            None => Ok(vec![Named::new(column.name, column.value)]),
        }
    }

    fn star<'c>(
        &self,
        columns: impl Iterator<Item = &'c Named>,
        options: &ast::WildcardAdditionalOptions,
    ) -> Result<Vec<Named>> {
        let mut columns: Vec<_> =
            columns.map(|column| Named { table: None, is_hidden: false, ..column.clone() }).collect();
        // With no records, nothing tells which columns there would be.
        let is_known = columns.iter().any(|column| column.value.kind != Kind::Null);
        for name in options
            .opt_except
            .iter()
            .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements))
        {
            if find(columns.iter(), &name.value)?.is_none() && is_known {
                return Err(self.no_such_column(std::slice::from_ref(name)));
            }
            columns.retain(|column| !same_name(&column.name, &name.value));
        }
        Ok(columns)
    }

    fn keys(&self, keys: &[ast::Expr], items: &[Named]) -> Result<Vec<Typed>> {
        keys.iter().map(|key| self.item_at(key, items)?.map_or_else(|| self.expr(key), Ok)).collect()
    }
}
