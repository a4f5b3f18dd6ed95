use std::sync::atomic::Ordering::SeqCst;

use leat_flow::{RunState, Waiting};

use crate::rig::*;

fn line(count: u64, more: &str) -> String {
    format!("in Count; properties.to = {count}\n step Step\n out Sink{more}\n in>step\n step>out")
}

fn stopping_at(
    gate: &Gate,
    processor: &'static str,
    at: u64,
) -> impl Fn(&str, u64, &mut leat_sdk::FlowFile, &mut leat_sdk::Transaction) -> leat_sdk::Result<&'static str> + use<> {
    let gate = gate.clone();
    move |id, number, _, _| {
        if id == processor && number == at {
            gate.pass();
        }
        Ok("success")
    }
}

#[tokio::test]
async fn everything_arrives_once_and_in_order_with_its_story() {
    let rig = Rig::new(&line(1000, ""), passing).await;
    assert_eq!(rig.run_until_idle().await, Default::default());
    assert_eq!(rig.delivered("out"), numbers(0..1000));
    assert_eq!(rig.world.acknowledged.load(SeqCst), 1000);
    assert_eq!(rig.story("filename:500"), ["RECEIVE", "SEND", "DROP"]);
}

#[tokio::test]
async fn a_stopped_sink_fills_its_queue_to_the_limit_and_a_started_one_drains_it() {
    for (limit, full) in [("max_flowfiles = 130", 130), ("max_bytes = \"100 B\"", 1)] {
        let flow = format!(
            "in Count; properties.to = 400\n step Step\n out Sink\n in>step; max_flowfiles = 70\n step>out; {limit}"
        );
        let rig = Rig::new(&flow, passing).await;
        rig.start("in step");
        rig.until(|status| {
            ["in", "step"].iter().all(|id| {
                status.processors[*id].waiting == Some(Waiting::BackPressure)
                    && status.processors[*id].active_tasks == 0
            })
        })
        .await;
        let queues = rig.engine.status().connections;
        assert_eq!(
            (queues["in-step"].queued.flowfiles, queues["step-out"].queued.flowfiles, queues["step-out"].fill_percent),
            (70, full, 100)
        );
        rig.start("out");
        rig.until_taken("out", 400).await;
        assert_eq!(rig.delivered("out"), numbers(0..400));
    }
}

#[tokio::test]
async fn a_loop_keeps_moving_when_its_queues_are_full_and_back_pressure_acts_where_data_enters() {
    let flow = "in Count; properties.to = 300\n a Step\n b Step\n out Sink
        in>a; max_flowfiles = 20\n a>b; max_flowfiles = 5\n b>a other; max_flowfiles = 5\n b>out";
    let (circling, is_circling) = switch(true);
    let rig =
        Rig::new(flow, move |id, _, _, _| Ok(if id == "b" && is_circling.load(SeqCst) { "other" } else { "success" }))
            .await;
    rig.start_all();
    rig.until_taken("b", 1000).await;
    assert!(rig.processor("in").totals.sent.flowfiles <= 40);
    circling.store(false, SeqCst);
    rig.until_taken("out", 300).await;
}

#[tokio::test]
async fn fan_out_gives_each_connection_its_own_copy() {
    let rig = Rig::new("in Count; properties.to = 20\n a Sink\n b Sink\n in>a\n in>b", passing).await;
    rig.run_until_idle().await;
    assert_eq!((rig.delivered("a"), rig.delivered("b")), (numbers(0..20), numbers(0..20)));
    assert_eq!(rig.story("type:CLONE").len(), 20);
}

#[tokio::test]
async fn stop_waits_for_work_in_hand_and_keeps_it() {
    let gate = Gate::default();
    let rig = Rig::new(&line(10, ""), stopping_at(&gate, "out", 2)).await;
    rig.start_all();
    gate.until_reached(1).await;
    rig.stop("out");
    assert_eq!(rig.processor("out").state, RunState::Stopping);
    gate.open();
    rig.until(|status| status.processors["out"].state == RunState::Stopped).await;
    rig.until_queued("step-out", 7).await;
    assert_eq!(rig.delivered("out"), [0, 1, 2]);
}

#[tokio::test]
async fn terminate_rolls_back_at_once_and_the_stuck_call_can_never_commit() {
    let gate = Gate::default();
    let rig = Rig::new(&line(5, ""), stopping_at(&gate, "step", 2)).await;
    rig.start_all();
    gate.until_reached(1).await;
    rig.engine.terminate(&words("step"));
    assert_eq!(rig.processor("step").state, RunState::Stopped);
    assert_eq!(rig.listed(&connection("in-step"), "filename"), words("0 1 2 3 4"));
    gate.open();
    rig.run_until_idle().await;
    assert_eq!(rig.delivered("out"), numbers(0..5));
}

#[tokio::test]
async fn concurrent_tasks_work_at_the_same_time() {
    let gate = Gate::default();
    let inside = gate.clone();
    let rig = Rig::new(&line(40, "; tasks = 4"), move |id, _, _, _| {
        if id == "out" {
            inside.pass();
        }
        Ok("success")
    })
    .await;
    rig.start_all();
    gate.until_reached(4).await;
    assert_eq!(rig.processor("out").active_tasks, 4);
    gate.open();
    rig.run_until_idle().await;
    let mut delivered = rig.delivered("out");
    delivered.sort();
    assert_eq!(delivered, numbers(0..40));
}

#[tokio::test]
async fn blocked_and_busy_processors_starve_no_other() {
    let blocked: String = (0..16).map(|n| format!("slow{n} Sink\n few>slow{n}\n")).collect();
    let flow = format!("few Count; properties.to = 1\n spin Step\n few>spin\n spin>spin\n {blocked}{}", line(200, ""));
    let gate = Gate::default();
    let inside = gate.clone();
    let rig = Rig::new(&flow, move |id, _, _, _| {
        if id.starts_with("slow") {
            inside.pass();
        }
        Ok("success")
    })
    .await;
    rig.start_all();
    gate.until_reached(16).await;
    rig.until_taken("out", 200).await;
    gate.open();
    rig.engine.shutdown().await;
}

#[tokio::test]
async fn state_counts_exactly_under_concurrent_tasks() {
    let rig = Rig::new(
        "in Count; properties.to = 600\n step Step; tasks = 4; terminate = [\"success\"]\n in>step",
        |_, _, _, tx| {
            let seen: u64 = tx.state("seen").map_or(0, |seen| seen.parse().unwrap());
            tx.set_state("seen", Some(&(seen + 1).to_string()));
            Ok("success")
        },
    )
    .await;
    assert_eq!(rig.run_until_idle().await.errors, 0);
    assert_eq!(rig.engine.state("step", 0, 10), (1, vec![("seen".into(), "600".into())]));
}

#[tokio::test]
async fn run_once_takes_one_step_and_a_disabled_processor_takes_none() {
    let rig = Rig::new(&line(3, "; disabled = true"), passing).await;
    rig.engine.run_once("in").unwrap();
    rig.until_queued("in-step", 3).await;
    rig.engine.run_once("step").unwrap();
    rig.until(|status| {
        status.connections["step-out"].queued.flowfiles > 0 && status.processors["step"].state == RunState::Stopped
    })
    .await;
    assert_eq!(rig.listed(&connection("step-out"), "filename"), ["0"]);
    assert!(rig.engine.run_once("out").unwrap_err().to_string().contains("disabled"));
    let stuck = rig.run_until_idle().await.stuck;
    assert!(
        stuck.len() == 1 && stuck[0].contains("3 FlowFiles") && stuck[0].contains("`out` is disabled"),
        "{stuck:?}"
    );
}

#[tokio::test]
async fn running_until_idle_closes_bins_upstream_first() {
    let rig = Rig::new("out Sink\n second Bin\n first Bin\n in Count; properties.to = 5\n in>first\n in>second\n first>second\n second>out", passing).await;
    assert_eq!(rig.run_until_idle().await.stuck, [""; 0]);
    assert_eq!(rig.delivered("out"), [20]);
}

#[tokio::test]
async fn a_full_disk_pauses_sources_while_sinks_drain_and_work_resumes_by_itself() {
    let rig = Rig::new(
        "storage; min_free = \"400 KB\"\n in Count; properties.to = 3000; properties.size = 1000\n out Sink\n in>out",
        passing,
    )
    .await;
    rig.disk.set_capacity(1 << 20);
    rig.start("in");
    rig.until(|status| status.processors["in"].waiting == Some(Waiting::DiskSpace)).await;
    assert!(rig.engine.status().storage.paused.unwrap().contains("400 KB"));
    rig.start("out");
    rig.until_taken("out", 3000).await;
    assert_eq!(rig.delivered("out"), numbers(0..3000));
}
