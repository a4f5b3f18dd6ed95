//! Types the texts of one nested field by the rules for a column of CSV, which a batch has only for its own columns.

use super::texts::{Look, Texts};
use super::{Conformer, Detail, Type};
use crate::{Form, NumberStyle, Value};

#[derive(Clone, Default)]
pub struct TextColumn(Texts);

/// What all the texts of a [`TextColumn`] are.
#[derive(Clone, Default)]
pub enum TextReading {
    /// Also dates that need no setting: those are recognized at any depth, and keep their spelling.
    #[default]
    Text,
    Numbers(NumberStyle),
    Other(Type),
}

impl TextColumn {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn observe(&mut self, text: &str, conformer: &Conformer) {
        if !self.0.is_decided(Detail::Forms) {
            self.0.observe(text, Look { detail: Detail::Forms, is_untyped: true, conformer });
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }

    pub fn reading(&self, conformer: &Conformer) -> TextReading {
        let reading = self.0.reading(conformer.decimals, Detail::Forms);
        match reading.form {
            Form::Number(style) => TextReading::Numbers(style),
            Form::Native if reading.kind != Type::String => TextReading::Other(reading.kind),
            _ => TextReading::Text,
        }
    }
}

impl TextReading {
    pub fn read(&self, text: &str, conformer: &Conformer) -> Value {
        let mut value = Value::text(text);
        match self {
            Self::Text => {}
            Self::Numbers(style) => value = style.read(text),
            Self::Other(kind) => _ = conformer.convert(&mut value, kind),
        }
        value
    }
}
