use std::fs;

use leat_test_support::{Rig, until};

use crate::support::REGISTRY;

fn fetched(content: &str, next: &str) -> Rig {
    let flow = format!(
        r#"processors.list = {{ type = "ListFile", properties = {{ input_directory = "in", settle_time = "0 sec" }} }}
        processors.fetch = {{ type = "FetchFile", properties = {{ content_mode = "reference", completion_strategy = "delete-file" }} }}
        connections.listed = {{ from = "list", on = ["success"], to = "fetch" }}
        connections.fetched = {{ from = "fetch", on = ["success"], to = "next" }}
        {next}"#
    );
    let rig = Rig::new(|| REGISTRY.clone(), &flow);
    fs::create_dir(rig.flow_dir().join("in")).unwrap();
    fs::write(rig.flow_dir().join("in/big"), content).unwrap();
    rig.start("list fetch");
    rig.until(|status| status.connections["fetched"].by_reference > 0);
    rig
}

#[test]
fn splits_are_ranges_and_the_source_stays_until_the_last_is_done() {
    let next = r#"processors.next = { type = "SplitText" }
        processors.end = { type = "UpdateAttribute", terminate = ["success"] }
        connections.lines = { from = "next", on = ["splits"], to = "end" }"#;
    let lines = ["a", "b"].map(|letter| letter.repeat(1000));
    let mut rig = fetched(&lines.join("\n"), next);
    rig.start("next");
    rig.until(|status| status.connections["lines"].by_reference == 2);
    rig.reopen();
    rig.start("fetch");
    assert_eq!(rig.queued("lines").iter().map(|line| line.text()).collect::<Vec<_>>(), lines);
    rig.start("end");
    until("the deletion", || !rig.flow_dir().join("in/big").exists());
}

#[test]
fn a_source_that_changed_fails_the_flowfile_and_leaves_no_output() {
    let rig = fetched(&"a".repeat(1000), r#"processors.next = { type = "PutFile", properties.directory = "out" }"#);
    rig.stop("list");
    fs::write(rig.flow_dir().join("in/big"), "b".repeat(1001)).unwrap();
    rig.start("next");
    rig.until_bulletin("next", "changed");
    rig.until(|status| status.processors["next"].parked.flowfiles == 1);
    assert_eq!(fs::read_dir(rig.flow_dir().join("out")).map_or(0, Iterator::count), 0);
}
