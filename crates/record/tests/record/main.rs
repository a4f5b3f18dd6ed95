mod fuzz;
mod json;
mod nifi;
mod numbers;
mod paths;
mod schemas;

use leat_record::{Record, Value};

fn value(json: &str) -> Value {
    leat_record::json::parse(json).unwrap()
}

fn record(json: &str) -> Record {
    value(json).as_record().unwrap().clone()
}

fn text_of(record: &Record) -> String {
    leat_record::json::to_string(&Value::Record(record.clone()))
}
