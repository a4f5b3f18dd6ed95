//! Changes that come from the host: edits, undo, the parameter set and secrets.

use std::sync::Arc;

use leat_flow::{Bindings, Direction, Document, Edit, secret_variable};
use tokio::sync::MutexGuard;

use super::change::Origin;
use super::{Session, State, connectors, no_such};
use crate::error::blocking;
use crate::secrets::{self, Secrets};
use crate::{
    ApiError, Consent, EditReply, EditRequest, ErrorCode, FlowView, ParameterSetRequest, Previewer, RevisionRequest,
    SecretRequest, TrialRequest,
};

type Shown = Result<Arc<FlowView>, ApiError>;

impl Session {
    pub(crate) async fn edit(&self, request: EditRequest) -> Result<EditReply, ApiError> {
        let EditRequest { revision, edits, label, coalesce, consent } = request;
        let mut state = self.state_at(revision).await?;
        let label = label.or_else(|| edits.first().map(Edit::label)).unwrap_or_default();
        let (before, secrets) = (state.current.document.clone(), state.current.secrets.clone());
        let (next, created) = self
            .resolve_like(&state.current, move |surroundings| {
                let (document, created) = before.edit(&edits, surroundings.registry.catalog())?;
                Ok((connectors::keeping_secrets(before.flow(), document, &secrets, surroundings)?.into(), created))
            })
            .await?;
        if next.document.text() != state.current.document.text() {
            self.commit(&mut state, next, Origin::Edit { label, coalesce }, consent.as_ref()).await?;
        }
        Ok(EditReply { view: self.publish(&state), created })
    }

    pub(crate) async fn step(&self, direction: Direction, request: RevisionRequest) -> Shown {
        let mut state = self.state_at(request.revision).await?;
        let Some(step) = state.history.next(direction).cloned() else { return Ok(self.view()) };
        let parse = move |_: &_| Ok((Document::parse(&step.text)?.into(), ()));
        let (next, ()) = self.resolve_like(&state.current, parse).await?;
        self.commit(&mut state, next, Origin::History(direction), request.consent.as_ref()).await?;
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
            return Err(super::stale());
        }
        Ok(state)
    }

    pub(crate) async fn choose_parameter_set(&self, request: ParameterSetRequest) -> Shown {
        let ParameterSetRequest { name: set, consent } = request;
        if self.peers().is_some() {
            return Err(ApiError::new(ErrorCode::Unsupported, "In a cluster, start each node with `--set NAME`."));
        }
        let known = &self.view().flow.parameter_sets;
        if let Some(set) = set.as_ref().filter(|set| !known.contains_key(*set)) {
            return Err(no_such("parameter set", set));
        }
        self.rebind(consent.as_ref(), |bindings, _| bindings.set = set).await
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
        self.rebind(None, |_, secrets| secrets.forget(&name)).await
    }

    /// Resolves the same text again, with other values.
    async fn rebind(&self, consent: Option<&Consent>, change: impl FnOnce(&mut Bindings, &mut Secrets)) -> Shown {
        let mut state = self.state.lock().await;
        let mut like = state.current.clone();
        change(&mut like.bindings, &mut like.secrets);
        let document = like.document.clone();
        let (next, ()) = self.resolve_like(&like, move |_| Ok((document, ()))).await?;
        self.check_consent(&state.current, &next, consent).await?;
        self.engine.apply(next.plan.clone()).await?;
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
