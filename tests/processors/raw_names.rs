//! Names and lines that are not UTF-8.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use leat_sdk::testing::{Output, TestRunner};

use crate::support::*;

/// Two in Latin-1 that differ only in the byte that is not UTF-8, and one that holds what stands for such a byte.
const NAMES: [&[u8]; 3] = [b"M\xFCller.csv", b"M\xF6ller.csv", "M\u{EFFC}ller.csv".as_bytes()];

fn path(folder: &Path, parts: &[&[u8]]) -> PathBuf {
    parts.iter().fold(folder.into(), |path: PathBuf, part| path.join(OsStr::from_bytes(part)))
}

fn fill(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for name in NAMES {
        fs::write(path(folder, &[name]), name).unwrap();
    }
}

fn pass_on(runner: &mut TestRunner, outputs: &[Output], type_name: &str, settings: &str) -> Vec<Output> {
    runner.switch_to(type_name, settings).unwrap();
    for output in outputs {
        let attributes: Vec<_> = output.attributes.iter().map(|(name, value)| (&**name, &**value)).collect();
        runner.enqueue(&attributes, &output.content);
    }
    runner.run().unwrap();
    runner.take("success")
}

#[test]
fn a_file_is_taken_and_written_under_the_same_bytes() {
    let flow = tempfile::tempdir().unwrap();
    let inbox = path(flow.path(), &[b"in", b"K\xF6ln"]);
    fill(&inbox);
    let mut runner =
        runner_in(flow.path(), "GetFile", "properties = { input_directory = 'in', settle_time = '0 sec' }");
    runner.run().unwrap();
    let taken = runner.take("success");
    pass_on(&mut runner, &taken, "PutFile", "properties.directory = 'out/${path}'");
    for name in NAMES {
        assert_eq!(fs::read(path(flow.path(), &[b"out", b"K\xF6ln", name])).unwrap(), name);
    }
    assert_eq!(fs::read_dir(inbox).unwrap().count(), 0);
    assert!(runner.bulletins().is_empty());
}

#[test]
fn a_file_is_listed_once_and_fetched_and_moved() {
    let flow = tempfile::tempdir().unwrap();
    fill(&flow.path().join("in"));
    let mut runner =
        runner_in(flow.path(), "ListFile", "properties = { input_directory = 'in', settle_time = '0 sec' }");
    runner.run().unwrap();
    runner.restart();
    runner.run().unwrap();
    let listed = runner.take("success");
    assert_eq!(listed.len(), 3);
    let by_reference = pass_on(&mut runner, &listed, "FetchFile", "properties.content_mode = 'reference'");
    assert!(NAMES.iter().all(|name| by_reference.iter().any(|output| output.content == *name)));
    let moving = "properties = { completion_strategy = 'move-file', move_destination_directory = 'done' }";
    pass_on(&mut runner, &listed, "FetchFile", moving);
    assert!(NAMES.iter().all(|name| path(flow.path(), &[b"done", name]).exists()));
}

#[test]
fn each_log_is_tailed_and_its_lines_keep_their_bytes() {
    let flow = tempfile::tempdir().unwrap();
    for name in NAMES {
        fs::write(path(flow.path(), &[name]), [name, b"\n"].concat()).unwrap();
    }
    let settings = "properties = { tailing_mode = 'multiple-files', base_directory = '.', files_to_tail = '.*csv' }";
    let mut tailer = runner_in(flow.path(), "TailFile", settings);
    tailer.run().unwrap();
    let lines = tailer.take("success");
    assert!(NAMES.iter().all(|name| lines.iter().any(|line| line.content == [name, &b"\n"[..]].concat())));
    assert!(!values(&lines, "filename").concat().contains(char::REPLACEMENT_CHARACTER));
}
