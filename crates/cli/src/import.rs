//! `leat import`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use leat_app::{Imported, Profile};
use leat_sdk::Registry;

use crate::failure::Outcome;
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// A flow definition, a registry snapshot, flow.json, flow.json.gz or an XML template
    file: PathBuf,
    /// The flow file to make, such as orders.flow.toml
    #[arg(short, long, value_name = "FLOW")]
    output: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn import(arguments: &Arguments, registry: &Registry) -> Outcome {
    let imported = Imported::read(&arguments.file, registry)?;
    imported.save(&arguments.output, &Profile::of_user())?;
    let report = imported.report;
    let mut out = io::stdout().lock();
    if arguments.json {
        return Ok(writeln!(out, "{}", serde_json::json!(report))?);
    }
    writeln!(
        out,
        "{}: {} and {}, with {}. Nothing is running.",
        arguments.output.display(),
        text::count(report.processors.into(), "processor"),
        text::count(report.connections.into(), "connection"),
        text::count(report.placeholders.len() as u64, "placeholder"),
    )?;
    for notes in report.notes.chunk_by(|one, next| one.kind == next.kind) {
        writeln!(out, "\n{}", notes[0].kind.heading())?;
        for note in notes {
            let place = note.path.get(..2).map(|path| format!("{}: ", path.join("."))).unwrap_or_default();
            writeln!(out, "  {}", text::one_line(&format!("{place}{}", note.message)))?;
        }
    }
    Ok(())
}
