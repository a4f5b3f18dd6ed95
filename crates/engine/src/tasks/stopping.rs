//! Tells a processor that it has stopped, and commits what a source still had in hand.

use std::sync::Arc;

use leat_sdk::host::{Conditions, Wiring};
use leat_sdk::{Processor, Source, Transaction};

use crate::backlog::within_time;
use crate::engine::Core;
use crate::node::Node;

/// Its runs must have ended or been terminated. It does nothing for a node that has not run since its last stop.
pub fn tell_stopped(core: &Arc<Core>, node: &mut Node) -> impl Future<Output = ()> + use<> {
    let core = core.clone();
    let wiring = node.stage.wiring.clone();
    let instance = node.awake.take();
    async move {
        let Some(instance) = instance else { return };
        let told = within_time(async move {
            let Some(processor) = &instance.processor else { return Ok(()) };
            let kept = match processor {
                Processor::Source(source) => keep_remainder(&core, wiring, &**source),
                _ => Ok(()),
            };
            processor.stopped().await;
            kept.map_err(|error| error.to_string())
        });
        if let Err(error) = told.await {
            tracing::warn!("A processor did not stop cleanly: {error}");
        }
    }
}

fn keep_remainder(core: &Core, wiring: Arc<Wiring>, source: &dyn Source) -> leat_sdk::Result<()> {
    let mut tx = Transaction::begin(&core.store, wiring, Conditions::default());
    if source.send_remainder(&mut tx)? {
        core.store.sync_to(tx.commit()?.lsn)?;
    }
    Ok(())
}
