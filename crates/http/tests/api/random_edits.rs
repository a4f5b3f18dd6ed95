//! Two clients edit, undo, start, stop and drop at random, on a flow that files are passing through.
//!
//! The seed fixes each client's choices. How the two interleave is left to the machine.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{DEADLINE, Host, connection};

const SEEDS: u64 = 4;
const ACTIONS: usize = 120;

/// Every edit keeps it one line from `get` to `put`, so each file has one way to go.
const FLOW: &str = r#"leat = 1
[processors]
get = { type = "GetFile", properties = { input_directory = "in", settle_time = "0 sec" } }
step = { type = "UpdateAttribute" }
put = { type = "PutFile", properties.directory = "out" }
[connections]
first = { from = "get", on = ["success"], to = "step" }
last = { from = "step", on = ["success"], to = "put" }
"#;

/// The files are named by their number.
struct World {
    host: Host,
    files: AtomicUsize,
}

/// A request that changed the flow. Each edit adds a note, by which it can be recognised.
struct Accepted {
    route: &'static str,
    note: String,
    made_on: u64,
    view: Value,
}

/// Leave to drop so many of the files that existed then.
struct Leave {
    count: u64,
    existing: usize,
}

struct Client<'a> {
    world: &'a World,
    name: &'static str,
    random: Rng,
    /// The flow as it last saw it.
    view: Value,
    accepted: Vec<Accepted>,
    leaves: Vec<Leave>,
}

fn keys(table: &Value) -> Vec<String> {
    table.as_object().unwrap().keys().cloned().collect()
}

fn total(selected: &Value) -> u64 {
    selected["queues"].as_array().into_iter().flatten().map(|part| part["load"]["flowfiles"].as_u64().unwrap()).sum()
}

impl World {
    fn add_file(&self) -> usize {
        let number = self.files.fetch_add(1, SeqCst);
        let draft = self.host.path(&format!("draft-{number}"));
        fs::write(&draft, number.to_string()).unwrap();
        fs::rename(draft, self.host.path(&format!("in/{number}"))).unwrap();
        number
    }

    fn files_in(&self, folder: &str) -> BTreeSet<usize> {
        let entries = fs::read_dir(self.host.path(folder)).into_iter().flatten();
        entries.filter_map(|entry| entry.unwrap().file_name().to_str()?.parse().ok()).collect()
    }

    async fn until(&self, what: &str, holds: impl Fn() -> bool) {
        let deadline = tokio::time::Instant::now() + DEADLINE;
        while !holds() {
            assert!(tokio::time::Instant::now() < deadline, "{what}: {:#}", self.host.get("flow").await);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Runs the flow until a last file has followed all the others out. Gives those that never came.
    async fn finish(&self) -> Vec<usize> {
        self.host.post("control", json!({"action": "start"})).await;
        self.until("files are not taken in", || self.files_in("in").is_empty()).await;
        let last = self.add_file();
        self.until("the last file does not arrive", || self.files_in("out").contains(&last)).await;
        assert_eq!(self.host.get("flow").await["strays"], json!([]));
        // A file that came twice would be parked, since its name is taken.
        assert_eq!(self.host.list(json!({"kind": "parked", "id": "put"})).await, [Value::Null; 0]);
        let delivered = self.files_in("out");
        (0..last).filter(|number| !delivered.contains(number)).collect()
    }
}

impl<'a> Client<'a> {
    async fn run(world: &'a World, name: &'static str, seed: u64) -> Self {
        let view = world.host.get("flow").await;
        let mut client =
            Self { world, name, random: Rng::with_seed(seed), view, accepted: Vec::new(), leaves: Vec::new() };
        for turn in 0..ACTIONS {
            client.act(format!("{}-{turn}", client.name)).await;
        }
        client
    }

    fn pick(&mut self, table: &str) -> Option<String> {
        self.random.choice(keys(&self.view["flow"][table]))
    }

    async fn act(&mut self, id: String) {
        let host = &self.world.host;
        self.world.add_file();
        if self.random.u8(..4) > 0 {
            self.view = host.get("flow").await;
        }
        match self.random.u8(..12) {
            0..5 => {
                let mut edits = self.some_edits(&id);
                edits.push(json!({"op": "add-note", "id": format!("note-{id}"), "text": ""}));
                self.change("flow/edits", json!({"edits": edits}), format!("note-{id}")).await;
            }
            5 | 6 => self.change("flow/undo", json!({}), String::new()).await,
            7 => self.change("flow/redo", json!({}), String::new()).await,
            8 => _ = host.post("control", json!({"action": "start"})).await,
            9 | 10 => {
                let node = self.pick("processors").filter(|node| node != "get").unwrap_or("put".into());
                // It may have been removed since this client looked.
                _ = host.try_post("control", json!({"action": "stop", "nodes": [node]})).await;
            }
            _ => self.empty_a_queue().await,
        }
    }

    fn some_edits(&mut self, id: &str) -> Vec<Value> {
        let flow = self.view["flow"].clone();
        let steps =
            keys(&flow["processors"]).into_iter().filter(|id| flow["processors"][id]["type"] == "UpdateAttribute");
        let step = self.random.choice(steps.collect::<Vec<_>>());
        let wire_with = |end: &str, step: &str| {
            flow["connections"].as_object().unwrap().values().find(|wire| wire[end] == step).unwrap().clone()
        };
        match (self.random.u8(..7), step, self.pick("groups")) {
            (0, Some(step), _) => vec![json!({"op": "remove", "nodes": [step], "connections": [], "reconnect": true})],
            (1 | 2, Some(step), _) => vec![
                json!({"op": "remove", "nodes": [step], "connections": []}),
                json!({"op": "connect", "from": wire_with("to", &step)["from"], "on": ["success"], "to": wire_with("from", &step)["to"]}),
            ],
            (3, Some(step), _) => vec![json!({"op": "group", "nodes": [step]})],
            (4, _, Some(group)) => vec![json!({"op": "ungroup", "group": group})],
            _ => vec![
                json!({"op": "add-processor", "type": "UpdateAttribute", "id": id}),
                json!({"op": "splice", "connection": self.pick("connections"), "node": id}),
            ],
        }
    }

    /// While a user reads a question, more data comes.
    async fn hesitate(&mut self) {
        for _ in 0..self.random.u8(..3) {
            self.world.add_file();
            tokio::time::sleep(Duration::from_millis(self.random.u64(..20))).await;
        }
    }

    async fn change(&mut self, route: &'static str, mut request: Value, note: String) {
        let made_on = self.view["revision"].as_u64().unwrap();
        request["revision"] = made_on.into();
        request["consent"] = json!({});
        let mut leave = None;
        let mut reply = loop {
            let question = match self.world.host.try_post(route, request.clone()).await {
                Ok(reply) => break reply,
                Err(refusal) if refusal["code"] == "stale" => return,
                Err(mut refusal) if refusal["code"] == "needs-consent" => refusal["question"].take(),
                Err(refusal) => panic!("{request} was refused with {refusal}"),
            };
            let shown = Leave { count: total(&question["orphans"]), existing: self.world.files.load(SeqCst) };
            self.hesitate().await;
            let destination = self.random.choice(question["destinations"].as_array().unwrap()).unwrap();
            let data = match self.random.u8(..5) {
                0 => return,
                1 | 2 => json!({"action": "move", "to": destination["connection"]}),
                _ => json!({"action": "drop"}),
            };
            leave = (data["action"] == "drop").then_some(shown);
            request["consent"] = json!({"agreed": question, "data": data});
        };
        self.leaves.extend(leave);
        self.view = if route == "flow/edits" { reply["view"].take() } else { reply };
        // Undo and redo with no step to take change nothing.
        if self.view["revision"] != made_on {
            self.accepted.push(Accepted { route, note, made_on, view: self.view.clone() });
        }
    }

    async fn empty_a_queue(&mut self) {
        let host = &self.world.host;
        let queue = connection(&self.pick("connections").unwrap());
        let selected = host.post("queue/select", json!({"queue": queue})).await;
        let existing = self.world.files.load(SeqCst);
        self.hesitate().await;
        let dropped = host.post("queue/drop", json!({"queue": queue, "selection": selected["selection"]})).await;
        self.leaves.push(Leave { count: dropped["count"].as_u64().unwrap().min(total(&selected)), existing });
    }
}

/// Plays the accepted changes on a plain model: a list of notes, and a list of undone ones.
fn check_edits(first_revision: u64, mut accepted: Vec<Accepted>, saved: &str) {
    accepted.sort_by_key(|change| change.view["revision"].as_u64());
    let mut revision = first_revision;
    let mut notes = Vec::new();
    let mut undone = Vec::new();
    for Accepted { route, note, made_on, view } in accepted {
        assert_eq!(made_on, revision, "{route} was made on a flow that had changed");
        revision = view["revision"].as_u64().unwrap();
        match route {
            "flow/undo" => undone.push(notes.pop().unwrap()),
            "flow/redo" => notes.push(undone.pop().unwrap()),
            _ => {
                notes.push(note);
                undone.clear();
            }
        }
        assert_eq!(keys(&view["flow"]["notes"]), notes);
    }
    let saved = leat_flow::Document::parse(saved).unwrap();
    assert_eq!(saved.flow().notes.keys().cloned().collect::<Vec<_>>(), notes);
}

/// Each file that is missing needs a leave that was given after it had been made.
fn check_losses(missing: &[usize], mut leaves: Vec<Leave>) {
    leaves.sort_by_key(|leave| leave.existing);
    for &file in missing {
        let leave = leaves.iter_mut().find(|leave| leave.count > 0 && file < leave.existing);
        leave.unwrap_or_else(|| panic!("the file {file} is gone, and nobody agreed to that")).count -= 1;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_file_is_delivered_or_dropped_by_consent_and_no_accepted_edit_vanishes() {
    let mut changes = 0;
    let mut drops = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let world = World { host: Host::with_flow(FLOW).await, files: 0.into() };
        fs::create_dir(world.host.path("in")).unwrap();
        world.host.control("start", &["get", "step"]).await;
        let first_revision = world.host.get("flow").await["revision"].as_u64().unwrap();

        let (mut one, other) =
            tokio::join!(Client::run(&world, "one", 2 * seed), Client::run(&world, "other", 2 * seed + 1));
        one.accepted.extend(other.accepted);
        one.leaves.extend(other.leaves);
        let missing = world.finish().await;
        changes += one.accepted.len();
        drops += missing.len();
        check_edits(first_revision, one.accepted, &world.host.text());
        check_losses(&missing, one.leaves);
        world.host.app.close().await;
    }
    println!("{changes} changes were accepted, and {drops} files dropped");
    assert!(changes > 0 && drops > 0);
}
