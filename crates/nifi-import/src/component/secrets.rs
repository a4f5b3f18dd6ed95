//! Keeps secrets out of the flow file: each becomes a secret parameter with no value.

use std::sync::LazyLock;

use regex::Regex;

use super::{Draft, Given};
use crate::Importer;
use crate::parameters::{is_reference, references};
use crate::table::Rule;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(password|passwd|passphrase|secret|token|authorization|(api|access|secret)[ ._-]?key( id)?)$")
        .expect("the pattern is fixed")
});
static LOGIN_IN_URL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"://[^/\s:@#$]*:[^/\s@#$]+@").expect("the pattern is fixed"));

/// NiFi says so, or it looks like one and stands where Leat can take a secret.
pub fn is_secret(given: &Given, may_be_secret: bool) -> bool {
    let is_literal = !given.value.contains("${") && references(&given.value).is_empty();
    let looks_secret = NAME.is_match(given.key) || NAME.is_match(given.label()) || LOGIN_IN_URL.is_match(&given.value);
    let is_switch = matches!(given.value.as_str(), "true" | "false");
    given.flag("sensitive") == Some(true)
        || given.value.starts_with("enc{")
        || (may_be_secret && is_literal && looks_secret && !is_switch)
}

impl Importer<'_> {
    pub(super) fn guard_secret(&mut self, id: &str, given: &mut Given, may_be_secret: bool) {
        if is_reference(&given.value) {
            // A template holds no parameters.
            let is_sensitive = given.flag("sensitive") == Some(true) || (may_be_secret && NAME.is_match(given.key));
            for name in references(&given.value).iter().filter(|_| is_sensitive) {
                if !self.flow.parameters.contains_key(name) {
                    self.add_secret(name, id);
                }
            }
        } else if !given.value.is_empty() && is_secret(given, may_be_secret) {
            given.value = self.secret_for(id, given.label());
        }
    }

    pub(crate) fn secret_for(&mut self, id: &str, what: &str) -> String {
        format!("#{{{}}}", self.add_secret(&format!("{id}.{}", crate::ids::slug(what)), id))
    }

    /// An export leaves out a password, but not the user whose it is.
    pub(super) fn add_absent_secrets(&mut self, draft: &mut Draft, rule: &Rule) {
        for (secret, with) in &rule.secret_with {
            let is_wanted = with.is_empty() || draft.settings.get(with).is_some_and(|value| !value.is_empty());
            if is_wanted && !draft.settings.contains_key(secret) {
                let reference = self.secret_for(&draft.id, secret);
                draft.set(secret, reference);
            }
        }
    }
}
