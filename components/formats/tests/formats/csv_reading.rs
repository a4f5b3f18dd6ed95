use crate::support::*;

const CLEAN: &str = r#"[{"id":1,"name":"Zoë","city":"Oslo"},{"id":2,"name":"Bo","city":null}]"#;

#[test]
fn files_as_spreadsheets_save_them_read_like_a_clean_one() {
    for saved in [
        "id,name,city\n1,Zoë,Oslo\n2,Bo,\n",
        "\u{feff}id,name,city\r\n1,Zoë,Oslo\r\n2,Bo,",
        "id;name;city\r1;Zoë;Oslo\r2;Bo;\r",
        "id\tname\tcity\n1\tZoë\tOslo\n2\tBo\t\n",
        "sep=|\nid|name|city\n1|Zoë|Oslo\n2|Bo|\n",
        "\n,,\nid,name,city\n\n1,Zoë,Oslo\n , ,\n2,Bo,\n,,\n\n",
        "People,,\nid,name,city\n1,Zoë,Oslo\n2,Bo,\n",
        "People\nAs of May\n\nid;name;city\n1;Zoë;Oslo\n2;Bo;\n",
        ",id,name,city,,\n,1,Zoë,Oslo,,\n,2,Bo,,,\n",
        "\"id\",\"name\",\"city\"\n\"1\",\"Zoë\",\"Oslo\"\n\"\",\"\",\"\"\n\"2\",\"Bo\",\"\"\n",
        "id, name, city\n1, \"Zoë\", Oslo\n2, Bo, \n",
    ] {
        assert_eq!(read(CSV_IN, saved), CLEAN, "{saved:?}");
    }
    assert_eq!(read(CSV_IN, utf16("\u{feff}id\tname\tcity\r\n1\tZoë\tOslo\r\n2\tBo\t\r\n")), CLEAN);
}

#[test]
fn a_quoted_field_may_hold_a_line_break_a_separator_and_a_quote() {
    assert_eq!(
        read(CSV_IN, "\u{feff}a,b\n\"x\r\ny, \"\"z\"\"\",C:\\temp\n"),
        r#"[{"a":"x\r\ny, \"z\"","b":"C:\\temp"}]"#
    );
}

#[test]
fn a_type_is_inferred_only_where_nothing_is_lost() {
    assert_eq!(
        read(CSV_IN, "a,b,c,d,e,f,g\n01,1.50,+1,12E3,true,TRUE,12345678901234567890\n"),
        r#"[{"a":"01","b":1.50,"c":"+1","d":"12E3","e":true,"f":"TRUE","g":12345678901234567890}]"#
    );
}

#[test]
fn one_code_in_the_last_row_keeps_the_whole_column_text() {
    let json = read(CSV_IN, format!("zip\n{}01234\n", "12345\n".repeat(20_000)));
    assert!(json.starts_with(r#"[{"zip":"12345"},"#) && json.ends_with(r#"{"zip":"01234"}]"#));
}

#[test]
fn a_header_alone_is_zero_records_and_the_next_file_reads_as_usual() {
    let mut runner = runner("ConvertRecord", CSV_IN, CSV_OUT, "");
    runner.enqueue(&[], "a,b\n").enqueue(&[], "").enqueue(&[], "c\n1\n").run().unwrap();
    let outputs = runner.take("success");
    let seen: Vec<_> =
        outputs.iter().map(|output| (output.text(), output.attribute("record.count").unwrap())).collect();
    assert_eq!(seen, [("a,b\n", "0"), ("", "0"), ("c\n1\n", "1")]);
}

#[test]
fn a_bad_row_is_reported_with_its_line() {
    assert_unreadable(CSV_IN, "a,b\n\"x\ny\",1\n\n1,2,3\n4,5\n", &["line 5: field 3", "value_separator"]);
    assert_unreadable(CSV_IN, "a,b,c\r\n1,2,3\r\n4,5\r\n", &["line 3: the row has 2 of 3", "allow_short_rows"]);
    assert_unreadable(CSV_IN, "a,b\n1,\"x\n2,y\n", &["line 2: a quote is opened and never closed"]);
    assert_unreadable(CSV_IN, "a,b\n1,\"x\"y\n", &["line 2: field 2 goes on", "quote_character"]);
    assert_unreadable(CSV_IN, format!("a,b\n{}1\n", "1,2\n".repeat(50_000)), &["line 50002:"]);
}

#[test]
fn what_is_ambiguous_fails_with_the_setting_that_decides_it() {
    let title = "Team\nname,city\nBo,Oslo\nAl,Rome\n";
    assert_unreadable(CSV_IN, title, &["line 1:", "set `skip_lines` to 1"]);
    assert!(read("CSVReader skip_lines = 1", title).starts_with(r#"[{"name":"Bo""#));
    let two_ways = "a,b;c\n1,2;3\n";
    assert_unreadable(CSV_IN, two_ways, &["set `value_separator`"]);
    assert_eq!(read("CSVReader value_separator = ';'", two_ways), r#"[{"a,b":1.2,"c":3}]"#);
}

#[test]
fn another_character_set_is_named_rather_than_guessed() {
    assert_unreadable(CSV_IN, b"a\nx\nZo\xeb\n", &["line 3:", "character_set"]);
    assert_unreadable(CSV_IN, utf16("a,b\n1,2\n"), &["character_set"]);
    assert_eq!(read("CSVReader character_set = 'windows-1252'", b"a\nZo\xeb\n"), r#"[{"a":"Zoë"}]"#);
}

#[test]
fn a_decimal_comma_is_text_where_the_setting_says_point() {
    let saved = "item;price\ntea;1,50\nrice;2,25\n";
    assert!(read("CSVReader decimal_separator = 'point'", saved).contains(r#""price":"1,50""#));
    assert!(read("CSVReader decimal_separator = 'comma'", saved).contains(r#""price":1.50"#));
}

#[test]
fn columns_with_no_name_or_the_same_name_are_all_kept() {
    assert_eq!(read(CSV_IN, ",a,a\n0,1,2\n"), r#"[{"column_1":0,"a":1,"a_2":2}]"#);
    assert_unreadable("CSVReader allow_duplicate_header_names = false", "a,a\n1,2\n", &["two columns are named"]);
}

#[test]
fn the_dialect_can_be_set_in_full() {
    let reader = r#"CSVReader
        value_separator = '::'
        quote_character = "'"
        escape_character = '\'
        comment_marker = '#'
        null_string = 'n/a'
        trim_fields = true
        allow_short_rows = true
        treat_first_line_as_header = false"#;
    assert_eq!(
        read(reader, "# note\n'it\\'s':: n/a \n a\\::b\n"),
        r#"[{"column_1":"it's","column_2":null},{"column_1":"a::b","column_2":null}]"#
    );
}

#[test]
fn a_given_schema_converts_and_a_misfit_is_reported_with_its_line() {
    let fields = r#"{"name":"n","type":"int"},{"name":"day","type":{"type":"int","logicalType":"date"}}"#;
    let reader = with_schema("CSVReader date_format = 'dd.MM.yyyy'", fields);
    assert_eq!(read(&reader, "day,n\n31.12.2024,007\n"), r#"[{"n":7,"day":"2024-12-31"}]"#);
    assert_unreadable(&reader, "day,n\n31.12.2024,1\n31.12.2024,x\n", &["line 3: the field /n is \"x\""]);
}

#[test]
fn a_setting_that_would_be_ignored_or_is_not_supported_is_refused_by_name() {
    for (reader, named) in [
        ("CSVReader schema_text = '{}'", "schema_access_strategy"),
        ("CSVReader csv_format = 'informix-unload'", "informix-unload"),
        ("CSVReader character_set = 'EBCDIC'", "EBCDIC"),
        ("CSVReader value_separator = '\"'", "value_separator"),
    ] {
        assert!(refusal("ConvertRecord", reader, JSON_OUT, "").contains(named), "{reader}");
    }
}
