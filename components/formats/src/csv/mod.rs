mod lines;
mod reader;
mod writer;

use leat_sdk::Registry;

/// The reader with its defaults, for examples.
pub(crate) const READER: &str = r#"type = "CSVReader""#;
pub(crate) const WRITER: &str = r#"type = "CSVRecordSetWriter""#;

pub fn register(registry: &mut Registry) {
    registry.service::<reader::CsvReader>().service::<writer::CsvRecordSetWriter>();
}
