//! Previews of one flow.

use super::flow::PreviewFlow;
use super::masking::masked_steps;
use super::run::{Extent, PreviewRun};
use crate::{ApiError, Case, FlowContext, PreviewStep, Resolved, SampleFlowFile};

pub struct Previewer {
    pub(super) flow: PreviewFlow,
}

impl Previewer {
    pub fn new(context: &FlowContext, resolved: Resolved) -> Self {
        Self { flow: PreviewFlow::new(context, resolved) }
    }

    pub fn preview(&self, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        self.shown_run(Extent::Flow, case)
    }

    /// Only the step at which the case begins.
    pub(crate) fn try_one(&self, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        self.shown_run(Extent::OneStep, case)
    }

    /// What a source and the steps that fetch for it would bring in next.
    pub(crate) fn peek(&self, source: &str) -> Result<Case, ApiError> {
        let steps = self.shown_run(Extent::Peek, &Case { at: source.into(), ..Case::default() })?;
        let last =
            steps.into_iter().next_back().ok_or_else(|| ApiError::bad_request("There is nothing to peek at."))?;
        let (failed, passed): (Vec<_>, Vec<_>) = last.outputs.into_iter().partition(|output| output.is_failure);
        let input: Vec<_> = passed.iter().flat_map(|output| &output.flowfiles).map(SampleFlowFile::from).collect();
        if input.is_empty() {
            let reason = failed.first().and_then(|output| output.flowfiles[0].attributes.get(leat_sdk::FAILURE_REASON));
            return Err(ApiError::bad_request(
                last.error.or(reason.cloned()).unwrap_or("The source has nothing just now.".into()),
            ));
        }
        Ok(Case { at: last.processor, input, ..Case::default() })
    }

    /// The start of what a source would bring in next, if it can say.
    pub(crate) fn first_sample(&self, source: &str) -> Option<String> {
        let steps = self.shown_run(Extent::Peek, &Case { at: source.into(), ..Case::default() }).ok()?;
        let outputs = steps.iter().rev().flat_map(|step| &step.outputs).find(|output| !output.is_failure)?;
        let first = outputs.flowfiles.first()?;
        let about = first.attributes.iter().filter(|(name, _)| ["filename", "record.count"].contains(&name.as_str()));
        let about: String = about.map(|(name, value)| format!("{name}: {value}\n")).collect();
        Some(about + if first.text.contains('\0') { "" } else { &first.text })
    }

    /// With the real values, which must not leave as they are.
    pub(super) fn run(&self, extent: Extent, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        PreviewRun::new(&self.flow, extent, leat_store::system_clock())?.perform(case)
    }

    fn shown_run(&self, extent: Extent, case: &Case) -> Result<Vec<PreviewStep>, ApiError> {
        Ok(masked_steps(&self.flow.plan, case, self.run(extent, case)?))
    }
}
