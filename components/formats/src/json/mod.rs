mod reader;
mod stream;
mod writer;

pub use reader::JsonTreeReader;
pub use writer::JsonRecordSetWriter;

/// The reader with its defaults, for examples.
pub const READER: &str = r#"type = "JsonTreeReader""#;
pub const WRITER: &str = r#"type = "JsonRecordSetWriter""#;
