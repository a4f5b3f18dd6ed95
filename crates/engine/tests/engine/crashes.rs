use std::sync::Arc;

use leat_flow::QueueRef;
use leat_sdk::{Error, FAILURE_REASON};
use leat_store::SimDisk;
use parking_lot::Mutex;

use crate::rig::*;

/// Runs the flow again and again. Each time that `step` is handed number 3, the disk is taken as a crash would leave it.
async fn crashes_until_done(flow: &str) -> (usize, Rig) {
    let disk = Arc::new(Mutex::new(None::<SimDisk>));
    let crashed = Arc::new(Mutex::new(None));
    let current = disk.clone();
    let left = crashed.clone();
    let mut rig = Rig::new(flow, move |id, number, _, _| {
        if id == "step" && number == 3 {
            left.lock().get_or_insert_with(|| current.lock().as_ref().unwrap().process_crash());
            return Err(Error::data("crashed"));
        }
        Ok("success")
    })
    .await;
    rig.start("in");
    rig.until_queued("in-step", 6).await;
    rig.reopen(rig.disk.clone(), flow).await;
    for crashes in 0..9 {
        *disk.lock() = Some(rig.disk.clone());
        rig.run_until_idle().await;
        let Some(left) = crashed.lock().take() else { return (crashes, rig) };
        rig.reopen(left, flow).await;
    }
    panic!("it crashes for ever");
}

#[tokio::test]
async fn a_flowfile_in_hand_at_two_crashes_in_a_row_is_parked_and_no_other() {
    // A batch takes two crashes to come under suspicion, and its FlowFile two more.
    for (kind, expected) in [("Step", 2), ("Sink", 2), ("BatchSink", 4)] {
        let flow = format!("in Count; properties.to = 6\n step {kind}\n out Sink\n in>step\n step>out");
        let (crashes, rig) = crashes_until_done(&flow).await;
        let parked = QueueRef::Parked("step".into());
        assert_eq!((crashes, rig.listed(&parked, "filename")), (expected, vec!["3".into()]), "{kind}");
        assert!(rig.listed(&parked, FAILURE_REASON)[0].contains("twice in a row"));
        assert_eq!(rig.events("type:SEND component:out").len(), 5, "{kind}");
    }
}

#[tokio::test]
async fn after_a_crash_that_came_ahead_of_the_sync_the_step_gets_only_input_that_would_outlive_another() {
    let flow = "in Count; properties.to = 1\n step Step\n out Sink\n in>step\n step>out";
    let disk = Arc::new(Mutex::new(None::<SimDisk>));
    let crashed = Arc::new(Mutex::new(None));
    let current = disk.clone();
    let left = crashed.clone();
    let mut rig = Rig::new(flow, move |id, _, _, _| {
        if id == "step" {
            let disk = current.lock().clone().unwrap();
            *left.lock() = Some(disk.process_crash());
            disk.hold_syncs(false);
        }
        Ok("success")
    })
    .await;
    for (is_sync_slow, outlives) in [(true, 0), (false, 1)] {
        *disk.lock() = Some(rig.disk.clone());
        rig.disk.hold_syncs(is_sync_slow);
        rig.run_until_idle().await;
        let left = crashed.lock().take().unwrap();
        rig.reopen(left, flow).await;
        assert_eq!(rig.listed(&connection("in-step"), "filename").len(), outlives);
    }
}
