use leat_record::flow::{FormatSettings, Formats, Writing, Written, for_each, writes_records};
use leat_sdk::{
    Category, Component, ConfigError, EventProcessor, Example, FlowFile, Processor, Result, Setup, Shape, Spec,
    Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{fail_with_message, writes_error_message};

/// Converts records from one format to another.
#[derive(Deserialize, JsonSchema)]
pub struct ConvertRecord {
    #[serde(flatten)]
    formats: FormatSettings,
    /// If off, a FlowFile that has no records ends here.
    #[schemars(extend("default" = true, "advanced" = true))]
    include_zero_record_flowfiles: bool,
}

impl Component for ConvertRecord {
    fn spec() -> Spec {
        let settings = r#"
            properties.record_reader = "csv"
            properties.record_writer = "json"

            [services.csv]
            type = "CSVReader"

            [services.json]
            type = "JsonRecordSetWriter""#;
        let spec = Spec::new("ConvertRecord", Category::Transform, Shape::Event)
            .relationship("success", "The converted FlowFiles.");
        writes_error_message(writes_records(spec)).example(
            Example::new("Convert CSV to JSON", settings).input(&[], "code,count\n01,7\n").output(
                "success",
                &[("record.count", "1")],
                r#"[{"code":"01","count":7}]"#,
            ),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        Ok(Processor::event(Convert {
            formats: self.formats.build(setup)?,
            keeps_empty: self.include_zero_record_flowfiles,
        }))
    }
}

struct Convert {
    formats: Formats,
    keeps_empty: bool,
}

impl EventProcessor for Convert {
    fn process(&self, flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        match self.convert(&flowfile, tx) {
            Ok(Some(written)) => tx.send(written.replace(flowfile), "success"),
            Ok(None) => tx.drop_flowfile(flowfile, "It has no records."),
            Err(error) => fail_with_message(flowfile, error, tx),
        }
    }
}

impl Convert {
    fn convert(&self, flowfile: &FlowFile, tx: &Transaction) -> leat_record::Result<Option<Written>> {
        let (mut records, schema) = self.formats.read_to_copy(flowfile, tx)?;
        let mut writing = Writing::start(&*self.formats.writer, schema, flowfile, tx)?;
        for_each(&mut *records, |record| writing.write(record))?;
        if writing.count() == 0 && !self.keeps_empty {
            return Ok(None);
        }
        writing.finish().map(Some)
    }
}
