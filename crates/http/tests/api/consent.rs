//! Changes and confirmations do just what was agreed to, wholly or not at all.

use std::fs;

use serde_json::{Value, json};

use crate::support::{FLOW, Host, assert_says, connection};

/// Each run of `make` queues three FlowFiles before `put`. Nothing uses the connection `spare`.
const CHAIN: &str = r#"leat = 1
[processors]
make = { type = "GenerateFlowFile", properties.batch_size = 3, schedule.every = "1 day" }
idle = { type = "GenerateFlowFile" }
tag = { type = "UpdateAttribute" }
put = { type = "PutFile", properties.directory = "out" }
[connections]
made = { from = "make", on = ["success"], to = "tag" }
tagged = { from = "tag", on = ["success"], to = "put" }
spare = { from = "idle", on = ["success"], to = "put" }
"#;

impl Host {
    /// The request as the window first sends it, and the question that comes back.
    pub async fn asked(&self, route: &str, mut request: Value) -> (Value, Value) {
        request["revision"] = self.get("flow").await["revision"].take();
        request["consent"] = json!({});
        let mut refusal = self.try_post(route, request.clone()).await.unwrap_err();
        assert_eq!(refusal["code"], "needs-consent", "{refusal}");
        (request, refusal["question"].take())
    }

    pub async fn answer(&self, route: &str, (request, question): &(Value, Value), data: Value) -> Result<Value, Value> {
        let mut request = request.clone();
        request["consent"] = json!({"agreed": question, "data": data});
        self.try_post(route, request).await
    }

    pub async fn queued(&self, id: &str) -> u64 {
        self.post("queue/list", json!({"queue": connection(id)})).await["total"]["flowfiles"].as_u64().unwrap()
    }

    /// Runs `make` once, and waits until the connection holds so many.
    async fn make(&self, id: &str, count: u64) {
        self.control("run-once", &["make"]).await;
        self.figures_until(|figures| figures["connections"][id]["queued"]["flowfiles"] == count).await;
    }
}

async fn chain() -> Host {
    let host = Host::with_flow(CHAIN).await;
    host.control("start", &["tag"]).await;
    host.make("tagged", 3).await;
    host
}

fn removal() -> Value {
    json!({"edits": [{"op": "remove", "nodes": ["tag"], "connections": []}]})
}

fn move_to(id: &str) -> Value {
    json!({"action": "move", "to": id})
}

#[tokio::test]
async fn only_connections_that_survive_are_offered_and_one_request_moves_and_edits() {
    let host = chain().await;
    let asked = host.asked("flow/edits", removal()).await;
    assert_eq!(asked.1["destinations"], json!([{"connection": "spare", "label": "idle → put (success)"}]));
    assert_eq!(asked.1["orphans"]["queues"][0]["load"]["flowfiles"], 3);
    assert_eq!(host.answer("flow/edits", &asked, move_to("made")).await.unwrap_err()["code"], "bad-request");
    assert_eq!((host.text(), host.queued("tagged").await), (CHAIN.into(), 3));

    let view = host.answer("flow/edits", &asked, move_to("spare")).await.unwrap()["view"].take();
    assert!(view["flow"]["processors"]["tag"].is_null());
    assert_eq!((&view["strays"], host.queued("spare").await), (&json!([]), 3));
}

#[tokio::test]
async fn undoing_a_delete_and_reconnect_asks_before_the_step_gets_data_that_it_has_had() {
    let host = chain().await;
    host.control("stop", &["tag"]).await;
    host.figures_until(|figures| figures["processors"]["tag"]["state"] == "stopped").await;
    host.make("made", 3).await;
    let removal = json!({"edits": [{"op": "remove", "nodes": ["tag"], "connections": [], "reconnect": true}]});
    let asked = host.asked("flow/edits", removal).await;
    // What waits in front of the step stays on its way unasked.
    assert_eq!(asked.1["orphans"]["queues"].as_array().unwrap().len(), 1);
    host.answer("flow/edits", &asked, move_to("make-put")).await.unwrap();
    assert_eq!(host.queued("make-put").await, 6);

    let asked = host.asked("flow/undo", json!({})).await;
    assert_eq!(asked.1["destinations"][0]["connection"], "tagged");
    host.answer("flow/undo", &asked, move_to("tagged")).await.unwrap();
    assert_eq!((host.queued("made").await, host.queued("tagged").await), (0, 6));
}

#[tokio::test]
async fn nothing_is_dropped_if_someone_else_has_edited_or_the_file_cannot_be_saved() {
    let host = chain().await;
    let asked = host.asked("flow/edits", removal()).await;
    host.set("name", json!("Theirs")).await.unwrap();
    assert_eq!(host.answer("flow/edits", &asked, json!({"action": "drop"})).await.unwrap_err()["code"], "stale");

    let asked = host.asked("flow/edits", removal()).await;
    fs::create_dir(host.path(".test.flow.toml.draft")).unwrap();
    let refusal = host.answer("flow/edits", &asked, json!({"action": "drop-all"})).await.unwrap_err();
    assert_says(&refusal["message"], "Could not save");
    assert_eq!(host.get("flow").await["flow"]["name"], "Theirs");
    // The step is still running.
    host.make("tagged", 6).await;
}

#[tokio::test]
async fn a_drop_with_an_edit_asks_again_if_more_has_come() {
    let host = chain().await;
    let asked = host.asked("flow/edits", removal()).await;
    host.make("tagged", 6).await;
    let again = host.answer("flow/edits", &asked, json!({"action": "drop"})).await.unwrap_err()["question"].take();
    assert_eq!(again["orphans"]["queues"][0]["load"]["flowfiles"], 6);
    assert_eq!((host.text(), host.queued("tagged").await), (CHAIN.into(), 6));

    let reply = host.answer("flow/edits", &(asked.0, again), json!({"action": "drop"})).await.unwrap();
    assert_eq!((&reply["view"]["strays"], host.queued("tagged").await), (&json!([]), 0));
}

#[tokio::test]
async fn an_answer_holds_for_no_other_change() {
    let host = chain().await;
    let (mut request, question) = host.asked("flow/edits", removal()).await;
    request["edits"][0]["nodes"] = json!(["put"]);
    let refusal = host.answer("flow/edits", &(request, question), json!({"action": "drop-all"})).await.unwrap_err();
    assert_eq!((&refusal["code"], host.queued("tagged").await), (&json!("needs-consent"), 3));
}

#[tokio::test]
async fn undo_redo_a_deployment_and_an_outside_edit_take_the_same_answer() {
    let without = CHAIN.replace("tagged =", "other =");
    for route in ["flow/undo", "flow/redo", "flow/replace", "flow/accept"] {
        let host = Host::with_flow(if route == "flow/undo" { &without } else { CHAIN }).await;
        let deploy = async |text: &str| {
            host.post("flow/replace", json!({"revision": host.get("flow").await["revision"], "text": text})).await
        };
        deploy(&without).await;
        if route == "flow/redo" {
            host.step("undo").await.unwrap();
        } else {
            deploy(CHAIN).await;
        }
        host.control("start", &["tag"]).await;
        host.make("tagged", 3).await;
        if route == "flow/accept" {
            host.write(&without);
        }
        let asked = host.asked(route, json!({"text": without})).await;
        let view = host.answer(route, &asked, move_to("other")).await.unwrap();
        assert_eq!((host.text(), host.queued("other").await), (without.clone(), 3), "{route}");
        assert_eq!((&view["file_error"], &view["strays"]), (&Value::Null, &json!([])), "{route}");
    }
}

#[tokio::test]
async fn a_selection_is_dropped_or_moved_without_later_arrivals_even_if_those_are_in_front() {
    for prioritizer in ["first-in", "newest"] {
        // Enough that part of the queue is on disk.
        let host = Host::with_flow(&CHAIN.replace("batch_size = 3", "batch_size = 9000")).await;
        host.set("connections.made.prioritizer", json!(prioritizer)).await.unwrap();
        host.set("connections.made.max_flowfiles", json!(100_000)).await.unwrap();
        let select = async || host.post("queue/select", json!({"queue": connection("made")})).await;
        host.make("made", 9000).await;
        let first = select().await;
        assert_eq!(first["queues"][0]["load"]["flowfiles"], 9000);
        host.make("made", 18_000).await;
        let second = select().await;
        host.make("made", 27_000).await;

        let drop = json!({"queue": connection("made"), "selection": first["selection"]});
        assert_eq!(host.post("queue/drop", drop.clone()).await["count"], 9000);
        assert_eq!(host.post("queue/drop", drop).await["count"], 0);
        let moving = json!({"queue": connection("made"), "selection": second["selection"], "to": "spare"});
        assert_eq!(host.post("queue/move", moving).await["count"], 9000);
        let unknown = json!({"queue": connection("made"), "selection": "none"});
        assert_eq!(host.try_post("queue/drop", unknown).await.unwrap_err()["code"], "stale");
        assert_eq!(host.queued("made").await, 9000);
    }
}

#[tokio::test]
async fn a_retry_and_a_purge_take_only_their_selection() {
    let flow = r#"leat = 1
groups.all = {}
processors.make = { type = "GenerateFlowFile", group = "all", schedule.every = "1 day", properties.custom_text = "{" }
processors.split = { type = "SplitJson", group = "all", properties.jsonpath_expression = "$", terminate = ["split", "original"] }
connections.made = { from = "make", on = ["success"], to = "split" }
"#;
    let host = Host::with_flow(flow).await;
    assert_eq!(host.get("flow").await["problems"], json!([]));
    host.control("start", &["split"]).await;
    let park = async |count: u64| {
        host.control("run-once", &["make"]).await;
        host.figures_until(|figures| figures["processors"]["split"]["parked"]["flowfiles"] == count).await;
    };
    park(1).await;
    let selection = host.post("queue/select", json!({"group": "all"})).await["selection"].take();
    park(2).await;
    host.control("stop", &["split"]).await;
    assert_eq!(host.post("queue/retry", json!({"processor": "split", "selection": selection})).await["count"], 1);
    assert_eq!(host.post("connector/purge", json!({"group": "all", "selection": selection})).await["count"], 1);
    assert_eq!(host.list(json!({"kind": "parked", "id": "split"})).await.len(), 1);
}

#[tokio::test]
async fn the_set_in_force_goes_only_by_consent_and_comes_back_with_undo() {
    let with_set = format!("{FLOW}[parameter_sets.live]\noutput = \"live\"\n");
    let host = Host::with_flow(&with_set).await;
    host.post("flow/parameter-set", json!({"name": "live"})).await;
    host.control("start", &["put"]).await;
    let edits = json!([{"op": "unset", "path": ["parameter_sets", "live"]}]);
    assert_says(&host.edit(edits.clone()).await.unwrap_err()["message"], "the parameter set `live`");
    host.write(FLOW);
    let view = host.until("flow", |view| view["file_error"]["code"] == "needs-consent").await;
    assert_eq!(view["parameter_values"]["output"], "live");
    host.write(&with_set);

    let asked = host.asked("flow/edits", json!({"edits": edits})).await;
    assert_eq!(asked.1["lost_set"], "live");
    assert_eq!(
        host.answer("flow/edits", &asked, Value::Null).await.unwrap()["view"]["parameter_values"]["output"],
        "out"
    );
    let view = host.step("undo").await.unwrap();
    assert_eq!((&view["parameter_set"], &view["parameter_values"]["output"]), (&json!("live"), &json!("live")));
}

#[tokio::test]
async fn each_restore_keeps_its_own_rejected_text() {
    let host = Host::with_flow(FLOW).await;
    let kept = [("first", "rejected"), ("second", "rejected.2"), ("third", "rejected.3")];
    for (text, _) in kept {
        host.write(text);
        host.post("flow/restore", json!(null)).await;
    }
    for (text, ending) in kept {
        assert_eq!(fs::read_to_string(host.path(&format!("test.flow.toml.{ending}"))).unwrap(), text);
    }
}
