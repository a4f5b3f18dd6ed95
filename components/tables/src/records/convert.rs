use leat_record::flow::{FormatSettings, Formats, writes_records};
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
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let outcome =
            self.formats.write(&self.formats.table(self.formats.writer.needs(), &flowfile, tx), &flowfile, tx);
        let (written, rejects) = match outcome {
            Ok(converted) => converted,
            Err(error) => return fail_with_message(flowfile, error, tx),
        };
        rejects.finish(&mut flowfile, tx)?;
        if written.count == 0 && !self.keeps_empty {
            return tx.drop_flowfile(flowfile, "It has no records.");
        }
        self.formats.watch_columns("success", &written, tx);
        tx.send(written.replace(flowfile), "success")
    }
}
