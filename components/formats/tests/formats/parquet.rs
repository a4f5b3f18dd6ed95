use std::sync::Arc;

use parquet::data_type::{FixedLenByteArrayType, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use crate::support::*;

/// A file of one column, made by the library alone.
fn foreign(column: &str, write: impl FnOnce(&mut SerializedColumnWriter) -> parquet::errors::Result<usize>) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {column} }}")).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    write(&mut column).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn the_librarys_own_reader_sees_the_same_nesting() {
    let file =
        convert_bytes(JSON_IN, "ParquetRecordSetWriter", r#"{"a":[{"b":[1,null]},{"b":[]},null]} {"a":null}"#).unwrap();
    let reader = SerializedFileReader::new(bytes::Bytes::from(file)).unwrap();
    let rows: Vec<_> = reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect();
    assert_eq!(rows, ["{a: [{b: [1, null]}, {b: []}, null]}", "{a: null}"]);
}

#[test]
fn the_list_layouts_of_older_writers_are_read() {
    for column in ["repeated int32 a;", "required group a (LIST) { repeated int32 array; }"] {
        let file = foreign(column, |writer| {
            writer.typed::<Int32Type>().write_batch(&[1, 2], Some(&[1, 1, 0]), Some(&[0, 1, 0]))
        });
        assert_eq!(read("ParquetReader", file), r#"[{"a":[1,2]},{"a":[]}]"#);
    }
}

#[test]
fn unsigned_numbers_and_int96_times_keep_every_digit() {
    let unsigned =
        foreign("required int64 a (UINT_64);", |writer| writer.typed::<Int64Type>().write_batch(&[-1], None, None));
    assert_eq!(read("ParquetReader", unsigned), r#"[{"a":18446744073709551615}]"#);
    let time = Int96::from(vec![1, 0, 2_440_589]);
    let legacy = foreign("required int96 a;", |writer| writer.typed::<Int96Type>().write_batch(&[time], None, None));
    assert_eq!(read("ParquetReader", legacy), r#"[{"a":"1970-01-02T00:00:00.000000001Z"}]"#);
}

#[test]
fn a_page_that_does_not_match_its_checksum_is_refused() {
    // Written by pyarrow, uncompressed and with `write_page_checksum`.
    let mut file = include_bytes!("checksummed.parquet").to_vec();
    assert_eq!(read("ParquetReader", &file), r#"[{"s":"intact"}]"#);
    let value = file.windows(6).position(|bytes| bytes == b"intact").unwrap();
    file[value] = b'a';
    assert_unreadable("ParquetReader", file, &["checksum"]);
}

#[test]
fn brotli_and_half_floats_are_read() {
    // Written by pyarrow.
    assert_eq!(
        read("ParquetReader", include_bytes!("brotli_half.parquet")),
        r#"[{"x":1.5,"all":[-2.0]},{"x":null,"all":[]}]"#
    );
}

#[test]
fn the_rows_of_a_file_that_says_it_has_none_are_read() {
    let numbers: Vec<_> = (0..47).collect();
    let mut file = foreign("required int32 a;", |writer| writer.typed::<Int32Type>().write_batch(&numbers, None, None));
    // In Thrift, the file's count of 47 and then its list of one row group.
    let count = file.windows(4).position(|bytes| bytes == [0x16, 94, 0x19, 0x1C]).unwrap();
    file[count + 1] = 0;
    assert_eq!(
        SerializedFileReader::new(bytes::Bytes::from(file.clone())).unwrap().metadata().file_metadata().num_rows(),
        0
    );
    assert_eq!(read("ParquetReader", file).matches('{').count(), 47);
}

#[test]
fn an_interval_keeps_its_months() {
    let file = foreign("required fixed_len_byte_array(12) a (INTERVAL);", |writer| {
        writer.typed::<FixedLenByteArrayType>().write_batch(
            &[vec![1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0].into()],
            None,
            None,
        )
    });
    assert_eq!(read("ParquetReader", file), r#"[{"a":[1,0,0,0,2,0,0,0,3,0,0,0]}]"#);
}
