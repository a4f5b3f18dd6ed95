use std::collections::HashSet;
use std::sync::Arc;

use leat_record::written_date::{AMBIGUOUS, First, Written, to_iso};
use leat_record::{Names, Record, RecordReader, Schema, Type, Value};
use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, Example, Expr, FlowFile, Processor, Result, ServiceRef,
    Setup, Shape, Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::driver::{Connection, Dialect};
use crate::pool::{EXAMPLE, Pool};

/// SQLite takes 32,766 values in one statement, and the others 65,535.
const VALUES_PER_STATEMENT: usize = 4000;
/// MySQL takes a packet of 16 MB or more.
const BYTES_PER_STATEMENT: usize = 1 << 20;

/// Inserts, updates, upserts or deletes the records of a FlowFile, in one transaction: all of them or none.
///
/// Fields find their columns whatever the letter case, spaces and underscores. After a crash a FlowFile can be
/// written a second time, which `upsert` makes harmless.
///
/// A column of dates takes `31.01.2026` and `31 Jan 2026` too. One like `03/04/2026` needs the reader's `date_format`.
#[derive(Deserialize, JsonSchema)]
pub struct PutDatabaseRecord {
    /// The database.
    database_connection_pooling_service: ServiceRef<Pool>,
    /// The service that reads the content.
    record_reader: ServiceRef<dyn RecordReader>,
    /// `table` or `schema.table`, in the letter case that the database has.
    table_name: Expr,
    /// What is done with each record.
    #[schemars(extend("default" = "insert"))]
    statement_type: Action,
    /// The columns that identify a row, between commas. If unset or empty, the primary key.
    #[schemars(extend("advanced" = true))]
    update_keys: Option<Expr>,
    /// Leave out a field that has no column, as NiFi does. Otherwise it fails the FlowFile.
    #[schemars(extend("default" = false, "advanced" = true))]
    ignore_unmatched_fields: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Insert,
    Upsert,
    Update,
    Delete,
    /// One of the others, as the attribute `statement.type` says.
    UseStatementTypeAttribute,
}

struct Putter {
    config: PutDatabaseRecord,
    pool: Arc<Pool>,
    reader: Arc<dyn RecordReader>,
}

struct Table {
    action: Action,
    quoted: String,
    columns: Arc<Schema>,
    keys: Vec<usize>,
}

/// Records with the same fields, for one statement.
#[derive(Default)]
struct Batch {
    names: Names,
    /// The place of a field in the record, and of its column in the table.
    places: Vec<(usize, usize)>,
    values: Vec<Value>,
    bytes: usize,
    keys: HashSet<Vec<String>>,
}

impl Component for PutDatabaseRecord {
    fn spec() -> Spec {
        let settings = format!(
            "properties.table_name = \"orders\"\nproperties.record_reader = \"csv\"\n{EXAMPLE}\n[services.csv]\ntype = \"CSVReader\""
        );
        Spec::new("PutDatabaseRecord", Category::Sink, Shape::Event)
            .verifiable()
            .dormant("retry")
            .ends("success", "FlowFiles whose records are committed.")
            .parks("failure", "FlowFiles with a record that could not be read, or was refused. None of it is written.")
            .example(Example::new("Load CSV files", &settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let (pool, reader) =
            (setup.service(&self.database_connection_pooling_service)?, setup.service(&self.record_reader)?);
        setup.verify_with(pool.clone());
        Ok(Processor::event(Putter { config: self, pool, reader }))
    }
}

impl EventProcessor for Putter {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let name = self.config.table_name.evaluate(&flowfile)?;
        let (action, keys) = (self.action(&flowfile)?, self.config.update_keys.as_ref());
        let keys = keys.map(|keys| keys.evaluate(&flowfile)).transpose()?.unwrap_or_default();
        let mut records = self.reader.open(Box::new(tx.read(&flowfile)), &flowfile)?;
        self.pool.transaction(|connection| {
            let (table, mut batch, mut record) =
                (self.describe(&name, action, &keys, connection)?, Batch::default(), Record::default());
            while records.read(&mut record)? {
                if batch.places.is_empty() || *record.names() != batch.names {
                    self.flush(&table, &mut batch, connection)?;
                    (batch.names, batch.places) = (record.names().clone(), self.places(&table, &record)?);
                }
                let keys = batch.places.iter().filter(|(_, column)| table.keys.contains(column));
                let key: Vec<String> = keys.map(|(field, _)| record.values()[*field].to_text().into()).collect();
                // PostgreSQL refuses to upsert one row twice in a statement.
                if batch.values.len() >= VALUES_PER_STATEMENT
                    || batch.bytes >= BYTES_PER_STATEMENT
                    || batch.keys.contains(&key)
                    || action == Action::Update
                {
                    self.flush(&table, &mut batch, connection)?;
                }
                batch.keys.extend((!key.is_empty()).then_some(key));
                for (field, column) in &batch.places {
                    batch.bytes += record.values()[*field].to_text().len();
                    batch.values.push(fit(&record.values()[*field], &table.columns.fields()[*column].kind)?);
                }
            }
            self.flush(&table, &mut batch, connection)
        })?;
        flowfile.sent_to(format!("{}/{name}", self.pool.uri));
        tx.send(flowfile, "success")
    }
}

impl Putter {
    fn action(&self, flowfile: &FlowFile) -> Result<Action> {
        if self.config.statement_type != Action::UseStatementTypeAttribute {
            return Ok(self.config.statement_type);
        }
        match flowfile.attribute("statement.type").unwrap_or_default().to_uppercase().as_str() {
            "INSERT" => Ok(Action::Insert),
            "UPSERT" => Ok(Action::Upsert),
            "UPDATE" => Ok(Action::Update),
            "DELETE" => Ok(Action::Delete),
            other => Err(Error::data(format!("`statement.type` is `{other}`, not INSERT, UPSERT, UPDATE or DELETE."))),
        }
    }

    fn describe(&self, name: &str, action: Action, keys: &str, connection: &mut dyn Connection) -> Result<Table> {
        let quoted = self.pool.dialect.quote_path(name);
        let columns = connection.execute(&format!("SELECT * FROM {quoted} WHERE 1 = 0"), &[])?;
        let keys = match keys.trim() {
            _ if action == Action::Insert => return Ok(Table { action, quoted, columns, keys: Vec::new() }),
            "" => primary_key(name, self.pool.dialect, connection)?,
            keys => keys.split(',').map(|key| key.trim().into()).collect(),
        };
        let find = |key: &String| {
            column_for(key, &columns).ok_or_else(|| Error::data(format!("{quoted} has no column `{key}`.")))
        };
        match keys.iter().map(find).collect::<Result<Vec<_>>>()? {
            keys if keys.is_empty() => Err(Error::data(format!("{quoted} has no primary key. Set the update keys."))),
            mut keys => {
                keys.sort_unstable();
                keys.dedup();
                Ok(Table { action, quoted, columns, keys })
            }
        }
    }

    fn places(&self, table: &Table, record: &Record) -> Result<Vec<(usize, usize)>> {
        let (mut places, is_delete) = (Vec::<(usize, usize)>::new(), table.action == Action::Delete);
        for (field, (name, _)) in record.iter().enumerate() {
            match column_for(name, &table.columns) {
                Some(column) if places.iter().any(|(_, taken)| *taken == column) => {
                    return Err(Error::data(format!("`{name}` and another field both match one column.")));
                }
                Some(column) if !is_delete || table.keys.contains(&column) => places.push((field, column)),
                _ if is_delete || self.config.ignore_unmatched_fields => {}
                _ => return Err(Error::data(format!("{} has no column for the field `{name}`.", table.quoted))),
            }
        }
        if table.action == Action::Update {
            // In the order of the statement's marks.
            places.sort_by_key(|(_, column)| table.keys.contains(column));
            if places.first().is_some_and(|(_, column)| table.keys.contains(column)) {
                return Err(Error::data("A record has no field to update but its key."));
            }
        }
        match table.keys.iter().find(|key| places.iter().all(|(_, column)| column != *key)) {
            Some(key) => Err(Error::data(format!("A record lacks the key `{}`.", table.columns.fields()[*key].name))),
            None if places.is_empty() => Err(Error::data(format!("No field has a column in {}.", table.quoted))),
            None => Ok(places),
        }
    }

    fn flush(&self, table: &Table, batch: &mut Batch, connection: &mut dyn Connection) -> Result<()> {
        if batch.values.is_empty() {
            return Ok(());
        }
        let (dialect, width) = (self.pool.dialect, batch.places.len());
        let name = |column: &usize| dialect.quote(&table.columns.fields()[*column].name);
        let names: Vec<_> = batch.places.iter().map(|(_, column)| name(column)).collect();
        let marks: Vec<_> = (1..=batch.values.len()).map(|number| dialect.placeholder(number)).collect();
        let rows = marks.chunks(width).map(|row| format!("({})", row.join(", "))).collect::<Vec<_>>().join(", ");
        let (into, columns) = (&table.quoted, names.join(", "));
        let insert = format!("INSERT INTO {into} ({columns}) VALUES {rows}");
        let set = |new: fn(&str) -> String| {
            names.iter().map(|name| format!("{name} = {}", new(name))).collect::<Vec<_>>().join(", ")
        };
        let sql = match (table.action, dialect) {
            (Action::Insert | Action::UseStatementTypeAttribute, _) => insert,
            (Action::Update, _) => {
                let pairs: Vec<_> = names.iter().zip(&marks).map(|(name, mark)| format!("{name} = {mark}")).collect();
                let (changed, keys) = pairs.split_at(width - table.keys.len());
                format!("UPDATE {into} SET {} WHERE {}", changed.join(", "), keys.join(" AND "))
            }
            (Action::Upsert, Dialect::MySql) => {
                format!("{insert} ON DUPLICATE KEY UPDATE {}", set(|name| format!("VALUES({name})")))
            }
            (Action::Upsert, _) => {
                let keys = table.keys.iter().map(name).collect::<Vec<_>>().join(", ");
                format!("{insert} ON CONFLICT ({keys}) DO UPDATE SET {}", set(|name| format!("excluded.{name}")))
            }
            (Action::Delete, Dialect::Sqlite) => format!("DELETE FROM {into} WHERE ({columns}) IN (VALUES {rows})"),
            (Action::Delete, _) => format!("DELETE FROM {into} WHERE ({columns}) IN ({rows})"),
        };
        connection.execute(&sql, &std::mem::take(&mut batch.values))?;
        (batch.bytes, batch.keys) = Default::default();
        Ok(())
    }
}

fn primary_key(table: &str, dialect: Dialect, connection: &mut dyn Connection) -> Result<Vec<String>> {
    let (schema, name) = table.rsplit_once('.').map_or((Value::Null, table), |(schema, name)| (schema.into(), name));
    let (sql, values) = match dialect {
        Dialect::Postgres => (
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) \
             WHERE indisprimary AND indrelid = $1::text::regclass",
            vec![Value::text(dialect.quote_path(table))],
        ),
        Dialect::MySql => (
            "SELECT column_name FROM information_schema.key_column_usage \
             WHERE constraint_name = 'PRIMARY' AND table_schema = COALESCE(?, DATABASE()) AND table_name = ?",
            vec![schema, name.into()],
        ),
        Dialect::Sqlite => ("SELECT name FROM pragma_table_info(?) WHERE pk > 0", vec![name.into()]),
    };
    Ok(connection.first_column(sql, &values)?.iter().map(|name| name.to_text().into()).collect())
}

fn column_for(field: &str, columns: &Schema) -> Option<usize> {
    let plain = |name: &str| name.replace(['_', ' '], "").to_lowercase();
    let mut alike = columns.fields().iter().enumerate().filter(|(_, column)| plain(&column.name) == plain(field));
    columns.names().position(field).or_else(|| alike.next().filter(|_| alike.next().is_none()).map(|(at, _)| at))
}

fn fit(value: &Value, column: &Type) -> Result<Value> {
    Ok(match (value, column.single()) {
        // MySQL would compare a column of text as numbers, and find rows that are not meant.
        (Value::Int(_) | Value::Bool(_), Some(Type::String)) => Value::text(value.to_text()),
        (Value::Text(text), Some(kind)) if text.is_empty() && !matches!(kind, Type::String | Type::Bytes) => {
            Value::Null
        }
        // PostgreSQL would take `03.04.2026` for a day in March.
        (Value::Text(text), Some(Type::Date | Type::Timestamp(_) | Type::LocalTimestamp(_)))
            if let Some(written) = Written::read(text) =>
        {
            let meaning = written.meaning(First::Unknown);
            Value::text(to_iso(meaning.ok_or_else(|| Error::data(format!("The date {text} {AMBIGUOUS}.")))?, text))
        }
        // The databases would drop the offset, or refuse it.
        (Value::Text(text), Some(Type::Timestamp(_) | Type::LocalTimestamp(_))) => {
            text.parse().map_or(value.clone(), Value::Timestamp)
        }
        _ => value.clone(),
    })
}
