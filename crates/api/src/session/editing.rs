//! Changes that come from the host: edits, undo, the parameter set and secrets.

use std::sync::Arc;

use leat_model::{Bindings, Direction, Document, Edit, secret_variable};
use tokio::sync::MutexGuard;

use super::{Resolved, Session, State, no_such};
use crate::error::blocking;
use crate::secrets::{self, Secrets};
use crate::{ApiError, EditReply, EditRequest, ErrorCode, FlowView, Previewer, SecretRequest, TrialRequest};

const AUDITED_CHANGES: usize = 20;

type Shown = Result<Arc<FlowView>, ApiError>;

impl Session {
    pub(crate) async fn edit(&self, request: EditRequest) -> Result<EditReply, ApiError> {
        let EditRequest { revision, edits, label, coalesce } = request;
        let mut state = self.state_at(revision).await?;
        let label = label.or_else(|| edits.first().map(Edit::label)).unwrap_or_default();
        let before = state.current.document.clone();
        let before_text = before.text().clone();
        let (next, created) = self
            .resolve_like(&state.current, move |surroundings| {
                let (document, created) = before.edit(&edits, surroundings.registry.catalog())?;
                Ok((document.into(), created))
            })
            .await?;
        if *next.document.text() != before_text {
            self.commit(&mut state, next, &label).await?;
            state.history.record(label, before_text, coalesce);
        }
        Ok(EditReply { view: self.publish(&state), created })
    }

    pub(crate) async fn step(&self, direction: Direction, revision: u64) -> Shown {
        let mut state = self.state_at(revision).await?;
        let Some(step) = state.history.next(direction).cloned() else { return Ok(self.view()) };
        let before = state.current.document.text().clone();
        let parse = move |_: &_| Ok((Document::parse(&step.text)?.into(), ()));
        let (next, ()) = self.resolve_like(&state.current, parse).await?;
        self.commit(&mut state, next, &format!("{direction:?}")).await?;
        state.history.took(direction, before);
        Ok(self.publish(&state))
    }

    pub(crate) async fn copy(&self, nodes: Vec<String>) -> Result<String, ApiError> {
        let document = self.state.lock().await.current.document.clone();
        let registry = self.surroundings.registry.clone();
        blocking(move || Ok(document.copy(&nodes, registry.catalog())?)).await
    }

    /// The state, if a change made on this revision would overwrite nothing.
    pub(super) async fn state_at(&self, revision: u64) -> Result<MutexGuard<'_, State>, ApiError> {
        let mut state = self.state.lock().await;
        // The notification of an outside edit may be on its way, or on a share never come.
        self.take_up_file(&mut state).await;
        if let Some(error) = &state.file_error {
            let message = format!(
                "The flow file was changed outside Leat, and that change is not in force. \
                 Mend or restore the file before you edit here. {}",
                error.message
            );
            return Err(ApiError { code: ErrorCode::FileConflict, message, ..error.clone() });
        }
        if revision != state.revision {
            let message = "The flow changed in the meantime. Look at it again, and repeat the edit.";
            return Err(ApiError::new(ErrorCode::Stale, message));
        }
        Ok(state)
    }

    pub(super) async fn commit(&self, state: &mut State, next: Resolved, action: &str) -> Result<(), ApiError> {
        self.put_in_force(&state.current, &next).await?;
        let (location, text) = (self.location().clone(), next.document.text().clone());
        if let Err(unsaved) = blocking(move || location.save(&text)).await {
            if let Err(error) = self.apply(&next, &state.current).await {
                tracing::error!("An edit that could not be saved stays in force: {error}");
                state.current.plan = next.plan;
            }
            return Err(unsaved);
        }
        self.audit_change(action, &state.current, &next).await;
        state.advance(next);
        Ok(())
    }

    /// Moves are left out.
    pub(super) async fn audit_change(&self, action: &str, from: &Resolved, to: &Resolved) {
        let changes = leat_model::diff(from.document.flow(), to.document.flow());
        if !changes.is_empty() {
            let places: Vec<_> = changes.iter().take(AUDITED_CHANGES).map(|change| change.path.join(".")).collect();
            self.audit(action, &places.join(", ")).await;
        }
    }

    pub(crate) async fn choose_parameter_set(&self, set: Option<String>) -> Shown {
        if self.peers().is_some() {
            return Err(ApiError::new(ErrorCode::Unsupported, "In a cluster, start each node with `--set NAME`."));
        }
        let known = &self.view().flow.parameter_sets;
        if let Some(set) = set.as_ref().filter(|set| !known.contains_key(*set)) {
            return Err(no_such("parameter set", set));
        }
        self.rebind(|bindings, _| bindings.set = set).await
    }

    pub(crate) async fn store_secret(&self, SecretRequest { name, value }: SecretRequest) -> Shown {
        let keychain = self.surroundings.keychain.clone();
        let account = secrets::account(&self.location().file, &self.view().flow.secret_entry(&name));
        let variable = secret_variable(&name);
        blocking(move || {
            let stored = keychain.check().and_then(|()| keychain.set(&account, value.as_deref()));
            stored.map_err(|cause| ApiError::new(ErrorCode::NoKeychain, secrets::advice(&cause, &variable)))
        })
        .await?;
        self.rebind(|_, secrets| secrets.forget(&name)).await
    }

    /// Resolves the same text again, with other values.
    async fn rebind(&self, change: impl FnOnce(&mut Bindings, &mut Secrets)) -> Shown {
        let mut state = self.state.lock().await;
        let mut like = state.current.clone();
        change(&mut like.bindings, &mut like.secrets);
        let document = like.document.clone();
        let (next, ()) = self.resolve_like(&like, move |_| Ok((document, ()))).await?;
        self.apply(&state.current, &next).await?;
        state.current = next;
        Ok(self.publish(&state))
    }

    /// For the flow as it would be with the setting that is being typed.
    pub(crate) async fn previewer(&self, typed: Option<TrialRequest>) -> Result<Previewer, ApiError> {
        let mut resolved = self.state.lock().await.current.clone();
        if let Some(TrialRequest { path, value }) = typed {
            let (document, change) = (resolved.document.clone(), Edit::Set { path, value: value.into() });
            let edit = move |around: &super::Surroundings| {
                Ok((document.edit(&[change], around.registry.catalog())?.0.into(), ()))
            };
            resolved = self.resolve_like(&resolved, edit).await?.0;
        }
        Ok(self.surroundings.previewer(resolved))
    }

    /// For results that are shown: the document, and its bindings with dots for the secrets.
    pub(crate) async fn without_secrets(&self) -> (Arc<Document>, Bindings) {
        let current = &self.state.lock().await.current;
        (current.document.clone(), current.masked_bindings())
    }
}
