use fastrand::Rng;
use leat_record::{Value, json};

use crate::support::*;

/// Damages a sample in a few places, with its own bytes and with arbitrary ones.
fn mutate(rng: &mut Rng, sample: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..4) {
            0 => bytes[at] = rng.u8(..),
            1 => drop(bytes.drain(at..(at + rng.usize(..4)).min(bytes.len() - 1).max(at))),
            _ => bytes.insert(at, sample[rng.usize(..sample.len())]),
        }
    }
    bytes
}

#[test]
fn damaged_input_gives_records_or_a_reason_and_never_a_panic() {
    let json = r#"{"items":[{"a":"é\n","b":[1.5,null,{"c":true}]},{"a":"z","b":[]}]}"#;
    let binary = |writer| convert_bytes(JSON_IN, writer, json).unwrap();
    let csv = "Title\n\na;b;c\r\n1;\"é;\"\"\n\";\\\"\n;;\n2;y;1,5\n";
    for (seed, (reader, sample)) in (1..).zip([
        (CSV_IN, csv.into()),
        ("CSVReader escape_character = '\\'\nvalue_separator = 'é;'\ncomment_marker = 'T'", csv.into()),
        (JSON_IN, json.into()),
        ("JsonTreeReader starting_field_strategy = 'nested-field'\nstarting_field_name = 'items'", json.into()),
        (
            "XMLReader expect_records_as_array = true",
            "<?xml version='1.0'?><l><r a='é'>x<b>&lt;</b><b/></r></l>".into(),
        ),
        ("GrokReader grok_expressions = '^%{INT:n:int} %{GREEDYDATA:m}'", "1 é\r\n\tat x\n22 b\rmore".into()),
        ("AvroReader", binary("AvroRecordSetWriter")),
        ("ParquetReader", binary("ParquetRecordSetWriter")),
        ("ExcelReader", include_bytes!("../../src/excel/example.xlsx").to_vec()),
        ("ExcelReader", include_bytes!("workbooks/report.xls").to_vec()),
        ("ExcelReader", include_bytes!("workbooks/report.xlsb").to_vec()),
        ("ExcelReader", include_bytes!("workbooks/report.ods").to_vec()),
    ]) {
        let mut rng = Rng::with_seed(seed);
        let mut runner = runner("ConvertRecord", reader, JSON_OUT, "");
        for _ in 0..400 {
            let damaged = mutate(&mut rng, &sample);
            match outcome(&mut runner, &damaged) {
                Ok(written) => drop(json::parse(str::from_utf8(&written).unwrap()).unwrap()),
                Err(reason) => assert!(!reason.contains("panicked"), "{reader} {damaged:?}: {reason}"),
            }
        }
    }
}

#[test]
fn any_text_comes_back_from_csv_wherever_the_buffer_ends() {
    let pieces = [",", "\"", "\n", "\r\n", " ", "é", "\\", "'", "x", "0", "::", "#", "\t", "😀"];
    for (seed, dialect) in (1..).zip(["", "value_separator = '::'", "escape_character = '\\'\ncomment_marker = '#'"]) {
        let mut rng = Rng::with_seed(seed);
        let mut cell =
            || Value::text((0..rng.usize(1..9)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>());
        let records =
            (0..8000).map(|_| Value::Record(["a", "b", "c"].into_iter().map(|name| (name, cell())).collect()));
        let json = json::to_string(&Value::Array(records.collect()));
        let csv = convert(JSON_IN, &format!("{CSV_OUT} {dialect}"), &json);
        assert!(read(&format!("{CSV_IN} {dialect}"), csv) == json, "{dialect}");
    }
}
