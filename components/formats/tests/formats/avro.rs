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

fn reader_of_numbers(settings: &str) -> String {
    with_schema("AvroReader", r#"{"name":"n","type":"long"}"#) + "\n" + settings
}

#[test]
fn confluent_framing_is_refused_until_it_is_named() {
    let framed = [0, 0, 0, 0, 7, 84];
    assert_unreadable(&reader_of_numbers(""), framed, &["Confluent", "schema 7", "`framing`"]);
    assert_unreadable("AvroReader", framed, &["Confluent", "schema 7", "`framing`"]);
    // A large id, and a record of another schema.
    assert_unreadable(&reader_of_numbers(""), [0, 0, 64, 0, 0, 84], &["Confluent"]);
    assert_unreadable(&reader_of_numbers(""), [0, 0, 0, 0, 7, 84, 2], &["Confluent"]);

    let confluent = reader_of_numbers("framing = 'confluent'");
    assert_eq!(read(&confluent, [framed, framed].concat()), r#"[{"n":42},{"n":42}]"#);
    assert_unreadable(&confluent, [0, 0, 0, 0, 7, 84, 2], &["no Confluent header"]);
    assert_unreadable(&confluent, [84], &["no Confluent header"]);
    assert_unreadable(&confluent, &framed[..5], &["cut short"]);
    let pinned = |id| reader_of_numbers(&format!("framing = 'confluent'\nconfluent_schema_id = {id}"));
    assert_eq!(read(&pinned(7), framed), r#"[{"n":42}]"#);
    assert_unreadable(&pinned(8), framed, &["schema 7", "confluent_schema_id"]);
    assert_eq!(read(&reader_of_numbers("framing = 'none'"), framed).matches('n').count(), 6);
}

#[test]
fn bare_records_that_begin_with_zeros_are_read() {
    let reader = with_schema("AvroReader", FIELDS);
    let json = r#"[{"n":0,"s":null},{"n":1,"s":"ab"}]"#;
    assert_eq!(read(&reader, [0, 0, 2, 2, 4, b'a', b'b']), json);
    let mut counted = runner("ConvertRecord", &reader_of_numbers(""), JSON_OUT, "");
    counted.enqueue(&[("record.count", "6")], [0, 0, 0, 0, 7, 84]).run().unwrap();
    assert_eq!(counted.take("success").len(), 1);
}

#[test]
fn single_object_encoding_is_read_if_it_names_the_given_schema() {
    let object = [0xC3, 0x01, 0xDB, 0xA3, 0xDD, 0x11, 0xB3, 0x8A, 0x48, 0x42, 2];
    let days = |service| with_schema(service, r#"{"name":"day","type":{"type":"int","logicalType":"date"}}"#);
    for service in ["AvroReader", "AvroReader framing = 'single-object'"] {
        assert_eq!(read(&days(service), object), r#"[{"day":"1970-01-02"}]"#);
    }
    assert_unreadable(&reader_of_numbers(""), object, &["single-object", "`framing`"]);
    assert_unreadable(&reader_of_numbers("framing = 'single-object'"), object, &["fingerprint"]);
    assert_unreadable("AvroReader", object, &["single-object"]);
}

#[test]
fn a_message_with_bytes_left_after_its_record_is_refused() {
    for origin in [("kafka.count", "1"), ("mqtt.topic", "levels")] {
        let mut auto = runner("ConvertRecord", &reader_of_numbers(""), JSON_OUT, "");
        auto.enqueue(&[origin], [2, 4]).run().unwrap();
        assert!(auto.take("failure")[0].attribute("failure.reason").unwrap().contains("bytes left"));
        let mut bare = runner("ConvertRecord", &reader_of_numbers("framing = 'none'"), JSON_OUT, "");
        bare.enqueue(&[origin], [2, 4]).run().unwrap();
        assert_eq!(texts(&mut bare, "success"), [r#"[{"n":1},{"n":2}]"#]);
    }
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

#[test]
fn the_records_behind_an_empty_block_are_read() {
    let one = convert_bytes(JSON_IN, &with_schema("AvroRecordSetWriter", FIELDS), r#"{"n":1,"s":null}"#).unwrap();
    let marker = &one[one.len() - 16..];
    // A block is a count, a size, its records and the marker.
    let empty = [&[0, 0], marker].concat();
    let second = [&[2, 4, 4, 0], marker].concat();
    let gapped = [&one[..], &empty, &empty, &second, &empty].concat();
    assert_eq!(read("AvroReader", gapped), r#"[{"n":1,"s":null},{"n":2,"s":null}]"#);
}

#[test]
fn every_codec_is_written_and_read() {
    let json = r#"[{"n":1,"s":"ab"},{"n":-1,"s":null}]"#;
    for codec in ["deflate", "snappy", "zstandard", "bzip2", "xz"] {
        let file =
            convert_bytes(JSON_IN, &format!("AvroRecordSetWriter compression_format = '{codec}'"), json).unwrap();
        assert!(String::from_utf8_lossy(&file).contains(codec));
        assert_eq!(read("AvroReader", file), json);
    }
}

/// A file of one value, made byte by byte.
fn file_of(schema: &str, value: &[u8]) -> Vec<u8> {
    let length = |bytes: &[u8]| match bytes.len() * 2 {
        short @ ..128 => vec![short as u8],
        long => vec![long as u8 | 128, (long >> 7) as u8],
    };
    let schema = schema.as_bytes();
    let marker = [7; 16];
    [b"Obj\x01\x02\x16avro.schema", &length(schema)[..], schema, &[0], &marker, &[2], &length(value), value, &marker]
        .concat()
}

#[test]
fn a_value_that_is_no_record_is_a_field() {
    assert_eq!(read("AvroReader", file_of(r#""string""#, b"\x04hi")), r#"[{"value":"hi"}]"#);
    assert_eq!(read("AvroReader", file_of(r#"{"type":"array","items":"int"}"#, &[2, 6, 0])), r#"[{"value":[3]}]"#);
}

#[test]
fn a_duration_keeps_its_bytes() {
    let fixed = r#"{"type":"fixed","name":"D","size":12"#;
    let file = file_of(&format!(r#"{fixed},"logicalType":"duration"}}"#), b"twelve bytes");
    let plain = read("AvroReader", file_of(&format!("{fixed}}}"), b"twelve bytes"));
    assert_eq!(read("AvroReader", &file), plain);
    assert_eq!(read("AvroReader", convert_bytes("AvroReader", "AvroRecordSetWriter", file).unwrap()), plain);
}
