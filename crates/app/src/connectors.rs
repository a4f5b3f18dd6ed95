//! A Connector's working copy: checking it, trying it and putting it in force.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use leat_engine::within_time;
use leat_flow::{Connector, Document, Edit, FieldKind, Flow, Parameter, secret_variable};
use leat_sdk::Verify;
use leat_sdk::host::{Assembler, mask_secrets};

use super::change::Origin;
use super::{QueueTask, Resolved, Session, Surroundings, no_such};
use crate::error::blocking;
use crate::secrets::{Secrets, account, advice};
use crate::{ApiError, ConnectorRequest, ErrorCode, FlowView, PurgeRequest, SecretSource, StepVerdict};

const DRAIN_TIME: Duration = Duration::from_secs(600);

/// The flow as it would be with the working copy in force.
struct Candidate {
    connector: Connector,
    values: IndexMap<String, String>,
    resolved: Resolved,
}

fn is_secret(flow: &Flow, name: &str) -> bool {
    matches!(flow.parameters.get(name), Some(Parameter::Secret { .. }))
}

impl Session {
    /// `blank` stands in for required values that are still missing.
    async fn candidate(&self, request: &ConnectorRequest, blank: &str) -> Result<Candidate, ApiError> {
        let mut resolved = self.state.lock().await.current.clone();
        let (document, mut values) = (resolved.document.clone(), IndexMap::new());
        let flow = document.flow();
        let connector = flow.groups.get(&request.group).and_then(|group| group.connector.clone());
        let connector = connector.ok_or_else(|| no_such("Connector", &request.group))?;
        for (name, field) in connector.fields() {
            let active = flow.parameter_value(name, &resolved.bindings).or(resolved.bindings.secrets.get(name));
            let value = request.values.get(name).or(connector.draft.get(name)).or(active).cloned().unwrap_or_default();
            values.insert(name.clone(), if value.is_empty() && !field.optional { blank.into() } else { value });
        }
        for (name, value) in values.clone() {
            let bindings = &mut resolved.bindings;
            if is_secret(flow, &name) { &mut bindings.secrets } else { &mut bindings.overrides }.insert(name, value);
        }
        resolved.plan = flow.resolve(self.surroundings.registry.catalog(), &resolved.bindings);
        Ok(Candidate { connector, values, resolved })
    }

    /// What is wrong, by parameter.
    pub(crate) async fn check_connector(
        &self,
        request: &ConnectorRequest,
    ) -> Result<IndexMap<String, String>, ApiError> {
        let (Candidate { connector, values, resolved }, surroundings) =
            (self.candidate(request, "").await?, self.surroundings.clone());
        blocking(move || {
            let mut faults = IndexMap::new();
            for problem in surroundings.problems(&resolved) {
                faults.extend(
                    parameter_at(resolved.document.flow(), &problem.path, &connector)
                        .map(|name| (name, problem.message)),
                );
            }
            for (name, field) in connector.fields() {
                let fault = match values[name].trim() {
                    "" if !field.optional => "This is required.",
                    text if field.kind == FieldKind::Integer && !text.is_empty() && text.parse::<u64>().is_err() => {
                        "Give a whole number."
                    }
                    _ => continue,
                };
                faults.insert(name.clone(), fault.into());
            }
            Ok(faults)
        })
        .await
    }

    fn verifier(
        &self,
        candidate: &Candidate,
        request: &ConnectorRequest,
    ) -> Result<(String, Arc<dyn Verify>), ApiError> {
        let (plan, refuse) = (&candidate.resolved.plan, |why: &str| ApiError::new(ErrorCode::BadRequest, why));
        let step = request.step.as_ref().and_then(|step| candidate.connector.steps.get(step));
        let found = step.and_then(|step| plan.processors.get_key_value(step.verify.as_ref()?));
        let (id, processor) = found.ok_or_else(|| refuse("This step has nothing to try."))?;
        let built =
            Assembler::new(&self.surroundings.registry, plan, &self.location().folder).processor(&processor.component);
        built.processor.map_err(|errors| refuse(&mask_secrets(&plan.secrets, &errors[0].message)))?;
        Ok((id.clone(), built.declared.verifier.ok_or_else(|| refuse("This step has nothing to try."))?))
    }

    pub(crate) async fn connector_choices(&self, request: &ConnectorRequest) -> Result<Vec<String>, ApiError> {
        let candidate = self.candidate(request, "unset").await?;
        let (_, verifier) = self.verifier(&candidate, request)?;
        let choices = within_time(async move { verifier.choices().await }).await;
        choices.map_err(|error| ApiError::failed(mask_secrets(&candidate.resolved.plan.secrets, &error)))
    }

    pub(crate) async fn verify_step(&self, request: &ConnectorRequest) -> Result<StepVerdict, ApiError> {
        let candidate = self.candidate(request, "").await?;
        let (id, verifier) = self.verifier(&candidate, request)?;
        let Resolved { document, plan, .. } = &candidate.resolved;
        let asked = verifier.clone();
        let outcome = within_time(async move { asked.verify().await }).await;
        let ok = outcome.is_ok();
        let (Ok(message) | Err(message)) = outcome;
        let offer = verifier.offer().filter(|_| !ok).and_then(|offer| {
            let path = [vec!["processors".into(), id.clone()], offer.path].concat();
            Some((offer.label, parameter_at(document.flow(), &path, &candidate.connector)?, offer.value))
        });
        let message = mask_secrets(&plan.secrets, &message);
        let previewer = self.surroundings.previewer(candidate.resolved);
        let sample = blocking(move || Ok(ok.then(|| previewer.glance(&id)).flatten())).await?;
        Ok(StepVerdict { ok, message, offer, sample })
    }

    /// Saving the flow file is the one step at which the working copy takes over.
    pub(crate) async fn apply_connector(&self, request: &ConnectorRequest) -> Result<Arc<FlowView>, ApiError> {
        let Candidate { connector, mut values, resolved } = self.candidate(request, "").await?;
        if let Some((name, fault)) = self.check_connector(request).await?.first() {
            let label = connector.fields().find(|(field, _)| *field == name).map_or(name, |(_, field)| &field.label);
            return Err(ApiError::new(ErrorCode::BadRequest, format!("{label}: {fault}")));
        }
        let (active, inside) = (self.state.lock().await.current.clone(), self.processors_in(&request.group)?);
        self.check_consent(&active, &resolved, request.consent.as_ref()).await?;
        // The rest is left alone, since someone else may change it during the drain.
        values.retain(|name, value| {
            let in_force = active.document.flow().parameter_value(name, &active.bindings);
            in_force.or(active.bindings.secrets.get(name)).map_or("", String::as_str) != value.as_str()
        });
        let was_running: Vec<_> = self.engine.wanted_running().into_iter().filter(|id| inside.contains(id)).collect();
        let must_drain = connector.fields().any(|(name, field)| field.drains && values.contains_key(name));
        let swap = async {
            if must_drain {
                self.drain(&request.group).await?;
            }
            self.swap(&request.group, &connector, &values).await
        };
        let outcome = swap.await;
        self.switch(&was_running, &[]).await.and(outcome)
    }

    async fn swap(
        &self,
        group: &str,
        connector: &Connector,
        values: &IndexMap<String, String>,
    ) -> Result<Arc<FlowView>, ApiError> {
        let mut state = self.state_at(self.view().revision).await?;
        let (Resolved { document, bindings, .. }, values) = (state.current.clone(), values.clone());
        let flow = document.flow();
        let set = |keys: &[&str], value| Edit::Set { path: keys.iter().map(|key| key.to_string()).collect(), value };
        let mut edits = vec![set(&["groups", group, "connector", "draft"], serde_json::Value::Null)];
        let (secrets, plain): (Vec<_>, Vec<_>) = values.into_iter().partition(|(name, _)| is_secret(flow, name));
        for (name, value) in plain {
            let chosen = bindings
                .set
                .as_deref()
                .filter(|set| flow.parameter_sets.get(*set).is_some_and(|set| set.0.contains_key(&name)));
            edits.push(match chosen {
                Some(chosen) => set(&["parameter_sets", chosen, &name], value.into()),
                None => set(&["parameters", &name], value.into()),
            });
        }
        // Its secrets switch entries together, so those that stay as they are move along.
        let mut stored = IndexMap::new();
        if !secrets.is_empty() {
            let own = connector.fields().filter(|(name, _)| is_secret(flow, name));
            stored.extend(own.map(|(name, _)| (name.clone(), bindings.secrets.get(name).cloned().unwrap_or_default())));
            stored.extend(secrets);
            edits.push(set(&["groups", group, "connector", "second_secrets"], (!connector.second_secrets).into()));
        }
        let prepare = move |around: &Surroundings| {
            let next = document.edit(&edits, around.registry.catalog())?.0;
            for (name, value) in &stored {
                store(around, next.flow(), name, value)?;
            }
            Ok((next.into(), ()))
        };
        let (next, ()) = self.resolve_like(&state.current, prepare).await?;
        if next.document.text() != state.current.document.text() {
            self.commit(&mut state, next, Origin::edit("Apply the Connector's settings"), None).await?;
        }
        Ok(self.publish(&state))
    }

    pub(super) fn processors_in(&self, group: &str) -> Result<Vec<String>, ApiError> {
        let flow = &self.view().flow;
        flow.groups.get(group).ok_or_else(|| no_such("group", group))?;
        Ok(flow.with_contents(&[group.into()]).into_iter().filter(|id| flow.processors.contains_key(id)).collect())
    }

    /// Takes in nothing more, lets all that is queued go through, and stops.
    pub(crate) async fn drain(&self, group: &str) -> Result<(), ApiError> {
        let inside = self.processors_in(group)?;
        self.audit("Drain", group).await;
        let (sources, others): (Vec<_>, Vec<_>) = inside.iter().cloned().partition(|id| self.engine.is_source(id));
        self.switch(&others, &sources).await?;
        let drain = async {
            match self.peers() {
                Some(peers) => peers.drain(&inside).await,
                None => Ok(self.engine.drain(&inside).await?),
            }
        };
        let drained = tokio::time::timeout(DRAIN_TIME, drain).await;
        self.switch(&[], &inside).await?;
        drained.map_err(|_| ApiError::new(ErrorCode::Busy, "It was not empty after ten minutes."))?
    }

    /// Stops, and drops what is queued, held or parked.
    pub(crate) async fn purge(&self, PurgeRequest { group, selection }: PurgeRequest) -> Result<u64, ApiError> {
        let inside = self.processors_in(&group)?;
        // A selection that is no longer known must not leave the group stopped.
        self.which(None, selection.clone())?;
        self.switch(&[], &inside).await?;
        self.engine.until_stopped(&inside).await;
        let dropped = self.perform(QueueTask::Drop { queues: self.queues_in(&group)?, selection }).await?;
        let count = dropped.iter().map(|part| part.load.flowfiles).sum();
        self.audit("Purge", &format!("{count} from {group}")).await;
        Ok(count)
    }

    pub(crate) async fn connector_text(&self, group: &str) -> Result<String, ApiError> {
        Ok(self.state.lock().await.current.document.as_connector(group, self.surroundings.registry.catalog())?)
    }
}

/// An empty secret is kept as none.
fn store(around: &Surroundings, flow: &Flow, name: &str, value: &str) -> Result<(), ApiError> {
    let account = account(&around.location.file, &flow.secret_entry(name));
    let stored = around.keychain.set(&account, Some(value).filter(|value| !value.is_empty()));
    stored.map_err(|cause| ApiError::new(ErrorCode::NoKeychain, advice(&cause, &secret_variable(name))))
}

/// A secret that outlives its Connector, as on ungrouping, keeps the value that it had.
pub(super) fn keeping_secrets(
    before: &Flow,
    after: Document,
    secrets: &Secrets,
    around: &Surroundings,
) -> Result<Document, ApiError> {
    let (flow, values) = (after.flow(), secrets.values());
    let is_released = |name: &String| {
        is_secret(flow, name) && before.connector_field(name).is_some() && flow.connector_field(name).is_none()
    };
    let mut edits = Vec::new();
    for (name, view) in secrets.views().into_iter().filter(|(name, _)| is_released(name)) {
        match view.source {
            SecretSource::Keychain if before.secret_entry(&name) != name => store(around, flow, &name, &values[&name])?,
            SecretSource::Missing if before.is_optional(&name) => {
                edits.push(Edit::Set { path: vec!["parameters".into(), name], value: "".into() });
            }
            _ => {}
        }
    }
    if edits.is_empty() { Ok(after) } else { Ok(after.edit(&edits, around.registry.catalog())?.0) }
}

/// The field whose parameter stands in the setting at this path.
fn parameter_at(flow: &Flow, path: &[String], connector: &Connector) -> Option<String> {
    let [table, id, _, key] = path else { return None };
    let properties =
        if table == "services" { &flow.services.get(id)?.properties } else { &flow.processors.get(id)?.properties };
    let setting = properties.get(key)?.to_string();
    connector.fields().map(|(name, _)| name).find(|name| setting.contains(&format!("#{{{name}}}"))).cloned()
}
