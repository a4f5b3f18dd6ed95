//! Tells a processor that it has stopped, and commits what a source still had in hand.

use std::sync::Arc;

use leat_sdk::host::{Conditions, Run};

use super::Host;
use crate::revision::{Instance, Stage};
use crate::runtime::look_outside;
use crate::scheduler::Event;

/// Its runs must have ended or been terminated.
pub async fn tell_stopped(host: Arc<dyn Host>, stage: Arc<Stage>, instance: Arc<Instance>) {
    let store = host.store().clone();
    let wiring = stage.wiring.clone();
    let told = look_outside(host.runtime(), async move {
        let Some(processor) = &instance.processor else { return Ok(()) };
        let kept = Run::begin(&store, wiring, Conditions::default()).commit_remainder(processor);
        processor.stopped().await;
        kept.map_err(|error| error.to_string())
    });
    if let Err(error) = told.await {
        tracing::warn!("A processor did not stop cleanly: {error}");
    }
    host.send(Event::ToldStopped(stage));
}
