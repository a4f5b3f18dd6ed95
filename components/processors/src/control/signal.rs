//! The signals that Notify leaves for Wait, in state that the whole flow shares.

use std::collections::BTreeMap;

use leat_sdk::{Error, Expr, FlowFile, Level, Result, Transaction};
use serde::{Deserialize, Serialize};

pub use leat_sdk::host::names::SIGNALS as TABLE;

/// They are all in memory.
const MAX_SIGNALS: usize = 100_000;
const MAX_IDENTIFIER_BYTES: usize = 500;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Signal {
    pub counts: BTreeMap<String, u64>,
    pub attributes: BTreeMap<String, String>,
    /// FlowFiles that may still pass for counts that have been spent.
    pub passes: u64,
    pub changed_at: i64,
}

impl Signal {
    pub fn load(identifier: &str, tx: &mut Transaction) -> Option<Self> {
        serde_json::from_str(&tx.shared_state(TABLE, identifier)?).ok()
    }

    /// One with nothing left is forgotten.
    pub fn save(mut self, identifier: &str, tx: &mut Transaction) -> Result<()> {
        self.counts.retain(|_, count| *count > 0);
        let text = serde_json::to_string(&self).map_err(Error::data)?;
        let is_spent = self.counts.is_empty() && self.passes == 0;
        tx.set_shared_state(TABLE, identifier, (!is_spent).then_some(&text));
        Ok(())
    }
}

pub fn identifier(setting: &Expr, flowfile: &FlowFile) -> Result<String> {
    let identifier = setting.evaluate(flowfile)?;
    match identifier.trim().len() {
        0 => Err(Error::data(format!("The signal identifier `{}` is empty for this FlowFile.", setting.source()))),
        1..=MAX_IDENTIFIER_BYTES => Ok(identifier),
        _ => Err(Error::data(format!("The signal identifier is longer than {MAX_IDENTIFIER_BYTES} bytes."))),
    }
}

/// A `delta` of zero sets the counter back to zero.
pub fn notify(
    identifier: &str,
    counter: &str,
    delta: i64,
    attributes: BTreeMap<String, String>,
    tx: &mut Transaction,
) -> Result<()> {
    let mut signal = Signal::load(identifier, tx).unwrap_or_default();
    let count = signal.counts.entry(counter.into()).or_default();
    *count = if delta == 0 { 0 } else { count.saturating_add_signed(delta) };
    signal.attributes.extend(attributes);
    signal.changed_at = tx.now();
    tx.raise(TABLE);
    signal.save(identifier, tx)
}

pub fn forget_the_oldest_if_full(tx: &mut Transaction) {
    let all = tx.committed_shared_state(TABLE);
    if all.len() < MAX_SIGNALS {
        return;
    }
    let age = |text: &str| serde_json::from_str::<Signal>(text).map_or(0, |signal| signal.changed_at);
    let mut by_age: Vec<_> = all.iter().map(|(identifier, text)| (age(text), identifier)).collect();
    by_age.sort_unstable();
    by_age.iter().take(MAX_SIGNALS / 10).for_each(|(_, identifier)| tx.set_shared_state(TABLE, identifier, None));
    tx.bulletin(Level::Warning, format!("{MAX_SIGNALS} signals are unused, so the oldest tenth is forgotten."));
}
