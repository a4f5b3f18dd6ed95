//! The one way in which another text becomes the flow: wholly, or not at all.
//!
//! All that can be refused comes first, and can be taken back: the engine, the file, the cluster.
//! Data is moved or dropped last, from queues that nothing feeds any more. If Leat ends just
//! before that, the data is kept, and shows as strays.

use leat_engine::{Orphans, Pause, Terms};
use leat_flow::{Direction, Step, Stopped};

use super::consent::Clearing;
use super::{QueueTask, Resolved, Session, SharedChange, State};
use crate::error::blocking;
use crate::{ApiError, Consent, ErrorCode, Health, QueueLoad};

pub(super) enum Origin {
    Edit {
        label: String,
        coalesce: Option<String>,
    },
    History(Direction),
    /// The file has the text already.
    File,
}

impl Origin {
    pub fn edit(label: &str) -> Self {
        Self::Edit { label: label.into(), coalesce: None }
    }

    fn label(&self) -> String {
        match self {
            Self::Edit { label, .. } => label.clone(),
            Self::History(direction) => format!("{direction:?}"),
            Self::File => "Outside edit".into(),
        }
    }
}

const AUDITED_CHANGES: usize = 20;

impl Session {
    pub(super) async fn commit(
        &self,
        state: &mut State,
        next: Resolved,
        origin: Origin,
        consent: Option<&Consent>,
    ) -> Result<(), ApiError> {
        let clearing = self.check_consent(&state.current, &next, consent).await?;
        let running = self.engine.wanted_running();
        let restores = matches!(origin, Origin::History(_));
        let pause = match self.offer(&next, &clearing, restores).await {
            Err(error) if error.code == ErrorCode::WouldOrphan && consent.is_some() => {
                return Err(self.ask(&state.current, &next, error.queues).await?);
            }
            outcome => outcome?,
        };
        let resumed = match origin {
            Origin::History(direction) => state.history.next(direction).map(|step| step.stopped.to_resume(&running)),
            _ => None,
        };
        let resumed = resumed.unwrap_or_default();
        let stopped = self.stopped_by(&state.current, &next, running);
        if let Err(error) = self.make_lasting(&state.current, &next, &origin, &stopped, &resumed).await {
            drop(pause);
            self.roll_back(state, next, &stopped).await;
            return Err(error);
        }

        let (label, before) = (origin.label(), state.current.document.text().clone());
        self.audit_change(&label, &state.current, &next).await;
        state.advance(next);
        match origin {
            Origin::Edit { coalesce, .. } => state.history.record(Step { label, text: before, stopped }, coalesce),
            Origin::File => state.history.record(Step { label, text: before, stopped }, None),
            Origin::History(direction) => state.history.took(direction, before, stopped),
        }
        let cleared = self.clear(clearing).await;
        drop(pause);
        self.engine.start(&resumed);
        cleared.map_err(|error| {
            self.publish(state);
            let message = "The change is made, but the data of the queues that it removed is still there. \
                           Move or drop it in the Queue panel.";
            ApiError::failed(format!("{message} {error}"))
        })
    }

    /// `running` is from before the change. What someone has stopped by hand since is left out.
    pub(super) fn stopped_by(&self, from: &Resolved, to: &Resolved, mut running: Vec<String>) -> Stopped {
        running.retain(|id| from.plan.processors.get(id) != to.plan.processors.get(id));
        Stopped::between(running, &self.engine.wanted_running())
    }

    /// Puts the plan in force on this node, unless data here or on another is in the way.
    async fn offer(&self, to: &Resolved, clearing: &Clearing, restores: bool) -> Result<Pause, ApiError> {
        self.spare_data_elsewhere(clearing).await?;
        let known = clearing.selection.as_ref().map(|name| self.selections.named(name)).transpose()?;
        let orphans = Orphans::RefuseBeyond { queues: clearing.guarded.clone(), known: known.unwrap_or_default() };
        Ok(self.engine.apply_on(to.plan.clone(), Terms { orphans, restores }).await?)
    }

    async fn spare_data_elsewhere(&self, clearing: &Clearing) -> Result<(), ApiError> {
        let Some(peers) = self.peers() else { return Ok(()) };
        if clearing.guarded.is_empty() && !clearing.is_answered {
            return Ok(());
        }
        peers.refresh().await;
        let absent = peers.nodes().into_iter().find(|node| node.health != Health::Healthy);
        if let Some(node) = absent.filter(|_| clearing.is_answered) {
            let message = format!(
                "The node `{}` is out of reach, so its share of the data cannot be moved or dropped. \
                 Wait for it, or remove it from the cluster.",
                node.name
            );
            return Err(ApiError::new(ErrorCode::Unreachable, message));
        }
        let check = QueueTask::Check { queues: clearing.guarded.clone(), selection: clearing.selection.clone() };
        let orphans = self.on_all_nodes(check).await?;
        if orphans.is_empty() {
            return Ok(());
        }
        let orphans = orphans.into_iter().map(|QueueLoad { queue, load }| (queue, load)).collect();
        Err(leat_engine::EngineError::WouldOrphan(orphans).into())
    }

    /// Saves the text, and then has the cluster take it. If either fails, the file is as it was.
    async fn make_lasting(
        &self,
        from: &Resolved,
        to: &Resolved,
        origin: &Origin,
        stopped: &Stopped,
        resumed: &[String],
    ) -> Result<(), ApiError> {
        let saves = !matches!(origin, Origin::File);
        if saves {
            self.save_over(from, to).await?;
        }
        let Some(peers) = self.peers() else { return Ok(()) };
        let change = SharedChange {
            text: Some((from.document.text().clone(), to.document.text().clone())),
            restores: matches!(origin, Origin::History(_)),
            start: resumed.into(),
            stop: stopped.processors.clone(),
        };
        let shared = peers.share(change).await;
        if shared.is_err() && saves {
            self.save_over(to, from).await?;
        }
        shared
    }

    /// The engine may have taken a while, in which a text editor may have saved.
    async fn save_over(&self, old: &Resolved, new: &Resolved) -> Result<(), ApiError> {
        let location = self.location().clone();
        let (old, new) = (old.document.clone(), new.document.clone());
        blocking(move || {
            if location.read_bytes()? != old.text().as_bytes() {
                return Err(super::stale());
            }
            location.save(new.text())
        })
        .await
    }

    async fn roll_back(&self, state: &mut State, failed: Resolved, stopped: &Stopped) {
        let terms = Terms { orphans: Orphans::Keep, restores: true };
        match self.engine.apply_on(state.current.plan.clone(), terms).await {
            Ok(_) => self.engine.start(&stopped.processors),
            Err(error) => {
                tracing::error!("An edit that could not be saved stays in force: {error}");
                state.current.plan = failed.plan;
            }
        }
        self.publish(state);
    }

    async fn clear(&self, Clearing { moved, dropped, selection, .. }: Clearing) -> Result<(), ApiError> {
        let tasks = [
            (!moved.is_empty()).then_some(("Move", QueueTask::Move { routes: moved })),
            (!dropped.is_empty()).then_some(("Drop", QueueTask::Drop { queues: dropped, selection })),
        ];
        for (action, task) in tasks.into_iter().flatten() {
            for QueueLoad { queue, load } in self.on_all_nodes(task).await? {
                self.audit(action, &format!("{} from {queue}", load.flowfiles)).await;
            }
        }
        Ok(())
    }

    /// Moves are left out.
    async fn audit_change(&self, action: &str, from: &Resolved, to: &Resolved) {
        let changes = leat_flow::diff(from.document.flow(), to.document.flow());
        if !changes.is_empty() {
            let places: Vec<_> = changes.iter().take(AUDITED_CHANGES).map(|change| change.path.join(".")).collect();
            self.audit(action, &places.join(", ")).await;
        }
    }
}
