//! Word from the operating system that a folder has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::{FolderWatcher, OnFolderChange};

type Id = Arc<str>;

pub struct Watches {
    /// Its thread calls back into `table`, so this is never locked with that, or with the board.
    watcher: Mutex<Option<RecommendedWatcher>>,
    table: Arc<Mutex<Table>>,
    wake: OnFolderChange,
    /// The store's own writes are no news.
    data_dir: PathBuf,
}

#[derive(Default)]
struct Table {
    /// By real path: the processors, each with whether subfolders count.
    folders: BTreeMap<PathBuf, BTreeSet<(Id, bool)>>,
    /// The processors whose folders are all watched.
    served: BTreeSet<Id>,
    /// A watch has ended, or is no longer wanted. Watches overlap, so all are then made anew.
    is_spoiled: bool,
}

impl Watches {
    pub fn new(data_dir: &Path, wake: OnFolderChange) -> Self {
        let data_dir = data_dir.canonicalize().unwrap_or_else(|_| data_dir.into());
        Self { watcher: Mutex::default(), table: Arc::default(), wake, data_dir }
    }

    fn watch(
        &self,
        watcher: &mut Option<RecommendedWatcher>,
        id: &Id,
        path: &Path,
        recursive: bool,
    ) -> notify::Result<()> {
        let path = path.canonicalize()?;
        let watcher = match watcher {
            Some(watcher) => watcher,
            None => watcher.insert(self.new_watcher()?),
        };
        let any_recursive = {
            let mut table = self.table.lock();
            let subscribers = table.folders.entry(path.clone()).or_default();
            subscribers.insert((id.clone(), recursive));
            subscribers.iter().any(|(_, recursive)| *recursive)
        };
        watcher.watch(&path, if any_recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive })
    }

    fn new_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let table = self.table.clone();
        let wake = self.wake.clone();
        let data_dir = self.data_dir.clone();
        let handle = move |event: notify::Result<Event>| {
            let concerned = table.lock().concerned(event.ok(), &data_dir);
            for id in concerned.iter() {
                wake(id);
            }
        };
        // Not reads, or a scan would call for the next one.
        RecommendedWatcher::new(
            handle,
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE),
        )
    }
}

impl FolderWatcher for Watches {
    /// A folder that cannot be watched is tried again the next time.
    fn ensure(&self, id: &Id, folders: &[(PathBuf, bool)]) {
        let mut watcher = self.watcher.lock();
        let spoiled = Some(&mut *self.table.lock()).filter(|table| table.is_spoiled).map(std::mem::take);
        if let Some(old) = spoiled {
            *watcher = None;
            for (id, _) in old.folders.values().flatten() {
                (self.wake)(id);
            }
        }
        if self.table.lock().served.contains(id) {
            return;
        }
        let watched = folders.iter().map(|(path, recursive)| self.watch(&mut watcher, id, path, *recursive));
        match watched.fold(Ok(()), Result::and) {
            Ok(()) => drop(self.table.lock().served.insert(id.clone())),
            Err(error) => tracing::debug!("{id}: a folder is not watched, only rescanned: {error}"),
        }
    }

    fn reset(&self) {
        self.table.lock().is_spoiled = true;
    }

    /// The watcher itself stays. Linux takes some 20 ms to close one, unless its watches ended a little earlier.
    fn stop(&self) {
        let mut watcher = self.watcher.lock();
        let table = std::mem::take(&mut *self.table.lock());
        if let Some(watcher) = &mut *watcher {
            for folder in table.folders.keys() {
                // It may have ended with its folder.
                let _ = watcher.unwatch(folder);
            }
        }
    }
}

impl Table {
    fn concerned(&mut self, event: Option<Event>, data_dir: &Path) -> BTreeSet<Id> {
        let Some(event) = event.filter(|event| !event.need_rescan()) else {
            return self.folders.values().flatten().map(|(id, _)| id.clone()).collect();
        };
        let mut concerned = BTreeSet::new();
        for path in event.paths.iter().filter(|path| !path.starts_with(data_dir)) {
            let is_gone = matches!(
                event.kind,
                notify::EventKind::Remove(_) | notify::EventKind::Modify(notify::event::ModifyKind::Name(_))
            );
            self.is_spoiled |= is_gone && self.folders.contains_key(path);
            for (depth, folder) in path.ancestors().enumerate() {
                let subscribers = self.folders.get(folder).into_iter().flatten();
                concerned
                    .extend(subscribers.filter(|(_, recursive)| *recursive || depth <= 1).map(|(id, _)| id.clone()));
            }
        }
        concerned
    }
}
