//! What can be said of a step that is not run: what its settings come to, and what is wrong with them.

use std::collections::BTreeMap;

use leat_expr::Expression;
use leat_flow::{ComponentPlan, Problem};
use leat_sdk::ConfigError;
use leat_sdk::host::{Assembled, mask_secrets};
use url::Url;

use super::Previewer;

pub(crate) const MASK: &str = leat_flow::DOTS;

type Texts = BTreeMap<String, String>;

impl Previewer {
    /// A secret that has no value here is no fault, since tests run where there are no passwords.
    pub(super) fn fault_in_settings(&self, id: &str, built: &Assembled) -> Option<String> {
        if let Some(problem) = self.masked.problems.iter().find(|problem| problem.concerns("processors", id)) {
            return Some(problem.message.clone());
        }
        let missing_secrets: Vec<&Problem> =
            self.plan.problems.iter().filter(|problem| !self.masked.problems.contains(problem)).collect();
        let services = &built.declared.services;
        if missing_secrets.iter().any(|problem| services.iter().any(|service| problem.concerns("services", service))) {
            return None;
        }
        let lacks_secret = |error: &ConfigError| {
            missing_secrets.iter().any(|problem| problem.concerns("processors", id) && problem.path[2..] == error.path)
        };
        let error = built.processor.as_ref().err()?.iter().find(|error| !lacks_secret(error))?;
        Some(mask_secrets(&self.plan.secrets, &error.to_string()))
    }

    /// They may be saved in a test, so they hold no secret and no password that was typed in.
    pub(super) fn settings_for(&self, id: &str, attributes: &Texts) -> Texts {
        self.settings_of(&self.masked.processors[id].component, attributes)
    }

    fn settings_of(&self, component: &ComponentPlan, attributes: &Texts) -> Texts {
        let mut settings = Texts::new();
        let Some(spec) = self.registry.catalog().types.get(&component.type_name) else { return settings };
        let invalid_number = leat_sdk::invalid_number(component.properties.get(leat_sdk::INVALID_NUMBER));
        let evaluate = |text: &str, is_expression: bool| match Expression::parse(text) {
            Ok(expression) if is_expression => {
                let result = expression.with_invalid_number(invalid_number).evaluate(attributes);
                result.unwrap_or_else(|error| error.to_string())
            }
            _ => text.to_owned(),
        };
        for property in &spec.properties {
            let default = property.default.as_ref().filter(|_| !property.advanced);
            let Some(value) = component.properties.get(&property.key).or(default) else { continue };
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            let shown = if !property.sensitive {
                evaluate(&text, property.expression)
            } else if property.key.ends_with("url") {
                without_password(evaluate(&text, property.expression))
            } else {
                MASK.into()
            };
            settings.insert(property.key.clone(), shown);
        }
        if let Some(dynamic) = &spec.dynamic {
            for (name, text) in &component.dynamic {
                let is_hidden = dynamic.sensitive && !text.contains("${") && !text.contains(MASK);
                let shown = if is_hidden { MASK.into() } else { evaluate(text, dynamic.expression) };
                settings.insert(format!("dynamic.{name}"), shown);
            }
        }
        for (id, member) in &component.members {
            for (key, shown) in self.settings_of(&member.component, attributes) {
                settings.insert(format!("members.{id}.{key}"), shown);
            }
        }
        settings
    }
}

fn without_password(text: String) -> String {
    let Some(mut url) = Url::parse(&text).ok().filter(|url| url.password().is_some()) else { return text };
    match url.set_password(Some("****")) {
        Ok(()) => url.into(),
        Err(()) => MASK.into(),
    }
}
