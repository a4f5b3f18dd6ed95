use serde_json::json;

use crate::support::{Folder, Running};

#[test]
fn an_expression_sees_the_given_attributes_and_not_the_environment() {
    let ended = Folder::empty().leat("expr ${name:toUpper()}[${PATH}] -a name=a=b").expect(0, "");
    assert_eq!(ended.out, "A=B[]\n");
}

#[test]
fn an_error_points_at_its_column() {
    Folder::empty().leat("expr ${name:toUper()}").expect(2, "${name:toUper()}\n       ^\n");
    Folder::empty().leat("expr ${literal(1):divide(0)}").expect(1, "^");
}

#[test]
fn every_json_line_gets_one_answer_even_after_a_bad_one() {
    let input = [
        "\u{feff}{\"expression\": \"${n:plus(1)}\", \"attributes\": {\"n\": 41}, \"note\": 1}\r\n".as_bytes(),
        b"\xff not JSON\n\n",
        br#"{"expression": "${a:"}"#,
        b"\n",
        br#"{"expression": "${a:isNull()}", "attributes": {"a": null}}"#,
    ];
    let folder = Folder::empty();
    let answers = Running::start(folder.command("expr --jsonl"), &input.concat()).wait().expect(0, "").json_lines();
    assert_eq!([&answers[0], &answers[3]], [&json!({"value": "42"}), &json!({"value": "true"})]);
    assert!(answers.len() == 4 && answers[1]["error"].is_string() && answers[2]["error"].is_string());
}
