//! Takes Logstash's patterns from the `grok` crate here, so that the crate's own regex engine stays out of the program.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let lines: String = grok::patterns().iter().map(|(name, pattern)| format!("{name} {pattern}\n")).collect();
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    fs::write(folder.join("logstash_patterns.txt"), lines)
}
