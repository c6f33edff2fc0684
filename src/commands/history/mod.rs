//! `history`: how many jobs were waiting and running in the past, rebuilt from accounting.

mod axis;
mod chart;
mod export;
mod gather;
mod summary;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::flags::{ClientFlags, LogFlags, duration};
use super::signals;
use super::terminal::{self, Clock, Format, PeriodFlags, Screen};
use crate::analysis::history::{History, Steps};
use crate::slurm::Slurm;

/// The percentiles of waits that are shown.
const PERCENTS: [u64; 3] = [50, 90, 99];
const USUAL_PERIOD: Duration = Duration::from_secs(86_400);
/// Every day from the start of the period to now takes a query, even if it has no jobs.
const MAX_YEARS_BACK: i64 = 20;

#[derive(clap::Args)]
#[command(after_help = "With no --since, the period is the 24 hours before --until.")]
pub struct Flags {
    #[command(flatten)]
    period: PeriodFlags,
    /// The time from one count to the next
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = step)]
    step: u32,
    /// Show only these partitions, in place of each one and the whole cluster
    #[arg(long, short, value_name = "NAME", value_delimiter = ',', value_parser = partition)]
    partition: Vec<String>,
    /// A chart and the percentiles of waits, or every count
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    clients: ClientFlags,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    flags.log.start();
    let clock = Clock::local(crate::slurm::value::wall_clock())?;
    let period = flags.period.resolve(&clock, USUAL_PERIOD)?;
    ensure!(
        clock.now - period.start <= MAX_YEARS_BACK * 366 * 86_400,
        "the period starts at {}, and the limit is {MAX_YEARS_BACK} years back",
        clock.minute(period.start)
    );
    let mut history = History::new(Steps::new(period, flags.step)?, &flags.partition)?;

    let slurm = Slurm::live(flags.clients.installed_runner()?, None);
    let (history, warnings) = signals::interruptible(&slurm, move |slurm| {
        gather::fill(slurm, &mut history, flags.format).map(|warnings| (history, warnings))
    })?;
    check_partitions(&history)?;

    let mut out = terminal::stdout();
    match flags.format {
        Format::Table => summary::write(&mut out, Screen::of_stdout(), &clock, &history)?,
        Format::Csv => export::csv(&mut out, &history)?,
        Format::Json => export::json(&mut out, &history, &warnings)?,
    }
    out.flush()?;
    for warning in warnings {
        anstream::eprintln!("slurm-exporter: warning: {}", terminal::inert(&warning));
    }
    Ok(ExitCode::SUCCESS)
}

/// Only the jobs can tell of a partition that has since been removed, so this comes after them.
fn check_partitions(history: &History) -> Result<()> {
    let known = history.known_partitions();
    let mut names: Vec<_> = known.iter().map(String::as_str).collect();
    names.sort_unstable();
    for name in history.series().filter_map(|(name, _)| name) {
        ensure!(
            known.contains(name),
            "no partition is called {name:?}, now or in a job of this period. The names, in which \
             case matters, are: {}",
            names.join(", ")
        );
    }
    Ok(())
}

fn step(text: &str) -> Result<u32, String> {
    let step = duration(text)?;
    let seconds = u32::try_from(step.as_secs()).ok();
    seconds
        .filter(|&seconds| seconds > 0 && step.subsec_nanos() == 0)
        .ok_or_else(|| "Slurm's times are whole seconds, so a step is too: 1s or more".to_owned())
}

fn partition(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("expected the name of a partition"),
        name => Ok(name.to_owned()),
    }
}
