use std::io::{Read, Seek};
use std::sync::Arc;

use leat_expr::Attributes;
use leat_record::{Error, Input, InvalidBytes, Position, Record, RecordStream, Result, Schema, Type, Value, excerpt};

use super::layout;
use super::rows::{Dialect, Row};
use super::settings::VaryingDialect;
use crate::service::Decoder;
use crate::table::Header;
use crate::text::TextInput;
use crate::typing::{Column, Spelling};

/// How rows become records.
#[derive(Default)]
pub struct Rules {
    pub has_header: bool,
    pub names_from_schema: bool,
    pub refuse_duplicate_names: bool,
    pub skip_lines: u32,
    pub allow_short_rows: bool,
    pub trim: bool,
    pub null: String,
    pub infer_types: bool,
    pub spelling: Spelling,
}

pub struct CsvDecoder {
    pub dialect: VaryingDialect,
    pub invalid_bytes: InvalidBytes,
    pub rules: Arc<Rules>,
}

impl Decoder for CsvDecoder {
    fn decode(
        &self,
        mut input: Box<dyn Input>,
        given: Option<&Schema>,
        attributes: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>> {
        let dialect = self.dialect.resolve(attributes)?;
        let mut columns = Vec::new();
        if self.rules.infer_types {
            columns = self.rows(&mut input, dialect.clone(), None)?.column_types()?;
            input.rewind()?;
        }
        let rows = self.rows(input, dialect, given)?;
        let names = &rows.header.names;
        columns.resize(names.len(), Column::TEXT);
        if let Some(schema) = given.filter(|_| self.rules.spelling.decimal_comma) {
            for (column, name) in columns.iter_mut().zip(names.iter()) {
                let kind = schema.field(name).and_then(|field| field.kind.single());
                if matches!(kind, Some(Type::Float | Type::Double | Type::Decimal { .. })) {
                    *column = Column::Numbers(Default::default());
                }
            }
        }
        let schema = Arc::new(Schema::optional(names, |at| columns[at].kind()));
        Ok(Box::new(CsvStream { rows, columns, schema }))
    }
}

impl CsvDecoder {
    fn rows<R: Read>(&self, input: R, dialect: Dialect, given: Option<&Schema>) -> Result<Rows<R>> {
        let mut text =
            TextInput::new(input, self.dialect.encoding, self.invalid_bytes, "look for a quote that is never closed");
        let (dialect, header) = layout::read(&mut text, &self.rules, dialect, given)?;
        Ok(Rows { text, dialect, width: header.width(), header, rules: self.rules.clone(), row: Row::default() })
    }
}

/// The rows under the header.
struct Rows<R> {
    text: TextInput<R>,
    dialect: Dialect,
    header: Header,
    width: usize,
    rules: Arc<Rules>,
    row: Row,
}

impl<R: Read> Rows<R> {
    /// Moves to the next row that is not blank. False at the end.
    fn advance(&mut self) -> Result<bool> {
        while self.dialect.next_row(&mut self.text, &mut self.row)? {
            if self.row.is_blank() {
                continue;
            }
            if self.row.width() < self.width && !self.rules.allow_short_rows {
                let found = self.row.width();
                let wanted = self.width;
                return Err(self.fault(format!(
                    "the row has {found} of {wanted} fields; if the missing ones are meant to be empty, set `allow_short_rows`"
                )));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Gives each field of the row its text, or `None` for null.
    #[inline]
    fn visit(&self, mut visit: impl FnMut(usize, Option<&str>)) -> Result<()> {
        for (column, cell) in self.row.cells().enumerate() {
            let cell = if self.rules.trim { cell.trim() } else { cell };
            match self.header.field(column) {
                Some(field) => visit(field, Some(cell).filter(|cell| !cell.is_empty() && *cell != self.rules.null)),
                None if cell.trim().is_empty() => {}
                None => {
                    return Err(self.fault(format!(
                        "field {}, {}, has no column in the header; put a value that holds {:?} in quotes, \
                         or set `value_separator`, or `skip_lines` if the file starts with a title",
                        column + 1,
                        excerpt(cell),
                        self.dialect.separator
                    )));
                }
            }
        }
        for field in (self.row.width()..self.width).filter_map(|column| self.header.field(column)) {
            visit(field, None);
        }
        Ok(())
    }

    /// Reads on for as long as some column may be other than text.
    fn column_types(mut self) -> Result<Vec<Column>> {
        let mut columns = vec![Column::Empty; self.header.names.len()];
        while !columns.iter().all(Column::is_text) && self.advance()? {
            self.visit(|field, text| {
                if let Some(text) = text {
                    columns[field].observe(text, &self.rules.spelling);
                }
            })?;
        }
        Ok(columns)
    }

    fn fault(&self, message: String) -> Error {
        Error::data(message).at(self.text.position())
    }
}

struct CsvStream {
    rows: Rows<Box<dyn Input>>,
    columns: Vec<Column>,
    schema: Arc<Schema>,
}

impl RecordStream for CsvStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if !self.rows.advance()? {
            return Ok(false);
        }
        let values = record.reshape(&self.rows.header.names);
        self.rows.visit(|field, text| match text {
            Some(text) => self.columns[field].read(text, &self.rows.rules.spelling, &mut values[field]),
            None => values[field] = Value::Null,
        })?;
        Ok(true)
    }

    fn position(&self) -> Position {
        self.rows.text.position()
    }

    fn schema(&self) -> Option<Arc<Schema>> {
        Some(self.schema.clone())
    }

    fn is_untyped(&self) -> bool {
        true
    }
}
