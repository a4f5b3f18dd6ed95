//! Converts the records of a FlowFile on their way into a file.

use leat_file_store::{Convert, Converted};
use leat_record::flow::{BadRows, FormatChoice};
use leat_sdk::{FlowFile, Result, Transaction};

pub struct RecordConversion(pub FormatChoice);

impl Convert for RecordConversion {
    fn convert(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Converted> {
        let mut formats = self.0.of(flowfile, tx)?;
        // A group delivers a FlowFile or not, and has no place for a part of one.
        if tx.is_member() {
            formats.bad_rows = BadRows::Fail;
        }
        let (written, rejects) = formats.convert(flowfile, tx)?;
        Ok(Converted {
            content: written.content().clone(),
            name: formats.filename(flowfile),
            adopt: Box::new(move |mut flowfile: FlowFile, tx: &mut Transaction| {
                rejects.finish(&mut flowfile, tx)?;
                formats.watch_columns("success", &written, tx);
                Ok(written.replace(flowfile))
            }),
        })
    }
}
