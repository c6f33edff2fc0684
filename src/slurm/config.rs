//! The controller's configuration, from `scontrol show config`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::aliases::Aliases;
use super::{Call, Slurm, Target, UnixTime, value};

/// The settings that are read. A recording without names holds no others.
const KEYS: [&str; 18] = [
    "AccountingStorageEnforce",
    "AccountingStorageTRES",
    "AccountingStorageType",
    "BOOT_TIME",
    "ClusterName",
    "GresTypes",
    "JobAcctGatherFrequency",
    "JobAcctGatherType",
    "MaxDBDMsgs",
    "MaxJobCount",
    "MaxQueryTimeRange",
    "MessageTimeout",
    "PrivateData",
    "SLURMDBD_VERSION",
    "SLURM_VERSION",
    "SchedulerParameters",
    "SchedulerType",
    "SlurmUser",
];

/// A list of `Key = value` lines, as `scontrol` and `sacctmgr` print them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(BTreeMap<&'static str, String>);

impl Settings {
    /// Takes in one line. A later value replaces an earlier one.
    pub(super) fn insert(&mut self, line: &str) {
        if let Some((key, value)) = known_setting(line) {
            self.0.insert(key, value::unless_null(value).to_owned());
        }
    }

    /// A setting's text, which is empty if it is unset.
    pub fn text(&self, key: &str) -> &str {
        debug_assert!(KEYS.contains(&key), "{key} is not read");
        self.0.get(key).map_or("", String::as_str)
    }

    pub(super) fn required(&self, key: &str) -> Result<&str> {
        let text = Some(self.text(key)).filter(|text| !text.is_empty());
        text.with_context(|| format!("Slurm's configuration shows no {key}"))
    }

    /// The number that a setting starts with, as in `10 sec`.
    pub fn number(&self, key: &str) -> Option<u32> {
        self.text(key).split(' ').next()?.parse().ok()
    }
}

fn known_setting(line: &str) -> Option<(&'static str, &str)> {
    let (key, value) = line.split_once('=')?;
    Some((
        KEYS.into_iter().find(|&known| known == key.trim())?,
        value.trim(),
    ))
}

pub(super) fn scrub(line: &str, aliases: &mut Aliases) -> String {
    match known_setting(line) {
        Some((key @ "SlurmUser", value)) => name_and_uid(value)
            .map_or_else(String::new, |(name, uid)| {
                format!("{key} = {}({})", aliases.user(name), aliases.uid(uid))
            }),
        Some(_) => line.to_owned(),
        None => String::new(),
    }
}

pub(super) fn name_and_uid(text: &str) -> Option<(&str, u32)> {
    let (name, uid) = text.strip_suffix(')')?.rsplit_once('(')?;
    Some((name, uid.parse().ok()?))
}

/// A kind of data that `PrivateData` can hide from ordinary accounts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "these are Slurm's own names")]
pub enum Private {
    Jobs,
    Usage,
    Nodes,
    Partitions,
    Reservations,
}

impl Private {
    /// Slurm's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::Usage => "usage",
            Self::Nodes => "nodes",
            Self::Partitions => "partitions",
            Self::Reservations => "reservations",
        }
    }
}

/// The value of `PrivateData`.
#[derive(Clone, Debug, PartialEq)]
pub struct PrivateData(String);

impl PrivateData {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        Ok(Self(settings.required("PrivateData")?.to_ascii_lowercase()))
    }

    /// Whether this kind of data is hidden.
    pub fn hides(&self, kind: Private) -> bool {
        self.0
            .split(',')
            .any(|name| name == kind.name() || name == "all")
    }

    /// Whether users cannot see what other users do.
    pub fn hides_people(&self) -> bool {
        self.hides(Private::Jobs) || self.hides(Private::Usage)
    }
}

/// What the exporter needs of slurm.conf.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// `ClusterName`.
    pub cluster: String,
    /// The controller's release.
    pub version: String,
    /// When the controller started.
    pub started_at: Option<UnixTime>,
    /// What the controller hides.
    pub private: PrivateData,
    /// The name of `SlurmUser`.
    pub slurm_user: String,
    /// The uid of `SlurmUser`.
    pub slurm_uid: u32,
    /// Whether jobs are recorded in slurmdbd.
    pub has_accounting: bool,
    /// The settings as text.
    pub settings: Settings,
}

/// The limits that one of the two schedulers works within.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SchedulerLimits {
    /// Seconds between its cycles.
    pub interval: i64,
    /// Seconds that a cycle may take.
    pub max_cycle: i64,
    /// Jobs that a cycle may test.
    pub max_depth: i64,
}

impl Config {
    /// Asks the controller.
    pub fn read(slurm: &Slurm) -> Result<Self> {
        let args = ["--local", "show", "config"];
        let call = Call::new("config", Target::Controller, "scontrol", &args, scrub);
        let mut settings = Settings::default();
        slurm.ask(&call)?.each_line(|line| {
            settings.insert(line);
            Ok(())
        })?;
        Self::of(settings)
    }

    fn of(settings: Settings) -> Result<Self> {
        let (slurm_user, slurm_uid) = name_and_uid(settings.required("SlurmUser")?)
            .context("Slurm's configuration shows no uid for SlurmUser")?;
        Ok(Self {
            cluster: settings.required("ClusterName")?.to_owned(),
            version: settings.required("SLURM_VERSION")?.to_owned(),
            started_at: value::time(settings.text("BOOT_TIME")).unwrap_or(None),
            private: PrivateData::of(&settings)?,
            slurm_user: value::user_name(slurm_user, slurm_uid).into_owned(),
            slurm_uid,
            has_accounting: settings.text("AccountingStorageType").ends_with("slurmdbd"),
            settings,
        })
    }

    /// Whether every GPU that a job has shows among its resources, which is so if there are none.
    pub fn shows_all_gpus(&self) -> bool {
        let lists = |key, name| {
            self.settings
                .text(key)
                .split(',')
                .any(|entry| entry == name)
        };
        !lists("GresTypes", "gpu") || lists("AccountingStorageTRES", "gres/gpu")
    }

    /// Whether Slurm measures what jobs use.
    pub fn gathers_usage(&self) -> bool {
        !matches!(
            self.settings.text("JobAcctGatherType"),
            "" | "jobacct_gather/none"
        )
    }

    /// A number in `SchedulerParameters`.
    pub fn scheduler_parameter(&self, name: &str) -> Option<i64> {
        value::tres_entries(self.settings.text("SchedulerParameters"))
            .find(|(key, _)| key.trim().eq_ignore_ascii_case(name))
            .and_then(|(_, value)| value.trim().parse().ok())
    }

    fn positive_parameter(&self, name: &str) -> Option<i64> {
        self.scheduler_parameter(name).filter(|&value| value > 0)
    }

    /// The main scheduler's limits, with Slurm's defaults, unless it is turned off.
    pub fn main_limits(&self) -> Option<SchedulerLimits> {
        let longest = i64::from(self.settings.number("MessageTimeout").unwrap_or(10)) / 2;
        (self.scheduler_parameter("sched_interval") != Some(-1)).then(|| SchedulerLimits {
            interval: self.positive_parameter("sched_interval").unwrap_or(60),
            max_cycle: (self.positive_parameter("max_sched_time"))
                .filter(|&seconds| seconds <= longest)
                .unwrap_or(longest.clamp(1, 2)),
            max_depth: self
                .positive_parameter("default_queue_depth")
                .unwrap_or(100),
        })
    }

    /// The backfill scheduler's limits, with Slurm's defaults, unless it is turned off.
    pub fn backfill_limits(&self) -> Option<SchedulerLimits> {
        let is_on = self.settings.text("SchedulerType").ends_with("backfill")
            && self.scheduler_parameter("bf_interval") != Some(-1);
        let interval = self.positive_parameter("bf_interval").unwrap_or(30);
        is_on.then(|| SchedulerLimits {
            interval,
            max_cycle: self.positive_parameter("bf_max_time").unwrap_or(interval),
            max_depth: self.positive_parameter("bf_max_job_test").unwrap_or(500),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(parameters: &str) -> Config {
        let mut settings = Settings::default();
        let text = format!(
            "ClusterName = c\nSLURM_VERSION = 24.11.5\nPrivateData = jobs,nodes\n\
             SlurmUser = slurm(64030)\nSchedulerType = sched/backfill\n\
             SchedulerParameters = {parameters}"
        );
        text.lines().for_each(|line| settings.insert(line));
        Config::of(settings).unwrap()
    }

    #[test]
    fn limits_follow_the_parameters_and_slurms_defaults() {
        let limits = |interval, max_cycle, max_depth| {
            Some(SchedulerLimits {
                interval,
                max_cycle,
                max_depth,
            })
        };
        let tuned = config("bf_continue,BF_Interval=45,max_sched_time=9,default_queue_depth=7");
        assert_eq!(tuned.backfill_limits(), limits(45, 45, 500));
        assert_eq!(tuned.main_limits(), limits(60, 2, 7));
        assert_eq!(config("bf_interval=-1").backfill_limits(), None);
    }

    #[test]
    fn private_data_hides_what_it_lists() {
        let private = config("(null)").private;
        assert!(private.hides(Private::Nodes) && private.hides_people());
        assert!(!private.hides(Private::Usage));
    }
}
