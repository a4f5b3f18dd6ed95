use std::borrow::Cow;

use compact_str::CompactString;
use smallvec::SmallVec;

use crate::{Error, Record, Result, Value};

/// The way from the top of a record to one value in it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Place(SmallVec<[Turn; 2]>);

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Turn {
    Field(CompactString),
    Index(usize),
}

impl Place {
    pub(super) fn named(name: &str) -> Self {
        Self(SmallVec::from_iter([Turn::Field(name.into())]))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The name of the field; for an item of an array, that of the array.
    pub fn name(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|turn| match turn {
            Turn::Field(name) => Some(name.as_str()),
            Turn::Index(_) => None,
        })
    }

    pub(super) fn parent(&self) -> Option<Self> {
        Some(Self(self.0.split_last()?.1.into()))
    }

    /// With the letter case of the fields that are read for it.
    pub fn as_spelled_in(mut self, record: &Record) -> Self {
        let mut here = Selected::at(record, Self::default());
        for turn in &mut self.0 {
            if let (Turn::Field(name), Some(record)) = (&mut *turn, here.record())
                && let Some(at) = position_in(record, name)
            {
                name.clone_from(&record.names()[at]);
            }
            here = here.turn(turn.clone());
        }
        self
    }

    /// Puts `value` here, and makes the records on the way that are missing.
    pub fn set(&self, record: &mut Record, value: Value) -> Result<()> {
        match (self.slot(record)?, value) {
            (Some(slot), value) => *slot = value,
            (None, Value::Record(replacement)) => *record = replacement,
            (None, other) => {
                let other = other.describe();
                return Err(Error::data(format!("only a record can replace `/`, and {other} is not one")));
            }
        }
        Ok(())
    }

    /// The record that is here, made if there is nothing.
    pub fn record_mut<'a>(&self, record: &'a mut Record) -> Result<&'a mut Record> {
        if self.is_root() {
            return Ok(record);
        }
        let slot = self.slot(record)?.expect("only the root has no slot");
        as_record(slot, self.name().unwrap_or_default())
    }

    fn slot<'a>(&self, record: &'a mut Record) -> Result<Option<&'a mut Value>> {
        let Some((Turn::Field(first), rest)) = self.0.split_first() else {
            return Ok(None);
        };
        let mut slot = record.entry(first);
        let mut owner = first.as_str();
        for turn in rest {
            slot = match (turn, slot) {
                (Turn::Field(name), slot) => as_record(slot, std::mem::replace(&mut owner, name))?.entry(name),
                (Turn::Index(at), slot) => match slot {
                    Value::Array(items) => items.get_mut(*at),
                    _ => None,
                }
                .ok_or_else(|| Error::data(format!("`{owner}` has no item {at}")))?,
            };
        }
        Ok(Some(slot))
    }
}

/// In another letter case if need be, since the headers of tables vary in it.
fn position_in(record: &Record, name: &str) -> Option<usize> {
    let names = record.names();
    names.position(name).or_else(|| names.iter().position(|known| known.eq_ignore_ascii_case(name)))
}

fn as_record<'a>(slot: &'a mut Value, name: &str) -> Result<&'a mut Record> {
    if slot.is_null() {
        *slot = Value::Record(Record::default());
    }
    match slot {
        Value::Record(record) => Ok(record),
        other => {
            Err(Error::data(format!("`{name}` is {}, not a record, so no field can be set in it", other.describe())))
        }
    }
}

/// A value that a path selected or computed.
#[derive(Debug, Clone)]
pub struct Selected<'a> {
    held: Held<'a>,
    /// For a computed value, the place of what it was computed from.
    pub place: Place,
}

#[derive(Debug, Clone)]
enum Held<'a> {
    Root(&'a Record),
    Field(&'a Value),
    Computed(Value),
}

static NULL: Value = Value::Null;

impl<'a> Selected<'a> {
    pub(super) fn at(root: &'a Record, place: Place) -> Self {
        let mut selected = Self { held: Held::Root(root), place: Place::default() };
        for turn in place.0 {
            selected = selected.turn(turn);
        }
        selected
    }

    pub(super) fn computed(value: Value, place: Place) -> Self {
        Self { held: Held::Computed(value), place }
    }

    /// What lies one turn further in: null if there is nothing.
    pub(super) fn turn(&self, turn: Turn) -> Self {
        let value = match &turn {
            Turn::Field(name) => self.record().and_then(|record| Some(&record.values()[position_in(record, name)?])),
            Turn::Index(at) => self.items().get(*at),
        };
        let mut place = self.place.clone();
        place.0.push(turn);
        Self { held: Held::Field(value.unwrap_or(&NULL)), place }
    }

    pub(super) fn record(&self) -> Option<&'a Record> {
        match self.held {
            Held::Root(record) | Held::Field(Value::Record(record)) => Some(record),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> &'a [Value] {
        match self.held {
            Held::Field(Value::Array(items)) => items,
            _ => &[],
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.held, Held::Field(Value::Null) | Held::Computed(Value::Null))
    }

    pub fn value(&self) -> Cow<'_, Value> {
        match &self.held {
            Held::Root(record) => Cow::Owned(Value::Record((*record).clone())),
            Held::Field(value) => Cow::Borrowed(value),
            Held::Computed(value) => Cow::Borrowed(value),
        }
    }

    pub fn into_value(self) -> Value {
        match self.held {
            Held::Computed(value) => value,
            _ => self.value().into_owned(),
        }
    }
}
