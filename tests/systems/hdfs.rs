//! Against the Hadoop that `LEAT_HDFS` names, or else a stand-in.

use leat_test_support::Proxy;

use super::hadoop::Hadoop;
use super::hdfs_stand_in::{self, CUT_SHORT, LOST};
use super::raw_http::{request, tampering_relay};
use super::stores::Store;
use super::support::*;

struct Hdfs {
    port: u16,
    /// All content passes through it.
    proxy: Proxy,
    hadoop: Option<Hadoop>,
}

fn start_stand_in() -> Hdfs {
    let proxy = Proxy::to(serve(|_| hdfs_stand_in::router()));
    Hdfs { port: proxy.port(), proxy, hadoop: None }
}

fn start() -> Hdfs {
    let Some(home) = std::env::var_os("LEAT_HDFS") else { return start_stand_in() };
    let hadoop = Hadoop::start(home.as_ref());
    let proxy = Proxy::to(hadoop.datanode.port());
    let [direct, proxied] =
        [hadoop.datanode.port(), proxy.port()].map(|port| format!(":{port:05}/webhdfs").into_bytes());
    let port = tampering_relay(hadoop.namenode.port(), move |piece| {
        if let Some(at) = piece.windows(direct.len()).position(|bytes| bytes == direct) {
            piece[at..at + direct.len()].copy_from_slice(&proxied);
        }
    });
    let hdfs = Hdfs { port, proxy, hadoop: Some(hadoop) };
    hdfs.make_folder("");
    hdfs
}

impl Hdfs {
    fn store(&self, user: &str) -> Store {
        let timeout = if self.hadoop.is_some() { 15 } else { 2 };
        let common = format!(
            "webhdfs_url = \"http://127.0.0.1:{}\"\nusername = \"{user}\"\ncommunications_timeout = \"{timeout} sec\"",
            self.port
        );
        let in_folder = format!("{common}\ndirectory = \"/files\"");
        let list = ("ListHDFS", format!("{in_folder}\nsettle_time = \"0 sec\""));
        Store { list, fetch: ("FetchHDFS", common), put: ("PutHDFS", in_folder), services: String::new() }
    }

    fn make_folder(&self, name: &str) {
        let url = format!("http://127.0.0.1:{}/webhdfs/v1/files/{name}?op=MKDIRS&user.name=leat", self.port);
        assert_eq!(request("PUT", &url, &[], b"").status, 200);
    }
}

#[test]
fn files_go_up_and_come_back() {
    let hdfs = start();
    // That Hadoop has a newer Netty than its own, with which a DataNode decodes a path twice and garbles `%` and `é`.
    hdfs.store("leat").round_trip(if hdfs.hadoop.is_some() { "a b+c&.txt" } else { AWKWARD_NAME });
}

#[test]
fn outages_lose_nothing() {
    let hdfs = start();
    hdfs.store("leat").outages(&hdfs.proxy);
}

#[test]
fn references_are_downloaded_once() {
    let hdfs = start();
    hdfs.store("leat").references(&hdfs.proxy);
}

#[test]
fn a_wrong_user_is_named() {
    let hdfs = start();
    hdfs.store("stranger").refuses_login(if hdfs.hadoop.is_some() { "user=stranger" } else { "refused the user" });
}

#[test]
fn what_hadoop_is_still_writing_is_not_listed() {
    let hdfs = start();
    let store = hdfs.store("leat");
    let mut putter = store.runner(&store.put);
    for name in ["half.csv._COPYING_", "_temporary/0/part-0", "whole.csv"] {
        putter.enqueue(&[("filename", name)], "text").run().unwrap();
    }
    assert_eq!(putter.take("success").len(), 3);
    let mut lister = store.runner(&store.list);
    lister.run().unwrap();
    let [listed] = &lister.take("success")[..] else { panic!("not one file") };
    let names = ["filename", "hdfs.owner", "hdfs.group", "hdfs.permissions", "hdfs.replication"];
    assert_eq!(attributes(listed, names), ["whole.csv", "leat", "supergroup", "rwxr-xr-x", "1"]);
}

#[test]
fn a_put_and_a_fetch_say_where_the_file_is() {
    let hdfs = start();
    let store = hdfs.store("leat");
    let url = format!("webhdfs://127.0.0.1:{}/files/may/a", hdfs.port);
    let mut putter = store.runner(&store.put);
    putter.enqueue(&[("filename", "may/a")], "text").enqueue(&[("filename", "may/b")], "text").run().unwrap();
    let put = putter.take("success");
    let names = ["filename", "absolute.hdfs.path", "hadoop.file.url", "target.dir.created"];
    assert_eq!(attributes(&put[0], names), ["a", "/files/may", &url, "true"]);
    assert_eq!(put[1].attribute("target.dir.created"), Some("false"));
    let mut fetcher = store.runner(&store.fetch);
    fetcher.enqueue(&[("path", "/files/may"), ("filename", "a")], "").run().unwrap();
    assert_eq!(attributes(&fetcher.take("success")[0], ["hadoop.file.url"]), [&url]);
}

#[test]
fn a_file_that_has_lost_a_block_fails_alone() {
    let hdfs = start();
    let store = hdfs.store("leat");
    store.fill(&[("lost".into(), LOST.into()), ("good".into(), "text".into())]);
    if let Some(hadoop) = &hdfs.hadoop {
        hadoop.lose_blocks(LOST);
    }
    for mode in ["copy", "reference"] {
        let mut fetcher = store.runner(&("FetchHDFS", format!("{}\ncontent_mode = '{mode}'", store.fetch.1)));
        for name in ["lost", "good"] {
            fetcher.enqueue(&[("path", "/files"), ("filename", name)], "");
        }
        fetcher.run().unwrap();
        assert!(attributes(&fetcher.take("failure")[0], ["hdfs.failure.reason"])[0].contains("hdfs fsck"));
        assert_eq!(fetcher.take("success")[0].text(), "text");
    }
}

#[test]
fn a_name_that_a_folder_has_fails_alone() {
    let hdfs = start();
    hdfs.make_folder("taken");
    hdfs.store("leat").fails_alone("conflict_resolution_strategy = 'replace'", &["taken"]);
}

#[test]
fn a_file_that_was_stored_in_part_is_not_published() {
    let hdfs = start_stand_in();
    let store = hdfs.store("leat");
    let mut putter = store.runner(&store.put);
    let fault = putter.enqueue(&[("filename", "report")], CUT_SHORT).run().unwrap_err().to_string();
    assert!(fault.contains("stored only 4 of 20 bytes"), "{fault}");
    assert_eq!(putter.queued(), 1);
    assert_eq!(store.runner(&store.list).backlog().unwrap().unwrap().flowfiles, Some(0));
}
