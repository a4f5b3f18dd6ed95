//! Publishing the events of one open flow.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::broadcast::Sender;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::live::{BacklogLog, Meter};
use crate::{FlowView, LiveEvent, Session, now_ms};

const LEAST_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct Feed {
    meter: Arc<Mutex<Meter>>,
    backlogs: Arc<Mutex<BacklogLog>>,
    task: Mutex<Option<JoinHandle<()>>>,
}

impl Feed {
    pub fn start(session: Arc<Session>, events: Sender<LiveEvent>) -> Self {
        let meter = Arc::new(Mutex::new(session.meter()));
        let backlogs = Arc::new(Mutex::new(BacklogLog::open(&session.location().data, now_ms())));
        let task = tokio::spawn(publish(session.views(), session, meter.clone(), backlogs.clone(), events));
        Self { meter, backlogs, task: Some(task).into() }
    }

    pub fn meter(&self) -> MutexGuard<'_, Meter> {
        self.meter.lock()
    }

    pub fn backlog_levels(&self, id: &str) -> Vec<Option<u64>> {
        self.backlogs.lock().levels(id, now_ms())
    }

    /// All that a new subscriber needs.
    pub fn opening(&self, session: &Session) -> [LiveEvent; 2] {
        let figures = self.meter().figures().clone().into();
        [LiveEvent::Flow { view: Some(session.view()) }, LiveEvent::Figures { figures }]
    }

    pub fn announce(&self, session: &Session, events: &Sender<LiveEvent>) {
        for event in self.opening(session) {
            let _ = events.send(event);
        }
    }

    /// No event of this flow is sent afterwards.
    pub async fn stop(&self) {
        let Some(task) = self.task.lock().take() else { return };
        task.abort();
        let _ = task.await;
        let save = self.backlogs.lock().saver(now_ms());
        let _ = tokio::task::spawn_blocking(save).await;
    }
}

impl Drop for Feed {
    /// The task holds the session, which would otherwise outlive an app that was never closed.
    fn drop(&mut self) {
        if let Some(task) = self.task.get_mut() {
            task.abort();
        }
    }
}

/// With no change and no rate left to fall, this waits on no timer.
async fn publish(
    mut views: watch::Receiver<Arc<FlowView>>,
    session: Arc<Session>,
    meter: Arc<Mutex<Meter>>,
    backlogs: Arc<Mutex<BacklogLog>>,
    events: Sender<LiveEvent>,
) {
    let mut earliest = Instant::now() + LEAST_INTERVAL;
    let mut due = Some(earliest);
    loop {
        tokio::select! {
            Ok(()) = views.changed() => {
                let view = Some(views.borrow_and_update().clone());
                let _ = events.send(LiveEvent::Flow { view });
                due = Some(earliest);
            }
            () = session.engine().changed(), if due != Some(earliest) => due = Some(earliest),
            () = sleep_until(due.unwrap_or(earliest)), if due.is_some() => {
                let now = now_ms();
                let status = session.status();
                let mut meter = meter.lock();
                if let Some(figures) = meter.sample(status, &session.view().flow, now) {
                    let _ = events.send(LiveEvent::Figures { figures: figures.into() });
                }
                let mut backlogs = backlogs.lock();
                if backlogs.record(meter.figures()) {
                    tokio::task::spawn_blocking(backlogs.saver(now));
                }
                earliest = Instant::now() + LEAST_INTERVAL;
                let next_second = Duration::from_millis(1000 - now.rem_euclid(1000) as u64);
                due = meter.is_settling().then(|| earliest.max(Instant::now() + next_second));
            }
        }
    }
}
