use serde_json::{Value, json};

use crate::support::{FLOW, Host};

async fn evaluate(host: &Host, expression: &str) -> Value {
    host.post("expression/evaluate", json!({"expression": expression, "processor": "put"})).await
}

#[tokio::test]
async fn an_expression_is_evaluated_on_a_flowfile_that_stays_queued() {
    let host = Host::with_queued().await;
    let reply = evaluate(&host, "#{output}/${colour:toUpper()}").await;
    assert_eq!((&reply["value"], &reply["flowfile"]["size"]), (&json!("out/RED"), &json!(10)));
    assert_eq!(host.list(crate::support::connection("make-put")).await.len(), 3);
}

#[tokio::test]
async fn an_error_has_its_column_and_functions_are_listed_for_completion() {
    let host = Host::with_flow(FLOW).await;
    let reply = evaluate(&host, "${colour:toUper()}").await;
    assert_eq!((&reply["value"], &reply["column"]), (&Value::Null, &json!(10)));
    let functions = host.get("expression/functions").await;
    assert!(functions.as_array().unwrap().iter().any(|function| function["name"] == "toUpper"));
}

#[tokio::test]
async fn an_expression_follows_its_processors_invalid_number() {
    let host = Host::with_flow(FLOW).await;
    let sum = "${literal('1,5'):plus(1)}";
    crate::support::assert_says(&evaluate(&host, sum).await["error"], "'1,5' is not a number");
    host.set("processors.put.properties.invalid_number", json!("null")).await.unwrap();
    assert_eq!(evaluate(&host, sum).await["value"], "");
}

/// The model quotes and the expression crate parses, so this is where the two meet.
#[tokio::test]
async fn a_parameter_inside_an_expression_comes_out_as_the_same_text() {
    let host = Host::with_flow(FLOW).await;
    let values = ["", "it's \"so\"", "a\\", "\\\\d\\n\n", "${colour}", "{colour}", "$$", "'):append('x", "#{a} # }"];
    for value in values {
        host.set("parameters.output", json!(value)).await.unwrap();
        for (expression, before) in [
            ("${#{output}}", ""),
            ("${literal('<'):append(#{output})}", "<"),
            ("${literal('<#{output}')}", "<"),
            ("${literal(\"$#{output}\")}", "$"),
        ] {
            assert_eq!(evaluate(&host, expression).await["value"], format!("{before}{value}"), "{expression}");
        }
    }
}

/// `update` has one JSON FlowFile waiting.
async fn with_records() -> Host {
    let flow = r#"leat = 1
services = { read.type = "JsonTreeReader", write.type = "CSVRecordSetWriter" }
connections.c = { from = "make", on = ["success"], to = "update" }
processors.make = { type = "GenerateFlowFile", properties.custom_text = '[{"n": 1}, {"n": 2}]' }
processors.update = { type = "UpdateRecord", properties = { record_reader = "read", record_writer = "write" } }
"#;
    let host = Host::with_flow(flow).await;
    host.control("run-once", &["make"]).await;
    host.figures_until(|figures| figures["flow"]["queued"]["flowfiles"] == 1).await;
    host
}

async fn try_update(host: &Host, value: &str) -> Value {
    host.post("try", json!({"path": ["processors", "update", "dynamic", "/n"], "value": value})).await
}

#[tokio::test]
async fn a_setting_is_tried_on_a_copy_and_changes_neither_flow_nor_queue() {
    let host = with_records().await;
    let before = host.text();
    let trial = try_update(&host, "${field.value:multiply(21)}").await;
    let kept = trial["outputs"].as_array().unwrap().iter().find(|output| output["relationship"] == "success");
    assert_eq!(kept.unwrap()["text"], "n\n21\n42\n");
    assert!(try_update(&host, "${field.value:missing()}").await.to_string().contains("missing"));
    assert_eq!((host.text(), host.list(crate::support::connection("c")).await.len()), (before, 1));
}

#[tokio::test]
async fn a_processor_with_side_effects_is_never_tried() {
    let host = Host::with_queued().await;
    let trial =
        host.post("try", json!({"path": ["processors", "put", "properties", "directory"], "value": "tried"})).await;
    crate::support::assert_says(&trial["error"], "acts outside the flow");
    assert!(!host.path("tried").exists());
}
