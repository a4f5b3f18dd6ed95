use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::support::*;

/// A workbook whose sheets are given as lines of cells with `|` between them. A cell is text, a
/// number, or a number after `@` that is formatted as a date.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let cell = |row: usize, (column, text): (u8, &str)| {
        let place = format!("{}{row}", char::from(column));
        match text.strip_prefix('@') {
            Some(serial) => format!(r#"<c r="{place}" s="1"><v>{serial}</v></c>"#),
            None if text.parse::<f64>().is_ok() && !text.starts_with("00") => {
                format!(r#"<c r="{place}"><v>{text}</v></c>"#)
            }
            None => format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        }
    };
    let row = |(number, line): (usize, &str)| {
        format!(
            r#"<row r="{number}">{}</row>"#,
            (b'A'..).zip(line.split('|')).map(|one| cell(number, one)).collect::<String>()
        )
    };
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut part = |name: &str, xml: String| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let mut listed = String::new();
    let mut related = String::new();
    for (at, (name, lines)) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="{name}" sheetId="{at}" r:id="r{at}"/>"#);
        related += &format!(r#"<Relationship Id="r{at}" Type="{RELATION}/worksheet" Target="worksheets/{at}.xml"/>"#);
        let rows: String = (1..).zip(lines.lines()).map(row).collect();
        part(&format!("xl/worksheets/{at}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    }
    let root = format!(r#"<Relationship Id="r" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>"#);
    part("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    part("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATION}"><sheets>{listed}</sheets></workbook>"#));
    part("xl/_rels/workbook.xml.rels", format!("<Relationships>{related}</Relationships>"));
    part(
        "xl/styles.xml",
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#.into(),
    );
    zip.finish().unwrap().into_inner()
}

#[test]
fn cells_keep_their_types() {
    assert_eq!(
        read("ExcelReader", workbook(&[("S", "a|b|c|d|e|f\n007|3|0.1|@45657|@45657.5|@0.25")])),
        r#"[{"a":"007","b":3,"c":0.1,"d":"2024-12-31","e":"2024-12-31T12:00:00","f":"06:00:00"}]"#
    );
}

#[test]
fn a_title_and_empty_rows_and_columns_are_passed_over() {
    let sheet = "|Stock in May\n\n|id|item\n|1|tea\n\n|2|";
    assert_eq!(read("ExcelReader", workbook(&[("S", sheet)])), r#"[{"id":1,"item":"tea"},{"id":2,"item":null}]"#);
}

#[test]
fn a_row_that_may_be_a_title_or_the_header_asks_for_the_starting_row() {
    let file = workbook(&[("S", "Team\nname|city\nBo|Oslo")]);
    assert_unreadable("ExcelReader", &file, &["sheet \"S\", row 1:", "set `starting_row` to 2"]);
    assert_eq!(read("ExcelReader starting_row = 2", &file), r#"[{"name":"Bo","city":"Oslo"}]"#);
}

#[test]
fn a_cell_beside_the_table_is_kept_even_in_the_last_row() {
    let json = read("ExcelReader", workbook(&[("S", &format!("a\n{}2|late", "1\n".repeat(300)))]));
    assert!(json.ends_with(r#"{"a":1},{"a":2,"column_2":"late"}]"#));
}

#[test]
fn each_sheet_has_its_own_header_and_can_be_picked() {
    let file = workbook(&[("One", "a\n1"), ("Empty", ""), ("Two", "b\n2")]);
    assert_eq!(read("ExcelReader", &file), r#"[{"a":1},{"b":2}]"#);
    assert_eq!(read("ExcelReader required_sheets = 'Two'", &file), r#"[{"b":2}]"#);
    assert_unreadable("ExcelReader required_sheets = 'Three'", &file, &["\"Three\"", "One, Empty, Two"]);
}

#[test]
fn a_misfit_is_reported_with_its_sheet_and_row() {
    let reader = with_schema("ExcelReader", r#"{"name":"a","type":"int"}"#);
    assert_unreadable(&reader, workbook(&[("S", "a\n1\n\nx")]), &["sheet \"S\", row 4: the field /a"]);
    assert_unreadable("ExcelReader", "a,b\n", &["not an xlsx workbook"]);
}
