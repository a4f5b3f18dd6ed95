//! Where a table starts and ends. Most samples are read both as CSV and as a sheet.

use crate::excel::workbook;
use crate::set_aside::set_aside;
use crate::support::*;

const TABLE: &str = "item,qty,price\ntea,1,2\nrice,3,4\n";

fn as_sheet(csv: &str) -> Vec<u8> {
    workbook(&[("S", &csv.replace(',', "|"))])
}

/// Both readers give the records of `clean`, and say that they set aside rows of these kinds.
#[track_caller]
fn assert_reads_as(saved: &str, clean: &str, kinds: &[&str]) {
    let formats = [(CSV_IN, saved.into(), clean.into()), ("ExcelReader", as_sheet(saved), as_sheet(clean))];
    for (reader, input, clean) in formats {
        let expected = read(&format!("{reader} header_rows = 1\nfooter_rows = 0"), clean);
        let json = convert_bytes(reader, JSON_OUT, &input).map(|json| String::from_utf8(json).unwrap());
        assert_eq!(json.as_ref(), Ok(&expected), "{reader} {saved:?}");
        let reported = set_aside(reader, &input);
        let reported: Vec<_> = reported.iter().map(|part| part.split(": ").nth(1).unwrap()).collect();
        assert_eq!(reported, kinds, "{reader} {saved:?}");
    }
}

/// Both readers refuse `saved` at `line` and name `setting`, with which they give `count` records.
#[track_caller]
fn assert_needs(saved: &str, line: u32, setting: &str, value: u32, count: usize) {
    for (reader, input, place) in [(CSV_IN, saved.into(), "line"), ("ExcelReader", as_sheet(saved), "row")] {
        let reason = convert_bytes(reader, JSON_OUT, &input).map(String::from_utf8).expect_err(saved);
        assert!(reason.contains(&format!("{place} {line}:")) && reason.contains(&format!("`{setting}`")), "{reason}");
        assert_eq!(read(&format!("{reader} {setting} = {value}"), &input).matches('{').count(), count, "{saved:?}");
    }
}

fn long_table(rows: usize) -> String {
    (0..rows).fold("item,qty,price\n".into(), |table, at| table + &format!("kind {},{},2\n", at % 7, at % 5 + 1))
}

#[test]
fn titles_and_preambles_are_set_aside() {
    for (above, kinds) in [
        ("Stock in May,,\n", &["title"][..]),
        ("Report,Stock,\nDate,May,\n,,\n", &["preamble"; 2]),
        ("Report,Stock\nDate,May\n", &["preamble"; 2]),
        ("Account,12345\n", &["preamble"]),
        ("Shop:,Oslo,\n", &["preamble"]),
        (
            "Stock\n\nShop,Oslo\nFrom,2026-05-01\n\nTo,2026-05-31\nBy,Ann\nPages,1\n\n",
            &["title", "preamble", "preamble", "preamble", "preamble", "preamble"],
        ),
    ] {
        assert_reads_as(&format!("{above}{TABLE}"), TABLE, kinds);
    }
    assert_reads_as("Shop:,Oslo\n\nitem,qty\ntea,1\n", "item,qty\ntea,1\n", &["preamble"]);
    assert_reads_as("Team,Red\n\nname,city,role\nBo,Oslo,cook\n", "name,city,role\nBo,Oslo,cook\n", &["preamble"]);
}

#[test]
fn decimal_commas_in_a_preamble_do_not_make_the_comma_the_separator() {
    let bank = "Account;12345\nOpening;1,50\nClosing;2,50\n\ndate;text;amount\n01.05.2026;Rent;-500,00\n02.05.2026;Pay;501,00\n";
    assert_eq!(read(CSV_IN, bank), read(CSV_IN, bank.split_once("\n\n").unwrap().1));
}

#[test]
fn a_header_may_be_of_years_or_dates() {
    for table in ["land,2024,2025\nNO,1,2\n", "land,2026-01,2026-02\nNO,1,2\n", ",2024,2025\nNO,1,2\n"] {
        assert_reads_as(table, table, &[]);
        assert_reads_as(&format!("Exports,,\n\n{table}"), table, &["title"]);
    }
    assert_reads_as("Exports,,\nland,2024,2025\nNO,1,2\n", "land,2024,2025\nNO,1,2\n", &["title"]);
}

#[test]
fn a_half_filled_header_is_not_dropped_as_a_title() {
    for saved in [
        "email,,\nann@example.org,Ann,new\nbo@example.org,Bo,3\ncy@example.org,Cy,4\n",
        "Contact,,\nann@example.org,Ann,new\nbo@example.org,Bo,3\ncy@example.org,Cy,4\n",
        "guest,,\nAnn,Oslo,new\nBo,Rome,3\nCy,Bern,4\n",
        "Part,,\nA-17,bolt,new\nB-22,nut,3\nC-31,pin,4\n",
        "Guest,,\nAnn,1990,2020\nBo,1985,2019\nCy,1970,2001\n",
    ] {
        assert_needs(saved, 1, "header_rows", 1, 3);
    }
}

#[test]
fn a_header_of_two_rows_is_joined() {
    let clean = "shop,2025_qty,2025_sum,2026_qty,2026_sum\nA,1,2,3,4\n";
    for header in [
        "shop,2025,,2026,\n,qty,sum,qty,sum",
        ",2025,,2026,\nshop,qty,sum,qty,sum",
        ",2025,2025,2026,2026\nshop,qty,sum,qty,sum",
    ] {
        assert_reads_as(&format!("{header}\nA,1,2,3,4\n"), clean, &[]);
        assert_reads_as(&format!("Sales\n\n{header}\nA,1,2,3,4\n"), clean, &["title"]);
    }
}

#[test]
fn a_row_of_units_is_set_aside() {
    for units in [",kg,EUR", "unit,[pieces],(per box)", "-,m/s,°C", ",-,-", "----,---,-----"] {
        assert_reads_as(&format!("item,qty,price\n{units}\ntea,1,2\nrice,3,4\n"), TABLE, &["units row"]);
    }
}

#[test]
fn a_start_that_can_be_read_two_ways_is_refused() {
    assert_needs("item,qty,price\nWare,Menge,Preis\ntea,1,2\n", 2, "header_rows", 2, 1);
    assert_needs("shop,Sales,\nname,qty,sum\nA,1,2\n", 2, "header_rows", 2, 1);
    assert_needs("Report,Stock\nDate,May\n\nitem,qty\ntea,1\n", 1, "header_rows", 1, 3);
}

#[test]
fn totals_and_footers_are_set_aside() {
    for (below, kinds) in [
        ("Total,4,6\n", &["totals row"][..]),
        ("\nSUMME,4,\n", &["totals row"]),
        ("Grand total,9,9\n", &["totals row"]),
        ("Total goods,4,6\nAverage,2,3\n", &["totals row"; 2]),
        (",4,6\n", &["totals row"]),
        ("Total rows: 2\n", &["footer"]),
        ("(2 rows affected),,\n", &["footer"]),
        ("\nSource: the till,,\nChecked,,\n", &["footer"; 2]),
        ("Total,4,6\n\nPrinted,2026-05-01\n", &["totals row", "footer"]),
    ] {
        assert_reads_as(&format!("{TABLE}{below}"), TABLE, kinds);
    }
    assert_reads_as("id,qty\n1,5\nTotal rows: 1\n", "id,qty\n1,5\n", &["footer"]);
    assert_reads_as("id,qty\n1,5\nTotal,7\n", "id,qty\n1,5\n", &["totals row"]);
    let semicolons = "item;price\ntea;1.000,50\nrice;2,25\n";
    assert_eq!(read(CSV_IN, format!("{semicolons}Gesamt;1.002,75\n")), read(CSV_IN, semicolons));
}

#[test]
fn the_end_of_a_long_file_is_found_and_reported_with_its_line() {
    let table = long_table(20_000);
    let saved = format!("Stock\n\n{table}Total,60000,40000\n\nPrinted by Ann\n");
    assert!(read(CSV_IN, &saved) == read(CSV_IN, &table));
    let expected =
        ["line 1: title: Stock", "line 20004: totals row: Total, 60000, 40000", "line 20006: footer: Printed by Ann"];
    assert_eq!(set_aside(CSV_IN, &saved), expected);
    assert_eq!(
        set_aside(
            &with_schema(
                CSV_IN,
                r#"{"name":"item","type":"string"},{"name":"qty","type":"int"},{"name":"price","type":"int"}"#
            ),
            &saved
        ),
        expected
    );
    for rows in [19, 20, 21, 98, 99, 100, 120] {
        let table = long_table(rows);
        assert_reads_as(&format!("{table}Total,,{}\n", rows * 2), &table, &["totals row"]);
    }
}

#[test]
fn data_that_only_resembles_something_else_stays() {
    for table in [
        "film,year\nAlien,1979\nTotal Recall,1990\n",
        "company,land,staff\nShell,NL,5\nTotal,FR,7\n",
        "company,staff\nShell,5\nTotal,7\nBP,3\n",
        "grade,pupils\ngood,3\nAverage,5\n",
        "task,done\nBuy milk,yes\nCall the bank about the loan,\n",
        "name,q1,q2\nAnn,absent,absent\nBo,1,2\n",
        "name,q1,q2\nAnn,n/a,-\nBo,1,2\n",
        "id,,qty\nx,foo,n/a\ny,bar,3\n",
        "item,size\ncap,m\nshoe,38\n",
        "name,city,note\nAnn,Oslo,\nBo,,\nPage,,\n",
        "name,qty\n\nAnn,1\n\nBo,2\n\nCy,\n",
        "note\nSource: a book\nTotal: none\n",
    ] {
        assert_reads_as(table, table, &[]);
    }
}

#[test]
fn an_end_that_can_be_read_two_ways_is_refused() {
    assert_needs("company,staff\nShell,5\nTotal,7\n", 3, "footer_rows", 0, 2);
    assert_needs(&format!("{}Total,3,2\n", long_table(200)), 202, "footer_rows", 0, 201);
    assert_needs("item,qty\ntea,1\nrice,2\n,3\n", 4, "footer_rows", 1, 2);
    assert_needs(&format!("{TABLE}Note: damp,,\n"), 4, "footer_rows", 1, 2);
    assert_needs(&format!("{TABLE}Subtotal,,6\nVAT,,1\nTotal,,7\n"), 4, "footer_rows", 3, 2);
    assert_needs(&format!("{}\nshop,staff,floors\nOslo,1,2\n", long_table(60)), 63, "footer_rows", 2, 60);
    assert_unreadable(CSV_IN, format!("{TABLE}oats\n"), &["line 4:", "`footer_rows`"]);
}

#[test]
fn a_subtotal_among_the_data_is_refused() {
    assert_needs("group,people\nTotal,10\nyoung,4\nold,6\n", 2, "footer_rows", 0, 3);
    assert_needs(&long_table(300).replacen('\n', "\nTotal,900,600\n", 1), 2, "footer_rows", 0, 301);
    assert_needs(&format!("{}Subtotal,400,300\nTotal,900,600\n", long_table(300)), 302, "footer_rows", 2, 300);
    assert_needs(&format!("{TABLE}North Total,4,6\noats,1,1\n"), 4, "footer_rows", 0, 4);
    assert_needs(&format!("{TABLE}Subtotal,4,6\n{}", "oats,1,1\n".repeat(300)), 4, "footer_rows", 0, 303);
}

#[test]
fn rows_that_a_setting_skips_are_reported_too() {
    let reported = set_aside("CSVReader skip_lines = 1\nfooter_rows = 1", format!("a,b,c\n{TABLE}\n"));
    assert_eq!(reported, ["line 1: skipped row: a,b,c", "line 4: footer: rice, 3, 4"]);
    assert!(refusal("ConvertRecord", "CSVReader footer_rows = 21", JSON_OUT, "").contains("20 at most"));
    assert!(refusal("ConvertRecord", "ExcelReader header_rows = 0", JSON_OUT, "").contains("from 1 to 20"));
}

#[test]
fn a_closing_ctrl_z_is_no_part_of_the_text() {
    for saved in ["id,name\r\n1,tea\r\n\x1a", "id,name\r\n1,\"tea\"\x1a", "id,name\r\n1,tea\r\n\x1a\x1a\r\n"] {
        assert_eq!(read(CSV_IN, saved), r#"[{"id":1,"name":"tea"}]"#, "{saved:?}");
    }
    assert_eq!(read(CSV_IN, "id,name\r\n\x1a"), "[]");
}

#[test]
fn two_stray_quotes_do_not_join_rows() {
    let tabs = "id\ttitle\tn\n1\t\"Big deal\t5\n2\tSmall\t6\n3\tPipe 12\"\t7\n4\tCap\t8\n";
    for saved in [tabs.to_string(), tabs.replace('\t', ",")] {
        assert_unreadable(CSV_IN, &saved, &["line 2:", "`quote_character`", "`trust_quotes`"]);
        assert_eq!(read("CSVReader quote_character = ''", &saved).matches('{').count(), 4);
        assert_eq!(read("CSVReader trust_quotes = true", &saved).matches('{').count(), 2);
    }
    let address = "id,address,n\n1,\"Main St, rear\nOslo, Norway\",5\n";
    assert_eq!(read(CSV_IN, address), r#"[{"id":1,"address":"Main St, rear\nOslo, Norway","n":5}]"#);
}

#[test]
fn a_sum_in_the_last_row_is_no_data_whatever_its_label() {
    let table = "Tag;Text;Betrag\n01.01.2026;a;1,50\n02.01.2026;b;2,50\n";
    for last in [
        "Gesamtbetrag;;4,00",
        "Saldo;;4,00",
        "Endsaldo;;104,00",
        "Summe:;;4,00 EUR",
        "Zu zahlen;;4,00",
        "Zu zahlen;;EUR 4,00",
        ";Rechnungssumme;4,00",
    ] {
        assert_eq!(read(CSV_IN, format!("{table}{last}\n")), read(CSV_IN, table), "{last}");
    }
    assert_needs("day,text,n\n2026-01-01,a,5\n2026-01-02,b,7\nDue,now,12\n", 4, "footer_rows", 1, 2);
    assert_needs("land,code,n\nKent,k,5\nDevon,d,7\nEngland,,12\n", 4, "footer_rows", 1, 2);
    assert_needs(&format!("{}Everything,,400\n", long_table(200)), 202, "footer_rows", 1, 200);
}

#[test]
fn a_last_row_with_one_sign_of_a_sum_is_data() {
    for table in [
        "id,name,city\n1,Ann,Oslo\n2,Bo,Rome\n3,Cy,\n",
        "id,name,city,age\n7,Ann,Oslo,10\n8,Bo,Rome,20\n9,Cy,,30\n",
        "name,city,n\nAnn,Oslo,5\nBo,Rome,7\nCy,Bern,12\n",
        "name,city,n\nAnn,Oslo,0\nBo,Rome,7\nCy,,7\n",
        "name,city,n\nAnn,Oslo,5\nBo,Rome,7\nGesamtschule,,13\n",
        &format!("{}oats,,3\n", long_table(200)),
    ] {
        assert_reads_as(table, table, &[]);
    }
}
