//! The small processors that a preview puts around the flow's own.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use leat_sdk::{Error, EventProcessor, FlowFile, MAX_SAMPLE, Next, Result, Source, Transaction, async_trait};
use parking_lot::Mutex;

use crate::{PreviewBatch, PreviewFlowFile, Reply, SampleFlowFile};

/// The one relationship of a [`SampleSource`] and a [`Recorder`].
pub const ONWARD: &str = "success";
/// How many FlowFiles are shown of each relationship.
pub const SHOWN: usize = 5;
const SHOWN_BYTES: usize = 4 << 10;

/// What a sample lays over a FlowFile.
pub struct Overlay {
    attributes: BTreeMap<String, String>,
    content: Option<Vec<u8>>,
}

impl Overlay {
    pub fn of(sample: &SampleFlowFile, folder: &Path) -> Reply<Self> {
        Ok(Self { attributes: sample.attributes.clone().unwrap_or_default(), content: sample.content(folder)? })
    }

    fn apply(&self, flowfile: &mut FlowFile, tx: &Transaction) -> Result<()> {
        for (name, value) in &self.attributes {
            flowfile.set(name, value);
        }
        if let Some(content) = &self.content {
            flowfile.set_content(tx.write_all(content)?);
        }
        Ok(())
    }
}

/// Makes the input of a case.
pub struct SampleSource(pub Vec<Overlay>);

#[async_trait]
impl Source for SampleSource {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        for sample in &self.0 {
            let mut flowfile = tx.create();
            flowfile.set("filename", "sample");
            sample.apply(&mut flowfile, tx)?;
            tx.send(flowfile, ONWARD)?;
        }
        Ok(Next::Idle)
    }
}

/// Stands in for a step that reaches outside the flow.
pub struct Stub {
    pub relationship: String,
    pub answer: Overlay,
}

impl EventProcessor for Stub {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        self.answer.apply(&mut flowfile, tx)?;
        tx.send(flowfile, &self.relationship)
    }
}

/// Counts what passes, and keeps the first few.
pub struct Recorder(pub Arc<Mutex<PreviewBatch>>);

impl EventProcessor for Recorder {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let mut seen = self.0.lock();
        if seen.flowfiles.len() < SHOWN {
            let mut bytes = Vec::new();
            tx.read(&flowfile).take(MAX_SAMPLE.0).read_to_end(&mut bytes).map_err(Error::fault)?;
            seen.flowfiles.push(PreviewFlowFile {
                size: flowfile.size(),
                attributes: flowfile.attributes(),
                settings: None,
                text: String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]).into(),
                bytes: bytes.into(),
            });
        }
        seen.count += 1;
        tx.send(flowfile, ONWARD)
    }
}
