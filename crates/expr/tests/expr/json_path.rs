use leat_expr::json_path::{Edit, JsonPath};
use serde_json::{Value, json};

const SHOP: &str = r#"{
    "name": "shop", "limit": 10, "a b": null,
    "books": [
        {"title": "A", "price": 8.50, "tags": ["x", "y"], "id": 9007199254740993},
        {"title": "b", "price": 12, "tags": [], "id": 9007199254740992},
        {"title": "C", "price": 0.1, "isbn": "1"}
    ],
    "bike": {"price": 20}
}"#;

fn read(path: &str) -> Option<String> {
    let document: Value = SHOP.parse().unwrap();
    let path = JsonPath::new(path).unwrap_or_else(|error| panic!("{path}: {error}"));
    path.read(&document).unwrap().map(|found| found.to_string())
}

#[test]
fn paths_select_as_in_jayway() {
    for (path, expected) in [
        ("name", r#""shop""#),
        ("$['a b']", "null"),
        ("$.books[-1].title", r#""C""#),
        ("$.books[0,2].title", r#"["A","C"]"#),
        ("$.books[1:].price", "[12,0.1]"),
        ("$.books.[*].isbn", r#"["1"]"#),
        ("$..price", "[8.50,12,0.1,20]"),
        ("$..tags[0]", r#"["x"]"#),
        ("$..nothing", "[]"),
        ("$.books[2]['title','isbn','no']", r#"{"title":"C","isbn":"1"}"#),
        ("$.books.length()", "3"),
        ("$.books[*].tags.length()", "[2,0]"),
        ("$..price.sum()", "40.60"),
        ("$..id.max()", "9007199254740993"),
        ("$.bike.keys()", r#"["price"]"#),
    ] {
        assert_eq!(read(path).as_deref(), Some(expected), "{path}");
    }
}

#[test]
fn a_path_whose_definite_start_is_missing_is_not_found() {
    for path in ["$.nothing", "$.books[3]", "$.name.first", "$.nothing[*].title"] {
        assert_eq!(read(path), None, "{path}");
    }
}

#[test]
fn filters_compare_exactly() {
    for (filter, titles) in [
        ("@.isbn", "C"),
        ("!@.isbn && @.price<$.limit", "A"),
        ("@.price == 8.5 || (@.price >= 12)", "Ab"),
        ("@.id > 9007199254740992", "A"),
        ("@.isbn != '1'", "Ab"),
        ("@.isbn == 1", "C"),
        ("@.isbn === 1", ""),
        ("@.title =~ /[ab]/i", "Ab"),
        ("@.title in ['A', \"C\"]", "AC"),
        ("'y' in @.tags", "A"),
        ("@.tags anyof ['y', 'z']", "A"),
        ("@.tags empty true", "b"),
        ("@.tags.length() > 1", "A"),
    ] {
        let expected: Value = titles.chars().map(String::from).collect();
        for start in ["$.books", "$.."] {
            assert_eq!(read(&format!("{start}[?({filter})].title")), Some(expected.to_string()), "{filter}");
        }
    }
}

#[test]
fn faulty_paths_are_refused_with_the_position() {
    for (path, cause) in [
        ("$.", "expected a name (at character 3)"),
        ("$.a b", "['a b']"),
        ("$[1", "expected `]`"),
        ("$[?(@.a = 1)]", "the operator = is not supported"),
        ("$.a.concat()", "concat is not supported"),
    ] {
        let error = JsonPath::new(path).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn scanning_the_text_finds_what_reading_the_document_finds() {
    for source in ["$", "$.books[0].price", "$.books[1]", "$['a b']", "$.name.x", "$.books[7]", "$[0]"] {
        let scanned = JsonPath::new(source).unwrap().scan(SHOP).unwrap();
        assert_eq!(scanned.map(|text| text.parse::<Value>().unwrap().to_string()), read(source), "{source}");
    }
    for faulty in [r#"{"a": 1, "b": }"#, r#"{"a": 1} x"#, "", "nope"] {
        assert!(JsonPath::new("$.a").unwrap().scan(faulty).is_err(), "{faulty}");
    }
}

#[test]
fn an_edit_reaches_every_match_even_inside_another() {
    let edited = |path, edit| {
        let mut document = json!({"l": [1, 2, 3, {"l": [2]}]});
        JsonPath::new(path).unwrap().edit(&mut document, &edit).unwrap();
        document
    };
    assert_eq!(edited("$..l[?(@ < 3)]", Edit::Delete), json!({"l": [3, {"l": []}]}));
    assert_eq!(edited("$..l", Edit::Add(json!(0))), json!({"l": [1, 2, 3, {"l": [2, 0]}, 0]}));
}
