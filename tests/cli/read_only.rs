//! All that a read-only token can get, from a server with something private in every place that has text.

use std::fs;

use serde_json::json;

use crate::serving::{events, serve, token};
use crate::support::{FLOW_FILE, Folder};

/// Each private word begins with `Alice`.
const FLOW: &str = r##"leat = 1
parameters = { login = "Alice1", api_key = "Alice2", folder = "shown-to-all" }
parameter_sets.live.login = "Alice3"
[processors]
get = { type = "GetFile", properties.input_directory = "in" }
tag = { type = "UpdateAttribute", dynamic = { customer = "${filename:substringBefore('.')}", access_token = "Alice4" } }
log = { type = "LogAttribute", properties.log_payload = true, terminate = ["success"] }
list = { type = "ListFile", properties.input_directory = "#{folder}", terminate = ["success"] }
[processors.call]
type = "InvokeHTTP"
properties = { http_url = "http://me:Alice5@127.0.0.1:1/?api_key=Alice6", request_password = "#{login}", request_pasword = "Alice8" }
dynamic.X-Mine = "Alice9"
unresolved.header = "It was Alice10."
[connections]
got = { from = "get", on = ["success"], to = "tag" }
tagged = { from = "tag", on = ["success"], to = "log" }
"##;

#[test]
fn no_route_shows_data_or_a_typed_secret_to_a_read_only_token() {
    let folder = Folder::with_flow(FLOW);
    folder.add_input("Alice7.txt", b"Alice11");
    let note = json!({"kind": "placeholder", "path": [], "message": "It had the value Alice12."});
    let report = json!({"leat": 1, "report": {"processors": 1, "connections": 0, "placeholders": [], "notes": [note]}});
    fs::write(folder.path(&FLOW_FILE.replace(".flow.toml", ".import.json")), report.to_string()).unwrap();
    let server = serve(&folder, "data", &[]);
    let viewer = token(&folder, "viewer");
    let earlier =
        json!({"time": 1, "user": "admin", "action": "Replay", "detail": "the results of `customer:Alice13`"});
    fs::write(server.data.join("audit.jsonl"), earlier.to_string()).unwrap();

    server.post("control", json!({"action": "start", "nodes": ["get", "tag", "log"]}));
    server.until("figures", |figures| figures.to_string().contains("Alice11"));
    server.until("figures", |figures| figures["processors"]["list"]["backlog"]["state"] == "failed");
    assert_eq!(server.post("provenance/replay", json!({"query": "customer:Alice7"}))["count"], 1);
    fs::write(folder.path(FLOW_FILE), format!("{FLOW}[storage]\nmin_free = 'Alice14'")).unwrap();
    server.until("flow", |view| view["file_error"].to_string().contains("Alice14"));
    assert!(server.get("flow/import-report").to_string().contains("Alice12"));

    let mut shown: Vec<_> =
        events(&server, &viewer).take(2).map(|event| ("events".into(), event.to_string())).collect();
    shown.push(("metrics".into(), server.request_as(&viewer, "GET /metrics", "").1));
    let document = server.get("openapi.json");
    for (path, methods) in document["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.ends_with("events")) {
        for (method, operation) in methods.as_object().unwrap() {
            let line = format!("{} {path}?id=list&processor=log", method.to_uppercase());
            let (status, body) = server.request_as(&viewer, &line, r#"{"id": "list"}"#);
            // Each must really answer, or its answer goes unchecked. Only a cluster has nodes.
            let expected = match operation["x-role"].as_str().unwrap() {
                "operator" => 403,
                _ if path.ends_with("/nodes") => 409,
                _ => 200,
            };
            assert_eq!(status, expected, "{line}: {body}");
            shown.push((line, body));
        }
    }
    for (route, body) in &shown {
        assert_eq!(body.find("Alice").map(|at| &body[at..at + 7]), None, "{route}");
    }
    assert!(shown[0].1.contains("shown-to-all"));
    let backlog = server.request_as(&viewer, "POST /api/v1/backlog", r#"{"id": "list"}"#).1;
    assert!(backlog.contains("operators only"), "{backlog}");
}
