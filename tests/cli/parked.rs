use std::fs;

use crate::support::{COPY, Folder};

/// Both files meet a different one of their name.
fn with_conflicts() -> Folder {
    let folder = Folder::with_input(COPY);
    fs::create_dir(folder.path("out")).unwrap();
    for name in ["out/a.txt", "out/b.txt"] {
        fs::write(folder.path(name), "older").unwrap();
    }
    folder.leat("run FLOW --until-idle").expect(1, "Parked at `put`: 2 FlowFiles");
    folder
}

#[test]
fn parked_flowfiles_are_listed_with_the_reason_and_can_be_retried_or_dropped_one_by_one() {
    let folder = with_conflicts();
    folder.leat("parked list FLOW").expect(0, "exists");
    let parked = folder.leat("parked list FLOW put --json").expect(0, "").json_lines();
    let ticket = |name: &str| {
        let item = parked.iter().find(|item| item["flowfile"]["attributes"]["filename"] == name);
        item.unwrap()["ticket"].as_str().unwrap()
    };
    folder.leat(&format!("parked drop FLOW put {}", ticket("b.txt"))).expect(0, "Dropped 1 FlowFile.");
    fs::remove_dir_all(folder.path("out")).unwrap();
    folder.leat(&format!("parked retry FLOW put {}", ticket("a.txt"))).expect(0, "Queued 1 FlowFile");
    folder.leat("run FLOW --until-idle").expect(0, "");
    assert_eq!(folder.files("out").into_values().collect::<Vec<_>>(), [b"alpha"]);
    folder.leat("provenance FLOW type:DROP filename:b.txt").expect(0, "b.txt");
}

#[test]
fn dropping_everything_has_to_be_asked_for() {
    let folder = with_conflicts();
    folder.leat("parked drop FLOW put").expect(2, "required");
    folder.leat("parked drop FLOW putt --all").expect(2, "Did you mean `put`?");
    folder.leat("parked drop FLOW --all").expect(0, "Dropped 2 FlowFiles.");
    folder.leat("parked list FLOW").expect(0, "Nothing is parked.");
}
