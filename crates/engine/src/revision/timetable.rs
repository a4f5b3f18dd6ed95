//! When a schedule is due.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use leat_flow::Schedule;
use leat_sdk::host::millis;

#[derive(Clone, Debug)]
pub enum Timetable {
    Every { millis: i64 },
    Cron(Box<Cron>, TimeZone),
}

impl Timetable {
    pub fn new(schedule: &Schedule) -> Result<Self, String> {
        let (pattern, zone) = match schedule {
            Schedule::Every(span) => return Ok(Self::Every { millis: millis(span.0) }),
            Schedule::Cron { pattern, time_zone } => (pattern, time_zone),
        };
        // Times of day that are spelled out run once each, also on the days when clocks change.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).sloppy_ranges(true).build();
        let cron = parser.parse(pattern).map_err(|error| {
            format!("`{pattern}` is not a cron pattern ({error}). Write minute, hour, day, month and weekday, as in `30 2 * * MON`.")
        })?;
        let zone = match zone {
            Some(name) => TimeZone::get(name)
                .map_err(|_| format!("There is no time zone `{name}`. Use a name such as `Europe/Paris`."))?,
            None => TimeZone::system(),
        };
        Ok(Self::Cron(cron.into(), zone))
    }

    /// The first time that it is due after a start at `now`. An interval begins at once.
    pub fn first(&self, now: i64) -> Option<i64> {
        match self {
            Self::Every { .. } => Some(now),
            Self::Cron(..) => self.next(now, now),
        }
    }

    /// The time after `due`, which was acted on at `now`. Times that were missed in between, as
    /// while a laptop slept, are not made up for.
    pub fn next(&self, due: i64, now: i64) -> Option<i64> {
        match self {
            Self::Every { millis } => Some(if due + millis > now { due + millis } else { now + millis }),
            Self::Cron(cron, zone) => {
                let after = Timestamp::from_second(now.max(due).div_euclid(1000)).ok()?.to_zoned_datetime(zone.clone());
                Some(cron.find_next_occurrence(&after, false).ok()?.timestamp().as_millisecond())
            }
        }
    }
}
