use crate::support::*;

const BINARY: [(&str, &str); 2] = [("AvroRecordSetWriter", "AvroReader"), ("ParquetRecordSetWriter", "ParquetReader")];

#[test]
fn inferred_values_come_back_from_avro_and_parquet_as_they_were() {
    let json = r#"[
        {"First Name":"Zoë","id":9223372036854775807,"big":123456789012345678901234567890,"price":1.50,"ratio":0.1,
         "mixed":1,"list":[[1,null],[]],"box":{"tags":[{"k":true}],"none":{}}},
        {"First Name":null,"id":-1,"big":-1,"price":-0.05,"ratio":1e300,"mixed":{"a":"b"},"list":[],"box":null}]"#;
    for (writer, reader) in BINARY {
        assert_eq!(read(reader, convert_bytes(JSON_IN, writer, json).unwrap()), read(JSON_IN, json), "{writer}");
    }
}

#[test]
fn every_given_type_comes_back_and_passes_from_one_format_to_the_other() {
    let logical = |base: &str, name: &str| format!(r#"{{"type":"{base}","logicalType":"{name}"}}"#);
    let columns = [
        (r#""int""#.into(), "-7"),
        (r#""float""#.into(), "0.1"),
        (r#""bytes""#.into(), "[0,-1]"),
        (r#"{"type":"fixed","name":"F","size":1}"#.into(), "[7]"),
        (r#"{"type":"enum","name":"E","symbols":["A","B"]}"#.into(), r#""B""#),
        (r#"{"type":"map","values":["null","long"]}"#.into(), r#"{"a":1,"b":null}"#),
        (r#"{"type":"fixed","name":"D","size":9,"logicalType":"decimal","precision":20,"scale":3}"#.into(), "-12.340"),
        (logical("string", "uuid"), r#""123e4567-e89b-12d3-a456-426614174000""#),
        (logical("int", "date"), r#""9999-12-31""#),
        (logical("int", "time-millis"), r#""23:59:59.999""#),
        (logical("long", "timestamp-micros"), r#""1969-12-31T23:59:59.000001Z""#),
        (logical("long", "local-timestamp-nanos"), r#""2024-03-31T02:30:00.123456789""#),
    ];
    let list = |item: &dyn Fn(usize, &(String, &str)) -> String| {
        (columns.iter().enumerate()).map(|(at, column)| item(at, column)).collect::<Vec<_>>().join(",")
    };
    let typed = with_schema(JSON_IN, &list(&|at, (kind, _)| format!(r#"{{"name":"f{at}","type":{kind}}}"#)));
    let json = format!("[{{{}}}]", list(&|at, (_, value)| format!(r#""f{at}":{value}"#)));
    for ((writer, reader), (next_writer, next_reader)) in BINARY.into_iter().zip(BINARY.into_iter().rev()) {
        let first = convert_bytes(&typed, writer, &json).unwrap();
        assert_eq!(read(reader, &first), json, "{writer}");
        assert_eq!(
            read(next_reader, convert_bytes(reader, next_writer, first).unwrap()),
            json,
            "{writer}, then {next_writer}"
        );
    }
}

#[test]
fn many_records_with_a_late_field_pass_through_each_compression() {
    let json =
        (0..8000).map(|n| format!("{{\"n\":{n},\"tags\":[\"t{n}\",\"u\"]}}\n")).collect::<String>() + r#"{"late":"x"}"#;
    let expected = convert(JSON_IN, CSV_OUT, &json);
    for (writer, reader) in [
        ("AvroRecordSetWriter compression_format = 'deflate'", "AvroReader"),
        ("AvroRecordSetWriter compression_format = 'snappy'", "AvroReader"),
        ("ParquetRecordSetWriter compression_type = 'zstd'\nrow_group_size = '1 KB'", "ParquetReader"),
        ("ParquetRecordSetWriter compression_type = 'gzip'", "ParquetReader"),
    ] {
        assert!(convert(reader, CSV_OUT, convert_bytes(JSON_IN, writer, &json).unwrap()) == expected, "{writer}");
    }
}

#[test]
fn no_records_still_make_a_file_with_its_columns() {
    for (writer, reader) in BINARY {
        assert_eq!(convert(reader, CSV_OUT, convert_bytes(CSV_IN, writer, "a,b\n").unwrap()), "a,b\n");
        assert_eq!(read(reader, convert_bytes(JSON_IN, writer, "[]").unwrap()), "[]");
    }
}

#[test]
fn a_file_that_is_cut_short_never_passes_for_a_shorter_one() {
    for (writer, reader) in BINARY {
        let file = convert_bytes(CSV_IN, writer, "a,b\n1,x\n2,y\n").unwrap();
        let mut runner = runner("ConvertRecord", reader, JSON_OUT, "");
        let passed: Vec<_> = (0..file.len()).filter_map(|length| outcome(&mut runner, &file[..length]).ok()).collect();
        // Avro's header alone is a valid file.
        assert!(passed.is_empty() || (reader == "AvroReader" && passed == [b"[]"]), "{reader}: {passed:?}");
    }
}
