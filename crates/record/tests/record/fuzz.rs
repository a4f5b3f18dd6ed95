use fastrand::Rng;
use leat_record::json::{self, Parser, Stop};
use leat_record::{Conformer, Inference, Record, RecordPath, Schema};

/// Joins pieces at random. `pieces` are separated by `¦`.
fn jumble(rng: &mut Rng, pieces: &str) -> String {
    let pieces: Vec<_> = pieces.split('¦').collect();
    (0..rng.usize(1..10)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn any_json(rng: &mut Rng, depth: usize) -> String {
    let scalars =
        ["null", "true", "0", "-7", "1.50", "2e-3", "98765432109876543210", r#""é\\\n""#, r#""0123456789ab\"""#];
    match rng.usize(..if depth < 3 { 4 } else { 1 }) {
        2 => format!("[{}]", (0..rng.usize(..3)).map(|_| any_json(rng, depth + 1)).collect::<Vec<_>>().join(",")),
        3 => any_object(rng, depth + 1),
        _ => scalars[rng.usize(..scalars.len())].into(),
    }
}

fn any_object(rng: &mut Rng, depth: usize) -> String {
    let mut names = ["a", "b", "c d"];
    rng.shuffle(&mut names);
    let fields: Vec<_> =
        names[..rng.usize(..=3)].iter().map(|name| format!("{name:?}:{}", any_json(rng, depth))).collect();
    format!("{{{}}}", fields.join(","))
}

#[test]
fn the_json_parser_accepts_what_serde_accepts() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..30_000 {
        let text =
            jumble(&mut rng, "{¦}¦[¦]¦,¦\"k\":¦\"¦\\¦\\u00e9¦\\ud83d¦\\ude00¦é¦0¦12¦-¦.¦e¦true¦nul¦null¦ ¦\n¦abcdefgh");
        match (json::parse(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => {
                assert_eq!(serde_json::from_str::<serde_json::Value>(&json::to_string(&ours)).unwrap(), theirs);
            }
            (Err(_), Err(_)) => {}
            // Half of a surrogate pair stays as its escape.
            (Ok(ours), Err(_)) if json::to_string(&ours).contains("\\\\ud") => {}
            (Err(error), Ok(_)) if error.to_string().contains("twice") => {}
            (ours, theirs) => panic!("{text:?}: {ours:?} against {theirs:?}"),
        }
    }
}

#[test]
fn json_that_is_cut_anywhere_asks_for_more_and_then_parses() {
    let mut rng = Rng::with_seed(2);
    let mut record = Record::default();
    for _ in 0..500 {
        let text = any_object(&mut rng, 0);
        for (cut, _) in text.char_indices() {
            let parsed = Parser::new(&text[..cut], false).object(&mut record);
            assert!(matches!(parsed, Err(Stop::Incomplete)), "{}", &text[..cut]);
        }
        Parser::new(&text, false).object(&mut record).unwrap();
        assert_eq!(crate::text_of(&record), text);
    }
}

#[test]
fn an_inferred_schema_takes_every_record_that_it_came_from() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let records: Vec<_> = (0..4).map(|_| crate::record(&any_object(&mut rng, 0))).collect();
        let mut inference = Inference::default();
        for record in records.iter() {
            inference.observe(record).unwrap();
        }
        let schema = Schema::parse(&inference.finish().to_avro()).unwrap();
        for mut record in records {
            Conformer::default().conform(&mut record, &schema).unwrap();
            assert!(leat_record::Type::Record(schema.clone().into()).holds(&leat_record::Value::Record(record)));
        }
    }
}

#[test]
fn any_path_gives_a_result_or_an_error_with_a_column() {
    let mut rng = Rng::with_seed(4);
    let record = crate::record(r#"{"a":[1,{"a":"é"}],"b":null}"#);
    let pieces = "/¦/a¦//¦.¦..¦*¦[¦]¦[0]¦[-9..9]¦'é'¦'¦\\¦,¦,1)¦,-9,2)¦)¦=¦<¦1¦substring(/a¦padLeft(/¦not(¦divide(1¦é";
    let mut parsed = 0;
    for _ in 0..30_000 {
        match RecordPath::parse(&jumble(&mut rng, pieces)) {
            Ok(path) => parsed += usize::from(path.select(&record).is_ok()),
            Err(error) => assert!(error.to_string().contains(", column ")),
        }
    }
    assert!(parsed > 500);
}
