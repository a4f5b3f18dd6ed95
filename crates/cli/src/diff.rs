//! `leat diff`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use leat_app::{ApiError, FlowLocation};

use crate::failure::{Failure, Outcome};
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// The older flow. Alone, it is compared with its last git commit
    flow: PathBuf,
    /// The newer flow
    other: Option<PathBuf>,
}

pub fn compare(Arguments { flow, other }: &Arguments) -> Outcome {
    let refuse = |path: &Path, error: ApiError| Failure::Refused(format!("{}: {error}", path.display()));
    let read = |path| FlowLocation::find(path).and_then(|flow| flow.read()).map_err(|error| refuse(path, error));
    let (before, after) = match other {
        Some(other) => (read(flow)?, read(other)?),
        None => (FlowLocation::find(flow)?.read_committed().map_err(|error| refuse(flow, error))?, read(flow)?),
    };
    let changes = leat_flow::diff(before.flow(), after.flow());
    let mut out = io::stdout().lock();
    changes.iter().try_for_each(|change| writeln!(out, "{}", text::one_line(&change.to_string())))?;
    match changes.len() {
        0 => Ok(()),
        count => Err(Failure::Failed(format!("{}.", text::count(count as u64, "change")))),
    }
}
