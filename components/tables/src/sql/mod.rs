//! Runs SQL over streams of records, with SQLite.
//!
//! A query that only filters and projects goes *row by row*: it reads its source once, and takes
//! the fields that it passes on straight from the record. For any other, a first pass finds every
//! field and what it holds, so that a value can be restored from what SQLite gives back.

mod column;
mod database;
mod dates;
mod functions;
mod numerals;
mod operands;
mod outline;
mod results;
mod rewrite;
mod table;
mod token;
mod usage;
mod vtab;

use std::sync::Arc;

use leat_expr::{Attributes, Expression};
use leat_record::{Error, Record, Result, Schema, Value};
use rusqlite::{Connection, ErrorCode};

use crate::limit::Deadline;
use column::{Class, Sql};
use results::Layout;
pub use table::Source;
use table::{Profile, Scan, SharedScan};
use token::Token;

/// How many records a row-by-row query looks at to learn the fields that it names.
const SAMPLE_RECORDS: usize = 16;

/// A query that is ready to run, as often as needed.
pub struct Query<'a> {
    sources: &'a [Source<'a>],
    scans: Vec<SharedScan>,
    connection: Connection,
    text: String,
    values: Vec<Value>,
    layout: Layout,
    copied: bool,
    deadline: Deadline,
}

/// Why a query does not compile.
enum CompileError {
    /// It might, over records with other fields.
    Columns(Error),
    Other(Error),
}

impl CompileError {
    /// SQLite has one code for every mistake in a query, so only its message tells them apart.
    fn from_sqlite(message: &str) -> Self {
        let error = Error::data(format!("the query is not valid: {message}"));
        if message.contains("column") { Self::Columns(error) } else { Self::Other(error) }
    }
}

impl From<Error> for CompileError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        match error {
            CompileError::Columns(error) | CompileError::Other(error) => error,
        }
    }
}

/// Finds the faults that do not depend on the data.
pub fn check(query: &Expression, tables: &[&'static str]) -> Result<()> {
    let Some(tokens) = token::tokenize_unevaluated(query)? else {
        return Ok(());
    };
    let open = &|| Err(Error::data("a check reads nothing"));
    let sources: Vec<_> = tables.iter().map(|name| Source { name, open }).collect();
    match Query::compile(&tokens, &sources, vec![Profile::default(); tables.len()], false, &Deadline::for_check()) {
        // Which table has a column is for the data to say.
        Ok(_) | Err(CompileError::Columns(_)) => Ok(()),
        Err(CompileError::Other(error)) => Err(error),
    }
}

impl<'a> Query<'a> {
    pub fn prepare(
        query: &Expression,
        attributes: &dyn Attributes,
        sources: &'a [Source<'a>],
        deadline: &Deadline,
    ) -> Result<Self> {
        let tokens = token::tokenize(query, attributes)?;
        let mut profiles = Vec::new();
        for source in sources {
            let mut scan = Scan::default();
            let stream = scan.stream.insert((source.open)()?);
            let mut profile = Profile::of(stream.as_ref())?;
            let mut record = Record::default();
            if sources.len() == 1 && outline::is_row_by_row(&tokens) {
                while scan.sample.len() < SAMPLE_RECORDS && stream.read(&mut record)? {
                    profile.observe(&record)?;
                    scan.sample.push_back(record.clone());
                }
                if let Some(query) = Self::row_by_row(&tokens, sources, profile.clone(), deadline) {
                    *query.scans[0].lock() = scan;
                    return Ok(query);
                }
            }
            while stream.read(&mut record)? {
                profile.observe(&record)?;
            }
            profiles.push(profile);
        }
        let mut query = Self::compile(&tokens, sources, profiles, false, deadline)?;
        if query.copied {
            query.copy_sources()?;
        }
        Ok(query)
    }

    /// `None` where the sample leaves in doubt what a field that the query names is.
    fn row_by_row(
        tokens: &[Token],
        sources: &'a [Source<'a>],
        mut sample: Profile,
        deadline: &Deadline,
    ) -> Option<Self> {
        for column in sample.columns.values_mut() {
            column.is_sampled = true;
            let is_named =
                || tokens.iter().filter_map(Token::name).any(|name| column.sql_name.eq_ignore_ascii_case(name));
            let is_unsure = matches!(column.class(), Class::Empty | Class::Exact | Class::Mixed);
            if (is_unsure || column.dates().is_some()) && is_named() {
                return None;
            }
        }
        Self::compile(tokens, sources, vec![sample], true, deadline).ok()
    }

    fn compile(
        written: &[Token],
        sources: &'a [Source<'a>],
        mut profiles: Vec<Profile>,
        row_by_row: bool,
        deadline: &Deadline,
    ) -> Result<Self, CompileError> {
        rewrite::refuse_unsupported(written)?;
        let copied = !outline::is_single_scan(written);
        let scans: Vec<_> = sources.iter().map(|_| SharedScan::default()).collect();
        loop {
            let columns: Vec<_> = profiles.iter().flat_map(|profile| profile.columns.values()).collect();
            let mut tokens = rewrite::rewrite(written, &columns);
            let items = results::annotate(written, &mut tokens, row_by_row);
            let (text, values) = token::render(&tokens);
            let mut connection = database::open(sources, &profiles, &scans, copied, deadline.clone()).map_err(fault)?;
            database::restrict(&mut connection).map_err(fault)?;
            let layout =
                connection.prepare(&text).map(|statement| Layout::new(&statement, &items, &profiles, row_by_row));
            let error = match layout {
                Ok(layout) => {
                    return Ok(Self {
                        sources,
                        scans,
                        connection,
                        text,
                        values,
                        layout,
                        copied,
                        deadline: deadline.clone(),
                    });
                }
                Err(error) if is_interrupt(&error) => return Err(deadline.error().into()),
                Err(error) => fault(error).to_string(),
            };
            let Some(missing) = error.strip_prefix("no such column: ") else {
                return Err(CompileError::from_sqlite(&error));
            };
            let missing = missing.split(" - should this be").next().unwrap_or(missing).trim_matches('"');
            if !assume_column(missing, &mut profiles)? {
                let names: Vec<_> = profiles
                    .iter()
                    .flat_map(|profile| profile.columns.keys())
                    .take(50)
                    .map(|name| name.as_str())
                    .collect();
                let message = format!("no such column: {missing}; the records have {}", names.join(", "));
                return Err(CompileError::Columns(Error::data(message)));
            }
        }
    }

    fn copy_sources(&mut self) -> Result<()> {
        database::release(&mut self.connection).map_err(fault)?;
        for (source, scan) in self.sources.iter().zip(&self.scans) {
            scan.lock().stream = Some((source.open)()?);
            database::copy(&self.connection, source).map_err(|error| self.cause(error))?;
        }
        database::restrict(&mut self.connection).map_err(fault)
    }

    /// The fields of the result, with the types that the sources declare for those passed on.
    pub fn schema(&self) -> Arc<Schema> {
        self.layout.schema.clone()
    }

    pub fn run(&mut self, emit: &mut dyn FnMut(&Record) -> Result<()>) -> Result<()> {
        for (source, scan) in self.sources.iter().zip(&self.scans).filter(|_| !self.copied) {
            let mut scan = scan.lock();
            if scan.stream.is_none() {
                scan.stream = Some((source.open)()?);
            }
        }
        let mut statement = self.connection.prepare(&self.text).map_err(|error| self.cause(error))?;
        let values = self.values.iter().map(|value| Sql(value, Class::Empty));
        let mut rows = statement.query(rusqlite::params_from_iter(values)).map_err(fault)?;
        let mut result = Record::default();
        while let Some(row) = rows.next().map_err(|error| self.cause(error))? {
            self.layout.fill(row, &mut self.scans[0].lock().current, &mut result).map_err(fault)?;
            emit(&result)?;
        }
        for scan in self.scans.iter() {
            *scan.lock() = Scan::default();
        }
        Ok(())
    }

    /// The reader's own error, if that is what stopped SQLite.
    fn cause(&self, error: rusqlite::Error) -> Error {
        if is_interrupt(&error) {
            return self.deadline.error();
        }
        self.scans.iter().find_map(|scan| scan.lock().error.take()).unwrap_or_else(|| fault(error))
    }
}

/// A source with no records cannot show its fields, so it is taken to have those that are asked for.
fn assume_column(reference: &str, profiles: &mut [Profile]) -> Result<bool> {
    for name in reference.rsplit('.') {
        for profile in profiles.iter_mut() {
            if !profile.has_records && !profile.columns.contains_key(name) {
                return profile.add(name, None).map(|_| true);
            }
        }
    }
    Ok(false)
}

fn is_interrupt(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted)
}

fn fault(error: rusqlite::Error) -> Error {
    match (error.sqlite_error_code(), error) {
        (Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen), error) => {
            std::io::Error::other(format!("the temporary file of the query: {error}")).into()
        }
        (Some(ErrorCode::OutOfMemory), _) => {
            Error::data(format!("the query ran past the fixed memory limit of {} for all queries", database::MAX_HEAP))
        }
        (_, error) if error.to_string().contains("not authorized") || error.to_string().contains("is prohibited") => {
            Error::data("a query can only select from its FlowFile, and cannot recurse")
        }
        (_, rusqlite::Error::SqlInputError { msg, .. }) => Error::data(msg),
        (_, error) => Error::data(error),
    }
}
