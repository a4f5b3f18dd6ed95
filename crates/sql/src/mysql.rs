//! MySQL and MariaDB.

use std::sync::Arc;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use leat_record::{Decimal, Record, Schema, Type, Unit, Value};
use leat_sdk::{Error, Result, wait};
use mysql_async::consts::{ColumnFlags, ColumnType::*};
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Conn, Opts, Value as Cell};

use crate::driver::{Connection, Visit, in_time, is_passing, schema_of, unreadable};

const BINARY_CHARSET: u16 = 63;
/// A full disk, too many connections, denied access, a lock wait, a read-only server.
const PASSING_CODES: [u16; 8] = [1021, 1040, 1044, 1114, 1142, 1203, 1205, 1290];
/// Without strict mode, the server cuts a value short to make it fit.
const SESSION: &str =
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')";

pub struct MySql {
    /// Taken only to be dropped, which needs a runtime.
    connection: Option<Conn>,
    timeout: Duration,
}

impl MySql {
    pub fn connect(options: Opts, timeout: Duration) -> Result<Self> {
        let connection = wait(call(timeout, Conn::new(options))).map_err(Error::fault)?;
        let mut mysql = Self { connection: Some(connection), timeout };
        mysql.command(SESSION)?;
        Ok(mysql)
    }

    fn open(&mut self) -> &mut Conn {
        self.connection.as_mut().expect("it is there until it is dropped")
    }
}

impl Drop for MySql {
    fn drop(&mut self) {
        wait(async { drop(self.connection.take()) });
    }
}

impl Connection for MySql {
    fn command(&mut self, sql: &str) -> Result<()> {
        wait(call(self.timeout, self.open().query_drop(sql)))
    }

    fn query(&mut self, sql: &str, values: &[Value], visit: Visit) -> Result<Arc<Schema>> {
        let (timeout, cells) = (self.timeout, values.iter().map(cell_of).collect::<Vec<_>>());
        wait(async {
            let mut rows = call(timeout, self.open().exec_iter(sql, cells)).await?;
            let columns: Vec<_> =
                rows.columns_ref().iter().map(|column| (column.name_str().into_owned(), type_of(column))).collect();
            let schema = schema_of(columns.iter().map(|(name, kind)| (name.as_str(), kind.clone())))?;
            while let Some(row) = call(timeout, rows.next()).await? {
                let read = |(cell, (name, kind)): (Cell, &(String, Type))| {
                    value_of(cell, kind).map_err(|cause| unreadable(name, cause))
                };
                let values = row.unwrap().into_iter().zip(&columns).map(read).collect::<Result<_>>()?;
                visit(&schema, &Record::new(schema.names().clone(), values))?;
            }
            call(timeout, rows.drop_result()).await?;
            Ok(schema)
        })
    }
}

async fn call<T>(timeout: Duration, call: impl Future<Output = mysql_async::Result<T>>) -> Result<T> {
    use mysql_async::{DriverError, Error::*};
    in_time(timeout, call).await?.map_err(|error| match error {
        Server(refusal) if is_passing(&refusal.state) || PASSING_CODES.contains(&refusal.code) => {
            Error::fault(format!("MySQL: {}", refusal.message))
        }
        Server(refusal) => Error::data(format!("MySQL: {}", refusal.message)),
        Driver(cause @ (DriverError::StmtParamsMismatch { .. } | DriverError::PacketTooLarge)) => Error::data(cause),
        other => Error::fault(format!("MySQL: {other}")),
    })
}

fn type_of(column: &Column) -> Type {
    let scale = column.decimals().into();
    match column.column_type() {
        MYSQL_TYPE_LONGLONG if column.flags().contains(ColumnFlags::UNSIGNED_FLAG) => {
            Type::Decimal { precision: 20, scale: 0 }
        }
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_YEAR => Type::Int,
        MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => Type::Long,
        MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => Type::Double,
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            // The length counts the point and the sign.
            let marks = u32::from(scale > 0) + u32::from(!column.flags().contains(ColumnFlags::UNSIGNED_FLAG));
            Type::Decimal { precision: column.column_length().saturating_sub(marks).max(scale).max(1), scale }
        }
        MYSQL_TYPE_DATE => Type::Date,
        MYSQL_TYPE_DATETIME => Type::LocalTimestamp(Unit::Micros),
        MYSQL_TYPE_TIMESTAMP => Type::Timestamp(Unit::Micros),
        // A TIME is a span, which can pass 24 hours.
        MYSQL_TYPE_TIME | MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => Type::String,
        _ if column.character_set() == BINARY_CHARSET => Type::Bytes,
        _ => Type::String,
    }
}

fn value_of(cell: Cell, kind: &Type) -> Result<Value, Box<dyn std::error::Error>> {
    Ok(match (cell, kind) {
        // The zero date is MySQL's other spelling of "none".
        (Cell::NULL | Cell::Date(0, 0, 0, ..), _) => Value::Null,
        (Cell::Int(number), _) => Value::Int(number),
        (Cell::UInt(number), _) => Value::Decimal(Decimal::from_unscaled(number, 0)),
        (Cell::Float(number), _) => Value::from_f32(number),
        (Cell::Double(number), _) => Value::Float(number),
        (Cell::Bytes(bytes), Type::Bytes) => Value::Bytes(bytes),
        (Cell::Bytes(bytes), Type::Decimal { .. }) => {
            Value::lenient_number(str::from_utf8(&bytes)?).ok_or("it is no number")?
        }
        (Cell::Bytes(bytes), _) => Value::text(String::from_utf8(bytes)?),
        (Cell::Date(year, month, day, hour, minute, second, micros), _) => {
            let local = DateTime::new(
                year as i16,
                month as i8,
                day as i8,
                hour as i8,
                minute as i8,
                second as i8,
                micros as i32 * 1000,
            )?;
            match kind {
                Type::Date => Value::Date(local.date()),
                Type::Timestamp(_) => Value::Timestamp(TimeZone::UTC.to_timestamp(local)?),
                _ => Value::LocalTimestamp(local),
            }
        }
        (span @ Cell::Time(..), _) => Value::text(span.as_sql(true).trim_matches('\'')),
    })
}

fn cell_of(value: &Value) -> Cell {
    let local = |time: DateTime| time.strftime("%Y-%m-%d %H:%M:%S%.6f").to_string().into();
    match value {
        Value::Null => Cell::NULL,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Bytes(bytes) => bytes.clone().into(),
        Value::Timestamp(instant) => local(TimeZone::UTC.to_datetime(*instant)),
        Value::LocalTimestamp(time) => local(*time),
        other => other.to_text().as_ref().into(),
    }
}
