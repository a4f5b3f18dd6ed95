use leat_record::{RecordPath, Value};

use crate::{record, text_of};

const ORDER: &str = r#"{"id":"007","total":10.50,"big":12345678901234567891,"day":"31/12/2024",
    "lines":[{"sku":"a","count":2},{"sku":"b","count":5}],"buyer":{"name":"Ada King","tags":["x","y","z"]}}"#;

fn select(path: &str) -> String {
    let order = record(ORDER);
    match RecordPath::parse(path).and_then(|path| path.select(&order)) {
        Ok(selected) => Value::Array(selected.into_iter().map(|one| one.into_value()).collect()).to_text().into(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn paths_select_fields_items_and_descendants() {
    for (path, expected) in [
        ("/total", "[10.50]"),
        ("/absent/deeper", "[null]"),
        ("/buyer/tags[0, -2..-1]", r#"["x","y","z"]"#),
        ("/buyer['name']", r#"["Ada King"]"#),
        ("//sku", r#"["a","b"]"#),
        ("/lines[*][./count > 2]/sku", r#"["b"]"#),
        ("/lines[*]/count[../sku!='b']", "[2]"),
        ("/lines[*]/sku[not(matchesRegex(., 'a|c'))]", r#"["b"]"#),
    ] {
        assert_eq!(select(path), expected, "{path}");
    }
}

#[test]
fn numbers_compare_and_add_with_every_digit() {
    assert_eq!(select("/big > 12345678901234567890"), "[true]");
    assert_eq!(select("/total = 10.5"), "[true]");
    assert_eq!(select("add(9223372036854775807, 1)"), "[9223372036854775808]");
    assert_eq!(select("multiply(0.10, 3)"), "[0.30]");
    assert_eq!(select("divide(0.30, 3)"), "[0.1]");
}

#[test]
fn functions_nest() {
    for (path, expected) in [
        ("toUpperCase(substringAfter(/buyer/name, ' '))", r#"["KING"]"#),
        ("format(toDate(/day, 'dd/MM/yyyy', 'UTC'), 'yyyy-MM-dd HH', 'Asia/Tokyo')", r#"["2024-12-31 09"]"#),
        ("join('+', /buyer/tags)", r#"["x+y+z"]"#),
        ("recordOf('n', count(/lines[*]))", r#"[{"n":2}]"#),
        ("toString(toBytes(/id, 'UTF-16BE'), 'UTF-16BE')", r#"["007"]"#),
    ] {
        assert_eq!(select(path), expected, "{path}");
    }
}

#[test]
fn an_error_gives_the_column_and_the_cause() {
    assert!(select("/lines[0").ends_with("column 9: expected `]`"));
    assert!(select("trim(upper(/id))").ends_with("column 6: there is no function `upper`"));
    assert!(select("name").contains("column 1: expected a path that starts with /"));
    assert!(select(&"trim(".repeat(10_000)).contains("limit of 64 levels"));
    assert!(select("padLeft(/id, 99999999999)").contains("limit of 32 MiB"));
}

#[test]
fn setting_a_place_makes_the_records_on_the_way_but_replaces_no_value() {
    let set = |path: &str| {
        let mut target = record(r#"{"a":1}"#);
        let places = RecordPath::parse(path).unwrap().places(&target).unwrap();
        places[0].set(&mut target, Value::Int(2)).map(|()| text_of(&target))
    };
    assert_eq!(set("/b/c").unwrap(), r#"{"a":1,"b":{"c":2}}"#);
    assert!(set("/a/c").unwrap_err().to_string().starts_with("`a` is 1, not a record"));
}
