//! Questions to a data folder that change nothing. All but [`verify`] take no lock, and so also
//! work while another process runs the flow.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexMap;
use leat_model::{BacklogReport, Plan};
use leat_sdk::host::names;
use leat_sdk::{Kept, Registry};
use leat_store::{Glance, History, RealDisk, StoreError, Verification, system_clock};

use crate::engine::blocking;
use crate::error::Result;
use crate::stage::{Revision, Stage};
use crate::{Archive, EngineOptions, backlog};

/// `None` for a flow that has never run.
pub fn archive(data_dir: &Path) -> Result<Option<Archive>> {
    match History::open(Arc::new(RealDisk), data_dir) {
        Err(StoreError::Absent(_)) => Ok(None),
        history => Ok(Some(Archive { history: history?, now: system_clock() })),
    }
}

pub async fn backlog(
    options: EngineOptions,
    registry: Registry,
    plan: Plan,
) -> Result<IndexMap<String, BacklogReport>> {
    let revision = Revision::build(plan, &registry, &options.flow_dir, &Default::default(), false);
    let glance = match blocking(move || Glance::at(options.store.disk, &options.store.folder)).await {
        Err(StoreError::Absent(_)) => Glance::default(),
        glance => glance?,
    };
    let ask = |stage: &'_ Stage| {
        let held = glance.load_under(&names::held_prefix(&stage.id));
        (Kept { state: glance.state(&stage.wiring.state), held }, glance.state(names::CAUGHT_UP))
    };
    let reports = join_all(revision.stages.iter().map(|stage| backlog::ask(stage, ask(stage), || {}))).await;
    Ok(revision.plan.processors.into_keys().zip(reports).collect())
}

pub fn verify(data_dir: &Path) -> Result<Verification> {
    Ok(leat_store::verify(Arc::new(RealDisk), data_dir)?)
}
