//! One seeded run: a random flow, random things that happen to it, and a check at every write.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use fastrand::Rng;
use futures_util::FutureExt;
use leat_flow::{Category, DataSize, ProcessorPlan, Relationship, StorageSettings, TimeSpan, Unconnected};
use leat_sdk::Processor;
use leat_sdk::host::{Conditions, Input, Intake, Run, Wiring, names};
use leat_store::{Lsn, Order, SimDisk, Store, StoreError};

use super::check::agrees;
use super::model::{Effect, Model};
use super::steps::{BIN, BIN_SIZE, PENALTY_MILLIS, Prediction, Step};
use crate::tiny_store;
use crate::verdict::{Verdict, require};

const MOVES: usize = 70;
/// Processor 0 is the source. Each of the others has one input queue, with its own number.
const PROCESSORS: usize = 6;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub crash_points: u64,
    /// The kinds of sync that the store asked for.
    pub syncs: BTreeSet<String>,
}

struct Node {
    step: Step,
    feeds: Vec<usize>,
    by_priority: bool,
    /// Work that has run and has not committed yet.
    open: Option<(Run, Effect)>,
}

struct World<'a> {
    rng: Rng,
    disk: SimDisk,
    clock: Arc<AtomicI64>,
    store: Option<Store>,
    settings: StorageSettings,
    nodes: Vec<Node>,
    /// The model after each commit that changed it. The last is the present.
    models: Vec<(Lsn, Model)>,
    arrivals: u64,
    /// The store has said that this commit is durable, and a source may have acted on that.
    acknowledged: Lsn,
    whole_history: bool,
    /// Whether the disk is being made to fail.
    has_faults: bool,
    ignored_sync: Option<&'a str>,
    summary: Summary,
}

/// `ignored_sync` is one of [`Summary::syncs`], to be left undone.
pub fn simulate(seed: u64, ignored_sync: Option<&str>) -> Result<Summary, String> {
    let mut world = World::new(seed, ignored_sync);
    world.restart(SimDisk::new(seed))?;
    for number in 0..MOVES {
        world
            .make_a_move()
            .and_then(|()| world.check_power_cuts())
            .map_err(|failure| format!("move {number}: {failure}"))?;
    }
    Ok(world.summary)
}

impl<'a> World<'a> {
    fn new(seed: u64, ignored_sync: Option<&'a str>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let whole_history = rng.u8(..4) > 0;
        let settings = StorageSettings {
            content_history: DataSize([0, 0, 2000][rng.usize(..3)]),
            provenance_size: DataSize(if whole_history { u64::MAX } else { 1000 }),
            min_free: DataSize(0),
            ..StorageSettings::default()
        };
        let steps = [
            Step::Receive(Vec::new()),
            Step::Split(rng.usize(2..9)),
            Step::Reverse,
            Step::Merge,
            Step::Penalize,
            Step::Deliver,
        ];
        let nodes =
            steps.map(|step| Node { step, feeds: random_targets(&mut rng), by_priority: false, open: None }).into();
        Self {
            rng,
            disk: SimDisk::new(seed),
            clock: Arc::new(AtomicI64::new(1_800_000_000_000)),
            store: None,
            settings,
            nodes,
            models: vec![(0, Model::default())],
            arrivals: 0,
            acknowledged: 0,
            whole_history,
            has_faults: false,
            ignored_sync,
            summary: Summary::default(),
        }
    }

    fn make_a_move(&mut self) -> Verdict {
        let store = self.store.clone().ok_or("the store is closed")?;
        self.clock.fetch_add(self.rng.i64(0..2000), Relaxed);
        let node = self.rng.usize(..PROCESSORS);
        let outcome = match self.rng.u8(..100) {
            0..12 => return self.work(&store, 0),
            12..58 => return self.work(&store, node),
            58..72 => store.sync(),
            72..77 => store.checkpoint(),
            77..86 => store.upkeep().map(drop),
            86..93 => self.edit(&store, node),
            93..96 => {
                self.break_or_mend_the_disk();
                Ok(())
            }
            _ => Err(StoreError::Terminated),
        };
        drop(store);
        match outcome {
            Err(StoreError::Terminated) => self.crash(),
            Err(error) => self.excuse(&error.to_string()),
            Ok(()) => Ok(()),
        }
    }

    /// Runs a processor, or ends the work that it has open. Open work lies across other moves.
    fn work(&mut self, store: &Store, index: usize) -> Verdict {
        if self.nodes[index].open.is_none() {
            self.nodes[index].open = self.run(store, index)?;
            if self.rng.u8(..4) == 0 {
                return Ok(());
            }
        }
        let Some((tx, effect)) = self.nodes[index].open.take().filter(|_| self.rng.u8(..10) > 0) else { return Ok(()) };
        match tx.commit() {
            Ok(committed) => {
                let mut model = self.model().clone();
                model.apply(effect);
                self.models.push((committed.lsn, model));
                Ok(())
            }
            Err(error) => self.excuse(&error.to_string()),
        }
    }

    fn run(&mut self, store: &Store, index: usize) -> Verdict<Option<(Run, Effect)>> {
        if index == 0 {
            self.nodes[0].step = Step::Receive((0..self.rng.usize(1..9)).map(|file| self.random_file(file)).collect());
        }
        let wanted = if index == 0 { 0 } else { self.rng.usize(1..7) };
        let now = store.now();
        let node = &self.nodes[index];
        let queue = names::connection(&index.to_string());
        let bin = names::held_prefix(&index.to_string()) + BIN;
        let input = self.model().next_in(&queue, node.by_priority, now, wanted);
        let full_bin = Some(self.model().next_in(&bin, false, now, BIN_SIZE)).filter(|bin| bin.len() == BIN_SIZE);

        let mut tx = Run::begin(store, wiring(index, &node.feeds), Conditions::default());
        let processor = Processor::batch(node.step.clone());
        let inputs = [Input::all_of(queue.clone())];
        let intake = Intake { batch_size: wanted as u64, ..Intake::of(&inputs) };
        let taken = match tx.take(&processor, &intake) {
            Ok(taken) if taken.len() == input.len() || !self.has_faults => taken,
            Ok(_) => return Ok(None),
            Err(error) => return self.excuse(&error.to_string()).map(|()| None),
        };
        let names: Vec<_> =
            taken.iter().map(|flowfile| flowfile.attribute("filename").unwrap_or_default().into_owned()).collect();
        require(names.iter().eq(input.iter().map(|item| &item.name)), || {
            format!("{queue} handed out {names:?} out of turn")
        })?;
        let report = tx.call(&processor, taken, &intake).now_or_never().ok_or("a step waited")?;
        if let Some(fault) = report.map_or_else(Some, |report| report.fault) {
            return self.excuse(&fault.to_string()).map(|()| None);
        }
        let outputs: Vec<_> =
            node.feeds.iter().map(|target| names::connection(&target.to_string()).to_string()).collect();
        let effect = Effect { counted: Some((scope(index), input.len() as u64 + 1)), ..Effect::default() };
        let prediction = Prediction { effect, outputs: &outputs, bin: &bin, now, arrivals: &mut self.arrivals };
        Ok(Some((tx, prediction.of(&node.step, input, full_bin.unwrap_or_default()))))
    }

    fn random_file(&mut self, number: usize) -> (String, u8, Vec<u8>) {
        // Inline, packed, and now and then several blocks, or so many that they pass no buffer.
        let size = match self.rng.u16(..400) {
            0 => [70_000, 270_000][number % 2],
            1..100 => self.rng.usize(1..64),
            _ => self.rng.usize(64..700),
        };
        let mut bytes = vec![0; size];
        self.rng.fill(&mut bytes);
        (format!("f{}-{number}", self.arrivals), self.rng.u8(..4), bytes)
    }

    /// What the engine does to the store when a running flow is edited.
    fn edit(&mut self, store: &Store, index: usize) -> Result<(), StoreError> {
        match self.rng.u8(..3) {
            0 => self.nodes[index].feeds = random_targets(&mut self.rng),
            1 => self.nodes[index].by_priority ^= true,
            _ => {
                self.settings.content_folders =
                    if self.rng.u8(..4) > 0 { vec!["/other/disk".into()] } else { Vec::new() }
            }
        }
        self.configure(store)
    }

    fn configure(&self, store: &Store) -> Result<(), StoreError> {
        for (index, node) in self.nodes.iter().enumerate() {
            let order = if node.by_priority { Order::Attribute("priority".into()) } else { Order::FirstIn };
            store.set_order(&names::connection(&index.to_string()), order);
        }
        store.configure(self.settings.clone())
    }

    fn break_or_mend_the_disk(&mut self) {
        self.has_faults = true;
        match self.rng.u8(..3) {
            0 => self.disk.fail_sync_after(Some(self.rng.u64(..5))),
            1 if !self.whole_history => self.disk.set_capacity(self.disk.used_bytes() + self.rng.u64(..1500)),
            _ => self.disk.set_capacity(1 << 40),
        }
    }

    fn excuse(&self, error: &str) -> Verdict {
        require(self.has_faults && (error.contains("is full") || error.contains("input/output error")), || error.into())
    }

    /// A kill, which keeps the page cache, or a power cut. The run goes on from what is left.
    fn crash(&mut self) -> Verdict {
        self.check_power_cuts()?;
        for node in self.nodes.iter_mut() {
            node.open = None;
        }
        self.store = None;
        let disk = if self.rng.bool() { self.disk.clone() } else { self.disk.power_cut() };
        self.restart(disk)
    }

    fn restart(&mut self, disk: SimDisk) -> Verdict {
        if let Some(kind) = self.ignored_sync {
            disk.ignore_sync(kind);
        }
        disk.cut_power_at_every_write();
        self.disk = disk;
        let store = self.open(&self.disk).or_else(|error| {
            self.excuse(&error)?;
            self.disk.set_capacity(1 << 40);
            self.disk.fail_sync_after(None);
            self.open(&self.disk)
        })?;
        self.check_power_cuts()?;
        self.check(&store, self.acknowledged)?;
        self.models.retain(|(lsn, _)| *lsn <= store.lsn());
        self.configure(&store).or_else(|error| self.excuse(&error.to_string()))?;
        self.store = Some(store);
        self.check_power_cuts()
    }

    /// Recovers from a power cut at each write since the last call, and from another during that recovery.
    fn check_power_cuts(&mut self) -> Verdict {
        let before = self.acknowledged;
        self.acknowledged = self.store.as_ref().map_or(before, Store::durable_lsn);
        self.summary.syncs.extend(self.disk.syncs_seen());
        let during = self.disk.take_power_cuts().into_iter().map(|disk| (disk, before));
        for (disk, acknowledged) in during.chain([(self.disk.power_cut(), self.acknowledged)]) {
            let crashes_again = self.rng.u8(..4) == 0;
            if crashes_again {
                disk.cut_power_at_every_write();
            }
            self.check(&self.open(&disk)?, acknowledged)?;
            if let Some(again) = self.rng.choice(disk.take_power_cuts()) {
                self.check(&self.open(&again)?, acknowledged)
                    .map_err(|failure| format!("after a crash in recovery, {failure}"))?;
            }
        }
        Ok(())
    }

    /// The store must be as the model was at one commit, and at none before the last acknowledged.
    fn check(&mut self, store: &Store, acknowledged: Lsn) -> Verdict {
        self.summary.crash_points += 1;
        let lsn = store.lsn();
        require(lsn >= acknowledged, || format!("commit {acknowledged} was acknowledged, and only {lsn} are left"))?;
        let (_, model) = self.models.iter().rfind(|(at, _)| *at <= lsn).ok_or("there is no model")?;
        agrees(store, model, &(0..PROCESSORS).map(scope).collect::<Vec<_>>(), self.whole_history)
    }

    fn open(&self, disk: &SimDisk) -> Verdict<Store> {
        let clock = self.clock.clone();
        Store::open(tiny_store::options(disk, move || clock.load(Relaxed))).map_err(|error| error.to_string())
    }

    fn model(&self) -> &Model {
        &self.models[self.models.len() - 1].1
    }
}

/// Any processor but the source, itself included: so there are loops and fan-outs.
fn random_targets(rng: &mut Rng) -> Vec<usize> {
    let count = rng.usize(1..3);
    rng.choose_multiple(1..PROCESSORS, count)
}

fn scope(index: usize) -> String {
    names::state(&index.to_string(), "").to_string()
}

fn wiring(index: usize, feeds: &[usize]) -> Arc<Wiring> {
    let plan = ProcessorPlan { penalty: TimeSpan::from_millis(PENALTY_MILLIS as u64), ..ProcessorPlan::default() };
    let relationships = ["out", "done"].map(|name| Relationship {
        name: name.into(),
        help: String::new(),
        unconnected: Unconnected::Ends,
    });
    let connected = |name: &str| {
        feeds.iter().filter(|_| name == "out").map(|target| names::connection(&target.to_string())).collect()
    };
    Wiring::new(&index.to_string(), &plan, Category::Transform, &relationships, &Default::default(), connected).into()
}
