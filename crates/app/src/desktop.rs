//! What only a window does: choosing a flow, remembering things for its user, and dealing with a server.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use leat_flow::{Document, FLOW_SUFFIX};
use parking_lot::Mutex;
use url::Url;

use crate::connectors::Connectors;
use crate::location::stem;
use crate::{
    ApiError, App, CompareRequest, Comparison, ConnectRequest, ControlAction, ControlRequest, DeployRequest, ErrorCode,
    FlowApi, FlowLocation, FlowView, Home, Identity, Imported, LiveEvent, LocalFlow, NewFlowRequest, ReplaceRequest,
    Reply, ServerChoice, Theme, Viewport, blocking, connector_library, examples,
};

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Desktop {
    app: App,
    server: Arc<Mutex<Option<Server>>>,
}

/// The server that the window is connected to.
#[derive(Clone)]
struct Server {
    address: String,
    token: String,
    flow: Arc<dyn FlowApi>,
    /// Whether the window shows its flow.
    is_watched: bool,
}

impl Desktop {
    pub fn new(app: App) -> Self {
        Self { app, server: Arc::default() }
    }

    pub fn app(&self) -> &App {
        &self.app
    }

    /// The flow that the window shows: its own, or that of the server which it watches.
    pub fn flow(&self) -> Arc<dyn FlowApi> {
        match self.server() {
            Ok(server) if server.is_watched => server.flow,
            _ => Arc::new(LocalFlow::new(self.app.clone())),
        }
    }

    /// Hands on that flow's events, as JSON, for as long as `deliver` takes them. It connects again after a break.
    pub async fn follow(&self, mut deliver: impl FnMut(String) -> bool) {
        let flow = self.flow();
        while let Err(error) = forward_events(&*flow, &mut deliver).await {
            if !deliver(LiveEvent::Lost { cause: error.message }.to_json()) {
                return;
            }
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    pub async fn home(&self) -> Reply<Home> {
        let profile = self.app.profile();
        let is_watching = self.server().is_ok_and(|server| server.is_watched);
        blocking(move || {
            let settings = profile.read();
            Ok(Home {
                recent: settings.recent(),
                examples: examples::list(),
                flows_folder: profile.flows_folder.display().to_string(),
                theme: settings.theme,
                server: settings.server,
                is_watching,
            })
        })
        .await
    }

    pub async fn remember_theme(&self, theme: Theme) -> Reply<()> {
        let profile = self.app.profile();
        blocking(move || profile.update(|settings| settings.theme = theme)).await
    }

    pub async fn open_example(&self, id: String) -> Reply<Arc<FlowView>> {
        let folder = self.app.profile().flows_folder;
        let file = blocking(move || examples::copy(&id, &folder)).await?;
        self.app.open(&file).await
    }

    pub async fn create(&self, request: NewFlowRequest) -> Result<Arc<FlowView>, ApiError> {
        let profile = self.app.profile();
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
        self.app.open(&location.file).await
    }

    /// Makes a new flow of one of NiFi's, among this user's flows.
    pub async fn import(&self, path: PathBuf) -> Result<Arc<FlowView>, ApiError> {
        let profile = self.app.profile();
        let registry = self.app.registry().clone();
        let location = blocking(move || {
            let imported = Imported::read(&path, &registry)?;
            imported.save(&free_path(&profile.flows_folder, &imported.document.flow().name), &profile)
        });
        self.app.open(&location.await?.file).await
    }

    pub async fn viewport(&self) -> Reply<Option<Viewport>> {
        let file = self.app.open_flow()?.session.location().file.clone();
        let profile = self.app.profile();
        blocking(move || Ok(profile.read().flow(&file).viewport.take())).await
    }

    pub async fn remember_viewport(&self, viewport: Viewport) -> Reply<()> {
        let open = self.app.open_flow()?;
        self.app.remember(&open, |memory| memory.viewport = Some(viewport)).await
    }

    /// Gives the path of the new file.
    pub async fn save_connector(&self, group: String) -> Reply<PathBuf> {
        let open = self.app.open_flow()?;
        let text = Connectors::of(&open.session).text(&group).await?;
        let profile = self.app.profile();
        blocking(move || connector_library::save(&profile, &group, &text)).await
    }

    /// `remote` gives the flow of a server, for a token.
    pub async fn connect(
        &self,
        ConnectRequest { server: choice, token }: ConnectRequest,
        remote: fn(&ServerChoice, &str) -> Reply<Arc<dyn FlowApi>>,
    ) -> Reply<Identity> {
        let keychain = self.app.keychain();
        let account = format!("token for {}", choice.address);
        let known = self.server().ok().filter(|known| is_same_origin(&known.address, &choice.address));
        let token = match token.filter(|token| !token.is_empty()).or(known.map(|known| known.token)) {
            Some(token) => token,
            None => {
                let keychain = keychain.clone();
                let account = account.clone();
                blocking(move || Ok(keychain.get(&account).ok().flatten().unwrap_or_default())).await?
            }
        };
        let flow = remote(&choice, token.trim())?;
        let identity = flow.identity().await?;
        let identity = identity.ok_or_else(|| ApiError::new(ErrorCode::Unreachable, "That is not a Leat server."))?;
        let server = Server { address: choice.address.clone(), token: token.clone(), flow, is_watched: false };
        *self.server.lock() = Some(server);
        let profile = self.app.profile();
        blocking(move || {
            // Without a keychain it is asked for again at the next start.
            let _ = keychain.set(&account, Some(&token));
            profile.update(|settings| settings.server = Some(choice))
        })
        .await?;
        Ok(identity)
    }

    pub fn watch_server(&self, is_watched: bool) -> Reply<()> {
        let server = Server { is_watched, ..self.server()? };
        *self.server.lock() = Some(server);
        Ok(())
    }

    pub async fn compare_with_server(&self) -> Reply<Comparison> {
        let session = self.app.open_flow()?.session.clone();
        let text = session.editor().text_at(session.view().revision).await?.to_string();
        self.server()?.flow.compare(CompareRequest { text }).await
    }

    pub async fn deploy(&self, request: DeployRequest) -> Reply<()> {
        let text = self.app.open_flow()?.session.editor().text_at(request.revision).await?.to_string();
        let flow = self.server()?.flow;
        flow.replace(ReplaceRequest { revision: request.server_revision, text, consent: request.consent }).await?;
        if request.start {
            flow.control(ControlRequest { action: ControlAction::Start, nodes: None }).await?;
        }
        Ok(())
    }

    fn server(&self) -> Reply<Server> {
        self.server.lock().clone().ok_or_else(|| ApiError::bad_request("Connect to a server first."))
    }
}

async fn forward_events(flow: &dyn FlowApi, deliver: &mut impl FnMut(String) -> bool) -> Reply<()> {
    let mut events = flow.events().await?;
    while let Some(event) = events.next().await {
        if !deliver(event?.to_json()) {
            break;
        }
    }
    Ok(())
}

fn is_same_origin(one: &str, other: &str) -> bool {
    let origin = |address: &str| Url::parse(address.trim()).ok().map(|url| url.origin());
    origin(one) == origin(other)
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
