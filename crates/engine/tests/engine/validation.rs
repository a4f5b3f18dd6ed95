use leat_flow::RunState;

use crate::rig::*;

#[tokio::test]
async fn each_mistake_is_named_with_its_place() {
    for (flow, place, says) in [
        ("a Cuont", "processors.a.type", "Did you mean `Count`?"),
        ("a Count; properties.tp = 1", "processors.a.properties.tp", "no property `tp`"),
        ("a Count; properties.to = \"many\"", "processors.a.properties.to", "whole number, not `many`"),
        ("a Count; properties.to = -1", "processors.a.properties.to", "To: "),
        ("a Count; dynamic.x = \"1\"", "processors.a.dynamic.x", "no dynamic"),
        ("a Step", "processors.a.terminate", "`success` leads nowhere"),
        ("a Sink; terminate = [\"failur\"]", "processors.a.terminate", "Did you mean `failure`?"),
        ("a Sink; schedule.every = \"1 sec\"", "processors.a.schedule", "whenever a FlowFile arrives"),
        ("a Count; schedule.cron = \"61 * * * *\"", "processors.a.schedule", "not a cron pattern"),
        (
            "a Count; schedule = { cron = \"* * * * *\", time_zone = \"Mars\" }",
            "processors.a.schedule",
            "no time zone `Mars`",
        ),
        ("a Count; tasks = 2", "processors.a.tasks", "one task at a time"),
        ("a Count\n b Sink\n a>b sucess", "connections.a-b.on", "Did you mean `success`?"),
        ("a Count\n b Count\n a>b", "connections.a-b.to", "takes no input"),
    ] {
        let rig = Rig::new(flow, passing).await;
        let problems = rig.engine.checked().problems;
        assert!(
            problems.len() == 1 && problems[0].path.join(".") == place && problems[0].message.contains(says),
            "{flow}: {problems:?}"
        );
        rig.start_all();
        assert_eq!(rig.processor("a").state == RunState::Invalid, place.starts_with("processors"), "{flow}");
    }
}
