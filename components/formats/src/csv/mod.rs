mod lines;
mod reader;
mod writer;

use leat_sdk::Registry;

pub(crate) use reader::CsvReader;
pub(crate) use writer::{CsvEncoder, CsvRecordSetWriter};

/// The reader with its defaults, for examples.
pub(crate) const READER: &str = r#"type = "CSVReader""#;
pub(crate) const WRITER: &str = r#"type = "CSVRecordSetWriter""#;

pub fn register(registry: &mut Registry) {
    registry.service::<CsvReader>().service::<CsvRecordSetWriter>();
}
