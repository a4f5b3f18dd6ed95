//! Processors that work inside the flow, and commands.

use serde_json::Value;

use crate::component::Draft;
use crate::fields::Fields;
use crate::parameters::Scope;
use crate::{ImportNoteKind as Kind, Importer, xml};

/// UpdateAttribute's, which are XML in its annotation.
pub fn rules(draft: &mut Draft, part: &Value, scope: &Scope) {
    let criteria = match part.text("annotationData").map(xml::parse) {
        None => return,
        Some(Ok(criteria)) => criteria,
        Some(Err(why)) => return draft.block(Kind::Unsupported, "Rules", format!("Its rules cannot be read. {why}")),
    };
    let mut lines = Vec::new();
    for rule in criteria.all("rules") {
        lines.push(format!("rule {}", rule.text_of("name").unwrap_or_default()));
        for condition in rule.all("conditions") {
            lines.push(format!("  when {}", condition.text_of("expression").unwrap_or_default().trim()));
        }
        for action in rule.all("actions") {
            let name = action.text_of("attribute").unwrap_or_default();
            if name.contains('=') || name == "Delete Attributes Expression" {
                draft.block(Kind::Unsupported, name, format!("A rule sets `{name}`, which a rule here cannot."));
            } else {
                lines.push(format!("  set {name} = {}", action.text_of("value").unwrap_or_default()));
            }
        }
    }
    if !lines.is_empty() {
        let lines: Vec<_> = lines.iter().map(|line| line.replace("\r\n", "\n").replace('\n', "\n  |")).collect();
        draft.set("rules", scope.with_our_names(&lines.join("\n")));
        draft.set("flowfile_policy", criteria.text_of("flowFilePolicy").unwrap_or("USE_CLONE"));
    }
}

/// ExecuteStreamCommand's `command.argument.N`, as one line.
pub fn arguments(draft: &mut Draft) {
    let mut numbered = Vec::new();
    draft.dynamic.retain(|name, value| {
        let number = name.strip_prefix("command.argument.").and_then(|number| number.parse::<u64>().ok());
        numbered.extend(number.map(|number| (number, value.clone())));
        number.is_none()
    });
    if draft.take("Command Arguments Strategy").is_some_and(|strategy| strategy.starts_with("Dynamic")) {
        numbered.sort();
        let quoted: Vec<_> = numbered.iter().map(|(_, argument)| quoted(argument)).collect();
        draft.set("command_arguments", quoted.join(";"));
        draft.unset(&["argument_delimiter"]);
    } else if draft.settings.get("command_arguments").is_some_and(|line| line.contains("${")) {
        draft.note(Kind::Changed, "An attribute is never split into several arguments, whatever it holds.");
    }
}

/// Quotes within an expression are its own, and stay as they are.
fn quoted(argument: &str) -> String {
    let mut text = String::from('"');
    let mut depth = 0;
    let mut last = ' ';
    for letter in argument.chars() {
        match letter {
            '{' if last == '$' || depth > 0 => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '"' if depth == 0 => text.push('"'),
            _ => {}
        }
        text.push(letter);
        last = letter;
    }
    text + "\""
}

/// With `Filename`, once the default, the three name files.
pub fn delimiters(draft: &mut Draft) {
    const TEXTS: [&str; 3] = ["header", "footer", "demarcator"];
    if draft.is("delimiter_strategy", "Text") {
        return;
    }
    for key in
        TEXTS.into_iter().filter(|_| !draft.is("delimiter_strategy", "Do Not Use Delimiters")).collect::<Vec<_>>()
    {
        if let Some(file) = draft.settings.get(key).filter(|file| !file.is_empty()).cloned() {
            draft.block(
                Kind::Missing,
                key,
                format!("The {key} was read from the file `{file}`. Put its text in the setting."),
            );
        }
    }
    draft.unset(&TEXTS);
    draft.unset(&["delimiter_strategy"]);
}

/// Those that shared a cache still do.
pub fn shared_cache(importer: &Importer, draft: &mut Draft) {
    if let Some(cache) = draft.take("Distributed Cache Service") {
        draft.set("shared_cache", importer.ids.of(&cache).unwrap_or(&cache));
    }
}
