use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use leat_flow::{Level, QueueRef};
use leat_sdk::{Error, FAILURE_REASON};
use leat_store::Disk;

use crate::rig::*;

fn to_sink(count: u64, settings: &str) -> String {
    format!("in Count; properties.to = {count}\n out Sink; yield = \"5 ms\"; penalty = \"5 ms\"; {settings}\n in>out")
}

fn parked() -> QueueRef {
    QueueRef::Parked("out".into())
}

#[tokio::test]
async fn bad_data_a_panic_and_a_lost_flowfile_each_cost_that_flowfile_alone() {
    let rig = Rig::new(&to_sink(6, ""), |_, number, flowfile, _| {
        flowfile.set("touched", "yes");
        match number {
            1 => Err(Error::data("not a number")),
            3 => panic!("out of range"),
            4 => Ok("nowhere"),
            _ => Ok("success"),
        }
    })
    .await;
    assert_eq!(rig.run_until_idle().await.parked, 3);
    assert_eq!(rig.delivered("out"), [0, 2, 5]);
    let reasons = rig.listed(&parked(), FAILURE_REASON);
    assert!(
        reasons[0] == "not a number" && reasons[1].contains("out of range") && reasons[2].contains("did not say"),
        "{reasons:?}"
    );
    assert!(
        rig.engine
            .list_queue(&parked(), 0, 9)
            .unwrap()
            .items
            .iter()
            .all(|item| !item.flowfile.attributes.contains_key("touched"))
    );
}

#[tokio::test]
async fn parked_flowfiles_survive_a_restart_and_can_be_retried_or_dropped() {
    let (broken, is_broken) = switch(true);
    let flow = to_sink(3, "");
    let mut rig =
        Rig::new(&flow, move |_, _, _, _| if is_broken.load(SeqCst) { Err(Error::data("no")) } else { Ok("success") })
            .await;
    rig.run_until_idle().await;
    assert_eq!(
        rig.processor("out")
            .bulletins
            .iter()
            .map(|bulletin| (bulletin.message.as_str(), bulletin.count))
            .collect::<Vec<_>>(),
        [("no", 3)]
    );
    rig.reopen(rig.disk.clone(), &flow).await;
    broken.store(false, SeqCst);
    let ticket = rig.engine.list_queue(&parked(), 1, 1).unwrap().items.remove(0).ticket;
    assert_eq!(rig.engine.drop_queued(&parked(), Some(ticket.as_str())), Ok(1));
    assert_eq!(rig.engine.retry_parked("out", None), Ok(2));
    assert_eq!(rig.run_until_idle().await, Default::default());
    assert_eq!(rig.delivered("out"), [0, 2]);
    assert_eq!(rig.story("filename:1"), ["RECEIVE", "ROUTE", "PARK", "DROP"]);
}

/// Fails that many calls, whatever they are for.
async fn outage(calls: u64, error: fn(&'static str) -> Error) -> Rig {
    let failed = AtomicU64::new(0);
    let rig = Rig::new(&to_sink(30, "retry.limit = 0"), move |_, _, _, _| {
        if failed.fetch_add(1, SeqCst) < calls { Err(error("not now")) } else { Ok("success") }
    })
    .await;
    rig.start_all();
    rig.until_taken("out", 30).await;
    rig
}

#[tokio::test]
async fn during_an_outage_data_waits_in_order_and_nothing_is_parked() {
    for calls in 1..8 {
        let rig = outage(calls, Error::fault).await;
        assert_eq!(rig.delivered("out"), numbers(0..30));
        rig.until(|status| status.processors["out"].bulletins.len() == 2).await;
        let bulletins = rig.processor("out").bulletins;
        assert_eq!((bulletins[0].level, bulletins[1].message.as_str()), (Level::Info, "not now"));
    }
}

#[tokio::test]
async fn a_destination_that_rejects_everything_for_a_while_has_no_flowfile_blamed() {
    for calls in 1..10 {
        let rig = outage(calls, Error::rejected).await;
        assert_eq!((rig.delivered("out").len(), rig.processor("out").parked.flowfiles), (30, 0), "{calls}");
    }
}

#[tokio::test]
async fn an_outage_does_not_use_up_the_retries_of_a_flowfile_that_was_tried_before() {
    let calls = AtomicU64::new(0);
    let flow = to_sink(1, "retry = { on = [\"failure\"], limit = 2 }");
    let rig = Rig::new(&flow, move |_, _, _, _| match calls.fetch_add(1, SeqCst) {
        0 => Ok("failure"),
        1..6 => Err(Error::fault("connection refused")),
        _ => Ok("success"),
    })
    .await;
    rig.start_all();
    rig.until_taken("out", 1).await;
    assert_eq!(rig.delivered("out"), [0]);
}

#[tokio::test]
async fn an_error_of_the_system_is_a_fault_and_one_of_a_decoder_is_bad_data() {
    let rig = Rig::new(&to_sink(2, ""), |_, number, _, _| {
        match number {
            0 => drop(std::io::read_to_string([0xff].as_slice())?),
            _ => drop(std::fs::File::open("no such file")?),
        }
        Ok("success")
    })
    .await;
    let outcome = rig.run_until_idle().await;
    assert_eq!(
        (rig.listed(&parked(), "filename"), rig.listed(&connection("in-out"), "filename")),
        (words("0"), words("1"))
    );
    assert!(outcome.stuck[0].contains("cannot go on"), "{outcome:?}");
}

#[tokio::test]
async fn a_run_that_should_end_gives_up_on_a_lasting_fault_and_names_it() {
    let rig = Rig::new(&to_sink(4, ""), |_, _, _, _| Err(Error::fault("no route to host"))).await;
    let stuck = rig.run_until_idle().await.stuck;
    assert!(
        stuck[0].contains("`out`") && stuck[0].contains("no route to host") && stuck[1].contains("4 FlowFiles"),
        "{stuck:?}"
    );
}

#[tokio::test]
async fn messages_that_a_destination_always_rejects_are_parked_at_the_limit_and_the_others_pass() {
    let rig = Rig::new(&to_sink(20, "retry.limit = 3"), |_, number, _, _| match number {
        5 | 6 => Err(Error::rejected("rejected")),
        _ => Ok("success"),
    })
    .await;
    rig.start_all();
    rig.until(|status| {
        status.processors["out"].parked.flowfiles == 2 && status.connections["in-out"].queued.flowfiles == 0
    })
    .await;
    let mut delivered = rig.delivered("out");
    delivered.sort();
    assert_eq!(delivered, numbers((0..5).chain(7..20)));
    assert_eq!(rig.listed(&parked(), FAILURE_REASON), ["Given up after 3 retries. rejected"; 2]);
}

#[tokio::test]
async fn a_retried_relationship_is_tried_up_to_its_limit_and_then_taken() {
    let tries = std::sync::Arc::new(AtomicU64::new(0));
    let counted = tries.clone();
    let rig = Rig::new(&to_sink(3, "retry = { on = [\"failure\"], limit = 4 }"), move |_, number, _, _| match number {
        1 => Err(Error::data(format!("try {}", counted.fetch_add(1, SeqCst) + 1))),
        _ => Ok("success"),
    })
    .await;
    assert_eq!(rig.run_until_idle().await.parked, 1);
    assert_eq!((rig.delivered("out"), rig.listed(&parked(), FAILURE_REASON)), (vec![0, 2], vec!["try 5".into()]));
    assert_eq!(rig.story("filename:1"), ["RECEIVE", "ROUTE", "PARK"]);
}

#[tokio::test]
async fn each_retry_waits_twice_as_long_up_to_the_longest_backoff() {
    let flow = "in Count; properties.to = 1\n out Sink; penalty = \"1 hour\"; retry = { on = [\"failure\"], max_backoff = \"3 hours\" }\n in>out";
    let rig = Rig::new(flow, |_, _, _, _| Ok("failure")).await;
    rig.start_all();
    for (attempt, hours) in [(1, 1), (2, 2), (3, 3), (4, 3)] {
        rig.until(|status| status.processors["out"].totals.errors == attempt).await;
        let waiting = rig.engine.list_queue(&connection("in-out"), 0, 1).unwrap().items.remove(0);
        let wait = waiting.penalized_until.unwrap() - leat_store::system_clock() - rig.skew_millis.load(SeqCst);
        assert_eq!((u64::from(waiting.attempts), (wait + 600_000) / 3_600_000), (attempt, hours));
        rig.skew_millis.fetch_add(wait, SeqCst);
        rig.start_all();
    }
}

#[tokio::test]
async fn damaged_content_is_parked_by_name_and_its_neighbours_go_on() {
    let flow = to_sink(3, "");
    let mut rig = Rig::new(&flow, passing).await;
    rig.start("in");
    rig.until_queued("in-out", 3).await;
    rig.engine.shutdown().await;
    let slab = Path::new("/data/content/000000000000.slab");
    let mut bytes = vec![0; 324];
    rig.disk.open(slab).unwrap().read_at(&mut bytes, 0).unwrap();
    bytes[150] ^= 1;
    rig.disk.create(slab).unwrap().write_at(&bytes, 0).unwrap();
    rig.reopen(rig.disk.clone(), &flow).await;
    assert_eq!(rig.run_until_idle().await.parked, 1);
    assert_eq!(rig.delivered("out"), [0, 2]);
    assert!(rig.engine.status().storage.damage[0].starts_with("1 cannot be read"));
}

#[tokio::test]
async fn a_failed_sync_stops_the_flow_before_anything_is_acknowledged_or_delivered() {
    let rig = Rig::new(&to_sink(3, ""), passing).await;
    rig.disk.fail_sync_after(Some(0));
    rig.run_until_idle().await;
    assert!(rig.engine.status().storage.failed.is_some());
    assert_eq!((rig.world.acknowledged.load(SeqCst), rig.delivered("out")), (0, vec![]));
}
