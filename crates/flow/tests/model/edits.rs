use leat_flow::Document;
use serde_json::{Value, json};

use crate::support::{ORDERS, edit, orders, plan, try_edit, wires};

fn set(path: &str, value: Value) -> Value {
    json!({"op": "set", "path": path.split('/').collect::<Vec<_>>(), "value": value})
}

fn rename(path: &str, to: &str) -> Value {
    json!({"op": "rename-key", "path": path.split('/').collect::<Vec<_>>(), "to": to})
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let cases = [
        (set("parameters/inbox", json!("in")), "inbox = \"inbox\" #", "inbox = \"in\" #"),
        (set("processors/put/properties/count", json!(1.5)), "\"Put\"\n", "\"Put\"\nproperties.count = 1.5\n"),
        (
            set("processors/put/schedule", json!({"every": "1 sec"})),
            "\"Put\"\n",
            "\"Put\"\nschedule = { every = \"1 sec\" }\n",
        ),
        (set("processors/put/dynamic/a.b", json!("c")), "\"Put\"\n", "\"Put\"\ndynamic.\"a.b\" = \"c\"\n"),
        (set("connections/route-put/max_flowfiles", Value::Null), "max_flowfiles = 50\n", ""),
        (set("storage/min_free", json!("1 GB")), "[services.csv]", "[storage]\nmin_free = \"1 GB\"\n\n[services.csv]"),
        (json!({"op": "move", "positions": {"route": [-5, 6]}}), "[400, 100]", "[-5, 6]"),
        (json!({"op": "repoint", "connection": "list-route", "to": "put"}), "to = \"route\"", "to = \"put\""),
        (json!({"op": "unset", "path": ["processors", "put", "retry", "limit"]}), "", ""),
    ];
    for (change, old, new) in cases {
        assert_eq!(**edit(&orders(), json!([change])).text(), ORDERS.replace(old, new));
    }
}

#[test]
fn a_flow_drawn_from_nothing_is_a_tidy_file() {
    let edits = json!([
        {"op": "add-processor", "type": "List", "at": [0, 0]},
        {"op": "add-processor", "type": "SplitText", "at": [300, 0]},
        {"op": "add-service", "type": "CSVReader", "used_by": ["processors", "split-text", "properties", "reader"]},
        {"op": "connect", "from": "list", "on": ["success"], "to": "split-text"},
        {"op": "add-processor", "type": "List"},
    ]);
    let one_by_one = edits.as_array().unwrap().iter();
    let document = one_by_one.fold(Document::empty("New"), |document, one| edit(&document, json!([one])));
    let expected = r#"leat = 1
name = "New"

[services.csv-reader]
type = "CSVReader"

[processors.list]
type = "List"

[processors.split-text]
type = "SplitText"
properties.reader = "csv-reader"

[processors.list-2]
type = "List"

[connections.list-split-text]
from = "list"
on = ["success"]
to = "split-text"

[layout]
list = [0, 0]
split-text = [300, 0]
"#;
    assert_eq!(&**document.text(), expected);
}

#[test]
fn edits_work_on_every_way_of_writing_a_table() {
    for text in [
        "processors.a.type = 'Put'",
        "processors = { a = { type = 'Put' } }",
        "[processors]\na = { type = 'Put', properties = { folder = 'x' } }",
        "[processors.a]\ntype = 'Put'\n[processors.a.properties]\nfolder = 'x'",
    ] {
        let edits = json!([set("processors/a/properties/count", json!(2)), {"op": "duplicate", "nodes": ["a"]}]);
        let document = edit(&Document::parse(&format!("leat = 1\n{text}")).unwrap(), edits);
        assert_eq!(document.flow().processors["a-2"].properties["count"], 2, "{text}");
    }
}

#[test]
fn an_edit_that_makes_no_sense_is_refused_with_the_cause() {
    let cases = [
        (set("connections/route-put/max_bytes", json!("lots")), "not a size"),
        (set("processors/put/colour", json!("red")), "Unknown key `colour`"),
        (set("processors/gone/name", json!("x")), "no `gone`"),
        (set("parameter_sets/live/token", json!("hunter2")), "is secret"),
        (set("parameters/a}b", json!("x")), "made of letters"),
        (json!({"op": "add-processor", "type": "Putt"}), "Did you mean `Put`?"),
        (json!({"op": "add-note", "text": "", "id": "put"}), "is taken"),
        (json!({"op": "connect", "from": "put", "on": ["success"], "to": "list"}), "is a source"),
        (json!({"op": "add-member", "processor": "put", "type": "Put"}), "not a sink group"),
        (rename("processors/put", "write"), "stays as it is"),
    ];
    for (change, words) in cases {
        let message = try_edit(&orders(), json!([change])).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn connecting_a_relationship_ends_its_termination() {
    let document = edit(&orders(), json!([{"op": "connect", "from": "route", "on": ["small"], "to": "put"}]));
    assert_eq!(document.flow().processors["route"].terminate, ["unmatched"]);
    assert_eq!(wires(&document)[2], "route-put-2: route -small-> put");
}

#[test]
fn splicing_keeps_the_queue_in_front_and_deleting_with_reconnect_takes_it_back() {
    let spliced = edit(
        &orders(),
        json!([
            {"op": "add-processor", "type": "SplitText", "id": "split"},
            {"op": "splice", "connection": "route-put", "node": "split"},
        ]),
    );
    assert_eq!(wires(&spliced)[1..], ["route-put: route -big-> split", "split-put: split -splits-> put"]);
    let restored = edit(
        &spliced,
        json!([
            {"op": "connect", "from": "split", "on": ["failure"], "to": "route"},
            {"op": "remove", "nodes": ["split"], "connections": ["route-put"], "reconnect": true},
        ]),
    );
    assert_eq!(**restored.text(), ORDERS.replace("route-put", "route-put-2"));
}

#[test]
fn removing_a_processor_takes_its_wires_and_its_place() {
    let document = edit(&orders(), json!([{"op": "remove", "nodes": ["route"], "connections": []}]));
    assert!(!document.text().contains("route"), "{}", document.text());
    assert!(document.text().contains("# The way in."));
}

#[test]
fn wires_follow_a_renamed_route_which_keeps_its_place() {
    let document = edit(&orders(), json!([rename("processors/route/dynamic/big", "large")]));
    assert_eq!(**document.text(), ORDERS.replace("big", "large"));
}

#[test]
fn uses_and_sets_follow_a_renamed_parameter() {
    let document = edit(
        &orders(),
        json!([
            set("parameter_sets/live/inbox", json!("live")),
            set("processors/put/properties/text", json!("##{inbox} #{inbox}")),
            rename("parameters/inbox", "source"),
        ]),
    );
    assert_eq!(document.flow().processors["put"].properties["text"], "##{inbox} #{source}");
    assert_eq!(document.flow().parameter_sets["live"].0["source"], "live");
    assert!(document.text().contains("source = \"inbox\" # where they arrive"));
    assert_eq!(plan(&document).problems, []);
}

#[test]
fn a_parameter_that_becomes_secret_leaves_no_value_in_the_file() {
    let document = edit(
        &orders(),
        json!([set("parameter_sets/live/inbox", json!("hunter2")), set("parameters/inbox", json!({"secret": true})),]),
    );
    assert!(!document.text().contains("hunter2"));
    assert!(document.flow().parameter_sets.contains_key("live"));
}

#[test]
fn a_sink_group_takes_members() {
    let (document, created) = try_edit(
        &orders(),
        json!([
            {"op": "add-processor", "type": "SinkGroup", "id": "sinks"},
            {"op": "add-member", "processor": "sinks", "type": "Put"},
            {"op": "add-member", "processor": "sinks", "type": "Put"},
            set("processors/sinks/members/put-2/properties/folder", json!("#{inbox}")),
        ]),
    )
    .unwrap();
    assert_eq!(created.members, ["put", "put-2"]);
    assert_eq!(plan(&document).processors["sinks"].component.members["put-2"].component.properties["folder"], "inbox");
}
