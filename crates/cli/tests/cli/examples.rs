use std::fs;
use std::path::Path;

use crate::support::{Folder, files_under};

fn repository(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn every_example_runs_with_no_set_up_and_writes_something() {
    let examples = fs::read_dir(repository("flows")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<_> = examples.filter(|path| path.is_dir()).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        let folder = Folder::empty();
        let is_original = |path: &Path| !path.starts_with(".leat") && !path.starts_with("out");
        for (path, bytes) in files_under(&example).iter().filter(|(path, _)| is_original(path)) {
            let copy = folder.path("").join(path);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, bytes).unwrap();
        }
        let name = example.file_name().unwrap().display();
        folder.leat(&format!("run {name}.flow.toml --until-idle")).expect(0, "0 parked");
        assert!(!folder.files("out").is_empty(), "{name} wrote nothing");
    }
}

#[test]
fn the_first_flow_in_the_manual_does_what_it_says() {
    let page = fs::read_to_string(repository("docs/flow-file.md")).unwrap();
    let folder = Folder::with_flow(page.split("```").nth(1).unwrap().trim_start_matches("toml"));
    folder.add_input("big", &[0; 1_000_001]);
    folder.add_input("little", b"1");
    folder.leat("run FLOW --until-idle -p inbox=in").expect(0, "");
    assert!(folder.path("out/large/big").exists() && folder.path("out/small/little").exists());
}

#[test]
fn every_example_passes_its_tests() {
    let entries = fs::read_dir(repository("flows")).unwrap().map(|entry| entry.unwrap().path());
    for example in entries.filter(|path| path.is_dir()) {
        let flow = example.join(format!("{}.flow.toml", example.file_name().unwrap().display()));
        let mut command = Folder::empty().command("test");
        command.arg(flow).current_dir(&example);
        crate::support::Running::start(command, b"").wait().expect(0, "");
    }
}
