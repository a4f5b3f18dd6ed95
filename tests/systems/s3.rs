//! Against the MinIO that `LEAT_MINIO` names, or else a stand-in.

use std::collections::BTreeSet;
use std::process::Command;

use leat_test_support::{Direction, Proxy, Server, free_port, until};
use rusty_s3::Method;
use tempfile::TempDir;

use super::raw_http::{Answer, request};
use super::stores::Store;
use super::support::*;

pub struct S3 {
    pub proxy: Proxy,
    _minio: Option<(Server, TempDir)>,
}

pub fn start_stand_in() -> S3 {
    S3 { proxy: Proxy::to(serve(|_| super::s3_stand_in::router())), _minio: None }
}

pub fn start() -> S3 {
    let Some(program) = std::env::var_os("LEAT_MINIO") else {
        return start_stand_in();
    };
    let folder = tempfile::tempdir().unwrap();
    let port = free_port();
    let mut command = Command::new(program);
    std::fs::create_dir_all(folder.path().join("data/files")).unwrap();
    command
        .args(["server", "--address", &format!("127.0.0.1:{port}"), "--certs-dir", "certs", "data"])
        .current_dir(&folder);
    command.envs([("MINIO_ROOT_USER", "leat"), ("MINIO_ROOT_PASSWORD", "secret-key"), ("MINIO_UPDATE", "off")]);
    command.envs([("MINIO_BROWSER", "off"), ("MINIO_CALLHOME_ENABLE", "off")]);
    let s3 = S3 { _minio: Some((Server::start(command, port), folder)), proxy: Proxy::to(port) };
    let probe = s3.store("leat").putter();
    until("MinIO", || probe.verify("put").is_ok());
    s3
}

impl S3 {
    /// A request that must succeed. `target` is a key and perhaps `?word`, and the headers are in order.
    #[track_caller]
    pub fn call(&self, method: &str, target: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Answer {
        let (key, word) = target.split_once('?').map_or((target, None), |(key, word)| (key, Some((word, ""))));
        let url = format!("http://127.0.0.1:{}/files/{key}", self.proxy.port()).parse().unwrap();
        let verb = [Method::Get, Method::Head, Method::Put].into_iter().find(|verb| verb.to_str() == method).unwrap();
        let now = jiff::Timestamp::now();
        let query = word.into_iter();
        let signed = headers.iter().copied();
        let url = rusty_s3::signing::sign(&now, verb, url, "leat", "secret-key", None, "us-east-1", 60, query, signed);
        let answer = request(method, url.as_str(), headers, body.as_ref());
        assert!(answer.status < 300, "{method} {target}: {} {}", answer.status, answer.body);
        answer
    }

    pub fn store(&self, key: &str) -> Store {
        self.store_at(self.proxy.port(), key)
    }

    pub fn store_at(&self, port: u16, key: &str) -> Store {
        let common = format!(
            "bucket = \"files\"\nendpoint_override_url = \"http://127.0.0.1:{port}\"\ncommunications_timeout = \"3 sec\"\n\
             aws_credentials_provider_service = \"keys\""
        );
        let keys = format!(
            "[services.keys]\ntype = \"AWSCredentialsProviderControllerService\"\n\
             properties = {{ access_key_id = \"{key}\", secret_access_key = \"secret-key\" }}\n"
        );
        Store {
            list: ("ListS3", common.clone()),
            fetch: ("FetchS3Object", common.clone()),
            put: ("PutS3Object", common),
            services: keys,
        }
    }
}

#[test]
fn objects_go_up_and_come_back() {
    let s3 = start();
    s3.store("leat").round_trip(AWKWARD_NAME);
}

#[test]
fn outages_lose_nothing() {
    let s3 = start();
    s3.store("leat").outages(&s3.proxy);
}

#[test]
fn references_are_downloaded_once() {
    let s3 = start();
    s3.store("leat").references(&s3.proxy);
}

#[test]
fn a_wrong_key_is_named() {
    let s3 = start();
    s3.store("stranger").refuses_login("key");
}

#[test]
fn objects_that_come_during_a_listing_of_many_pages_are_listed_once() {
    let s3 = start();
    let store = s3.store("leat");
    let batch = |numbers: std::ops::Range<u32>, tail: &str| {
        numbers.map(|n| (format!("{n:04}{tail}"), vec![1])).collect::<Vec<_>>()
    };
    store.fill(&batch(0..1050, ""));
    let slow = Proxy::to(s3.proxy.port());
    let other_way = s3.proxy.port().to_string();
    let flow = store.fetching("").replace(&other_way, &slow.port().to_string()) + &collect("fetch", "success");
    let rig = rig(&flow.replace("[processors.list]", "[processors.list]\nschedule.every = \"200 ms\""));
    slow.hang_after(Direction::ToClient, 20_000);
    rig.start("list");
    until("the first page", || slow.is_failing());
    store.fill(&[batch(0..3, "-early"), batch(1047..1050, "-late")].concat());
    slow.mend();
    rig.until_queued("list-fetch", 1056);
    assert_eq!(backlog(&rig, "list").flowfiles, Some(0));
    let names: Vec<_> = rig.queued("list-fetch").into_iter().map(|file| file.attributes["filename"].clone()).collect();
    assert_eq!((names.len(), BTreeSet::from_iter(&names).len()), (1056, 1056));
}

#[test]
fn a_reference_is_copied_within_the_server() {
    let s3 = start();
    let store = s3.store("leat");
    let content = payload(2 << 20);
    store.fill(&[("big".into(), content.clone())]);
    let put = processor("put", store.put.0, &format!("{}\nobject_key = \"copy\"", store.put.1));
    let copier = rig(&(store.fetching("content_mode = \"reference\"")
        + &wire("fetch", "success", "put")
        + &put
        + &collect("put", "success")));
    let passed = || s3.proxy.bytes_passed(Direction::ToServer) + s3.proxy.bytes_passed(Direction::ToClient);
    let before = passed();
    copier.start("list fetch put");
    copier.until(|status| status.connections["put-end"].queued.flowfiles >= 1);
    assert!(passed() - before < 100_000);
    let reader = rig(&(store.fetching("") + &collect("fetch", "success")));
    reader.start("list fetch");
    assert!(reader.until_queued("fetch-end", 2).iter().all(|file| file.content == content));
}
