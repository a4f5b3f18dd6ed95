//! Shares that go away. Only root can mount, so the share is a link to `/dev/shm`, which is a file system of its own.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::Duration;

use leat_sdk::testing::TestRunner;
use tempfile::TempDir;

use crate::support::*;

const TWO_DAYS: Duration = Duration::from_secs(48 * 3600);

struct Share {
    flow: TempDir,
    disk: TempDir,
    mount_point: PathBuf,
}

impl Share {
    fn at(path: &str) -> Self {
        let flow = tempfile::tempdir().unwrap();
        let share = Self { mount_point: flow.path().join(path), flow, disk: tempfile::tempdir_in("/dev/shm").unwrap() };
        fs::create_dir_all(&share.mount_point).unwrap();
        share.mount();
        share
    }

    /// Fails if anything was written beneath it.
    fn mount(&self) {
        fs::remove_dir(&self.mount_point).unwrap();
        symlink(self.disk.path(), &self.mount_point).unwrap();
    }

    fn unmount(&self) {
        fs::remove_file(&self.mount_point).unwrap();
        fs::create_dir(&self.mount_point).unwrap();
    }

    fn runner(&self, type_name: &str, settings: &str) -> TestRunner {
        runner_in(self.flow.path(), type_name, settings)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.flow.path().join(path)
    }
}

#[track_caller]
fn assert_waits(runner: &mut TestRunner) {
    let fault = runner.run().unwrap_err().to_string();
    assert!(fault.contains("no longer mounted at /dev/shm") && fault.contains("wait_for_mount = false"), "{fault}");
}

#[test]
fn sinks_wait_for_their_share_also_after_a_restart() {
    let sinks = [
        ("PutFile", "properties.directory = 'share'"),
        ("PutFile", "properties.directory = 'share/out/${filename}'"),
        ("PutRollingFile", "properties = { directory = 'share/out', filename = 'all.log' }"),
        ("SinkGroup", "members.only = { type = 'PutFile', properties.directory = 'share/out' }"),
    ];
    for (type_name, settings) in sinks {
        let share = Share::at("share");
        let mut sink = share.runner(type_name, settings);
        sink.enqueue(&[("filename", "first")], "text").run().unwrap();
        share.unmount();
        sink.restart();
        assert_waits(sink.enqueue(&[("filename", "second")], "text"));
        assert!(sink.verify().unwrap_err().contains("no longer mounted"));
        share.mount();
        sink.run().unwrap();
        assert_eq!(sink.take("success").len(), 2, "{settings}");
    }
}

#[test]
fn a_share_is_known_from_the_start_before_anything_is_written() {
    let share = Share::at("share");
    let mut putter = share.runner("PutFile", "properties.directory = 'share'");
    putter.run().unwrap();
    share.unmount();
    assert_waits(putter.enqueue(&[], "text"));
}

#[test]
fn a_folder_that_was_merely_deleted_is_made_again() {
    let share = Share::at("share");
    for folder in ["share/out", "local/out"] {
        let mut putter = share.runner("PutFile", &format!("properties.directory = '{folder}'"));
        putter.enqueue(&[("filename", "first")], "text").run().unwrap();
        fs::remove_dir_all(share.path(folder)).unwrap();
        putter.enqueue(&[("filename", "second")], "text").run().unwrap();
        assert!(share.path(folder).join("second").exists());
    }
}

#[test]
fn a_folder_that_has_moved_for_good_is_accepted_once_the_wait_is_switched_off() {
    let share = Share::at("share");
    let mut putter = share.runner("PutFile", "properties.directory = 'share'");
    putter.enqueue(&[], "text").run().unwrap();
    share.unmount();
    for waits in [false, true] {
        putter
            .switch_to("PutFile", &format!("properties = {{ directory = 'share', wait_for_mount = {waits} }}"))
            .unwrap();
        putter.enqueue(&[], "text").run().unwrap();
    }
    assert_eq!(fs::read_dir(&share.mount_point).unwrap().count(), 2);
}

#[test]
fn a_move_waits_for_its_share() {
    let share = Share::at("share");
    let settings = "properties = { file_to_fetch = './${filename}', completion_strategy = 'move-file', move_destination_directory = 'share' }";
    let mut fetcher = share.runner("FetchFile", settings);
    for name in ["first", "second"] {
        fs::write(share.path(name), "text").unwrap();
    }
    fetcher.enqueue(&[("filename", "first")], "").crash_before_acknowledging().unwrap();
    share.unmount();
    fetcher.run().unwrap();
    assert!(share.path("first").exists());
    assert_waits(fetcher.enqueue(&[("filename", "second")], ""));
    share.mount();
    fetcher.advance(Duration::from_secs(60));
    fetcher.run().unwrap();
    assert!(share.path("share/first").exists() && share.path("share/second").exists());
}

#[test]
fn a_file_on_a_share_that_is_away_is_not_taken_for_missing() {
    let share = Share::at("share");
    fs::write(share.path("share/report"), "text").unwrap();
    let mut fetcher = share.runner("FetchFile", "properties.file_to_fetch = 'share/report'");
    fetcher.enqueue(&[], "").run().unwrap();
    share.unmount();
    assert_waits(fetcher.enqueue(&[], ""));
}

#[test]
fn sources_wait_for_their_share_and_keep_their_position_however_long() {
    let sources = [
        ("ListFile", "properties = { input_directory = 'share', settle_time = '0 sec' }"),
        ("GetFile", "properties = { input_directory = 'share', settle_time = '0 sec', keep_source_file = true }"),
        ("TailFile", "properties.files_to_tail = 'share/app.log'"),
    ];
    for (type_name, settings) in sources {
        let share = Share::at("share");
        fs::write(share.path("share/app.log"), "line\n").unwrap();
        let mut source = share.runner(type_name, settings);
        source.run().unwrap();
        share.unmount();
        for _ in 0..2 {
            source.restart();
            assert!(source.backlog().is_err());
            assert_waits(&mut source);
            source.advance(TWO_DAYS);
        }
        share.mount();
        source.run().unwrap();
        assert_eq!(source.take("success").len(), 1, "{type_name}");
    }
}

#[test]
fn a_share_below_a_listed_folder_holds_up_no_other_file_and_is_not_forgotten() {
    let share = Share::at("in/share");
    fs::write(share.path("in/share/far"), "text").unwrap();
    let mut lister = share.runner("ListFile", "properties = { input_directory = 'in', settle_time = '0 sec' }");
    lister.run().unwrap();
    share.unmount();
    fs::write(share.path("in/near"), "text").unwrap();
    for _ in 0..2 {
        lister.advance(TWO_DAYS);
        lister.run().unwrap();
    }
    assert!(lister.bulletins().iter().any(|(_, message)| message.contains("no longer mounted")));
    share.mount();
    lister.advance(TWO_DAYS);
    lister.run().unwrap();
    assert_eq!(values(&lister.take("success"), "filename"), ["far", "near"]);
}
