//! Random tables through every pair of formats.

use fastrand::Rng;

use crate::support::*;

const XML: (&str, &str) = (
    "XMLRecordSetWriter name_of_root_tag = 'rows'\nname_of_record_tag = 'row'",
    "XMLReader expect_records_as_array = true",
);
const FORMATS: [(&str, &str); 6] = [
    (CSV_OUT, CSV_IN),
    (JSON_OUT, JSON_IN),
    ("JsonRecordSetWriter output_grouping = 'output-oneline'", JSON_IN),
    ("AvroRecordSetWriter", "AvroReader"),
    ("ParquetRecordSetWriter", "ParquetReader"),
    XML,
];

/// Each in the spelling that its type prints, so that a typed format gives the same text back.
fn cell(kind: usize, rng: &mut Rng) -> String {
    let date =
        format!("{:04}-{:02}-{:02}", rng.choice([1, 1600, 1969, 2026, 9999]).unwrap(), rng.u8(1..=12), rng.u8(1..=28));
    let clock = format!("{:02}:{:02}:{:02}", rng.u8(..24), rng.u8(..60), rng.u8(..60));
    match kind {
        0 => rng.i64(..).to_string(),
        1 => format!("{}.{:02}", rng.i32(1..) * rng.choice([-1, 1]).unwrap(), rng.u8(..100)),
        2 => format!("{}{:020}", rng.u32(1..), rng.u64(..)),
        3 => format!("0{}", rng.u16(..)),
        4 => rng.bool().to_string(),
        5 => date,
        6 => format!("{date}T{clock}"),
        7 => format!("{date}T{clock}.{:03}1Z", rng.u16(..1000)),
        _ => format!(
            "\"x{}y\"",
            (0..rng.usize(..6))
                .map(|_| rng.choice(["é", ",", "\"\"", "\n", "<&", "🌾", "\\"]).unwrap())
                .collect::<String>()
        ),
    }
}

#[test]
fn a_table_passes_through_every_pair_of_formats_unchanged() {
    for seed in 0..6 {
        let mut rng = Rng::with_seed(seed);
        let kinds: Vec<_> = (0..6).map(|at| (at * 2 + seed as usize) % 9).collect();
        let mut csv = format!("id,{}\n", (0..kinds.len()).map(|at| format!("c{at}")).collect::<Vec<_>>().join(","));
        for id in 0..rng.usize(1..30) {
            let cells: Vec<_> = kinds
                .iter()
                .map(|kind| if id > 0 && rng.u8(..5) == 0 { String::new() } else { cell(*kind, &mut rng) })
                .collect();
            csv += &format!("{id},{}\n", cells.join(","));
        }
        let expected = convert(CSV_IN, CSV_OUT, &csv);
        for (first_writer, first_reader) in FORMATS {
            let first = convert_bytes(CSV_IN, first_writer, &csv).unwrap();
            for (second_writer, second_reader) in FORMATS {
                let second = convert_bytes(first_reader, second_writer, &first).unwrap();
                assert_eq!(
                    convert(second_reader, CSV_OUT, second),
                    expected,
                    "seed {seed}: {first_writer}, {second_writer}"
                );
            }
        }
    }
}
