use std::borrow::Cow;

use super::{Function, Outcome, method, on_text};
use crate::error::{Fault, excerpt};
use crate::eval::{Args, fits};
use crate::value::Type::{Bool, Number, Text};
use crate::value::Value::{self, Null};
use crate::{Regex, RegexError};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        method(Text, "startsWith(text)", Bool, "Whether the subject starts with the text.",
            |subject, args| test(subject, args, |text, part| text.starts_with(part))),
        method(Text, "endsWith(text)", Bool, "Whether the subject ends with the text.",
            |subject, args| test(subject, args, |text, part| text.ends_with(part))),
        method(Text, "contains(text)", Bool, "Whether the text occurs in the subject.",
            |subject, args| test(subject, args, |text, part| text.contains(part))),
        method(Text, "find(regex)", Bool, "Whether the regular expression matches anywhere.",
            |subject, args| test_regex(subject, args, Regex::is_match)),
        method(Text, "matches(regex)", Bool, "Whether the regular expression matches the whole subject.",
            |subject, args| test_regex(subject, args, Regex::matches)),
        method(Text, "indexOf(text)", Number, "The position of the first occurrence, counted from 0, or -1.",
            |subject, args| position(subject, args, |text, part| text.find(part))),
        method(Text, "lastIndexOf(text)", Number, "The position of the last occurrence, counted from 0, or -1.",
            |subject, args| position(subject, args, |text, part| text.rfind(part))),
        method(Text, "replace(text, replacement)", Text, "Replaces every occurrence of plain text.", replace),
        method(Text, "replaceFirst(regex, replacement)", Text, "Replaces the first match. `$1` is its first group.",
            |subject, args| replace_matches(subject, args, 1)),
        method(Text, "replaceAll(regex, replacement)", Text, "Replaces every match. `$1` is its first group.",
            |subject, args| replace_matches(subject, args, usize::MAX)),
        method(Text, "replaceByPattern(mappings)", Text,
            "From `'regex:value, regex:value'`, the value of the first that matches the whole subject, or else \
             the subject.",
            replace_by_pattern),
    ]
}

fn test<'a>(subject: Value<'a>, args: &Args<'_, 'a>, holds: fn(&str, &str) -> bool) -> Outcome<'a> {
    on_text(subject, false, |text| Ok(args.text(0)?.is_some_and(|part| holds(&text, &part))))
}

type RegexTest = fn(&Regex, &str) -> Result<bool, RegexError>;

fn test_regex<'a>(subject: Value<'a>, args: &Args<'_, 'a>, holds: RegexTest) -> Outcome<'a> {
    on_text(subject, false, |text| Ok(args.compiled::<Regex>(0)?.map_or(Ok(false), |regex| holds(&regex, &text))?))
}

fn position<'a>(subject: Value<'a>, args: &Args<'_, 'a>, find: fn(&str, &str) -> Option<usize>) -> Outcome<'a> {
    on_text(subject, -1, |text| {
        let found = find(&text, &args.required(0, Args::text)?);
        Ok(found.map_or(-1, |at| text[..at].chars().count() as i64))
    })
}

fn replace<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        let old = args.required(0, Args::text)?;
        let new = args.required(1, Args::text)?;
        let count = text.matches(&*old).count();
        fits(count.saturating_mul(new.len()))?;
        Ok(if count == 0 { text } else { text.replace(&*old, &new).into() })
    })
}

fn replace_matches<'a>(subject: Value<'a>, args: &Args<'_, 'a>, most: usize) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        let regex = args.required(0, Args::compiled::<Regex>)?;
        let replacement = regex.replacement(&args.required(1, Args::text)?);
        let replaced = regex.replace_with(&text, most, |captures, out| -> Result<(), Fault> {
            // As in Java, a faulty replacement only matters once something matches.
            let replacement = replacement.as_ref().map_err(Clone::clone)?;
            fits(out.len() + replacement.expanded_len(captures))?;
            replacement.expand(captures, out);
            Ok(())
        })?;
        Ok(match replaced {
            Cow::Owned(changed) => changed.into(),
            Cow::Borrowed(_) => text,
        })
    })
}

pub(super) struct Mappings(Vec<(Regex, String)>);

impl Mappings {
    pub fn new(text: &str) -> Result<Mappings, String> {
        let entries = text.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let mappings = entries.map(|entry| {
            let (regex, value) =
                (entry.split_once(':')).ok_or_else(|| format!("{} is not of the form regex:value", excerpt(entry)))?;
            Ok((Regex::new(regex).map_err(|error| error.to_string())?, value.into()))
        });
        mappings.collect::<Result<_, _>>().map(Mappings)
    }
}

fn replace_by_pattern<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        for (regex, value) in args.compiled::<Mappings>(0)?.iter().flat_map(|mappings| &mappings.0) {
            if regex.matches(&text)? {
                return Ok(value.clone().into());
            }
        }
        Ok(text)
    })
}
