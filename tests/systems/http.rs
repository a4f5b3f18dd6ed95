use std::io::{Read, Write};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Redirect;
use leat_test_support::{Certificates, Direction, Proxy, Rig, free_port};

use super::listeners::{connect, tls};
use super::support::*;

pub fn post(port: u16, path: &str, headers: impl AsRef<[u8]>, body: impl AsRef<[u8]>) -> String {
    let body = body.as_ref();
    let mut client = connect(port);
    let mut answer = String::new();
    let head =
        format!("POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
    client.write_all(&[head.as_bytes(), headers.as_ref(), b"\r\n", body].concat()).unwrap();
    client.read_to_string(&mut answer).unwrap();
    answer
}

pub fn listener(port: u16, more: &str, tail: &str) -> Rig {
    let get = processor("get", "ListenHTTP", format!("listening_port = {port}\n{more}").trim());
    let rig = rig(&(get + &collect("get", "success") + tail));
    rig.start("get");
    connect(port);
    rig
}

pub fn caller(url: &str, more: &str, tail: &str) -> Rig {
    let call = processor("call", "InvokeHTTP", format!("http_url = \"{url}\"\nhttp_method = \"POST\"\n{more}").trim());
    let rig = rig(&(feed("call") + &call + tail + &collect("call", "Response")));
    rig.start("call");
    rig
}

fn echo(_: u16) -> Router {
    Router::new().fallback(async |uri: Uri, headers: HeaderMap, body: axum::body::Bytes| {
        format!(
            "{uri} {} {}",
            body.len(),
            ["authorization", "x-key"].iter().filter(|name| headers.contains_key(**name)).count()
        )
    })
}

#[test]
fn what_is_answered_with_200_is_kept_and_the_rest_is_refused() {
    let port = free_port();
    let mut rig = listener(port, "bearer_token = \"open\"\nmax_request_size = \"1 KB\"", "max_flowfiles = 1\n");
    let status = |headers: &str, body: &str| post(port, "/contentListener", headers, body)[9..12].to_owned();
    let token = "authorization: Bearer open\r\n";
    assert_eq!(status("", "no token"), "401");
    assert_eq!(status(token, &"x".repeat(2000)), "413");
    assert_eq!(status(token, "first"), "200");
    assert_eq!(status(token, "second"), "503");
    rig.reopen();
    assert_eq!(rig.queued("get-end").iter().map(|body| body.text()).collect::<Vec<_>>(), ["first"]);
}

#[test]
fn a_flow_answers_a_request() {
    let port = free_port();
    let map = "http_context_map = \"map\"";
    let flow = [
        processor("get", "HandleHttpRequest", &format!("{map}\nlistening_port = {port}")),
        processor("answer", "HandleHttpResponse", &format!("{map}\nhttp_status_code = \"${{http.query.param.code}}\"")),
        wire("get", "success", "answer") + "[services.map]\ntype = \"StandardHttpContextMap\"\n",
    ];
    let rig = rig(&flow.concat());
    rig.start_all();
    let answer = post(port, "/orders?code=201", "", "hello");
    assert!(answer.starts_with("HTTP/1.1 201") && answer.contains("hello"), "{answer}");
}

#[test]
fn an_attribute_stays_one_part_of_the_url() {
    let rig = caller(&format!("http://127.0.0.1:{}/files/${{filename}}?v=1", serve(echo)), "", "");
    offer(&rig, "a?b#c&d", "12345");
    assert_eq!(rig.until_queued("call-end", 1)[0].text(), "/files/a%3Fb%23c%26d?v=1 5 0");
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_server() {
    let other = serve(echo);
    let port = serve(|own| {
        let to =
            |port: u16| axum::routing::post(async move || Redirect::temporary(&format!("http://127.0.0.1:{port}/end")));
        echo(own).route("/away", to(other)).route("/near", to(own))
    });
    let login = "request_username = \"leat\"\nrequest_password = \"secret\"";
    let rig = caller(&format!("http://127.0.0.1:{port}/${{filename}}"), login, "dynamic.x-key = \"secret\"\n");
    offer(&rig, "near", "1");
    assert_eq!(rig.until_queued("call-end", 1)[0].text(), "/end 1 2");
    offer(&rig, "away", "1");
    assert_eq!(rig.until_queued("call-end", 2)[1].text(), "/end 1 0");
}

#[test]
fn outages_and_refusals_lose_nothing() {
    let proxy =
        Proxy::to(serve(|port| echo(port).route("/bad", axum::routing::post(async || StatusCode::BAD_REQUEST))));
    let rig =
        caller(&format!("http://127.0.0.1:{}/${{filename}}", proxy.port()), "socket_read_timeout = \"1 sec\"", "");
    rides_out_outages(&rig, &proxy, Direction::ToServer, ("call", "call-end"), |round| {
        offer(&rig, &round.to_string(), payload(400_000))
    });
    offer(&rig, "bad", "kept");
    leat_test_support::until("the refusal", || rig.parked("call").iter().any(|file| file.text() == "kept"));
}

#[test]
fn tls_is_verified_both_ways() {
    let files = Certificates::for_names(&["127.0.0.1"]);
    let port = free_port();
    let with_tls = "ssl_context_service = \"tls\"";
    let server = tls(Some(&files.ca), Some((&files.server, &files.server_key)));
    let getter = listener(port, &format!("{with_tls}\nclient_authentication = \"required\""), &server);
    let url = format!("https://127.0.0.1:{port}/contentListener");
    for refused in [caller(&url, "", ""), caller(&url, with_tls, &tls(Some(&files.ca), None))] {
        offer(&refused, "refused", "refused");
        refused.until_bulletin("call", "");
    }
    let known = caller(&url, with_tls, &tls(Some(&files.ca), Some((&files.client, &files.client_key))));
    offer(&known, "welcome", "welcome");
    assert_eq!(getter.until_queued("get-end", 1).iter().map(|body| body.text()).collect::<Vec<_>>(), ["welcome"]);
    let request = &getter.queued("get-end")[0].attributes;
    assert_eq!(request["restlistener.remote.user.dn"], "CN=client");
    assert_eq!(request["restlistener.remote.issuer.dn"], "CN=Leat test authority");
    assert_eq!(known.until_queued("call-end", 1)[0].attributes["invokehttp.remote.dn"], "CN=server");
}

#[test]
fn a_cookie_goes_back_to_its_host_only_if_cookies_are_accepted() {
    let port = serve(|_| {
        Router::new().fallback(async |headers: HeaderMap| {
            ([("set-cookie", "visit=1")], headers.contains_key("cookie").to_string())
        })
    });
    for (strategy, second) in [("accept-all", "true"), ("disabled", "false")] {
        let more =
            format!("response_cookie_strategy = \"{strategy}\"\nresponse_filename = \"${{invokehttp.status.code}}\"");
        let rig = caller(&format!("http://127.0.0.1:{port}/"), &more, "");
        for name in ["a", "b"].iter() {
            offer(&rig, name, "");
        }
        let answers = rig.until_queued("call-end", 2);
        assert_eq!(
            [answers[0].text(), answers[1].text(), answers[1].attributes["filename"].clone()],
            ["false", second, "200"]
        );
    }
}
