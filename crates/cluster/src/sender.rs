//! Carrying FlowFiles to the nodes that the engine has sorted them for.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::http::Method;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use leat_app::{ApiError, blocking, read_reply, streamed};
use leat_engine::{Answer, Balancer, Lane, Manifest, Members, Shipment};
use parking_lot::Mutex;

use crate::Cluster;
use crate::peer::Peer;

const RETRY_PAUSE: Duration = Duration::from_millis(250);
const OFFER_PATIENCE: Duration = Duration::from_secs(10);

impl Cluster {
    fn crew(&self) -> Members {
        let (roll, peers, own) = (self.roll.borrow(), self.peers.lock(), self.settings.node.clone());
        let taking: Vec<_> = roll.nodes.keys().filter(|name| !roll.is_emptying(name)).cloned().collect();
        let answers = |name: &&String| peers.get(*name).is_none_or(|peer| *peer.answers.borrow());
        Members {
            own,
            known: roll.nodes.keys().cloned().collect(),
            ready: taking.iter().filter(answers).cloned().collect(),
            taking,
            primary: roll.primary().map(|member| member.name.clone()),
        }
    }

    pub(crate) async fn carry_data(self: Arc<Self>) {
        let (engine, mut rolls) = (self.session.engine(), self.roll.subscribe());
        let sorter = Arc::new(Mutex::new(Balancer::new(engine.clone())));
        let (mut busy, mut carriers) = (HashSet::new(), FuturesUnordered::new());
        // Before then, every other node would look as if it had been removed, or did not answer.
        let _ = rolls.wait_for(|roll| !roll.nodes.is_empty()).await;
        leat_app::Peers::refresh(&*self).await;
        loop {
            let (progress, crew, sorter) = (engine.progress(), self.crew(), sorter.clone());
            match blocking(move || Ok(sorter.lock().assign(&crew)?)).await {
                Ok(lanes) => {
                    for lane in lanes.into_iter().filter(|lane| busy.insert(lane.clone())) {
                        let carrier = tokio::spawn(self.clone().carry(lane.clone()));
                        carriers.push(async move { (carrier.await, lane).1 });
                    }
                }
                Err(error) => {
                    tracing::debug!("FlowFiles cannot be sorted just now. {error}");
                    tokio::time::sleep(RETRY_PAUSE).await;
                    continue;
                }
            }
            tokio::select! {
                Some(lane) = carriers.next() => { busy.remove(&lane); }
                () = progress => {}
                _ = rolls.changed() => {}
                () = self.crew_changed.notified() => {}
            }
        }
    }

    /// One batch, or one failed try and the pause after it.
    async fn carry(self: Arc<Self>, lane: Lane) {
        let peer = self.peers.lock().get(&lane.node).filter(|peer| *peer.answers.borrow()).cloned();
        let (engine, own, way) = (self.session.engine().clone(), self.settings.node.clone(), lane.clone());
        let attempt = async {
            let Some(peer) = peer else { return Ok(false) };
            match blocking(move || Ok(engine.next_shipment(&own, &way)?)).await? {
                Some(shipment) => self.ship(shipment, &peer).await,
                None => Ok(false),
            }
        };
        let outcome = attempt.await;
        if !outcome
            .inspect_err(|error| tracing::debug!("Data for `{}` has to wait. {error}", lane.node))
            .unwrap_or(false)
        {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    /// Says whether to go on at once. It asks first, so that a node that is full or dead is sent nothing,
    /// and nothing is left in doubt.
    async fn ship(&self, shipment: Shipment, peer: &Peer) -> Result<bool, ApiError> {
        let offer = || peer.call("/offer", &shipment.manifest, OFFER_PATIENCE);
        let mut answer = offer().await;
        // The other node waits for room before it answers.
        while shipment.is_new && answer == Ok(Answer::Later) {
            answer = offer().await;
        }
        let (shipment, answer) = match answer {
            Ok(Answer::Send) => send(shipment, peer).await?,
            Err(error) if shipment.is_new && shipment.may_go_elsewhere => {
                self.hear(peer).await;
                return blocking(move || Ok(shipment.withdraw()?)).await.and(Err(error));
            }
            answer => (shipment, answer),
        };
        blocking(move || match answer {
            Ok(Answer::Taken(uuids)) => Ok(shipment.delivered(&uuids).map(|()| true)?),
            Ok(Answer::Never) => Ok(shipment.withdraw().map(|()| false)?),
            Ok(_) => Ok(true),
            Err(error) => shipment.park_unreadable().map_err(ApiError::from).and(Err(error)),
        })
        .await
    }
}

async fn send(shipment: Shipment, peer: &Peer) -> Result<(Shipment, Result<Answer, ApiError>), ApiError> {
    let Manifest { from, queue, id, count } = &shipment.manifest;
    let pairs = [("from", from), ("queue", queue), ("id", id), ("count", &count.to_string())];
    let path = format!("/transfer?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish());
    let (give_back, given_back) = tokio::sync::oneshot::channel();
    let write = move |out: &mut dyn std::io::Write| {
        let written = shipment.write_to(out).map_err(ApiError::failed);
        let _ = give_back.send(shipment);
        written
    };
    let answer = async { read_reply(peer.send(Method::POST, &path, None, streamed(write).await?).await?).await }.await;
    Ok((given_back.await.map_err(ApiError::failed)?, answer))
}
