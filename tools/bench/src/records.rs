//! The memory of the record processors, on 100 MB and on 1 GB.

use anyhow::{Result, ensure};

use crate::logs::{entries, write_input};
use crate::report::figure;
use crate::work_dir::{WorkDir, megabytes_in};

const LINES_IN_100_MB: u64 = 500_000;

/// A name, the processor's settings, its writer and the relationship of its results.
const CASES: [(&str, &str, &str, &str); 7] = [
    ("ConvertRecord, to CSV", "", "CSVRecordSetWriter", "success"),
    ("ConvertRecord, to Parquet", "", "ParquetRecordSetWriter", "success"),
    ("UpdateRecord", r#"dynamic."/service" = "${field.value:toUpper()}""#, "JsonRecordSetWriter", "success"),
    ("SplitRecord", "properties.records_per_split = 10000", "JsonRecordSetWriter", "splits"),
    ("PartitionRecord", r#"dynamic.level = "/level""#, "JsonRecordSetWriter", "success"),
    ("MergeRecord", "", "JsonRecordSetWriter", "merged"),
    ("QueryRecord, sorting", r#"dynamic.all = "SELECT * FROM FLOWFILE ORDER BY user""#, "JsonRecordSetWriter", "all"),
];

pub fn memory(work_dir: &WorkDir) -> Result<()> {
    let mut peaks = Vec::new();
    for lines in [LINES_IN_100_MB, 10 * LINES_IN_100_MB] {
        write_input(work_dir, "logs.jsonl", entries(work_dir.scaled(lines)).map(|entry| entry.json("")))?;
        for (name, settings, writer, relationship) in CASES {
            let processor = name.split(',').next().unwrap_or(name);
            let flow = include_str!("../flows/records.flow.toml")
                .replace("PROCESSOR", processor)
                .replace("# SETTINGS", settings)
                .replace("WRITER", writer)
                .replace("RELATIONSHIP", relationship);
            peaks.push(work_dir.run_afresh(&flow)?.peak_megabytes);
            let share = megabytes_in(&work_dir.path("out")) / megabytes_in(&work_dir.path("in"));
            ensure!(share > 0.1, "{name} wrote too little");
        }
    }
    for (index, (name, ..)) in CASES.iter().enumerate() {
        figure(&format!("{name}: peak RSS"), format!("{:.0} MB, then {:.0}", peaks[index], peaks[CASES.len() + index]));
    }
    Ok(())
}
