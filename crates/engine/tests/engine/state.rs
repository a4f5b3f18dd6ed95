use leat_flow::FreshStart;

use crate::rig::*;

fn reading(table: &str, to: u64) -> String {
    let table = if table.is_empty() { String::new() } else { format!("properties.table = \"{table}\"") };
    format!("in Count; properties.to = {to}; {table}\n out Sink\n in>out")
}

/// What a run delivers after that edit.
async fn after(rig: &Rig, flow: &str) -> Vec<u64> {
    rig.engine.apply(plan(flow)).await.unwrap();
    run(rig).await
}

async fn run(rig: &Rig) -> Vec<u64> {
    rig.world.delivered.lock().clear();
    rig.run_until_idle().await;
    rig.stop("in");
    rig.delivered("out")
}

#[tokio::test]
async fn a_position_belongs_to_what_is_read_and_going_back_resumes_it() {
    let mut rig = Rig::new(&reading("a", 3), passing).await;
    assert_eq!(run(&rig).await, [0, 1, 2]);
    assert_eq!(after(&rig, &reading("b", 2)).await, [0, 1]);
    assert_eq!(after(&rig, &reading("a", 4)).await, [3]);
    rig.reopen(rig.disk.clone(), &reading("b", 4)).await;
    assert_eq!(run(&rig).await, [2, 3]);
}

#[tokio::test]
async fn an_unscoped_position_goes_to_what_the_source_first_reads_and_to_nothing_else() {
    let mut rig = Rig::new(&reading("", 3), passing).await;
    run(&rig).await;
    rig.reopen(rig.disk.clone(), &reading("a", 4)).await;
    assert_eq!(after(&rig, &reading("b", 1)).await, [0]);
    assert_eq!(after(&rig, &reading("a", 4)).await, [3]);
}

#[tokio::test]
async fn only_a_change_to_something_never_read_is_a_fresh_start() {
    let rig = Rig::new(&reading("a", 3), passing).await;
    assert_eq!(rig.engine.fresh_starts(&plan(&reading("b", 3))).await, []);
    run(&rig).await;
    assert_eq!(rig.engine.fresh_starts(&plan(&reading("a", 9))).await, []);
    assert_eq!(
        rig.engine.fresh_starts(&plan(&reading("b", 3))).await,
        [FreshStart { processor: "in".into(), was: "table a".into(), now: "table b".into() }]
    );
    after(&rig, &reading("b", 3)).await;
    assert_eq!(rig.engine.fresh_starts(&plan(&reading("a", 3))).await, []);
}

#[tokio::test]
async fn a_deleted_processors_state_comes_back_with_undo_and_otherwise_goes() {
    let first = reading("a", 3);
    let second = reading("a", 1);
    let rig = Rig::new(&first, passing).await;
    run(&rig).await;
    rig.engine.apply(plan("out Sink")).await.unwrap();
    assert_eq!(after(&rig, &second).await, [0]);

    rig.engine.apply_on(plan("out Sink"), leat_engine::Terms { restores: true, ..Default::default() }).await.unwrap();
    rig.engine.apply_on(plan(&first), leat_engine::Terms { restores: true, ..Default::default() }).await.unwrap();
    assert_eq!(after(&rig, &reading("a", 4)).await, [3]);
}

#[tokio::test]
async fn the_state_of_a_processor_that_left_while_the_flow_was_closed_goes_too() {
    let flow = reading("a", 2);
    let mut rig = Rig::new(&flow, passing).await;
    run(&rig).await;
    rig.reopen(rig.disk.clone(), "out Sink").await;
    rig.reopen(rig.disk.clone(), &flow).await;
    assert_eq!(run(&rig).await, [0, 1]);
}
