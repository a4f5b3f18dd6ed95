mod elements;
mod names;
mod reader;
mod shape;
mod writer;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.service::<reader::XmlReader>().service::<writer::XmlRecordSetWriter>();
}
