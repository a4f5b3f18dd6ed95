//! The example flows, which are built into the program.

use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexSet;
use leat_flow::{Document, FLOW_SUFFIX};

use crate::{ApiError, ErrorCode, ExampleFlow};

/// By path from `flows/`, such as `NAME/NAME.flow.toml`.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

pub fn list() -> Vec<ExampleFlow> {
    let describe = |(path, bytes): &(&str, &[u8])| {
        let (id, file) = path.split_once('/')?;
        file.strip_suffix(FLOW_SUFFIX).filter(|stem| *stem == id)?;
        let flow = Document::from_bytes(bytes).ok()?.flow().clone();
        let kinds: IndexSet<_> = flow.processors.into_values().map(|processor| processor.type_name).collect();
        Some(ExampleFlow {
            id: id.into(),
            types: kinds.into_iter().take(5).collect(),
            name: flow.name,
            description: flow.description,
        })
    };
    FILES.iter().filter_map(describe).collect()
}

/// The flow file of this user's copy, which is made on first use and theirs from then on.
pub fn copy(id: &str, flows_folder: &Path) -> Result<PathBuf, ApiError> {
    if !list().iter().any(|example| example.id == id) {
        return Err(ApiError::new(ErrorCode::NotFound, format!("There is no example `{id}`.")));
    }
    let folder = flows_folder.join(id);
    let flow_file = folder.join(format!("{id}{FLOW_SUFFIX}"));
    if !flow_file.exists() {
        write_files(id, flows_folder, &flow_file).map_err(|error| ApiError::io("write", &folder, error))?;
    }
    Ok(flow_file)
}

/// The flow file comes last, so that a copy that was cut short is finished the next time.
fn write_files(id: &str, flows_folder: &Path, flow_file: &Path) -> io::Result<()> {
    let own = FILES.iter().filter(|(path, _)| Path::new(path).starts_with(id));
    let mut files: Vec<_> = own.map(|(path, bytes)| (flows_folder.join(path), bytes)).collect();
    files.sort_by_key(|(path, _)| path == flow_file);
    for (path, bytes) in files.iter().filter(|(path, _)| !path.exists()) {
        fs::create_dir_all(path.parent().unwrap_or(flows_folder))?;
        leat_store::replace_file(&leat_store::RealDisk, path, bytes)?;
    }
    Ok(())
}
