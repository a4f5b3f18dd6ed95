use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};

use super::{Function, Outcome, method, on_text};
use crate::codec::{self, Markup};
use crate::eval::Args;
use crate::value::Type::Text;
use crate::value::Value::{self, Null};

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    let entry = |signature, help, run| method(Text, signature, Text, help, run);
    vec![
        entry("escapeJson()", "Escaped for the inside of a JSON string.",
            |subject, _| convert(subject, codec::escape_json)),
        entry("unescapeJson()", "Reverses `escapeJson`.",
            |subject, _| Ok(codec::unescape_json(&subject.text_or_empty())?.into())),
        entry("escapeXml()", "Escaped for XML 1.0, without the control characters that it cannot hold.",
            |subject, _| convert(subject, |text| Markup::Xml.escape(text))),
        entry("unescapeXml()", "Reverses `escapeXml`.",
            |subject, _| convert(subject, |text| Markup::Xml.unescape(text))),
        entry("escapeCsv()", "Quoted as a CSV field, if it needs to be.",
            |subject, _| convert(subject, codec::escape_csv)),
        entry("unescapeCsv()", "Reverses `escapeCsv`.",
            |subject, _| convert(subject, codec::unescape_csv)),
        entry("escapeHtml3()", "With the named entities of HTML 3.",
            |subject, _| convert(subject, |text| Markup::Html3.escape(text))),
        entry("unescapeHtml3()", "Reverses `escapeHtml3`.",
            |subject, _| convert(subject, |text| Markup::Html3.unescape(text))),
        entry("escapeHtml4()", "With the named entities of HTML 4.",
            |subject, _| convert(subject, |text| Markup::Html4.escape(text))),
        entry("unescapeHtml4()", "Reverses `escapeHtml4`.",
            |subject, _| convert(subject, |text| Markup::Html4.unescape(text))),
        entry("urlEncode()", "Escaped for a URL's query, with `+` for a space.",
            |subject, _| on_text(subject, Null, |text| Ok(codec::url_encode(&text)))),
        entry("urlDecode()", "Reverses `urlEncode`.",
            |subject, _| on_text(subject, Null, |text| Ok(codec::url_decode(&text)?))),
        entry("base64Encode()", "The subject's UTF-8 bytes in Base64.",
            |subject, _| on_text(subject, Null, |text| Ok(BASE64_STANDARD.encode(&*text)))),
        entry("base64Decode()", "Reverses `base64Encode`.", base64_decode),
        entry("hash(algorithm)",
            "The digest in hexadecimal: MD5, SHA-1, SHA-224, SHA-256, SHA-384, SHA-512, SHA-512/224 or SHA-512/256.",
            hash),
        entry("UUID3(namespace)", "The version 3 UUID of the subject in a namespace, itself a UUID.",
            |subject, args| on_text(subject, Null, |name| Ok(codec::uuid3(&name, args.text(0)?.as_deref())?))),
        entry("UUID5(namespace)", "The version 5 UUID of the subject in a namespace, itself a UUID.",
            |subject, args| on_text(subject, Null, |name| Ok(codec::uuid5(&name, args.text(0)?.as_deref())?))),
    ]
}

fn convert(subject: Value<'_>, change: fn(&str) -> String) -> Outcome<'_> {
    Ok(change(&subject.text_or_empty()).into())
}

fn base64_decode<'a>(subject: Value<'a>, _: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| {
        let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('='));
        Ok(codec::utf8(bytes.map_err(|error| format!("the subject is not Base64: {error}"))?)?)
    })
}

fn hash<'a>(subject: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    on_text(subject, Null, |text| Ok(args.required(0, Args::compiled::<codec::Hasher>)?(text.as_bytes())))
}
