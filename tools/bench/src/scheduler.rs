//! What waiting costs, and what a dead sink costs.

use std::fmt::Write;
use std::fs;
use std::time::Instant;

use anyhow::Result;

use crate::files;
use crate::report::{at_least, at_most, median};
use crate::work_dir::WorkDir;

const CHAINS: usize = 50;
const CHAIN_LENGTH: usize = 10;

pub fn idle(work_dir: &WorkDir) -> Result<()> {
    let mut flow = String::from("leat = 1\nname = \"Idle\"\n");
    for chain in 0..CHAINS {
        fs::create_dir(work_dir.path(&format!("in-{chain}")))?;
        writeln!(flow, "[processors.p{chain}-0]\ntype = 'GetFile'\nproperties.input_directory = 'in-{chain}'")?;
        for step in 1..CHAIN_LENGTH {
            let settings = match step + 1 {
                CHAIN_LENGTH => "type = 'PutFile'\nproperties.directory = 'out'",
                _ => "type = 'UpdateAttribute'\ndynamic.name = '${filename:toUpper()}'",
            };
            let from = format!("p{chain}-{}", step - 1);
            let to = format!("p{chain}-{step}");
            writeln!(flow, "[processors.{to}]\n{settings}")?;
            writeln!(flow, "[connections.to-{to}]\nfrom = '{from}'\non = ['success']\nto = '{to}'")?;
        }
    }
    let mut leat = work_dir.start(&flow, &[])?;
    std::thread::sleep(work_dir.seconds(3));
    let before = leat.cpu_seconds()?;
    let started = Instant::now();
    // Long enough for every source to scan its folder again.
    std::thread::sleep(work_dir.seconds(30));
    leat.check_running()?;
    let share = (leat.cpu_seconds()? - before) / started.elapsed().as_secs_f64();
    at_most(&format!("{} processors with no data: CPU", CHAINS * CHAIN_LENGTH), share * 100.0, "% of a core", 0.2);
    at_most("RSS", leat.resident_megabytes(), "MB", 60.0);
    Ok(())
}

pub fn failover(work_dir: &WorkDir) -> Result<()> {
    files::write_input(work_dir)?;
    // No folder can be made inside a file.
    fs::write(work_dir.path("dead"), "")?;
    let mut healthy = Vec::new();
    let mut degraded = Vec::new();
    for _ in 0..5 {
        healthy.push(work_dir.run_afresh(files::FLOW)?.seconds);
        degraded.push(work_dir.run_afresh(include_str!("../flows/failover.flow.toml"))?.seconds);
        files::check_output(work_dir)?;
    }
    let share = median(healthy) / median(degraded);
    at_least("with the first of two sinks dead, against one healthy sink", share * 100.0, "%", 90.0);
    Ok(())
}
