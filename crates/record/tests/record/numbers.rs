use std::cmp::Ordering;

use leat_record::{Decimal, Value};

fn decimal(text: &str) -> Decimal {
    Decimal::parse(text).unwrap()
}

#[test]
fn a_number_writes_back_as_it_was_spelled() {
    for text in ["0", "-0", "1.50", "1e5", "-1E-7", "9223372036854775807", "92233720368547758071"] {
        assert_eq!(Value::number(text).unwrap().to_text(), text);
    }
}

#[test]
fn text_that_a_number_would_not_spell_back_is_no_number() {
    for text in ["01", "+1", "1.", ".5", " 1", "1,5", "", "-", "1e", "0x10", "NaN"] {
        assert_eq!(Value::number(text), None, "{text}");
    }
}

#[test]
fn a_lenient_number_may_have_padding_and_a_sign() {
    for (text, number) in [(" 007 ", "7"), ("+1.5", "1.5"), ("-.5", "-0.5"), ("00", "0"), ("-00.10", "-0.10")] {
        assert_eq!(Value::lenient_number(text).unwrap().to_text(), number);
    }
    for text in ["", "+", ".", "e5", "--1", "1 2"] {
        assert_eq!(Value::lenient_number(text), None, "{text}");
    }
}

#[test]
fn decimals_compare_exactly() {
    let ascending = ["-1e30", "-2", "-0.05", "0", "1e-400", "0.5", "12345678901234567890", "12345678901234567891"];
    for (i, left) in ascending.iter().enumerate() {
        for (j, right) in ascending.iter().enumerate() {
            assert_eq!(decimal(left).compare(&decimal(right)), i.cmp(&j), "{left} {right}");
        }
    }
    assert_eq!(decimal("1.50").compare(&decimal("15e-1")), Ordering::Equal);
    assert_eq!(decimal("-0.0").compare(&decimal("0")), Ordering::Equal);
}

#[test]
fn scaling_refuses_to_round_or_overflow() {
    assert_eq!(decimal("-1.5").unscaled(4, 2).unwrap(), "-150");
    assert_eq!(decimal("1.505").unscaled(9, 2), None);
    assert_eq!(decimal("100").unscaled(4, 2), None);
    assert_eq!(decimal("1e999999999").unscaled(38, 0), None);
    assert_eq!(Decimal::from_unscaled(-5, 3).as_str(), "-0.005");
}
