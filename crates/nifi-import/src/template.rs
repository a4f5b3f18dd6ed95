//! An XML template, as the JSON that a flow definition would have.

use serde_json::{Map, Value, json};

use crate::xml::Element;

const LISTS: [&str; 11] = [
    "processGroups",
    "processors",
    "controllerServices",
    "connections",
    "inputPorts",
    "outputPorts",
    "funnels",
    "labels",
    "remoteProcessGroups",
    "selectedRelationships",
    "prioritizers",
];

/// NiFi 1.0 made its boxes this much larger, and began to give templates an encoding version.
const OLD_SCALE: [(&str, f64); 4] = [("x", 1.5), ("y", 1.34), ("width", 1.5), ("height", 1.34)];

pub fn group(template: &Element) -> Value {
    let mut root = template.child("snippet").map(|snippet| part(snippet, !template.has_attributes)).unwrap_or_default();
    let is_wrapper =
        |all: &Map<String, Value>| all.len() == 1 && root["processGroups"].as_array().is_some_and(|all| all.len() == 1);
    if root.as_object().is_some_and(is_wrapper) {
        root = root["processGroups"][0].take();
    }
    root["name"] = template.text_of("name").into();
    let comments = [template.text_of("description"), root["comments"].as_str()];
    root["comments"] = comments.into_iter().flatten().collect::<Vec<_>>().join("\n").trim().into();
    root
}

fn part(element: &Element, is_old: bool) -> Value {
    let mut fields = json!({});
    for child in &element.children {
        let mut push = |key: &str, item: Value| match &mut fields[key] {
            Value::Array(items) => items.push(item),
            other => *other = json!([item]),
        };
        let value = || if child.children.is_empty() { child.text.as_str().into() } else { part(child, is_old) };
        match child.name.as_str() {
            "bends" => push("bends", json!({})),
            name if LISTS.contains(&name) => push(name, value()),
            "relationships" => {
                for (flag, list) in
                    [("autoTerminate", "autoTerminatedRelationships"), ("retry", "retriedRelationships")]
                {
                    if child.text_of(flag) == Some("true") {
                        push(list, child.text_of("name").into());
                    }
                }
            }
            "config" | "contents" => {
                let Value::Object(inner) = part(child, is_old) else { continue };
                for (key, value) in inner {
                    fields[key] = value;
                }
            }
            "properties" | "variables" => fields[&child.name] = entries(child, |value| value.text.as_str().into()),
            "descriptors" => fields["propertyDescriptors"] = entries(child, |value| part(value, false)),
            "referencingComponents" | "parent" | "allowableValues" | "defaultSchedulingPeriod" => {}
            "id" => {
                fields["id"] = value();
                fields["identifier"] = value();
            }
            "state" => fields["scheduledState"] = value(),
            "flowfileConcurrency" => fields["flowFileConcurrency"] = value(),
            "flowfileOutboundPolicy" => fields["flowFileOutboundPolicy"] = value(),
            "loadBalancePartitionAttribute" => fields["partitioningAttribute"] = value(),
            name => {
                let scale = OLD_SCALE.iter().find(|(scaled, _)| is_old && *scaled == name);
                let scaled = scale.and_then(|(_, scale)| Some(child.text.trim().parse::<f64>().ok()? * scale));
                fields[name] = scaled.map_or_else(value, Value::from);
            }
        }
    }
    fields
}

fn entries(map: &Element, value: impl Fn(&Element) -> Value) -> Value {
    let entry = |entry: &Element| Some((entry.text_of("key")?.to_owned(), entry.child("value").map(&value).into()));
    map.all("entry").filter_map(entry).collect::<Map<_, _>>().into()
}
