use std::fs;

use serde_json::{Value, json};

use crate::support::{Host, assert_says};

const FLOW: &str = r#"leat = 1
[processors]
make = { type = "GenerateFlowFile", dynamic.filename = "=1+1", properties.custom_text = "a\nb\nc\nd\ne\nf\ng", schedule.every = "1 day" }
split = { type = "SplitText" }
change = { type = "ReplaceText", terminate = ["success"], properties = { search_value = "a", replacement_value = "A" } }
[connections]
made = { from = "make", on = ["success"], to = "split" }
lines = { from = "split", on = ["splits"], to = "change" }
"#;

async fn after_a_run() -> Host {
    let host = Host::with_flow(FLOW).await;
    host.control("start", &["make", "split", "change"]).await;
    until_changed(&host, 7).await;
    host
}

async fn until_changed(host: &Host, count: u64) {
    host.figures_until(|figures| figures["processors"]["change"]["totals"]["taken"]["flowfiles"] == count).await;
}

pub async fn events(host: &Host, query: &str) -> Vec<Value> {
    let query: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    serde_json::from_value(host.get(&format!("provenance?limit=1000&query={query}")).await["events"].take()).unwrap()
}

/// Waits until the search has that many results.
pub async fn until_events(host: &Host, query: &str, count: usize) -> Vec<Value> {
    let encoded: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    let path = format!("provenance?limit=1000&query={encoded}");
    host.until(&path, |page| page["events"].as_array().unwrap().len() == count).await;
    events(host, query).await
}

#[tokio::test(flavor = "multi_thread")]
async fn lineage_folds_a_wide_split_and_leads_back_from_a_part() {
    let host = after_a_run().await;
    let lineage = async |event: &Value| {
        host.get(&format!("provenance/lineage?flowfile={}", event["flowfile"].as_str().unwrap())).await["flowfiles"]
            .take()
    };
    let whole = lineage(&events(&host, "type:CREATE").await[0]).await;
    assert_eq!((whole.as_array().unwrap().len(), &whole[0]["more_children"]), (6, &json!(2)));
    let part = lineage(&events(&host, "component:change").await[0]).await;
    assert_eq!((part.as_array().unwrap().len(), &part[0]["events"][0]["type"]), (2, &json!("CREATE")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_is_shown_as_a_diff_and_replayed_from_before_it() {
    let host = after_a_run().await;
    let changed = events(&host, "type:CONTENT_MODIFIED").await.pop().unwrap();
    let handle =
        |handle: &Value| handle.as_str().unwrap().bytes().map(|byte| format!("%{byte:02x}")).collect::<String>();
    let before = handle(&changed["content_before"]["handle"]);
    let after = handle(&changed["content"]);
    assert_says(&host.get(&format!("content/diff?before={before}&after={after}")).await, "+A");

    host.post("provenance/replay", json!({"event": changed["id"]})).await;
    until_changed(&host, 8).await;
    assert_eq!(events(&host, "type:REPLAY").await[0]["content"], changed["content_before"]["handle"]);
    assert_eq!(host.post("provenance/replay", json!({"query": "type:CREATE"})).await["count"], 1);
    until_changed(&host, 15).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn exports_hold_no_formula_and_downloads_and_edits_are_noted() {
    let host = after_a_run().await;
    host.post(
        "save",
        json!({"route": "provenance/export?query=type:CREATE&format=csv", "path": host.path("events.csv")}),
    )
    .await;
    assert!(fs::read_to_string(host.path("events.csv")).unwrap().contains(r#","'=1+1","#));

    let made = &events(&host, "type:CREATE").await[0];
    let [flowfile, handle] = ["flowfile", "content"].map(|key| made[key].as_str().unwrap());
    let route = format!("content/download?flowfile={flowfile}&handle={handle}");
    host.post("save", json!({"route": route, "path": host.path("saved")})).await;
    assert_says(&events(&host, "type:DOWNLOAD").await[0]["detail"], "saved");

    host.set("processors.change.properties.replacement_value", json!("private")).await.unwrap();
    let audit = host.get("audit").await;
    assert_eq!(
        (&audit[0]["action"], &audit[1]["detail"]),
        (&json!("Start"), &json!("processors.change.properties.replacement_value"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_words_that_are_shown_can_be_searched_for() {
    let host = Host::with_flow(
        r#"leat = 1
[processors]
make = { type = "GenerateFlowFile", properties.custom_text = "a\nb\nc", schedule.every = "1 day" }
split = { type = "SplitText" }
pick = { type = "RouteOnAttribute", terminate = ["unmatched"], dynamic = { first = "${fragment.index:equals(1)}", second = "${fragment.index:equals(2)}" } }
change = { type = "ReplaceText", name = "Shout it", properties = { search_value = "a", replacement_value = "A" } }
put = { type = "PutFile", properties.directory = "out" }
blocked = { type = "PutFile", properties.directory = "out" }
[connections]
made = { from = "make", on = ["success"], to = "split" }
lines = { from = "split", on = ["splits"], to = "pick" }
first = { from = "pick", on = ["first"], to = "change" }
second = { from = "pick", on = ["second"], to = "blocked" }
changed = { from = "change", on = ["success"], to = "put" }
"#,
    )
    .await;
    host.control("start", &["make", "split", "pick", "change", "put"]).await;
    let delivered = until_events(&host, "type:FINISHED component:put", 1).await;
    assert_eq!((&delivered[0]["type"], &delivered[0]["is_finished"]), (&json!("DROP"), &json!(true)));
    assert_eq!(until_events(&host, "type:DROPPED", 1).await[0]["detail"], "unmatched");
    assert_eq!(events(&host, "type:SEND,DROP component:put").await.len(), 2);
    for query in ["type:CONTENT", r#"component:"Shout it""#, "component:shout*", "component:change"] {
        assert_eq!(events(&host, query).await[0]["type"], "CONTENT_MODIFIED", "{query}");
    }

    // The name is taken by now.
    host.control("start", &["blocked"]).await;
    let parked = until_events(&host, "type:PARK", 1).await;
    assert_eq!((&parked[0]["component"], &parked[0]["detail"]), (&json!("blocked"), &json!("failure")));
}
