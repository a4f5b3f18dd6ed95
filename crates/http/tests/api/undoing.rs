//! What undo brings back besides the text, and what becomes of a source's position.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Host, assert_says};

const LISTING: &str = r##"leat = 1
parameters.inbox = "in"
parameter_sets.other.inbox = "elsewhere"
[processors]
list = { type = "ListFile", properties = { input_directory = "#{inbox}", settle_time = "0 sec" } }
put = { type = "PutFile", properties.directory = "out" }
sink = { type = "UpdateAttribute", terminate = ["success"] }
[connections]
listed = { from = "list", on = ["success"], to = "sink" }
"##;

fn add_input(host: &Host, name: &str) {
    fs::write(host.path("draft"), name).unwrap();
    fs::rename(host.path("draft"), host.path("in").join(name)).unwrap();
}

async fn until_listed(host: &Host, count: u64) {
    let figures = host
        .figures_until(|figures| figures["processors"]["sink"]["totals"]["taken"]["flowfiles"].as_u64() >= Some(count))
        .await;
    assert_eq!(figures["processors"]["sink"]["totals"]["taken"]["flowfiles"], count);
}

/// Running, with two files listed.
async fn listing() -> Host {
    let host = Host::with_flow(LISTING).await;
    for folder in ["in", "elsewhere"] {
        fs::create_dir(host.path(folder)).unwrap();
    }
    add_input(&host, "a");
    add_input(&host, "b");
    host.control("start", &["list", "sink"]).await;
    until_listed(&host, 2).await;
    host
}

fn removal() -> Value {
    json!([{"op": "remove", "nodes": ["list"], "connections": []}])
}

async fn running(host: &Host) -> Vec<String> {
    let session = host.app.open_at(leat_app::FlowLocation::find(&host.file()).unwrap(), Default::default()).await;
    let mut ids = session.unwrap().engine().wanted_running();
    ids.sort();
    ids
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_source_comes_back_running_and_at_its_position() {
    let host = listing().await;
    let state = host.get("state?id=list").await;
    assert_ne!(state["total"], 0);
    host.edit(removal()).await.unwrap();
    for direction in ["undo", "redo", "undo"] {
        host.step(direction).await.unwrap();
    }
    add_input(&host, "c");
    until_listed(&host, 3).await;

    fs::create_dir(host.path(".test.flow.toml.draft")).unwrap();
    assert_says(&host.edit(removal()).await.unwrap_err()["message"], "Could not save");
    add_input(&host, "d");
    until_listed(&host, 4).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_source_with_the_id_of_a_deleted_one_is_stopped_and_begins_from_nothing() {
    let host = listing().await;
    host.edit(removal()).await.unwrap();
    host.post("flow/replace", json!({"revision": host.get("flow").await["revision"], "text": LISTING})).await;
    assert_eq!(running(&host).await, ["sink"]);
    host.control("start", &["list"]).await;
    until_listed(&host, 4).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn undo_starts_what_was_disabled_but_nothing_in_a_flow_that_was_stopped_since() {
    let host = listing().await;
    host.edit(json!([{"op": "set-disabled", "nodes": ["list", "put"], "disabled": true}])).await.unwrap();
    host.step("undo").await.unwrap();
    assert_eq!(running(&host).await, ["list", "sink"]);

    host.edit(removal()).await.unwrap();
    host.post("control", json!({"action": "stop"})).await;
    host.step("undo").await.unwrap();
    assert_eq!(running(&host).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn whoever_can_be_asked_is_told_first_that_a_source_would_read_everything_again() {
    let host = listing().await;
    // Or it would soon have a position in the other folder too.
    host.control("stop", &["list"]).await;
    let set = |path: &str| json!([{"op": "set", "path": path.split('.').collect::<Vec<_>>(), "value": "elsewhere"}]);
    let requests = [
        ("flow/edits", json!({"edits": set("processors.list.properties.input_directory")})),
        ("flow/edits", json!({"edits": set("parameters.inbox")})),
        ("flow/replace", json!({"text": LISTING.replace("\"in\"", "\"elsewhere\"")})),
        ("flow/parameter-set", json!({"name": "other"})),
    ];
    for (route, request) in requests {
        let asked = host.asked(route, request).await;
        assert_eq!(asked.1["fresh_starts"][0]["processor"], "list");
        assert_says(&asked.1["fresh_starts"][0]["now"], "elsewhere");
        assert_eq!(host.get("flow").await["parameter_values"]["inbox"], "in");
        host.answer(route, &asked, Value::Null).await.unwrap();
        // Going back resumes, and so asks nothing.
        let back = json!({"revision": host.get("flow").await["revision"], "name": null, "consent": {}});
        host.post(if route == "flow/parameter-set" { route } else { "flow/undo" }, back).await;
    }
    assert_eq!(host.asked("flow/redo", json!({})).await.1["fresh_starts"][0]["processor"], "list");

    // A script and a text editor are not held up.
    host.edit(set("parameters.inbox")).await.unwrap();
    host.step("undo").await.unwrap();
    host.write(&LISTING.replace("\"in\"", "\"third\""));
    host.until("flow", |view| view["parameter_values"]["inbox"] == "third").await;
}
