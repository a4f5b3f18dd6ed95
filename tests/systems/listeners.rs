use std::io::Write;
use std::net::{TcpStream, UdpSocket};

use leat_test_support::{Certificates, Rig, free_port, until};

use super::support::*;

pub fn connect(port: u16) -> TcpStream {
    until("the listener", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    TcpStream::connect(("127.0.0.1", port)).unwrap()
}

pub fn tls(authority: Option<&std::path::Path>, identity: Option<(&std::path::Path, &std::path::Path)>) -> String {
    let mut service = "[services.tls]\ntype = \"PEMEncodedSSLContextProvider\"\n".to_owned();
    service += &authority.map(|file| format!("properties.certificate_authorities = {file:?}\n")).unwrap_or_default();
    let identity = identity.map(|(chain, key)| {
        format!("properties.certificate_chain_location = {chain:?}\nproperties.private_key_location = {key:?}\n")
    });
    service + &identity.unwrap_or_default()
}

pub fn server_tls(certificates: &Certificates) -> String {
    tls(None, Some((&certificates.server, &certificates.server_key)))
}

fn listen(type_name: &str, more: &str) -> (Rig, u16) {
    let port = free_port();
    let rig = rig(&(processor("get", type_name, format!("port = {port}\n{more}").trim()) + &collect("get", "success")));
    rig.start("get");
    (rig, port)
}

#[test]
fn tcp_lines_arrive_in_order_and_a_long_one_is_refused() {
    let (rig, port) = listen("ListenTCP", "max_message_size = \"1 KB\"");
    connect(port).write_all(b"one\r\ntwo\nlast").unwrap();
    assert_eq!(
        rig.until_queued("get-end", 3).iter().map(|line| line.text()).collect::<Vec<_>>(),
        ["one", "two", "last"]
    );
    connect(port).write_all(&[b'x'; 5000]).unwrap();
    rig.until_bulletin("get", "1 KB");
}

#[test]
fn a_datagram_is_a_flowfile() {
    let (rig, port) = listen("ListenUDP", "");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    until("a datagram", || socket.send_to(b"ping", ("127.0.0.1", port)).is_ok() && !rig.queued("get-end").is_empty());
    assert_eq!(rig.queued("get-end")[0].text(), "ping");
    assert_eq!(rig.queued("get-end")[0].attributes["udp.sender.port"], socket.local_addr().unwrap().port().to_string());
}

#[test]
fn both_syslog_formats_and_framings_are_read() {
    let (rig, port) = listen("ListenSyslog", "protocol = \"tcp\"");
    let counted = "<165>1 2026-10-11T22:14:15.003Z web-2 app - ID47 - two\nlines";
    write!(connect(port), "<34>Oct 11 22:14:15 web-1 su: failed\n{} {counted}not syslog\n", counted.len()).unwrap();
    let messages = rig.until_queued("get-end", 2);
    let field = |name: &str| messages.iter().map(|message| message.attributes[name].as_str()).collect::<Vec<_>>();
    assert_eq!((field("syslog.hostname"), field("syslog.severity")), (vec!["web-1", "web-2"], vec!["2", "5"]));
    until("the invalid one", || rig.parked("get").iter().any(|message| message.text() == "not syslog"));
}

#[test]
fn a_syslog_message_in_latin1_loses_no_byte() {
    let (rig, port) = listen("ListenSyslog", "protocol = \"tcp\"");
    let message = b"<34>Oct 11 22:14:15 web-1 M\xFCller";
    connect(port).write_all(message).unwrap();
    let arrived = rig.until_queued("get-end", 1).remove(0);
    assert_eq!(arrived.content, message);
    let fields = ["syslog.body", "syslog.protocol", "mime.type"].map(|name| &arrived.attributes[name]);
    assert_eq!(fields, ["M%FCller", "TCP", "text/plain"]);
}

#[test]
fn a_port_in_use_is_named_and_taken_once_it_is_free() {
    let port = free_port();
    let squatter = std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
    let rig = rig(&(processor("get", "ListenTCP", &format!("port = {port}")) + &collect("get", "success")));
    rig.start("get");
    rig.until_bulletin("get", &port.to_string());
    drop(squatter);
    connect(port).write_all(b"hello\n").unwrap();
    assert_eq!(rig.until_queued("get-end", 1)[0].text(), "hello");
}
