//! A source's position belongs to what it reads.

use std::fs;

use super::support::*;

#[test]
fn each_folder_and_each_log_has_a_position_of_its_own() {
    let sources = [
        ("ListFile", "settle_time = '0 sec'\ninput_directory = 'FOLDER'"),
        ("GetFile", "settle_time = '0 sec'\nkeep_source_file = true\ninput_directory = 'FOLDER'"),
        ("TailFile", "files_to_tail = 'FOLDER/app.log'"),
        ("TailFile", "tailing_mode = 'multiple-files'\nfiles_to_tail = '.*'\nbase_directory = 'FOLDER'"),
    ];
    for (type_name, settings) in sources {
        let flow = |folder| {
            processor("source", type_name, &settings.replace("FOLDER", folder)) + &collect("source", "success")
        };
        let mut rig = rig(&flow("a"));
        let log = |folder: &str| rig.flow_dir().join(folder).join("app.log");
        for folder in ["a", "b"] {
            fs::create_dir(rig.flow_dir().join(folder)).unwrap();
        }
        fs::write(log("a"), "line\n").unwrap();
        // Nothing but its folder tells it from the first.
        fs::hard_link(log("a"), log("b")).unwrap();
        rig.start("source");
        rig.until_queued("source-end", 1);
        rig.edit(&flow("b"));
        rig.until_queued("source-end", 2);
        rig.stop("source");
        rig.edit(&flow("./a/"));
        rig.reopen();
        assert_eq!(backlog(&rig, "source").bytes, Some(0), "{type_name}");
    }
}
