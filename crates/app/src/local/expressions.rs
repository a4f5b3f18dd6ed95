//! Completion and live results for the code editor.

use std::collections::BTreeMap;

use leat_expr::Expression;
use leat_flow::{FlowFileView, Place, QueueRef};
use leat_sdk::{INVALID_NUMBER, invalid_number};

use crate::{ApiError, EvaluateRequest, Evaluation, ExpressionFunction, Reply, Session, blocking};

pub fn functions() -> Vec<ExpressionFunction> {
    let describe = |function: &leat_expr::FunctionDoc| ExpressionFunction {
        name: function.name.to_string(),
        signature: function.signature.to_string(),
        help: function.help.to_string(),
        takes_subject: function.takes_subject,
    };
    leat_expr::functions().iter().map(describe).collect()
}

pub async fn evaluate(session: &Session, request: EvaluateRequest) -> Reply<Evaluation> {
    let flowfile = match request.processor.clone() {
        Some(processor) => first_waiting(session, processor).await?,
        None => None,
    };
    let current = session.editor().current().await;
    // The result is shown, so it has dots for the secrets.
    let bindings = current.masked_bindings();
    let document = current.document;
    let processor = request.processor.and_then(|id| document.flow().processors.get(&id));
    let invalid_number = invalid_number(processor.and_then(|processor| processor.properties.get(INVALID_NUMBER)));
    let filled = document.flow().fill_in(&request.expression, Place { expression: true, sensitive: true }, &bindings);
    let queued = flowfile.iter().flat_map(|flowfile| flowfile.attributes.clone());
    let attributes: BTreeMap<_, _> = queued.chain(request.attributes.unwrap_or_default()).collect();
    blocking(move || {
        let outcome = filled.map_err(|message| (message, None)).and_then(|source| {
            // Once a parameter is filled in, columns no longer match what was typed.
            let fault = |message, column: usize| (message, (source == request.expression).then_some(column as u32));
            let expression = Expression::parse(&source).map_err(|e| fault(e.message, e.column))?;
            expression.with_invalid_number(invalid_number).evaluate(&attributes).map_err(|e| fault(e.message, e.column))
        });
        Ok(match outcome {
            Ok(value) => Evaluation { value: Some(value), error: None, column: None, flowfile },
            Err((error, column)) => Evaluation { value: None, error: Some(error), column, flowfile },
        })
    })
    .await
}

/// From one of the processor's inputs, or else from what failed there.
pub(super) async fn first_waiting(session: &Session, processor: String) -> Result<Option<FlowFileView>, ApiError> {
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
