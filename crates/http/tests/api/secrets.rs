use std::fs;

use serde_json::json;

use crate::support::{Host, assert_says};

const SECRET: &str = "hunter2${colour}'";

/// The command writes what it is given into a file of its own, outside the flow's data.
const FLOW: &str = r##"leat = 1
parameters.api_token = { secret = true }

[processors.call]
type = "ExecuteProcess"
properties.command = "sh"
properties.command_arguments = "call.sh"
dynamic.TOKEN = "#{api_token}"
schedule = { every = "1 day" }
terminate = ["success"]
"##;

async fn store(host: &Host, value: Option<&str>) -> serde_json::Value {
    host.post("secrets", json!({"name": "api_token", "value": value})).await
}

#[cfg(unix)]
#[tokio::test]
async fn a_stored_secret_reaches_its_processor_and_nothing_else() {
    let host = Host::with_flow(FLOW).await;
    fs::write(host.path("call.sh"), "printf %s \"$TOKEN\" > seen; echo done").unwrap();
    assert_says(&host.get("flow").await["problems"][0]["message"], "LEAT_SECRET_API_TOKEN");
    let view = store(&host, Some(SECRET)).await;
    assert_eq!((&view["problems"], &view["secrets"]["api_token"]["source"]), (&json!([]), &json!("keychain")));
    host.control("run-once", &["call"]).await;
    host.until("provenance", |page| page["events"] != json!([])).await;
    assert_eq!(fs::read_to_string(host.path("seen")).unwrap(), SECRET);

    let shown = [
        host.get("flow").await.to_string(),
        host.get("figures").await.to_string(),
        host.get("provenance").await.to_string(),
        host.post("flow/copy", json!({"nodes": ["call"]})).await.to_string(),
        host.post("expression/evaluate", json!({"expression": "#{api_token} ${#{api_token}}"})).await.to_string(),
        host.text(),
        fs::read_to_string(host.path("home/settings.json")).unwrap(),
    ];
    assert_eq!(shown.iter().find(|text| text.contains("hunter2")), None);
}

#[tokio::test]
async fn a_secret_belongs_to_one_flow_file_and_can_be_deleted() {
    let mut host = Host::with_flow(FLOW).await;
    store(&host, Some(SECRET)).await;
    fs::write(host.path("other.flow.toml"), FLOW).unwrap();
    let other = host.post("flow/open", json!({"path": host.path("other.flow.toml")})).await;
    assert_eq!(other["secrets"]["api_token"]["source"], "missing");
    host.restart().await;
    assert_eq!(host.get("flow").await["secrets"]["api_token"]["source"], "keychain");
    assert_eq!(store(&host, None).await["secrets"]["api_token"]["source"], "missing");
}

#[tokio::test]
async fn with_no_keychain_the_app_says_how_to_supply_a_secret() {
    let host = Host::with_flow(FLOW).await;
    *host.keychain.0.lock() = None;
    assert_says(&host.get("secrets").await["unavailable"], "LEAT_SECRET_");
    let error = host.try_post("secrets", json!({"name": "api_token", "value": SECRET})).await.unwrap_err();
    assert_eq!(error["code"], "no-keychain");
    assert_says(&error["message"], "LEAT_SECRET_API_TOKEN");
}
