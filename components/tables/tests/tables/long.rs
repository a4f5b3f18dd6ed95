//! FlowFiles that are worked on in several pieces.

use crate::support::*;

const ROWS: usize = 9000;

fn orders(pad: usize) -> String {
    "id;key;price;pad\n".to_owned()
        + &(0..ROWS).map(|id| format!("{id};k{};{id},50;{}\n", id % 700, "x".repeat(pad))).collect::<String>()
}

const SEMICOLONS: &str = "CSVRecordSetWriter value_separator = ';'";

#[test]
fn an_update_counts_records_in_order_and_leaves_other_columns_as_they_came() {
    let mut runner = runner("UpdateRecord", CSV_IN, SEMICOLONS, "dynamic.'/n' = '${record.index}'");
    let csv = orders(80);
    let numbered =
        csv.lines().enumerate().map(|(n, line)| if n == 0 { format!("{line};n\n") } else { format!("{line};{n}\n") });
    assert!(outcome(&mut runner, &csv).unwrap() == numbered.collect::<String>().into_bytes());
}

#[test]
fn partitions_keep_their_order_also_past_what_memory_holds() {
    // More than one run of rows.
    let csv = orders(5000);
    let mut runner = runner("PartitionRecord", CSV_IN, SEMICOLONS, "dynamic.key = '/key'");
    runner.enqueue(&[], &csv).run().unwrap();
    let parts = runner.take("success");
    assert_eq!(parts.len(), 700);
    let lines: Vec<_> = csv.lines().skip(1).collect();
    for (key, part) in parts.iter().enumerate() {
        assert_eq!(part.attribute("key"), Some(format!("k{key}").as_str()));
        assert!(part.text().lines().skip(1).eq(lines.iter().copied().skip(key).step_by(700)), "{key}");
    }
}

#[test]
fn splits_hold_every_row_once() {
    let csv = orders(80);
    let mut runner = runner("SplitRecord", CSV_IN, SEMICOLONS, "properties.records_per_split = 1234");
    runner.enqueue(&[], &csv).run().unwrap();
    let splits = texts(&mut runner, "splits");
    assert!(splits.len() == 8 && splits.iter().flat_map(|split| split.lines().skip(1)).eq(csv.lines().skip(1)));
}
