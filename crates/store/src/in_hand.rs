//! Notes of what each piece of work has in hand, for the next process to read if this one crashes.
//!
//! The file `in-hand` has a slot for each piece of work, and zeros in those that are free:
//!
//! ```text
//! first ticket: u64 | last ticket: u64 | checksum of the component's id: u32 | crashes: u32 | checksum: u32
//! ```
//!
//! It is never synced, since the system's cache outlives a process. A note that cannot be written or read is left out.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::disk::DiskFile;
use crate::folder::{Folder, read_file};

const FILE: &str = "in-hand";
const SLOT_BYTES: usize = 28;
const CHECKED_BYTES: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InHand {
    /// The entries' tickets lie in here.
    pub tickets: RangeInclusive<u64>,
    /// At how many crashes in a row they were in hand, with the one that this note is for.
    pub crashes: u32,
}

impl InHand {
    pub fn is_single(&self) -> bool {
        self.tickets.start() == self.tickets.end()
    }

    fn encode(&self, component: u32) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(SLOT_BYTES);
        bytes.extend(self.tickets.start().to_le_bytes());
        bytes.extend(self.tickets.end().to_le_bytes());
        bytes.extend(component.to_le_bytes());
        bytes.extend(self.crashes.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn decode(slot: &[u8]) -> Option<(u32, Self)> {
        let (first, rest) = slot.split_first_chunk()?;
        let (last, rest) = rest.split_first_chunk()?;
        let (component, rest) = rest.split_first_chunk()?;
        let (crashes, checksum) = rest.split_first_chunk()?;
        if checksum != crc32fast::hash(&slot[..CHECKED_BYTES]).to_le_bytes() {
            return None;
        }
        let tickets = u64::from_le_bytes(*first)..=u64::from_le_bytes(*last);
        Some((u32::from_le_bytes(*component), Self { tickets, crashes: u32::from_le_bytes(*crashes) }))
    }
}

pub struct InHandFile {
    folder: Arc<Folder>,
    at_last_crash: Vec<(u32, InHand)>,
    slots: Arc<Mutex<Slots>>,
}

#[derive(Default)]
struct Slots {
    /// Made by the first note, so that a look at the queues between two runs does not end a row of crashes.
    file: Option<Arc<dyn DiskFile>>,
    free: Vec<u64>,
    count: u64,
    is_closed: bool,
}

impl InHandFile {
    /// Tickets from `next_ticket` on never became durable, and will be given to other entries.
    pub fn read(folder: Arc<Folder>, next_ticket: u64) -> Self {
        let bytes = read_file(&*folder.disk, &folder.root.join(FILE)).unwrap_or_default();
        let notes = bytes.chunks_exact(SLOT_BYTES).filter_map(InHand::decode);
        let at_last_crash = notes.filter(|(_, note)| *note.tickets.start() < next_ticket).collect();
        Self { folder, at_last_crash, slots: Arc::default() }
    }

    pub fn at_last_crash(&self, component: &str) -> Vec<InHand> {
        let own = self.at_last_crash.iter().filter(|(owner, _)| *owner == key(component));
        own.map(|(_, note)| note.clone()).collect()
    }

    /// `None` once it is closed, or if the file cannot be made.
    pub fn new_slot(&self, component: &str) -> Option<NoteSlot> {
        let mut slots = self.slots.lock();
        if slots.file.is_none() && !slots.is_closed {
            slots.file = self.folder.disk.create(&self.folder.root.join(FILE)).ok();
        }
        let file = slots.file.clone()?;
        let offset = slots.free.pop().unwrap_or_else(|| {
            slots.count += 1;
            (slots.count - 1) * SLOT_BYTES as u64
        });
        Some(NoteSlot { slots: self.slots.clone(), file, offset, component: key(component) })
    }

    /// Removes the file for good.
    pub fn close(&self) {
        let mut slots = self.slots.lock();
        slots.is_closed = true;
        if slots.file.take().is_some() {
            let _ = self.folder.disk.remove(&self.folder.root.join(FILE));
        }
    }
}

/// One piece of work's place in the file. It is cleared when this is dropped.
pub struct NoteSlot {
    slots: Arc<Mutex<Slots>>,
    file: Arc<dyn DiskFile>,
    offset: u64,
    component: u32,
}

impl NoteSlot {
    pub fn write(&self, note: &InHand) {
        let _ = self.file.write_at(&note.encode(self.component), self.offset);
    }
}

impl Drop for NoteSlot {
    fn drop(&mut self) {
        let _ = self.file.write_at(&[0; SLOT_BYTES], self.offset);
        self.slots.lock().free.push(self.offset);
    }
}

fn key(component: &str) -> u32 {
    crc32fast::hash(component.as_bytes())
}
