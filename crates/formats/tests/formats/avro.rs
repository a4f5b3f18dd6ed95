use crate::support::*;

const FIELDS: &str = r#"{"name":"n","type":"long"},{"name":"s","type":["null","string"]}"#;

#[test]
fn bare_records_are_written_and_read_by_a_given_schema() {
    let json = r#"[{"n":1,"s":"ab"},{"n":-1,"s":null}]"#;
    let bare =
        convert_bytes(JSON_IN, &with_schema("AvroRecordSetWriter schema_write_strategy = 'no-schema'", FIELDS), json)
            .unwrap();
    assert_eq!(bare, [2, 2, 4, b'a', b'b', 1, 0]);
    let reader = with_schema("AvroReader", FIELDS);
    assert_eq!(read(&reader, &bare), json);
    assert_unreadable(&reader, &bare[..6], &["record 2:", "cut short"]);
    assert_unreadable("AvroReader", &bare, &["not an Avro file"]);
}

#[test]
fn a_file_is_read_as_a_newer_schema_has_it() {
    let file = convert_bytes(CSV_IN, "AvroRecordSetWriter", "old\n1\n").unwrap();
    let newer = r#"{"name":"new","type":"double","aliases":["old"]},{"name":"unit","type":"string","default":"kg"}"#;
    assert_eq!(read(&with_schema("AvroReader", newer), file), r#"[{"new":1.0,"unit":"kg"}]"#);
}

#[test]
fn a_given_schema_is_embedded_as_it_was_written() {
    let fields = r#"{"name":"size","doc":"As on the label","type":{"type":"enum","name":"Size","symbols":["S"]}}"#;
    let file = convert_bytes(CSV_IN, &with_schema("AvroRecordSetWriter", fields), "size\nS\n").unwrap();
    let header = String::from_utf8_lossy(&file);
    assert!(header.contains("As on the label") && header.contains(r#""name":"Size""#));
}
