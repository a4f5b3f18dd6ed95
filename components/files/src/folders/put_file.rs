use std::sync::Arc;

use leat_file_store::{Conflict, Destination, FileSystem, Local, MountSettings, Putter, mode, parse_time};
use leat_sdk::{Component, ConfigError, Example, Expr, Processor, Result, Setup, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::on_file_system::OnFileSystem;

/// Writes each FlowFile to a folder, under its `filename`.
///
/// A file is written under a hidden temporary name, synced to disk and then renamed, so nobody sees
/// part of one. A file that is there already with the same bytes counts as delivered, so writing
/// again after a crash causes no conflict.
///
/// While the folder is full, not writable or on a share that is no longer mounted, FlowFiles wait in
/// their queue. NiFi sends them to `failure`, or writes to the disk beneath the share.
#[derive(Deserialize, JsonSchema)]
pub struct PutFile {
    /// The folder. Nothing is written outside the part that comes before any expression: with
    /// `out/${path}` that is `out`, and with `${path}` alone the flow's folder. A `filename` or an
    /// attribute that leads elsewhere, by `..`, an absolute path or a link, goes to `failure`.
    #[schemars(extend("format" = "folder"))]
    directory: Expr,
    /// What to do if a file of that name exists with other content.
    #[schemars(extend("default" = "fail"))]
    conflict_resolution_strategy: Conflict,
    /// Whether folders are created as they are needed.
    #[schemars(extend("default" = true))]
    create_missing_directories: bool,
    /// The file's modification time, such as `${file.lastModifiedTime}`.
    #[schemars(extend("advanced" = true))]
    last_modified_time: Option<Expr>,
    /// The file's permissions, such as `rw-r-----` or `640`.
    #[schemars(extend("advanced" = true))]
    permissions: Option<Expr>,
    #[serde(flatten)]
    mount: MountSettings,
}

impl Component for PutFile {
    fn spec() -> Spec {
        Putter::describe("PutFile").example(
            Example::new("A folder for each region", r#"properties.directory = "out/${region}""#)
                .input(&[("filename", "orders.csv"), ("region", "north")], "id\n1\n")
                .output_attributes("success", &[("filename", "orders.csv")])
                .file_after("out/north/orders.csv", "id\n1\n"),
        )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        self.build_on(Arc::new(Local), setup)
    }
}

impl OnFileSystem for PutFile {
    fn build_on(self, files: Arc<dyn FileSystem>, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let literal =
            |value: &Option<Expr>| value.as_ref().and_then(|value| value.as_literal()).unwrap_or("").to_owned();
        mode(&literal(&self.permissions)).map_err(|error| ConfigError::property("permissions", error))?;
        parse_time(&literal(&self.last_modified_time))
            .map_err(|error| ConfigError::property("last_modified_time", error))?;
        let mounts = self.mount.mounts(files.clone(), setup);
        let destination = Destination::new(files, self.directory, self.create_missing_directories, setup).on(mounts);
        let mut putter = Putter::new(destination, self.conflict_resolution_strategy, setup);
        putter.modified = self.last_modified_time;
        putter.permissions = self.permissions;
        Ok(Processor::batch(putter))
    }
}
