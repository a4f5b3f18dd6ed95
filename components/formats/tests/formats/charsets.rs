use crate::support::*;

#[test]
fn bytes_that_the_character_set_lacks_fail_unless_they_are_to_be_replaced() {
    let cases: [(&str, &[u8]); 4] = [
        (CSV_IN, b"name\na\xFFb\n"),
        (JSON_IN, b"\n{\"name\":\"a\xFFb\"}"),
        ("XMLReader", b"<r>\n<name>a\xFFb</name></r>"),
        ("GrokReader\ngrok_expressions = '%{GREEDYDATA:name}'", b"first\na\xFFb\n"),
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
