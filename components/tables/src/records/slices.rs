use leat_record::{Batch, Batches, Result, Source};

/// Gives the rows of a source in runs of a wanted length. Bad rows have been dealt with in an earlier pass.
pub struct Slices<'a> {
    batches: Batches<'a>,
    batch: Batch,
    taken: usize,
}

impl<'a> Slices<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { batches: source.batches(), batch: Batch::default(), taken: 0 }
    }

    /// The next rows, but no more than `most`. `None` if that is none.
    pub fn take(&mut self, most: u64) -> Result<Option<Batch>> {
        if most == 0 {
            return Ok(None);
        }
        while self.taken == self.batch.rows {
            let Some(batch) = self.batches.next_batch()? else { return Ok(None) };
            self.batch = batch;
            self.taken = 0;
        }
        let rows = most.min((self.batch.rows - self.taken) as u64) as usize;
        self.taken += rows;
        Ok(Some(self.batch.slice(self.taken - rows, rows)))
    }
}
