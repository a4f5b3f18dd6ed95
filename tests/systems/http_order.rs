//! What InvokeHTTP's failures do to the order of a queue.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use leat_test_support::Rig;
use parking_lot::Mutex;

use super::support::*;

/// `answer` gets how many requests came before, and the body. Gives the bodies that got 200.
fn post_six(answer: fn(usize, &str) -> u16) -> (Rig, Arc<Mutex<Vec<String>>>) {
    let taken = Arc::new(Mutex::new(Vec::new()));
    let requests = Arc::new(Mutex::new(0));
    let noted = taken.clone();
    let port = serve(move |_| {
        Router::new().fallback(async move |body: String| {
            let mut requests = requests.lock();
            let status = StatusCode::from_u16(answer(*requests, &body)).unwrap();
            *requests += 1;
            noted.lock().extend(status.is_success().then_some(body));
            status
        })
    });
    let settings = format!("http_url = \"http://127.0.0.1:{port}\"\nhttp_method = \"POST\"");
    let call = processor("call", "InvokeHTTP", &settings).replace("50 ms", "2 ms") + "retry.limit = 1\n";
    let rig = rig(&(feed("call") + &call + &collect("call", "Response")));
    for number in 1..=6 {
        offer(&rig, &number.to_string(), number.to_string());
        rig.until_queued("feed-call", number);
    }
    rig.start("call");
    (rig, taken)
}

#[test]
fn after_an_outage_the_order_holds_and_nothing_is_parked() {
    for answer in
        [|before, _: &str| if before < 6 { 503 } else { 200 }, |before, _: &str| if before < 7 { 503 } else { 200 }]
    {
        let (rig, taken) = post_six(answer);
        rig.until_queued("call-end", 6);
        assert_eq!(*taken.lock(), ["1", "2", "3", "4", "5", "6"]);
    }
}

#[test]
fn a_flowfile_that_the_server_cannot_handle_is_parked_and_the_others_pass() {
    let (rig, taken) = post_six(|_, body| if body == "2" { 500 } else { 200 });
    rig.until_queued("call-end", 5);
    rig.until(|status| status.processors["call"].parked.flowfiles == 1);
    assert_eq!((rig.parked("call")[0].text(), taken.lock().join("")), ("2".into(), "13456".into()));
}
