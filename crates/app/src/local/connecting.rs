//! A window's dealings with a server.

use std::path::Path;

use axum::Json;
use axum::extract::State;
use serde_json::json;

use super::Access::Window;
use super::{Body, Open, Reply, Routes};
use crate::error::blocking;
use crate::{App, Comparison, ConnectRequest, DeployRequest, Remote, Seat, WatchRequest};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .post("/server/connect", Window, connect, "Tries a server and its token, and remembers them.")
        .post("/server/watch", Window, watch, "Has the window show the server's flow, or its own again.")
        .post("/server/compare", Window, compare, "What deploying the open flow would change.")
        .post("/server/deploy", Window, deploy, "Makes the open flow the server's.")
}

async fn connect(State(app): State<App>, Body(request): Body<ConnectRequest>) -> Reply<Seat> {
    let (ConnectRequest { server, token }, keychain) = (request, app.keychain());
    let account = format!("token for {}", server.address);
    let known = app.server().ok().filter(|known| known.is_at(&server.address)).map(|known| known.token().to_owned());
    let token = match token.filter(|token| !token.is_empty()).or(known) {
        Some(token) => token,
        None => {
            let (keychain, account) = (keychain.clone(), account.clone());
            blocking(move || Ok(keychain.get(&account).ok().flatten().unwrap_or_default())).await?
        }
    };
    let remote = Remote::new(&server.address, token.trim(), server.authorities.as_deref().map(Path::new))?;
    let seat = remote.call("seat", None).await?;
    app.connect(remote);
    blocking(move || {
        // Without a keychain it is asked for again at the next start.
        let _ = keychain.set(&account, Some(&token));
        app.profile().update(|settings| settings.server = Some(server))
    })
    .await?;
    Ok(Json(seat))
}

async fn watch(State(app): State<App>, Body(request): Body<WatchRequest>) -> Reply<()> {
    app.watch_server(request.watch).map(Json)
}

async fn compare(State(app): State<App>, Open(open): Open) -> Reply<Comparison> {
    let text = open.session.text_at(open.session.view().revision).await?;
    app.server()?.call("flow/compare", Some(json!({ "text": text }))).await.map(Json)
}

async fn deploy(State(app): State<App>, Open(open): Open, Body(request): Body<DeployRequest>) -> Reply<()> {
    let text = open.session.text_at(request.revision).await?;
    let replacement = json!({ "revision": request.server_revision, "text": text, "consent": request.consent });
    let server = app.server()?;
    server.call::<serde::de::IgnoredAny>("flow/replace", Some(replacement)).await?;
    if request.start {
        server.call::<()>("control", Some(json!({ "action": "start" }))).await?;
    }
    Ok(Json(()))
}
