//! Which collectors run, how often, what they may publish, and where they keep their state.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use super::{count, duration, duration_from};
use crate::cache::{Board, Poller};
use crate::collectors::site::Site;
use crate::collectors::{CollectorId, Options};
use crate::slurm::Slurm;
use crate::state::StateDir;

#[derive(Args)]
#[command(next_help_heading = "Collectors")]
pub struct CollectorFlags {
    /// How many users get series of their own, by recent activity; the rest are pooled as __other__
    #[arg(long = "users.max", value_name = "COUNT", default_value = "500", value_parser = count)]
    max_users: usize,
    /// Name users and accounts even where Slurm's PrivateData hides them from each other
    #[arg(long = "users.publish")]
    publishes_names: bool,
    /// How many arrays one refresh may look up where squeue's row is not exact
    #[arg(long = "collector.queue.max-lookups", value_name = "COUNT", default_value = "20", value_parser = count)]
    max_lookups: usize,
    /// Publish series for every node
    #[arg(long = "collector.nodes.per-node")]
    has_per_node_series: bool,
    /// How long to leave a finished job for its last records to reach slurmdbd
    #[arg(long = "collector.accounting.settle", value_name = "DURATION", default_value = "3m", value_parser = duration)]
    pub settle: Duration,
    #[command(flatten)]
    intervals: Intervals,
    #[arg(skip)]
    pub polls_once: bool,
}

impl CollectorFlags {
    pub fn options(&self) -> Options {
        Options {
            intervals: self.intervals.0.clone(),
            max_users: self.max_users,
            publishes_names: self.publishes_names,
            max_lookups: self.max_lookups,
            has_per_node_series: self.has_per_node_series,
            settle: self.settle,
            polls_once: self.polls_once,
        }
    }

    /// Makes the collectors that are on, and their board. `time_shift` moves a recording in time.
    pub fn assemble(
        &self,
        slurm: &Slurm,
        state_dir: Option<PathBuf>,
        time_shift: i64,
    ) -> Result<(Vec<Poller>, Arc<Board>)> {
        let state = state_dir.map(StateDir::open).transpose()?;
        let site = Site::new(self.options());
        let pollers = (self.intervals.0.iter())
            .map(|(&id, &interval)| {
                Poller::new(id, interval, id.build(site.clone(), state.clone()), slurm)
            })
            .collect();
        Ok((
            pollers,
            Board::new(site, slurm.is_replay().then_some(time_shift)),
        ))
    }
}

/// `--collector.NAME.interval` and `--no-collector.NAME`, for every collector.
struct Intervals(BTreeMap<CollectorId, Duration>);

fn interval_flag(id: CollectorId) -> String {
    format!("collector.{}.interval", id.name())
}

fn off_flag(id: CollectorId) -> String {
    format!("no-collector.{}", id.name())
}

impl Args for Intervals {
    fn augment_args(command: Command) -> Command {
        let flag = |name: String| Arg::new(name.clone()).long(name);
        command.args(CollectorId::ALL.into_iter().flat_map(|id| {
            let interval = flag(interval_flag(id))
                .value_name("DURATION")
                .value_parser(duration_from(10))
                .default_value(format!("{}m", id.default_interval().as_secs() / 60))
                .help(format!("How often to run {}", id.about().command));
            let off = flag(off_flag(id))
                .action(ArgAction::SetTrue)
                .help(format!("Turn the {} collector off", id.name()));
            [interval, off]
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Intervals {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let on = CollectorId::ALL
            .into_iter()
            .filter(|&id| !matches.get_flag(&off_flag(id)));
        Ok(Self(
            on.filter_map(|id| Some((id, *matches.get_one(&interval_flag(id))?)))
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|intervals| *self = intervals)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Collectors")]
pub struct StateFlags {
    /// Where to keep what must survive a restart [default when serving Slurm: $STATE_DIRECTORY, else
    /// slurm-exporter in the XDG state folder]
    #[arg(long = "state.dir", value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

impl StateFlags {
    /// The folder that was given, or the one that serving a real cluster uses by default.
    pub fn dir_or_default(&self) -> Option<PathBuf> {
        let absolute = |name| {
            env::split_paths(&env::var_os(name)?)
                .next()
                .filter(|path| path.is_absolute())
        };
        // Not `home_dir`: a static binary crashes when it loads another glibc's NSS modules.
        let xdg =
            || absolute("XDG_STATE_HOME").or_else(|| Some(absolute("HOME")?.join(".local/state")));
        (self.state_dir.clone())
            .or_else(|| absolute("STATE_DIRECTORY"))
            .or_else(|| Some(xdg()?.join("slurm-exporter")))
    }
}
