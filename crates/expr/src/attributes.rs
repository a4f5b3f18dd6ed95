use std::borrow::Cow;
use std::collections::BTreeMap;

/// The attribute that lists, with commas, the attributes that came from HTTP headers. A header's name
/// has no letter case, so expressions find these in any.
pub const HEADER_NAMES: &str = "http.header.names";

/// All that an expression can see. A name that is not here is null: there is no second place to look.
pub trait Attributes {
    fn get(&self, name: &str) -> Option<Cow<'_, str>>;

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str));

    /// What `getStateValue` reads, for a processor that keeps such state.
    fn state(&self) -> Option<&dyn Attributes> {
        None
    }

    /// The first advice in the error for text that is no number.
    fn number_advice(&self) -> &'static str {
        "correct the text first"
    }
}

/// The attribute of this name, or else the one from an HTTP header that differs from it only in letter case.
pub(crate) fn look_up<'a>(attributes: &'a dyn Attributes, name: &str) -> Option<Cow<'a, str>> {
    let exact = attributes.get(name);
    if exact.is_some() || !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return exact;
    }
    let headers = attributes.get(HEADER_NAMES)?;
    attributes.get(headers.split(',').find(|header| header.eq_ignore_ascii_case(name))?)
}

impl Attributes for () {
    fn get(&self, _name: &str) -> Option<Cow<'_, str>> {
        None
    }

    fn for_each(&self, _visit: &mut dyn FnMut(&str, &str)) {}
}

impl Attributes for BTreeMap<String, String> {
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        BTreeMap::get(self, name).map(Cow::from)
    }

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str)) {
        for (name, value) in self {
            visit(name, value);
        }
    }
}
