//! A flow that never ends. Its history has small budgets, so that it is soon in the state in which
//! it would be after hours.

use anyhow::Result;

use crate::report::{at_most, figure, median};
use crate::work_dir::{WorkDir, megabytes_in};

const SAMPLES: usize = 120;

pub fn memory_and_disk(work_dir: &WorkDir) -> Result<()> {
    let mut leat = work_dir.start(include_str!("../flows/steady.flow.toml"), &[])?;
    let mut memory = Vec::new();
    let mut disk = Vec::new();
    for _ in 0..SAMPLES {
        std::thread::sleep(work_dir.seconds(60) / SAMPLES as u32);
        leat.check_running()?;
        memory.push(leat.resident_megabytes());
        disk.push(megabytes_in(&work_dir.path("data")));
    }
    for (what, samples) in [("RSS", memory), ("data folder", disk)] {
        let quarters: Vec<_> = samples.chunks(SAMPLES / 4).map(|quarter| median(quarter.to_vec())).collect();
        figure(&format!("{what}, in each quarter of the run"), format!("{quarters:.0?} MB"));
        at_most(&format!("{what}, last quarter against the second"), quarters[3] / quarters[1], "times", 1.2);
    }
    Ok(())
}
