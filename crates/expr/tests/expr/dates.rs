use leat_expr::date::{DatePattern, time_zone};

use crate::support::assert_values;

fn parse(pattern: &str, text: &str, zone: &str) -> Result<String, String> {
    let time = DatePattern::new(pattern).unwrap().parse(text, &time_zone(zone).unwrap());
    time.map(|time| time.timestamp().to_string()).map_err(|error| error.to_string())
}

#[test]
fn every_pattern_letter_prints_as_in_java() {
    let time = "2024-12-29T00:05:09.012345678-08:00[America/Los_Angeles]".parse().unwrap();
    for (pattern, expected) in [
        ("G y yy uuuu Y w W F", "AD 2024 24 2024 2025 1 5 5"),
        ("M MMM MMMM LLLLL Q QQQ QQQQ", "12 Dec December D 4 Q4 4th quarter"),
        ("d D E EEEE e", "29 364 Sun Sunday 1"),
        ("HH k K h a mm s", "00 24 0 12 AM 05 9"),
        ("S SSS SSSSSS n A", "0 012 012345 12345678 309012"),
        ("VV z O OOOO X XX XXX Z", "America/Los_Angeles PST GMT-8 GMT-08:00 -08 -0800 -08:00 -0800"),
        ("'o''clock' ''[yy]", "o'clock '24"),
    ] {
        assert_eq!(DatePattern::new(pattern).unwrap().format(&time), expected);
    }
}

#[test]
fn dates_are_read_as_people_write_them() {
    for (pattern, text, expected) in [
        ("yyyyMMddHHmmssSSS", "20240229235958123", "2024-02-29T22:59:58.123Z"),
        ("dd/MM/yy", "1/7/24", "2024-06-30T22:00:00Z"),
        ("d MMM yyyy h:mm a", "5 MARCH 2024 12:30 am", "2024-03-04T23:30:00Z"),
        ("yyyy-MM-dd hh:mm", "2024-01-01 09:30", "2024-01-01T08:30:00Z"),
        ("yyyy-MM-dd['T'HH:mm[:ss]XXX]", "2024-01-01T10:00+05:30", "2024-01-01T04:30:00Z"),
        ("dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", "2000-10-10T20:55:36Z"),
        ("EEE MMM dd HH:mm zzz yyyy", "Fri Jul 04 12:00 EDT 2025", "2025-07-04T16:00:00Z"),
        ("yyyy-DDD VV", "2024-060 Asia/Tokyo", "2024-02-28T15:00:00Z"),
        ("YYYY-ww", "2025-01", "2024-12-28T23:00:00Z"),
        ("HH:mm:ss.SSS", "01:00:00.5", "1970-01-01T00:00:00.5Z"),
    ] {
        assert_eq!(parse(pattern, text, "Europe/Paris").as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn a_date_that_does_not_exist_is_refused_rather_than_adjusted() {
    for (pattern, text, cause) in [
        ("yyyy-MM-dd", "2023-02-29", "day"),
        ("yyyy-MM-dd", "2023-13-01", "there is no month 13"),
        ("yyyy-MM-dd", "2023-01-01 10:00", "they differ at character 11"),
        ("dd/MM/yyyy", "01/02/24", "they differ at character 7"),
        ("yyyyMMdd", "2013091", "they differ at character 1"),
        ("EEE yyyy-MM-dd", "Mon 2023-01-01", "another day of the week"),
    ] {
        let error = parse(pattern, text, "UTC").unwrap_err();
        assert!(error.contains(cause) && error.contains(text), "{error}");
    }
}

#[test]
fn a_day_follows_the_calendar_and_an_hour_the_clock() {
    let shifted = |amount| format!("${{t:plusDuration('{amount}', 'Europe/Paris'):format('dd HH', 'Europe/Paris')}}");
    assert_values(
        &[("t", "2024-03-30T12:00:00+01:00"), ("gap", "2024-03-31 02:30")],
        &[
            (&shifted("1 day"), "31 12"),
            (&shifted("24 hours"), "31 13"),
            ("${t:toInstant():minusInstantDuration('1 month')}", "2024-02-29T11:00:00Z"),
            ("${t:plusInstantDuration('1000 nanoseconds')}", "2024-03-30T11:00:00.000001Z"),
            ("${t:toDate():toString():format('HH', 'GMT+2')}", "13"),
            (
                "${gap:isValidDate('yyyy-MM-dd HH:mm', 'Europe/Paris')} ${gap:isValidDate('yyyy-MM-dd HH:mm')}",
                "false true",
            ),
        ],
    );
}

#[test]
fn a_day_with_no_year_can_be_the_latest_that_is_not_in_the_future() {
    let now = "2027-01-02T10:00:00Z".parse().unwrap();
    for (pattern, text, expected) in [
        ("MMM d HH:mm:ss", "Dec 31 23:58:00", "2026-12-31T23:58:00Z"),
        ("MMM d HH:mm:ss", "Jan  1 00:02:00", "2027-01-01T00:02:00Z"),
        ("MMM dd HH:mm", "Jan  2 19:00", "2027-01-02T19:00:00Z"),
        ("MMM d HH:mm", "Jan 4 10:00", "2026-01-04T10:00:00Z"),
        ("MMM d", "Jan 3", "2026-01-03T00:00:00Z"),
        ("dd.MM.", "29.02.", "2024-02-29T00:00:00Z"),
        ("MMM d yyyy", "Jan  3 2030", "2030-01-03T00:00:00Z"),
        ("HH:mm", "10:00", "1970-01-01T10:00:00Z"),
    ] {
        let time = DatePattern::new(pattern).unwrap().parse_recent(text, &time_zone("UTC").unwrap(), || now);
        assert_eq!(time.unwrap().timestamp().to_string(), expected);
    }
}
