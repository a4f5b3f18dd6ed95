//! What InvokeHTTP makes of an answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::response::AppendHeaders;
use leat_sdk::testing::{Output, TestRunner};
use leat_sdk::{FAILURE_REASON, Next};

use super::http::caller;
use super::http_requests::{encoded_hellos, gzip};
use super::support::*;

/// A server that always gives this answer, and counts the requests.
fn answering(status: u16, headers: &[(&'static str, &'static str)], body: &[u8]) -> (String, Arc<AtomicUsize>) {
    let answer = (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers.to_vec()), body.to_vec());
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let port = serve(|_| {
        Router::new().fallback(move || {
            counter.fetch_add(1, Ordering::SeqCst);
            std::future::ready(answer.clone())
        })
    });
    (format!("http://127.0.0.1:{port}/"), requests)
}

fn invoker(url: &str, more: &str) -> TestRunner {
    let properties: String = more.lines().map(|line| format!("properties.{line}\n")).collect();
    let settings = format!("properties.http_url = '{url}'\n{properties}");
    TestRunner::new(&leat_builtins::registry(), "InvokeHTTP", &settings).unwrap()
}

/// What goes to that relationship, or else the reason for `Failure`.
fn call(url: &str, more: &str, attributes: &[(&str, &str)], relationship: &str) -> Result<Output, String> {
    let mut runner = invoker(url, more);
    runner.enqueue(attributes, "request").run().unwrap();
    let Some(failed) = runner.take("Failure").pop() else { return Ok(runner.take(relationship).remove(0)) };
    assert_eq!(failed.text(), "request");
    Err(failed.attribute(FAILURE_REASON).unwrap().into())
}

fn in_attribute(url: &str, more: &str) -> Result<String, String> {
    let original = call(url, &format!("response_body_attribute_name = 'body'\n{more}"), &[], "Original")?;
    Ok(original.attribute("body").unwrap().into())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, String>, words: &str) {
    let reason = outcome.unwrap_err();
    assert!(reason.contains(words), "{reason}");
}

#[test]
fn a_compressed_answer_is_decoded_whole_or_fails() {
    for (encoding, body) in encoded_hellos() {
        let (url, _) = answering(200, &[("content-encoding", encoding)], &body);
        let answer = call(&url, "", &[], "Response").unwrap();
        assert_eq!((answer.text(), answer.attribute("content-encoding")), ("hello", None));
        assert_eq!(in_attribute(&url, "").unwrap(), "hello");
    }
    let (large, _) = answering(200, &[("content-encoding", "gzip")], &gzip(&[0; 100_000]));
    assert_fails(call(&large, "maximum_response_size = '10 KB'", &[], "Response"), "expands to more than 10 KB");
    assert_eq!(call(&large, "http_method = 'HEAD'", &[], "Response").unwrap().text(), "");
    for encoding in ["gzip", "compress"] {
        let (url, _) = answering(200, &[("content-encoding", encoding)], b"plain");
        assert_fails(call(&url, "", &[], "Response"), "`decompress`");
        assert_eq!(call(&url, "decompress = false", &[], "Response").unwrap().text(), "plain");
    }
}

#[test]
fn an_answer_in_an_attribute_is_whole_unless_a_cut_is_asked_for() {
    let body = "é".repeat(500);
    let (url, _) = answering(200, &[], body.as_bytes());
    assert_eq!(in_attribute(&url, "").unwrap(), body);
    assert_eq!(in_attribute(&url, "response_body_attribute_size = 1000").unwrap(), body);
    assert_fails(in_attribute(&url, "response_body_attribute_size = 999"), "`long_attribute`");
    assert_eq!(in_attribute(&url, "response_body_attribute_size = 5\nlong_attribute = 'truncate'").unwrap(), "éé");

    let (url, _) = answering(404, &[], b"M\xFCller is unknown");
    let refused = call(&url, "response_body_attribute_size = 6", &[], "No Retry").unwrap();
    assert_eq!(refused.attribute("invokehttp.response.body"), Some("M%FCller"));
    assert!(refused.attribute(FAILURE_REASON).unwrap().contains("the first 6 of its 17 bytes"));
}

#[test]
fn an_answer_in_an_attribute_is_read_in_its_character_set() {
    let (declared, _) = answering(200, &[("content-type", "text/plain; Charset=ISO-8859-1")], b"M\xFCller");
    assert_eq!(in_attribute(&declared, "").unwrap(), "Müller");
    let (undeclared, _) = answering(200, &[], b"M\xFCller");
    assert_fails(in_attribute(&undeclared, ""), "not UTF-8 after 1 characters");
    assert_eq!(in_attribute(&undeclared, "invalid_bytes = 'replace'").unwrap(), "M\u{fffd}ller");
}

#[test]
fn expressions_find_every_value_of_a_header_in_any_letter_case() {
    let (url, _) = answering(200, &[("link", "<a>"), ("link", "<b>"), ("x-next-page", "2"), ("etag", "7")], b"");
    let answer = call(&url, "", &[("X-NEXT-PAGE", "1"), ("own", "mine")], "Response").unwrap();
    assert_eq!(answer.attribute("invokehttp.response.url"), Some(url.as_str()));
    assert!(["invokehttp.tx.id", "invokehttp.request.duration"].iter().all(|name| answer.attribute(name).is_some()));

    let settings = "dynamic.seen = \"${link}|${'X-Next-Page'}|${'X-NEXT-PAGE'}|${ETag}|${Own}\"";
    let mut reader = TestRunner::new(&leat_builtins::registry(), "UpdateAttribute", settings).unwrap();
    let attributes = answer.attributes.iter().filter(|(name, _)| *name != "uuid");
    let attributes: Vec<_> = attributes.map(|(name, value)| (name.as_str(), value.as_str())).collect();
    reader.enqueue(&attributes, "").run().unwrap();
    assert_eq!(reader.take("success")[0].attribute("seen"), Some("<a>, <b>|2|2|7|"));
}

#[test]
fn a_relative_link_leads_to_the_same_host_only() {
    let port = serve(|_| Router::new().fallback(async |uri: Uri| uri.to_string()));
    let host = format!("http://127.0.0.1:{port}");
    let last = format!("{host}/list");
    let follow = |url: &str, next: &str| {
        let answer = call(url, "", &[("next", next), ("invokehttp.response.url", &last)], "Response")?;
        Ok::<_, String>(answer.text().to_owned())
    };
    let after_host = format!("{host}${{next}}");
    assert_eq!(follow(&after_host, "/list?page=2").unwrap(), "/list?page=2");
    assert_eq!(follow("${next}", "/list?page=2").unwrap(), "/list?page=2");
    assert_eq!(follow("${next}", "?page=3").unwrap(), "/list?page=3");

    let (other, requests) = answering(200, &[], b"");
    let other = other.strip_prefix("http://").unwrap();
    assert_fails(follow(&after_host, &format!("@{other}")), "cannot be part of a host");
    assert_fails(follow("http://${next}", &format!("/{other}")), "cannot be part of a host");
    assert_fails(follow(&format!("http://${{next}}:{port}/"), &format!("/{other}")), "cannot be part of a host");
    assert_fails(follow("${next}", &format!("//{other}")), "another host");
    assert_eq!(requests.load(Ordering::SeqCst), 0);
    assert_fails(call("${next}", "", &[("next", "/list")], "Response"), "Write the host before it");
}

#[test]
fn nothing_is_sent_until_retry_after_has_passed() {
    let by_date = [("retry-after", "Wed, 04 Mar 2026 10:10:00 GMT"), ("date", "Wed, 04 Mar 2026 10:00:00 GMT")];
    for headers in [&[("retry-after", "600")][..], &by_date] {
        let (url, requests) = answering(429, headers, b"");
        let mut runner = invoker(&url, "");
        runner.enqueue(&[], "a").enqueue(&[], "b");
        for (seconds, sent) in [(0, 1), (300, 1), (301, 2)] {
            runner.advance(Duration::from_secs(seconds));
            assert!(matches!(runner.run(), Ok(Next::Later(_))));
            assert_eq!(requests.load(Ordering::SeqCst), sent);
        }
    }
}

#[test]
fn a_flowfile_waits_in_place_for_retry_after() {
    for status in [429, 503] {
        let (url, requests) = answering(status, &[("retry-after", "600")], b"");
        let rig = caller(&url, "", "");
        offer(&rig, "a", "kept");
        rig.until_bulletin("call", "a wait of 600 sec");
        if status == 503 {
            leat_test_support::until("further tries", || rig.processor("call").totals.errors > 2);
        }
        assert_eq!((requests.load(Ordering::SeqCst), rig.queued("feed-call").len()), (1, 1));
    }
}

#[test]
fn a_401_goes_to_no_retry_only_if_that_is_connected() {
    let (url, _) = answering(401, &[], b"");
    let call = processor("call", "InvokeHTTP", &format!("http_url = \"{url}\"")) + "terminate = [\"Response\"]\n";
    let wired = rig(&(feed("call") + &call + &collect("call", "No Retry")));
    wired.start("call");
    offer(&wired, "a", "kept");
    assert_eq!(wired.until_queued("call-end", 1)[0].attributes["invokehttp.status.code"], "401");

    let unwired = caller(&url, "", "");
    offer(&unwired, "a", "kept");
    unwired.until_bulletin("call", "401");
    assert_eq!(unwired.queued("feed-call").len(), 1);
}
