//! SQLite, whose columns have no fixed type: the schema comes from the values.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use leat_record::{Inference, Record, Schema, Type, Value};
use leat_sdk::{Error, Result};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{ErrorCode, Statement, params_from_iter};

use crate::driver::{Connection, Visit, schema_of, unreadable};

pub struct Sqlite(rusqlite::Connection);

impl Sqlite {
    pub fn open(path: &Path, timeout: Duration) -> Result<Self> {
        let open = || {
            let connection = rusqlite::Connection::open(path)?;
            connection.busy_timeout(timeout)?;
            // A statement must not reach other files.
            connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
            connection.execute_batch("PRAGMA synchronous = EXTRA")?;
            Ok(Self(connection))
        };
        open().map_err(|error: rusqlite::Error| Error::fault(format!("SQLite: {error}")))
    }
}

impl Connection for Sqlite {
    fn command(&mut self, sql: &str) -> Result<()> {
        self.0.execute_batch(sql).map_err(explain)
    }

    fn query(&mut self, sql: &str, values: &[Value], visit: Visit) -> Result<Arc<Schema>> {
        let mut statement = self.0.prepare(sql).map_err(explain)?;

        let declared = schema_of(
            statement.columns().collect::<Vec<_>>().iter().map(|column| (column.name(), affinity(column.decl_type()))),
        )?;
        // A query is read twice, in the caller's transaction. What changes data can run only once.
        let (mut inference, mut returned) = (Inference::new(Some(declared.clone())), Vec::new());
        let (is_query, mut has_rows) = (statement.readonly(), false);
        each_row(&mut statement, values, &declared, |row| {
            has_rows = true;
            returned.extend((!is_query).then(|| row.clone()));
            Ok(inference.observe(row)?)
        })?;
        let schema = if has_rows { inference.finish() } else { declared.clone() };
        if is_query && has_rows {
            each_row(&mut statement, values, &declared, |row| visit(&schema, row))?;
        }
        returned.iter().try_for_each(|row| visit(&schema, row))?;
        Ok(schema)
    }
}

fn each_row(
    statement: &mut Statement,
    values: &[Value],
    schema: &Schema,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<()> {
    let mut rows = statement.query(params_from_iter(values.iter().map(cell_of))).map_err(explain)?;
    let mut record = Record::default();
    while let Some(row) = rows.next().map_err(explain)? {
        for (index, slot) in record.reshape(schema.names()).iter_mut().enumerate() {
            *slot = match row.get_ref(index).map_err(explain)? {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(number) => Value::Int(number),
                ValueRef::Real(number) => Value::Float(number),
                ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
                ValueRef::Text(text) => {
                    Value::text(str::from_utf8(text).map_err(|cause| unreadable(&schema.fields()[index].name, cause))?)
                }
            };
        }
        visit(&record)?;
    }
    Ok(())
}

fn affinity(declared: Option<&str>) -> Type {
    let declared = declared.unwrap_or_default().to_uppercase();
    let kinds = [
        ("INT", Type::Long),
        ("BLOB", Type::Bytes),
        ("REAL", Type::Double),
        ("FLOA", Type::Double),
        ("DOUB", Type::Double),
    ];
    kinds.into_iter().find(|(word, _)| declared.contains(word)).map_or(Type::String, |(_, kind)| kind)
}

fn cell_of(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::Null,
        Value::Bool(flag) => Cell::Integer((*flag).into()),
        Value::Int(number) => Cell::Integer(*number),
        Value::Float(number) => Cell::Real(*number),
        Value::Bytes(bytes) => Cell::Blob(bytes.clone()),
        other => Cell::Text(other.to_text().into()),
    }
}

fn explain(error: rusqlite::Error) -> Error {
    use ErrorCode::*;
    match error.sqlite_error_code() {
        Some(DatabaseBusy | DatabaseLocked | DiskFull | CannotOpen | SystemIoFailure | ReadOnly | OutOfMemory) => {
            Error::fault(format!("SQLite: {error}"))
        }
        _ => Error::data(format!("SQLite: {error}")),
    }
}
