use std::time::Duration;

use leat_flow::{DataSize, TimeSpan};
use proptest::prelude::*;

use crate::support::seeded;

#[test]
fn sizes_are_read_in_steps_of_1024() {
    for (text, bytes) in [("10 MB", 10 << 20), ("1.5kb", 1536), ("77", 77), (" 2 TB ", 2 << 40)] {
        assert_eq!(text.parse(), Ok(DataSize(bytes)), "{text}");
    }
    assert_eq!(serde_json::from_str::<DataSize>("2048").unwrap().to_string(), "2 KB");
}

#[test]
fn times_are_read_in_the_usual_spellings() {
    for (text, millis) in [("5 sec", 5_000), ("2 mins", 120_000), ("1 day", 86_400_000), ("0.5s", 500)] {
        assert_eq!(text.parse(), Ok(TimeSpan::from_millis(millis)), "{text}");
    }
}

#[test]
fn what_is_no_amount_is_refused_with_an_example() {
    for text in ["", "lots", "-1 MB", "1.2.3 MB", "5 parsecs", "99999999999 TB"] {
        assert!(text.parse::<DataSize>().unwrap_err().to_string().contains("10 MB"), "{text}");
    }
    for text in ["5", "sec", "999999999 weeks"] {
        assert!(text.parse::<TimeSpan>().unwrap_err().to_string().contains("5 sec"), "{text}");
    }
}

#[test]
fn an_approximate_size_has_three_digits_or_so() {
    let sizes = [0, 1023, 3_328_599_654, 640 << 20].map(|bytes| DataSize(bytes).approximate());
    assert_eq!(sizes, ["0 B", "1023 B", "3.1 GB", "640 MB"]);
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn what_is_written_reads_back_exactly(amount: u64, shift in 0..64u32, small in 0..100_000u64) {
        let size = DataSize(amount << shift);
        prop_assert_eq!(size.to_string().parse(), Ok(size));
        for span in [TimeSpan(Duration::from_nanos(amount)), TimeSpan::from_secs(small * 60)] {
            prop_assert_eq!(span.to_string().parse(), Ok(span));
        }
    }
}
