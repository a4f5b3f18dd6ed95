use crate::support::*;

const ARRAY: &str = "XMLReader expect_records_as_array = true";
const BARE: &str = "XMLRecordSetWriter omit_xml_declaration = true";

#[test]
fn a_field_has_the_same_form_in_every_record() {
    let xml = r#"<all xmlns:x="urn:x"><r><x:n>1</x:n><p>5</p></r><r><x:n>02</x:n><x:n/><p unit="kg">6</p></r></all>"#;
    assert_eq!(read(ARRAY, xml), r#"[{"n":["1"],"p":{"value":5}},{"n":["02",null],"p":{"unit":"kg","value":6}}]"#);
}

#[test]
fn text_is_kept_whole() {
    let xml = "<r><a> x &amp; <![CDATA[<y>]]>&#233;<!-- note --></a><b>one<c>2</c></b></r>";
    assert_eq!(read("XMLReader", xml), r#"[{"a":" x & <y>é","b":{"c":2,"value":"one2"}}]"#);
}

#[test]
fn the_declared_encoding_is_used() {
    assert_eq!(
        read("XMLReader", b"<?xml version='1.0' encoding='ISO-8859-1'?><r><a>Zo\xeb</a></r>"),
        r#"[{"a":"Zoë"}]"#
    );
    assert_eq!(read("XMLReader", utf16("\u{feff}<?xml version='1.0' encoding='UTF-16'?><r a='ë'/>")), r#"[{"a":"ë"}]"#);
}

#[test]
fn no_entity_of_a_dtd_is_resolved() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let doctype =
        format!("<!DOCTYPE r [<!ENTITY outside SYSTEM \"file://{}\"><!ENTITY inside \"x\">]>", file.path().display());
    assert_unreadable("XMLReader", format!("{doctype}\n<r>&outside;</r>"), &["line 2:", "&outside;", "never resolved"]);
    assert_unreadable("XMLReader", format!("{doctype}<r a='&inside;'/>"), &["inside"]);
    assert_eq!(read("XMLReader", format!("{doctype}<r a='1'/>")), r#"[{"a":1}]"#);
}

#[test]
fn broken_xml_is_reported_with_its_line() {
    assert_unreadable(ARRAY, "<all>\n<r><a>1</b></r></all>", &["line 2:", "not well formed"]);
    assert_unreadable(ARRAY, "<all><r><a>1</a></r>", &["cut short"]);
    assert_unreadable(ARRAY, "a,b\n1,2\n", &["outside any record"]);
    assert_unreadable(ARRAY, b"<all>\n<r>\xeb</r></all>", &["line 2:", "character_set"]);
    assert_unreadable("XMLReader", "<a>".repeat(100_000), &["limit of 64 levels"]);
}

#[test]
fn a_given_schema_decides_arrays_and_types() {
    let reader =
        with_schema("XMLReader", r#"{"name":"n","type":{"type":"array","items":"int"}},{"name":"s","type":"string"}"#);
    assert_eq!(read(&reader, "<r><s>5</s><n>07</n></r>"), r#"[{"n":[7],"s":"5"}]"#);
}

#[test]
fn names_and_text_cannot_break_out_of_their_elements() {
    let xml = convert(JSON_IN, BARE, r#"{"1 a><b":"</r>\r&","c":null}"#);
    assert_eq!(xml, "<records><record><_1_a__b>&lt;/r&gt;&#13;&amp;</_1_a__b><c></c></record></records>");
    assert_eq!(read(ARRAY, xml), r#"[{"_1_a__b":"</r>\r&","c":null}]"#);
    assert!(convert_bytes(JSON_IN, BARE, r#"{"a":"\u0001"}"#).unwrap_err().contains("XML does not allow"));
}

#[test]
fn arrays_are_wrapped_as_set() {
    for (wrapping, expected) in [
        ("no-wrapping", "<a>1</a><a>2</a>"),
        ("use-property-as-wrapper", "<item><a>1</a><a>2</a></item>"),
        ("use-property-for-elements", "<a><item>1</item><item>2</item></a>"),
    ] {
        let writer = format!("{BARE}\nname_of_root_tag = ''\nwrap_elements_of_arrays = '{wrapping}'");
        assert_eq!(convert(JSON_IN, &writer, r#"{"a":[1,2]}"#), format!("<record>{expected}</record>"));
        assert!(convert_bytes(JSON_IN, &writer, "{} {}").unwrap_err().contains("name_of_root_tag"));
    }
}

#[test]
fn parts_that_share_a_name_stay_apart() {
    for (xml, json) in [
        ("<i xmlns:m='urn:m'><m:title>Photo</m:title><title>News</title></i>", r#"{"m_title":"Photo","title":"News"}"#),
        ("<i xmlns:a='urn:a' xmlns:b='urn:b'><a:n>1</a:n><b:n>2</b:n></i>", r#"{"a_n":1,"b_n":2}"#),
        ("<i xmlns:a='urn:a' xmlns:b='urn:a'><a:n>1</a:n><b:n>2</b:n></i>", r#"{"n":[1,2]}"#),
        ("<i><n xmlns='urn:a'>1</n><n xmlns='urn:b'>2</n></i>", r#"{"n":1,"n_2":2}"#),
        ("<p id='1'><id>A7</id></p>", r#"{"attr_id":1,"id":"A7"}"#),
        ("<p id='1'><id>2</id><attr_id>3</attr_id></p>", r#"{"attr_id_2":1,"id":2,"attr_id":3}"#),
        ("<p value='1'>one</p>", r#"{"value":1,"value_text":"one"}"#),
    ] {
        assert_eq!(read("XMLReader", xml), format!("[{json}]"));
    }
    assert_eq!(read(ARRAY, "<l><p id='1'/><p><id>2</id></p></l>"), r#"[{"attr_id":1},{"id":2}]"#);
}

#[test]
fn a_given_schema_picks_among_namesakes() {
    let fields = r#"{"name":"attr_id","type":"int"},{"name":"id","type":["null","string"]}"#;
    let xml = "<l day='1'><p id='1'><id>A7</id></p><q id='2'/></l>";
    assert_eq!(read(&with_schema(ARRAY, fields), xml), r#"[{"attr_id":1,"id":"A7"},{"attr_id":2,"id":null}]"#);
    let fields = r#"{"name":"element","type":"string"},{"name":"l_day","type":"int"}"#;
    assert_eq!(read(&with_schema(ARRAY, fields), "<l day='1'><p/></l>"), r#"[{"element":"p","l_day":1}]"#);
}

#[test]
fn a_sentence_keeps_the_words_of_the_elements_in_it() {
    assert_eq!(
        read(ARRAY, "<l><p><d>Take <b k='x'>two</b> a day</d></p><p><d><i>None</i></d></p><p><d>7</d></p></l>"),
        r#"[{"d":{"b":{"k":"x","value":"two"},"value":"Take two a day"}},{"d":{"i":"None","value":"None"}},{"d":{"value":"7"}}]"#
    );
}

#[test]
fn records_keep_their_own_name_where_names_differ() {
    assert_eq!(
        read(ARRAY, "<l><add id='1'/><delete id='2'/></l>"),
        r#"[{"element":"add","id":1},{"element":"delete","id":2}]"#
    );
    let reader = format!("{ARRAY}\nfield_name_for_element = 'action'");
    assert_eq!(read(&reader, "<l><add id='1'/></l>"), r#"[{"action":"add","id":1}]"#);
}

#[test]
fn records_get_the_attributes_of_the_root() {
    let xml = "<orders shop='A' xmlns:xsi='urn:i' xsi:schemaLocation='x'><o id='1'/><o id='2'/></orders>";
    assert_eq!(read(ARRAY, xml), r#"[{"orders_shop":"A","id":1},{"orders_shop":"A","id":2}]"#);
    assert_eq!(read(&format!("{ARRAY}\ninclude_root_attributes = false"), xml), r#"[{"id":1},{"id":2}]"#);
}

#[test]
fn a_named_element_is_an_array_even_alone() {
    let xml = "<order><line><sku>a</sku><tag>x</tag></line></order>";
    assert_eq!(read("XMLReader array_elements = 'line, tag'", xml), r#"[{"line":[{"sku":"a","tag":["x"]}]}]"#);
}
