use crate::support::{only, runner};

const ATTRIBUTES: &[(&str, &str)] = &[("filename", "f"), ("b", "\"x\""), ("a", " [1.10] ")];

fn object(properties: &str) -> String {
    let (_, output) =
        only(&mut runner("AttributesToJSON", &format!("properties = {{ {properties} }}")), ATTRIBUTES, "body");
    assert_eq!(output.text(), "body");
    output.attributes["JSONAttributes"].clone()
}

#[test]
fn attributes_are_chosen_by_list_by_pattern_or_all() {
    assert!(object("").contains(r#""filename":"f""#) && object("").contains("uuid"));
    assert_eq!(object("include_core_attributes = false"), r#"{"a":" [1.10] ","b":"\"x\""}"#);
    assert_eq!(object("attributes_list = 'z, filename'"), r#"{"z":"","filename":"f"}"#);
    assert_eq!(
        object("attributes_list = ['z'], null_value = true, attributes_regular_expression = 'file.*|name'"),
        r#"{"z":null,"filename":"f"}"#
    );
}

#[test]
fn json_in_an_attribute_can_be_nested() {
    assert_eq!(object("attributes_list = 'a,b', json_handling_strategy = 'nested'"), r#"{"a":[1.10],"b":"\"x\""}"#);
    let (went, output) =
        only(&mut runner("AttributesToJSON", "properties.json_handling_strategy = 'nested'"), &[("a", "[x]")], "");
    assert_eq!(went, "failure");
    assert!(output.attributes["failure.reason"].contains("`a` is not valid JSON"));
}

#[test]
fn the_content_can_be_indented() {
    let settings =
        "properties = { attributes_list = 'filename', destination = 'flowfile-content', pretty_print = true }";
    assert_eq!(only(&mut runner("AttributesToJSON", settings), ATTRIBUTES, "").1.text(), "{\n  \"filename\": \"f\"\n}");
}
