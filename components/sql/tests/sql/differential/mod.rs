//! Random queries of random tables must give what PostgreSQL gives, in the order that Leat promises.

mod queries;
mod table;

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use leat_test_support::{Postgres, until};
use serde_json::Value;

use crate::{answer, to_parquet};
use queries::Sql;
use table::Table;

/// `LEAT_SQL_TABLES` sets another number, for a longer run.
const TABLES: u64 = 9;
const QUERIES_PER_TABLE: usize = 50;

fn psql(server: &Postgres, script: &str) -> Result<String, String> {
    let mut command = Command::new("psql");
    command.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-U", "leat", "-d", "postgres", "-p"]);
    command.arg(server.server.port().to_string()).env("PGPASSWORD", "secret").env("PGTZ", "UTC");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // If it ends early, its own message says why.
        scope.spawn(move || input.write_all(script.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// The two spell numbers and instants differently, and round a quotient at different places.
fn agrees(ours: &Value, theirs: &Value) -> bool {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let instant = |value: &Value| value.as_str()?.parse::<jiff::Timestamp>().ok();
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| agrees(ours, theirs))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().eq(theirs.keys())
                && ours.values().zip(theirs.values()).all(|(ours, theirs)| agrees(ours, theirs))
        }
        (_, Value::Number(theirs)) => number(ours)
            .zip(theirs.as_f64())
            .is_some_and(|(ours, theirs)| (ours - theirs).abs() <= 1e-11 * theirs.abs().max(1.0)),
        _ => ours == theirs || instant(ours).is_some_and(|ours| instant(theirs) == Some(ours)),
    }
}

#[test]
fn random_queries_agree_with_postgresql() {
    let server = Postgres::start();
    until("the database", || psql(&server, "SELECT 1").is_ok());
    let tables = std::env::var("LEAT_SQL_TABLES").map_or(TABLES, |count| count.parse().unwrap());
    let mut wrong = Vec::new();
    let mut with_rows = 0;
    for seed in 0..tables {
        let mut rng = Rng::with_seed(seed);
        let table = Table::random(&mut rng);
        let (reader, content) = match seed % 3 {
            0 => ("csv", table.csv().into_bytes()),
            1 => ("json", table.json().into_bytes()),
            _ => ("parquet", to_parquet("json", "SELECT * FROM FLOWFILE", &table.json())),
        };
        let queries: Vec<Sql> = (0..QUERIES_PER_TABLE).map(|_| queries::random(&mut rng)).collect();
        let asks = queries.iter().map(|sql| {
            format!("SELECT replace(COALESCE(json_agg(q), '[]')::text, E'\\n', '') FROM ({}) q;\n", sql.postgres)
        });
        let answers = psql(&server, &(table.definition() + &asks.collect::<String>())).unwrap();
        assert_eq!(answers.lines().count(), queries.len());
        for (sql, theirs) in queries.iter().zip(answers.lines()) {
            let ours = answer(reader, "to_plain_json", &sql.leat, &content);
            with_rows += u64::from(theirs != "[]");
            if !serde_json::from_str(&ours).is_ok_and(|ours| agrees(&ours, &serde_json::from_str(theirs).unwrap())) {
                wrong.push(format!(
                    "seed {seed}, {reader}: {}\n  Leat:       {ours:.600}\n  PostgreSQL: {theirs:.600}",
                    sql.leat
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(12)].join("\n"));
    assert!(with_rows * 2 > tables * QUERIES_PER_TABLE as u64);
}
