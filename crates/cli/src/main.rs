use std::process::ExitCode;

/// FlowFiles are made on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    leat_cli::main(leat_builtins::registry())
}
