//! A processor as one revision of the flow has it: built, wired, and unchanging. An edit makes new
//! stages, and a run that is under way keeps the one that it began with.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use leat_flow::{Category, ComponentPlan, ConnectionPlan, Load, Plan, Prioritizer, ProcessorPlan, Shape};
use leat_sdk::host::{Assembler, Declared, Services, Traits, Wiring, millis, names};
use leat_sdk::{Processor, Registry, Verify};
use leat_store::{Order, QueueName};

use crate::Timetable;
use crate::backlog::within_time;
use crate::check::{Checked, build_all, wires};
use crate::ports::{Passage, Ports};

pub type Id = Arc<str>;

pub struct Link {
    pub queue: QueueName,
    /// What its source puts into: the same queue, unless the data may be for another node.
    pub entry: QueueName,
    pub plan: ConnectionPlan,
    /// Whether its two ends feed one another.
    pub in_loop: bool,
    pub passage: Passage,
}

/// What survives an edit that leaves the processor's settings and services alone.
pub struct Instance {
    /// `None` if its settings are wrong.
    pub processor: Option<Processor>,
    pub declared: Declared,
    /// Its own, then those of the services that it uses.
    made_from: Vec<Option<ComponentPlan>>,
}

pub struct Stage {
    pub id: Id,
    pub plan: ProcessorPlan,
    pub instance: Arc<Instance>,
    pub is_valid: bool,
    pub shape: Shape,
    /// Funnels and ports.
    pub is_always_on: bool,
    pub reports_backlog: bool,
    pub traits: Traits,
    pub tasks: usize,
    pub timetable: Option<Timetable>,
    pub wiring: Arc<Wiring>,
    pub inputs: Vec<Arc<Link>>,
    pub outputs: Vec<Arc<Link>>,
    /// All the connections of the loop that it is in.
    pub loop_links: Arc<[Arc<Link>]>,
    pub again: QueueName,
}

/// A whole plan, ready to run.
pub struct Revision {
    pub plan: Plan,
    pub checked: Checked,
    pub links: IndexMap<String, Arc<Link>>,
    pub stages: Vec<Stage>,
    pub services: Services,
}

impl Revision {
    pub fn build(plan: Plan, registry: &Registry, flow_dir: &Path, earlier: &Services, in_cluster: bool) -> Self {
        let mut assembler = Assembler::new(registry, &plan, flow_dir).keeping(earlier);
        let ((checked, built), services) = (build_all(&plan, &mut assembler), assembler.services());
        let loops = plan.loops();
        let loop_of: HashMap<&str, usize> =
            loops.iter().enumerate().flat_map(|(index, ids)| ids.iter().map(move |id| (id.as_str(), index))).collect();
        let mut loop_links = vec![Vec::new(); loops.len()];
        let ports = Ports::of(&plan, |id| loop_of.contains_key(id));
        let entry_of = |id: &str| -> QueueName {
            let (queue, connection) = (names::connection(id), &plan.connections[id]);
            let may_leave = connection.load_balance.is_some() || plan.processors[&connection.to].primary_only;
            if in_cluster && may_leave { format!("{}{queue}", names::UNSORTED).into() } else { queue }
        };
        let mut links = IndexMap::new();
        for (id, connection) in &plan.connections {
            let shared_loop = loop_of
                .get(connection.from.as_str())
                .filter(|index| loop_of.get(connection.to.as_str()) == Some(index));
            let link = Arc::new(Link {
                entry: entry_of(id),
                queue: names::connection(id),
                passage: ports.passage(id, entry_of),
                plan: connection.clone(),
                in_loop: shared_loop.is_some(),
            });
            shared_loop.into_iter().for_each(|index| loop_links[*index].push(link.clone()));
            links.insert(id.clone(), link);
        }
        let loop_links: Vec<Arc<[_]>> = loop_links.into_iter().map(Arc::from).collect();
        let faulty: HashSet<_> = checked
            .problems
            .iter()
            .filter_map(|problem| problem.path.get(..2))
            .filter(|path| path[0] == "processors")
            .map(|path| &path[1])
            .collect();

        let wires = wires(&plan);
        let stages = plan.processors.iter().zip(built).map(|((id, own), built)| {
            let linked = |wires: &[(&str, _)]| wires.iter().map(|(id, _)| links[*id].clone()).collect::<Vec<_>>();
            let (inputs, outputs) = (linked(&wires[id.as_str()].incoming), linked(&wires[id.as_str()].outgoing));
            let connected = |name: &str| {
                outputs
                    .iter()
                    .filter(|link| link.plan.on.iter().any(|on| on == name))
                    .map(|link| link.entry.clone())
                    .collect()
            };
            let declared = built.declared;
            let default_timetable = declared.default_interval.map(|every| Timetable::Every { millis: millis(every.0) });
            let services = declared.services.iter().map(|service| plan.services.get(service).cloned());
            let made_from = [Some(own.component.clone())].into_iter().chain(services).collect();
            Stage {
                id: id.as_str().into(),
                plan: own.clone(),
                is_valid: built.processor.is_ok() && !faulty.contains(id),
                shape: built.shape,
                is_always_on: built.category == Category::Structure,
                reports_backlog: registry
                    .catalog()
                    .types
                    .get(&own.component.type_name)
                    .is_some_and(|spec| spec.reports_backlog),
                traits: built.traits,
                tasks: own.tasks.or(declared.default_tasks).unwrap_or(1).max(1) as usize,
                timetable: own.schedule.as_ref().map_or(default_timetable, |schedule| Timetable::new(schedule).ok()),
                wiring: Wiring::new(id, own, built.category, &declared.relationships, &plan.secrets, connected)
                    .reading(&declared.reads)
                    .with_labels(&plan.labels)
                    .into(),
                instance: Instance { processor: built.processor.ok(), declared, made_from }.into(),
                loop_links: loop_of.get(id.as_str()).map(|index| loop_links[*index].clone()).unwrap_or_default(),
                again: names::again(id),
                inputs,
                outputs,
            }
        });
        let stages = stages.collect();
        Self { plan, checked, links, stages, services }
    }
}

impl Instance {
    pub fn is_like(&self, other: &Self) -> bool {
        self.made_from == other.made_from
            && self.declared.default_interval == other.declared.default_interval
            && self.processor.is_some() == other.processor.is_some()
    }
}

impl Stage {
    pub async fn verify(&self) -> Result<String, String> {
        let (verifier, mask) = (self.verifier()?, |text: String| self.wiring.mask_secrets(&text));
        within_time(async move { verifier.verify().await }).await.map(mask).map_err(mask)
    }

    pub fn verifier(&self) -> Result<Arc<dyn Verify>, String> {
        let is_built = self.instance.processor.is_some();
        let why_not = if is_built { "It has nothing to verify." } else { "Mend its settings first." };
        Ok(self.instance.declared.verifier.clone().ok_or(why_not)?)
    }

    pub fn is_primary_only(&self) -> bool {
        self.plan.primary_only || self.instance.declared.primary_only
    }

    /// Whether all nodes of a cluster would report one and the same backlog.
    pub fn shares_source(&self) -> bool {
        self.is_primary_only() || self.instance.declared.backlog.as_ref().is_some_and(|source| source.is_remote())
    }

    /// Whose prospects a commit of this processor may change.
    pub fn neighbours(&self) -> impl Iterator<Item = &str> {
        let downstream = self.outputs.iter().chain(&*self.loop_links).map(|link| link.plan.to.as_str());
        downstream.chain(self.inputs.iter().flat_map(|link| link.feeders()).map(String::as_str))
    }
}

impl Link {
    pub fn order(&self) -> Order {
        match self.plan.prioritizer {
            Prioritizer::FirstIn => Order::FirstIn,
            Prioritizer::Oldest => Order::Oldest,
            Prioritizer::Newest => Order::Newest,
            Prioritizer::Attribute => Order::Attribute(self.plan.priority_attribute.clone()),
        }
    }

    pub fn room(&self, queued: Load) -> Load {
        Load {
            flowfiles: self.plan.max_flowfiles.saturating_sub(queued.flowfiles),
            bytes: self.plan.max_bytes.0.saturating_sub(queued.bytes),
        }
    }

    /// The processors that wait for its room.
    pub fn feeders(&self) -> impl Iterator<Item = &String> {
        [&self.plan.from].into_iter().chain(&self.passage.feeders)
    }

    pub fn lifetime_millis(&self) -> Option<i64> {
        self.plan.expire_after.map(|span| millis(span.0)).filter(|millis| *millis > 0)
    }
}
