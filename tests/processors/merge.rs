use std::time::Duration;

use crate::support::*;

#[test]
fn what_is_left_over_makes_a_last_file() {
    let mut merger =
        runner("MergeContent", "properties = { minimum_number_of_entries = 100, maximum_number_of_entries = 100 }");
    for _ in 0..197 {
        merger.enqueue(&[], "x");
    }
    merger.run().unwrap();
    merger.restart();
    merger.drain().unwrap();
    assert_eq!(texts(&merger.take("merged")), ["x".repeat(100), "x".repeat(97)]);
}

#[test]
fn fragments_are_joined_in_order_and_a_missing_one_is_named() {
    let mut merger =
        runner("MergeContent", "properties = { merge_strategy = \"defragment\", max_bin_age = \"1 min\" }");
    for (whole, index) in [("a", "3"), ("b", "1"), ("a", "1"), ("b", "3"), ("a", "2")] {
        merger
            .enqueue(&[("fragment.identifier", whole), ("fragment.index", index), ("fragment.count", "3")], index)
            .run()
            .unwrap();
        merger.advance(Duration::from_secs(5));
    }
    assert_eq!(texts(&merger.take("merged")), ["123"]);
    merger.advance(Duration::from_secs(60));
    merger.run().unwrap();
    let failed = merger.take("failure");
    assert_eq!(failed.len(), 2);
    assert!(values(&failed, leat_sdk::FAILURE_REASON)[0].contains('2'), "{failed:?}");
}

#[test]
fn a_bin_closes_at_its_age_although_the_clock_was_set_back() {
    let mut merger = runner("MergeContent", "properties = { minimum_number_of_entries = 9, max_bin_age = \"4 min\" }");
    merger.enqueue(&[], "x").run().unwrap();
    merger.set_clock_back(Duration::from_secs(3600));
    merger.run().unwrap();
    assert_eq!(merger.held(), 1);
    merger.advance(Duration::from_secs(241));
    merger.run().unwrap();
    assert_eq!(texts(&merger.take("merged")), ["x"]);
}

#[test]
fn each_split_has_the_header() {
    let mut splitter = runner("SplitText", "properties = { line_split_count = 2, header_line_count = 1 }");
    splitter.enqueue(&[], "id\r\n1\r\n2\r\n3").run().unwrap();
    assert_eq!(texts(&splitter.take("splits")), ["id\r\n1\r\n2", "id\r\n3"]);
}

#[test]
fn a_flowfile_stream_keeps_attributes_and_is_laid_out_as_nifis() {
    let long = "x".repeat(70_000);
    for format in ["flowfile-stream-v3", "flowfile-stream-v2"] {
        let mut merger = runner("MergeContent", &format!("properties.merge_format = \"{format}\""));
        merger.enqueue(&[("note", &long)], "one").enqueue(&[("note", "é")], "").run().unwrap();
        let package = merger.take("merged").remove(0);
        let mut opener = runner("UnpackContent", "");
        let kind = [("mime.type", package.attribute("mime.type").unwrap())];
        opener
            .enqueue(&kind, &package.content)
            .enqueue(&kind, &package.content[..package.content.len() - 1])
            .run()
            .unwrap();
        let opened = opener.take("success");
        assert_eq!((texts(&opened), values(&opened, "note")), (vec!["one", ""], vec![&long, "é"]));
        assert!(reason(&mut opener, "failure").contains("not a whole"));
    }
    let mut opener = runner("UnpackContent", "properties.packaging_format = \"flowfile-stream-v3\"");
    opener.enqueue(&[], b"NiFiFF3\0\x01\0\x01k\0\x01v\0\0\0\0\0\0\0\x02hi").run().unwrap();
    let opened = opener.take("success");
    assert_eq!((texts(&opened), values(&opened, "k")), (vec!["hi"], vec!["v"]));
}
