//! Runs a processor on a copy of one FlowFile, in a store in memory, to show what it would do.

use std::error::Error;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use leat_model::{DataSize, FlowFileView, Load, Plan, ProcessorPlan};
use leat_sdk::host::{Assembler, Conditions, Wiring};
use leat_sdk::{FAILURE_REASON, Processor, Registry, Transaction};
use leat_store::{Attributes, Options, QueueName, SimDisk, Store, StoredFlowFile};
use tokio::runtime::Handle;

use crate::TrialOutput;

const MAX_INPUT: DataSize = DataSize(4 << 20);
const MAX_TIME: Duration = Duration::from_secs(3);
const SHOWN_A_RELATIONSHIP: usize = 5;
const SHOWN_BYTES: u64 = 4 << 10;

type Tried<T> = Result<T, Box<dyn Error>>;

pub(crate) struct Bench {
    processor: Processor,
    relationships: Vec<String>,
    wiring: Arc<Wiring>,
}

fn outlet(relationship: &str) -> QueueName {
    format!("out/{relationship}").into()
}

impl Bench {
    pub fn new(registry: &Registry, plan: &Plan, id: &str, flow_folder: &Path) -> Tried<Self> {
        if let Some(problem) = plan.problems.iter().find(|problem| problem.concerns("processors", id)) {
            return Err(problem.message.clone().into());
        }
        let component = &plan.processors[id].component;
        let built = Assembler::new(registry, plan, flow_folder).processor(component);
        let processor = built.processor.map_err(|errors| errors[0].to_string())?;
        if !built.traits.side_effect_free {
            return Err(
                format!("{} acts outside the flow, so it is not tried as you type.", component.type_name).into()
            );
        }
        // With no retries, a failure shows at once.
        let settings = ProcessorPlan { component: component.clone(), ..ProcessorPlan::default() };
        let relationships = built.declared.relationships;
        let wiring = Wiring::new(id, &settings, built.category, &relationships, &[], |name| vec![outlet(name)]);
        let relationships = relationships.into_iter().map(|relationship| relationship.name).collect();
        Ok(Self { processor, relationships, wiring: wiring.into() })
    }

    /// Blocks, on a thread of the runtime's blocking pool.
    pub fn run(&self, flowfile: &FlowFileView, content: impl Read) -> Tried<Vec<TrialOutput>> {
        if flowfile.size > MAX_INPUT.0 {
            return Err(format!("The first queued FlowFile is over {MAX_INPUT}, too large to try as you type.").into());
        }
        let store = Store::open(Options::on(Arc::new(SimDisk::new(0)), "/trial"))?;
        let input = QueueName::from("in");
        enqueue(&store, &input, flowfile, content)?;

        let conditions = Conditions { draining: true, ..Conditions::default() };
        let mut tx = Transaction::begin(&store, self.wiring.clone(), conditions);
        let batch = tx.take_input(&input, Load { flowfiles: 1, bytes: u64::MAX })?;
        let terminator = tx.terminator();
        let alarm = tokio::spawn(async move {
            tokio::time::sleep(MAX_TIME).await;
            terminator.terminate();
        });
        let report = Handle::current().block_on(tx.run(&self.processor, batch));
        alarm.abort();
        if tx.is_terminated() {
            return Err(format!("It took more than {} seconds, and was stopped.", MAX_TIME.as_secs()).into());
        }
        if let Some(fault) = report.fault {
            return Err(fault.into());
        }
        tx.commit()?;
        self.outputs(&store)
    }

    fn outputs(&self, store: &Store) -> Tried<Vec<TrialOutput>> {
        let mut work = store.begin("trial".into());
        let mut outputs = Vec::new();
        for relationship in &self.relationships {
            for entry in work.take_older(&outlet(relationship), i64::MAX, SHOWN_A_RELATIONSHIP)? {
                let mut start = Vec::new();
                work.reader(&entry.flowfile.claim).take(SHOWN_BYTES).read_to_end(&mut start)?;
                let attributes = entry.flowfile.all_attributes();
                outputs.push(TrialOutput {
                    relationship: relationship.clone(),
                    size: entry.flowfile.size(),
                    text: String::from_utf8_lossy(&start).into(),
                    reason: attributes.get(FAILURE_REASON).cloned(),
                    attributes,
                });
            }
        }
        Ok(outputs)
    }
}

fn enqueue(store: &Store, queue: &QueueName, original: &FlowFileView, mut content: impl Read) -> Tried<()> {
    let mut work = store.begin("trial".into());
    let mut writer = work.writer();
    io::copy(&mut content, &mut writer)?;
    let mut attributes = Attributes::default();
    // The copy has a `uuid` of its own, and a reason is shown only if this trial gave one.
    for (name, value) in
        original.attributes.iter().filter(|(name, _)| !["uuid", FAILURE_REASON].contains(&name.as_str()))
    {
        attributes.set(name, value);
    }
    let (id, claim) = (store.new_flowfile_id(), writer.finish()?);
    work.put(
        queue,
        StoredFlowFile { id, entered_at: original.entered_at, from_provenance: false, attributes, claim },
        0,
    )?;
    work.commit()?;
    Ok(())
}
