//! `leat expr`.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use clap::Args;
use leat_expr::{Expression, InvalidNumber};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// Text with ${…} in it. Put it in single quotes, or the shell will take it for its own
    #[arg(required_unless_present = "jsonl", allow_hyphen_values = true)]
    expression: Option<String>,
    /// Give an attribute a value
    #[arg(short = 'a', long = "attribute", value_name = "NAME=VALUE", value_parser = text::name_and_value)]
    attributes: Vec<(String, String)>,
    /// Answer each line {"expression", "attributes"} of standard input with {"value"} or {"error"}
    #[arg(long, conflicts_with_all = ["expression", "attributes"])]
    jsonl: bool,
    /// What text that is no number does where one is needed. With null it counts as null, as in NiFi
    #[arg(long, value_parser = ["fail", "null"], default_value = "fail")]
    invalid_number: String,
}

pub fn evaluate(arguments: Arguments) -> Outcome {
    let invalid_number = leat_sdk::invalid_number(Some(&arguments.invalid_number.into()));
    let Some(source) = arguments.expression else { return answer_lines(invalid_number) };
    let attributes: BTreeMap<_, _> = arguments.attributes.into_iter().collect();
    let pointing = |column: usize, error: String| {
        let before: String = source.chars().take(column.saturating_sub(1)).collect();
        let indent = " ".repeat(text::one_line(&before).chars().count());
        format!("{}\n{indent}^\n{error}", text::one_line(&source))
    };
    let expression = Expression::parse(&source).map_err(|e| Failure::Refused(pointing(e.column, e.to_string())))?;
    let expression = expression.with_invalid_number(invalid_number);
    let value = expression.evaluate(&attributes).map_err(|e| Failure::Failed(pointing(e.column, e.to_string())))?;
    Ok(writeln!(io::stdout(), "{value}")?)
}

#[derive(Deserialize)]
struct Question {
    expression: String,
    attributes: Option<BTreeMap<String, Value>>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Value(String),
    Error(String),
}

/// Standard output is flushed by line, so a program can ask and wait.
fn answer_lines(invalid_number: InvalidNumber) -> Outcome {
    let mut out = io::stdout().lock();
    for line in io::stdin().lock().split(b'\n') {
        let line = line?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !line.is_empty() {
            let answer =
                answer(line, invalid_number).map_or_else(|error| Answer::Error(error.to_string()), Answer::Value);
            text::write_json_line(&mut out, &answer)?;
        }
    }
    Ok(())
}

fn answer(line: &[u8], invalid_number: InvalidNumber) -> Result<String, Box<dyn std::error::Error>> {
    let question: Question = serde_json::from_slice(line)?;
    let as_text = |(name, value)| match value {
        Value::Null => None,
        Value::String(text) => Some((name, text)),
        other => Some((name, other.to_string())),
    };
    let attributes: BTreeMap<_, _> = question.attributes.into_iter().flatten().filter_map(as_text).collect();
    Ok(Expression::parse(&question.expression)?.with_invalid_number(invalid_number).evaluate(&attributes)?)
}
