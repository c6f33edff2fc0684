//! What the collectors know in common: Slurm's settings, what it hides, and how far slurmdbd lags.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, ensure};
use tokio::sync::Notify;

use super::labels::Names;
use super::shared_read::SharedRead;
use super::{CollectorId, Options};
use crate::slurm::config::{Config, Private, PrivateData};
use crate::slurm::partitions::{self, Partitions};
use crate::slurm::sacctmgr::{Database, Rights};
use crate::slurm::{Identity, Slurm, UnixTime, assoc_mgr};

const PARTIAL_VIEW: &str = "so this account would see only part of the cluster";

/// Whether people may be named, by where the data comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Privacy {
    /// For what slurmctld tells.
    pub controller: Names,
    /// For finished jobs.
    pub accounting: Names,
}

/// What `sdiag` has shown of the controller's clock, and of the records that it has yet to send to slurmdbd.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DbdQueue {
    /// Whether any were waiting at the last look.
    pub has_backlog: bool,
    /// When none last were, by the controller's clock. Every job that had ended by then has been sent.
    pub empty_at: Option<UnixTime>,
    /// The seconds by which the controller's clock is ahead of ours.
    pub clock_skew: i64,
}

/// What the collectors know in common.
pub struct Site {
    /// The flags that they were given.
    pub options: Options,
    /// Signalled when the `config` collector should not wait for its next tick.
    pub config_is_wanted: Notify,
    config: SharedRead<Config>,
    database: SharedRead<Database>,
    own_uid_there: SharedRead<u32>,
    partitions: Option<SharedRead<Partitions>>,
    dbd_queue: Mutex<DbdQueue>,
    public_job: Mutex<Option<String>>,
}

impl Site {
    /// A site of which nothing has been read.
    pub fn new(options: Options) -> Arc<Self> {
        let config_interval = options
            .interval(CollectorId::Config)
            .unwrap_or(CollectorId::Config.default_interval());
        Arc::new(Self {
            config_is_wanted: Notify::new(),
            config: SharedRead::new(config_interval),
            database: SharedRead::new(config_interval),
            partitions: options
                .interval(CollectorId::Partitions)
                .map(SharedRead::new),
            own_uid_there: SharedRead::new(config_interval),
            dbd_queue: Mutex::default(),
            public_job: Mutex::default(),
            options,
        })
    }

    /// slurm.conf, read again if that is due.
    pub fn config(&self, slurm: &Slurm) -> Result<Arc<Config>> {
        self.config.current(|| Config::read(slurm))
    }

    /// slurm.conf as it was last read. This asks nothing.
    pub fn known_config(&self) -> Option<Arc<Config>> {
        self.config.latest()
    }

    /// slurmdbd's settings and our rights: read again if that is due, or else as last read.
    pub fn database(&self, slurm: &Slurm) -> Result<Arc<Database>> {
        self.database.current_or_latest(|| Database::read(slurm))
    }

    /// The partitions, read again if that is due. `None` if that collector is off.
    pub fn partitions(&self, slurm: &Slurm) -> Option<Result<Arc<Partitions>>> {
        Some(
            self.partitions
                .as_ref()?
                .current(|| partitions::read(slurm)),
        )
    }

    /// The partitions as they were last read, or read now for the first time.
    pub fn known_partitions(&self, slurm: &Slurm) -> Option<Arc<Partitions>> {
        let latest = self.partitions.as_ref()?.latest();
        latest.or_else(|| self.partitions(slurm)?.ok())
    }

    /// Notes that the controller answered, so that settings which could not be read are tried again.
    pub fn controller_answered(&self) {
        if self.privacy().controller == Names::Withheld {
            self.config_is_wanted.notify_one();
        }
    }

    /// Has the settings read again, because the controller may have been restarted or reconfigured.
    pub fn doubt_settings(&self) {
        self.config.outdate();
        self.database.outdate();
        self.own_uid_there.outdate();
        self.config_is_wanted.notify_one();
    }

    /// Runs `read` only if Slurm would answer it in full: `PrivateData` gives no error of its own.
    pub fn if_visible<T>(
        &self,
        slurm: &Slurm,
        kind: Private,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self
            .known_config()
            .is_some_and(|config| config.private.hides(kind))
        {
            self.check_visible(slurm, kind)?;
        }
        // A controller that is down is not asked a second question. One that refuses is up.
        let answer = read();
        let is_refusal =
            |error: &anyhow::Error| format!("{error:#}").contains("Access/permission denied");
        if answer.as_ref().err().is_none_or(is_refusal) {
            self.check_visible(slurm, kind)?;
        }
        answer
    }

    fn check_visible(&self, slurm: &Slurm, kind: Private) -> Result<()> {
        let config = self.config.current_or_latest(|| Config::read(slurm));
        // With the `config` collector off, nothing else may read whether people can be named.
        if self.options.interval(CollectorId::Config).is_none()
            && config.as_ref().is_ok_and(|config| config.has_accounting)
        {
            let _ = self.database(slurm);
        }
        match config {
            Ok(config) if config.private.hides(kind) => self.require_operator(
                slurm,
                &config,
                &format!("slurm.conf has PrivateData={}", kind.name()),
            ),
            // That is the `config` collector's failure to report.
            Ok(_) | Err(_) => Ok(()),
        }
    }

    /// Whether our account sees everything.
    pub fn is_operator(&self, slurm: &Slurm, config: &Config) -> Result<bool> {
        if [0, config.slurm_uid].contains(&slurm.identity().uid) {
            return Ok(true);
        }
        if !config.has_accounting || self.database(slurm)?.rights != Rights::Operator {
            return Ok(false);
        }
        let _ = self.own_uid_there.current(|| assoc_mgr::own_uid(slurm));
        Ok(!self.is_stranger(slurm))
    }

    /// Whether the controller was found to have another uid, or none, for our account's name.
    /// Rights are granted to a name and checked by uid, so ours then have no effect.
    pub fn is_stranger(&self, slurm: &Slurm) -> bool {
        self.own_uid_there
            .latest()
            .is_some_and(|uid| *uid != slurm.identity().uid)
    }

    /// Fails with the remedy unless our account sees everything. `why` says what is hidden.
    pub fn require_operator(&self, slurm: &Slurm, config: &Config, why: &str) -> Result<()> {
        let unsure =
            || format!("{why}, and slurmdbd cannot say whether this account is an operator");
        if self.is_operator(slurm, config).with_context(unsure)? {
            return Ok(());
        }
        ensure!(
            config.has_accounting,
            "{why}, {PARTIAL_VIEW}. Without slurmdbd there are no operators: run the exporter as SlurmUser"
        );
        Err(self.refusal(slurm, why))
    }

    /// The error, with its remedy, for an account that is no operator. `why` says what is hidden.
    pub fn refusal(&self, slurm: &Slurm, why: &str) -> anyhow::Error {
        // The remedy should work at the next poll, not in an hour.
        self.database.outdate();
        let Identity { uid, name } = slurm.identity();
        let name = name.unwrap_or_else(|| "NAME".into());
        if self.is_stranger(slurm) {
            self.own_uid_there.outdate();
            return anyhow!(
                "{why}, {PARTIAL_VIEW}. {name} is an operator, but the controller does not know it \
                 as uid {uid}: give it that uid on the hosts of slurmctld and slurmdbd, and restart them"
            );
        }
        anyhow!(
            "{why}, {PARTIAL_VIEW}. Make it an operator: `sacctmgr add user {name} account=ACCOUNT \
             adminlevel=operator`, or `sacctmgr modify user {name} set adminlevel=operator` if Slurm \
             knows it already"
        )
    }

    /// Whether people may be named.
    pub fn privacy(&self) -> Privacy {
        let both = |names| Privacy {
            controller: names,
            accounting: names,
        };
        let (config, database) = (self.known_config(), self.database.latest());
        let mut settings =
            config
                .iter()
                .map(|config| &config.private)
                .chain(database.iter().flat_map(|database| {
                    database
                        .private
                        .iter()
                        .chain([&database.controller_private])
                }));
        if self.options.publishes_names {
            return both(Names::Published);
        }
        if settings.any(PrivateData::hides_people) {
            return both(Names::Pooled);
        }
        let is_all_read = config
            .as_ref()
            .is_some_and(|config| !config.has_accounting || database.is_some());
        let controller = if is_all_read {
            Names::Published
        } else {
            Names::Withheld
        };
        let accounting = match &database {
            None => controller,
            Some(database) if database.private.is_some() || self.public_job().is_some() => {
                Names::Published
            }
            Some(_) => Names::Pooled,
        };
        Privacy {
            controller,
            accounting,
        }
    }

    /// Another person's job that an ordinary account could see, which shows that accounting is public.
    pub fn public_job(&self) -> Option<String> {
        crate::lock(&self.public_job).clone()
    }

    /// Replaces that job.
    pub fn set_public_job(&self, job: Option<String>) {
        *crate::lock(&self.public_job) = job;
    }

    /// Notes the length of the controller's queue for slurmdbd, and when that was by its clock and by ours.
    pub fn note_dbd_queue(&self, length: u64, controller_time: UnixTime, own_time: UnixTime) {
        let mut queue = crate::lock(&self.dbd_queue);
        queue.has_backlog = length > 0;
        if length == 0 {
            queue.empty_at = Some(controller_time);
        }
        // A smaller difference may be no more than the time that the call took.
        queue.clock_skew = Some(controller_time - own_time)
            .filter(|skew| skew.abs() > 30)
            .unwrap_or(0);
    }

    /// What is known of that queue.
    pub fn dbd_queue(&self) -> DbdQueue {
        *crate::lock(&self.dbd_queue)
    }
}
