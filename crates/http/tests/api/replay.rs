use std::fs;

use serde_json::{Value, json};

use crate::lineage::{lines, run};
use crate::provenance::{events, until_events};
use crate::support::{Host, assert_says, connection};

const SPLIT: &str = r#"leat = 1
[processors]
get = { type = "GetFile", properties.input_directory = "in" }
split = { type = "SplitText" }
tag = { type = "UpdateAttribute", dynamic.tagged = "yes" }
put = { type = "PutFile", properties.directory = "out/${uuid}" }
[connections]
got = { from = "get", on = ["success"], to = "split" }
lines = { from = "split", on = ["splits"], to = "tag" }
big = { from = "tag", on = ["success"], to = "put" }
"#;

async fn plan(host: &Host, request: &Value) -> Value {
    host.post("provenance/replay/plan", request.clone()).await
}

async fn starts(host: &Host, query: &str) -> Value {
    plan(host, &json!({"query": query})).await["starts"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_piece_of_data_is_replayed_once_from_its_earliest_match() {
    let host = run(SPLIT, &[("a.txt", &lines(3))], 3).await;
    let whole = plan(&host, &json!({"query": "a.txt"})).await;
    assert_eq!([&whole["count"], &whole["destinations"]], [&json!(1), &json!(["put"])]);
    // A step records the parts that it made before the end of the whole.
    for query in ["a.txt", "component:split", "type:DROP"] {
        assert_eq!(starts(&host, query).await, json!({"split": 1}), "{query}");
    }
    assert_eq!(starts(&host, "type:FORK,SEND").await, json!({"tag": 3}));

    assert_eq!(host.post("provenance/replay", json!({"query": "a.txt"})).await["count"], 1);
    until_events(&host, "type:SEND", 6).await;
    // The same lines have gone through twice by now.
    assert_eq!(starts(&host, "type:SEND").await, json!({"put": 3}));
    assert_eq!(starts(&host, "a.txt").await, json!({"split": 1}));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_does_just_what_was_shown() {
    let host = run(SPLIT, &[("a.txt", &lines(2))], 2).await;
    let shown = plan(&host, &json!({"query": "type:SEND"})).await["shown"].take();
    fs::write(host.path("later"), lines(3)).unwrap();
    fs::rename(host.path("later"), host.path("in/b.txt")).unwrap();
    until_events(&host, "type:SEND", 5).await;
    assert_eq!(host.post("provenance/replay", json!({"query": "type:SEND", "shown": shown})).await["count"], 2);

    let shown = plan(&host, &json!({"query": "b.txt"})).await["shown"].take();
    host.set("processors.other", json!({"type": "PutFile", "properties": {"directory": "other"}})).await.unwrap();
    host.set("connections.also", json!({"from": "tag", "on": ["success"], "to": "other"})).await.unwrap();
    let refusal = host.try_post("provenance/replay", json!({"query": "b.txt", "shown": shown})).await.unwrap_err();
    assert_eq!((&refusal["code"], events(&host, "type:REPLAY").await.len()), (&json!("stale"), 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_replay_of_a_replayed_part_goes_where_that_went() {
    let host = run(SPLIT, &[("a.txt", &lines(3))], 3).await;
    let fork = &events(&host, "type:FORK fragment.index:2").await[0];
    host.post("provenance/replay", json!({"event": fork["id"]})).await;
    host.post("provenance/replay", json!({"event": events(&host, "type:REPLAY").await[0]["id"]})).await;
    until_events(&host, "type:SEND fragment.index:2 fragment.count:3", 3).await;
    assert_eq!(events(&host, "type:FORK").await.len(), 3);
    assert_eq!(starts(&host, "type:REPLAY").await, json!({"tag": 1}));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_dropped_from_a_connection_goes_back_into_it() {
    let host = Host::with_queued().await;
    host.post("queue/drop", json!({"queue": connection("make-put")})).await;
    let dropped = events(&host, r#"type:DROPPED component:"make → put""#).await;
    host.post("provenance/replay", json!({"event": dropped[0]["id"]})).await;
    assert_eq!(host.list(connection("make-put")).await.len(), 1);
    assert_eq!(starts(&host, "type:DROP").await, json!({"put": 3}));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clone_is_replayed_down_its_own_connection_only() {
    let flow = format!("{SPLIT}also = {{ from = 'tag', on = ['success'], to = 'copy' }}\n")
        .replace("[connections]", "copy = { type = 'PutFile', properties.directory = 'copy/${uuid}' }\n[connections]");
    let host = run(&flow, &[("a.txt", "one")], 2).await;
    assert_eq!(starts(&host, "type:CLONE").await, json!({"copy": 1}));
    assert_eq!(starts(&host, "type:SEND").await, json!({"put": 1, "copy": 1}));
    assert_eq!(starts(&host, "tagged:yes").await, json!({"tag": 1}));

    host.edit(json!([{"op": "remove", "nodes": ["copy"], "connections": []}])).await.unwrap();
    let without = plan(&host, &json!({"query": "type:SEND"})).await;
    assert_eq!([&without["count"], &without["skipped"]], [1, 1]);
    assert_says(&without["reason"], "`copy` is no longer in the flow");
}
