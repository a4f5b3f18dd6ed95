use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::serving::serve;
use crate::support::{COPY, Folder, eventually};

fn reporter(listener: &TcpListener, settings: &str) -> String {
    let url = format!("http://{}/", listener.local_addr().unwrap());
    format!(
        "{COPY}\n[processors.report]\ntype = 'ReportToHTTP'\nproperties.url = '{url}'\n{settings}\n\
         dynamic.X-Key = 'k'\nschedule = {{ every = '50 ms' }}\nyield = '10 ms'"
    )
}

fn next_report(listener: &TcpListener, status: u16) -> Value {
    let mut accepted = None;
    listener.set_nonblocking(true).unwrap();
    assert!(eventually(|| accepted.insert(listener.accept()).is_ok()), "no report came");
    let stream = accepted.unwrap().unwrap().0;
    stream.set_nonblocking(false).unwrap();
    let mut stream = BufReader::new(stream);
    let head: Vec<_> = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert!(head.contains(&"x-key: k".into()));
    let mut body = vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap()];
    stream.read_exact(&mut body).unwrap();
    write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").unwrap();
    serde_json::from_slice(&body).unwrap()
}

#[test]
fn provenance_is_posted_until_it_is_taken_and_goes_on_after_a_restart() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder =
        Folder::with_flow(&reporter(&listener, "properties.subject = 'provenance'\nproperties.query = 'type:SEND'"));
    folder.add_input("first", b"1");
    let mut server = serve(&folder, "data", &["--start"]);
    let names = |report: Value| {
        report["provenance"]
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["attributes"]["filename"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(next_report(&listener, 503)), ["first"]);
    assert_eq!(names(next_report(&listener, 200)), ["first"]);

    server.post("control", json!({"action": "stop"}));
    server.until("figures", |figures| figures["flow"]["running"] == 0);
    // A search syncs all that is committed.
    server.get("provenance");
    server.process.restart();
    folder.add_input("second", b"2");
    assert_eq!(names(next_report(&listener, 200)), ["second"]);
}

#[test]
fn status_backlog_and_bulletins_are_posted() {
    for (subject, pointer, expected) in [
        ("status", "/status/processors/list/state", json!("running")),
        ("backlog", "/backlog/list/state", json!("failed")),
        ("bulletins", "/bulletins/0/component", json!("list")),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = Folder::with_flow(&reporter(&listener, &format!("properties.subject = '{subject}'")));
        let _server = serve(&folder, "data", &["--start"]);
        assert!(eventually(|| next_report(&listener, 200).pointer(pointer) == Some(&expected)), "{subject}");
    }
}
