//! Turning the text of a flow into a plan, with its parameters and secrets.

use std::sync::Arc;

use leat_flow::{Bindings, Catalog, DOTS, Document, Plan, Problem};
use leat_sdk::Registry;

use crate::secrets::Secrets;
use crate::{FlowLocation, Keychain, Reply, blocking};

/// What a flow is resolved with, apart from its own text.
#[derive(Clone)]
pub struct FlowContext {
    pub location: FlowLocation,
    pub registry: Registry,
    pub keychain: Arc<dyn Keychain>,
}

/// A document with all that follows from it.
#[derive(Clone)]
pub struct Resolved {
    pub document: Arc<Document>,
    pub plan: Plan,
    pub(crate) bindings: Bindings,
    pub(crate) secrets: Secrets,
}

impl FlowContext {
    /// Reads the flow. May block, on the disk and on the keychain.
    pub fn load(&self, bindings: Bindings) -> Reply<Resolved> {
        Ok(self.resolve(self.location.read()?.into(), bindings, &Secrets::default()))
    }

    fn resolve(&self, document: Arc<Document>, mut bindings: Bindings, known: &Secrets) -> Resolved {
        let secrets = known.for_flow(document.flow(), &self.location.file, &*self.keychain);
        bindings.secrets = secrets.values();
        let plan = document.flow().resolve(self.registry.catalog(), &bindings);
        Resolved { document, plan, bindings, secrets }
    }

    /// All that is wrong with a flow, in the order of its lines. Touches no data.
    pub fn problems(&self, resolved: &Resolved) -> Vec<Problem> {
        let checked = leat_engine::check(&resolved.plan, &self.registry, &self.location.folder);
        resolved.located(checked.problems)
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        self.registry.catalog()
    }

    /// Resolves the document that `make` gives with the bindings and secrets of `like`. `make` may block.
    pub(crate) async fn resolve_like<T: Send + 'static>(
        &self,
        like: &Resolved,
        make: impl FnOnce(&Self) -> Reply<(Arc<Document>, T)> + Send + 'static,
    ) -> Reply<(Resolved, T)> {
        let context = self.clone();
        let bindings = like.bindings.clone();
        let secrets = like.secrets.clone();
        blocking(move || {
            let (document, extra) = make(&context)?;
            Ok((context.resolve(document, bindings, &secrets), extra))
        })
        .await
    }

    pub(crate) async fn resolve_text(&self, like: &Resolved, text: Vec<u8>) -> Reply<Resolved> {
        let parse = move |_: &Self| Ok((Document::from_bytes(&text)?.into(), ()));
        Ok(self.resolve_like(like, parse).await?.0)
    }
}

impl Resolved {
    pub(crate) fn text(&self) -> &Arc<str> {
        self.document.text()
    }

    pub(crate) fn located(&self, problems: Vec<Problem>) -> Vec<Problem> {
        let mut problems: Vec<_> = problems.into_iter().map(|p| self.document.located(p)).collect();
        problems.sort_by_key(|problem| problem.line);
        problems
    }

    /// With dots for every secret, also for one that has no value here.
    pub(crate) fn masked_bindings(&self) -> Bindings {
        let secrets = self.document.flow().secret_names().map(|name| (name.clone(), DOTS.into())).collect();
        Bindings { secrets, ..self.bindings.clone() }
    }
}
