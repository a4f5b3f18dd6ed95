use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Host, assert_says};

const FLOW: &str = r#"leat = 1
[processors]
get = { type = "ListFile", properties = { input_directory = "in", settle_time = "0 sec" } }
fetch = { type = "FetchFile", properties.completion_strategy = "delete-file" }
split = { type = "SplitText" }
run = { type = "ExecuteStreamCommand", properties = { command_path = "touch", command_arguments = "ran" } }
merge = { type = "MergeContent", properties = { minimum_number_of_entries = 100, demarcator = "+" } }
name = { type = "UpdateAttribute", dynamic.filename = "sum" }
put = { type = "PutFile", properties.directory = "out/${customer}" }
[connections]
a = { from = "get", on = ["success"], to = "fetch" }
b = { from = "fetch", on = ["success"], to = "split" }
c = { from = "split", on = ["splits"], to = "run" }
d = { from = "run", on = ["output stream"], to = "merge" }
e = { from = "merge", on = ["merged"], to = "name" }
f = { from = "name", on = ["success"], to = "put" }
"#;

fn case() -> Value {
    json!({"name": "Sums", "at": "get", "input": [{"text": "1\n2\n3", "attributes": {"customer": "acme"}}]})
}

async fn delivered(host: &Host, request: Value) -> Value {
    let steps = host.post("preview", request).await;
    steps[6]["outputs"][0]["flowfiles"][0].clone()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_preview_shows_what_would_be_done_and_does_none_of_it() {
    let host = Host::with_flow(FLOW).await;
    let sent = delivered(&host, json!({"case": case()})).await;
    assert_eq!((&sent["text"], &sent["settings"]["directory"]), (&json!("1+2+3"), &json!("out/acme")));
    assert!(!host.path("out").exists() && !host.path("ran").exists());
    assert_eq!(host.get("provenance").await["events"], json!([]));

    let mut pretended = case();
    pretended["pretend"] = json!([{"processor": "run", "relationship": "output stream", "answer": {"text": "x"}}]);
    let typed = json!({"path": ["processors", "merge", "properties", "demarcator"], "value": "-"});
    assert_eq!(delivered(&host, json!({"case": pretended, "typed": typed})).await["text"], "x-x-x");
    assert_eq!(host.text(), FLOW);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_preview_that_writes_too_much_is_stopped() {
    let flow = r#"leat = 1
        [processors.script]
        type = "ExecuteScript"
        properties.script_body = "for (let n = 0; n < 300; n++) emit({ text: 'x'.repeat(1e6) })"
        properties.memory_limit = "1 GB"
        properties.time_limit = "1 min""#;
    let host = Host::with_flow(flow).await;
    let case = json!({"name": "Large", "at": "script", "input": [{"text": ""}]});
    assert_says(&host.try_post("preview", json!({"case": case})).await.unwrap_err()["message"], "more than 256 MB");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_peek_takes_nothing() {
    let host = Host::with_flow(FLOW).await;
    fs::create_dir(host.path("in")).unwrap();
    fs::write(host.path("in/order"), "4\n5").unwrap();
    for _ in 0..2 {
        let case = host.post("preview/sample", json!({"kind": "peek", "at": "get"})).await;
        assert_eq!((&case["at"], &case["input"][0]["text"]), (&json!("fetch"), &json!("4\n5")));
    }
    assert!(host.try_post("preview/sample", json!({"kind": "peek", "at": "run"})).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_saved_test_passes_until_the_flow_changes() {
    let host = Host::with_flow(FLOW).await;
    host.post("tests/save", case()).await;
    assert_says(&host.try_post("tests/save", case()).await.unwrap_err()["message"], "name");
    assert_eq!(host.post("tests/run", json!({})).await[0]["differences"], json!([]));
    host.set("processors.merge.properties.demarcator", json!("-")).await.unwrap();
    assert_says(&host.post("tests/run", json!({})).await[0]["differences"][0], "+1-2-3");
}

#[tokio::test(flavor = "multi_thread")]
async fn changes_are_those_since_the_last_commit() {
    let host = Host::with_flow(FLOW).await;
    for arguments in
        ["init -q", "add test.flow.toml", "-c user.name=test -c user.email=test@example.com commit -qm first"]
    {
        assert!(Command::new("git").args(arguments.split(' ')).current_dir(host.path("")).status().unwrap().success());
    }
    host.edit(json!([{"op": "move", "positions": {"put": [9, 9]}}])).await.unwrap();
    host.set("processors.name.dynamic.filename", json!("total")).await.unwrap();
    let change =
        json!({"path": ["processors", "name", "dynamic", "filename"], "before": "\"sum\"", "after": "\"total\""});
    assert_eq!(host.get("flow/changes").await, json!([change]));
}

#[tokio::test(flavor = "multi_thread")]
async fn each_connection_of_a_relationship_gets_all_of_a_long_split() {
    let flow = r#"leat = 1
        [processors]
        split = { type = "SplitText" }
        one = { type = "PutFile", properties.directory = "${fragment.index}" }
        two = { type = "UpdateAttribute" }
        [connections]
        a = { from = "split", on = ["splits"], to = "one" }
        b = { from = "split", on = ["splits"], to = "two" }"#;
    let host = Host::with_flow(flow).await;
    let case = json!({"at": "split", "input": [{"text": "line\n".repeat(5000)}]});
    let steps = host.post("preview", json!({"case": case})).await;
    for step in [&steps[1], &steps[2]] {
        assert_eq!([&step["input"]["count"], &step["outputs"][0]["count"]], [5000, 5000]);
    }
    let uuid = |step: usize| &steps[step]["input"]["flowfiles"][0]["attributes"]["uuid"];
    assert_ne!(uuid(1), uuid(2));
    for sent in steps[1]["outputs"][0]["flowfiles"].as_array().unwrap() {
        assert_eq!(sent["settings"]["directory"], sent["attributes"]["fragment.index"]);
    }
}
