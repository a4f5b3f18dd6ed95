use std::collections::HashSet;

use super::{Body, Function, Outcome, Select, method, on_text};
use crate::Regex;
use crate::attributes::look_up;
use crate::error::{Fault, excerpt};
use crate::eval::Args;
use crate::tree::Fold;
use crate::value::Type::{Number, Text};
use crate::value::Value;

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    let select = |fold, signature, help, run: Select| {
        Function::new(None, signature, Text, help, Body::Select(fold, run))
    };
    vec![
        method(Text, "getDelimitedField(index, delimiter?, quote?, escape?, strip?)", Text,
            "One field of a CSV line, counted from 1. The defaults are `,`, `\"` and a backslash; `strip` \
             removes the last two.",
            delimited_field),
        method(Text, "unique(delimiter)", Text, "The list with only the first copy of each item.", unique),
        method(Text, "compactDelimitedList(delimiter)", Text, "The list without empty items.",
            |subject, args| rewrite(subject, args, |items| items.retain(|item| !item.is_empty()))),
        method(Text, "trimDelimitedList(delimiter)", Text, "The list without empty items at either end.", trim_list),
        select(Fold::Any, "anyAttribute(name…)",
            "Whether the test that follows holds for any of these attributes.", named),
        select(Fold::All, "allAttributes(name…)", "These attributes, to test all, join or count.", named),
        select(Fold::Any, "anyMatchingAttribute(regex…)",
            "Whether the test that follows holds for any attribute whose name matches.", matching),
        select(Fold::All, "allMatchingAttributes(regex…)",
            "The attributes whose names match, in order of name, to test all, join or count.", matching),
        select(Fold::Any, "anyDelineatedValue(text, regex)",
            "Whether the test that follows holds for any piece of the text, split at the regular expression.", pieces),
        select(Fold::All, "allDelineatedValues(text, regex)",
            "The pieces of the text, split at the regular expression, to test all, join or count.", pieces),
        Function::new(Some(Text), "join(delimiter)", Text, "The values as one text.", Body::Reduce(Fold::Join)),
        Function::new(Some(Text), "count()", Number, "How many values are neither null nor false.",
            Body::Reduce(Fold::Count)),
    ]
}

fn named<'a>(args: &Args<'_, 'a>) -> Result<Vec<Value<'a>>, Fault> {
    let value = |index| Ok(args.text(index)?.and_then(|name| look_up(args.scope.attributes, &name)).into());
    (0..args.count()).map(value).collect()
}

fn matching<'a>(args: &Args<'_, 'a>) -> Result<Vec<Value<'a>>, Fault> {
    let attributes = args.scope.attributes;
    let mut names = Vec::new();
    attributes.for_each(&mut |name, _| names.push(name.to_owned()));
    names.sort_unstable();
    let mut values = Vec::new();
    for index in 0..args.count() {
        let regex = args.required(index, Args::compiled::<Regex>)?;
        args.scope.spend(names.len())?;
        for name in &names {
            if regex.matches(name)? {
                values.push(attributes.get(name).into());
            }
        }
    }
    Ok(values)
}

fn pieces<'a>(args: &Args<'_, 'a>) -> Result<Vec<Value<'a>>, Fault> {
    let Some((text, regex)) = args.text(0)?.zip(args.compiled::<Regex>(1)?) else {
        return Ok(Vec::new());
    };
    let pieces = regex.split(&text)?;
    args.scope.spend(pieces.len())?;
    Ok(pieces.into_iter().map(|piece| piece.to_owned().into()).collect())
}

fn rewrite<'a>(subject: Value<'a>, args: &Args<'_, 'a>, change: fn(&mut Vec<&str>)) -> Outcome<'a> {
    on_text(subject, "", |text| {
        let Some(delimiter) = args.text(0)?.filter(|delimiter| !delimiter.is_empty()) else {
            return Ok(text);
        };
        let mut items = text.split(&*delimiter).collect();
        change(&mut items);
        Ok(items.join(&delimiter).into())
    })
}

fn unique<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    rewrite(subject, args, |items| {
        let mut seen = HashSet::new();
        items.retain(|&item| seen.insert(item));
    })
}

fn trim_list<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    rewrite(subject, args, |items| {
        while items.pop_if(|item| item.is_empty()).is_some() {}
        items.drain(..items.iter().take_while(|item| item.is_empty()).count());
    })
}

fn delimited_field<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let character = |index, default| -> Result<char, Fault> {
        if index >= args.count() {
            return Ok(default);
        }
        let text = args.required(index, Args::text)?;
        Ok(text.parse().map_err(|_| format!("{} is not a single character", excerpt(&text)))?)
    };
    on_text(subject, "", |line| {
        let wanted = args.required(0, Args::whole)?;
        let delimiter = character(1, ',')?;
        let quote = character(2, '"')?;
        let escape = character(3, '\\')?;
        if delimiter == quote || delimiter == escape || quote == escape {
            return Err("the delimiter, the quote and the escape must differ".into());
        }
        let strip = args.value(4)?.boolean()? == Some(true);
        let mut field = String::new();
        let mut index = 1;
        let mut quoted = false;
        let mut escaped = false;
        for c in line.chars() {
            let is_syntax = !escaped && (c == quote || c == escape);
            if c == delimiter && !escaped && !quoted {
                index += 1;
            } else if index == wanted && !(strip && is_syntax) {
                field.push(c);
            }
            quoted ^= is_syntax && c == quote;
            escaped = is_syntax && c == escape;
        }
        Ok(field)
    })
}
