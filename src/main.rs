//! The `snugfit` command.

fn main() -> std::process::ExitCode {
    snugfit::cli::run(std::env::args_os()).into()
}
