//! Record readers and writers. A folder holds one format, which is built from the parts in `leat_codec`.

pub mod avro;
pub mod csv;
pub mod defaults;
mod example;
pub mod excel;
pub mod grok;
pub mod json;
pub mod parquet;
pub mod schema_registry;
mod start;
pub mod xml;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    avro::register(registry);
    csv::register(registry);
    defaults::register(registry);
    excel::register(registry);
    grok::register(registry);
    json::register(registry);
    parquet::register(registry);
    schema_registry::register(registry);
    xml::register(registry);
}
