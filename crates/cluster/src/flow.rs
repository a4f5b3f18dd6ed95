//! The flow that all nodes run: reading it, changing it, and following it.

use std::sync::Arc;
use std::time::Duration;

use leat_app::{ApiError, ErrorCode, SharedChange, SharedFlow};
use zookeeper_client::Error;

use crate::keeper::{Keeper, LASTING, Packed, Result, despite};
use crate::{Cluster, out_of_touch};

const FLOW: &str = "/flow";
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Revision {
    pub flow: Arc<SharedFlow>,
    pub version: i32,
    /// Tells this znode from one that was made anew.
    made: i64,
}

impl Cluster {
    /// The first node to come gives the cluster its flow, also after ZooKeeper has lost its data.
    pub(crate) async fn read_flow(&self, keeper: &Keeper) -> Result<Revision> {
        loop {
            let known = self.flow.borrow().clone();
            let Some(stat) = keeper.0.check_stat(FLOW).await? else {
                let first =
                    || SharedFlow { text: self.first_text.clone(), running: Default::default(), restores: false };
                let own = known.map_or_else(first, |known| SharedFlow::clone(&known.flow));
                let (packed, mut transaction) = keeper.pack(&own).await?;
                transaction.add_create(FLOW, &packed.0, &LASTING)?;
                despite(Error::NodeExists, transaction.commit().await.map_err(Error::from))?;
                continue;
            };
            if let Some(known) = known.filter(|known| known.made == stat.czxid && known.version >= stat.version) {
                return Ok(known);
            }
            let (data, stat) = keeper.0.get_data(FLOW).await?;
            let flow = Arc::new(keeper.unpack(&Packed(data)).await?);
            self.note_revision(Revision { flow, version: stat.version, made: stat.czxid });
        }
    }

    fn note_revision(&self, revision: Revision) {
        self.flow.send_if_modified(|known| {
            let is_newer =
                known.as_ref().is_none_or(|known| known.made != revision.made || known.version < revision.version);
            is_newer && {
                *known = Some(revision);
                true
            }
        });
    }

    pub(crate) async fn change_flow(&self, change: SharedChange) -> std::result::Result<(), ApiError> {
        let keeper = self.keeper()?;
        let attempts = async {
            loop {
                let known = self.read_flow(&keeper).await?;
                let mut next = SharedFlow::clone(&known.flow);
                if let Some((before, after)) = &change.text {
                    if *before != next.text {
                        return Ok(false);
                    }
                    next.text = after.clone();
                    next.restores = change.restores;
                }
                change.stop.iter().for_each(|id| _ = next.running.remove(id));
                next.running.extend(change.start.iter().cloned());
                if next == *known.flow {
                    return Ok(true);
                }
                let (packed, mut transaction) = keeper.pack(&next).await?;
                transaction.add_set_data(FLOW, &packed.0, Some(known.version))?;
                let written = transaction.commit().await.map_err(Error::from);
                despite(Error::BadVersion, written.as_ref().map_err(Error::clone))?;
                if written.is_ok() {
                    self.note_revision(Revision { flow: next.into(), version: known.version + 1, ..known });
                    return Ok(true);
                }
            }
        };
        let is_made: Result<bool> = attempts.await;
        let stale = || {
            ApiError::new(ErrorCode::Stale, "The flow changed on another node. Look at it again, and repeat the edit.")
        };
        if is_made.map_err(out_of_touch)? { Ok(()) } else { Err(stale()) }
    }

    pub(crate) async fn follow_flow(self: Arc<Self>) {
        let mut revisions = self.flow.subscribe();
        loop {
            let version = revisions.borrow_and_update().as_ref().map(|revision| revision.version);
            if let Err(error) = self.session.catch_up().await {
                tracing::warn!("The cluster's flow is not in force here yet. {error}");
                tokio::time::sleep(RETRY_PAUSE).await;
                continue;
            }
            *self.followed.lock() = version;
            let _ = revisions.changed().await;
        }
    }
}
