//! Queues and transactions that are larger than memory.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::logs::{Checksum, write_input};
use crate::process::Finished;
use crate::report::{at_most, figure, median};
use crate::work_dir::{WorkDir, with_setting};

const FLOWFILES: u64 = 10_000_000;

pub fn long_queue(work_dir: &WorkDir) -> Result<()> {
    let mut opening = Vec::new();
    for count in [FLOWFILES / 10, FLOWFILES].map(|count| work_dir.scaled(count)) {
        let flow =
            with_setting(include_str!("../flows/queue.flow.toml"), "make", &format!("properties.batch_size = {count}"));
        work_dir.clear("data")?;
        let filled = leave_queued(work_dir, &flow, count)?;
        let nothing_runs = with_setting(&flow, "make", "disabled = true");
        let times = (0..5).map(|_| leave_queued(work_dir, &nothing_runs, count).map(|run| run.seconds));
        opening.push(median(times.collect::<Result<_>>()?));
        at_most(&format!("{count} queued: peak RSS"), filled.peak_megabytes, "MB", 200.0);
        figure(&format!("{count} queued: opening and closing"), format!("{:.0} ms", opening[opening.len() - 1] * 1e3));
    }
    at_most("opening ten times as many", opening[1] / opening[0], "times", 5.0);
    Ok(())
}

pub fn split_with_a_crash(work_dir: &WorkDir) -> Result<()> {
    let count = work_dir.scaled(FLOWFILES);
    let mut wanted = Checksum::default();
    let lines = (0..count).map(|number| format!("line {number}")).inspect(|line| wanted.add(line.as_str()));
    write_input(work_dir, "lines.txt", lines)?;
    let flow = include_str!("../flows/split.flow.toml");
    let only_splits = with_setting(flow, "merge", "disabled = true");

    work_dir.clear("data out")?;
    let whole = leave_queued(work_dir, &only_splits, count)?;
    figure(&format!("splitting {count} lines"), format!("{:.1} s", whole.seconds));
    at_most("peak RSS", whole.peak_megabytes, "MB", 300.0);

    work_dir.clear("data")?;
    let mut doomed = work_dir.start(&only_splits, &["--until-idle"])?;
    std::thread::sleep(Duration::from_secs_f64(whole.seconds / 2.0));
    doomed.check_running()?;
    drop(doomed);
    work_dir.run(flow)?;
    wanted.check(&work_dir.path("out"))?;
    figure("killed halfway, and run again", "every line once");
    Ok(())
}

/// Runs a flow that ends at a disabled processor.
fn leave_queued(work_dir: &WorkDir, flow: &str, count: u64) -> Result<Finished> {
    let run = work_dir.start(flow, &["--until-idle"])?.wait()?;
    ensure!(run.said.contains(&format!("{count} FlowFiles are left")), "not all are queued: {}", run.said);
    Ok(run)
}
