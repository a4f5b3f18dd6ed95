//! The ways in which ReplaceText rewrites one piece of text.

use std::borrow::Cow;
use std::ops::Range;

use leat_expr::{Captures, Expression, MAX_RESULT_BYTES, Regex};
use leat_sdk::{Error, FlowFile, Result};

use super::search::Scoped;

/// Stands for the value of a `${…}` while the text around it is read, so that no value can become a `$1`.
const VALUE: char = '\u{ffff}';

/// What takes the place of a regular expression's match.
pub enum Template {
    /// Needs no groups, which makes the search several times quicker.
    Text(String),
    Groups(String),
    Evaluated(Expression),
}

impl Template {
    pub fn new(source: &Expression) -> Result<Self> {
        let Some(literal) = source.as_literal() else {
            expand(&source.literal_prefix().replace(VALUE, ""), None, &[], &mut String::new())?;
            return Ok(Self::Evaluated(source.clone()));
        };
        let mut text = String::new();
        expand(literal, None, &[], &mut text)?;
        let has_groups = literal.split('$').skip(1).any(|after| after.starts_with(|c: char| c.is_ascii_digit()));
        Ok(if has_groups { Self::Groups(literal.into()) } else { Self::Text(text) })
    }

    /// `None` if nothing matches.
    pub fn replace(&self, regex: &Regex, text: &str, flowfile: &FlowFile) -> Result<Option<String>> {
        let mut result = Splice::new(text);
        if let Self::Text(replacement) = self {
            for found in regex.find_iter(text) {
                result.replace(found?)?.push_str(replacement);
            }
            return Ok(result.finish());
        }
        for captures in regex.captures_iter(text) {
            let captures = captures?;
            let out = result.replace(captures.range(0).unwrap_or_default())?;
            match self {
                Self::Text(template) | Self::Groups(template) => expand(template, Some(&captures), &[], out)?,
                Self::Evaluated(source) => {
                    let local = |name: &str| captures.get(name.strip_prefix('$')?.parse().ok()?).map(Cow::from);
                    let mut values = Vec::new();
                    let template = source.evaluate_escaped(&Scoped { flowfile, local }, |value| {
                        values.push(value.to_owned());
                        VALUE.into()
                    })?;
                    expand(&template, Some(&captures), &values, out)?;
                }
            }
        }
        Ok(result.finish())
    }
}

/// As in NiFi, a `$` that is not followed by the number of a group is a dollar sign.
fn expand(template: &str, captures: Option<&Captures>, values: &[String], out: &mut String) -> Result<()> {
    let groups = captures.map_or(0, Captures::len);
    let mut chars = template.chars().peekable();
    let mut values = values.iter();
    while let Some(c) = chars.next() {
        match c {
            VALUE if values.len() > 0 => out.extend(values.next().map(String::as_str)),
            '\\' => match chars.next_if(|next| *next != VALUE) {
                Some(next) if next.is_alphanumeric() => {
                    return Err(Error::data(format!(
                        "`\\{next}` has no meaning in a replacement. Write `\\\\` for a backslash, `$1` for a group, \
                         and a line break or a tab as itself."
                    )));
                }
                next => out.push(next.unwrap_or(c)),
            },
            '$' => {
                // Digits count for as long as they name a group, so `$12` can be `$1` and `2`.
                let mut group = None;
                while let Some(digit) = chars.peek().and_then(|next| next.to_digit(10))
                    && let longer = group.unwrap_or(0) * 10 + digit as usize
                    && longer < groups
                {
                    group = Some(longer);
                    chars.next();
                }
                out.push_str(captures.zip(group).map_or("$", |(captures, group)| captures.get(group).unwrap_or("")));
            }
            _ => out.push(c),
        }
    }
    Ok(())
}

pub fn replace_literal(text: &str, search: &str, replacement: &str) -> Result<Option<String>> {
    let mut result = Splice::new(text);
    for (start, _) in text.match_indices(search) {
        result.replace(start..start + search.len())?.push_str(replacement);
    }
    Ok(result.finish())
}

/// Fills in `${name}` and `${name:-default}`. What is filled in is not looked at again.
pub fn substitute_variables(text: &str, flowfile: &FlowFile) -> Result<Option<String>> {
    let mut result = Splice::new(text);
    let mut from = 0;
    while let Some(start) = text[from..].find("${").map(|at| from + at)
        && let Some((inside, _)) = text[start + 2..].split_once('}')
    {
        let is_escaped = text[from..start].ends_with('$');
        from = start + inside.len() + 3;
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        if is_escaped {
            result.replace(start - 1..start)?;
        } else if let Some(value) = flowfile.attribute(name).or(default.map(Cow::from)) {
            result.replace(start..from)?.push_str(&value);
        }
    }
    Ok(result.finish())
}

/// A text with ranges of it replaced, from left to right.
struct Splice<'a> {
    text: &'a str,
    copied: usize,
    result: Option<String>,
}

impl<'a> Splice<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, copied: 0, result: None }
    }

    /// Leaves out the range, and gives the result to append its replacement to.
    fn replace(&mut self, range: Range<usize>) -> Result<&mut String> {
        let result = self.result.get_or_insert_with(|| String::with_capacity(self.text.len() + 64));
        if result.len() > self.text.len() + MAX_RESULT_BYTES {
            return Err(Error::data("The replacements make the text more than 64 MB longer. Split it first."));
        }
        result.push_str(&self.text[self.copied..range.start]);
        self.copied = range.end;
        Ok(result)
    }

    fn finish(self) -> Option<String> {
        self.result.map(|result| result + &self.text[self.copied..])
    }
}
