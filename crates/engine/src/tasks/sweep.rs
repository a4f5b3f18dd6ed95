//! Ends the FlowFiles that have outlived their connection's limit.

use std::sync::Arc;

use leat_store::{EventKind, Work};

use super::Host;
use crate::queues::{consume, record};
use crate::revision::Stage;
use crate::scheduler::Event;

pub async fn sweep(host: Arc<dyn Host>, stage: Arc<Stage>) {
    let store = host.store();
    let now = store.now();
    for link in &stage.inputs {
        let Some(lifetime) = link.lifetime_millis() else { continue };
        let take = |work: &mut Work, limit| work.take_older(&link.queue, now - lifetime, limit);
        let expire = |work: &mut Work, flowfile| record(work, EventKind::Expire, flowfile, "");
        if let Err(error) = consume(store, &stage.id, &link.queue, u64::MAX, take, &expire) {
            tracing::debug!("Expiry has to wait: {error}");
        }
    }
    host.send(Event::Swept(stage));
}
