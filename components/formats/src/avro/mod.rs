mod datums;
mod framing;
mod reader;
mod writer;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.service::<reader::AvroReader>().service::<writer::AvroRecordSetWriter>();
}
