//! `NAME.tests.toml`. A change to one test leaves the others, and all comments outside it, as they are written.

use std::path::Path;
use std::{fs, io};

use leat_store::{RealDisk, replace_file};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, Item};

use crate::{ApiError, Case, ErrorCode};

const VERSION: u32 = 1;

/// Held from reading a file to writing it, so that one client's change does not undo another's.
static CHANGING: Mutex<()> = Mutex::new(());

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(skip_serializing)]
    leat: u32,
    #[serde(default)]
    test: Vec<Case>,
}

pub(super) struct TestsFile {
    text: String,
    pub cases: Vec<Case>,
}

impl TestsFile {
    pub fn read(path: &Path) -> Result<Self, ApiError> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => format!("leat = {VERSION}"),
            text => text.map_err(|error| ApiError::io("read", path, error))?,
        };
        let Written { leat, test } = toml_edit::de::from_str(&text)
            .map_err(|error| ApiError::bad_request(format!("{}: {error}", path.display())))?;
        if leat != VERSION {
            return Err(ApiError::bad_request(format!(
                "{} has format {leat}. This Leat reads format {VERSION}.",
                path.display()
            )));
        }
        Ok(Self { text, cases: test })
    }

    /// `change` gives the new text.
    pub fn change(path: &Path, change: impl FnOnce(&Self) -> Result<String, ApiError>) -> Result<(), ApiError> {
        let _alone = CHANGING.lock();
        let text = change(&Self::read(path)?)?;
        replace_file(&RealDisk, path, text.as_bytes()).map_err(|error| ApiError::io("save", path, error))
    }

    pub fn add(&self, case: Case) -> Result<String, ApiError> {
        if case.name.trim().is_empty() || self.cases.iter().any(|other| other.name == case.name) {
            return Err(ApiError::bad_request("Give the test a name that no other has."));
        }
        let added = toml_edit::ser::to_string_pretty(&Written { leat: VERSION, test: vec![case] });
        Ok(format!("{}\n\n{}", self.text.trim_end(), added.map_err(ApiError::failed)?))
    }

    pub fn replace(&self, case: &Case) -> Result<String, ApiError> {
        let index = self.index_of(&case.name)?;
        let as_table = |case| toml_edit::ser::to_document(case).map_err(ApiError::failed);
        let before = as_table(&self.cases[index])?;
        let mut after = as_table(case)?;
        self.edited(|tests| {
            let Some(test) = tests.get_mut(index) else { return };
            for key in ["at", "input", "pretend", "expect"] {
                if before.get(key).map(Item::to_string) == after.get(key).map(Item::to_string) {
                    continue;
                }
                test.remove(key);
                if let Some(item) = after.remove(key) {
                    test.insert(key, item.into_array_of_tables().map_or_else(|plain| plain, Item::ArrayOfTables));
                }
            }
        })
    }

    pub fn remove(&self, name: &str) -> Result<String, ApiError> {
        let index = self.index_of(name)?;
        self.edited(|tests| _ = tests.remove(index))
    }

    fn index_of(&self, name: &str) -> Result<usize, ApiError> {
        let named: Vec<_> = (0..self.cases.len()).filter(|index| self.cases[*index].name == name).collect();
        match named[..] {
            [index] => Ok(index),
            [] => Err(ApiError::new(ErrorCode::NotFound, format!("There is no test `{name}`."))),
            _ => Err(ApiError::bad_request(format!(
                "Several tests are named `{name}`. Give each its own name in the tests file."
            ))),
        }
    }

    fn edited(&self, edit: impl FnOnce(&mut ArrayOfTables)) -> Result<String, ApiError> {
        let mut document: DocumentMut = self.text.parse().map_err(ApiError::failed)?;
        let tests = std::mem::take(&mut document["test"]).into_array_of_tables();
        let mut tests =
            tests.map_err(|_| ApiError::bad_request("Write each test of the tests file as a `[[test]]` table."))?;
        edit(&mut tests);
        document["test"] = Item::ArrayOfTables(tests);
        Ok(document.to_string())
    }
}
