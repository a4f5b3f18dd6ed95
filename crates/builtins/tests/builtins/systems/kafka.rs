//! Against librdkafka's mock cluster, which has neither TLS nor SASL. Small stand-ins take the handshakes.

use std::io::{Read, Write};
use std::net::TcpListener;

use leat_sdk::testing::TestRunner;
use leat_testbed::{Certificates, Rig, free_port, until};
use rdkafka::mocking::MockCluster;

use super::support::*;

const CLUSTER: &str = "kafka_connection_service = \"kafka\"";

fn service(servers: &str, more: &str) -> String {
    format!(
        "[services.kafka]\ntype = \"Kafka3ConnectionService\"\nproperties.bootstrap_servers = \"{servers}\"\n\
         properties.client_timeout = \"3 sec\"\n{more}\n"
    )
}

pub fn publisher(service: &str, more: &str) -> Rig {
    let put = processor("put", "PublishKafka", format!("{CLUSTER}\ntopic_name = \"orders\"\n{more}").trim());
    let rig = rig(&(feed("put") + &put + &collect("put", "success") + service));
    rig.start("put");
    rig
}

fn consumer(service: &str, more: &str) -> Rig {
    let get =
        processor("get", "ConsumeKafka", format!("{CLUSTER}\ntopics = [\"orders\"]\ngroup_id = \"g\"\n{more}").trim());
    rig(&(get + &collect("get", "success") + service))
}

pub fn cluster(partitions: i32) -> (MockCluster<'static, rdkafka::producer::DefaultProducerContext>, String) {
    let cluster = MockCluster::new(1).unwrap();
    cluster.create_topic("orders", partitions, 1).unwrap();
    let service = service(&cluster.bootstrap_servers(), "");
    (cluster, service)
}

#[test]
fn keys_and_headers_arrive_and_the_backlog_falls() {
    let (_cluster, service) = cluster(3);
    let putter = publisher(&service, "kafka_key = \"${filename}\"\nflowfile_attribute_header_pattern = \"filename\"");
    (0..20).for_each(|number| offer(&putter, &format!("k{number}"), number.to_string()));
    putter.until_queued("put-end", 20);
    let getter = consumer(&service, "header_name_pattern = \".*\"");
    getter.verify("get").unwrap();
    assert_eq!(backlog(&getter, "get").records, Some(20));
    getter.start("get");
    for message in getter.until_queued("get-end", 20) {
        let key = format!("k{}", message.text());
        assert_eq!((&message.attributes["kafka.key"], &message.attributes["filename"]), (&key, &key));
    }
    until("the offsets", || backlog(&getter, "get").records == Some(0));
}

#[test]
fn records_become_messages_and_a_bad_one_is_kept() {
    let (_cluster, service) = cluster(1);
    let service =
        service + "[services.in]\ntype = \"JsonTreeReader\"\n[services.out]\ntype = \"JsonRecordSetWriter\"\n";
    let formats = "record_reader = \"in\"\nrecord_writer = \"out\"";
    for (settings, content) in [(formats, r#"[{"id":1},{"id":2}]"#), ("", "{broken"), (formats, r#"{"id":3}"#)] {
        let putter = publisher(&service, settings);
        offer(&putter, "orders", content);
        putter.until_queued("put-end", 1);
    }
    let getter = consumer(&service, &format!("processing_strategy = \"record\"\n{formats}"));
    getter.start("get");
    until("the offsets", || backlog(&getter, "get").records == Some(0));
    let count = |file: &leat_testbed::Arrived| file.attributes["record.count"].parse::<u32>().unwrap();
    assert_eq!(getter.queued("get-end").iter().map(count).sum::<u32>(), 3);
    assert_eq!(getter.parked("get")[0].text(), "{broken");
}

#[test]
fn no_offset_is_committed_for_what_is_not_durable() {
    let (_cluster, service) = cluster(1);
    let putter = publisher(&service, "message_demarcator = \",\"");
    offer(&putter, "three", "a,b,c");
    putter.until_queued("put-end", 1);
    let settings =
        format!("properties.{CLUSTER}\nproperties.topics = [\"orders\"]\nproperties.group_id = \"g\"\n{service}");
    let mut runner =
        TestRunner::new(&leat_builtins::registry(), "ConsumeKafka", &settings.replace("3 sec", "20 sec")).unwrap();
    runner.set_room(1);
    runner.run_once().unwrap();
    runner.crash_before_committing().unwrap();
    assert_eq!(runner.take("success").len(), 1);
    assert_eq!(runner.backlog().unwrap().unwrap().records, Some(2));
}

#[test]
fn a_broker_that_is_away_or_hangs_loses_nothing() {
    let (cluster, service) = cluster(1);
    let (putter, getter) = (publisher(&service, ""), consumer(&service, ""));
    cluster.broker_down(1).unwrap();
    getter.start("get");
    offer(&putter, "one", "1");
    putter.until_bulletin("put", "127.0.0.1");
    getter.until_bulletin("get", "127.0.0.1");
    cluster.broker_up(1).unwrap();
    putter.until_queued("put-end", 1);
    getter.until_queued("get-end", 1);

    putter.engine.clear_bulletins("put");
    cluster.broker_round_trip_time(1, std::time::Duration::from_secs(5)).unwrap();
    offer(&putter, "two", "2");
    putter.until_bulletin("put", "");
    cluster.broker_round_trip_time(1, std::time::Duration::ZERO).unwrap();
    putter.until_queued("put-end", 2);
    until("the second", || getter.queued("get-end").iter().any(|message| message.text() == "2"));
}

#[test]
fn a_certificate_that_nobody_vouches_for_is_refused() {
    let (certificates, port) = (Certificates::for_names(&["127.0.0.1"]), free_port());
    let listener = processor("get", "ListenTCP", &format!("port = {port}\nssl_context_service = \"tls\""));
    let server = rig(&(listener + &collect("get", "success") + &super::listeners::server_tls(&certificates)));
    server.start("get");
    super::listeners::connect(port);
    let refusal =
        publisher(&service(&format!("127.0.0.1:{port}"), "properties.security_protocol = \"ssl\""), "").verify("put");
    assert!(refusal.as_ref().unwrap_err().contains("certificate"), "{refusal:?}");
}

#[test]
fn a_refused_sasl_login_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let login = "properties.security_protocol = \"sasl-plaintext\"\nproperties.sasl_username = \"leat\"\nproperties.sasl_password = \"wrong\"";
    let putter = publisher(&service(&listener.local_addr().unwrap().to_string(), login), "");
    std::thread::spawn(move || listener.incoming().for_each(|client| drop(refuse_login(client.unwrap()))));
    let refusal = putter.verify("put").unwrap_err();
    assert!(refusal.contains("Unknown user"), "{refusal}");
}

fn refuse_login(mut client: std::net::TcpStream) -> std::io::Result<()> {
    loop {
        let mut length = [0; 4];
        client.read_exact(&mut length)?;
        let mut request = vec![0; u32::from_be_bytes(length) as usize];
        client.read_exact(&mut request)?;
        let body: &[u8] = match (request[1], request[3]) {
            // ApiVersions: Metadata, SaslHandshake and SaslAuthenticate.
            (18, 0) => b"\0\0\0\0\0\x03\0\x03\0\0\0\x02\0\x11\0\0\0\x01\0\x24\0\0\0\0",
            (18, _) => b"\0\x23\0\0\0\0",
            (17, _) => b"\0\0\0\0\0\x01\0\x05PLAIN",
            _ if request.ends_with(b"\0leat\0wrong") => b"\0\x3a\0\x0cUnknown user\0\0\0\0",
            _ => return Ok(()),
        };
        client.write_all(&[&(body.len() as u32 + 4).to_be_bytes(), &request[4..8], body].concat())?;
    }
}
