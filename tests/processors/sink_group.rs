use std::fs;
use std::time::Duration;

use crate::support::*;

fn members(strategy: &str) -> String {
    let member = |name, priority| {
        format!(
            "members.{name} = {{ type = \"PutFile\", priority = {priority}, properties = {{ directory = \"{name}\", create_missing_directories = false }} }}\n"
        )
    };
    format!("properties.strategy = \"{strategy}\"\n{}{}", member("main", 2), member("spare", 1))
}

#[test]
fn it_fails_over_at_once_and_back_after_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    fs::create_dir(at("spare")).unwrap();
    let mut group = runner_in(folder.path(), "SinkGroup", &members("failover"));
    group.enqueue(&[("filename", "1")], "").run_once().unwrap();
    assert!(at("spare/1").exists());
    fs::create_dir(at("main")).unwrap();
    group.advance(Duration::from_secs(3));
    group.enqueue(&[("filename", "2")], "").run().unwrap();
    assert!(at("main/2").exists());
    assert_eq!(group.take("success").len(), 2);
}

#[test]
fn with_every_sink_down_data_waits_and_the_rests_grow_to_a_limit() {
    let folder = tempfile::tempdir().unwrap();
    let mut group = runner_in(folder.path(), "SinkGroup", &members("failover"));
    group.enqueue(&[("filename", "1")], "");
    for seconds in [2, 4, 8, 16, 30, 30] {
        let before = group.now();
        assert!(group.run_once().is_err());
        let time = group.member_health()[0].retry_at.unwrap();
        assert!((before..=group.now()).contains(&(time - seconds * 1000)), "{}", time - before);
        group.advance(Duration::from_secs(seconds as u64 + 1));
    }
    assert_eq!(group.queued(), 1);
    fs::create_dir(folder.path().join("spare")).unwrap();
    group.run().unwrap();
    assert_eq!(group.take("success").len(), 1);
}

#[test]
fn a_bad_flowfile_does_not_count_against_a_sink_and_turns_are_shared() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["main", "spare"].iter() {
        fs::create_dir(folder.path().join(name)).unwrap();
    }
    let mut group = runner_in(folder.path(), "SinkGroup", &members("round-robin"));
    for name in ["../bad", "1", "2", "3", "4"] {
        group.enqueue(&[("filename", name)], "").run().unwrap();
    }
    assert_eq!(group.take("failure").len(), 1);
    assert_eq!(["main", "spare"].map(|name| fs::read_dir(folder.path().join(name)).unwrap().count()), [2, 2]);
}
