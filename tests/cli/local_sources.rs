//! What local sources take, over several runs.

use std::fs;
use std::process::Command;

use crate::support::{FLOW_FILE, Folder};

const FLOW: &str = r#"leat = 1
processors.get = { type = "GetFile", properties = { input_directory = "in", keep_source_file = true, settle_time = "0 sec" } }
processors.tail = { type = "TailFile", properties = { files_to_tail = "app.log" } }
processors.put = { type = "PutRollingFile", properties = { directory = "out", filename = "all" } }
connections.get-put = { from = "get", on = ["success"], to = "put" }
connections.tail-put = { from = "tail", on = ["success"], to = "put" }
"#;

fn lines_in(folder: &Folder, out: &str) -> Vec<String> {
    let text = String::from_utf8(folder.files(out).into_values().flatten().collect()).unwrap();
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn positions_move_with_the_flow_also_to_another_disk() {
    let folder = Folder::empty();
    fs::create_dir_all(folder.path("first/in")).unwrap();
    fs::write(folder.path("first").join(FLOW_FILE), FLOW).unwrap();
    let mut log = String::new();
    let mut run_in = |place: &str| {
        log += &format!("line {place}\n");
        fs::write(folder.path(place).join("app.log"), &log).unwrap();
        fs::write(folder.path(place).join("in").join(place), format!("file {place}\n")).unwrap();
        let ended = folder.leat(&format!("run {place}/FLOW --until-idle"));
        assert_eq!(ended.code, Some(0), "{ended:?}");
    };
    run_in("first");
    fs::rename(folder.path("first"), folder.path("second")).unwrap();
    run_in("second");
    // As `mv` does between two disks.
    assert!(
        Command::new("cp")
            .arg("-a")
            .args(["second", "third"].map(|name| folder.path(name)))
            .status()
            .unwrap()
            .success()
    );
    fs::remove_dir_all(folder.path("second")).unwrap();
    run_in("third");
    let expected = ["file first", "file second", "file third", "line first", "line second", "line third"];
    assert_eq!(lines_in(&folder, "third/out"), expected);
}

#[test]
fn a_file_that_cannot_be_read_fails_the_run_and_holds_up_no_other() {
    let folder = Folder::with_input(FLOW);
    // Not even root can read it.
    std::os::unix::fs::symlink("/proc/self/mem", folder.path("in/unreadable")).unwrap();
    let ended = folder.leat("run FLOW --until-idle");
    assert!(ended.code != Some(0) && ended.errors.contains("unreadable cannot be read"), "{ended:?}");
    assert_eq!(lines_in(&folder, "out"), ["alpha", "beta"]);
}
