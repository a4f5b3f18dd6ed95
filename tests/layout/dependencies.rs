//! Which crate may use which. Only what ships counts, so tests and build scripts may use anything.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

const HOSTS: &[&str] = &["leat-cli", "leat-desktop"];
/// Below the hosts. Each may use only those after it.
const LAYERS: &[&str] = &["leat-http", "leat-app", "leat-engine", "leat-sdk", "leat-store"];
const BUILTINS: &str = "leat-builtins";
/// TLS, HTTP stacks, databases, brokers, table formats and interpreters. Each stands for its `name-*` crates too.
const HEAVY: &str = "rustls openssl native-tls ring aws-lc russh \
    hyper h2 axum reqwest ureq tauri \
    rusqlite libsqlite3 postgres tokio-postgres mysql_async sqlx \
    rdkafka rumqttc zookeeper \
    parquet arrow datafusion apache-avro calamine \
    rquickjs jaq";

static WORKSPACE: LazyLock<Graph> = LazyLock::new(Graph::of_workspace);

#[derive(Clone, Default)]
struct Graph {
    uses: BTreeMap<String, BTreeSet<String>>,
    /// For our own crates, the top-level folder.
    folders: BTreeMap<String, String>,
}

impl Graph {
    fn of_workspace() -> Self {
        let arguments = ["metadata", "--format-version=1", "--offline", "--filter-platform=host-tuple"];
        let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();

        let mut graph = Self::default();
        let mut names = BTreeMap::new();
        for package in items(&metadata["packages"]) {
            let name = text(&package["name"]);
            names.insert(text(&package["id"]), name);
            if package["source"].is_null() {
                let manifest = Path::new(text(&package["manifest_path"]));
                let folder = manifest.strip_prefix(text(&metadata["workspace_root"])).unwrap().iter().next().unwrap();
                graph.folders.insert(name.into(), folder.to_string_lossy().into());
            }
        }
        for node in items(&metadata["resolve"]["nodes"]) {
            let uses = graph.uses.entry(names[text(&node["id"])].into()).or_default();
            for dependency in items(&node["deps"]) {
                if items(&dependency["dep_kinds"]).iter().any(|kind| kind["kind"].is_null()) {
                    uses.insert(names[text(&dependency["pkg"])].into());
                }
            }
        }
        graph
    }

    fn is_in(&self, folder: &str, name: &str) -> bool {
        self.folders.get(name).is_some_and(|own| own == folder)
    }

    fn crates_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        self.folders.keys().map(String::as_str).filter(move |name| self.is_in(folder, name))
    }

    /// The shortest chain of dependencies from `start` to each forbidden crate that it reaches.
    fn chains(&self, start: &str, is_forbidden: impl Fn(&str) -> bool) -> Vec<String> {
        assert!(self.uses.contains_key(start), "there is no crate {start}");
        let mut found = Vec::new();
        let mut seen = BTreeSet::from([start]);
        let mut queue = VecDeque::from([(start, start.to_owned())]);
        while let Some((name, chain)) = queue.pop_front() {
            for next in self.uses.get(name).into_iter().flatten() {
                if !seen.insert(next.as_str()) {
                    continue;
                }
                let chain = format!("{chain} -> {next}");
                if is_forbidden(next) {
                    found.push(chain);
                } else {
                    queue.push_back((next.as_str(), chain));
                }
            }
        }
        found
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The rule must catch each of the `wrong_edges`, and find nothing in the workspace as it is.
#[track_caller]
fn assert_holds(rule: impl Fn(&Graph) -> Vec<String>, wrong_edges: &[(&str, &str)]) {
    for (from, to) in wrong_edges {
        let mut graph = WORKSPACE.clone();
        graph.uses.get_mut(*from).unwrap().insert(to.to_string());
        let edge = format!("{from} -> {to}");
        assert!(rule(&graph).iter().any(|chain| chain.contains(&edge)), "the rule misses {edge}");
    }
    let chains = rule(&WORKSPACE);
    assert!(chains.is_empty(), "these dependencies break the rule: {chains:#?}");
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let rule = |graph: &Graph| {
        let mut chains = Vec::new();
        for (depth, layer) in LAYERS.iter().enumerate() {
            chains.extend(graph.chains(layer, |name| HOSTS.contains(&name) || LAYERS[..depth].contains(&name)));
        }
        chains
    };
    assert_holds(rule, &[("leat-http", "leat-cli"), ("leat-app", "leat-http"), ("leat-store", "leat-sdk")]);
}

#[test]
fn a_component_uses_no_other_and_nothing_above_the_sdk() {
    let rule = |graph: &Graph| {
        let is_forbidden = |name: &str| graph.is_in("components", name) || name == "leat-engine";
        let families = graph.crates_in("components").filter(|name| *name != BUILTINS);
        families.flat_map(|family| graph.chains(family, is_forbidden)).collect()
    };
    let wrong = [("leat-cloud-storage", "leat-files"), ("leat-database", "leat-formats"), ("leat-text", "leat-app")];
    assert_holds(rule, &wrong);
}

#[test]
fn the_core_uses_no_component() {
    let rule = |graph: &Graph| {
        let core = graph.crates_in("crates").filter(|name| !HOSTS.contains(name));
        core.flat_map(|name| graph.chains(name, |used| graph.is_in("components", used))).collect()
    };
    assert_holds(rule, &[("leat-engine", "leat-control"), ("leat-app", BUILTINS)]);
}

#[test]
fn no_heavy_dependency_reaches_the_sdk_the_store_or_the_engine() {
    fn is_heavy(name: &str) -> bool {
        HEAVY.split_whitespace().any(|heavy| name == heavy || name.starts_with(&format!("{heavy}-")))
    }
    let rule = |graph: &Graph| {
        ["leat-sdk", "leat-store", "leat-engine"].iter().flat_map(|name| graph.chains(name, is_heavy)).collect()
    };
    assert_holds(rule, &[("leat-sdk", "leat-tls"), ("leat-store", "parquet"), ("leat-expr", "rdkafka-sys")]);
}

#[test]
fn the_store_knows_nothing_of_flow_files() {
    let rule = |graph: &Graph| graph.chains("leat-store", |name| name == "leat-flow" || name == "toml_edit");
    assert_holds(rule, &[("leat-store", "leat-flow"), ("leat-store", "toml_edit")]);
}

#[test]
fn the_app_has_no_http_server() {
    assert_holds(|graph| graph.chains("leat-app", |name| name == "axum"), &[("leat-app", "axum")]);
}
