use std::fs;

use serde_json::{Value, json};

use crate::provenance::until_events;
use crate::support::{Host, assert_says};

/// Takes these files in, and runs until `put` has delivered so many times.
pub async fn run(flow: &str, files: &[(&str, &str)], deliveries: usize) -> Host {
    let host = Host::with_flow(flow).await;
    fs::create_dir(host.path("in")).unwrap();
    for (name, text) in files {
        fs::write(host.path("in").join(name), text).unwrap();
    }
    assert_eq!(host.get("flow").await["problems"], json!([]));
    host.post("control", json!({"action": "start"})).await;
    until_events(&host, "type:SEND", deliveries).await;
    host
}

pub fn lines(count: u32) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

async fn lineage_of(host: &Host, query: &str) -> (String, Value) {
    let uuid = until_events(host, query, 1).await[0]["flowfile"].as_str().unwrap().to_owned();
    let lineage = host.get(&format!("provenance/lineage?flowfile={uuid}")).await;
    (uuid, lineage)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_to_any_part_of_a_merge_is_told_and_the_parts_are_listed_by_name() {
    let flow = r#"leat = 1
[processors]
get = { type = "GetFile", properties.input_directory = "in" }
split = { type = "SplitText" }
change = { type = "ReplaceText", properties = { search_value = "line (8|11)", replacement_value = "changed" } }
merge = { type = "MergeContent", properties.merge_strategy = "defragment" }
put = { type = "PutFile", properties.directory = "out" }
[connections]
got = { from = "get", on = ["success"], to = "split" }
lines = { from = "split", on = ["splits"], to = "change" }
changed = { from = "change", on = ["success"], to = "merge" }
merged = { from = "merge", on = ["merged"], to = "put" }
"#;
    let host = run(flow, &[("a.txt", &lines(12))], 1).await;
    let (uuid, lineage) = lineage_of(&host, "type:SEND").await;
    assert_eq!(lineage["summary"]["changes"]["counts"]["change"], 2);
    assert_eq!(lineage["summary"]["origins"]["counts"], json!({"get": 1}));

    let merged = lineage["flowfiles"].as_array().unwrap().last().unwrap();
    let drawn: Vec<String> = serde_json::from_value(merged["events"][0]["parents"].clone()).unwrap();
    let rest = host.get(&format!("provenance/relatives?flowfile={uuid}&side=parents&except={}", drawn.join(","))).await;
    let names: Vec<_> = rest["items"].as_array().unwrap().iter().map(|part| part["seen"]["name"].clone()).collect();
    assert_eq!(names, (6..=12).map(|number| format!("a.txt #{number}")).collect::<Vec<_>>());
    assert_eq!((&rest["total"], &merged["more_parents"]), (&json!(7), &json!(7)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_delivery_of_any_part_of_a_split_is_told() {
    let flow = r#"leat = 1
[processors]
get = { type = "GetFile", properties.input_directory = "in" }
split = { type = "SplitText" }
pick = { type = "RouteOnAttribute", terminate = ["unmatched"], dynamic.kept = "${fragment.index:in('8', '15')}" }
put = { type = "PutFile", properties.directory = "out/${fragment.index}" }
[connections]
got = { from = "get", on = ["success"], to = "split" }
lines = { from = "split", on = ["splits"], to = "pick" }
kept = { from = "pick", on = ["kept"], to = "put" }
"#;
    let host = run(flow, &[("a.txt", &lines(20))], 2).await;
    let deliveries = lineage_of(&host, "type:RECEIVE").await.1["summary"]["deliveries"].take();
    assert_eq!((&deliveries["counts"], &deliveries["first"][1]["name"]), (&json!({"put": 2}), &json!("a.txt #15")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_of_two_files_came_from_both() {
    let flow = r#"leat = 1
[processors]
list = { type = "ListFile", properties.input_directory = "in" }
fetch = { type = "FetchFile" }
merge = { type = "MergeContent", properties.minimum_number_of_entries = 2 }
put = { type = "PutFile", properties.directory = "out" }
[connections]
listed = { from = "list", on = ["success"], to = "fetch" }
fetched = { from = "fetch", on = ["success"], to = "merge" }
merged = { from = "merge", on = ["merged"], to = "put" }
"#;
    let host = run(flow, &[("a.txt", "a"), ("b.txt", "b")], 1).await;
    let mut origins = lineage_of(&host, "type:SEND").await.1["summary"]["origins"]["first"].take();
    origins.as_array_mut().unwrap().sort_by_key(|origin| origin["name"].to_string());
    assert_says(&origins[0]["detail"], "in/a.txt");
    assert_says(&origins[1]["detail"], "in/b.txt");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_is_replayed_from_its_fetch_still_names_its_file() {
    let flow = r#"leat = 1
[processors]
list = { type = "ListFile", properties.input_directory = "in" }
fetch = { type = "FetchFile" }
put = { type = "PutFile", properties.directory = "out" }
[connections]
listed = { from = "list", on = ["success"], to = "fetch" }
fetched = { from = "fetch", on = ["success"], to = "put" }
"#;
    let host = run(flow, &[("a.txt", "a")], 1).await;
    assert_eq!(host.post("provenance/replay", json!({"query": "type:FETCH"})).await["count"], 1);
    let origins = lineage_of(&host, "type:REPLAY").await.1["summary"]["origins"]["first"].take();
    assert_says(&origins[0]["detail"], "in/a.txt");
}
