mod layout;
mod reader;
mod rows;
mod settings;
mod stream;
mod writer;

pub use reader::CsvReader;
pub use settings::DialectSettings;
pub use stream::{CsvDecoder, Rules};
pub use writer::CsvRecordSetWriter;

/// The reader with its defaults, for examples.
pub const READER: &str = r#"type = "CSVReader""#;
pub const WRITER: &str = r#"type = "CSVRecordSetWriter""#;
