//! Processors for tests. They find their test's [`World`] by the flow's folder.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use leat_sdk::*;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

/// Given a processor's id and a FlowFile's number, says which relationship it goes to.
pub type Behaviour = dyn Fn(&str, u64, &mut FlowFile, &mut Transaction) -> Result<&'static str> + Send + Sync;

pub struct World {
    pub behaviour: Box<Behaviour>,
    /// By sink: the numbers that it has dealt with, whether or not it went on to commit.
    pub delivered: Mutex<BTreeMap<String, Vec<u64>>>,
    pub acknowledged: AtomicU64,
    /// By source.
    pub calls: Mutex<BTreeMap<String, u64>>,
}

pub static WORLDS: Mutex<BTreeMap<PathBuf, Arc<World>>> = Mutex::new(BTreeMap::new());

fn world(setup: &Setup) -> Arc<World> {
    WORLDS.lock()[setup.flow_dir()].clone()
}

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry
        .processor::<Count>()
        .processor::<Step<true>>()
        .processor::<Step<false>>()
        .processor::<BatchSink>()
        .processor::<Bin>()
        .processor::<Audit>();
    registry
}

/// Makes FlowFiles named 0, 1, 2… up to a limit, and remembers how far it has come.
#[derive(Deserialize, JsonSchema)]
struct Count {
    #[schemars(extend("default" = 0))]
    to: u64,
    #[schemars(extend("default" = 100))]
    size: usize,
    watches: Option<String>,
    listens_to: Option<String>,
    table: Option<String>,
    #[serde(default)]
    is_remote: bool,
}

struct Counter(Count, Arc<World>);

impl Component for Count {
    fn spec() -> Spec {
        Spec::new("Count", Category::Source, Shape::Source).ends("success", "").reports_backlog()
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        if let Some(folder) = &self.watches {
            setup.watch_directory(setup.path(folder), false);
        }
        if let Some(signal) = &self.listens_to {
            setup.on_signal(signal);
        }
        setup.reads(self.table.iter().map(|table| ("table", table)));
        setup.report_backlog(Arc::new(Left(
            self.to,
            self.watches.as_ref().map(|folder| setup.path(folder)),
            self.is_remote,
        )));
        Ok(Processor::source(Counter(self, world(setup))))
    }
}

#[async_trait]
impl Source for Counter {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let Self(config, world) = self;
        *world.calls.lock().entry(tx.processor_id().into()).or_default() += 1;
        let from: u64 = tx.state("next").map_or(0, |next| next.parse().unwrap());
        let to = config.to.min(from + tx.room().min(50));
        if from >= to {
            tx.note_caught_up();
            return Ok(Next::Idle);
        }
        for number in from..to {
            let mut flowfile = tx.receive("test:");
            flowfile.set("filename", number.to_string());
            flowfile.set_content(tx.write_all(&vec![number as u8; config.size])?);
            tx.send(flowfile, "success")?;
            if config.is_remote {
                tx.note_listed(config.size as u64);
            }
        }
        tx.set_state("next", Some(&to.to_string()));
        let world = world.clone();
        tx.after_sync(async move {
            world.acknowledged.store(to, SeqCst);
            Ok(())
        });
        Ok(Next::Now)
    }
}

/// What is left to count, plus the files in the watched folder; and whether it is remote.
struct Left(u64, Option<PathBuf>, bool);

#[async_trait]
impl ReportsBacklog for Left {
    async fn backlog(&self, Kept { state, .. }: Kept) -> Result<Option<Backlog>, String> {
        let files = self.1.as_ref().map(std::fs::read_dir).transpose().map_err(|error| error.to_string())?;
        let left = self.0 - state.get("next").map_or(0, |next| next.parse().unwrap());
        Ok(Some(Backlog { flowfiles: Some(left + files.map_or(0, Iterator::count) as u64), ..Backlog::default() }))
    }

    fn is_remote(&self) -> bool {
        self.2
    }
}

/// Does what the test says. As `Sink` it has side effects.
#[derive(Deserialize, JsonSchema)]
struct Step<const PURE: bool> {
    note: Option<String>,
}

struct Stepper {
    is_sink: bool,
    note: Option<String>,
    world: Arc<World>,
}

impl<const PURE: bool> Component for Step<PURE> {
    fn spec() -> Spec {
        match PURE {
            true => Spec::new("Step", Category::Transform, Shape::Event)
                .side_effect_free()
                .relationship("success", "")
                .ends("other", ""),
            false => Spec::new("Sink", Category::Sink, Shape::Event).ends("success", ""),
        }
        .parks("failure", "")
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::event(Stepper { is_sink: !PURE, note: self.note, world: world(setup) }))
    }
}

impl EventProcessor for Stepper {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let id = tx.processor_id().to_owned();
        let number = flowfile.attribute("filename").unwrap().parse().unwrap();
        if let Some(note) = &self.note {
            flowfile.set("note", note);
        }
        let relationship = (self.world.behaviour)(&id, number, &mut flowfile, tx)?;
        if self.is_sink && relationship == "success" {
            tx.read_all(&flowfile, DataSize(1 << 20))?;
            self.world.delivered.lock().entry(id).or_default().push(number);
            flowfile.sent_to("test:");
        }
        if relationship == "nowhere" { Ok(()) } else { tx.send(flowfile, relationship) }
    }
}

/// A `Sink` that is handed whole batches.
#[derive(Deserialize, JsonSchema)]
struct BatchSink {}

struct Batcher(Stepper);

impl Component for BatchSink {
    fn spec() -> Spec {
        Spec::new("BatchSink", Category::Sink, Shape::Batch).ends("success", "").parks("failure", "")
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::batch(Batcher(Stepper { is_sink: true, note: None, world: world(setup) })))
    }
}

#[async_trait]
impl BatchProcessor for Batcher {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        batch.into_iter().try_for_each(|flowfile| self.0.process(flowfile, tx)).map(|()| Next::Idle)
    }
}

/// Holds everything until it is told that no more will come, and then sends one FlowFile named for the sum.
#[derive(Deserialize, JsonSchema)]
struct Bin {}

impl Component for Bin {
    fn spec() -> Spec {
        Spec::new("Bin", Category::Transform, Shape::Batch).side_effect_free().serial().relationship("success", "")
    }

    fn build(self, _: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::batch(self))
    }
}

#[async_trait]
impl BatchProcessor for Bin {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        batch.into_iter().try_for_each(|flowfile| tx.hold("all", flowfile))?;
        let parts = tx.take_held("all", if tx.is_draining() { u64::MAX } else { 0 })?;
        if !parts.is_empty() {
            let mut joined = tx.join(&parts, Content::Empty);
            joined.set(
                "filename",
                parts
                    .iter()
                    .map(|part| part.attribute("filename").unwrap().parse::<u64>().unwrap())
                    .sum::<u64>()
                    .to_string(),
            );
            tx.send(joined, "success")?;
        }
        parts.into_iter().try_for_each(|part| tx.drop_flowfile(part, "joined")).map(|()| Next::Idle)
    }
}

/// Makes a FlowFile of each SEND event, with the same name.
#[derive(Deserialize, JsonSchema)]
struct Audit {}

impl Component for Audit {
    fn spec() -> Spec {
        Spec::new("Audit", Category::Source, Shape::Source).relationship("success", "")
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        setup.on_provenance();
        Ok(Processor::source(self))
    }
}

#[async_trait]
impl Source for Audit {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        let (events, more) = tx.read_provenance(&ProvenanceQuery::parse("type:SEND").unwrap(), true, 7)?;
        for event in events {
            let mut flowfile = tx.create();
            flowfile.set("filename", &event.attributes["filename"]);
            tx.send(flowfile, "success")?;
        }
        Ok(if more { Next::Now } else { Next::Idle })
    }
}
