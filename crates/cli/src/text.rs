//! Wording and printing that the commands share.

use std::io::{self, Write};

use leat_flow::{Backlog, BacklogReport, DataSize, Load, Precision};
use serde::Serialize;

/// Such as `1 FlowFile` or `3 FlowFiles`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn load(load: Load) -> String {
    format!("{} ({})", count(load.flowfiles, "FlowFile"), DataSize(load.bytes).approximate())
}

pub fn local_time(milliseconds: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S%.3f").to_string()
}

/// Names and messages come from outside, and must not be able to steer the terminal.
pub fn one_line(text: &str) -> String {
    let show = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(show).collect()
}

pub fn backlog(report: &BacklogReport) -> String {
    match report {
        BacklogReport::Reported(backlog) if backlog.is_caught_up() => "caught up".into(),
        BacklogReport::Reported(backlog) if backlog.has_numbers() => amount(backlog),
        BacklogReport::Reported(_) | BacklogReport::Unknown => "cannot say just now".into(),
        BacklogReport::Failed { error } => format!("failed: {}", one_line(error)),
        BacklogReport::Unsupported => String::new(),
    }
}

fn amount(backlog: &Backlog) -> String {
    let parts = [
        backlog.flowfiles.map(|files| count(files, "file")),
        backlog.records.map(|records| count(records, "record")),
        backlog.bytes.map(|bytes| DataSize(bytes).approximate()),
    ];
    let bound = if backlog.precision == Precision::AtLeast { "at least " } else { "" };
    format!("{bound}{}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// For `-p` and `-a`.
pub fn name_and_value(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}
