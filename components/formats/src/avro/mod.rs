mod datums;
mod framing;
mod reader;
mod writer;

use leat_sdk::Registry;

pub(crate) use reader::AvroReader;
pub(crate) use writer::AvroRecordSetWriter;

pub fn register(registry: &mut Registry) {
    registry.service::<AvroReader>().service::<AvroRecordSetWriter>();
}
