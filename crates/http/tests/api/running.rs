use std::fs;

use serde_json::json;

use crate::support::{FLOW, Host, assert_says};

async fn with_listing() -> Host {
    let text =
        "leat = 1\n[processors.list]\ntype = 'ListFile'\nproperties.input_directory = 'in'\nterminate = ['success']";
    let host = Host::with_flow(text).await;
    fs::create_dir(host.path("in")).unwrap();
    let file = fs::File::create(host.path("in/old.txt")).unwrap();
    file.set_len(7).unwrap();
    file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(60)).unwrap();
    host
}

#[tokio::test]
async fn only_what_this_user_left_running_resumes() {
    let mut host = Host::with_flow(FLOW).await;
    host.post("control", json!({"action": "start"})).await;
    host.control("stop", &["make"]).await;
    // Noted already, so that a kill would not lose it.
    let settings = fs::read_to_string(host.path("home/settings.json")).unwrap();
    assert!(settings.contains("\"put\"") && !settings.contains("\"make\""));

    host.restart().await;
    let processors = &host.get("figures").await["processors"];
    assert_eq!([&processors["make"]["state"], &processors["put"]["state"]], ["stopped", "running"]);

    fs::remove_dir_all(host.path("home")).unwrap();
    host.restart().await;
    assert_eq!(host.get("figures").await["flow"]["running"], 0);
}

#[tokio::test]
async fn a_funnel_alone_is_not_a_running_flow() {
    let host = Host::with_flow("leat = 1\n[processors.f]\ntype = 'Funnel'\nterminate = ['success']").await;
    assert_eq!(host.get("figures").await["flow"]["running"], 0);
}

#[tokio::test]
async fn a_running_processor_takes_a_new_setting_and_goes_on() {
    let host = Host::with_flow(FLOW).await;
    host.control("start", &["put"]).await;
    host.set("parameters.output", json!("elsewhere")).await.unwrap();
    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["processors"]["put"]["totals"]["taken"]["flowfiles"] == 3).await;
    assert_eq!(fs::read_dir(host.path("elsewhere")).unwrap().count(), 3);
}

#[tokio::test]
async fn controlling_what_does_not_exist_is_an_error() {
    let host = Host::with_flow(FLOW).await;
    let error = host.try_post("control", json!({"action": "start", "nodes": ["put", "gone"]})).await;
    assert_eq!(error.unwrap_err()["code"], "not-found");
    assert_eq!(host.get("figures").await["flow"]["running"], 0);
}

#[tokio::test]
async fn verify_tries_the_real_folder() {
    let host = with_listing().await;
    assert_eq!(host.post("verify", json!({"id": "list"})).await["ok"], true);
    host.set("processors.list.properties.input_directory", json!("missing")).await.unwrap();
    let reply = host.post("verify", json!({"id": "list"})).await;
    assert_eq!(reply["ok"], false);
    assert_says(&reply["message"], "missing");
}

#[tokio::test]
async fn clearing_a_sources_state_brings_its_backlog_back() {
    let host = with_listing().await;
    let backlog = async || host.post("backlog", json!({"id": "list"})).await["bytes"].clone();
    assert_eq!(backlog().await, 7);
    host.control("start", &["list"]).await;
    host.figures_until(|figures| figures["processors"]["list"]["totals"]["sent"]["flowfiles"] == 1).await;
    host.control("stop", &["list"]).await;
    host.figures_until(|figures| figures["processors"]["list"]["state"] == "stopped").await;
    assert_eq!(backlog().await, 0);
    assert!(host.get("state?id=list").await.to_string().contains("old.txt"));

    host.post("state/clear", json!({"id": "list"})).await;
    assert_eq!(host.get("state?id=list").await["total"], 0);
    assert_eq!(backlog().await, 7);
}

#[tokio::test]
async fn a_processor_that_an_outside_edit_stopped_does_not_resume() {
    let mut host = Host::with_flow(FLOW).await;
    host.control("start", &["put"]).await;
    host.write(&FLOW.replace("type = \"PutFile\"", "type = \"PutFile\"\ndisabled = true"));
    host.figures_until(|figures| figures["flow"]["disabled"] == 1).await;
    host.set("processors.put.disabled", json!(false)).await.unwrap();
    host.restart().await;
    assert_eq!(host.get("figures").await["flow"]["running"], 0);
}
