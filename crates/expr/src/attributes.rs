use std::borrow::Cow;
use std::collections::BTreeMap;

/// All that an expression can see. A name that is not here is null: there is no second place to look.
pub trait Attributes {
    fn get(&self, name: &str) -> Option<Cow<'_, str>>;

    fn for_each(&self, visit: &mut dyn FnMut(&str, &str));

    /// What `getStateValue` reads, for a processor that keeps such state.
    fn state(&self) -> Option<&dyn Attributes> {
        None
    }

    /// Where the result replaces data, text that is no number must not become null unnoticed, as it does in NiFi.
    fn wants_real_numbers(&self) -> bool {
        false
    }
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
