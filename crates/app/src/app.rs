//! What a host holds: at most one open flow, and what is remembered for its user.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use leat_flow::{Bindings, Document, FLOW_SUFFIX};
use leat_sdk::Registry;
use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::error::blocking;
use crate::knock::{self, ComeForward};
use crate::live::{Feed, now_ms};
use crate::location::stem;
use crate::profile::FlowMemory;
use crate::{
    ApiError, ErrorCode, FlowLocation, FlowView, Imported, Keychain, LiveEvent, NewFlowRequest, Profile, Remote,
    Session, Subscription, Surroundings, SystemKeychain,
};

/// How many events a subscriber may fall behind before it is sent everything afresh.
const EVENTS_KEPT: usize = 16;

#[derive(Clone)]
pub struct App(Arc<Shared>);

struct Shared {
    registry: Registry,
    profile: Profile,
    keychain: Arc<dyn Keychain>,
    open: Mutex<Option<Arc<OpenFlow>>>,
    /// Held while a flow opens or closes.
    switching: tokio::sync::Mutex<()>,
    events: broadcast::Sender<LiveEvent>,
    /// The server that a window is connected to, and whether it shows that one's flow.
    server: Mutex<Option<(Remote, bool)>>,
    /// Set for a window.
    come_forward: OnceLock<ComeForward>,
}

pub(crate) struct OpenFlow {
    pub session: Arc<Session>,
    pub feed: Feed,
    /// What the profile last heard to be running.
    remembered: tokio::sync::Mutex<Vec<String>>,
    _knocks: Option<notify::RecommendedWatcher>,
}

impl App {
    pub fn new(registry: Registry) -> Self {
        Self::with(registry, Profile::of_user(), Arc::new(SystemKeychain))
    }

    pub fn with(registry: Registry, profile: Profile, keychain: Arc<dyn Keychain>) -> Self {
        Self(Arc::new(Shared {
            registry,
            profile,
            keychain,
            open: None.into(),
            switching: ().into(),
            events: broadcast::Sender::new(EVENTS_KEPT),
            server: None.into(),
            come_forward: OnceLock::new(),
        }))
    }

    /// What to do when another window is asked to open the flow that this one has.
    pub fn when_knocked(&self, come_forward: impl Fn() + Send + Sync + 'static) {
        let _ = self.0.come_forward.set(Arc::new(come_forward));
    }

    /// For a window.
    pub fn router(&self) -> axum::Router {
        crate::routes::for_window(self.clone())
    }

    /// For a server. Each request must have a [`crate::Caller`] among its extensions.
    pub fn served_router(&self) -> axum::Router {
        crate::routes::for_server(self.clone())
    }

    /// For a host that has started or stopped processors through the session.
    pub async fn remember_what_runs(&self) {
        if let Some(open) = self.current() {
            self.remember_running(&open).await;
        }
    }

    /// Hands on, as JSON, the events of the flow that the window shows, for as long as `deliver` takes them.
    pub async fn follow(&self, mut deliver: impl FnMut(String) -> bool) {
        if let Some(server) = self.watched_server() {
            return server.follow(deliver).await;
        }
        let mut events = self.subscribe();
        while deliver(events.next().await.to_json()) {}
    }

    pub(crate) fn connect(&self, server: Remote) {
        *self.0.server.lock() = Some((server, false));
    }

    pub(crate) fn server(&self) -> Result<Remote, ApiError> {
        let server = self.0.server.lock().as_ref().map(|(server, _)| server.clone());
        server.ok_or_else(|| ApiError::new(ErrorCode::BadRequest, "Connect to a server first."))
    }

    pub(crate) fn watch_server(&self, watch: bool) -> Result<(), ApiError> {
        self.server().map(|server| *self.0.server.lock() = Some((server, watch)))
    }

    pub(crate) fn watched_server(&self) -> Option<Remote> {
        self.0.server.lock().clone().filter(|(_, is_watched)| *is_watched).map(|(server, _)| server)
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription::new(self.clone(), self.0.events.subscribe())
    }

    /// Resumes what this user left running. If the flow cannot be opened, the open one stays.
    pub async fn open(&self, path: &Path) -> Result<Arc<FlowView>, ApiError> {
        let location = FlowLocation::find(path)?;
        let (found, profile) = (location.clone(), self.profile());
        blocking(move || found.find_own_data(&profile)).await?;
        Ok(self.open_at(location, Bindings::default()).await?.view())
    }

    /// The same, with a data folder and parameters of the caller's choice.
    pub async fn open_at(&self, location: FlowLocation, bindings: Bindings) -> Result<Arc<Session>, ApiError> {
        let _switching = self.0.switching.lock().await;
        if let Some(open) = self.current().filter(|open| open.session.location().file == location.file) {
            return Ok(open.session.clone());
        }
        let surroundings =
            Surroundings { location, registry: self.0.registry.clone(), keychain: self.0.keychain.clone() };
        let (profile, loader) = (self.0.profile.clone(), surroundings.clone());
        let (memory, resolved) = blocking(move || {
            let memory = profile.read().flow(&loader.location.file).clone();
            let bindings = Bindings { set: bindings.set.or(memory.parameter_set.clone()), ..bindings };
            Ok((memory, loader.load(bindings)?))
        })
        .await?;
        let (data, come_forward) = (surroundings.location.data.clone(), self.0.come_forward.get().cloned());
        let session = match Session::open(surroundings, resolved).await {
            Err(error) if error.code == ErrorCode::InUse && come_forward.is_some() && knock::knock(&data).await => {
                return Err(ApiError::new(ErrorCode::OpenElsewhere, "That flow is open in another window."));
            }
            opened => opened?,
        };
        self.shut_open_flow().await;

        let view = session.view();
        let mut running = memory.running;
        // A node runs what its cluster says.
        running.retain(|id| view.flow.processors.contains_key(id) && !session.location().in_cluster);
        session.engine().start(&running);
        let feed = Feed::start(session.clone(), self.0.events.clone());
        let _knocks = come_forward.and_then(|come_forward| knock::answer(&data, come_forward));
        let open = Arc::new(OpenFlow { session, feed, remembered: running.clone().into(), _knocks });
        *self.0.open.lock() = Some(open.clone());
        open.feed.announce(&open.session, &self.0.events);
        self.remember_running_after_edits(&open);

        let name = Some(view.flow.name.clone()).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| open.session.location().name());
        let noted = self.remember(&open, move |memory| {
            (memory.name, memory.opened_at, memory.running) = (name, now_ms(), running);
        });
        if let Err(error) = noted.await {
            tracing::warn!("{error}");
        }
        Ok(open.session.clone())
    }

    pub(crate) async fn create(&self, request: NewFlowRequest) -> Result<Arc<FlowView>, ApiError> {
        let profile = self.0.profile.clone();
        let location = blocking(move || {
            let name = request.name.filter(|name| !name.trim().is_empty());
            let (file, name) = match request.path.as_deref().map(Path::new) {
                Some(path) => (path.with_file_name(format!("{}{FLOW_SUFFIX}", stem(path))), name.unwrap_or(stem(path))),
                None => {
                    let name = name.unwrap_or("Untitled flow".into());
                    (free_path(&profile.flows_folder, &name), name)
                }
            };
            FlowLocation::create(&file, &Document::empty(&name), &profile)
        })
        .await?;
        self.open(&location.file).await
    }

    /// Makes a new flow of one of NiFi's, among this user's flows.
    pub(crate) async fn import(&self, path: PathBuf) -> Result<Arc<FlowView>, ApiError> {
        let (profile, registry) = (self.profile(), self.0.registry.clone());
        let location = blocking(move || {
            let imported = Imported::read(&path, &registry)?;
            imported.save(&free_path(&profile.flows_folder, &imported.document.flow().name), &profile)
        });
        self.open(&location.await?.file).await
    }

    /// Waits for the work in hand. What was running resumes when the flow is next opened.
    pub async fn close(&self) {
        let _switching = self.0.switching.lock().await;
        if self.shut_open_flow().await {
            let _ = self.0.events.send(LiveEvent::Flow { view: None });
        }
    }

    async fn shut_open_flow(&self) -> bool {
        let Some(open) = self.0.open.lock().take() else { return false };
        open.feed.stop().await;
        self.remember_running(&open).await;
        open.session.close().await;
        true
    }

    pub(crate) fn current(&self) -> Option<Arc<OpenFlow>> {
        self.0.open.lock().clone()
    }

    pub(crate) fn open_flow(&self) -> Result<Arc<OpenFlow>, ApiError> {
        let none = || ApiError::new(ErrorCode::NoFlow, "No flow is open. Open or create one first.");
        self.current().ok_or_else(none)
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.0.registry
    }

    pub(crate) fn profile(&self) -> Profile {
        self.0.profile.clone()
    }

    pub(crate) fn keychain(&self) -> Arc<dyn Keychain> {
        self.0.keychain.clone()
    }

    pub(crate) async fn remember(
        &self,
        open: &OpenFlow,
        change: impl FnOnce(&mut FlowMemory) + Send + 'static,
    ) -> Result<(), ApiError> {
        let (profile, file) = (self.profile(), open.session.location().file.clone());
        blocking(move || profile.update(|settings| change(settings.flow(&file)))).await
    }

    /// An edit from anywhere can stop a processor, by removing or disabling it.
    fn remember_running_after_edits(&self, open: &Arc<OpenFlow>) {
        let (app, mut views, open) = (Arc::downgrade(&self.0), open.session.views(), Arc::downgrade(open));
        tokio::spawn(async move {
            while views.changed().await.is_ok()
                && let (Some(app), Some(open)) = (app.upgrade(), open.upgrade())
            {
                Self(app).remember_running(&open).await;
            }
        });
    }

    /// Noted at each change and not only on closing, so that it also holds after a kill.
    pub(crate) async fn remember_running(&self, open: &OpenFlow) {
        let mut remembered = open.remembered.lock().await;
        let running = open.session.engine().wanted_running();
        if running == *remembered {
            return;
        }
        let noted = running.clone();
        match self.remember(open, move |memory| memory.running = noted).await {
            Ok(()) => *remembered = running,
            Err(error) => tracing::warn!("What is running will not be remembered. {error}"),
        }
    }
}

/// `NAME/NAME.flow.toml`, in a folder that does not exist yet.
fn free_path(flows_folder: &Path, name: &str) -> PathBuf {
    let name: String = name.to_lowercase().chars().take(60).collect();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let stem = if words.is_empty() { "flow".into() } else { words.join("-") };
    let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    let free = candidates.find(|stem| !flows_folder.join(stem).exists()).unwrap_or_default();
    flows_folder.join(&free).join(format!("{free}{FLOW_SUFFIX}"))
}
