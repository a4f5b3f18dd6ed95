//! What the flow's settings say about secrets. `t = "$.access_token"` and `login = "${password:base64Encode()}"`
//! make sensitive attributes, and `access_token = "$.key"` makes `key` a sensitive field.

use crate::{Catalog, Flow, SensitiveNames};

impl Flow {
    /// The usual names, those that it marks, and those that it derives from either.
    pub fn sensitive_names(&self, catalog: &Catalog) -> SensitiveNames {
        let mut settings = Vec::new();
        let mut paths = Vec::new();
        for processor in self.processors.values() {
            let dynamic = catalog.types.get(&processor.type_name).and_then(|spec| spec.dynamic.as_ref());
            let Some(dynamic) = dynamic.filter(|dynamic| dynamic.name_label == "Attribute") else { continue };
            for (name, text) in &processor.dynamic {
                if dynamic.expression {
                    settings.push((name, computed_part(text)));
                } else {
                    settings.push((name, text.clone()));
                    paths.push((name, text));
                }
            }
        }
        let mut patterns = self.sensitive_attributes.clone();
        loop {
            let names = SensitiveNames::new(&patterns);
            let derived: Vec<_> = settings.extract_if(.., |(_, sources)| mentions(sources, &names)).collect();
            if derived.is_empty() {
                let sensitive = paths.into_iter().filter(|(name, _)| names.contains(name));
                let fields = sensitive.filter_map(|(_, path)| last_field(path)).collect();
                return names.with_fields(fields);
            }
            // In front, so that the flow's exceptions overrule them. ExtractText adds `NAME.1` and so on.
            patterns.splice(0..0, derived.iter().flat_map(|(name, _)| [name.to_string(), format!("{name}.*")]));
        }
    }
}

/// The expressions in a text that call a function. A plain `${token}` makes a copy, which is masked by its value.
fn computed_part(text: &str) -> String {
    let expressions = text.split("${").skip(1).map(|rest| rest.rsplit_once('}').map_or(rest, |(inside, _)| inside));
    let is_computed = expressions.clone().any(|inside| inside.contains('('));
    if is_computed { expressions.collect::<Vec<_>>().join(" ") } else { String::new() }
}

fn last_field(path: &str) -> Option<String> {
    let mut words = path.trim_end_matches("text()").split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    words.rfind(|word| word.starts_with(char::is_alphabetic)).map(String::from)
}

fn mentions(text: &str, names: &SensitiveNames) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    words.flat_map(|word| word.split('.').chain([word])).any(|word| !word.is_empty() && names.contains(word))
}
