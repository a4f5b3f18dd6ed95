use std::cmp::Ordering;

use super::{Function, Outcome, method, on_text};
use crate::error::Fault;
use crate::eval::Args;
use crate::value::Type::{Bool, Number, Text};
use crate::value::Value;

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        method(Text, "isNull()", Bool, "Whether the attribute is missing.",
            |subject, _| Ok(matches!(subject, Value::Null).into())),
        method(Text, "notNull()", Bool, "Whether the attribute exists.",
            |subject, _| Ok((!matches!(subject, Value::Null)).into())),
        method(Text, "isEmpty()", Bool, "Whether the subject is null, empty or only white space.",
            |subject, _| Ok(subject.text_or_empty().trim().is_empty().into())),
        method(Text, "equals(value)", Bool, "Whether both read the same. Null equals nothing.", equals),
        method(Text, "equalsIgnoreCase(value)", Bool, "As `equals`, in either case.", equals_ignore_case),
        method(Text, "in(value…)", Bool, "Whether the subject equals one of the values.", is_in),
        method(Number, "gt(number)", Bool, "Whether the subject is greater. False if either is null.",
            |subject, args| compare(subject, args, Ordering::is_gt)),
        method(Number, "ge(number)", Bool, "Whether the subject is greater or equal.",
            |subject, args| compare(subject, args, Ordering::is_ge)),
        method(Number, "lt(number)", Bool, "Whether the subject is less.",
            |subject, args| compare(subject, args, Ordering::is_lt)),
        method(Number, "le(number)", Bool, "Whether the subject is less or equal.",
            |subject, args| compare(subject, args, Ordering::is_le)),
        method(Bool, "and(condition)", Bool, "False if the subject is false, or else the condition.",
            |subject, args| short_circuit(subject, args, false)),
        method(Bool, "or(condition)", Bool, "True if the subject is true, or else the condition.",
            |subject, args| short_circuit(subject, args, true)),
        method(Bool, "not()", Bool, "The opposite of the subject, which must not be null.",
            |subject, _| Ok((!subject.boolean()?.ok_or("the subject is null; test it with isNull")?).into())),
        method(Bool, "ifElse(ifTrue, ifFalse)", Text, "One of two values. Only the chosen one is evaluated.",
            |subject, args| Ok(args.text(usize::from(subject.boolean()? != Some(true)))?.into())),
        method(Text, "replaceNull(value)", Text, "The value, if the subject is null.",
            |subject, args| replace_if(subject, args, |_| false)),
        method(Text, "replaceEmpty(value)", Text, "The value, if the subject is null, empty or only white space.",
            |subject, args| replace_if(subject, args, |text| text.trim().is_empty())),
    ]
}

fn equals<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let comparable = |value: Value<'a>| -> Result<_, Fault> {
        Ok(if matches!(value, Value::Date(_)) { value.whole()?.into() } else { value }.text())
    };
    let subject = comparable(subject)?;
    Ok((subject.is_some() && subject == comparable(args.value(0)?)?).into())
}

fn equals_ignore_case<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
    }
    on_text(subject, false, |text| Ok(args.text(0)?.is_some_and(|other| folded(&text).eq(folded(&other)))))
}

fn is_in<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, false, |text| {
        for index in 0..args.count() {
            if args.text(index)?.as_ref() == Some(&text) {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

fn compare<'a>(subject: Value<'a>, args: &Args<'_, 'a>, test: fn(Ordering) -> bool) -> Outcome<'a> {
    let pair = subject.number()?.zip(args.number(0)?);
    Ok(pair.and_then(|(a, b)| a.compare(b)).is_some_and(test).into())
}

fn short_circuit<'a>(subject: Value<'a>, args: &Args<'_, 'a>, decisive: bool) -> Outcome<'a> {
    if subject.boolean()? == Some(decisive) {
        return Ok(decisive.into());
    }
    Ok(args.value(0)?.boolean()?.into())
}

fn replace_if<'a>(subject: Value<'a>, args: &Args<'_, 'a>, unwanted: fn(&str) -> bool) -> Outcome<'a> {
    match subject.text() {
        Some(text) if !unwanted(&text) => Ok(text.into()),
        _ => Ok(args.text(0)?.into()),
    }
}
