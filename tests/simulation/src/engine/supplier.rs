//! The program outside that writes the input: whole files, or lines at the end of a log that it rotates. All that it
//! writes is durable at once.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use leat_store::{Disk, SimDisk, replace_file};

use super::folders::{Folders, INPUT, OUTPUTS};
use super::lines::{self, Line};

pub const LOG: &str = "/in/app.log";
/// What a file holds that has taken a name in the output folders.
pub const FOREIGN_CONTENT: &[u8] = b"not from the flow";
pub const MOST_LINES_AT_ONCE: usize = 4;
pub const MOST_LINES: usize = 40;

#[derive(Default)]
pub struct Supplier {
    count: usize,
    files: BTreeMap<String, Range<Line>>,
    /// Those whose file's name is taken in the output folders.
    obstructed: BTreeSet<Line>,
}

impl Supplier {
    pub fn prepare(disk: &SimDisk) -> io::Result<()> {
        create_folder(disk, Path::new(INPUT))
    }

    /// How many lines it has written.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn has_more(&self) -> bool {
        self.count + MOST_LINES_AT_ONCE <= MOST_LINES
    }

    /// By name. A log is not among them.
    pub fn files(&self) -> &BTreeMap<String, Range<Line>> {
        &self.files
    }

    pub fn is_obstructed(&self, line: Line) -> bool {
        self.obstructed.contains(&line)
    }

    /// With `obstructs`, another file takes its name in the output folders.
    pub fn write_file(&mut self, folders: &Folders, obstructs: bool, rng: &mut Rng) -> io::Result<()> {
        let disk = folders.disk();
        let (lines, bytes) = self.next_lines(folders, rng);
        let name = format!("{:03}.txt", lines.start);
        if obstructs {
            for folder in OUTPUTS.map(Path::new) {
                create_folder(&disk, folder)?;
                replace_file(&disk, &folder.join(&name), FOREIGN_CONTENT)?;
            }
            self.obstructed.extend(lines.clone());
        }
        replace_file(&disk, &Path::new(INPUT).join(&name), &bytes)?;
        self.files.insert(name, lines);
        Ok(())
    }

    pub fn write_to_log(&mut self, folders: &Folders, rng: &mut Rng) -> io::Result<()> {
        let disk = folders.disk();
        let log = Path::new(LOG);
        if self.count > 0 && rng.u8(..4) == 0 {
            disk.rename(log, Path::new(&format!("{LOG}.{}", self.count)))?;
        }
        let (_, bytes) = self.next_lines(folders, rng);
        match disk.open(log) {
            Ok(file) => file.write_at(&bytes, file.size()?).and_then(|()| file.sync()),
            Err(_) => replace_file(&disk, log, &bytes),
        }
    }

    fn next_lines(&mut self, folders: &Folders, rng: &mut Rng) -> (Range<Line>, Vec<u8>) {
        let lines = self.count..self.count + rng.usize(1..=MOST_LINES_AT_ONCE);
        self.count = lines.end;
        for line in lines.clone() {
            folders.note_written(line);
        }
        (lines.clone(), lines.flat_map(lines::text).collect())
    }
}

fn create_folder(disk: &SimDisk, folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent() else { return Ok(()) };
    create_folder(disk, parent)?;
    if disk.real_path(folder).is_err() {
        disk.create_dir(folder)?;
    }
    disk.sync_dir(parent)
}
