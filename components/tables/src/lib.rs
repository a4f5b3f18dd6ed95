//! Working with the records of a FlowFile: the record processors and lookups.

pub mod lookup;
pub mod records;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    lookup::register(registry);
    records::register(registry);
}
