//! Content that is long enough to be cut into pieces, and read on several cores.

use fastrand::Rng;

use crate::support::*;

const LINES_OUT: &str = "JsonRecordSetWriter output_grouping = 'output-oneline'";
const ROWS: usize = 12_000;

fn awkward_text(rng: &mut Rng) -> String {
    let parts = ["plain words, and more of them", "\"", "\n", "\r\n", "é", "}\n{", "\\", "],[", " "];
    format!("a{}z", (0..rng.usize(..8)).map(|_| rng.choice(parts).unwrap()).collect::<String>())
}

#[test]
fn csv_is_cut_only_between_rows() {
    for (seed, separator, end) in [(1, ",", "\n"), (2, ";", "\r\n"), (3, "::", "\r")] {
        let mut rng = Rng::with_seed(seed);
        let mut csv = format!("id{separator}size{separator}note{end}");
        let mut expected = String::new();
        for id in 0..ROWS {
            let note = awkward_text(&mut rng);
            // A quote inside a bare field opens nothing.
            let size = if rng.bool() { "5\" pipe" } else { "small" };
            csv += &format!("{id}{separator}{size}{separator}\"{}\"{end}", note.replace('"', "\"\""));
            expected += &format!("{}\n", serde_json::json!({"id": id, "size": size, "note": note}));
        }
        let reader = format!("CSVReader value_separator = '{separator}'\ntrust_quotes = true");
        assert!(convert(&reader, LINES_OUT, &csv) == expected, "{separator}");
    }
}

#[test]
fn json_is_cut_only_between_records() {
    let mut rng = Rng::with_seed(4);
    let record = |id: usize| match rng.u8(..3) {
        0 => serde_json::json!({"id": id, "note": awkward_text(&mut rng)}),
        1 => serde_json::json!({"parts": [{"a": awkward_text(&mut rng)}, {"a": []}], "id": id}),
        _ => serde_json::json!({"id": id.to_string(), "note": null}),
    };
    let records: Vec<_> = (0..ROWS).map(record).collect();
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let pretty: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    let array = serde_json::Value::from(records);
    for json in [&lines, &pretty, &array.to_string(), &format!("{array:#}"), &lines.replace("}\n{", "}{")] {
        assert!(convert(JSON_IN, LINES_OUT, json) == lines, "{}", &json[..60]);
    }
}

/// Rows of `id,v`, with `late` as the value of one.
fn with_late(usual: &str, late: &str, at: usize) -> String {
    let row = |id| format!("{id},{},{}\n", if id == at { late } else { usual }, "x".repeat(60));
    "id,v,pad\n".to_owned() + &(0..ROWS).map(row).collect::<String>()
}

#[test]
fn a_columns_type_comes_from_all_its_values_wherever_they_stand() {
    for at in [0, ROWS / 2, ROWS - 30] {
        for (usual, late, as_json, from_parquet) in [
            ("7", "007", "\"7\"", "\"7\""),
            ("7", "0.25", "7", "7.00"),
            ("", "5", "null", "null"),
            ("2026-01-31", "2026-01-31T10:00:00", "\"2026-01-31\"", "\"2026-01-31T00:00:00\""),
            ("03/04/2026", "13/04/2026", "\"03/04/2026\"", "\"2026-04-03\""),
        ] {
            let csv = with_late(usual, late, at);
            let second = |json: String| json.lines().nth(1).unwrap().to_owned();
            assert!(second(convert(CSV_IN, LINES_OUT, &csv)).contains(&format!("\"v\":{as_json},")), "{late} at {at}");
            let parquet = convert_bytes(CSV_IN, "ParquetRecordSetWriter", &csv).unwrap();
            let back = convert("ParquetReader", LINES_OUT, parquet);
            assert_eq!(back.lines().count(), ROWS);
            assert!(second(back).contains(&format!("\"v\":{from_parquet},")), "{late} at {at}");
        }
    }
}

#[test]
fn the_first_bad_row_is_named_by_its_line() {
    let csv = with_late("7", "7,8", 9000).replace("\n11000,7,", "\n11000,");
    assert_unreadable(CSV_IN, csv, &["line 9002:", "has no column"]);
}

#[test]
fn a_totals_row_is_found_at_the_end_of_a_long_file() {
    let csv = with_late("1", "1", 0) + &format!("Total,{ROWS},\n");
    assert_eq!(convert(CSV_IN, LINES_OUT, csv).lines().count(), ROWS);
}
