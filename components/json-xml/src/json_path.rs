//! Follows JsonPaths through JSON text, each set in the quickest way that is safe.

use std::borrow::Cow;

use leat_expr::json_path::JsonPath;
use leat_sdk::{ConfigError, Error, Result, Transaction};
use leat_worker::{Program, Task};

use crate::json;
use crate::limits::LimitSettings;

/// Up to this many plain paths, a pass over the text for each is quicker than building the document.
const MAX_SCANS: usize = 6;

pub enum Finder {
    Scan(Vec<JsonPath>),
    /// Paths that each name one value, and so take no longer than reading the document.
    Read(Paths),
    /// With wildcards and filters, time and memory can multiply.
    Search(Program<Paths>, LimitSettings),
}

impl Finder {
    pub fn new(paths: Vec<JsonPath>, limits: LimitSettings) -> Result<Self, ConfigError> {
        if paths.len() <= MAX_SCANS && paths.iter().all(JsonPath::is_plain) {
            return Ok(Finder::Scan(paths));
        }
        if paths.iter().all(JsonPath::is_definite) {
            return Ok(Finder::Read(Paths(paths)));
        }
        let sources: Vec<String> = paths.iter().map(|path| path.as_str().to_owned()).collect();
        Ok(Finder::Search(Program::new(&sources).map_err(ConfigError::general)?, limits))
    }

    /// For each path, the JSON text of what it selects, or `None` if it is not in the document.
    pub fn find<'t>(&self, text: &'t str, tx: &Transaction) -> Result<Vec<Option<Cow<'t, str>>>> {
        let found = match self {
            Finder::Scan(paths) => {
                return paths.iter().map(|path| Ok(path.scan(text).map_err(json::invalid)?.map(Cow::from))).collect();
            }
            Finder::Read(paths) => paths.read(&json::parse(text)?)?,
            Finder::Search(program, limits) => {
                program.run(&(), text.as_bytes(), limits.for_document(text.as_bytes()), tx)?.0
            }
        };
        Ok(found.into_iter().map(|result| result.map(Cow::from)).collect())
    }
}

pub struct Paths(Vec<JsonPath>);

impl Paths {
    fn read(&self, document: &serde_json::Value) -> Result<Vec<Option<String>>> {
        let read = |path: &JsonPath| Ok(path.read(document).map_err(Error::data)?.map(|value| value.to_string()));
        self.0.iter().map(read).collect()
    }
}

leat_worker::entry_point!(Paths);

impl Task for Paths {
    const NAME: &'static str = "json-path";
    const SUBJECT: &'static str = "The JsonPath";

    type Source = Vec<String>;
    type Input = ();
    type Output = Vec<Option<String>>;

    fn compile(paths: Vec<String>) -> Result<Self, String> {
        let paths: Result<_, _> = paths.iter().map(|path| JsonPath::new(path)).collect();
        paths.map(Paths).map_err(|error| error.to_string())
    }

    fn run(&self, (): (), text: Vec<u8>) -> Result<(Self::Output, Vec<u8>)> {
        let document = json::parse(&json::text(&text)?)?;
        leat_worker::start_clock();
        Ok((self.read(&document)?, Vec::new()))
    }
}
