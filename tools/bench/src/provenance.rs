//! Searches among a million events, and among ten million.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::logs::{entries, write_input};
use crate::report::{at_least, at_most, figure, median};
use crate::work_dir::{WorkDir, megabytes_in};

const FLOW: &str = include_str!("../flows/lines.flow.toml");
/// A line makes a little over five events.
const LINES: u64 = 200_000;

pub fn searches(work_dir: &WorkDir) -> Result<()> {
    let small = measure(work_dir, work_dir.scaled(LINES))?;
    let large = measure(work_dir, work_dir.scaled(10 * LINES))?;
    for (index, what) in [(1, "one lineage"), (2, "a search by filename")] {
        at_most(&format!("{what}: time among ten times the events"), large[index] / small[index], "times", 3.0);
        at_least(&format!("{what}: quicker than a full scan"), large[0] / large[index], "times", 50.0);
    }
    Ok(())
}

/// The seconds for a full scan, a lineage and a search by filename.
fn measure(work_dir: &WorkDir, lines: u64) -> Result<[f64; 3]> {
    write_input(work_dir, "logs.jsonl", entries(lines).map(|entry| entry.json("")))?;
    std::fs::write(work_dir.path("in/rare.jsonl"), entries(3).map(|entry| entry.json("") + "\n").collect::<String>())?;
    work_dir.let_input_settle();
    work_dir.run_afresh(FLOW)?;
    let (scan, middle) = search(work_dir, &[&format!("fragment.index:{}", lines / 2)])?;
    let uuid = middle["flowfile"].as_str().context("an event names its FlowFile")?;
    let events: f64 = search(work_dir, &["type:SEND"])?.1["id"].as_str().context("an event has an id")?.parse()?;
    let typical =
        |arguments: &[&str]| (0..5).map(|_| Ok(search(work_dir, arguments)?.0)).collect::<Result<Vec<_>>>().map(median);
    let seconds = [scan, typical(&["--lineage", uuid])?, typical(&["filename:rare.jsonl"])?];
    figure(
        &format!("{events} events: scan, lineage, filename"),
        format!("{:.1?} ms", seconds.map(|time| time * 1000.0)),
    );
    let stored = megabytes_in(&work_dir.path("data/provenance")) + megabytes_in(&work_dir.path("data/log"));
    at_most("disk for an event", stored * f64::from(1 << 20) / events, "bytes", 60.0);
    Ok(seconds)
}

/// The time that `leat provenance` takes, and the last event that it finds.
fn search(work_dir: &WorkDir, arguments: &[&str]) -> Result<(f64, Value)> {
    let mut leat = Command::new(std::env::current_exe()?.with_file_name("leat"));
    let started = Instant::now();
    leat.args(["provenance", "bench.flow.toml", "--data", "data", "--json"])
        .args(arguments)
        .current_dir(work_dir.path(""));
    let output = leat.output()?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let last =
        str::from_utf8(&output.stdout)?.lines().next_back().with_context(|| format!("{arguments:?} found nothing"))?;
    Ok((seconds, serde_json::from_str(last)?))
}
