mod elements;
mod names;
mod outline;
mod reader;
mod shape;
mod writer;

use leat_sdk::Registry;

pub(crate) use outline::Outline;
pub(crate) use reader::XmlReader;
pub(crate) use writer::{XmlEncoder, XmlRecordSetWriter};

pub fn register(registry: &mut Registry) {
    registry.service::<XmlReader>().service::<XmlRecordSetWriter>();
}
