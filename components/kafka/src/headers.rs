//! Between headers and attributes. A value that is not UTF-8 is kept in hexadecimal, and published as it came.

use std::panic::{AssertUnwindSafe, catch_unwind};

use leat_sdk::{Error, FlowFile, Pattern, Result};
use rdkafka::message::{Header, Headers, OwnedHeaders};

/// With a header's name, the attribute that says `hex`.
const ENCODING: &str = "kafka.header.encoding.";

/// Says whether every header could be read.
pub fn to_attributes(headers: &OwnedHeaders, wanted: &Pattern, flowfile: &mut FlowFile) -> bool {
    let mut is_complete = true;
    for index in 0..headers.count() {
        // The library panics at a name that is not UTF-8, and has no other way to it.
        let Ok(header) = catch_unwind(AssertUnwindSafe(|| headers.get(index))) else {
            is_complete = false;
            continue;
        };
        if !wanted.matches(header.key).unwrap_or(false) {
            continue;
        }
        let value = header.value.unwrap_or_default();
        let encoding = format!("{ENCODING}{}", header.key);
        if let Ok(text) = str::from_utf8(value) {
            flowfile.set(header.key, text);
            flowfile.remove(&encoding);
        } else {
            flowfile.set(header.key, hex::encode(value));
            flowfile.set(&encoding, "hex");
        }
    }
    is_complete
}

pub fn from_attributes(flowfile: &FlowFile, wanted: Option<&Pattern>) -> Result<OwnedHeaders> {
    let mut headers = OwnedHeaders::new();
    let Some(wanted) = wanted else { return Ok(headers) };
    for (name, text) in flowfile.attributes() {
        if name.starts_with(ENCODING) || !wanted.matches(&name)? {
            continue;
        }
        let value = if flowfile.attribute(&format!("{ENCODING}{name}")).is_some_and(|encoding| encoding == "hex") {
            let wrong = |_| Error::data(format!("`{name}` is not hexadecimal, although `{ENCODING}{name}` says so."));
            hex::decode(&text).map_err(wrong)?
        } else {
            text.into_bytes()
        };
        headers = headers.insert(Header { key: &name, value: Some(&value) });
    }
    Ok(headers)
}
