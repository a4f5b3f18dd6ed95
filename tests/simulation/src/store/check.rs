//! Compares a store with the model.

use std::io::Read;

use leat_store::{Cursor, Store};

use super::model::Model;
use super::steps::COUNT;
use crate::verdict::{Verdict, require};

/// With `whole_history`, no provenance may have been given up for room.
pub fn agrees(store: &Store, model: &Model, scopes: &[String], whole_history: bool) -> Verdict {
    let damage = store.status().damage;
    require(damage.is_empty(), || format!("a crash passed for damage: {damage:?}"))?;
    queues_agree(store, model)?;
    for scope in scopes {
        let found = store.state(scope).get(COUNT).cloned();
        let wanted = model.counts.get(scope).map(u64::to_string);
        require(found == wanted, || format!("{scope} has counted {found:?}, not {wanted:?}"))?;
    }
    provenance_agrees(store, model, whole_history)
}

fn queues_agree(store: &Store, model: &Model) -> Verdict {
    let summaries = store.summaries("");
    let names: Vec<&str> = summaries.iter().map(|(name, _)| &**name).collect();
    require(names.iter().eq(model.queues.keys()), || {
        format!("the queues are {names:?}, not {:?}", model.queues.keys())
    })?;
    for ((name, summary), items) in summaries.iter().zip(model.queues.values()) {
        let entries = store.list(name, 0, usize::MAX >> 1).map_err(|error| error.to_string())?;
        let counts = [entries.len(), summary.load.flowfiles as usize];
        require(counts == [items.len(); 2], || format!("{name} holds {counts:?} FlowFiles, not {}", items.len()))?;
        for (entry, item) in entries.iter().zip(items) {
            let mut bytes = Vec::new();
            store
                .read(&entry.flowfile.claim)
                .read_to_end(&mut bytes)
                .map_err(|error| format!("{} in {name}: {error}", item.name))?;
            let attribute = |name| entry.flowfile.attributes.get(name).unwrap_or_default();
            let is_same = attribute("filename") == item.name
                && attribute("priority") == item.priority.to_string()
                && entry.not_before == item.not_before
                && *bytes == *item.bytes;
            require(is_same, || format!("{name} holds {entry:?} in place of {}", item.name))?;
        }
    }
    Ok(())
}

fn provenance_agrees(store: &Store, model: &Model, whole_history: bool) -> Verdict {
    let wanted = model.events.len() as u64;
    require(store.next_event() == wanted, || format!("{} events are counted, not {wanted}", store.next_event()))?;
    let mut found = 0;
    let mut verdict = Ok(());
    let read = store.history().forward(&mut Cursor::default(), |recorded| {
        let event =
            (recorded.event.kind.name(), recorded.event.flowfile.attributes.get("filename").unwrap_or_default());
        let known = model.events.get(recorded.id as usize).map(|(kind, name)| (*kind, &**name));
        verdict = require(known == Some(event), || format!("event {} is {event:?}, not {known:?}", recorded.id));
        found += 1;
        verdict.is_ok()
    });
    read.map_err(|error| error.to_string()).and(verdict)?;
    require(found == wanted || !whole_history, || format!("{found} events can be read, not {wanted}"))
}
