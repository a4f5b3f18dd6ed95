//! Turns a Grok expression into a regular expression.

use std::collections::HashMap;

use compact_str::{CompactString, format_compact};
use leat_expr::Regex;
use leat_record::limits::MAX_DEPTH;
use leat_record::{Error, Result, Type};

const LOGSTASH: &str = include_str!(concat!(env!("OUT_DIR"), "/logstash_patterns.txt"));
const MAX_EXPANDED_BYTES: usize = 256 << 10;

/// Starts the names of the groups that `%{PATTERN:field}` becomes.
const GROUP_PREFIX: &str = "grokField";

pub struct Grok {
    pub regex: Regex,
    pub captures: Vec<Capture>,
}

pub struct Capture {
    pub group: usize,
    /// Its name, then `name_2` and so on if earlier groups of that name can match too. It fills the first that is free.
    pub fields: Vec<CompactString>,
    pub kind: Type,
}

/// Named patterns: Logstash's, then our own over them, and the user's over those.
pub struct Patterns<'a>(HashMap<&'a str, &'a str>);

impl<'a> Patterns<'a> {
    pub fn with(custom: &'a str) -> Result<Self> {
        let lines =
            [LOGSTASH, include_str!("patterns.txt"), custom].into_iter().flat_map(str::lines).map(str::trim_start);
        let definition = |line: &'a str| match line.split_once([' ', '\t']) {
            Some((name, pattern)) => Ok((name, pattern.trim_start())),
            None => Err(Error::data(format!("`{line}` is not a name, a space and a pattern"))),
        };
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(definition).collect::<Result<_>>().map(Self)
    }

    pub fn compile(&self, expression: &str) -> Result<Grok> {
        let mut source = String::new();
        let mut fields = Vec::new();
        self.expand(expression, 0, &mut source, &mut fields)?;
        let regex = Regex::for_grok(&source).map_err(Error::data)?;
        let mut captures: Vec<Capture> = Vec::new();
        for (name, group) in regex.group_names() {
            let named = name.strip_prefix(GROUP_PREFIX).and_then(|at| fields.get(at.parse::<usize>().ok()?));
            let (field, kind) = named.cloned().unwrap_or((name.into(), Type::String));
            let rivals = (captures.iter().enumerate())
                .filter(|(at, earlier)| earlier.fields[0] == field && !regex.are_alternatives(*at, captures.len()));
            let count = 1 + rivals.map(|(_, earlier)| earlier.fields.len()).max().unwrap_or(0);
            let numbered = (2..=count).map(|number| format_compact!("{field}_{number}"));
            captures.push(Capture { group, fields: [field.clone()].into_iter().chain(numbered).collect(), kind });
        }
        if captures.is_empty() {
            return Err(Error::data(format!("`{expression}` names no field; write %{{WORD:name}} or (?<name>…)")));
        }
        Ok(Grok { regex, captures })
    }

    fn expand(
        &self,
        mut text: &str,
        depth: usize,
        out: &mut String,
        fields: &mut Vec<(CompactString, Type)>,
    ) -> Result<()> {
        if depth > MAX_DEPTH || out.len() > MAX_EXPANDED_BYTES {
            return Err(Error::data("a pattern refers to itself, or expands past the limit of 256 KiB"));
        }
        while let Some((before, after)) = text.split_once("%{") {
            let (reference, rest) = after.split_once('}').ok_or_else(|| Error::data("a `%{` is never closed"))?;
            let mut parts = reference.splitn(3, ':');
            let name = parts.next().unwrap_or_default();
            let pattern = (self.0.get(name))
                .ok_or_else(|| Error::data(format!("there is no pattern `{name}`; define it in `grok_patterns`")))?;
            out.push_str(before);
            match parts.next() {
                Some(field) => {
                    out.push_str(&format!("(?<{GROUP_PREFIX}{}>", fields.len()));
                    fields.push((field.into(), field_type(parts.next())?));
                }
                None => out.push_str("(?:"),
            }
            self.expand(pattern, depth + 1, out, fields)?;
            out.push(')');
            text = rest;
        }
        out.push_str(text);
        Ok(())
    }
}

fn field_type(name: Option<&str>) -> Result<Type> {
    match name {
        None | Some("string") => Ok(Type::String),
        Some("int" | "long") => Ok(Type::Long),
        Some("float" | "double") => Ok(Type::Double),
        Some("boolean") => Ok(Type::Boolean),
        Some(other) => {
            Err(Error::data(format!("the type `{other}` is not supported; use int, float, boolean or string")))
        }
    }
}
