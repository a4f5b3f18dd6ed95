//! Numbers and times as people type them.

use crate::support::*;

const PARQUET_OUT: &str = "ParquetRecordSetWriter";

/// The values as a typed format holds them.
fn typed(reader: &str, text: &str) -> String {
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
            typed(CSV_IN, &format!("k;v\na;{values}\n")).starts_with(&format!(r#"[{{"k":"a","v":"{first}"}}"#)),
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
