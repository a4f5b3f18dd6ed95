//! Functions of text.

use compact_str::CompactString;
use leat_expr::codec;

use super::Body::{Each, Present};
use super::{Arguments, Function, function};
use crate::limits::{self, MAX_RECORD_BYTES};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function("substring", 3..=3, Present(substring)),
    function(
        "substringBefore",
        2..=2,
        Present(|value, args| cut(value, args, |text, at| Some(text.split_once(at)?.0))),
    ),
    function(
        "substringBeforeLast",
        2..=2,
        Present(|value, args| cut(value, args, |text, at| Some(text.rsplit_once(at)?.0))),
    ),
    function("substringAfter", 2..=2, Present(|value, args| cut(value, args, |text, at| Some(text.split_once(at)?.1)))),
    function(
        "substringAfterLast",
        2..=2,
        Present(|value, args| cut(value, args, |text, at| Some(text.rsplit_once(at)?.1))),
    ),
    function("replace", 3..=3, Present(replace)),
    function("replaceRegex", 3..=3, Present(replace_regex)),
    function("trim", 1..=1, Each(|value, _| Ok(value.to_text().trim_matches(|c| c <= ' ').into()))),
    function("toUpperCase", 1..=1, Each(|value, _| Ok(Value::text(value.to_text().to_uppercase())))),
    function("toLowerCase", 1..=1, Each(|value, _| Ok(Value::text(value.to_text().to_lowercase())))),
    function("padLeft", 2..=3, Each(|value, args| pad(value, args, |text, padding| padding + text))),
    function("padRight", 2..=3, Each(|value, args| pad(value, args, |text, padding| text.to_owned() + &padding))),
    function("hash", 2..=2, Present(hash)),
    function("uuid5", 1..=2, Each(uuid5)),
];

fn substring(value: &Value, args: &Arguments) -> Result<Value> {
    let text = value.to_text();
    // -1 stands for the end of the text.
    let index = |at| {
        let index = args.integer(at)?;
        usize::try_from(if index < 0 { index + 1 + text.chars().count() as i64 } else { index }).ok()
    };
    let (start, end) = index(0).zip(index(1)).unwrap_or_default();
    Ok(Value::Text(text.chars().take(end).skip(start).collect::<CompactString>()))
}

fn cut(value: &Value, args: &Arguments, part: for<'t> fn(&'t str, &str) -> Option<&'t str>) -> Result<Value> {
    let text = value.to_text();
    let mark = args.text(0).filter(|mark| !mark.is_empty());
    Ok(mark.and_then(|mark| part(&text, &mark)).unwrap_or(&text).into())
}

fn replace(value: &Value, args: &Arguments) -> Result<Value> {
    let Some((old, new)) = args.text(0).zip(args.text(1)) else {
        return Ok(value.clone());
    };
    let text = value.to_text();
    if text.matches(&*old).count().saturating_mul(new.len()) > MAX_RECORD_BYTES {
        return Err(limits::too_large("the replacements would make it so"));
    }
    Ok(Value::text(text.replace(&*old, &new)))
}

fn replace_regex(value: &Value, args: &Arguments) -> Result<Value> {
    let Some((source, new)) = args.text(0).zip(args.text(1)) else {
        return Ok(value.clone());
    };
    let regex = args.prepared.regex(&source)?;
    let replacement = regex.replacement(&new).map_err(Error::data)?;
    Ok(Value::text(regex.replace_all(&value.to_text(), &replacement).map_err(Error::data)?))
}

fn pad(value: &Value, args: &Arguments, join: fn(&str, String) -> String) -> Result<Value> {
    let Some(length) = args.integer(0).filter(|_| !value.is_null()) else {
        return Ok(value.clone());
    };
    let text = value.to_text();
    let missing = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
    if missing > MAX_RECORD_BYTES {
        return Err(limits::too_large("the padding would make it so"));
    }
    let filler = args.text(1).filter(|filler| !filler.is_empty()).unwrap_or("_".into());
    Ok(Value::text(join(&text, filler.chars().cycle().take(missing).collect())))
}

fn hash(value: &Value, args: &Arguments) -> Result<Value> {
    let algorithm = args.text(0).unwrap_or_default();
    let digest = match value {
        Value::Bytes(bytes) => codec::hash(&algorithm, bytes),
        _ => codec::hash(&algorithm, value.to_text().as_bytes()),
    };
    digest.map(Value::text).map_err(Error::data)
}

fn uuid5(value: &Value, args: &Arguments) -> Result<Value> {
    let namespace = args.text(0).map_or(Ok(uuid::Uuid::nil()), |text| text.parse());
    let namespace = namespace.map_err(|_| Error::data("the namespace must be a UUID"))?;
    Ok(Value::text(uuid::Uuid::new_v5(&namespace, value.to_text().as_bytes()).to_string()))
}
