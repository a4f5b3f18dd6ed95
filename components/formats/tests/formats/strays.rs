//! Subtotals and repeated headers, far from both ends of a table.

use crate::excel::workbook;
use crate::support::*;

/// A table of `rows` rows of `place|item|amount`, with `stray` on `line`.
fn table(rows: usize, line: usize, stray: &str) -> String {
    let mut lines: Vec<_> = (0..rows).map(|row| format!("shop {row}|tea|{}", 100 + row % 7)).collect();
    lines.insert(0, "place|item|amount".into());
    lines.insert(line - 1, stray.into());
    lines.join("\n") + "\n"
}

fn both(table: &str) -> [(&'static str, Vec<u8>); 2] {
    [(CSV_IN, table.replace('|', ",").into_bytes()), ("ExcelReader", workbook(&[("S", table)]))]
}

#[test]
fn a_stray_row_is_a_bad_row_that_names_its_line_and_the_settings() {
    for stray in [
        "Subtotal||5",
        "North Total||5",
        "** TOTAL||5",
        "Итого||5",
        "place|item|amount",
        "PLACE|Item|amount",
        "\u{feff}place|item|amount",
    ] {
        for (reader, file) in both(&table(200, 150, stray)) {
            assert_unreadable(reader, &file, &[" 150:", "`footer_rows`", "`bad_rows`"]);
            assert_eq!(read(&format!("{reader} footer_rows = 0"), &file).matches('{').count(), 201);
            let mut rejecting = runner("ConvertRecord", reader, JSON_OUT, "properties.bad_rows = 'reject'");
            let json = String::from_utf8(outcome(&mut rejecting, &file).unwrap()).unwrap();
            assert_eq!(json.matches('{').count(), 200, "{stray}");
            assert_eq!(rejecting.take("rejected").len(), 1);
        }
    }
}

#[test]
fn a_row_that_only_sounds_like_a_total_is_data() {
    for stray in ["Total Recall|film|5", "Total|fuel|5", "Capital||5", "place|item|5"] {
        for (reader, file) in both(&table(200, 150, stray)) {
            assert_eq!(read(reader, file).matches('{').count(), 201, "{stray}");
        }
    }
}

#[test]
fn a_header_in_another_order_fails_the_file_though_bad_rows_are_rejected() {
    for (reader, file) in both(&table(200, 150, "item|place|amount")) {
        let mut rejecting = runner("ConvertRecord", reader, JSON_OUT, "properties.bad_rows = 'reject'");
        let reason = outcome(&mut rejecting, file).unwrap_err();
        assert!(reason.contains(" 150:") && reason.contains("another order"), "{reason}");
    }
}

#[test]
fn a_total_that_only_its_amount_gives_away_is_found_in_every_place() {
    // Rows so long that the places which are tried span the end of a piece.
    let padding = " ".repeat(8000);
    for line in (102..170).step_by(3) {
        let row = |at| if at == line { "North Total,3000\n".into() } else { format!("shop {at}{padding},100\n") };
        let csv = String::from("place,amount\n") + &(2..200).map(row).collect::<String>();
        assert_unreadable(CSV_IN, csv, &[&format!("line {line}:"), "total among the data"]);
    }
}

#[test]
fn a_bad_row_near_the_end_does_not_hide_the_total() {
    let mut rejecting = runner("ConvertRecord", CSV_IN, CSV_OUT, "properties.bad_rows = 'reject'");
    let csv = "item,n\ntea,1\n\"oats\"x,9\nrice,3\nTotal,4\n";
    assert_eq!(outcome(&mut rejecting, csv).unwrap(), b"item,n\ntea,1\nrice,3\n");
    let reason = outcome(&mut rejecting, "item,n\ntea,1\nrice,3\nTotal,4\n\"oats\"x,9\n").unwrap_err();
    assert!(reason.contains("line 4:") && reason.contains("`footer_rows`"), "{reason}");
}
