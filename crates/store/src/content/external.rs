//! Content that is still at its source.
//!
//! A reference is counted like a slab that has no file, so the ledger knows when its last FlowFile
//! is done. Each piece that is read is checked against the version that was referred to.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::RwLock;

use super::Claim;
use crate::codec::{Input, Put};
use crate::error::Result;
use crate::{Store, StoreError};

/// Sets the numbers of references apart from those of slabs.
const REFERENCE_BIT: u64 = 1 << 59;
const FIRST_PIECE_BYTES: u64 = 64 << 10;
/// Ranges this close together, such as the lines of a split, count as read in sequence.
const GAP_BYTES: u64 = 16 << 10;

/// One version of one file outside Leat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// It holds no credentials.
    pub uri: String,
    pub version: String,
    pub size: u64,
    /// The processor that made it, whose credentials are tried first.
    pub maker: String,
    pub number: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalRange {
    pub reference: Arc<Reference>,
    pub offset: u64,
    pub size: u64,
}

/// Reads the files that references point at.
pub trait ExternalSource: Send + Sync + 'static {
    fn serves(&self, uri: &str) -> bool;

    /// Whether it lies across a network, so that pieces should be large and a second download avoided.
    fn is_remote(&self) -> bool;

    /// Fills the buffer. `NotFound` and `InvalidData` mean that the file is gone or has changed.
    fn read_at(&self, reference: &Reference, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// By the id of the processor that brought each.
#[derive(Default)]
pub struct Sources(RwLock<BTreeMap<String, Arc<dyn ExternalSource>>>);

/// The piece of external content that was read last.
#[derive(Default)]
pub struct ExternalWindow {
    reference: u64,
    start: u64,
    bytes: Bytes,
}

pub fn is_reference(slab: u64) -> bool {
    slab & REFERENCE_BIT != 0
}

impl Reference {
    /// A claim on the whole of the file. `slab` is a slab's number that is not used otherwise.
    pub(crate) fn claim(slab: u64, maker: &str, uri: String, version: String, size: u64) -> Claim {
        let reference = Arc::new(Self { uri, version, size, maker: maker.into(), number: slab | REFERENCE_BIT });
        if size == 0 { Claim::Empty } else { Claim::External(ExternalRange { reference, offset: 0, size }) }
    }
}

impl Sources {
    pub fn add(&self, maker: &str, source: Arc<dyn ExternalSource>) {
        self.0.write().insert(maker.into(), source);
    }

    fn serving(&self, reference: &Reference) -> Result<Arc<dyn ExternalSource>> {
        let sources = self.0.read();
        let mut candidates = sources.get(&reference.maker).into_iter().chain(sources.values());
        candidates.find(|source| source.serves(&reference.uri)).cloned().ok_or_else(|| {
            let Reference { uri, maker, .. } = reference;
            StoreError::Unreachable(format!("No processor of this flow can reach {uri}. Put `{maker}` back as it was."))
        })
    }
}

impl ExternalWindow {
    /// The content from `offset` on, as far as one read goes.
    pub fn piece(&mut self, store: &Store, range: &ExternalRange, offset: u64) -> Result<Bytes> {
        let reference = &*range.reference;
        let from = range.offset + offset;
        let end = range.offset + range.size;
        let window_end = self.start + self.bytes.len() as u64;
        let is_same = self.reference == reference.number;
        if !(is_same && (self.start..window_end).contains(&from)) {
            let source = store.sources().serving(reference)?;
            let largest = if source.is_remote() { 8 << 20 } else { 256 << 10 };
            let is_in_sequence = is_same && (window_end..window_end + GAP_BYTES).contains(&from);
            let wanted = if is_in_sequence { 4 * self.bytes.len() as u64 } else { 0 }.clamp(FIRST_PIECE_BYTES, largest);
            // Past the end of the range only when its neighbours are being read one after another.
            let reach = if is_in_sequence && offset == 0 { reference.size } else { end };
            let mut bytes = vec![0; wanted.min(reach - from) as usize];
            store
                .cache()
                .read(&*source, reference, from, &mut bytes, |size| store.space().has_room_for(size))
                .map_err(|error| explain(reference, &error))?;
            *self = Self { reference: reference.number, start: from, bytes: bytes.into() };
        }
        let length = (end - self.start).min(self.bytes.len() as u64);
        Ok(self.bytes.slice((from - self.start) as usize..length as usize))
    }
}

fn explain(reference: &Reference, error: &io::Error) -> StoreError {
    let uri = &reference.uri;
    match error.kind() {
        ErrorKind::NotFound => StoreError::SourceChanged(format!("Its content was at {uri}, which is gone.")),
        ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
            StoreError::SourceChanged(format!("Its content was at {uri}, which has changed since it was fetched."))
        }
        _ => StoreError::Unreachable(format!("{uri} cannot be read: {error}")),
    }
}

impl ExternalRange {
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        let Reference { uri, version, size, maker, number } = &*self.reference;
        for text in [uri, version, maker] {
            out.text(text);
        }
        for number in [*size, *number, self.offset, self.size] {
            out.number(number);
        }
    }

    pub(super) fn decode(input: &mut Input) -> Option<Self> {
        let uri = input.text()?.into();
        let version = input.text()?.into();
        let maker = input.text()?.into();
        let reference = Arc::new(Reference { uri, version, maker, size: input.number()?, number: input.number()? });
        let offset = input.number()?;
        let size = input.number()?;
        let fits = offset.checked_add(size)? <= reference.size && reference.size < 1 << 60;
        (fits && is_reference(reference.number)).then_some(Self { reference, offset, size })
    }
}
