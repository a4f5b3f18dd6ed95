//! Visits each folder under a root once, whatever links there are.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{as_text, on_disk, stat_of};
use crate::store::{Reach, Visitor};

struct Walk<'a> {
    root: &'a Path,
    reach: Reach,
    visitor: &'a mut dyn Visitor,
    /// By path from the root, and where each really is.
    folders: Vec<(String, PathBuf)>,
    /// They come last and in order, so that a folder with two names has the same one in every scan.
    links: BTreeMap<String, PathBuf>,
    visited: HashSet<PathBuf>,
    devices: HashSet<Option<u64>>,
}

pub fn walk(root: &Path, reach: Reach, visitor: &mut dyn Visitor) -> io::Result<()> {
    let real_root = fs::canonicalize(root)?;
    let folders = Vec::new();
    let links = BTreeMap::new();
    let visited = HashSet::from([real_root.clone()]);
    let mut walk = Walk { root, reach, visitor, folders, links, visited, devices: HashSet::new() };
    walk.read("", &real_root)?;
    while let Some((folder, real)) = walk.folders.pop().or_else(|| walk.links.pop_first()) {
        if real_root.starts_with(&real) || !walk.visited.insert(real.clone()) {
            let link = root.join(&folder);
            let real = real.display();
            let message = format!("{} is passed over: a link leads it back to {real}.", link.display());
            walk.visitor.skipped(message, None);
        } else if let Err(error) = walk.read(&folder, &real) {
            walk.report(&folder, &error);
        }
    }
    Ok(())
}

impl Walk<'_> {
    fn read(&mut self, folder: &str, real: &Path) -> io::Result<()> {
        let metadata = fs::metadata(real)?;
        if self.devices.insert(leat_platform::device_of(&metadata)) {
            self.visitor.entered_file_system(folder);
        }
        let mut is_whole = true;
        for entry in fs::read_dir(real)? {
            let entry = entry?;
            if let Err(error) = self.visit(folder, &entry) {
                is_whole &= error.kind() == ErrorKind::NotFound;
                self.report(&path_in(folder, &as_text(&entry.file_name())), &error);
            }
        }
        if is_whole {
            self.visitor.folder(folder.into(), leat_platform::folder_id(&metadata));
        }
        Ok(())
    }

    fn visit(&mut self, folder: &str, entry: &DirEntry) -> io::Result<()> {
        let raw_name = entry.file_name();
        let name = as_text(&raw_name);
        if !self.visitor.wants(&name) {
            return Ok(());
        }
        let shown = || self.root.join(folder).join(&*name).display().to_string();
        let is_link = entry.file_type()?.is_symlink();
        let kind = match is_link.then(|| fs::metadata(entry.path())) {
            None => entry.file_type()?,
            Some(Ok(metadata)) => metadata.file_type(),
            Some(Err(_)) if !self.visitor.wants_file(folder, &name) => return Ok(()),
            Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
            Some(Err(error)) => {
                self.visitor.skipped(format!("The link {} leads nowhere: {error}.", shown()), None);
                return Ok(());
            }
        };
        let path = path_in(folder, &name);
        // Only on Windows, where a name can hold half a character.
        let is_misnamed = on_disk(Path::new(&*name)).as_os_str() != raw_name;
        let misnamed = is_misnamed.then(|| format!("The name of {} is not Unicode. Rename it.", shown()));
        if kind.is_file() && self.visitor.wants_file(folder, &name) {
            let metadata = if is_link { fs::metadata(entry.path()) } else { entry.metadata() }?;
            match misnamed {
                Some(message) => self.visitor.skipped(message, Some(metadata.len())),
                None => self.visitor.file(path, stat_of(&metadata)),
            }
        } else if kind.is_dir() && self.reach.subfolders {
            match misnamed {
                Some(message) => self.visitor.unreadable(&path, message),
                None if !is_link => self.folders.push((path, entry.path())),
                None if self.reach.linked_folders => drop(self.links.insert(path, fs::canonicalize(entry.path())?)),
                None => self.visitor.skipped(format!("{} is a link to a folder, and is left alone.", shown()), None),
            }
        }
        Ok(())
    }

    /// What has gone since its folder was read is no trouble.
    fn report(&mut self, path: &str, error: &io::Error) {
        if error.kind() != ErrorKind::NotFound {
            let message = format!("{} cannot be read, and is passed over: {error}.", self.root.join(path).display());
            self.visitor.unreadable(path, message);
        }
    }
}

fn path_in(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}
