//! Keeping a Connector's secrets in the keychain.

use leat_flow::{Document, Edit, Flow, Parameter, secret_variable};

use crate::secrets::{Secrets, account, advice};
use crate::{ApiError, ErrorCode, FlowContext, SecretSource};

pub(crate) fn is_secret(flow: &Flow, name: &str) -> bool {
    matches!(flow.parameters.get(name), Some(Parameter::Secret { .. }))
}

/// An empty secret is kept as none.
pub(crate) fn store_secret(context: &FlowContext, flow: &Flow, name: &str, value: &str) -> Result<(), ApiError> {
    let account = account(&context.location.file, &flow.secret_entry(name));
    let stored = context.keychain.set(&account, Some(value).filter(|value| !value.is_empty()));
    stored.map_err(|cause| ApiError::new(ErrorCode::NoKeychain, advice(&cause, &secret_variable(name))))
}

/// A secret that outlives its Connector, as on ungrouping, keeps the value that it had.
pub(super) fn keeping_secrets(
    before: &Flow,
    after: Document,
    secrets: &Secrets,
    context: &FlowContext,
) -> Result<Document, ApiError> {
    let flow = after.flow();
    let values = secrets.values();
    let is_released = |name: &String| {
        is_secret(flow, name) && before.connector_field(name).is_some() && flow.connector_field(name).is_none()
    };
    let mut edits = Vec::new();
    for (name, view) in secrets.views().into_iter().filter(|(name, _)| is_released(name)) {
        match view.source {
            SecretSource::Keychain if before.secret_entry(&name) != name => {
                store_secret(context, flow, &name, &values[&name])?
            }
            SecretSource::Missing if before.is_optional(&name) => {
                edits.push(Edit::Set { path: vec!["parameters".into(), name], value: "".into() });
            }
            _ => {}
        }
    }
    if edits.is_empty() { Ok(after) } else { Ok(after.edit(&edits, context.registry.catalog())?.0) }
}
