mod leaf;
mod reader;
mod sink;
mod stream;
mod tree;
mod writer;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry.service::<reader::ParquetReader>().service::<writer::ParquetRecordSetWriter>();
}

fn library_fault(error: parquet::errors::ParquetError) -> leat_record::Error {
    leat_record::Error::data(error)
}
