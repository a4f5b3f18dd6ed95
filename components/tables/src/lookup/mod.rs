//! The services in which LookupRecord looks up values.

mod csv_file;
mod key_value;

use leat_sdk::{Example, Registry};

pub fn register(registry: &mut Registry) {
    registry
        .service::<csv_file::CsvRecordLookupService>()
        .service::<csv_file::SimpleCsvFileLookupService>()
        .service::<key_value::SimpleKeyValueLookupService>();
}

/// An example that looks up `/code` in the service whose table has these lines.
fn example(title: &str, result: &str, service: &str) -> Example {
    let settings = format!(
        "type = \"LookupRecord\"\nproperties.lookup_service = \"lookup\"\nproperties.result_recordpath = \"{result}\"\n\
         dynamic.key = \"/code\"\n[services.lookup]\n{}",
        service.trim()
    );
    Example::new(title, &settings).input(&[], "id,code\n1,NO\n")
}

fn key_of(coordinates: &leat_record::Record) -> std::borrow::Cow<'_, str> {
    coordinates.get("key").map(leat_record::Value::to_text).unwrap_or_default()
}
