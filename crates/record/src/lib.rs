//! Records, their schemas, RecordPath, and the traits by which formats read and write them.
//!
//! A value is never changed on its way through: a number keeps every digit, a record keeps the
//! order of its fields, and a conversion that would lose something is an error.

mod charset;
mod dates;
mod decimal;
mod error;
pub mod flow;
pub mod json;
pub mod limits;
mod path;
mod read_ahead;
mod record;
mod schema;
mod stream;
mod value;
pub mod written_date;

pub use charset::{InvalidBytes, encode};
pub use dates::DateFormats;
pub use decimal::{Decimal, is_number_with_comma};
pub use error::{Error, Position, Result, excerpt};
pub use path::{Place, RecordPath, Selected};
pub use read_ahead::ReadAhead;
pub use record::{Names, Record};
pub use schema::{Conformer, ExtraFields, Field, Inference, NumberRange, Schema, Type, Unit, Validator, valid_name};
pub use stream::{Input, LookupService, Output, RecordReader, RecordSink, RecordStream, RecordWriter, SchemaRegistry};
pub use value::Value;
