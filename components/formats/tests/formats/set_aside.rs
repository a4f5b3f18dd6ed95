//! Shows what a reader sets aside, through a processor that only reads.

use std::sync::Arc;

use leat_record::{Needs, RecordReader, Table};
use leat_sdk::testing::TestRunner;
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, FlowFile, Processor, Registry, Result, ServiceRef, Setup, Shape,
    Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::service;

/// Lists what was set aside.
#[derive(Deserialize, JsonSchema)]
struct ListSetAside {
    /// The reader to ask.
    record_reader: ServiceRef<dyn RecordReader>,
}

impl Component for ListSetAside {
    fn spec() -> Spec {
        Spec::new("ListSetAside", Category::Transform, Shape::Event).relationship("success", "The content as it was.")
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::event(Lister(setup.service(&self.record_reader)?)))
    }
}

struct Lister(Arc<dyn RecordReader>);

impl EventProcessor for Lister {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let read = tx.opener(&flowfile);
        let table = Table::for_writer(move || Ok(self.0.open(Box::new(read()), &())?.strict()), Needs::Names);
        leat_record::attempt(&[&table], || leat_record::for_each_batch(table.pass()?, |_| Ok(()), Ok))?;
        let parts =
            table.set_aside().into_iter().map(|part| format!("{}: {}: {}", part.position, part.what, part.text));
        flowfile.set("list", parts.collect::<Vec<_>>().join("\n"));
        tx.send(flowfile, "success")
    }
}

pub fn set_aside(reader: &str, input: impl AsRef<[u8]>) -> Vec<String> {
    let mut registry = Registry::default();
    leat_formats::register(&mut registry);
    registry.processor::<ListSetAside>();
    let settings = format!("properties.record_reader = 'reader'\n{}", service("reader", reader));
    let mut runner = TestRunner::new(&registry, "ListSetAside", &settings).unwrap();
    runner.enqueue(&[], input).run().unwrap();
    runner.take("success")[0].attribute("list").unwrap().lines().map(String::from).collect()
}
