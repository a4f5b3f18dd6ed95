mod csv_file;
mod key_value;

pub use csv_file::{CsvRecordLookupService, SimpleCsvFileLookupService};
pub use key_value::SimpleKeyValueLookupService;

/// An example that looks up `/code` in the service whose table has these lines.
fn example(title: &str, result: &str, service: &str) -> leat_sdk::Example {
    let settings = format!(
        "type = \"LookupRecord\"\nproperties.lookup_service = \"lookup\"\nproperties.result_recordpath = \"{result}\"\n\
         dynamic.key = \"/code\"\n[services.lookup]\n{}",
        service.trim()
    );
    crate::processors::csv_example(title, &settings).input(&[], "id,code\n1,NO\n")
}

fn key_of(coordinates: &leat_record::Record) -> std::borrow::Cow<'_, str> {
    coordinates.get("key").map(leat_record::Value::to_text).unwrap_or_default()
}
