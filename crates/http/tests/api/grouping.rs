//! Grouping and ungrouping change no behaviour, and a Connector comes and goes with what belongs to it.

use serde_json::{Value, json};

use crate::support::Host;

const LIMITED: &str = r#"leat = 1
[processors]
make = { type = "GenerateFlowFile", schedule.every = "1 ms" }
tag = { type = "UpdateAttribute" }
end = { type = "UpdateAttribute", terminate = ["success"] }
[connections]
made = { from = "make", on = ["success"], to = "tag", max_flowfiles = 10 }
tagged = { from = "tag", on = ["success"], to = "end", max_flowfiles = 10 }
"#;

/// Until `make` has made so many and is held up, with 20 of them queued.
async fn until_full(host: &Host, made: u64) {
    let figures = host
        .figures_until(|figures| {
            let count = figures["processors"]["make"]["totals"]["sent"]["flowfiles"].as_u64();
            count > Some(made) || (count == Some(made) && figures["processors"]["make"]["waiting"] == "back-pressure")
        })
        .await;
    assert_eq!(figures["processors"]["make"]["totals"]["sent"]["flowfiles"], made);
    host.figures_until(|figures| {
        ["made", "tagged"].iter().all(|id| figures["connections"][id]["queued"]["flowfiles"] == 10)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_grouped_flow_holds_as_much_as_before_and_is_ungrouped_with_no_question() {
    let host = Host::with_flow(LIMITED).await;
    let group = |node: &str, id: &str| json!({"op": "group", "nodes": [node], "id": id});
    host.edit(json!([group("tag", "inner"), group("inner", "outer")])).await.unwrap();
    host.control("start", &["make", "outer"]).await;
    until_full(&host, 20).await;
    // Room at the far end reaches the source through all four ports.
    host.control("run-once", &["end"]).await;
    until_full(&host, 21).await;

    host.edit(json!([{"op": "ungroup", "group": "outer"}, {"op": "ungroup", "group": "inner"}])).await.unwrap();
    host.control("run-once", &["end"]).await;
    until_full(&host, 22).await;
}

#[tokio::test]
async fn ungrouping_keeps_the_data_and_the_settings_of_the_wire_into_a_port() {
    let host = Host::with_flow(&LIMITED.replace("1 ms", "1 day")).await;
    host.edit(json!([{"op": "group", "nodes": ["tag"], "id": "g"}])).await.unwrap();
    host.set("connections.make-to-tag.expire_after", json!("1 hour")).await.unwrap();
    host.set("processors.to-tag.disabled", json!(true)).await.unwrap();
    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["connections"]["make-to-tag"]["queued"]["flowfiles"] == 1).await;

    let view = host.edit(json!([{"op": "ungroup", "group": "g"}])).await.unwrap();
    let made = &view["flow"]["connections"]["made"];
    assert_eq!((&made["max_flowfiles"], &made["expire_after"]), (&json!(10), &json!("1 hour")));
    assert_eq!((host.queued("made").await, &view["strays"]), (1, &json!([])));
}

async fn with_connector(host: &Host) -> Value {
    host.edit(json!([{"op": "paste", "text": host.get("connectors").await[3]["text"]}])).await.unwrap()
}

fn settings(password: &str) -> Value {
    let values = json!({
        "table-to-parquet-url": "sqlite:shop.db",
        "table-to-parquet-table": "orders",
        "table-to-parquet-folder": "out",
        "table-to-parquet-password": password,
    });
    json!({"group": "table-to-parquet", "values": values})
}

#[tokio::test(flavor = "multi_thread")]
async fn an_empty_optional_secret_needs_no_keychain_not_even_after_ungrouping() {
    let host = Host::with_flow("leat = 1").await;
    *host.keychain.0.lock() = None;
    with_connector(&host).await;
    assert_eq!(host.try_post("connector/apply", settings("hidden")).await.unwrap_err()["code"], "no-keychain");
    assert_eq!(host.post("connector/apply", settings("")).await["problems"], json!([]));
    assert_eq!(
        host.edit(json!([{"op": "ungroup", "group": "table-to-parquet"}])).await.unwrap()["problems"],
        json!([])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_ungrouped_connector_keeps_its_secret() {
    let host = Host::with_flow("leat = 1").await;
    with_connector(&host).await;
    host.post("connector/apply", settings("hidden")).await;
    let view = host.edit(json!([{"op": "ungroup", "group": "table-to-parquet"}])).await.unwrap();
    assert_eq!(view["secrets"]["table-to-parquet-password"]["source"], "keychain");
    assert_eq!(view["problems"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_connector_takes_the_services_and_parameters_that_nothing_else_uses() {
    let host = Host::with_flow("leat = 1\nparameters.own = 1\nservices.csv.type = \"CSVReader\"").await;
    let before = host.get("flow").await["flow"].take();
    with_connector(&host).await;
    let one = host.get("flow").await["flow"].take();
    // The second shares the first's writer.
    with_connector(&host).await;
    let remove = async |id: &str| host.edit(json!([{"op": "remove", "nodes": [id], "connections": []}])).await.unwrap();
    assert_eq!(remove("table-to-parquet-2").await["flow"], one);
    let view = remove("table-to-parquet").await;
    assert_eq!((&view["flow"], &view["problems"]), (&before, &json!([])));
    assert_eq!(host.step("undo").await.unwrap()["flow"], one);
}
