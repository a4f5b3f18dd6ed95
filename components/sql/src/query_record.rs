use leat_record::flow::{FormatSettings, Formats, Written, writes_records};
use leat_sdk::{
    Category, Component, ConfigError, Error, EventProcessor, Example, Expr, FlowFile, Processor, PropertyKind, Result,
    Setup, Shape, Spec, Transaction,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::limit::TimeLimit;
use crate::sql::{self, Query, Source};

const TABLE: &str = "FLOWFILE";
const ROUTE: &str = "QueryRecord.Route";

/// Runs SQL over the records of a FlowFile.
///
/// Each dynamic property is a query of the table `FLOWFILE`, in SQLite's dialect, and a relationship
/// for its result. A nested field is `address.city`, or `RPATH(address, '/city')`. The result of an
/// expression is always one value, as in `WHERE region = '${region}'`, and never a part of the SQL.
///
/// A column that is mostly numbers sorts by value, also where they are text such as `007`. Text that
/// is no number, such as `n/a` or `1,5`, fails a calculation, a CAST to a number, and the MIN or MAX
/// of such a column. Write `CAST(x AS TEXT)` where it is meant as text.
///
/// Dates such as `31.01.2026`, `1/31/2026` and `31 Jan 2026` keep their spelling, and compare as dates.
/// If no value shows whether the day or the month is first, or the year has two digits, such a query
/// fails: set the reader's `date_format`.
#[derive(Deserialize, JsonSchema)]
pub struct QueryRecord {
    #[serde(flatten)]
    formats: FormatSettings,
    /// If off, a query that selects no records sends nothing.
    #[schemars(extend("default" = true))]
    include_zero_record_flowfiles: bool,
    time_limit: TimeLimit,
}

impl Component for QueryRecord {
    fn spec() -> Spec {
        let settings = r#"
            properties.record_reader = "reader"
            properties.record_writer = "writer"
            dynamic.dear = "SELECT * FROM FLOWFILE WHERE price > ${limit} ORDER BY price DESC"
            dynamic.totals = "SELECT shop, COUNT(*) AS items FROM FLOWFILE GROUP BY shop"

            [services.reader]
            type = "CSVReader"

            [services.writer]
            type = "CSVRecordSetWriter""#;
        let spec = Spec::new("QueryRecord", Category::Transform, Shape::Event)
            .dynamic(
                "Relationship",
                "A query, such as SELECT * FROM FLOWFILE.",
                PropertyKind::Code { language: "sql".into() },
                true,
            )
            .route_per_dynamic()
            .ends("original", "The FlowFile that was queried.")
            .writes(ROUTE, "The relationship that the FlowFile went to.");
        writes_records(spec).example(
            Example::new("Filter and count", settings)
                .input(&[("limit", "5")], "shop,price\nA,9.50\nB,100.00\nA,2.00\n")
                .output("dear", &[("record.count", "2")], "shop,price\nB,100.00\nA,9.50\n")
                .output("totals", &[], "shop,items\nA,2\nB,1\n")
                .output_attributes("original", &[]),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let queries: Vec<(String, Expr)> = setup.dynamic()?;
        if queries.is_empty() {
            return Err(ConfigError::general("Add a dynamic property with a query, such as SELECT * FROM FLOWFILE."));
        }
        for (name, query) in &queries {
            setup.add_relationship(name, "The result of the query of this name.")?;
            sql::check(query, &[TABLE]).map_err(|error| ConfigError::dynamic(name, format!("{name}: {error}")))?;
        }
        Ok(Processor::event(Queries {
            formats: self.formats.build(setup)?,
            queries,
            time_limit: self.time_limit,
            keeps_empty: self.include_zero_record_flowfiles,
        }))
    }
}

struct Queries {
    formats: Formats,
    queries: Vec<(String, Expr)>,
    keeps_empty: bool,
    time_limit: TimeLimit,
}

impl EventProcessor for Queries {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let mut results = Vec::new();
        for (name, text) in &self.queries {
            match self.run(text, &flowfile, tx).map_err(Error::from) {
                Ok(written) => results.push((name, written)),
                Err(Error::Data(reason)) => {
                    flowfile.set(ROUTE, "failure");
                    return tx.fail(flowfile, format!("{name}: {reason}"));
                }
                Err(fault) => return Err(fault),
            }
        }
        for (name, written) in results {
            if written.count > 0 || self.keeps_empty {
                let mut result = written.fork(&flowfile, tx);
                result.set(ROUTE, name);
                tx.send(result, name)?;
            }
        }
        flowfile.set(ROUTE, "original");
        tx.send(flowfile, "original")
    }
}

impl Queries {
    fn run(&self, text: &Expr, flowfile: &FlowFile, tx: &Transaction) -> leat_record::Result<Written> {
        let sources = [Source { name: TABLE, open: &|| self.formats.read(flowfile, tx) }];
        let mut query = Query::prepare(text, flowfile, &sources, &self.time_limit.start(flowfile.size(), tx))?;
        crate::write_all(&*self.formats.writer, query.schema(), flowfile, tx, |emit| query.run(emit))
    }
}
