//! Asking the window that has a flow open to come forward, through a file in its data folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

const FILE: &str = "knock";
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) type ComeForward = Arc<dyn Fn() + Send + Sync>;

/// Whether a window answered. `leat run` and `leat serve` do not.
pub(crate) async fn knock(data: &Path) -> bool {
    let (file, started) = (data.join(FILE), Instant::now());
    if fs::write(&file, "").is_err() {
        return false;
    }
    while file.exists() && started.elapsed() < PATIENCE {
        tokio::time::sleep(PAUSE).await;
    }
    fs::remove_file(file).is_err()
}

/// Answers for as long as the watcher lives.
pub(crate) fn answer(data: &Path, come_forward: ComeForward) -> Option<RecommendedWatcher> {
    let file = data.join(FILE);
    let on_change = move |_| {
        if fs::remove_file(&file).is_ok() {
            come_forward();
        }
    };
    let watcher = notify::recommended_watcher(on_change);
    let watching = watcher.and_then(|mut watcher| watcher.watch(data, RecursiveMode::NonRecursive).map(|()| watcher));
    watching.inspect_err(|error| tracing::warn!("Opening this flow again will not lead here: {error}")).ok()
}
