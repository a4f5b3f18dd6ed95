//! Between the FlowFiles of a preview and their written form.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use leat_sdk::{FAILURE_REASON, MAX_SAMPLE};

use crate::{ApiError, PreviewFlowFile, SampleFlowFile};

pub(crate) fn read_sample(content: impl Read) -> Result<Vec<u8>, ApiError> {
    let mut bytes = Vec::new();
    content.take(MAX_SAMPLE.0 + 1).read_to_end(&mut bytes).map_err(ApiError::failed)?;
    if bytes.len() as u64 > MAX_SAMPLE.0 {
        return Err(ApiError::bad_request(format!("A sample can have {MAX_SAMPLE} at most. Choose a smaller one.")));
    }
    Ok(bytes)
}

impl SampleFlowFile {
    pub(crate) fn of(bytes: &[u8], attributes: impl IntoIterator<Item = (String, String)>) -> Self {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(String::from);
        // The copy has a `uuid` of its own, and has not failed yet.
        let attributes = attributes.into_iter().filter(|(name, _)| name != "uuid" && name != FAILURE_REASON).collect();
        let base64 = text.is_none().then(|| BASE64_STANDARD.encode(bytes));
        Self { text, base64, attributes: Some(attributes), ..Self::default() }
    }

    pub(super) fn content(&self, folder: &Path) -> Result<Option<Vec<u8>>, ApiError> {
        match (&self.text, &self.base64, &self.file) {
            (None, None, None) => Ok(None),
            (Some(text), None, None) => read_sample(text.as_bytes()).map(Some),
            (None, Some(encoded), None) => {
                read_sample(&BASE64_STANDARD.decode(encoded).map_err(ApiError::bad_request)?[..]).map(Some)
            }
            (None, None, Some(file)) => {
                let path = folder.join(file);
                read_sample(File::open(&path).map_err(|error| ApiError::io("read", &path, error))?).map(Some)
            }
            _ => Err(ApiError::bad_request("Give content as one of `text`, `base64` and `file`.")),
        }
    }
}

impl From<&PreviewFlowFile> for SampleFlowFile {
    fn from(shown: &PreviewFlowFile) -> Self {
        Self { settings: shown.settings.clone(), ..Self::of(&shown.bytes, shown.attributes.clone()) }
    }
}
