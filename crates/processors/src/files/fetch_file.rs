use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leat_sdk::{
    BatchProcessor, Category, Component, ConfigError, Error, Example, Expr, FlowFile, Level, Next, Processor, Result,
    Setup, Shape, Spec, Transaction, async_trait,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::completion::{Completion, Move, MoveConflict, complete_all};
use super::local::Local;
use super::names::Confined;
use super::putting::Destination;
use super::reading::{BYTES_PER_COMMIT, read};
use super::store::FileStore;

const FILES_PER_COMMIT: u64 = 250;
const COMPLETION_RETRY_MILLIS: i64 = 30_000;
/// A file that is open for writing and was touched this recently is taken to be unfinished.
const ACTIVE_WRITER_MILLIS: i64 = 60_000;

/// Reads a file into the FlowFile that names it, usually one from ListFile.
///
/// A file that changes while it is read goes to `failure`, never on in part. ListFile lists it again
/// when it has settled.
///
/// The file is deleted or moved only when its data is safe on disk, and only if it is still as it
/// was read. If that fails, or a crash comes first, it is tried again later.
#[derive(Deserialize, JsonSchema)]
pub struct FetchFile {
    /// The file's path. If it begins with a folder that is written out, attributes cannot lead out of
    /// that folder with `..`.
    #[schemars(extend("default" = "${absolute.path}/${filename}"))]
    file_to_fetch: Expr,
    /// What becomes of the file afterwards.
    #[schemars(extend("default" = "none"))]
    completion_strategy: CompletionStrategy,
    /// The folder to move it to, which is created if need be. It confines attributes as PutFile's does.
    #[schemars(extend("format" = "folder"))]
    move_destination_directory: Option<Expr>,
    /// What to do if that folder has a file of the same name.
    #[schemars(extend("default" = "rename", "advanced" = true))]
    move_conflict_strategy: MoveConflict,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum CompletionStrategy {
    /// It stays.
    None,
    /// It is moved to another folder.
    MoveFile,
    /// It is deleted.
    DeleteFile,
}

/// The state has the completions that are still to be done, by the uuid of their FlowFile.
struct Fetcher {
    config: FetchFile,
    flow_dir: PathBuf,
    confined: Option<Confined>,
    move_to: Option<Destination>,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Default)]
struct Progress {
    /// Keys to remove from the state.
    done: Vec<String>,
    failures: Vec<String>,
    retry_at: i64,
}

/// A relationship and a reason.
type Refusal = (&'static str, String);

impl Component for FetchFile {
    fn spec() -> Spec {
        let settings = r#"properties.file_to_fetch = "inbox/${filename}"
            properties.completion_strategy = "move-file"
            properties.move_destination_directory = "done""#;
        Spec::new("FetchFile", Category::Transform, Shape::Batch)
            .side_effect_free()
            .brings_in_data()
            .relationship("success", "FlowFiles with the content of their file.")
            .parks("not.found", "There is no such file.")
            .parks("permission.denied", "The file may not be read.")
            .parks("failure", "The file changed while it was read, or cannot be read for another reason.")
            .example(
                Example::new("Read a file and put it away", settings)
                    .file_before("inbox/orders.csv", "id\n1\n")
                    .input(&[("filename", "orders.csv")], "")
                    .output("success", &[], "id\n1\n")
                    .file_after("done/orders.csv", "id\n1\n"),
            )
    }

    fn build(self, setup: &mut Setup) -> Result<Processor, ConfigError> {
        let move_to = match (&self.completion_strategy, self.move_destination_directory.clone()) {
            (CompletionStrategy::MoveFile, None) => {
                return Err(ConfigError::property("move_destination_directory", "Choose the folder to move files to."));
            }
            (CompletionStrategy::MoveFile, Some(folder)) => {
                Some(Destination::new(Arc::new(Local), folder, true, setup))
            }
            _ => None,
        };
        let path = &self.file_to_fetch;
        let names_folder = path.as_literal().is_none() && path.literal_prefix().contains(std::path::is_separator);
        let confined = names_folder.then(|| Confined::new(path.clone(), setup));
        let flow_dir = setup.flow_dir().into();
        Ok(Processor::batch(Fetcher { config: self, flow_dir, confined, move_to, progress: Arc::default() }))
    }
}

#[async_trait]
impl BatchProcessor for Fetcher {
    async fn process(&self, batch: Vec<FlowFile>, tx: &mut Transaction) -> Result<Next> {
        let (mut completions, retry_at) = self.unfinished(tx);
        let (mut bytes, mut is_cut_short) = (0, false);
        for mut flowfile in batch {
            is_cut_short |= bytes >= BYTES_PER_COMMIT || tx.is_stopping();
            if is_cut_short {
                tx.put_back(flowfile);
                continue;
            }
            match self.fetch(&mut flowfile, tx) {
                Ok(Ok(completion)) => {
                    bytes += flowfile.size();
                    completions.extend(completion.map(|completion| (flowfile.uuid(), completion)));
                    tx.send(flowfile, "success")?;
                }
                Ok(Err((relationship, reason))) => {
                    flowfile.penalize();
                    tx.fail_to(flowfile, relationship, reason)?;
                }
                Err(Error::Data(reason)) => tx.fail(flowfile, reason)?,
                Err(fault) => return Err(fault),
            }
        }
        if completions.is_empty() && !is_cut_short {
            return Ok(retry_at.map_or(Next::Idle, Next::IdleUntil));
        }
        self.complete_after_sync(completions, tx).map(|()| Next::Now)
    }

    fn batch_size(&self) -> u64 {
        FILES_PER_COMMIT
    }
}

impl Fetcher {
    fn fetch(&self, flowfile: &mut FlowFile, tx: &Transaction) -> Result<Result<Option<Completion>, Refusal>> {
        let path: PathBuf = match &self.confined {
            Some(confined) => confined.root.join(confined.below_root(flowfile)?),
            None => self.flow_dir.join(self.config.file_to_fetch.evaluate(flowfile)?).components().collect(),
        };
        let stat = match Local.stat(&path) {
            Ok(stat) => stat,
            Err(error) => return Ok(Err(refusal(&path, &error))),
        };
        let move_to = self.move_to.as_ref().map(|folder| self.plan_move(&path, folder, flowfile)).transpose()?;
        let is_unfinished = tx.now() - stat.touched_at < ACTIVE_WRITER_MILLIS && Local.is_being_written(&path);
        match if is_unfinished { Ok(None) } else { read(&Local, &path, &stat, tx) } {
            Ok(Some(content)) => flowfile.set_content(content),
            Ok(None) => {
                return Ok(Err(("failure", format!("{} is still being written. Retry later.", path.display()))));
            }
            Err(error) => return Ok(Err(refusal(&path, &error))),
        }
        flowfile.fetched_from(Local.uri(&path));
        let completes = self.config.completion_strategy != CompletionStrategy::None;
        Ok(Ok(completes.then_some(Completion { path, version: stat.version, move_to })))
    }

    fn plan_move(&self, path: &Path, destination: &Destination, flowfile: &FlowFile) -> Result<Move> {
        let (name, conflict) = (path.file_name().unwrap_or_default(), self.config.move_conflict_strategy);
        let target = destination.open()?.prepare(name.as_ref(), flowfile)?.path;
        if path.parent().and_then(|folder| Local.locate_folder(folder).ok()).as_deref() == target.parent() {
            return Err(Error::data(format!("{} is in the folder to move it to. Choose another.", path.display())));
        }
        if conflict == MoveConflict::Fail && Local.stat(&target).is_ok() {
            return Err(Error::data(format!("It was not fetched, as {} exists already.", target.display())));
        }
        Ok(Move { path: target, conflict, uuid: flowfile.uuid() })
    }

    /// Notes what came of earlier completions. Gives those to try again now, and when the rest are.
    fn unfinished(&self, tx: &mut Transaction) -> (Vec<(String, Completion)>, Option<i64>) {
        let mut progress = self.progress.lock();
        let (done, state) = (std::mem::take(&mut progress.done), tx.committed_state());
        done.iter().for_each(|key| tx.set_state(key, None));
        progress.failures.drain(..).for_each(|message| tx.log(Level::Warning, &message));
        if tx.now() < progress.retry_at {
            return (Vec::new(), (state.len() > done.len()).then_some(progress.retry_at));
        }
        progress.retry_at = tx.now() + COMPLETION_RETRY_MILLIS;
        let left = state.iter().filter(|(key, _)| !done.contains(key));
        (left.filter_map(|(key, text)| Some((key.clone(), serde_json::from_str(text).ok()?))).collect(), None)
    }

    fn complete_after_sync(&self, completions: Vec<(String, Completion)>, tx: &mut Transaction) -> Result<()> {
        for (key, completion) in &completions {
            tx.set_state(key, Some(&serde_json::to_string(completion).map_err(Error::fault)?));
        }
        let (keys, completions): (Vec<_>, Vec<_>) = completions.into_iter().unzip();
        let progress = self.progress.clone();
        if !keys.is_empty() {
            tx.after_sync(async move {
                for (key, outcome) in keys.into_iter().zip(complete_all(&Local, &completions)) {
                    match outcome {
                        Ok(()) => progress.lock().done.push(key),
                        Err(message) => progress.lock().failures.push(message),
                    }
                }
                Ok(())
            });
        }
        Ok(())
    }
}

fn refusal(path: &Path, error: &io::Error) -> Refusal {
    match error.kind() {
        ErrorKind::NotFound => ("not.found", format!("There is no file {}.", path.display())),
        ErrorKind::PermissionDenied => ("permission.denied", format!("{} may not be read.", path.display())),
        _ => ("failure", format!("{} cannot be read: {error}.", path.display())),
    }
}
