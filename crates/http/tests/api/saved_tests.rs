use std::fs;

use serde_json::{Value, json};

use crate::support::{Host, assert_says};

const FLOW: &str = r##"leat = 1
parameters.key = { secret = true }
[processors.tag]
type = "UpdateAttribute"
dynamic.order = "7"
[processors.call]
type = "InvokeHTTP"
terminate = ["Response"]
properties.http_url = "http://me:typed-in@127.0.0.1:9/orders/${order}?key=#{key}"
properties.request_username = "me"
properties.request_password = "typed-in"
dynamic = { Authorization = "Bearer #{key}", X-Key = "typed-in" }
[connections.tagged]
from = "tag"
on = ["success"]
to = "call"
"##;

/// As the first release saved it, with no settings for InvokeHTTP, and with comments added.
const WRITTEN: &str = r#"leat = 1

# About the first.
[[test]]
name = "First"
at = "tag"
input = [{ text = "a" }] # kept

[[test.expect]]
processor = "call"
relationship = "Response"
count = 1

[[test.expect.flowfile]]
text = "a"

[test.expect.flowfile.attributes]
order = "7"

# About the second.
[[test]]
name = "Second"
at = "tag"
input = [{ text = "b" }]
expect = [{ processor = "call", relationship = "Response", count = 1 }]
"#;

async fn differences(host: &Host) -> Value {
    host.post("tests/run", json!({})).await[0]["differences"].take()
}

fn saved(host: &Host) -> String {
    fs::read_to_string(host.path("test.tests.toml")).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_test_checks_the_request_and_holds_no_password() {
    for at in ["tag", "call"] {
        let host = Host::with_flow(FLOW).await;
        host.post("secrets", json!({"name": "key", "value": "s3cret"})).await;
        let input = json!([{"text": "a", "attributes": {"order": "7"}}]);
        host.post("tests/save", json!({"name": "Calls", "at": at, "input": input})).await;
        let text = saved(&host);
        assert!(text.contains("/orders/7") && !text.contains("s3cret") && !text.contains("typed-in"), "{text}");
        host.post("secrets", json!({"name": "key", "value": null})).await;
        assert_eq!(differences(&host).await, json!([]));

        for (key, value) in [("http_url", "http://127.0.0.1:9/other"), ("http_url", ""), ("http_method", "DELETE")] {
            host.set(&format!("processors.call.properties.{key}"), json!(value)).await.unwrap();
            assert_says(&differences(&host).await.to_string().into(), key);
            host.step("undo").await.unwrap();
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_earlier_test_passes_until_a_step_that_is_not_run_is_invalid() {
    let host = Host::with_flow(FLOW).await;
    fs::write(host.path("test.tests.toml"), WRITTEN).unwrap();
    assert_eq!(differences(&host).await, json!([]));
    host.set("processors.call.properties.http_url", json!("")).await.unwrap();
    assert_says(&differences(&host).await[0], "call: ");
}

#[tokio::test(flavor = "multi_thread")]
async fn updating_or_deleting_one_test_leaves_the_rest_as_it_was_written() {
    let host = Host::with_flow(FLOW).await;
    fs::write(host.path("test.tests.toml"), WRITTEN).unwrap();
    host.set("processors.tag.dynamic.order", json!("8")).await.unwrap();
    let failed = host.post("tests/run", json!({})).await[0].take();
    assert_says(&failed["differences"][0], "`order`");

    host.post("tests/update", failed["case"].clone()).await;
    assert_eq!(differences(&host).await, json!([]));
    let start = WRITTEN.find("[[test.expect]]").unwrap();
    let end = WRITTEN.find("# About the second").unwrap();
    let text = saved(&host);
    assert!(text.starts_with(&WRITTEN[..start]) && text.ends_with(&WRITTEN[end..]), "{text}");

    host.post("tests/delete", json!({"name": "First"})).await;
    assert_eq!(saved(&host), format!("leat = 1\n\n{}", &WRITTEN[end..]));
    assert_eq!(host.try_post("tests/delete", json!({"name": "First"})).await.unwrap_err()["code"], "not-found");
    host.post("tests/delete", json!({"name": "Second"})).await;
    assert_eq!(host.post("tests/run", json!({})).await, json!([]));
}
