//! Work that would never end, in the real program. Processes and threads are watched through `/proc`.

use std::fs;
use std::path::Path;
use std::process::Command;

use leat_test_support::Served;
use serde_json::json;

use crate::serving::serve;
use crate::support::{Folder, eventually};

const ENDLESS_FILTER: &str = "type = 'JqTransformJSON'
    properties = { filter = 'until(false; .)', time_limit = '1 hour' }
    terminate = ['success']";

fn flow_with(step: &str) -> String {
    format!(
        "leat = 1
        services = {{ csv.type = 'CSVReader', to_csv.type = 'CSVRecordSetWriter' }}
        connections.wire = {{ from = 'get', on = ['success'], to = 'step' }}
        [processors.get]
        type = 'GetFile'
        properties.input_directory = 'in'
        [processors.step]
        {step}"
    )
}

/// The state and the parent of a process or a thread.
fn status(folder: &Path) -> Option<(String, u32)> {
    let line = fs::read_to_string(folder.join("stat")).ok()?;
    let mut fields = line.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.into(), fields.next()?.parse().ok()?))
}

fn children(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let own = processes.filter(|process| status(&process.path()).is_some_and(|(_, of)| of == parent));
    own.filter_map(|process| process.file_name().to_str()?.parse().ok()).collect()
}

/// A thread that spins is never seen asleep.
fn is_computing(process: u32) -> bool {
    let mut threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.any(|thread| status(&thread.path()).is_some_and(|(state, _)| state == "R"))
}

/// In hundredths of a second, with that of its workers.
fn processor_time(server: &Served) -> u64 {
    let time = |process: u32| {
        let line = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        line.rsplit_once(") ")?.1.split(' ').nth(11)?.parse::<u64>().ok()
    };
    family(server).into_iter().filter_map(time).sum()
}

fn family(server: &Served) -> Vec<u32> {
    let mut family = children(server.process.id());
    family.push(server.process.id());
    family
}

/// Returns when the step has been at work for a while.
fn start_runaway(folder: &Folder, input: &str) -> Served {
    folder.add_input("input", input.as_bytes());
    let server = serve(folder, "data", &[]);
    server.post("control", json!({"action": "start"}));
    server.until("figures", |figures| figures["processors"]["step"]["active_tasks"] == 1);
    let before = processor_time(&server);
    assert!(eventually(|| processor_time(&server) > before + 50));
    server
}

#[test]
fn terminate_ends_the_work_and_keeps_the_flowfile() {
    let xpath = "type = 'EvaluateXPath'
        properties.time_limit = '1 hour'
        dynamic.n = 'count(//a[count(//a[count(//a[count(//a) > 0]) > 0]) > 0])'
        terminate = ['matched', 'unmatched']";
    let script = "type = 'ExecuteScript'
        properties = { script_body = 'for (;;) {}', time_limit = '1 hour' }
        terminate = ['success']";
    let query = "type = 'QueryRecord'
        properties = { record_reader = 'csv', record_writer = 'to_csv' }
        dynamic.out = 'SELECT COUNT(*) FROM FLOWFILE a, FLOWFILE b, FLOWFILE c, FLOWFILE d'
        terminate = ['out']";
    for (step, input) in [
        (ENDLESS_FILTER, "0".into()),
        (xpath, format!("<r>{}</r>", "<a/>".repeat(1000))),
        (script, "0".into()),
        (query, format!("n\n{}", "1\n".repeat(2000))),
    ] {
        let folder = Folder::with_flow(&flow_with(step));
        let server = start_runaway(&folder, &input);
        server.post("control", json!({"action": "terminate"}));
        assert!(eventually(|| !family(&server).into_iter().any(is_computing)), "{step}");
        server.until("figures", |figures| figures["connections"]["wire"]["queued"]["flowfiles"] == 1);
    }
}

#[test]
fn busy_and_idle_workers_end_with_a_parent_that_is_killed() {
    let idle = "[processors.idle]
        type = 'ExecuteScript'
        properties.script_body = '1'
        terminate = ['success']
        [connections.unused]
        from = 'step'
        on = ['failure']
        to = 'idle'";
    let folder = Folder::with_flow(&flow_with(&format!("{ENDLESS_FILTER}\n{idle}")));
    let server = start_runaway(&folder, "0");
    let workers = children(server.process.id());
    assert!(workers.len() >= 2);
    // The parent alone: `Server::kill` would take its children too.
    let killed = Command::new("sh").args(["-c", &format!("kill -KILL {}", server.process.id())]).status();
    assert!(killed.unwrap().success());
    let has_ended = |worker: &u32| status(Path::new(&format!("/proc/{worker}"))).is_none_or(|(state, _)| state == "Z");
    assert!(eventually(|| workers.iter().all(has_ended)));
}

#[test]
fn a_stack_overflow_parks_one_flowfile() {
    let step = "type = 'JqTransformJSON'
        properties = { filter = 'if . then def f: 1 + f; f else . end', time_limit = '1 hour' }
        terminate = ['success']";
    let folder = Folder::with_flow(&flow_with(step));
    folder.add_input("a", b"true");
    folder.add_input("b", b"false");
    folder.leat("run FLOW --until-idle").expect(1, "recurses too deeply").expect(1, "1 parked");
}

#[test]
fn a_clean_stop_keeps_the_last_output_of_a_program_that_runs_on() {
    let flow = r#"leat = 1
        connections.wire = { from = "follow", on = ["success"], to = "put" }
        processors.put = { type = "PutFile", properties.directory = "out" }
        [processors.follow]
        type = "ExecuteProcess"
        properties.command = "sh"
        properties.command_arguments = '-c "printf unfinished; touch printed; sleep 600"'
        properties.batch_duration = "1 hour""#;
    let folder = Folder::with_flow(flow);
    let running = folder.start("run FLOW");
    running.until(|| folder.path("printed").exists());
    running.signal("TERM").expect(0, "");
    let again = folder.start("run FLOW");
    again.until(|| folder.files("out").into_values().any(|content| content == b"unfinished"));
    again.signal("TERM").expect(0, "");
}

#[test]
fn a_query_that_takes_too_much_memory_parks_its_flowfile() {
    let columns: Vec<_> = (0..40).map(|more| format!("repeat('x', 50000000 + n + {more})")).collect();
    let step = format!(
        "type = 'QueryRecord'
        properties = {{ record_reader = 'csv', record_writer = 'to_csv' }}
        dynamic.out = \"SELECT {} FROM FLOWFILE\"
        terminate = ['out']",
        columns.join(", ")
    );
    let folder = Folder::with_flow(&flow_with(&step));
    folder.add_input("a", b"n\n1\n");
    folder.leat("run FLOW --until-idle").expect(1, "10000 times at most").expect(1, "1 parked");
}
