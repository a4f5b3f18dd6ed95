//! DataFusion as Leat sets it up. There is one for the process, made when the first query needs it.

use std::sync::{Arc, LazyLock};

use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionConfig;

use super::merge_joins::MergeJoins;
use super::spill::SpillFiles;

/// These move a part that can fail out from under the condition that guards it, or compute it at planning.
const RULES_LEFT_OUT: [&str; 5] = [
    "simplify_expressions",
    "common_sub_expression_eliminate",
    "extract_leaf_expressions",
    "push_down_leaf_projections",
    "unions_to_filter",
];

pub struct Session {
    pub state: SessionState,
    /// Plans joins that can spill.
    pub merging: SessionState,
}

pub fn get() -> &'static Session {
    static SESSION: LazyLock<Session> = LazyLock::new(Session::new);
    &SESSION
}

impl Session {
    fn new() -> Self {
        // The scan is what runs on every core. One partition keeps the order, and a small file cheap.
        let mut config = SessionConfig::new().with_target_partitions(1).with_create_default_catalog_and_schema(false);
        let options = config.options_mut();
        options.execution.sort_spill_reservation_bytes = 1 << 20;
        // Otherwise each part of a union has a sort of its own, and they crowd each other out.
        options.optimizer.repartition_sorts = false;
        // These keep state in the plan, which several FlowFiles use at once.
        options.optimizer.enable_physical_uncorrelated_scalar_subquery = false;
        options.optimizer.enable_dynamic_filter_pushdown = false;
        options.optimizer.enable_join_dynamic_filter_pushdown = false;
        options.optimizer.enable_topk_dynamic_filter_pushdown = false;
        options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;

        let disk = DiskManagerBuilder::default().with_mode(DiskManagerMode::Custom(Arc::new(SpillFiles)));
        let runtime = RuntimeEnvBuilder::new().with_disk_manager_builder(disk).build_arc().expect("it opens no file");
        let builder = || SessionStateBuilder::new().with_config(config.clone()).with_runtime_env(runtime.clone());
        let mut rules = Optimizer::new().rules;
        rules.retain(|rule| !RULES_LEFT_OUT.contains(&rule.name()));

        let mut merging = PhysicalOptimizer::new().rules;
        merging.insert(0, Arc::new(MergeJoins));
        Self {
            state: builder().with_optimizer_rules(rules).build(),
            merging: builder().with_physical_optimizer_rules(merging).build(),
        }
    }
}
