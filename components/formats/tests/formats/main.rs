mod avro;
mod charsets;
mod csv_reading;
mod csv_writing;
mod defaults;
mod excel;
mod fuzz;
mod grok;
mod json;
mod pairs;
mod parquet;
mod pieces;
mod put_file;
mod round_trips;
mod set_aside;
mod spellings;
mod strays;
#[allow(dead_code, reason = "the tests of leat-tables use the rest")]
mod support;
mod table_bounds;
mod xlsx_writing;
mod xml;

#[test]
fn every_example_does_what_it_shows() {
    let registry = support::registry();
    for name in registry.catalog().types.keys() {
        leat_sdk::testing::run_example(registry, name, tempfile::tempdir().unwrap().path());
    }
}
