//! Whether Slurm's clients are there, start, and find their configuration.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::findings::{Finding, Report};
use crate::collectors::Options;
use crate::slurm::runner::Runner;
use crate::slurm::{Call, Slurm, Target};

/// Releases are named by year and month, so they compare as text.
const KNOWN_RELEASES: RangeInclusive<&str> = "22.05"..="26.05";

const INSTALL: &str = "Install Slurm's clients, or name their folder with --slurm.bin-dir. If \
                       their libraries are in an unusual place, set LD_LIBRARY_PATH.";

/// Reports on the clients, and returns whether they are fit to ask the daemons.
pub fn check(
    slurm: &Slurm,
    runner: &Runner,
    options: &Options,
    report: &mut Report,
) -> Result<bool> {
    if slurm.is_replay() {
        report.add("clients", Finding::good("none: a recording answers"))?;
        return Ok(true);
    }
    // Slurm's clients would wait a minute for the file to appear.
    if let Some(path) = env::var_os("SLURM_CONF").map(PathBuf::from)
        && let Err(error) = File::open(&path)
    {
        let text = format!("SLURM_CONF names {}: {error}", path.display());
        report.add("configuration", bad_configuration(text))?;
        return Ok(false);
    }
    let version = match version(slurm) {
        Ok(version) => version,
        Err(error) => {
            let text = format!("{error:#}");
            match as_configuration_fault(&text) {
                Some(finding) => report.add("configuration", finding)?,
                None => report.add("clients", Finding::problem(text).advise(INSTALL))?,
            }
            return Ok(false);
        }
    };
    report.add("clients", installation(runner, options, &version)?)?;
    Ok(true)
}

fn version(slurm: &Slurm) -> Result<String> {
    let scrub = |line: &str, _: &mut _| line.to_owned();
    let call = Call::new(
        "version",
        Target::Unlocked,
        "scontrol",
        &["--version"],
        scrub,
    );
    let mut version = None;
    slurm.ask(&call)?.each_line(|line| {
        version = line.split_whitespace().nth(1).map(str::to_owned);
        Ok(())
    })?;
    version.context("`scontrol --version` printed no version")
}

fn installation(runner: &Runner, options: &Options, version: &str) -> Result<Finding> {
    let commands = options.intervals.keys().map(|id| id.about().command);
    let programs: BTreeSet<_> = commands.filter_map(|line| line.split(' ').next()).collect();
    let missing: Vec<_> = (programs.into_iter())
        .filter_map(|program| Some(runner.locate(program).err()?.to_string()))
        .collect();
    if !missing.is_empty() {
        return Ok(Finding::problem(missing.join("; ")).advise(INSTALL));
    }
    let mut folder = runner.locate("scontrol")?;
    folder.pop();
    let text = format!("Slurm {version}, in {}", folder.display());
    Ok(match version.get(..5) {
        Some(release) if KNOWN_RELEASES.contains(&release) => Finding::good(text),
        _ => Finding::warning(text).advise(format!(
            "This exporter is made for Slurm {} to {}. Compare its numbers with squeue's, and \
             watch slurm_exporter_skipped_rows_total.",
            KNOWN_RELEASES.start(),
            KNOWN_RELEASES.end()
        )),
    })
}

/// The finding for a client's error, if it is about slurm.conf.
pub fn as_configuration_fault(error: &str) -> Option<Finding> {
    [
        "configuration source",
        "configuration file",
        "s_p_parse_file",
    ]
    .iter()
    .any(|sign| error.contains(sign))
    .then(|| bad_configuration(error))
}

fn bad_configuration(text: impl Into<String>) -> Finding {
    Finding::problem(text).advise(
        "Set SLURM_CONF to a copy of the cluster's slurm.conf that this account can read, or \
         SLURM_CONF_SERVER to the controller of a configless cluster.",
    )
}
