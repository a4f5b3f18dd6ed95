//! What one record may hold. Readers refuse more, so that memory does not follow the input.

use crate::Error;

/// Levels of records and arrays inside one another.
pub const MAX_DEPTH: usize = 64;

/// The encoded size of one record.
pub const MAX_RECORD_BYTES: usize = 32 << 20;

/// Distinct fields in an inferred schema or a header, counted over all levels.
pub const MAX_FIELDS: usize = 20_000;

pub fn too_deep() -> Error {
    Error::data(format!("the record is nested deeper than the limit of {MAX_DEPTH} levels"))
}

pub fn too_large(hint: &str) -> Error {
    Error::data(format!("the record is larger than the limit of {} MiB; {hint}", MAX_RECORD_BYTES >> 20))
}

pub fn too_many_fields() -> Error {
    Error::data(format!(
        "the records have more than the limit of {MAX_FIELDS} distinct fields; \
         if field names hold data, give a schema that declares them as a map"
    ))
}
