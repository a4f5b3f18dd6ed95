use std::fs;

use serde_json::{Value, json};

use crate::support::{FLOW, Host, assert_says, connection};

#[tokio::test]
async fn every_edit_undo_and_redo_is_saved_before_its_reply() {
    let host = Host::with_flow(FLOW).await;
    let view = host.set("name", json!("Renamed")).await.unwrap();
    let renamed = FLOW.replace("\"Test\"", "\"Renamed\"");
    assert_eq!((host.text(), &view["undo"]), (renamed.clone(), &json!("Change name")));
    let view = host.step("undo").await.unwrap();
    assert_eq!((host.text(), &view["undo"]), (FLOW.into(), &Value::Null));
    host.step("redo").await.unwrap();
    assert_eq!(host.text(), renamed);
}

#[tokio::test]
async fn a_list_of_edits_is_made_wholly_or_not_at_all() {
    let host = Host::with_flow(FLOW).await;
    let edits = json!([{"op": "add-note", "text": "x"}, {"op": "ungroup", "group": "none"}]);
    assert_eq!(host.edit(edits).await.unwrap_err()["code"], "bad-edit");
    assert_eq!(host.text(), FLOW);
}

#[tokio::test]
async fn an_edit_of_an_earlier_revision_is_refused() {
    let host = Host::with_flow(FLOW).await;
    let request = json!({"revision": host.get("flow").await["revision"], "edits": [{"op": "add-group"}]});
    assert_eq!(host.post("flow/edits", request.clone()).await["created"]["nodes"], json!(["group"]));
    assert_eq!(host.try_post("flow/edits", request).await.unwrap_err()["code"], "stale");
}

#[tokio::test]
async fn the_engines_problems_have_lines_and_relationships_follow_the_settings() {
    let host = Host::with_flow(FLOW).await;
    let view = host
        .edit(json!([
            {"op": "add-processor", "type": "RouteOnAttribute", "id": "route"},
            {"op": "set", "path": ["processors", "route", "dynamic", "big"], "value": "${fileSize:gt(5)}"},
            {"op": "set", "path": ["processors", "put", "properties", "directory"], "value": "${oops("},
        ]))
        .await
        .unwrap();
    assert_eq!(view["problems"][0]["path"], json!(["processors", "put", "properties", "directory"]));
    assert_eq!(view["problems"][0]["line"], 16);
    assert!(view["relationships"]["route"].as_array().unwrap().iter().any(|r| r["name"] == "big"));
}

#[tokio::test]
async fn an_edit_that_would_orphan_data_is_refused_until_that_is_moved() {
    let host = Host::with_queued().await;
    let remove = json!([{"op": "remove", "nodes": [], "connections": ["make-put"]}]);
    let error = host.edit(remove.clone()).await.unwrap_err();
    assert_eq!(error["code"], "would-orphan");
    assert_eq!(error["queues"], json!([{"queue": connection("make-put"), "load": {"flowfiles": 3, "bytes": 30}}]));
    assert_eq!(host.text(), FLOW);

    host.edit(json!([{"op": "connect", "id": "other", "from": "make", "on": ["success"], "to": "put"}])).await.unwrap();
    host.post("queue/move", json!({"queue": connection("make-put"), "to": "other"})).await;
    host.edit(remove).await.unwrap();
    assert_eq!(host.list(connection("other")).await.len(), 3);
}

#[tokio::test]
async fn an_undo_that_would_orphan_data_is_refused_and_can_be_repeated() {
    let host = Host::with_flow(FLOW).await;
    host.edit(json!([{"op": "connect", "id": "new", "from": "make", "on": ["success"], "to": "put"}])).await.unwrap();
    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["connections"]["new"]["queued"]["flowfiles"] == 3).await;
    assert_eq!(host.step("undo").await.unwrap_err()["code"], "would-orphan");
    host.post("queue/drop", json!({"queue": connection("new")})).await;
    host.step("undo").await.unwrap();
    assert_eq!(host.text(), FLOW);
}

#[tokio::test]
async fn queued_data_survives_grouping_and_is_delivered_when_the_group_starts() {
    let host = Host::with_queued().await;
    let view = host.edit(json!([{"op": "group", "nodes": ["put"], "id": "g"}])).await.unwrap();
    assert_eq!(view["problems"], json!([]));
    host.figures_until(|figures| figures["groups"]["g"]["queued"]["flowfiles"] == 3).await;
    host.control("start", &["g"]).await;
    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["processors"]["put"]["totals"]["taken"]["flowfiles"] == 6).await;
    assert_eq!(fs::read_dir(host.path("out")).unwrap().count(), 6);
}

#[tokio::test]
async fn an_edit_that_cannot_be_saved_is_not_in_force() {
    let host = Host::with_queued().await;
    // A folder in the place of the temporary file stops every user, root too.
    fs::create_dir(host.path(".test.flow.toml.draft")).unwrap();
    let error = host.set("parameters.output", json!("elsewhere")).await.unwrap_err();
    assert_says(&error["message"], "Could not save");
    host.control("start", &["put"]).await;
    host.figures_until(|figures| figures["flow"]["queued"]["flowfiles"] == 0).await;
    assert!(host.path("out").exists() && !host.path("elsewhere").exists());
    assert_eq!(host.get("flow").await["undo"], Value::Null);
}

#[tokio::test]
async fn what_is_copied_in_one_flow_can_be_pasted_into_another() {
    let host = Host::with_flow(FLOW).await;
    let copied = host.post("flow/copy", json!({"nodes": ["make", "put"]})).await;
    let original = host.get("flow").await;
    host.post("flow/new", json!({"name": "Test"})).await;
    let view = host.edit(json!([{"op": "paste", "text": copied["text"]}])).await.unwrap();
    assert_eq!(view["flow"], original["flow"]);
}
