use std::sync::Arc;

use indexmap::IndexMap;
use leat_codec::service::{GivenSchema, SchemaSource};
use leat_codec::strategies;
use leat_record::flow::{FormatSettings, Formats, Writing, schema_for, writes_records};
use leat_record::{Error, Position, Record, RecordStream, RecordWriter, Result, Schema, Validator};
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, Expr, FAILURE_REASON, FlowFile, Processor, ServiceRef, Setup,
    Shape, Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::csv_example;

const MAX_FAULTS_LISTED: usize = 50;

strategies!(Strategy {
    /// The schema that the reader is given, or that the content holds.
    ReaderSchema,
});

/// Separates the records that fit a schema from those that do not.
///
/// No record is changed, unless its types are forced. A FlowFile with no records is valid.
#[derive(Deserialize, JsonSchema)]
pub struct ValidateRecord {
    #[serde(flatten)]
    formats: FormatSettings,
    /// Where the schema comes from.
    #[schemars(extend("default" = "reader-schema"))]
    schema_access_strategy: Strategy,
    #[serde(flatten)]
    schema: SchemaSource,
    /// If off, a field that the schema does not list makes its record invalid.
    #[schemars(extend("default" = true))]
    allow_extra_fields: bool,
    /// If off, a value is valid if it can be converted, as "5" to an int. Values from CSV, XML and
    /// log lines have no types of their own, and are always checked so.
    #[schemars(extend("default" = true))]
    strict_type_checking: bool,
    /// Converts the values of valid records to the schema's types.
    #[schemars(extend("default" = false, "advanced" = true))]
    force_types_from_reader_schema: bool,
    /// Needed if the other writer has a given schema, which invalid records would not fit.
    #[schemars(extend("advanced" = true))]
    record_writer_for_invalid_records: Option<ServiceRef<dyn RecordWriter>>,
    /// An attribute that gets the faults, as `failure.reason` does.
    #[schemars(extend("advanced" = true))]
    validation_details_attribute_name: Option<Expr>,
    /// How many characters the list of faults may have.
    #[schemars(extend("default" = 1024, "advanced" = true))]
    maximum_validation_details_length: usize,
}

impl Component for ValidateRecord {
    fn spec() -> Spec {
        let settings = r#"
            properties.schema_access_strategy = "schema-text-property"
            properties.schema_text = '{"type":"record","name":"Stock","fields":[{"name":"count","type":"int"}]}'"#;
        let reason = r#"line 3: /count is "many", which does not fit the type int"#;
        let spec = Spec::new("ValidateRecord", Category::Route, Shape::Event)
            .relationship("valid", "The records that fit the schema.")
            .parks("invalid", "The other records, with their faults in `failure.reason`.");
        writes_records(spec).example(
            csv_example("Set aside a count that is no number", settings)
                .input(&[], "count\n3\nmany\n")
                .output("valid", &[], "count\n3\n")
                .output("invalid", &[(FAILURE_REASON, reason)], "count\nmany\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let formats = self.formats.build(setup)?;
        let invalid_writer = self.record_writer_for_invalid_records.as_ref().map(|id| setup.service(id)).transpose()?;
        Ok(Processor::event(Validate {
            writers: [formats.writer.clone(), invalid_writer.unwrap_or_else(|| formats.writer.clone())],
            formats,
            schema: self.schema.build(self.schema_access_strategy, setup)?,
            allow_extra_fields: self.allow_extra_fields,
            strict_types: self.strict_type_checking,
            force_types: self.force_types_from_reader_schema,
            details_attribute: self.validation_details_attribute_name,
            details_length: self.maximum_validation_details_length,
        }))
    }
}

const VALID: usize = 0;
const INVALID: usize = 1;

struct Validate {
    formats: Formats,
    /// For [`VALID`] and [`INVALID`].
    writers: [Arc<dyn RecordWriter>; 2],
    schema: GivenSchema,
    allow_extra_fields: bool,
    strict_types: bool,
    force_types: bool,
    details_attribute: Option<Expr>,
    details_length: usize,
}

/// One pass over the records of a FlowFile.
struct Check {
    records: Box<dyn RecordStream>,
    schema: Arc<Schema>,
    validator: Validator,
    force_types: bool,
}

impl Check {
    /// Hands each record to `visit` with [`VALID`] or [`INVALID`], and gives the first place of each fault.
    fn run(mut self, mut visit: impl FnMut(usize, &Record) -> Result<()>) -> Result<IndexMap<String, Position>> {
        let mut record = Record::default();
        let mut found = IndexMap::new();
        while self.records.read(&mut record)? {
            let faults = self.validator.faults(&record, &self.schema);
            let verdict = if faults.is_empty() { VALID } else { INVALID };
            for fault in faults.into_iter().take(MAX_FAULTS_LISTED - found.len()) {
                found.entry(fault).or_insert_with(|| self.records.position());
            }
            for field in self.schema.fields().iter().filter(|_| verdict == VALID && self.force_types) {
                if let Some(at) = record.names().position(&field.name) {
                    self.validator.conformer.convert(&mut record.values_mut()[at], &field.kind);
                }
            }
            visit(verdict, &record).map_err(|error| error.at(self.records.position()))?;
        }
        Ok(found)
    }
}

impl Validate {
    fn check(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Check> {
        let records = self.formats.reader.open_unchecked(Box::new(tx.read(flowfile)), flowfile)?;
        let schema = self.schema.resolve(flowfile)?.or_else(|| records.schema()).ok_or_else(|| {
            Error::data(
                "there is no schema to check against; give one to the reader, or set `schema_access_strategy` here",
            )
        })?;
        let is_untyped = records.is_untyped();
        let validator = Validator {
            allow_extra_fields: self.allow_extra_fields,
            strict_types: self.strict_types && !self.force_types && !is_untyped,
            conformer: records.conformer(),
        };
        // A reader that is given a schema leaves such values as text, for that schema to convert.
        let force_types = self.force_types || (is_untyped && !self.schema.is_set());
        Ok(Check { records, schema, validator, force_types })
    }

    fn start(&self, verdict: usize, flowfile: &FlowFile, tx: &Transaction, declared: &Arc<Schema>) -> Result<Writing> {
        let schema = schema_for(&*self.writers[verdict], Some(declared.clone()), |emit| {
            self.check(flowfile, tx)?
                .run(|found, record| if found == verdict { emit(record) } else { Ok(()) })
                .map(drop)
        })?;
        Writing::start(&*self.writers[verdict], schema, flowfile, tx)
    }
}

impl EventProcessor for Validate {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> leat_sdk::Result<()> {
        let check = self.check(&flowfile, tx)?;
        let schema = check.schema.clone();
        let mut outputs = [None, None];
        let faults = check.run(|verdict, record| match &mut outputs[verdict] {
            Some(writing) => Writing::write(writing, record),
            unopened => unopened.insert(self.start(verdict, &flowfile, tx, &schema)?).write(record),
        })?;
        let [valid, invalid] = outputs;
        let Some(invalid) = invalid else {
            let valid = valid.map_or_else(|| self.start(VALID, &flowfile, tx, &schema), Ok)?;
            return tx.send(valid.finish()?.replace(flowfile), "valid");
        };
        if let Some(valid) = valid {
            let valid = valid.finish()?.fork(&flowfile, tx);
            tx.send(valid, "valid")?;
        }
        let details: Vec<_> = faults.iter().map(|(fault, position)| format!("{position}: {fault}")).collect();
        let details: String = details.join("; ").chars().take(self.details_length).collect();
        let mut invalid = invalid.finish()?.replace(flowfile);
        if let Some(name) = &self.details_attribute {
            invalid.set(&name.evaluate(&invalid)?, &details);
        }
        invalid.set(FAILURE_REASON, details);
        tx.send(invalid, "invalid")
    }
}
