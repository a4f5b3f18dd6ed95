//! The Connectors that can be added: those that are shipped, and those that this user saved.

use std::fs;
use std::path::PathBuf;

use leat_flow::Document;
use leat_store::{RealDisk, replace_file};

use crate::{ApiError, ConnectorFile, Profile, Reply};

const SUFFIX: &str = ".connector.toml";
const SHIPPED: [&str; 4] = [
    include_str!("../../../connectors/kafka-to-s3.connector.toml"),
    include_str!("../../../connectors/sftp-to-folder.connector.toml"),
    include_str!("../../../connectors/folder-to-s3.connector.toml"),
    include_str!("../../../connectors/table-to-parquet.connector.toml"),
];

fn folder(profile: &Profile) -> PathBuf {
    profile.flows_folder.join("connectors")
}

fn describe(text: String) -> Option<ConnectorFile> {
    let document = Document::parse(&text)
        .inspect_err(|error| tracing::warn!("A Connector cannot be read: {}", error.message))
        .ok()?;
    let (id, connector) = document.flow().connectors().next()?;
    let name = document.flow().groups[id].name.as_ref().unwrap_or(id).clone();
    Some(ConnectorFile { name, description: connector.description.clone(), text })
}

/// It blocks.
pub(crate) fn list(profile: &Profile) -> Vec<ConnectorFile> {
    let mut own: Vec<_> =
        fs::read_dir(folder(profile)).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    own.sort();
    let own = own
        .iter()
        .filter(|path| path.to_string_lossy().ends_with(SUFFIX))
        .filter_map(|path| fs::read_to_string(path).ok());
    SHIPPED.map(String::from).into_iter().chain(own).filter_map(describe).collect()
}

/// Gives the path of the new file. It blocks.
pub(crate) fn save(profile: &Profile, group: &str, text: &str) -> Reply<PathBuf> {
    let path = folder(profile).join(group.replace(|c: char| !c.is_alphanumeric(), "-") + SUFFIX);
    if path.exists() {
        return Err(ApiError::bad_request(format!("{} exists already. Rename or remove it first.", path.display())));
    }
    let saved = fs::create_dir_all(folder(profile)).and_then(|()| replace_file(&RealDisk, &path, text.as_bytes()));
    saved.map_err(|error| ApiError::io("save", &path, error))?;
    Ok(path)
}
