//! Columns of dates in another spelling than ISO 8601. They stay text as they came, and compare as dates.

use leat_record::Value;
use leat_record::written_date::{First, Written};

/// That of the collation, and of the function that gives ISO 8601.
pub fn sql_name(first: First) -> &'static str {
    match first {
        First::Day => "leat_day_first",
        First::Month => "leat_month_first",
        First::Unknown => "leat_time",
    }
}

/// What the values of a column show of its dates. Blank ones do not count.
#[derive(Debug, Clone, Copy, Default)]
pub struct Dates {
    written: u64,
    others: u64,
    has_day_first: bool,
    has_month_first: bool,
    has_doubtful: bool,
    has_short_year: bool,
}

impl Dates {
    pub fn observe(&mut self, value: &Value) {
        let Some(text) = value.as_str().filter(|text| !text.trim().is_empty()) else { return };
        let Some(written) = Written::read(text) else { return self.others += 1 };
        self.written += 1;
        self.has_doubtful |= written.meaning(First::Unknown).is_none();
        self.has_short_year |= matches!(written, Written::ShortYear);
        if let Written::Either { day_first, month_first } = written {
            self.has_day_first |= month_first.is_none();
            self.has_month_first |= day_first.is_none();
        }
    }

    pub fn prevail(&self) -> bool {
        self.written >= self.others.max(1)
    }

    pub fn first(&self) -> First {
        match (self.has_day_first, self.has_month_first) {
            (true, false) => First::Day,
            (false, true) => First::Month,
            _ => First::Unknown,
        }
    }

    pub fn are_ambiguous(&self) -> bool {
        self.has_short_year || (self.has_doubtful && self.first() == First::Unknown)
    }

    pub fn are_all_dates(&self) -> bool {
        self.others == 0
    }
}
