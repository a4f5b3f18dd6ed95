use std::io::Read;
use std::sync::atomic::Ordering::SeqCst;

use crate::rig::*;

#[tokio::test]
async fn each_prioritizer_orders_the_whole_queue() {
    let by_rank = "prioritizer = \"attribute\"; priority_attribute = \"rank\"";
    for (setting, wanted) in [
        ("", [2, 0, 1]),
        ("prioritizer = \"oldest\"", [0, 1, 2]),
        ("prioritizer = \"newest\"", [2, 1, 0]),
        (by_rank, [1, 2, 0]),
    ] {
        let flow = |count: u64| {
            format!(
                "in Count; properties.to = {count}\n step Step\n late Step\n out Sink\n in>step\n step>late other\n late>out; {setting}\n step>late2\n late2 Step\n late2>late"
            )
        };
        let rig = Rig::new(&flow(0), |id, number, flowfile, _| {
            flowfile.set("rank", ["text", "9", "10"][number as usize]);
            Ok(if id == "step" && number == 2 { "other" } else { "success" })
        })
        .await;
        // They enter the flow a minute apart, and the last overtakes the others.
        rig.start("in step late");
        for count in 1..=3 {
            rig.skew_millis.fetch_add(60_000, SeqCst);
            rig.engine.apply(plan(&flow(count))).await.unwrap();
            rig.until_taken("step", count).await;
        }
        rig.until_queued("late-out", 1).await;
        rig.start("late2");
        rig.until_queued("late-out", 3).await;
        rig.run_until_idle().await;
        assert_eq!(rig.delivered("out"), wanted, "{setting}");
    }
}

#[tokio::test]
async fn old_data_expires_with_an_event_even_in_front_of_a_stopped_processor_and_makes_room() {
    let flow = |count: u64| {
        format!("in Count; properties.to = {count}\n out Sink\n in>out; expire_after = \"1 hour\"; max_flowfiles = 300")
    };
    let rig = Rig::new(&flow(320), passing).await;
    rig.start("in");
    rig.until_queued("in-out", 300).await;
    rig.skew_millis.store(3_600_001, SeqCst);
    rig.until(|status| {
        status.processors["in"].totals.sent.flowfiles == 320 && status.connections["in-out"].queued.flowfiles == 20
    })
    .await;
    rig.run_until_idle().await;
    assert_eq!((rig.delivered("out"), rig.story("type:EXPIRE").len()), (numbers(300..320), 300));
}

#[tokio::test]
async fn a_penalised_flowfile_waits_while_others_pass() {
    let rig = Rig::new(
        "in Count; properties.to = 3\n step Step; penalty = \"1 hour\"\n out Sink\n in>step\n step>out",
        |_, number, flowfile, _| {
            if number == 0 {
                flowfile.penalize();
            }
            Ok("success")
        },
    )
    .await;
    rig.start_all();
    rig.until_taken("out", 2).await;
    rig.skew_millis.store(3_600_001, SeqCst);
    rig.until_taken("out", 3).await;
    assert_eq!(rig.delivered("out"), [1, 2, 0]);
}

#[tokio::test]
async fn a_queue_can_be_read_moved_in_order_and_emptied() {
    let rig = Rig::new("in Count; properties.to = 500\n idle Count\n a Sink\n b Sink\n in>a\n idle>b", passing).await;
    rig.start("in");
    rig.until_queued("in-a", 500).await;
    let listed = rig.engine.list_queue(&connection("in-a"), 250, 2).unwrap();
    let mut bytes = Vec::new();
    rig.engine.content(&listed.items[1].flowfile.content, 90).unwrap().read_to_end(&mut bytes).unwrap();
    assert_eq!((listed.total.flowfiles, bytes), (500, vec![251; 10]));

    assert_eq!(rig.engine.move_queued(&connection("in-a"), None, "idle-b"), Ok(500));
    assert_eq!(
        rig.listed(&connection("idle-b"), "filename"),
        (0..500).map(|number| number.to_string()).collect::<Vec<_>>()
    );
    assert_eq!(rig.engine.drop_queued(&connection("idle-b"), None), Ok(500));
    assert_eq!((rig.run_until_idle().await, rig.story("type:DROP").len()), (Default::default(), 500));
}
