//! Where things are, and how commands are run there.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub struct Checkout {
    pub root: PathBuf,
    pub target: PathBuf,
}

impl Checkout {
    pub fn find() -> Result<Self> {
        // Both are read now and not compiled in: a cached xtask may come from another checkout.
        let own_folder = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        let above = |path: PathBuf| {
            let folder = path.ancestors().nth(2).map(PathBuf::from);
            folder.with_context(|| format!("{} is not where cargo puts it", path.display()))
        };
        Ok(Self { root: above(own_folder.into())?, target: above(env::current_exe()?)? })
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments.split(' ')).current_dir(&self.root);
        cargo.env("CARGO_TARGET_DIR", &self.target);
        // These describe xtask. Build scripts that watch them would run again after plain cargo.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                cargo.env_remove(name);
            }
        }
        cargo
    }

    pub fn npm(&self, arguments: &str) -> Command {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args(arguments.split(' ')).current_dir(self.root.join("ui"));
        npm
    }

    /// One of the workspace's programs, once it is built.
    pub fn program(&self, profile: &str, name: &str) -> Command {
        Command::new(self.target.join(profile).join(format!("{name}{}", env::consts::EXE_SUFFIX)))
    }
}

pub fn run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("could not start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed ({status})");
    Ok(())
}

/// The standard output of a command that exists and succeeds.
pub fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Lets the command take this process's place, so that signals reach it.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> Result<()> {
    Err(std::os::unix::process::CommandExt::exec(command)).context("could not start the window")
}

#[cfg(not(unix))]
pub use run as hand_over;
