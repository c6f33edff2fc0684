//! `manual`: write the man pages and shell completions, for packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Flags {
    /// Where to write the folders man1 and completions
    dir: PathBuf,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    write(&flags.dir).with_context(|| format!("cannot write in {}", flags.dir.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write(dir: &Path) -> Result<()> {
    let (pages, completions) = (dir.join("man1"), dir.join("completions"));
    fs::create_dir_all(&pages)?;
    fs::create_dir_all(&completions)?;
    clap_mangen::generate_to(super::definition(), pages)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        let mut command = super::definition();
        let name = command.get_name().to_owned();
        clap_complete::generate_to(shell, &mut command, name, &completions)?;
    }
    Ok(())
}
