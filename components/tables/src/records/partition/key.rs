//! What tells a record's partition from the others.

use std::borrow::Cow;

use arrow_array::StringArray;
use arrow_array::builder::StringBuilder;
use leat_record::{Batch, Error, Record, RecordPath, Result, RowView, Selected, Value, View, json};

const MAX_KEY_BYTES: usize = 4096;

pub struct Keyer<'a> {
    paths: &'a [Cow<'a, RecordPath>],
    view: View,
}

impl<'a> Keyer<'a> {
    pub fn new(paths: &'a [Cow<'a, RecordPath>]) -> Self {
        Self { paths, view: View::of(paths.iter().map(|path| &**path)) }
    }

    /// With the key of each row. A row that has none is rejected.
    pub fn keyed(&self, batch: Batch) -> Result<(Batch, StringArray)> {
        let rows = RowView::new(&batch, &self.view);
        let mut keys = StringBuilder::with_capacity(batch.rows, 0);
        let mut record = Record::default();
        let mut key = String::new();
        let mut bad = Vec::new();
        for row in 0..batch.rows {
            rows.read(row, &mut record)?;
            match self.write_key(&record, &mut key) {
                Ok(()) => keys.append_value(&key),
                Err(error) => bad.push((row, error)),
            }
        }
        Ok((batch.reject(bad)?, keys.finish()))
    }

    fn write_key(&self, record: &Record, key: &mut String) -> Result<()> {
        let style = json::Style::default();
        key.clear();
        for path in self.paths {
            // The usual path is one name, and needs no search.
            match path.as_field().and_then(|name| record.get(name)) {
                Some(value) => style.write(value, key),
                None => match &values(path, record)?[..] {
                    [only] => style.write(only, key),
                    several => style.write(&Value::Array(several.into()), key),
                },
            }
            key.push('\n');
        }
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::data(format!(
                "the values to divide by are over the limit of {MAX_KEY_BYTES} bytes; use hash() on them"
            )));
        }
        Ok(())
    }

    /// The attribute for each path. There is one only for a single, plain value.
    pub fn attributes(&self, batch: &Batch, row: usize) -> Result<Vec<Option<String>>> {
        let record = RowView::new(batch, &self.view).record(row)?;
        let attribute = |path: &Cow<RecordPath>| {
            Ok(match &values(path, &record)?[..] {
                [Value::Null | Value::Array(_) | Value::Record(_)] => None,
                [single] => Some(single.to_text().into()),
                _ => None,
            })
        };
        self.paths.iter().map(attribute).collect()
    }
}

fn values(path: &RecordPath, record: &Record) -> Result<Vec<Value>> {
    Ok(path.select(record)?.into_iter().map(Selected::into_value).collect())
}
