use leat_record::{Error, Position, ReadAhead, Record, RecordStream, Result, Value};

struct Counting {
    at: u64,
    last: u64,
    end: fn() -> Result<bool>,
}

impl RecordStream for Counting {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if self.at == self.last {
            return (self.end)();
        }
        self.at += 1;
        *record = crate::record(&format!(r#"{{"n":{}}}"#, self.at));
        Ok(true)
    }

    fn position(&self) -> Position {
        Position::Line(self.at)
    }
}

fn read_first(count: u64, of: u64, end: fn() -> Result<bool>) -> ReadAhead {
    let mut stream = ReadAhead::new(Box::new(Counting { at: 0, last: of, end }));
    let mut record = Record::default();
    for number in 1..=count {
        assert!(stream.read(&mut record).unwrap());
        assert_eq!((record.get("n"), stream.position()), (Some(&Value::Int(number as i64)), Position::Line(number)));
    }
    stream
}

#[test]
fn every_record_comes_in_order_with_its_position_and_then_the_end() {
    for count in [0, 4095, 4096, 4097, 30_000] {
        let mut stream = read_first(count, count, || Ok(false));
        for _ in 0..2 {
            assert!(!stream.read(&mut Record::default()).unwrap());
        }
    }
}

#[test]
fn an_error_comes_after_the_records_before_it() {
    let mut stream = read_first(10_000, 10_000, || Err(Error::data("a bad line")));
    assert!(stream.read(&mut Record::default()).unwrap_err().to_string().contains("a bad line"));
}

#[test]
#[should_panic(expected = "in the reader")]
fn a_panic_of_the_reader_is_the_callers() {
    let mut stream = ReadAhead::new(Box::new(Counting { at: 0, last: 5000, end: || panic!("in the reader") }));
    while stream.read(&mut Record::default()).unwrap() {}
}

#[test]
fn letting_go_of_an_endless_stream_ends_its_reader() {
    assert_eq!(read_first(5000, u64::MAX, || Ok(false)).position(), Position::Line(5000));
}
