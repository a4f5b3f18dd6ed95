use std::time::Duration;

use leat_sdk::FAILURE_REASON;
use leat_sdk::testing::TestRunner;

use crate::support::*;

const HUNDREDS: &str = "properties.minimum_number_of_records = 100\nproperties.maximum_number_of_records = 100";

fn rows(numbers: impl IntoIterator<Item = u32>) -> String {
    numbers.into_iter().fold("n\n".to_owned(), |csv, n| format!("{csv}{n}\n"))
}

fn merger(own: &str) -> TestRunner {
    runner("MergeRecord", CSV_IN, CSV_OUT, own)
}

#[test]
fn however_197_records_arrive_they_make_files_of_100_and_97() {
    for size in [1, 30, 100, 197] {
        for (own, one_by_one) in
            [(HUNDREDS, true), (HUNDREDS, false), ("properties.maximum_number_of_records = 100", false)]
        {
            let mut runner = merger(own);
            for first in (0..197).step_by(size as usize) {
                runner.enqueue(&[("filename", "same.csv")], rows(first..(first + size).min(197)));
                if one_by_one {
                    runner.run().unwrap();
                }
            }
            runner.drain().unwrap();
            assert_eq!(texts(&mut runner, "merged"), [rows(0..100), rows(100..197)], "{size} at a time");
            assert_eq!(runner.take("original").len() as u32, 197_u32.div_ceil(size));
            assert!(runner.held() == 0 && runner.state().is_empty());
        }
    }
}

#[test]
fn the_rest_of_a_divided_flowfile_survives_a_restart_and_leaves_at_the_bins_age() {
    let mut runner = merger(&format!("{HUNDREDS}\nproperties.max_bin_age = '1 min'"));
    runner.enqueue(&[("filename", "all.csv")], rows(0..197)).run().unwrap();
    let first = runner.take("merged").remove(0);
    runner.restart();
    runner.run().unwrap();
    assert!(runner.take("merged").is_empty());
    runner.advance(Duration::from_secs(61));
    runner.run().unwrap();
    let second = runner.take("merged").remove(0);
    assert_eq!((second.text(), second.attribute("merge.reason")), (&*rows(100..197), Some("TIMEOUT")));
    assert_ne!(first.attribute("filename"), second.attribute("filename"));
}

#[test]
fn other_columns_and_other_correlation_values_go_to_other_bins() {
    let mut runner = merger("properties.correlation_attribute_name = 'k'");
    for (key, csv) in [("x", "a\n1\n"), ("y", "a\n2\n"), ("x", "b\n3\n"), ("x", "a\n04\n")] {
        runner.enqueue(&[("k", key)], csv);
    }
    runner.run().unwrap();
    let mut merged = texts(&mut runner, "merged");
    merged.sort();
    assert_eq!(merged, ["a\n1\n04\n", "a\n2\n", "b\n3\n"]);
}

#[test]
fn a_bin_is_cut_at_its_size() {
    let mut runner = merger("properties.maximum_bin_size = '9 B'");
    for n in 1..=5 {
        runner.enqueue(&[], rows([n]));
    }
    runner.run().unwrap();
    assert_eq!(texts(&mut runner, "merged"), [rows([1, 2]), rows([3, 4]), rows([5])]);
}

#[test]
fn a_bad_flowfile_fails_alone_whether_in_reading_or_in_writing() {
    let writer = with_schema(JSON_OUT, r#"{"name":"n","type":"int"}"#);
    let mut runner =
        runner("MergeRecord", JSON_IN, &writer, "properties.attribute_strategy = 'keep-all-unique-attributes'");
    for (attribute, json) in [("a", r#"{"n":1}"#), ("b", "{"), ("c", r#"{"n":"x"}"#), ("d", r#"{"n":2}"#)] {
        runner.enqueue(&[(attribute, "1")], json);
    }
    runner.run().unwrap();
    let merged = runner.take("merged").remove(0);
    assert_eq!(merged.text(), r#"[{"n":1},{"n":2}]"#);
    assert_eq!(["a", "c", "d"].map(|name| merged.attribute(name)), [Some("1"), None, Some("1")]);
    assert_eq!(texts(&mut runner, "failure"), ["{", r#"{"n":"x"}"#]);
}

#[test]
fn fragments_are_joined_in_order_with_all_their_fields_and_a_missing_one_is_named() {
    let mut runner = runner("MergeRecord", JSON_IN, CSV_OUT, "properties.merge_strategy = 'defragment'");
    for (group, index, json) in [("a", "1", r#"{"y":2}"#), ("b", "0", "{}"), ("a", "0", r#"{"x":1}"#)] {
        runner
            .enqueue(&[("fragment.identifier", group), ("fragment.index", index), ("fragment.count", "2")], json)
            .run()
            .unwrap();
    }
    assert_eq!(texts(&mut runner, "merged"), ["x,y\n1,\n,2\n"]);
    runner.drain().unwrap();
    assert!(runner.take("failure")[0].attribute(FAILURE_REASON).unwrap().contains("Missing: 1"));
}
