use std::path::Path;
use std::sync::Arc;

use leat_sdk::{
    Category, Component, ConfigError, Example, FlowFile, Next, Processor, Result, Setup, Shape, Source, Spec,
    Transaction, async_trait,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::listing::{Listing, Taker};
use super::local::Local;
use super::selection::Selection;
use super::store::{FileStore, Stat};

/// Small enough that the next step can start while a large folder is listed.
const FILES_PER_COMMIT: u64 = 1000;

/// Watches a folder, and makes an empty FlowFile for each new or changed file. FetchFile reads it.
///
/// A file is listed when it has settled: it has been left untouched for the settle time and, on a
/// local disk under Linux, no program has it open for writing. The folder is also scanned every 30
/// seconds, for shares that send no word of changes.
///
/// Each file is remembered by itself, so one that arrives with an old modification time is listed
/// too, which NiFi's default misses. A file that is deleted is forgotten. If its whole folder goes
/// away, as a share does, it is remembered for a day.
///
/// A file with a name that is not UTF-8 stays in the backlog, with a warning. Links are followed,
/// but no folder is listed twice.
#[derive(Deserialize, JsonSchema)]
pub struct ListFile {
    #[serde(flatten)]
    selection: Selection,
    /// Whether to look up the owner, group, permissions, and times of creation and last access.
    #[schemars(extend("default" = true, "advanced" = true))]
    include_file_attributes: bool,
}

struct Lister {
    listing: Arc<Listing>,
    describes: bool,
}

struct Round {
    describes: bool,
    listed: u64,
}

impl Component for ListFile {
    fn spec() -> Spec {
        let settings = r#"properties.input_directory = "inbox"
            properties.file_filter = '.*\.csv'"#;
        Listing::describe(Spec::new("ListFile", Category::Source, Shape::Source))
            .relationship("success", "One empty FlowFile for each file.")
            .example(
                Example::new("List the spreadsheets in a folder", settings)
                    .file_before("inbox/may/orders.csv", "id\n1\n")
                    .file_before("inbox/notes.txt", "hello")
                    .output("success", &[("filename", "orders.csv"), ("path", "may/"), ("file.size", "5")], ""),
            )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let listing = Listing::new(Arc::new(Local), self.selection, true, setup);
        Ok(Processor::source(Lister { listing, describes: self.include_file_attributes }))
    }
}

#[async_trait]
impl Source for Lister {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        self.listing.produce(&mut Round { describes: self.describes, listed: 0 }, tx)
    }
}

impl Taker for Round {
    fn wants_more(&self) -> bool {
        self.listed < FILES_PER_COMMIT
    }

    fn take(&mut self, path: &Path, _: &Stat, tx: &mut Transaction) -> Result<Option<FlowFile>> {
        self.listed += 1;
        let mut flowfile = tx.create();
        if self.describes {
            Local.describe(path, &mut flowfile);
        }
        Ok(Some(flowfile))
    }
}
