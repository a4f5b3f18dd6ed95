//! Builds the UI before the window, so that plain `cargo run` and `cargo install` work.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// What the UI is built from, within `ui/`. Its tests and `node_modules` are left out on purpose.
const UI_SOURCES: &[&str] = &["src", "index.html", "package-lock.json", "vite.config.ts"];

fn main() -> Result<()> {
    // The built UI lies in the build cache and not in the checkout, so that the two cannot disagree
    // about whether it exists.
    let built = PathBuf::from(env::var("OUT_DIR")?).join("ui");
    fs::create_dir_all(&built)?;

    println!("cargo::rerun-if-env-changed=LEAT_UI_DIR");
    let served_from_disk = env::var_os("LEAT_UI_DIR").is_some() && env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    if !served_from_disk {
        build_ui(&built)?;
    }

    let config = serde_json::json!({ "build": { "frontendDist": built } });
    println!("cargo::rustc-env=TAURI_CONFIG={config}");
    tauri_build::try_build(tauri_build::Attributes::new())
}

fn build_ui(into: &Path) -> Result<()> {
    for source in UI_SOURCES {
        println!("cargo::rerun-if-changed=../ui/{source}");
    }
    let changed_at = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if changed_at("../ui/node_modules/.package-lock.json") < changed_at("../ui/package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund"])?;
    }
    let into = into.to_str().context("the path of the build folder is not Unicode")?;
    npm(&["run", "build", "--", "--emptyOutDir", "--outDir", into])
}

fn npm(arguments: &[&str]) -> Result<()> {
    let status = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(arguments)
        .current_dir("../ui")
        // Cargo reads this script's standard output as instructions.
        .stdout(std::io::stderr())
        .status()
        .context("npm is needed to build the window: install Node.js 20.19 or later")?;
    ensure!(status.success(), "`npm {}` failed in ui/", arguments.join(" "));
    Ok(())
}
