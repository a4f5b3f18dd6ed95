//! Runs the worked example of a specification.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use leat_flow::{Example, Sample, SampleContent};

use super::{Output, TestRunner};
use crate::Registry;

/// Old enough that a source takes the file as settled.
const FILE_AGE: Duration = Duration::from_secs(3600);
/// The time at which a file was last touched cannot be set back, so the clock moves on instead.
const SETTLING: Duration = Duration::from_secs(2);

/// Panics if the type has no example, or it does not do what it shows. `folder` must be empty.
pub fn run_example(registry: &Registry, type_name: &str, folder: &Path) {
    let example =
        registry.catalog().types[type_name].example.as_ref().unwrap_or_else(|| panic!("{type_name} has no example"));
    write_files(example, folder).expect("could not write the example's files");
    let user = example.settings.strip_prefix("type = \"").and_then(|rest| rest.split_once('"'));
    let (subject, settings) = user.unwrap_or((type_name, &example.settings));
    let mut runner = TestRunner::in_folder(registry, subject, settings, folder)
        .unwrap_or_else(|error| panic!("{type_name}: {error}"));
    if example.needs_server {
        return;
    }
    if !example.files_before.is_empty() {
        runner.advance(SETTLING);
    }
    for input in &example.inputs {
        let attributes: Vec<_> = input.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        runner.enqueue(&attributes, content(input).unwrap_or_default());
    }
    // A source has no input to come to an end, and a second call would be its next turn.
    let outcome = if example.inputs.is_empty() { runner.run() } else { runner.drain() };
    outcome.unwrap_or_else(|fault| panic!("{type_name}: {fault}"));

    let relationships = runner.relationships();
    assert!(
        example.outputs.iter().all(|(name, _)| relationships.contains(name)),
        "{type_name} shows an unknown relationship"
    );
    for relationship in relationships {
        let shown: Vec<_> =
            example.outputs.iter().filter(|(name, _)| *name == relationship).map(|(_, sample)| sample).collect();
        let got = runner.take(&relationship);
        let agree = got.len() == shown.len() && got.iter().zip(&shown).all(|(output, sample)| agrees(output, sample));
        let got: Vec<_> =
            got.iter().map(|output| (&output.attributes, String::from_utf8_lossy(&output.content))).collect();
        assert!(agree, "{type_name} sent to `{relationship}`\n{got:#?}\nand its example shows\n{shown:#?}");
    }
    assert_eq!(runner.take_parked(), [], "{type_name} parked FlowFiles");
    for (path, text) in &example.files_after {
        assert_eq!(fs::read_to_string(folder.join(path)).ok().as_ref(), Some(text), "{type_name}: {path}");
    }
}

fn write_files(example: &Example, folder: &Path) -> std::io::Result<()> {
    for (path, text) in &example.files_before {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, text)?;
        fs::File::options().write(true).open(&path)?.set_modified(SystemTime::now() - FILE_AGE)?;
    }
    Ok(())
}

fn content(sample: &Sample) -> Option<Vec<u8>> {
    match &sample.content {
        SampleContent::Unspecified => None,
        SampleContent::Text(text) => Some(text.clone().into()),
        SampleContent::Hex(digits) => hex::decode(digits).ok(),
    }
}

fn agrees(output: &Output, sample: &Sample) -> bool {
    sample.attributes.iter().all(|(name, value)| output.attribute(name) == Some(value))
        && content(sample).is_none_or(|content| content == output.content)
}
