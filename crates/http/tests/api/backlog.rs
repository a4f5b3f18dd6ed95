use std::fs;

use serde_json::json;

use crate::support::Host;

const FLOW: &str = r#"leat = 1
groups.all = {}
[processors]
list = { type = "ListFile", group = "all", backlog_threshold.flowfiles = 2, properties = { input_directory = "in", settle_time = "0 sec" } }
one = { type = "FetchFile", group = "all", terminate = ["success"] }
two = { type = "FetchFile", group = "all", terminate = ["success"] }
make = { type = "GenerateFlowFile", schedule.every = "1 day" }
wait = { type = "Wait", terminate = ["success"], properties.release_signal_identifier = "backlog list" }
[connections]
a = { from = "list", on = ["success"], to = "one" }
b = { from = "list", on = ["success"], to = "two" }
c = { from = "make", on = ["success"], to = "wait" }
"#;

async fn add_three_files(host: &Host) {
    fs::create_dir(host.path("in")).unwrap();
    for name in ["a", "b", "c"].iter() {
        fs::write(host.path("in").join(name), "12345").unwrap();
    }
    host.post("backlog", json!({"id": "list"})).await;
    host.figures_until(|figures| figures["processors"]["list"]["backlog"]["bytes"] == 15).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_counts_listed_files_once_until_they_are_fetched() {
    let host = Host::with_flow(FLOW).await;
    add_three_files(&host).await;
    host.control("start", &["list"]).await;
    let is_listed = |figures: &serde_json::Value| {
        figures["processors"]["list"]["backlog"]["flowfiles"] == 0 && figures["flow"]["queued"]["flowfiles"] == 6
    };
    let total = &host.figures_until(is_listed).await["groups"]["all"]["backlog"]["backlog"];
    assert_eq!((&total["flowfiles"], &total["bytes"]), (&json!(3), &json!(15)));
    host.control("start", &["all"]).await;
    host.figures_until(|figures| figures["groups"]["all"]["backlog"]["backlog"]["bytes"] == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn passing_a_threshold_releases_a_wait_and_the_history_survives_a_restart() {
    let mut host = Host::with_flow(FLOW).await;
    host.control("start", &["make", "wait"]).await;
    host.figures_until(|figures| figures["processors"]["wait"]["held"]["flowfiles"] == 1).await;
    add_three_files(&host).await;
    host.figures_until(|figures| {
        figures["processors"]["list"]["over_threshold"] == true
            && figures["processors"]["wait"]["held"]["flowfiles"] == 0
    })
    .await;
    host.app.close().await;
    fs::remove_dir_all(host.path("in")).unwrap();
    host.restart().await;
    assert!(host.get("history/backlog?id=list").await.as_array().unwrap().contains(&json!(3)));
}
