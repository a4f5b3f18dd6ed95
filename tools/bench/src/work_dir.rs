//! A benchmark's temporary folder, and `leat` at work in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{Finished, Process};

/// A source takes a file once nothing has touched it for a second.
const SETTLING: Duration = Duration::from_millis(1100);

/// Flows read from `in`, write to `out` and keep their data in `data`.
pub struct WorkDir {
    folder: TempDir,
    shrink: u64,
}

impl WorkDir {
    pub fn new(shrink: u64) -> Result<Self> {
        // Beside the build, since the system's temporary folder may be in memory, where a sync is free.
        let folder = tempfile::Builder::new().prefix("bench-").tempdir_in(env::current_exe()?.with_file_name(""))?;
        Ok(Self { folder, shrink })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A count, at the scale of this run.
    pub fn scaled(&self, count: u64) -> u64 {
        (count / self.shrink).max(1)
    }

    pub fn seconds(&self, seconds: u64) -> Duration {
        Duration::from_millis(self.scaled(seconds * 1000))
    }

    /// Empties these folders, named between spaces.
    pub fn clear(&self, names: &str) -> Result<()> {
        for path in names.split(' ').map(|name| self.path(name)) {
            if path.exists() {
                fs::remove_dir_all(&path)?;
            }
            fs::create_dir(path)?;
        }
        // So that what came before is not written out on the next contender's time.
        Command::new("sync").status()?;
        Ok(())
    }

    pub fn let_input_settle(&self) {
        std::thread::sleep(SETTLING);
    }

    pub fn start(&self, flow: &str, options: &[&str]) -> Result<Process> {
        let file = self.path("bench.flow.toml");
        fs::write(&file, flow)?;
        let mut leat = Command::new(env::current_exe()?.with_file_name("leat"));
        Process::start(leat.arg("run").arg(file).arg("--data").arg(self.path("data")).args(options))
    }

    /// Until it is idle, which it must reach with nothing left over.
    pub fn run(&self, flow: &str) -> Result<Finished> {
        self.start(flow, &["--until-idle"])?.wait()?.succeeded()
    }

    pub fn run_afresh(&self, flow: &str) -> Result<Finished> {
        self.clear("data out")?;
        self.run(flow)
    }
}

/// With their sizes. Files that go away meanwhile are left out.
pub fn files_in(folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?.len())))
}

pub fn megabytes_in(folder: &Path) -> f64 {
    files_in(folder).map(|(_, size)| size).sum::<u64>() as f64 / f64::from(1 << 20)
}

/// The flow with one more line in a processor's table.
pub fn with_setting(flow: &str, processor: &str, line: &str) -> String {
    let header = format!("[processors.{processor}]\n");
    assert!(flow.contains(&header), "the flow has no processor `{processor}`");
    flow.replace(&header, &format!("{header}{line}\n"))
}
