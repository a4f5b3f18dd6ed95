use std::fs;
use std::process::Command;

use leat_sdk::Registry;
use leat_sdk::testing::TestRunner;
use word_count::CountWords;

#[test]
fn short_words_are_left_out_and_other_bytes_fail() {
    let mut registry = Registry::default();
    registry.processor::<CountWords>();
    let mut runner = TestRunner::new(&registry, "CountWords", "properties.shortest_word = 3").unwrap();
    runner.enqueue(&[], "a leat feeds\nthe mill").enqueue(&[], [0xff]).run().unwrap();
    assert_eq!(runner.take("success")[0].attribute("word.count"), Some("4"));
    assert_eq!(runner.take("failure").len(), 1);
}

#[test]
fn the_custom_leat_runs_it_among_the_built_ins() {
    let flow = r#"
        leat = 1
        processors.make = { type = "GenerateFlowFile", properties.custom_text = '["one", "two", "three"]' }
        processors.pick = { type = "JqTransformJSON", properties.filter = ".[]", properties.raw_output = true }
        processors.count = { type = "CountWords" }
        processors.put = { type = "PutFile", properties.directory = "out/${word.count}" }
        connections.made = { from = "make", on = ["success"], to = "pick" }
        connections.picked = { from = "pick", on = ["success"], to = "count" }
        connections.counted = { from = "count", on = ["success"], to = "put" }
    "#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("words.flow.toml"), flow).unwrap();
    let mut leat = Command::new(env!("CARGO_BIN_EXE_word-count-leat"));
    assert!(leat.args(["run", "words.flow.toml", "--until-idle"]).current_dir(&folder).status().unwrap().success());
    assert!(folder.path().join("out/3").is_dir());
}
