use leat_flow::{DataSize, Document, Plan, Schedule, TimeSpan};

use crate::support::{ORDERS, orders, plan};

fn plan_of(text: &str) -> Plan {
    plan(&Document::parse(text).unwrap())
}

fn problems(text: &str) -> Vec<String> {
    plan_of(text).problems.iter().map(|p| format!("{}: {}", p.path.join("."), p.message)).collect()
}

#[test]
fn what_is_left_out_gets_its_default() {
    let plan = plan(&orders());
    assert_eq!(plan.problems, []);
    let limits = |id: &str| (plan.connections[id].max_flowfiles, plan.connections[id].max_bytes);
    assert_eq!(limits("list-route"), (10_000, DataSize(1 << 30)));
    assert_eq!(limits("route-put"), (50, DataSize(1 << 30)));
}

#[test]
fn schedules_retries_and_members_reach_the_plan() {
    let plan = plan_of(
        "leat = 1\n[processors.a]\ntype = 'SinkGroup'\nschedule = { every = '2 mins' }\nyield = '3 sec'\n\
         retry = { on = ['failure'], limit = 2 }\nmembers.m = { type = 'Put', priority = 5 }",
    );
    let processor = &plan.processors["a"];
    assert_eq!(processor.schedule, Some(Schedule::Every(TimeSpan::from_secs(120))));
    assert_eq!((processor.retry.limit, processor.yield_for), (2, TimeSpan::from_secs(3)));
    assert_eq!(processor.component.members["m"].priority, 5);
}

#[test]
fn a_schedule_is_an_interval_or_cron_but_not_both() {
    let text = "leat = 1\n[processors.a]\ntype = 'List'\nschedule = { every = '1 sec', cron = '* * * * *' }";
    assert!(problems(text)[0].starts_with("processors.a.schedule: A schedule has either"));
}

#[test]
fn a_wire_that_leads_nowhere_keeps_its_source_from_running() {
    let text = ORDERS.replace("to = \"put\"", "to = \"putt\"");
    let expected = [
        "connections.route-put.to: There is no processor `putt`. Did you mean `put`?",
        "processors.route: Its connection `route-put` leads nowhere.",
    ];
    assert_eq!(problems(&text), expected);
    assert!(!plan_of(&text).connections.contains_key("route-put"));
}

#[test]
fn a_wire_crosses_the_edge_of_a_group_only_through_a_port() {
    let text = ORDERS.replace("type = \"Put\"", "type = \"Put\"\ngroup = \"g\"\n[groups.g]");
    assert!(problems(&text)[0].starts_with("connections.route-put: `route` and `put` are on different"));
    assert_eq!(problems(&text.replace("\"Put\"", "\"InputPort\"")), [""; 0]);
    assert_eq!(problems(&text.replace("\"Put\"", "\"OutputPort\"")).len(), 1);
}

#[test]
fn loops_are_cycles_and_self_loops() {
    let wire = |from: &str, to: &str| format!("[connections.x{from}]\nfrom = '{from}'\non = ['a']\nto = '{to}'\n");
    assert!(plan(&orders()).loops().is_empty());
    let text = format!("{ORDERS}{}{}", wire("put", "route"), wire("list", "list"));
    assert_eq!(plan_of(&text).loops(), [vec!["list"], vec!["route", "put"]]);
}
