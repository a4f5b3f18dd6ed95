//! `cargo xtask soak`: the crash simulation, for as long as it is asked to go on.

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

/// Cuts the power at every write of random flows, and checks what is left.
#[derive(Parser)]
struct Arguments {
    /// How many crash points to check.
    #[arg(long, default_value_t = 100_000)]
    points: u64,
    /// The seed of the first flow. Random if not given.
    #[arg(long)]
    seed: Option<u64>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let first = arguments.seed.unwrap_or_else(|| fastrand::u64(..1 << 32));
    let (started, mut points, mut seed) = (Instant::now(), 0, first);
    while points < arguments.points {
        match std::panic::catch_unwind(|| leat_simulation::simulate(seed, None))
            .unwrap_or_else(|_| Err("It panicked.".into()))
        {
            Ok(summary) => points += summary.crash_points,
            Err(failure) => {
                eprintln!("Seed {seed} fails: {failure}\nRun it again with: cargo xtask soak --seed {seed} --points 1");
                return ExitCode::FAILURE;
            }
        }
        seed += 1;
    }
    println!(
        "{points} crash points passed, in the flows of seeds {first} to {}, in {:.0?}.",
        seed - 1,
        started.elapsed()
    );
    ExitCode::SUCCESS
}
