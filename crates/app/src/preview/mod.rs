//! Sends samples through the real processors, in a store in memory. These calls block, on a runtime's blocking pool.
//!
//! Only steps that cannot be noticed from outside are run, and acknowledgements never are.

mod cases;
mod masking;
mod pretended;
mod rehearsal;
mod specimen;
mod tests_file;

use std::path::PathBuf;

use leat_flow::Plan;
use leat_sdk::Registry;

pub use cases::unified_diff;
pub(crate) use pretended::MASK;
use rehearsal::{Reach, Rehearsal};
pub(crate) use specimen::read_sample;

use crate::{ApiError, Case, PreviewStep, Specimen};

pub struct Previewer {
    pub(crate) registry: Registry,
    pub(crate) plan: Plan,
    /// The plan with dots for its secrets, from which settings are shown.
    pub(crate) masked: Plan,
    pub(crate) flow_file: PathBuf,
}

impl Previewer {
    pub fn preview(&self, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        self.shown_run(Reach::Flow, case)
    }

    /// Only the step at which the case begins.
    pub(crate) fn try_one(&self, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        self.shown_run(Reach::OneStep, case)
    }

    /// What a source and the steps that fetch for it would bring in next.
    pub(crate) fn peek(&self, source: &str) -> Result<Case, ApiError> {
        let steps = self.shown_run(Reach::Peek, &Case { at: source.into(), ..Case::default() })?;
        let last = steps.into_iter().next_back().ok_or_else(|| refuse("There is nothing to peek at."))?;
        let (failed, passed): (Vec<_>, Vec<_>) = last.outputs.into_iter().partition(|output| output.is_failure);
        let input: Vec<_> = passed.iter().flat_map(|output| &output.flowfiles).map(Specimen::from).collect();
        if input.is_empty() {
            let reason = failed.first().and_then(|output| output.flowfiles[0].attributes.get(leat_sdk::FAILURE_REASON));
            return Err(refuse(last.error.or(reason.cloned()).unwrap_or("The source has nothing just now.".into())));
        }
        Ok(Case { at: last.processor, input, ..Case::default() })
    }

    /// The start of what a source would bring in next, if it can say.
    pub(crate) fn glance(&self, source: &str) -> Option<String> {
        let steps = self.shown_run(Reach::Peek, &Case { at: source.into(), ..Case::default() }).ok()?;
        let outputs = steps.iter().rev().flat_map(|step| &step.outputs).find(|output| !output.is_failure)?;
        let first = outputs.flowfiles.first()?;
        let about = first.attributes.iter().filter(|(name, _)| ["filename", "record.count"].contains(&name.as_str()));
        let about: String = about.map(|(name, value)| format!("{name}: {value}\n")).collect();
        Some(about + if first.text.contains('\0') { "" } else { &first.text })
    }

    /// With the real values, which must not leave as they are.
    fn run(&self, reach: Reach, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        Rehearsal::new(self, reach, leat_store::system_clock())?.perform(case)
    }

    fn shown_run(&self, reach: Reach, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        Ok(self.masked_steps(case, self.run(reach, case)?))
    }

    fn folder(&self) -> &std::path::Path {
        self.flow_file.parent().unwrap_or(&self.flow_file)
    }
}

fn refuse(message: impl ToString) -> ApiError {
    ApiError::new(crate::ErrorCode::BadRequest, message)
}
