//! The baseline: the same job in rsyslog, with its queue in memory.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::logs::Checksum;
use crate::process::Process;
use crate::work_dir::WorkDir;

/// Seconds until its last line is in the file. It never ends by itself.
pub fn filter(work_dir: &WorkDir, input: &str, wanted: Checksum) -> Result<f64> {
    work_dir.clear("data out")?;
    let input = work_dir.path("in").join(input);
    let output = work_dir.path("out/kept.jsonl");
    let configuration = format!(
        r#"global(workDirectory={:?} localHostname="bench" net.enableDNS="off")
        module(load="imfile")
        module(load="mmjsonparse")
        template(name="whole" type="string" string="%$!%\n")
        ruleset(name="filter" queue.type="FixedArray" queue.size="100000" queue.dequeueBatchSize="1024") {{
          action(type="mmjsonparse" cookie="")
          if $!level == "DEBUG" then stop
          set $!env = "prod";
          action(type="omfile" file={output:?} template="whole" ioBufferSize="256k")
        }}
        input(type="imfile" file={input:?} tag="bench" addMetadata="off" ruleset="filter")"#,
        work_dir.path("data")
    );
    fs::write(work_dir.path("rsyslog.conf"), configuration)?;
    let mut tail = File::create_new(&output)?;
    let mut command = Command::new("/usr/sbin/rsyslogd");
    command.args(["-n", "-iNONE", "-f"]).arg(work_dir.path("rsyslog.conf"));
    let mut rsyslog = Process::start(&mut command).context("rsyslogd did not start")?;

    let mut lines = 0;
    let mut fresh = Vec::new();
    while lines < wanted.lines {
        std::thread::sleep(Duration::from_millis(20));
        rsyslog.check_running()?;
        tail.read_to_end(&mut fresh)?;
        lines += fresh.drain(..).filter(|byte| *byte == b'\n').count() as u64;
    }
    let seconds = rsyslog.elapsed().as_secs_f64();
    drop(rsyslog);
    wanted.check(&work_dir.path("out")).map(|()| seconds)
}
