use leat_sdk::{
    Category, Component, ConfigError, Content, DataSize, Error, EventProcessor, Example, FlowFile, Level, Processor,
    PropertyKind, Result, Setup, Shape, Spec, TimeSpan, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::interpreter::{Output, Script};

/// Runs JavaScript for each FlowFile.
///
/// The script reads and sets `flowFile.attributes`, and `flowFile.text`, `.json` or `.bytes`.
/// `flowFile.relationship` says where it goes, and `null` drops it. `emit({ text, attributes, relationship })`
/// makes a child. `console.log` gives a bulletin.
///
/// It cannot reach files or the network, and keeps nothing from one FlowFile to the next. If it throws or
/// passes a limit, the FlowFile goes to `failure` as it came. `.json` rounds integers past 15 digits, as
/// JavaScript does. This is not NiFi's session interface; for Python, use ExecuteStreamCommand.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteScript {
    /// The script.
    #[schemars(extend("format" = "javascript"))]
    script_body: String,
    /// Names that the script can send to, besides `success` and `failure`.
    relationships: Option<Vec<String>>,
    /// How long it may run for one FlowFile.
    #[schemars(extend("default" = "10 sec", "advanced" = true))]
    time_limit: TimeSpan,
    /// How much memory it may use.
    #[schemars(extend("default" = "128 MB", "advanced" = true))]
    memory_limit: DataSize,
}

impl Component for ExecuteScript {
    fn spec() -> Spec {
        let settings = r#"properties.script_body = '''
            const order = flowFile.json;
            flowFile.attributes.customer = order.customer;
            flowFile.json = { total: order.prices.reduce((sum, price) => sum + price, 0) };
            '''"#;
        Spec::new("ExecuteScript", Category::Transform, Shape::Event)
            .side_effect_free()
            .dynamic("Property", "The script has it as `properties.NAME`.", PropertyKind::Text, false)
            .relationship("success", "FlowFiles that the script sends nowhere else.")
            .parks("failure", "FlowFiles for which the script failed, or that it sent here.")
            .example(
                Example::new("Add up an order", settings).input(&[], r#"{"customer":"acme","prices":[2,3]}"#).output(
                    "success",
                    &[("customer", "acme")],
                    r#"{"total":5}"#,
                ),
            )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        for name in self.relationships.iter().flatten() {
            let added = setup.add_relationship(name, "FlowFiles that the script sends here.");
            added.map_err(|error| ConfigError::property("relationships", error))?;
        }
        if self.memory_limit.0 < 1 << 20 {
            return Err(ConfigError::property("memory_limit", "The interpreter needs at least 1 MB."));
        }
        let properties = setup.dynamic()?.into_iter().collect();
        let script = Script {
            body: self.script_body,
            properties,
            time_limit: self.time_limit.0,
            memory_limit: self.memory_limit,
        };
        script.check().map_err(|message| ConfigError::property("script_body", message))?;
        Ok(Processor::event(script))
    }
}

impl EventProcessor for Script {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let before = flowfile.attributes();
        let outcome = self.run(before.clone(), tx.read(&flowfile)).map_err(Error::Data)?;
        outcome.logs.iter().for_each(|message| tx.log(Level::Info, message));
        for child in outcome.children {
            let made = tx.fork(&flowfile, Content::Empty);
            send(made, child, tx)?;
        }
        let is_kept = |name: &String| outcome.own.attributes.iter().any(|pair| pair.first() == Some(name));
        before.keys().filter(|name| !is_kept(name)).for_each(|name| flowfile.remove(name));
        send(flowfile, outcome.own, tx)
    }
}

fn send(mut flowfile: FlowFile, output: Output, tx: &mut Transaction) -> Result<()> {
    for pair in &output.attributes {
        if let [name, value] = &pair[..]
            && flowfile.attribute(name).as_deref() != Some(value)
        {
            flowfile.set(name, value);
        }
    }
    if let Some(content) = output.content {
        flowfile.set_content(tx.write_all(&content)?);
    }
    match output.relationship {
        Some(relationship) => tx.send(flowfile, &relationship),
        None => tx.drop_flowfile(flowfile, "dropped by the script"),
    }
}
