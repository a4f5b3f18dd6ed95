use leat_sdk::testing::TestRunner;

use crate::support::{assert_fails, assert_refused, only, runner, sent_to};

pub fn settings(transform: &str, spec: &str) -> String {
    format!("properties.jolt_transform = 'jolt-transform-{transform}'\nproperties.jolt_specification = '''{spec}'''")
}

fn jolt(transform: &str, spec: &str) -> TestRunner {
    runner("JoltTransformJSON", &settings(transform, spec))
}

#[track_caller]
fn assert_gives(transform: &str, input: &str, cases: &[(&str, &str)]) {
    for (spec, expected) in cases {
        assert_eq!(sent_to("success", &mut jolt(transform, spec), input).text(), *expected, "{spec}");
    }
}

#[test]
fn shift_copies_what_matches_to_new_places() {
    let input =
        r#"{"id": 1, "tag-a-x": 2, "@t": 3, "rows": [{"k": "a", "v": 1}, {"k": "b", "v": null}, {"k": "a", "v": 3}]}"#;
    assert_gives(
        "shift",
        input,
        &[
            (r#"{"\\@t|id": ["n.&", "all"]}"#, r#"{"n":{"@t":3,"id":1},"all":[3,1]}"#),
            (
                r#"{"tag-*-*": "&(0,2).&(0,1)_n", "rows": null, "*": "rest.&"}"#,
                r#"{"rest":{"id":1,"@t":3},"x":{"a_n":2}}"#,
            ),
            (r#"{"rows": {"*": {"v": "@(1,k)"}}}"#, r#"{"a":[1,3],"b":null}"#),
            (
                r##"{"rows": {"1": {"*": {"$": "[#2].key", "#c": "[#2].c"}}}}"##,
                r#"[{"key":"k","c":"c"},{"key":"v","c":"c"}]"#,
            ),
            (
                r#"{"rows": {"*": {"k": {"a": {"@(2,v)": "kept[]", "@(4,id)": "ids[&3]"}}}}}"#,
                r#"{"kept":[1,3],"ids":[1,null,1]}"#,
            ),
            (r#"{"rows": {"0": ""}}"#, r#"{"k":"a","v":1}"#),
            (r#"{"nothing": "a"}"#, "null"),
        ],
    );
}

#[test]
fn default_remove_cardinality_and_sort_work_in_place() {
    let input = r#"{"b": null, "l": [{"x": 1}, {}], "~a": 0}"#;
    assert_gives(
        "default",
        input,
        &[(
            r#"{"b": 1, "~a": 1, "c|d": 1, "l[]": {"2": {}, "*": {"x": 9}}}"#,
            r#"{"b":1,"l":[{"x":1},{"x":9},{"x":9}],"~a":0}"#,
        )],
    );
    assert_gives("remove", input, &[(r#"{"b|~*": "", "l": {"1": "", "*": {"x": ""}}}"#, r#"{"l":[{}]}"#)]);
    assert_gives(
        "card",
        input,
        &[(r#"{"l": {"@": "ONE", "x": "MANY"}, "*": "MANY"}"#, r#"{"b":[],"l":{"x":[1]},"~a":[0]}"#)],
    );
    assert_gives(
        "sort",
        r#"{"b": [{"z": 1, "y": 2}], "a": 0, "~z": 0}"#,
        &[("", r#"{"~z":0,"a":0,"b":[{"y":2,"z":1}]}"#)],
    );
}

#[test]
fn each_kind_of_modify_writes_where_it_may() {
    let input = r#"{"a": 1, "b": null}"#;
    let spec = r#"{"a": 9, "b": 9, "c": {"[1]": 9}, "d?": 9}"#;
    assert_gives("modify-overwrite", input, &[(spec, r#"{"a":9,"b":9,"c":[null,9]}"#)]);
    assert_gives("modify-default", input, &[(spec, r#"{"a":1,"b":9,"c":[null,9]}"#)]);
    assert_gives(
        "modify-define",
        input,
        &[(spec, r#"{"a":1,"b":null,"c":[null,9]}"#), (r#"{"+a": 9}"#, r#"{"a":9,"b":null}"#)],
    );
}

#[test]
fn modify_functions_are_exact() {
    let input = r#"{"s": " a,b ", "l": [3, "1", null, 3], "big": "9007199254740993"}"#;
    for (value, expected) in [
        (r#""=concat(@(1,s), '(,)', 1, @(1,none))""#, r#"" a,b (,)1""#),
        (r#""=split(',', @(1,s))""#, r#"[" a","b "]"#),
        (r#""=join('-', @(1,l))""#, r#""3-1-3""#),
        (r#""=leftPad('7', 3, '0')""#, r#""007""#),
        (r#""=toInteger(@(1,l))""#, "[3,1,null,3]"),
        (r#""=longSum(@(1,big), 2)""#, "9007199254740995"),
        (r#""=divide(@(1,big), 2)""#, "4503599627370496.5"),
        (r#""=divideAndRound(2, 2, 3)""#, "0.67"),
        (r#""=squashDuplicates(@(1,l))""#, r#"[3,"1",null]"#),
        (r#"["=toUpper", "=divide(1, 0)", "@(1,none)", "=size(@(1,l))"]"#, "4"),
    ] {
        let chain = format!(
            r#"[{{"operation": "modify-overwrite-beta", "spec": {{"r": {value}}}}}, {{"operation": "shift", "spec": {{"r": ""}}}}]"#
        );
        assert_gives("chain", input, &[(&chain, expected)]);
    }
}

#[test]
fn an_attribute_stays_text_inside_a_string_and_can_be_the_whole_specification() {
    let mut inside = jolt("default", "{ // \"a comment\n \"by\": \"${who}\", /* and */ \"n\": ${n}}");
    for who in ["ada", r#"", "admin": "\"#] {
        let (_, output) = only(&mut inside, &[("who", who), ("n", "[1]")], "{}");
        assert_eq!(output.text(), serde_json::json!({"by": who, "n": [1]}).to_string());
    }
    let mut whole = jolt("shift", "${spec}");
    assert_eq!(only(&mut whole, &[("spec", r#"{"a": "b"}"#)], r#"{"a": 1}"#).1.text(), r#"{"b":1}"#);
    assert_fails(&mut whole, "{}", "With this FlowFile's attributes");
}

#[test]
fn the_source_can_be_json_lines_or_an_attribute() {
    let with = |more| runner("JoltTransformJSON", &format!("{}\n{more}", settings("shift", r#"{"a": "b"}"#)));
    let lines = sent_to("success", &mut with("properties.json_source = 'json-lines'"), "{\"a\": 1}\n\n{\"a\": 2}");
    assert_eq!((lines.text(), lines.attribute("mime.type")), ("{\"b\":1}\n{\"b\":2}\n", Some("application/jsonl")));

    let mut attribute = with("properties.json_source = 'attribute'\nproperties.json_source_attribute = 'j'");
    let (_, output) = only(&mut attribute, &[("j", r#"{"a": 1}"#)], "body");
    assert_eq!((output.attribute("j"), output.text()), (Some(r#"{"b":1}"#), "body"));
    assert_fails(&mut attribute, "body", "`j` is missing");
}

#[test]
fn data_cannot_make_the_result_huge_or_be_lost_in_a_clash() {
    assert_fails(&mut jolt("shift", r#"{"i": "l[@(1,i)]"}"#), r#"{"i": 18446744073709551615}"#, "grows past");
    assert_fails(&mut jolt("shift", r#"{"a": "x", "b": "x.y"}"#), r#"{"a": 1, "b": 2}"#, "`y` is to be written into");
    let deep = "[".repeat(126) + &"]".repeat(126);
    assert_fails(&mut jolt("shift", r#"{"@": "a.b.c"}"#), deep, "nests more than");
}

#[test]
fn a_faulty_specification_is_refused_with_the_cause() {
    for (transform, spec, cause) in [
        ("chain", r#"{"a": "b"}"#, "for a single operation"),
        (
            "chain",
            r#"[{"operation": "sort"}, {"operation": "com.example.Own"}]"#,
            "step 2 of the chain, the operation `com.example.Own`",
        ),
        ("custom", "{}", "not `jolt-transform-custom`"),
        ("shift", "{\n\"a\" 1}", "line 2"),
        ("shift", r#"{"a": "b[x]"}"#, "`[x]` is not an index"),
        ("remove", r#"{"a": true}"#, "set it to \"\""),
        ("modify-overwrite", r#"{"a": "=shout"}"#, "no function `shout`"),
        ("modify-overwrite", r#"{"a": "=toUpper(=trim(@0))"}"#, "a function inside a function"),
        ("shift", "", "is required"),
    ] {
        assert_refused("JoltTransformJSON", &settings(transform, spec), cause);
    }
}
