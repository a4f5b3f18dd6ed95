//! Trying a flow, or one setting, on a sample.

use std::fs::File;

use axum::Json;
use leat_engine::Engine;

use super::Access::Operate;
use super::expressions::first_waiting;
use super::{Body, Open, Params, Reply, Routes};
use crate::error::blocking;
use crate::preview::{read_sample, unified_diff};
use crate::{
    ApiError, Case, ContentDiffQuery, DeleteTestRequest, ErrorCode, PreviewRequest, PreviewStep, SampleRequest,
    Specimen, TestResult, Trial, TrialOutput, TrialRequest,
};

pub(super) fn routes(routes: Routes) -> Routes {
    routes
        .post("/preview", Operate, preview, "Runs a sample through the flow, and changes nothing outside.")
        .post("/preview/sample", Operate, sample, "Makes a sample of a file, a FlowFile or a source's next data.")
        .post("/tests/run", Operate, run_tests, "Runs the saved tests.")
        .post("/tests/save", Operate, save_test, "Saves a preview as a test.")
        .post("/tests/update", Operate, update_test, "Has the test of this name expect what the case gives now.")
        .post("/tests/delete", Operate, delete_test, "Deletes a test.")
        .post(
            "/try",
            Operate,
            try_setting,
            "Previews one processor, with one setting changed, on its first queued FlowFile.",
        )
        .get("/content/diff", Operate, content_diff, "A unified diff of two contents.")
}

/// The content of a queued FlowFile or of a past event.
fn masked_sample(engine: &Engine, handle: &str) -> Result<Vec<u8>, ApiError> {
    read_sample(&engine.masked_content(handle, 0, leat_sdk::MAX_SAMPLE.0 + 1)?[..])
}

async fn preview(Open(open): Open, Body(request): Body<PreviewRequest>) -> Reply<Vec<PreviewStep>> {
    let previewer = open.session.previewer(request.typed).await?;
    blocking(move || previewer.preview(&request.case)).await.map(Json)
}

async fn sample(Open(open): Open, Body(request): Body<SampleRequest>) -> Reply<Case> {
    let (previewer, folder) = (open.session.previewer(None).await?, open.session.location().folder.clone());
    let take = move |engine: &Engine| {
        let (at, specimen) = match request {
            SampleRequest::Peek { at } => return previewer.peek(&at),
            SampleRequest::Content { at, handle, attributes } => {
                (at, Specimen::of(&masked_sample(engine, &handle)?, attributes))
            }
            SampleRequest::File { at, path } => {
                let path = folder.join(path);
                let bytes = read_sample(File::open(&path).map_err(|error| ApiError::io("read", &path, error))?)?;
                (
                    at,
                    Specimen::of(
                        &bytes,
                        [("filename".into(), path.file_name().unwrap_or_default().to_string_lossy().into())],
                    ),
                )
            }
        };
        Ok(Case { at, input: vec![specimen], ..Case::default() })
    };
    open.session.with_engine(take).await.map(Json)
}

async fn run_tests(Open(open): Open) -> Reply<Vec<TestResult>> {
    let previewer = open.session.previewer(None).await?;
    blocking(move || previewer.run_tests()).await.map(Json)
}

async fn save_test(Open(open): Open, Body(case): Body<Case>) -> Reply<()> {
    let previewer = open.session.previewer(None).await?;
    blocking(move || previewer.save_test(case)).await.map(Json)
}

async fn update_test(Open(open): Open, Body(case): Body<Case>) -> Reply<()> {
    let previewer = open.session.previewer(None).await?;
    blocking(move || previewer.update_test(case)).await.map(Json)
}

async fn delete_test(Open(open): Open, Body(request): Body<DeleteTestRequest>) -> Reply<()> {
    let previewer = open.session.previewer(None).await?;
    blocking(move || previewer.delete_test(&request.name)).await.map(Json)
}

async fn try_setting(Open(open): Open, Body(request): Body<TrialRequest>) -> Reply<Trial> {
    let at = match &request.path[..] {
        [table, id, _, _] if table == "processors" => id.clone(),
        _ => return Err(ApiError::new(ErrorCode::BadRequest, "Only a processor's own setting can be tried.")),
    };
    let (flowfile, previewer) =
        (first_waiting(&open.session, at.clone()).await?, open.session.previewer(Some(request)).await?);
    let run = move |engine: &Engine| {
        let attempt = || {
            let mut input = Vec::new();
            if let Some(flowfile) = &flowfile {
                input.push(Specimen::of(&masked_sample(engine, &flowfile.content)?, flowfile.attributes.clone()));
            }
            previewer.try_one(&Case { at, input, ..Case::default() })
        };
        let step = attempt().map_or_else(
            |error| PreviewStep { error: Some(error.message), ..PreviewStep::default() },
            |mut steps| steps.remove(0),
        );
        if step.is_pretended {
            return Ok(Trial {
                flowfile,
                error: Some("This step acts outside the flow, so it is not tried as you type.".into()),
                outputs: Vec::new(),
            });
        }
        let outputs = step.outputs.iter().flat_map(|output| {
            output.flowfiles.iter().map(|one| TrialOutput {
                relationship: output.relationship.clone(),
                attributes: one.attributes.clone(),
                size: one.size,
                text: one.text.clone(),
                reason: one.attributes.get(leat_sdk::FAILURE_REASON).cloned(),
            })
        });
        Ok(Trial { flowfile, outputs: outputs.collect(), error: step.error })
    };
    open.session.with_engine(run).await.map(Json)
}

async fn content_diff(Open(open): Open, Params(query): Params<ContentDiffQuery>) -> Reply<String> {
    let compare = move |engine: &Engine| {
        let read = |handle| {
            let too_large = |error: ApiError| match error.code {
                ErrorCode::BadRequest => {
                    ApiError { message: format!("Content over {} is not compared.", leat_sdk::MAX_SAMPLE), ..error }
                }
                _ => error,
            };
            masked_sample(engine, handle).map_err(too_large)
        };
        Ok(unified_diff(&read(&query.before)?, &read(&query.after)?))
    };
    open.session.with_engine(compare).await.map(Json)
}
