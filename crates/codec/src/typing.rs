//! Types for the formats in which every value is text.

use leat_record::{DateFormats, NumberRange, Type, Unit, Value};

/// How text is recognised as something else.
#[derive(Debug, Clone, Default)]
pub struct Spelling {
    pub dates: DateFormats,
    pub decimal_comma: bool,
}

impl Spelling {
    /// Only what would be written back as the same text is a number: not `01`, `+1` or `12E3`.
    fn number(&self, text: &str) -> Option<Value> {
        if text.contains(['e', 'E']) && !text.get(1..)?.contains(['.', ',', '+', '-']) {
            return None;
        }
        match self.decimal_comma {
            true if text.contains('.') => None,
            true => Value::number(&text.replace(',', ".")),
            false => Value::number(text),
        }
    }

    fn recognize(&self, text: &str) -> Option<Value> {
        (self.dates.recognize(text)).or_else(|| self.number(text)).or_else(|| text.parse().ok().map(Value::Bool))
    }
}

/// The type of one column, which is the same for all its values: a single `01234` among postal
/// codes keeps them all text.
#[derive(Debug, Clone, Default)]
pub enum Column {
    #[default]
    Empty,
    Numbers(NumberRange),
    Other(Type),
}

impl Column {
    pub const TEXT: Self = Self::Other(Type::String);

    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Other(Type::String))
    }

    #[inline]
    pub fn observe(&mut self, text: &str, spelling: &Spelling) {
        if self.is_text() {
            return;
        }
        let value = spelling.recognize(text).unwrap_or_default();
        if let (Self::Empty, true) = (&*self, value.is_number()) {
            *self = Self::Numbers(NumberRange::default());
        }
        let kind = match &value {
            Value::Bool(_) => Type::Boolean,
            Value::Date(_) => Type::Date,
            Value::Time(_) => Type::Time(Unit::of(&value)),
            Value::Timestamp(_) => Type::Timestamp(Unit::of(&value)),
            _ => Type::String,
        };
        match (&mut *self, kind) {
            (Self::Numbers(range), _) if value.is_number() => range.observe(&value),
            (Self::Empty, kind) => *self = Self::Other(kind),
            (Self::Other(Type::Time(unit)), Type::Time(new))
            | (Self::Other(Type::Timestamp(unit)), Type::Timestamp(new)) => *unit = new.max(*unit),
            (Self::Other(known), kind) if *known == kind => {}
            _ => *self = Self::TEXT,
        }
    }

    pub fn kind(&self) -> Type {
        match self {
            Self::Empty => Type::String,
            Self::Numbers(range) => range.kind(),
            Self::Other(kind) => kind.clone(),
        }
    }

    #[inline]
    pub fn read(&self, text: &str, spelling: &Spelling, slot: &mut Value) {
        let typed = match self {
            Self::Empty | Self::Other(Type::String) => None,
            Self::Numbers(_) => spelling.number(text),
            Self::Other(_) => spelling.recognize(text),
        };
        match typed {
            Some(value) => *slot = value,
            None => slot.set_text(text),
        }
    }
}
