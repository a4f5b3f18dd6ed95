//! Keeps `docs/expressions.md` true. `LEAT_UPDATE=1` rewrites its list of functions.

use std::fmt::Write;

use leat_expr::functions;

use crate::support::assert_values;

const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/expressions.md");
const MARK: &str = "<!-- Generated from crates/expr/src/functions. -->\n";

#[test]
fn the_manual_lists_every_function() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let mut expected = format!("{}{MARK}", manual.split_once(MARK).unwrap().0);
    for topic in functions().chunk_by(|a, b| a.topic == b.topic) {
        writeln!(expected, "\n### {}\n\n| Function | Gives |\n| --- | --- |", topic[0].topic).unwrap();
        for function in topic {
            let colon = if function.takes_subject { ":" } else { "" };
            writeln!(expected, "| `{colon}{}` | {} |", function.signature, function.help).unwrap();
        }
    }
    if std::env::var_os("LEAT_UPDATE").is_some() {
        std::fs::write(MANUAL, expected).unwrap();
    } else {
        assert!(manual == expected, "run this test with LEAT_UPDATE=1");
    }
}

#[test]
fn the_manuals_examples_give_what_it_says() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let table = manual.split_once("| Expression | Value |").unwrap().1.split("\n\n").next().unwrap();
    let rows = table.lines().filter_map(|row| row.strip_prefix("| `")?.strip_suffix("` |")?.split_once("` | `"));
    let examples: Vec<_> = rows.collect();
    assert!(examples.len() > 5);
    assert_values(&[("filename", "Orders 2024-03-05.csv"), ("file.size", "2500000")], &examples);
}
