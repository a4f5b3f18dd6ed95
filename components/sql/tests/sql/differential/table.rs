//! A random table, as files and as PostgreSQL's statements. Its values come from small sets, so that many are equal.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Each with the type that PostgreSQL is told. Leat finds it out.
const COLUMNS: [(&str, &str); 9] = [
    ("id", "numeric"),
    ("n", "numeric"),
    ("code", "numeric"),
    ("price", "numeric"),
    ("word", "text"),
    ("day", "date"),
    ("at", "timestamptz"),
    ("flag", "boolean"),
    ("doc", "jsonb"),
];

pub const WORDS: [&str; 6] = ["tea", "Tea", "rice", "oat meal", "é", "t"];
pub const DAYS: [&str; 5] = ["2026-01-31", "2026-02-01", "2024-02-29", "2025-12-31", "1969-12-31"];

pub struct Table(Vec<Map<String, Value>>);

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn instant(rng: &mut Rng) -> String {
    format!(
        "2026-0{}T{:02}:30:00{}",
        pick(rng, &["1-31", "2-01"]),
        rng.u8(..6) * 4,
        pick(rng, &["Z", "+04:00", "-08:00", "+05:30"])
    )
}

impl Table {
    pub fn random(rng: &mut Rng) -> Self {
        let row = |id| {
            let price = pick(rng, &["0.10", "0.1", "1.5", "1.50", "-2.25", "3", "3.00", "19.99", "0"]);
            let items: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.i8(..) % 5).collect();
            let values = [
                json!(id),
                json!(rng.i8(-3..8)),
                json!(format!("{:03}", rng.u8(..12))),
                serde_json::from_str(price).unwrap(),
                json!(pick(rng, &WORDS)),
                json!(pick(rng, &DAYS)),
                json!(instant(rng)),
                json!(rng.bool()),
                json!({"size": rng.u8(..5), "to": {"city": pick(rng, &WORDS)}, "items": items}),
            ];
            let cell = |((name, _), value): (&(&str, &str), Value)| {
                (name.to_string(), if *name != "id" && id > 0 && rng.u8(..6) == 0 { Value::Null } else { value })
            };
            COLUMNS.iter().zip(values).map(cell).collect()
        };
        Self((0..25).map(row).collect())
    }

    pub fn json(&self) -> String {
        json!(self.0).to_string()
    }

    pub fn csv(&self) -> String {
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Object(_) => format!("\"{}\"", value.to_string().replace('"', "\"\"")),
            other => other.to_string(),
        };
        let rows = self.0.iter().map(|row| row.values().map(cell).collect::<Vec<_>>().join(",") + "\n");
        COLUMNS.map(|(name, _)| name).join(",") + "\n" + &rows.collect::<String>()
    }

    pub fn definition(&self) -> String {
        let columns = COLUMNS.map(|(name, kind)| format!("{name} {kind}")).join(", ");
        format!("CREATE TEMP TABLE flowfile AS SELECT * FROM json_to_recordset('{}') AS t({columns});\n", self.json())
    }
}
