//! A segment's index, in frames with no events at its end: the buckets of file names, the directory,
//! and an empty frame whose `lsn` is the directory's offset. A search reads the directory and at
//! most one bucket. If the index is damaged, the runs are read one by one.

use super::Summary;
use crate::codec::{Input, Put};
use crate::error::Result;
use crate::frame::{FrameFile, HEADER_BYTES, Header, Payload};

const NAMES_IN_A_BUCKET: usize = 1000;

#[derive(Default)]
pub struct Index {
    /// Each run's offset and summary.
    runs: Vec<(u64, Summary)>,
    /// The hash of a file name, and the place in `runs` of a run that has it.
    names: Vec<(u32, u32)>,
}

impl Index {
    pub fn add_run(&mut self, offset: u64, mut summary: Summary) {
        let place = self.runs.len() as u32;
        self.names.extend(summary.filenames.drain(..).map(|hash| (hash, place)));
        self.runs.push((offset, summary));
    }

    /// The frames, for a segment in which they begin at `offset`.
    pub fn frames(mut self, store: u64, offset: u64) -> Vec<u8> {
        self.names.sort_unstable();
        self.names.dedup();
        let mut frames = Vec::new();
        let mut directory = Vec::new();
        let buckets = self.names.len().div_ceil(NAMES_IN_A_BUCKET);
        directory.count(buckets);
        let mut rest = self.names.as_slice();
        for bucket in 0..buckets {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|(hash, _)| bucket_of(*hash, buckets) == bucket));
            let mut bytes = Vec::new();
            let mut last = 0;
            bytes.count(own.len());
            for (hash, place) in own {
                bytes.number((hash - std::mem::replace(&mut last, *hash)).into());
                bytes.number((*place).into());
            }
            directory.number(offset + frames.len() as u64);
            Payload::new(bytes).write_frame(&mut frames, store, Header::default());
        }
        directory.count(self.runs.len());
        for (offset, summary) in &self.runs {
            directory.number(*offset);
            summary.encode(&mut directory);
        }
        let lsn = offset + frames.len() as u64;
        Payload::new(directory).write_frame(&mut frames, store, Header::default());
        Payload::default().write_frame(&mut frames, store, Header { lsn, ..Header::default() });
        frames
    }

    /// The offset and summary of each run. Of its file names, a summary lists only `filename`.
    pub fn read(file: &mut FrameFile, filename: Option<u32>) -> Result<Option<Vec<(u64, Summary)>>> {
        let Some(last) = file.frame_from(file.size.saturating_sub(HEADER_BYTES as u64))? else { return Ok(None) };
        let directory = payload_at(file, last.header.lsn)?.and_then(|bytes| {
            let mut input = Input(bytes);
            Some((input.list(Input::number)?, input.list(|input| Some((input.number()?, Summary::decode(input)?)))?))
        });
        let Some((buckets, mut runs)) = directory else { return Ok(None) };
        if let Some(wanted) = filename.filter(|_| !buckets.is_empty()) {
            let Some(bytes) = payload_at(file, buckets[bucket_of(wanted, buckets.len())])? else { return Ok(None) };
            let mut hash = 0u64;
            let listed = Input(bytes).list(|input| {
                hash = hash.wrapping_add(input.number()?);
                let (_, summary) = runs.get_mut(input.number()? as usize)?;
                summary.filenames.extend((hash == u64::from(wanted)).then_some(wanted));
                Some(())
            });
            return Ok(listed.map(|_| runs));
        }
        Ok(Some(runs))
    }
}

fn bucket_of(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

fn payload_at(file: &mut FrameFile, offset: u64) -> Result<Option<&[u8]>> {
    match file.frame_from(offset)?.filter(|frame| frame.offset == offset && frame.header.events == 0) {
        Some(frame) => file.payload(&frame),
        None => Ok(None),
    }
}
