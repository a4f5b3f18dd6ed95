//! Functions that change a value's type, and arithmetic.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use leat_expr::date::time_zone;

use super::Body::{Each, Present};
use super::{Arguments, Function, function};
use crate::{Charset, Error, Result, Value, json};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "replaceNull",
        2..=2,
        Each(|value, args| Ok(args.value(0).filter(|_| value.is_null()).unwrap_or(value).clone())),
    ),
    function("toNumber", 1..=1, Each(|value, _| if value.is_null() { Ok(Value::Null) } else { number(value) })),
    function("toDate", 2..=3, Present(to_date)),
    function("format", 2..=3, Present(format)),
    function("toString", 2..=2, Present(to_string)),
    function("toBytes", 2..=2, Present(to_bytes)),
    function("base64Encode", 1..=1, Present(base64_encode)),
    function("base64Decode", 1..=1, Present(base64_decode)),
    function("escapeJson", 1..=1, Present(|value, _| Ok(Value::text(json::to_string(value))))),
    // NiFi's further arguments choose between maps and records, which are one thing here.
    function("unescapeJson", 1..=3, Present(|value, _| json::parse(text(value)?))),
];

fn text(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| Error::data(format!("{} is not text", value.describe())))
}

pub(super) fn number(value: &Value) -> Result<Value> {
    match (value, value.to_number()) {
        (Value::Timestamp(utc), _) => Ok(Value::Int(crate::epoch::to_milliseconds(*utc))),
        (_, Some(number)) => Ok(number.into_owned()),
        _ => Err(Error::data(format!("{} is not a number", value.describe()))),
    }
}

fn zone(args: &Arguments) -> Result<TimeZone> {
    args.text(1).map_or(Ok(TimeZone::system()), |name| time_zone(&name).map_err(Error::data))
}

/// As in NiFi, what is not a date in the pattern stays as it is, so that calls can be chained.
fn to_date(value: &Value, args: &Arguments) -> Result<Value> {
    let (Some(text), Some(pattern)) = (value.as_str(), args.text(0)) else {
        return Ok(value.clone());
    };
    let parsed = args.prepared.pattern(&pattern)?.parse(text, &zone(args)?);
    Ok(parsed.map_or_else(|_| value.clone(), |time| Value::instant(time.timestamp())))
}

fn format(value: &Value, args: &Arguments) -> Result<Value> {
    let zone = zone(args)?;
    let time = match value {
        Value::Timestamp(utc) => TimeZone::UTC.to_timestamp(*utc).map(|instant| instant.to_zoned_datetime(zone)),
        Value::Int(millis) => Timestamp::from_millisecond(*millis).map(|instant| instant.to_zoned_datetime(zone)),
        Value::Date(date) => date.to_datetime(Time::midnight()).to_zoned_datetime(zone),
        Value::Time(time) => jiff::civil::date(1970, 1, 1).to_datetime(*time).to_zoned_datetime(zone),
        Value::LocalTimestamp(civil) => civil.to_zoned_datetime(zone),
        _ => return Ok(value.clone()),
    };
    let Some(pattern) = args.text(0) else {
        return Ok(value.clone());
    };
    Ok(Value::text(args.prepared.pattern(&pattern)?.format(&time.map_err(Error::data)?)))
}

fn encoding(args: &Arguments) -> Result<Charset> {
    let label = args.text(0).unwrap_or("UTF-8".into());
    Charset::for_label(&label).ok_or_else(|| Error::data(format!("there is no character set `{label}`")))
}

fn to_string(value: &Value, args: &Arguments) -> Result<Value> {
    let encoding = encoding(args)?;
    let mut bytes = value.clone();
    if matches!(value, Value::Array(_)) {
        crate::Conformer::default().convert(&mut bytes, &crate::Type::Bytes);
    }
    let Value::Bytes(bytes) = bytes else {
        return Ok(Value::text(value.to_text()));
    };
    let (encoding, mark_len) = encoding.or_marked(&bytes);
    match encoding.decode(&bytes[mark_len..]) {
        Ok(text) => Ok(Value::text(text)),
        Err(_) => Err(Error::data(format!("the bytes are not {}", encoding.name()))),
    }
}

fn to_bytes(value: &Value, args: &Arguments) -> Result<Value> {
    Ok(Value::Bytes(encoding(args)?.encode(text(value)?).map_err(Error::data)?.into_owned()))
}

fn base64_encode(value: &Value, _: &Arguments) -> Result<Value> {
    Ok(match value {
        Value::Bytes(bytes) => Value::Bytes(BASE64_STANDARD.encode(bytes).into_bytes()),
        _ => Value::text(BASE64_STANDARD.encode(value.to_text().as_bytes())),
    })
}

/// Text gives text, unless what it encodes is not UTF-8.
fn base64_decode(value: &Value, _: &Arguments) -> Result<Value> {
    let decode = |encoded: &[u8]| BASE64_STANDARD.decode(encoded).map_err(Error::data);
    Ok(match value {
        Value::Bytes(bytes) => Value::Bytes(decode(bytes)?),
        _ => String::from_utf8(decode(text(value)?.as_bytes())?)
            .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::text),
    })
}
