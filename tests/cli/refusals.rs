//! Bad input gets a clear message and the right exit code, and costs no data.

use std::fs;

use crate::support::{COPY, Folder, Running};

#[test]
fn a_malformed_flow_is_refused_with_file_line_and_cause_and_nothing_is_touched() {
    for (old, new, words) in [
        ("[processors.fetch]", "[processors.fetch", "test.flow.toml:10: This is not valid TOML"),
        ("from = \"list\"", "form = \"list\"", "test.flow.toml:18: Unknown key `form`. Did you mean `from`?"),
        ("FetchFile", "FetchFiles", "test.flow.toml:11: processors.fetch.type"),
        ("input_directory", "input_dir", "input_directory"),
        ("#{output}", "#{outptu}", "test.flow.toml:15: processors.put.properties.directory"),
        ("leat = 1", "leat = 9", "newer Leat"),
    ] {
        let folder = Folder::with_input(&COPY.replace(old, new));
        folder.leat("check FLOW").expect(2, words);
        folder.leat("run FLOW --until-idle").expect(2, words);
        assert!(!folder.path(".leat").exists() && !folder.path("out").exists());
    }
}

#[test]
fn a_bad_call_exits_with_2_and_says_what_is_wrong() {
    let folder = Folder::with_input(COPY);
    folder.leat("check FLOW").expect(0, "valid, with 3 processors");
    folder.leat("run nowhere.flow.toml").expect(2, "nowhere.flow.toml");
    folder.leat("run in").expect(2, "is not a file");
    folder.leat("run FLOW -p outptu=x").expect(2, "Did you mean `output`?");
    folder.leat("run FLOW -p output").expect(2, "NAME=VALUE");
    folder.leat("run FLOW --set live").expect(2, "no parameter set `live`");
}

#[test]
fn a_missing_input_folder_is_named() {
    let folder = Folder::with_flow(&COPY.replace("\"in\"", "\"not-mounted\""));
    folder.leat("run FLOW --until-idle").expect(1, "not-mounted");
    let report = folder.leat("backlog FLOW --json").expect(1, "not-mounted").json_lines();
    assert_eq!(report[0]["components"]["list"]["state"], "failed");
}

/// Permissions do not stop root, but nobody can make a folder inside a file.
#[test]
fn an_unwritable_output_folder_is_named_and_the_data_arrives_once_it_is_mended() {
    let flow =
        COPY.replace("type = \"FetchFile\"", "type = \"FetchFile\"\nproperties.completion_strategy = \"delete-file\"");
    let folder = Folder::with_input(&flow);
    let input = folder.files("in");
    fs::write(folder.path("blocked"), "").unwrap();
    folder.leat("run FLOW --until-idle -p output=blocked/out").expect(1, "blocked");

    fs::remove_file(folder.path("blocked")).unwrap();
    folder.leat("parked retry FLOW").expect(0, "");
    folder.leat("run FLOW --until-idle -p output=blocked/out").expect(0, "");
    assert_eq!(folder.files("blocked/out"), input);
}

#[test]
fn an_unusable_data_folder_is_named_and_no_input_is_taken() {
    let folder = Folder::with_input(COPY);
    folder.leat("run FLOW --until-idle --data in/a.txt/data").expect(1, "a.txt");
    folder.leat("run FLOW --until-idle --data in").expect(1, "not a Leat data folder");
    assert!(folder.files("in").len() == 2 && !folder.path("out").exists());
}

#[test]
fn a_secret_comes_from_the_environment_and_is_refused_where_it_would_leak() {
    let flow = "leat = 1\nparameters.token = { secret = true }\n[processors.call]\ntype = 'ExecuteProcess'\n\
                properties.command = 'true'\ndynamic.TOKEN = '#{token}'\nterminate = ['success']\n";
    let with_secret = |flow: &str| {
        let folder = Folder::with_flow(flow);
        let mut command = folder.command("check FLOW");
        command.env("LEAT_SECRET_TOKEN", "hunter2");
        Running::start(command, b"").wait()
    };
    with_secret(flow).expect(0, "valid");
    let refused = with_secret(&flow.replace("ExecuteProcess", "UpdateAttribute")).expect(2, "cannot be used here");
    assert!(!format!("{refused:?}").contains("hunter2"));
    Folder::with_flow(flow).leat("check FLOW").expect(2, "LEAT_SECRET_TOKEN");
    Folder::with_flow(flow).leat("check FLOW -p token=x").expect(2, "LEAT_SECRET_TOKEN");
}
