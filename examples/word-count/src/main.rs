use std::process::ExitCode;

fn main() -> ExitCode {
    let mut registry = leat_builtins::registry();
    registry.processor::<word_count::CountWords>();
    leat_cli::main(registry)
}
