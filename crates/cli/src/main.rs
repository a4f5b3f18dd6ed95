//! The `leat` command. Results go to standard output, progress and logs to standard error.

mod backlog;
mod diff;
mod expr;
mod failure;
mod flow;
mod import;
mod parked;
mod progress;
mod provenance;
mod run;
mod store;
mod test;
mod text;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::failure::Outcome;

/// FlowFiles are made on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs and inspects Leat dataflows.
#[derive(Parser)]
#[command(
    name = "leat",
    version,
    after_help = "Exit codes: 0 done; 1 something failed or is parked; 2 a bad call or flow."
)]
enum Command {
    /// Start every component of a flow
    Run(run::Arguments),
    /// Validate a flow, and give the file, line and cause of each problem
    Check(flow::FlowArguments),
    /// Run the tests that are saved beside a flow
    Test(test::Arguments),
    /// Show what is still at each source, without taking any of it
    Backlog(backlog::Arguments),
    /// List what happened to FlowFiles, oldest first
    Provenance(provenance::Arguments),
    /// List the edits, starts and stops of a flow
    Audit(flow::FlowArguments),
    /// Say what changed between two flows, apart from moves
    Diff(diff::Arguments),
    /// Turn a NiFi flow into a Leat flow, and report what differs
    Import(import::Arguments),
    /// Evaluate an expression
    Expr(expr::Arguments),
    /// List, retry or drop FlowFiles that failed
    #[command(subcommand)]
    Parked(parked::Command),
    /// Look after a data folder
    #[command(subcommand)]
    Store(StoreCommand),
}

#[derive(Subcommand)]
enum StoreCommand {
    /// Check every checksum, and change nothing
    Verify(store::Arguments),
}

fn main() -> ExitCode {
    let command = Command::parse();
    progress::log_to_standard_error();
    let outcome = match command {
        Command::Run(arguments) => in_runtime(run::run(arguments)),
        Command::Check(arguments) => flow::check(&arguments),
        Command::Test(arguments) => in_runtime(test::run(arguments)),
        Command::Backlog(arguments) => in_runtime(backlog::report(arguments)),
        Command::Provenance(arguments) => provenance::list(&arguments),
        Command::Audit(arguments) => provenance::audit(&arguments),
        Command::Diff(arguments) => diff::compare(&arguments),
        Command::Import(arguments) => import::import(&arguments, &leat_builtins::registry()),
        Command::Expr(arguments) => expr::evaluate(arguments),
        Command::Parked(command) => in_runtime(parked::run(command)),
        Command::Store(StoreCommand::Verify(arguments)) => store::verify(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn in_runtime(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // A call that hangs on a dead share must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
