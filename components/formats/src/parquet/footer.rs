//! Reads the footer of a Parquet file, and mends what would make the library lose values in silence.

use std::sync::Arc;

use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::ChunkReader;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

pub fn read(content: &impl ChunkReader) -> Result<ParquetMetaData> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(content)?;
    let file = footer.file_metadata();
    // Some writers leave the file's count at 0, and the library then reads no rows.
    let rows = footer.row_groups().iter().map(|group| group.num_rows()).fold(0, i64::saturating_add);
    let schema = SchemaDescriptor::new(with_intervals_as_bytes(&file.schema_descr().root_schema_ptr())?);
    let file = FileMetaData::new(
        file.version(),
        rows,
        file.created_by().map(String::from),
        None,
        Arc::new(schema),
        file.column_orders().cloned(),
    );
    Ok(ParquetMetaData::new(file, footer.into_builder().take_row_groups()))
}

/// The library would drop the months of an interval.
fn with_intervals_as_bytes(kind: &TypePtr) -> Result<TypePtr> {
    Ok(match &**kind {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(with_intervals_as_bytes).collect::<Result<_>>()?;
            Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields })
        }
        Type::PrimitiveType { basic_info, type_length, .. }
            if basic_info.converted_type() == ConvertedType::INTERVAL =>
        {
            let bytes = Type::primitive_type_builder(basic_info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            Arc::new(bytes.with_repetition(basic_info.repetition()).with_length(*type_length).build()?)
        }
        Type::PrimitiveType { .. } => kind.clone(),
    })
}
