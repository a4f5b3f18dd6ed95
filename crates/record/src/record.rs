use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use compact_str::CompactString;

use crate::Value;

/// Up to this many names are searched one by one, which beats hashing.
const SCANNED_NAMES: usize = 24;

/// Only short lists remember their successor, which bounds what a list keeps alive.
const CHAINED_NAMES: usize = 128;

/// Distinct field names in order. Records of one shape share one list.
#[derive(Clone)]
pub struct Names(Arc<NameList>);

#[derive(Default)]
struct NameList {
    names: Vec<CompactString>,
    index: OnceLock<HashMap<CompactString, usize>>,
    /// This list with one more name, so that adding a field to every record copies no names.
    successor: OnceLock<Names>,
}

impl Names {
    /// The names as a list, or the first one that is repeated.
    pub fn new(names: Vec<CompactString>) -> Result<Self, CompactString> {
        let list = Self::distinct(names);
        let repeated = (list.iter().enumerate()).find(|(at, name)| list.position(name) != Some(*at));
        match repeated {
            Some((_, name)) => Err(name.clone()),
            None => Ok(list),
        }
    }

    /// Names made distinct: a repeated one gets `rename(name, attempt)`, counting from 0.
    pub fn renaming(
        names: impl IntoIterator<Item = CompactString>,
        rename: impl Fn(&str, usize) -> CompactString,
    ) -> Self {
        let mut names: Vec<_> = names.into_iter().collect();
        let mut repeats: HashMap<_, _> = names.iter().map(|name| (name.clone(), None)).collect();
        for name in &mut names {
            let Some(mut attempt) = repeats.insert(name.clone(), Some(0)).flatten() else {
                continue;
            };
            while repeats.contains_key(&rename(name, attempt)) {
                attempt += 1;
            }
            repeats.insert(name.clone(), Some(attempt));
            *name = rename(name, attempt);
            repeats.insert(name.clone(), Some(0));
        }
        Self::distinct(names)
    }

    /// The caller knows that no name is repeated.
    pub(crate) fn distinct(names: Vec<CompactString>) -> Self {
        Self(Arc::new(NameList { names, ..NameList::default() }))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        if self.len() <= SCANNED_NAMES {
            return self.iter().position(|known| known == name);
        }
        let index = (self.0.index).get_or_init(|| self.iter().cloned().zip(0..).collect());
        index.get(name).copied()
    }

    fn push(&mut self, name: &str) {
        if let Some(next) = self.0.successor.get()
            && next[self.len()] == name
        {
            *self = next.clone();
        } else if let Some(list) = Arc::get_mut(&mut self.0) {
            if let Some(index) = list.index.get_mut() {
                index.insert(name.into(), list.names.len());
            }
            list.names.push(name.into());
            list.successor.take();
        } else {
            let next = Self::distinct(self.iter().cloned().chain([name.into()]).collect());
            if self.len() < CHAINED_NAMES {
                self.0.successor.get_or_init(|| next.clone());
            }
            *self = next;
        }
    }
}

impl Default for Names {
    fn default() -> Self {
        static EMPTY: LazyLock<Names> = LazyLock::new(|| Names::distinct(Vec::new()));
        EMPTY.clone()
    }
}

impl Deref for Names {
    type Target = [CompactString];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0.names
    }
}

impl PartialEq for Names {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Named values in order.
#[derive(Clone, Default, PartialEq)]
pub struct Record {
    pub(crate) names: Names,
    pub(crate) values: Vec<Value>,
}

impl Record {
    /// # Panics
    /// If there is not one value for each name.
    pub fn new(names: Names, values: Vec<Value>) -> Self {
        assert_eq!(names.len(), values.len(), "one value for each name");
        Self { names, values }
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.values
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names.iter().map(CompactString::as_str).zip(&self.values)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.names.position(name).map(|at| &self.values[at])
    }

    /// The value of a field, which is added at the end as null if it is missing.
    pub fn entry(&mut self, name: &str) -> &mut Value {
        let at = self.names.position(name).unwrap_or_else(|| {
            self.names.push(name);
            self.values.push(Value::Null);
            self.values.len() - 1
        });
        &mut self.values[at]
    }

    pub fn set(&mut self, name: &str, value: Value) {
        *self.entry(name) = value;
    }

    /// With the fields of nested records in their place, named as `buyer.city`.
    pub fn flattened(&self) -> crate::Result<Self> {
        fn add(prefix: &str, record: &Record, names: &mut Vec<CompactString>, values: &mut Vec<Value>) {
            for (name, value) in record.iter() {
                match value {
                    Value::Record(inner) if !inner.values.is_empty() => {
                        add(&format!("{prefix}{name}."), inner, names, values)
                    }
                    _ => {
                        names.push(compact_str::format_compact!("{prefix}{name}"));
                        values.push(value.clone());
                    }
                }
            }
        }
        let mut names = Vec::new();
        let mut values = Vec::new();
        add("", self, &mut names, &mut values);
        let names = Names::new(names)
            .map_err(|name| crate::Error::data(format!("two fields would be named `{name}`; turn `flatten` off")))?;
        Ok(Self { names, values })
    }

    /// Gives the record these fields, for the caller to overwrite every value. The old values
    /// stay until then, so that their buffers are used again.
    #[inline]
    pub fn reshape(&mut self, names: &Names) -> &mut [Value] {
        if !Arc::ptr_eq(&self.names.0, &names.0) {
            self.names = names.clone();
        }
        self.values.resize(names.len(), Value::Null);
        &mut self.values
    }
}

/// A later value replaces an earlier one of the same name.
impl<N: AsRef<str>> Extend<(N, Value)> for Record {
    fn extend<I: IntoIterator<Item = (N, Value)>>(&mut self, fields: I) {
        for (name, value) in fields {
            self.set(name.as_ref(), value);
        }
    }
}

impl<N: AsRef<str>> FromIterator<(N, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(fields: I) -> Self {
        let mut record = Self::new(Names::distinct(Vec::new()), Vec::new());
        record.extend(fields);
        record
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
