//! The header of a syslog message, by RFC 5424 or the older RFC 3164.

/// The length of `Mar  1 09:30:00`.
const OLD_TIME_LENGTH: usize = 15;

/// Its attributes, or `None` if it is not one.
pub fn parse(message: &str) -> Option<Vec<(&'static str, String)>> {
    let (priority, rest) = message.trim_end_matches(['\r', '\n']).strip_prefix('<')?.split_once('>')?;
    let priority = priority.parse::<u8>().ok().filter(|priority| *priority < 192)?;
    let (version, rest) = rest.strip_prefix("1 ").map_or((None, rest), |rest| (Some("1"), rest));
    let (timestamp, rest) = match rest.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        true => rest.split_at_checked(OLD_TIME_LENGTH).filter(|(time, _)| time.matches(':').count() == 2)?,
        false => rest.split_once(' ').filter(|(time, _)| *time == "-" || time.contains('T'))?,
    };
    let (hostname, body) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
    let mut fields = vec![
        ("syslog.priority", priority.to_string()),
        ("syslog.severity", (priority % 8).to_string()),
        ("syslog.facility", (priority / 8).to_string()),
        ("syslog.timestamp", timestamp.into()),
        ("syslog.hostname", hostname.into()),
        ("syslog.body", body.into()),
    ];
    fields.extend(version.map(|version| ("syslog.version", version.into())));
    Some(fields)
}
