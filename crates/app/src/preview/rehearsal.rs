//! One run of a sample through a flow.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use leat_flow::{DataSize, ProcessorPlan, Relationship, Shape, Unconnected};
use leat_sdk::host::{Assembler, Conditions, Input, Intake, Run, Wiring};
use leat_sdk::{MAX_SAMPLE, Processor};
use leat_store::{Attributes, Options, QueueName, SimDisk, Store, StoredFlowFile, Work};
use tokio::runtime::Handle;

use super::{Previewer, refuse};
use crate::{ApiError, Case, Glimpse, Passage, PreviewStep, Specimen};

const MAX_TIME: Duration = Duration::from_secs(30);
/// Of all that the steps write, which is held in memory.
const MAX_WRITTEN: DataSize = DataSize(256 << 20);
const WATCH_INTERVAL: Duration = Duration::from_millis(20);
const MAX_FLOWFILES: u64 = 100_000;
const SHOWN: usize = 5;
const SHOWN_BYTES: usize = 4 << 10;

type Outcome<T = ()> = Result<T, ApiError>;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Flow,
    OneStep,
    /// A source and the steps that fetch for it, which really read.
    Peek,
}

struct Actor {
    /// `None` if it is pretended or invalid.
    processor: Option<Processor>,
    relationships: Vec<Relationship>,
    wiring: Arc<Wiring>,
    step: PreviewStep,
}

pub struct Rehearsal<'a> {
    previewer: &'a Previewer,
    assembler: Assembler<'a>,
    reach: Reach,
    disk: SimDisk,
    store: Store,
    actors: IndexMap<String, Actor>,
    deadline: Instant,
    moved: u64,
}

fn inlet(id: &str) -> QueueName {
    format!("in/{id}").into()
}

fn outlet(relationship: &str) -> QueueName {
    format!("out/{relationship}").into()
}

impl From<leat_store::StoreError> for ApiError {
    fn from(error: leat_store::StoreError) -> Self {
        Self::failed(error)
    }
}

impl<'a> Rehearsal<'a> {
    /// Its clock stands at `now`, so that no result depends on how quick the machine is.
    pub fn new(previewer: &'a Previewer, reach: Reach, now: i64) -> Outcome<Self> {
        let disk = SimDisk::new(0);
        let options = Options::on(Arc::new(disk.clone()), "/preview");
        let store = Store::open(Options { clock: Arc::new(move || now), ..options })?;
        let assembler = Assembler::new(&previewer.registry, &previewer.plan, previewer.folder());
        Ok(Self {
            previewer,
            assembler,
            reach,
            disk,
            store,
            actors: IndexMap::new(),
            deadline: Instant::now() + MAX_TIME,
            moved: 0,
        })
    }

    pub fn perform(mut self, case: &Case) -> Outcome<Vec<PreviewStep>> {
        let named = case.pretend.iter().flatten().map(|pretence| &pretence.processor).chain([&case.at]);
        if let Some(id) = named.into_iter().find(|id| !self.previewer.plan.processors.contains_key(*id)) {
            return Err(crate::session::no_such("processor", id));
        }
        if !self.cast(&case.at) {
            return Err(refuse("This cannot be looked at without taking data from it. Give a sample instead."));
        }
        let mut work = self.store.begin("preview".into());
        for specimen in &case.input {
            let (id, mut attributes) = (self.store.new_flowfile_id(), Attributes::default());
            attributes.set("filename", "sample");
            let blank = StoredFlowFile {
                id,
                entered_at: self.store.now(),
                from_provenance: false,
                attributes,
                claim: Default::default(),
            };
            let flowfile = self.shaped(blank, specimen, &work)?;
            self.hand(&case.at, flowfile, &mut work)?;
        }
        work.commit()?;
        // Each step is told in turn that no more will come, so that it closes its bins.
        let mut drained = 0;
        while drained < self.actors.len() {
            let before = self.moved;
            for index in 0..self.actors.len() {
                self.act(index, case, false)?;
            }
            if self.moved == before {
                self.act(drained, case, true)?;
                drained += 1;
            }
        }
        Ok(self.actors.into_values().map(|actor| actor.step).collect())
    }

    /// False if the step is out of reach.
    fn cast(&mut self, id: &str) -> bool {
        if self.actors.contains_key(id) || (self.reach == Reach::OneStep && !self.actors.is_empty()) {
            return self.actors.contains_key(id);
        }
        let (plan, component) = (&self.previewer.plan, &self.previewer.plan.processors[id].component);
        let built = self.assembler.processor(component);
        let (traits, is_source) = (built.traits, built.shape == Shape::Source);
        let is_run = match self.reach {
            Reach::Peek if traits.peekable || (traits.side_effect_free && traits.brings_in_data && !is_source) => true,
            Reach::Peek => return false,
            _ => traits.side_effect_free && !traits.brings_in_data && !is_source,
        };
        let problem = plan
            .problems
            .iter()
            .find(|problem| problem.concerns("processors", id))
            .map(|problem| problem.message.clone());
        let error = if is_run {
            problem.or(built.processor.as_ref().err().map(|errors| errors[0].to_string()))
        } else if is_source {
            // The sample stands in for it.
            None
        } else {
            self.previewer.fault_in_settings(id, &built)
        };
        // With no retries, a failure shows at once.
        let (settings, relationships) =
            (ProcessorPlan { component: component.clone(), ..ProcessorPlan::default() }, built.declared.relationships);
        let wiring =
            Wiring::new(id, &settings, built.category, &relationships, &plan.secrets, |name| vec![outlet(name)]).into();
        let processor = built.processor.ok().filter(|_| is_run && error.is_none());
        let step = PreviewStep { processor: id.into(), is_pretended: !is_run, error, ..PreviewStep::default() };
        self.actors.insert(id.into(), Actor { processor, relationships, wiring, step });
        true
    }

    fn act(&mut self, index: usize, case: &Case, draining: bool) -> Outcome {
        let actor = &mut self.actors[index];
        let id = actor.step.processor.clone();
        let Some(processor) = actor.processor.as_ref().filter(|_| actor.step.error.is_none()) else {
            return if actor.step.is_pretended { self.pretend(&id, case) } else { Ok(()) };
        };
        let room = if self.reach == Reach::Peek { SHOWN as u64 } else { MAX_FLOWFILES };
        let conditions = Conditions { draining, preview: true, room, ..Conditions::default() };
        if self.store.summary(&inlet(&id)).load.flowfiles == 0 && !draining {
            return Ok(());
        }
        let mut run = Run::begin(&self.store, actor.wiring.clone(), conditions);
        let terminator = run.terminator();
        let deadline = self.deadline;
        let disk = self.disk.clone();
        let alarm = tokio::spawn(async move {
            while Instant::now() <= deadline && disk.used_bytes() <= MAX_WRITTEN.0 {
                tokio::time::sleep(WATCH_INTERVAL).await;
            }
            terminator.terminate();
        });
        let report = Handle::current().block_on(run.perform(processor, &Intake::of(&[Input::all_of(inlet(&id))])));
        alarm.abort();
        if Instant::now() > deadline {
            return Err(refuse(format!(
                "The preview took more than {} seconds at `{id}`, and was stopped.",
                MAX_TIME.as_secs()
            )));
        }
        if run.terminator().is_terminated() || self.disk.used_bytes() > MAX_WRITTEN.0 {
            return Err(refuse(format!("The preview wrote more than {MAX_WRITTEN} at `{id}`, and was stopped.")));
        }
        actor.step.error = report.map_err(ApiError::failed)?.fault.map(|fault| fault.to_string());
        self.moved += run.commit()?.totals.taken.flowfiles;
        let mut work = self.store.begin("preview".into());
        for relationship in self.actors[index].relationships.clone() {
            for flowfile in take_all(&outlet(&relationship.name), &mut work)? {
                self.pass(&id, &relationship, flowfile, None, &mut work)?;
            }
        }
        work.commit()?;
        Ok(())
    }

    fn pretend(&mut self, id: &str, case: &Case) -> Outcome {
        let pretence = case.pretend.iter().flatten().find(|pretence| pretence.processor == id);
        let is_chosen = |known: &&Relationship| {
            pretence.map_or(known.unconnected != Unconnected::Parks, |given| given.relationship == known.name)
        };
        let Some(relationship) = self.actors[id].relationships.iter().find(is_chosen).cloned() else {
            return Err(refuse(format!(
                "`{id}` has no relationship `{}`.",
                pretence.map_or("success", |given| &given.relationship)
            )));
        };
        let mut work = self.store.begin("preview".into());
        for flowfile in take_all(&inlet(id), &mut work)? {
            let settings = self.previewer.settings_for(id, &flowfile.all_attributes());
            let answer = self.shaped(flowfile, pretence.map_or(&Specimen::default(), |given| &given.answer), &work)?;
            self.pass(id, &relationship, answer, Some(settings), &mut work)?;
        }
        work.commit()?;
        Ok(())
    }

    fn shaped(&self, mut flowfile: StoredFlowFile, specimen: &Specimen, work: &Work) -> Outcome<StoredFlowFile> {
        specimen
            .attributes
            .iter()
            .flatten()
            .filter(|(name, _)| *name != "uuid")
            .for_each(|(name, value)| flowfile.attributes.set(name, value));
        if let Some(bytes) = specimen.content(self.previewer.folder())? {
            let mut writer = work.writer();
            writer.write_all(&bytes).map_err(ApiError::failed)?;
            flowfile.claim = writer.finish()?;
        }
        Ok(flowfile)
    }

    fn pass(
        &mut self,
        id: &str,
        relationship: &Relationship,
        flowfile: StoredFlowFile,
        settings: Option<BTreeMap<String, String>>,
        work: &mut Work,
    ) -> Outcome {
        self.moved += 1;
        if self.moved > 2 * MAX_FLOWFILES {
            return Err(refuse(format!(
                "The sample took over 100,000 steps, at `{id}`. It is too large, or goes round a loop."
            )));
        }
        let wires = self
            .previewer
            .plan
            .connections
            .values()
            .filter(|wire| wire.from == id && wire.on.contains(&relationship.name));
        let targets: Vec<_> = wires.map(|wire| &wire.to).filter(|to| self.cast(to)).collect();
        let outputs = &mut self.actors[id].step.outputs;
        let place = outputs.iter().position(|output| output.relationship == relationship.name).unwrap_or_else(|| {
            let is_failure = relationship.unconnected == Unconnected::Parks;
            outputs.push(Passage {
                relationship: relationship.name.clone(),
                is_failure,
                is_end: targets.is_empty(),
                ..Passage::default()
            });
            outputs.len() - 1
        });
        note(&mut outputs[place], &flowfile, settings, work)?;
        for (index, target) in targets.into_iter().enumerate() {
            let id = if index == 0 { flowfile.id } else { self.store.new_flowfile_id() };
            self.hand(target, StoredFlowFile { id, ..flowfile.clone() }, work)?;
        }
        Ok(())
    }

    fn hand(&mut self, id: &str, flowfile: StoredFlowFile, work: &mut Work) -> Outcome {
        note(&mut self.actors[id].step.input, &flowfile, None, work)?;
        Ok(work.put(&inlet(id), flowfile, 0)?)
    }
}

fn take_all(queue: &QueueName, work: &mut Work) -> Outcome<Vec<StoredFlowFile>> {
    let mut entries = work.take_older(queue, i64::MAX, usize::MAX)?;
    entries.sort_by_key(|entry| entry.ticket);
    entries.iter().for_each(|entry| work.consume(queue, entry.ticket));
    Ok(entries.into_iter().map(|entry| entry.flowfile).collect())
}

fn note(
    passage: &mut Passage,
    flowfile: &StoredFlowFile,
    settings: Option<BTreeMap<String, String>>,
    work: &Work,
) -> Outcome {
    passage.count += 1;
    if passage.flowfiles.len() < SHOWN {
        let mut bytes = Vec::new();
        work.reader(&flowfile.claim).take(MAX_SAMPLE.0).read_to_end(&mut bytes).map_err(ApiError::failed)?;
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]).into();
        passage.flowfiles.push(Glimpse {
            size: flowfile.size(),
            attributes: flowfile.all_attributes(),
            settings,
            text,
            bytes: bytes.into(),
        });
    }
    Ok(())
}
