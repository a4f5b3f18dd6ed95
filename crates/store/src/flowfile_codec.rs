//! FlowFiles as bytes. Within one run of them, each attribute name and each shared layer of
//! attributes is written once, and numbers are written as differences.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use crate::attributes::{Changes, Layer, MAX_DEPTH};
use crate::codec::{Delta, Input, Put};
use crate::provenance::filename_hash;
use crate::{Attributes, Claim, FlowFileId, StoredFlowFile};

const NO_LAYER: u64 = 0;
const NEW_LAYER: u64 = 1;
const NEW_NAME: u64 = 0;
const WIDELY_SHARED: usize = 16;

/// Borrows what it has written, so that no layer's address is used again meanwhile.
#[derive(Default)]
pub struct FlowFileEncoder<'a> {
    layers: HashMap<*const Layer, u64>,
    layer_count: u64,
    names: HashMap<&'a str, u64>,
    /// The shared layer that was last met again. In a run of splits it is met for every one.
    last_known: Option<(*const Layer, u64)>,
    number: Delta,
    entered_at: Delta,
    notes_filenames: bool,
    /// The hash of each `filename` written, for the provenance index.
    pub filenames: Vec<u32>,
}

impl<'a> FlowFileEncoder<'a> {
    pub fn noting_filenames(flowfiles: usize) -> Self {
        let layers = HashMap::with_capacity_and_hasher(2 * flowfiles, Default::default());
        Self { notes_filenames: true, layers, ..Self::default() }
    }

    pub fn flowfile(&mut self, out: &mut Vec<u8>, flowfile: &'a StoredFlowFile) {
        self.number.put(out, flowfile.id.number as i64);
        self.entered_at.put(out, flowfile.entered_at);
        out.number(flowfile.from_provenance.into());
        self.attributes(out, &flowfile.attributes);
        flowfile.claim.encode(out);
    }

    pub fn attributes(&mut self, out: &mut Vec<u8>, attributes: &'a Attributes) {
        let Some(layer) = &attributes.0 else {
            return out.number(NO_LAYER);
        };
        if let Some((_, index)) = self.last_known.filter(|(known, _)| *known == Arc::as_ptr(layer)) {
            return out.number(NEW_LAYER + 1 + index);
        }
        // A layer with one owner cannot come again.
        let is_shared = Arc::strong_count(layer) > 1;
        if is_shared && let Some(index) = self.layers.get(&Arc::as_ptr(layer)) {
            // Those of one FlowFile come twice at most, and must not put out the one that all share.
            if Arc::strong_count(layer) > WIDELY_SHARED {
                self.last_known = Some((Arc::as_ptr(layer), *index));
            }
            return out.number(NEW_LAYER + 1 + index);
        }
        out.number(NEW_LAYER);
        self.attributes(out, &layer.below);
        out.count(layer.changes.len());
        for (name, value) in &layer.changes {
            self.name(out, name);
            out.number(value.is_some().into());
            if let Some(value) = value {
                out.text(value);
                if self.notes_filenames && name == "filename" {
                    self.filenames.push(filename_hash(value));
                }
            }
        }
        if is_shared {
            self.layers.insert(Arc::as_ptr(layer), self.layer_count);
        }
        self.layer_count += 1;
    }

    fn name(&mut self, out: &mut Vec<u8>, name: &'a str) {
        let next = self.names.len() as u64 + 1;
        match self.names.entry(name) {
            Entry::Occupied(known) => out.number(*known.get()),
            Entry::Vacant(new) => {
                new.insert(next);
                out.number(NEW_NAME);
                out.text(name);
            }
        }
    }
}

#[derive(Default)]
pub struct FlowFileDecoder {
    store: u64,
    layers: Vec<Attributes>,
    names: Vec<CompactString>,
    number: Delta,
    entered_at: Delta,
}

impl FlowFileDecoder {
    pub fn new(store: u64) -> Self {
        Self { store, ..Self::default() }
    }

    pub fn flowfile(&mut self, input: &mut Input) -> Option<StoredFlowFile> {
        Some(StoredFlowFile {
            id: FlowFileId { store: self.store, number: self.number.get(input)? as u64 },
            entered_at: self.entered_at.get(input)?,
            from_provenance: input.number()? & 1 == 1,
            attributes: self.attributes(input)?,
            claim: Claim::decode(input)?,
        })
    }

    pub fn attributes(&mut self, input: &mut Input) -> Option<Attributes> {
        self.layers_within(input, MAX_DEPTH)
    }

    fn layers_within(&mut self, input: &mut Input, depth: u8) -> Option<Attributes> {
        match input.number()? {
            NO_LAYER => Some(Attributes::default()),
            NEW_LAYER => {
                let below = self.layers_within(input, depth.checked_sub(1)?)?;
                let mut changes = Changes::new();
                for _ in 0..input.count()? {
                    changes.push((
                        self.name(input)?,
                        if input.number()? == 1 { Some(input.text()?.into()) } else { None },
                    ));
                }
                self.layers.push(Attributes::layered(below, changes));
                self.layers.last().cloned()
            }
            known => self.layers.get((known - NEW_LAYER - 1) as usize).cloned(),
        }
    }

    fn name(&mut self, input: &mut Input) -> Option<CompactString> {
        match input.number()? {
            NEW_NAME => {
                self.names.push(input.text()?.into());
                self.names.last().cloned()
            }
            known => self.names.get(known as usize - 1).cloned(),
        }
    }
}
