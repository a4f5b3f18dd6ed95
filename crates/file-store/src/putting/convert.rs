//! Other content than a FlowFile's own for its file.

use leat_sdk::{Content, FlowFile, Result, Transaction};

pub trait Convert: Send + Sync {
    /// The FlowFile stays as it came until its file is stored, so that it can fail or wait unchanged.
    fn convert(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Converted>;
}

pub struct Converted {
    pub content: Content,
    /// In place of `filename`.
    pub name: String,
    /// Makes the FlowFile what was stored.
    pub adopt: Adopt,
}

pub type Adopt = Box<dyn FnOnce(FlowFile, &mut Transaction) -> Result<FlowFile> + Send>;
