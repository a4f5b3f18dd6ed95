//! Putting another flow file in the place of this one.

use std::sync::Arc;

use leat_flow::Document;

use super::change::Origin;
use super::{Resolved, Session, Surroundings};
use crate::{ApiError, Comparison, FlowView, ReplaceRequest};

impl Session {
    pub async fn text(&self) -> Arc<str> {
        self.state.lock().await.current.document.text().clone()
    }

    pub(crate) async fn text_at(&self, revision: u64) -> Result<Arc<str>, ApiError> {
        Ok(self.state_at(revision).await?.current.document.text().clone())
    }

    async fn resolve_text(&self, like: &Resolved, text: String) -> Result<Resolved, ApiError> {
        let parse = move |_: &Surroundings| Ok((Document::from_bytes(text.as_bytes())?.into(), ()));
        Ok(self.resolve_like(like, parse).await?.0)
    }

    pub(crate) async fn compare(&self, text: String) -> Result<Comparison, ApiError> {
        let (current, revision) = {
            let state = self.state.lock().await;
            (state.current.clone(), state.revision)
        };
        let (next, surroundings) = (self.resolve_text(&current, text).await?, self.surroundings.clone());
        crate::error::blocking(move || {
            let problems = surroundings.problems(&next).iter().map(ToString::to_string).collect();
            Ok(Comparison {
                revision,
                changes: leat_flow::diff(current.document.flow(), next.document.flow()),
                problems,
            })
        })
        .await
    }

    pub(crate) async fn replace(&self, request: ReplaceRequest) -> Result<Arc<FlowView>, ApiError> {
        let mut state = self.state_at(request.revision).await?;
        let next = self.resolve_text(&state.current, request.text).await?;
        if next.document.text() != state.current.document.text() {
            self.commit(&mut state, next, Origin::edit("Deploy"), request.consent.as_ref()).await?;
        }
        Ok(self.publish(&state))
    }
}
