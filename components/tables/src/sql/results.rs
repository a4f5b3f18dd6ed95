//! Turns the rows of a statement into records.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use leat_record::{Field, Names, Record, Schema, Type, Value, json};
use rusqlite::types::ValueRef;
use rusqlite::{Row, Statement};

use super::column::{Column, from_sql};
use super::functions::{RPATH, RPATH_JSON};
use super::outline::{arguments_of, is_compound, is_condition, is_star, select_list, without_alias};
use super::rewrite::call;
use super::table::{PLACEHOLDER, Profile, origin};
use super::token::Token;

/// What an item of the select list is, where its SQL type does not tell.
#[derive(Clone, PartialEq)]
pub enum Item {
    Star,
    Condition,
    /// The least or the greatest value of the column of this name.
    Extreme(String),
    /// Selected by RPATH. The nth column added to the select list has it as JSON.
    Nested(usize),
    Other,
}

/// Names the unnamed items of the select list as NiFi does, and adds the columns that
/// [`Item::Nested`] needs. With `own_stars`, a `*` is left for [`Layout::fill`] to expand.
pub fn annotate(written: &[Token], tokens: &mut Vec<Token>, own_stars: bool) -> Vec<Item> {
    let ranges = select_list(tokens);
    let mut list = Vec::new();
    let mut added = Vec::new();
    let mut items = Vec::new();
    for (place, (range, as_written)) in ranges.iter().zip(select_list(written)).enumerate() {
        let mut item = tokens[range.clone()].to_vec();
        let (value, has_alias) = without_alias(&tokens[range.clone()]);
        let as_written = &written[as_written];
        let is_path = |tokens: &[Token]| tokens.iter().skip(1).step_by(2).all(|token| token.is("."));
        let last_name = |tokens: &[Token]| tokens.last()?.name().filter(|_| is_path(tokens)).map(String::from);
        items.push(if is_star(&item) {
            Item::Star
        } else if let Some(arguments) =
            arguments_of(value, RPATH).or_else(|| arguments_of(value, "rpath_record")).filter(|_| !is_compound(tokens))
        {
            added.push(call(RPATH_JSON, arguments.to_vec()));
            Item::Nested(added.len() - 1)
        } else if let Some(name) = arguments_of(value, "min max").and_then(last_name) {
            Item::Extreme(name)
        } else if is_condition(value) {
            Item::Condition
        } else {
            Item::Other
        });
        if is_star(&item) && own_stars {
            item = vec![Token::word("NULL")];
        } else if !is_star(&item) && !has_alias && !item.is_empty() && last_name(value).is_none() {
            let name = last_name(as_written).unwrap_or_else(|| format!("EXPR${place}"));
            item.extend([Token::word("AS"), Token::Quoted(name)]);
        }
        list.push(item);
    }
    list.append(&mut added);
    if let Some((first, last)) = ranges.first().zip(ranges.last()) {
        tokens.splice(first.start..last.end, list.join(&Token::Symbol(",")));
    }
    items
}

enum Projection {
    /// The fields of the current record.
    Star,
    /// A field of the current record.
    Field(CompactString),
    Restored(Box<Column>),
    Condition,
    Json,
    Plain,
}

/// How each field of a result is made from a row.
pub struct Layout {
    /// The name, the column of the row, and what to do with it.
    parts: Vec<(CompactString, usize, Projection)>,
    /// The result's names for the last names that `*` stood for.
    names: Option<(Names, Names)>,
    pub schema: Arc<Schema>,
}

impl Layout {
    pub fn new(statement: &Statement, items: &[Item], profiles: &[Profile], row_by_row: bool) -> Self {
        let columns: Vec<_> = statement.columns().collect();
        let count = columns.len() - items.iter().filter(|item| matches!(item, Item::Nested(_))).count();
        let stars: Vec<_> = (0..items.len()).filter(|at| items[*at] == Item::Star && !row_by_row).collect();
        // How many columns a star stands for is not known, so items are counted from both ends.
        let item_at = |at: usize| match (stars.first(), (at + items.len()).checked_sub(count)) {
            (Some(first), Some(from_end)) if at >= *first && Some(&from_end) > stars.last() => items.get(from_end),
            (Some(first), _) if at >= *first => None,
            _ => items.get(at),
        };
        let all = || profiles.iter().flat_map(|profile| profile.columns.values());
        let mut parts = Vec::new();
        let mut fields = Vec::new();
        for (at, result) in columns[..count].iter().enumerate().filter(|(_, result)| result.name() != PLACEHOLDER) {
            let source = result
                .decl_type()
                .and_then(origin)
                .and_then(|(table, at)| Some(profiles.get(table)?.columns.get_index(at)?.1));
            let name =
                source.filter(|column| column.sql_name == result.name()).map_or(result.name(), |column| &column.name);
            let source = source.or_else(|| match item_at(at) {
                Some(Item::Extreme(name)) => all().find(|column| column.sql_name.eq_ignore_ascii_case(name)),
                _ => None,
            });
            let (from, projection) = match (source, item_at(at)) {
                (_, Some(Item::Star)) => (at, Projection::Star),
                (Some(column), _) if row_by_row => (at, Projection::Field(column.name.clone())),
                (Some(column), _) => (at, Projection::Restored(column.clone().into())),
                (_, Some(Item::Condition)) => (at, Projection::Condition),
                (_, Some(Item::Nested(nth))) => (count + nth, Projection::Json),
                _ => (at, Projection::Plain),
            };
            let declared = |column: Option<&Column>| {
                column.and_then(|column| column.declared.clone()).unwrap_or_else(|| Type::String.or_null())
            };
            match projection {
                Projection::Star => fields.extend(all().map(|column| (column.name.clone(), declared(Some(column))))),
                _ => fields.push((name.into(), declared(source))),
            }
            parts.push((name.into(), from, projection));
        }
        let names = distinct(fields.iter().map(|(name, _)| name.clone()));
        let fields = names.iter().zip(fields).map(|(name, (_, kind))| Field::new(name.clone(), kind));
        Self { parts, names: None, schema: Arc::new(Schema::new(fields.collect()).unwrap_or_default()) }
    }

    /// `current` is the record that the row came from, if the query goes row by row. Its values
    /// are exchanged with the old ones of `result` rather than copied.
    pub fn fill(&mut self, row: &Row, current: &mut Record, result: &mut Record) -> rusqlite::Result<()> {
        if self.names.as_ref().is_none_or(|(of, _)| of != current.names()) {
            let names = self.parts.iter().flat_map(|(name, _, projection)| match projection {
                Projection::Star => current.names(),
                _ => std::slice::from_ref(name),
            });
            self.names = Some((current.names().clone(), distinct(names.cloned())));
        }
        let values = result.reshape(&self.names.as_ref().expect("set just above").1);
        let mut at = 0;
        let mut first_star = None;
        for (_, from, projection) in &self.parts {
            if let Projection::Star = projection {
                match first_star {
                    None => first_star = Some(at),
                    Some(_) => values[at..][..current.values().len()].clone_from_slice(current.values()),
                }
                at += current.values().len();
                continue;
            }
            let slot = &mut values[at];
            match (projection, row.get_ref(*from)?) {
                (Projection::Field(name), _) => *slot = current.get(name).cloned().unwrap_or_default(),
                (Projection::Restored(column), sql) => *slot = column.restore(sql),
                (Projection::Condition, ValueRef::Integer(flag)) => *slot = Value::Bool(flag != 0),
                (Projection::Json, sql) => *slot = json::parse(&from_sql(sql).to_text()).unwrap_or_default(),
                (_, sql) => *slot = from_sql(sql),
            }
            at += 1;
        }
        if let Some(at) = first_star {
            values[at..][..current.values().len()].swap_with_slice(current.values_mut());
        }
        Ok(())
    }
}

/// A second `id` is `id0`, as in NiFi.
fn distinct(names: impl Iterator<Item = CompactString>) -> Names {
    Names::renaming(names, |name, attempt| format_compact!("{name}{attempt}"))
}
