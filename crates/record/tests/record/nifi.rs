use std::path::Path;

use leat_record::{Record, RecordPath, Value};

/// Compares numbers by value and records without regard to order, as the cases ask.
fn same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Bytes(_), Value::Record(wrapper)) => wrapper.get("$bytes") == Some(&Value::text(ours.to_text())),
        (Value::Float(float), Value::Text(text)) => !float.is_finite() && *text == ours.to_text(),
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same(a, b))
        }
        (Value::Record(ours), Value::Record(theirs)) => {
            ours.values().len() == theirs.values().len()
                && ours.iter().all(|(name, a)| theirs.get(name).is_some_and(|b| same(a, b)))
        }
        _ => ours.compare_numbers(theirs).map_or(ours == theirs, |order| order.is_eq()),
    }
}

fn evaluate(path: &str, record: &Record) -> leat_record::Result<Value> {
    let selected = RecordPath::parse(path)?.select(record)?;
    Ok(Value::Array(selected.into_iter().map(|one| one.into_value()).collect()))
}

#[test]
#[ignore = "needs NiFi's results in the folder LEAT_NIFI_DIR"]
fn agrees_with_nifi_on_record_paths() {
    let folder = std::env::var("LEAT_NIFI_DIR").expect("LEAT_NIFI_DIR");
    let cases = std::fs::read_to_string(Path::new(&folder).join("record-path-cases.jsonl")).unwrap();
    let mut agreed = 0;
    let total = cases.lines().count();
    for case in cases.lines().map(crate::record) {
        let path = case.get("path").unwrap().to_text();
        let result = evaluate(&path, case.get("record").unwrap().as_record().unwrap());
        match (result, case.get("expected")) {
            (Err(_), None) => agreed += 1,
            (Ok(ours), Some(theirs)) if same(&ours, theirs) => agreed += 1,
            (ours, theirs) => println!(
                "{path:.80}: {:.80}, but NiFi gives {:.80}",
                ours.map_or_else(|error| error.to_string(), |value| value.to_text().into()),
                theirs.map_or("an error".into(), Value::to_text),
            ),
        }
    }
    println!("{agreed} of {total} agree");
    assert!(total > 0 && agreed * 100 >= total * 97);
}
