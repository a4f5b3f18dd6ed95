//! One look at a folder, set against what has been taken from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use leat_sdk::Load;

use crate::files::selection::Selection;
use crate::files::store::{Stat, Visitor};

/// How long a file is remembered when its folder is away, or another folder stands in its place.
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
    selection: &'a Selection,
    state: &'a BTreeMap<String, String>,
    now: i64,
    deadline: Option<Instant>,
    /// Files that are new or have changed.
    pub untaken: Vec<(String, Stat)>,
    /// The identity of each folder that was read.
    pub folders: HashMap<String, String>,
    /// The paths in the state that are still there, and whether each is as it was taken.
    present: HashMap<&'a str, bool>,
    /// Files that are there and cannot be taken.
    pub stuck: Load,
    pub is_complete: bool,
    pub warnings: HashSet<String>,
}

impl<'a> Scan<'a> {
    pub fn new(selection: &'a Selection, state: &'a BTreeMap<String, String>, now: i64, patience: Duration) -> Self {
        let (untaken, folders, present, stuck, warnings) = Default::default();
        Self {
            selection,
            state,
            now,
            deadline: Instant::now().checked_add(patience),
            untaken,
            folders,
            present,
            stuck,
            is_complete: true,
            warnings,
        }
    }

    /// The path and version of each file that was taken and is still there.
    pub fn taken(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let unchanged = self.present.iter().filter(|(_, is_unchanged)| **is_unchanged);
        unchanged.map(|(path, _)| (*path, parts(&self.state[*path]).0))
    }

    /// What the state should now say, where that differs. A file is forgotten at once only if the
    /// very folder that it was in has been read without it.
    pub fn state_changes(&self) -> impl Iterator<Item = (&'a str, Option<String>)> {
        self.state.iter().filter_map(|(path, value)| {
            let (version, folder_then) = parts(value);
            let folder_now = self.folders.get(folder_of(path)).map(String::as_str);
            let away_since = folder_then.strip_prefix('~').and_then(|time| time.parse::<i64>().ok());
            let new_value = match (self.present.contains_key(path.as_str()), away_since) {
                (true, _) => Some(entry(version, folder_now.filter(|folder| *folder != folder_then)?)),
                (false, _) if folder_now == Some(folder_then) => None,
                (false, None) => Some(entry(version, &format!("~{}", self.now))),
                (false, Some(since)) if self.now - since >= ABSENCE_MILLIS => None,
                (false, Some(_)) => return None,
            };
            Some((path.as_str(), new_value))
        })
    }
}

fn parts(value: &str) -> (&str, &str) {
    value.split_once(' ').unwrap_or((value, ""))
}

impl Visitor for Scan<'_> {
    fn wants(&self, name: &str) -> bool {
        self.selection.is_visible(name)
    }

    fn wants_file(&mut self, folder: &str, name: &str) -> bool {
        self.selection.matches(folder, name).unwrap_or_else(|error| {
            self.unreadable(format!("The filters cannot be tried on {name}: {error}"));
            false
        })
    }

    fn file(&mut self, path: String, stat: Stat) {
        let known = self.state.get_key_value(&path);
        let is_taken = known.is_some_and(|(_, value)| parts(value).0 == stat.version);
        self.present.extend(known.map(|(path, _)| (path.as_str(), is_taken)));
        if !is_taken && self.selection.admits(&stat, self.now) {
            self.untaken.push((path, stat));
        }
    }

    fn folder(&mut self, path: String, identity: String) {
        self.folders.insert(path, identity);
    }

    fn skipped(&mut self, message: String, size: Option<u64>) {
        size.into_iter().for_each(|bytes| self.stuck += Load { flowfiles: 1, bytes });
        self.warnings.insert(message);
    }

    fn has_had_enough(&mut self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.is_complete &= !is_late;
        is_late
    }

    fn unreadable(&mut self, message: String) {
        self.is_complete = false;
        self.warnings.insert(message);
    }
}
