//! One run of a source that follows a table, and its backlog.

use std::sync::Arc;

use leat_record::flow::Written;
use leat_record::{RecordWriter, Value};
use leat_sdk::{Backlog, Error, Kept, Level, Next, ReportsBacklog, Result, Source, State, Transaction, async_trait};

use super::open_transactions;
use super::position::{Known, Position, write_mark};
use super::recent::{KEPT_ROWS, Recent, Seen};
use super::table::{Scan, Table};
use crate::arguments::sql_timestamp;
use crate::driver::{Connection, Dialect, primary_key};
use crate::output::{Pieces, number_fragment};
use crate::pool::Pool;
use crate::verify::Check;
use crate::watch::Termination;

const MAX_TIED_ROWS: usize = 1_000_000;
const WAIT_MILLIS: i64 = 5000;

#[derive(Clone)]
pub struct Follower {
    pub pool: Arc<Pool>,
    pub writer: Arc<dyn RecordWriter>,
    pub table_name: String,
    /// Otherwise the name only labels a query.
    pub is_table: bool,
    /// These two are SQL.
    pub columns: String,
    pub from: String,
    /// The names in `columns`, unless that is all.
    pub returned: Option<Vec<String>>,
    pub column: Option<Column>,
    pub page: u64,
    pub skips_the_old: bool,
    pub normalizes: bool,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub quoted: String,
}

/// What one run has read.
struct Reading {
    pieces: Vec<Written>,
    mark: Option<Value>,
    next: Next,
}

#[async_trait]
impl Source for Follower {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let reading = match &self.column {
            Some(column) => self.follow(column, tx),
            None => self.read_all(tx),
        };
        let Reading { pieces, mark, next } = reading.map_err(Error::fault)?;
        let count = pieces.len();
        let mut identifier = None;
        for (index, piece) in pieces.into_iter().enumerate() {
            let mut flowfile = tx.receive(format!("{}/{}", self.pool.uri, self.table_name));
            flowfile.set("tablename", &self.table_name);
            flowfile.set("querydbtable.row.count", piece.count.to_string());
            if let Some((column, mark)) = self.column.as_ref().zip(mark.as_ref()) {
                flowfile.set(&format!("maxvalue.{}", column.name.trim().to_lowercase()), as_nifi_writes(mark));
            }
            let identifier = identifier.get_or_insert_with(|| flowfile.uuid());
            number_fragment(&mut flowfile, identifier, index, count);
            tx.send(piece.replace(flowfile), "success")?;
        }
        if next == Next::Idle {
            tx.note_caught_up();
        }
        Ok(next)
    }
}

fn as_nifi_writes(mark: &Value) -> String {
    let time = match mark {
        Value::Timestamp(time) | Value::LocalTimestamp(time) => *time,
        other => return other.to_text().into(),
    };
    sql_timestamp(time) + if time.subsec_nanosecond() == 0 { ".0" } else { "" }
}

impl Follower {
    fn read_all(&self, tx: &Transaction) -> Result<Reading> {
        let mut pieces = self.pieces();
        self.pool.transaction(&Termination::of(tx), |connection| {
            connection.query(&self.select_all(), &[], &mut |schema, row| pieces.write(schema, row, tx))
        })?;
        Ok(Reading { pieces: pieces.finish(None, tx)?, mark: None, next: Next::Idle })
    }

    /// Each step is a transaction of its own, and so sees all that was committed before it.
    fn follow(&self, column: &Column, tx: &mut Transaction) -> Result<Reading> {
        let termination = Termination::of(tx);
        let mut recent = Recent::load(tx)?;
        let (table, page) = self.pool.transaction(&termination, |connection| {
            let table = self.table(column, connection)?;
            if !recent.fits(&table) {
                recent.start_over(&table, tx);
            }
            let page = self.read_page(column, &table, &mut recent, connection, tx)?;
            Ok((table, page))
        })?;

        let mut awaited = Vec::new();
        let mut settled = recent.due();
        if settled > 0 && self.pool.dialect == Dialect::Postgres {
            // A time can be that of the transaction's start, long before its first write.
            let only_writers = matches!(page.mark, Some(Value::Int(_)));
            self.pool.transaction(&termination, |connection| {
                settled = recent.outlasting(&open_transactions::running(only_writers, connection)?);
                awaited = [recent.awaited(), &open_transactions::prepared(connection)?].concat();
                Ok(())
            })?;
        }
        if !awaited.is_empty() {
            settled = 0;
        }

        let compared = if page.next == Next::Now { settled } else { recent.range_count() };
        let mut pieces = self.read_late(compared, &table, &mut recent, tx)?;
        pieces.extend(page.pieces);

        if settled > 0 && self.pool.dialect == Dialect::MySql {
            let changes = self.pool.transaction(&termination, |connection| {
                open_transactions::show_uncommitted_rows(connection)?;
                recent.changes(settled, &table, connection, tx)
            })?;
            if let Some(change) = changes.iter().find(|change| !change.late.is_empty()) {
                settled = change.index;
                awaited.push("one with uncommitted rows in this table".into());
            }
        }
        recent.forget(settled, tx);
        recent.save(tx)?;

        let mut next = page.next;
        if matches!(next, Next::Later(_)) {
            if awaited.is_empty() {
                next = Next::Now;
            } else {
                let awaited = awaited.join(", ");
                let message = format!(
                    "More than 1,000,000 rows have been read past an open transaction, which may still add a row \
                     before them. Reading goes on when it is committed or rolled back: {awaited}."
                );
                tx.bulletin(Level::Warning, message);
            }
        }
        Ok(Reading { pieces, mark: page.mark, next })
    }

    /// A page ends with all rows of one value, so that it needs no order among them.
    fn read_page(
        &self,
        column: &Column,
        table: &Table,
        recent: &mut Recent,
        connection: &mut dyn Connection,
        tx: &mut Transaction,
    ) -> Result<Reading> {
        let position = Position::load(tx, &self.old_suffix(column));
        let is_skipping = self.skips_the_old && position.is_none();
        let Position { mark, tied } = position.unwrap_or_default();
        if recent.is_full() {
            return Ok(Reading { pieces: Vec::new(), mark, next: Next::Later(tx.now() + WAIT_MILLIS) });
        }
        let page_end = if is_skipping { None } else { table.value_above(mark.as_ref(), self.page - 1, connection)? };
        let (top, next) = match page_end {
            Some(top) => (Some(top), Next::Now),
            None => (table.value_from_top(mark.as_ref(), 0, connection)?, Next::Idle),
        };
        let Some(top) = top else {
            // An empty table has no highest value, and so leaves only the note that it was looked at.
            if is_skipping {
                Position::default().save(tx, &self.old_suffix(column));
            }
            return Ok(Reading { pieces: Vec::new(), mark, next });
        };
        // The last of the skipped rows are remembered, so that a row that is committed among them is not skipped.
        let from = if is_skipping { table.value_from_top(None, KEPT_ROWS as u64, connection)? } else { mark };

        let mut known = Known::new(tied);
        let mut pieces = self.pieces();
        let mut passed = Seen::default();
        let mut tied = Vec::new();
        table.scan(
            &Scan { from: from.as_ref(), to: &top, is_inclusive: true, needs_content: true },
            connection,
            |row| {
                if !is_skipping && !known.take_row(row) {
                    pieces.write(row.schema, &row.record(), tx)?;
                }
                if row.is_at_end {
                    tied.push(row.digest());
                } else if row.has_value() {
                    passed.add(row, table);
                }
                if tied.len() > MAX_TIED_ROWS {
                    let column = table.column;
                    return Err(Error::fault(format!(
                        "More than 1,000,000 rows share one value of {column}. Choose a finer column."
                    )));
                }
                Ok(())
            },
        )?;
        let pieces = pieces.finish(None, tx)?;
        if from.as_ref().map(write_mark) != Some(write_mark(&top)) {
            recent.extend(from.as_ref(), &top, passed, tx);
        }
        tied.sort_unstable();
        let position = Position { mark: Some(top), tied };
        position.save(tx, &self.old_suffix(column));
        Ok(Reading { pieces, mark: position.mark, next })
    }

    /// The rows that have been committed into that many of the oldest ranges since they were read.
    fn read_late(
        &self,
        count: usize,
        table: &Table,
        recent: &mut Recent,
        tx: &mut Transaction,
    ) -> Result<Vec<Written>> {
        let mut written = Vec::new();
        if count == 0 {
            return Ok(written);
        }
        self.pool.transaction(&Termination::of(tx), |connection| {
            for mut change in recent.changes(count, table, connection, tx)? {
                // In SQLite, each query has a schema of its own.
                let mut pieces = self.pieces();
                recent.read_late(&mut change, table, connection, |row| pieces.write(row.schema, &row.record(), tx))?;
                written.extend(pieces.finish(None, tx)?);
                recent.accept(change, tx);
            }
            Ok(())
        })?;
        Ok(written)
    }

    fn unread_rows(&self, state: &mut State, connection: &mut dyn Connection) -> Result<u64> {
        let Some(column) = &self.column else {
            return connection.count(&format!("SELECT COUNT(*) {}", self.from), &[]);
        };
        let table = self.table(column, connection)?;
        let position = Position::load(state, &self.old_suffix(column));
        if self.skips_the_old && position.is_none() {
            return Ok(0);
        }
        let Position { mark, tied } = position.unwrap_or_default();
        let mut unread = table.count_above(mark.as_ref(), connection)?;
        if let Some(mark) = &mark {
            let mut known = Known::new(tied);
            table.scan(
                &Scan { from: Some(mark), to: mark, is_inclusive: true, needs_content: true },
                connection,
                |row| {
                    unread += u64::from(!known.take_row(row));
                    Ok(())
                },
            )?;
        }
        let recent = Recent::load(state)?;
        if recent.fits(&table) {
            let changes = recent.changes(recent.range_count(), &table, connection, state)?;
            unread += changes.iter().map(|change| change.late.len() as u64).sum::<u64>();
        }
        Ok(unread)
    }

    fn table<'a>(&'a self, column: &'a Column, connection: &mut dyn Connection) -> Result<Table<'a>> {
        let dialect = self.pool.dialect;
        let mut key = if self.is_table { primary_key(&self.table_name, dialect, connection)? } else { Vec::new() };
        if let Some(returned) = &self.returned {
            // The user may have no right to the other columns.
            let is_readable = |name: &String| returned.contains(name) || *name == column.name;
            if !key.iter().all(is_readable) {
                key.clear();
            }
        }
        key.sort();
        let key = key.iter().map(|name| dialect.quote(name)).collect();
        Ok(Table { dialect, columns: &self.columns, from: &self.from, column: &column.quoted, key })
    }

    fn pieces(&self) -> Pieces<'_> {
        Pieces::new(&*self.writer, None, self.page, self.normalizes)
    }

    fn select_all(&self) -> String {
        format!("SELECT {} {}", self.columns, self.from)
    }

    fn old_suffix(&self, column: &Column) -> String {
        format!("{}.{}", self.table_name, column.name)
    }
}

#[async_trait]
impl ReportsBacklog for Follower {
    async fn backlog(&self, mut kept: Kept) -> Result<Option<Backlog>, String> {
        let rows = self.pool.inspect(|connection| self.unread_rows(&mut kept.state, connection))?;
        Ok(Some(Backlog { records: Some(rows), ..Backlog::default() }))
    }

    fn is_remote(&self) -> bool {
        true
    }
}

#[async_trait]
impl Check for Follower {
    async fn check(&self, pool: &Pool) -> Result<String, String> {
        pool.inspect(|connection| {
            let Some(column) = &self.column else { return connection.rehearse(&self.select_all()) };
            let scan = Scan { from: None, to: &Value::Null, is_inclusive: true, needs_content: true };
            let query = self.table(column, connection)?.scan_query(&scan);
            connection.rehearse(&query.sql)
        })?;
        let order = self.column.as_ref().map(|column| format!(" by `{}`", column.name)).unwrap_or_default();
        Ok(format!("Connected to {}. This user may read `{}`{order}.", pool.uri, self.table_name))
    }
}
