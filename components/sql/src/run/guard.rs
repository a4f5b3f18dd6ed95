//! Stops a plan at its time limit and on Terminate, and bounds the memory of the steps that do not bound their own.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, UInt64Array};
use datafusion::arrow::compute::take_record_batch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::utils::memory::get_record_batch_memory_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::executor::Shared;

/// A join with no equality compares a batch with all of its other side before it asks for the next.
const ROWS_INTO_NESTED_LOOP: usize = 512;

/// Up to this LIMIT a sort keeps just its first rows, in memory. Beyond it, it sorts them all and can spill.
const MOST_TOP_ROWS: usize = 10_000;

/// Checks the deadline before each batch that it passes on.
#[derive(Debug)]
struct Guard {
    input: Arc<dyn ExecutionPlan>,
    most_rows: usize,
    /// The next step keeps all its input, and does not count that.
    is_kept: bool,
}

/// Puts a guard between every two steps.
pub fn guarded(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let guard_inputs = |step: Arc<dyn ExecutionPlan>| {
        let most_rows = if step.is::<NestedLoopJoinExec>() { ROWS_INTO_NESTED_LOOP } else { usize::MAX };
        let is_kept = step.is::<WindowAggExec>();
        let step =
            step.map_children(|input| Ok(Transformed::yes(Arc::new(Guard { input, most_rows, is_kept }) as _)))?.data;
        Ok(Transformed::yes(match step.downcast_ref::<SortExec>() {
            Some(sort) if sort.fetch() > Some(MOST_TOP_ROWS) => {
                Arc::new(GlobalLimitExec::new(Arc::new(sort.with_fetch(None)), 0, sort.fetch()))
            }
            _ => step,
        }))
    };
    Ok(plan.transform_up(guard_inputs)?.data)
}

impl DisplayAs for Guard {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for Guard {
    fn name(&self) -> &str {
        "Guard"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self { input: children.swap_remove(0), ..*self }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let shared = Shared::of(&context);
        let most = self.most_rows;
        let after_window = self.input.is::<WindowAggExec>() || self.input.is::<BoundedWindowAggExec>();
        let copied = after_window.then(|| context.session_config().batch_size());
        let slices = move |batch: RecordBatch| {
            let rows = batch.num_rows();
            let most = copied.unwrap_or(usize::MAX).min(most);
            stream::iter((0..rows).step_by(most).map(move |start| {
                let length = most.min(rows - start);
                if copied.is_none() || length == rows {
                    return Ok(batch.slice(start, length));
                }
                // A window can give all its rows at once, and a slice of those would count as all of them.
                Ok(take_record_batch(&batch, &UInt64Array::from_iter_values(start as u64..(start + length) as u64))?)
            }))
        };
        let kept = self.is_kept.then(|| MemoryConsumer::new("window").register(context.memory_pool()));
        let check = move |batch: Result<RecordBatch>| {
            shared.deadline.check().map_err(|error| DataFusionError::External(error.into()))?;
            if let (Some(kept), Ok(batch)) = (&kept, &batch) {
                kept.try_grow(get_record_batch_memory_size(batch))?;
            }
            batch
        };
        let batches = self.input.execute(partition, context)?.map_ok(slices).try_flatten().map(check);
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
