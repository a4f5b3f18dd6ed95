//! Reading CSV.

mod layout;
mod rows;
mod settings;
mod stream;

pub use rows::Dialect;
pub use settings::{CsvFormat, DialectSettings, VaryingDialect};
pub use stream::{CsvDecoder, Rules};
