//! The processors that run a statement of the user's.

use std::sync::Arc;

use leat_expr::Expression;
use leat_record::RecordWriter;
use leat_sdk::{
    BatchProcessor, Category, Component, ConfigError, DataSize, Error, EventProcessor, Example, Expr, FlowFile, Next,
    Processor, Result, ServiceRef, Setup, Shape, Spec, TimeSpan, Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::output::Pieces;
use crate::pool::{EXAMPLE, Pool};
use crate::statement::Statement;

const MAX_STATEMENT: DataSize = DataSize(16 << 20);

/// Runs a query for each FlowFile, or on a schedule if nothing is connected to it, and writes the rows as Avro.
///
/// An expression in the query is bound as a value. In double quotes, as part of a name, or after FROM, JOIN,
/// INTO, UPDATE, TABLE or BY, it is quoted as a name. Each `?` takes the attribute `sql.args.N.value`.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteSql {
    /// The database.
    database_connection_pooling_service: ServiceRef<Pool>,
    /// If unset, the FlowFile's content.
    #[schemars(title = "SQL query", extend("format" = "sql"))]
    sql_query: Option<Expr>,
    /// 0 puts all rows in one.
    #[schemars(title = "Max rows per FlowFile", extend("default" = 0, "advanced" = true))]
    max_rows_per_flow_file: u64,
    /// Whether all but letters and digits in a column's name becomes `_`.
    #[schemars(extend("default" = false, "advanced" = true))]
    normalize_table_and_column_names: bool,
}

/// Runs a query as ExecuteSQL does, and writes the rows in any record format.
#[derive(Deserialize, JsonSchema)]
pub struct ExecuteSqlRecord {
    #[serde(flatten)]
    query: ExecuteSql,
    /// The service that writes the rows.
    record_writer: ServiceRef<dyn RecordWriter>,
}

/// Runs a statement for each FlowFile, in a transaction of its own.
///
/// Expressions and `?` are bound as in ExecuteSQL. After a crash, a statement can run a second time.
#[derive(Deserialize, JsonSchema)]
pub struct PutSql {
    /// The database.
    database_connection_pooling_service: ServiceRef<Pool>,
    /// If unset, the FlowFile's content.
    #[schemars(title = "SQL statement", extend("format" = "sql"))]
    sql_statement: Option<Expr>,
}

struct Sql {
    pool: Arc<Pool>,
    text: Option<Expr>,
}

struct Query {
    sql: Sql,
    writer: Arc<dyn RecordWriter>,
    rows_each: u64,
    normalizes: bool,
    has_input: bool,
}

fn query_spec(name: &str, settings: &str) -> Spec {
    let settings =
        format!("properties.sql_query = \"SELECT * FROM orders WHERE customer = ${{customer}}\"\n{settings}");
    Spec::new(name, Category::Transform, Shape::Batch)
        .verifiable()
        .brings_in_data()
        .relationship("success", "The rows.")
        .parks("failure", "FlowFiles whose query the database refused.")
        .writes("executesql.row.count", "How many rows it holds.")
        .writes("mime.type", "The media type of the format.")
        .example(Example::new("A customer's orders", &settings).needs_server())
}

/// The end of an example that writes JSON.
pub fn with_json_writer() -> String {
    format!("properties.record_writer = \"json\"\n{EXAMPLE}\n[services.json]\ntype = \"JsonRecordSetWriter\"")
}

impl Component for ExecuteSql {
    fn spec() -> Spec {
        query_spec("ExecuteSQL", EXAMPLE)
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        self.writing_with(leat_formats::avro_writer(), setup)
    }
}

impl Component for ExecuteSqlRecord {
    fn spec() -> Spec {
        query_spec("ExecuteSQLRecord", &with_json_writer())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        self.query.writing_with(setup.service(&self.record_writer)?, setup)
    }
}

impl ExecuteSql {
    fn writing_with(self, writer: Arc<dyn RecordWriter>, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let has_input = setup.has_input(TimeSpan::from_secs(60));
        if !has_input && self.sql_query.is_none() {
            return Err(ConfigError::property("sql_query", "Give a query, or connect FlowFiles that hold one."));
        }
        let sql = Sql::new(&self.database_connection_pooling_service, self.sql_query, setup)?;
        Ok(Processor::batch(Query {
            sql,
            writer,
            rows_each: self.max_rows_per_flow_file,
            normalizes: self.normalize_table_and_column_names,
            has_input,
        }))
    }
}

impl Component for PutSql {
    fn spec() -> Spec {
        let settings = format!("properties.sql_statement = \"INSERT INTO seen VALUES (${{filename}})\"\n{EXAMPLE}");
        Spec::new("PutSQL", Category::Sink, Shape::Event)
            .verifiable()
            .dormant("retry")
            .ends("success", "FlowFiles whose statement is committed.")
            .parks("failure", "FlowFiles whose statement the database refused.")
            .example(Example::new("Note each name", &settings).needs_server())
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        Sql::new(&self.database_connection_pooling_service, self.sql_statement, setup).map(Processor::event)
    }
}

impl Sql {
    fn new(service: &ServiceRef<Pool>, text: Option<Expr>, setup: &mut Setup) -> Result<Self, ConfigError> {
        let pool = setup.service(service)?;
        setup.verify_with(pool.clone());
        Ok(Self { pool, text })
    }

    fn statement(&self, flowfile: &FlowFile, tx: &Transaction) -> Result<Statement> {
        if let Some(template) = &self.text {
            return Statement::of(template, flowfile, self.pool.dialect);
        }
        let text = String::from_utf8(tx.read_all(flowfile, MAX_STATEMENT)?);
        let text = text.map_err(|_| Error::data("The content is not SQL in UTF-8."))?;
        Statement::of(&Expression::literal(text.trim_start_matches('\u{feff}')), flowfile, self.pool.dialect)
    }
}

impl EventProcessor for Sql {
    fn process(&self, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let Statement { sql, values } = self.statement(&flowfile, tx)?;
        self.pool.transaction(|connection| connection.execute(&sql, &values))?;
        flowfile.sent_to(&self.pool.uri);
        tx.send(flowfile, "success")
    }
}

#[async_trait]
impl BatchProcessor for Query {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        if batch.is_empty() && !self.has_input {
            self.run(tx.receive(&self.sql.pool.uri), tx).map_err(Error::fault)?;
        }
        batch.into_iter().try_for_each(|flowfile| self.run(flowfile, tx))?;
        Ok(Next::Idle)
    }

    fn batch_size(&self) -> u64 {
        1
    }
}

impl Query {
    fn run(&self, flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
        let Statement { sql, values } = self.sql.statement(&flowfile, tx)?;
        let pieces = self.sql.pool.transaction(|connection| {
            let mut pieces = Pieces::new(&*self.writer, Some(&flowfile), self.rows_each, self.normalizes);
            let schema = connection.query(&sql, &values, &mut |schema, row| pieces.write(schema, row, tx))?;
            pieces.finish(Some(&schema), tx)
        })?;
        let mut whole = flowfile;
        whole.begin_fragments(pieces.len() as u64);
        for (index, piece) in (1..).zip(pieces) {
            let mut part = tx.fragment(&whole, index, leat_sdk::Content::Empty);
            part.set("executesql.row.count", piece.count.to_string());
            part = piece.replace(part);
            part.fetched_from(&self.sql.pool.uri);
            tx.send(part, "success")?;
        }
        tx.drop_flowfile(whole, "Replaced by its rows")
    }
}
