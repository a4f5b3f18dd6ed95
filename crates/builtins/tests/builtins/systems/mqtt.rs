//! Against Mosquitto.

use std::fs;
use std::process::Command;

use leat_testbed::{Direction, Proxy, Rig, Server, free_port, program, until};

use super::support::*;

fn broker(lets_anyone_in: bool) -> (Server, tempfile::TempDir) {
    let (folder, port, mut command) = (tempfile::tempdir().unwrap(), free_port(), Command::new(program("mosquitto")));
    fs::write(
        folder.path().join("conf"),
        format!("listener {port} 127.0.0.1\nallow_anonymous {lets_anyone_in}\nlog_type all\n"),
    )
    .unwrap();
    command.arg("-c").arg(folder.path().join("conf"));
    (Server::start(command, port), folder)
}

fn login(port: u16) -> String {
    format!("broker_uri = \"tcp://127.0.0.1:{port}\"\nconnection_timeout = \"2 sec\"")
}

fn publisher(port: u16) -> Rig {
    let put = processor("put", "PublishMQTT", &format!("{}\ntopic = \"plant/${{filename}}\"", login(port)));
    let rig = rig(&(feed("put") + &put + &collect("put", "success")));
    rig.start("put");
    rig
}

fn subscriber(port: u16, server: &Server) -> Rig {
    let rig = rig(&(processor("get", "ConsumeMQTT", &format!("{}\ntopic_filter = \"plant/#\"", login(port)))
        + &collect("get", "Message")));
    rig.start("get");
    until("the subscription", || server.log().contains("SUBACK"));
    rig
}

#[test]
fn messages_sent_during_a_stop_arrive() {
    let (server, _folder) = broker(true);
    let (mut getter, putter) = (subscriber(server.port(), &server), publisher(server.port()));
    putter.verify("put").unwrap();
    offer(&putter, "one", "1");
    assert_eq!(getter.until_queued("get-end", 1)[0].attributes["mqtt.topic"], "plant/one");
    getter.reopen();
    offer(&putter, "two", "2");
    putter.until_queued("put-end", 2);
    getter.start("get");
    until("the second", || getter.queued("get-end").iter().any(|message| message.text() == "2"));
}

#[test]
fn outages_lose_nothing() {
    let (server, _folder) = broker(true);
    let (up, down) = (Proxy::to(server.port()), Proxy::to(server.port()));
    let (getter, putter, content) = (subscriber(down.port(), &server), publisher(up.port()), payload(200_000));
    down.cut_after(Direction::ToClient, 50_000);
    rides_out_outages(&putter, &up, Direction::ToServer, ("put", "put-end"), |round| {
        offer(&putter, &round.to_string(), &content)
    });
    getter.until_bulletin("get", "");
    down.mend();
    let has = |topic| {
        getter
            .queued("get-end")
            .iter()
            .any(|message| message.attributes["mqtt.topic"] == topic && message.content == content)
    };
    until("both messages", || has("plant/0") && has("plant/1"));
}

#[test]
fn a_refused_login_is_named() {
    let (server, _folder) = broker(false);
    let putter = publisher(server.port());
    offer(&putter, "kept", "text");
    putter.until_bulletin("put", "refused");
    assert!(putter.verify("put").is_err() && putter.parked("put").is_empty());
}
