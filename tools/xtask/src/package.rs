//! Installers for this system, and an archive of `leat` alone.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::checkout::{Checkout, output_of, run};
use crate::{BUILD_RELEASE, licences};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// From the checkout, to below `/usr`.
const FOR_SERVERS: [(&str, &str); 5] = [
    ("packaging/leat@.service", "lib/systemd/system/leat@.service"),
    ("packaging/sysusers.conf", "lib/sysusers.d/leat.conf"),
    ("LICENSE", "share/doc/leat/copyright"),
    ("README.md", "share/doc/leat/README.md"),
    ("CHANGELOG.md", "share/doc/leat/CHANGELOG.md"),
];

pub fn build(checkout: &Checkout) -> Result<()> {
    licences::check(checkout)?;
    run(&mut checkout.cargo(BUILD_RELEASE))?;
    let work = checkout.target.join("packaging");
    let out = checkout.target.join("packages");
    for folder in [&work, &out, &checkout.target.join("release/bundle")] {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder)?;
    }
    let name = format!("leat-{VERSION}-{OS}-{ARCH}");
    let tree = work.join(&name);
    stage_leat(checkout, &tree)?;
    run(Command::new("tar").arg("-czf").arg(out.join(format!("{name}.tar.gz"))).arg(&name).current_dir(&work))?;

    // Tauri puts a program beside the window if its name ends in the target's.
    let host = output_of("rustc", &["--print", "host-tuple"]).context("rustc did not name this system")?;
    fs::rename(tree.join(format!("bin/leat{EXE_SUFFIX}")), work.join(format!("leat-{host}{EXE_SUFFIX}")))?;
    copy(&checkout.root.join("packaging/mime.xml"), &tree.join("share/mime/packages/leat.xml"))?;
    copy(
        &checkout.root.join("src-tauri/icons/icon.svg"),
        &tree.join("share/icons/hicolor/scalable/apps/leat-desktop.svg"),
    )?;
    copy_tracked(checkout, &["flows", "connectors"], &tree.join("share/leat"))?;
    let mut files = Map::new();
    for entry in walkdir::WalkDir::new(&tree).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        files.insert(format!("/usr/{}", entry.path().strip_prefix(&tree)?.display()), json!(entry.path()));
    }
    let mut bundle = json!({ "externalBin": [work.join("leat")], "linux": { "deb": { "files": files }, "rpm": { "files": files } } });
    if OS != "linux" {
        let notices = tree.join("share/doc/leat/THIRD-PARTY.txt").display().to_string();
        bundle["resources"] = json!({ notices: "THIRD-PARTY.txt" });
    }
    bundle_with(checkout, &work.join("tauri.json"), json!({ "bundle": bundle }))?;

    let bundles = walkdir::WalkDir::new(checkout.target.join("release/bundle")).min_depth(2).max_depth(2);
    for entry in bundles.into_iter().flatten() {
        if entry
            .path()
            .extension()
            .is_some_and(|ending| ["deb", "rpm", "dmg", "exe"].iter().any(|known| ending == *known))
        {
            fs::rename(entry.path(), out.join(entry.file_name().to_ascii_lowercase()))?;
        }
    }
    for package in fs::read_dir(&out)?.flatten() {
        println!("{}", package.path().display());
    }
    Ok(())
}

/// Laid out as below `/usr`.
fn stage_leat(checkout: &Checkout, tree: &Path) -> Result<()> {
    let leat = || checkout.program("release", "leat");
    copy(Path::new(leat().get_program()), &tree.join(format!("bin/leat{EXE_SUFFIX}")))?;
    FOR_SERVERS.iter().try_for_each(|(from, to)| copy(&checkout.root.join(from), &tree.join(to)))?;
    copy_tracked(checkout, &["docs"], &tree.join("share/doc/leat"))?;
    fs::write(tree.join("share/doc/leat/THIRD-PARTY.txt"), licences::notices(checkout)?)?;
    fs::create_dir_all(tree.join("share/man/man1"))?;
    run(leat().arg("man").arg(tree.join("share/man/man1")))?;
    let completions = [
        ("bash", "bash-completion/completions/leat"),
        ("zsh", "zsh/vendor-completions/_leat"),
        ("fish", "fish/vendor_completions.d/leat.fish"),
    ];
    for (shell, place) in completions {
        let script = tree.join("share").join(place);
        fs::create_dir_all(script.with_file_name(""))?;
        run(leat().args(["completions", shell]).stdout(fs::File::create(script)?))?;
    }
    Ok(())
}

fn bundle_with(checkout: &Checkout, file: &Path, settings: Value) -> Result<()> {
    fs::write(file, settings.to_string())?;
    let kinds = match OS {
        "linux" => "deb,rpm",
        "macos" => "app,dmg",
        _ => "nsis",
    };
    let mut tauri = Command::new("node");
    tauri
        .arg(checkout.root.join("ui/node_modules/@tauri-apps/cli/tauri.js"))
        .current_dir(checkout.root.join("src-tauri"));
    run(tauri.args(["bundle", "--bundles", kinds, "--config"]).arg(file).env("CARGO_TARGET_DIR", &checkout.target))
}

/// Leaves out what running an example in the checkout has made.
fn copy_tracked(checkout: &Checkout, folders: &[&str], into: &Path) -> Result<()> {
    let root = checkout.root.to_string_lossy();
    let listed =
        output_of("git", &[&["-C", &root, "ls-files"], folders].concat()).context("git did not list the files")?;
    listed
        .lines()
        .filter(|path| !path.ends_with(".gitignore"))
        .try_for_each(|path| copy(&checkout.root.join(path), &into.join(path)))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, to).map(drop).with_context(|| format!("copying {}", from.display()))
}
