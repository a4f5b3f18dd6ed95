//! Bytes that sort as several values do, and what else DataFusion's aggregates need around them.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryArray, StringArray};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::logical_expr::{Expr, SortExpr};
use indexmap::IndexSet;
use leat_record::{Error, Result};

use super::{Kernel, shared};

fn rows(arrays: &[ArrayRef], options: &[SortOptions]) -> Result<Rows> {
    let field =
        |(array, options): (&ArrayRef, &SortOptions)| SortField::new_with_options(array.data_type().clone(), *options);
    let converter = RowConverter::new(arrays.iter().zip(options).map(field).collect());
    converter.and_then(|converter| converter.convert_columns(arrays)).map_err(Error::data)
}

/// One key that sorts as all of these do.
pub fn combined(keys: &[SortExpr]) -> Expr {
    let options: Vec<_> = keys.iter().map(|key| SortOptions::new(!key.asc, key.nulls_first)).collect();
    let name = format!("key {options:?}");
    let run = move |arrays: &[ArrayRef]| shared(rows(arrays, &options)?.try_into_binary().map_err(Error::data)?);
    Kernel::new(name, DataType::Binary, run).call(keys.iter().map(|key| key.expr.clone()).collect())
}

/// Bytes that sort by `key`, from which [`detach`] gets `value` back: the key, the value, and the key's length.
pub fn attach(key: Expr, value: Expr) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        let keys = rows(&arrays[..1], &[SortOptions::default()])?;
        let values = rows(&arrays[1..], &[SortOptions::default()])?;
        let joined = |row| {
            let key = keys.row(row).data();
            arrays[0].is_valid(row).then(|| [key, values.row(row).data(), &(key.len() as u32).to_le_bytes()].concat())
        };
        shared(BinaryArray::from_iter((0..keys.num_rows()).map(joined)))
    };
    Kernel::new("attach", DataType::Binary, run).call(vec![key, value])
}

pub fn detach(attached: Expr, data_type: DataType) -> Expr {
    let returns = data_type.clone();
    let run = move |arrays: &[ArrayRef]| {
        let null = rows(&[datafusion::arrow::array::new_null_array(&data_type, 1)], &[SortOptions::default()])?;
        let converter = RowConverter::new(vec![SortField::new(data_type.clone())]).map_err(Error::data)?;
        let parser = converter.parser();
        let values =
            arrays[0].as_binary::<i32>().iter().map(|attached| match attached.and_then(<[u8]>::split_last_chunk) {
                Some((both, length)) => parser.parse(&both[u32::from_le_bytes(*length) as usize..]),
                None => parser.parse(null.row(0).data()),
            });
        Ok(converter.convert_rows(values).map_err(Error::data)?.remove(0))
    };
    Kernel::new("detach", returns, run).call(vec![attached])
}

/// The value of a subquery, which fails if that has more than one row.
pub fn only_row(value: Expr, rows: Expr, data_type: DataType) -> Expr {
    let run = |arrays: &[ArrayRef]| {
        if arrays[1].as_primitive::<Int64Type>().iter().flatten().any(|rows| rows > 1) {
            return Err(Error::data(
                "a subquery that stands for one value gave several rows; add LIMIT 1, or use an aggregate",
            ));
        }
        Ok(arrays[0].clone())
    };
    Kernel::new("only row", data_type, run).call(vec![value, rows])
}

/// The texts of each list that are not null, with a separator between them.
pub fn joined(lists: Expr, separator: String, is_distinct: bool) -> Expr {
    let name = format!("joined by {separator:?} {is_distinct}");
    let run = move |arrays: &[ArrayRef]| {
        let join = |list: ArrayRef| {
            let texts = list.as_string::<i32>().iter().flatten();
            let texts = if is_distinct { Vec::from_iter(texts.collect::<IndexSet<_>>()) } else { texts.collect() };
            (!texts.is_empty()).then(|| texts.join(&separator))
        };
        shared(StringArray::from_iter(arrays[0].as_list::<i32>().iter().map(|list| list.and_then(join))))
    };
    Kernel::new(name, DataType::Utf8, run).call(vec![lists])
}
