//! Reads provenance from the segments and the logs. It takes no lock and shares no memory with the
//! store, so it never holds up a commit, and works from another process just the same.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::segment::{blocks_in, bytes_of};
use super::{RecordedEvent, Segment};
use crate::Disk;
use crate::error::Result;
use crate::folder::Folder;
use crate::frame::{Frame, FrameFile};
use crate::log::Generation;

pub struct History {
    folder: Arc<Folder>,
}

/// A place in the history, from which to read on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub next_event: u64,
    /// A log and an offset before which there is nothing new, so that following costs little.
    resume: (u64, u64),
}

impl Cursor {
    pub fn at(next_event: u64) -> Self {
        Self { next_event, resume: (0, 0) }
    }
}

enum Part {
    Segment(Segment),
    Log(u64, FrameFile),
}

impl History {
    pub fn open(disk: Arc<dyn Disk>, folder: &Path) -> Result<Self> {
        Ok(Self::of(Folder::read(disk, folder)?.into()))
    }

    pub(crate) fn of(folder: Arc<Folder>) -> Self {
        Self { folder }
    }

    /// Needed to turn a uuid in a query back into a FlowFile's number.
    pub fn store_id(&self) -> u64 {
        self.folder.id
    }

    /// Oldest first, until `visit` says to stop. The cursor ends after the last event visited.
    pub fn forward(&self, cursor: &mut Cursor, mut visit: impl FnMut(RecordedEvent) -> bool) -> Result<()> {
        for part in self.parts(cursor.next_event)? {
            let Some((log, mut file)) = self.open_part(part)? else {
                continue;
            };
            let mut offset = if log == Some(cursor.resume.0) { cursor.resume.1 } else { 0 };
            while let Some(frame) = file.frame_from(offset)? {
                offset = frame.end();
                let wanted = cursor.next_event..u64::MAX;
                let goes_on = self.visit_frame(&mut file, &frame, log.is_none(), wanted, false, &mut |event| {
                    cursor.next_event = event.id + 1;
                    visit(event)
                })?;
                if !goes_on {
                    return Ok(());
                }
                // Not past a frame that is still being written.
                if let Some(log) = log.filter(|_| frame.header.lsn > 0 && frame.header.end_event() == cursor.next_event)
                {
                    cursor.resume = (log, frame.offset);
                }
            }
        }
        Ok(())
    }

    /// Newest first, from the event before `before`, until `visit` says to stop.
    pub fn backward(&self, before: u64, mut visit: impl FnMut(RecordedEvent) -> bool) -> Result<()> {
        for part in self.parts(0)?.into_iter().rev() {
            let Some((log, mut file)) = self.open_part(part)? else {
                continue;
            };
            for frame in file.frames()?.iter().rev() {
                if !self.visit_frame(&mut file, frame, log.is_none(), 0..before, true, &mut visit)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// How many events can be read, and which segments are damaged.
    pub(crate) fn verify(&self) -> Result<(u64, Vec<String>)> {
        let (mut events, mut damage) = (0, Vec::new());
        for part in self.parts(0)? {
            let Some((log, mut file)) = self.open_part(part)? else {
                continue;
            };
            let mut sound_bytes = 0;
            for frame in file.frames()? {
                let before = events;
                self.visit_frame(&mut file, &frame, log.is_none(), 0..u64::MAX, false, &mut |_| {
                    events += 1;
                    true
                })?;
                if events - before == frame.header.events {
                    sound_bytes += frame.end() - frame.offset;
                }
            }
            if log.is_none() && sound_bytes != file.size {
                damage.push(format!("{} is damaged: some provenance events cannot be read.", file.name()));
            }
        }
        Ok((events, damage))
    }

    /// The files that may hold events from `from_event` on, oldest first.
    fn parts(&self, from_event: u64) -> Result<Vec<Part>> {
        let generation = Generation::open(&self.folder)?;
        let segments = Segment::list(&self.folder)?.into_iter();
        let counted =
            segments.filter(|segment| segment.generation <= generation.number && segment.end_event > from_event);
        let logs = generation.logs.into_iter().map(|(number, file)| Part::Log(number, file));
        Ok(counted.map(Part::Segment).chain(logs).collect())
    }

    /// With the generation if it is a log. `None` if the budget has taken it meanwhile.
    fn open_part(&self, part: Part) -> Result<Option<(Option<u64>, FrameFile)>> {
        match part {
            Part::Log(number, file) => Ok(Some((Some(number), file))),
            Part::Segment(segment) => match FrameFile::open(&self.folder, &segment.path) {
                Err(error) if error.is_not_found() => Ok(None),
                file => Ok(Some((None, file?))),
            },
        }
    }

    /// One block at a time, since a frame may stand for millions of events. Damaged ones are passed over.
    fn visit_frame(
        &self,
        file: &mut FrameFile,
        frame: &Frame,
        is_segment: bool,
        wanted: Range<u64>,
        newest_first: bool,
        visit: &mut dyn FnMut(RecordedEvent) -> bool,
    ) -> Result<bool> {
        let is_wanted = |first: u64, count: u64| count > 0 && first < wanted.end && first + count > wanted.start;
        if !is_wanted(frame.header.first_event, frame.header.events) {
            return Ok(true);
        }
        let mut next_id = frame.header.first_event;
        let numbered = blocks_in(file, frame, is_segment)?.into_iter().flatten().map(|block| {
            next_id += block.count;
            (next_id - block.count, block)
        });
        let mut blocks: Vec<_> = numbered.filter(|(first, block)| is_wanted(*first, block.count)).collect();
        if newest_first {
            blocks.reverse();
        }
        for (first, block) in blocks {
            let bytes = bytes_of(&self.folder, &block)?;
            let mut events =
                bytes.and_then(|bytes| RecordedEvent::decode_all(self.folder.id, first, &bytes)).unwrap_or_default();
            if newest_first {
                events.reverse();
            }
            if !events.into_iter().filter(|event| wanted.contains(&event.id)).all(&mut *visit) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
