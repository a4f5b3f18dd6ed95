//! One look at a folder, set against what has been taken from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use leat_sdk::Load;

use super::{Listing, ROOT_KEY};
use crate::local::{Absence, Mounts, is_copy_of};
use crate::store::{Stat, Visitor};

/// How long a file is remembered when its folder is gone, or another folder stands in its place.
const ABSENCE_MILLIS: i64 = 24 * 3_600_000;

/// The state has an entry for each file that was taken, by its path: its version, a space, and
/// either its folder's identity or `~` and the time since which that folder has been away.
pub fn entry(version: &str, folder: &str) -> String {
    format!("{version} {folder}")
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub struct Scan<'a> {
    listing: &'a Listing,
    state: &'a BTreeMap<String, String>,
    now: i64,
    deadline: Option<Instant>,
    /// Whether the root has moved with the flow, perhaps by a copy to another disk.
    has_moved: bool,
    /// Files that are new or have changed.
    pub untaken: Vec<(String, Stat)>,
    /// The identity of each folder that was read.
    pub folders: HashMap<String, String>,
    /// The paths in the state that are still there.
    present: HashMap<&'a str, Presence>,
    /// What could not be looked at, so that nothing is known of the files in it.
    unseen: Vec<PathBuf>,
    /// Where shares that are not mounted belong.
    unmounted: Vec<PathBuf>,
    /// Files that are there and cannot be taken.
    pub stuck: Load,
    pub is_complete: bool,
    pub warnings: BTreeSet<String>,
    /// The warnings that tell of data that should have been taken.
    pub left_behind: BTreeSet<String>,
}

enum Presence {
    Unchanged,
    Changed,
    /// It is what was taken, under this new version.
    Copied(String),
}

impl<'a> Scan<'a> {
    pub fn new(listing: &'a Listing, state: &'a BTreeMap<String, String>, now: i64, patience: Duration) -> Self {
        Self {
            listing,
            state,
            now,
            deadline: Instant::now().checked_add(patience),
            has_moved: listing.moves_with_flow
                && state.get(ROOT_KEY).is_some_and(|root| listing.root != Path::new(root)),
            untaken: Vec::new(),
            folders: HashMap::new(),
            present: HashMap::new(),
            unseen: Vec::new(),
            unmounted: Vec::new(),
            stuck: Load::default(),
            is_complete: true,
            warnings: BTreeSet::new(),
            left_behind: BTreeSet::new(),
        }
    }

    pub fn leave_out(&mut self, Absence { entrance, message }: Absence) {
        self.unreadable(&entrance.to_string_lossy(), message);
        self.unmounted.push(entrance);
    }

    /// The path and version of each file that was taken and is still there.
    pub fn taken(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_unchanged = |path: &str| matches!(self.present.get(path), Some(Presence::Unchanged));
        let unchanged = self.state.iter().filter(move |(path, _)| is_unchanged(path));
        unchanged.map(|(path, value)| (path.as_str(), parts(value).0))
    }

    /// What the state should now say, where that differs. A file is forgotten at once only if the
    /// very folder that it was in has been read without it, and never if it was not looked for.
    pub fn state_changes(&self) -> impl Iterator<Item = (&'a str, Option<String>)> {
        self.state.iter().filter_map(|(path, value)| {
            let (version, folder_then) = parts(value);
            let folder_now = self.folders.get(folder_of(path)).map(String::as_str);
            let away_since = folder_then.strip_prefix('~').and_then(|time| time.parse::<i64>().ok());
            let new_value = match (self.present.get(path.as_str()), away_since) {
                (Some(Presence::Copied(version)), _) => Some(entry(version, folder_now.unwrap_or_default())),
                (Some(_), _) => Some(entry(version, folder_now.filter(|folder| *folder != folder_then)?)),
                (None, _) if !self.has_looked_for(path) => return None,
                (None, _) if folder_now == Some(folder_then) => None,
                (None, None) => Some(entry(version, &format!("~{}", self.now))),
                (None, Some(since)) if self.now - since >= ABSENCE_MILLIS => None,
                (None, Some(_)) => return None,
            };
            Some((path.as_str(), new_value))
        })
    }

    fn has_looked_for(&self, key: &str) -> bool {
        let Listing { store, selection, reach, .. } = self.listing;
        let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
        key != ROOT_KEY
            && !Mounts::is_own_key(key)
            && store.reaches(key, *reach)
            && key.split('/').all(|part| selection.is_visible(part))
            && selection.matches(folder, name) == Ok(true)
            && !self.unseen.iter().any(|unseen| Path::new(key).starts_with(unseen))
    }
}

fn parts(value: &str) -> (&str, &str) {
    value.split_once(' ').unwrap_or((value, ""))
}

impl Visitor for Scan<'_> {
    fn wants(&self, name: &str) -> bool {
        self.listing.selection.is_visible(name)
    }

    fn wants_file(&mut self, folder: &str, name: &str) -> bool {
        if self.unmounted.iter().any(|entrance| Path::new(folder).starts_with(entrance)) {
            return false;
        }
        self.listing.selection.matches(folder, name).unwrap_or_else(|error| {
            let path = Path::new(folder).join(name);
            self.unreadable(&path.to_string_lossy(), format!("The filters cannot be tried on {name}: {error}"));
            false
        })
    }

    fn file(&mut self, path: String, stat: Stat) {
        if let Some((known, value)) = self.state.get_key_value(&path) {
            let presence = match parts(value).0 {
                taken if taken == stat.version => Presence::Unchanged,
                taken if self.has_moved && is_copy_of(&stat.version, taken) => Presence::Copied(stat.version.clone()),
                _ => Presence::Changed,
            };
            let is_taken = !matches!(presence, Presence::Changed);
            self.present.insert(known, presence);
            if is_taken {
                return;
            }
        }
        if self.listing.selection.admits(&stat, self.now) {
            self.untaken.push((path, stat));
        }
    }

    fn folder(&mut self, path: String, identity: String) {
        self.folders.insert(path, identity);
    }

    fn entered_file_system(&mut self, folder: &str) {
        if !self.unmounted.iter().any(|entrance| Path::new(folder).starts_with(entrance)) {
            self.listing.mounts.note(&self.listing.root.join(folder).components().collect::<PathBuf>());
        }
    }

    fn skipped(&mut self, message: String, size: Option<u64>) {
        if let Some(bytes) = size {
            self.stuck += Load { flowfiles: 1, bytes };
            self.left_behind.insert(message);
        } else {
            self.warnings.insert(message);
        }
    }

    fn has_had_enough(&mut self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.is_complete &= !is_late;
        is_late
    }

    fn unreadable(&mut self, path: &str, message: String) {
        self.is_complete = false;
        self.unseen.push(path.into());
        self.left_behind.insert(message);
    }
}
