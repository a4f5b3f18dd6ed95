//! Edits that other programs make to the flow file.

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use leat_flow::Document;
use notify::{RecursiveMode, Watcher};
use tokio::sync::mpsc;

use super::change::Origin;
use super::{Resolved, Session, State};
use crate::error::blocking;
use crate::{ApiError, Consent, ErrorCode, FlowView};

/// Editors save in several steps, and the first half of a flow can be a flow.
const QUIET_TIME: Duration = Duration::from_millis(150);

impl Session {
    /// Watches the folder, because a save by rename puts another file in the place of this one.
    pub(super) fn watch_file(self: &Arc<Self>) {
        let (touched, touches) = mpsc::channel(1);
        // For an edit made between reading the file and now.
        let _ = touched.try_send(());
        let name = self.location().file.file_name().map(ToOwned::to_owned);
        let concerns_file = move |event: notify::Event| {
            let is_named = event.paths.iter().any(|path| path.file_name() == name.as_deref());
            event.need_rescan() || (is_named && !event.kind.is_access())
        };
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(&concerns_file) {
                let _ = touched.try_send(());
            }
        });
        let watching = watcher.and_then(|mut watcher| {
            watcher.watch(&self.location().folder, RecursiveMode::NonRecursive).map(|()| watcher)
        });
        match watching {
            Ok(watcher) => *self.watcher.lock() = Some(watcher),
            Err(error) => tracing::warn!("Outside edits of the flow will go unnoticed: {error}"),
        }
        tokio::spawn(follow(Arc::downgrade(self), touches));
    }

    /// For when data was moved or processors were stopped, either of which can clear the way.
    pub async fn retry_outside_edit(&self) {
        let view = self.view();
        if view.file_error.is_some() || !view.strays.is_empty() {
            let mut state = self.state.lock().await;
            self.take_up_file(&mut state).await;
            self.publish(&state);
        }
    }

    /// Brings the running flow to what the file says, or notes why it stays as it is.
    pub(super) async fn take_up_file(&self, state: &mut State) {
        let revision = state.revision;
        let error = self.try_taking_up(state, None).await.err();
        if error != state.file_error || revision != state.revision {
            state.file_error = error;
            self.publish(state);
        }
    }

    /// For an outside edit that is held back until someone agrees to what it does.
    pub(crate) async fn accept_file(&self, consent: Consent) -> Result<Arc<FlowView>, ApiError> {
        let mut state = self.state.lock().await;
        let outcome = self.try_taking_up(&mut state, Some(&consent)).await;
        self.take_up_file(&mut state).await;
        outcome.map(|()| self.publish(&state))
    }

    async fn try_taking_up(&self, state: &mut State, consent: Option<&Consent>) -> Result<(), ApiError> {
        let location = self.location().clone();
        let bytes = blocking(move || location.read_bytes()).await?;
        if bytes == state.current.document.text().as_bytes() {
            return Ok(());
        }
        let parse = move |_: &_| Ok((Document::from_bytes(&bytes)?.into(), ()));
        let (next, ()) = self.resolve_like(&state.current, parse).await?;
        self.spare_running_processors(&next)?;
        self.commit(state, next, Origin::File, consent).await
    }

    /// A slip in a text editor must not stop what is running. While nothing runs, or where it
    /// concerns a stopped processor, it is taken up and shows as a problem.
    fn spare_running_processors(&self, next: &Resolved) -> Result<(), ApiError> {
        let running: HashSet<String> = self.engine.wanted_running().into_iter().collect();
        if running.is_empty() {
            return Ok(());
        }
        let view = self.view();
        let known: HashSet<_> = view.problems.iter().map(|p| (&p.path, &p.message)).collect();
        let harmful = self.surroundings.problems(next).into_iter().find(|problem| {
            let is_idle =
                matches!(&problem.path[..], [table, id, ..] if table == "processors" && !running.contains(id));
            !is_idle && !known.contains(&(&problem.path, &problem.message))
        });
        harmful.map_or(Ok(()), |problem| {
            Err(ApiError { line: problem.line, ..ApiError::new(ErrorCode::BadFlow, problem) })
        })
    }

    /// Writes the running flow over an outside edit that is not in force, which is kept beside it.
    pub(crate) async fn restore_file(&self) -> Result<Arc<FlowView>, ApiError> {
        let mut state = self.state.lock().await;
        self.take_up_file(&mut state).await;
        if state.file_error.is_some() {
            let (location, text) = (self.location().clone(), state.current.document.text().clone());
            blocking(move || location.set_aside().and_then(|()| location.save(&text))).await?;
            state.file_error = None;
        }
        Ok(self.publish(&state))
    }
}

/// Ends when the watcher is dropped.
async fn follow(session: Weak<Session>, mut touches: mpsc::Receiver<()>) {
    while touches.recv().await.is_some() {
        while let Ok(touch) = tokio::time::timeout(QUIET_TIME, touches.recv()).await {
            if touch.is_none() {
                return;
            }
        }
        let Some(session) = session.upgrade() else { return };
        session.take_up_file(&mut *session.state.lock().await).await;
    }
}
