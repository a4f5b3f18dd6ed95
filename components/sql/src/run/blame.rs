//! Finds the row that an error is about.

use leat_record::{Batch, Error, Result, Table, for_each_batch};

use crate::kernels::convert::Misfit;

/// The error of the first row on which `work` fails, with its place.
pub fn in_batch<T>(batch: &Batch, error: Error, work: impl Fn(&Batch) -> Result<T>) -> Error {
    let mut suspects = 0..batch.rows;
    while suspects.len() > 1 {
        let middle = suspects.start + suspects.len() / 2;
        match work(&batch.slice(suspects.start, middle - suspects.start)) {
            Ok(_) => suspects.start = middle,
            Err(_) => suspects.end = middle,
        }
    }
    match work(&batch.slice(suspects.start, suspects.len())) {
        Err(own) if !suspects.is_empty() => batch.blame(suspects.start, own),
        _ => error,
    }
}

/// After a join or a total a value has lost its row, so the tables are searched for the first that has it.
pub fn in_tables(tables: &[Table], error: Error, misfit: &Misfit) -> Result<Error> {
    let find = |batch: Batch| {
        let Some(column) = batch.column(&misfit.column) else { return Ok(None) };
        let row = (0..batch.rows).find(|row| column.value(*row).is_ok_and(|value| value == misfit.value));
        Ok(row.and_then(|row| batch.places.position(row)))
    };
    for table in tables {
        let mut first = None;
        for_each_batch(table.pass()?, find, |found| {
            first = first.take().or(found);
            Ok(())
        })?;
        if let Some(position) = first {
            return Ok(error.at(position));
        }
    }
    Ok(error)
}
