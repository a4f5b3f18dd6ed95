//! The handle on an open flow: opening, starting, stopping and closing.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use leat_flow::{Offer, Plan, Waiting};
use leat_sdk::Registry;
use leat_store::{Keeper, Store};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Notify;

use crate::board::{Board, keep_time};
use crate::error::Result;
use crate::node::{Decision, Node};
use crate::reconcile::Renewal;
use crate::stage::{Id, Stage};
use crate::state::StateOfAdded;
use crate::stopping::tell_stopped;
use crate::watch::Watches;
use crate::{Checked, Crew, EngineError, Sorter};

/// How long a shutdown or an edit waits for work in hand.
pub const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct EngineOptions {
    /// Where relative paths start.
    pub flow_dir: PathBuf,
    pub store: leat_store::Options,
    /// Whether side-effect-free processors may work on data that is not yet synced. Results are the
    /// same either way, which tests check by turning it off.
    pub chaining: bool,
    /// A node starts without the primary role, and leaves balanced connections to a [`crate::Sorter`].
    pub in_cluster: bool,
}

impl EngineOptions {
    pub fn new(flow_dir: impl Into<PathBuf>, data_dir: impl Into<PathBuf>) -> Self {
        Self { flow_dir: flow_dir.into(), store: leat_store::Options::new(data_dir), chaining: true, in_cluster: false }
    }
}

#[derive(Clone)]
pub struct Engine {
    pub(crate) core: Arc<Core>,
}

pub(crate) struct Core {
    /// First, so that its threads have ended when the store goes.
    keeper: Mutex<Option<Keeper>>,
    pub store: Store,
    pub registry: Registry,
    pub flow_dir: PathBuf,
    pub chaining: bool,
    pub in_cluster: bool,
    /// False if it was opened only for its queues.
    pub runs_flow: bool,
    /// How many transfers from other nodes are being taken in.
    pub arriving: AtomicUsize,
    pub runtime: Handle,
    pub cores: Arc<crate::cores::Cores>,
    /// Locked before the store's locks, never after.
    pub board: Mutex<Board>,
    /// Held for the length of an edit.
    pub editing: tokio::sync::Mutex<()>,
    pub watches: Watches,
    pub timers_changed: Arc<Notify>,
    status_changed: Notify,
    progressed: Notify,
    storage_news: Notify,
}

impl Engine {
    /// Recovers the data folder. Nothing is started.
    pub async fn open(options: EngineOptions, registry: Registry, plan: Plan) -> Result<Self> {
        Self::open_as(true, options, registry, plan).await
    }

    /// For work on the queues alone. State stays as it is, since the plan may lack the parameters that the flow runs with.
    pub async fn open_queues(options: EngineOptions, registry: Registry, plan: Plan) -> Result<Self> {
        Self::open_as(false, options, registry, plan).await
    }

    async fn open_as(runs_flow: bool, options: EngineOptions, registry: Registry, plan: Plan) -> Result<Self> {
        let EngineOptions { flow_dir, store: store_options, chaining, in_cluster } = options;
        let data_dir = store_options.folder.clone();
        let store = blocking(|| Store::open(store_options)).await?;
        registry.serve_local_files(&store);
        let core = Arc::new_cyclic(|weak: &Weak<Core>| {
            let weak = weak.clone();
            Core {
                keeper: Mutex::default(),
                store,
                registry,
                flow_dir,
                chaining,
                in_cluster,
                runs_flow,
                arriving: 0.into(),
                runtime: Handle::current(),
                cores: crate::cores::Cores::new(Handle::current()),
                board: Mutex::default(),
                editing: tokio::sync::Mutex::default(),
                watches: Watches::new(&data_dir, move |id| {
                    weak.upgrade().iter().for_each(|core| core.folder_changed(id))
                }),
                timers_changed: Arc::default(),
                status_changed: Notify::new(),
                progressed: Notify::new(),
                storage_news: Notify::new(),
            }
        });
        let engine = Self { core: core.clone() };
        engine.bring_to(plan, Renewal { state_of_added: StateOfAdded::Stored, ..Renewal::default() }).await?;
        core.forget_deleted_state()?;
        if !in_cluster {
            let engine = engine.clone();
            blocking(move || Sorter::new(engine).sort(&Crew::default())).await?;
        }
        // Through a task, so that the keeper's own thread is never the one that drops the engine.
        let (weak, runtime) = (Arc::downgrade(&core), core.runtime.clone());
        let keeper = core.store.keep(move || {
            let weak = weak.clone();
            runtime.spawn(async move { weak.upgrade().iter().for_each(Core::storage_changed) });
        });
        *core.keeper.lock() = Some(keeper.map_err(|error| EngineError::Thread(error.to_string()))?);
        tokio::spawn(keep_time(Arc::downgrade(&core), core.timers_changed.clone()));
        Ok(engine)
    }

    pub fn checked(&self) -> Checked {
        self.core.board.lock().checked.clone()
    }

    /// Those that are invalid or disabled stay stopped, also once they are mended.
    pub fn start(&self, ids: &[String]) {
        let now = self.core.store.now();
        self.core.change(ids, |node| {
            if node.can_run() && !node.wanted && !node.stage.is_always_on {
                node.wanted = true;
                node.begin_afresh(now);
            }
        });
    }

    /// Returns at once. Work in hand is finished and committed.
    pub fn stop(&self, ids: &[String]) {
        self.core.change(ids, |node| {
            (node.wanted, node.once) = (false, false);
            node.ask_runs_to_stop();
        });
    }

    /// Stops, and rolls back work in hand without waiting for it.
    pub fn terminate(&self, ids: &[String]) {
        self.core.change(ids, |node| {
            (node.wanted, node.once) = (false, false);
            node.terminate_runs();
        });
    }

    /// One transaction, whatever its schedule: one FlowFile for an event processor, else one batch.
    pub fn run_once(&self, id: &str) -> Result<()> {
        let stage = self.core.stage(id)?;
        if !stage.is_valid || stage.plan.disabled {
            let why = if stage.is_valid { "is disabled. Enable" } else { "is invalid. Mend" };
            return Err(EngineError::BadRequest(format!("`{id}` {why} it first.")));
        }
        self.core.change(&[id.into()], |node| node.once = true);
        Ok(())
    }

    /// The processors that have been started and not stopped.
    pub fn wanted_running(&self) -> Vec<String> {
        let board = self.core.board.lock();
        board.nodes.iter().filter(|(_, node)| node.wanted).map(|(id, _)| id.to_string()).collect()
    }

    /// Resolves when the status may have changed since the last call. For one caller at a time.
    pub async fn changed(&self) {
        self.core.status_changed.notified().await;
    }

    /// Wakes the caller of [`Self::changed`].
    pub fn note_change(&self) {
        self.core.status_changed.notify_one();
    }

    /// Resolves at the first thing that happens after this call.
    pub fn progress(&self) -> impl Future<Output = ()> {
        self.core.progressed.notified()
    }

    /// Fails once nothing more can be committed: the disk has failed, or the data folder is gone. It blocks.
    pub fn check_storage(&self) -> Result<()> {
        Ok(self.core.store.check_folder()?)
    }

    /// Resolves when [`Self::check_storage`] would fail.
    pub async fn until_halted(&self) {
        while self.core.store.check_running().is_ok() {
            self.core.storage_news.notified().await;
        }
    }

    pub fn store_id(&self) -> u64 {
        self.core.store.id()
    }

    /// Tries the processor's real folder or connection.
    pub async fn verify(&self, id: &str) -> Result<String, String> {
        self.core.stage(id).map_err(|error| error.to_string())?.verify().await
    }

    /// A setting that would mend what the last [`Self::verify`] found.
    pub fn offer(&self, id: &str) -> Option<Offer> {
        self.core.stage(id).ok()?.instance.declared.verifier.as_ref()?.offer()
    }

    pub fn clear_bulletins(&self, id: &str) {
        self.core.change(&[id.into()], |node| node.bulletins.0.clear());
    }

    /// Waits for work in hand, and terminates what takes too long. Then syncs and unlocks the data folder.
    pub async fn shutdown(&self) {
        let core = self.core.clone();
        core.store.expect_end();
        {
            let mut board = core.board.lock();
            board.closed = true;
            board.nodes.values().for_each(Node::ask_runs_to_stop);
        }
        core.timers_changed.notify_one();
        let _ =
            tokio::time::timeout(PATIENCE, core.until(|board| board.nodes.values().all(|node| node.runs.is_empty())))
                .await;
        core.board.lock().nodes.values_mut().for_each(Node::terminate_runs);
        let told: Vec<_> = core.board.lock().nodes.values_mut().map(|node| tell_stopped(&core, node)).collect();
        join_all(told).await;
        let closed = blocking(move || {
            core.keeper.lock().take();
            if let Err(error) = core.forget_deleted_state() {
                tracing::debug!("The state of deleted processors stays until the next start: {error}");
            }
            core.store.close()
        });
        if let Err(error) = closed.await {
            tracing::error!("The last steps could not be saved, and will be done again at the next start. {error}");
        }
    }
}

impl Core {
    pub fn stage(&self, id: &str) -> Result<Arc<Stage>> {
        self.board.lock().nodes.get(id).map(|node| node.stage.clone()).ok_or_else(|| EngineError::no_processor(id))
    }

    /// Tells those who wait that something has happened.
    pub fn announce(&self) {
        self.status_changed.notify_one();
        self.progressed.notify_waiters();
    }

    pub async fn until(&self, condition: impl Fn(&Board) -> bool) {
        loop {
            let progressed = self.progressed.notified();
            if condition(&self.board.lock()) {
                return;
            }
            progressed.await;
        }
    }

    pub fn change(self: &Arc<Self>, ids: &[String], change: impl Fn(&mut Node)) {
        let mut board = self.board.lock();
        ids.iter().for_each(|id| board.nodes.get_mut(id.as_str()).into_iter().for_each(&change));
        ids.iter().for_each(|id| board.consider(self, id));
        self.announce();
    }

    /// Says whether the processor is free to take in data.
    pub fn wake(self: &Arc<Self>, id: &str) -> bool {
        let mut board = self.board.lock();
        let Some(node) = board.nodes.get_mut(id) else { return false };
        node.poked = true;
        let decision = node.decide(&self.store, self.store.now());
        let is_free = node.is_on()
            && !matches!(decision, Decision::Blocked { reason: Some(Waiting::BackPressure | Waiting::DiskSpace), .. });
        board.consider(self, id);
        is_free
    }

    fn folder_changed(self: &Arc<Self>, id: &Id) {
        let mut board = self.board.lock();
        if let Some(node) = board.nodes.get_mut(id) {
            node.poked = true;
            node.backlog.note_change();
            board.consider(self, id);
        }
    }

    fn storage_changed(self: &Arc<Self>) {
        let mut board = self.board.lock();
        let waiting = board.nodes.values().filter(|node| node.waits_for_disk);
        for id in waiting.map(|node| node.stage.id.clone()).collect::<Vec<_>>() {
            board.consider(self, &id);
        }
        self.storage_news.notify_one();
        self.announce();
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.timers_changed.notify_one();
    }
}

/// Runs blocking work off tokio's workers.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
