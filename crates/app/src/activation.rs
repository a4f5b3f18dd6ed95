//! Asking the window that has a flow open to come forward, through a file in its data folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

/// A window of an earlier version watches for this name too.
const FILE: &str = "knock";
const TIMEOUT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) type OnActivate = Arc<dyn Fn() + Send + Sync>;

/// Whether a window answered. `leat run` and `leat serve` do not.
pub(crate) async fn request(data: &Path) -> bool {
    let file = data.join(FILE);
    let started = Instant::now();
    if fs::write(&file, "").is_err() {
        return false;
    }
    while file.exists() && started.elapsed() < TIMEOUT {
        tokio::time::sleep(PAUSE).await;
    }
    fs::remove_file(file).is_err()
}

/// Answers for as long as the watcher lives.
pub(crate) fn listen(data: &Path, on_activate: OnActivate) -> Option<RecommendedWatcher> {
    let file = data.join(FILE);
    let on_change = move |_| {
        if fs::remove_file(&file).is_ok() {
            on_activate();
        }
    };
    let watcher = notify::recommended_watcher(on_change);
    let watching = watcher.and_then(|mut watcher| watcher.watch(data, RecursiveMode::NonRecursive).map(|()| watcher));
    watching.inspect_err(|error| tracing::warn!("Opening this flow again will not lead here: {error}")).ok()
}
