//! Writing Avro, and the values that its reader shares.

mod encoder;
mod values;

pub use encoder::{AvroEncoder, avro_writer, library_schema};
pub use values::decode;
