mod footer;
mod pieces;
mod reader;
mod sink;
mod writer;

use leat_sdk::Registry;

pub(crate) use reader::ParquetReader;
pub(crate) use writer::ParquetRecordSetWriter;

pub fn register(registry: &mut Registry) {
    registry.service::<ParquetReader>().service::<ParquetRecordSetWriter>();
}

fn library_fault(error: parquet::errors::ParquetError) -> leat_record::Error {
    match error {
        // The disk's fault is not the data's.
        parquet::errors::ParquetError::External(cause) => match cause.downcast::<std::io::Error>() {
            Ok(fault) if fault.raw_os_error().is_some() => (*fault).into(),
            Ok(other) => leat_record::Error::data(other),
            Err(other) => leat_record::Error::data(other),
        },
        _ => leat_record::Error::data(error),
    }
}
