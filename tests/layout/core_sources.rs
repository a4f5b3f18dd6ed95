//! What the sources of the engine and the store may name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// The attributes that begin so mean the same in every flow. All others belong to one system or family.
const COMMON_PREFIXES: &[&str] = &["failure", "fragment", "mime"];

/// By their path from `src`.
type Sources = BTreeMap<String, String>;

/// With no comments, which may give a processor as an example or link to any module.
fn sources(folder: &str) -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates").join(folder).join("src");
    let comment = Regex::new(r"(?m)(^|\s)//.*").unwrap();
    let mut sources = Sources::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
            sources.insert(name, comment.replace_all(&fs::read_to_string(&path).unwrap(), "").into_owned());
        }
    }
    sources
}

/// The first segment of each path that follows `prefix`, as in `crate::a::B` or `crate::{a::B, C}`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let first_name = |path: &'a str| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let mut names = Vec::new();
    for (start, _) in code.match_indices(prefix) {
        let rest = &code[start + prefix.len()..];
        if !rest.starts_with('{') {
            names.extend(first_name(rest));
            continue;
        }
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 1 && matches!(character, '{' | ',') {
                names.extend(first_name(&rest[at + 1..]));
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn top_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

/// The top-level modules that each imports, by their path or through what `lib.rs` exports.
fn imports(sources: &Sources) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut homes: BTreeMap<_, _> = sources.keys().map(|file| (top_module(file), top_module(file))).collect();
    for module in sources.keys().map(|file| top_module(file)) {
        homes.extend(names_after(&format!("{module}::"), &sources["lib.rs"]).into_iter().map(|name| (name, module)));
    }
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (file, code) in sources {
        let module = top_module(file);
        let depth = file.trim_end_matches("/mod.rs").split('/').count();
        let names = [names_after("crate::", code), names_after(&"super::".repeat(depth), code)].concat();
        let used = names.into_iter().filter_map(|name| homes.get(name).copied());
        imports.entry(module).or_default().extend(used.filter(|used| *used != module));
    }
    imports
}

/// What is left when the modules that import nothing, or that nothing imports, are taken away again and again.
fn circles(sources: &Sources) -> BTreeMap<&str, BTreeSet<&str>> {
    let mut left = imports(sources);
    loop {
        let before = left.clone();
        left.retain(|module, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if left == before {
            return left;
        }
    }
}

/// Each place that names a type of component, or an attribute of one system.
fn mentions(sources: &Sources) -> Vec<String> {
    let registry = leat_builtins::registry();
    let mut patterns = BTreeSet::new();
    for (name, spec) in registry.catalog().types.iter() {
        // Wait, Notify and Funnel are plain words too, so they count only as a whole string.
        let is_one_word = name.matches(char::is_uppercase).count() == 1;
        patterns.insert(if is_one_word { format!("\"{name}\"") } else { format!(r"\b{name}\b") });
        for attribute in &spec.writes_attributes {
            if let Some((prefix, _)) = attribute.name.split_once('.')
                && !COMMON_PREFIXES.contains(&prefix)
            {
                patterns.insert(format!(r#""{}\.[a-z][\w.]*""#, regex::escape(prefix)));
            }
        }
    }
    let pattern = Regex::new(&Vec::from_iter(patterns).join("|")).unwrap();
    let mut mentions = Vec::new();
    for (file, code) in sources {
        mentions.extend(pattern.find_iter(code).map(|found| format!("{file}: {}", found.as_str())));
    }
    mentions
}

fn made_up(files: &[(&str, &str)]) -> Sources {
    files.iter().map(|(file, code)| (file.to_string(), code.to_string())).collect()
}

#[test]
fn the_modules_of_the_engine_import_each_other_in_no_circle() {
    let sources = sources("engine");
    let circles = circles(&sources);
    assert!(circles.is_empty(), "these modules import each other: {circles:#?}");
}

#[test]
fn a_circle_is_found_however_the_import_is_written() {
    for import in ["use crate::a::A;", "use crate::{c::{C, D}, a};", "use super::super::a::A;", "crate::A::new()"] {
        let sources = made_up(&[
            ("lib.rs", "pub use a::{A, Other};"),
            ("a.rs", "use crate::b::B;"),
            ("b/inner.rs", import),
            ("c.rs", ""),
        ]);
        assert_eq!(Vec::from_iter(circles(&sources).into_keys()), ["a", "b"], "{import}");
    }
}

#[test]
fn the_engine_and_the_store_name_no_processor_and_no_attribute_of_one_system() {
    for folder in ["engine", "store"] {
        let mentions = mentions(&sources(folder));
        assert!(mentions.is_empty(), "{folder} must learn these from a specification: {mentions:#?}");
    }
}

#[test]
fn a_mention_is_found_in_a_string_or_a_name() {
    let code = r#"kind == "Wait"; FetchS3Object::spec(); get("s3.length"); Notify::new(); get("fragment.index")"#;
    let found = mentions(&made_up(&[("a.rs", code)]));
    assert_eq!(found, [r#"a.rs: "Wait""#, "a.rs: FetchS3Object", r#"a.rs: "s3.length""#]);
}
