//! Three real processes and a real ZooKeeper.

mod editing;
mod failing;
mod transfers;
mod working;

use std::collections::BTreeMap;

use leat_test_support::{Served, Server, zookeeper};
use serde_json::Value;

use crate::serving::serve;
use crate::support::Folder;

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Each node writes into a folder of its own, and each FlowFile into a file of its own.
const FLOW: &str = r##"leat = 1

[parameters]
node = "none"

[processors.list]
type = "ListFile"
primary_only = true
properties.input_directory = "in"

[processors.fetch]
type = "FetchFile"

[processors.name]
type = "UpdateAttribute"
dynamic.filename = "${filename}+${uuid}"

[processors.put]
type = "PutFile"
properties.directory = "out/#{node}"
properties.conflict_resolution_strategy = "replace"

[connections.spread]
from = "list"
on = ["success"]
to = "fetch"
load_balance = "round-robin"

[connections.fetched]
from = "fetch"
on = ["success"]
to = "name"

[connections.named]
from = "name"
on = ["success"]
to = "put"
"##;

struct Three {
    nodes: Vec<Served>,
    zookeeper: Server,
    folder: Folder,
}

impl Three {
    fn start(flow: &str, timeout: &str) -> Self {
        let three = Self::launch(flow, &format!("--zookeeper-timeout {timeout}"));
        three.until_whole();
        three
    }

    fn launch(flow: &str, options: &str) -> Self {
        let folder = Folder::with_flow(flow);
        std::fs::create_dir(folder.path("in")).unwrap();
        let zookeeper = zookeeper(&folder.path(""));
        let hosts = format!("127.0.0.1:{}", zookeeper.port());
        let node = |name| {
            let options = format!("--zookeeper {hosts} --cluster test --node {name} -p node={name} {options}");
            serve(&folder, name, &options.split(' ').collect::<Vec<_>>())
        };
        Self { nodes: NAMES.map(node).into(), zookeeper, folder }
    }

    /// Until each node finds all three healthy, and one of them the primary.
    #[track_caller]
    fn until_whole(&self) {
        for node in &self.nodes {
            node.until("nodes", |nodes| {
                count(nodes, "health", "healthy") == 3 && count(nodes, "is_primary", true) == 1
            });
        }
    }

    /// The index of the node that has this role.
    fn holder(&self, role: &str) -> usize {
        let nodes = self.nodes[0].until("nodes", |nodes| count(nodes, role, true) == 1);
        nodes.as_array().unwrap().iter().position(|node| node[role] == true).unwrap()
    }

    /// For each input, the nodes that delivered it.
    fn deliveries(&self) -> BTreeMap<String, Vec<&'static str>> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for node in NAMES {
            for entry in std::fs::read_dir(self.folder.path("out").join(node)).into_iter().flatten().flatten() {
                let name = entry.file_name().into_string().unwrap();
                if let Some((input, _)) = name.split_once('+').filter(|_| !name.starts_with('.')) {
                    found.entry(input.into()).or_default().push(node);
                }
            }
        }
        found
    }

    fn add_inputs(&self, prefix: &str, count: usize) {
        for number in 0..count {
            self.folder.add_input(&format!("{prefix}-{number}"), prefix.as_bytes());
        }
    }

    #[track_caller]
    fn until_delivered(&self, inputs: usize) {
        let has_all = crate::support::eventually(|| self.deliveries().len() >= inputs);
        assert!(has_all, "{} of {inputs} arrived", self.deliveries().len());
    }
}

fn count(items: &Value, key: &str, value: impl Into<Value>) -> usize {
    let value = value.into();
    items.as_array().unwrap().iter().filter(|item| item[key] == value).count()
}
