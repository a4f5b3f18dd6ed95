use crate::support::*;

#[test]
fn bytes_that_the_character_set_lacks_fail_unless_they_are_to_be_replaced() {
    let cases: [(&str, &[u8]); 3] = [
        (CSV_IN, b"name\na\xFFb\n"),
        (JSON_IN, b"\n{\"name\":\"a\xFFb\"}"),
        ("XMLReader", b"<r>\n<name>a\xFFb</name></r>"),
    ];
    for (reader, input) in cases {
        for charset in ["UTF-8", "Shift_JIS", "EUC-KR", "windows-1253"] {
            let reader = format!("{reader}\ncharacter_set = '{charset}'");
            assert_unreadable(&reader, input, &["line 2", charset, "`character_set`", "`invalid_bytes`"]);
            let replaced = read(&format!("{reader}\ninvalid_bytes = 'replace'"), input);
            assert!(replaced.contains("a\u{fffd}b"), "{replaced}");
        }
    }
}

#[test]
fn broken_utf16_fails_also_where_only_its_mark_names_it() {
    let start = utf16("\u{feff}name\na");
    for end in [&b"\x00\xD8b\x00"[..], b"b"] {
        assert_unreadable(CSV_IN, [&start, end].concat(), &["line 2", "UTF-16LE"]);
    }
}

#[test]
fn characters_stay_whole_across_reads_and_a_real_replacement_character_is_data() {
    let name = "\u{fffd}😀é".repeat(40_000);
    let csv = format!("\u{feff}name\n{name}\n");
    let json = format!(r#"[{{"name":"{name}"}}]"#);
    assert!(read(CSV_IN, &csv) == json && read(CSV_IN, utf16(&csv)) == json);
}

#[test]
fn dos_and_ebcdic_pages_are_read_and_written_under_their_usual_names() {
    let cases: [(&str, &str, &[u8]); 7] = [
        ("IBM850", "Mü", b"n\nM\x81\n"),
        ("cp437", "ß░", b"n\n\xE1\xB0\n"),
        ("IBM00858", "€", b"n\n\xD5\n"),
        ("IBM037", "Mü[", b"\x95\x25\xD4\xDC\xBA\x25"),
        ("Cp1047", "Mü[", b"\x95\x25\xD4\xDC\xAD\x25"),
        ("IBM01141", "ü€", b"\x95\x25\xD0\x9F\x25"),
        ("ISO-8859-1", "ü", b"n\n\xFC\n"),
    ];
    for (charset, text, bytes) in cases {
        let json = format!(r#"[{{"n":"{text}"}}]"#);
        assert_eq!(read(&format!("{CSV_IN} character_set = '{charset}'"), bytes), json);
        assert_eq!(convert_bytes(JSON_IN, &format!("{CSV_OUT} character_set = '{charset}'"), json).unwrap(), bytes);
    }
    assert_eq!(read("CSVReader character_set = 'IBM037'", b"\x95\x15\xD4\x15"), r#"[{"n":"M"}]"#);
}

#[test]
fn utf32_is_known_by_its_mark() {
    let json = format!(r#"[{{"n":"{}"}}]"#, "é😀".repeat(20_000));
    for (charset, mark) in [("UTF-32LE", [0xFF, 0xFE, 0, 0]), ("UTF-32BE", [0, 0, 0xFE, 0xFF])] {
        let csv = convert_bytes(JSON_IN, &format!("{CSV_OUT} character_set = '{charset}'"), &json).unwrap();
        assert!(csv.starts_with(&mark) && read(CSV_IN, &csv) == json);
        assert_unreadable(CSV_IN, &csv[..csv.len() - 1], &["line 2", charset]);
    }
}

#[test]
fn latin1_and_ascii_are_read_as_windows_1252_but_written_strictly() {
    for charset in ["ISO-8859-1", "US-ASCII"] {
        assert_eq!(read(&format!("{CSV_IN} character_set = '{charset}'"), b"n\n\x80\n"), r#"[{"n":"€"}]"#);
        let written = convert_bytes(JSON_IN, &format!("{CSV_OUT} character_set = '{charset}'"), r#"{"n":"€"}"#);
        assert!(written.unwrap_err().contains(&format!("{charset} has no")));
    }
}
