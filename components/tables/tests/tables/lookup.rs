use leat_sdk::testing::TestRunner;

use crate::support::*;

const PAIRS: &str = "[services.lookup]\ntype = 'SimpleKeyValueLookupService'\ndynamic.1 = 'one'\ndynamic.2 = 'two'";

fn look_up(own: &str, json: &str) -> Result<String, String> {
    let mut runner =
        runner("LookupRecord", JSON_IN, JSON_OUT, &format!("properties.lookup_service = 'lookup'\n{own}\n{PAIRS}"));
    outcome(&mut runner, json).map(|content| String::from_utf8(content).unwrap())
}

#[test]
fn records_with_no_match_pass_unchanged() {
    let json = look_up("dynamic.key = '/n'\nproperties.result_recordpath = '/word'", r#"{"n":1} {"n":3} {}"#);
    assert_eq!(json.unwrap(), r#"[{"n":1,"word":"one"},{"n":3},{}]"#);
}

#[test]
fn values_are_replaced_in_place() {
    let own = "properties.record_update_strategy = 'replace-existing-values'\ndynamic.any = '/l[*]'";
    assert_eq!(look_up(own, r#"{"l":[2,3,1]}"#).unwrap(), r#"[{"l":["two",3,"one"]}]"#);
}

#[test]
fn a_key_that_selects_several_values_needs_a_root_path() {
    let json = r#"{"l":[{"n":1},{"n":2}]}"#;
    assert!(look_up("dynamic.key = '/l[*]/n'", json).unwrap_err().contains("root_record_path"));
    let own = "dynamic.key = '/n'\nproperties.root_record_path = '/l[*]'\nproperties.result_recordpath = '/w'";
    assert_eq!(look_up(own, json).unwrap(), r#"[{"l":[{"n":1,"w":"one"},{"n":2,"w":"two"}]}]"#);
}

#[test]
fn a_missing_lookup_file_holds_the_data_back_and_a_changed_one_is_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let own = "properties.lookup_service = 'lookup'\nproperties.result_recordpath = '/found'\ndynamic.key = '/id'\n"
        .to_owned()
        + &service("lookup", "CSVRecordLookupService csv_file = 'table.csv'\nlookup_key_column = 'id'");
    let mut runner =
        TestRunner::in_folder(registry(), "LookupRecord", &settings(CSV_IN, JSON_OUT, &own), folder.path()).unwrap();
    assert!(runner.enqueue(&[], "id\n01\n").run().unwrap_err().to_string().contains("table.csv"));
    assert_eq!(runner.queued(), 1);

    std::fs::write(folder.path().join("table.csv"), "\u{feff}zip;id\r\n0150;01\r\n9;1\r\n").unwrap();
    runner.run().unwrap();
    std::fs::write(folder.path().join("table.csv"), "id,zip\n01,7\n").unwrap();
    runner.enqueue(&[], "id\n01\n").run().unwrap();
    assert_eq!(
        texts(&mut runner, "success"),
        [r#"[{"id":"01","found":{"zip":"0150"}}]"#, r#"[{"id":"01","found":{"zip":"7"}}]"#]
    );
}
