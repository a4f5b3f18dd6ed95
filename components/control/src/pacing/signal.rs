//! How Notify gives signals for Wait.

use std::collections::BTreeMap;

use leat_sdk::{Error, Expr, FlowFile, Level, Result, Signal, Transaction};

/// They are all in memory.
const MAX_SIGNALS: usize = 100_000;
const MAX_IDENTIFIER_BYTES: usize = 500;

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
    tx.raise(Signal::CHANGED);
    signal.save(identifier, tx)
}

pub fn forget_the_oldest_if_full(tx: &mut Transaction) {
    let all = Signal::all(tx);
    if all.len() < MAX_SIGNALS {
        return;
    }
    let age = |text: &str| Signal::parse(text).map_or(0, |signal| signal.changed_at);
    let mut by_age: Vec<_> = all.iter().map(|(identifier, text)| (age(text), identifier)).collect();
    by_age.sort_unstable();
    for (_, identifier) in by_age.iter().take(MAX_SIGNALS / 10) {
        Signal::forget(identifier, tx);
    }
    tx.bulletin(Level::Warning, format!("{MAX_SIGNALS} signals are unused, so the oldest tenth is forgotten."));
}
