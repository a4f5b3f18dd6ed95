//! Writes the records of held FlowFiles to merged ones.

use std::ops::RangeInclusive;
use std::sync::Arc;

use leat_record::flow::{Writing, for_each};
use leat_record::{Error, Inference, Record, RecordStream, Schema};
use leat_sdk::{FlowFile, Transaction};

use super::Merge;

/// One merged FlowFile: the next so many records, which come from these members.
pub struct Piece {
    pub members: RangeInclusive<usize>,
    /// `None` for all that they have.
    pub records: Option<u64>,
    /// Why it is merged now, for `merge.reason`.
    pub reason: &'static str,
}

/// What went wrong, and with which member.
pub type Fault = (usize, Error);

impl Merge {
    /// The first `skipped` records of the first member have been merged before.
    pub(super) fn combine(
        &self,
        members: &[FlowFile],
        skipped: u64,
        pieces: &[Piece],
        tx: &mut Transaction,
    ) -> Result<Vec<FlowFile>, Fault> {
        let used = pieces.last().map_or(0, |last| last.members.end() + 1);
        let schema = self.common_schema(&members[..used], tx)?;
        let mut merged = Vec::new();
        let mut record = Record::default();
        let mut to_skip = skipped;
        let mut open: Option<(usize, Box<dyn RecordStream>)> = None;
        for piece in pieces {
            let parents = &members[piece.members.clone()];
            let blame_first = |error| (*piece.members.start(), error);
            let mut writing =
                Writing::start(&*self.formats.writer, schema.clone(), &parents[0], tx).map_err(blame_first)?;
            for at in piece.members.clone() {
                let mut copy = || {
                    let (_, records) = match &mut open {
                        Some(current) if current.0 == at => current,
                        other => other.insert((at, self.formats.read(&members[at], tx)?)),
                    };
                    while piece.records.is_none_or(|wanted| writing.count() < wanted) && records.read(&mut record)? {
                        match to_skip {
                            0 => writing.write(&record).map_err(|error| error.at(records.position()))?,
                            _ => to_skip -= 1,
                        }
                    }
                    Ok(())
                };
                copy().map_err(|error| (at, error))?;
            }
            if piece.records.is_some_and(|wanted| writing.count() < wanted) {
                return Err(blame_first(Error::data(
                    "it has fewer records than when it came; the reader has been changed since",
                )));
            }
            merged.push(writing.finish().map_err(blame_first)?.join(parents, tx));
        }
        Ok(merged)
    }

    fn common_schema(&self, members: &[FlowFile], tx: &Transaction) -> Result<Option<Arc<Schema>>, Fault> {
        if !self.formats.writer.needs_schema() {
            return Ok(None);
        }
        let open = |at: usize| self.formats.read(&members[at], tx).map_err(|error| (at, error));
        let declared = open(0)?.schema();
        if declared.is_some() && (1..members.len()).all(|at| open(at).is_ok_and(|records| records.schema() == declared))
        {
            return Ok(declared);
        }
        let mut inference = Inference::new(declared);
        for at in 0..members.len() {
            for_each(&mut *open(at)?, |record| inference.observe(record)).map_err(|error| (at, error))?;
        }
        Ok(Some(inference.finish()))
    }
}
