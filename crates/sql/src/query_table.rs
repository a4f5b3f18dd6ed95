//! The sources that follow a table.

use std::collections::HashMap;
use std::sync::Arc;

use leat_record::{Record, RecordWriter, Schema, Value};
use leat_sdk::{
    Backlog, Category, Component, ConfigError, Error, Example, Kept, Next, Processor, ReportsBacklog, Result,
    ServiceRef, Setup, Shape, Source, Spec, TimeSpan, Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::driver::Connection;
use crate::execute::with_json_writer;
use crate::output::Pieces;
use crate::pool::{EXAMPLE, Pool};
use crate::statement::Statement;

const MAX_TIED_ROWS: usize = 1_000_000;
const DIGEST_LENGTH: usize = 16;

/// Reads the rows of a table that are new since it last looked, and writes them as Avro.
///
/// It remembers the highest value of one column and the rows that have it, so a later row with the same value
/// is not missed. At most 1,000,000 rows may share a value. A row that is committed with a lower value is not
/// seen, and rows with no value are read on the first run only.
#[derive(Deserialize, JsonSchema)]
pub struct QueryDatabaseTable {
    /// The database.
    database_connection_pooling_service: ServiceRef<Pool>,
    /// `table` or `schema.table`, in the letter case that the database has.
    table_name: String,
    /// A column that only grows, such as an id or a time of change. If unset, each run reads the whole table.
    maximum_value_column: Option<String>,
    /// If unset, all.
    #[schemars(extend("advanced" = true))]
    columns_to_return: Option<Vec<String>>,
    /// A condition that the rows must also meet.
    #[schemars(title = "Additional WHERE clause", extend("format" = "sql", "advanced" = true))]
    additional_where_clause: Option<String>,
    /// A query to read in place of the table, whose name then only labels the result.
    #[schemars(extend("format" = "sql", "advanced" = true))]
    custom_query: Option<String>,
    /// Whether the rows that are there before the first run are read.
    #[schemars(extend("default" = "start-at-beginning", "advanced" = true))]
    initial_load_strategy: InitialLoad,
    /// Also about how many rows one transaction takes.
    #[schemars(title = "Max rows per FlowFile", extend("default" = 50_000, "advanced" = true))]
    max_rows_per_flow_file: u64,
    /// Whether all but letters and digits in a column's name becomes `_`.
    #[schemars(extend("default" = false, "advanced" = true))]
    normalize_table_and_column_names: bool,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum InitialLoad {
    StartAtBeginning,
    StartAtCurrentMaximumValues,
}

/// Reads a table as QueryDatabaseTable does, and writes the rows in any record format.
#[derive(Deserialize, JsonSchema)]
pub struct QueryDatabaseTableRecord {
    #[serde(flatten)]
    table: QueryDatabaseTable,
    /// The service that writes the rows.
    record_writer: ServiceRef<dyn RecordWriter>,
}

#[derive(Clone)]
struct Follower {
    pool: Arc<Pool>,
    writer: Arc<dyn RecordWriter>,
    table: String,
    /// These three are SQL.
    columns: String,
    from: String,
    column: Option<String>,
    page: u64,
    skips_the_old: bool,
    normalizes: bool,
    /// Another table or column starts afresh.
    mark_key: String,
    seen_key: String,
}

fn table_spec(name: &str, settings: &str) -> Spec {
    let settings = format!("properties.table_name = \"orders\"\nproperties.maximum_value_column = \"id\"\n{settings}");
    Spec::new(name, Category::Source, Shape::Source)
        .verifiable()
        .reports_backlog()
        .peekable()
        .relationship("success", "The new rows.")
        .writes("tablename", "The table.")
        .writes("querydbtable.row.count", "How many rows it holds.")
        .writes("mime.type", "The media type of the format.")
        .example(Example::new("Follow the orders", &settings).needs_server())
}

impl Component for QueryDatabaseTable {
    fn spec() -> Spec {
        table_spec("QueryDatabaseTable", EXAMPLE)
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        self.writing_with(leat_formats::avro_writer(), setup)
    }
}

impl Component for QueryDatabaseTableRecord {
    fn spec() -> Spec {
        table_spec("QueryDatabaseTableRecord", &with_json_writer())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        self.table.writing_with(setup.service(&self.record_writer)?, setup)
    }
}

impl QueryDatabaseTable {
    fn writing_with(self, writer: Arc<dyn RecordWriter>, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let pool = setup.service(&self.database_connection_pooling_service)?;
        let quote = |name: &String| pool.dialect.quote(name.trim());
        let condition = self.additional_where_clause.filter(|sql| !sql.trim().is_empty()).unwrap_or("1 = 1".into());
        let column = self.maximum_value_column.filter(|name| !name.trim().is_empty());
        let place = format!("{}.{}", self.table_name, column.as_deref().unwrap_or_default());
        let table = match self.custom_query.as_deref().map(|sql| sql.trim().trim_end_matches(';')) {
            None | Some("") => pool.dialect.quote_path(&self.table_name),
            Some(sql) => format!("({sql}\n) AS {}", quote(&self.table_name)),
        };
        let skips_the_old = self.initial_load_strategy == InitialLoad::StartAtCurrentMaximumValues;
        if skips_the_old && column.is_none() {
            return Err(ConfigError::property("initial_load_strategy", "This needs a maximum value column."));
        }
        let follower = Follower {
            skips_the_old,
            normalizes: self.normalize_table_and_column_names,
            columns: self
                .columns_to_return
                .map_or("*".into(), |names| names.iter().map(quote).collect::<Vec<_>>().join(", ")),
            from: format!("FROM {table} WHERE ({condition}\n)"),
            column: column.as_ref().map(quote),
            page: self.max_rows_per_flow_file.max(1),
            mark_key: format!("highest {place}"),
            seen_key: format!("rows at highest {place}"),
            table: self.table_name,
            pool: pool.clone(),
            writer,
        };
        setup.default_interval(TimeSpan::from_secs(10));
        setup.verify_with(pool);
        setup.primary_only();
        setup.report_backlog(Arc::new(follower.clone()));
        Ok(Processor::source(follower))
    }
}

#[async_trait]
impl Source for Follower {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let mut pieces = Pieces::new(&*self.writer, None, self.page, self.normalizes);
        let next = self.pool.transaction(|connection| match &self.column {
            Some(column) => self.read_page(column, connection, &mut pieces, tx),
            None => {
                let sql = format!("SELECT {} {}", self.columns, self.from);
                connection.query(&sql, &[], &mut |schema, row| pieces.write(schema, row, tx)).map(|_| Next::Idle)
            }
        });
        let next = next.map_err(Error::fault)?;
        for piece in pieces.finish(None, tx)? {
            let mut flowfile = tx.receive(format!("{}/{}", self.pool.uri, self.table));
            flowfile.set("tablename", &self.table);
            flowfile.set("querydbtable.row.count", piece.count.to_string());
            tx.send(piece.replace(flowfile), "success")?;
        }
        if next == Next::Idle {
            tx.note_caught_up();
        }
        Ok(next)
    }
}

impl Follower {
    /// A page ends with all rows of one value, so that it needs no order among them.
    fn read_page(
        &self,
        column: &str,
        connection: &mut dyn Connection,
        pieces: &mut Pieces,
        tx: &mut Transaction,
    ) -> Result<Next> {
        let (mark, seen) =
            (tx.state(&self.mark_key).map(|text| read_mark(&text)), tx.state(&self.seen_key).unwrap_or_default());
        let mut value_at = |comparison: &str, order: String| {
            let Statement { sql, values } = self.select(format!("SELECT {column}"), Vec::new(), comparison, &mark);
            Ok::<_, Error>(
                connection.first_column(&format!("{sql} AND {column} IS NOT NULL ORDER BY {order}"), &values)?.pop(),
            )
        };
        // An empty table has no highest value, and so leaves only the note that it was looked at.
        let is_skipping = self.skips_the_old && tx.state(&self.seen_key).is_none();
        if is_skipping {
            tx.set_state(&self.seen_key, Some(""));
        }
        let page_end = format!("{column} LIMIT 1 OFFSET {}", self.page - 1);
        let (top, next) = match if is_skipping { None } else { value_at(">", page_end)? } {
            Some(top) => (top, Next::Now),
            None => match value_at(">=", format!("{column} DESC LIMIT 1"))? {
                Some(top) => (top, Next::Idle),
                None => return Ok(Next::Idle),
            },
        };
        let first = self.pool.dialect.placeholder(1);
        let start =
            format!("SELECT {}, CASE WHEN {column} = {first} THEN 1 ELSE 0 END AS leat_is_highest", self.columns);
        let lowest = if is_skipping { Some(top.clone()) } else { mark.clone() };
        let mut query = self.select(start, vec![top.clone()], ">=", &lowest);
        query.sql += &format!(" AND ({column} IS NULL OR {column} <= ");
        query.push_value(top.clone(), self.pool.dialect);

        let mut known = HashMap::<_, u64>::new();
        seen.as_bytes().chunks(DIGEST_LENGTH).for_each(|digest| *known.entry(digest.to_vec()).or_default() += 1);
        let (mut tied, mut shown) = (Vec::new(), None::<Arc<Schema>>);
        connection.query(&format!("{}) ORDER BY {column}", query.sql), &query.values, &mut |schema, row| {
            let (is_highest, values) = row.values().split_last().expect("the query ends with that column");
            if shown.is_none() {
                shown = Some(Schema::new(schema.fields()[..values.len()].to_vec())?.into());
            }
            let schema = shown.as_ref().expect("it has just been set");
            let row = Record::new(schema.names().clone(), values.to_vec());
            let digest =
                hex::encode(&Sha256::digest(Value::Array(values.to_vec()).to_text().as_bytes())[..DIGEST_LENGTH / 2]);
            match known.get_mut(digest.as_bytes()) {
                Some(count @ 1..) => *count -= 1,
                _ if is_skipping => {}
                _ => pieces.write(schema, &row, tx)?,
            }
            tied.extend((is_highest.to_i64() == Some(1)).then_some(digest));
            match tied.len() > MAX_TIED_ROWS {
                true => Err(Error::fault(format!(
                    "More than 1,000,000 rows share one value of {column}. Choose a finer column."
                ))),
                false => Ok(()),
            }
        })?;
        tied.sort();
        if tied.concat() != seen || mark.as_ref().map(write_mark) != Some(write_mark(&top)) {
            tx.set_state(&self.mark_key, Some(&write_mark(&top)));
            tx.set_state(&self.seen_key, Some(&tied.concat()));
        }
        Ok(next)
    }

    fn select(&self, start: String, values: Vec<Value>, comparison: &str, mark: &Option<Value>) -> Statement {
        let mut statement = Statement { sql: format!("{start} {}", self.from), values };
        if let Some((column, mark)) = self.column.as_ref().zip(mark.as_ref()) {
            statement.sql += &format!(" AND {column} {comparison} ");
            statement.push_value(mark.clone(), self.pool.dialect);
        }
        statement
    }
}

#[async_trait]
impl ReportsBacklog for Follower {
    async fn backlog(&self, kept: Kept) -> Result<Option<Backlog>, String> {
        if self.skips_the_old && !kept.state.contains_key(&self.seen_key) {
            return Ok(Some(Backlog { records: Some(0), ..Backlog::default() }));
        }
        let mark = kept.state.get(&self.mark_key).map(|text| read_mark(text));
        let seen = kept.state.get(&self.seen_key).map_or(0, |digests| digests.len() / DIGEST_LENGTH);
        let Statement { sql, values } = self.select("SELECT COUNT(*)".into(), Vec::new(), ">=", &mark);
        let count = self
            .pool
            .transaction(|connection| connection.first_column(&sql, &values))
            .map_err(|error| error.to_string())?;
        let rows = count.first().and_then(Value::to_i64).map(|rows| (rows as u64).saturating_sub(seen as u64));
        Ok(Some(Backlog { records: rows, ..Backlog::default() }))
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// With its type, where a database would not find that again from the text.
fn write_mark(value: &Value) -> String {
    let kind = match value {
        Value::Int(_) => "integer",
        Value::Float(_) => "float",
        Value::Timestamp(_) => "instant",
        Value::Bytes(bytes) => return format!("bytes {}", hex::encode(bytes)),
        _ => "text",
    };
    format!("{kind} {}", value.to_text())
}

fn read_mark(mark: &str) -> Value {
    let (kind, text) = mark.split_once(' ').unwrap_or_default();
    let typed = match kind {
        "integer" => text.parse().ok().map(Value::Int),
        "float" => text.parse().ok().map(Value::Float),
        "instant" => text.parse().ok().map(Value::Timestamp),
        "bytes" => hex::decode(text).ok().map(Value::Bytes),
        _ => None,
    };
    typed.unwrap_or(text.into())
}
