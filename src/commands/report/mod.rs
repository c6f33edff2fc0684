//! Not built yet.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Flags {}

pub fn run(_: Flags) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not built yet")
}
