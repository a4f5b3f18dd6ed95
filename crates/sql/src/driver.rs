//! What all databases have in common. These calls block.

use std::sync::Arc;
use std::time::Duration;

use leat_record::{Field, Record, Schema, Type, Value};
use leat_sdk::{Error, Result};

pub type Visit<'a> = &'a mut dyn FnMut(&Arc<Schema>, &Record) -> Result<()>;

pub trait Connection: Send {
    /// A statement with no values and no result.
    fn command(&mut self, sql: &str) -> Result<()>;

    /// Streams the rows. Gives their schema, which has no fields if the statement has no result.
    fn query(&mut self, sql: &str, values: &[Value], visit: Visit) -> Result<Arc<Schema>>;
}

impl dyn Connection + '_ {
    pub fn execute(&mut self, sql: &str, values: &[Value]) -> Result<Arc<Schema>> {
        self.query(sql, values, &mut |_, _| Ok(()))
    }

    pub fn first_column(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Value>> {
        let mut column = Vec::new();
        self.query(sql, values, &mut |_, row| {
            column.push(row.values()[0].clone());
            Ok(())
        })?;
        Ok(column)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    MySql,
    Sqlite,
}

impl Dialect {
    /// Counts from 1.
    pub fn placeholder(self, number: usize) -> String {
        if self == Self::Postgres { format!("${number}") } else { "?".into() }
    }

    /// SQLite would take a misspelt name in double quotes for text, so it gets backticks too.
    pub fn quote(self, name: &str) -> String {
        let mark = if self == Self::Postgres { "\"" } else { "`" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    /// `table` or `schema.table`.
    pub fn quote_path(self, name: &str) -> String {
        name.split('.').map(|part| self.quote(part.trim())).collect::<Vec<_>>().join(".")
    }
}

pub fn schema_of<'a>(columns: impl Iterator<Item = (&'a str, Type)>) -> Result<Arc<Schema>> {
    let fields = columns.map(|(name, kind)| Field::new(name, kind.or_null())).collect();
    let twice = |error| Error::data(format!("{error} Give one of the columns another name with AS."));
    Schema::new(fields).map(Arc::new).map_err(twice)
}

/// Whether an SQLSTATE speaks of the server or the connection, and not of the statement or its values.
pub fn is_passing(state: &str) -> bool {
    ["08", "25", "28", "3D", "40", "53", "55", "57", "58", "70", "XX", "42501"]
        .iter()
        .any(|class| state.starts_with(class))
}

pub async fn in_time<T>(limit: Duration, call: impl Future<Output = T>) -> Result<T> {
    let silent = |_| Error::fault(format!("The database did not answer in {} seconds.", limit.as_secs_f64()));
    tokio::time::timeout(limit, call).await.map_err(silent)
}

pub fn unreadable(column: &str, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("A value in `{column}` cannot be read: {cause}. Cast the column to text."))
}
