//! Tables of many pieces, and of more bytes than a query may keep in memory.

use std::fmt::Write;
use std::sync::LazyLock;

use crate::{answer, on_csv, on_json, run, runner_with, to_parquet};

const ROWS: usize = 120_000;
const SMALL_MEMORY: &str = "properties.memory_limit = '16 MB'";

/// Each key comes twice.
fn key(id: usize) -> String {
    format!("k{:0>300}", id * 7919 % (ROWS / 2))
}

/// 37 MB.
static TABLE: LazyLock<String> = LazyLock::new(|| lines("id,key", (0..ROWS).map(|id| format!("{id},{}", key(id)))));

fn lines(header: &str, rows: impl Iterator<Item = String>) -> String {
    let mut text = format!("{header}\n");
    for row in rows {
        writeln!(text, "{row}").unwrap();
    }
    text
}

#[track_caller]
fn check_spilling(sql: &str, expected: &str) {
    let found = run(runner_with("csv", "to_csv", sql, SMALL_MEMORY).unwrap(), &[], &*TABLE);
    assert!(found == expected, "{}", &found[..found.len().min(500)]);
}

#[test]
fn a_sort_spills_and_keeps_the_order_of_ties() {
    let mut ids: Vec<_> = (0..ROWS).collect();
    ids.sort_by_cached_key(|id| key(*id));
    check_spilling(
        "SELECT * FROM FLOWFILE ORDER BY key",
        &lines("id,key", ids.iter().map(|id| format!("{id},{}", key(*id)))),
    );
}

#[test]
fn totals_spill() {
    let totals = (0..ROWS / 2).map(|id| format!("{},2,{}", key(id), 2 * id + ROWS / 2));
    check_spilling("SELECT key, COUNT(*) AS n, SUM(id) AS s FROM FLOWFILE GROUP BY key", &lines("key,n,s", totals));
}

#[test]
fn a_join_spills() {
    let pairs =
        (0..ROWS).map(|id| format!("{id},{}", if id < ROWS / 2 { (id + ROWS / 2).to_string() } else { String::new() }));
    let sql = "SELECT a.id, b.id FROM FLOWFILE a LEFT JOIN FLOWFILE b ON a.key = b.key AND a.id < b.id";
    check_spilling(sql, &lines("id,id0", pairs));
}

#[test]
fn a_step_that_cannot_spill_names_the_limit() {
    for sql in ["SELECT string_agg(key, '') FROM FLOWFILE", "SELECT key, ntile(2) OVER () FROM FLOWFILE"] {
        let runner = runner_with("csv", "to_csv", sql, SMALL_MEMORY).unwrap();
        assert!(run(runner, &[], &*TABLE).contains("raise `memory_limit`"), "{sql}");
    }
}

#[test]
fn the_last_row_has_its_say_in_the_type_of_a_column() {
    let rows = || (0..20_000).map(|id| format!("1,{}", key(id)));
    let table = |last: &str| lines("n,key", rows().chain([format!("{last},x")]));
    assert_eq!(on_csv("SELECT SUM(n) AS s FROM FLOWFILE", &table("0.25")), "s\n20000.25\n");
    assert_eq!(on_csv("SELECT n * 2 AS n FROM FLOWFILE LIMIT 1", &table("0.25")), "n\n2.00\n");
    assert!(on_csv("SELECT SUM(n) FROM FLOWFILE", &table("n/a")).starts_with("line 20002: out: in the column n"));
}

#[test]
fn a_long_limit_and_the_totals_of_a_window_spill() {
    let mut keys: Vec<_> = (0..ROWS).map(key).collect();
    keys.sort();
    check_spilling("SELECT key FROM FLOWFILE ORDER BY key LIMIT 100000", &lines("key", keys.into_iter().take(100_000)));
    let counted = (0..ROWS).map(|id| format!("{},2", key(id)));
    check_spilling("SELECT key, COUNT(*) OVER (PARTITION BY key) AS n FROM FLOWFILE", &lines("key,n", counted));
}

#[test]
fn every_kind_of_join_gives_the_same_when_it_spills() {
    for rest in [
        "a FULL JOIN FLOWFILE b ON a.key = b.key AND a.id % 3 = 0 AND b.id > a.id",
        "a WHERE EXISTS (SELECT 1 FROM FLOWFILE b WHERE a.key = b.key AND b.id > a.id) OR a.id % 7 = 0",
        "a WHERE NOT EXISTS (SELECT 1 FROM FLOWFILE b WHERE a.key = b.key AND b.id % 5 = 0)",
    ] {
        let sql = format!("SELECT COUNT(*) AS n, SUM(a.id) AS s FROM FLOWFILE {rest}");
        let in_memory = on_csv(&sql, &TABLE);
        assert!(in_memory.starts_with("n,s\n"), "{in_memory}");
        check_spilling(&sql, &in_memory);
    }
}

#[test]
fn filters_and_totals_work_across_the_pieces_of_each_format() {
    let rows = || (0..60_000).map(|id| (id, ["new", "paid", "returned"][id % 3], id % 20));
    let csv = lines(
        "id,status,quantity,note",
        rows().map(|(id, status, quantity)| format!("{id},{status},{quantity},{}", key(1).split_at(40).0)),
    );
    let kept = rows().filter(|(_, status, quantity)| *quantity > 10 && *status != "returned");
    let filtered = on_csv("SELECT * EXCEPT (note) FROM FLOWFILE WHERE quantity > 10 AND status <> 'returned'", &csv);
    assert!(
        filtered == lines("id,status,quantity", kept.map(|(id, status, quantity)| format!("{id},{status},{quantity}")))
    );

    let totals = "SELECT status, COUNT(*) AS orders, SUM(quantity) AS items FROM FLOWFILE GROUP BY status";
    let expected = "status,orders,items\nnew,20000,190000\npaid,20000,190000\nreturned,20000,190000\n";
    assert_eq!(on_csv(totals, &csv), expected);
    assert_eq!(answer("parquet", "to_csv", totals, to_parquet("csv", "SELECT * FROM FLOWFILE", &csv)), expected);

    let json = |id: usize| {
        if id.is_multiple_of(2) {
            format!(r#"{{"level":"INFO","id":{id}"#)
        } else {
            format!(r#"{{"ms":1.50,"level":"WARN","of":[{id}]"#)
        }
    };
    let logs: String = (0..60_000).map(|id| json(id) + "}\n{\"level\":\"DEBUG\"}\n").collect();
    let tagged: Vec<_> = (0..60_000).map(|id| json(id) + r#","env":"prod"}"#).collect();
    assert!(
        on_json("SELECT *, 'prod' AS env FROM FLOWFILE WHERE level <> 'DEBUG'", &logs)
            == format!("[{}]", tagged.join(","))
    );
}

#[test]
fn rows_that_grow_long_still_spill() {
    let text = |id: usize| format!("{id}{}", "x".repeat(if id < 400 { 3_000 } else { 50_000 }));
    let table = lines("id,text", (0..1_000).map(|id| format!("{id},{}", text(id))));
    let sql = "SELECT SUM(length(b.text) + length(a.text)) AS n FROM FLOWFILE a JOIN FLOWFILE b USING (id)";
    let found = run(runner_with("csv", "to_csv", sql, SMALL_MEMORY).unwrap(), &[], table);
    assert_eq!(found, format!("n\n{}\n", 2 * (0..1_000).map(|id| text(id).len()).sum::<usize>()));
}
