//! Importing a NiFi flow to a new flow file. Its report is kept beside it, as `NAME.import.json`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use leat_flow::Document;
use leat_nifi_import::{ImportReport, MAX_IMPORT_BYTES};
use leat_sdk::Registry;
use leat_store::{RealDisk, replace_file};
use serde::{Deserialize, Serialize};

use crate::{ApiError, ErrorCode, FlowLocation, Profile};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct ReportFile {
    leat: u32,
    report: ImportReport,
}

pub struct Imported {
    pub document: Document,
    pub report: ImportReport,
}

impl Imported {
    pub fn read(path: &Path, registry: &Registry) -> Result<Self, ApiError> {
        let mut bytes = Vec::new();
        // One byte past the limit is enough to have it refused.
        let read = File::open(path).and_then(|file| file.take(MAX_IMPORT_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| {
            ApiError::new(ErrorCode::BadRequest, format!("Could not read {}: {error}.", path.display()))
        })?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let imported = leat_nifi_import::import(&bytes, name.split('.').next().unwrap_or_default(), registry);
        let (document, report) = imported
            .map_err(|error| ApiError::new(ErrorCode::BadRequest, format!("{name} cannot be imported. {error}")))?;
        Ok(Self { document, report })
    }

    /// Never over another flow.
    pub fn save(&self, file: &Path, profile: &Profile) -> Result<FlowLocation, ApiError> {
        let location = FlowLocation::create(file, &self.document, profile)?;
        let text = serde_json::to_vec_pretty(&ReportFile { leat: VERSION, report: self.report.clone() });
        let path = report_file(&location);
        replace_file(&RealDisk, &path, &text.map_err(ApiError::failed)?)
            .map_err(|error| ApiError::io("write", &path, error))?;
        Ok(location)
    }
}

fn report_file(flow: &FlowLocation) -> PathBuf {
    flow.folder.join(format!("{}.import.json", flow.name()))
}

pub(crate) fn report(flow: &FlowLocation) -> Result<Option<ImportReport>, ApiError> {
    let path = report_file(flow);
    match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<ReportFile>(&bytes)?)) {
        Ok(file) => Ok(Some(file.report)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(ApiError::io("read", &path, error)),
    }
}

pub(crate) fn discard_report(flow: &FlowLocation) -> Result<(), ApiError> {
    let path = report_file(flow);
    fs::remove_file(&path).map_err(|error| ApiError::io("remove", &path, error))
}
