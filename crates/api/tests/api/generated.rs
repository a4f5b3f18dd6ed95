//! Keeps the window's TypeScript types in step with the Rust ones.

use std::collections::BTreeMap;
use std::path::Path;

use leat_api::*;
use leat_model::{Catalog, QueueListing};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.by_name.insert(T::ident(&self.config), declaration).is_none() {
            T::visit_dependencies(self);
        }
    }
}

fn typescript() -> String {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, by_name: BTreeMap::new() };
    macro_rules! declare {
        ($($root:ty),*) => { $(declarations.visit::<$root>();)* };
    }
    declare!(ApiError, Catalog, LiveEvent, History, HistoryQuery);
    declare!(Home, ThemeRequest, NewFlowRequest, OpenRequest, Viewport, leat_nifi::ImportReport);
    declare!(EditRequest, EditReply, RevisionRequest, CopyRequest, CopyReply, ParameterSetRequest);
    declare!(KeychainStatus, SecretRequest, ExpressionFunction, EvaluateRequest, Evaluation);
    declare!(ControlRequest, IdRequest, VerifyReply, StateQuery, StatePage);
    declare!(ListQueueRequest, QueueListing, DropRequest, RetryRequest, MoveQueueRequest, Count);
    declare!(ContentQuery, SaveContentRequest, ProvenanceQuery, ProvenancePage);
    declare!(
        LineageQuery,
        leat_model::Lineage,
        ReplayRequest,
        ReplayReply,
        ExportRequest,
        AuditEntry,
        leat_model::Change
    );
    declare!(ConnectorFile, ConnectorRequest, StepVerdict);
    declare!(SampleRequest, PreviewRequest, PreviewStep, TestResult, ContentDiffQuery, Trial);
    let header = "// Generated from the Rust types. Run the API's tests with LEAT_UPDATE=1 to renew it.\n";
    let parts: Vec<String> = [header.into()].into_iter().chain(declarations.by_name.into_values()).collect();
    parts.join("\n").lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
fn the_generated_typescript_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ui/src/generated/index.ts");
    let current = typescript();
    if std::env::var_os("LEAT_UPDATE").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    let committed = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    assert!(committed == current, "{} is out of date: run with LEAT_UPDATE=1", path.display());
}
