//! `leat provenance`.

use std::io::{self, BufWriter, Write};

use clap::Args;
use leat_model::{DataSize, EventView};

use crate::failure::Outcome;
use crate::flow::FlowArguments;
use crate::text;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    flow: FlowArguments,
    /// Terms that must all hold, such as: filename:orders-* type:SEND last 15 min
    query: Vec<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn list(arguments: &Arguments) -> Outcome {
    let data = arguments.flow.location()?.data;
    let query = arguments.query.join(" ");
    let mut out = BufWriter::new(io::stdout().lock());
    let mut written = Ok(());
    leat_engine::offline::provenance(&data, &query, |event| {
        written = match arguments.json {
            true => text::write_json_line(&mut out, &event),
            false => writeln!(out, "{}", text::one_line(describe(&event).trim_end())),
        };
        written.is_ok()
    })?;
    Ok(written.and_then(|()| out.flush())?)
}

fn describe(event: &EventView) -> String {
    format!(
        "{}  {:19}  {:16}  {}  {}  {}",
        text::local_time(event.time),
        event.kind,
        event.component,
        event.attributes.get("filename").unwrap_or(&event.flowfile),
        DataSize(event.size).approximate(),
        event.detail,
    )
}
