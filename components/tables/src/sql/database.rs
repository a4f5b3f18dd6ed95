//! A private SQLite database for one query, in which that query can only read its sources.

use leat_record::limits::MAX_RECORD_BYTES;
use leat_sdk::DataSize;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, Result};

use super::table::{Profile, SharedScan, Source};
use super::{functions, vtab};
use crate::limit::Deadline;

/// SQLite has one such limit for the whole process. Tables and sorts spill to a file long before it.
pub const MAX_HEAP: DataSize = DataSize(1 << 30);
const STEPS_BETWEEN_CHECKS: i32 = 250;

/// With `copied`, each source is a real table, for SQLite to index and go over as often as it
/// needs; [`copy`] fills those.
pub fn open(
    sources: &[Source],
    profiles: &[Profile],
    scans: &[SharedScan],
    copied: bool,
    deadline: Deadline,
) -> Result<Connection> {
    // The empty name gives a database that spills to a temporary file when it outgrows the cache.
    let mut connection = Connection::open("")?;
    connection.execute_batch("PRAGMA case_sensitive_like = ON")?;
    connection.pragma_update(None, "hard_heap_limit", MAX_HEAP.0 as i64)?;
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || deadline.has_passed()))?;
    // Otherwise a misspelt name in double quotes is taken for text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, 2 * MAX_RECORD_BYTES as i32)?;
    functions::add_to(&connection)?;
    for (index, (source, profile)) in sources.iter().zip(profiles).enumerate() {
        let name = if copied { stream_name(source) } else { source.name.into() };
        vtab::add_table(&connection, &name, index, profile, scans[index].clone())?;
        if copied {
            let columns = profile.declaration(index);
            connection.execute_batch(&format!("PRAGMA journal_mode = OFF; CREATE TABLE {}({columns})", source.name))?;
        }
    }
    Ok(connection)
}

fn stream_name(source: &Source) -> String {
    format!("leat_{}", source.name)
}

pub fn copy(connection: &Connection, source: &Source) -> Result<()> {
    connection.execute_batch(&format!("INSERT INTO {} SELECT * FROM {}", source.name, stream_name(source)))
}

/// From here on, statements can only select. Recursion is refused, as it need never end.
pub fn restrict(connection: &mut Connection) -> Result<()> {
    connection.authorizer(Some(|context: AuthContext| {
        let allowed = match context.action {
            AuthAction::Select => true,
            AuthAction::Function { function_name } => !matches!(function_name, "load_extension" | "fts3_tokenizer"),
            AuthAction::Read { table_name, .. } => {
                let table = table_name.to_ascii_lowercase();
                !["sqlite_", "pragma_", "dbstat", "leat_"].iter().any(|prefix| table.starts_with(prefix))
            }
            _ => false,
        };
        if allowed { Authorization::Allow } else { Authorization::Deny }
    }))
}

pub fn release(connection: &mut Connection) -> Result<()> {
    connection.authorizer(None::<fn(AuthContext) -> Authorization>)
}
