//! A FlowFile's place in a queue, and the order of a queue.

use compact_str::CompactString;
use leat_common::Load;

use crate::StoredFlowFile;
use crate::codec::{Delta, Input, Put};
use crate::flowfile_codec::{FlowFileDecoder, FlowFileEncoder};

const ENTRY_OVERHEAD_BYTES: usize = 200;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Unique in the store, and rising in order of arrival.
    pub ticket: u64,
    pub flowfile: StoredFlowFile,
    pub queued_at: i64,
    /// It is not handed out before this time. Zero if it is not penalised.
    pub not_before: i64,
    /// How often the next processor has tried it in vain.
    pub attempts: u32,
}

impl Entry {
    pub fn load(&self) -> Load {
        Load { flowfiles: 1, bytes: self.flowfile.size() }
    }

    /// About how much memory it takes, in bytes.
    pub fn weight(&self) -> usize {
        ENTRY_OVERHEAD_BYTES + self.flowfile.attributes.weight()
    }

    pub(crate) fn encode_all<'a>(out: &mut Vec<u8>, encoder: &mut FlowFileEncoder<'a>, entries: &'a [Entry]) {
        let mut ticket = Delta::default();
        let mut queued_at = Delta::default();
        out.count(entries.len());
        for entry in entries {
            ticket.put(out, entry.ticket as i64);
            encoder.flowfile(out, &entry.flowfile);
            queued_at.put(out, entry.queued_at);
            out.signed(entry.not_before);
            out.number(entry.attempts.into());
        }
    }

    pub(crate) fn decode_all(input: &mut Input, decoder: &mut FlowFileDecoder) -> Option<Vec<Entry>> {
        let mut ticket = Delta::default();
        let mut queued_at = Delta::default();
        input.list(|input| {
            Some(Entry {
                ticket: ticket.get(input)? as u64,
                flowfile: decoder.flowfile(input)?,
                queued_at: queued_at.get(input)?,
                not_before: input.signed()?,
                attempts: input.number()?.try_into().ok()?,
            })
        })
    }
}

/// Ties go to the first in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    FirstIn,
    Oldest,
    Newest,
    /// Whole numbers by value, then other text, then FlowFiles without the attribute.
    Attribute(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Number(i64),
    Text(CompactString),
    Missing,
}

/// A rank and a ticket. The lowest goes first.
pub type Place = (Rank, u64);

pub const FRONT: Place = (Rank::Number(i64::MIN), 0);

impl Order {
    pub(crate) fn place(&self, entry: &Entry) -> Place {
        let flowfile = &entry.flowfile;
        let rank = match self {
            Self::FirstIn => Rank::Number(0),
            Self::Oldest => Rank::Number(flowfile.entered_at),
            Self::Newest => Rank::Number(-flowfile.entered_at),
            Self::Attribute(name) => match flowfile.attribute(name) {
                Some(value) => value.trim().parse().map_or_else(|_| Rank::Text(value.as_ref().into()), Rank::Number),
                None => Rank::Missing,
            },
        };
        (rank, entry.ticket)
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::FirstIn => out.number(0),
            Self::Oldest => out.number(1),
            Self::Newest => out.number(2),
            Self::Attribute(name) => {
                out.number(3);
                out.text(name);
            }
        }
    }

    pub(crate) fn decode(input: &mut Input) -> Option<Self> {
        match input.number()? {
            0 => Some(Self::FirstIn),
            1 => Some(Self::Oldest),
            2 => Some(Self::Newest),
            3 => Some(Self::Attribute(input.text()?.into())),
            _ => None,
        }
    }
}

impl Rank {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Number(number) => {
                out.number(0);
                out.signed(*number);
            }
            Self::Text(text) => {
                out.number(1);
                out.text(text);
            }
            Self::Missing => out.number(2),
        }
    }

    pub(crate) fn decode(input: &mut Input) -> Option<Self> {
        match input.number()? {
            0 => Some(Self::Number(input.signed()?)),
            1 => Some(Self::Text(input.text()?.into())),
            2 => Some(Self::Missing),
            _ => None,
        }
    }
}
