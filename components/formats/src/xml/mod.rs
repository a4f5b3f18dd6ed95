mod elements;
mod reader;
mod shape;
mod writer;

pub use reader::XmlReader;
pub use writer::XmlRecordSetWriter;
