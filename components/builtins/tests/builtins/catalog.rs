use std::panic::{AssertUnwindSafe, catch_unwind};

use leat_builtins::registry;
use leat_sdk::testing::run_example;

#[test]
fn every_type_has_an_example_that_does_what_it_shows() {
    let registry = registry();
    let fails = |name: &&String| {
        let folder = tempfile::tempdir().unwrap();
        catch_unwind(AssertUnwindSafe(|| run_example(&registry, name, folder.path()))).is_err()
    };
    let failed: Vec<_> = registry.catalog().types.keys().filter(fails).collect();
    assert!(failed.is_empty(), "these examples fail: {failed:?}");
}

#[test]
fn every_type_and_each_of_its_parts_has_help() {
    let mut unexplained = Vec::new();
    for (name, spec) in registry().catalog().types.iter() {
        let mut helps = vec![("summary", &spec.summary)];
        helps.extend(spec.properties.iter().map(|property| (property.key.as_str(), &property.help)));
        helps.extend(spec.dynamic.iter().map(|dynamic| ("dynamic", &dynamic.help)));
        helps.extend(spec.relationships.iter().map(|relationship| (relationship.name.as_str(), &relationship.help)));
        helps.extend(spec.writes_attributes.iter().map(|attribute| (attribute.name.as_str(), &attribute.help)));
        let lacking = helps.into_iter().filter(|(_, help)| help.trim().is_empty());
        unexplained.extend(lacking.map(|(part, _)| format!("{name}: {part}")));
    }
    assert!(unexplained.is_empty(), "these have no help: {unexplained:#?}");
}

/// The catalog takes these families folder by folder, so a new folder could be forgotten.
#[test]
fn the_catalog_has_every_type_of_each_family() {
    let mut families = leat_sdk::Registry::default();
    leat_cloud_storage::register(&mut families);
    leat_control::register(&mut families);
    leat_files::register(&mut families);
    leat_formats::register(&mut families);
    leat_tables::register(&mut families);
    leat_text::register(&mut families);
    let registry = registry();
    for name in families.catalog().types.keys() {
        assert!(registry.catalog().types.get(name).is_some(), "add the folder of {name} to `GROUPS`");
    }
}
