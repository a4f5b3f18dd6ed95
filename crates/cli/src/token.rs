//! `leat token`.

use std::io::{self, Write};

use clap::Subcommand;
use leat_app::Role;
use leat_http::Tokens;

use crate::failure::Outcome;
use crate::flow::FlowArguments;

#[derive(Subcommand)]
pub enum Command {
    /// Make a token and print it, once. Without --operator it is read-only
    Add {
        #[command(flatten)]
        flow: FlowArguments,
        /// Whom the audit list is to name
        name: String,
        /// It may edit, start and stop, and see data
        #[arg(long)]
        operator: bool,
    },
    /// List the names and roles
    List(FlowArguments),
    /// End a token at once, also on a server that is running
    Revoke {
        #[command(flatten)]
        flow: FlowArguments,
        name: String,
    },
}

pub fn run(command: Command) -> Outcome {
    let (Command::Add { flow, .. } | Command::List(flow) | Command::Revoke { flow, .. }) = &command;
    let tokens = Tokens::in_folder(flow.location()?.server_folder());
    let mut out = io::stdout().lock();
    match &command {
        Command::Add { name, operator, .. } => {
            writeln!(out, "{}", tokens.add(name, if *operator { Role::Operator } else { Role::ReadOnly })?)?;
        }
        Command::Revoke { name, .. } => tokens.revoke(name)?,
        Command::List(_) => {
            for caller in tokens.list()? {
                writeln!(
                    out,
                    "{}\t{}",
                    caller.name,
                    if caller.role == Role::Operator { "operator" } else { "read-only" }
                )?;
            }
        }
    }
    Ok(())
}
