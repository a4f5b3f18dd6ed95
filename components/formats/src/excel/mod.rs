mod sheets;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use leat_codec::binary::guarded;
use leat_codec::service::{DateSettings, Decoder, SchemaSettings, reader};
use leat_codec::strategies;
use leat_codec::table::Header;
use leat_expr::Attributes;
use leat_record::{Error, Input, Position, Record, RecordReader, RecordStream, Result, Schema};
use leat_sdk::{ConfigError, Expr, Registry, Service, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::example::example;
use sheets::Selection;

const ROWS_AHEAD: usize = 64;

pub fn register(registry: &mut Registry) {
    registry.service::<ExcelReader>();
}

strategies!(Strategy {
    /// Names from each sheet's header, and the type that each cell has.
    UseStartingRow,
    /// There is no header: the fields are `column_1`, `column_2` and so on.
    InferSchema,
});

/// Reads the sheets of an xlsx workbook, one record a row.
///
/// Empty rows and a title above the header need no setting. A formula gives the value that was
/// saved with it, and a cell that is formatted as a date gives a date.
#[derive(Deserialize, JsonSchema)]
struct ExcelReader {
    /// The names of the sheets to read, with commas between them. If not set, all are read.
    required_sheets: Option<Expr>,
    /// The first row to read, counted from 1: the header, if there is one. If not set, it is looked for.
    starting_row: Option<u32>,
    /// Where the names and types of the fields come from.
    #[schemars(extend("default" = "use-starting-row"))]
    schema_access_strategy: Strategy,
    #[serde(flatten)]
    schema: SchemaSettings,
    /// With a given schema: whether to match its fields to a header, rather than to the columns in order.
    #[schemars(extend("default" = true, "advanced" = true))]
    treat_first_line_as_header: bool,
    #[serde(flatten)]
    dates: DateSettings,
}

impl Service for ExcelReader {
    type Provides = dyn RecordReader;

    fn spec() -> Spec {
        Spec::service("ExcelReader").example(
            example("Read a sheet of two rows", r#"type = "ExcelReader""#, crate::csv::WRITER)
                .input(&[], include_bytes!("example.xlsx"))
                .output("success", &[], "id,item\n1,tea\n2,rice\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Arc<dyn RecordReader>, ConfigError> {
        let decoder = ExcelDecoder {
            sheets: self.required_sheets,
            starting_row: self.starting_row,
            has_header: self.treat_first_line_as_header && self.schema_access_strategy != Strategy::InferSchema,
        };
        Ok(reader(decoder, self.schema.build(self.schema_access_strategy, self.dates.build()?, setup)?))
    }
}

struct ExcelDecoder {
    sheets: Option<Expr>,
    starting_row: Option<u32>,
    has_header: bool,
}

impl Decoder for ExcelDecoder {
    fn decode(
        &self,
        input: Box<dyn Input>,
        given: Option<&Schema>,
        attributes: &dyn Attributes,
    ) -> Result<Box<dyn RecordStream>> {
        let sheets = self.sheets.as_ref().map(|names| names.evaluate(attributes)).transpose().map_err(Error::data)?;
        let sheets = sheets.iter().flat_map(|names| names.split(',')).map(str::trim).filter(|name| !name.is_empty());
        let selection = Selection {
            sheets: sheets.map(String::from).collect(),
            starting_row: self.starting_row,
            has_header: self.has_header,
            positional: given.map(|schema| Header::positional(schema.names().clone())),
        };
        // The library's cell reader borrows its workbook, so both live on a thread's stack. The
        // thread ends when the stream is dropped.
        let (sender, rows) = sync_channel(ROWS_AHEAD);
        std::thread::Builder::new().name("xlsx".into()).spawn(move || {
            let emit = &mut |record, position| sender.send(Ok((record, position))).is_ok();
            if let Err(error) = guarded("xlsx", || sheets::read(input, &selection, emit)) {
                sender.send(Err(error)).ok();
            }
        })?;
        Ok(Box::new(ExcelStream { rows, position: Position::Record(1) }))
    }
}

struct ExcelStream {
    rows: Receiver<Result<(Record, Position)>>,
    position: Position,
}

impl RecordStream for ExcelStream {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Ok(row) = self.rows.recv() else {
            return Ok(false);
        };
        (*record, self.position) = row?;
        Ok(true)
    }

    fn position(&self) -> Position {
        self.position.clone()
    }
}
