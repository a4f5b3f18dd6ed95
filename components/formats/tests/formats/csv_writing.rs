use crate::support::*;

#[test]
fn a_field_first_seen_in_the_last_record_gets_a_column() {
    let csv = convert(JSON_IN, CSV_OUT, format!("{}{}", "{\"b\":1}\n".repeat(5000), r#"{"a":[1,{"x":2}],"b":2}"#));
    assert!(csv.starts_with("b,a\n1,\n") && csv.ends_with("2,\"[1,{\"\"x\"\":2}]\"\n"));
}

#[test]
fn text_stays_text_in_a_spreadsheet() {
    let cells = ["=1+1", "@SUM(A1)", "-2+3|x", "+47 (22) 55-00", "-5", "@ines", "-"];
    let json: String = cells.map(|cell| format!(r#"{{"a":"{cell}"}}"#)).concat();
    assert_eq!(convert(JSON_IN, CSV_OUT, &json), "a\n'=1+1\n'@SUM(A1)\n'-2+3|x\n+47 (22) 55-00\n-5\n@ines\n-\n");
    assert!(convert(JSON_IN, "CSVRecordSetWriter escape_formulas = false", &json).starts_with("a\n=1+1\n"));
}

#[test]
fn a_record_of_nulls_is_not_mistaken_for_an_empty_row() {
    for json in [r#"[{"a":null},{"a":1}]"#, r#"[{"a":null,"b":null}]"#] {
        assert_eq!(read(CSV_IN, convert(JSON_IN, CSV_OUT, json)), json);
    }
}

#[test]
fn quoting_and_separators_follow_the_settings() {
    let write =
        |properties: &str| convert_bytes(JSON_IN, &format!("{CSV_OUT} {properties}"), r#"{"a":1,"b":"x,y","c":null}"#);
    for (properties, expected) in [
        ("quote_mode = 'non-numeric'", "\"a\",\"b\",\"c\"\n1,\"x,y\",\n"),
        ("csv_format = 'tdf'\nnull_string = 'NULL'", "a\tb\tc\r\n1\tx,y\tNULL\r\n"),
        ("quote_mode = 'none'\nescape_character = '\\'\ninclude_header_line = false", "1,x\\,y,\n"),
    ] {
        assert_eq!(write(properties).unwrap(), expected.as_bytes(), "{properties}");
    }
    assert!(write("quote_mode = 'none'").unwrap_err().contains("needs quotes"));
}

#[test]
fn a_character_that_the_character_set_lacks_is_an_error() {
    let write = |set: &str| convert_bytes(JSON_IN, &format!("{CSV_OUT} character_set = '{set}'"), r#"{"a":"é☃"}"#);
    assert!(write("windows-1252").unwrap_err().contains("has no \"☃\""));
    assert_eq!(write("UTF-16LE").unwrap(), utf16("\u{feff}a\né☃\n"));
}

#[test]
fn a_given_schema_picks_columns_only_if_dropping_is_asked_for() {
    let fields = r#"{"name":"b","type":"string"}"#;
    let json = r#"{"a":1,"b":2}"#;
    assert!(convert_bytes(JSON_IN, &with_schema(CSV_OUT, fields), json).unwrap_err().contains("extra_fields"));
    assert_eq!(convert(JSON_IN, &with_schema("CSVRecordSetWriter extra_fields = 'drop'", fields), json), "b\n2\n");
}
