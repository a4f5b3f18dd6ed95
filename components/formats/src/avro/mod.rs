mod datums;
mod framing;
mod reader;
mod values;
mod writer;

pub use reader::AvroReader;
pub use writer::{AvroRecordSetWriter, avro_writer};
