use std::fs;

use crate::support::Folder;

const FLOW: &str = r#"leat = 1
processors.make = { type = "GenerateFlowFile" }
processors.shout = { type = "ReplaceText", terminate = ["success"], properties = { search_value = "a", replacement_value = "A" } }
connections.made = { from = "make", on = ["success"], to = "shout" }
"#;

#[test]
fn a_failed_test_shows_a_diff_in_the_terminal_and_in_junit() {
    let folder = Folder::empty();
    fs::write(folder.path("x.flow.toml"), FLOW).unwrap();
    folder.leat("test x.flow.toml").expect(2, "no tests");
    let test = |name, text| {
        format!(
            "[[test]]\nname = \"{name}\"\nat = \"make\"\ninput = [{{ text = \"bar\" }}]\n\
             expect = [{{ processor = \"shout\", relationship = \"success\", count = 1, flowfile = [{{ text = \"{text}\" }}] }}]\n"
        )
    };
    fs::write(folder.path("x.tests.toml"), format!("leat = 1\n{}{}", test("right", "bAr"), test("<wrong>", "BAR")))
        .unwrap();
    folder.leat("test x.flow.toml --junit results.xml").expect(1, "1 of 2 tests failed");
    let junit = fs::read_to_string(folder.path("results.xml")).unwrap();
    assert!(["failures=\"1\"", "&lt;wrong&gt;", "-BAR", "+bAr"].iter().all(|part| junit.contains(part)), "{junit}");
}

#[test]
fn a_diff_ignores_moves() {
    let folder = Folder::empty();
    let moved = format!("{FLOW}layout.make = [5, 5]\n");
    for (name, text) in [("a", FLOW), ("moved", &moved), ("changed", &moved.replace("\"A\"", "\"B\""))] {
        fs::write(folder.path(name), text).unwrap();
    }
    folder.leat("diff a moved").expect(0, "");
    folder.leat("diff a changed").expect(1, "1 change");
}

#[test]
fn a_test_sees_every_part_of_a_long_split() {
    let flow =
        "leat = 1\nprocessors.split = { type = 'SplitText', terminate = ['splits'], properties.line_split_count = 1 }";
    let folder = Folder::with_flow(flow);
    let test = format!(
        "leat = 1\n[[test]]\nname = 'all'\nat = 'split'\ninput = [{{ text = \"{}\" }}]\n\
         expect = [{{ processor = 'split', relationship = 'splits', count = 5000 }}]\n",
        "line\\n".repeat(5000)
    );
    fs::write(folder.path("test.tests.toml"), test).unwrap();
    folder.leat("test FLOW").expect(0, "");
}
