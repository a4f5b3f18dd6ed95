//! Lists the files of `flows/` for `src/examples.rs` to embed.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let flows = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../flows");
    println!("cargo::rerun-if-changed={}", flows.display());

    // Running an example in place leaves `.leat`, `out` or a database beside it.
    let is_original = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "out" && !name.ends_with(".db")
    };
    let mut list = String::from("&[\n");
    for entry in WalkDir::new(&flows).sort_by_file_name().into_iter().filter_entry(is_original) {
        let entry = entry?;
        if entry.depth() > 1 && entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&flows)?.to_string_lossy().replace('\\', "/");
            writeln!(list, "({name:?}, include_bytes!({:?})),", entry.path())?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("examples.rs"), list + "]")?)
}
