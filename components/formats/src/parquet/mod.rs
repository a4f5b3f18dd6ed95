mod leaf;
mod reader;
mod sink;
mod stream;
mod tree;
mod writer;

pub use reader::ParquetReader;
pub use writer::ParquetRecordSetWriter;

fn library_fault(error: parquet::errors::ParquetError) -> leat_record::Error {
    leat_record::Error::data(error)
}
