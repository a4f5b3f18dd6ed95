use std::fs;

use serde_json::json;

use crate::support::{FLOW, Host, assert_says, connection};

fn without_the_connection() -> &'static str {
    FLOW.split_once("[connections").unwrap().0
}

#[tokio::test]
async fn an_outside_edit_is_taken_up_however_it_is_saved_and_can_be_undone() {
    let host = Host::with_flow(FLOW).await;
    host.write(&FLOW.replace("Test", "In place"));
    host.until("flow", |view| view["flow"]["name"] == "In place").await;
    fs::write(host.path("swap"), FLOW.replace("Test", "By rename")).unwrap();
    fs::rename(host.path("swap"), host.file()).unwrap();
    host.until("flow", |view| view["flow"]["name"] == "By rename").await;
    assert_eq!(host.step("undo").await.unwrap()["flow"]["name"], "In place");
}

#[tokio::test]
async fn a_broken_edit_is_shown_is_not_overwritten_and_leaves_the_flow_running() {
    let host = Host::with_flow(FLOW).await;
    host.control("start", &["put"]).await;
    let broken = FLOW.replace("[processors.put]", "[processors.put");
    host.write(&broken);
    // At once, so that this does not depend on the notification having come.
    assert_eq!(host.set("name", json!("x")).await.unwrap_err()["code"], "file-conflict");
    assert_eq!((host.text(), &host.get("flow").await["file_error"]["line"]), (broken, &json!(14)));

    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["processors"]["put"]["totals"]["taken"]["flowfiles"] == 3).await;
    host.write(FLOW);
    host.until("flow", |view| view["file_error"].is_null()).await;
}

#[tokio::test]
async fn a_slip_in_a_running_processor_is_taken_up_only_once_that_is_stopped() {
    let host = Host::with_flow(FLOW).await;
    host.control("start", &["put"]).await;
    host.write(&FLOW.replace("properties.directory", "properties.directroy"));
    let view = host.until("flow", |view| !view["file_error"].is_null()).await;
    assert_says(&view["file_error"]["message"], "processors.put.properties");
    host.figures_until(|figures| figures["processors"]["put"]["state"] == "running").await;

    host.control("stop", &["put"]).await;
    let view = host.get("flow").await;
    assert!(view["file_error"].is_null() && view["problems"] != json!([]));
}

#[tokio::test]
async fn an_outside_edit_that_would_orphan_data_waits_until_that_is_dropped() {
    let host = Host::with_queued().await;
    host.write(without_the_connection());
    host.until("flow", |view| view["file_error"]["code"] == "would-orphan").await;
    host.post("queue/drop", json!({"queue": connection("make-put")})).await;
    assert_eq!(host.get("flow").await["flow"]["connections"], json!({}));
}

#[tokio::test]
async fn restoring_keeps_the_rejected_text_and_brings_back_a_deleted_file() {
    let host = Host::with_flow(FLOW).await;
    host.write("half a thought");
    assert!(host.post("flow/restore", json!(null)).await["file_error"].is_null());
    assert_eq!(fs::read_to_string(host.path("test.flow.toml.rejected")).unwrap(), "half a thought");
    fs::remove_file(host.file()).unwrap();
    host.until("flow", |view| view["file_error"]["code"] == "not-found").await;
    host.post("flow/restore", json!(null)).await;
    assert_eq!(host.text(), FLOW);
}

#[tokio::test]
async fn data_of_a_connection_removed_while_closed_is_kept_and_shown() {
    let mut host = Host::with_queued().await;
    host.app.close().await;
    host.write(without_the_connection());
    host.restart().await;
    let view = host.get("flow").await;
    assert_eq!(view["strays"][0]["queue"], connection("make-put"));
    assert_says(
        &view["problems"].as_array().unwrap().last().unwrap()["message"],
        "3 FlowFiles are left in the connection `make-put`",
    );

    host.write(FLOW);
    host.until("flow", |view| view["problems"] == json!([])).await;
    assert_eq!(host.list(connection("make-put")).await.len(), 3);
}
