use leat_sdk::Example;

/// An example that converts records. `reader` and `writer` are the lines of each service's table.
pub fn example(title: &str, reader: &str, writer: &str) -> Example {
    let services = format!("[services.reader]\n{}\n\n[services.writer]\n{}", reader.trim(), writer.trim());
    let processor =
        "type = \"ConvertRecord\"\nproperties.record_reader = \"reader\"\nproperties.record_writer = \"writer\"";
    Example::new(title, &format!("{processor}\n\n{services}"))
}
