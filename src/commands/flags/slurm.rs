//! Where the answers come from: Slurm's clients, or a recording.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use super::duration_from;
use crate::slurm::Slurm;
use crate::slurm::recording::Recording;
use crate::slurm::runner::{Deadlines, Runner};

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
pub struct ClientFlags {
    /// The folder that holds Slurm's clients [default: search PATH]
    #[arg(long = "slurm.bin-dir", value_name = "DIR")]
    bin_dir: Option<PathBuf>,
    /// How long a call to the controller may take
    #[arg(long = "slurm.timeout", value_name = "DURATION", default_value = "1m", value_parser = duration_from(1))]
    timeout: Duration,
    /// How long one sacct may take
    #[arg(long = "slurm.accounting-timeout", value_name = "DURATION", default_value = "5m", value_parser = duration_from(1))]
    accounting_timeout: Duration,
}

impl ClientFlags {
    /// A runner, whether or not Slurm is installed.
    pub fn runner(&self) -> Runner {
        let deadlines = Deadlines {
            controller: self.timeout,
            database: self.accounting_timeout,
        };
        Runner::new(self.bin_dir.clone(), deadlines)
    }

    /// A runner that can find at least one client. Each other one that is missing fails its collector.
    pub fn installed_runner(&self) -> Result<Runner> {
        let runner = self.runner();
        let has_any = ["sdiag", "scontrol", "sacct"]
            .iter()
            .any(|client| runner.locate(client).is_ok());
        match runner.locate("squeue") {
            Err(error) if !has_any => bail!(
                "Slurm's clients are not installed: {error}. Name their folder with \
                 --slurm.bin-dir, or try the exporter without Slurm with --demo"
            ),
            _ => Ok(runner),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
pub struct SourceFlags {
    #[command(flatten)]
    pub clients: ClientFlags,
    /// Use the built-in recording of a test cluster in place of Slurm
    #[arg(long)]
    demo: bool,
    /// Use a recording from `slurm-exporter record` in place of Slurm
    #[arg(long, value_name = "DIR")]
    replay: Option<PathBuf>,
}

impl SourceFlags {
    pub fn is_demo(&self) -> bool {
        self.demo
    }

    pub fn connect(&self) -> Result<Slurm> {
        Ok(match (self.demo, &self.replay) {
            (true, Some(_)) => bail!("--demo and --replay cannot be used together"),
            (true, None) => Slurm::replay(Recording::demo()?),
            (false, Some(dir)) => Slurm::replay(Recording::from_dir(dir)?),
            (false, None) => Slurm::live(self.clients.installed_runner()?, None),
        })
    }
}
