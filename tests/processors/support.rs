//! What the tests of every family use.

use std::path::Path;
use std::sync::LazyLock;

use leat_component_utils::Charset;
use leat_sdk::Registry;
use leat_sdk::testing::{Output, TestRunner};

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    leat_control::register(&mut registry);
    leat_files::register(&mut registry);
    leat_text::register(&mut registry);
    registry
});

pub fn runner(type_name: &str, settings: &str) -> TestRunner {
    runner_in(Path::new("."), type_name, settings)
}

pub fn runner_in(folder: &Path, type_name: &str, settings: &str) -> TestRunner {
    TestRunner::in_folder(&REGISTRY, type_name, settings, folder).unwrap_or_else(|error| panic!("{error}"))
}

/// Why these settings are invalid.
pub fn refusal(type_name: &str, settings: &str) -> String {
    TestRunner::new(&REGISTRY, type_name, settings).err().expect("the settings were accepted").message
}

pub fn texts(outputs: &[Output]) -> Vec<&str> {
    outputs.iter().map(Output::text).collect()
}

pub fn encoded(charset: &str, text: &str) -> Vec<u8> {
    Charset::for_label(charset).unwrap().encode(text).unwrap().into()
}

/// One attribute of each, empty where it is missing.
pub fn values<'a>(outputs: &'a [Output], attribute: &str) -> Vec<&'a str> {
    outputs.iter().map(|output| output.attribute(attribute).unwrap_or_default()).collect()
}

/// The reason of the one FlowFile that went to this relationship.
pub fn reason(runner: &mut TestRunner, relationship: &str) -> String {
    let failed = runner.take(relationship);
    assert_eq!(failed.len(), 1, "{failed:?}");
    values(&failed, leat_sdk::FAILURE_REASON)[0].into()
}
