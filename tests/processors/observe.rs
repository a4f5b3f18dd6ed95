//! DetectDuplicate, UpdateCounter and LogMessage.

use std::time::Duration;

use leat_sdk::Level;
use leat_sdk::testing::TestRunner;

use crate::support::{reason, runner, texts};

const BY_ID: &str = "properties.cache_entry_identifier = '${id}'";

/// Those of the identifiers that pass as new.
fn new_among(runner: &mut TestRunner, ids: &[&str]) -> Vec<String> {
    for id in ids {
        runner.enqueue(&[("id", id)], id);
    }
    runner.run().unwrap();
    texts(&runner.take("non-duplicate")).into_iter().map(String::from).collect()
}

#[test]
fn identifiers_are_remembered_across_a_restart_but_not_from_a_lost_commit() {
    let mut runner = runner("DetectDuplicate", BY_ID);
    let long = "x".repeat(100);
    assert_eq!(new_among(&mut runner, &["next", "a", "a", &long]), ["next", "a", &long]);
    runner.enqueue(&[("id", "b")], "b").crash_before_committing().unwrap();
    assert_eq!(new_among(&mut runner, &["a", "next", &long, &format!("{long}y")]), ["b", &format!("{long}y")]);
}

#[test]
fn identifiers_age_off_and_leave_the_state() {
    let mut runner = runner("DetectDuplicate", &format!("{BY_ID}\nproperties.age_off_duration = '1 hour'"));
    let ids: Vec<_> = (0..40).map(|number| number.to_string()).collect();
    new_among(&mut runner, &ids.iter().map(String::as_str).collect::<Vec<_>>());
    runner.advance(Duration::from_secs(3599 - 60));
    assert!(new_among(&mut runner, &["39"]).is_empty());
    runner.advance(Duration::from_secs(62));
    assert_eq!(new_among(&mut runner, &["39", "a", "b", "39"]), ["39", "a", "b"]);
    assert_eq!(runner.state().keys().filter(|key| key.starts_with("id ")).count(), 3);
    assert_eq!(runner.bulletins(), []);
}

#[test]
fn a_full_cache_forgets_its_oldest_and_says_so() {
    let mut runner = runner("DetectDuplicate", &format!("{BY_ID}\nproperties.maximum_entries = 2"));
    assert_eq!(new_among(&mut runner, &["a", "b", "a", "c", "b", "a"]), ["a", "b", "c", "a"]);
    assert_eq!(runner.state().len(), 6);
    assert!(runner.bulletins()[0].1.contains("cache is full"));
}

#[test]
fn a_shared_cache_can_be_looked_at_without_adding_to_it() {
    let shared = format!("{BY_ID}\nproperties.shared_cache = 'orders'");
    let mut runner = runner("DetectDuplicate", &shared);
    new_among(&mut runner, &["a"]);
    assert!(runner.state().is_empty());
    runner.switch_to("DetectDuplicate", &format!("{shared}\nproperties.cache_the_entry_identifier = false")).unwrap();
    assert_eq!(new_among(&mut runner, &["a", "b", "b"]), ["b", "b"]);
}

#[test]
fn a_missing_identifier_is_a_failure_and_not_a_duplicate() {
    let mut runner = runner("DetectDuplicate", "");
    runner.enqueue(&[], "").run().unwrap();
    assert!(reason(&mut runner, "failure").contains("${hash.value}"));
}

#[test]
fn counters_count_each_flowfile_once_and_skip_bad_deltas() {
    let mut runner = runner("UpdateCounter", "properties.counter_name = '${name}'\nproperties.delta = '${by}'");
    for (name, by) in [("a", "5"), ("b", "1"), ("a", "-2"), ("a", "x"), ("a", "9223372036854775807"), ("", "1")] {
        runner.enqueue(&[("name", name), ("by", by)], "");
    }
    runner.crash_before_committing().unwrap();
    runner.run().unwrap();
    assert_eq!(*runner.state(), [("a".into(), "3".into()), ("b".into(), "1".into())].into());
    assert_eq!(runner.take("failure").len(), 3);
}

#[test]
fn a_logged_attribute_cannot_start_a_new_line() {
    let settings = "properties.log_level = 'warn'\nproperties.log_prefix = '> '\nproperties.log_message = 'got ${a}'";
    let mut runner = runner("LogMessage", settings);
    runner.enqueue(&[("a", "é\nERROR")], "").run().unwrap();
    assert_eq!(runner.bulletins(), [(Level::Warning, r"> got é\nERROR".into())]);
}
