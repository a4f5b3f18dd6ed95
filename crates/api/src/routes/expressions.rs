//! Completion and live results for the code editor.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use leat_expr::Expression;
use leat_model::{Edit, FlowFileView, Place, QueueRef};

use super::{Body, Open, Reply};
use crate::error::blocking;
use crate::trial::Bench;
use crate::{ApiError, App, ErrorCode, EvaluateRequest, Evaluation, ExpressionFunction, Session, Trial, TrialRequest};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/expression/functions", get(functions))
        .route("/expression/evaluate", post(evaluate))
        .route("/try", post(try_setting))
}

async fn functions() -> Json<Vec<ExpressionFunction>> {
    let describe = |function: &leat_expr::FunctionDoc| ExpressionFunction {
        name: function.name.to_string(),
        signature: function.signature.to_string(),
        help: function.help.to_string(),
        takes_subject: function.takes_subject,
    };
    Json(leat_expr::functions().iter().map(describe).collect())
}

async fn evaluate(Open(open): Open, Body(request): Body<EvaluateRequest>) -> Reply<Evaluation> {
    let flowfile = match request.processor {
        Some(processor) => first_waiting(&open.session, processor).await?,
        None => None,
    };
    let (document, bindings) = open.session.without_secrets().await;
    let filled = document.flow().fill_in(&request.expression, Place { expression: true, sensitive: true }, &bindings);
    let queued = flowfile.iter().flat_map(|flowfile| flowfile.attributes.clone());
    let attributes: BTreeMap<_, _> = queued.chain(request.attributes.unwrap_or_default()).collect();
    blocking(move || {
        let outcome = filled.map_err(|message| (message, None)).and_then(|source| {
            // Once a parameter is filled in, columns no longer match what was typed.
            let fault = |message, column: usize| (message, (source == request.expression).then_some(column as u32));
            let expression = Expression::parse(&source).map_err(|e| fault(e.message, e.column))?;
            expression.evaluate(&attributes).map_err(|e| fault(e.message, e.column))
        });
        Ok(Json(match outcome {
            Ok(value) => Evaluation { value: Some(value), error: None, column: None, flowfile },
            Err((error, column)) => Evaluation { value: None, error: Some(error), column, flowfile },
        }))
    })
    .await
}

async fn try_setting(State(app): State<App>, Open(open): Open, Body(request): Body<TrialRequest>) -> Reply<Trial> {
    let processor = match &request.path[..] {
        [table, id, _, _] if table == "processors" => id.clone(),
        _ => return Err(ApiError::new(ErrorCode::BadRequest, "Only a processor's own setting can be tried.")),
    };
    let flowfile = first_waiting(&open.session, processor.clone()).await?;
    let (document, bindings) = open.session.without_secrets().await;
    let folder = open.session.location().folder.clone();
    let run = move |engine: &leat_engine::Engine| {
        let registry = app.registry();
        let change = Edit::Set { path: request.path, value: request.value.into() };
        let plan = document.edit(&[change], registry.catalog())?.0.flow().resolve(registry.catalog(), &bindings);
        let outputs = Bench::new(registry, &plan, &processor, &folder).and_then(|bench| match &flowfile {
            Some(flowfile) => bench.run(flowfile, engine.content(&flowfile.content, 0)?),
            None => Ok(Vec::new()),
        });
        Ok(match outputs {
            Ok(outputs) => Trial { flowfile, error: None, outputs },
            Err(error) => Trial { flowfile, error: Some(error.to_string()), outputs: Vec::new() },
        })
    };
    open.session.with_engine(run).await.map(Json)
}

/// From one of the processor's inputs, or else from what failed there.
async fn first_waiting(session: &Session, processor: String) -> Result<Option<FlowFileView>, ApiError> {
    let view = session.view();
    if !view.flow.processors.contains_key(&processor) {
        return Ok(None);
    }
    session
        .with_engine(move |engine| {
            let inputs = view.flow.connections.iter().filter(|(_, wire)| wire.to == processor);
            let inputs = inputs.map(|(id, _)| QueueRef::Connection(id.clone()));
            let mut queues = inputs.chain([QueueRef::Parked(processor.clone())]);
            Ok(queues.find_map(|queue| Some(engine.list_queue(&queue, 0, 1).ok()?.items.pop()?.flowfile)))
        })
        .await
}
