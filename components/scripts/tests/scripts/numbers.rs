use leat_sdk::FAILURE_REASON;
use leat_sdk::testing::Output;

use crate::runner;

const ORDER: &str = r#"{"id":1234567890123456789,"price":1.50,"count":1.0,"far":1e400,"zero":-0,"tiny":0.00000001,"long":0.12345678901234567890123,"all":[2.50,2.5,2.500]}"#;

fn run(relationship: &str, script: &str, json: &str) -> Output {
    let mut runner = runner("ExecuteScript", &format!("properties.script_body = {script:?}"));
    runner.enqueue(&[], json).run().unwrap();
    runner.take(relationship).pop().unwrap_or_else(|| panic!("{script}: {:?}", runner.take("failure")))
}

#[test]
fn adding_a_field_changes_no_other_number() {
    let expected = ORDER.replace('}', r#","seen":true}"#);
    for script in [
        "const order = flowFile.json; order.seen = true; flowFile.json = order",
        "flowFile.json = { ...flowFile.json, seen: true }",
        "flowFile.json = Object.fromEntries([...Object.entries(flowFile.json), ['seen', true]])",
        "flowFile.text = JSON.stringify({ ...JSON.parse(flowFile.text), seen: true })",
        "emit({ json: { ...flowFile.json, seen: true } }); flowFile.relationship = null",
    ] {
        assert_eq!(run("success", script, ORDER).text(), expected, "{script}");
    }
}

#[test]
fn ids_that_one_double_would_stand_for_stay_apart_wherever_they_go() {
    let script = "const ids = flowFile.json.map((row) => row.id).reverse();
        flowFile.attributes.first = ids[0];
        flowFile.json = { ids, distinct: new Set(ids).size, key: `order-${ids[1]}` }";
    let output = run("success", script, r#"[{"id":1234567890123456789},{"id":1234567890123456790}]"#);
    assert_eq!(
        output.text(),
        r#"{"ids":[1234567890123456790,1234567890123456789],"distinct":2,"key":"order-1234567890123456789"}"#
    );
    assert_eq!(output.attribute("first"), Some("1234567890123456790"));
}

#[test]
fn numbers_can_still_be_calculated_with() {
    let script = "const { id, price, count, long } = flowFile.json;
        flowFile.json = { id: id + 1n, price: price * 3, items: count, kind: typeof price, moved: long }";
    assert_eq!(
        run("success", script, ORDER).text(),
        r#"{"id":1234567890123456790,"price":4.5,"items":1,"kind":"number","moved":0.12345678901234567890123}"#
    );
    let failed = run("failure", "flowFile.json = flowFile.json.id / 10", ORDER);
    assert!(failed.attributes[FAILURE_REASON].contains("`Number(id)`"), "{failed:?}");
}

#[test]
fn revivers_replacers_and_indentation_work_as_ever() {
    let script = "const order = JSON.parse(flowFile.text, (key, value) => (key === 'n' ? value + 1 : value));
        flowFile.text = JSON.stringify(order, (key, value) => (key === 'drop' ? undefined : value), 1)";
    let output = run("success", script, r#"{"n":1,"drop":2,"id":1234567890123456789,"p":1.50}"#);
    assert_eq!(output.text(), "{\n \"n\": 2,\n \"id\": 1234567890123456789,\n \"p\": 1.50\n}");
}
