//! The rule of plain code that clippy has no lint for.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

const FOLDERS: [&str; 6] = ["components", "crates", "examples", "src-tauri/src", "tests", "tools"];

/// What follows the bracket that closes the one before `code`.
fn after_group(code: &str) -> &str {
    let mut depth = 1;
    for (at, character) in code.char_indices() {
        match character {
            '(' => depth += 1,
            ')' if depth == 1 => return &code[at + 1..],
            ')' => depth -= 1,
            _ => {}
        }
    }
    ""
}

/// The lines at which a tuple is made only to be taken apart into names.
fn tuple_assignments(code: &str) -> Vec<usize> {
    let start = Regex::new(r"(?m)^ *(let )?\([\w .*]+,[\w .*,]+\) =\s+\(").unwrap();
    let whole = start.find_iter(code).filter(|found| after_group(&code[found.end()..]).starts_with(';'));
    whole.map(|found| code[..found.start()].matches('\n').count() + 1).collect()
}

#[test]
fn each_value_is_assigned_on_its_own() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut places = Vec::new();
    for entry in FOLDERS.iter().flat_map(|folder| WalkDir::new(root.join(folder))) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let lines = tuple_assignments(&fs::read_to_string(&path).unwrap());
            places.extend(lines.iter().map(|line| format!("{}:{line}", path.display())));
        }
    }
    assert!(places.is_empty(), "give each value a statement of its own: {places:#?}");
}

#[test]
fn a_tuple_assignment_is_told_from_taking_a_result_apart() {
    let code = [
        "let (a, mut b) = (f(1), 2);",
        "let (value, rest) = (1..).find(split);",
        "let (Some(a), Some(b)) = (x, y) else { return };",
        "(self.a, *b) =\n    (1, 2);",
    ];
    assert_eq!(tuple_assignments(&code.join("\n")), [1, 4]);
}
