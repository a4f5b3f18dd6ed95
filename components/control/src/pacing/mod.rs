//! Processors that decide when, and how fast, FlowFiles go on.

mod consume_provenance;
mod control_rate;
mod distribute_load;
mod duplicate_flowfile;
mod monitor_activity;
mod notify;
mod retry_flowfile;
mod signal;
mod wait;

use leat_sdk::{Error, Expr, FlowFile, Registry, Result};

pub fn register(registry: &mut Registry) {
    registry
        .processor::<consume_provenance::ConsumeProvenance>()
        .processor::<control_rate::ControlRate>()
        .processor::<distribute_load::DistributeLoad>()
        .processor::<duplicate_flowfile::DuplicateFlowFile>()
        .processor::<monitor_activity::MonitorActivity>()
        .processor::<notify::Notify>()
        .processor::<retry_flowfile::RetryFlowFile>()
        .processor::<wait::Wait>();
}

fn number<T: std::str::FromStr>(setting: &Expr, label: &str, flowfile: &FlowFile) -> Result<T> {
    let text = setting.evaluate_cow(flowfile)?;
    text.trim().parse().map_err(|_| Error::data(format!("{label} must be a whole number, and is `{text}`.")))
}
