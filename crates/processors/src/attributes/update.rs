use std::borrow::Cow;
use std::collections::BTreeMap;

use leat_expr::{Attributes, Regex};
use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, Example, Expr, FlowFile, Processor, PropertyKind, Result,
    Setup, Shape, Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

/// Sets and deletes attributes.
///
/// Every expression sees the attributes as they came, whatever the order of the properties. A
/// FlowFile for which one fails is parked, unchanged.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateAttribute {
    /// A regular expression. Attributes that came with a name that it matches in full are deleted.
    delete_attributes_expression: Option<Expr>,
    /// Whether `getStateValue('name')` gives what this processor set `name` to the last time.
    #[schemars(extend("default" = "do-not-store-state", "advanced" = true))]
    store_state: StoreState,
    /// What `getStateValue` gives before the first FlowFile.
    #[schemars(extend("default" = "", "advanced" = true))]
    stateful_variables_initial_value: String,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum StoreState {
    /// Each FlowFile stands alone.
    DoNotStoreState,
    /// The values commit with the FlowFile, so a counter is exact across a crash.
    StoreStateLocally,
}

enum Deletion {
    Fixed(Regex),
    Computed(Expr),
}

struct Updater {
    values: Vec<(String, Expr)>,
    deletion: Option<Deletion>,
    /// Present if state is kept.
    initial_state: Option<String>,
}

struct WithState<'a> {
    flowfile: &'a FlowFile,
    state: Option<BTreeMap<String, String>>,
}

impl Component for UpdateAttribute {
    fn spec() -> Spec {
        let settings = r#"dynamic.filename = "${filename:substringBeforeLast('.')}.json"
            dynamic.source = "${filename}""#;
        Spec::new("UpdateAttribute", Category::Transform, Shape::Event)
            .side_effect_free()
            .relationship("success", "Every FlowFile, with its new attributes.")
            .dynamic("Attribute", "The value that the attribute gets.", PropertyKind::Text, true)
            .example(
                Example::new("Rename a file and keep its old name", settings)
                    .input(&[("filename", "orders.csv")], "")
                    .output_attributes("success", &[("filename", "orders.json"), ("source", "orders.csv")]),
            )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let values = setup.dynamic::<Expr>()?;
        if values.iter().any(|(name, _)| name == "uuid") {
            return Err(ConfigError::dynamic("uuid", "`uuid` cannot be changed. Choose another name."));
        }
        let deletion = self.delete_attributes_expression.map(|names| match names.as_literal() {
            Some(pattern) => Regex::new(pattern).map(Deletion::Fixed),
            None => Ok(Deletion::Computed(names.clone())),
        });
        let deletion =
            deletion.transpose().map_err(|error| ConfigError::property("delete_attributes_expression", error))?;
        let keeps_state = self.store_state == StoreState::StoreStateLocally;
        let initial_state = keeps_state.then_some(self.stateful_variables_initial_value);
        Ok(Processor::event(Updater { values, deletion, initial_state }))
    }
}

impl EventProcessor for Updater {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let state = self.initial_state.as_ref().map(|initial| {
            let last = |name: &String| (name.clone(), tx.state(name).unwrap_or_else(|| initial.clone()));
            self.values.iter().map(|(name, _)| name).map(last).collect()
        });
        let scope = WithState { flowfile: &flowfile, state };
        let evaluate = |(name, value): &(String, Expr)| {
            value.evaluate(&scope).map_err(|error| Error::data(format!("{name}: {error}")))
        };
        let values = self.values.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let doomed = self.doomed(&flowfile)?;
        for ((name, _), value) in self.values.iter().zip(&values) {
            flowfile.set(name, value);
            if self.initial_state.is_some() {
                tx.set_state(name, Some(value));
            }
        }
        doomed.iter().for_each(|name| flowfile.remove(name));
        tx.send(flowfile, "success")
    }
}

impl Updater {
    fn doomed(&self, flowfile: &FlowFile) -> Result<Vec<String>> {
        let pattern = match &self.deletion {
            None => return Ok(Vec::new()),
            Some(Deletion::Fixed(pattern)) => pattern,
            Some(Deletion::Computed(source)) => &Regex::new(&source.evaluate(flowfile)?)?,
        };
        let mut doomed = Vec::new();
        for name in flowfile.attributes().into_keys() {
            if pattern.matches(&name)? {
                doomed.push(name);
            }
        }
        Ok(doomed)
    }
}

impl Attributes for WithState<'_> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.flowfile.get(name)
    }

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str)) {
        self.flowfile.for_each(visit);
    }

    fn state(&self) -> Option<&dyn Attributes> {
        self.state.as_ref().map(|state| state as &dyn Attributes)
    }
}
