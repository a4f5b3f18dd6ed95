//! `leat backlog`.

use std::io::{self, Write};

use clap::Args;
use leat_flow::{BacklogReport, BacklogTotal};

use crate::failure::{Failure, Outcome};
use crate::flow::FlowArguments;
use crate::text;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    flow: FlowArguments,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn report(arguments: Arguments) -> Outcome {
    let (context, resolved) = tokio::task::block_in_place(|| arguments.flow.load())?;
    let options = context.location.engine_options();
    let reports = leat_engine::offline::backlog(options, context.registry, resolved.plan).await?;
    let total = BacklogTotal::of(reports.values()).map_err(|error| Failure::Failed(error.to_string()))?;

    let mut out = io::stdout().lock();
    if arguments.json {
        text::write_json_line(&mut out, &serde_json::json!({ "components": reports, "total": total }))?;
    } else {
        let sources: Vec<_> = reports.iter().filter(|(_, r)| **r != BacklogReport::Unsupported).collect();
        let width = sources.iter().map(|(id, _)| id.len()).max().unwrap_or(0);
        for (id, report) in &sources {
            let since = match report {
                BacklogReport::Reported(backlog) if !backlog.is_caught_up() => backlog.last_caught_up,
                _ => None,
            };
            let since = since.map(|time| format!("; last caught up {}", text::local_time(time)));
            let id = text::one_line(id);
            writeln!(out, "{id:width$}  {}{}", text::backlog(report), since.unwrap_or_default())?;
        }
        if sources.is_empty() {
            writeln!(out, "Nothing in this flow reports a backlog.")?;
        }
    }
    match total.failed {
        0 => Ok(()),
        failed => Err(Failure::Failed(format!("{} could not be asked.", text::count(failed.into(), "source")))),
    }
}
