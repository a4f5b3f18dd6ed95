//! One open flow: its file, its engine and its undo history, kept in step.
//!
//! Every change, whatever its origin, is first offered to the engine, which may refuse it. Only
//! then is it saved and shown.

mod change;
mod connectors;
mod consent;
mod deploying;
mod editing;
mod fingerprints;
mod outside;
mod previewing;
mod queues;
mod sharing;
mod view;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use leat_engine::Engine;
use leat_flow::{Bindings, Document, Plan, UndoHistory};
use leat_sdk::Registry;
pub use queues::QueueTask;
pub use sharing::{Peers, SharedChange, SharedFlow};
use tokio::sync::{Mutex, watch};

use crate::error::blocking;
use crate::secrets::Secrets;
use crate::{ApiError, ControlAction, ErrorCode, FlowLocation, FlowView, Keychain, Meter, now_ms};

/// Shared by all sessions, so that a request meant for one flow is stale for the next. It begins
/// with the time, so that the same holds for a page that outlives its server.
static REVISIONS: LazyLock<AtomicU64> = LazyLock::new(|| (now_ms() as u64 * 1000).into());

/// What a flow is resolved with, apart from its own text.
#[derive(Clone)]
pub struct Surroundings {
    pub location: FlowLocation,
    pub registry: Registry,
    pub keychain: Arc<dyn Keychain>,
}

/// A document with all that follows from it.
#[derive(Clone)]
pub struct Resolved {
    pub document: Arc<Document>,
    pub plan: Plan,
    bindings: Bindings,
    secrets: Secrets,
}

impl Surroundings {
    /// Reads the flow. May block, on the disk and on the keychain.
    pub fn load(&self, bindings: Bindings) -> Result<Resolved, ApiError> {
        Ok(self.resolve(self.location.read()?.into(), bindings, &Secrets::default()))
    }

    fn resolve(&self, document: Arc<Document>, mut bindings: Bindings, known: &Secrets) -> Resolved {
        let secrets = known.for_flow(document.flow(), &self.location.file, &*self.keychain);
        bindings.secrets = secrets.values();
        let plan = document.flow().resolve(self.registry.catalog(), &bindings);
        Resolved { document, plan, bindings, secrets }
    }

    /// All that is wrong with a flow, in the order of its lines. Touches no data.
    pub fn problems(&self, resolved: &Resolved) -> Vec<leat_flow::Problem> {
        let checked = leat_engine::check(&resolved.plan, &self.registry, &self.location.folder);
        resolved.located(checked.problems)
    }
}

pub struct Session {
    surroundings: Surroundings,
    engine: Engine,
    /// Held for the whole of a change.
    state: Mutex<State>,
    view: watch::Sender<Arc<FlowView>>,
    /// Stops watching when dropped.
    watcher: parking_lot::Mutex<Option<notify::RecommendedWatcher>>,
    peers: OnceLock<Arc<dyn Peers>>,
    selections: queues::Selections,
}

struct State {
    current: Resolved,
    revision: u64,
    history: UndoHistory,
    file_error: Option<ApiError>,
}

impl State {
    fn advance(&mut self, next: Resolved) {
        self.current = next;
        self.revision = REVISIONS.fetch_add(1, Ordering::Relaxed);
    }
}

impl Session {
    /// Opens the data folder and starts to watch the file. Starts no processor.
    pub async fn open(surroundings: Surroundings, current: Resolved) -> Result<Arc<Self>, ApiError> {
        let options = surroundings.location.engine_options();
        let engine = Engine::open(options, surroundings.registry.clone(), current.plan.clone()).await?;
        let state = State {
            current,
            revision: REVISIONS.fetch_add(1, Ordering::Relaxed),
            history: UndoHistory::default(),
            file_error: None,
        };
        let view = watch::Sender::new(state.view(&surroundings, &engine));
        let session = Arc::new(Self {
            surroundings,
            engine,
            state: state.into(),
            view,
            watcher: None.into(),
            peers: OnceLock::new(),
            selections: queues::Selections::default(),
        });
        session.watch_file();
        session.note_ownership().await;
        Ok(session)
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn location(&self) -> &FlowLocation {
        &self.surroundings.location
    }

    pub fn view(&self) -> Arc<FlowView> {
        self.view.borrow().clone()
    }

    /// Tells of each later view.
    pub fn views(&self) -> watch::Receiver<Arc<FlowView>> {
        self.view.subscribe()
    }

    /// In a cluster, that of all nodes together.
    pub fn status(&self) -> leat_flow::FlowStatus {
        let own = self.own_status();
        match self.peers() {
            Some(peers) => peers.whole(own),
            None => own,
        }
    }

    /// The engine's, with what is listed and not yet fetched.
    pub fn own_status(&self) -> leat_flow::FlowStatus {
        crate::live::status_with_listed(&self.engine, &self.view().flow, &self.surroundings.registry)
    }

    /// A meter that has taken its first sample.
    pub fn meter(&self) -> Meter {
        let registry = self.surroundings.registry.clone();
        Meter::new(registry, self.status(), &self.view().flow, now_ms())
    }

    /// A group stands for all that is in it, and `None` for the whole flow.
    pub async fn control(&self, action: ControlAction, nodes: Option<&[String]>) -> Result<(), ApiError> {
        let view = self.view();
        let flow = &view.flow;
        if let Some(id) = nodes.into_iter().flatten().find(|id| !flow.has_node(id)) {
            return Err(no_such("processor or group", id));
        }
        let chosen = nodes.map(|nodes| flow.with_contents(nodes));
        let is_chosen = |id: &&String| chosen.as_ref().is_none_or(|chosen| chosen.contains(*id));
        let processors: Vec<String> = flow.processors.keys().filter(is_chosen).cloned().collect();
        match action {
            ControlAction::Start => self.switch(&processors, &[]).await?,
            ControlAction::Stop => self.switch(&[], &processors).await?,
            ControlAction::Terminate => {
                // In a cluster, so that it is not started again.
                self.switch(&[], &processors).await?;
                self.engine.terminate(&processors);
            }
            ControlAction::RunOnce => {
                // Among several, those that cannot run are passed over, as they are by a start.
                let (ran, refused): (Vec<_>, Vec<_>) =
                    processors.iter().map(|id| self.engine.run_once(id)).partition(Result::is_ok);
                if let (true, Some(refusal)) = (ran.is_empty(), refused.into_iter().next()) {
                    refusal?;
                }
            }
        }
        let nodes = nodes.map_or("the whole flow".into(), |nodes| nodes.join(", "));
        self.audit(&format!("{action:?}"), &nodes).await;
        self.retry_outside_edit().await;
        Ok(())
    }

    pub(crate) async fn audit(&self, action: &str, detail: &str) {
        let (data, action, detail) = (self.location().data.clone(), action.to_owned(), detail.to_owned());
        let caller = crate::Caller::current();
        let _ = tokio::task::spawn_blocking(move || crate::audit::record(&data, caller, &action, &detail)).await;
    }

    /// Waits for a change that is under way, and for the work in hand.
    pub async fn close(&self) {
        drop(self.watcher.lock().take());
        let _no_more_changes = self.state.lock().await;
        self.note_ownership().await;
        self.engine.shutdown().await;
    }

    async fn note_ownership(&self) {
        let location = self.location().clone();
        let _ = tokio::task::spawn_blocking(move || location.note_ownership()).await;
    }

    /// Runs a blocking call of the engine.
    pub(crate) async fn with_engine<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Engine) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let engine = self.engine.clone();
        blocking(move || call(&engine)).await
    }

    /// Resolves the document that `make` gives with the bindings and secrets of `like`.
    async fn resolve_like<T: Send + 'static>(
        &self,
        like: &Resolved,
        make: impl FnOnce(&Surroundings) -> Result<(Arc<Document>, T), ApiError> + Send + 'static,
    ) -> Result<(Resolved, T), ApiError> {
        let (surroundings, bindings, secrets) =
            (self.surroundings.clone(), like.bindings.clone(), like.secrets.clone());
        blocking(move || {
            let (document, extra) = make(&surroundings)?;
            Ok((surroundings.resolve(document, bindings, &secrets), extra))
        })
        .await
    }

    fn publish(&self, state: &State) -> Arc<FlowView> {
        let view = state.view(&self.surroundings, &self.engine);
        self.view.send_if_modified(|shown| {
            *shown != view && {
                *shown = view.clone();
                true
            }
        });
        view
    }
}

pub(crate) fn no_such(what: &str, id: &str) -> ApiError {
    ApiError::new(ErrorCode::NotFound, format!("The flow has no {what} `{id}`."))
}

fn stale() -> ApiError {
    ApiError::new(ErrorCode::Stale, "The flow changed in the meantime. Look at it again, and repeat the edit.")
}
