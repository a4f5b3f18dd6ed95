use crate::support::{assert_fails, runner, sent_to};

#[test]
fn each_item_becomes_a_numbered_fragment() {
    for path in ["$.a", "$.a[*]"] {
        let mut runner = runner("SplitJson", &format!("properties.jsonpath_expression = '{path}'"));
        runner.enqueue(&[("filename", "f.json")], r#"{"a": [{"b": [1, 2]}, "text", null, 1.50]}"#).run().unwrap();
        let splits = runner.take("split");
        let original = runner.take("original").remove(0);
        assert_eq!(splits.iter().map(|split| split.text()).collect::<Vec<_>>(), [r#"{"b":[1,2]}"#, "text", "", "1.50"]);
        for (index, split) in splits.iter().enumerate() {
            assert_eq!(split.attribute("fragment.index"), Some(index.to_string().as_str()));
            assert_eq!(split.attribute("fragment.count"), Some("4"));
            assert_eq!(split.attribute("segment.original.filename"), Some("f.json"));
            assert_eq!(split.attributes["fragment.identifier"], original.attributes["fragment.identifier"]);
        }
    }
}

#[test]
fn an_empty_array_gives_only_the_original() {
    let original = sent_to("original", &mut runner("SplitJson", "properties.jsonpath_expression = '$'"), "[]");
    assert_eq!(original.attribute("fragment.count"), Some("0"));
}

#[test]
fn a_failure_sends_no_fragment() {
    let runner = &mut runner("SplitJson", "properties.jsonpath_expression = '$.a'");
    assert_fails(runner, r#"{"a": {}}"#, "no array at $.a");
    assert_fails(runner, r#"{"b": []}"#, "no array at $.a");
    assert_fails(runner, r#"{"a": [1, 2, "\ud800"]}"#, "not valid JSON");
}
