//! What a read-only token is shown of the flow and its figures.

use std::sync::Arc;

use indexmap::IndexMap;
use leat_model::Catalog;
use serde_json::Value;

use crate::{Figures, FlowView, LiveEvent};

const WITHHELD: &str = "The text is shown to operators only, since it may quote data.";
const DOTS: &str = "••••";

pub(crate) fn event(event: LiveEvent, catalog: &Catalog) -> LiveEvent {
    match event {
        LiveEvent::Flow { view: shown } => LiveEvent::Flow { view: shown.map(|shown| view(shown, catalog)) },
        LiveEvent::Figures { figures: all } => {
            LiveEvent::Figures { figures: figures(Arc::unwrap_or_clone(all)).into() }
        }
        other => other,
    }
}

pub(crate) fn figures(mut figures: Figures) -> Figures {
    for processor in figures.processors.values_mut().map(|figures| &mut figures.status) {
        let errors = processor.members.iter_mut().flat_map(|member| &mut member.last_error);
        let messages = processor.bulletins.iter_mut().map(|bulletin| &mut bulletin.message);
        messages.chain(errors).for_each(|text| *text = WITHHELD.into());
    }
    figures
}

/// Hides the settings in which someone may have typed a password in place of a secret parameter.
pub(crate) fn view(mut view: Arc<FlowView>, catalog: &Catalog) -> Arc<FlowView> {
    let hide = |type_name: &str, properties: &mut IndexMap<String, Value>, dynamic: &mut IndexMap<String, String>| {
        let spec = catalog.types.get(type_name);
        let is_sensitive =
            |key: &str| spec.is_none_or(|spec| spec.properties.iter().any(|p| p.key == key && p.sensitive));
        properties.iter_mut().filter(|(key, _)| is_sensitive(key)).for_each(|(_, value)| *value = DOTS.into());
        if spec.and_then(|spec| spec.dynamic.as_ref()).is_none_or(|dynamic| dynamic.sensitive) {
            dynamic.values_mut().for_each(|value| *value = DOTS.into());
        }
    };
    let flow = &mut Arc::make_mut(&mut view).flow;
    flow.services.values_mut().for_each(|own| hide(&own.type_name, &mut own.properties, &mut own.dynamic));
    for processor in flow.processors.values_mut() {
        hide(&processor.type_name, &mut processor.properties, &mut processor.dynamic);
        processor.members.values_mut().for_each(|own| hide(&own.type_name, &mut own.properties, &mut own.dynamic));
    }
    view
}
