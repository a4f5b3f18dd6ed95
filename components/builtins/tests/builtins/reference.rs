//! Keeps `docs/reference` true. `LEAT_UPDATE=1` rewrites it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use leat_builtins::registry;

use crate::page::{index, page};

#[test]
fn the_reference_has_a_current_page_for_each_type_and_no_other() {
    let registry = registry();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference");
    let catalog = registry.catalog();
    let pages = catalog.types.iter().map(|(name, spec)| (format!("{name}.md"), page(spec, catalog)));
    let pages: BTreeMap<_, _> = pages.chain([("README.md".into(), index(catalog))]).collect();

    let found = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut stale: BTreeSet<_> = found.filter(|name| name.ends_with(".md")).chain(pages.keys().cloned()).collect();
    stale.retain(|name| fs::read_to_string(folder.join(name)).ok().as_ref() != pages.get(name));

    if std::env::var_os("LEAT_UPDATE").is_none() {
        return assert!(stale.is_empty(), "run `cargo xtask docs`, as these pages are out of date: {stale:?}");
    }
    for name in stale {
        match pages.get(&name) {
            Some(text) => fs::write(folder.join(name), text).unwrap(),
            None => fs::remove_file(folder.join(name)).unwrap(),
        }
    }
}
