//! NiFi's parameter contexts and variables, which belong to groups, as the one set of a Leat flow.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use indexmap::IndexMap;
use leat_flow::{Parameter, secret_variable};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::fields::Fields;
use crate::{ImportNoteKind as Kind, Importer};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(#+)\{['"]?([\w. -]+)['"]?\}"#).expect("the pattern is fixed"));
static SUBJECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\$+)\{\s*('[^']+'|"[^"]+"|[\w.-]+)\s*([:}])"#).expect("the pattern is fixed"));

/// From NiFi's name to ours.
type Names = IndexMap<String, String>;

#[derive(Default)]
pub struct Contexts {
    own: HashMap<String, Names>,
    inherited: HashMap<String, Vec<String>>,
}

/// What the components of one group can refer to.
#[derive(Clone, Default)]
pub struct Scope {
    parameters: Names,
    variables: Names,
}

impl Importer<'_> {
    pub(crate) fn add_parameters(&mut self, contexts: &[Value]) {
        for context in contexts {
            let owner = context.text("name").unwrap_or_default();
            let mut names = Names::new();
            for parameter in context.list("parameters") {
                let Some(name) = parameter.text("name") else { continue };
                let value = parameter["value"].as_str();
                let ours = if parameter["sensitive"] == true || value.is_some_and(|value| value.starts_with("enc{")) {
                    self.add_secret(name, owner)
                } else {
                    self.add_parameter(name, owner, Parameter::Text(value.unwrap_or_default().into()))
                };
                if value.is_none() && parameter["sensitive"] != true {
                    self.report.note(Kind::Missing, &["parameters", &ours], "The file holds no value for it.");
                }
                names.insert(name.into(), ours);
            }
            self.contexts.own.insert(owner.into(), names);
            self.contexts.inherited.insert(owner.into(), context.texts("inheritedParameterContexts"));
        }
    }

    /// Gives its name, which starts with its owner's where another has the plain one.
    fn add_parameter(&mut self, name: &str, owner: &str, parameter: Parameter) -> String {
        let plain = name.replace(|c: char| !c.is_alphanumeric() && !"_-. ".contains(c), "_");
        let is_text = matches!(parameter, Parameter::Text(_));
        let mut ours = plain.clone();
        while self.flow.parameters.get(&ours).is_some_and(|known| !is_text || *known != parameter) {
            ours = self.ids.fresh("parameters", format!("{}.{plain}", crate::ids::slug(owner)));
        }
        if ours != name {
            let message = format!("This was `{name}` of `{owner}`. A Leat flow has one set of parameters.");
            self.report.note(Kind::Changed, &["parameters", &ours], message);
        }
        self.flow.parameters.insert(ours.clone(), parameter);
        ours
    }

    pub(crate) fn add_secret(&mut self, name: &str, owner: &str) -> String {
        let ours = self.add_parameter(name, owner, Parameter::Secret { secret: true });
        let message = format!("Fill it in under Parameters, or set `{}`.", secret_variable(&ours));
        self.report.note(Kind::Secret, &["parameters", &ours], message);
        ours
    }

    /// Variables are inherited from the groups around. A context is not.
    pub(crate) fn scope_of(&mut self, group: &Value, around: &Scope) -> Scope {
        let mut scope = Scope { parameters: Names::new(), variables: around.variables.clone() };
        let mut due = Vec::from_iter(group.owned("parameterContextName"));
        let mut seen = HashSet::new();
        while let Some(context) = due.pop() {
            if seen.insert(context.clone()) {
                for (name, ours) in self.contexts.own.get(&context).into_iter().flatten() {
                    scope.parameters.entry(name.clone()).or_insert(ours.clone());
                }
                due.extend(self.contexts.inherited.get(&context).into_iter().flatten().rev().cloned());
            }
        }
        for (name, value) in group.entries("variables") {
            let value = Parameter::Text(value.as_str().unwrap_or_default().into());
            let ours = self.add_parameter(name, group.text("name").unwrap_or_default(), value);
            scope.variables.insert(name.clone(), ours);
        }
        scope
    }

    /// With the values of the parameters that are not secret.
    pub(crate) fn filled_in(&self, text: &str) -> String {
        let value = |found: &Captures| match self.flow.parameters.get(&found[2]) {
            Some(Parameter::Text(value)) if found[1].len() == 1 => value.clone(),
            _ => found[0].to_owned(),
        };
        REFERENCE.replace_all(text, value).into()
    }
}

/// The parameters that a text uses.
pub fn references(text: &str) -> Vec<String> {
    REFERENCE.captures_iter(text).filter(|found| found[1].len() % 2 == 1).map(|found| found[2].into()).collect()
}

/// Whether it is one reference and nothing else.
pub fn is_reference(text: &str) -> bool {
    REFERENCE.find(text).is_some_and(|found| found.len() == text.len())
}

impl Scope {
    pub fn with_our_names(&self, text: &str) -> String {
        let renamed = |found: &Captures| match found[1].len() % 2 {
            1 => format!("{}{{{}}}", &found[1], self.parameters.get(&found[2]).map_or(&found[2], String::as_str)),
            _ => found[0].to_owned(),
        };
        REFERENCE.replace_all(text, renamed).into()
    }

    /// In NiFi, an attribute wins over a variable of its name.
    pub fn with_variables(&self, text: &str, sees_attributes: bool) -> String {
        let replaced = |found: &Captures| {
            let dollars = &found[1];
            let subject = &found[2];
            let end = &found[3];
            match self.variables.get(subject.trim_matches(['\'', '"'])).filter(|_| dollars.len() % 2 == 1) {
                Some(ours) if sees_attributes => format!("{dollars}{{{subject}:replaceNull(#{{{ours}}}){end}"),
                Some(ours) if end == "}" => format!("{}#{{{ours}}}", &dollars[1..]),
                _ => found[0].to_owned(),
            }
        };
        SUBJECT.replace_all(text, replaced).into()
    }
}
