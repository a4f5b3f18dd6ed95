//! Numbers and times as people type them.

use crate::excel::workbook;
use crate::support::*;

const PARQUET_OUT: &str = "ParquetRecordSetWriter";

/// The values as a typed format holds them.
fn typed(reader: &str, text: impl AsRef<[u8]>) -> String {
    read("ParquetReader", convert_bytes(reader, PARQUET_OUT, text).unwrap())
}

#[test]
fn a_column_that_admits_one_reading_has_that_type_and_keeps_its_spelling() {
    for (values, expected) in [
        ("1204,5\nb;7", "1204.5"),
        ("1.204,50\nb;1.300", "1204.50"),
        ("1 204,50\nb;3", "1204.50"),
        ("1,204.50\nb;1,300", "1204.50"),
        ("1,204,500\nb;12", "1204500"),
        ("31.01.2026\nb;1.2.2026", "\"2026-01-31\""),
        ("2/3/2026\nb;12/31/2026", "\"2026-02-03\""),
        ("2026-01-31 13:00+02:00\nb;9999-12-31T23:59:59Z", "\"2026-01-31T11:00:00Z\""),
        ("2026-03-29 02:30\nb;9999-12-31", "\"2026-03-29T02:30:00\""),
    ] {
        let csv = format!("k;v\na;{values}\n");
        assert!(
            typed(CSV_IN, &csv).starts_with(&format!(r#"[{{"k":"a","v":{expected}}}"#)),
            "{values}: {}",
            typed(CSV_IN, &csv)
        );
        assert_eq!(convert(CSV_IN, "CSVRecordSetWriter value_separator = ';'", &csv), csv);
    }
    assert_eq!(read(CSV_IN, "k;v\na;1204,5\n"), r#"[{"k":"a","v":1204.5}]"#);
}

#[test]
fn a_column_that_admits_two_readings_stays_text() {
    for values in [
        "1,204\nb;3,500",
        "1,5\nb;2.5",
        "03/04/2026\nb;01/02/2026",
        "192.168.100.200\nb;10.100.100.100",
        "555 123\nb;7",
        "2026-01-31T10:00:00Z\nb;2026-01-31T10:00:00",
    ] {
        let first = values.lines().next().unwrap();
        assert!(
            typed(CSV_IN, format!("k;v\na;{values}\n")).starts_with(&format!(r#"[{{"k":"a","v":"{first}"}}"#)),
            "{values}"
        );
    }
    // Between commas it may well be a list.
    assert_eq!(read(CSV_IN, "k,v\na,\"1,5\"\n"), r#"[{"k":"a","v":"1,5"}]"#);
    assert_eq!(read("CSVReader decimal_separator = 'comma'", "k;v\na;1,204\n"), r#"[{"k":"a","v":1.204}]"#);
    assert_eq!(read("CSVReader decimal_separator = 'point'", "k;v\na;1,204\n"), r#"[{"k":"a","v":1204}]"#);
}

#[test]
fn dates_in_json_are_dates_at_any_depth() {
    let json = r#"[{"day":"2026-01-31","box":{"at":"2026-01-31T13:00:00+02:00"},"id":"7"}]"#;
    assert_eq!(read(JSON_IN, json), json);
    let avro = convert_bytes(JSON_IN, "AvroRecordSetWriter", json).unwrap();
    assert!(String::from_utf8_lossy(&avro).contains(r#""logicalType":"date""#));
    assert_eq!(read("AvroReader", avro), json.replace("13:00:00+02:00", "11:00:00Z"));
}

#[test]
fn a_time_with_no_zone_moves_only_if_a_setting_says_where_it_was() {
    let pattern = "CSVReader timestamp_format = 'dd.MM.yyyy HH:mm'";
    assert_eq!(
        read(pattern, "k,at\na,29.03.2026 02:30\nb,31.12.9999 23:59\n"),
        r#"[{"k":"a","at":"2026-03-29T02:30:00"},{"k":"b","at":"9999-12-31T23:59:00"}]"#
    );
    assert_eq!(
        read(&format!("{pattern}\ntime_zone = 'Europe/Oslo'"), "k,at\na,01.05.2026 10:00\n"),
        r#"[{"k":"a","at":"2026-05-01T08:00:00Z"}]"#
    );
    let mixed = "k,at\na,2026-01-05 10:00\nb,2026-01-05T10:00:00Z\n";
    assert_eq!(
        convert("CSVReader time_zone = 'Europe/Oslo'", CSV_OUT, mixed),
        "k,at\na,2026-01-05T09:00:00Z\nb,2026-01-05T10:00:00Z\n"
    );
    let writer = "CSVRecordSetWriter time_zone = 'Asia/Tokyo'\ntimestamp_format = 'dd.MM. HH:mm'";
    assert_eq!(convert(CSV_IN, writer, "k,at\na,2026-01-05T20:00:00Z\n"), "k,at\na,06.01. 05:00\n");
}

#[test]
fn one_setting_fixes_a_columns_type_and_format() {
    let reader = "CSVReader column_types = '''\nPrice = decimal(10,3) comma\nday = date MM/dd/yy\nzip = text\n'''";
    let csv = "price;day;zip;n\n1,204;03/04/26;12345;1\n";
    assert_eq!(typed(reader, csv), r#"[{"price":1.204,"day":"2026-03-04","zip":"12345","n":1}]"#);
    assert_eq!(typed("CSVReader column_types = 'n = double'", "k,n\na,1\n"), r#"[{"k":"a","n":1.0}]"#);
    assert_eq!(typed("JsonTreeReader column_types = 'n = integer'", r#"{"n":"007"} {}"#), r#"[{"n":7},{"n":null}]"#);
    assert_unreadable(reader, csv.replace("1,204", "n/a"), &["line 2", "\"n/a\"", "decimal(10, 3)"]);
    assert_unreadable(reader, csv.replace("zip", "post"), &["names `zip`", "price, day, post, n"]);
    assert!(
        refusal("ConvertRecord", "CSVReader column_types = 'a = money'", JSON_OUT, "").contains("the type must be")
    );
}

#[test]
fn a_step_says_when_a_columns_type_changes() {
    let mut runner = runner("ConvertRecord", CSV_IN, PARQUET_OUT, "");
    for csv in ["k,n\na,1\n", "k,n\nb,2\n", "k,n\nc,2.5\n"] {
        outcome(&mut runner, csv).unwrap();
    }
    let bulletins = runner.bulletins();
    assert!(
        bulletins.len() == 1 && format!("{bulletins:?}").contains("`n` was long and is decimal(18, 1)"),
        "{bulletins:?}"
    );
}

#[test]
fn what_other_programs_write_as_json_is_read() {
    assert_eq!(read(JSON_IN, r#"{"a":NaN,"b":[-Infinity]}"#), r#"[{"a":"NaN","b":["-Infinity"]}]"#);
    assert_eq!(read(JSON_IN, r#"{"a":"x\ud83d \ud83c\udf3e"}"#), r#"[{"a":"x\\ud83d 🌾"}]"#);
    assert_eq!(read(JSON_IN, "[[1,\"a\"],[2]]"), r#"[{"column_1":1,"column_2":"a"},{"column_1":2}]"#);
    let nested = r#"{"id":1,"buyer":{"city":"Oslo","geo":{"lat":59.9}},"tags":[{"a":1}]}"#;
    assert_eq!(
        convert("JsonTreeReader flatten = true", CSV_OUT, nested),
        "id,buyer.city,buyer.geo.lat,tags\n1,Oslo,59.9,\"[{\"\"a\"\":1}]\"\n"
    );
}

#[test]
fn short_numbers_are_read_digit_for_digit() {
    let mut rng = fastrand::Rng::with_seed(7);
    for scale in 0..5 {
        let number = |_| {
            let whole = {
                let digits = rng.u32(1..9);
                rng.u64(..10_u64.pow(digits))
            };
            let fraction: String = (0..scale).map(|_| rng.digit(10)).collect();
            format!("k,{whole}{}{fraction}\n", if scale > 0 { "." } else { "" })
        };
        let csv = "k,v\n".to_owned() + &(0..300).map(number).collect::<String>();
        assert_eq!(convert("ParquetReader", CSV_OUT, convert_bytes(CSV_IN, PARQUET_OUT, &csv).unwrap()), csv);
    }
    for odd in ["1.", "1.2.3", "1:", "1/2", "1é", "9a", ":1"] {
        assert!(read(CSV_IN, format!("k,v\na,{odd}\nb,12345678\n")).contains("\"12345678\""), "{odd}");
    }
}
/// The readers of other formats, each with a file whose one record has these texts as `k` and `v`.
fn other_formats(value: &str) -> [(&'static str, Vec<u8>); 3] {
    let grok = "GrokReader grok_expressions = '%{WORD:k} %{GREEDYDATA:v}'\nschema_access_strategy = 'infer-schema'";
    [
        ("XMLReader", format!("<r><k>a</k><v>{value}</v></r>").into_bytes()),
        ("ExcelReader", workbook(&[("S", &format!("k|v\na|{value}"))])),
        (grok, format!("a {value}\n").into_bytes()),
    ]
}

#[test]
fn text_in_xml_workbooks_and_logs_is_typed_as_in_csv() {
    for (value, expected) in [
        ("1204,5", "1204.5"),
        ("1,204.50", "1204.50"),
        ("31.01.2026", "\"2026-01-31\""),
        ("2026-01-31 13:00+02:00", "\"2026-01-31T11:00:00Z\""),
        ("1,204", "\"1,204\""),
        ("007", "\"007\""),
    ] {
        for (reader, file) in other_formats(value) {
            let json = typed(reader, &file);
            assert!(json.starts_with(&format!(r#"[{{"k":"a","v":{expected}"#)), "{reader}: {json}");
            let csv = convert(reader, "CSVRecordSetWriter value_separator = ';'", &file);
            assert!(csv.contains(&format!("\na;{value}")), "{reader}: {csv}");
        }
    }
}

#[test]
fn the_settings_for_numbers_and_dates_hold_in_xml_workbooks_and_logs() {
    for (setting, value, expected) in [
        ("decimal_separator = 'comma'", "1,204", "1.204"),
        ("date_format = 'dd/MM/yyyy'", "03/04/2026", "\"2026-04-03\""),
        ("column_types = 'v = decimal(6,3) comma'", "1,204", "1.204"),
        ("column_types = 'v = date MM/dd/yyyy'", "03/04/2026", "\"2026-03-04\""),
        ("column_types = 'v = text'", "1204,5", "\"1204,5\""),
        ("column_types = 'v = instant'\ntime_zone = 'Europe/Oslo'", "2026-01-31 13:00", "\"2026-01-31T12:00:00Z\""),
    ] {
        for (reader, file) in other_formats(value) {
            let json = typed(&format!("{reader}\n{setting}"), file);
            assert!(json.starts_with(&format!(r#"[{{"k":"a","v":{expected}"#)), "{reader} {setting}: {json}");
        }
    }
    for (reader, file) in &other_formats("1")[1..] {
        assert_unreadable(&format!("{reader}\ncolumn_types = 'w = text'"), file, &["`column_types` names `w`"]);
    }
}

#[test]
fn nested_text_in_xml_is_typed_too() {
    let xml = "<r><n>1204,5</n><n>7</n><box on='true'><zip>01234</zip></box></r>";
    assert_eq!(read("XMLReader", xml), r#"[{"n":[1204.5,7],"box":{"on":true,"zip":"01234"}}]"#);
}

#[test]
fn beside_decimal_commas_a_point_before_three_digits_is_in_doubt() {
    let csv = "price;qty;size\n7,25;1.200;1.5\n8;3;2.250\n";
    assert!(read(CSV_IN, csv).starts_with(r#"[{"price":7.25,"qty":"1.200","size":1.5}"#));
    assert!(read("CSVReader decimal_separator = 'comma'", csv).starts_with(r#"[{"price":7.25,"qty":1200,"#));
    assert_eq!(read(CSV_IN, "price;qty\n7.25;1.200\n"), r#"[{"price":7.25,"qty":1.200}]"#);
}

#[test]
fn digits_are_a_time_only_by_a_pattern_or_as_milliseconds() {
    let reader = |kind| format!("CSVReader column_types = 't = {kind}'");
    for digits in ["20260131", "1769817600", "20260131100000"] {
        assert_unreadable(&reader("timestamp"), format!("t\n{digits}\n"), &["line 2:", "pattern"]);
    }
    assert_eq!(read(&reader("instant"), "t\n1769817600000\n"), r#"[{"t":"2026-01-31T00:00:00Z"}]"#);
    let patterned = reader("timestamp yyyyMMddHHmmss");
    assert_eq!(read(&patterned, "t\n20260131100000\n"), r#"[{"t":"2026-01-31T10:00:00"}]"#);
    assert_unreadable(&patterned, "t\n20261399100000\n", &["line 2:"]);
}

#[test]
fn a_number_that_is_stored_as_text_among_numbers_is_one() {
    let file = workbook(&[("S", "k|v\na|1204,5\nb|7\nc|1,204\nd|007")]);
    let values = convert("ExcelReader", JSON_OUT, file);
    assert_eq!(values, r#"[{"k":"a","v":1204.5},{"k":"b","v":7},{"k":"c","v":"1,204"},{"k":"d","v":"007"}]"#);
}
