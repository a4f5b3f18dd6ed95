use leat_flow::Document;
use serde_json::json;

use crate::support::{catalog, edit, orders, plan, try_edit, wires};

fn copy(document: &Document, nodes: &[&str]) -> String {
    document.copy(&nodes.iter().map(|id| id.to_string()).collect::<Vec<_>>(), &catalog()).unwrap()
}

#[test]
fn a_copy_is_a_flow_file_with_what_its_nodes_use() {
    let text = copy(&orders(), &["list", "route"]);
    let document = Document::parse(&text).unwrap();
    assert_eq!(wires(&document), ["list-route: list -success-> route"]);
    assert_eq!(document.flow().parameters.keys().collect::<Vec<_>>(), ["inbox"]);
    assert!(document.flow().services.contains_key("csv") && text.contains("# The way in."));
    assert!(Document::parse(&copy(&orders(), &["put"])).unwrap().flow().services.is_empty());
}

#[test]
fn pasting_beside_the_original_renames_nodes_and_shares_services() {
    let text = copy(&orders(), &["route", "put"]);
    let (document, created) = try_edit(&orders(), json!([{"op": "paste", "text": text, "at": [0, 500]}])).unwrap();
    assert_eq!(created.nodes, ["route-2", "put-2"]);
    assert_eq!(wires(&document)[2], "route-2-put-2: route-2 -big-> put-2");
    let flow = document.flow();
    assert_eq!((flow.layout["route-2"], flow.layout["put-2"]), ([0, 600], [400, 500]));
    assert_eq!((flow.services.len(), flow.connections[2].max_flowfiles), (1, Some(50)));
}

#[test]
fn a_different_service_of_the_same_id_comes_along_under_another() {
    let other =
        edit(&orders(), json!([{"op": "set", "path": ["services", "csv", "properties", "text"], "value": ";"}]));
    let document = edit(&other, json!([{"op": "paste", "text": copy(&orders(), &["route"])}]));
    let users = document.flow().service_users(&catalog());
    assert_eq!(users["csv"], [["processors", "route", "properties", "reader"]]);
    assert_eq!(users["csv-2"], [["processors", "route-2", "properties", "reader"]]);
}

#[test]
fn a_duplicate_of_a_group_has_contents_of_its_own() {
    let edits = json!([{"op": "group", "nodes": ["route", "put"], "id": "g"}, {"op": "duplicate", "nodes": ["g"]}]);
    let document = edit(&orders(), edits);
    let contents = document.flow().with_contents(&["g-2".into()]);
    assert_eq!(contents.iter().collect::<Vec<_>>(), ["g-2", "route-2", "put-2", "to-route-2"]);
    assert_eq!(document.flow().layout["g-2"], [440, 40]);
    assert_eq!(plan(&document).problems, []);
}

#[test]
fn a_table_from_a_text_editor_can_be_pasted_and_prose_cannot() {
    let paste = |text: &str| try_edit(&orders(), json!([{"op": "paste", "text": text, "at": [7, 8]}]));
    let (document, _) = paste("[processors.x]\r\ntype = 'Put'\r\ngroup = 'elsewhere'").unwrap();
    assert_eq!((document.flow().parent("x"), document.flow().layout["x"]), (None, [7, 8]));
    assert!(paste("Dear all,").unwrap_err().to_string().contains("not part of a flow"));
}
