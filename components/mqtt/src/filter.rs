//! Topic filters.

/// [`Filter::others_matching`] doubles with each level.
const MAX_LEVELS_TRIED: usize = 6;

pub struct Filter {
    /// As it is subscribed to, with any `$share/GROUP/`.
    pub text: String,
}

impl Filter {
    /// Its `$share/GROUP/`, if any, and the rest.
    fn parts(&self) -> (&str, &str) {
        let shared = self.text.strip_prefix("$share/").and_then(|rest| rest.split_once('/'));
        let levels = shared.map_or(self.text.as_str(), |(_, levels)| levels);
        self.text.split_at(self.text.len() - levels.len())
    }

    /// Whether a message with this topic can have come through it.
    pub fn admits(&self, topic: &str) -> bool {
        let (_, levels) = self.parts();
        // Brokers have prefixes of their own, such as `$queue/`, which the topics of their messages lack.
        if levels.starts_with('$') && !topic.starts_with('$') && !levels.starts_with("$SYS/") {
            return true;
        }
        let mut names = topic.split('/');
        for level in levels.split('/') {
            if level == "#" {
                return true;
            }
            if !names.next().is_some_and(|name| level == "+" || level == name) {
                return false;
            }
        }
        names.next().is_none()
    }

    /// The filters, in the same group, through which a topic that this does not admit can have come.
    /// MQTT has no way to list a session's subscriptions.
    pub fn others_matching(&self, topic: &str) -> Vec<String> {
        let (share, _) = self.parts();
        let mut found = vec![format!("{share}{topic}"), format!("{share}#")];
        let mut stems = vec![share.to_owned()];
        let depth = topic.split('/').count();
        for name in topic.split('/').take(MAX_LEVELS_TRIED) {
            stems = stems.iter().flat_map(|stem| [format!("{stem}{name}/"), format!("{stem}+/")]).collect();
            found.extend(stems.iter().map(|stem| format!("{stem}#")));
        }
        if depth <= MAX_LEVELS_TRIED {
            found.extend(stems.iter().map(|stem| stem[..stem.len() - 1].to_owned()));
        }
        found.retain(|filter| filter.len() <= u16::MAX.into());
        found
    }
}
