use std::borrow::Cow;

use indexmap::IndexMap;
use leat_record::flow::{FormatSettings, Formats, PathSetting, Writing, for_each, writes_records};
use leat_record::{Error, Record, RecordPath, Selected, Value, json};
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, FlowFile, Processor, PropertyKind, Result, Setup, Shape, Spec,
    Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{csv_example, mark_fragment, writes_fragments};

const MAX_PARTITIONS: usize = 10_000;
const MAX_KEY_BYTES: usize = 4096;

/// Each large partition that is being written has a file open and buffers of its own. With more
/// partitions than this, the input is read once for each so many.
const PARTITIONS_AT_ONCE: usize = 250;

/// Content of this size cannot have many large partitions.
const SMALL_BYTES: u64 = 1 << 20;

/// Divides a FlowFile so that the records of each part agree in the values of some paths.
///
/// Each dynamic property is a RecordPath, and becomes an attribute with the part's value. The parts
/// come in the order of their first records. There can be at most 10,000 from one FlowFile.
#[derive(Deserialize, JsonSchema)]
pub struct PartitionRecord {
    #[serde(flatten)]
    formats: FormatSettings,
}

impl Component for PartitionRecord {
    fn spec() -> Spec {
        let spec = Spec::new("PartitionRecord", Category::Transform, Shape::Event)
            .dynamic("Attribute", "A RecordPath, such as /country.", PropertyKind::Text, true)
            .relationship("success", "One FlowFile for each distinct value.");
        writes_records(writes_fragments(spec)).example(
            csv_example("Divide orders by country", r#"dynamic.country = "/country""#)
                .input(&[], "id,country\n1,NO\n2,PT\n3,NO\n")
                .output("success", &[("country", "NO")], "id,country\n1,NO\n3,NO\n")
                .output("success", &[("country", "PT")], "id,country\n2,PT\n")
                .output_attributes("original", &[]),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let paths = PathSetting::dynamic(setup)?;
        if paths.is_empty() {
            return Err(ConfigError::general("Add a dynamic property with the RecordPath to divide by."));
        }
        Ok(Processor::event(Partition { formats: self.formats.build(setup)?, paths }))
    }
}

struct Partition {
    formats: Formats,
    paths: Vec<(String, PathSetting)>,
}

/// What tells a record's partition from the others, and the attribute for each path. There is one
/// only for a single, plain value.
fn partition_of(record: &Record, paths: &[Cow<RecordPath>]) -> leat_record::Result<(String, Vec<Option<String>>)> {
    let mut key = String::new();
    let mut attributes = Vec::new();
    for path in paths {
        let values: Vec<_> = path.select(record)?.into_iter().map(Selected::into_value).collect();
        attributes.push(match values.as_slice() {
            [Value::Null | Value::Array(_) | Value::Record(_)] => None,
            [single] => Some(single.to_text().into()),
            _ => None,
        });
        json::Style::default().write(&Value::Array(values), &mut key);
    }
    if key.len() > MAX_KEY_BYTES {
        return Err(Error::data(format!(
            "the values to divide by are over the limit of {MAX_KEY_BYTES} bytes; use hash() on them"
        )));
    }
    Ok((key, attributes))
}

impl EventProcessor for Partition {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let paths: Vec<_> = self.paths.iter().map(|(_, path)| path.resolve(&flowfile)).collect::<Result<_, _>>()?;
        let at_once = if flowfile.size() <= SMALL_BYTES { MAX_PARTITIONS } else { PARTITIONS_AT_ONCE };
        let (mut records, schema) = self.formats.read_to_copy(&flowfile, tx)?;
        let mut keys = IndexMap::new();
        for first in (0..).step_by(at_once) {
            let mut open = Vec::new();
            for_each(&mut *records, |record| {
                let (key, attributes) = partition_of(record, &paths)?;
                let index = keys.insert_full(key, attributes).0;
                if index == MAX_PARTITIONS {
                    return Err(Error::data(format!(
                        "there are more than the limit of {MAX_PARTITIONS} partitions; use SplitRecord first"
                    )));
                }
                let Some(slot) = index.checked_sub(first).filter(|slot| *slot < at_once) else {
                    return Ok(());
                };
                if slot == open.len() {
                    open.push(Writing::start(&*self.formats.writer, schema.clone(), &flowfile, tx)?);
                }
                open[slot].write(record)
            })?;
            for (index, writing) in (first..).zip(open) {
                let mut part = writing.finish()?.fork(&flowfile, tx);
                mark_fragment(&mut part, &flowfile, index as u64, keys.len() as u64);
                for ((name, _), attribute) in self.paths.iter().zip(&keys[index]) {
                    match attribute {
                        Some(text) => part.set(name, text),
                        // One that the parent had would be taken for the part's.
                        None => part.remove(name),
                    }
                }
                tx.send(part, "success")?;
            }
            if first + at_once >= keys.len() {
                break;
            }
            records = self.formats.read(&flowfile, tx)?;
        }
        tx.send(flowfile, "original")
    }
}
