//! Joins records by their places.

use leat_record::{Error, Position, Record, RecordPath, RecordStream, Result, SetAside, Value};

use crate::join_enrichment::TABLES;

/// Gives each pair in a wrapper, or with the second's fields put at `insertion` in the first.
pub struct Zip {
    pub streams: [Box<dyn RecordStream>; 2],
    pub insertion: Option<RecordPath>,
}

impl RecordStream for Zip {
    fn set_aside(&self) -> Vec<SetAside> {
        self.streams.iter().flat_map(|stream| stream.set_aside()).collect()
    }

    fn read(&mut self, joined: &mut Record) -> Result<bool> {
        let [original, enrichment] = self.streams.each_mut().map(|stream| {
            let mut record = Record::default();
            stream.read(&mut record).map(|more| more.then_some(record))
        });
        *joined = match (original?, enrichment?, &self.insertion) {
            (None, None, _) => return Ok(false),
            (original, enrichment, None) => TABLES
                .into_iter()
                .zip([original, enrichment].map(|record| record.map_or(Value::Null, Value::Record)))
                .collect(),
            (Some(mut original), Some(enrichment), Some(path)) => {
                for place in path.places(&original)? {
                    place
                        .record_mut(&mut original)?
                        .extend(enrichment.iter().map(|(name, value)| (name, value.clone())));
                }
                original
            }
            // By place, one record too few puts all the later ones on the wrong original.
            _ => return Err(Error::data("the two differ in their number of records; join them by a key, with SQL")),
        };
        Ok(true)
    }

    fn position(&self) -> Position {
        self.streams[0].position()
    }
}
