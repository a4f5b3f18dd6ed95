//! The time that one FlowFile takes through an idle flow, from the call of its source to that of its sink.
//! The engine runs in this process, on the real disk, since no file's time is exact enough.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anyhow::Result;
use leat_engine::{Engine, EngineOptions};
use leat_flow::{Bindings, Document};
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, FlowFile, Processor, Registry, Setup, Shape, Spec, Transaction,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::oneshot;

use crate::report::{at_most, figure, median};
use crate::work_dir::WorkDir;

const TRIPS: u64 = 300;
/// Lets the last trip's commits reach the disk.
const BETWEEN_TRIPS: Duration = Duration::from_millis(10);
/// Flows that rest through the same minute, for a median.
const RESTING_FLOWS: usize = 9;

static ARRIVAL: Mutex<Option<oneshot::Sender<Instant>>> = Mutex::new(None);

/// A sink that notes the time. Like any sink, it is called once its input is durable.
#[derive(Deserialize, JsonSchema)]
struct FinishLine {}

impl Component for FinishLine {
    fn spec() -> Spec {
        Spec::new("FinishLine", Category::Sink, Shape::Event).ends("success", "All.")
    }

    fn build(self, _: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::event(self))
    }
}

impl EventProcessor for FinishLine {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> leat_sdk::Result<()> {
        ARRIVAL.lock().take().map(|arrival| arrival.send(Instant::now()));
        tx.send(flowfile, "success")
    }
}

pub fn hops(work_dir: &WorkDir) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let short = open(work_dir, "short", 1).await?;
        let long = open(work_dir, "long", 10).await?;
        let mut one = Vec::new();
        let mut ten = Vec::new();
        for _ in 0..work_dir.scaled(TRIPS) {
            one.push(trip(&short).await?);
            ten.push(trip(&long).await?);
        }
        let one = median(one);
        let ten = median(ten);
        figure("median through one hop, and through ten", format!("{one:.2} ms, {ten:.2} ms"));
        at_most("ten against one", ten / one, "times", 2.0);

        let mut resting = Vec::new();
        for number in 0..RESTING_FLOWS {
            resting.push(open(work_dir, &format!("resting-{number}"), 10).await?);
            trip(&resting[number]).await?;
        }
        tokio::time::sleep(work_dir.seconds(60)).await;
        let mut after = Vec::new();
        for engine in &resting {
            after.push(trip(engine).await?);
        }
        let first = after[0];
        let after = median(after);
        figure("ten hops after an idle minute", format!("{after:.2} ms; the first of these flows, {first:.2} ms"));
        Ok(())
    })
}

/// In milliseconds.
async fn trip(engine: &Engine) -> Result<f64> {
    tokio::time::sleep(BETWEEN_TRIPS).await;
    let (arrival, arrived) = oneshot::channel();
    *ARRIVAL.lock() = Some(arrival);
    let started = Instant::now();
    engine.run_once("step-0")?;
    Ok((arrived.await? - started).as_secs_f64() * 1e3)
}

async fn open(work_dir: &WorkDir, name: &str, hops: usize) -> Result<Engine> {
    let mut flow = String::from("leat = 1\nname = 'Hops'\n");
    flow += "[processors.step-0]\ntype = 'GenerateFlowFile'\nproperties.file_size = '1 KB'\n";
    for step in 1..=hops + 1 {
        let settings = if step > hops { "'FinishLine'" } else { "'UpdateAttribute'\ndynamic.trail = '${trail}.'" };
        writeln!(flow, "[processors.step-{step}]\ntype = {settings}")?;
        writeln!(flow, "[connections.to-{step}]\nfrom = 'step-{}'\non = ['success']\nto = 'step-{step}'", step - 1)?;
    }
    let mut registry = Registry::default();
    leat_control::register(&mut registry);
    registry.processor::<FinishLine>();
    let plan = Document::parse(&flow)?.flow().resolve(registry.catalog(), &Bindings::default());
    let engine = Engine::open(EngineOptions::new(work_dir.path(""), work_dir.path(name)), registry, plan).await?;
    engine.start(&(1..=hops + 1).map(|step| format!("step-{step}")).collect::<Vec<_>>());
    Ok(engine)
}
