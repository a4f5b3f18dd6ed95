//! From the bytes of any of NiFi's formats to the parts of a flow definition.

use std::io::Read;

use serde_json::Value;

use crate::fields::Fields;
use crate::{ImportError, template, xml};

/// Also after unpacking.
pub const MAX_IMPORT_BYTES: usize = 64 << 20;

const FORMATS: &str = "Give a flow definition, a registry snapshot, flow.json, flow.json.gz or an XML template.";

pub struct Source {
    pub root: Value,
    pub contexts: Vec<Value>,
    /// What surrounds the root group: outside services, reporting tasks and the like.
    pub around: Value,
}

pub fn read(bytes: &[u8]) -> Result<Source, ImportError> {
    let mut unpacked = Vec::new();
    let bytes = if bytes.starts_with(&[0x1f, 0x8b]) && bytes.len() <= MAX_IMPORT_BYTES {
        let read =
            flate2::read::MultiGzDecoder::new(bytes).take(MAX_IMPORT_BYTES as u64 + 1).read_to_end(&mut unpacked);
        read.map_err(|error| ImportError(format!("The gzip file is cut short or damaged: {error}.")))?;
        &unpacked
    } else {
        bytes
    };
    if bytes.len() > MAX_IMPORT_BYTES {
        let limit = MAX_IMPORT_BYTES >> 20;
        return Err(ImportError(format!("The flow is larger than {limit} MB. Export one process group at a time.")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.trim_start().chars().next() {
        None => Err(ImportError(format!("The file is empty. {FORMATS}"))),
        Some('{' | '<') if is_malformed => Err(ImportError("The file is not UTF-8 text. Save it as UTF-8.".into())),
        Some('{') => from_json(&text),
        Some('<') => from_xml(&text),
        Some(_) => Err(ImportError(format!("This is not a NiFi flow: it is neither a JSON object nor XML. {FORMATS}"))),
    }
}

fn from_json(text: &str) -> Result<Source, ImportError> {
    let mut around: Value = serde_json::from_str(text).map_err(|error| {
        let what = if error.is_eof() { "is cut short" } else { "is not valid JSON" };
        ImportError(format!("The file {what}: {error}."))
    })?;
    for wrapper in ["content", "flowSnapshot", "versionedFlowSnapshot"] {
        if around[wrapper].is_object() {
            around = around[wrapper].take();
        }
    }
    let mut root = match ["flowContents", "rootGroup"].into_iter().find(|key| around[key].is_object()) {
        Some(key) => around[key].take(),
        // The registry's first git format wraps the bare group.
        None if around["componentType"] == "PROCESS_GROUP" => around.take(),
        None => return Err(ImportError(format!("This is not a NiFi flow: it has no process group. {FORMATS}"))),
    };
    if root.text("comments").is_none() {
        root["comments"] = around["flow"]["description"].clone();
    }
    let named = around.entries("parameterContexts").map(|(_, context)| context);
    Ok(Source { root, contexts: named.chain(around.list("parameterContexts")).cloned().collect(), around })
}

fn from_xml(text: &str) -> Result<Source, ImportError> {
    let top = xml::parse(text).map_err(ImportError)?;
    match top.name.as_str() {
        "template" if top.child("snippet").is_some() => {
            Ok(Source { root: template::group(&top), contexts: Vec::new(), around: Value::Null })
        }
        "flowController" => Err(ImportError(
            "This is a flow.xml, which Leat does not read. Give the flow.json.gz beside it, or a template.".into(),
        )),
        other => Err(ImportError(format!("This is not a NiFi flow: its top element is <{other}>. {FORMATS}"))),
    }
}
