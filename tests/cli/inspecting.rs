//! The commands that only look: `backlog`, `provenance` and `store verify`.

use std::fs;

use serde_json::json;

use crate::support::{COPY, Folder};

#[test]
fn backlog_counts_what_is_at_the_source_and_takes_none_of_it() {
    let folder = Folder::with_input(COPY);
    let components = || folder.leat("backlog FLOW --json").expect(0, "").json_lines()[0]["components"].take();
    let waiting = json!({
        "state": "reported", "flowfiles": 2, "bytes": 9, "records": null, "precision": "exact", "last_caught_up": null,
    });
    assert_eq!(components()["list"], waiting);
    assert_eq!(components()["put"], json!({"state": "unsupported"}));

    folder.leat("run FLOW --until-idle").expect(0, "Took in 2");
    folder.add_input("c.txt", b"c");
    assert!(components()["list"]["last_caught_up"].is_i64());
    folder.leat("backlog FLOW").expect(0, "list  1 file, 1 B; last caught up 2");
}

#[test]
fn provenance_tells_the_story_of_one_file() {
    let folder = Folder::with_input(COPY);
    assert_eq!(folder.leat("provenance FLOW").expect(0, "").out, "");
    folder.leat("run FLOW --until-idle").expect(0, "");
    let events = folder.leat("provenance FLOW filename:a.* --json").expect(0, "").json_lines();
    let story: Vec<_> = events.iter().map(|event| json!([event["component"], event["type"]])).collect();
    assert_eq!(json!(story[..3]), json!([["list", "CREATE"], ["fetch", "FETCH"], ["put", "SEND"]]));
    assert!(events.iter().all(|e| e["flowfile"] == events[0]["flowfile"] && e["attributes"]["filename"] == "a.txt"));
    folder.leat("provenance FLOW size>lots").expect(2, "lots");
}

#[cfg(unix)]
#[test]
fn a_filename_cannot_steer_the_terminal() {
    let folder = Folder::with_flow(COPY);
    folder.add_input("a\u{1b}[2J\nb", b"x");
    folder.leat("run FLOW --until-idle").expect(0, "");
    folder.leat("provenance FLOW type:SEND").expect(0, r"a\u{1b}[2J\nb");
}

#[test]
fn store_verify_finds_one_changed_byte_of_queued_content() {
    let folder = Folder::with_flow(&COPY.replace("type = \"PutFile\"", "type = \"PutFile\"\ndisabled = true"));
    let content = b"needle".repeat(20_000);
    folder.add_input("big.bin", &content);
    folder.leat("run FLOW --until-idle").expect(1, "put");
    folder.leat("store verify .leat/test").expect(0, "Checked 1 queued FlowFile");

    let files = folder.files(".leat/test");
    let (name, mut bytes) =
        files.into_iter().find(|(_, bytes)| bytes.windows(600).any(|w| w == &content[..600])).unwrap();
    bytes[50_000] ^= 1;
    fs::write(folder.path(".leat/test").join(name), bytes).unwrap();
    folder.leat("store verify FLOW").expect(1, "big.bin");
}
