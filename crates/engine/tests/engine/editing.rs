use leat_engine::EngineError;
use leat_flow::{Load, QueueRef, RunState};

use crate::rig::*;

#[tokio::test]
async fn edits_to_a_running_flow_lose_and_double_nothing() {
    let flow = |round: u64| {
        format!(
            "in Count; properties.to = {}\n step Step; properties.note = \"{round}\"\n out Sink\n in>step; max_flowfiles = {}\n step>out",
            round * 100,
            5 + round
        )
    };
    let rig = Rig::new(&flow(0), passing).await;
    rig.start_all();
    for round in 1..=20 {
        rig.engine.apply(plan(&flow(round))).await.unwrap();
    }
    rig.until_taken("out", 2000).await;
    assert_eq!(rig.delivered("out"), numbers(0..2000));
    assert_eq!(rig.events("type:SEND").last().unwrap().attributes["note"], "20");
}

#[tokio::test]
async fn an_edit_does_not_wait_for_a_processor_that_it_does_not_touch() {
    let flow = "in Count; properties.to = 1\n out Sink\n in>out\n";
    let gate = Gate::default();
    let inside = gate.clone();
    let rig = Rig::new(&format!("{flow}a Count\n b Sink\n a>b"), move |_, _, _, _| {
        inside.pass();
        Ok("success")
    })
    .await;
    rig.start_all();
    gate.until_reached(1).await;
    rig.engine.apply(plan(flow)).await.unwrap();
    assert_eq!(rig.processor("out").active_tasks, 1);
    gate.open();
}

#[tokio::test]
async fn an_edit_that_would_orphan_data_is_refused_and_changes_nothing() {
    let rig = Rig::new("in Count; properties.to = 4\n bin Bin\n out Sink\n in>out\n in>bin\n bin>out", passing).await;
    rig.start("in bin");
    rig.until(|status| status.processors["bin"].held.flowfiles == 4).await;
    let smaller = plan("in Count; properties.to = 4");
    let load = Load { flowfiles: 4, bytes: 400 };
    let orphans = [connection("in-out"), QueueRef::Held("bin".into())];
    assert_eq!(
        rig.engine.apply(smaller.clone()).await,
        Err(EngineError::WouldOrphan(orphans.clone().map(|queue| (queue, load)).into()))
    );
    assert_eq!(rig.processor("bin").state, RunState::Running);
    for queue in orphans.iter() {
        assert_eq!(rig.engine.drop_queued(queue, None), Ok(4));
    }
    rig.engine.apply(smaller).await.unwrap();
}

#[tokio::test]
async fn a_wire_that_is_moved_takes_its_data_along() {
    let mut flow = plan("in Count; properties.to = 4\n a Sink\n b Sink\n in>a");
    let rig = Rig::new("in Count; properties.to = 4\n a Sink\n b Sink\n in>a", passing).await;
    rig.start("in b");
    rig.until_queued("in-a", 4).await;
    flow.connections["in-a"].to = "b".into();
    rig.engine.apply(flow).await.unwrap();
    rig.until_taken("b", 4).await;
}

#[tokio::test]
async fn a_running_processor_rests_while_invalid_and_resumes_when_mended() {
    let flow = |setting: &str| format!("in Count; properties.to = 4\n out Sink; {setting}\n in>out");
    let rig = Rig::new(&flow(""), passing).await;
    rig.start("out");
    rig.engine.apply(plan(&flow("properties.nose = 1"))).await.unwrap();
    rig.start("in");
    rig.until_queued("in-out", 4).await;
    assert_eq!(rig.processor("out").state, RunState::Invalid);
    rig.engine.apply(plan(&flow(""))).await.unwrap();
    rig.until_taken("out", 4).await;
}

#[tokio::test]
async fn data_of_a_connection_that_left_the_file_is_kept_and_comes_back_with_it() {
    let flow = "in Count; properties.to = 4\n out Sink\n in>out";
    let mut rig = Rig::new(flow, passing).await;
    rig.start("in");
    rig.until_queued("in-out", 4).await;
    rig.reopen(rig.disk.clone(), "out Sink").await;
    assert_eq!(rig.engine.strays(), [(connection("in-out"), Load { flowfiles: 4, bytes: 400 })]);
    rig.engine.apply(plan(flow)).await.unwrap();
    rig.run_until_idle().await;
    assert_eq!(rig.delivered("out"), numbers(0..4));
}

#[tokio::test]
async fn clearing_state_makes_a_running_source_start_over() {
    let rig = Rig::new("in Count; properties.to = 2\n out Sink\n in>out", passing).await;
    rig.start_all();
    rig.until_taken("out", 2).await;
    rig.engine.clear_state("in").await.unwrap();
    rig.until_taken("out", 4).await;
    assert_eq!(rig.delivered("out"), [0, 1, 0, 1]);
}
