//! PutFile with an output format.

use std::fs;
use std::path::Path;

use leat_sdk::testing::TestRunner;
use leat_sdk::{FAILURE_REASON, Registry};

const ONE_BAD_ROW: &str = "id,item\n1,tea\n2,rice,extra\n3,salt\n4,oats\n";

fn put_file(folder: &Path, settings: &str) -> TestRunner {
    let mut registry = Registry::default();
    leat_formats::register(&mut registry);
    leat_files::folders::register(&mut registry);
    let settings = format!("properties.directory = '{}'\n{settings}", folder.display());
    TestRunner::new(&registry, "PutFile", &settings).unwrap()
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn by_default_the_bytes_are_written_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let mut runner = put_file(folder.path(), "");
    runner.enqueue(&[("filename", "a.csv")], ONE_BAD_ROW).run().unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("a.csv")).unwrap(), ONE_BAD_ROW);
    assert_eq!(runner.relationships(), ["success", "failure"]);
}

#[test]
fn a_bad_row_fails_the_flowfile_unchanged_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let mut runner = put_file(folder.path(), "properties.output_format = 'json'");
    runner.enqueue(&[("filename", "a.csv")], ONE_BAD_ROW).run().unwrap();
    let failed = runner.take("failure").remove(0);
    assert_eq!((failed.text(), failed.attribute("filename")), (ONE_BAD_ROW, Some("a.csv")));
    assert!(failed.attribute(FAILURE_REASON).unwrap().contains("line 3"));
    assert!(names_in(folder.path()).is_empty());
}

#[test]
fn rows_are_rejected_only_once_the_others_are_stored() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    let mut runner = put_file(folder.path(), "properties.output_format = 'json'\nproperties.bad_rows = 'reject'");
    fs::write(&path, "other").unwrap();
    runner.enqueue(&[("filename", "a.csv")], ONE_BAD_ROW).run().unwrap();
    let failed = runner.take("failure").remove(0);
    assert_eq!((failed.text(), failed.attribute("filename")), (ONE_BAD_ROW, Some("a.csv")));
    assert!(runner.take("rejected").is_empty());

    fs::remove_file(&path).unwrap();
    runner.enqueue(&[("filename", "a.csv")], ONE_BAD_ROW).run().unwrap();
    let json = r#"[{"id":1,"item":"tea"},{"id":3,"item":"salt"},{"id":4,"item":"oats"}]"#;
    assert_eq!(fs::read_to_string(&path).unwrap(), json);
    let stored = runner.take("success").remove(0);
    assert_eq!((stored.text(), stored.attribute("filename")), (json, Some("a.json")));
    assert_eq!(stored.attribute("record.rejected.count"), Some("1"));
    assert!(runner.take("rejected")[0].text().contains("2,rice,extra"));
}

#[test]
fn converting_again_after_a_crash_causes_no_conflict() {
    for format in ["csv", "json", "parquet", "avro", "xml", "xlsx"] {
        let folder = tempfile::tempdir().unwrap();
        let mut runner = put_file(folder.path(), &format!("properties.output_format = '{format}'"));
        runner
            .enqueue(&[("filename", "a.jsonl")], r#"{"id":1,"tags":{"a":1,"b":2}}"#)
            .crash_before_committing()
            .unwrap();
        runner.run().unwrap();
        assert_eq!(runner.take("success").len(), 1, "{format}");
        assert_eq!(names_in(folder.path()), [format!("a.{format}")]);
    }
}
