//! Record readers and writers, and the record processors.
//!
//! A folder holds one format. Each implements a `Decoder` or an `Encoder`, around which `service`
//! puts what all formats share.

mod avro;
mod binary;
mod csv;
mod excel;
mod grok;
mod json;
mod lookup;
mod parquet;
mod processors;
mod service;
mod table;
mod text;
mod typing;
mod xml;

use leat_sdk::Registry;

pub use avro::avro_writer;

pub fn register(registry: &mut Registry) {
    registry
        .service::<avro::AvroReader>()
        .service::<avro::AvroRecordSetWriter>()
        .service::<csv::CsvReader>()
        .service::<csv::CsvRecordSetWriter>()
        .service::<excel::ExcelReader>()
        .service::<grok::GrokReader>()
        .service::<json::JsonRecordSetWriter>()
        .service::<json::JsonTreeReader>()
        .service::<lookup::CsvRecordLookupService>()
        .service::<lookup::SimpleCsvFileLookupService>()
        .service::<lookup::SimpleKeyValueLookupService>()
        .service::<parquet::ParquetReader>()
        .service::<parquet::ParquetRecordSetWriter>()
        .service::<service::AvroSchemaRegistry>()
        .service::<xml::XmlReader>()
        .service::<xml::XmlRecordSetWriter>();
    processors::register(registry);
}
