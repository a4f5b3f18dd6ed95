use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;

use leat_flow::Waiting;
use leat_sdk::Error;
use leat_store::{Disk, SimDisk, system_clock};

use crate::rig::*;

/// Leaves no free byte, and nothing that the store could give up.
fn fill(disk: &SimDisk) {
    for (name, _) in disk.list(Path::new("/data/provenance")).unwrap() {
        disk.remove(&Path::new("/data/provenance").join(name)).unwrap();
    }
    let _ = disk.remove(Path::new("/data/reserve"));
    disk.set_capacity(disk.used_bytes());
}

#[tokio::test]
async fn on_a_full_disk_with_no_reserve_the_flow_opens_and_drains_and_a_power_cut_harms_nothing() {
    let flow = "storage; min_free = \"0 B\"\n in Count; properties = { to = 60, size = 2000 }\n out Sink\n in>out";
    let mut rig = Rig::new(flow, passing).await;
    rig.start("in");
    rig.until_queued("in-out", 60).await;
    rig.engine.shutdown().await;
    let disk = rig.disk.process_crash();
    fill(&disk);
    disk.cut_power_at_every_write();
    rig.reopen(disk.clone(), flow).await;
    assert!(rig.engine.status().storage.paused.unwrap().contains("the disk is full"));
    assert_eq!(rig.run_until_idle().await, Default::default());
    assert_eq!(rig.delivered("out"), numbers(0..60));

    rig.engine.shutdown().await;
    let cuts = disk.take_power_cuts();
    rig.reopen(disk.power_cut(), flow).await;
    assert_eq!(rig.engine.holds().flowfiles, 0);
    for cut in cuts {
        rig.reopen(cut, flow).await;
        assert_eq!(rig.run_until_idle().await, Default::default());
    }
}

#[tokio::test]
async fn a_loop_that_multiplies_pauses_when_room_is_short() {
    let flow = "storage; max_size = \"300 KB\"\n in Count; properties.to = 1\n copy Step\n in>copy\n copy>copy; max_flowfiles = 10";
    let rig = Rig::new(flow, |_, _, flowfile, tx| {
        let copy = tx.clone_of(flowfile);
        tx.send(copy, "success").map(|()| "success")
    })
    .await;
    rig.start_all();
    rig.until(|status| status.processors["copy"].waiting == Some(Waiting::DiskSpace)).await;
}

#[tokio::test]
async fn a_full_loop_of_retries_still_drains_when_room_is_short() {
    let flow = |limit| {
        format!(
            "storage; max_size = \"{limit}\"\n in Count; properties = {{ to = 10, size = 2000 }}\n out Sink\n in>out\n \
             out>out failure; max_flowfiles = 5"
        )
    };
    let (down, is_down) = switch(true);
    let rig =
        Rig::new(&flow("1 GB"), move |_, _, _, _| Ok(if is_down.load(SeqCst) { "failure" } else { "success" })).await;
    rig.start_all();
    rig.until_taken("out", 50).await;
    rig.engine.apply(plan(&flow("1 KB"))).await.unwrap();
    down.store(false, SeqCst);
    rig.until(|_| rig.delivered("out").len() == 10).await;
}

#[tokio::test]
async fn nothing_is_acknowledged_into_a_deleted_data_folder() {
    for part in ["/data/log", "/data/content"] {
        let rig = Rig::new("in Count; properties.to = 3\n out Sink\n in>out", passing).await;
        rig.start("in");
        rig.until(|_| rig.world.acknowledged.load(SeqCst) == 3).await;
        for (name, _) in rig.disk.list(Path::new(part)).unwrap() {
            rig.disk.remove(&Path::new(part).join(name)).unwrap();
        }
        rig.engine.apply(plan("in Count; properties.to = 6\n out Sink\n in>out")).await.unwrap();
        rig.until(|status| status.storage.failed.is_some() && status.processors["in"].active_tasks == 0).await;
        assert!(rig.engine.check_storage().unwrap_err().to_string().contains("was deleted or moved"));
        assert_eq!(rig.world.acknowledged.load(SeqCst), 3);
    }
}

#[tokio::test]
async fn a_penalty_lasts_no_longer_when_the_clock_is_set_back_also_across_a_restart() {
    const HOUR: i64 = 3_600_000;
    let flow = "in Count; properties.to = 1\n out Sink; penalty = \"5 min\"; retry.on = [\"failure\"]\n in>out";
    let mut rig = Rig::new(flow, |_, _, _, _| Err(Error::data("no"))).await;
    let minutes_left = |rig: &Rig| {
        let until = rig.engine.list_queue(&connection("in-out"), 0, 1).unwrap().items[0].penalized_until.unwrap();
        (until - system_clock() - rig.skew_millis.load(SeqCst)) / 60_000
    };
    rig.start_all();
    rig.until(|status| status.processors["out"].totals.errors == 1).await;
    rig.skew_millis.store(-HOUR, SeqCst);
    rig.until(|_| minutes_left(&rig) <= 5).await;
    rig.engine.shutdown().await;
    rig.skew_millis.store(-3 * HOUR, SeqCst);
    rig.reopen(rig.disk.clone(), flow).await;
    assert!((3..=5).contains(&minutes_left(&rig)));
}
