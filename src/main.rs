//! The entry point.

use std::process::ExitCode;

fn main() -> ExitCode {
    slurm_exporter::commands::main()
}
