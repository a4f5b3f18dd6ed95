//! What helps a user to begin: the examples, completions and manual pages.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Command};
use leat_app::examples;

use crate::failure::Outcome;

#[derive(Args)]
pub struct ExampleArguments {
    /// The example to copy, with its sample data. Files that are there already are kept
    name: Option<String>,
    /// Where its folder is made
    #[arg(long, value_name = "DIR", default_value = ".")]
    into: PathBuf,
}

pub fn example(ExampleArguments { name, into }: ExampleArguments) -> Outcome {
    let mut out = io::stdout().lock();
    match name {
        Some(name) => Ok(writeln!(out, "{}", examples::copy(&name, &into)?.display())?),
        None => {
            Ok(examples::list().iter().try_for_each(|example| writeln!(out, "{:24}{}", example.id, example.name))?)
        }
    }
}

pub fn completions(shell: clap_complete::Shell, mut command: Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "leat", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub fn pages(folder: &Path, command: Command) -> Outcome {
    Ok(clap_mangen::generate_to(command, folder)?)
}
