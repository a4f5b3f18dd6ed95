use leat_sdk::testing::TestRunner;

use crate::support::{assert_fails, assert_refused, runner, sent_to};

fn jq(filter: &str, more: &str) -> TestRunner {
    runner("JqTransformJSON", &format!("properties.filter = '''{filter}'''\n{more}"))
}

#[test]
fn filters_give_what_jq_gives() {
    let input = r#"[{"k": "b", "n": 9007199254740993}, {"k": "a", "n": 1.10}, {"k": "b", "n": 2}]"#;
    for (filter, expected, mime) in [
        (
            "group_by(.k) | map({(.[0].k): map(.n) | add}) | add",
            r#"{"a":1.10,"b":9007199254740995}"#,
            "application/json",
        ),
        (".[] | select(.k | IN(\"b\")) | .n", "9007199254740993\n2", "application/jsonl"),
        ("[range(3)], (\"[1]\" | fromjson), (INDEX(.k) | keys)", "[0,1,2]\n[1]\n[\"a\",\"b\"]", "application/jsonl"),
        (".[] | select(.k | test(\"z\"))", "", "application/jsonl"),
    ] {
        let output = sent_to("success", &mut jq(filter, ""), input);
        assert_eq!((output.text(), output.attribute("mime.type")), (expected, Some(mime)));
    }
}

#[test]
fn json_lines_become_lines_of_raw_text() {
    let runner = &mut jq("@csv, @tsv", "properties.raw_output = true\nproperties.json_source = 'json-lines'");
    let output = sent_to("success", runner, "[\"a\\\"\\tb\", 1]\n[null, \"\", true]");
    assert_eq!(output.text(), "\"a\"\"\tb\",1\na\"\\tb\t1\n,\"\",true\n\t\ttrue\n");
    assert_eq!(output.attribute("mime.type"), Some("text/plain"));
    assert_fails(runner, "[1]\n[[2]]", "Line 2: The filter failed");
}

#[test]
fn a_result_that_is_not_json_is_a_failure() {
    assert_fails(&mut jq("{(.): 1}", ""), "1", "The key 1 is not a string");
    assert_fails(&mut jq("1 / .", ""), "0", "cannot hold the number");
    assert_fails(&mut jq("1, error(\"no id\")", ""), "0", "no id");
    assert_fails(&mut jq("halt_error", ""), "0", "halted");
}

#[test]
fn a_runaway_filter_costs_one_flowfile() {
    for endless in ["try until(false; .)", "last(range(1e18))"] {
        assert_fails(&mut jq(endless, "properties.time_limit = '20 millis'"), "0", "`time_limit`");
    }
    assert_fails(&mut jq("def f: 1 + f; f", "properties.time_limit = '5 min'"), "0", "recurses too deeply");
    assert_fails(&mut jq("repeat(.)", "properties.max_document_size = '1 KB'"), "0", "The result is larger than");
    assert_fails(&mut jq("reduce range(200) as $i (.; [.])", ""), "0", "nests more than");
    assert_fails(
        &mut jq("fromjson", "properties.time_limit = '5 min'"),
        format!("\"{}\"", "[".repeat(10_000_000)),
        "too deeply",
    );
}

#[test]
fn the_deepest_filter_that_is_accepted_compiles() {
    let filter = "[".repeat(7999) + &"]".repeat(7999);
    assert_fails(&mut jq(&filter, ""), "0", "The filter failed");
    assert_refused("JqTransformJSON", &format!("properties.filter = '{filter}{filter}'"), "longer than");
}

#[test]
fn a_filter_reaches_nothing_outside() {
    for (filter, cause) in [
        ("env.PATH", "no filter `env`"),
        ("$ENV", "no variable `$ENV`"),
        ("input", "no filter `input`"),
        ("include \"a\"; .", "cannot import"),
        ("import \"a\" as $a; $a", "cannot import"),
        (".a | | .b", "at character 6"),
    ] {
        assert_refused("JqTransformJSON", &format!("properties.filter = '{filter}'"), cause);
    }
}
