//! Questions to a data folder that change nothing. All but [`verify`] take no lock, and so also
//! work while another process runs the flow.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexMap;
use leat_model::{BacklogReport, EventView, Plan};
use leat_sdk::Registry;
use leat_store::{Cursor, History, Query, RealDisk, StoreError, Verification, read_state, system_clock};

use crate::engine::blocking;
use crate::error::Result;
use crate::stage::Revision;
use crate::{EngineError, EngineOptions, backlog};

/// Oldest first, until `visit` says to stop. A flow that has never run has no events.
pub fn provenance(data_dir: &Path, query: &str, mut visit: impl FnMut(EventView) -> bool) -> Result<()> {
    let query = Query::parse(query).map_err(EngineError::BadRequest)?;
    let history = match History::open(Arc::new(RealDisk), data_dir) {
        Err(StoreError::Absent(_)) => return Ok(()),
        history => history?,
    };
    let matches = query.matcher(history.store_id(), system_clock());
    Ok(history.forward(&mut Cursor::default(), |event| !matches(&event) || visit(event.view()))?)
}

pub async fn backlog(
    options: EngineOptions,
    registry: Registry,
    plan: Plan,
) -> Result<IndexMap<String, BacklogReport>> {
    let revision = Revision::build(plan, &registry, &options.flow_dir, &Default::default());
    let states = match blocking(move || read_state(options.store.disk, &options.store.folder)).await {
        Err(StoreError::Absent(_)) => Default::default(),
        states => states?,
    };
    let state_of = |scope: &str| states.get(scope).cloned().unwrap_or_default();
    let reports = join_all(revision.stages.iter().map(|stage| backlog::ask(stage, state_of, || {}))).await;
    Ok(revision.plan.processors.into_keys().zip(reports).collect())
}

pub fn verify(data_dir: &Path) -> Result<Verification> {
    Ok(leat_store::verify(Arc::new(RealDisk), data_dir)?)
}
