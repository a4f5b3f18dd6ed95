//! The figures behind the badges and the status bar.

use std::fs;

use serde_json::{Value, json};

use crate::support::Host;

/// Ten files, of which the first four cannot be delivered while `out` has files of their names.
async fn with_four_conflicts(settings: &str) -> Host {
    let host = Host::with_flow(&format!(
        r#"leat = 1
processors.get = {{ type = "GetFile", properties = {{ input_directory = "in", settle_time = "0 sec" }} }}
processors.put = {{ type = "PutFile", {settings} properties = {{ directory = "out", conflict_resolution_strategy = "fail" }} }}
connections.got = {{ from = "get", on = ["success"], to = "put" }}"#
    ))
    .await;
    for (folder, count) in [("in", 10), ("out", 4)] {
        fs::create_dir(host.path(folder)).unwrap();
        for number in 0..count {
            fs::write(host.path(&format!("{folder}/{number}")), folder).unwrap();
        }
    }
    host.control("start", &["get", "put"]).await;
    host
}

fn clear_conflicts(host: &Host) {
    for number in 0..4 {
        fs::remove_file(host.path(&format!("out/{number}"))).unwrap();
    }
}

fn totals(figures: &Value) -> &Value {
    &figures["processors"]["put"]["totals"]
}

#[tokio::test(flavor = "multi_thread")]
async fn failures_are_not_done_and_their_error_stands_until_they_are_retried() {
    let host = with_four_conflicts("").await;
    host.figures_until(|figures| totals(figures)["done"] == 6 && totals(figures)["failed"] == 4).await;
    fs::write(host.path("in/later"), "").unwrap();
    let figures = host.figures_until(|figures| totals(figures)["done"] == 7).await;
    assert_eq!(figures["flow"]["failing"], 1);

    clear_conflicts(&host);
    host.post("queue/retry", json!({"processor": "put"})).await;
    let figures = host.figures_until(|figures| totals(figures)["done"] == 11).await;
    assert_eq!(figures["flow"]["failing"], 0);
    assert_eq!(figures["processors"]["put"]["bulletins"][0]["is_resolved"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn attempts_that_are_retried_with_success_leave_no_failure_and_no_error() {
    let host =
        with_four_conflicts(r#"penalty = "20 ms", retry = { on = ["failure"], limit = 9999, max_backoff = "50 ms" },"#)
            .await;
    host.figures_until(|figures| totals(figures)["done"] == 6 && figures["flow"]["failing"] == 1).await;
    clear_conflicts(&host);
    let figures = host.figures_until(|figures| totals(figures)["done"] == 10).await;
    assert_eq!((&totals(&figures)["failed"], &figures["flow"]["failing"]), (&json!(0), &json!(0)));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_whole_flow_counts_what_is_listed_and_what_is_held() {
    let host = Host::with_flow(
        r#"leat = 1
[processors]
list = { type = "ListFile", properties = { input_directory = "in", settle_time = "0 sec" } }
fetch = { type = "FetchFile" }
wait = { type = "Wait", terminate = ["success"], properties.release_signal_identifier = "never" }
[connections]
listed = { from = "list", on = ["success"], to = "fetch" }
fetched = { from = "fetch", on = ["success"], to = "wait" }"#,
    )
    .await;
    fs::create_dir(host.path("in")).unwrap();
    for name in ["a", "b", "c"] {
        fs::write(host.path("in").join(name), "12345").unwrap();
    }
    host.control("start", &["list"]).await;
    let is_listed = |figures: &Value| {
        figures["processors"]["list"]["backlog"]["flowfiles"] == 0 && figures["flow"]["queued"]["flowfiles"] == 3
    };
    let flow = &host.figures_until(is_listed).await["flow"];
    assert_eq!((&flow["backlog"]["backlog"]["flowfiles"], &flow["listed"]["bytes"]), (&json!(3), &json!(15)));

    host.control("start", &["fetch", "wait"]).await;
    let figures = host.figures_until(|figures| figures["flow"]["held"]["flowfiles"] == 3).await;
    assert_eq!(figures["flow"]["listed"], Value::Null);
    assert_eq!(figures["processors"]["wait"]["totals"]["done"], 0);
}
