use std::time::Duration;

use leat_sdk::Next;

use crate::support::*;

const BY_ORDER: &str = "properties.release_signal_identifier = \"${order}\"";

#[test]
fn a_flowfile_waits_across_a_restart_for_its_signals_and_another_expires() {
    let waiting = format!("{BY_ORDER}\nproperties.target_signal_count = \"2\"");
    let mut flow = runner("Wait", &waiting);
    let next = flow.enqueue(&[("order", "1")], "one").enqueue(&[("order", "2")], "two").run().unwrap();
    assert!(matches!(next, Next::IdleUntil(time) if time > flow.now() + 500_000), "it must not poll: {next:?}");
    for released in [&[][..], &["one"]] {
        assert_eq!(flow.backlog().unwrap().unwrap().flowfiles, Some(2));
        flow.switch_to("Notify", BY_ORDER).unwrap();
        flow.enqueue(&[("order", "1")], "").run().unwrap();
        flow.take("success");
        flow.switch_to("Wait", &waiting).unwrap();
        flow.restart();
        flow.run().unwrap();
        assert_eq!(texts(&flow.take("success")), released);
    }
    flow.advance(Duration::from_secs(601));
    flow.run().unwrap();
    assert_eq!(texts(&flow.take("expired")), ["two"]);
}

#[test]
fn held_and_new_flowfiles_together_take_no_more_than_the_room() {
    let mut flow = runner("Wait", BY_ORDER);
    flow.enqueue(&[("order", "1")], "held").run().unwrap();
    flow.switch_to("Notify", BY_ORDER).unwrap();
    flow.enqueue(&[("order", "1")], "").enqueue(&[("order", "2")], "").run().unwrap();
    flow.take("success");
    flow.switch_to("Wait", BY_ORDER).unwrap();
    flow.enqueue(&[("order", "2")], "new").set_room(1);
    for released in ["held", "new"] {
        flow.run_once().unwrap();
        assert_eq!(texts(&flow.take("success")), [released]);
    }
}

#[test]
fn the_rate_is_kept_to() {
    let mut gate =
        runner("ControlRate", "properties = { rate_control_criteria = \"flowfile-count\", maximum_rate = \"2\" }");
    for text in ["a", "b", "c"].iter() {
        gate.enqueue(&[], text);
    }
    gate.run().unwrap();
    assert_eq!(texts(&gate.take("success")), ["a", "b"]);
    gate.advance(Duration::from_secs(62));
    gate.run().unwrap();
    assert_eq!(texts(&gate.take("success")), ["c"]);
}

#[test]
fn retries_are_counted_up_to_the_limit() {
    let mut counter = runner("RetryFlowFile", "properties.maximum_retries = \"2\"");
    counter.enqueue(&[], "new").enqueue(&[("flowfile.retries", "2")], "worn").run().unwrap();
    let again = counter.take("retry");
    assert_eq!((values(&again, "flowfile.retries"), again[0].penalized), (vec!["1"], true));
    assert_eq!(texts(&counter.take("retries_exceeded")), ["worn"]);
}

#[test]
fn silence_and_its_end_are_each_told_once() {
    let mut monitor = runner("MonitorActivity", "");
    monitor.run().unwrap();
    for _ in 0..2 {
        monitor.advance(Duration::from_secs(301));
        monitor.run().unwrap();
    }
    monitor.enqueue(&[], "a").enqueue(&[], "b").run().unwrap();
    assert_eq!(["inactive", "activity.restored", "success"].map(|name| monitor.take(name).len()), [1, 1, 2]);
}

#[test]
fn load_is_shared_by_weight_and_passes_a_full_outlet() {
    for (settings, room, wanted) in
        [("dynamic.1 = \"2\"", 100, [4, 2]), ("properties.distribution_strategy = \"next-available\"", 0, [0, 6])]
    {
        let mut dealer = runner("DistributeLoad", &format!("properties.number_of_relationships = 2\n{settings}"));
        dealer.set_room_at("1", room);
        for _ in 0..6 {
            dealer.enqueue(&[], "");
        }
        dealer.run().unwrap();
        assert_eq!(["1", "2"].map(|name| dealer.take(name).len()), wanted);
    }
}

#[test]
fn provenance_becomes_flowfiles_that_feed_no_more() {
    let flow = r#"
        processors.make = { type = "GenerateFlowFile", terminate = ["success"], properties.batch_size = 3 }
        processors.watch = { type = "ConsumeProvenance", properties.start_position = "beginning-of-stream" }
        processors.end = { type = "UpdateAttribute", terminate = ["success"], dynamic.seen = "yes" }
        connections.events = { from = "watch", on = ["success"], to = "end" }"#;
    let rig = leat_test_support::Rig::new(|| REGISTRY.clone(), flow);
    rig.run_until_idle();
    let count = |query| rig.engine.archive().page(query, None, 1000).unwrap().events.len();
    assert_eq!(count("component:make"), 6);
    assert_eq!(count("component:end type:DROP"), 6);
}
