//! Reading CSV.

mod decoder;
mod layout;
mod piece;
mod rows;
mod settings;

pub use decoder::{CsvDecoder, Rules};
pub use rows::Dialect;
pub use settings::{CsvFormat, DialectSettings, VaryingDialect};
