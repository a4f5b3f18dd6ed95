use std::borrow::Cow;

use leat_expr::Attributes;
use leat_sdk::{ConfigError, Expr, Setup};

use crate::{Error, RecordPath, Result};

/// A property that is a RecordPath, perhaps with expressions in it.
pub enum PathSetting {
    Fixed(RecordPath),
    Varying(Expr),
}

impl PathSetting {
    pub fn new(setting: Expr) -> Result<Self> {
        match setting.as_literal() {
            Some(path) => RecordPath::parse(path).map(Self::Fixed),
            None => Ok(Self::Varying(setting)),
        }
    }

    /// For a path that is written to, which a function's result cannot be.
    pub fn location(setting: Expr) -> Result<Self> {
        match Self::new(setting)? {
            Self::Fixed(path) => path.require_location().map(|()| Self::Fixed(path)),
            varying => Ok(varying),
        }
    }

    /// The dynamic properties, each of which is a path.
    pub fn dynamic(setup: &Setup) -> Result<Vec<(String, Self)>, ConfigError> {
        let read = |(name, setting): (String, Expr)| match Self::new(setting) {
            Ok(path) => Ok((name, path)),
            Err(error) => Err(ConfigError::dynamic(&name, error)),
        };
        setup.dynamic()?.into_iter().map(read).collect()
    }

    pub fn resolve(&self, attributes: &dyn Attributes) -> Result<Cow<'_, RecordPath>> {
        match self {
            Self::Fixed(path) => Ok(Cow::Borrowed(path)),
            Self::Varying(setting) => {
                RecordPath::parse(&setting.evaluate_cow(attributes).map_err(Error::data)?).map(Cow::Owned)
            }
        }
    }
}
